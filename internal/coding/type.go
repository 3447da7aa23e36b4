// Package coding lists the types that a schema can name, with the way in which each holds its values as bytes.
package coding

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gohfile/go-hfile/internal/record"
)

// A Type is a way to hold values as bytes.
type Type struct {
	name    string
	values  record.Type
	way     Way
	width   int
	phoenix bool
}

// A Way is one of those in which a kind of value can be held.
type Way uint8

// The ways.
const (
	Plain    Way = iota // as HBase's Bytes does
	Ordered             // as Phoenix does, so that the bytes sort like the values
	Unsigned            // Plain, but never negative
	Padded              // to the width
)

func integer(width int, w Way) Type {
	return Type{values: record.Type{Kind: record.Int, Bits: 8 * width}, way: w, width: width}
}

func floating(width int, w Way) Type {
	return Type{values: record.Type{Kind: record.Float, Bits: 8 * width}, way: w, width: width}
}

// A time of 8 bytes is milliseconds, and one of 12 adds nanoseconds.
func instant(width int, w Way) Type {
	return Type{values: record.Type{Kind: record.Time, Scale: 3 + (width-8)/4*6}, way: w, width: width}
}

func ofKind(kind record.Kind, w Way, width int) Type {
	return Type{values: record.Type{Kind: kind}, way: w, width: width}
}

var types = map[string]Type{
	"text": ofKind(record.Text, Plain, 0), "binary": ofKind(record.Binary, Plain, 0),
	"boolean": ofKind(record.Bool, Plain, 1), "decimal": ofKind(record.Decimal, Plain, 0),
	"byte": integer(1, Plain), "short": integer(2, Plain), "int": integer(4, Plain), "long": integer(8, Plain),
	"float": floating(4, Plain), "double": floating(8, Plain), "time": instant(8, Plain),

	"phoenix_varchar": ofKind(record.Text, Plain, 0), "phoenix_char": ofKind(record.Text, Padded, 0),
	"phoenix_varbinary": ofKind(record.Binary, Plain, 0), "phoenix_binary": ofKind(record.Binary, Padded, 0),
	"phoenix_boolean": ofKind(record.Bool, Ordered, 1), "phoenix_decimal": ofKind(record.Decimal, Ordered, 0),
	"phoenix_tinyint": integer(1, Ordered), "phoenix_unsigned_tinyint": integer(1, Unsigned),
	"phoenix_smallint": integer(2, Ordered), "phoenix_unsigned_smallint": integer(2, Unsigned),
	"phoenix_integer": integer(4, Ordered), "phoenix_unsigned_int": integer(4, Unsigned),
	"phoenix_bigint": integer(8, Ordered), "phoenix_unsigned_long": integer(8, Unsigned),
	"phoenix_float": floating(4, Ordered), "phoenix_unsigned_float": floating(4, Unsigned),
	"phoenix_double": floating(8, Ordered), "phoenix_unsigned_double": floating(8, Unsigned),
	"phoenix_date": instant(8, Ordered), "phoenix_unsigned_date": instant(8, Unsigned),
	"phoenix_time": instant(8, Ordered), "phoenix_unsigned_time": instant(8, Unsigned),
	"phoenix_timestamp": instant(12, Ordered), "phoenix_unsigned_timestamp": instant(12, Unsigned),
}

const maxWidth = 1 << 20

// MaxPrecision is the most digits of a bounded decimal, and of any in Phoenix.
const MaxPrecision = 38

// Parse reads a type's name, in any letter case, with any numbers in parentheses after it.
func Parse(text string) (Type, error) {
	text = strings.ToLower(text)
	name, list, hasNumbers := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	t, known := types[name]
	if !known || hasNumbers != strings.HasSuffix(text, ")") {
		return t, fmt.Errorf("unknown type %+q: want one of %s", text, strings.Join(slices.Sorted(maps.Keys(types)), ", "))
	}
	t.name, t.phoenix = text, strings.HasPrefix(name, "phoenix_")
	var numbers []int
	for item := range strings.SplitSeq(list, ",") {
		if n, err := strconv.Atoi(item); hasNumbers && (err != nil || n < 0) {
			return t, fmt.Errorf("the type %+q has %+q in place of a number", text, item)
		} else if hasNumbers {
			numbers = append(numbers, n)
		}
	}
	if want := t.takeNumbers(numbers); want != "" {
		return t, fmt.Errorf("the type %+q is not valid: %s takes %s", text, name, want)
	}
	return t, nil
}

// takeNumbers returns what the type takes, if it is not these.
func (t *Type) takeNumbers(n []int) (want string) {
	switch kind := t.values.Kind; {
	case len(n) == 0 && t.way != Padded:
	case kind == record.Decimal:
		if n = append(n, 0); len(n) > 3 || n[0] < 1 || n[0] > MaxPrecision || n[1] > n[0] {
			return "a precision from 1 to 38, and a scale that is no higher"
		}
		t.values.Precision, t.values.Scale = n[0], n[1]
	case kind >= record.Text:
		if len(n) != 1 || n[0] < 1 || n[0] > maxWidth {
			return "a width in bytes, from 1 to 1048576"
		}
		if t.way == Padded || !t.phoenix { // for VARCHAR(n) and VARBINARY(n) it is only a limit
			t.width = n[0]
		}
	case kind == record.Time && t.width == 12:
		if len(n) != 1 || n[0] != 3 && n[0] != 6 && n[0] != 9 {
			return "the digits of a second: 3, 6 or 9"
		}
		t.values.Scale = n[0]
	default:
		return "no numbers"
	}
	return ""
}

// String returns the name that Parse reads.
func (t *Type) String() string { return t.name }

// Values returns the type of the values in a record.
func (t *Type) Values() record.Type { return t.values }

// Kind returns the kind of the values.
func (t *Type) Kind() record.Kind { return t.values.Kind }

// Way returns how the values are held.
func (t *Type) Way() Way { return t.way }

// Width returns the number of bytes of a value, or 0 if that varies.
func (t *Type) Width() int { return t.width }

// Phoenix reports whether the type is one of Phoenix's, which hold a null as no bytes.
func (t *Type) Phoenix() bool { return t.phoenix }
