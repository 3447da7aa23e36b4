package hfile

import (
	"bytes"
	"maps"
	"slices"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/kv"
)

// loadIndex gathers the entries of the data blocks, and holds each level against the one above.
func (v *verifier) loadIndex() {
	r := v.r
	r.walkIndex(func(n *indexNode) {
		if n.parent.node != nil {
			if above, own := n.parent.key(), n.keys.Key(0); r.order.Compare(&above, &own) != 0 {
				v.addf(n.offset, "the index block starts with the key %v, but the level above says %v", own, above)
			}
		}
		for i := 0; n.height == 0 && i < len(n.children); i++ {
			v.entries = append(v.entries, position{n, i})
		}
	}, func(err error) {
		v.indexBroken = true
		v.addIndirect(err)
	})
	if _, _, err := r.MidKey(); err != nil && !v.indexBroken {
		v.addIndirect(err)
	}
}

// dropEntries reports the entries that point before an offset, where they should have met a block.
func (v *verifier) dropEntries(before int64) {
	for ; len(v.entries) > 0 && v.entries[0].extent().offset < before; v.entries = v.entries[1:] {
		if p := v.entries[0]; !v.isDamaged(p.extent().offset) {
			v.addf(p.node.offset, "index entry %d points at offset %d, where the next data block does not start", p.i, p.extent().offset)
		}
	}
}

// checkEntry holds a data block against the index. It is called before v.last moves on.
func (v *verifier) checkEntry(b *Block, f *findings) {
	if v.dropEntries(b.Offset); len(v.entries) == 0 || v.entries[0].extent().offset != b.Offset {
		if !v.indexBroken {
			v.addf(b.Offset, "the index does not list this data block, which starts with %v", f.first.Key)
		}
		return
	}
	p, order := v.entries[0], v.r.order
	v.entries = v.entries[1:]
	if int64(p.extent().size) != b.Length {
		v.addf(b.Offset, "the data block has %d bytes, but the index says %d", b.Length, p.extent().size)
	}
	switch key := p.key(); {
	case order.Compare(&key, &f.first.Key) > 0:
		v.addf(b.Offset, "the index key %v sorts after the block's first cell %v, so seeks would miss that", key, f.first.Key)
	case p.isOutermost(backward) && order.CompareRows(key.Row, f.first.Row) != 0:
		v.addf(b.Offset, "the index gives the file's first key as %v, but that is %v", key, f.first.Key)
	case v.tally.cells > 0 && order.Compare(&v.last.Key, &key) >= 0 && order.Compare(&v.last.Key, &f.first.Key) <= 0:
		v.addf(b.Offset, "the index key %v does not sort after the previous block's last cell %v, so seeks would miss that", key, v.last.Key)
	}
}

// checkPointers sees that the meta index and the Bloom filters point at blocks of their kind.
func (v *verifier) checkPointers() {
	r := v.r
	v.dropEntries(r.size)
	expect := func(at extent, t block.Type) {
		if h := v.others[at.offset]; (h == nil || h.Type != t || h.DiskSize != at.size) && !v.isDamaged(at.offset) {
			v.addf(at.offset, "a %v block of %d bytes should start here, but does not", t, at.size)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.metaBlocks)) {
		expect(r.metaBlocks[name], block.Meta)
	}
	for _, f := range r.filters() {
		for i := 0; f != nil && i < len(f.chunks); i++ {
			expect(f.chunks[i], block.BloomChunk)
		}
	}
}

// checkMetadata holds the trailer and the file info against the cells. Where some could not be read,
// it checks only what the others can refute.
func (v *verifier) checkMetadata() {
	r, t := v.r, &v.tally
	v.checkRequiredInfo()
	v.checkBounds()
	if v.cellsMissed {
		return
	}
	if t.cells != r.trailer.Cells {
		v.addf(r.trailerOffset(), "the trailer counts %d cells, but the data blocks hold %d", r.trailer.Cells, t.cells)
	}
	v.checkInfoIs(InfoFamilyDeletes, t.familyDeletes)
	current := r.trailer.Major == 3 && r.trailer.Minor == 3 // earlier writers had other rules for sums and averages
	if current {
		v.checkInfoIs(InfoAvgKeyLen, t.keyBytes/max(1, t.cells))
		v.checkInfoIs(InfoAvgValueLen, t.valueBytes/max(1, t.cells))
	}
	if t.cells > 0 {
		v.checkLastKeys()
	}
	if len(v.damaged) == 0 && current {
		v.checkSizes()
	}
}

func (v *verifier) addInfof(format string, args ...any) {
	v.addf(v.r.trailer.FileInfoOffset, format, args...)
}

func (v *verifier) checkInfoIs(key string, want int64) {
	if got, ok := v.r.info.Int(key); ok && got != want {
		v.addInfof("%s in the file info is %d, but the cells make it %d", key, got, want)
	}
}

func (v *verifier) checkRequiredInfo() {
	r := v.r
	kind, unknown := bloom.ParseType(string(r.info[InfoBloomType]))
	for _, need := range []struct {
		key    string
		needed bool
	}{
		{InfoAvgKeyLen, true}, {InfoAvgValueLen, true}, {InfoMaxCellSequenceID, r.layout.SequenceIDs},
		{InfoBloomPrefixLen, unknown == nil && kind == bloom.RowPrefix}, {InfoLastBloomKey, r.filter != nil && kind == bloom.RowCol},
	} {
		if need.needed && !r.info.Has(need.key) {
			v.addInfof("the file info lacks %s, without which HBase cannot use the file", need.key)
		}
	}
	if name, ok := r.info[InfoBloomType]; ok && unknown != nil {
		v.addInfof("%s in the file info is %s, for which HBase refuses the file", InfoBloomType, kv.Quote(name))
	}
	if _, err := r.info.ReplacedFiles(); err != nil {
		v.add(r.trailer.FileInfoOffset, err)
	}
}

// checkBounds reports limits that the cells exceed. One that is wider than it need be does no harm.
func (v *verifier) checkBounds() {
	info, t := v.r.info, &v.tally
	if t.cells == 0 {
		return
	}
	earliest := min(t.earliestPut, t.earliestMarker)
	if low, high, ok := info.TimeRange(); !ok && info.Has(InfoTimeRange) {
		v.addInfof("%s in the file info is malformed", InfoTimeRange)
	} else if ok && (low > earliest || high < t.latest) {
		v.addInfof("%s in the file info is %d to %d, but must cover %d to %d, or scans of a time range skip the file",
			InfoTimeRange, low, high, earliest, t.latest)
	}
	if got, ok := info.Int(InfoEarliestPut); ok && got > t.earliestPut {
		v.addInfof("%s in the file info is %d, but a Put has the timestamp %d", InfoEarliestPut, got, t.earliestPut)
	}
	for _, limit := range []struct {
		key  string
		need int64
	}{{InfoMaxCellSequenceID, t.maxSequenceID}, {InfoSequenceID, t.maxSequenceID}, {InfoMaxTagsLen, int64(t.maxTagsLen)}} {
		if got, ok := info.Int(limit.key); ok && got < limit.need && limit.need > 0 {
			v.addInfof("%s in the file info is %d, but a cell has %d", limit.key, got, limit.need)
		}
	}
}

func (v *verifier) checkLastKeys() {
	r := v.r
	if key, ok := r.info.LastKey(); !ok {
		v.addInfof("the file info has no valid %s, so HBase takes the file for empty", InfoLastKey)
	} else if r.order.Compare(&key, &v.last.Key) != 0 {
		v.addInfof("%s in the file info is %v, but the last cell is %v", InfoLastKey, key, v.last.Key)
	}
	if got, ok := r.info[InfoLastBloomKey]; ok && r.filter != nil && r.order == kv.DefaultOrder {
		if want := r.filter.kind.AppendKey(nil, v.last.Row, v.last.Qualifier, r.filter.prefixLen); !bytes.Equal(got, want) {
			v.addInfof("%s in the file info is %s, but the last cell makes it %s", InfoLastBloomKey, kv.Quote(got), kv.Quote(want))
		}
	}
}

// checkSizes holds the trailer's sums against the blocks.
func (v *verifier) checkSizes() {
	t := &v.r.trailer
	total, index := t.Size()+v.unpackedData, int64(0)
	for offset, h := range v.others {
		upperIndex := offset == t.LoadOnOpenOffset || h.Type == block.IntermediateIndex
		if upperIndex || h.Type == block.LeafIndex {
			index += int64(h.Size)
		}
		if !upperIndex {
			total += int64(h.StoredStart + h.Size)
		}
	}
	if index != t.DataIndexSize || total != t.UncompressedSize {
		v.addf(v.r.trailerOffset(), "the trailer gives the uncompressed sizes of the file and its index as %d and %d, but they are %d and %d",
			t.UncompressedSize, t.DataIndexSize, total, index)
	}
}
