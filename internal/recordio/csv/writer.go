package csv

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/kv"
)

// WriterOptions says how text that a spreadsheet would run is written.
type WriterOptions struct {
	// Verbatim leaves such text as it is. Otherwise it gets an apostrophe in front, and a binary value has its
	// first byte escaped.
	Verbatim bool
	// EscapedCount, if it is set, is increased for each value that is escaped.
	EscapedCount *atomic.Int64
}

// NewWriter starts a file of RFC 4180 with a header, and with LF between its lines. A null is an empty
// field, and an empty value is "". Binary values have the escapes of cells text.
func NewWriter(w io.Writer, fields []record.Field, o WriterOptions) record.Writer {
	var header []byte
	for _, field := range fields {
		name := []byte(field.Name)
		header = append(appendText(header, name, !o.Verbatim && needsEscape(name)), ',')
	}
	header[len(header)-1] = '\n'
	return record.NewStream(w, header, nil, func() record.AppendFunc {
		return (&appender{options: o, header: header, columns: make([]column, len(fields))}).append
	})
}

// Where a spreadsheet splits at semicolons, an unquoted one could start a formula in the middle of a field.
const needQuotes = ",;\"\t\r\n"

func appendText(dst, text []byte, escape bool) []byte {
	quote := len(text) == 0 || bytes.ContainsAny(text, needQuotes)
	if quote {
		dst = append(dst, '"')
	}
	if escape {
		dst = append(dst, '\'')
	}
	if !quote {
		return append(dst, text...)
	}
	for piece := range bytes.SplitSeq(text, []byte{'"'}) {
		dst = append(append(dst, piece...), '"', '"')
	}
	return dst[:len(dst)-1]
}

type appender struct {
	options      WriterOptions
	escapedCount int64 // in the current batch
	header       []byte
	columns      []column
	scratch      []byte
}

type column struct {
	nulls record.NullCursor
	plain bool // text that needs no escapes and no quotes, as one look at the whole batch shows
	last  record.TextMemo
}

func (a *appender) append(dst []byte, b *record.Batch) ([]byte, error) {
	for f := range a.columns {
		v, c := &b.Vectors[f], &a.columns[f]
		c.nulls, c.plain = v.Nulls, v.Kind >= record.Text && kv.IsPlain(v.Data)
		for i := 0; c.plain && needQuotes[i] >= ' '; i++ {
			c.plain = bytes.IndexByte(v.Data, needQuotes[i]) < 0
		}
	}
	for i := range b.Len {
		start := len(dst)
		for f := range a.columns {
			switch v, c := &b.Vectors[f], &a.columns[f]; {
			case c.nulls.IsNull(i):
			case !v.HasBytes():
				dst = record.AppendShort(dst, c.last.Text(v, i))
			default:
				if text := v.Bytes(i); v.Kind == record.Decimal || c.plain && len(text) > 0 && !startsFormula[text[0]] && text[0] != '\'' {
					dst = record.AppendShort(dst, text)
				} else {
					dst = a.appendString(dst, text, v.Kind)
				}
			}
			dst = append(dst, ',')
		}
		if dst[len(dst)-1] = '\n'; string(dst[start:]) == string(a.header) && a.header[0] != '"' { // quotes show that it is data
			end := bytes.IndexAny(a.header, ",\n")
			dst = fmt.Appendf(dst[:start], `"%s"%s`, a.header[:end], a.header[end:])
		}
	}
	if a.options.EscapedCount != nil {
		a.options.EscapedCount.Add(a.escapedCount)
	}
	a.escapedCount = 0
	return dst, nil
}

func (a *appender) appendString(dst, text []byte, kind record.Kind) []byte {
	escape := !a.options.Verbatim && needsEscape(text)
	if escape {
		a.escapedCount++
	}
	if kind != record.Binary {
		return appendText(dst, text, escape)
	}
	a.scratch = a.scratch[:0]
	if escape {
		const digits = "0123456789ABCDEF"
		a.scratch, text = append(a.scratch, '\\', 'x', digits[text[0]>>4], digits[text[0]&15]), text[1:]
	}
	a.scratch = kv.AppendEscaped(a.scratch, text)
	return appendText(dst, a.scratch, false)
}
