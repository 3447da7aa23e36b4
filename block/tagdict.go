package block

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/gohfile/go-hfile/kv"
)

const (
	tagSlots   = 127
	tagLiteral = 0xFF
)

// A span locates bytes within a block.
type span struct{ start, end uint32 }

func (s span) of(data []byte) []byte { return data[s.start:s.end:s.end] }

// A tagDictionary remembers the tags that a block has used most recently, as spans of that block.
// The writer's and the reader's go through the same states.
type tagDictionary struct {
	tags    [tagSlots]span
	lastUse [tagSlots]uint32
	filled  int
	clock   uint32
}

func (d *tagDictionary) reset() { d.filled, d.clock = 0, 0 }

func (d *tagDictionary) use(slot int) {
	d.clock++
	d.lastUse[slot] = d.clock
}

func (d *tagDictionary) add(start, end int) {
	slot := d.filled
	if slot < tagSlots {
		d.filled++
	} else {
		slot = slices.Index(d.lastUse[:], slices.Min(d.lastUse[:]))
	}
	d.tags[slot] = span{uint32(start), uint32(end)}
	d.use(slot)
}

// compress appends tags to the block in buf, each as a slot number or as a literal.
func (d *tagDictionary) compress(buf []byte, tags kv.Tags) []byte {
	for tag, rest := tags.Cut(); tag != nil; tag, rest = rest.Cut() {
		last := tag[len(tag)-1]
		slot := slices.IndexFunc(d.tags[:d.filled], func(s span) bool { return buf[s.end-1] == last && bytes.Equal(s.of(buf), tag) })
		if slot >= 0 {
			d.use(slot)
			buf = binary.BigEndian.AppendUint16(buf, uint16(slot))
		} else {
			buf = append(binary.AppendUvarint(append(buf, tagLiteral), uint64(len(tag))), tag...)
			d.add(len(buf)-len(tag), len(buf))
		}
	}
	return buf
}

// expand appends size bytes of plain tags, which start at data[p]. It returns the position after
// them, or -1 if they are malformed.
func (d *tagDictionary) expand(dst, data []byte, p, size int) ([]byte, int) {
	for size > 0 {
		if p+2 > len(data) {
			return dst, -1
		}
		var tag []byte
		if data[p] == tagLiteral {
			var n int
			if n, p = uvarint(data, p+1); p < 0 || n > len(data)-p {
				return dst, -1
			}
			d.add(p, p+n)
			tag, p = data[p:p+n], p+n
		} else {
			slot := int(binary.BigEndian.Uint16(data[p:]))
			if slot >= d.filled {
				return dst, -1
			}
			d.use(slot)
			tag, p = d.tags[slot].of(data), p+2
		}
		if size -= 2 + len(tag); size < 0 {
			return dst, -1
		}
		dst = append(binary.BigEndian.AppendUint16(dst, uint16(len(tag))), tag...)
	}
	return dst, p
}
