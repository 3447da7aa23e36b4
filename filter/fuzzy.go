package filter

import (
	"errors"
	"fmt"

	"github.com/gohfile/go-hfile/kv"
)

// FuzzyRow is FuzzyRowFilter: the rows that match any of the patterns.
type FuzzyRow []FuzzyPattern

// A FuzzyPattern matches a row that has the bytes of Key wherever Wildcard is false. Only the places
// that both have are compared.
type FuzzyPattern struct {
	Key      []byte
	Wildcard []bool
}

func (f FuzzyRow) check() error {
	if len(f) == 0 {
		return errors.New("a FuzzyRowFilter has no patterns")
	}
	for _, p := range f {
		if len(p.Key) != len(p.Wildcard) {
			return fmt.Errorf("the key %s of a FuzzyRowFilter has %d bytes, but its mask has %d", kv.Quote(p.Key), len(p.Key), len(p.Wildcard))
		}
	}
	return nil
}

// A hint can jump over short rows that match, which a pass that began at one of them would return.
func (f FuzzyRow) traits() Traits { return Traits{Stateful: true, Err: f.check()} }

// mismatch returns the first place at which row does not match, or -1.
func (p *FuzzyPattern) mismatch(row []byte) int {
	for i, b := range cut(row, len(p.Key)) {
		if b != p.Key[i] && !p.Wildcard[i] {
			return i
		}
	}
	return -1
}

// appendNext appends the lowest key above row that has all the fixed bytes, if there is one.
func (p *FuzzyPattern) appendNext(dst, row []byte) (next []byte, ok bool) {
	at := p.mismatch(row)
	if at < 0 {
		return append(dst, row...), true
	}
	if row[at] < p.Key[at] {
		dst = append(dst, row[:at]...)
	} else {
		for at > 0 && (!p.Wildcard[at-1] || row[at-1] == 0xFF) {
			at--
		}
		if at == 0 {
			return dst, false
		}
		dst = append(dst, row[:at]...)
		dst[len(dst)-1]++
	}
	end := len(p.Key)
	for p.Wildcard[end-1] {
		end--
	}
	for ; at < end; at++ {
		if p.Wildcard[at] {
			dst = append(dst, 0)
		} else {
			dst = append(dst, p.Key[at])
		}
	}
	return dst, true
}

// appendPrevious appends a key, not above row, such that no row between the two matches. It reports false if
// no lower row can match. HBase's own hints for going backwards can lead in circles.
func (p *FuzzyPattern) appendPrevious(dst, row []byte) (previous []byte, ok bool) {
	at := p.mismatch(row)
	if at < 0 {
		return append(dst, row...), true
	}
	if dst = append(dst, row[:at]...); row[at] < p.Key[at] {
		return dst, at > 0 // which matches, by being short
	}
	for ; at < len(p.Key); at++ {
		if p.Wildcard[at] {
			dst = append(dst, 0xFF)
		} else {
			dst = append(dst, p.Key[at])
		}
	}
	// Rows can go on after the highest match. The byte that did not match is below FF, and takes the carry.
	for dst[len(dst)-1] == 0xFF {
		dst = dst[:len(dst)-1]
	}
	dst[len(dst)-1]++
	return dst, true
}

type fuzzyMatcher struct {
	hinting
	patterns          []FuzzyPattern
	reverse           bool
	matched, rejected bool // neither, until a cell of the row is judged
	done              bool
	target, scratch   []byte
}

// NewMatcher implements [Filter].
func (f FuzzyRow) NewMatcher(reverse bool) Matcher {
	if err := f.check(); err != nil {
		return failed{err: err}
	}
	return &fuzzyMatcher{patterns: f, reverse: reverse}
}

func (m *fuzzyMatcher) RejectsRow(*kv.Cell) bool { return m.done }

func (m *fuzzyMatcher) Judge(c *kv.Cell) Verdict {
	for i := 0; !m.matched && !m.rejected; i++ {
		m.matched = m.patterns[i].mismatch(c.Row) < 0
		m.rejected = !m.matched && i == len(m.patterns)-1
	}
	return verdictOf(m.matched, RejectThenSeek)
}

func (m *fuzzyMatcher) Hint(c *kv.Cell) (kv.Key, bool) {
	found, appendNearest := false, (*FuzzyPattern).appendNext
	if m.reverse {
		appendNearest = (*FuzzyPattern).appendPrevious
	}
	for i := range m.patterns {
		var ok bool
		m.scratch, ok = appendNearest(&m.patterns[i], m.scratch[:0], c.Row)
		if ok && (!found || compareAlong(m.scratch, m.target, m.reverse) < 0) {
			m.target, m.scratch, found = m.scratch, m.target, true
		}
	}
	m.done = m.done || !found
	return kv.FirstOnRow(m.target), found
}

func (m *fuzzyMatcher) VetoesRow() bool { return m.rejected }
func (m *fuzzyMatcher) Done() bool      { return m.done }
func (m *fuzzyMatcher) Reset()          { m.matched, m.rejected = false, false }
