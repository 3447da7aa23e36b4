// Package bloom builds and probes the Bloom filters of an HFile, bit for bit as HBase does.
//
// A filter is a list of chunks, each a plain bit array for one run of consecutive keys. This
// package knows the keys, the bits and the filter's header. Package hfile stores the chunks and
// finds the right one, so a program needs only [Options] and [Type].
package bloom

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/gohfile/go-hfile/internal/enum"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// Type says which part of a cell's key a filter holds.
type Type uint8

// The types of filter. Row is HBase's default.
const (
	Row       Type = iota
	None           // no filter
	RowCol         // row and qualifier
	RowPrefix      // a fixed number of leading bytes of the row
)

var typeNames = enum.Names[Type]{Kind: "Bloom filter type", List: []string{"ROW", "NONE", "ROWCOL", "ROWPREFIX_FIXED_LENGTH"}}

// String returns HBase's name for the type.
func (t Type) String() string { return typeNames.String(t) }

// ParseType returns the type of that name, in any letter case.
func ParseType(name string) (Type, error) { return typeNames.Parse(name) }

// AppendKey appends what a filter of this type holds for a column. Only RowPrefix uses
// prefixLen, and only RowCol the qualifier.
func (t Type) AppendKey(dst, row, qualifier []byte, prefixLen int) []byte {
	switch t {
	case RowCol:
		column := kv.FirstOnColumn(row, nil, qualifier)
		return column.AppendFlat(dst)
	case RowPrefix:
		return append(dst, row[:min(len(row), prefixLen)]...)
	default:
		return append(dst, row...)
	}
}

// A Header describes a filter. In a file, the index of the chunks follows it.
type Header struct {
	Bytes     int64 // in all chunks
	HashCount int   // bits set for each key
	Hash      Hash
	Keys      int64 // added
	MaxKeys   int64 // that would fit at the intended error rate
	Chunks    int
	// Comparator names the Java class that orders the keys. It is empty for raw bytes.
	Comparator string
}

const (
	headerVersion = 3
	// maxHashCount is far above what any error rate calls for, and bounds the time of a probe.
	maxHashCount = 1024
)

// ParseHeader decodes the start of a Bloom meta block, and returns the rest. A kind of filter that
// this package does not know gives an error that wraps errors.ErrUnsupported.
func ParseHeader(b []byte) (Header, []byte, error) {
	r := wire.NewReader(b)
	if version := r.Int32(); version != headerVersion && !r.Failed() {
		return Header{}, nil, fmt.Errorf("%w: Bloom filter version %d", errors.ErrUnsupported, version)
	}
	h := Header{Bytes: r.Int64(), HashCount: r.Int32()}
	hashID := r.Int32()
	h.Keys, h.MaxKeys, h.Chunks, h.Comparator = r.Int64(), r.Int64(), r.Int32(), string(r.VBytes())
	switch {
	case r.Failed():
		return Header{}, nil, errors.New("the Bloom filter's header is cut short")
	case hashID < 0 || hashID >= len(hashByID):
		return Header{}, nil, fmt.Errorf("%w: Bloom hash %d", errors.ErrUnsupported, hashID)
	case h.HashCount > maxHashCount:
		return Header{}, nil, fmt.Errorf("the Bloom filter claims %d hashes a key; the limit is %d", h.HashCount, maxHashCount)
	case h.HashCount < 1 || h.Chunks < 0:
		return Header{}, nil, fmt.Errorf("the Bloom filter claims %d hashes a key and %d chunks", h.HashCount, h.Chunks)
	}
	h.Hash = hashByID[hashID]
	return h, r.Rest(), nil
}

// Append appends h as ParseHeader reads it.
func (h *Header) Append(dst []byte) []byte {
	be := binary.BigEndian
	dst = be.AppendUint64(be.AppendUint32(dst, headerVersion), uint64(h.Bytes))
	dst = be.AppendUint32(be.AppendUint32(dst, uint32(h.HashCount)), uint32(slices.Index(hashByID, h.Hash)))
	dst = be.AppendUint64(be.AppendUint64(dst, uint64(h.Keys)), uint64(h.MaxKeys))
	return wire.AppendVBytes(be.AppendUint32(dst, uint32(h.Chunks)), []byte(h.Comparator))
}

// MayContain reports whether a key may have been added to a chunk of this filter.
func (h *Header) MayContain(chunk, key []byte) bool {
	if len(chunk) == 0 {
		return true
	}
	x, step := h.Hash.pair(key)
	for range h.HashCount {
		p := position(x, chunk)
		if chunk[p/8]&(1<<(p%8)) == 0 {
			return false
		}
		x += step
	}
	return true
}

func (h *Header) add(chunk, key []byte) {
	x, step := h.Hash.pair(key)
	for range h.HashCount {
		p := position(x, chunk)
		chunk[p/8] |= 1 << (p % 8)
		x += step
	}
}

// position maps a hash to a bit. Java takes the hash as a signed number, and drops its sign.
func position(x uint32, chunk []byte) uint64 {
	sign := uint32(int32(x) >> 31)
	magnitude, size := uint64((x^sign)-sign), 8*uint64(len(chunk))
	if size&(size-1) == 0 { // the usual case, and much cheaper than a division
		return magnitude & (size - 1)
	}
	return magnitude % size
}
