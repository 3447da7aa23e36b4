package rowsort

import (
	"bytes"
	"slices"
)

// A runCursor is at one record of a run.
type runCursor struct {
	brief  uint64
	rank   int // among equal keys
	rest   Record
	blocks run
	buf    []byte
}

// A mergeCursor gives a range of several runs. Of equal keys, those of earlier runs come first.
type mergeCursor struct {
	file    *spillFile
	keys    Range
	depth   int // the length of what all keys start with
	heap    []*runCursor
	started bool
	current Record
}

func (s *Sorter) merge(runs []run, keys Range) *mergeCursor {
	m := &mergeCursor{file: &s.file, keys: keys, depth: len(s.spilledShared)}
	for rank, r := range runs {
		m.heap = append(m.heap, &runCursor{rank: rank, blocks: r[max(0, r.find(keys.From)-1):r.find(keys.To)]})
	}
	return m
}

// settle makes c point at a record, or empties c.rest at the end of the range.
func (m *mergeCursor) settle(c *runCursor) (err error) {
	if len(c.rest) == 0 && len(c.blocks) > 0 {
		if c.buf, err = m.file.read(c.buf, c.blocks[0]); err != nil {
			return err
		}
		c.rest, c.blocks = c.buf, c.blocks[1:]
	}
	if len(c.rest) == 0 || len(c.blocks) == 0 && bytes.Compare(c.rest.Key(), m.keys.To) >= 0 {
		c.rest = nil
	} else {
		c.brief = brief(c.rest.Key()[m.depth:])
	}
	return nil
}

func (m *mergeCursor) start() error {
	m.started = true
	for _, c := range m.heap {
		for {
			if err := m.settle(c); err != nil {
				return err
			}
			if c.rest == nil || bytes.Compare(c.rest.Key(), m.keys.From) >= 0 {
				break
			}
			c.rest = c.rest[c.rest.size():]
		}
	}
	m.heap = slices.DeleteFunc(m.heap, func(c *runCursor) bool { return c.rest == nil })
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.siftDown(i)
	}
	return nil
}

func (m *mergeCursor) Next() (r Record, repeats bool, _ error) {
	if !m.started {
		if err := m.start(); err != nil {
			return nil, false, err
		}
	}
	if len(m.heap) == 0 {
		return nil, false, nil
	}
	top := m.heap[0]
	size, lastBrief := top.rest.size(), top.brief
	if r, top.rest = top.rest[:size], top.rest[size:]; len(top.rest) == 0 { // its buffer is about to be reused
		m.current = append(m.current[:0], r...)
		r = m.current
	}
	if err := m.settle(top); err != nil {
		return nil, false, err
	}
	if last := len(m.heap) - 1; top.rest == nil {
		if m.heap[0], m.heap = m.heap[last], m.heap[:last]; last == 0 {
			return r, false, nil
		}
	}
	m.siftDown(0)
	return r, m.heap[0].brief == lastBrief && bytes.Equal(m.heap[0].rest.Key(), r.Key()), nil
}

func (c *runCursor) before(other *runCursor) bool {
	if c.brief != other.brief {
		return c.brief < other.brief
	}
	return c.winsTie(other)
}

func (c *runCursor) winsTie(other *runCursor) bool {
	order := bytes.Compare(c.rest.Key(), other.rest.Key())
	return order < 0 || order == 0 && c.rank < other.rank
}

func (m *mergeCursor) siftDown(i int) {
	h, sinking := m.heap, m.heap[i]
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if sinking.before(h[child]) {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = sinking
}
