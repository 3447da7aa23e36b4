package typed

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
)

// ErrAmbiguousTimestamp is a number of 8 to 10 digits. As milliseconds it lies in the first months of 1970.
var ErrAmbiguousTimestamp = errors.New("it could be seconds, milliseconds or a date")

// Timestamp returns a value as a cell's timestamp. It takes a whole number, which counts milliseconds unless dates
// or the suffix "s" says otherwise, or a time in any spelling that Time reads. Parts of a millisecond are dropped.
func (c *Codec) Timestamp(v *record.Value, dates schema.Dates) (int64, error) {
	if v.Kind == record.Null {
		return 0, errors.New("the timestamp has no value")
	}
	millis, err := c.parseTimestamp(v, dates)
	if err != nil {
		return 0, fmt.Errorf("the timestamp %s: %w", kv.Quote(v.AppendText(nil)), err)
	}
	return millis, nil
}

func (c *Codec) parseTimestamp(v *record.Value, dates schema.Dates) (int64, error) {
	if v.Kind != record.Time {
		if n, err := c.Int(v); err == nil {
			return convertNumber(n, dates)
		}
		if n, unit, found := cutUnit(c.textOf(v)); found {
			return convertNumber(n, unit)
		}
	}
	t, err := c.Time(v, dates)
	if err != nil {
		return 0, err
	}
	if t.Calendar == record.Clock {
		return 0, errors.New("it is a time of day without a date")
	}
	millis, _ := t.Units(3)
	return millis, nil
}

// cutUnit reads a whole number with the suffix "ms" or "s".
func cutUnit(text []byte) (n int64, unit schema.Dates, found bool) {
	unit = schema.Milliseconds
	digits, found := bytes.CutSuffix(text, []byte("ms"))
	if !found {
		unit = schema.Seconds
		digits, found = bytes.CutSuffix(text, []byte("s"))
	}
	if !found {
		return 0, unit, false
	}
	n, err := strconv.ParseInt(string(digits), 10, 64)
	return n, unit, err == nil
}

func convertNumber(n int64, dates schema.Dates) (millis int64, _ error) {
	switch {
	case dates == schema.Seconds && (n > math.MaxInt64/1000 || n < math.MinInt64/1000):
		return 0, errRange
	case dates == schema.Seconds:
		return n * 1000, nil
	case dates == schema.YearFirst:
		day, isDate := parseCompactDate(strconv.FormatInt(n, 10))
		if !isDate {
			return 0, errors.New("it is not a date such as 20240131")
		}
		return day.UnixMilli(), nil
	case dates != schema.Milliseconds && n >= 1e7 && n < 1e10:
		return 0, ErrAmbiguousTimestamp
	}
	return n, nil
}

// ParseTimestampOption is Timestamp for the value of an option. Options count milliseconds, so a bare number is
// refused only if it reads as a date, or as seconds in this century.
func ParseTimestampOption(text string) (int64, error) {
	millis, err := new(Codec).parseTimestamp(&record.Value{Kind: record.Text, Bytes: []byte(text)}, schema.Milliseconds)
	isBareNumber := strings.Trim(text, "0123456789+. ") == ""
	if err == nil && isBareNumber && isMisleading(millis) {
		return 0, fmt.Errorf("%w; write %ds, %[2]dms, or a date such as 2024-01-31", ErrAmbiguousTimestamp, millis)
	}
	if errors.Is(err, ErrAmbiguousDate) {
		return 0, errors.New("the day and the month are ambiguous; write a date such as 2024-01-31")
	}
	if err != nil {
		return 0, errors.New("expected milliseconds since 1970, seconds such as 1706659200s, or a time such as 2024-01-31T12:00:00Z")
	}
	return millis, nil
}

// FormatTimestampOption reverses ParseTimestampOption.
func FormatTimestampOption(millis int64) string {
	if isMisleading(millis) {
		return fmt.Sprint(millis, "ms")
	}
	return fmt.Sprint(millis)
}

func isMisleading(millis int64) bool {
	_, isDate := parseCompactDate(strconv.FormatInt(millis, 10))
	return isDate || millis > 1e9 && millis < 4e9
}

func parseCompactDate(text string) (_ time.Time, ok bool) {
	day, err := time.Parse("20060102", text)
	return day, err == nil && day.Year() >= 1900 && day.Year() < 2200
}
