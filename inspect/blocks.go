package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/gohfile/go-hfile/hfile"
)

// The types in a BlockMap that are not those of blocks.
const (
	TypeTrailer = "TRAILER"
	TypeDamaged = "DAMAGED"
)

// A BlockMap accounts for every byte of a file, or of all files of a table.
type BlockMap struct {
	// List has no gaps, and ends with the trailer. A table has none.
	List []Block `json:"list,omitempty"`
	// Totals is sorted by size, the largest first.
	Totals []BlockTotal `json:"totals"`
}

// A Block is a block, the trailer, or a damaged stretch.
type Block struct {
	Offset int64  `json:"offset"`
	Type   string `json:"type"`
	BlockSizes
}

// BlockSizes divides the bytes of blocks: Size is Header, Stored and Checksums together.
type BlockSizes struct {
	Size      int64 `json:"size"`
	Header    int64 `json:"header"`
	Stored    int64 `json:"stored"`
	Checksums int64 `json:"checksums"`
	// Unpacked is the size of the stored bytes once they are decrypted and decompressed.
	Unpacked int64 `json:"unpacked"`
}

func (s *BlockSizes) add(more BlockSizes) {
	*s = BlockSizes{s.Size + more.Size, s.Header + more.Header, s.Stored + more.Stored, s.Checksums + more.Checksums, s.Unpacked + more.Unpacked}
}

// A BlockTotal sums the blocks of one type.
type BlockTotal struct {
	Type  string `json:"type"`
	Count int64  `json:"count"`
	BlockSizes
}

func (m *BlockMap) addTotal(more BlockTotal) {
	i := slices.IndexFunc(m.Totals, func(t BlockTotal) bool { return t.Type == more.Type })
	if i < 0 {
		i, m.Totals = len(m.Totals), append(m.Totals, BlockTotal{Type: more.Type})
	}
	m.Totals[i].Count += more.Count
	m.Totals[i].add(more.BlockSizes)
	slices.SortFunc(m.Totals, func(a, b BlockTotal) int { return cmp.Or(cmp.Compare(b.Size, a.Size), cmp.Compare(a.Type, b.Type)) })
}

func (m *BlockMap) sum() BlockTotal {
	all := BlockTotal{Type: "all"}
	for _, t := range m.Totals {
		all.Count += t.Count
		all.add(t.BlockSizes)
	}
	return all
}

// read adds the blocks of a file, and returns the damage that it meets.
func (m *BlockMap) read(ctx context.Context, r *hfile.Reader, list bool, progress func(int64)) (damage []string, _ error) {
	add := func(b Block) {
		if m.addTotal(BlockTotal{b.Type, 1, b.BlockSizes}); list {
			m.List = append(m.List, b)
		}
		if progress != nil {
			progress(b.Size)
		}
	}
	for b, err := range r.Blocks() {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		if b.Damage != nil {
			add(Block{b.Offset, TypeDamaged, BlockSizes{Size: b.Length, Stored: b.Length}})
			damage = append(damage, (&hfile.CorruptError{Path: r.Path(), Offset: b.Offset, Err: b.Damage}).Error())
			continue
		}
		h := b.Header
		add(Block{b.Offset, h.Type.String(), BlockSizes{b.Length, int64(h.StoredStart), int64(h.StoredEnd - h.StoredStart), int64(h.DiskSize - h.StoredEnd), int64(h.Size)}})
	}
	t := r.Trailer()
	add(Block{r.Size() - t.Size(), TypeTrailer, BlockSizes{Size: t.Size(), Stored: t.Size(), Unpacked: t.Size()}})
	return damage, nil
}
