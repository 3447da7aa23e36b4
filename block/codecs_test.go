package block_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"testing"

	"github.com/gohfile/go-hfile/block"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

var writableCompressions = []block.Compression{block.Gzip, block.Snappy, block.LZ4, block.Zstd}

// compressBlock returns a codec, a typical payload, and its compressed form.
func compressBlock(t testing.TB, compression block.Compression) (codec block.Codec, payload, compressed []byte) {
	codec, err := block.NewCodec(compression, block.CodecOptions{})
	ht.Must(t, err)
	payload = encodePayload(nil, block.NewEncoder(block.Layout{}), blockCells)
	compressed, err = codec.Compress(nil, payload)
	ht.Must(t, err)
	return codec, payload, compressed
}

func TestDecompressRefusesTruncatedInputAndShortBuffer(t *testing.T) {
	for _, compression := range writableCompressions {
		codec, payload, compressed := compressBlock(t, compression)
		for _, spareSize := range []int{0, 100} {
			got := make([]byte, len(payload)+spareSize)
			size, err := codec.Decompress(got, compressed)
			ht.Must(t, err)
			ht.WantBytes(t, got[:size], payload)
			for _, keptSize := range []int{1, len(compressed) / 2, len(compressed) - 1} {
				if _, err := codec.Decompress(got, compressed[:keptSize]); err == nil || errors.Is(err, io.EOF) {
					t.Errorf("%v: got %v for %d of %d bytes, expected an error other than io.EOF", compression, err, keptSize, len(compressed))
				}
			}
		}
		if _, err := codec.Decompress(make([]byte, len(payload)-1), compressed); err == nil {
			t.Errorf("%v: a buffer that is 1 byte too short was accepted", compression)
		}
	}
}

func TestGzipReadsAllMembersAndVerifiesTheLast(t *testing.T) {
	var stream bytes.Buffer
	for _, text := range []string{"first", "", "second"} {
		w := gzip.NewWriter(&stream)
		w.Name = "name"
		_, err := io.WriteString(w, text)
		ht.Must(t, errors.Join(err, w.Close()))
	}
	codec, err := block.NewCodec(block.Gzip, block.CodecOptions{})
	ht.Must(t, err)
	got := make([]byte, len("firstsecond"))
	size, err := codec.Decompress(got, stream.Bytes())
	ht.Must(t, err)
	ht.WantBytes(t, got[:size], []byte("firstsecond"))

	stream.Bytes()[stream.Len()-8] ^= 1 // the CRC
	_, err = codec.Decompress(got, stream.Bytes())
	ht.WantError(t, err, "checksum")
}

func BenchmarkCompress(b *testing.B) {
	for _, compression := range writableCompressions {
		b.Run(compression.String(), func(b *testing.B) {
			codec, payload, compressed := compressBlock(b, compression)
			b.SetBytes(int64(len(payload)))
			for b.Loop() {
				_, err := codec.Compress(compressed[:0], payload)
				ht.Must(b, err)
			}
		})
	}
}

func BenchmarkDecompress(b *testing.B) {
	for _, compression := range writableCompressions {
		b.Run(compression.String(), func(b *testing.B) {
			codec, payload, compressed := compressBlock(b, compression)
			b.SetBytes(int64(len(payload)))
			for b.Loop() {
				_, err := codec.Decompress(payload, compressed)
				ht.Must(b, err)
			}
		})
	}
}
