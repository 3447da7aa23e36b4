package hfile

import (
	"errors"
	"fmt"

	"github.com/gohfile/go-hfile/block"
)

// tailSize is what the first read fetches. It covers all the metadata of files up to some 40 MB.
const tailSize = 32 << 10

// packing holds the settings that only the blocks themselves reveal.
type packing struct {
	checksum         block.Checksum
	bytesPerChecksum int
	zstdFramed       bool
	zstdDictionary   bool
}

func (r *Reader) open() error {
	if r.size <= 0 {
		return fmt.Errorf("%s: %w: it is empty", r.path, ErrNotHFile)
	}
	tail := make([]byte, min(r.size, tailSize))
	tailOffset := r.size - int64(len(tail))
	if err := r.readAt(tail, tailOffset); err != nil {
		return err
	}
	if err := r.loadTrailer(tail); err != nil {
		return err
	}
	start := r.trailer.LoadOnOpenOffset
	if missing := tailOffset - start; missing > 0 {
		tail = append(make([]byte, missing, missing+int64(len(tail))), tail...)
		if err := r.readAt(tail[:missing], start); err != nil {
			return err
		}
		tailOffset = start
	}
	return r.loadMetadata(&section{r: r, offset: start, rest: tail[start-tailOffset : r.trailerOffset()-tailOffset]})
}

func (r *Reader) trailerOffset() int64 { return r.size - r.trailer.Size() }

func (r *Reader) loadTrailer(tail []byte) (err error) {
	t := &r.trailer
	if *t, err = parseTrailer(tail); errors.Is(err, errNoTrailer) {
		return r.explainMissingTrailer()
	}
	if err == nil {
		err = t.check(r.trailerOffset())
	}
	if err == nil {
		r.order, err = t.order()
	}
	if err == nil && t.WrappedKey != nil {
		r.unpacker.Cipher, err = block.OpenCipher(r.options.MasterKey, t.WrappedKey)
	}
	if err != nil {
		return r.errorAt(r.trailerOffset(), err)
	}
	r.unpacker.Legacy = t.Major == 2 && t.Minor == 0
	if r.unpacker.Codec, err = block.NewCodec(t.Compression, r.options.Codec); err != nil {
		return fmt.Errorf("%s: %w", r.path, err)
	}
	return nil
}

func (r *Reader) explainMissingTrailer() error {
	head := make([]byte, min(r.size, 8))
	if err := r.readAt(head, 0); err != nil {
		return err
	}
	if _, ok := block.TypeOf(head); !ok {
		return fmt.Errorf("%s: %w", r.path, ErrNotHFile)
	}
	return r.errorAt(r.size, errNoTrailer)
}

// A section is the part of the file between the index's root and the trailer.
type section struct {
	r      *Reader
	offset int64 // of rest
	rest   []byte
	buf    []byte
}

// next verifies the next block and hands its payload to use, which must copy what it keeps.
func (s *section) next(t block.Type, use func(payload []byte) error) error {
	h, err := block.ParseHeader(s.rest, s.r.unpacker.Legacy)
	if err == nil && h.DiskSize > len(s.rest) {
		err = fmt.Errorf("the %v block runs into the trailer", h.Type)
	}
	if err != nil {
		return s.r.errorAt(s.offset, err)
	}
	payload, err := s.r.unpack(s.rest[:h.DiskSize], s.offset, t, &s.buf)
	if err != nil {
		return err
	}
	if t == block.FileInfo {
		s.r.notePacking(&h, s.rest[h.StoredStart:h.StoredEnd])
	}
	if err := use(payload); err != nil {
		return s.r.errorAt(s.offset, err)
	}
	s.offset, s.rest = s.offset+int64(h.DiskSize), s.rest[h.DiskSize:]
	return nil
}

func (r *Reader) notePacking(h *block.Header, stored []byte) {
	if !r.unpacker.Legacy && h.BytesPerChecksum >= block.HeaderSize {
		r.packing.checksum, r.packing.bytesPerChecksum = h.Checksum, h.BytesPerChecksum
	}
	if r.trailer.Compression == block.Zstd {
		if c := r.unpacker.Cipher; c != nil {
			stored, _ = c.Decrypt(nil, stored) // which has just succeeded
		}
		r.packing.zstdFramed, r.packing.zstdDictionary = block.ZstdForm(stored)
	}
}

func (r *Reader) loadMetadata(s *section) error {
	if err := s.next(block.RootIndex, r.loadRoot); err != nil {
		return err
	}
	if err := s.next(block.RootIndex, r.loadMetaIndex); err != nil {
		return err
	}
	if s.offset != r.trailer.FileInfoOffset {
		return r.corruptf(r.trailerOffset(), "the trailer puts the file info at offset %d, but it is at %d", r.trailer.FileInfoOffset, s.offset)
	}
	if err := s.next(block.FileInfo, r.loadInfo); err != nil {
		return err
	}
	for len(s.rest) > 0 {
		t, use := block.BloomMeta, r.loadGeneralFilter
		if found, _ := block.TypeOf(s.rest); found == block.DeleteFamilyBloomMeta {
			t, use = found, r.loadDeleteFilter
		}
		if err := s.next(t, use); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) loadInfo(payload []byte) (err error) {
	if r.info, err = parseFileInfo(payload); err != nil {
		return err
	}
	if err := r.info.check(); err != nil {
		return err
	}
	r.layout, err = r.info.layout(&r.trailer)
	return err
}

func (r *Reader) loadMetaIndex(payload []byte) error {
	r.metaBlocks = map[string]extent{}
	rest, err := r.parseRootEntries(payload, r.trailer.MetaIndexCount, false, func(at extent, name []byte) error {
		r.metaBlocks[string(name)] = at
		return nil
	})
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("the meta index has more than the trailer's %d entries", r.trailer.MetaIndexCount)
	}
	return err
}
