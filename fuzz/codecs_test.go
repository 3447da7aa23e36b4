package fuzz

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/block"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

const maxOutput = 1 << 16

// storedPayloads yields small blocks from the files that HBase wrote.
func storedPayloads(f *testing.F, yield func(c block.Compression, size int, stored []byte)) {
	for _, m := range ht.Matrix(f, "../testdata/files") {
		if !strings.HasPrefix(m.Name(), "codec-") && !strings.HasPrefix(m.Name(), "empty-") {
			continue
		}
		compression := m.WriterOptions(f).Compression
		for rest := ht.ReadFile(f, m.Path()); len(rest) > 4096 && compression != block.NoCompression; {
			h, err := block.ParseHeader(rest, false)
			ht.Must(f, err)
			if h.DiskSize < 4000 {
				yield(compression, h.Size, rest[h.StoredStart:h.StoredEnd])
			}
			rest = rest[h.DiskSize:]
		}
	}
}

func decompress(t *testing.T, c block.Compression, size int, stored []byte) ([]byte, error) {
	codec, err := block.NewCodec(c, block.CodecOptions{})
	if err != nil || codec == nil {
		t.Skip("no such codec")
	}
	out := make([]byte, size)
	n, err := codec.Decompress(out, stored)
	return out[:max(0, n)], err
}

// FuzzFraming calls the codecs directly, so that not even a recovered panic passes.
func FuzzFraming(f *testing.F) {
	storedPayloads(f, func(c block.Compression, size int, stored []byte) { f.Add(byte(c), uint16(size), stored) })
	f.Fuzz(func(t *testing.T, c byte, size uint16, stored []byte) {
		_, _ = decompress(t, block.Compression(c), int(size), stored)
	})
}

// FuzzGzip compares the codec with the standard library's reader, with the stream's checksum repaired.
func FuzzGzip(f *testing.F) {
	const headerSize, trailerSize = 10, 8
	storedPayloads(f, func(c block.Compression, _ int, stored []byte) {
		if c == block.Gzip {
			f.Add(stored[:headerSize], stored[headerSize:len(stored)-trailerSize])
		}
	})
	f.Fuzz(func(t *testing.T, header, body []byte) {
		content, _ := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(body)), maxOutput))
		le := binary.LittleEndian
		stream := le.AppendUint32(le.AppendUint32(slices.Concat(header, body), crc32.ChecksumIEEE(content)), uint32(len(content)))
		r, err := gzip.NewReader(bytes.NewReader(stream))
		if err == nil {
			agree(t, block.Gzip, stream, r)
		}
	})
}

func FuzzBzip2(f *testing.F) {
	storedPayloads(f, func(c block.Compression, _ int, stored []byte) {
		if c == block.Bzip2 {
			f.Add(stored)
		}
	})
	f.Fuzz(func(t *testing.T, stream []byte) {
		agree(t, block.Bzip2, stream, bzip2.NewReader(bytes.NewReader(stream)))
	})
}

// agree requires our codec to give what the reference does, where that accepts the stream. In GZ it
// must also refuse what the reference refuses; our bzip2 knows randomised blocks too.
func agree(t *testing.T, c block.Compression, stream []byte, reference io.Reader) {
	want, wantErr := io.ReadAll(io.LimitReader(reference, maxOutput+1))
	got, err := decompress(t, c, maxOutput, stream)
	switch {
	case wantErr != nil || len(want) > maxOutput:
		if err == nil && c == block.Gzip {
			t.Fatalf("accepted a stream that the reference refuses: %v", wantErr)
		}
	case err != nil && c == block.Gzip:
		t.Fatal(err)
	case err == nil:
		ht.WantBytes(t, got, want)
	}
}
