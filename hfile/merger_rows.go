package hfile

import (
	"slices"

	"github.com/gohfile/go-hfile/kv"
)

// A row that was written several times has its cells in several files, which take turns cell by cell.
// Copying them into one run costs less than a trip through the heap and the caller for each.

// maxSharers bounds the search for the lowest cell, which is linear.
const maxSharers = 8

// A sharer is an input that is at the same row as others.
type sharer struct {
	*mergeInput
	rest  []kv.Cell // of its run, without those taken
	taken int
}

// findSharers reports whether few enough inputs are at the first one's row.
func (m *Merger) findSharers() bool {
	top := m.heap[0]
	for _, in := range m.heap {
		if in == top || in.head == top.head && string(in.cell.Row) == string(top.cell.Row) {
			m.sharers = append(m.sharers, sharer{mergeInput: in, rest: in.Iterator.run[in.Iterator.i:]})
		}
	}
	if len(m.sharers) < 2 || len(m.sharers) > maxSharers {
		m.sharers = m.sharers[:0]
	}
	return len(m.sharers) > 0
}

// interleave merges the sharers up to the end of the row, or of one's run. It moves no iterator, so that all
// cells stay on loan.
func (m *Merger) interleave() []kv.Cell {
	row := m.heap[0].cell.Row
	m.mixed = m.mixed[:0]
	for active := m.sharers; len(active) > 0; {
		low := &active[0]
		for i := 1; i < len(active); i++ {
			if s := &active[i]; beforeInRow(&s.rest[0], &low.rest[0], s.rank > low.rank) {
				low = s
			}
		}
		taken := &low.rest[0]
		m.mixed = append(m.mixed, *taken)
		m.mixed[len(m.mixed)-1].Row = row // so that callers see at a glance that it is the same
		if low.rest, low.taken = low.rest[1:], low.taken+1; len(low.rest) == 0 {
			break
		}
		if next := low.rest[0].Row; !kv.SameMemory(next, taken.Row) && string(next) != string(row) {
			*low, active[0] = active[0], *low
			active = active[1:]
		}
	}
	return m.mixed
}

// passInterleaved moves the sharers past what interleave has taken.
func (m *Merger) passInterleaved() {
	for _, s := range m.sharers {
		if s.taken > 0 && m.err == nil {
			if s.Iterator.i += s.taken - 1; !m.settle(s.mergeInput, s.Iterator.Next()) {
				m.heap = slices.DeleteFunc(m.heap, func(in *mergeInput) bool { return in == s.mergeInput })
			}
		}
	}
	m.rebuild()
}
