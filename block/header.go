// Package block handles one block of an HFile: its header and checksums, its compression and
// encryption, and the encodings of the cells in a data block.
//
// Writing goes Encoder, Packer, Seal; reading goes Unpacker, Cursor. A program needs only the
// settings, [Compression], [Encoding], [Checksum], [CodecOptions] and [MasterKey], and the errors. The rest
// serves package hfile.
package block

import (
	"encoding/binary"
	"fmt"

	"github.com/gohfile/go-hfile/kv"
)

// MaxSize is the limit on a block's payload, compressed or not. HBase's own limits are 16 MiB for
// the block size setting and, by default, 10 MiB for a cell.
const MaxSize = 256 << 20

// MaxDiskSize is the limit on a whole stored block. It leaves room for checksums, and for a codec
// that makes its input longer.
const MaxDiskSize = MaxSize + MaxSize/2

// The sizes of a block header.
const (
	HeaderSize       = 33
	LegacyHeaderSize = 24 // in files of version 2.0, which have no checksums
)

// Type says what a block holds.
type Type uint8

// The types of block.
const (
	Data Type = iota
	EncodedData
	LeafIndex
	BloomChunk
	Meta
	IntermediateIndex
	RootIndex // of the data blocks, or of the meta blocks
	FileInfo
	BloomMeta
	DeleteFamilyBloomMeta

	// TypeCount is the number of types.
	TypeCount = iota
)

var types = [TypeCount]struct{ magic, name string }{
	Data:                  {"DATABLK*", "DATA"},
	EncodedData:           {"DATABLKE", "ENCODED_DATA"},
	LeafIndex:             {"IDXLEAF2", "LEAF_INDEX"},
	BloomChunk:            {"BLMFBLK2", "BLOOM_CHUNK"},
	Meta:                  {"METABLKc", "META"},
	IntermediateIndex:     {"IDXINTE2", "INTERMEDIATE_INDEX"},
	RootIndex:             {"IDXROOT2", "ROOT_INDEX"},
	FileInfo:              {"FILEINF2", "FILE_INFO"},
	BloomMeta:             {"BLMFMET2", "GENERAL_BLOOM_META"},
	DeleteFamilyBloomMeta: {"DFBLMET2", "DELETE_FAMILY_BLOOM_META"},
}

// String returns HBase's name for the type.
func (t Type) String() string {
	if int(t) >= len(types) {
		return fmt.Sprintf("Type(%d)", t)
	}
	return types[t].name
}

// TypeOf returns the type of the block that b starts with.
func TypeOf(b []byte) (t Type, ok bool) {
	for t := range types {
		if len(b) >= 8 && string(b[:8]) == types[t].magic {
			return Type(t), true
		}
	}
	return 0, false
}

// A Header starts every block. The stored payload follows it, and then the checksums.
type Header struct {
	Type Type
	// Size is that of the payload once it is decrypted and decompressed.
	Size int
	// DiskSize covers the whole block: header, stored payload and checksums.
	DiskSize int
	// Previous is the offset of the previous block of this type, or -1.
	Previous int64

	Checksum         Checksum
	BytesPerChecksum int
	// StoredStart and StoredEnd locate the stored payload within the block.
	StoredStart, StoredEnd int
}

// Offsets of the header's fields, after 8 bytes of magic.
const (
	diskSizeAt         = 8
	sizeAt             = 12
	previousAt         = 16
	checksumAt         = 24
	bytesPerChecksumAt = 25
	storedEndAt        = 29
)

// ParseHeader decodes the header that b starts with, and checks that its sizes agree and are
// within the limits. Set legacy for a file of version 2.0.
func ParseHeader(b []byte, legacy bool) (Header, error) {
	h := Header{StoredStart: HeaderSize, Checksum: NoChecksum}
	if legacy {
		h.StoredStart = LegacyHeaderSize
	}
	if len(b) < h.StoredStart {
		return h, fmt.Errorf("only %d bytes are left for a block header", len(b))
	}
	var ok bool
	if h.Type, ok = TypeOf(b); !ok {
		return h, fmt.Errorf("no block starts here: the magic is %s", kv.Quote(b[:8]))
	}
	be := binary.BigEndian
	diskSize, size := be.Uint32(b[diskSizeAt:]), be.Uint32(b[sizeAt:])
	if diskSize > MaxDiskSize || size > MaxSize {
		return h, fmt.Errorf("the %v block claims %d bytes, or %d unpacked; the limit is %d", h.Type, diskSize, size, MaxSize)
	}
	h.DiskSize, h.Size, h.Previous = h.StoredStart+int(diskSize), int(size), int64(be.Uint64(b[previousAt:]))
	h.StoredEnd = h.DiskSize
	if legacy {
		return h, nil
	}
	if int(b[checksumAt]) >= len(checksumByID) {
		return h, fmt.Errorf("the %v block has the unknown checksum type %d", h.Type, b[checksumAt])
	}
	h.Checksum = checksumByID[b[checksumAt]]
	h.BytesPerChecksum, h.StoredEnd = int(int32(be.Uint32(b[bytesPerChecksumAt:]))), int(int32(be.Uint32(b[storedEndAt:])))
	if !h.sizesAgree() {
		return h, fmt.Errorf("the sizes in the header of the %v block disagree: %d bytes in all, %d checksummed, %d for each checksum",
			h.Type, h.DiskSize, h.StoredEnd, h.BytesPerChecksum)
	}
	return h, nil
}

func (h *Header) sizesAgree() bool {
	slots := h.DiskSize - h.StoredEnd
	switch {
	case h.StoredEnd < h.StoredStart || slots < 0 || h.BytesPerChecksum < 0:
		return false
	case h.Checksum == NoChecksum: // the slots must be zero, so their number hides nothing
		return slots%4 == 0
	}
	return h.BytesPerChecksum > 0 && slots == checksumSpace(h.StoredEnd, h.BytesPerChecksum)
}
