package celltext

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/gohfile/go-hfile/internal/lines"
	"github.com/gohfile/go-hfile/kv"
)

// MaxLineLen is the limit on one line, in bytes.
const MaxLineLen = 256 << 20

// A Reader parses lines of six or eight fields. It passes over a byte order mark, the CR of a CRLF,
// and lines that are blank.
type Reader struct {
	lines   *lines.Reader
	cell    kv.Cell
	scratch []byte
	// The text of the last timestamp and type, which usually repeat.
	timestamp, typeName []byte
}

// NewReader returns a Reader that calls its input name in errors.
func NewReader(r io.Reader, name string) *Reader {
	return &Reader{lines: lines.NewReader(r, name, MaxLineLen)}
}

// Read returns the next cell, which is valid until the next call. At the end it returns io.EOF.
func (r *Reader) Read() (*kv.Cell, error) {
	for {
		line, err := r.lines.Next()
		if err != nil {
			return nil, err
		}
		if err = r.parse(line); err == nil {
			return &r.cell, nil
		}
		if len(bytes.TrimSpace(line)) > 0 {
			return nil, r.Locate(err)
		}
	}
}

// Locate adds the input's name and the number of the last line read to an error.
func (r *Reader) Locate(err error) error { return r.lines.Locate(err) }

const (
	rowField = iota
	familyField
	qualifierField
	timestampField
	typeField
	valueField
	sequenceIDField
	tagsField
	fieldCount
)

func (r *Reader) parse(line []byte) (err error) {
	var fields [fieldCount][]byte
	n := 0
	for field := range bytes.SplitSeq(line, []byte{'\t'}) {
		fields[min(n, tagsField)] = field
		n++
	}
	if n != valueField+1 && n != fieldCount {
		if bytes.IndexByte(line, '\r') >= 0 {
			return errors.New("a lone CR does not end a line; save the file with LF or CRLF")
		}
		return fmt.Errorf("a line needs 6 fields separated by tabs (row, family, qualifier, timestamp, type, value), "+
			"or 8 with sequence id and tags, but this one has %d", n)
	}
	if err := r.parseVersion(fields[timestampField], fields[typeField]); err != nil {
		return err
	}
	c := &r.cell
	c.Row, c.Family, c.Qualifier, c.Value = fields[rowField], fields[familyField], fields[qualifierField], fields[valueField]
	if bytes.IndexByte(line, '\\') >= 0 {
		if err := r.unescape(); err != nil {
			return err
		}
	}
	if c.SequenceID, c.Tags = 0, c.Tags[:0]; n < fieldCount {
		return nil
	}
	if c.SequenceID, err = strconv.ParseInt(string(fields[sequenceIDField]), 10, 64); err != nil {
		return fmt.Errorf("the sequence id %s is not a whole number of 64 bits", kv.Quote(fields[sequenceIDField]))
	}
	c.Tags, err = ParseTags(c.Tags, fields[tagsField])
	return err
}

func (r *Reader) parseVersion(timestamp, typeName []byte) error {
	if !bytes.Equal(timestamp, r.timestamp) || len(timestamp) == 0 {
		n, err := strconv.ParseInt(string(timestamp), 10, 64)
		if err != nil {
			if bytes.EqualFold(timestamp, []byte("timestamp")) {
				return errors.New("this line is a header, and cells text has none; remove it")
			}
			return fmt.Errorf("the timestamp %s is not a whole number of 64 bits, such as milliseconds since 1970", kv.Quote(timestamp))
		}
		r.cell.Timestamp, r.timestamp = n, append(r.timestamp[:0], timestamp...)
	}
	if !bytes.Equal(typeName, r.typeName) || len(typeName) == 0 {
		t, err := kv.ParseType(string(typeName))
		if err != nil {
			return err
		}
		r.cell.Type, r.typeName = t, append(r.typeName[:0], typeName...)
	}
	return nil
}

func (r *Reader) unescape() (err error) {
	c := &r.cell
	r.scratch = r.scratch[:0]
	for i, part := range [...]*[]byte{&c.Row, &c.Family, &c.Qualifier, &c.Value} {
		start := len(r.scratch)
		if r.scratch, err = kv.AppendUnescaped(r.scratch, *part); err != nil {
			return fmt.Errorf("in the %s, %w", [...]string{"row", "family", "qualifier", "value"}[i], err)
		}
		*part = r.scratch[start:]
	}
	return nil
}

// ParseTags reverses AppendTags, and appends to dst.
func ParseTags(dst kv.Tags, text []byte) (kv.Tags, error) {
	if len(text) == 0 {
		return dst, nil
	}
	var buf [64]byte
	for tag := range bytes.SplitSeq(text, []byte{','}) {
		number, digits, found := bytes.Cut(tag, []byte{':'})
		tagType, typeErr := strconv.ParseUint(string(number), 10, 8)
		value, err := hex.AppendDecode(buf[:0], digits)
		if !found || typeErr != nil || err != nil {
			return dst, fmt.Errorf("the tag %s is not TYPE:HEX, with a type from 0 to 255", kv.Quote(tag))
		}
		if dst, err = dst.Append(kv.TagType(tagType), value); err != nil {
			return dst, err
		}
	}
	return dst, nil
}
