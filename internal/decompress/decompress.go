// Package decompress reads input files that Hadoop's codecs or the usual compression tools wrote.
package decompress

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/golang/snappy"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/gohfile/go-hfile/internal/bunzip2"
)

// MaxWindow limits the window of zstd, as the zstd command does, and one chunk of Hadoop's block format.
const MaxWindow = 128 << 20

// TrimExtension returns name in lower case, without the extension of a codec.
func TrimExtension(name string) string {
	name = strings.ToLower(name)
	switch extension := path.Ext(name); extension {
	case ".gz", ".zst", ".zstd", ".bz2", ".snappy", ".lz4", ".deflate":
		return strings.TrimSuffix(name, extension)
	}
	return name
}

var bzip2Magic = regexp.MustCompile(`^BZh[1-9](1AY&SY|\x17rE8P)`)

// NewReader returns the content of r. A codec is known by its magic bytes. Hadoop's Snappy, LZ4 and deflate
// formats have none, and so are known by the extension of name. Other input is passed through.
func NewReader(r io.Reader, name string) (io.ReadCloser, error) {
	source := bufio.NewReaderSize(r, 32<<10)
	start, err := source.Peek(10)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	startsWith := func(magic string) bool { return strings.HasPrefix(string(start), magic) }
	switch extension := strings.ToLower(path.Ext(name)); {
	case startsWith("\x1F\x8B\x08"):
		return gzip.NewReader(source)
	case startsWith("\x28\xB5\x2F\xFD"), startsWith("\x50\x2A\x4D\x18"): // the second is pzstd's
		return newZstdReader(source)
	case bzip2Magic.Match(start):
		return io.NopCloser(bunzip2.NewReader(source)), nil
	case startsWith("\x04\x22\x4D\x18"):
		return io.NopCloser(lz4.NewReader(source)), nil
	case startsWith("\xFF\x06\x00\x00sNaPpY"):
		return io.NopCloser(snappy.NewReader(source)), nil
	case len(start) == 0, startsWith("PAR1"): // a Parquet file may be named after the codec of its pages
	case extension == ".snappy":
		return &blockReader{source: source, codec: "Snappy", decode: decodeSnappy}, nil
	case extension == ".lz4":
		return &blockReader{source: source, codec: "LZ4", decode: decodeLZ4}, nil
	case extension == ".deflate":
		return &zlibReader{source: source}, nil
	}
	return io.NopCloser(source), nil
}

// A zstdReader names the limit that the library's error does not.
type zstdReader struct{ io.ReadCloser }

func newZstdReader(source io.Reader) (io.ReadCloser, error) {
	z, err := zstd.NewReader(source, zstd.WithDecoderMaxWindow(MaxWindow))
	if err != nil {
		return nil, err
	}
	return zstdReader{z.IOReadCloser()}, nil
}

func (z zstdReader) Read(b []byte) (int, error) {
	n, err := z.ReadCloser.Read(b)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = fmt.Errorf("the zstd stream is damaged, or its window is larger than the limit of %d bytes", MaxWindow)
	}
	return n, err
}

// A zlibReader reads concatenated zlib streams, as Hadoop's DefaultCodec does.
type zlibReader struct {
	source *bufio.Reader
	stream io.Reader // nil between streams
}

func (z *zlibReader) Close() error { return nil }

func (z *zlibReader) Read(b []byte) (n int, err error) {
	if z.stream == nil {
		if _, err := z.source.Peek(1); err != nil {
			return 0, err
		}
		if z.stream, err = zlib.NewReader(z.source); err != nil {
			return 0, err
		}
	}
	n, err = z.stream.Read(b)
	if errors.Is(err, io.EOF) {
		z.stream = nil
		return n, nil
	}
	return n, err
}
