package hfile

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/kv"
)

// Origin says whose file info a Writer imitates.
type Origin uint8

// The origins.
const (
	// Flushed is a store file as a RegionServer's flush or compaction writes it.
	Flushed Origin = iota
	// BulkLoad is a file as HFileOutputFormat2 writes it, with the time of the bulk load. HBase
	// gives all its cells the sequence id of the load.
	BulkLoad
	// Bare is a file of HBase's plain HFile writer, with a time range but no delete-family filter.
	Bare
)

// Limits on what a Writer takes, in bytes.
const (
	MaxBlockSize = 64 << 20
	// MaxCellSize bounds the row, family, qualifier, value and tags of a cell together.
	MaxCellSize = 128 << 20
)

const defaultBlockSize = 64 << 10

// WriterOptions holds the settings of a new file. The zero value is HBase's default: no compression,
// no encoding, 64 KiB blocks, CRC32C checksums and a ROW Bloom filter.
type WriterOptions struct {
	Compression block.Compression
	Codec       block.CodecOptions
	Encoding    block.Encoding
	// BlockSize is the size at which a data block is closed, counted before encoding.
	BlockSize int
	Bloom     bloom.Options
	// Order may be kv.MetaOrder, for hbase:meta. HBase cannot seek in such a file under the delta
	// encodings, so they are refused, nor use a row filter in it, so that is left out.
	Order kv.Order

	// Tags gives every cell a field for tags. Without it, a cell that has tags is refused.
	Tags bool
	// CompressTags has an effect only with Tags and under PREFIX, DIFF or FAST_DIFF.
	CompressTags bool
	// OmitSequenceIDs drops the cells' sequence ids, which saves a byte or more for each.
	OmitSequenceIDs bool

	// MasterKey, if it is set, turns on AES encryption with a new data key.
	MasterKey block.MasterKey
	// KeyHash is the cluster's hbase.crypto.key.hash.algorithm. The default is MD5.
	KeyHash string

	Origin Origin
	// SequenceID ranks the file among the others of its store. No cell may have a higher one. With 0,
	// a Flushed file gets the highest of its cells, and any other file none.
	SequenceID     int64
	MajorCompacted bool
	// CreateTime defaults to now. It is all that differs between two runs on the same input, apart
	// from the time of a bulk load and the keys of an encrypted file.
	CreateTime time.Time
	// Info holds further file info. It cannot hold what the Writer computes.
	Info       FileInfo
	MetaBlocks map[string][]byte

	// Threads limits the cores that compress and write blocks. 0 means all of them; with 1 everything
	// happens on the caller's goroutine. The file is the same for any number.
	Threads int

	// The rest are cluster settings that few change.

	Checksum block.Checksum
	// BytesPerChecksum is hbase.hstore.bytes.per.checksum. The default is 16 KiB.
	BytesPerChecksum int
	// IndexBlockSize is hfile.index.block.max.size. The default is 128 KiB.
	IndexBlockSize int
	// IndexMinEntries is hfile.index.block.min.entries. The default is 16.
	IndexMinEntries int
	// EncodedBlockRatio is hbase.writer.unified.encoded.blocksize.ratio. If it is set, a block is
	// closed when its encoded size reaches that share of BlockSize.
	EncodedBlockRatio float32
}

func (o WriterOptions) withDefaults() WriterOptions {
	o.BlockSize = cmp.Or(o.BlockSize, defaultBlockSize)
	o.BytesPerChecksum = cmp.Or(o.BytesPerChecksum, 16<<10)
	o.IndexBlockSize = cmp.Or(o.IndexBlockSize, 128<<10)
	o.IndexMinEntries = cmp.Or(o.IndexMinEntries, 16)
	if o.CreateTime.IsZero() {
		o.CreateTime = time.Now()
	}
	if o.Order == kv.MetaOrder && o.Bloom.Type != bloom.RowCol {
		o.Bloom.Type = bloom.None
	}
	return o
}

func (o *WriterOptions) layout() block.Layout {
	return block.Layout{
		Encoding: o.Encoding, Tags: o.Tags, SequenceIDs: !o.OmitSequenceIDs,
		CompressedTags: o.Tags && o.CompressTags && o.Encoding != block.NoEncoding,
	}
}

// Validate returns the error that NewWriter would.
func (o WriterOptions) Validate() error {
	o = o.withDefaults()
	_, err := o.newPacker()
	return err
}

// newPacker checks all options, whose defaults must be filled in.
func (o *WriterOptions) newPacker() (p block.Packer, err error) {
	p = block.Packer{Checksum: o.Checksum, BytesPerChecksum: o.BytesPerChecksum}
	if err := errors.Join(o.checkRanges(), o.checkInfo(), o.Bloom.Validate(), o.layout().Validate(), p.Validate()); err != nil {
		return p, err
	}
	if p.Codec, err = block.NewCodec(o.Compression, o.Codec); err != nil {
		return p, err
	}
	if o.Codec.Custom[o.Compression] == nil && (o.Compression == block.LZO || o.Compression == block.Bzip2) {
		_, err = p.Codec.Compress(nil, []byte{0}) // says that it only reads
		return p, err
	}
	if o.MasterKey != nil {
		p.Cipher, err = block.NewCipher(o.MasterKey, o.KeyHash)
	}
	return p, err
}

func (o *WriterOptions) checkRanges() error {
	switch {
	case writtenComparators[o.Order] == "":
		return unsupportedf("files in the %v ordering can be read but not written", o.Order)
	case o.Order == kv.MetaOrder && o.Encoding.IsDelta():
		return unsupportedf("HBase misses cells in a file of the meta ordering under %v; choose NONE or ROW_INDEX_V1", o.Encoding)
	case o.BlockSize < 0 || o.BlockSize > MaxBlockSize:
		return fmt.Errorf("the block size must be from 1 to %d bytes, not %d", MaxBlockSize, o.BlockSize)
	case o.IndexBlockSize < 0 || o.IndexBlockSize > MaxBlockSize:
		return fmt.Errorf("the index block size must be from 1 to %d bytes, not %d", MaxBlockSize, o.IndexBlockSize)
	case o.IndexMinEntries < 0 || o.IndexMinEntries == 1:
		return fmt.Errorf("an index block needs at least 2 entries, not %d", o.IndexMinEntries)
	case !(o.EncodedBlockRatio >= 0 && o.EncodedBlockRatio <= 1):
		return fmt.Errorf("the encoded block ratio must be from 0 to 1, not %g", o.EncodedBlockRatio)
	case o.SequenceID < 0:
		return fmt.Errorf("the file's sequence id must not be negative, but is %d", o.SequenceID)
	case o.Origin > Bare:
		return fmt.Errorf("unknown origin %d", o.Origin)
	}
	return nil
}

func (o *WriterOptions) checkInfo() error {
	for key := range o.Info {
		if isComputedInfo(key) {
			return fmt.Errorf("the file info %+q is computed by the writer, and cannot be set", key)
		}
	}
	return o.Info.check()
}
