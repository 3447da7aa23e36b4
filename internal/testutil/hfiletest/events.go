package hfiletest

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/gohfile/go-hfile/kv"
)

// EventCellsPerRow is the number of cells in each row of GenerateEvents.
const EventCellsPerRow = 10

// GenerateEvents returns the sorted cells of rowCount rows of the family "f", with short text values. Benchmarks use
// them as a typical table.
func GenerateEvents(rowCount int) []kv.Cell {
	random := Random(1)
	cells := make([]kv.Cell, 0, rowCount*EventCellsPerRow)
	for i := range rowCount {
		key := kv.Key{Row: fmt.Appendf(nil, "user%012d", 37*i), Family: []byte("f"), Timestamp: 1_700_000_000_000 + random.Int64N(1e9), Type: kv.Put}
		for column := range EventCellsPerRow {
			key.Qualifier = fmt.Appendf(nil, "column%d", column)
			value := Pick(random, "click", "view", "purchase", "https://example.com/item/") + strconv.Itoa(random.IntN(100_000))
			cells = append(cells, kv.Cell{Key: key, Value: []byte(value)})
		}
	}
	return cells
}

// ReportTimePerCell adds the metric ns/cell to a benchmark that has handled cellCount cells in each iteration.
func ReportTimePerCell(b *testing.B, cellCount int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*cellCount), "ns/cell")
}

// InterleaveEvents distributes the rows of GenerateEvents over fileCount slices, round-robin.
func InterleaveEvents(cells []kv.Cell, fileCount int) [][]kv.Cell {
	files := make([][]kv.Cell, fileCount)
	for i, c := range cells {
		file := i / EventCellsPerRow % fileCount
		files[file] = append(files[file], c)
	}
	return files
}

// FormatEventSchema returns a schema file that maps each column of GenerateEvents to text.
func FormatEventSchema() string {
	text := "key id text\n"
	for column := range EventCellsPerRow {
		text += fmt.Sprintf("column column%d f:column%[1]d text\n", column)
	}
	return text
}
