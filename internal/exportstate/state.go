// Package exportstate defines the state file of an export directory, which tells what parts belong to it.
package exportstate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"

	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// FileName is that of the state file. Readers of Hadoop's conventions skip such a name.
const FileName = "_export"

// Version is the version of the states that New returns. Read accepts every earlier one.
const Version = 2

// maxSize is room for millions of splits.
const maxSize = 1 << 30

// ErrLaterVersion means that a later release wrote the state.
var ErrLaterVersion = errors.New("its state is of a later version of this program")

// State is the content of the state file. It is written once, before any part; a part is done if it exists.
type State struct {
	Version int `json:"version"`
	Digests

	// Format is the parts' extension, without the dot. Version 1 lacks it.
	Format string `json:"format,omitempty"`
	// VerbatimFormulas is set for CSV in which no formula was escaped.
	VerbatimFormulas bool `json:"verbatim_formulas,omitempty"`

	Now    int64         `json:"now"`
	Splits []table.Split `json:"splits"`
	// Checksum covers the clock and the bounds of the splits, since nothing else could show a change to them.
	Checksum uint32 `json:"checksum"`
}

// New returns a state for job, without Now, Splits and Checksum.
func New(job *Job) *State {
	return &State{Version: Version, Digests: job.ComputeDigests(Version), Format: job.Format, VerbatimFormulas: job.VerbatimFormulas}
}

// ComputeChecksum returns the value for Checksum.
func (s *State) ComputeChecksum() uint32 {
	text := fmt.Appendf(nil, "%d", s.Now)
	for _, split := range s.Splits {
		text = fmt.Appendf(text, ",%x,%x", split.Start, split.Stop)
	}
	return crc32.ChecksumIEEE(text)
}

// Read returns the state of the export in dir. If there is no state file, the error matches fs.ErrNotExist.
func Read(ctx context.Context, dir storage.Path) (*State, error) {
	text, err := storage.ReadFile(ctx, dir.Source(), FileName, maxSize)
	if err != nil {
		return nil, err
	}
	s := new(State)
	err = json.Unmarshal(text, s) // which goes on after a member of another type
	if s.Version > Version {
		return nil, fmt.Errorf("the export in %v: %w", dir, ErrLaterVersion)
	}
	if err != nil || s.Version < 1 || len(s.Splits) == 0 || s.Checksum != s.ComputeChecksum() {
		return nil, errors.Join(fmt.Errorf("%v is damaged, or is not the state of an export", dir.Join(FileName)), err)
	}
	return s, nil
}

// FormatPartName pads the index so that the names sort in the scan's order.
func (s *State) FormatPartName(index int, format string) string {
	digits := max(5, len(strconv.Itoa(len(s.Splits)-1)))
	return fmt.Sprintf("part-%0*d.%s", digits, index, format)
}

var partPattern = regexp.MustCompile(`^part-(\d+)\.(cells|jsonl|csv|arrow|parquet)$`)

// LooksLikePart reports whether name could be that of a part of some export.
func LooksLikePart(name string) bool { return partPattern.MatchString(name) }

// FindPart returns the index of the part of this export that has that name.
func (s *State) FindPart(name string) (index int, found bool) {
	match := partPattern.FindStringSubmatch(name)
	if match == nil {
		return 0, false
	}
	index, err := strconv.Atoi(match[1])
	return index, err == nil && index < len(s.Splits) && name == s.FormatPartName(index, cmp.Or(s.Format, match[2]))
}
