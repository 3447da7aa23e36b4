// Package wire reads and writes the primitives of Hadoop's and HBase's binary formats.
package wire

import (
	"encoding/binary"
	"math/bits"
)

// VLongLen returns the number of bytes that AppendVLong uses for v.
func VLongLen(v int64) int {
	if v >= -112 && v <= 127 {
		return 1
	}
	return 1 + (bits.Len64(uint64(v^v>>63))+7)/8
}

// AppendVLong appends v as Hadoop's variable-length integer, which is not protobuf's: a small
// value is one byte, and any other is a marker followed by big-endian bytes.
func AppendVLong(dst []byte, v int64) []byte {
	n := VLongLen(v) - 1
	if n == 0 {
		return append(dst, byte(v))
	}
	marker := 0x90 - n
	if v < 0 {
		v, marker = ^v, 0x88-n
	}
	dst = append(dst, byte(marker))
	for n--; n >= 0; n-- {
		dst = append(dst, byte(v>>(8*n)))
	}
	return dst
}

// VLong decodes what AppendVLong wrote. It returns the number of bytes used, or 0 if b is too short.
func VLong(b []byte) (v int64, n int) {
	if len(b) == 0 {
		return 0, 0
	}
	marker := b[0]
	if int8(marker) >= -112 {
		return int64(int8(marker)), 1
	}
	n = 9 - int(marker&7)
	if n > len(b) {
		return 0, 0
	}
	for _, c := range b[1:n] {
		v = v<<8 | int64(c)
	}
	if marker < 0x88 {
		v = ^v
	}
	return v, n
}

// AppendVBytes appends b after its length as a vlong.
func AppendVBytes(dst, b []byte) []byte { return append(AppendVLong(dst, int64(len(b))), b...) }

// Int32 returns v as 4 big-endian bytes.
func Int32(v int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(v)) }

// Int64 returns v as 8 big-endian bytes.
func Int64(v int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(v)) }

// Bool returns v as HBase stores it.
func Bool(v bool) []byte {
	if v {
		return []byte{0xFF}
	}
	return []byte{0}
}

// A Reader takes fields from the front of a byte string. Once a field does not fit, it and all
// later ones read as zero, and Failed reports true.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader returns a Reader of b.
func NewReader(b []byte) *Reader { return &Reader{rest: b} }

// Failed reports whether any field ran past the end.
func (r *Reader) Failed() bool { return r.failed }

// Rest returns the bytes not yet read.
func (r *Reader) Rest() []byte { return r.rest }

// Bytes returns the next n bytes, without copying them.
func (r *Reader) Bytes(n int64) []byte {
	if n < 0 || n > int64(len(r.rest)) {
		r.rest, r.failed = nil, true
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Int32 reads a big-endian signed number of 4 bytes.
func (r *Reader) Int32() int {
	if b := r.Bytes(4); b != nil {
		return int(int32(binary.BigEndian.Uint32(b)))
	}
	return 0
}

// Int64 reads a big-endian signed number of 8 bytes.
func (r *Reader) Int64() int64 {
	if b := r.Bytes(8); b != nil {
		return int64(binary.BigEndian.Uint64(b))
	}
	return 0
}

// VLong reads Hadoop's variable-length integer.
func (r *Reader) VLong() int64 {
	v, n := VLong(r.rest)
	r.skipVarint(n)
	return v
}

// Uvarint reads protobuf's variable-length integer.
func (r *Reader) Uvarint() int64 {
	v, n := binary.Uvarint(r.rest)
	r.skipVarint(n)
	return int64(v)
}

func (r *Reader) skipVarint(n int) {
	if n <= 0 {
		n = -1
	}
	r.Bytes(int64(n))
}

// VBytes reads a byte string after its length as a vlong.
func (r *Reader) VBytes() []byte { return r.Bytes(r.VLong()) }

// Delimited reads a byte string after its length as a uvarint.
func (r *Reader) Delimited() []byte { return r.Bytes(r.Uvarint()) }
