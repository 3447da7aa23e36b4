package typed

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
)

// saltOf is Phoenix's: Java's hash of the signed bytes, modulo the buckets.
func saltOf(key []byte, buckets int) byte {
	hash := int32(1)
	for _, c := range key {
		hash = 31*hash + int32(int8(c))
	}
	bucket := hash % int32(buckets)
	return byte(max(bucket, -bucket))
}

// What ends a key part of varying width in Phoenix. A null is only the first of these.
var phoenixEnd, phoenixDescendingEnd = []byte{0}, []byte{0xFF}

// SplitKey appends the bytes of each of the key's parts.
func SplitKey(parts [][]byte, s *schema.Schema, row []byte) ([][]byte, error) {
	rest := row
	if s.Salt != 0 {
		if len(row) == 0 || s.Salt > 0 && row[0] != saltOf(row[1:], s.Salt) {
			return parts, fmt.Errorf("the row key does not start with Phoenix's salt for %d buckets", s.Salt)
		}
		rest = row[1:]
	}
	for i := range s.Key {
		f, last := &s.Key[i], i == len(s.Key)-1
		part, found := rest, true
		switch width := typeOf(f).Width(); {
		case width > 0 && width <= len(rest):
			part = rest[:width]
			rest, found = bytes.CutPrefix(rest[width:], f.Until)
		case width > 0:
			return parts, fmt.Errorf("%v: the row key has %d bytes left, but the type %v needs %d", f, len(rest), f.Type, width)
		case len(f.Until) > 0:
			part, rest, found = bytes.Cut(rest, f.Until)
		case s.Phoenix && f.Descending && !bytes.HasPrefix(rest, phoenixEnd):
			part, rest, _ = bytes.Cut(rest, phoenixDescendingEnd)
		case s.Phoenix && !last:
			part, rest, _ = bytes.Cut(rest, phoenixEnd)
		default:
			rest = nil
		}
		if !found {
			return parts, fmt.Errorf("%v: the row key has no %s after it", f, kv.Quote(f.Until))
		}
		parts = append(parts, part)
	}
	if len(rest) > 0 {
		return parts, fmt.Errorf("the row key has %s after its last part", kv.Quote(rest))
	}
	return parts, nil
}

// EncodeKey appends the row key for a value of each of its parts.
func (c *Codec) EncodeKey(dst []byte, s *schema.Schema, parts []record.Value) ([]byte, error) {
	saltAt := len(dst)
	if s.Salt < 0 {
		return dst, errors.New("the schema has a salt byte without its number of buckets, so it cannot make row keys")
	} else if s.Salt > 0 {
		dst = append(dst, 0)
	}
	start, end := len(dst), len(dst) // end leaves out Phoenix's nulls and separators at the end
	for i := range s.Key {
		if end-saltAt > kv.MaxRowLen { // padded parts could add up to gigabytes
			return dst, fmt.Errorf("the row key has at least %d bytes; the limit is %d", end-saltAt, kv.MaxRowLen)
		}
		f, partAt := &s.Key[i], len(dst)
		var present bool
		var err error
		if dst, present, err = c.Encode(dst, f, &parts[i]); err != nil {
			return dst, err
		}
		varies, size, separator := typeOf(f).Width() == 0, len(dst)-partAt, f.Until
		if !present && (!s.Phoenix || !varies) {
			return dst, fmt.Errorf("%v has no value", f)
		}
		if present {
			end = len(dst) + len(separator)
		}
		if s.Phoenix && varies && present && f.Descending {
			separator, end = phoenixDescendingEnd, end+1
		} else if s.Phoenix && varies && i < len(s.Key)-1 {
			separator = phoenixEnd
		}
		if dst = append(dst, separator...); varies && len(separator) > 0 && bytes.Index(dst[partAt:], separator) != size {
			return dst, &schema.ValueError{Field: f, Value: parts[i].AppendText(nil), Err: fmt.Errorf("it holds the separator %s", kv.Quote(separator))}
		}
	}
	if dst = dst[:end]; end == start {
		return dst, errors.New("the row key is empty")
	}
	if s.Salt > 0 {
		dst[saltAt] = saltOf(dst[start:], s.Salt)
	}
	return dst, nil
}
