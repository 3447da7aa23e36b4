package hfile

import (
	"io"
	"maps"
	"slices"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
)

// An output lays blocks out in a file, in HBase's order, and keeps the indexes that point at them.
// Its first failure sticks, and nothing is written after it.
type output struct {
	packer   block.Packer
	dataType block.Type
	options  *WriterOptions

	dst      io.Writer
	err      error
	offset   int64 // of the next block
	pending  []byte
	previous [block.TypeCount]int64

	trailer Trailer
	index   indexBuilder
	chunks  [filterCount]indexLevel
}

func newOutput(dst io.Writer, packer block.Packer, o *WriterOptions) *output {
	out := &output{packer: packer, dataType: o.layout().BlockType(), options: o, dst: dst}
	out.trailer = Trailer{
		FirstDataOffset: -1, LastDataOffset: -1, UncompressedSize: trailerSizeV3,
		Compression: o.Compression, Comparator: writtenComparators[o.Order],
	}
	if packer.Cipher != nil {
		out.trailer.WrappedKey = packer.Cipher.WrappedKey()
	}
	for t := range out.previous {
		out.previous[t] = -1
	}
	out.index.out = out
	return out
}

func (o *output) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

func (o *output) write(b []byte) {
	if o.err != nil || len(b) == 0 {
		return
	}
	n, err := o.dst.Write(b)
	if err == nil && n < len(b) {
		err = io.ErrShortWrite
	}
	o.fail(err)
}

func (o *output) flush() {
	o.write(o.pending)
	o.pending = o.pending[:0]
}

// place gives the next offset to a packed block, whose body is sealed.
func (o *output) place(packed []byte, t block.Type) extent {
	at := extent{o.offset, len(packed)}
	block.SealHead(packed, o.previous[t])
	o.previous[t], o.offset = at.offset, at.end()
	return at
}

// add packs and places a block of any type but data. It stays in pending until the next flush.
func (o *output) add(t block.Type, payload []byte) extent {
	buf, err := o.packer.Pack(o.pending, t, payload)
	if err != nil {
		o.fail(err)
		return extent{}
	}
	block.SealBody(buf[len(o.pending):])
	at := o.place(buf[len(o.pending):], t)
	o.pending = buf
	return at
}

// addCounted is add for the blocks that HBase counts in the trailer's uncompressed size.
func (o *output) addCounted(t block.Type, payload []byte) extent {
	o.trailer.UncompressedSize += int64(block.HeaderSize + len(payload))
	return o.add(t, payload)
}

// writeData writes a batch of data blocks, with the leaves and Bloom chunks that are due among them.
func (o *output) writeData(stored []byte, blocks []pendingBlock) error {
	if o.err != nil {
		return o.err
	}
	written := 0
	for i := range blocks {
		b := &blocks[i]
		at := o.place(stored[b.start:b.end], o.dataType)
		o.trailer.UncompressedSize += int64(block.HeaderSize + b.size)
		if o.trailer.LastDataOffset = at.offset; o.trailer.FirstDataOffset < 0 {
			o.trailer.FirstDataOffset = at.offset
		}
		o.index.add(at, b.indexKey, b.last)
		for f, chunks := range b.chunks {
			for _, chunk := range chunks {
				o.chunks[f].add(o.addCounted(block.BloomChunk, chunk.Bits), chunk.FirstKey)
			}
		}
		if len(o.pending) > 0 || i == len(blocks)-1 {
			o.write(stored[written:b.end])
			written = b.end
			if !b.last {
				o.flush()
			}
		}
	}
	return o.err
}

// finish writes all that follows the last data block and its inline blocks.
func (o *output) finish(cells int64, info FileInfo, filters [filterCount]bloom.Header) error {
	var metaIndex indexLevel
	for _, name := range slices.Sorted(maps.Keys(o.options.MetaBlocks)) {
		metaIndex.add(o.addCounted(block.Meta, o.options.MetaBlocks[name]), []byte(name))
		o.flush()
	}
	o.index.finish()
	o.addCounted(block.RootIndex, metaIndex.appendRoot(nil))
	o.trailer.Cells, o.trailer.MetaIndexCount = cells, len(metaIndex.entries)
	o.trailer.FileInfoOffset = o.addCounted(block.FileInfo, info.marshal()).offset
	for f, t := range [filterCount]block.Type{generalFilter: block.BloomMeta, deleteFamilyFilter: block.DeleteFamilyBloomMeta} {
		if filters[f].Keys > 0 {
			o.addCounted(t, o.chunks[f].appendRoot(filters[f].Append(nil)))
		}
	}
	o.fail(o.trailer.check(o.offset)) // never write what could not be opened
	o.pending = append(o.pending, o.trailer.marshal()...)
	o.flush()
	return o.err
}
