package ingest_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/ingest"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/storage"
)

// formatShuffledEvents returns CSV with a header.
func formatShuffledEvents(rowCount int) []byte {
	rows := slices.Collect(slices.Chunk(ht.GenerateEvents(rowCount), ht.EventCellsPerRow))
	ht.Random(1).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	text := []byte("id")
	for _, c := range rows[0] {
		text = fmt.Appendf(text, ",%s", c.Qualifier)
	}
	for _, row := range rows {
		text = fmt.Appendf(text, "\n%s", row[0].Row)
		for _, c := range row {
			text = fmt.Appendf(text, ",%s", c.Value)
		}
	}
	return text
}

func BenchmarkImport(b *testing.B) {
	const rowCount = 100_000
	text := formatShuffledEvents(rowCount)
	input := ingest.Input{Name: "events.csv", Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }}
	rowSchema, err := schema.Parse(strings.NewReader(ht.FormatEventSchema()), "events")
	ht.Must(b, err)
	for name, options := range map[string]ingest.Options{
		"text":  {Names: ingest.Names{RowKey: []string{"id"}, Family: "f"}},
		"typed": {Schema: rowSchema},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				job := bulkload.Start(b.Context(), storage.Discard, bulkload.Options{})
				table, err := job.AddTable(bulkload.TableOptions{})
				ht.Must(b, err)
				_, err = ingest.Import(b.Context(), table, []ingest.Input{input}, options)
				ht.Must(b, err)
				_, err = job.Commit()
				ht.Must(b, err)
			}
			ht.ReportTimePerCell(b, rowCount*ht.EventCellsPerRow)
		})
	}
}
