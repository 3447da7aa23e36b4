// Package csv reads CSV and TSV on many cores: a Chunker cuts a stream between records, and a Scanner
// splits one chunk into fields, without copying them.
//
// A record ends at LF, CRLF or a lone CR, as in Hadoop. Bytes pass unchanged, valid UTF-8 or not.
package csv

import (
	"bytes"
	"errors"
	"slices"
)

// A Dialect says how fields are set apart.
type Dialect struct {
	Separator byte
	// Quoted lets a field be in double quotes, within which separators and line breaks are data and a
	// quote is doubled, as in RFC 4180. A quote inside a field that does not start with one is data.
	Quoted bool
}

// The faults of a quoted field.
var (
	ErrUnclosedQuote = errors.New("a quoted field is never closed")
	ErrAfterQuote    = errors.New(`text follows the closing quote of a field; a quote within quotes is written as ""`)
)

// A Record is one line, or several if a field holds line breaks.
type Record struct {
	Fields [][]byte // none is nil
	Text   []byte   // as it is in the input, with its line ending
	Line   int64    // the number of lines before it in the chunk
	Err    error    // if it is set, the fields are not to be trusted

	quoted []int // indexes of Fields
}

// IsQuoted reports whether field i was in quotes, which set a value apart from a null.
func (r *Record) IsQuoted(i int) bool {
	_, found := slices.BinarySearch(r.quoted, i)
	return found
}

// A Scanner gives the records of a chunk. An empty line is a record of one empty field.
type Scanner struct {
	dialect Dialect
	rest    []byte
	lines   int64
	// The distances to the next CR and quote, or past the end. Most chunks have neither.
	toCR, toQuote int
	record        Record
	unquoted      []byte
}

// Reset starts on a chunk.
func (s *Scanner) Reset(d Dialect, chunk []byte) {
	s.dialect, s.rest, s.lines, s.toCR, s.toQuote = d, chunk, 0, -1, -1
	if !d.Quoted {
		s.toQuote = len(chunk)
	}
}

// Rest returns what has not been scanned.
func (s *Scanner) Rest() []byte { return s.rest }

// Lines returns the number of lines scanned.
func (s *Scanner) Lines() int64 { return s.lines }

// index returns len(b) if c is not there.
func index(b []byte, c byte) int {
	if i := bytes.IndexByte(b, c); i >= 0 {
		return i
	}
	return len(b)
}

// lineEnd returns the place of the first line ending at or after from.
func (s *Scanner) lineEnd(from int) int {
	if s.toCR < from {
		s.toCR = from + index(s.rest[from:], '\r')
	}
	return from + index(s.rest[from:s.toCR], '\n')
}

// Next returns the next record, which is on loan until the next call, or nil at the end.
func (s *Scanner) Next() *Record {
	if len(s.rest) == 0 {
		return nil
	}
	r := &s.record
	r.Line, r.Err, r.quoted = s.lines, nil, r.quoted[:0]
	if s.toQuote < 0 {
		s.toQuote = index(s.rest, '"')
	}
	end := s.lineEnd(0)
	if s.toQuote < end {
		end = s.splitQuoted(end)
	} else {
		r.Fields = split(r.Fields[:0], s.rest[:end], s.dialect.Separator)
	}
	if end+1 < len(s.rest) && s.rest[end] == '\r' && s.rest[end+1] == '\n' {
		end++
	}
	end = min(end+1, len(s.rest))
	r.Text, s.rest = s.rest[:end], s.rest[end:]
	s.lines, s.toCR, s.toQuote = s.lines+1, s.toCR-end, s.toQuote-end
	return r
}

// MaxFields is the number of fields after which the rest of a line is not split.
const MaxFields = 1 << 16

func split(fields [][]byte, line []byte, separator byte) [][]byte {
	for len(fields) < MaxFields {
		i := bytes.IndexByte(line, separator)
		if i < 0 {
			break
		}
		fields, line = append(fields, line[:i]), line[i+1:]
	}
	return append(fields, line)
}

// splitQuoted takes the end of the record's first line, and returns that of its last.
func (s *Scanner) splitQuoted(end int) int {
	r, text := &s.record, s.rest
	r.Fields, s.unquoted = r.Fields[:0], s.unquoted[:0]
	for at := 0; ; at++ {
		var field []byte
		quoted := at < end && text[at] == '"'
		if quoted {
			closing, doubled := closingQuote(text, at)
			if closing == len(text) {
				r.Err = ErrUnclosedQuote
				return closing
			}
			if field, at = text[at+1:closing], closing+1; closing > end {
				s.lines += int64(bytes.Count(field, []byte("\n")) + bytes.Count(field, []byte("\r")) - bytes.Count(field, []byte("\r\n")))
				end = s.lineEnd(at)
			}
			if doubled {
				field = s.unquote(field)
			}
			if len(r.Fields) <= MaxFields {
				r.quoted = append(r.quoted, len(r.Fields))
			}
		}
		length := 0
		if at < end && text[at] != s.dialect.Separator {
			length = index(text[at:end], s.dialect.Separator)
		}
		if !quoted {
			field = text[at : at+length]
		} else if length > 0 {
			r.Err = ErrAfterQuote
		}
		if len(r.Fields) <= MaxFields {
			r.Fields = append(r.Fields, field)
		}
		if at += length; at == end {
			return end
		}
	}
}

// closingQuote returns len(text) if the field that opens there does not close.
func closingQuote(text []byte, opening int) (closing int, doubled bool) {
	for at := opening + 1; ; at, doubled = at+2, true {
		if at += index(text[at:], '"'); at+1 >= len(text) || text[at+1] != '"' {
			return at, doubled
		}
	}
}

func (s *Scanner) unquote(field []byte) []byte {
	start := len(s.unquoted)
	for len(field) > 0 {
		end := min(index(field, '"')+1, len(field))
		s.unquoted, field = append(s.unquoted, field[:end]...), field[min(end+1, len(field)):]
	}
	return s.unquoted[start:]
}
