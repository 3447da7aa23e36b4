package block

import (
	"fmt"
	"strings"

	"github.com/gohfile/go-hfile/internal/enum"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// Encoding is the way that a data block lays out its cells, before compression.
type Encoding uint8

// HBase's data block encodings.
const (
	NoEncoding Encoding = iota
	Prefix              // leaves out the start that a key shares with the one before
	Diff                // also the family, and repeated lengths and types; shortens timestamps
	FastDiff            // like Diff, and also leaves out repeated values
	RowIndexV1          // plain cells, followed by a table of the rows' offsets
)

var (
	encodingNames = enum.Names[Encoding]{Kind: "encoding", List: []string{"NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1"}}
	// encodingIDs are the numbers that encoded payloads start with.
	encodingIDs = [...]uint16{Prefix: 2, Diff: 3, FastDiff: 4, RowIndexV1: 7}
)

// String returns HBase's name for the encoding.
func (e Encoding) String() string { return encodingNames.String(e) }

// ParseEncoding returns the encoding of that name, in any letter case.
func ParseEncoding(name string) (Encoding, error) {
	if strings.EqualFold(name, "PREFIX_TREE") {
		return 0, Unsupported("the PREFIX_TREE encoding, which HBase 2 removed, is not supported")
	}
	return encodingNames.Parse(name)
}

// IsDelta reports whether the encoding stores each cell relative to the one before.
func (e Encoding) IsDelta() bool { return e == Prefix || e == Diff || e == FastDiff }

// A Layout says how the data blocks of one file hold their cells.
type Layout struct {
	Encoding Encoding
	// Tags and SequenceIDs say whether every cell has a field for them.
	Tags, SequenceIDs bool
	// CompressedTags has an effect only under the delta encodings.
	CompressedTags bool
	// BareRows accepts keys that end after their row, as Apache Hudi's early writer made them.
	BareRows bool
}

// Validate reports whether the encoding is known.
func (l Layout) Validate() error {
	if !encodingNames.Valid(l.Encoding) {
		return fmt.Errorf("unknown %v", l.Encoding)
	}
	return nil
}

// BlockType returns the type of the data blocks.
func (l Layout) BlockType() Type {
	if l.Encoding == NoEncoding {
		return Data
	}
	return EncodedData
}

func (l Layout) hasTagDictionary() bool { return l.Tags && l.CompressedTags && l.Encoding.IsDelta() }

// UnencodedSize returns the bytes that a cell takes under NoEncoding. Block sizes count these.
func (l Layout) UnencodedSize(c *kv.Cell) int {
	size := 8 + c.FlatLen() + len(c.Value)
	if l.Tags {
		size += 2 + len(c.Tags)
	}
	if l.SequenceIDs {
		size += wire.VLongLen(c.SequenceID)
	}
	return size
}

// The flags that start an entry under DIFF.
const (
	diffSameKeyLen     = 0x01
	diffSameValueLen   = 0x02
	diffSameType       = 0x04
	diffTimestampDelta = 0x08
	diffTimestampShift = 4 // three bits: the timestamp's bytes, less one
	diffTimestampSign  = 0x80
)

// The flags that start an entry under FAST_DIFF. Those for lengths and type are DIFF's, shifted.
const (
	fastDiffSharedTimestamp = 0x07 // leading bytes shared with the previous timestamp
	fastDiffFlagShift       = 3
	fastDiffSameValue       = 0x40
)
