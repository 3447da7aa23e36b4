package block

import (
	"encoding/binary"

	"github.com/gohfile/go-hfile/kv"
)

// fastPathMargin is the number of bytes that must follow a cell's key and value for the fast path to take it. They
// hold its length fields, the length of its tags, and its sequence ID.
const fastPathMargin = 32

// decodeUnencodedFast is the fast path for unencoded cells. It stops before a cell that is malformed or near the end
// of the block, and leaves that to decodeUnencodedSlow. It makes no calls, so that its state stays in registers.
func (d *decoder) decodeUnencodedFast(cells []kv.Cell) (n int) {
	rest := d.data[d.pos:]
	for ; n < len(cells) && len(rest) > fastPathMargin; n++ {
		lengths := binary.BigEndian.Uint64(rest)
		keyLen, valueLen := lengths>>32, uint64(uint32(lengths))
		rowLen := uint64(binary.BigEndian.Uint16(rest[8:]))
		if keyLen+valueLen > uint64(len(rest)-fastPathMargin) || keyLen < rowLen+kv.FlatOverhead {
			break
		}
		rowEnd := 10 + rowLen
		familyEnd := rowEnd + 1 + uint64(rest[rowEnd])
		keyEnd := 8 + keyLen
		qualifierEnd := keyEnd - 9
		suffix := (*[9]byte)(rest[qualifierEnd:keyEnd]) // timestamp and type
		cellType := kv.Type(suffix[8])
		if familyEnd > qualifierEnd || cellType != kv.Put && !cellType.Valid() {
			break
		}
		valueEnd := keyEnd + valueLen
		c := &cells[n]
		c.Row = rest[10:rowEnd:rowEnd]
		c.Family = rest[rowEnd+1 : familyEnd : familyEnd]
		c.Qualifier = rest[familyEnd:qualifierEnd:qualifierEnd]
		c.Timestamp = int64(binary.BigEndian.Uint64(suffix[:]))
		c.Type = cellType
		c.Value = rest[keyEnd:valueEnd:valueEnd]
		c.SequenceID = 0
		if c.Tags != nil { // saves a write barrier check
			c.Tags = nil
		}

		tail := rest[valueEnd:]
		if d.layout.Tags {
			tagsEnd := 2 + int(binary.BigEndian.Uint16(tail))
			if tagsEnd > 2 {
				if tagsEnd > len(tail)-maxSequenceIDSize || !kv.Tags(tail[2:tagsEnd]).Valid() {
					break
				}
				c.Tags = tail[2:tagsEnd:tagsEnd]
			}
			tail = tail[tagsEnd:]
		}
		if d.layout.SequenceIDs {
			if first := tail[0]; first < 0x80 {
				c.SequenceID = int64(first)
			} else if isLongSequenceID(first) {
				byteCount := 0x90 - int(first)
				c.SequenceID = int64(binary.BigEndian.Uint64(tail[1:]) >> ((64 - 8*byteCount) & 63))
				tail = tail[byteCount:]
			} else {
				break
			}
			tail = tail[1:]
		}
		rest = tail
	}
	d.pos = len(d.data) - len(rest)
	return n
}

// maxSequenceIDSize is the size of the longest vlong.
const maxSequenceIDSize = 9

// isLongSequenceID reports whether first starts a positive vlong of several bytes.
func isLongSequenceID(first byte) bool { return first&0xF8 == 0x88 }
