// Package parquet reads and writes Parquet files of flat columns.
package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gohfile/go-hfile/internal/record"
)

// rowGroupSize is the most that a row group holds, before encoding and compression.
const rowGroupSize = 64 << 20

type writer struct {
	w      io.Writer
	offset int64
	err    error
	fields []record.Field
	footer *format.FileMetaData
}

// A group keeps its fields in order, where parquet.Group would sort them by name.
type group struct {
	parquet.Group
	fields []parquet.Field
}

func (g group) Fields() []parquet.Field { return g.fields }

// NewWriter starts a file, with Snappy and the encodings that every reader knows.
func NewWriter(w io.Writer, fields []record.Field) (record.Writer, error) {
	root := group{Group: parquet.Group{}}
	for _, f := range fields {
		column := leaf(f.Type)
		if !f.Required {
			column = parquet.Optional(column)
		}
		root.Group[f.Name] = column
		root.fields = append(root.fields, parquet.Group{f.Name: column}.Fields()...)
	}
	var empty bytes.Buffer // a file without records lends its footer
	if err := parquet.NewGenericWriter[any](&empty, parquet.NewSchema("hfile", root)).Close(); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(bytes.NewReader(empty.Bytes()), int64(empty.Len()))
	if err != nil {
		return nil, err
	}
	file.Metadata().CreatedBy = "hfile version 1.0.0" // in the form that Java readers parse
	return &writer{w: w, fields: fields, footer: file.Metadata()}, nil
}

func leaf(t record.Type) parquet.Node {
	switch {
	case t.Kind == record.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case t.Kind == record.Int:
		return parquet.Int(t.Bits)
	case t.Kind == record.Float && t.Bits == 32:
		return parquet.Leaf(parquet.FloatType)
	case t.Kind == record.Float:
		return parquet.Leaf(parquet.DoubleType)
	case t.Kind == record.Decimal && t.Precision > 0:
		return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(16))
	case t.Kind == record.Time:
		return parquet.Timestamp(map[int]parquet.TimeUnit{3: parquet.Millisecond, 6: parquet.Microsecond, 9: parquet.Nanosecond}[t.Scale])
	case t.Kind == record.Binary:
		return parquet.Leaf(parquet.ByteArrayType)
	}
	return parquet.String()
}

// write puts the magic off, so that a job which fails at its start prints nothing.
func (w *writer) write(b []byte) {
	if w.offset == 0 {
		b = append([]byte(magic), b...)
	}
	if w.offset += int64(len(b)); w.err == nil && len(b) > 0 {
		_, w.err = w.w.Write(b)
	}
}

func (w *writer) Close() error {
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), w.footer)
	if err != nil {
		return err
	}
	w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return w.err
}

func (w *writer) NewSection() record.Section {
	g := &rowGroup{w: w, chunks: make([]chunk, len(w.fields))}
	g.reset()
	return g
}

type rowGroup struct {
	w       *writer
	chunks  []chunk
	records int64
	size    int
	scratch pageScratch
}

// reset gives bounds to the first field, which is the row key or its start, and so has narrow ones.
func (g *rowGroup) reset() {
	g.records, g.size = 0, 0
	for i := range g.chunks {
		g.chunks[i] = chunk{field: &g.w.fields[i], bounded: i == 0, pages: g.chunks[i].pages[:0]}
	}
}

func (g *rowGroup) Ready() bool { return g.Full() }
func (g *rowGroup) Full() bool  { return g.size >= rowGroupSize }

func (g *rowGroup) Add(b *record.Batch) error {
	for i := 0; i < len(g.chunks) && b.Len > 0; i++ {
		g.size += len(b.Vectors[i].Data) + 4*b.Len
		if err := g.chunks[i].add(&b.Vectors[i], &g.scratch); err != nil {
			return fmt.Errorf("column %+q: %w", g.w.fields[i].Name, err)
		}
	}
	g.records += int64(b.Len)
	return nil
}

func (g *rowGroup) Commit() error {
	w := g.w
	if g.records == 0 {
		return w.err
	}
	if len(w.footer.RowGroups) == parquet.MaxRowGroups {
		return fmt.Errorf("one Parquet file holds at most %d row groups; export to a folder", parquet.MaxRowGroups)
	}
	w.write(nil)
	group := format.RowGroup{NumRows: g.records, FileOffset: w.offset, Ordinal: int16(len(w.footer.RowGroups))}
	for i := range g.chunks {
		column, err := g.writeChunk(&g.chunks[i], w.footer.Schema[1+i].Type.V)
		if err != nil {
			return err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: column})
		group.TotalByteSize += column.TotalUncompressedSize
	}
	group.TotalCompressedSize = w.offset - group.FileOffset
	w.footer.RowGroups, w.footer.NumRows = append(w.footer.RowGroups, group), w.footer.NumRows+g.records
	g.reset()
	return w.err
}

func (g *rowGroup) writeChunk(c *chunk, physical format.Type) (format.ColumnMetaData, error) {
	w, start := g.w, g.w.offset
	column := format.ColumnMetaData{
		Type: physical, Encoding: []format.Encoding{format.Plain, format.RLE}, PathInSchema: []string{c.field.Name},
		Codec: format.Snappy, NumValues: g.records, Statistics: c.statistics(physical),
	}
	if entries := &c.dictionary.entries; entries.Offsets != nil {
		g.scratch.body = appendPlain(g.scratch.body[:0], entries)
		page, err := c.appendPage(nil, &g.scratch, &format.PageHeader{
			Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(entries.Len()), Encoding: format.Plain}),
		})
		if err != nil {
			return column, err
		}
		w.write(page)
		column.DictionaryPageOffset, column.Encoding = start, append(column.Encoding, format.RLEDictionary)
	}
	column.DataPageOffset = w.offset
	w.write(c.pages)
	column.TotalUncompressedSize, column.TotalCompressedSize = c.unpacked, w.offset-start
	return column, nil
}
