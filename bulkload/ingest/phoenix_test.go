package ingest_test

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/phoenixtest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
)

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

// An export of Phoenix's rows, imported again, gives Phoenix's own keys and cells, the empty one too.
func TestPhoenixRowsComeBack(t *testing.T) {
	for _, tab := range slices.DeleteFunc(phoenixtest.Tables(t, "../../testdata/phoenix"), (*phoenixtest.Table).Packed) {
		for _, format := range []export.Format{export.CSV, export.JSONL, export.Arrow, export.Parquet} {
			t.Run(tab.Name+"/"+format.String(), func(t *testing.T) {
				var file bytes.Buffer
				w, err := export.NewWriter(&file, export.Options{Format: format, Schema: tab.Schema})
				ht.Must(t, err)
				rows := map[string][]kv.Cell{}
				for _, row := range tab.Rows {
					for i := range row.Cells {
						ht.Must(t, w.Cells(row.Cells[i:i+1]))
					}
					ht.Must(t, w.EndRow(row.Cells[0].Row))
					if _, again := rows[string(row.Cells[0].Row)]; again {
						t.Fatalf("the row %q comes twice", row.Cells[0].Row)
					}
					rows[string(row.Cells[0].Row)] = row.Cells
				}
				ht.Must(t, w.Close())
				var want []kv.Cell
				for _, cells := range rows {
					want = append(want, cells...)
				}
				ht.Sort(want)

				input := ingest.Input{Size: int64(file.Len()), Open: func() (io.ReadCloser, error) { return memoryFile{bytes.NewReader(file.Bytes())}, nil }}
				input.Format, input.Dialect = ingest.FormatOf("." + format.String())
				ht.WantCells(t, importCells(t, input, ingest.Options{Schema: tab.Schema, Timestamp: want[0].Timestamp}), want)
			})
		}
	}
}

func importCells(t *testing.T, input ingest.Input, o ingest.Options) []kv.Cell {
	dir := filepath.Join(t.TempDir(), "out")
	sink, err := storage.LocalPath(dir).CreateDir(t.Context(), false)
	ht.Must(t, err)
	job := bulkload.Start(t.Context(), sink, bulkload.Options{Memory: 1 << 20})
	table, err := job.AddTable(bulkload.TableOptions{})
	ht.Must(t, err)
	_, err = ingest.Import(t.Context(), table, []ingest.Input{input}, o)
	ht.Must(t, err)
	_, err = job.Commit()
	ht.Must(t, err)
	cells := ht.BulkCells(ht.ReadBulkDir(t, dir, hfile.ReaderOptions{}))
	ht.Sort(cells)
	return cells
}
