package parquet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gohfile/go-hfile/internal/record"
)

// Parquet counts days in the proleptic Gregorian calendar. Spark 2, later releases in LEGACY mode, and Hive count
// them in Java's hybrid calendar, which is Julian before 1582-10-15. For times before 1900, that calendar also
// has other offsets for every time zone but UTC.
var (
	gregorianStart      = time.Date(1582, 10, 15, 0, 0, 0, 0, time.UTC).Unix()
	zoneIndependentFrom = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
)

// A calendar says which values of a file are in the hybrid calendar.
type calendar struct {
	hybrid      bool // DATE and TIMESTAMP
	hybridInt96 bool
	inUTC       bool // the writer's time zone
}

func readCalendar(file *parquet.File) calendar {
	has := func(key string) bool {
		_, found := file.Lookup(key)
		return found
	}
	// Spark records its version from 2.4 on, and compares it as a string too. Other writers copy its schema key.
	version, isSpark := file.Lookup("org.apache.spark.version")
	isSpark = isSpark || has("org.apache.spark.sql.parquet.row.metadata") && strings.HasPrefix(file.Metadata().CreatedBy, "parquet-mr")
	proleptic, _ := file.Lookup("writer.date.proleptic") // Hive's
	zone, _ := file.Lookup("org.apache.spark.timeZone")
	return calendar{
		hybrid:      has("org.apache.spark.legacyDateTime") || isSpark && version < "3.0.0" || proleptic == "false",
		hybridInt96: has("org.apache.spark.legacyINT96") || isSpark && version < "3.1.0" || proleptic == "false",
		inUTC:       isUTC(zone),
	}
}

func isUTC(zone string) bool {
	return slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"}, zone)
}

// rebaseFrom makes a column of the type t convert its values from the calendar.
func (c *column) rebaseFrom(from calendar, t parquet.Type) {
	if t.Kind() == parquet.Int96 && from.hybridInt96 {
		c.append = func(c *column, v *record.Vector, value *parquet.Value) {
			instant := c.rebaseInstant(decodeInt96(value), from)
			v.Data = instant.AppendText(v.Data)
			v.EndBytes()
		}
	}
	if t.LogicalType() == nil || !from.hybrid {
		return
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.DateType:
		c.append = func(_ *column, v *record.Vector, days *parquet.Value) {
			v.AppendInt(rebaseSeconds(int64(days.Int32()) * record.SecondsPerDay))
		}
	case *format.TimestampType:
		if !logical.IsAdjustedToUTC { // Spark never rebases TIMESTAMP_NTZ
			return
		}
		digits := digitsOf(logical.Unit)
		c.append = func(c *column, v *record.Vector, value *parquet.Value) {
			instant := c.rebaseInstant(record.TimeValue(value.Int64(), digits), from)
			units, _ := instant.Units(digits)
			v.AppendInt(units)
		}
	}
}

func (c *column) rebaseInstant(instant record.Value, from calendar) record.Value {
	if instant.Int < zoneIndependentFrom && !from.inUTC && c.err == nil {
		c.err = fmt.Errorf("the time stored as %s is before 1900 and in the legacy hybrid calendar, where its meaning depends on the writer's "+
			"time zone; write the file again with Spark's datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED", instant.AppendText(nil))
	}
	instant.Int = rebaseSeconds(instant.Int)
	return instant
}

// rebaseSeconds returns the time that has the same year, month, day and clock in the proleptic Gregorian calendar as
// seconds has in the hybrid one. A leap day that only the Julian calendar has becomes the first of March.
func rebaseSeconds(seconds int64) int64 {
	if seconds >= gregorianStart {
		return seconds
	}
	// Both calendars repeat every four years from 2000-03-01 to 2100-02-28. That Julian date is Gregorian 2000-03-14.
	const cycleSeconds = (4*365 + 1) * record.SecondsPerDay
	const lagSeconds = 13 * record.SecondsPerDay
	anchor := time.Date(2000, 3, 1, 0, 0, 0, 0, time.UTC).Unix()
	cycles := (anchor + lagSeconds - seconds + cycleSeconds - 1) / cycleSeconds
	shifted := time.Unix(seconds-lagSeconds+cycles*cycleSeconds, 0).UTC()
	return shifted.AddDate(int(-4*cycles), 0, 0).Unix()
}
