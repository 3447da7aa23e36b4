package block_test

import (
	"bytes"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/gohfile/go-hfile/block"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func TestZstdFramesThatDoNotStateTheirSize(t *testing.T) {
	codec, err := block.NewCodec(block.Zstd, block.CodecOptions{})
	ht.Must(t, err)
	for _, size := range []int{10, 64 << 10, 384 << 10, 385 << 10, 1 << 20} {
		want := bytes.Repeat(ht.RandomBytes(ht.Random(size), size/10), 10)
		var frame bytes.Buffer
		w, err := zstd.NewWriter(&frame)
		ht.Must(t, err)
		_, err = w.Write(want)
		ht.Must(t, err)
		ht.Must(t, w.Flush()) // which sends the header before the size is known
		ht.Must(t, w.Close())
		got := make([]byte, len(want))
		n, err := codec.Decompress(got, frame.Bytes())
		ht.Must(t, err)
		ht.WantBytes(t, got[:n], want)
		if _, err := codec.Decompress(got[1:], frame.Bytes()); err == nil {
			t.Errorf("%d bytes fitted into one less", len(want))
		}
	}
}
