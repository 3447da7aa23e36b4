package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// MaxRecordSize is the most bytes that a record may have.
const MaxRecordSize = 64 << 20

// Errors of a Chunker.
var (
	ErrTooLong = fmt.Errorf("the record is longer than the limit of %d bytes, or has a quoted field that is never closed", MaxRecordSize)
	ErrUTF16   = errors.New("the file is in UTF-16; save it as UTF-8")
)

// A Chunker cuts a stream into chunks of whole records. It drops a UTF-8 byte order mark.
type Chunker struct {
	r       io.Reader
	dialect Dialect
	size    int
	rest    []byte // the start of the next chunk
	started bool
	err     error
}

// NewChunker returns a Chunker whose chunks have about that size, unless a record is larger.
func NewChunker(r io.Reader, d Dialect, size int) *Chunker {
	return &Chunker{r: r, dialect: d, size: max(size, 4)}
}

// Next returns the next chunk, in buf if that is large enough. At the end it returns io.EOF. A record
// that a failed read cuts short is never returned.
func (c *Chunker) Next(buf []byte) ([]byte, error) {
	buf, c.rest = append(buf[:0], c.rest...), c.rest[:0]
	for size := max(c.size, min(2*len(buf), MaxRecordSize+2)); ; size = min(2*size, MaxRecordSize+2) {
		if buf = c.fill(buf, size); !c.started {
			if bytes.HasPrefix(buf, []byte("\xFF\xFE")) || bytes.HasPrefix(buf, []byte("\xFE\xFF")) {
				buf, c.err = nil, ErrUTF16
			}
			buf, c.started = buf[:copy(buf, bytes.TrimPrefix(buf, []byte("\uFEFF")))], true
		}
		if errors.Is(c.err, io.EOF) && len(buf) > 0 {
			return buf, nil
		}
		if end := c.dialect.wholeRecords(buf); end > 0 {
			c.rest = append(c.rest, buf[end:]...)
			return buf[:end], nil
		}
		if c.err == nil && size > MaxRecordSize {
			c.err = ErrTooLong
		}
		if c.err != nil {
			return nil, c.err
		}
	}
}

// fill is not io.ReadFull, whose ErrUnexpectedEOF could not be told from that of a truncated gzip file.
func (c *Chunker) fill(buf []byte, size int) []byte {
	buf = slices.Grow(buf, max(0, size-len(buf)))
	for len(buf) < size && c.err == nil {
		var n int
		n, c.err = c.r.Read(buf[len(buf):size])
		buf = buf[:len(buf)+n]
	}
	return buf
}

// wholeRecords returns the length of the records in text that no further input can change.
func (d Dialect) wholeRecords(text []byte) int {
	text = bytes.TrimSuffix(text, []byte("\r")) // an LF may follow
	if !d.Quoted {
		return bytes.LastIndexAny(text, "\r\n") + 1
	}
	end := 0
	for outside, at := 0, 0; at <= len(text); at++ {
		at += index(text[at:], '"')
		if at < len(text) && at > 0 && text[at-1] != d.Separator && text[at-1] != '\n' && text[at-1] != '\r' {
			continue // this quote is data
		}
		for i := at; i > outside; i-- {
			if text[i-1] == '\n' || text[i-1] == '\r' {
				end = i
				break
			}
		}
		if at < len(text) {
			at, _ = closingQuote(text, at)
			outside = at
		}
	}
	return end
}
