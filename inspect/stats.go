package inspect

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// Stats are exact figures of stored cells, delete markers and old versions included.
type Stats struct {
	Rows    int64 `json:"rows"`
	Columns int64 `json:"columns"` // summed over the rows
	Cells   int64 `json:"cells"`
	// Types counts the cells by HBase's name for their type.
	Types  map[string]int64 `json:"types"`
	Tagged int64            `json:"tagged_cells"`

	KeyBytes   Distribution `json:"key_bytes"`
	ValueBytes Distribution `json:"value_bytes"`
	RowBytes   Distribution `json:"row_bytes"` // unencoded
	RowCells   Distribution `json:"row_cells"`
	// Versions counts the Puts of each column that has any.
	Versions Distribution `json:"versions"`
	// LargestRows has the ten largest, by their bytes.
	LargestRows []Row `json:"largest_rows"`
}

// A Row is the size of one row.
type Row struct {
	Row   string `json:"row"`
	Bytes int64  `json:"bytes"`
	Cells int64  `json:"cells"`
}

const largestRowsKept = 10

var cellTypes = []kv.Type{kv.Put, kv.Delete, kv.DeleteColumn, kv.DeleteFamily, kv.DeleteFamilyVersion}

// statsTotals is what stores add to, each when it has been read.
type statsTotals struct {
	types                                              [256]int64
	columns, tagged                                    int64
	keyBytes, valueBytes, rowBytes, rowCells, versions counter
	largest                                            []Row
}

// A statsCounter takes the cells of one store in order.
type statsCounter struct {
	statsTotals
	row, qualifier    []byte
	size, cells, puts int64 // of the open row, and of the open column
}

func (s *statsCounter) add(c *kv.Cell) {
	newRow := s.cells == 0 || string(c.Row) != string(s.row)
	if newRow {
		s.endRow()
		s.row = append(s.row[:0], c.Row...)
	}
	if newRow || string(c.Qualifier) != string(s.qualifier) {
		s.endColumn()
		s.qualifier = append(s.qualifier[:0], c.Qualifier...)
		s.columns++
	}
	if s.types[c.Type]++; c.Type == kv.Put {
		s.puts++
	}
	if len(c.Tags) > 0 {
		s.tagged++
	}
	s.keyBytes.add(int64(c.FlatLen()))
	s.valueBytes.add(int64(len(c.Value)))
	s.size, s.cells = s.size+cellSize(c), s.cells+1
}

func (s *statsCounter) endColumn() {
	if s.puts > 0 {
		s.versions.add(s.puts)
	}
	s.puts = 0
}

func (s *statsCounter) endRow() {
	if s.endColumn(); s.cells == 0 {
		return
	}
	s.rowBytes.add(s.size)
	s.rowCells.add(s.cells)
	if len(s.largest) < largestRowsKept || s.size > s.largest[largestRowsKept-1].Bytes {
		s.rank(Row{kv.Escape(s.row), s.size, s.cells})
	}
	s.size, s.cells = 0, 0
}

func (t *statsTotals) rank(rows ...Row) {
	t.largest = append(t.largest, rows...)
	slices.SortStableFunc(t.largest, func(a, b Row) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Row, b.Row)) })
	t.largest = t.largest[:min(len(t.largest), largestRowsKept)]
}

// sharedStats lets several stores be read at once.
type sharedStats struct {
	mu sync.Mutex
	statsTotals
}

// read merges the files of one store, so that a row counts once however many of them hold it.
func (t *sharedStats) read(ctx context.Context, inputs []hfile.MergeInput) (cells int64, _ error) {
	var s statsCounter
	m := hfile.NewMerger(inputs)
	defer m.Close()
	for run := m.NextRun(); len(run) > 0; run = m.NextRun() {
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		cells += int64(len(run))
		for i := range run {
			s.add(&run[i])
		}
	}
	s.endRow()

	t.mu.Lock()
	defer t.mu.Unlock()
	for i, n := range s.types {
		t.types[i] += n
	}
	t.columns, t.tagged = t.columns+s.columns, t.tagged+s.tagged
	t.keyBytes.merge(&s.keyBytes)
	t.valueBytes.merge(&s.valueBytes)
	t.rowBytes.merge(&s.rowBytes)
	t.rowCells.merge(&s.rowCells)
	t.versions.merge(&s.versions)
	t.rank(s.largest...)
	return cells, m.Err()
}

func (t *statsTotals) stats() *Stats {
	s := &Stats{
		Columns: t.columns, Tagged: t.tagged, Types: map[string]int64{}, LargestRows: append([]Row{}, t.largest...),
		KeyBytes: t.keyBytes.distribution(), ValueBytes: t.valueBytes.distribution(),
		RowBytes: t.rowBytes.distribution(), RowCells: t.rowCells.distribution(), Versions: t.versions.distribution(),
	}
	s.Rows, s.Cells = s.RowCells.Count, s.RowCells.Sum
	for _, kind := range cellTypes {
		s.Types[kind.String()] = t.types[kind]
	}
	return s
}
