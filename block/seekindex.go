package block

import (
	"fmt"
	"unsafe"

	"github.com/gohfile/go-hfile/internal/keytable"
	"github.com/gohfile/go-hfile/kv"
)

// Cells between two marks. Marks that must copy a tag dictionary are kept further apart.
const (
	markStride              = 16
	markStrideTagDictionary = 128
)

// maxExpansion is twice what the marks of a block take whose cells are within MaxSize once they are decoded.
const maxExpansion = 2 * MaxSize / markStride

// A SeekIndex lets a Cursor enter a data block in the middle, which the format itself does not
// allow for. It is safe for concurrent use.
type SeekIndex struct {
	source
	order         kv.Order
	stride, cells int
	// Mark i is the decoder's state after (i+1)*stride cells, and key i is that of the last of them.
	marks []mark
	keys  keytable.Table
	tags  []tagDictionary
}

type mark struct {
	pos       uint32
	lastValue span
}

// MemorySize returns the bytes that the index occupies, apart from the payload.
func (x *SeekIndex) MemorySize() int {
	return int(unsafe.Sizeof(*x)) + x.keys.MemorySize() +
		cap(x.marks)*int(unsafe.Sizeof(mark{})) + cap(x.tags)*int(unsafe.Sizeof(tagDictionary{}))
}

// build decodes the whole block, using buf for the cells.
func (x *SeekIndex) build(d *decoder, order kv.Order, buf []kv.Cell) error {
	x.source, x.order = d.source, order
	x.stride, x.cells, x.marks, x.tags = markStride, 0, x.marks[:0], x.tags[:0]
	if d.layout.hasTagDictionary() {
		x.stride = markStrideTagDictionary
	}
	x.keys.Reset(order)
	limit := maxExpansion + 2*len(x.data)
	for d.rewind(); !d.done(); {
		n, err := d.decode(buf[:min(len(buf), x.stride-x.cells%x.stride)])
		if err != nil {
			return err
		}
		if x.cells += n; x.cells%x.stride != 0 || d.done() {
			continue
		}
		x.marks = append(x.marks, mark{uint32(d.pos), d.lastValue})
		if x.keys.Append(&buf[n-1].Key); x.keys.MemorySize() > limit {
			return fmt.Errorf("the keys of the data block expand by more than the limit of %d bytes", maxExpansion)
		}
		if d.layout.hasTagDictionary() {
			x.tags = append(x.tags, *d.tags)
		}
	}
	x.keys.Finish()
	return nil
}

// touch reads one byte from each cache line of a stride that starts at pos. The CPU then fetches the
// lines all at once, where decoding would wait for one after the other.
func (x *SeekIndex) touch(pos, strides int) (sum byte) {
	const cacheLine, most = 64, 2048
	end := len(x.data)
	if strides < len(x.marks) {
		end = int(x.marks[strides].pos)
	}
	if end-pos > 4*most { // the cells are large, and decoding jumps over most lines
		return 0
	}
	for end = min(end, pos+most); pos < end; pos += cacheLine {
		sum += x.data[pos]
	}
	return sum
}

// restore sets d to go on after that many strides, at least one.
func (x *SeekIndex) restore(d *decoder, strides int) {
	m := &x.marks[strides-1]
	d.pos, d.lastValue = int(m.pos), m.lastValue
	if d.layout.Encoding.IsDelta() {
		d.lastFlat = x.keys.Flat(strides - 1)
		d.last.ParseFlat(d.lastFlat)
	}
	if len(x.tags) > 0 {
		*d.tags = x.tags[strides-1]
	}
}
