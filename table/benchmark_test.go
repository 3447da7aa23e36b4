package table_test

import (
	"testing"

	"github.com/gohfile/go-hfile/filter"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

func BenchmarkScannerCount(b *testing.B) {
	snapshot := scantest.CreateEventSnapshot(b)
	for name, request := range map[string]scan.Scan{
		"all":        {},
		"reverse":    {Reverse: true},
		"projection": {Columns: map[string][][]byte{"f": {[]byte("column3")}}},
		"regex":      {Filter: filter.Value{Comparator: filter.Regex{Pattern: `item/\d*7`}}},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				scanner, err := snapshot.Scan(b.Context(), request, table.ScanOptions{})
				ht.Must(b, err)
				_, _, err = scanner.Count()
				ht.Must(b, err)
				ht.Must(b, scanner.Close())
			}
			ht.ReportTimePerCell(b, scantest.EventCellCount)
		})
	}
}
