package filter

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gohfile/go-hfile/kv"
)

func inColumn(c *kv.Cell, family, qualifier []byte) bool {
	return bytes.Equal(c.Qualifier, qualifier) && bytes.Equal(c.Family, family)
}

// ColumnPrefix is ColumnPrefixFilter: the cells whose qualifier starts with these bytes.
type ColumnPrefix []byte

func (ColumnPrefix) traits() Traits { return Traits{CellsOnly: true} }

// NewMatcher implements [Filter].
func (f ColumnPrefix) NewMatcher(bool) Matcher { return &prefixesMatcher{sorted: [][]byte{f}} }

// MultipleColumnPrefix is MultipleColumnPrefixFilter: the cells whose qualifier starts with one of the
// prefixes. As in HBase, only the greatest prefix that is not above the qualifier is tried, so "a" with
// "ab" misses "ac". With no prefixes it accepts everything.
type MultipleColumnPrefix [][]byte

func (f MultipleColumnPrefix) sorted() [][]byte {
	return slices.SortedFunc(slices.Values(f), bytes.Compare)
}

func (f MultipleColumnPrefix) traits() Traits {
	sorted := f.sorted()
	for i := 1; i < len(sorted); i++ {
		if bytes.Equal(sorted[i-1], sorted[i]) {
			return Traits{Err: fmt.Errorf("a MultipleColumnPrefixFilter has the prefix %s twice", kv.Quote(sorted[i]))}
		}
	}
	return Traits{CellsOnly: true}
}

type prefixesMatcher struct {
	hinting
	sorted [][]byte
	target []byte
}

// NewMatcher implements [Filter].
func (f MultipleColumnPrefix) NewMatcher(bool) Matcher {
	if len(f) == 0 {
		return hinting{}
	}
	return &prefixesMatcher{sorted: f.sorted()}
}

func (m *prefixesMatcher) Judge(c *kv.Cell) Verdict {
	above, equal := slices.BinarySearchFunc(m.sorted, c.Qualifier, bytes.Compare)
	switch {
	case equal || above > 0 && bytes.HasPrefix(c.Qualifier, m.sorted[above-1]):
		return Accept
	case above == len(m.sorted):
		return RejectThenNextRow
	}
	m.target = m.sorted[above]
	return RejectThenSeek
}

func (m *prefixesMatcher) Hint(c *kv.Cell) (kv.Key, bool) {
	return kv.FirstOnColumn(c.Row, c.Family, m.target), true
}

// ColumnRange is ColumnRangeFilter: the cells whose qualifier lies from Min to Max. A nil end is no limit,
// while an empty one is the empty qualifier.
type ColumnRange struct {
	Min, Max               []byte
	ExcludeMin, IncludeMax bool
}

func (ColumnRange) traits() Traits { return Traits{CellsOnly: true} }

type columnRangeMatcher struct {
	hinting
	f ColumnRange
}

// NewMatcher implements [Filter].
func (f ColumnRange) NewMatcher(bool) Matcher { return &columnRangeMatcher{f: f} }

func (m *columnRangeMatcher) Judge(c *kv.Cell) Verdict {
	switch order := bytes.Compare(c.Qualifier, m.f.Min); {
	case order < 0:
		return RejectThenSeek
	case order == 0 && m.f.ExcludeMin && m.f.Min != nil:
		return RejectThenNextColumn
	}
	order := bytes.Compare(c.Qualifier, m.f.Max)
	return verdictOf(m.f.Max == nil || order < 0 || order == 0 && m.f.IncludeMax, RejectThenNextRow)
}

func (m *columnRangeMatcher) Hint(c *kv.Cell) (kv.Key, bool) {
	return kv.FirstOnColumn(c.Row, c.Family, m.f.Min), true
}

// counter counts cells within a row.
type counter struct {
	Base
	count int
}

func (m *counter) Reset() { m.count = 0 }

// ColumnPagination is ColumnPaginationFilter: one version each of Limit columns of a row, over all its
// families. They begin after Offset columns or, unless From is nil, at the first qualifier from there on.
type ColumnPagination struct {
	Limit, Offset int
	From          []byte
}

func (f ColumnPagination) traits() Traits {
	err := cmp.Or(notNegative("the limit of a ColumnPaginationFilter", f.Limit), notNegative("the offset of a ColumnPaginationFilter", f.Offset))
	if err == nil && f.Limit > math.MaxInt32-f.Offset {
		err = fmt.Errorf("the limit and offset of a ColumnPaginationFilter add up to more than %d, for which HBase returns nothing", math.MaxInt32)
	}
	return Traits{CellsOnly: true, Err: err}
}

type paginationMatcher struct {
	counter
	f ColumnPagination
}

// NewMatcher implements [Filter].
func (f ColumnPagination) NewMatcher(bool) Matcher {
	if f.From != nil {
		f.Offset = 0
	}
	return &paginationMatcher{f: f}
}

func (m *paginationMatcher) Judge(c *kv.Cell) Verdict {
	if m.count >= m.f.Offset+m.f.Limit {
		return RejectThenNextRow
	}
	if m.count == 0 && bytes.Compare(c.Qualifier, m.f.From) < 0 {
		return RejectThenSeek
	}
	if m.count++; m.count <= m.f.Offset {
		return RejectThenNextColumn
	}
	return AcceptThenNextColumn
}

func (m *paginationMatcher) Hint(c *kv.Cell) (kv.Key, bool) {
	return kv.FirstOnColumn(c.Row, c.Family, m.f.From), true
}

// ColumnCountGet is ColumnCountGetFilter: one version each of that many columns of a row. It is made for
// Gets: a row with more columns can end the scan of its region.
type ColumnCountGet int

func (f ColumnCountGet) traits() Traits {
	return Traits{Stateful: true, Err: notNegative("the limit of a ColumnCountGetFilter", f)}
}

type countMatcher struct {
	counter
	limit int
}

// NewMatcher implements [Filter].
func (f ColumnCountGet) NewMatcher(bool) Matcher { return &countMatcher{limit: int(f)} }

func (m *countMatcher) RejectsRow(*kv.Cell) bool { return m.Done() }
func (m *countMatcher) Done() bool               { return m.count > m.limit }

func (m *countMatcher) Judge(*kv.Cell) Verdict {
	if m.count++; m.Done() {
		return RejectThenNextColumn
	}
	return AcceptThenNextColumn
}

// FirstKeyOnly is FirstKeyOnlyFilter: the first cell of each row.
type FirstKeyOnly struct{}

func (FirstKeyOnly) traits() Traits { return Traits{CellsOnly: true} }

// NewMatcher implements [Filter].
func (FirstKeyOnly) NewMatcher(bool) Matcher { return &firstMatcher{anyQualifier: true} }

// FirstKeyValueMatchingQualifiers is the filter of that name which older RowCounter jobs use: the cells of
// each row up to and including the first with one of these qualifiers.
type FirstKeyValueMatchingQualifiers [][]byte

func (FirstKeyValueMatchingQualifiers) traits() Traits { return Traits{CellsOnly: true} }

// NewMatcher implements [Filter].
func (f FirstKeyValueMatchingQualifiers) NewMatcher(bool) Matcher {
	return &firstMatcher{qualifiers: f}
}

type firstMatcher struct {
	Base
	qualifiers          [][]byte
	anyQualifier, found bool
}

func (m *firstMatcher) Judge(c *kv.Cell) Verdict {
	if m.found {
		return RejectThenNextRow
	}
	m.found = m.anyQualifier || slices.ContainsFunc(m.qualifiers, func(q []byte) bool { return bytes.Equal(q, c.Qualifier) })
	return Accept
}

func (m *firstMatcher) Reset() { m.found = false }
