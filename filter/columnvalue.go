package filter

import (
	"errors"
	"slices"

	"github.com/gohfile/go-hfile/kv"
)

// ColumnValue is ColumnValueFilter: only the cells of one column whose value passes a test.
type ColumnValue struct {
	Family, Qualifier []byte
	Op                Op
	Comparator        Comparator
}

func (f ColumnValue) traits() Traits { return cellTestTraits(f.Op, f.Comparator) }

type columnValueMatcher struct {
	cellTest
	f     ColumnValue
	found bool
}

// NewMatcher implements [Filter].
func (f ColumnValue) NewMatcher(bool) Matcher {
	return &columnValueMatcher{cellTest: newCellTest(f.Op, f.Comparator), f: f}
}

func (m *columnValueMatcher) Judge(c *kv.Cell) Verdict {
	switch {
	case inColumn(c, m.f.Family, m.f.Qualifier):
		m.found = true
		return verdictOf(m.passes(c.Value, c), Reject)
	case m.found:
		return RejectThenNextRow
	}
	return RejectThenNextColumn
}

func (m *columnValueMatcher) Reset() { m.found = false }

// SingleColumnValue is SingleColumnValueFilter: the whole rows in which the newest value of one column
// passes a test. The scan must select that column.
type SingleColumnValue struct {
	Family, Qualifier []byte
	Op                Op
	Comparator        Comparator
	// FilterIfMissing drops the rows that lack the column. By default they pass.
	FilterIfMissing bool
	// AnyVersion also lets an older version pass the test. It is the opposite of latestVersionOnly.
	AnyVersion bool
	// Exclude leaves the column itself out, as SingleColumnValueExcludeFilter does.
	Exclude bool
}

func (f SingleColumnValue) traits() Traits {
	if f.Op == NoOp {
		return Traits{Err: errors.New("a SingleColumnValueFilter cannot have the operator NO_OP")}
	}
	return Traits{WholeRows: true, Err: newTest(f.Op, f.Comparator).err}
}

type singleColumnMatcher struct {
	cellTest
	f              SingleColumnValue
	found, matched bool
}

// NewMatcher implements [Filter].
func (f SingleColumnValue) NewMatcher(bool) Matcher {
	return &singleColumnMatcher{cellTest: newCellTest(f.Op, f.Comparator), f: f}
}

func (m *singleColumnMatcher) Judge(c *kv.Cell) Verdict {
	if !m.matched && (!m.found || m.f.AnyVersion) && inColumn(c, m.f.Family, m.f.Qualifier) {
		m.found, m.matched = true, m.passes(c.Value, c)
	}
	return verdictOf(m.matched || !m.found || m.f.AnyVersion, RejectThenNextRow)
}

func (m *singleColumnMatcher) Retains(c *kv.Cell) bool {
	return !m.f.Exclude || !inColumn(c, m.f.Family, m.f.Qualifier)
}

func (m *singleColumnMatcher) VetoesRow() bool { return !m.matched && (m.found || m.f.FilterIfMissing) }
func (m *singleColumnMatcher) Reset()          { m.found, m.matched = false, false }

// DependentColumn is DependentColumnFilter: the cells that have the timestamp of a cell of one column in
// their row. With a Comparator, that cell's value must pass the test. Drop leaves the column itself out.
type DependentColumn struct {
	Family, Qualifier []byte
	Drop              bool
	Op                Op
	Comparator        Comparator
}

func (f DependentColumn) test() cellTest {
	if f.Comparator == nil {
		return newCellTest(NotEqual, Null{})
	}
	return newCellTest(f.Op, f.Comparator)
}

func (f DependentColumn) traits() Traits { return Traits{WholeRows: true, Err: f.test().err} }

type dependentMatcher struct {
	cellTest
	f     DependentColumn
	times []int64 // inverted, so that the versions of a column ascend
}

// NewMatcher implements [Filter].
func (f DependentColumn) NewMatcher(bool) Matcher {
	return &dependentMatcher{cellTest: f.test(), f: f}
}

func (m *dependentMatcher) Judge(c *kv.Cell) Verdict {
	if !inColumn(c, m.f.Family, m.f.Qualifier) {
		return Accept
	}
	if !m.passes(c.Value, c) {
		return Reject
	}
	m.times = append(m.times, ^c.Timestamp)
	return verdictOf(!m.f.Drop, Reject)
}

func (m *dependentMatcher) Retains(c *kv.Cell) bool {
	_, found := slices.BinarySearch(m.times, ^c.Timestamp)
	return found
}

func (m *dependentMatcher) Reset() { m.times = m.times[:0] }
