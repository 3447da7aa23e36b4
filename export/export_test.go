package export_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/record"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/table"
)

func cellRecords(cells []kv.Cell) (records [][]string) {
	for _, c := range cells {
		records = append(records, []string{string(c.Row), string(c.Family), string(c.Qualifier), fmt.Sprint(c.Timestamp), c.Type.String(), string(c.Value)})
	}
	return records
}

func wantExport(t *testing.T, tab *table.Table, s scan.Scan, o export.Options, want [][]string) table.Metrics {
	t.Helper()
	file, metrics, err := write(t, tab, s, o)
	ht.Must(t, err)
	fields := record.CellFields(false)
	if o.Schema != nil {
		fields = typed.Fields(o.Schema)
	}
	wantRecords(t, read(t, o.Format, fields, file), want)
	return metrics
}

func parseFilter(t *testing.T, text string) filter.Filter {
	f, err := filter.Parse(text)
	ht.Must(t, err)
	return f
}

func TestBothShapes(t *testing.T) {
	cells, rows := people(1, 10_000)
	tab, s := newTable(t, cells), parseSchema(t, peopleSchema)
	backwards := slices.Clone(rows)
	slices.Reverse(backwards)
	for _, format := range recordFormats {
		t.Run(format.String(), func(t *testing.T) {
			wantExport(t, tab, scan.Scan{}, export.Options{Format: format}, cellRecords(cells))
			typed := export.Options{Format: format, Schema: s}
			wantExport(t, tab, scan.Scan{}, typed, rows)
			wantExport(t, tab, scan.Scan{Reverse: true}, typed, backwards)
			wantExport(t, tab, scan.Scan{Limit: 5000}, typed, rows[:5000])
			wantExport(t, tab, scan.Scan{Start: []byte("~")}, typed, nil)
		})
	}
}

func TestOnlyTheSchemasColumnsAreRead(t *testing.T) {
	tab := newTable(t, []kv.Cell{put("r", "a", "x", 1, "1"), put("r", "a", "y", 1, "2"), put("r", "b", "z", 1, "3"), put("s", "b", "z", 1, "4")})
	o := export.Options{Format: export.JSONL, Schema: parseSchema(t, "key k text;column y a:y text")}
	for _, s := range []scan.Scan{{}, {Columns: map[string][][]byte{"a": nil, "b": nil}}} {
		if m := wantExport(t, tab, s, o, [][]string{{"r", "2"}}); m.Cells != 1 || m.FilesRead != 1 {
			t.Errorf("got %+v", m)
		}
	}
	for value, want := range map[string][][]string{"3": {{"r", "2"}}, "4": nil} { // a filter sees the others
		wantExport(t, tab, scan.Scan{Filter: parseFilter(t, "SingleColumnValueFilter('b','z',=,'binary:"+value+"')")}, o, want)
	}
	o.Schema = parseSchema(t, "key k text")
	wantExport(t, tab, scan.Scan{}, o, [][]string{{"r"}, {"s"}})
}

func TestPhoenixsOwnCellsAreRead(t *testing.T) {
	const empty, first = "\x00\x00\x00\x00", "\x80\x0B"
	plain := newTable(t, []kv.Cell{put("r", "a", empty, 1, "x"), put("r", "a", first, 1, "v"), put("s", "a", empty, 1, "x")})
	packed := newTable(t, []kv.Cell{put("r", "a", empty, 1, "x"), put("r", "a", "1", 1, "packed")})
	o := export.Options{Format: export.CSV, Schema: parseSchema(t, "phoenix;key k phoenix_varchar;column v a:#11 phoenix_varchar")}
	columns := map[string][][]byte{"a": {[]byte(first)}}
	for _, s := range []scan.Scan{{}, {Columns: columns}, {Columns: columns, Filter: parseFilter(t, "PrefixFilter('')")}} {
		wantExport(t, plain, s, o, [][]string{{"r", "v"}, {"s", null}})
		_, _, err := write(t, packed, s, o)
		ht.WantError(t, err, `row "r"`, "SINGLE_CELL_ARRAY_WITH_OFFSETS")
	}
	named := newTable(t, []kv.Cell{put("q", "a", "_0", 1, "x"), put("q", "a", first, 1, "v"), put("r", "a", "V", 1, "v"), put("r", "a", "_0", 1, "x")})
	_, _, err := write(t, named, scan.Scan{}, o)
	ht.WantError(t, err, `row "r"`, "numbered qualifiers")
	o.Schema = parseSchema(t, "phoenix;key k phoenix_varchar;column v a:V phoenix_varchar")
	_, _, err = write(t, plain, scan.Scan{}, o)
	ht.WantError(t, err, `row "r"`, "numbered qualifiers")
}

func TestBadValues(t *testing.T) {
	tab := newTable(t, []kv.Cell{put("q", "a", "n", 1, "\x00\x07"), put("r", "a", "n", 1, "bad\xFF"), put("r", "a", "t", 1, "\xFF")})
	for _, format := range recordFormats {
		o := export.Options{Format: format, Schema: parseSchema(t, "key k text;column n a:n short;column t a:t text")}
		_, _, err := write(t, tab, scan.Scan{}, o)
		ht.WantError(t, err, `row "r"`, `column "n" (a:n)`, `"bad\xFF"`, "short")

		var count atomic.Int64
		o.BadValue = func(err error) {
			if _, ok := errors.AsType[*schema.ValueError](err); ok {
				count.Add(1)
			}
		}
		if wantExport(t, tab, scan.Scan{}, o, [][]string{{"q", "7", null}, {"r", null, null}}); count.Load() != 2 {
			t.Errorf("got %d bad values", count.Load())
		}
		o.Schema = parseSchema(t, "key k int;column n a:n short")
		_, _, err = write(t, tab, scan.Scan{}, o)
		ht.WantError(t, err, `row "q"`, `key part "k"`)
	}
}

func TestOptionsThatDoNotGoTogether(t *testing.T) {
	s := parseSchema(t, "key k text;column v d:v text")
	typed := export.Options{Format: export.CSV, Schema: s}
	for says, c := range map[string]struct {
		export.Options
		scan.Scan
	}{
		"has no types":     {Options: export.Options{Schema: s}},
		"belong to cells":  {Options: export.Options{Format: export.CSV, Schema: s, Meta: true}},
		"unknown":          {Options: export.Options{Format: 99}},
		"several versions": {typed, scan.Scan{Versions: 2}},
		"delete markers":   {typed, scan.Scan{Raw: true}},
		"leave out":        {typed, scan.Scan{Columns: map[string][][]byte{"d": {[]byte("w")}}}},
	} {
		_, err := c.Prepare(c.Scan)
		ht.WantError(t, err, says)
	}
	_, err := typed.PrepareFor(newTable(t, nil), scan.Scan{})
	ht.WantError(t, err, `column "v"`)
}

func TestAddFile(t *testing.T) {
	marker := put("s", "a", "v", 5, "")
	marker.Type = kv.DeleteColumn
	cells := []kv.Cell{put("r", "a", "v", 2, "new"), put("r", "a", "v", 1, "old"), marker, put("s", "a", "v", 4, "gone"), put("t", "a", "v", 1, "")}
	r := ht.Open(t, ht.Write(t, cells, hfile.WriterOptions{}), hfile.ReaderOptions{})
	for _, reverse := range []bool{false, true} {
		for s, want := range map[*schema.Schema][][]string{nil: cellRecords(cells), parseSchema(t, "key k text;column v a:v text"): {{"r", "new"}, {"t", ""}}} {
			var out bytes.Buffer
			o := export.Options{Format: export.Arrow, Schema: s}
			w, err := export.NewWriter(&out, o)
			ht.Must(t, err)
			ht.Must(t, export.AddFile(t.Context(), w, r, scan.Rows{}, reverse, o))
			ht.Must(t, w.Close())
			if reverse {
				slices.Reverse(want)
			}
			wantRecords(t, read(t, o.Format, nil, out.Bytes()), want)
		}
	}
}

func TestProposeSchemaSamplesAllRegions(t *testing.T) {
	cells, _ := people(2, 500)
	tab := newTable(t, append(cells, put("m", "c", "late", 1, "\x00\x00\x00\x01")))
	text, err := export.ProposeSchema(t.Context(), tab, scan.Scan{}, 100)
	ht.Must(t, err)
	for _, want := range []string{"from 111 rows", "c:late int", "a:name text", "a:n binary"} {
		if !bytes.Contains([]byte(text), []byte(want)) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
}
