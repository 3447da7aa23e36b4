// Package cellpack keeps cells in a byte buffer, for handing them from one part of a process to
// another. That takes far less memory than a slice of cells, and holds no pointers.
//
//	group = cells:u32 rowLen:u16 familyLen:u8 row family cell...
//	cell  = timestamp:i64 sequenceID:i64 qualifierLen:u32 valueLen:u32 tagsLen:u16 type:u8 qualifier value tags
package cellpack

import (
	"encoding/binary"
	"slices"

	"github.com/gohfile/go-hfile/kv"
)

const groupHeaderSize, cellHeaderSize = 7, 27

// Overhead is the most that a cell takes beyond its own bytes.
const Overhead = groupHeaderSize + cellHeaderSize

var le = binary.LittleEndian

// Append appends one or more cells that have the same row and family.
func Append(dst []byte, cells []kv.Cell) []byte {
	first := &cells[0]
	groupAt := len(dst)
	dst = append(le.AppendUint16(le.AppendUint32(dst, 0), uint16(len(first.Row))), byte(len(first.Family)))
	return Extend(append(append(dst, first.Row...), first.Family...), groupAt, cells)
}

// Extend adds cells of the same row and family to the last group, which starts at that offset.
func Extend(dst []byte, groupAt int, cells []kv.Cell) []byte {
	le.PutUint32(dst[groupAt:], le.Uint32(dst[groupAt:])+uint32(len(cells)))
	for i := range cells {
		c := &cells[i]
		start, size := len(dst), cellHeaderSize+len(c.Qualifier)+len(c.Value)
		dst = slices.Grow(dst, size)[:start+size]
		header, body := (*[cellHeaderSize]byte)(dst[start:]), dst[start+cellHeaderSize:]
		le.PutUint64(header[0:], uint64(c.Timestamp))
		le.PutUint64(header[8:], uint64(c.SequenceID))
		le.PutUint64(header[16:], uint64(len(c.Qualifier))|uint64(len(c.Value))<<32)
		le.PutUint16(header[24:], uint16(len(c.Tags)))
		header[26] = byte(c.Type)
		copy(body[copy(body, c.Qualifier):], c.Value)
		if len(c.Tags) > 0 {
			dst = append(dst, c.Tags...)
		}
	}
	return dst
}

// Names returns the row and the family of the first group in data.
func Names(data []byte) (row, family []byte) {
	rowEnd := groupHeaderSize + int(le.Uint16(data[4:]))
	familyEnd := rowEnd + int(data[6])
	return data[groupHeaderSize:rowEnd:rowEnd], data[rowEnd:familyEnd:familyEnd]
}

// Cut appends the cells of the first group in data, which they point into, and returns the other groups.
func Cut(cells []kv.Cell, data []byte) (_ []kv.Cell, rest []byte) {
	row, family := Names(data)
	count, data := int(le.Uint32(data)), data[groupHeaderSize+len(row)+len(family):]
	cells = slices.Grow(cells, count)[:len(cells)+count]
	for i := len(cells) - count; i < len(cells); i++ {
		c, header := &cells[i], (*[cellHeaderSize]byte)(data)
		value := cellHeaderSize + int(le.Uint32(header[16:]))
		tags := value + int(le.Uint32(header[20:]))
		end := tags + int(le.Uint16(header[24:]))
		c.Timestamp, c.SequenceID, c.Type = int64(le.Uint64(header[0:])), int64(le.Uint64(header[8:])), kv.Type(header[26])
		c.Row, c.Family, c.Qualifier, c.Value, c.Tags = row, family, data[cellHeaderSize:value:value], data[value:tags:tags], data[tags:end:end]
		data = data[end:]
	}
	return cells, data
}
