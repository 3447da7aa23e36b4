package record

import (
	"io"
	"slices"
)

// A Batch holds records, field by field.
type Batch struct {
	Len     int
	Vectors []Vector
}

// A Vector holds the values of one field.
type Vector struct {
	Type
	// Nulls lists the places of the null values, rising. They hold zero or nothing.
	Nulls []int32
	// Ints holds a Bool, an Int or a Float as a Value does, and a Time in units of its Scale.
	Ints []int64
	// Value i of any other kind is Data[Offsets[i]:Offsets[i+1]].
	Offsets []int32
	Data    []byte
}

// Reset empties the batch, gives it these fields, and keeps its memory.
func (b *Batch) Reset(fields []Field) {
	b.Len, b.Vectors = 0, slices.Grow(b.Vectors[:0], len(fields))[:len(fields)]
	for i := range b.Vectors {
		v := &b.Vectors[i]
		v.Type, v.Nulls, v.Ints, v.Offsets, v.Data = fields[i].Type, v.Nulls[:0], v.Ints[:0], append(v.Offsets[:0], 0), v.Data[:0]
	}
}

// HasBytes reports whether values of the type lie in a Vector's Data.
func (t Type) HasBytes() bool { return t.Kind == Decimal || t.Kind >= Text }

// Len returns the number of values.
func (v *Vector) Len() int { return len(v.Ints) + len(v.Offsets) - 1 }

// AppendBytes appends a Decimal, Text or Binary.
func (v *Vector) AppendBytes(b []byte) {
	v.Data = append(v.Data, b...)
	v.EndBytes()
}

// AppendShort is append for bytes that are usually few, and whose spare capacity nobody is writing to.
// Copying a fixed amount without a call is quicker than copying the right amount.
func AppendShort(dst, b []byte) []byte {
	const short = 32
	if n := len(dst); len(b) <= short && cap(b) >= short && cap(dst)-n >= short {
		value := [short]byte(b[:short])
		*(*[short]byte)(dst[n : n+short]) = value
		return dst[:n+len(b)]
	}
	return append(dst, b...)
}

// EndBytes makes a value of what has been appended to Data since the last one.
func (v *Vector) EndBytes() { v.Offsets = append(v.Offsets, int32(len(v.Data))) }

// AppendRepeated is AppendBytes, n times.
func (v *Vector) AppendRepeated(b []byte, n int) {
	start, end := len(v.Data), len(v.Data)+n*len(b)
	v.Data = slices.Grow(v.Data, end-start)[:end]
	for filled := start + copy(v.Data[start:], b); filled < end; {
		filled += copy(v.Data[filled:], v.Data[start:filled])
	}
	for range n {
		start += len(b)
		v.Offsets = append(v.Offsets, int32(start))
	}
}

// AppendInt appends a value as Ints holds it.
func (v *Vector) AppendInt(n int64) { v.Ints = append(v.Ints, n) }

// AppendNull appends a null.
func (v *Vector) AppendNull() {
	if v.Nulls = append(v.Nulls, int32(v.Len())); v.HasBytes() {
		v.EndBytes()
	} else {
		v.AppendInt(0)
	}
}

// Append appends a null or a value of the vector's kind. It reports false for a Time that its units cannot hold.
func (v *Vector) Append(value *Value) bool {
	switch {
	case value.Kind == Null:
		v.AppendNull()
	case value.Kind == Time:
		units, ok := value.Units(v.Scale)
		if !ok {
			return false
		}
		v.AppendInt(units)
	case v.HasBytes():
		v.AppendBytes(value.Bytes)
	default:
		v.AppendInt(value.Int)
	}
	return true
}

// Bytes returns value i of a Decimal, Text or Binary.
func (v *Vector) Bytes(i int) []byte { return v.Data[v.Offsets[i]:v.Offsets[i+1]] }

// Value returns value i, which is not null.
func (v *Vector) Value(i int) Value {
	switch {
	case v.HasBytes():
		return Value{Kind: v.Kind, Bytes: v.Bytes(i)}
	case v.Kind == Time:
		value := TimeValue(v.Ints[i], v.Scale)
		value.Calendar = v.Calendar
		return value
	}
	return Value{Kind: v.Kind, Single: v.Bits == 32, Int: v.Ints[i]}
}

// A NullCursor tells the nulls of a Vector apart, for places that are asked about one after the other.
type NullCursor []int32

// IsNull reports whether value i is null.
func (c *NullCursor) IsNull(i int) bool {
	if len(*c) > 0 && int((*c)[0]) == i {
		*c = (*c)[1:]
		return true
	}
	return false
}

// A Reader gives the records of a file that has typed columns.
type Reader interface {
	Fields() []Field
	// Read fills a batch with the next records, and with the fields that have these indexes, which must be
	// the same in every call. At the end it returns io.EOF.
	Read(b *Batch, fields []int) error
}

// A Writer writes one file, from sections that several goroutines can fill at once.
type Writer interface {
	NewSection() Section
	// Close ends the file, and leaves its destination open.
	Close() error
}

// A Section gathers records for a Writer.
type Section interface {
	Add(*Batch) error
	// Ready reports whether the section is large enough to commit, and Full whether it should grow no more.
	Ready() bool
	Full() bool
	// Commit appends the section to the file, and empties it. Only one may commit at a time.
	Commit() error
}

// An AppendFunc appends the bytes for a batch.
type AppendFunc func(dst []byte, b *Batch) ([]byte, error)

// NewStream returns the Writer for a format in which batches simply follow each other, between a header
// and a trailer. Each section calls newAppender once.
func NewStream(w io.Writer, header, trailer []byte, newAppender func() AppendFunc) Writer {
	return &stream{w: w, header: header, trailer: trailer, newAppender: newAppender}
}

type stream struct {
	w               io.Writer
	header, trailer []byte
	newAppender     func() AppendFunc
}

// write puts the header off, so that a job which fails at its start prints nothing.
func (s *stream) write(b []byte) error {
	for _, part := range [][]byte{s.header, b} {
		if s.header = nil; len(part) > 0 {
			if _, err := s.w.Write(part); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stream) NewSection() Section { return &streamSection{stream: s, append: s.newAppender()} }
func (s *stream) Close() error        { return s.write(s.trailer) }

type streamSection struct {
	stream *stream
	append AppendFunc
	buf    []byte
}

func (s *streamSection) Add(b *Batch) (err error) {
	s.buf, err = s.append(s.buf, b)
	return err
}

func (s *streamSection) Ready() bool { return len(s.buf) >= 128<<10 }
func (s *streamSection) Full() bool  { return len(s.buf) >= 24<<20 }

func (s *streamSection) Commit() error {
	buf := s.buf
	s.buf = buf[:0]
	return s.stream.write(buf)
}

// A TextMemo remembers the text of the last value from Ints, since timestamps repeat.
type TextMemo struct {
	value int64
	text  []byte
}

// Text returns the text of value i, which lasts until the next call.
func (m *TextMemo) Text(v *Vector, i int) []byte {
	if v.Ints[i] != m.value || m.text == nil {
		value := v.Value(i)
		m.value, m.text = v.Ints[i], value.AppendText(slices.Grow(m.text[:0], 32)) // room for AppendShort
	}
	return m.text
}
