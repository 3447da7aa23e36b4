package filter

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/gohfile/go-hfile/kv"
)

// MultiRowRange is MultiRowRangeFilter: the rows in any of the ranges, which may overlap.
type MultiRowRange []RowRange

// A RowRange runs from its lower row Start to Stop, also in a reversed scan. An empty one is no limit.
type RowRange struct {
	Start, Stop               []byte
	ExcludeStart, IncludeStop bool
}

func (f MultiRowRange) check() error {
	if len(f) == 0 {
		return errors.New("a MultiRowRangeFilter has no ranges")
	}
	for _, r := range f {
		if order := bytes.Compare(r.Start, r.Stop); len(r.Stop) > 0 && (order > 0 || order == 0 && !r.IncludeStop) {
			return fmt.Errorf("the range from %s to %s of a MultiRowRangeFilter holds no row", kv.Quote(r.Start), kv.Quote(r.Stop))
		}
	}
	return nil
}

func (f MultiRowRange) traits() Traits { return Traits{Err: f.check(), ends: true, needsKeys: true} }

// merged returns the same rows as ranges that ascend and do not touch.
func (f MultiRowRange) merged() []RowRange {
	sorted := slices.Clone(f)
	slices.SortFunc(sorted, func(a, b RowRange) int { return bytes.Compare(a.Start, b.Start) })
	// Of ranges with one start, any that includes it does so for all.
	for i := len(sorted) - 1; i > 0; i-- {
		if !sorted[i].ExcludeStart && bytes.Equal(sorted[i].Start, sorted[i-1].Start) {
			sorted[i-1].ExcludeStart = false
		}
	}
	merged := sorted[:1]
	for _, r := range sorted[1:] {
		last := &merged[len(merged)-1]
		if len(last.Stop) == 0 {
			break
		}
		gap, growth := bytes.Compare(r.Start, last.Stop), bytes.Compare(r.Stop, last.Stop)
		switch {
		case gap > 0 || gap == 0 && r.ExcludeStart && !last.IncludeStop:
			merged = append(merged, r)
		case growth > 0 || len(r.Stop) == 0:
			last.Stop, last.IncludeStop = r.Stop, r.IncludeStop
		case growth == 0:
			last.IncludeStop = last.IncludeStop || r.IncludeStop
		}
	}
	return merged
}

type rangesMatcher struct {
	hinting
	ahead   []RowRange // those not yet passed, with order and ends turned to the scan's direction
	reverse bool
	verdict Verdict
}

// NewMatcher implements [Filter].
func (f MultiRowRange) NewMatcher(reverse bool) Matcher {
	if err := f.check(); err != nil {
		return failed{err: err}
	}
	ranges := f.merged()
	if reverse {
		slices.Reverse(ranges)
		for i, r := range ranges {
			ranges[i] = RowRange{Start: r.Stop, Stop: r.Start, ExcludeStart: !r.IncludeStop, IncludeStop: !r.ExcludeStart}
		}
	}
	return &rangesMatcher{ahead: ranges, reverse: reverse}
}

func (m *rangesMatcher) passed(r *RowRange, row []byte) bool {
	order := compareAlong(row, r.Stop, m.reverse)
	return len(r.Stop) > 0 && (order > 0 || order == 0 && !r.IncludeStop)
}

// RejectsRow leaves the rejecting to Judge, which can seek.
func (m *rangesMatcher) RejectsRow(first *kv.Cell) bool {
	if m.Done() {
		return true
	}
	if m.passed(&m.ahead[0], first.Row) {
		m.ahead = m.ahead[sort.Search(len(m.ahead), func(i int) bool { return !m.passed(&m.ahead[i], first.Row) }):]
	}
	m.verdict = RejectThenNextRow
	if !m.Done() {
		r := &m.ahead[0]
		switch order := compareAlong(first.Row, r.Start, m.reverse); {
		case len(r.Start) == 0 || order > 0 || order == 0 && !r.ExcludeStart:
			m.verdict = Accept
		case order < 0:
			m.verdict = RejectThenSeek
		}
	}
	return false
}

func (m *rangesMatcher) Judge(*kv.Cell) Verdict { return m.verdict }
func (m *rangesMatcher) Done() bool             { return len(m.ahead) == 0 }

func (m *rangesMatcher) Hint(*kv.Cell) (kv.Key, bool) {
	if m.Done() {
		return kv.Key{}, false
	}
	return kv.FirstOnRow(m.ahead[0].Start), true
}
