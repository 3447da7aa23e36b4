// Package typed turns the bytes of keys and cells into the values of a schema, and back, and proposes a
// schema for a sample of cells.
package typed

import (
	"errors"
	"slices"

	"github.com/gohfile/go-hfile/internal/coding"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/schema"
)

func typeOf(f *schema.Field) *coding.Type { return (*coding.Type)(&f.Type) }

// ValuesOf returns the type that a field has in a record.
func ValuesOf(f *schema.Field) record.Type { return typeOf(f).Values() }

// Fields returns the fields of a schema's records.
func Fields(s *schema.Schema) (fields []record.Field) {
	for _, f := range slices.Concat(s.Key, s.Columns) {
		fields = append(fields, record.Field{Name: f.Name, Type: ValuesOf(&f)})
	}
	if s.Timestamp != "" {
		fields = append(fields, record.Field{Name: s.Timestamp, Type: record.Type{Kind: record.Int, Bits: 64}})
	}
	return fields
}

// Shape returns the fields of a schema's records or, for a nil one, those of a cell.
func Shape(s *schema.Schema, meta bool) []record.Field {
	if s == nil {
		return record.CellFields(meta)
	}
	return Fields(s)
}

// PackedQualifier is that of the one cell into which Phoenix can pack all columns of a row.
const PackedQualifier = "1"

// ErrPacked refuses such rows.
var ErrPacked = errors.New("the table packs its rows into one cell (Phoenix's IMMUTABLE_STORAGE_SCHEME SINGLE_CELL_ARRAY_WITH_OFFSETS), which is not supported")

// EmptyCell returns the cell by which Phoenix knows that a row exists. It lies in the family of the table's
// first column, which should be the schema's first too.
func EmptyCell(s *schema.Schema) (family, qualifier, value string) {
	if family, qualifier = "0", "_0"; len(s.Columns) > 0 {
		family = s.Columns[0].Family
	}
	if s.QualifierBytes > 0 {
		qualifier = "\x00\x00\x00\x00"
	}
	return family, qualifier, "x"
}
