package hfile

import (
	"bytes"
	"errors"
	"slices"

	"github.com/gohfile/go-hfile/kv"
)

// A MergeInput is one file of a store.
type MergeInput struct {
	// Iterator must be new. The Merger moves it and closes it.
	Iterator *Iterator
	Standing Standing
}

// A Merger yields the cells of several files of one store in HBase's order: by key, then by falling
// sequence id, then by falling Standing. So of equal keys, the winner comes first.
//
// It yields runs of cells, and compares little while one file keeps winning.
type Merger struct {
	order  kv.Order
	inputs []mergeInput
	heap   []*mergeInput // those that have a current cell; the first has the lowest
	taken  int           // cells of heap[0] in the run last returned
	moved  bool
	target kv.Key
	err    error

	sharers []sharer // of the run last returned, if that was mixed
	mixed   []kv.Cell

	// For EnterRowBefore: the inputs that have rows left, by rising row, and those whose row it has just passed.
	behind, passed []*mergeInput
	lookedBack     bool
}

type mergeInput struct {
	MergeInput
	rank int
	cell *kv.Cell
	head uint64 // of the cell's row
	row  []byte // the highest that EnterRowBefore has not passed yet
}

// NewMerger returns a Merger of files that have the same order. The caller must close it.
func NewMerger(inputs []MergeInput) *Merger {
	m := &Merger{inputs: make([]mergeInput, len(inputs))}
	for i, in := range slices.SortedStableFunc(slices.Values(inputs), func(a, b MergeInput) int { return a.Standing.Compare(b.Standing) }) {
		m.inputs[i], m.order = mergeInput{MergeInput: in, rank: i}, in.Iterator.r.order
		in.Iterator.stamps, in.Iterator.stamp = in.Standing.StampsCells, in.Standing.SequenceID
	}
	return m
}

// Err returns the failure that stopped the Merger, if any.
func (m *Merger) Err() error { return m.err }

// Close closes the iterators, and returns their failures.
func (m *Merger) Close() error {
	var errs []error
	for i := range m.inputs {
		errs = append(errs, m.inputs[i].Iterator.Close())
	}
	m.heap, m.sharers, m.moved = nil, nil, true
	return errors.Join(errs...)
}

// NextRun returns the next cells, which are on loan until the next call. An empty run is the end, or
// a failure.
func (m *Merger) NextRun() []kv.Cell {
	switch {
	case !m.moved:
		m.reposition(func(in *mergeInput) bool { return in.Iterator.First() })
	case len(m.sharers) > 0:
		m.passInterleaved()
	case m.taken > 0 && len(m.heap) > 0:
		top := m.heap[0]
		top.Iterator.i += m.taken - 1
		m.fixTop(top.Iterator.Next())
	}
	if len(m.heap) == 0 {
		return nil
	}
	run := m.heap[0].Iterator.run[m.heap[0].Iterator.i:]
	if m.taken = len(run); len(m.heap) == 1 {
		return run
	}
	top, rival := m.heap[0], m.heap[1]
	if len(m.heap) > 2 && m.before(m.heap[2], rival) {
		rival = m.heap[2]
	}
	if top.head == rival.head && string(top.cell.Row) == string(rival.cell.Row) && m.findSharers() {
		return m.interleave()
	}
	m.taken = m.lead(run, top, rival)
	return run[:m.taken]
}

// SkipTo drops what is left of the last run, along with all other cells before the target. The target
// must sort after a cell of that run, and may be on loan from it.
func (m *Merger) SkipTo(target kv.Key) {
	m.target.Set(&target)
	if !m.moved {
		m.reposition(func(in *mergeInput) bool { return in.Iterator.SeekGE(m.target) })
	}
	for m.taken, m.sharers = 0, m.sharers[:0]; len(m.heap) > 0 && m.order.Compare(&m.heap[0].cell.Key, &m.target) < 0; {
		m.fixTop(m.heap[0].Iterator.skipTo(&m.target))
	}
}

// EnterRowBefore moves to the first cell of the highest row that has a cell before the limit, and
// reports whether there is one. A nil limit is none. Limits must not rise from call to call, and the
// runs that follow are complete only for that row. The iterators should have BackAndForth.
func (m *Merger) EnterRowBefore(limit *kv.Key) bool {
	if limit != nil {
		m.target.Set(limit)
	}
	m.passed = m.passed[:0]
	for i := 0; !m.lookedBack && i < len(m.inputs); i++ {
		m.passed = append(m.passed, &m.inputs[i])
	}
	for m.lookedBack = true; limit != nil && len(m.behind) > 0; m.behind = m.behind[:len(m.behind)-1] {
		in := m.behind[len(m.behind)-1]
		if key := kv.FirstOnRow(in.row); m.order.Compare(&key, &m.target) < 0 {
			break
		}
		m.passed = append(m.passed, in)
	}
	for _, in := range m.passed {
		m.lookBack(in, limit != nil)
	}
	m.heap, m.moved = m.heap[:0], true
	for i := len(m.behind) - 1; i >= 0 && m.err == nil && bytes.Equal(m.behind[i].row, m.behind[len(m.behind)-1].row); i-- {
		if in := m.behind[i]; m.settle(in, in.Iterator.SeekGE(kv.FirstOnRow(in.row))) {
			m.heap = append(m.heap, in)
		}
	}
	m.rebuild()
	return len(m.heap) > 0
}

// lookBack finds an input's last row, or its last before the target, and enters it among those behind.
func (m *Merger) lookBack(in *mergeInput, beforeTarget bool) {
	if m.err != nil || beforeTarget && !m.settle(in, in.Iterator.SeekLT(m.target)) || !beforeTarget && !m.settle(in, in.Iterator.Last()) {
		return
	}
	in.row = append(in.row[:0], in.cell.Row...)
	i, _ := slices.BinarySearchFunc(m.behind, in.row, func(other *mergeInput, row []byte) int { return m.order.CompareRows(other.row, row) })
	m.behind = slices.Insert(m.behind, i, in)
}

// Stats returns the work of all iterators so far.
func (m *Merger) Stats() (total IterStats) {
	for i := range m.inputs {
		s := m.inputs[i].Iterator.Stats()
		total.Blocks, total.Bytes = total.Blocks+s.Blocks, total.Bytes+s.Bytes
	}
	return total
}

// headOf returns a number that settles most comparisons of rows without a call.
func (m *Merger) headOf(row []byte) uint64 {
	if m.order != kv.DefaultOrder {
		return 0
	}
	return kv.Abbreviate(row)
}

// lead counts the cells of the first input's run that come before the next lowest input's.
func (m *Merger) lead(run []kv.Cell, top, rival *mergeInput) int {
	n := 0
	if top.head < rival.head {
		for n++; n < len(run) && kv.Abbreviate(run[n].Row) < rival.head; {
			n++
		}
		if n == len(run) || kv.Abbreviate(run[n].Row) > rival.head {
			return n
		}
	}
	for rows, first := 0, n; n < len(run); n++ {
		c := &run[n]
		if n == first || !kv.SameMemory(c.Row, run[n-1].Row) {
			rows = m.order.CompareRows(c.Row, rival.cell.Row)
		}
		if n > 0 && (rows > 0 || rows == 0 && !beforeInRow(c, rival.cell, top.rank > rival.rank)) {
			break
		}
	}
	return n
}

// before reports whether the current cell of an input comes before the rival's.
func (m *Merger) before(in, rival *mergeInput) bool {
	if in.head != rival.head {
		return in.head < rival.head
	}
	return m.beforeInFull(in, rival)
}

func (m *Merger) beforeInFull(in, rival *mergeInput) bool {
	rows := m.order.CompareRows(in.cell.Row, rival.cell.Row)
	return rows < 0 || rows == 0 && beforeInRow(in.cell, rival.cell, in.rank > rival.rank)
}

func beforeInRow(a, b *kv.Cell, winsTie bool) bool {
	if keys := kv.CompareInRow(&a.Key, &b.Key); keys != 0 {
		return keys < 0
	}
	if a.SequenceID != b.SequenceID {
		return a.SequenceID > b.SequenceID
	}
	return winsTie
}

// reposition moves every input, and rebuilds the heap.
func (m *Merger) reposition(move func(*mergeInput) bool) {
	m.heap, m.moved = m.heap[:0], true
	for i := range m.inputs {
		if in := &m.inputs[i]; m.err == nil && m.settle(in, move(in)) {
			m.heap = append(m.heap, in)
		}
	}
	m.rebuild()
}

func (m *Merger) rebuild() {
	if m.taken, m.sharers = 0, m.sharers[:0]; m.err != nil {
		m.heap = nil
	}
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.siftDown(i)
	}
}

// settle takes note of where an input has moved, and reports whether it has a cell.
func (m *Merger) settle(in *mergeInput, landed bool) bool {
	if !landed {
		m.err = in.Iterator.Err()
		return false
	}
	in.cell = in.Iterator.Cell()
	in.head = m.headOf(in.cell.Row)
	return true
}

// fixTop restores the heap after its first input has moved.
func (m *Merger) fixTop(landed bool) {
	if m.taken = 0; !m.settle(m.heap[0], landed) {
		if m.err != nil {
			m.heap = nil
			return
		}
		last := len(m.heap) - 1
		m.heap[0], m.heap = m.heap[last], m.heap[:last]
	}
	m.siftDown(0)
}

func (m *Merger) siftDown(i int) {
	for h := m.heap; ; {
		child := 2*i + 1
		if child >= len(h) {
			return
		}
		if child+1 < len(h) && m.before(h[child+1], h[child]) {
			child++
		}
		if !m.before(h[child], h[i]) {
			return
		}
		h[i], h[child], i = h[child], h[i], child
	}
}
