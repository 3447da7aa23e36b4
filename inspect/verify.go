package inspect

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/gohfile/go-hfile/hfile"
)

// A Problem is one thing that is wrong.
type Problem struct {
	// Path is that of a file or a directory. It is empty if the cause says where.
	Path string `json:"path"`
	// Offset is that of the damaged block, or -1 if the problem has no one place in the file.
	Offset int64  `json:"offset"`
	Cause  string `json:"cause"`

	err error
}

// Error returns the problem as one line.
func (p Problem) Error() string {
	switch {
	case p.Path == "":
		return p.Cause
	case p.Offset < 0:
		return p.Path + ": " + p.Cause
	}
	return fmt.Sprintf("%s: offset %d: %s", p.Path, p.Offset, p.Cause)
}

// Unwrap returns the error that the problem came from, if any.
func (p Problem) Unwrap() error { return p.err }

// A Report is the result of verifying. What cannot be read at all is a problem too.
type Report struct {
	Problems []Problem `json:"problems"`
	Files    int64     `json:"files"`
	Blocks   int64     `json:"blocks"`
	Cells    int64     `json:"cells"`
	// Unguarded counts the blocks without checksums, in which a change can go unnoticed.
	Unguarded int64 `json:"blocks_without_checksums"`
}

// Add takes in another report.
func (r *Report) Add(other *Report) {
	r.Problems = append(r.Problems, other.Problems...)
	r.Files, r.Blocks, r.Cells, r.Unguarded = r.Files+other.Files, r.Blocks+other.Blocks, r.Cells+other.Cells, r.Unguarded+other.Unguarded
}

// AddError makes a problem of any failure. It ignores nil.
func (r *Report) AddError(err error) {
	if damage, ok := err.(*hfile.CorruptError); ok { //nolint:errorlint // a wrapper has more to say
		r.Problems = append(r.Problems, Problem{damage.Path, damage.Offset, damage.Err.Error(), err})
	} else if err != nil {
		r.Problems = append(r.Problems, Problem{"", -1, err.Error(), err})
	}
}

func (r *Report) addf(path, format string, args ...any) {
	r.Problems = append(r.Problems, Problem{Path: path, Offset: -1, Cause: fmt.Sprintf(format, args...)})
}

func (r *Report) addVerdict(v *hfile.Verdict, err error) {
	r.AddError(err)
	for _, problem := range v.Problems {
		r.AddError(problem)
	}
	r.Add(&Report{Files: 1, Blocks: v.Blocks, Cells: v.Cells, Unguarded: v.Unguarded})
}

// checkFamily holds a file's cells against the directory that it is in. A second family within the
// file is a problem already.
func (r *Report) checkFamily(path string, v *hfile.Verdict, family string) {
	if v.Cells > 0 && string(v.First.Family) != family {
		r.addf(path, "it is a file of family %s, but holds cell %v", quote(family), v.First)
	}
}

// dropRepeats keeps the first of equal problems, which two references to one file give.
func (r *Report) dropRepeats() {
	seen := map[string]bool{}
	r.Problems = slices.DeleteFunc(r.Problems, func(p Problem) bool {
		repeated := seen[p.Error()]
		seen[p.Error()] = true
		return repeated
	})
}

// VerifyFile checks one file as hfile.Verify does. It fails only if the context ends.
func VerifyFile(ctx context.Context, source io.ReaderAt, size int64, o hfile.ReaderOptions, vo hfile.VerifyOptions) (*Report, error) {
	r := new(Report)
	verdict, err := hfile.Verify(ctx, source, size, o, vo)
	r.addVerdict(&verdict, err)
	return r, context.Cause(ctx)
}

// VerifyReader is like VerifyFile, for a file that is open.
func VerifyReader(ctx context.Context, file *hfile.Reader, o hfile.VerifyOptions) (*Report, error) {
	r := new(Report)
	verdict, err := file.Verify(ctx, o)
	r.addVerdict(&verdict, err)
	return r, context.Cause(ctx)
}
