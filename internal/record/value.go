// Package record holds typed records in the form that the formats CSV, JSON Lines, Arrow and Parquet
// are written from and read into.
package record

import (
	"math"
	"math/bits"
	"strconv"
	"time"

	"github.com/gohfile/go-hfile/kv"
)

// Kind is a kind of value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Int
	Float
	Decimal // an exact number, held as text
	Time
	Text
	Binary
	// Literal is text from a format that has no bytes of its own, so where bytes are wanted its \xHH
	// escapes stand for them.
	Literal
)

// Calendar says which part of a Time has meaning.
type Calendar uint8

// The parts of a Time.
const (
	Instant Calendar = iota
	Date
	Clock // on 1970-01-01
)

// A Type says what the values of a field are.
type Type struct {
	Kind Kind
	// Bits is the size of an Int or a Float.
	Bits int
	// A Decimal has up to Precision digits, of which Scale follow the point. With a Precision of 0 it has
	// no bounds, and is text in every format. For a Time, Scale is the digits of a second: 0, 3, 6 or 9.
	Precision, Scale int
	Calendar         Calendar
}

// A Field is one column of the records.
type Field struct {
	Name string
	Type
	Required bool // never null
	Repeats  bool // has few different values, so that a dictionary pays
	// Unreadable, in a field of some input, says why its values cannot be had.
	Unreadable string
}

// A Value is one field of one record.
type Value struct {
	Kind     Kind
	Calendar Calendar
	Single   bool  // for a Float of 32 bits
	Nanos    int32 // of a Time
	// Int holds an Int, a Bool as 0 or 1, the seconds since 1970 of a Time, or the bits of a float64.
	Int   int64
	Bytes []byte
}

// FloatValue returns the Value for a number of 64 bits or, with single, of 32.
func FloatValue(f float64, single bool) Value {
	return Value{Kind: Float, Single: single, Int: int64(math.Float64bits(f))}
}

// BoolValue returns the Value for true or false.
func BoolValue(b bool) Value {
	if b {
		return Value{Kind: Bool, Int: 1}
	}
	return Value{Kind: Bool}
}

var unitsPerSecond = [...]int64{0: 1, 3: 1e3, 6: 1e6, 9: 1e9}

// TimeValue returns the Value for a number of seconds since 1970, or of their fractions of that many digits.
func TimeValue(units int64, digits int) Value {
	perSecond := unitsPerSecond[digits]
	seconds, fraction := units/perSecond, units%perSecond
	if fraction < 0 {
		seconds, fraction = seconds-1, fraction+perSecond
	}
	return Value{Kind: Time, Int: seconds, Nanos: int32(fraction * (1e9 / perSecond))}
}

// Units reverses TimeValue, and reports whether that is exact.
func (v *Value) Units(digits int) (units int64, ok bool) {
	perSecond := unitsPerSecond[digits]
	units = v.Int*perSecond + int64(v.Nanos)/(1e9/perSecond)
	back := TimeValue(units, digits)
	return units, back.Int == v.Int && back.Nanos == v.Nanos
}

// Float returns the number in a Float.
func (v *Value) Float() float64 { return math.Float64frombits(uint64(v.Int)) }

// AppendText appends the value as text that reads back exactly. Binary gets the escapes of cells text, and
// a Time is in RFC 3339, in UTC.
func (v *Value) AppendText(dst []byte) []byte {
	switch v.Kind {
	case Bool:
		return strconv.AppendBool(dst, v.Int != 0)
	case Int:
		return strconv.AppendInt(dst, v.Int, 10)
	case Float:
		return appendFloat(dst, v.Float(), v.Single)
	case Time:
		layouts := [...]string{Instant: time.RFC3339Nano, Date: time.DateOnly, Clock: "15:04:05.999999999"}
		return time.Unix(v.Int, int64(v.Nanos)).UTC().AppendFormat(dst, layouts[v.Calendar])
	case Binary:
		return kv.AppendEscaped(dst, v.Bytes)
	default:
		return append(dst, v.Bytes...)
	}
}

func appendFloat(dst []byte, f float64, single bool) []byte {
	form, size := byte('f'), 64
	switch magnitude := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case magnitude != 0 && (magnitude < 1e-6 || magnitude >= 1e21):
		form = 'e'
	}
	if single {
		size = 32
	}
	return strconv.AppendFloat(dst, f, form, -1, size)
}

// Decimal128 returns the digits of a bounded Decimal as a signed number of 128 bits.
func Decimal128(text []byte) (high int64, low uint64) {
	var top uint64
	for _, c := range text {
		if c >= '0' && c <= '9' {
			overflow, product := bits.Mul64(low, 10)
			var carry uint64
			low, carry = bits.Add64(product, uint64(c-'0'), 0)
			top = top*10 + overflow + carry
		}
	}
	if len(text) > 0 && text[0] == '-' {
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		top = -top - borrow
	}
	return int64(top), low
}
