package table

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/kv"
)

// A Table says which files hold a table or a snapshot of one. It keeps none of them open. It is safe
// for concurrent use, and must not be changed.
type Table struct {
	// Name is "namespace:name", also in the default namespace.
	Name string
	// Snapshot is the name of the snapshot, or empty for a table's own directory. Taken is its time.
	Snapshot string
	Taken    time.Time
	// SkipFlush marks a snapshot that was taken without a flush, and so lacks the writes that were in memory.
	SkipFlush bool
	// Order is kv.MetaOrder for hbase:meta.
	Order kv.Order
	// Attributes holds the table's own settings.
	Attributes map[string]string
	// Families is sorted by name.
	Families []Family
	// Regions holds the live regions in order. Every row belongs to exactly one.
	Regions []Region
	// MOBFiles holds the MOB files that a snapshot lists. A table's directory lists none.
	MOBFiles []File

	root *Root
}

// A Region holds the rows from Start up to but not including End. An empty one is no limit.
type Region struct {
	EncodedName string
	ID          int64
	Start, End  []byte
	// Stores has one element for each of Table.Families, in the same order.
	Stores []Store
}

// A Store is one family of one region.
type Store struct {
	// Files is sorted by name. It may include inputs of a compaction, which only the other files'
	// contents reveal; see DropReplaced.
	Files []File
}

// Half says which rows of its target a File stands for.
type Half uint8

// The halves.
const (
	Whole  Half = iota
	Top         // the rows from the split row on
	Bottom      // the rows before the split row
)

// String returns "whole", "top" or "bottom".
func (h Half) String() string { return [...]string{"whole", "top", "bottom"}[min(h, Bottom)] }

// A File is a member of a store: an HFile, a link to one, or a reference to half of one.
type File struct {
	// Name is what the store calls it.
	Name string
	// Size is that of the whole target. It is 0 if none is recorded and the target is missing.
	Size int64
	Half Half
	// SplitRow is set unless Half is Whole. It can be empty only for Top.
	SplitRow []byte
	Target   Target
}

// A Target names an HFile by the store that wrote it, wherever it lies now.
type Target struct{ Table, Region, Family, Name string }

// A fileID is equal for files that hold the same cells, whichever store or snapshot lists them.
type fileID struct {
	Target   Target
	Size     int64
	Half     Half
	SplitRow string
}

// id returns the identity of the file's cells.
func (f File) id() fileID { return fileID{f.Target, f.Size, f.Half, string(f.SplitRow)} }

// Size estimates the bytes that the store holds. A reference counts as half of its target, unless it
// starts at the empty row.
func (s Store) Size() (size int64) {
	for _, f := range s.Files {
		if len(f.SplitRow) > 0 {
			size += f.Size / 2
		} else {
			size += f.Size
		}
	}
	return size
}

// String returns "table NAME" or "snapshot NAME".
func (t *Table) String() string {
	if t.Snapshot != "" {
		return "snapshot " + t.Snapshot
	}
	return "table " + t.Name
}

// Root returns the root directory that the table was read from.
func (t *Table) Root() *Root { return t.root }

// FamilyIndex returns the place of a family in Families, or a *NotFoundError.
func (t *Table) FamilyIndex(name string) (int, error) {
	if i, ok := slices.BinarySearchFunc(t.Families, name, func(f Family, name string) int { return strings.Compare(f.Name, name) }); ok {
		return i, nil
	}
	missing := &NotFoundError{Kind: "family", Name: name, In: t.String()}
	for _, f := range t.Families {
		missing.Existing = append(missing.Existing, f.Name)
	}
	return 0, missing
}

func (r *Region) describe() string {
	return fmt.Sprintf("region %s (%s)", r.EncodedName, describeRows(r.Start, r.End))
}

func describeRows(start, end []byte) string {
	from, to := "the start", "the end"
	if len(start) > 0 {
		from = kv.Quote(start)
	}
	if len(end) > 0 {
		to = kv.Quote(end)
	}
	return "from " + from + " to " + to
}
