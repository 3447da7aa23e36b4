package typed

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gohfile/go-hfile/internal/coding"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
)

// Encode appends the bytes for a value, of any kind that can be had as the field's type without loss. It
// reports false for no value: a null, or blank text where the type is no text or is Phoenix's. If the value
// does not fit, the error is a *schema.ValueError.
func (c *Codec) Encode(dst []byte, f *schema.Field, v *record.Value) (_ []byte, present bool, err error) {
	t, start := typeOf(f), len(dst)
	switch isText := v.Kind >= record.Text; {
	case v.Kind == record.Null, isText && len(v.Bytes) == 0 && t.Phoenix():
		return dst, false, nil
	case t.Kind() >= record.Text:
		dst, err = appendString(dst, t, v)
	case isText && len(bytes.TrimSpace(v.Bytes)) == 0:
		return dst, false, nil
	default:
		dst, err = c.appendNumber(dst, f, v)
	}
	if err != nil {
		shown := v.Bytes
		if v.Kind != record.Binary {
			shown = v.AppendText(nil)
		}
		return dst[:start], false, &schema.ValueError{Field: f, Value: bytes.Clone(shown), Err: err}
	}
	if f.Descending {
		invert(dst[start:])
	}
	return dst, true, nil
}

func appendString(dst []byte, t *coding.Type, v *record.Value) (_ []byte, err error) {
	start := len(dst)
	switch {
	case v.Kind == record.Literal && t.Kind() == record.Binary:
		if dst, err = kv.AppendUnescaped(dst, v.Bytes); err != nil {
			return dst, err
		}
	case v.Kind >= record.Text:
		dst = append(dst, v.Bytes...)
	default:
		dst = v.AppendText(dst)
	}
	if t.Kind() == record.Text && !utf8.Valid(dst[start:]) {
		return dst, errNotUTF8
	}
	padding := byte(0)
	if t.Way() == coding.Padded && t.Kind() == record.Text {
		if padding = ' '; utf8.RuneCount(dst[start:]) != len(dst)-start {
			return dst, errors.New("Phoenix's CHAR takes only ASCII") //nolint:staticcheck // a name
		}
	}
	for t.Way() == coding.Padded && len(dst)-start < t.Width() {
		dst = append(dst, padding)
	}
	if t.Width() != 0 && len(dst)-start != t.Width() {
		return dst, fmt.Errorf("it has %d bytes, not %d", len(dst)-start, t.Width())
	}
	return dst, nil
}

func appendSigned(dst []byte, n int64, width int, c coding.Way) ([]byte, error) {
	top := n << (64 - 8*width)
	switch {
	case top>>(64-8*width) != n:
		return dst, errRange
	case c == coding.Unsigned && n < 0:
		return dst, errNegative
	case c == coding.Ordered:
		top ^= math.MinInt64
	}
	return binary.BigEndian.AppendUint64(dst, uint64(top))[:len(dst)+width], nil
}

func (c *Codec) appendNumber(dst []byte, f *schema.Field, v *record.Value) ([]byte, error) {
	t := typeOf(f)
	switch t.Kind() {
	case record.Bool:
		return c.appendBool(dst, t, v)
	case record.Int:
		n, err := c.Int(v)
		if err != nil {
			return dst, err
		}
		return appendSigned(dst, n, t.Width(), t.Way())
	case record.Float:
		return c.appendFloat(dst, t, v)
	case record.Time:
		return c.appendTime(dst, f, v)
	default:
		return c.appendDecimal(dst, t, v)
	}
}

// textOf returns a value as trimmed text, which lasts until the next call.
func (c *Codec) textOf(v *record.Value) []byte {
	if v.Kind == record.Decimal || v.Kind >= record.Text {
		return bytes.TrimSpace(v.Bytes)
	}
	c.text = v.AppendText(c.text[:0])
	return c.text
}

func (c *Codec) appendBool(dst []byte, t *coding.Type, v *record.Value) ([]byte, error) {
	switch strings.ToLower(string(c.textOf(v))) {
	case "false", "f", "no", "n", "0":
		return append(dst, 0), nil
	case "true", "t", "yes", "y", "1":
		if t.Phoenix() {
			return append(dst, 1), nil
		}
		return append(dst, 0xFF), nil
	}
	return dst, errors.New("it is neither true nor false")
}

var (
	errNotNumber = errors.New("it is not a number of digits with a point, if any, as the decimal mark")
	errNotWhole  = errors.New("it is not a whole number")
	errRounded   = errors.New("it may have been rounded on its way here")
)

// exactFloats is the size up to which a float64 holds every whole number.
const exactFloats = 1 << 53

// Int returns a value as a whole number.
func (c *Codec) Int(v *record.Value) (int64, error) {
	if v.Kind == record.Int {
		return v.Int, nil
	}
	text := c.textOf(v)
	n, err := strconv.ParseInt(string(text), 10, 64)
	switch {
	case v.Kind == record.Float && (math.Abs(v.Float()) >= exactFloats || v.Single && math.Abs(v.Float()) >= 1<<24):
		return 0, errRounded
	case err == nil:
		return n, nil
	case !c.number.Parse(text):
		return 0, errNotNumber
	case c.number.Scale < 0: // as in a spreadsheet's 1.7E+12
		return 0, errRounded
	case c.number.Scale == 3 && v.Kind >= record.Text && len(c.number.Digits) <= 6 && !bytes.ContainsAny(text, "eE"):
		return 0, errors.New("its point could be a decimal mark, or could group thousands")
	case !c.number.Rescale(record.MaxDigits, 0):
		return 0, errNotWhole
	}
	if n, err = strconv.ParseInt(string(c.number.AppendText(nil)), 10, 64); err != nil {
		return 0, errRange
	}
	return n, nil
}

func (c *Codec) appendFloat(dst []byte, t *coding.Type, v *record.Value) ([]byte, error) {
	f := v.Float()
	if v.Kind != record.Float {
		text := c.textOf(v)
		var err error
		if f, err = strconv.ParseFloat(string(text), 8*t.Width()); errors.Is(err, strconv.ErrRange) {
			return dst, errRange
		} else if err != nil || bytes.ContainsAny(text, "xX_") {
			return dst, errNotNumber
		}
		if f == 0 && c.number.Parse(text) && len(c.number.Digits) > 0 {
			return dst, errRange
		}
	}
	bits := int64(math.Float64bits(f))
	if t.Width() == 4 {
		single := float32(f)
		if math.IsInf(float64(single), 0) != math.IsInf(f, 0) || single == 0 != (f == 0) {
			return dst, errRange
		}
		bits = int64(int32(math.Float32bits(single)))
	}
	if math.IsNaN(f) { // Java's own
		bits = map[int]int64{4: 0x7FC00000, 8: 0x7FF8 << 48}[t.Width()]
	}
	if t.Way() == coding.Unsigned && f < 0 {
		return dst, errNegative
	} else if t.Way() != coding.Ordered {
		return appendSigned(dst, bits, t.Width(), coding.Plain)
	}
	unused := 64 - 8*t.Width()
	bits = (bits ^ (bits>>63 | math.MinInt64>>unused)) + 1
	return appendSigned(dst, bits<<unused>>unused, t.Width(), coding.Plain)
}

func (c *Codec) appendDecimal(dst []byte, t *coding.Type, v *record.Value) ([]byte, error) {
	n := &c.number
	switch {
	case !n.Parse(c.textOf(v)):
		if n.TooLong() {
			return dst, fmt.Errorf("%w; the limit is %d", errDigits, record.MaxDigits)
		}
		return dst, errNotNumber
	case t.Values().Precision > 0 && !n.Rescale(t.Values().Precision, t.Values().Scale):
		return dst, errDigits
	case t.Way() == coding.Ordered:
		return appendPhoenixDecimal(dst, n)
	}
	return n.AppendBytes(binary.BigEndian.AppendUint32(dst, uint32(n.Scale))), nil
}

func (c *Codec) appendTime(dst []byte, f *schema.Field, v *record.Value) ([]byte, error) {
	t := typeOf(f)
	time, err := c.Time(v, f.Dates)
	if err != nil {
		return dst, err
	}
	extra := time.Nanos % 1e6
	if time.Nanos -= extra; extra != 0 && t.Width() == 8 {
		return dst, errors.New("it has parts of a millisecond")
	}
	millis, _ := time.Units(3)
	if dst, err = appendSigned(dst, millis, 8, t.Way()); t.Width() > 8 {
		dst = binary.BigEndian.AppendUint32(dst, uint32(extra))
	}
	return dst, err
}
