package typed_test

import (
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/internal/record"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
)

// parse takes ; for a line break.
func parse(t *testing.T, text string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse(strings.NewReader(strings.ReplaceAll(text, ";", "\n")), "my.schema")
	ht.Must(t, err)
	return s
}

func textValue(text string) *record.Value {
	return &record.Value{Kind: record.Literal, Bytes: []byte(text)}
}

func column(t *testing.T, typeName string) *schema.Field {
	return &parse(t, "key k text;column age f:q "+typeName).Columns[0]
}

func TestBytesThatDoNotFit(t *testing.T) {
	for _, c := range [][3]string{
		{"int", "abc", "3 bytes, not 4"}, {"long", "", "0 bytes, not 8"}, {"text", "a\xFF", "not UTF-8"}, {"binary(2)", "abc", "not 2"},
		{"decimal", "\x00\x00\x00\x02", "encoding"}, {"decimal", "\x7F\xFF\xFF\xFF\x01", "encoding"},
		{"decimal(3,1)", "\x00\x00\x00\x02\x04\xD2", "too many digits"}, {"time", "\x7F\x00\x00\x00\x00\x00\x00\x00", "years"},
		{"phoenix_boolean", "\x02", "encoding"}, {"phoenix_boolean desc", "\x02", "encoding"}, {"phoenix_unsigned_int", "\x80\x00\x00\x00", "negative"},
		{"phoenix_decimal", "\xC1\xFF", "encoding"}, {"phoenix_decimal", "\xC1", "encoding"},
		{"phoenix_timestamp", "\x80\x00\x00\x00\x00\x00\x00\x00\xFF\x00\x00\x00", "encoding"},
		{"phoenix_timestamp(3)", "\x80\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01", "other digits"},
	} {
		f := column(t, c[0])
		var batch record.Batch
		batch.Reset([]record.Field{{Type: typed.ValuesOf(f)}})
		err := new(typed.Codec).Decode(&batch.Vectors[0], f, []byte(c[1]))
		ht.WantError(t, err, `column "age" (f:q)`, kv.Quote([]byte(c[1])), c[2])
		if _, ok := errors.AsType[*schema.ValueError](err); !ok || batch.Vectors[0].Len() != 0 {
			t.Errorf("%s: got a %T and %d values", c[0], err, batch.Vectors[0].Len())
		}
	}
}

func TestValuesThatDoNotFit(t *testing.T) {
	for _, c := range [][3]string{
		{"byte", "128", "range"}, {"short", "-32769", "range"}, {"long", "9223372036854775808", "range"}, {"int", "1.5", "whole"},
		{"int", "1,234", "not a number"}, {"int", "1.000", "thousands"}, {"long", "1.7E+12", "rounded"}, {"int", "0x10", "not a number"},
		{"double", "1,5", "not a number"}, {"double", "1e999", "range"}, {"float", "1e-60", "range"}, {"double", "1_0", "not a number"},
		{"boolean", "maybe", "neither"}, {"decimal(4,2)", "1.234", "digits"}, {"decimal(4,2)", "123", "digits"},
		{"phoenix_decimal", strings.Repeat("7", 39), "digits"}, {"phoenix_decimal", "1e200", "range"},
		{"text(3)", "ab", "2 bytes, not 3"}, {"phoenix_char(2)", "abc", "3 bytes, not 2"}, {"binary", "a\\x4", "hex"},
		{"time", "2024-01-31T00:00:00.0001Z", "parts of a millisecond"},
	} {
		out, present, err := new(typed.Codec).Encode([]byte("kept"), column(t, c[0]), textValue(c[1]))
		ht.WantError(t, err, `column "age" (f:q)`, kv.Quote([]byte(c[1])), c[2])
		if present || string(out) != "kept" {
			t.Errorf("%s: got %q", c, out)
		}
	}
}

func TestSpellingsOfValues(t *testing.T) {
	for _, c := range [][3]string{
		{"short", " +42 ", "002a"}, {"short", "42.0", "002a"}, {"short", "0042", "002a"}, {"byte", "-128", "80"},
		{"boolean", "TRUE", "ff"}, {"boolean", "no", "00"}, {"float", "1.5e0", "3fc00000"}, {"decimal(5,2)", "1.5", "000000020096"},
		{"binary", `a\xFF`, "61ff"}, {"text", `\xFF`, "5c784646"}, {"text", " ", "20"}, {"text", "", ""},
		{"int", " ", "absent"}, {"phoenix_varchar", "", "absent"},
	} {
		out, present, err := new(typed.Codec).Encode(nil, column(t, c[0]), textValue(c[1]))
		if err != nil || present == (c[2] == "absent") || present && hex.EncodeToString(out) != c[2] {
			t.Errorf("%q: got %x, %v and %v", c, out, present, err)
		}
	}
}

func TestDates(t *testing.T) {
	var c typed.Codec // shared, since it remembers layouts
	for _, group := range []struct {
		dates schema.Dates
		want  string
		texts []string
	}{
		{schema.UnambiguousDates, "2024-01-31T00:00:00Z", []string{
			"2024-01-31", "2024/1/31", "20240131", "31/01/2024", "1/31/2024", "31.01.2024", "31 Jan 2024", "31-JAN-2024", "January 31, 2024",
			"jan 31 2024", "Wednesday, January 31, 2024", "1706659200000", " 2024-01-31 ", "2024-01-30T19:00-05:00", "1/31/2024 12:00 AM",
		}},
		{schema.UnambiguousDates, "2024-01-31T13:30:05Z", []string{
			"2024-01-31T13:30:05Z", "2024-01-31 13:30:05", "2024-01-31t13:30:05z", "2024-01-31 14:30:05+01", "2024-01-31 14:30:05 +0100",
			"2024-01-31 13:30:05 UTC", "Wed, 31 Jan 2024 13:30:05 GMT", "1/31/2024 1:30:05 pm", "20240131T133005Z", "Wed Jan 31 13:30:05 2024",
			"Wed Jan 31 13:30:05 UTC 2024", "31/Jan/2024:14:30:05 +0100",
		}},
		{schema.UnambiguousDates, "2024-01-31T13:30:05.25Z", []string{"2024-01-31 13:30:05.250", "2024-01-31 13:30:05,25", "1706707805250"}},
		{schema.UnambiguousDates, "1970-01-01T13:30:00Z", []string{"13:30", "1:30 PM"}},
		{schema.UnambiguousDates, "2024-02-02T00:00:00Z", []string{"02/02/2024"}},
		{schema.DayFirst, "2024-02-01T00:00:00Z", []string{"01/02/2024", "1.2.2024 0:00", "2024-02-01"}},
		{schema.MonthFirst, "2024-01-02T00:00:00Z", []string{"01/02/2024", "1-2-2024"}},
		{schema.Seconds, "2024-01-31T00:00:00Z", []string{"1706659200"}},
		{schema.Milliseconds, "1969-12-31T23:59:59.999Z", []string{"-1"}},
	} {
		for _, text := range group.texts {
			v, err := c.Time(textValue(text), group.dates)
			if got := time.Unix(v.Int, int64(v.Nanos)).UTC().Format(time.RFC3339Nano); err != nil || got != group.want {
				t.Errorf("%q: got %s and %v, want %s", text, got, err, group.want)
			}
		}
	}
}

func TestUnclearDates(t *testing.T) {
	for _, c := range [][3]string{
		{"time", "01/02/2024", "dates=dmy or dates=mdy"}, {"time", "1.2.2024 10:00", "dates=dmy"},
		{"time", "1706659200", "dates=ms or dates=s"}, {"time", "45322", "ambiguous"}, {"time", "202401311330", "ambiguous"},
		{"time", "31/01/24", "four digits"}, {"time", "2024-02-30", "not a date"}, {"time", "2024-01-31 13:30:05 CST", "not a date"},
		{"time dates=dmy", "01/31/2024", "not a date"}, {"time dates=s", "1706659200000", "years"},
	} {
		_, _, err := new(typed.Codec).Encode(nil, column(t, c[0]), textValue(c[1]))
		ht.WantError(t, err, c[1], c[2])
	}
}

func encodeKey(s *schema.Schema, values string) ([]byte, error) {
	var parts []record.Value
	for text := range strings.SplitSeq(values, ",") {
		parts = append(parts, *textValue(text))
	}
	return new(typed.Codec).EncodeKey(nil, s, parts)
}

func TestKeys(t *testing.T) {
	for _, c := range []struct {
		schema, values, row string
		parts               []string
	}{
		{"key a text until=::;key b short;key c text", "x:y,258,a::b", "x:y::\x01\x02a::b", []string{"x:y", "\x01\x02", "a::b"}},
		{"key a text(2) until=|;key b byte desc", "||,1", "|||\xFE", []string{"||", "\xFE"}},
		{"key a text until=|;key b text", ",", "|", []string{"", ""}},
	} {
		s := parse(t, c.schema)
		row, err := encodeKey(s, c.values)
		if err != nil || string(row) != c.row {
			t.Errorf("%s: got %q and %v", c.schema, row, err)
		}
		parts, err := typed.SplitKey(nil, s, []byte(c.row))
		if err != nil || !slices.EqualFunc(parts, c.parts, func(a []byte, b string) bool { return string(a) == b }) {
			t.Errorf("%s: got %q and %v", c.schema, parts, err)
		}
	}
}

func TestKeysThatDoNotFit(t *testing.T) {
	for _, c := range [][3]string{
		{"key a text until=|;key b text", "ab", `no "|" after it`}, {"key a int", "abc", "3 bytes left"},
		{"key a short", "abc", `"c" after its last part`}, {"salt 4;key a text", "\x09a", "salt for 4 buckets"}, {"salt;key a text", "", "salt"},
	} {
		_, err := typed.SplitKey(nil, parse(t, c[0]), []byte(c[1]))
		ht.WantError(t, err, c[2])
	}
	for _, c := range [][3]string{
		{"key a text until=|;key b text", "a|b,c", "holds the separator"}, {"key a text until=::;key b text", "a:,b", "holds the separator"},
		{"phoenix;key a phoenix_varchar;key b phoenix_varchar", "a\x00,b", "holds the separator"},
		{"key a int", "", "no value"}, {"key a text", "", "empty"}, {"salt;key a text", "a", "buckets"},
	} {
		_, err := encodeKey(parse(t, c[0]), c[1])
		ht.WantError(t, err, c[2])
	}
}
