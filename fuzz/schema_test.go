package fuzz

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/internal/record"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/schema"
)

// FuzzSchema requires a schema or an error that names the file, and then tries the schema on some bytes.
func FuzzSchema(f *testing.F) {
	f.Add("key a text until=|\nkey b long desc\ncolumn c f:c decimal(10, 2)\ncolumn d f:d time dates=dmy # x\ntimestamp t", []byte("a|12345678"))
	f.Add("phoenix 1\nsalt 1\nkey a phoenix_decimal desc\nkey b phoenix_char(2)\ncolumn c 0:#11 phoenix_timestamp(6)", []byte("\x00\x3E\xFD\xFFab"))
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		s, err := schema.Parse(strings.NewReader(text), "fuzzed")
		if err != nil {
			ht.WantError(t, err, "fuzzed")
			return
		}
		if parts, err := typed.SplitKey(nil, s, data); err == nil && len(parts) != len(s.Key) {
			t.Fatalf("got %d parts", len(parts))
		}
		for _, field := range slices.Concat(s.Key, s.Columns) {
			checkCodec(t, &field, data)
		}
	})
}

// FuzzValue tries the types on stored bytes and on text.
func FuzzValue(f *testing.F) {
	names := strings.Fields(`text binary(3) boolean byte short int long float double decimal decimal(9,3) time phoenix_varchar
		phoenix_char(3) phoenix_binary(3) phoenix_boolean phoenix_decimal phoenix_decimal(38,10) phoenix_smallint phoenix_unsigned_long
		phoenix_float phoenix_double phoenix_unsigned_float phoenix_date phoenix_timestamp phoenix_unsigned_timestamp(3)`)
	for i := range names {
		for _, data := range []string{"1", "-1.5", "1.25e+10", "31 Jan 2024", "\x3E\x64\x66", "\x80\x00\x01\x02\x03\x04\x05\x06\x00\x00\x00\x01"} {
			f.Add(uint8(i), i%2 == 0, []byte(data))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, descending bool, data []byte) {
		typ, err := schema.ParseType(names[int(which)%len(names)])
		ht.Must(t, err)
		checkCodec(t, &schema.Field{Name: "v", Type: typ, Descending: descending}, data)
	})
}

// FuzzDates requires that what a spelling means does not depend on the one before it, whose layout is tried first.
func FuzzDates(f *testing.F) {
	spellings := []string{
		"2024-01-31T12:30:00.5+01:00", "1/2/2024 3:04 pm", "13.01.2024", "Wed, 31 Jan 2024 12:30:00 GMT", "31/Jan/2024:12:30:00 +0100",
		"20240131T123000Z", "12:30", "20240131", "1706704200000", "-1",
	}
	for i, spelling := range spellings {
		f.Add(spellings[(i+1)%len(spellings)], spelling, uint8(i))
	}
	f.Fuzz(func(t *testing.T, earlier, text string, option uint8) {
		parse := func(c *typed.Codec, text string) string {
			v, err := c.Time(&record.Value{Kind: record.Literal, Bytes: []byte(text)}, schema.Dates(option)%(schema.Seconds+1))
			if err != nil {
				return ""
			}
			return string(v.AppendText(nil))
		}
		var used typed.Codec
		parse(&used, earlier)
		want := parse(new(typed.Codec), text)
		if got := parse(&used, text); got != want {
			t.Fatalf("got %q, but %q after another spelling", want, got)
		}
		if again := parse(&used, want); again != want {
			t.Fatalf("%q is read as %q", want, again)
		}
	})
}

// checkCodec requires a decoded value to outlast a round trip, and encoded text to be readable.
func checkCodec(t *testing.T, f *schema.Field, data []byte) {
	var c typed.Codec
	decode := func(stored []byte) (v record.Value, err error) {
		var batch record.Batch
		batch.Reset([]record.Field{{Type: typed.ValuesOf(f)}})
		if err = c.Decode(&batch.Vectors[0], f, stored); err == nil && len(batch.Vectors[0].Nulls) == 0 {
			v = batch.Vectors[0].Value(0)
		}
		return v, err
	}
	if first, err := decode(data); err == nil {
		if stored, present, err := c.Encode(nil, f, &first); err == nil && present {
			second, err := decode(stored)
			if err != nil || !bytes.Equal(first.AppendText(nil), second.AppendText(nil)) {
				t.Fatalf("%v: %x is %+v, but %x is %+v and %v", f.Type, data, first, stored, second, err)
			}
		}
	}
	stored, present, err := c.Encode(nil, f, &record.Value{Kind: record.Literal, Bytes: bytes.Clone(data)})
	if err == nil && present {
		if _, err := decode(stored); err != nil && !strings.Contains(err.Error(), "other digits") {
			t.Fatalf("%q gives bytes that cannot be read: %v", data, err)
		}
	}
}
