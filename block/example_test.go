package block_test

import (
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"log"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// deflate stands in for a codec from another library.
type deflate struct{}

func (deflate) Compress(dst, src []byte) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	w, _ := flate.NewWriter(out, flate.BestSpeed)
	if _, err := w.Write(src); err != nil {
		return dst, err
	}
	err := w.Close()
	return out.Bytes(), err
}

func (deflate) Decompress(dst, src []byte) (int, error) {
	plain, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(src)), int64(len(dst))+1))
	if len(plain) > len(dst) {
		return 0, io.ErrShortBuffer
	}
	return copy(dst, plain), err
}

// A program that meets BROTLI or LZMA brings the codec itself.
func ExampleCodecOptions() {
	codecs := block.CodecOptions{Custom: map[block.Compression]block.Codec{block.Brotli: block.Framed(deflate{})}}

	var file bytes.Buffer
	w, err := hfile.NewWriter(&file, hfile.WriterOptions{Compression: block.Brotli, Codec: codecs})
	check(err)
	check(w.Append(&kv.Cell{Key: kv.Key{Row: []byte("pear"), Family: []byte("f"), Type: kv.Put}, Value: []byte("green")}))
	check(w.Close())

	r, err := hfile.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()), hfile.ReaderOptions{Codec: codecs})
	check(err)
	for cell, err := range r.Get([]byte("pear")) {
		check(err)
		fmt.Printf("%s, from a file with %v\n", cell.Value, r.Trailer().Compression)
	}
	// Output: green, from a file with BROTLI
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
