package block

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// ErrDictionary means that a file was compressed with a ZSTD dictionary that was not given.
var ErrDictionary = errors.New("the file needs the ZSTD dictionary that it was written with")

const zstdMagic = "\x28\xB5\x2F\xFD"

// ZstdForm tells from a decrypted ZSTD payload which form it has, and whether it uses a dictionary.
func ZstdForm(stored []byte) (isFramed, hasDictionary bool) {
	if isFramed = !isPlainZstd(stored); isFramed {
		stored = stored[min(8, len(stored)):]
	}
	var h zstd.Header
	return isFramed, h.Decode(stored) == nil && h.DictionaryID != 0
}

// isPlainZstd cannot mistake the framed form: as a length, the magic is far above MaxSize.
func isPlainZstd(stored []byte) bool { return bytes.HasPrefix(stored, []byte(zstdMagic)) }

// zstdCodec writes one of HBase's two forms of ZSTD, and reads both.
type zstdCodec struct {
	frames      *zstdFrames
	quicker     *zstdFrames // for Tune; may be nil
	writeFramed bool
}

var (
	defaultZstdFrames = newZstdFrames(nil, zstd.SpeedDefault)
	quickZstdFrames   = newZstdFrames(nil, zstd.SpeedFastest)
)

func newZstdCodec(o CodecOptions) (Codec, error) {
	if o.ZstdDictionary == nil {
		return zstdCodec{frames: defaultZstdFrames, quicker: quickZstdFrames, writeFramed: o.ZstdFramed}, nil
	}
	if _, err := zstd.InspectDictionary(o.ZstdDictionary); err != nil {
		return nil, fmt.Errorf("the ZSTD dictionary is not valid: %w", err)
	}
	return zstdCodec{frames: newZstdFrames(o.ZstdDictionary, zstd.SpeedDefault), writeFramed: true}, nil
}

// tune picks the fastest level, which saves a quarter of the time, if that makes the sample at most 2%
// larger than HBase's level does. On some data it loses nothing, and on other data over 10%.
func (z zstdCodec) tune(sample []byte) Codec {
	if z.quicker == nil {
		return z
	}
	out, err := z.frames.Compress(nil, sample)
	usual := len(out)
	out, quickErr := z.quicker.Compress(out[:0], sample)
	if err == nil && quickErr == nil && len(out) <= usual+usual/50 {
		z.frames = z.quicker
	}
	return z
}

func (z zstdCodec) Compress(dst, src []byte) ([]byte, error) {
	if z.writeFramed {
		return framed{z.frames}.Compress(dst, src)
	}
	return z.frames.Compress(dst, src)
}

func (z zstdCodec) Decompress(dst, src []byte) (int, error) {
	if isPlainZstd(src) {
		return z.frames.Decompress(dst, src)
	}
	return framed{z.frames}.Decompress(dst, src)
}

// zstdFrames is the codec for bare zstd frames. Its coders are pooled, since they are large.
type zstdFrames struct {
	encoderOptions     []zstd.EOption
	decoderOptions     []zstd.DOption
	encoders, decoders sync.Pool
}

func newZstdFrames(dictionary []byte, level zstd.EncoderLevel) *zstdFrames {
	z := &zstdFrames{
		encoderOptions: []zstd.EOption{
			zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1 << 20), zstd.WithZeroFrames(true),
			zstd.WithEncoderCRC(false), // the block has checksums of its own
		},
		decoderOptions: []zstd.DOption{
			zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderLowmem(false),
		},
	}
	if dictionary != nil {
		z.encoderOptions = append(z.encoderOptions, zstd.WithEncoderDict(dictionary))
		z.decoderOptions = append(z.decoderOptions, zstd.WithDecoderDicts(dictionary))
	}
	return z
}

func (z *zstdFrames) Compress(dst, src []byte) (_ []byte, err error) {
	e, ok := z.encoders.Get().(*zstd.Encoder)
	if !ok {
		if e, err = zstd.NewWriter(nil, z.encoderOptions...); err != nil {
			return nil, err
		}
	}
	defer z.encoders.Put(e)
	return e.EncodeAll(src, dst), nil
}

// A frame that does not state its size, such as Hadoop's native codec writes, gets the library's fast copies
// only with room for a whole ZSTD block to spare. They are 1.5 times as fast, and pay for a further copy.
const (
	zstdMargin      = 128<<10 + UnpackSlack
	zstdScratchSize = 4 * zstdMargin
)

var zstdScratches = sync.Pool{New: func() any { return new([zstdScratchSize]byte) }}

func (z *zstdFrames) Decompress(dst, src []byte) (_ int, err error) {
	d, ok := z.decoders.Get().(*zstd.Decoder)
	if !ok {
		if d, err = zstd.NewReader(nil, z.decoderOptions...); err != nil {
			return 0, err
		}
	}
	defer z.decoders.Put(d)
	into := dst
	if h := new(zstd.Header); len(dst) <= zstdScratchSize-zstdMargin && h.Decode(src) == nil && !h.HasFCS {
		scratch := zstdScratches.Get().(*[zstdScratchSize]byte)
		defer zstdScratches.Put(scratch)
		into = scratch[:]
	}
	out, err := d.DecodeAll(src, into[:0])
	switch {
	case errors.Is(err, zstd.ErrUnknownDictionary):
		return 0, ErrDictionary
	case err != nil:
		return 0, err
	case len(out) > len(dst):
		return 0, errTooLong
	}
	return copy(dst, out), nil // free, unless it was decoded elsewhere
}
