package typed

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/gohfile/go-hfile/internal/coding"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/schema"
)

// A Codec turns bytes into values and back. It holds scratch memory, and belongs to one goroutine. The
// zero Codec is ready to use.
type Codec struct {
	number         record.Number
	text, inverted []byte
	// The layouts of the last dates, which the next ones will have too.
	lastClear, lastNumeric int
}

// Why bytes or values do not fit.
var (
	errNotUTF8  = errors.New("it is not UTF-8; the type binary takes any bytes")
	errNegative = errors.New("it is negative")
	errRange    = errors.New("it is out of range")
	errDigits   = errors.New("it has too many digits")
	errEncoding = errors.New("it is not in that encoding")
)

// Decode appends the value that some bytes hold to a vector of the field's type. If they do not fit, it
// appends nothing and returns a *schema.ValueError.
func (c *Codec) Decode(dst *record.Vector, f *schema.Field, stored []byte) error {
	t, b := typeOf(f), stored
	if t.Kind() >= record.Text && t.Width() == 0 && len(b) > 0 && !f.Descending && (t.Kind() == record.Binary || utf8.Valid(b)) {
		dst.AppendBytes(b) // the most common case, ahead of the others
		return nil
	}
	if f.Descending {
		c.inverted = invert(append(c.inverted[:0], b...))
		b = c.inverted
		// UPSERT inverts a descending boolean like any other type, but PBoolean.toBytes swaps 0 and 1.
		if t.Kind() == record.Bool && t.Phoenix() && len(b) == 1 && stored[0] <= 1 {
			b[0] = stored[0] ^ 1
		}
	}
	var err error
	switch {
	case len(b) == 0 && t.Phoenix():
		dst.AppendNull()
	case t.Width() != 0 && len(b) != t.Width():
		err = fmt.Errorf("it has %d bytes, not %d", len(b), t.Width())
	case t.Kind() == record.Text && !utf8.Valid(b):
		err = errNotUTF8
	case t.Kind() == record.Text && t.Way() == coding.Padded:
		dst.AppendBytes(bytes.TrimRight(b, " "))
	case t.Kind() >= record.Text:
		dst.AppendBytes(b)
	default:
		var v record.Value
		if v, err = c.decodeNumber(t, b); err == nil && !dst.Append(&v) {
			err = fmt.Errorf("%s cannot be held with %d digits of a second in 64 bits; give the type other digits", v.AppendText(nil), dst.Scale)
		}
	}
	if err != nil {
		return &schema.ValueError{Field: f, Value: bytes.Clone(stored), Err: err}
	}
	return nil
}

// invert turns ascending bytes into descending ones, and back.
func invert(b []byte) []byte {
	for i := range b {
		b[i] ^= 0xFF
	}
	return b
}

// signed reads up to 8 big-endian bytes.
func signed(b []byte, c coding.Way) (n int64) {
	for _, digit := range b {
		n = n<<8 | int64(digit)
	}
	if n <<= 64 - 8*len(b); c == coding.Ordered {
		n ^= math.MinInt64
	}
	return n >> (64 - 8*len(b))
}

// The times that have a spelling in RFC 3339.
var (
	earliestSecond = time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	latestSecond   = time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC).Unix() - 1
	errYear        = errors.New("it is outside the years 0 to 9999")
)

func (c *Codec) decodeNumber(t *coding.Type, b []byte) (v record.Value, err error) {
	if t.Way() == coding.Unsigned && b[0] >= 0x80 {
		if negativeZero := t.Kind() == record.Float && signed(b, coding.Ordered) == 0; !negativeZero { // which Phoenix lets pass
			return v, errNegative
		}
	}
	switch t.Kind() {
	case record.Bool:
		if t.Phoenix() && b[0] > 1 {
			return v, errEncoding
		}
		return record.BoolValue(b[0] != 0), nil
	case record.Int:
		return record.Value{Kind: record.Int, Int: signed(b, t.Way())}, nil
	case record.Float:
		return decodeFloat(b, t.Way()), nil
	case record.Time:
		return decodeTime(b, t.Way())
	default:
		return c.decodeDecimal(t, b)
	}
}

func decodeFloat(b []byte, c coding.Way) record.Value {
	bits := signed(b, coding.Plain)
	if c == coding.Ordered {
		unused := 64 - 8*len(b)
		bits = (bits - 1) << unused >> unused
		bits ^= ^bits>>63 | math.MinInt64>>unused
	}
	if len(b) == 4 {
		return record.FloatValue(float64(math.Float32frombits(uint32(bits))), true)
	}
	return record.Value{Kind: record.Float, Int: bits}
}

func decodeTime(b []byte, c coding.Way) (record.Value, error) {
	v := record.TimeValue(signed(b[:8], c), 3)
	if len(b) > 8 {
		// These are the nanoseconds within the millisecond or, from early releases, within the second.
		switch nanos := binary.BigEndian.Uint32(b[8:]); {
		case nanos < 1e6:
			v.Nanos += int32(nanos)
		case nanos < 1e9:
			v.Nanos = int32(nanos)
		default:
			return v, errEncoding
		}
	}
	if v.Int < earliestSecond || v.Int > latestSecond {
		return v, errYear
	}
	return v, nil
}

func (c *Codec) decodeDecimal(t *coding.Type, b []byte) (v record.Value, _ error) {
	n := &c.number
	if t.Way() == coding.Ordered && !decodePhoenixDecimal(n, b) || t.Way() == coding.Plain && (len(b) < 5 || !n.SetBytes(b[4:], int(signed(b[:4], coding.Plain)))) {
		return v, errEncoding
	}
	if t.Values().Precision > 0 && !n.Rescale(t.Values().Precision, t.Values().Scale) {
		return v, errDigits
	}
	c.text = n.AppendText(c.text[:0])
	return record.Value{Kind: record.Decimal, Bytes: c.text}, nil
}
