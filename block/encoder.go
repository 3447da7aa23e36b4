package block

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// An Encoder builds the payloads of a file's data blocks, one after another, making the same
// choices as HBase. It trusts that the cells are valid, in order and of one family.
type Encoder struct {
	layout Layout
	delta  bool

	buf       []byte
	cellsAt   int // where in buf the cells start, after the encoding's own header
	unencoded int
	rows      []uint32 // for RowIndexV1
	tags      tagDictionary

	last      kv.Key
	head      []byte // the flat form of last, up to its qualifier
	qualifier []byte // holds that of last, where buf does not
	lastValue span
}

// NewEncoder returns an Encoder for a valid layout.
func NewEncoder(l Layout) *Encoder {
	return &Encoder{layout: l, delta: l.Encoding.IsDelta(), head: make([]byte, 0, shortHead)}
}

// Start begins a payload at the end of buf.
func (e *Encoder) Start(buf []byte) {
	if e.layout.Encoding != NoEncoding {
		buf = binary.BigEndian.AppendUint16(buf, encodingIDs[e.layout.Encoding])
	}
	if e.layout.Encoding.IsDelta() {
		buf = append(buf, 0, 0, 0, 0) // for the unencoded size
	}
	e.buf, e.cellsAt, e.unencoded, e.rows = buf, len(buf), 0, e.rows[:0]
	e.tags.reset()
}

// Finish returns the buffer given to Start, with the payload appended.
func (e *Encoder) Finish() []byte {
	be, buf := binary.BigEndian, e.buf
	if e.layout.Encoding.IsDelta() {
		be.PutUint32(buf[e.cellsAt-4:], uint32(e.unencoded))
	} else if e.layout.Encoding == RowIndexV1 {
		buf = be.AppendUint32(buf, uint32(len(e.rows)))
		for _, offset := range e.rows {
			buf = be.AppendUint32(buf, offset)
		}
		buf = be.AppendUint32(buf, uint32(e.unencoded))
	}
	e.qualifier = append(e.qualifier[:0], e.last.Qualifier...)
	e.buf, e.last.Qualifier = nil, e.qualifier
	return buf
}

// Sizes returns the two measures by which HBase decides that a block is full.
func (e *Encoder) Sizes() (encoded, unencoded int) {
	return len(e.buf) - e.cellsAt + 4*len(e.rows), e.unencoded
}

// Reserve makes room for a cell of that size in a payload that may grow up to MaxSize. It takes larger
// steps than append, whose copies of a large payload add up to five times its size.
func (e *Encoder) Reserve(size int) {
	const overhead = 64 // of a cell, in any layout
	if need := len(e.buf) + size + overhead; need > cap(e.buf) {
		e.buf = append(make([]byte, 0, max(need, min(3*len(e.buf), MaxSize))), e.buf...)
	}
}

// Last returns the key of the cell added last, to this payload or an earlier one.
func (e *Encoder) Last() *kv.Key { return &e.last }

// NewRow tells Add, in place of a number of shared bytes, that a cell starts a row.
const NewRow = -1

// Add appends a cell. The caller, having checked the order, knows how it relates to Last: shared is
// NewRow, or else the number of leading bytes that their qualifiers have in common.
func (e *Encoder) Add(c *kv.Cell, shared int) {
	var buf []byte
	if e.delta {
		buf = e.appendDelta(c, shared)
	} else {
		buf = e.appendPlain(c, shared == NewRow)
	}
	if e.layout.Tags {
		buf = e.appendTags(buf, c.Tags)
		e.unencoded += 2 + len(c.Tags)
	}
	if e.layout.SequenceIDs {
		start := len(buf)
		if uint64(c.SequenceID) < 0x80 {
			buf = append(buf, byte(c.SequenceID))
		} else {
			buf = wire.AppendVLong(buf, c.SequenceID)
		}
		e.unencoded += len(buf) - start
	}
	e.buf, e.last.Timestamp, e.last.Type = buf, c.Timestamp, c.Type
}

// shortHead is the size up to which a head is copied whole, without a call.
const shortHead = 32

func (e *Encoder) setRow(c *kv.Cell) {
	head := append(binary.BigEndian.AppendUint16(e.head[:0], uint16(len(c.Row))), c.Row...)
	e.head = append(append(head, byte(len(c.Family))), c.Family...)
	e.last.Row, e.last.Family = e.head[2:len(head)], e.head[len(head)+1:]
}

func (e *Encoder) appendPlain(c *kv.Cell, newRow bool) []byte {
	if newRow {
		e.setRow(c)
	}
	if (newRow || e.unencoded == 0) && e.layout.Encoding == RowIndexV1 {
		e.rows = append(e.rows, uint32(e.unencoded))
	}
	keyLen := len(e.head) + len(c.Qualifier) + 9
	start, size := len(e.buf), 8+keyLen+len(c.Value)
	e.unencoded += size
	buf := slices.Grow(e.buf, size+shortHead)
	out := buf[start:cap(buf)]
	binary.BigEndian.PutUint64(out, uint64(keyLen)<<32|uint64(len(c.Value)))
	if len(e.head) <= shortHead {
		head := [shortHead]byte(e.head[:shortHead])
		*(*[shortHead]byte)(out[8:]) = head
	} else {
		copy(out[8:], e.head)
	}
	out = out[8+len(e.head):]
	e.last.Qualifier = out[:copy(out, c.Qualifier)] // until Finish
	out = out[len(c.Qualifier):]
	binary.BigEndian.PutUint64(out, uint64(c.Timestamp))
	out[8] = byte(c.Type)
	copy(out[9:], c.Value)
	return buf[:start+size]
}

func (e *Encoder) appendDelta(c *kv.Cell, shared int) (buf []byte) {
	// common counts the leading bytes of the flat key that HBase takes from the previous key.
	first, lastKeyLen, common := e.unencoded == 0, len(e.head)+len(e.last.Qualifier)+9, 0
	switch {
	case first:
	case shared != NewRow:
		common = len(e.head) + shared
	case len(c.Row) == len(e.last.Row):
		common = 2 + kv.SharedPrefix(c.Row, e.last.Row)
	case len(c.Row)>>8 == len(e.last.Row)>>8:
		common = 1
	}
	if shared == NewRow {
		e.setRow(c)
	}
	keyLen := len(e.head) + len(c.Qualifier) + 9
	e.unencoded += 8 + keyLen + len(c.Value)
	switch {
	case e.layout.Encoding == Prefix:
		buf = e.appendPrefix(c, common)
	case e.layout.Encoding == FastDiff && common == len(e.head) && keyLen < 0x80 && len(c.Value) < 0x80 && e.continuesVersion(c):
		return e.appendNextColumn(c, keyLen, lastKeyLen)
	default:
		buf = e.appendDiff(c, common, lastKeyLen, first)
	}
	e.qualifier = append(e.qualifier[:0], c.Qualifier...)
	e.last.Qualifier = e.qualifier
	return buf
}

func (e *Encoder) continuesVersion(c *kv.Cell) bool {
	return uint64(c.Timestamp^e.last.Timestamp) <= 0xFF && c.Type == e.last.Type
}

// appendNextColumn is appendDiff cut down to the usual entry of FAST_DIFF: another column of one Put,
// with short lengths and a qualifier that shares nothing.
func (e *Encoder) appendNextColumn(c *kv.Cell, keyLen, lastKeyLen int) []byte {
	buf := slices.Grow(e.buf, 5+len(c.Qualifier)+len(c.Value))
	buf = buf[:cap(buf)]
	flagsAt, flags := len(e.buf), byte(diffSameType<<fastDiffFlagShift|fastDiffSharedTimestamp)
	p := flagsAt + 1
	if keyLen == lastKeyLen {
		flags |= diffSameKeyLen << fastDiffFlagShift
	} else {
		buf[p], p = byte(keyLen), p+1
	}
	if len(c.Value) != int(e.lastValue.end-e.lastValue.start) {
		buf[p], p = byte(len(c.Value)), p+1
	} else if flags |= diffSameValueLen << fastDiffFlagShift; bytes.Equal(c.Value, e.lastValue.of(buf)) {
		flags |= fastDiffSameValue
	}
	buf[flagsAt], buf[p], p = flags, byte(len(e.head)), p+1
	e.last.Qualifier = buf[p : p+copy(buf[p:], c.Qualifier)] // until Finish
	p += len(c.Qualifier)
	buf[p], p = byte(c.Timestamp), p+1
	if flags&fastDiffSameValue != 0 {
		return buf[:p]
	}
	e.lastValue = span{uint32(p), uint32(p + copy(buf[p:], c.Value))}
	return buf[:p+len(c.Value)]
}

func (e *Encoder) appendPrefix(c *kv.Cell, common int) []byte {
	var suffix [9]byte
	binary.BigEndian.PutUint64(suffix[:], uint64(c.Timestamp))
	suffix[8] = byte(c.Type)
	inHead, inQualifier, inSuffix := min(common, len(e.head)), max(0, common-len(e.head)), 0
	if common == len(e.head)+len(c.Qualifier) && len(c.Qualifier) == len(e.last.Qualifier) {
		if inSuffix = e.sharedTimestampBytes(c); inSuffix == 8 && c.Type == e.last.Type {
			inSuffix++
		}
	}
	common += inSuffix
	buf := appendUvarint(appendUvarint(appendUvarint(e.buf, c.FlatLen()-common), len(c.Value)), common)
	buf = append(append(buf, e.head[inHead:]...), c.Qualifier[inQualifier:]...)
	return append(append(buf, suffix[inSuffix:]...), c.Value...)
}

func (e *Encoder) sharedTimestampBytes(c *kv.Cell) int {
	return bits.LeadingZeros64(uint64(c.Timestamp^e.last.Timestamp)) / 8
}

// appendDiff writes an entry of DIFF or FAST_DIFF, which differ only in their flags, their
// timestamps, where the family goes, and whether a value can be left out.
func (e *Encoder) appendDiff(c *kv.Cell, common, lastKeyLen int, first bool) []byte {
	buf, fast := e.buf, e.layout.Encoding == FastDiff
	rowEnd := 2 + len(c.Row)
	if first && !fast {
		buf = append(buf, e.head[rowEnd:]...)
	}
	flagsAt, flags := len(buf), byte(0)
	buf = append(buf, 0)
	if keyLen := c.FlatLen(); !first && keyLen == lastKeyLen {
		flags |= diffSameKeyLen
	} else {
		buf = appendUvarint(buf, keyLen)
	}
	if !first && len(c.Value) == int(e.lastValue.end-e.lastValue.start) {
		flags |= diffSameValueLen
	} else {
		buf = appendUvarint(buf, len(c.Value))
	}
	buf = appendUvarint(buf, common)
	switch {
	case common >= len(e.head):
		buf = append(buf, c.Qualifier[common-len(e.head):]...)
	case first && fast:
		buf = append(append(buf, e.head...), c.Qualifier...)
	default:
		buf = append(append(buf, e.head[common:rowEnd]...), c.Qualifier...)
	}

	sameType := !first && c.Type == e.last.Type
	if sameType {
		flags |= diffSameType
	}
	sameValue := fast && flags&diffSameValueLen != 0 && bytes.Equal(c.Value, e.lastValue.of(buf))
	if fast {
		shared := 0
		if !first {
			shared = min(7, e.sharedTimestampBytes(c))
		}
		flags = flags<<fastDiffFlagShift | byte(shared)
		buf = binary.BigEndian.AppendUint64(buf, uint64(c.Timestamp)<<(8*uint(shared)))[:len(buf)+8-shared]
	} else {
		timeFlags, magnitude, size := e.diffTimestamp(c.Timestamp, first)
		flags |= timeFlags
		buf = binary.LittleEndian.AppendUint64(buf, magnitude)[:len(buf)+size]
	}
	if !sameType {
		buf = append(buf, byte(c.Type))
	}
	if sameValue {
		flags |= fastDiffSameValue
	} else {
		e.lastValue = span{uint32(len(buf)), uint32(len(buf) + len(c.Value))}
		buf = append(buf, c.Value...)
	}
	buf[flagsAt] = flags
	return buf
}

// diffTimestamp picks the timestamp itself or, if that is shorter, its distance from the last one.
func (e *Encoder) diffTimestamp(timestamp int64, first bool) (flags byte, magnitude uint64, size int) {
	flags, magnitude, size = signAndMagnitude(timestamp)
	if f, m, s := signAndMagnitude(e.last.Timestamp - timestamp); !first && s < size {
		flags, magnitude, size = f|diffTimestampDelta, m, s
	}
	return flags | byte(size-1)<<diffTimestampShift, magnitude, size
}

func signAndMagnitude(v int64) (sign byte, magnitude uint64, size int) {
	if v < 0 {
		sign, v = diffTimestampSign, -v
	}
	return sign, uint64(v), (bits.Len64(uint64(v)|1) + 7) / 8
}

func (e *Encoder) appendTags(buf []byte, tags kv.Tags) []byte {
	switch {
	case !e.layout.Encoding.IsDelta():
		return append(binary.BigEndian.AppendUint16(buf, uint16(len(tags))), tags...)
	case e.layout.CompressedTags:
		return e.tags.compress(appendUvarint(buf, len(tags)), tags)
	}
	return append(appendUvarint(buf, len(tags)), tags...)
}

func appendUvarint(buf []byte, n int) []byte { return binary.AppendUvarint(buf, uint64(n)) }
