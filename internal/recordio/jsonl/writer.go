// Package jsonl reads and writes JSON Lines: one object for each record, on a line of its own.
//
// Binary values are strings in the escapes of cells text, times are strings in RFC 3339, and so are the
// floats "NaN", "Infinity" and "-Infinity". Integers and decimals are numbers with all their digits.
package jsonl

import (
	"bytes"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/kv"
)

// NewWriter starts a file.
func NewWriter(w io.Writer, fields []record.Field) (record.Writer, error) {
	labels := make([][]byte, len(fields))
	for i, field := range fields {
		label, err := jsontext.AppendQuote([]byte{','}, field.Name)
		if err != nil {
			return nil, err
		}
		labels[i] = slices.Grow(append(label, ':'), 32) // room for AppendShort
	}
	labels[0][0] = '{'
	return record.NewStream(w, nil, nil, func() record.AppendFunc {
		return (&appender{labels: labels, columns: make([]column, len(fields))}).append
	}), nil
}

// AppendLine appends one record. Text that is not UTF-8 gets the escapes of a binary value.
func AppendLine(dst []byte, names []string, values []record.Value) []byte {
	var a appender
	for i, v := range values {
		if v.Kind >= record.Text && !utf8.Valid(v.Bytes) {
			v.Kind = record.Binary
		}
		dst, _ = jsontext.AppendQuote(append(dst, "{,"[min(i, 1)]), names[i]) // only invalid UTF-8 fails
		dst, _ = a.appendValue(append(dst, ':'), v)
	}
	return append(dst, '}', '\n')
}

type appender struct {
	labels  [][]byte
	columns []column
	scratch []byte
}

type column struct {
	nulls record.NullCursor
	plain bool // strings that need no escapes, as one look at the whole batch shows
	last  record.TextMemo
}

func (a *appender) append(dst []byte, b *record.Batch) (_ []byte, err error) {
	for f := range a.columns {
		v, c := &b.Vectors[f], &a.columns[f]
		c.nulls, c.plain = v.Nulls, v.Kind >= record.Text && kv.IsPlain(v.Data) && bytes.IndexByte(v.Data, '"') < 0
	}
	for i := range b.Len {
		for f := range a.columns {
			v, c := &b.Vectors[f], &a.columns[f]
			switch dst = record.AppendShort(dst, a.labels[f]); {
			case c.nulls.IsNull(i):
				dst = append(dst, "null"...)
			case c.plain:
				dst = append(record.AppendShort(append(dst, '"'), v.Bytes(i)), '"')
			case v.Kind == record.Int:
				dst = record.AppendShort(dst, c.last.Text(v, i))
			default:
				if dst, err = a.appendValue(dst, v.Value(i)); err != nil {
					return dst, err
				}
			}
		}
		dst = append(dst, '}', '\n')
	}
	return dst, nil
}

func (a *appender) appendValue(dst []byte, v record.Value) ([]byte, error) {
	switch {
	case v.Kind == record.Null:
		return append(dst, "null"...), nil
	case v.Kind == record.Text || v.Kind == record.Literal:
		return jsontext.AppendQuote(dst, v.Bytes)
	case v.Kind == record.Binary || v.Kind == record.Time || v.Kind == record.Float && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		a.scratch = v.AppendText(a.scratch[:0])
		return jsontext.AppendQuote(dst, a.scratch)
	}
	return v.AppendText(dst), nil
}
