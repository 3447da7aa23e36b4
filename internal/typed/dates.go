package typed

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/schema"
)

// The layouts, for text in upper case whose commas are gone. Go takes a fraction after any seconds.
var (
	clocks       = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM"}
	clearLayouts = append(withClocks(
		"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006", "2/Jan/2006",
		"Mon 2 Jan 2006", "Mon Jan 2 2006", "Monday January 2 2006", "Monday 2 January 2006",
	), append(clocks, "20060102T150405Z0700", "20060102T150405", "Mon Jan 2 15:04:05 2006",
		"Mon Jan 2 15:04:05 UTC 2006", "Mon Jan 2 15:04:05 GMT 2006", "2/Jan/2006:15:04:05 Z0700")...)
	dayFirstLayouts   = withClocks("2/1/2006", "2-1-2006", "2.1.2006")
	monthFirstLayouts = withClocks("1/2/2006", "1-2-2006", "1.2.2006")
)

// withClocks leaves out names of zones other than UTC, which do not tell their offsets.
func withClocks(dates ...string) (layouts []string) {
	layouts = append(layouts, dates...)
	for _, zone := range []string{"", "Z07:00", "Z07", "Z0700", " Z0700", " Z07:00", " UTC", " GMT"} {
		for _, date := range dates {
			layouts = append(layouts, date+"T"+clocks[0]+zone, date+"T"+clocks[1]+zone)
			for _, clock := range clocks {
				layouts = append(layouts, date+" "+clock+zone)
			}
		}
	}
	return layouts
}

var (
	errNotTime = errors.New("it is not a date or time in a known spelling, such as 2024-01-31T12:30:00Z; a year needs four digits")
	// ErrAmbiguousDate is a date such as 01/02/2024.
	ErrAmbiguousDate = errors.New("the date is ambiguous; say with the option dates=dmy or dates=mdy whether the day or the month is first")
	errAmbiguousUnit = errors.New("the number is ambiguous; say with the option dates=ms or dates=s what it counts since 1970")
)

// Time returns a value as a Time. Text without a zone is in UTC.
func (c *Codec) Time(v *record.Value, dates schema.Dates) (t record.Value, err error) {
	if t = *v; v.Kind != record.Time {
		t, err = c.parseTime(string(c.textOf(v)), dates)
	}
	if err == nil && (t.Int < earliestSecond || t.Int > latestSecond) {
		err = errYear
	}
	return t, err
}

func (c *Codec) parseTime(text string, dates schema.Dates) (record.Value, error) {
	if !strings.ContainsAny(text[min(1, len(text)):], "-/:") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return timeFromNumber(n, text, dates)
		}
	}
	calendar := record.Instant
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t, calendar, err = c.parseSpelling(strings.ToUpper(strings.Join(strings.Fields(strings.ReplaceAll(text, ", ", " ")), " ")), dates)
	}
	return record.Value{Kind: record.Time, Calendar: calendar, Int: t.Unix(), Nanos: int32(t.Nanosecond())}, err
}

func timeFromNumber(n int64, text string, dates schema.Dates) (record.Value, error) {
	const earliestClear, latestClear = 1e11, 1e13 // as seconds, these are after the year 5000
	if dates == schema.Seconds {
		return record.TimeValue(n, 0), nil
	}
	if dates == schema.Milliseconds || n >= earliestClear && n < latestClear && !isCompactTime(text) {
		return record.TimeValue(n, 3), nil
	}
	if day, isDate := parseCompactDate(text); isDate {
		return record.TimeValue(day.Unix(), 0), nil
	}
	return record.Value{}, errAmbiguousUnit
}

func isCompactTime(text string) bool {
	t, err := time.Parse("200601021504", text)
	return err == nil && t.Year() >= 1900 && t.Year() < 2200
}

func (c *Codec) parseSpelling(text string, dates schema.Dates) (time.Time, record.Calendar, error) {
	if leading := strings.IndexAny(text, "/-."); leading > 0 && leading < 3 && !strings.ContainsAny(text[leading:min(len(text), leading+2)], "JFMASOND") {
		t, err := c.parseNumeric(text, dates)
		return t, record.Instant, err
	}
	i, t := firstLayout(clearLayouts, c.lastClear, text)
	if i < 0 {
		return t, record.Instant, errNotTime
	}
	c.lastClear = i
	if !strings.Contains(clearLayouts[i], "2006") {
		return t.AddDate(1970, 0, 0), record.Clock, nil
	}
	return t, record.Instant, nil
}

// parseNumeric reads a date that starts with its day or its month.
func (c *Codec) parseNumeric(text string, dates schema.Dates) (time.Time, error) {
	for n := range len(dayFirstLayouts) {
		i := (c.lastNumeric + n) % len(dayFirstLayouts)
		dayFirst, dayErr := time.Parse(dayFirstLayouts[i], text)
		monthFirst, monthErr := time.Parse(monthFirstLayouts[i], text)
		isDayFirst, isMonthFirst := dayErr == nil && dates != schema.MonthFirst, monthErr == nil && dates != schema.DayFirst
		switch {
		case isDayFirst && isMonthFirst && !dayFirst.Equal(monthFirst):
			return dayFirst, ErrAmbiguousDate
		case isDayFirst:
			c.lastNumeric = i
			return dayFirst, nil
		case isMonthFirst:
			c.lastNumeric = i
			return monthFirst, nil
		}
	}
	return time.Time{}, errNotTime
}

// firstLayout returns the index of a layout that fits, or -1. It starts with the one that is likeliest.
func firstLayout(layouts []string, start int, text string) (int, time.Time) {
	for n := range layouts {
		i := (start + n) % len(layouts)
		if t, err := time.Parse(layouts[i], text); err == nil {
			return i, t
		}
	}
	return -1, time.Time{}
}
