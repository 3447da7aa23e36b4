// Package arrow writes Arrow IPC streams, and reads both the stream and the file form.
package arrow

import (
	"bytes"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gohfile/go-hfile/internal/record"
)

const endOfStream = "\xFF\xFF\xFF\xFF\x00\x00\x00\x00"

// NewWriter starts a stream.
func NewWriter(w io.Writer, fields []record.Field) (record.Writer, error) {
	columns := make([]arrow.Field, len(fields))
	for i, f := range fields {
		columns[i] = arrow.Field{Name: f.Name, Type: dataType(f.Type), Nullable: !f.Required}
	}
	schema := arrow.NewSchema(columns, nil)
	header, err := appendPayload(nil, ipc.GetSchemaPayload(schema, memory.DefaultAllocator))
	return record.NewStream(w, header, []byte(endOfStream), func() record.AppendFunc {
		return func(dst []byte, b *record.Batch) ([]byte, error) { return appendBatch(dst, schema, b) }
	}), err
}

func dataType(t record.Type) arrow.DataType {
	switch {
	case t.Kind == record.Bool:
		return arrow.FixedWidthTypes.Boolean
	case t.Kind == record.Int:
		numbers := arrow.PrimitiveTypes
		return map[int]arrow.DataType{8: numbers.Int8, 16: numbers.Int16, 32: numbers.Int32, 64: numbers.Int64}[t.Bits]
	case t.Kind == record.Float && t.Bits == 32:
		return arrow.PrimitiveTypes.Float32
	case t.Kind == record.Float:
		return arrow.PrimitiveTypes.Float64
	case t.Kind == record.Decimal && t.Precision > 0:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case t.Kind == record.Time:
		return &arrow.TimestampType{Unit: arrow.TimeUnit(t.Scale / 3), TimeZone: "UTC"}
	case t.Kind == record.Binary:
		return arrow.BinaryTypes.Binary
	}
	return arrow.BinaryTypes.String
}

func appendPayload(dst []byte, p ipc.Payload) ([]byte, error) {
	defer p.Release()
	buf := bytes.NewBuffer(dst)
	_, err := p.WritePayload(buf)
	return buf.Bytes(), err
}

func appendBatch(dst []byte, schema *arrow.Schema, b *record.Batch) ([]byte, error) {
	columns := make([]arrow.Array, len(b.Vectors))
	for i := range columns {
		v := &b.Vectors[i]
		buffers := []*memory.Buffer{validity(v, b.Len)}
		for _, content := range valueBuffers(v, b.Len) {
			buffers = append(buffers, memory.NewBufferBytes(content))
		}
		columns[i] = array.MakeFromData(array.NewData(schema.Field(i).Type, b.Len, buffers, nil, len(v.Nulls), 0))
	}
	payload, err := ipc.GetRecordBatchPayload(array.NewRecordBatch(schema, columns, int64(b.Len)))
	if err != nil {
		return dst, err
	}
	return appendPayload(dst, payload)
}

func validity(v *record.Vector, n int) *memory.Buffer {
	if len(v.Nulls) == 0 {
		return nil
	}
	bitmap := slices.Repeat([]byte{0xFF}, (n+7)/8)
	for _, i := range v.Nulls {
		bitmap[i/8] &^= 1 << (i % 8)
	}
	return memory.NewBufferBytes(bitmap)
}

// valueBuffers copies only what a Vector holds in another way than Arrow does.
func valueBuffers(v *record.Vector, n int) [][]byte {
	var values []byte
	switch {
	case v.Kind == record.Decimal && v.Precision > 0:
		values = convert(n, func(i int) decimal128.Num { return decimal128.New(record.Decimal128(v.Bytes(i))) })
	case v.HasBytes():
		return [][]byte{arrow.GetBytes(v.Offsets), v.Data}
	case v.Kind == record.Bool:
		values = make([]byte, (n+7)/8)
		for i, bit := range v.Ints {
			values[i/8] |= byte(bit) << (i % 8)
		}
	case v.Kind == record.Float && v.Bits == 32:
		values = convert(n, func(i int) float32 { return float32(math.Float64frombits(uint64(v.Ints[i]))) })
	case v.Bits == 8:
		values = convert(n, func(i int) int8 { return int8(v.Ints[i]) })
	case v.Bits == 16:
		values = convert(n, func(i int) int16 { return int16(v.Ints[i]) })
	case v.Bits == 32:
		values = convert(n, func(i int) int32 { return int32(v.Ints[i]) })
	default:
		values = arrow.GetBytes(v.Ints)
	}
	return [][]byte{values}
}

func convert[T arrow.FixedWidthType](n int, value func(i int) T) []byte {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return arrow.GetBytes(values)
}
