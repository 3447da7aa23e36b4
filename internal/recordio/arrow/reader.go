package arrow

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/gohfile/go-hfile/internal/record"
)

// MaxBatchSize is the limit on one record batch of the input, which is held in memory.
const MaxBatchSize = 1 << 30

const fileMagic = "ARROW1\x00\x00"

// HasMagic reports whether the start of some input is that of an Arrow stream or file.
func HasMagic(start []byte) bool {
	return bytes.HasPrefix(start, []byte(fileMagic)) || bytes.HasPrefix(start, []byte(endOfStream[:4]))
}

// A Reader reads a stream, or the stream that a file holds before its footer.
type Reader struct {
	source *endWatcher
	stream *ipc.Reader
	fields []record.Field
	batch  arrow.RecordBatch
	taken  int
}

// An endWatcher notices a read past the end, which arrow-go takes for the stream's end mark.
type endWatcher struct {
	*bufio.Reader
	overran bool
}

func (w *endWatcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.overran = w.overran || n == 0 && errors.Is(err, io.EOF)
	return n, err
}

// NewReader reads the schema.
func NewReader(source io.Reader) (_ *Reader, err error) {
	defer record.Guard(&err)
	r := &Reader{source: &endWatcher{Reader: bufio.NewReader(source)}}
	if start, err := r.source.Peek(len(fileMagic)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if string(start) == fileMagic {
		_, _ = r.source.Discard(len(start)) // which are in the buffer
	}
	checked := &checkedStream{source: r.source}
	r.stream, err = ipc.NewReader(checked, ipc.WithAllocator(&checked.memory),
		ipc.WithBodySizeLimit(MaxBatchSize), ipc.WithMetadataSizeLimit(maxMetadataSize))
	if err != nil {
		return nil, fmt.Errorf("not valid Arrow IPC: %w", err)
	}
	for _, f := range r.stream.Schema().Fields() {
		field := record.Field{Name: f.Name}
		var ok bool
		if field.Type, ok = recordType(f.Type); !ok {
			field.Unreadable = "it has the Arrow type " + f.Type.Name()
		}
		r.fields = append(r.fields, field)
	}
	return r, nil
}

// Fields returns the columns.
func (r *Reader) Fields() []record.Field { return r.fields }

func recordType(t arrow.DataType) (record.Type, bool) {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return recordType(t.ValueType)
	case arrow.ExtensionType:
		return recordType(t.StorageType())
	case *arrow.NullType, *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType:
		return record.Type{Kind: record.Text}, true
	case *arrow.BinaryType, *arrow.LargeBinaryType, *arrow.BinaryViewType, *arrow.FixedSizeBinaryType:
		return record.Type{Kind: record.Binary}, true
	case *arrow.BooleanType:
		return record.Type{Kind: record.Bool}, true
	case *arrow.Float32Type:
		return record.Type{Kind: record.Float, Bits: 32}, true
	case *arrow.Float64Type:
		return record.Type{Kind: record.Float, Bits: 64}, true
	case *arrow.Uint64Type, arrow.DecimalType:
		return record.Type{Kind: record.Decimal}, true
	case *arrow.TimestampType:
		return record.Type{Kind: record.Time, Scale: 3 * int(t.Unit)}, true
	case *arrow.Date32Type:
		return record.Type{Kind: record.Time, Calendar: record.Date}, true
	case *arrow.Date64Type:
		return record.Type{Kind: record.Time, Scale: 3, Calendar: record.Date}, true
	case *arrow.Time32Type:
		return record.Type{Kind: record.Time, Scale: 3 * int(t.Unit), Calendar: record.Clock}, true
	case *arrow.Time64Type:
		return record.Type{Kind: record.Time, Scale: 3 * int(t.Unit), Calendar: record.Clock}, true
	}
	return record.Type{Kind: record.Int, Bits: 64}, arrow.IsInteger(t.ID())
}

// Read implements record.Reader.
func (r *Reader) Read(b *record.Batch, fields []int) (err error) {
	defer record.Guard(&err)
	for r.batch == nil || r.taken == int(r.batch.NumRows()) {
		if r.batch, err = r.stream.Read(); r.source.overran {
			return errors.New("the Arrow stream has no end mark, so it is truncated or its writer failed")
		} else if errors.Is(err, io.EOF) {
			return r.checkEnd()
		} else if err != nil {
			return err
		}
		r.taken = 0
	}
	b.ResetTo(r.fields, fields)
	appenders := make([]func(int), len(fields))
	for i, field := range fields {
		appenders[i] = newAppender(r.batch.Column(field), &b.Vectors[i])
	}
	for step := 1; r.taken < int(r.batch.NumRows()) && !b.Full(); step = min(2*step, 256) {
		end := min(r.taken+step, int(r.batch.NumRows()))
		for _, appendValue := range appenders {
			for i := r.taken; i < end; i++ {
				appendValue(i)
			}
		}
		b.Len, r.taken = b.Len+end-r.taken, end
	}
	return b.Check()
}

// checkEnd refuses a second stream, whose records would be lost. A file's footer starts otherwise.
func (r *Reader) checkEnd() error {
	if next, err := r.source.Peek(len(fileMagic)); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if HasMagic(next) {
		return errors.New("a second Arrow stream follows the first; give each as an input of its own")
	}
	return io.EOF
}

// newAppender returns a function that appends value i of a column.
func newAppender(column arrow.Array, v *record.Vector) func(i int) {
	appendValue := newValueAppender(column, v)
	if column.NullN() == 0 {
		return appendValue
	}
	return func(i int) {
		if column.IsNull(i) {
			v.AppendNull()
		} else {
			appendValue(i)
		}
	}
}

type valuer[T any] interface{ Value(i int) T }

func integers[T ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32](column arrow.Array, v *record.Vector, factor int64) func(int) {
	values := column.(valuer[T])
	return func(i int) { v.AppendInt(int64(values.Value(i)) * factor) }
}

var integerAppenders = map[arrow.Type]func(arrow.Array, *record.Vector, int64) func(int){
	arrow.INT8: integers[int8], arrow.INT16: integers[int16], arrow.INT32: integers[int32], arrow.INT64: integers[int64],
	arrow.UINT8: integers[uint8], arrow.UINT16: integers[uint16], arrow.UINT32: integers[uint32],
	arrow.TIMESTAMP: integers[arrow.Timestamp], arrow.DATE64: integers[arrow.Date64],
	arrow.TIME32: integers[arrow.Time32], arrow.TIME64: integers[arrow.Time64],
}

func newValueAppender(column arrow.Array, v *record.Vector) func(i int) {
	if appender := integerAppenders[column.DataType().ID()]; appender != nil {
		return appender(column, v, 1)
	}
	switch c := column.(type) {
	case *array.Dictionary:
		appendEntry := newAppender(c.Dictionary(), v)
		return func(i int) { appendEntry(c.GetValueIndex(i)) }
	case array.ExtensionArray:
		return newValueAppender(c.Storage(), v)
	case *array.Null:
		return func(int) { v.AppendNull() }
	case *array.Date32:
		return integers[arrow.Date32](c, v, record.SecondsPerDay)
	case valuer[string]:
		return func(i int) {
			v.Data = append(v.Data, c.Value(i)...)
			v.EndBytes()
		}
	case valuer[[]byte]:
		return func(i int) { v.AppendBytes(c.Value(i)) }
	case valuer[bool]:
		return func(i int) { v.AppendInt(record.BoolValue(c.Value(i)).Int) }
	case valuer[float32]:
		return func(i int) { v.AppendInt(int64(math.Float64bits(float64(c.Value(i))))) }
	case valuer[float64]:
		return func(i int) { v.AppendInt(int64(math.Float64bits(c.Value(i)))) }
	case valuer[uint64]:
		return func(i int) {
			v.Data = strconv.AppendUint(v.Data, c.Value(i), 10)
			v.EndBytes()
		}
	}
	return decimals(column, v)
}

// decimals reads the little-endian integers behind decimals of any width.
func decimals(column arrow.Array, v *record.Vector) func(i int) {
	t := column.DataType().(arrow.DecimalType)
	var number record.Number
	bigEndian := make([]byte, t.(arrow.FixedWidthDataType).Bytes())
	return func(i int) {
		for j, c := range column.Data().Buffers()[1].Bytes()[(column.Data().Offset()+i)*len(bigEndian):][:len(bigEndian)] {
			bigEndian[len(bigEndian)-1-j] = c
		}
		v.AppendUnscaled(&number, bigEndian, int(t.GetScale()))
	}
}
