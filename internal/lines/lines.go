// Package lines reads text files that hold one record a line, as editors save them.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A Reader passes over a byte order mark, the CR of a CRLF, and empty lines.
type Reader struct {
	scanner *bufio.Scanner
	name    string
	limit   int
	number  int64
	pending int // bytes that are known to hold no line end
}

// NewReader returns a Reader that refuses lines above a limit, and uses name in its errors.
func NewReader(r io.Reader, name string, limit int) *Reader {
	in := &Reader{scanner: bufio.NewScanner(r), name: name, limit: limit}
	in.scanner.Buffer(make([]byte, min(limit, 256<<10)), limit)
	in.scanner.Split(in.split)
	return in
}

// split is bufio.ScanLines, which alone would search all of a long line again after each read from a pipe.
func (r *Reader) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if r.pending == 0 || atEOF || bytes.IndexByte(data[r.pending:], '\n') >= 0 {
		advance, line, err = bufio.ScanLines(data, atEOF)
	}
	if r.pending = 0; advance == 0 {
		r.pending = len(data)
	}
	return advance, line, err
}

// Next returns the next line, which is valid until the next call. At the end it returns io.EOF.
func (r *Reader) Next() ([]byte, error) {
	// After a failed read, the scanner would still deliver the part of a line that it has.
	for r.scanner.Scan() && r.scanner.Err() == nil {
		line := r.scanner.Bytes()
		if r.number++; r.number == 1 {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
			if bytes.HasPrefix(line, []byte("\xFF\xFE")) || bytes.HasPrefix(line, []byte("\xFE\xFF")) {
				return nil, r.Locate(errors.New("the file is in UTF-16; save it as UTF-8"))
			}
		}
		if len(line) > 0 {
			return line, nil
		}
	}
	r.number++
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, r.Locate(fmt.Errorf("the line is longer than the limit of %d bytes", r.limit))
	case err != nil:
		return nil, r.Locate(err)
	}
	return nil, io.EOF
}

// Locate adds the file's name and the current line's number to an error.
func (r *Reader) Locate(err error) error { return fmt.Errorf("%s:%d: %w", r.name, r.number, err) }
