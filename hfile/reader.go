package hfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"sync/atomic"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/prefetch"
	"github.com/gohfile/go-hfile/kv"
)

// ReaderOptions holds what a file cannot say about itself. The zero value suits most files.
type ReaderOptions struct {
	// Path names the file in errors. Its last element also counts as the file's name in HBase; see
	// Reader.Standing. Open sets it if it is empty.
	Path string
	// Cache keeps the blocks that seeks and look-ups read. Without one, a Reader keeps only up to
	// 8 MiB of its index and Bloom filters.
	Cache *Cache
	// MasterKey is needed for an encrypted file, and ignored for any other.
	MasterKey block.MasterKey
	// Codec gives a ZSTD dictionary, or further codecs.
	Codec block.CodecOptions
}

// A Reader is an open HFile. It is safe for concurrent use.
type Reader struct {
	source  io.ReaderAt
	closer  io.Closer
	size    int64
	path    string
	options ReaderOptions

	id        uint64 // tells this file's blocks from others in a cache
	dataCache *Cache // may be nil
	metaCache *Cache // for index blocks and Bloom chunks

	trailer  Trailer
	info     FileInfo
	order    kv.Order
	layout   block.Layout
	unpacker block.Unpacker
	packing  packing
	bounds   bounds

	root         *indexNode
	midKey       midKey
	metaBlocks   map[string]extent
	filter       *filter // nil if there is none that can be used
	deleteFilter *filter
}

// bounds holds, parsed, the file info that each look-up asks of each file in a store.
type bounds struct {
	last              kv.Key
	earliest, latest  int64
	hasLast, hasTimes bool
}

const privateCacheSize = 8 << 20

var lastReaderID atomic.Uint64

// Open opens a local file. The caller must close the Reader.
func Open(path string, o ReaderOptions) (*Reader, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	o.Path = cmp.Or(o.Path, path)
	if !stat.Mode().IsRegular() { // opening a named pipe would wait for its writer
		return nil, fmt.Errorf("%s: %w: it is a directory, a pipe or a device", o.Path, ErrNotHFile)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := NewReader(f, stat.Size(), o)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	r.closer = f
	return r, nil
}

// NewReader opens a file of that size with at most two reads, which fetch and verify its trailer,
// the root of its index and its metadata. The source may return fewer bytes than it is asked for,
// and must allow concurrent calls.
func NewReader(source io.ReaderAt, size int64, o ReaderOptions) (*Reader, error) {
	r := &Reader{
		source: source, size: size, path: cmp.Or(o.Path, "(unnamed HFile)"), options: o,
		id: lastReaderID.Add(1), dataCache: o.Cache, metaCache: o.Cache,
	}
	if r.metaCache == nil {
		r.metaCache = NewCache(privateCacheSize)
	}
	if err := r.open(); err != nil {
		return nil, err
	}
	r.bounds.last, r.bounds.hasLast = r.info.LastKey()
	r.bounds.earliest, r.bounds.latest, r.bounds.hasTimes = r.info.TimeRange()
	return r, nil
}

// Close closes the file if Open opened it. Close the iterators first.
func (r *Reader) Close() error {
	if r.closer == nil {
		return nil
	}
	return r.closer.Close()
}

// Path returns the name by which errors refer to the file.
func (r *Reader) Path() string { return r.path }

// Size returns the length of the file.
func (r *Reader) Size() int64 { return r.size }

// Trailer returns the record at the end of the file.
func (r *Reader) Trailer() Trailer { return r.trailer }

// Info returns the file's metadata, which must not be changed.
func (r *Reader) Info() FileInfo { return r.info }

// LastKey is a quicker Info().LastKey().
func (r *Reader) LastKey() (k kv.Key, ok bool) { return r.bounds.last, r.bounds.hasLast }

// TimeRange is a quicker Info().TimeRange().
func (r *Reader) TimeRange() (lowest, highest int64, ok bool) {
	return r.bounds.earliest, r.bounds.latest, r.bounds.hasTimes
}

// Order returns the way that the file sorts its rows.
func (r *Reader) Order() kv.Order { return r.order }

// Layout returns the way that the data blocks hold their cells.
func (r *Reader) Layout() block.Layout { return r.layout }

// MetaBlockNames returns the names of the file's meta blocks, sorted. HBase itself writes none.
func (r *Reader) MetaBlockNames() []string { return slices.Sorted(maps.Keys(r.metaBlocks)) }

// MetaBlock reads a meta block. If there is none of that name, the error matches os.ErrNotExist.
func (r *Reader) MetaBlock(name string) ([]byte, error) {
	at, ok := r.metaBlocks[name]
	if !ok {
		return nil, fmt.Errorf("%s: meta block %+q: %w", r.path, name, os.ErrNotExist)
	}
	return r.readBlock(at, block.Meta, new(blockBuffers))
}

// Cells yields the cells in a range of rows, each valid until the next. A failure is yielded last,
// with a nil cell.
func (r *Reader) Cells(o IterOptions) iter.Seq2[*kv.Cell, error] {
	return func(yield func(*kv.Cell, error) bool) {
		it := r.NewIterator(o)
		defer it.release()
		for it.Next() {
			if !yield(it.Cell(), nil) {
				return
			}
		}
		if err := it.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// Get is like Cells, for one row. It asks the Bloom filter first, so an absent row rarely costs a read.
func (r *Reader) Get(row []byte) iter.Seq2[*kv.Cell, error] {
	return func(yield func(*kv.Cell, error) bool) {
		if may, err := r.MayContainRow(row); err != nil {
			yield(nil, err)
		} else if may {
			r.Cells(IterOptions{Start: row, Stop: row, IncludeStop: true, Threads: 1, oneRow: true})(yield)
		}
	}
}

// An extent locates a whole block.
type extent struct {
	offset int64
	size   int
}

func (e extent) end() int64 { return e.offset + int64(e.size) }

// readAt fills buf, with as many calls as the source needs.
func (r *Reader) readAt(buf []byte, offset int64) error {
	const maxEmptyReads = 100
	for emptyReads := 0; len(buf) > 0; {
		n, err := r.source.ReadAt(buf, offset)
		buf, offset = buf[n:], offset+int64(n)
		if n > 0 {
			emptyReads = 0
		} else if emptyReads++; err == nil && emptyReads == maxEmptyReads {
			err = io.ErrNoProgress
		}
		switch {
		case len(buf) == 0 || err == nil:
		case !errors.Is(err, io.EOF):
			return readError{fmt.Errorf("%s: reading at offset %d: %w", r.path, offset, err)}
		case n == 0:
			return r.corruptf(offset, "the file ends here or earlier, but should have %d bytes", r.size)
		}
	}
	return nil
}

// blockBuffers is memory for reading one block after another.
type blockBuffers struct {
	raw, unpacked []byte
	window        *prefetch.Window // may be nil
}

// readVia is readAt through a window, if there is one.
func (r *Reader) readVia(window *prefetch.Window, buf []byte, offset int64) error {
	if window != nil {
		return window.ReadAt(buf, offset)
	}
	return r.readAt(buf, offset)
}

// resize leaves some room to spare, since the next block or batch may be slightly larger.
func resize(buf []byte, size int) []byte {
	if size > cap(buf) {
		return make([]byte, size, size+min(size/8, batchSize))
	}
	return buf[:size]
}

// readBlock returns the verified payload of a block, which lives in b.
func (r *Reader) readBlock(at extent, t block.Type, b *blockBuffers) ([]byte, error) {
	b.raw = resize(b.raw, at.size)
	if err := r.readVia(b.window, b.raw, at.offset); err != nil {
		return nil, err
	}
	return r.unpack(b.raw, at.offset, t, &b.unpacked)
}

// unpack returns the verified payload of a block that has been read. It lives in raw or in *buf.
func (r *Reader) unpack(raw []byte, offset int64, t block.Type, buf *[]byte) ([]byte, error) {
	h, err := r.unpacker.Check(raw, t)
	if err != nil {
		return nil, r.errorAt(offset, err)
	}
	if !r.unpacker.Verbatim() {
		*buf = resize(*buf, h.Size+block.UnpackSlack)
	}
	payload, err := r.unpacker.Unpack(*buf, raw, &h)
	if err != nil {
		return nil, r.errorAt(offset, err)
	}
	return payload, nil
}

// readToKeep is like readBlock, but returns a payload that owns its memory.
func (r *Reader) readToKeep(at extent, t block.Type, b *blockBuffers) ([]byte, error) {
	payload, err := r.readBlock(at, t, b)
	return bytes.Clone(payload), err
}
