package kv

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
)

// Order is the way that a file sorts its rows. Within a row, all orders sort by family and
// qualifier ascending, then by timestamp and type descending.
type Order uint8

// The orders.
const (
	// DefaultOrder compares rows as unsigned bytes.
	DefaultOrder Order = iota
	// MetaOrder is that of hbase:meta, whose rows are "table,start key,region id".
	MetaOrder
	// RootOrder is that of the -ROOT- table of HBase 0.94, whose rows are ".META.,meta row,region id".
	RootOrder
)

// String returns "default", "meta" or "root".
func (o Order) String() string { return [...]string{"default", "meta", "root"}[min(o, RootOrder)] }

// CompareRows returns a negative number if a sorts before b, 0 if they are equal, and a positive
// number otherwise.
func (o Order) CompareRows(a, b []byte) int {
	if o == DefaultOrder {
		return bytes.Compare(a, b)
	}
	return o.compareRegionNames(a, b)
}

// compareRegionNames cuts both names at their first and last commas, and compares part by part.
func (o Order) compareRegionNames(a, b []byte) int {
	comma := []byte{','}
	tableA, restA, _ := bytes.Cut(a, comma)
	tableB, restB, _ := bytes.Cut(b, comma)
	startA, idA := cutLastComma(restA)
	startB, idB := cutLastComma(restB)
	// Names with equal parts can still differ in how many commas they have.
	return cmp.Or(bytes.Compare(tableA, tableB), (o-1).CompareRows(startA, startB), bytes.Compare(idA, idB), len(a)-len(b))
}

func cutLastComma(b []byte) (before, after []byte) {
	if i := bytes.LastIndexByte(b, ','); i >= 0 {
		return b[:i], b[i+1:]
	}
	return b, nil
}

// Successor returns the row that comes right after the given one.
func (o Order) Successor(row []byte) []byte {
	next := byte(0)
	if o != DefaultOrder && bytes.Count(row, []byte{','}) < 2 {
		next = ','
	}
	return append(row[:len(row):len(row)], next)
}

// Compare is like CompareRows, for whole keys.
func (o Order) Compare(a, b *Key) int {
	if c := o.CompareRows(a.Row, b.Row); c != 0 {
		return c
	}
	return CompareInRow(a, b)
}

// CompareCells is like Compare, but of two cells with equal keys it puts the one with the higher
// sequence id first.
func (o Order) CompareCells(a, b *Cell) int {
	if c := o.Compare(&a.Key, &b.Key); c != 0 {
		return c
	}
	return cmp.Compare(b.SequenceID, a.SequenceID)
}

// CompareInRow compares two keys that are known to have the same row.
func CompareInRow(a, b *Key) int {
	if lastA, lastB := a.isLastOnRow(), b.isLastOnRow(); lastA != lastB {
		if lastA {
			return 1
		}
		return -1
	}
	if c := bytes.Compare(a.Family, b.Family); c != 0 {
		return c
	}
	return CompareInFamily(a, b)
}

// CompareInFamily compares the keys of two cells that are known to have the same row and family.
func CompareInFamily(a, b *Key) int {
	qa, qb := a.Qualifier, b.Qualifier
	if n := SharedPrefix(qa, qb); n < len(qa) && n < len(qb) {
		return int(qa[n]) - int(qb[n])
	}
	switch {
	case len(qa) != len(qb):
		return len(qa) - len(qb)
	case a.Timestamp != b.Timestamp:
		return cmp.Compare(b.Timestamp, a.Timestamp)
	}
	return int(b.Type) - int(a.Type)
}

// SharedPrefix returns the number of leading bytes that a and b have in common.
func SharedPrefix(a, b []byte) int {
	n := min(len(a), len(b))
	a, b = a[:n], b[:n]
	i := 0
	for ; i+8 <= n; i += 8 {
		if diff := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); diff != 0 {
			return i + bits.TrailingZeros64(diff)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}

// SameMemory is a quick way to know that two parts of cells are equal; false proves nothing. Under DIFF
// and FAST_DIFF it holds for the rows of neighbouring cells.
func SameMemory(a, b []byte) bool { return len(a) == len(b) && len(a) > 0 && &a[0] == &b[0] }

// Abbreviate returns the first eight bytes of b, padded with zeros, as a number. If two
// abbreviations differ, they compare as the byte strings do.
func Abbreviate(b []byte) uint64 {
	if len(b) >= 8 {
		return binary.BigEndian.Uint64(b)
	}
	var n uint64
	for i, c := range b {
		n |= uint64(c) << (56 - 8*uint(i))
	}
	return n
}
