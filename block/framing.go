package block

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/gohfile/go-hfile/internal/wire"
)

// maxChunk is the most input that fits the default buffer of each of HBase's decoders. A larger
// Snappy chunk crashes the JVM that reads it.
const maxChunk = 218422

// Framed wraps a codec in Hadoop's block framing:
//
//	payload = group...
//	group   = rawLen:i32, then chunks until they have produced rawLen bytes
//	chunk   = compressedLen:i32, compressed bytes
func Framed(chunks Codec) Codec { return framed{chunks} }

type framed struct{ chunks Codec }

func (f framed) Compress(dst, src []byte) ([]byte, error) {
	be := binary.BigEndian
	dst = be.AppendUint32(dst, uint32(len(src)))
	for chunk := range slices.Chunk(src, maxChunk) {
		lengthAt := len(dst)
		var err error
		if dst, err = f.chunks.Compress(be.AppendUint32(dst, 0), chunk); err != nil {
			return nil, err
		}
		be.PutUint32(dst[lengthAt:], uint32(len(dst)-lengthAt-4))
	}
	if len(src) > maxChunk { // Hadoop ends such a stream with an empty group
		dst = be.AppendUint32(dst, 0)
	}
	return dst, nil
}

var errFrameCut = errors.New("a compressed chunk runs past the end of the block")

func (f framed) Decompress(dst, src []byte) (int, error) {
	r, done := wire.NewReader(src), 0
	for len(r.Rest()) > 0 {
		rawLen := r.Int32()
		if r.Failed() {
			return 0, errFrameCut
		}
		if rawLen < 0 || rawLen > len(dst)-done {
			return 0, fmt.Errorf("a compressed group claims %d bytes, where %d are left", rawLen, len(dst)-done)
		}
		for end := done + rawLen; done < end; {
			chunk := r.Bytes(int64(r.Int32()))
			if r.Failed() {
				return 0, errFrameCut
			}
			n, err := f.chunks.Decompress(dst[done:end], chunk)
			if err != nil {
				return 0, err
			}
			done += n
		}
	}
	return done, nil
}
