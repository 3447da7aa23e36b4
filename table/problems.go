package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/kv"
)

// ErrWALs means that a table was asked of a cluster whose write-ahead logs may hold writes that the table's files
// lack. See Options.IgnoreWALs.
var ErrWALs = errors.New("write-ahead logs may hold recent writes that the table's files lack")

// A NotFoundError says that there is no table, snapshot or family of some name.
type NotFoundError struct {
	Kind     string // "table", "snapshot" or "family"
	Name     string
	In       string // where it was looked for
	Existing []string
}

// Error lists the names that exist or, of very many, those that sort nearest.
func (e *NotFoundError) Error() string {
	const most = 50
	text := fmt.Sprintf("%s has no %s %s", e.In, e.Kind, kv.Quote([]byte(e.Name)))
	if len(e.Existing) == 0 {
		return text + ", nor any other"
	}
	at, _ := slices.BinarySearch(e.Existing, e.Name)
	first := max(0, min(at-most/2, len(e.Existing)-most))
	shown := e.Existing[first:min(first+most, len(e.Existing))]
	text += "; it has " + kv.Escape([]byte(strings.Join(shown, ", ")))
	if more := len(e.Existing) - len(shown); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// A LayoutError lists everything that is wrong with the regions and files of a table or snapshot.
// Its message gives the first problem, and errors.Is looks at all of them.
type LayoutError struct {
	// Table is what could be read. It serves to check the remaining files; a scan of it would be wrong.
	Table    *Table
	Problems []error
}

func (e *LayoutError) Error() string {
	text := fmt.Sprintf("%v: %v", e.Table, e.Problems[0])
	if len(e.Problems) > 1 {
		text += fmt.Sprintf(" (the first of %d problems)", len(e.Problems))
	}
	return text
}

// Unwrap returns the problems.
func (e *LayoutError) Unwrap() []error { return e.Problems }

// problems collects failures, so that one does not hide the next.
type problems []error

// add reports whether there was anything to add.
func (p *problems) add(err error) bool {
	if err != nil {
		*p = append(*p, err)
	}
	return err != nil
}

func (p *problems) addf(format string, args ...any) { p.add(fmt.Errorf(format, args...)) }

// asError puts cancellation first, since it makes everything else fail.
func (p problems) asError(ctx context.Context, t *Table) error {
	if err := context.Cause(ctx); err != nil || len(p) == 0 {
		return err
	}
	return &LayoutError{Table: t, Problems: p}
}

// requestsInFlight is for remote storage, which is slow to answer.
const requestsInFlight = 16

// addEach calls check for 0 to n-1, several at a time, and adds their problems in order.
func (p *problems) addEach(ctx context.Context, n int, check func(i int, p *problems)) {
	found := make([]problems, n)
	// The only possible error is that of ctx, which the callers check.
	_ = parallel.ForEachIndex(ctx, requestsInFlight, n, func(_ context.Context, i int) error {
		check(i, &found[i])
		return nil
	})
	*p = append(*p, slices.Concat(found...)...)
}
