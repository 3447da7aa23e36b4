package bunzip2

import (
	"errors"
	"io"
	"math/bits"
)

// lookahead is more than the largest compressed block: 900,000 symbols of 20 bits, and the tables.
const lookahead = 3 << 20

// A Reader decompresses one stream, or several that follow each other, a block at a time.
type Reader struct {
	source    io.Reader
	sourceErr error // io.EOF once all input is in decoder.in
	decoder   decoder

	maxRows        int // of the current stream's blocks, or 0 between streams
	streamChecksum uint32
	block, unread  []byte
	err            error
}

// NewReader returns a Reader that decompresses source.
func NewReader(source io.Reader) *Reader {
	r := &Reader{source: source, block: make([]byte, 1<<20)}
	r.decoder.in.src = make([]byte, 0, 2*lookahead)
	return r
}

// Read implements io.Reader. Truncated input gives io.ErrUnexpectedEOF.
func (r *Reader) Read(b []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.fill()
		r.err = r.advance()
		if r.decoder.in.overran() {
			r.unread = nil
			r.err = r.explainOverrun()
		}
	}
	n := copy(b, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *Reader) explainOverrun() error {
	switch {
	case r.sourceErr == nil:
		return errMalformed
	case errors.Is(r.sourceErr, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return r.sourceErr
}

// fill buffers at least lookahead bytes, or the rest of the input.
func (r *Reader) fill() {
	in := &r.decoder.in
	if r.sourceErr != nil || len(in.src)-in.next >= lookahead {
		return
	}
	in.src = in.src[:copy(in.src, in.src[in.next:])]
	in.next = 0
	for r.sourceErr == nil && len(in.src) < cap(in.src) {
		var n int
		n, r.sourceErr = r.source.Read(in.src[len(in.src):cap(in.src)])
		in.src = in.src[:len(in.src)+n]
	}
}

// advance reads the next stream header, block or stream trailer.
func (r *Reader) advance() (err error) {
	in := &r.decoder.in
	if r.maxRows == 0 {
		if in.inLastByte() {
			return r.sourceErr
		}
		r.streamChecksum = 0
		r.maxRows, err = r.decoder.readStreamHeader()
		return err
	}
	magic, expected := r.decoder.readBlockHeader()
	switch {
	case magic == blockMagic:
		r.streamChecksum = bits.RotateLeft32(r.streamChecksum, 1) ^ expected
		return r.readBlock(expected)
	case magic != endMagic:
		return errMalformed
	case expected != r.streamChecksum:
		return errChecksum
	}
	in.take(in.have % 8) // padding
	r.maxRows = 0
	return nil
}

func (r *Reader) readBlock(expectedChecksum uint32) error {
	start := r.decoder.in
	n, err := r.decoder.decodeBlock(r.block, r.maxRows)
	for errors.Is(err, errTooLong) { // runs expand a block to at most 52 times its rows
		r.decoder.in = start
		r.block = make([]byte, 4*len(r.block))
		n, err = r.decoder.decodeBlock(r.block, r.maxRows)
	}
	if err != nil {
		return err
	}
	if checksum(r.block[:n]) != expectedChecksum {
		return errChecksum
	}
	r.unread = r.block[:n]
	return nil
}
