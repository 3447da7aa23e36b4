package ingest_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/storage"
)

// importText imports one input that has nothing but its name and content, and returns the cells.
func importText(t *testing.T, name, text string, o ingest.Options) ([]kv.Cell, error) {
	out := filepath.Join(t.TempDir(), "out")
	sink, err := storage.LocalPath(out).CreateDir(t.Context(), false)
	ht.Must(t, err)
	job := bulkload.Start(t.Context(), sink, bulkload.Options{Now: time.UnixMilli(77)})
	defer job.Abort()
	table, err := job.AddTable(bulkload.TableOptions{})
	ht.Must(t, err)
	input := ingest.Input{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
	if _, err := ingest.Import(t.Context(), table, []ingest.Input{input}, o); err != nil {
		return nil, err
	}
	_, err = job.Commit()
	ht.Must(t, err)
	return ht.BulkCells(ht.ReadBulkDir(t, out, hfile.ReaderOptions{})), nil
}

func TestImportHasTheCommandsDefaults(t *testing.T) {
	typed, err := schema.Parse(strings.NewReader("key id text\ncolumn a f:a text"), "schema")
	ht.Must(t, err)
	for _, c := range []struct {
		name, text string
		options    ingest.Options
		expected   string
	}{
		{"x.csv", "row,family,qualifier,value\nr,f,a,v\n", ingest.Options{}, "r\tf\ta\t77\tPut\tv\n"},
		{"", "r\tf\ta\t3\tPut\tv\n", ingest.Options{}, "r\tf\ta\t3\tPut\tv\n"},
		{"x.jsonl", `{"id":"r","a":"v"}`, ingest.Options{Schema: typed}, "r\tf\ta\t77\tPut\tv\n"},
		{"x.csv", "id,a\nr,v\n", ingest.Options{Schema: typed, ZeroTimestamp: true}, "r\tf\ta\t0\tPut\tv\n"},
		{
			"x.csv", "u,d,a\n1,23,first\n12,3,second\n", ingest.Options{Names: ingest.Names{RowKey: []string{"u", "d"}, Family: "f"}},
			"12|3\tf\ta\t77\tPut\tsecond\n1|23\tf\ta\t77\tPut\tfirst\n",
		},
	} {
		cells, err := importText(t, c.name, c.text, c.options)
		ht.Must(t, err)
		ht.WantCells(t, cells, ht.ParseCells(t, []byte(c.expected)))
	}
	_, err = importText(t, "x.csv", "id,a\nbad\n", ingest.Options{Schema: typed, BadLine: func(*ingest.LineError) error { return nil }})
	ht.WantError(t, err, "nothing to import")
}

func TestImportRefusesOutputInsideItsInput(t *testing.T) {
	dir := t.TempDir()
	ht.Must(t, os.WriteFile(filepath.Join(dir, "x.cells"), []byte("r\tf\ta\t3\tPut\tv\n"), 0o600))
	inputs, err := ingest.Files(t.Context(), storage.LocalPath(dir))
	ht.Must(t, err)
	sink, err := storage.LocalPath(dir).Join("out").CreateDir(t.Context(), false)
	ht.Must(t, err)
	job := bulkload.Start(t.Context(), sink, bulkload.Options{})
	defer job.Abort()
	table, err := job.AddTable(bulkload.TableOptions{})
	ht.Must(t, err)
	_, err = ingest.Import(t.Context(), table, inputs, ingest.Options{})
	ht.WantError(t, err, "lies inside the input")
	_, err = job.Commit()
	ht.WantError(t, err, "lies inside the input")
}
