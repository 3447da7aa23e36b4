package typed

import (
	"bytes"
	"math"
	"slices"

	"github.com/gohfile/go-hfile/internal/coding"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
)

// A Condition compares a field with values, as SQL does: text and binary by their unsigned bytes, and
// never true of a null.
type Condition struct {
	Field string
	Test  Test
	// Values has one for any Test but In. Text also stands for a number or a time.
	Values [][]byte
}

// A Test is a kind of Condition.
type Test string

// The tests.
const (
	In         Test = "in"
	StartsWith Test = "starts-with"
	Above      Test = ">"
	AtLeast    Test = ">="
	Below      Test = "<"
	AtMost     Test = "<="
)

// maxPrefixes bounds the product of the salt's buckets and of the listed values of several parts.
const maxPrefixes = 1 << 16

// KeyRanges returns rising ranges that hold every row whose key meets all the conditions. They may hold
// others too. It uses listed values for the leading parts of the key, and then any tests of one more part.
// Booleans, floats, decimals and times of 12 bytes are not used, since equal values can differ in their bytes.
func KeyRanges(s *schema.Schema, conditions []Condition) []scan.Rows {
	prefixes, ranges := saltPrefixes(s), []scan.Rows{{}}
	for i := range s.Key {
		part := keyPart{schema: s, field: &s.Key[i], last: i == len(s.Key)-1}
		own, listed, used := part.match(conditions)
		if !used || len(prefixes)*len(own) > max(maxPrefixes, len(prefixes), len(own)) {
			break
		}
		ranges = nil
		var longer [][]byte
		for _, prefix := range prefixes {
			for _, r := range own {
				ranges = append(ranges, within(prefix, r))
			}
			for _, stored := range listed {
				longer = append(longer, slices.Concat(prefix, stored, part.separator()))
			}
		}
		if prefixes = longer; len(prefixes) == 0 {
			break
		}
	}
	return union(ranges)
}

func saltPrefixes(s *schema.Schema) (prefixes [][]byte) {
	if s.Salt == 0 {
		return [][]byte{nil}
	}
	buckets := s.Salt
	if buckets == schema.UnknownSalt {
		buckets = 256
	}
	for salt := range buckets {
		prefixes = append(prefixes, []byte{byte(salt)})
	}
	return prefixes
}

// within returns the rows that have a prefix, and then bytes in the range.
func within(prefix []byte, r scan.Rows) scan.Rows {
	rows := scan.Rows{Low: slices.Concat(prefix, r.Low), High: slices.Concat(prefix, r.High)}
	if len(r.High) == 0 {
		rows.High = scan.Prefix(prefix).High
	}
	return rows
}

// union returns the same rows as ranges that rise and do not touch.
func union(ranges []scan.Rows) (joined []scan.Rows) {
	slices.SortFunc(ranges, func(a, b scan.Rows) int { return bytes.Compare(a.Low, b.Low) })
	for _, r := range ranges {
		last := len(joined) - 1
		switch {
		case r.Empty(kv.DefaultOrder):
		case last < 0 || len(joined[last].High) > 0 && bytes.Compare(r.Low, joined[last].High) > 0:
			joined = append(joined, r)
		case len(joined[last].High) > 0 && (len(r.High) == 0 || bytes.Compare(r.High, joined[last].High) > 0):
			joined[last].High = r.High
		}
	}
	return joined
}

// Intersect returns the rows that are in both lists of rising ranges.
func Intersect(a, b []scan.Rows) (both []scan.Rows) {
	for len(a) > 0 && len(b) > 0 {
		if r := a[0].Intersect(kv.DefaultOrder, b[0]); !r.Empty(kv.DefaultOrder) {
			both = append(both, r)
		}
		if len(b[0].High) == 0 || len(a[0].High) > 0 && bytes.Compare(a[0].High, b[0].High) < 0 {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}

// A keyPart gives ranges of the bytes from its start to the end of the key.
type keyPart struct {
	schema *schema.Schema
	field  *schema.Field
	last   bool
	codec  Codec
}

// match also returns the bytes of each value that the part can have, if a condition lists them.
func (p *keyPart) match(conditions []Condition) (ranges []scan.Rows, listed [][]byte, used bool) {
	ranges = []scan.Rows{{}}
	for _, c := range conditions {
		if c.Field != p.field.Name || c.Test != In && len(c.Values) != 1 {
			continue
		}
		own, stored, ok := p.test(c)
		if !ok {
			continue
		}
		if c.Test == In && (listed == nil || len(stored) < len(listed)) {
			listed = stored
		}
		ranges, used = Intersect(ranges, union(own)), true
	}
	return ranges, listed, used
}

func (p *keyPart) test(c Condition) (ranges []scan.Rows, listed [][]byte, ok bool) {
	t := typeOf(p.field)
	isNumber := t.Kind() == record.Int || t.Kind() == record.Time && t.Width() == 8
	switch {
	case !isNumber && t.Kind() < record.Text:
		return nil, nil, false
	case c.Test != In && isNumber:
		ranges, ok = p.compareNumber(c.Test, c.Values[0])
		return ranges, nil, ok
	case c.Test != In:
		ranges, ok = p.compareString(c.Test, c.Values[0])
		return ranges, nil, ok
	}
	for _, value := range c.Values {
		stored, fits := p.storeString(value)
		if isNumber {
			n, _, ok := p.number(value)
			if !ok {
				return nil, nil, false
			}
			stored, fits = p.storeNumber(n)
		}
		if fits {
			ranges, listed = append(ranges, p.equal(stored)), append(listed, stored)
		}
	}
	return ranges, listed, true
}

// separator is what lies between a value and a next part.
func (p *keyPart) separator() []byte {
	switch {
	case !p.schema.Phoenix || typeOf(p.field).Width() > 0:
		return p.field.Until
	case p.field.Descending:
		return phoenixDescendingEnd
	}
	return phoenixEnd
}

// equal allows for Phoenix, which leaves out the separators at the end of a key.
func (p *keyPart) equal(stored []byte) scan.Rows {
	rows, varies := scan.Prefix(slices.Concat(stored, p.separator())), typeOf(p.field).Width() == 0
	if varies && p.schema.Phoenix {
		rows.Low = stored
	} else if varies && len(p.field.Until) == 0 {
		rows = scan.OneRow(kv.DefaultOrder, stored)
	}
	return rows
}

func (p *keyPart) directed(value []byte) []byte {
	if value = bytes.Clone(value); p.field.Descending {
		invert(value)
	}
	return value
}

// storeString reports false for a value that the part cannot have.
func (p *keyPart) storeString(value []byte) ([]byte, bool) {
	t := typeOf(p.field)
	if t.Way() == coding.Padded && t.Kind() == record.Text && len(value) < t.Width() {
		value = slices.Concat(value, bytes.Repeat([]byte{' '}, t.Width()-len(value)))
	}
	return p.directed(value), t.Width() == 0 || len(value) == t.Width()
}

func (p *keyPart) compareString(test Test, value []byte) (ranges []scan.Rows, ok bool) {
	extensions := scan.Prefix(p.directed(value))
	before, after := scan.Rows{High: extensions.Low}, scan.Rows{Low: extensions.High}
	var lower, higher []scan.Rows // the values that differ from this one in some byte
	if len(before.High) > 0 {
		lower = append(lower, before)
	}
	if len(after.Low) > 0 {
		higher = append(higher, after)
	}
	if p.field.Descending {
		lower, higher = higher, lower
	}
	switch test {
	case StartsWith:
		return []scan.Rows{extensions}, true
	case Above, AtLeast:
		return append(higher, extensions), true
	case Below, AtMost:
		// A shorter value that starts like this one is lower, whatever follows it in the key.
		for n := range len(value) + 1 {
			if stored, fits := p.storeString(value[:n]); fits && (n < len(value) || test == AtMost) {
				lower = append(lower, p.equal(stored))
			}
		}
		return lower, true
	default:
		return nil, false
	}
}

// number returns an integer, or the milliseconds of a time, rounded down.
func (p *keyPart) number(text []byte) (n int64, exact, ok bool) {
	v := record.Value{Kind: record.Text, Bytes: text}
	if typeOf(p.field).Kind() == record.Int {
		n, err := p.codec.Int(&v)
		return n, true, err == nil
	}
	time, err := p.codec.Time(&v, schema.UnambiguousDates)
	n, exact = time.Units(3)
	return n, exact, err == nil
}

func (p *keyPart) storeNumber(n int64) ([]byte, bool) {
	t := typeOf(p.field)
	stored, err := appendSigned(nil, n, t.Width(), t.Way())
	return p.directed(stored), err == nil
}

func (p *keyPart) compareNumber(test Test, text []byte) (ranges []scan.Rows, ok bool) {
	n, exact, ok := p.number(text)
	most := int64(math.MaxInt64) >> (64 - 8*typeOf(p.field).Width())
	least := -most - 1
	switch {
	case !ok:
		return nil, false
	case test == Above && n >= most, test == Below && n <= least:
		return nil, true
	case test == Above, test == AtLeast && !exact:
		least = max(least, n+1)
	case test == AtLeast:
		least = max(least, n)
	case test == Below && exact:
		most = min(most, n-1)
	case test == Below, test == AtMost:
		most = min(most, n)
	default:
		return nil, false
	}
	// As HBase's Bytes holds them, the negative numbers come after the others.
	for _, ends := range [][2]int64{{least, min(most, -1)}, {max(least, 0), most}} {
		low, fits := p.storeNumber(ends[0])
		high, _ := p.storeNumber(ends[1])
		if p.field.Descending {
			low, high = high, low
		}
		if fits && ends[0] <= ends[1] {
			ranges = append(ranges, scan.Rows{Low: low, High: scan.Prefix(high).High})
		}
	}
	return ranges, true
}
