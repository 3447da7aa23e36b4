package fuzz

import (
	"bytes"
	"compress/bzip2"
	"io"
	"testing"

	streams "github.com/gohfile/go-hfile/internal/decompress"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

// FuzzCompressedInput requires that no input crashes a decoder, and that bzip2 agrees with the standard library.
func FuzzCompressedInput(f *testing.F) {
	names := []string{"lines.snappy", "lines.lz4", "lines.deflate", "lines.bz2"}
	for i, name := range names {
		content := ht.ReadFile(f, "../testdata/records/"+name)
		f.Add(uint8(i), content[:min(len(content), 4000)])
	}
	f.Add(uint8(3), []byte("BZh91AY&SY\x19\x93\x9bk\x00\x00\x00\x01\x00 \x00 \x00!\x18F\x82\xeeH\xa7\n\x12\x032sm`"))
	f.Fuzz(func(t *testing.T, nameIndex uint8, content []byte) {
		r, err := streams.NewReader(bytes.NewReader(content), names[int(nameIndex)%len(names)])
		if err != nil {
			return
		}
		defer r.Close()
		got, err := io.ReadAll(io.LimitReader(r, maxOutput))
		expected, standardErr := io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(content)), maxOutput))
		if err == nil && standardErr == nil && !bytes.Equal(got, expected) {
			t.Errorf("got %d bytes, but the standard library gives %d others", len(got), len(expected))
		}
	})
}
