package block

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/gohfile/go-hfile/internal/enum"
)

// Checksum is the kind of checksum that guards a block.
type Checksum uint8

// The kinds of checksum. CRC32C is HBase's default.
const (
	CRC32C Checksum = iota
	CRC32
	NoChecksum // HBase's NULL
)

var (
	checksumNames = enum.Names[Checksum]{Kind: "checksum", List: []string{"CRC32C", "CRC32", "NULL"}}
	// checksumByID lists the kinds by the number that a header stores.
	checksumByID = []Checksum{NoChecksum, CRC32, CRC32C}
	castagnoli   = crc32.MakeTable(crc32.Castagnoli)
)

// String returns HBase's name for the kind.
func (c Checksum) String() string { return checksumNames.String(c) }

// ParseChecksum returns the kind of that name, in any letter case.
func ParseChecksum(name string) (Checksum, error) { return checksumNames.Parse(name) }

func (c Checksum) sum(piece []byte) uint32 {
	switch c {
	case CRC32C:
		return crc32.Checksum(piece, castagnoli)
	case CRC32:
		return crc32.ChecksumIEEE(piece)
	default:
		return 0
	}
}

// checksumSpace returns the bytes that the checksums of a non-empty range take.
func checksumSpace(covered, bytesPerChecksum int) int { return 4 * ((covered-1)/bytesPerChecksum + 1) }

// Verify checks a whole block, which starts with this header, against its checksums.
func (h *Header) Verify(block []byte) error {
	if len(block) != h.DiskSize {
		return fmt.Errorf("the %v block has %d bytes by its header, but should have %d", h.Type, h.DiskSize, len(block))
	}
	slots := block[h.StoredEnd:]
	if h.Checksum == NoChecksum {
		// Otherwise one flipped bit in the header would turn verification off.
		if slices.ContainsFunc(slots, func(c byte) bool { return c != 0 }) {
			return fmt.Errorf("the %v block has checksum type NULL, but its checksums are not zero", h.Type)
		}
		return nil
	}
	at := 0
	for piece := range slices.Chunk(block[:h.StoredEnd], h.BytesPerChecksum) {
		if got, want := h.Checksum.sum(piece), binary.BigEndian.Uint32(slots); got != want {
			return fmt.Errorf("wrong checksum in the %v block: its bytes %d to %d have %v %08x, but %08x is stored",
				h.Type, at, at+len(piece)-1, h.Checksum, got, want)
		}
		at, slots = at+len(piece), slots[4:]
	}
	return nil
}

// Seal completes a block from a Packer, once its place in the file is known: it enters the offset
// of the previous block of its type, and computes the checksums.
func Seal(block []byte, previous int64) {
	SealBody(block)
	SealHead(block, previous)
}

// SealBody is the part of Seal that can be done before the block's place is known.
func SealBody(block []byte) { sumChunks(block, 1, math.MaxInt) }

// SealHead is the rest of Seal. The header lies within the first chunk.
func SealHead(block []byte, previous int64) {
	binary.BigEndian.PutUint64(block[previousAt:], uint64(previous))
	sumChunks(block, 0, 1)
}

func sumChunks(block []byte, from, to int) {
	be := binary.BigEndian
	kind, end, size := checksumByID[block[checksumAt]], int(be.Uint32(block[storedEndAt:])), int(be.Uint32(block[bytesPerChecksumAt:]))
	for i := from; i < to && i <= (end-1)/size; i++ {
		chunk := block[i*size : end]
		be.PutUint32(block[end+4*i:], kind.sum(chunk[:min(size, len(chunk))]))
	}
}
