package filter

import (
	"encoding/binary"
	"slices"

	"github.com/gohfile/go-hfile/kv"
)

// Family is FamilyFilter: the cells whose family passes a test.
type Family struct {
	Op         Op
	Comparator Comparator
}

// Qualifier is QualifierFilter: the cells whose qualifier passes a test.
type Qualifier struct {
	Op         Op
	Comparator Comparator
}

// Value is ValueFilter: the cells whose value passes a test. An older version can pass where the newest
// does not.
type Value struct {
	Op         Op
	Comparator Comparator
}

func (f Family) traits() Traits    { return cellTestTraits(f.Op, f.Comparator) }
func (f Qualifier) traits() Traits { return cellTestTraits(f.Op, f.Comparator) }
func (f Value) traits() Traits     { return cellTestTraits(f.Op, f.Comparator) }

func cellTestTraits(op Op, c Comparator) Traits {
	t := newTest(op, c)
	return Traits{CellsOnly: !t.canFail, Err: t.err} // a failure shows through Done
}

type (
	familyMatcher    struct{ cellTest }
	qualifierMatcher struct{ cellTest }
	valueMatcher     struct{ cellTest }
)

// NewMatcher implements [Filter].
func (f Family) NewMatcher(bool) Matcher { return &familyMatcher{newCellTest(f.Op, f.Comparator)} }

// NewMatcher implements [Filter].
func (f Qualifier) NewMatcher(bool) Matcher {
	return &qualifierMatcher{newCellTest(f.Op, f.Comparator)}
}

// NewMatcher implements [Filter].
func (f Value) NewMatcher(bool) Matcher { return &valueMatcher{newCellTest(f.Op, f.Comparator)} }

func (m *familyMatcher) Judge(c *kv.Cell) Verdict {
	return verdictOf(len(c.Family) == 0 || m.passes(c.Family, c), RejectThenNextRow)
}

func (m *qualifierMatcher) Judge(c *kv.Cell) Verdict {
	return verdictOf(m.passes(c.Qualifier, c), Reject)
}

func (m *valueMatcher) Judge(c *kv.Cell) Verdict { return verdictOf(m.passes(c.Value, c), Reject) }

// KeyOnly is KeyOnlyFilter: it drops the tags of each cell and empties its value or, with LengthAsValue,
// replaces that by its length in four big-endian bytes.
type KeyOnly struct{ LengthAsValue bool }

func (KeyOnly) traits() Traits { return Traits{CellsOnly: true} }

type keyOnlyMatcher struct {
	Base
	value []byte
}

// NewMatcher implements [Filter].
func (f KeyOnly) NewMatcher(bool) Matcher {
	if f.LengthAsValue {
		return &keyOnlyMatcher{value: make([]byte, 4)}
	}
	return &keyOnlyMatcher{}
}

func (m *keyOnlyMatcher) Transform(c *kv.Cell) {
	if m.value != nil {
		binary.BigEndian.PutUint32(m.value, uint32(len(c.Value)))
	}
	c.Value, c.Tags = m.value, nil
}

// Timestamps is TimestampsFilter: the cells at one of the Times. Seek is HBase's canHint, which jumps
// between versions in place of reading them all.
type Timestamps struct {
	Times []int64
	Seek  bool
}

func (f Timestamps) traits() Traits {
	t := Traits{CellsOnly: true}
	if len(f.Times) > 0 {
		t.Err = notNegative("a time of a TimestampsFilter", slices.Min(f.Times))
	}
	return t
}

type timestampsMatcher struct {
	hinting
	sorted  []int64
	between Verdict
}

// NewMatcher implements [Filter].
func (f Timestamps) NewMatcher(bool) Matcher {
	m := &timestampsMatcher{sorted: slices.Sorted(slices.Values(f.Times)), between: Reject}
	if f.Seek {
		m.between = RejectThenSeek
	}
	return m
}

func (m *timestampsMatcher) Judge(c *kv.Cell) Verdict {
	lower, found := slices.BinarySearch(m.sorted, c.Timestamp)
	if lower == 0 {
		return verdictOf(found, RejectThenNextColumn)
	}
	return verdictOf(found, m.between)
}

func (m *timestampsMatcher) Hint(c *kv.Cell) (kv.Key, bool) {
	target := kv.FirstOnColumn(c.Row, c.Family, c.Qualifier)
	lower, _ := slices.BinarySearch(m.sorted, c.Timestamp)
	if lower > 0 {
		target.Timestamp = m.sorted[lower-1]
	}
	return target, lower > 0
}
