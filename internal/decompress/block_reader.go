package decompress

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/golang/snappy"
	"github.com/pierrec/lz4/v4"
)

// A blockReader reads what Hadoop's BlockCompressorStream writes:
//
//	stream = group...
//	group  = length:i32, then chunks until they have produced length bytes
//	chunk  = compressedLength:i32, compressed bytes
type blockReader struct {
	source *bufio.Reader
	codec  string
	// decode decompresses chunk into buffer, which it may replace, and fails beyond maxLength bytes.
	decode func(buffer, chunk []byte, maxLength int) ([]byte, error)

	groupRemaining int
	chunk          bytes.Buffer
	buffer, unread []byte
}

func (r *blockReader) Close() error { return nil }

func (r *blockReader) Read(b []byte) (int, error) {
	for len(r.unread) == 0 {
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
	n := copy(b, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// advance reads the next group's length, or the next chunk.
func (r *blockReader) advance() error {
	var length int32
	err := binary.Read(r.source, binary.BigEndian, &length)
	if errors.Is(err, io.EOF) && r.groupRemaining > 0 {
		return io.ErrUnexpectedEOF
	}
	if err != nil {
		return err
	}
	if length < 0 || r.groupRemaining > 0 && length > MaxWindow {
		return r.describe(fmt.Errorf("the length %d is negative, or exceeds the limit of %d bytes", length, MaxWindow))
	}
	if r.groupRemaining == 0 {
		r.groupRemaining = int(length)
		return nil
	}
	r.chunk.Reset()
	if _, err := io.CopyN(&r.chunk, r.source, int64(length)); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	r.buffer, err = r.decode(r.buffer, r.chunk.Bytes(), min(r.groupRemaining, MaxWindow))
	if err != nil {
		return r.describe(err)
	}
	r.unread = r.buffer
	r.groupRemaining -= len(r.buffer)
	return nil
}

func (r *blockReader) describe(cause error) error {
	return fmt.Errorf("the file is not in Hadoop's %s format, or is corrupt: %w", r.codec, cause)
}

func decodeSnappy(buffer, chunk []byte, maxLength int) ([]byte, error) {
	length, err := snappy.DecodedLen(chunk)
	if err != nil {
		return nil, err
	}
	if length > maxLength {
		return nil, fmt.Errorf("a chunk claims %d bytes, but at most %d can follow", length, maxLength)
	}
	return snappy.Decode(buffer[:cap(buffer)], chunk)
}

func decodeLZ4(buffer, chunk []byte, maxLength int) ([]byte, error) {
	const maxRatio = 255
	maxLength = int(min(int64(maxLength), maxRatio*int64(len(chunk))))
	buffer = slices.Grow(buffer[:0], maxLength)[:maxLength]
	n, err := lz4.UncompressBlock(chunk, buffer)
	if err != nil {
		return nil, err
	}
	return buffer[:n], nil
}
