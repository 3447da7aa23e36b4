package hfile

import (
	"slices"

	"github.com/gohfile/go-hfile/block"
)

// recentBlocks holds the blocks that an Iterator with IterOptions.BackAndForth has been in last, the
// latest first. Unlike those in a Cache they are its own, so that their memory can be reused.
type recentBlocks []*recentBlock

// maxRecentBlocks allows for a row that crosses a border, and for a look into the block on either side.
const maxRecentBlocks = 4

type recentBlock struct {
	at    extent // zero if it holds nothing
	buf   []byte
	index block.SeekIndex
}

func (r recentBlocks) forget() {
	for _, b := range r {
		b.at = extent{}
	}
}

// take makes a block the latest: the one at that place if there is one, or else one to overwrite.
func (r *recentBlocks) take(at extent) *recentBlock {
	i := slices.IndexFunc(*r, func(b *recentBlock) bool { return b.at == at || b.at == extent{} })
	if i < 0 {
		if len(*r) < maxRecentBlocks {
			*r = append(*r, new(recentBlock))
		}
		i = len(*r) - 1
	}
	b := (*r)[i]
	copy((*r)[1:], (*r)[:i])
	(*r)[0] = b
	return b
}

func (s *blockSource) loadRecent(p position) error {
	at := p.extent()
	b := s.recent.take(at)
	if b.at == at {
		s.arrive(p)
		s.cursor.ResetIndexed(&b.index)
		return nil
	}
	// The payload is to lie in the block's own memory.
	buf := &s.buf.unpacked
	if s.r.unpacker.Verbatim() {
		buf = &s.buf.raw
	}
	spare := *buf
	*buf, b.at = b.buf, extent{}
	err := s.read(p)
	if b.buf, *buf = *buf, spare; err != nil {
		return err
	}
	if err := s.cursor.BuildIndex(&b.index); err != nil {
		return s.damaged(err)
	}
	b.at = at
	return nil
}
