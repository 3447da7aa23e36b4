package hfiletest

import (
	"encoding/binary"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/wire"
)

// ChangeTrailer returns a copy of an unencrypted file with another trailer.
func ChangeTrailer(t testing.TB, file []byte, change func(*hfile.Trailer)) []byte {
	trailer := Open(t, file, hfile.ReaderOptions{}).Trailer()
	blocks := file[:int64(len(file))-trailer.Size()]
	change(&trailer)
	return slices.Concat(blocks, marshalTrailer(&trailer))
}

// marshalTrailer writes any version of the trailer, without package hfile's help.
func marshalTrailer(t *hfile.Trailer) []byte {
	i32, i64, ordinal := wire.Int32, wire.Int64, t.Compression.Ordinal()
	body := slices.Concat(i64(t.FileInfoOffset), i64(t.LoadOnOpenOffset), i32(t.RootIndexCount), i64(t.DataIndexSize),
		i32(t.MetaIndexCount), i64(t.UncompressedSize), i64(t.Cells), i32(ordinal), i32(t.IndexLevels),
		i64(t.FirstDataOffset), i64(t.LastDataOffset), []byte(t.Comparator))
	if t.Major > 2 || t.Minor >= 2 {
		m := protowire.AppendString(protowire.AppendTag(nil, 11, protowire.BytesType), t.Comparator)
		for i, v := range []int64{
			t.FileInfoOffset, t.LoadOnOpenOffset, t.DataIndexSize, t.UncompressedSize, int64(t.RootIndexCount),
			int64(t.MetaIndexCount), t.Cells, int64(t.IndexLevels), t.FirstDataOffset, t.LastDataOffset,
		} {
			m = protowire.AppendVarint(protowire.AppendTag(m, protowire.Number(i+1), protowire.VarintType), uint64(v))
		}
		body = protowire.AppendBytes(nil, protowire.AppendVarint(protowire.AppendTag(m, 12, protowire.VarintType), uint64(ordinal)))
	}
	return slices.Concat([]byte(`TRABLK"$`), body, make([]byte, int(t.Size())-12-len(body)), []byte{byte(t.Minor), 0, 0, byte(t.Major)})
}

// An Edit says how Rebuild changes a file. Each part is optional.
type Edit struct {
	Trailer func(*hfile.Trailer)
	// Payload replaces the payload of a block, after any offsets in it have been corrected.
	Payload func(t block.Type, payload []byte) []byte
	// RootKey replaces key i of the root index, its length included.
	RootKey func(i int) []byte
}

// Rebuild lays out an uncompressed file again, with right checksums and offsets whatever the edit does.
// Its index must have at most two levels.
func Rebuild(t testing.TB, file []byte, e Edit) []byte {
	trailer := Open(t, file, hfile.ReaderOptions{}).Trailer()
	end := len(file) - int(trailer.Size())
	if e.Trailer != nil {
		e.Trailer(&trailer)
	}
	b := rebuilder{moved: map[int64][]byte{}, legacy: trailer.Major == 2 && trailer.Minor == 0}
	for offset := 0; offset < end; {
		h, err := block.ParseHeader(file[offset:], false)
		Must(t, err)
		payload := slices.Clone(file[offset+h.StoredStart : offset+h.StoredEnd])
		if int64(offset) == trailer.LoadOnOpenOffset {
			payload = b.correctRoot(payload, 0, e.RootKey)
		} else {
			payload = b.correct(h.Type, payload)
		}
		if e.Payload != nil {
			payload = e.Payload(h.Type, payload)
		}
		b.add(t, int64(offset), h.Type, payload)
		offset += h.DiskSize
	}
	for _, offset := range []*int64{&trailer.FileInfoOffset, &trailer.LoadOnOpenOffset, &trailer.FirstDataOffset, &trailer.LastDataOffset} {
		if *offset >= 0 {
			*offset = int64(binary.BigEndian.Uint64(b.moved[*offset]))
		}
	}
	return append(b.out, marshalTrailer(&trailer)...)
}

type rebuilder struct {
	out    []byte
	moved  map[int64][]byte // from a block's old offset to its new offset and size
	legacy bool
}

func (b *rebuilder) add(t testing.TB, oldOffset int64, kind block.Type, payload []byte) {
	packed, err := (&block.Packer{BytesPerChecksum: 1 << 14}).Pack(nil, kind, payload)
	Must(t, err)
	block.Seal(packed, -1)
	if b.legacy {
		packed = slices.Concat(packed[:8], wire.Int32(len(payload)), packed[12:block.LegacyHeaderSize], payload)
	}
	b.moved[oldOffset] = append(wire.Int64(int64(len(b.out))), wire.Int32(len(packed))...)
	b.out = append(b.out, packed...)
}

// move corrects the offset and size that an index entry starts with.
func (b *rebuilder) move(entry []byte) { copy(entry, b.moved[int64(binary.BigEndian.Uint64(entry))]) }

func (b *rebuilder) correct(kind block.Type, payload []byte) []byte {
	const bloomComparatorAt = 40
	switch kind { //nolint:exhaustive // the others hold no offsets
	case block.RootIndex:
		return b.correctRoot(payload, 0, nil)
	case block.BloomMeta, block.DeleteFamilyBloomMeta:
		return b.correctRoot(payload, bloomComparatorAt+1+int(payload[bloomComparatorAt]), nil)
	case block.LeafIndex:
		r := wire.NewReader(payload)
		count := r.Int32()
		for range count {
			b.move(payload[8+4*count+r.Int32():])
		}
	}
	return payload
}

func (b *rebuilder) correctRoot(payload []byte, start int, newKey func(int) []byte) []byte {
	out := slices.Clone(payload[:start])
	for i, r := 0, wire.NewReader(payload[start:]); len(r.Rest()) > 0; i++ {
		b.move(r.Rest())
		if len(r.Rest()) == 16 { // the mid key, since no test has a key of three bytes
			return append(out, r.Rest()...)
		}
		out = append(out, r.Bytes(12)...)
		if key := r.VBytes(); newKey == nil {
			out = wire.AppendVBytes(out, key)
		} else {
			out = append(out, newKey(i)...)
		}
	}
	return out
}
