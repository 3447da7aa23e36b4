package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gohfile/go-hfile/internal/record"
)

const magic = "PAR1"

// HasMagic reports whether the start of some input is that of a Parquet file.
func HasMagic(start []byte) bool { return bytes.HasPrefix(start, []byte(magic+"\x15")) } // Thrift follows

// A Reader reads a file a page at a time, whatever the size of its row groups.
type Reader struct {
	fields    []record.Field
	columns   []column
	source    io.ReaderAt
	file      *parquet.File
	nextGroup int
	left      int64 // records in the current row group
	values    []parquet.Value
}

type column struct {
	index  int
	scale  int // of a Decimal
	kind   parquet.Kind
	append func(c *column, v *record.Vector, value *parquet.Value)
	reader parquet.ColumnChunkValueReader
	number record.Number
	err    error // of the first value that append could not convert
}

// NewReader reads the footer.
func NewReader(source io.ReaderAt, size int64) (_ *Reader, err error) {
	defer record.Guard(&err)
	var end [8]byte
	if _, err := source.ReadAt(end[:], max(0, size-8)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	footerSize := int64(binary.LittleEndian.Uint32(end[:]))
	if string(end[4:]) != magic || footerSize > size-8 {
		return nil, errors.New("the Parquet file has no footer: it is truncated, unfinished or encrypted")
	}
	if err := checkFooter(source, size-8-footerSize, footerSize); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(source, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(64<<10))
	if err != nil {
		return nil, fmt.Errorf("not valid Parquet: %w", err)
	}
	r := &Reader{source: source, file: file, values: make([]parquet.Value, 256)}
	elements, calendar := findTopLevelElements(file.Metadata().Schema), readCalendar(file)
	for i, c := range file.Root().Columns() {
		field, reading := record.Field{Name: c.Name(), Unreadable: "it is a list, a map or a struct"}, column{}
		if c.Leaf() && !c.Repeated() {
			reading = column{index: c.Index(), kind: c.Type().Kind()}
			field.Type, field.Unreadable = reading.choose(c.Type(), elements[i])
			reading.rebaseFrom(calendar, c.Type())
		}
		r.fields, r.columns = append(r.fields, field), append(r.columns, reading)
	}
	return r, nil
}

// Fields returns the columns.
func (r *Reader) Fields() []record.Field { return r.fields }

func digitsOf(unit format.TimeUnit) int {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 3
	case *format.MicroSeconds:
		return 6
	}
	return 9
}

// findTopLevelElements returns the schema elements of the root's children. The schema is a tree in preorder.
func findTopLevelElements(schema []format.SchemaElement) (elements []*format.SchemaElement) {
	descendantCount := 0
	for i := 1; i < len(schema); i++ {
		if descendantCount == 0 {
			elements = append(elements, &schema[i])
		} else {
			descendantCount--
		}
		descendantCount += int(schema[i].NumChildren.V)
	}
	return elements
}

// choose sets how the column's values are taken, or says why they cannot be. The library derives t from the
// logical type alone, and drops those that it does not know, so element is checked too.
func (c *column) choose(t parquet.Type, element *format.SchemaElement) (_ record.Type, unreadable string) {
	logical := element.LogicalType.Value
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	physical := parquet.Kind(element.Type.V)
	if _, isNull := logical.(*format.NullType); physical != t.Kind() && !isNull {
		return record.Type{}, fmt.Sprintf("it has the Parquet type %v on the physical type %v", t, physical)
	}
	if logical == nil && element.ConvertedType.Valid {
		return record.Type{}, "it has the Parquet type " + t.String()
	}
	c.append = (*column).appendPlain
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		return record.Type{Kind: record.Text}, ""
	case *format.DecimalType:
		c.scale, c.append = int(logical.Scale), (*column).appendDecimal
		return record.Type{Kind: record.Decimal}, ""
	case *format.DateType:
		c.append = func(_ *column, v *record.Vector, days *parquet.Value) {
			v.AppendInt(int64(days.Int32()) * record.SecondsPerDay)
		}
		return record.Type{Kind: record.Time, Calendar: record.Date}, ""
	case *format.TimeType:
		return record.Type{Kind: record.Time, Scale: digitsOf(logical.Unit), Calendar: record.Clock}, ""
	case *format.TimestampType:
		return record.Type{Kind: record.Time, Scale: digitsOf(logical.Unit)}, ""
	case *format.IntType:
		if !logical.IsSigned {
			c.append = (*column).appendUnsigned
			return record.Type{Kind: record.Decimal}, ""
		}
	case *format.Float16Type:
		if physical != parquet.FixedLenByteArray || t.Length() != 2 {
			return record.Type{}, fmt.Sprintf("it has the Parquet type FLOAT16 on the physical type %v", t)
		}
		c.append = (*column).appendFloat16
		return record.Type{Kind: record.Float, Bits: 32}, ""
	case nil, *format.UUIDType:
	default:
		return record.Type{}, fmt.Sprintf("it has the Parquet type %v", logical)
	}
	return map[parquet.Kind]record.Type{
		parquet.Boolean: {Kind: record.Bool}, parquet.Int32: {Kind: record.Int, Bits: 64}, parquet.Int64: {Kind: record.Int, Bits: 64},
		parquet.Float: {Kind: record.Float, Bits: 32}, parquet.Double: {Kind: record.Float, Bits: 64},
		parquet.ByteArray: {Kind: record.Binary}, parquet.FixedLenByteArray: {Kind: record.Binary},
		parquet.Int96: {Kind: record.Text}, // times that no unit of 64 bits could all hold
	}[c.kind], ""
}

func (c *column) appendPlain(v *record.Vector, value *parquet.Value) {
	switch c.kind {
	case parquet.Boolean:
		v.AppendInt(record.BoolValue(value.Boolean()).Int)
	case parquet.Int32:
		v.AppendInt(int64(value.Int32()))
	case parquet.Int64:
		v.AppendInt(value.Int64())
	case parquet.Float:
		v.AppendInt(int64(math.Float64bits(float64(value.Float()))))
	case parquet.Double:
		v.AppendInt(int64(math.Float64bits(value.Double())))
	case parquet.Int96:
		time := decodeInt96(value)
		v.Data = time.AppendText(v.Data)
		v.EndBytes()
	default:
		v.AppendBytes(value.ByteArray())
	}
}

func decodeInt96(value *parquet.Value) record.Value {
	const julianDayOf1970 = 2440588
	words := value.Int96()
	time := record.TimeValue(int64(words[1])<<32|int64(words[0]), 9)
	time.Int += (int64(words[2]) - julianDayOf1970) * record.SecondsPerDay
	return time
}

func (c *column) appendFloat16(v *record.Vector, value *parquet.Value) {
	bits := binary.LittleEndian.Uint16(value.ByteArray())
	exponent, fraction := int(bits>>10&0x1F), float64(bits&0x3FF)
	var magnitude float64
	switch {
	case exponent == 0:
		magnitude = math.Ldexp(fraction, -24)
	case exponent < 0x1F:
		magnitude = math.Ldexp(0x400+fraction, exponent-25)
	case fraction == 0:
		magnitude = math.Inf(1)
	default:
		magnitude = math.NaN()
	}
	v.AppendInt(int64(math.Float64bits(magnitude) | uint64(bits>>15)<<63))
}

func (c *column) appendUnsigned(v *record.Vector, value *parquet.Value) {
	n := value.Uint64()
	if c.kind == parquet.Int32 {
		n = uint64(value.Uint32())
	}
	v.Data = strconv.AppendUint(v.Data, n, 10)
	v.EndBytes()
}

func (c *column) appendDecimal(v *record.Vector, value *parquet.Value) {
	var word [8]byte
	digits := word[:]
	switch c.kind {
	case parquet.Int32:
		binary.BigEndian.PutUint64(digits, uint64(value.Int32()))
	case parquet.Int64:
		binary.BigEndian.PutUint64(digits, uint64(value.Int64()))
	default:
		digits = value.ByteArray()
	}
	v.AppendUnscaled(&c.number, digits, c.scale)
}

// Read implements record.Reader.
func (r *Reader) Read(b *record.Batch, fields []int) (err error) {
	defer record.Guard(&err)
	for r.left <= 0 {
		if err := r.nextRowGroup(fields); err != nil {
			return err
		}
	}
	b.ResetTo(r.fields, fields)
	for step := int64(1); r.left > 0 && !b.Full(); step = min(2*step, int64(len(r.values))) {
		n := min(step, r.left)
		for i, field := range fields {
			if err := r.columns[field].read(&b.Vectors[i], r.values[:n]); err != nil {
				return fmt.Errorf("column %+q: %w", r.fields[field].Name, err)
			}
		}
		b.Len, r.left = b.Len+int(n), r.left-n
	}
	return b.Check()
}

var errUneven = errors.New("it has another number of values than its row group has records")

func (r *Reader) nextRowGroup(fields []int) error {
	for _, field := range fields {
		if c := &r.columns[field]; c.reader != nil {
			n, _ := c.reader.ReadValues(r.values[:1])
			err := c.reader.Close()
			if c.reader = nil; n > 0 {
				err = errUneven
			}
			if err != nil {
				return fmt.Errorf("column %+q: %w", r.fields[field].Name, err)
			}
		}
	}
	if r.nextGroup == len(r.file.RowGroups()) {
		return io.EOF
	}
	group, chunks := r.file.RowGroups()[r.nextGroup], r.file.Metadata().RowGroups[r.nextGroup].Columns
	for _, field := range fields {
		c := &r.columns[field]
		c.reader = parquet.NewColumnChunkValueReader(newCheckedChunk(group.ColumnChunks()[c.index], &chunks[c.index].MetaData, r.source, r.file.Size()))
	}
	r.left, r.nextGroup = group.NumRows(), r.nextGroup+1
	return nil
}

// read appends as many values as buf has room for.
func (c *column) read(v *record.Vector, buf []parquet.Value) error {
	for len(buf) > 0 {
		n, err := c.reader.ReadValues(buf)
		for i := range buf[:n] { // before the next read, which may reuse their page
			if buf[i].IsNull() {
				v.AppendNull()
			} else {
				c.append(c, v, &buf[i])
			}
		}
		if c.err != nil {
			return c.err
		}
		if buf = buf[n:]; err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if n == 0 {
			return errUneven
		}
	}
	return nil
}
