package block

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/anchore/go-lzo"
	"github.com/golang/snappy"
	"github.com/klauspost/compress/gzip"
	"github.com/pierrec/lz4/v4"

	"github.com/gohfile/go-hfile/internal/bunzip2"
)

type snappyCodec struct{}

func (snappyCodec) Compress(dst, src []byte) ([]byte, error) {
	dst = slices.Grow(dst, snappy.MaxEncodedLen(len(src)))
	return dst[:len(dst)+len(snappy.Encode(dst[len(dst):cap(dst)], src))], nil
}

func (snappyCodec) Decompress(dst, src []byte) (int, error) {
	size, err := snappy.DecodedLen(src)
	if err != nil {
		return 0, err
	}
	if size > len(dst) {
		return 0, errTooLong
	}
	decoded, err := snappy.Decode(dst, src)
	return len(decoded), err
}

type lz4Codec struct{}

var lz4Compressors = sync.Pool{New: func() any { return new(lz4.CompressorCCompat) }}

func (lz4Codec) Compress(dst, src []byte) ([]byte, error) {
	c := lz4Compressors.Get().(*lz4.CompressorCCompat)
	defer lz4Compressors.Put(c)
	bound := lz4.CompressBlockBound(len(src)) // with this much room, incompressible input is stored too
	dst = slices.Grow(dst, bound)
	n, err := c.CompressBlock(src, dst[len(dst):len(dst)+bound])
	return dst[:len(dst)+n], err
}

func (lz4Codec) Decompress(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) }

type lzoCodec struct{}

func (lzoCodec) Compress(_, _ []byte) ([]byte, error) { return nil, errReadOnly(LZO) }

func (lzoCodec) Decompress(dst, src []byte) (int, error) { return lzo.Decompress(src, dst) }

type bzip2Codec struct{}

func (bzip2Codec) Compress(_, _ []byte) ([]byte, error) { return nil, errReadOnly(Bzip2) }

func (bzip2Codec) Decompress(dst, src []byte) (int, error) { return bunzip2.Decompress(dst, src) }

func errReadOnly(c Compression) error {
	return Unsupported("compression " + c.String() + " can be read but not written; choose NONE, GZ, SNAPPY, LZ4 or ZSTD")
}

type gzipCodec struct{}

const gzipLevel = 6

type gzipDeflater struct {
	out    bytes.Buffer
	writer *gzip.Writer
}

var gzipDeflaters = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzipLevel) // fails only for an unknown level
	return &gzipDeflater{writer: w}
}}

func (gzipCodec) Compress(dst, src []byte) ([]byte, error) {
	d := gzipDeflaters.Get().(*gzipDeflater)
	defer gzipDeflaters.Put(d)
	d.out.Reset()
	d.writer.Reset(&d.out)
	_, err := d.writer.Write(src)
	err = errors.Join(err, d.writer.Close())
	return append(dst, d.out.Bytes()...), err
}

type gzipInflater struct {
	in     bytes.Reader
	reader gzip.Reader
	excess [1]byte
}

var gzipInflaters = sync.Pool{New: func() any { return new(gzipInflater) }}

// Decompress reads all gzip members of src, and verifies their checksums.
func (gzipCodec) Decompress(dst, src []byte) (size int, err error) {
	f := gzipInflaters.Get().(*gzipInflater)
	defer gzipInflaters.Put(f)
	f.in.Reset(src)
	defer f.in.Reset(nil) // so that the pool does not keep src alive
	if err := f.reader.Reset(&f.in); err != nil {
		return 0, fmt.Errorf("gzip header: %v", err) //nolint:errorlint // io.EOF must not look like the end of the file
	}
	for err == nil && size < len(dst) {
		var n int
		n, err = f.reader.Read(dst[size:])
		size += n
	}
	if err == nil {
		_, err = io.ReadFull(&f.reader, f.excess[:])
	}
	switch {
	case err == nil:
		return 0, errTooLong
	case errors.Is(err, io.EOF):
		return size, nil
	default:
		return 0, err
	}
}
