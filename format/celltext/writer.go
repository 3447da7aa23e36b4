// Package celltext reads and writes cells as text, one to a line:
//
//	row  family  qualifier  timestamp  type  value  [sequence id  tags]
//
// Tabs separate the fields. Bytes are escaped as by kv.AppendEscaped, and tags are written as
// TYPE:HEX,TYPE:HEX.
package celltext

import (
	"encoding/hex"
	"io"
	"strconv"

	"github.com/gohfile/go-hfile/kv"
)

// A Formatter turns cells into lines. It remembers the text of the row and the timestamp, which
// usually repeat. The zero value writes six fields.
type Formatter struct {
	// Meta adds the sequence id and the tags.
	Meta bool

	last       kv.Key // without its qualifier
	head, tail []byte // the text before and after the qualifier
}

// Append appends the line for a cell.
func (f *Formatter) Append(dst []byte, c *kv.Cell) []byte {
	f.setHead(c)
	return f.appendLine(dst, c)
}

// AppendCells appends the lines for one or more cells of one row and family. With AppendRowEnd, it makes
// a Formatter a table.Encoder.
func (f *Formatter) AppendCells(dst []byte, cells []kv.Cell) []byte {
	f.setHead(&cells[0])
	for i := range cells {
		dst = f.appendLine(dst, &cells[i])
	}
	return dst
}

// AppendRowEnd appends nothing.
func (f *Formatter) AppendRowEnd(dst, _ []byte) []byte { return dst }

func (f *Formatter) setHead(c *kv.Cell) {
	if string(c.Row) != string(f.last.Row) || string(c.Family) != string(f.last.Family) || f.head == nil {
		f.last.Row, f.last.Family = append(f.last.Row[:0], c.Row...), append(f.last.Family[:0], c.Family...)
		f.head = append(kv.AppendEscaped(f.head[:0], c.Row), '\t')
		f.head = append(kv.AppendEscaped(f.head, c.Family), '\t')
	}
}

func (f *Formatter) appendLine(dst []byte, c *kv.Cell) []byte {
	if c.Timestamp != f.last.Timestamp || c.Type != f.last.Type || f.tail == nil {
		f.last.Timestamp, f.last.Type = c.Timestamp, c.Type
		f.tail = append(strconv.AppendInt(append(f.tail[:0], '\t'), c.Timestamp, 10), '\t')
		f.tail = append(append(f.tail, c.Type.String()...), '\t')
	}
	dst = kv.AppendEscaped(append(dst, f.head...), c.Qualifier)
	dst = kv.AppendEscaped(append(dst, f.tail...), c.Value)
	if f.Meta {
		dst = appendMeta(dst, c)
	}
	return append(dst, '\n')
}

func appendMeta(dst []byte, c *kv.Cell) []byte {
	return AppendTags(append(strconv.AppendInt(append(dst, '\t'), c.SequenceID, 10), '\t'), c.Tags)
}

// AppendTags appends tags as TYPE:HEX,TYPE:HEX.
func AppendTags(dst []byte, tags kv.Tags) []byte {
	for tag, rest := tags.Cut(); tag != nil; tag, rest = rest.Cut() {
		dst = hex.AppendEncode(append(strconv.AppendUint(dst, uint64(tag[0]), 10), ':'), tag[1:])
		if len(rest) > 0 {
			dst = append(dst, ',')
		}
	}
	return dst
}

// A Writer writes whole lines, through a buffer. Its first error sticks.
type Writer struct {
	formatter Formatter
	dst       io.Writer
	buf       []byte
	err       error
}

const bufferSize = 64 << 10

// NewWriter returns a Writer, which must be flushed at the end. With meta it writes eight fields.
func NewWriter(dst io.Writer, meta bool) *Writer {
	return &Writer{formatter: Formatter{Meta: meta}, dst: dst}
}

// Write writes the line for a cell.
func (w *Writer) Write(c *kv.Cell) error {
	w.buf = w.formatter.Append(w.buf, c)
	return w.flushIfFull()
}

// Cells writes the lines for one or more cells of one row and family. With EndRow, it makes a Writer a
// scan.Visitor.
func (w *Writer) Cells(cells []kv.Cell) error {
	w.buf = w.formatter.AppendCells(w.buf, cells)
	return w.flushIfFull()
}

// EndRow writes nothing.
func (w *Writer) EndRow([]byte) error { return w.err }

func (w *Writer) flushIfFull() error {
	if len(w.buf) >= bufferSize {
		return w.Flush()
	}
	return w.err
}

// Flush writes what is in the buffer.
func (w *Writer) Flush() error {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.dst.Write(w.buf)
	}
	w.buf = w.buf[:0]
	return w.err
}
