package block

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/enum"
)

// Compression names the codec of a file.
type Compression uint8

// HBase's codecs. LZO and Bzip2 can only be read. LZMA and Brotli need CodecOptions.Custom.
const (
	NoCompression Compression = iota
	Gzip
	Snappy
	LZ4
	Zstd
	LZO
	Bzip2
	LZMA
	Brotli
)

var (
	compressionNames = enum.Names[Compression]{
		Kind: "compression",
		List: []string{"NONE", "GZ", "SNAPPY", "LZ4", "ZSTD", "LZO", "BZIP2", "LZMA", "BROTLI"},
	}
	compressionByOrdinal = []Compression{LZO, Gzip, NoCompression, Snappy, LZ4, Bzip2, Zstd, LZMA, Brotli}
)

// String returns HBase's name for the codec.
func (c Compression) String() string { return compressionNames.String(c) }

// ParseCompression returns the codec of that name, in any letter case.
func ParseCompression(name string) (Compression, error) {
	if strings.EqualFold(name, "gzip") {
		return Gzip, nil
	}
	return compressionNames.Parse(name)
}

// Ordinal returns the number by which a trailer names the codec.
func (c Compression) Ordinal() int { return slices.Index(compressionByOrdinal, c) }

// CompressionByOrdinal reverses Compression.Ordinal.
func CompressionByOrdinal(ordinal int) (c Compression, ok bool) {
	if ordinal < 0 || ordinal >= len(compressionByOrdinal) {
		return 0, false
	}
	return compressionByOrdinal[ordinal], true
}

// A Codec compresses byte strings, each on its own. It must be safe for concurrent use.
type Codec interface {
	// Compress appends the compressed form of src to dst.
	Compress(dst, src []byte) ([]byte, error)
	// Decompress puts the original of src at the start of dst, and returns its length. It fails if
	// that does not fit in len(dst) bytes, and may use the spare capacity of dst as scratch space.
	Decompress(dst, src []byte) (int, error)
}

// CodecOptions holds what a file does not say about its codec.
type CodecOptions struct {
	// ZstdFramed writes ZSTD for the hbase-compression-zstd module, not for Hadoop's native codec.
	// Neither reads the other's files. Reading tells the two forms apart by itself.
	ZstdFramed bool
	// ZstdDictionary is the content of a standard zstd dictionary file. Only the framed form has
	// dictionaries, so writing with one implies ZstdFramed.
	ZstdDictionary []byte
	// Custom adds codecs or replaces built-in ones. HBase's LZMA and BROTLI need Framed around them.
	Custom map[Compression]Codec
}

// NewCodec returns the implementation of c, which is nil for NoCompression. If there is none, the
// error wraps errors.ErrUnsupported.
func NewCodec(c Compression, o CodecOptions) (Codec, error) {
	if custom := o.Custom[c]; custom != nil && c != NoCompression {
		return custom, nil
	}
	switch c {
	case NoCompression:
		return nil, nil
	case Gzip:
		return gzipCodec{}, nil
	case Snappy:
		return Framed(snappyCodec{}), nil
	case LZ4:
		return Framed(lz4Codec{}), nil
	case Zstd:
		return newZstdCodec(o)
	case LZO:
		return Framed(lzoCodec{}), nil
	case Bzip2:
		return bzip2Codec{}, nil
	default:
		return nil, Unsupported(fmt.Sprintf("compression %v is not built in; a Go program can plug it in with block.CodecOptions.Custom", c))
	}
}

// Unsupported is an error for a valid file or setting that this library cannot handle.
// It matches errors.ErrUnsupported.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// Is reports whether target is errors.ErrUnsupported.
func (Unsupported) Is(target error) bool { return target == errors.ErrUnsupported }
