package csv_test

import (
	stdcsv "encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gohfile/go-hfile/internal/recordio/csv"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

var commas = csv.Dialect{Separator: ',', Quoted: true}

func Example() {
	chunks := csv.NewChunker(strings.NewReader("id,note\r\n1,\"a \"\"b\"\",\nc\"\r\n"), commas, 64<<10)
	var s csv.Scanner
	for chunk, err := chunks.Next(nil); err == nil; chunk, err = chunks.Next(chunk) {
		s.Reset(commas, chunk)
		for r := s.Next(); r != nil; r = s.Next() {
			fmt.Printf("%q\n", r.Fields)
		}
	}
	// Output:
	// ["id" "note"]
	// ["1" "a \"b\",\nc"]
}

// read returns each record's fields, or its error in their place.
func read(in io.Reader, d csv.Dialect, size int) (records [][]string, lines int64, err error) {
	var s csv.Scanner
	for chunks := csv.NewChunker(in, d, size); ; lines += s.Lines() {
		chunk, err := chunks.Next(nil)
		if err != nil {
			return records, lines, err
		}
		s.Reset(d, chunk)
		for r := s.Next(); r != nil; r = s.Next() {
			var fields []string
			for _, field := range r.Fields {
				fields = append(fields, string(field))
			}
			if r.Err != nil {
				fields = []string{r.Err.Error()}
			}
			records = append(records, fields)
		}
	}
}

func TestReadsWhatGoWrites(t *testing.T) {
	for seed := range 300 {
		random := ht.Random(seed)
		want := make([][]string, 1+random.IntN(20))
		for i := range want {
			want[i] = make([]string, 1+random.IntN(4))
			for j := range want[i] {
				for range random.IntN(5) {
					want[i][j] += ht.Pick(random, "a", "bc", ",", `"`, "\n", "\r", "\r\n", " ", "\xFF")
				}
			}
		}
		var text strings.Builder
		ht.Must(t, stdcsv.NewWriter(&text).WriteAll(want))
		got, lines, err := read(iotest.HalfReader(strings.NewReader("\uFEFF"+text.String())), commas, random.IntN(50))
		wantLines := strings.Count(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text.String()), "\n")
		if !errors.Is(err, io.EOF) || !reflect.DeepEqual(got, want) || lines != int64(wantLines) {
			t.Fatalf("seed %d: got %q in %d lines and %v, want %q in %d", seed, got, lines, err, want, wantLines)
		}
	}
}

func TestOddRecords(t *testing.T) {
	for text, want := range map[string][][]string{
		"a\r\n\rb\r\n\nc,":    {{"a"}, {""}, {"b"}, {""}, {"c", ""}},
		"5\" disk,x\n\"y\",":  {{`5" disk`, "x"}, {"y", ""}},
		"\"a\"b\"c,d\nnext\n": {{csv.ErrAfterQuote.Error()}, {"next"}},
		"a\n\"open,\nb\n":     {{"a"}, {csv.ErrUnclosedQuote.Error()}},
	} {
		for size := range 20 {
			if got, _, _ := read(strings.NewReader(text), commas, size); !reflect.DeepEqual(got, want) {
				t.Errorf("%q in chunks of %d: got %q", text, size, got)
			}
		}
	}
}

func TestFailedReadsGiveNoHalfRecord(t *testing.T) {
	got, _, err := read(io.MultiReader(strings.NewReader("a\nhal"), iotest.ErrReader(io.ErrUnexpectedEOF)), commas, 100)
	if len(got) != 1 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q and %v", got, err)
	}
	_, _, err = read(strings.NewReader(`"`+strings.Repeat("x", csv.MaxRecordSize+9)), commas, 1<<20)
	ht.WantError(t, err, "limit")
}
