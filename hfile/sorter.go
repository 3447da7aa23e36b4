package hfile

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"unsafe"

	"github.com/google/btree"

	"github.com/gohfile/go-hfile/internal/cellpack"
	"github.com/gohfile/go-hfile/kv"
)

// A Sorter takes cells in any order, holds them in memory, and gives them out sorted. It keeps all
// cells that have the same key and sequence id, and puts the one added last first, where HBase
// takes it for the winner.
type Sorter struct {
	order kv.Order
	// The tree has the groups by row, and then by arrival. Cells are sorted within a row as it is given out.
	tree    *btree.BTreeG[sorterGroup]
	slab    []byte // that new cells go to
	groupAt int    // of the slab's last group
	cells   int
	size    int64
	hasTags bool
}

// A sorterGroup is cells of one row and family that were added one after the other.
type sorterGroup struct {
	brief   uint64 // the start of the row, which decides most comparisons without a look at the cells
	packed  []byte // from the group's start to its slab's end
	arrival int
}

// NewSorter returns an empty Sorter.
func NewSorter(order kv.Order) *Sorter {
	const degree = 32
	return &Sorter{order: order, tree: btree.NewG(degree, func(a, b sorterGroup) bool {
		if a.brief != b.brief {
			return a.brief < b.brief
		}
		rowA, _ := cellpack.Names(a.packed)
		rowB, _ := cellpack.Names(b.packed)
		return cmp.Or(order.CompareRows(rowA, rowB), a.arrival-b.arrival) < 0
	})}
}

// Add copies a cell into the Sorter, unless HBase could not store it.
func (s *Sorter) Add(c *kv.Cell) error {
	if err := c.Validate(); err != nil {
		return err
	}
	const slabSize = 256 << 10
	if room := cellpack.Overhead + c.DataLen(); room > cap(s.slab)-len(s.slab) {
		s.slab = make([]byte, 0, max(slabSize, room))
		s.size += int64(cap(s.slab))
	}
	s.cells++
	s.hasTags = s.hasTags || len(c.Tags) > 0
	if len(s.slab) > 0 {
		if row, family := cellpack.Names(s.slab[s.groupAt:]); bytes.Equal(row, c.Row) && sameFamily(family, c.Family) {
			s.slab = cellpack.Extend(s.slab, s.groupAt, []kv.Cell{*c})
			return nil
		}
	}
	s.groupAt = len(s.slab)
	s.slab = cellpack.Append(s.slab, []kv.Cell{*c})
	group := sorterGroup{packed: s.slab[s.groupAt:cap(s.slab)], arrival: s.cells}
	if s.order == kv.DefaultOrder {
		group.brief = kv.Abbreviate(c.Row)
	}
	s.tree.ReplaceOrInsert(group)
	s.size += 2 * int64(unsafe.Sizeof(group))
	return nil
}

// Len returns the number of cells.
func (s *Sorter) Len() int { return s.cells }

// MemorySize estimates the bytes that the Sorter occupies.
func (s *Sorter) MemorySize() int64 { return s.size }

// HasTags reports whether any cell has tags, and so whether a Writer needs the Tags option.
func (s *Sorter) HasTags() bool { return s.hasTags }

// All yields the cells in order. Each is on loan until the next, and must not be changed.
func (s *Sorter) All() iter.Seq[*kv.Cell] {
	return func(yield func(*kv.Cell) bool) {
		var row []kv.Cell // as they arrived
		var places []int
		more := true
		giveRow := func() {
			places = places[:0]
			for i := range row {
				places = append(places, i)
			}
			slices.SortFunc(places, func(a, b int) int {
				return cmp.Or(kv.CompareInRow(&row[a].Key, &row[b].Key), cmp.Compare(row[b].SequenceID, row[a].SequenceID), b-a)
			})
			for i := 0; i < len(places) && more; i++ {
				more = yield(&row[places[i]])
			}
			row = row[:0]
		}
		s.tree.Ascend(func(group sorterGroup) bool {
			if next, _ := cellpack.Names(group.packed); len(row) > 0 && !bytes.Equal(next, row[0].Row) {
				giveRow()
			}
			row, _ = cellpack.Cut(row, group.packed)
			return more
		})
		giveRow()
	}
}

// AppendTo appends all cells to a Writer, and leaves it open.
func (s *Sorter) AppendTo(w *Writer) error {
	for c := range s.All() {
		if err := w.Append(c); err != nil {
			return err
		}
	}
	return nil
}
