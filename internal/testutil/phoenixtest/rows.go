package phoenixtest

import (
	"bytes"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/arrow"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
)

func exportRow(t *testing.T, s *schema.Schema, cells []kv.Cell) (batch record.Batch, _ error) {
	var out bytes.Buffer
	w, err := export.NewWriter(&out, export.Options{Format: export.Arrow, Schema: s})
	ht.Must(t, err)
	for i := range cells {
		if err := w.Cells(cells[i : i+1]); err != nil {
			return batch, err
		}
	}
	ht.Must(t, w.EndRow(cells[0].Row))
	ht.Must(t, w.Close())
	r, err := arrow.NewReader(&out)
	ht.Must(t, err)
	var all []int
	for i := range r.Fields() {
		all = append(all, i)
	}
	err = r.Read(&batch, all)
	for i, f := range typed.Fields(s) { // a decimal without bounds travels as text
		if err == nil && f.Kind == record.Decimal {
			batch.Vectors[i].Kind = record.Decimal
		}
	}
	return batch, err
}

func encodeRow(t *testing.T, s *schema.Schema, texts []string) (cells []kv.Cell) {
	var c typed.Codec
	var values []record.Value
	for i, f := range slices.Concat(s.Key, s.Columns) {
		values = append(values, input(t, &f, texts[i]))
	}
	row, err := c.EncodeKey(nil, s, values)
	ht.Must(t, err)
	add := func(family, qualifier, value string) {
		key := kv.Key{Row: row, Family: []byte(family), Qualifier: []byte(qualifier), Timestamp: 1, Type: kv.Put}
		cells = append(cells, kv.Cell{Key: key, Value: []byte(value)})
	}
	add(typed.EmptyCell(s))
	for i, f := range s.Columns {
		value, present, err := c.Encode(nil, &f, &values[len(s.Key)+i])
		if ht.Must(t, err); present {
			add(f.Family, f.Qualifier, string(value))
		}
	}
	ht.Sort(cells)
	return cells
}
