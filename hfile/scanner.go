package hfile

import (
	"bytes"
	"fmt"
	"math"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/prefetch"
)

// scanSize is one read of a blockScanner: enough to make reads few, and little enough for a core's cache.
const scanSize = 512 << 10

// A scanBatch holds the stretches that one read found.
type scanBatch struct {
	raw    []byte
	blocks []Block
}

// A blockScanner cuts a file into blocks by their headers alone, and verifies their checksums. After
// damage it looks for the next header.
type blockScanner struct {
	r           *Reader
	offset, end int64
	// lastPrevious is the back-pointer of the last data block. Those of later ones are higher.
	lastPrevious int64
	// spare is how many more bytes may be read twice, which keeps the time linear on any input.
	spare  int64
	window fileWindow
	ahead  *prefetch.Window // for a remote file
}

// newScanner must be followed by close.
func (r *Reader) newScanner() *blockScanner {
	s := &blockScanner{r: r, end: r.size, lastPrevious: math.MinInt64, spare: 4*r.size + 64<<20}
	if r.trailer.Major > 0 {
		s.end = r.trailerOffset()
	}
	if r.Distant() {
		s.ahead = prefetch.New(prefetch.Options{Read: r.readAt, End: s.end, Depth: maxPrefetch, MaxDepth: maxPrefetch})
	}
	return s
}

func (s *blockScanner) close() {
	if s.ahead != nil {
		s.ahead.Close()
	}
}

func (s *blockScanner) done() bool { return s.offset >= s.end }

// fill puts at least one stretch into the batch.
func (s *blockScanner) fill(b *scanBatch) error {
	b.blocks = b.blocks[:0]
	start := s.offset
	if err := s.read(b, scanSize); err != nil {
		return err
	}
	for !s.done() {
		rest := b.raw[min(s.offset-start, int64(len(b.raw))):]
		if int64(len(rest)) < min(block.HeaderSize, s.end-s.offset) {
			break
		}
		next := Block{Offset: s.offset}
		h, err := block.ParseHeader(rest, s.r.unpacker.Legacy)
		switch {
		case err != nil:
			next.Damage = err
		case int64(h.DiskSize) > s.end-s.offset:
			next.Header, next.Damage = &h, fmt.Errorf("the %v block is cut short: %d of its %d bytes are there", h.Type, s.end-s.offset, h.DiskSize)
		case h.DiskSize <= len(rest):
			next.Header, next.raw, next.Length = &h, rest[:h.DiskSize], int64(h.DiskSize)
			next.Damage = h.Verify(next.raw)
		case len(b.blocks) > 0:
			return nil
		default:
			if err := s.read(b, h.DiskSize); err != nil {
				return err
			}
			continue
		}
		if next.isData() && next.Damage == nil {
			s.lastPrevious = h.Previous
		}
		if next.Damage != nil {
			if err := s.measureDamage(&next); err != nil {
				return err
			}
		}
		b.blocks, s.offset = append(b.blocks, next), next.end()
	}
	return nil
}

func (s *blockScanner) read(b *scanBatch, size int) error {
	b.raw = resize(b.raw, int(min(int64(size), s.end-s.offset)))
	return s.r.readVia(s.ahead, b.raw, s.offset)
}

// peek returns the bytes from an offset on: a header's worth or more, unless the end comes first.
func (s *blockScanner) peek(offset int64) ([]byte, error) {
	const size = 64 << 10
	w := &s.window
	if offset >= s.end {
		return nil, nil
	}
	if offset < w.offset || min(offset+block.HeaderSize, s.end) > w.offset+int64(len(w.bytes)) {
		w.offset, w.bytes = offset, resize(w.bytes, int(min(size, s.end-offset)))
		if err := s.r.readAt(w.bytes, offset); err != nil {
			return nil, err
		}
	}
	return w.bytes[offset-w.offset:], nil
}

// measureDamage sets the length of a damaged stretch. A header is believed if a block follows where
// it says; if none does, bytes may be missing, and the next block may start earlier.
func (s *blockScanner) measureDamage(b *Block) error {
	if b.Length > 0 {
		after, err := s.peek(b.end())
		s.spare -= b.Length
		if _, ok := block.TypeOf(after); err != nil || ok || len(after) == 0 || s.spare < 0 {
			return err
		}
	}
	next, err := s.findBlock(b.Offset + 1)
	b.Length = next - b.Offset
	return err
}

// findBlock returns the offset of the first block from there on, or the end.
func (s *blockScanner) findBlock(offset int64) (int64, error) {
	for offset < s.end {
		rest, err := s.peek(offset)
		if err != nil {
			return 0, err
		}
		if _, ok := block.TypeOf(rest); ok {
			skip, err := s.foreignLength(offset)
			if err != nil || skip == 0 {
				return offset, err
			}
			offset += skip
			continue
		}
		// These are the letters that a block's magic can start with.
		if i := bytes.IndexAny(rest[1:], "BDFIM"); i >= 0 {
			offset += int64(1 + i)
		} else {
			offset += int64(len(rest))
		}
	}
	return s.end, nil
}

// foreignLength returns 0 if one of this file's blocks starts at a magic, and otherwise how far to
// skip. A value may hold a whole HFile, whose blocks have good checksums too; but they point back
// at offsets within that file, and lead up to a trailer of their own.
func (s *blockScanner) foreignLength(start int64) (int64, error) {
	var last [block.TypeCount]int64
	for offset := start; ; {
		rest, err := s.peek(offset)
		if err != nil {
			return 0, err
		}
		h, err := block.ParseHeader(rest, s.r.unpacker.Legacy)
		isData := h.Type == block.Data || h.Type == block.EncodedData
		switch {
		case offset == start && (err != nil || isData && h.Previous < s.lastPrevious):
			return 1, nil //nolint:nilerr // a magic without a header is just bytes
		case bytes.HasPrefix(rest, []byte(trailerMagic)) && s.r.size-offset > trailerSizeV3:
			return offset - start, nil
		case err != nil || last[h.Type] > 0 && h.Previous == last[h.Type] || s.spare < 0:
			return 0, nil //nolint:nilerr // the chain has ended without giving itself away
		}
		s.spare -= block.HeaderSize
		last[h.Type], offset = offset, offset+int64(h.DiskSize)
	}
}
