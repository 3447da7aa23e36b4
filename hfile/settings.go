package hfile

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/kv"
)

// Settings returns options that lay cells out as in this file, encryption included. They say nothing
// of its history, such as its sequence id; RewriteOptions adds that.
//
// A file does not record its block size or its Bloom error rate. Settings infers them, which costs
// reading a few blocks.
func (r *Reader) Settings() (WriterOptions, error) {
	o := WriterOptions{
		Compression: r.trailer.Compression, Encoding: r.layout.Encoding, Order: r.order,
		Codec: block.CodecOptions{ZstdFramed: r.packing.zstdFramed, Custom: r.options.Codec.Custom},
		Tags:  r.layout.Tags, CompressTags: r.layout.CompressedTags, OmitSequenceIDs: !r.layout.SequenceIDs,
		Checksum: r.packing.checksum, BytesPerChecksum: r.packing.bytesPerChecksum,
		Bloom: r.bloomSettings(),
	}
	if r.packing.zstdDictionary {
		o.Codec.ZstdDictionary = r.options.Codec.ZstdDictionary
	}
	if c := r.unpacker.Cipher; c != nil {
		o.MasterKey, o.KeyHash = r.options.MasterKey, c.KeyHash()
	}
	var err error
	o.BlockSize, err = r.inferBlockSize()
	return o, err
}

func (r *Reader) bloomSettings() (o bloom.Options) {
	f := r.filter
	if f == nil {
		// An empty file has no filter whatever its settings, and one of an unknown kind gets the default.
		if r.trailer.Cells > 0 && !r.info.Has(InfoBloomType) {
			o.Type = bloom.None
		}
		if f = r.deleteFilter; f == nil {
			return o
		}
	} else {
		o.Type, o.PrefixLen = f.kind, f.prefixLen
	}
	o.Hash, o.ErrorRate = f.header.Hash, f.header.ErrorRate(f.kind)
	return o
}

// inferBlockSize narrows the setting down by where the first blocks end: each had not reached it
// before its last key, and had reached it after.
func (r *Reader) inferBlockSize() (int, error) {
	const sampleBlocks = 32
	it := r.NewIterator(IterOptions{Threads: 1})
	defer it.release()
	above, atMost := 0, math.MaxInt // the setting's bounds
	var last kv.Key
	for size, blocks := 0, int64(1); it.Next() && blocks <= sampleBlocks; {
		c := it.Cell()
		if it.Stats().Blocks > blocks {
			atMost, size, blocks = min(atMost, size), 0, it.Stats().Blocks
		}
		if r.order.Compare(&c.Key, &last) != 0 {
			above = max(above, size)
		}
		if r.layout.Encoding == block.RowIndexV1 && (size == 0 || !bytes.Equal(c.Row, last.Row)) {
			size += 4
		}
		size += r.layout.UnencodedSize(c)
		last.Set(&c.Key)
	}
	return min(roundestSize(above, atMost), MaxBlockSize), it.Err()
}

// roundestSize picks the likeliest setting that is above one bound, and at most the other.
func roundestSize(above, atMost int) int {
	if above < defaultBlockSize && defaultBlockSize <= atMost {
		return defaultBlockSize
	}
	if power := 1 << bits.Len(uint(above)); power <= atMost && (above > defaultBlockSize || 2*power > atMost) {
		return power
	} else if power <= atMost {
		return 1 << (bits.Len(uint(atMost)) - 1)
	}
	for _, unit := range []int{1024, 1000, 100} {
		if size := atMost / unit * unit; size > above {
			return size
		}
	}
	return atMost // also if the bounds cross, since another writer cut the blocks by another rule
}
