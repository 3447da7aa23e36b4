package fuzz

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/arrow"
	"github.com/gohfile/go-hfile/internal/recordio/jsonl"
	"github.com/gohfile/go-hfile/internal/recordio/parquet"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/storage"
)

// FuzzJSONLine holds what the scanner accepts against the standard library.
func FuzzJSONLine(f *testing.F) {
	f.Add([]byte(`{"a":"x\u00e9\n","b":-1.5e3,"\u0063":[{},null],"d":null}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		got := map[string]record.Value{}
		if new(jsonl.Scanner).Scan(line, func(name []byte, v record.Value) error {
			got[string(name)] = v
			return nil
		}) != nil {
			return
		}
		var want map[string]any
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		ht.Must(t, decoder.Decode(&want))
		for name, value := range want {
			text, isText := value.(string)
			if v, found := got[name]; !found || isText && string(v.Bytes) != text || (value == nil) != (v.Kind == record.Null) {
				t.Fatalf("%q is %+v, want %v", name, v, value)
			}
		}
	})
}

// FuzzTypedImport requires that whatever gets through, with a schema, as cells or as text, can be written.
func FuzzTypedImport(f *testing.F) {
	s, err := schema.Parse(strings.NewReader("key row text\ncolumn family f:a phoenix_decimal\ncolumn qualifier f:b time\ncolumn value f:c binary"), "schema")
	ht.Must(f, err)
	for way := range uint8(6) {
		f.Add([]byte("row,family,qualifier,value\nr,1,2024-01-31,\"\"\n"), way)
		f.Add([]byte(`{"row":"r","family":"1","qualifier":"31/1/2024","value":"\\xFF"}`), way)
	}
	f.Fuzz(func(t *testing.T, text []byte, way uint8) {
		o := []ingest.Options{{Schema: s}, {}, {Names: ingest.Names{RowKey: []string{"row"}, Family: "f"}}}[way%3]
		o.BadLine = func(*ingest.LineError) error { return nil }
		job := bulkload.Start(t.Context(), storage.Discard, bulkload.Options{Memory: 1 << 20})
		defer job.Abort()
		table, err := job.AddTable(bulkload.TableOptions{})
		ht.Must(t, err)
		input := ingest.Input{Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }}
		input.Format, input.Dialect = ingest.FormatOf([]string{".csv", ".jsonl"}[way%2])
		if _, err := ingest.Import(t.Context(), table, []ingest.Input{input}, o); err == nil {
			_, err = job.Commit()
			ht.Must(t, err)
		}
	})
}

// exported returns one cell in a format.
func exported(t testing.TB, format export.Format) []byte {
	var file bytes.Buffer
	w, err := export.NewWriter(&file, export.Options{Format: format})
	ht.Must(t, err)
	ht.Must(t, errors.Join(w.Cells(ht.RandomCells(ht.Random(1), 1, false)[:1]), w.Close()))
	return file.Bytes()
}

// addFiles adds seeds that pyarrow wrote, with two records and a column of each type.
func addFiles(f *testing.F, pattern string) {
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		f.Fatalf("%s matches nothing: %v", pattern, err)
	}
	for _, path := range paths {
		f.Add(ht.ReadFile(f, path))
	}
}

// readRecords reads the start of every column that can be read.
func readRecords(r record.Reader) {
	var fields []int
	for i, field := range r.Fields() {
		if field.Unreadable == "" {
			fields = append(fields, i)
		}
	}
	var b record.Batch
	for batches := 0; len(fields) > 0 && batches < 4 && r.Read(&b, fields) == nil; batches++ {
		for i := range b.Vectors {
			for n := range b.Len {
				v := b.Vectors[i].Value(n)
				v.AppendText(nil)
			}
		}
	}
}

// FuzzArrow requires an end without a crash, since the format has no checksums.
func FuzzArrow(f *testing.F) {
	f.Add(exported(f, export.Arrow))
	addFiles(f, "testdata/*.arrow")
	f.Fuzz(func(_ *testing.T, stream []byte) {
		if r, err := arrow.NewReader(bytes.NewReader(stream)); err == nil {
			readRecords(r)
		}
	})
}

// FuzzParquet does the same for Parquet, whose footer has no checksum.
func FuzzParquet(f *testing.F) {
	f.Add(exported(f, export.Parquet))
	addFiles(f, "testdata/*.parquet")
	f.Fuzz(func(_ *testing.T, file []byte) {
		if r, err := parquet.NewReader(bytes.NewReader(file), int64(len(file))); err == nil {
			readRecords(r)
		}
	})
}
