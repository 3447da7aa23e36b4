package filter

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gohfile/go-hfile/kv"
)

// Row is RowFilter: the rows whose key passes a test.
type Row struct {
	Op         Op
	Comparator Comparator
}

func (f Row) traits() Traits {
	return Traits{Err: newTest(f.Op, f.Comparator).err, vetoesKey: true}
}

// keyVerdict applies to a row's cells what was decided from its key.
type keyVerdict struct {
	Base
	rejected bool
}

func (m *keyVerdict) Judge(*kv.Cell) Verdict { return verdictOf(!m.rejected, RejectThenNextRow) }
func (m *keyVerdict) VetoesRow() bool        { return m.rejected }
func (m *keyVerdict) Reset()                 { m.rejected = false }

type rowMatcher struct {
	keyVerdict
	test
}

// NewMatcher implements [Filter].
func (f Row) NewMatcher(bool) Matcher { return &rowMatcher{test: newTest(f.Op, f.Comparator)} }

func (m *rowMatcher) RejectsRow(first *kv.Cell) bool {
	m.rejected = !m.passes(first.Row, first)
	return m.rejected
}

// RandomRow is RandomRowFilter: each row with that probability.
type RandomRow float32

func (RandomRow) traits() Traits { return Traits{vetoesKey: true} }

type randomMatcher struct {
	keyVerdict
	chance float32
}

// NewMatcher implements [Filter].
func (f RandomRow) NewMatcher(bool) Matcher { return &randomMatcher{chance: float32(f)} }

func (m *randomMatcher) RejectsRow(*kv.Cell) bool {
	chosen := rand.Float32() < m.chance
	m.rejected = !chosen
	return m.rejected
}

// Prefix is PrefixFilter: the rows that start with these bytes.
type Prefix []byte

// reverseHint is the row that a reversed scan jumps to. HBase takes the bytes for signed, so for some
// prefixes that end in 7F or FF it lands past rows that match.
func (f Prefix) reverseHint() []byte {
	row := bytes.Clone(f)
	for i := len(row) - 1; i >= 0; i-- {
		if row[i] != math.MaxInt8 {
			row[i]++
			break
		}
	}
	return row
}

func (f Prefix) traits() Traits {
	hasRowsAbove := bytes.Count(f, []byte{0xFF}) < len(f)
	return Traits{Stateful: hasRowsAbove && bytes.Compare(f.reverseHint(), f) <= 0, ends: true, vetoesKey: true}
}

type prefixMatcher struct {
	hinting
	prefix, target        []byte
	reverse               bool
	before, inside, after bool
}

// NewMatcher implements [Filter].
func (f Prefix) NewMatcher(reverse bool) Matcher {
	m := &prefixMatcher{prefix: f, target: f, reverse: reverse}
	if reverse {
		m.target = f.reverseHint()
	}
	return m
}

// compareAlong compares two rows in the order in which a scan meets them.
func compareAlong(a, b []byte, reverse bool) int {
	if reverse {
		return bytes.Compare(b, a)
	}
	return bytes.Compare(a, b)
}

func cut(b []byte, length int) []byte { return b[:min(len(b), length)] }

func (m *prefixMatcher) RejectsRow(first *kv.Cell) bool {
	if !m.after {
		order := compareAlong(cut(first.Row, len(m.prefix)), m.prefix, m.reverse)
		m.before, m.inside, m.after = order < 0, order == 0, order > 0
	}
	return m.after
}

func (m *prefixMatcher) Judge(*kv.Cell) Verdict {
	if m.before {
		return RejectThenSeek
	}
	return verdictOf(m.inside, RejectThenNextRow)
}

func (m *prefixMatcher) Hint(*kv.Cell) (kv.Key, bool) { return kv.FirstOnRow(m.target), true }
func (m *prefixMatcher) VetoesRow() bool              { return !m.inside }
func (m *prefixMatcher) Done() bool                   { return m.after }
func (m *prefixMatcher) Reset()                       { m.inside = false }

// InclusiveStop is InclusiveStopFilter: the rows up to and including this one.
type InclusiveStop []byte

func (InclusiveStop) traits() Traits { return Traits{ends: true} }

type stopMatcher struct {
	Base
	stop          []byte
	reverse, done bool
}

// NewMatcher implements [Filter].
func (f InclusiveStop) NewMatcher(reverse bool) Matcher {
	return &stopMatcher{stop: f, reverse: reverse}
}

func (m *stopMatcher) RejectsRow(first *kv.Cell) bool {
	m.done = m.done || compareAlong(first.Row, m.stop, m.reverse) > 0
	return m.done
}

func (m *stopMatcher) Judge(*kv.Cell) Verdict { return verdictOf(!m.done, RejectThenNextRow) }
func (m *stopMatcher) Done() bool             { return m.done }

// Page is PageFilter: that many rows of each region.
type Page int64

func notNegative[T ~int | ~int64](what string, n T) error {
	if n < 0 {
		return fmt.Errorf("%s is %d, and cannot be negative", what, n)
	}
	return nil
}

func (f Page) traits() Traits {
	return Traits{Stateful: true, WholeRows: true, Err: notNegative("the size of a PageFilter", f)}
}

type pageMatcher struct {
	Base
	left int64
}

// NewMatcher implements [Filter].
func (f Page) NewMatcher(bool) Matcher { return &pageMatcher{left: int64(f)} }

func (m *pageMatcher) RejectsRow(*kv.Cell) bool { return m.Done() }
func (m *pageMatcher) Done() bool               { return m.left <= 0 }

func (m *pageMatcher) VetoesRow() bool {
	m.left--
	return m.left < 0
}
