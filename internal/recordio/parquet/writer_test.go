package parquet_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"testing"

	library "github.com/parquet-go/parquet-go"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/parquet"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

// The library reads what we write: several row groups, a dictionary that overflows, nulls and bounds.
func TestLibraryReadsPagesAndBounds(t *testing.T) {
	fields := []record.Field{
		{Name: "key", Type: record.Type{Kind: record.Binary}},
		{Name: "repeats", Type: record.Type{Kind: record.Text}, Required: true, Repeats: true},
		{Name: "short", Type: record.Type{Kind: record.Int, Bits: 16}},
		{Name: "single", Type: record.Type{Kind: record.Float, Bits: 32}},
		{Name: "flag", Type: record.Type{Kind: record.Bool}},
	}
	var file bytes.Buffer
	w, err := parquet.NewWriter(&file, fields)
	ht.Must(t, err)
	random, section := ht.Random(1), w.NewSection()
	var want [][][]any // by row group, then by field
	for _, different := range []int{1, 3, 300, 1 << 30} {
		columns := make([][]any, len(fields))
		for range 20 {
			var b record.Batch
			b.Reset(fields)
			for b.Len = 0; b.Len == 0 || random.IntN(2000) > 0; b.Len++ {
				key, text, n := ht.RandomBytes(random, 1+random.IntN(50)), fmt.Sprint("value ", random.IntN(different)), random.IntN(1<<16)-1<<15
				values := []record.Value{
					{Kind: record.Binary, Bytes: key}, {Kind: record.Text, Bytes: []byte(text)},
					{Kind: record.Int, Int: int64(n)}, record.FloatValue(float64(n)/4, true), record.BoolValue(n%3 == 0),
				}
				for f, plain := range []any{string(key), text, int32(n), float32(n) / 4, n%3 == 0} {
					if !fields[f].Required && random.IntN(5) == 0 {
						values[f], plain = record.Value{}, nil
					}
					b.Vectors[f].Append(&values[f])
					columns[f] = append(columns[f], plain)
				}
			}
			ht.Must(t, section.Add(&b))
		}
		ht.Must(t, section.Commit())
		want = append(want, columns)
	}
	ht.Must(t, w.Close())

	read, err := library.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
	ht.Must(t, err)
	for g, columns := range want {
		for f, column := range columns {
			chunk := read.RowGroups()[g].ColumnChunks()[f].(*library.FileColumnChunk)
			if !slices.Equal(readChunk(t, chunk), column) {
				t.Errorf("row group %d: the values of %s differ", g, fields[f].Name)
			}
			low, high, bounded := chunk.Bounds()
			if got, want := []any{plain(low), plain(high), bounded}, bounds(column, f); !slices.Equal(got, want) {
				t.Errorf("row group %d: the bounds of %s are %v, want %v", g, fields[f].Name, got, want)
			}
		}
	}
}

func bounds(column []any, field int) []any {
	switch field {
	case 0:
		return []any{slices.Min(present[string](column)), slices.Max(present[string](column)), true}
	case 2:
		return []any{slices.Min(present[int32](column)), slices.Max(present[int32](column)), true}
	}
	return []any{nil, nil, false}
}

func present[T any](column []any) (values []T) {
	for _, v := range column {
		if v != nil {
			values = append(values, v.(T))
		}
	}
	return values
}

func plain(v library.Value) any {
	if v.IsNull() {
		return nil
	}
	switch v.Kind() {
	case library.Boolean:
		return v.Boolean()
	case library.Int32:
		return v.Int32()
	case library.Float:
		return v.Float()
	default:
		return string(v.ByteArray())
	}
}

func readChunk(t *testing.T, chunk library.ColumnChunk) (values []any) {
	r, buf := library.NewColumnChunkValueReader(chunk), make([]library.Value, 100)
	for {
		n, err := r.ReadValues(buf)
		for _, v := range buf[:n] {
			values = append(values, plain(v))
		}
		if err == io.EOF { //nolint:errorlint // as for any reader
			return values
		}
		ht.Must(t, err)
	}
}
