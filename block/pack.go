package block

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// A Packer turns payloads into blocks. It is safe for concurrent use.
type Packer struct {
	Codec            Codec   // nil for no compression
	Cipher           *Cipher // nil for no encryption
	Checksum         Checksum
	BytesPerChecksum int
}

// Validate reports the first setting that is out of range.
func (p *Packer) Validate() error {
	if !checksumNames.Valid(p.Checksum) {
		return fmt.Errorf("unknown %v", p.Checksum)
	}
	if p.BytesPerChecksum < HeaderSize || p.BytesPerChecksum > math.MaxInt32 {
		return fmt.Errorf("a checksum must cover from %d to %d bytes, not %d", HeaderSize, math.MaxInt32, p.BytesPerChecksum)
	}
	return nil
}

// Verbatim reports whether payloads are stored as they are.
func (p *Packer) Verbatim() bool { return p.Codec == nil && p.Cipher == nil }

// Tuned returns a Packer that may be quicker than p on payloads like the sample, and makes them
// hardly any larger. It costs about as much as packing the sample twice.
func (p *Packer) Tuned(sample []byte) Packer {
	tuned := *p
	if z, ok := p.Codec.(zstdCodec); ok {
		tuned.Codec = z.tune(sample)
	}
	return tuned
}

// ReserveHeader appends room for a header.
func ReserveHeader(dst []byte) []byte { return append(dst, make([]byte, HeaderSize)...) }

// Pack appends a block that holds the payload. The block still needs Seal.
func (p *Packer) Pack(dst []byte, t Type, payload []byte) ([]byte, error) {
	start := len(dst)
	dst = ReserveHeader(dst)
	if p.Cipher != nil {
		dst = append(dst, make([]byte, cipherPrefixSize)...)
	}
	if p.Codec == nil {
		dst = append(dst, payload...)
	} else {
		var err error
		if dst, err = p.Codec.Compress(dst, payload); err != nil {
			return nil, fmt.Errorf("compressing a %v block: %w", t, err)
		}
	}
	if p.Cipher != nil {
		dst = dst[:start+HeaderSize+p.Cipher.encrypt(dst[start+HeaderSize:])]
	}
	return p.Frame(dst, start, t, len(payload))
}

// Frame makes a block of buf[start:], which holds room for a header and then the stored form of a
// payload of that size. With a Verbatim packer it saves the copy that Pack makes.
func (p *Packer) Frame(buf []byte, start int, t Type, size int) ([]byte, error) {
	storedEnd := len(buf) - start
	buf = append(buf, make([]byte, checksumSpace(storedEnd, p.BytesPerChecksum))...)
	block := buf[start:]
	if size > MaxSize || len(block) > MaxDiskSize {
		return nil, fmt.Errorf("a %v block of %d bytes is too large; the limit is %d", t, size, MaxSize)
	}
	be := binary.BigEndian
	copy(block, types[t].magic)
	be.PutUint32(block[diskSizeAt:], uint32(len(block)-HeaderSize))
	be.PutUint32(block[sizeAt:], uint32(size))
	block[checksumAt] = byte(slices.Index(checksumByID, p.Checksum))
	be.PutUint32(block[bytesPerChecksumAt:], uint32(p.BytesPerChecksum))
	be.PutUint32(block[storedEndAt:], uint32(storedEnd))
	return buf, nil
}

// An Unpacker gets payloads out of blocks. It is safe for concurrent use.
type Unpacker struct {
	Codec  Codec   // nil for no compression
	Cipher *Cipher // nil for no encryption
	Legacy bool    // for a file of version 2.0
}

// Verbatim reports whether payloads are stored as they are.
func (u *Unpacker) Verbatim() bool { return u.Codec == nil && u.Cipher == nil }

// Check parses the header of a whole block, and verifies the block's type and checksums.
func (u *Unpacker) Check(block []byte, want Type) (Header, error) {
	h, err := ParseHeader(block, u.Legacy)
	if err == nil {
		err = h.Verify(block)
	}
	if err == nil && h.Type != want {
		err = fmt.Errorf("found a block of type %v where one of type %v belongs", h.Type, want)
	}
	return h, err
}

// UnpackSlack is the spare capacity, past the payload, with which the codecs are fastest.
const UnpackSlack = 32

var decryptBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Unpack returns the payload of a checked block. That is a part of the block if the unpacker is
// Verbatim. Otherwise it is put at the start of buf, or of a new buffer if that is too small.
func (u *Unpacker) Unpack(buf, block []byte, h *Header) ([]byte, error) {
	stored := block[h.StoredStart:h.StoredEnd:h.StoredEnd]
	if u.Cipher != nil {
		var err error
		if u.Codec == nil {
			stored, err = u.Cipher.Decrypt(buf[:0], stored)
		} else {
			plain := decryptBuffers.Get().(*[]byte)
			defer decryptBuffers.Put(plain)
			stored, err = u.Cipher.Decrypt((*plain)[:0], stored)
			*plain = stored
		}
		if err != nil {
			return nil, fmt.Errorf("decrypting the %v block: %w", h.Type, err)
		}
	}
	if u.Codec == nil {
		if len(stored) != h.Size {
			return nil, fmt.Errorf("the %v block should be uncompressed, but stores %d bytes for %d", h.Type, len(stored), h.Size)
		}
		return stored, nil
	}
	buf = slices.Grow(buf[:0], h.Size+UnpackSlack)[: h.Size : h.Size+UnpackSlack]
	if err := decompress(u.Codec, buf, stored); err != nil {
		return nil, fmt.Errorf("decompressing the %v block: %w", h.Type, err)
	}
	return buf, nil
}

// decompress guards against codecs that trust their input: blocks are unpacked on goroutines where
// the caller could not recover.
func decompress(c Codec, dst, src []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the codec failed: %v", cause)
		}
	}()
	n, err := c.Decompress(dst, src)
	if err == nil && n != len(dst) {
		err = fmt.Errorf("got %d bytes, but the header promises %d", n, len(dst))
	}
	return err
}

var errTooLong = errors.New("got more bytes than the header promises")
