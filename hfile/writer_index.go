package hfile

import (
	"encoding/binary"
	"slices"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/wire"
)

type indexEntry struct {
	at  extent
	key []byte
}

const extentSize = 12

func (e extent) append(dst []byte) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(e.offset)), uint32(e.size))
}

// An indexLevel gathers the entries for one index block, or for one whole level.
type indexLevel struct {
	entries []indexEntry
	// The bytes that the entries take in the root's format, and those of their keys alone.
	rootSize, keyBytes int
}

func (l *indexLevel) add(at extent, key []byte) {
	l.entries = append(l.entries, indexEntry{at, key})
	l.rootSize += extentSize + wire.VLongLen(int64(len(key))) + len(key)
	l.keyBytes += len(key)
}

func (l *indexLevel) innerSize() int { return 8 + (4+extentSize)*len(l.entries) + l.keyBytes }

func (l *indexLevel) appendRoot(dst []byte) []byte {
	for _, e := range l.entries {
		dst = wire.AppendVBytes(e.at.append(dst), e.key)
	}
	return dst
}

func (l *indexLevel) marshalInner() []byte {
	be := binary.BigEndian
	dst := be.AppendUint32(make([]byte, 0, l.innerSize()), uint32(len(l.entries)))
	dst = be.AppendUint32(dst, 0)
	end := 0
	for _, e := range l.entries {
		end += extentSize + len(e.key)
		dst = be.AppendUint32(dst, uint32(end))
	}
	for _, e := range l.entries {
		dst = append(e.at.append(dst), e.key...)
	}
	return dst
}

// An indexBuilder writes the data index: leaves as they fill, and the levels above them at the end.
type indexBuilder struct {
	out    *output
	leaf   indexLevel
	leaves indexLevel
	// dataBlocks[i] counts the data blocks in the leaves up to and including leaf i.
	dataBlocks []int
	total      int
}

func (x *indexBuilder) add(at extent, key []byte, last bool) {
	x.leaf.add(at, key)
	x.total++
	// Entries that never filled a leaf become the root, whatever their size.
	if last && len(x.leaves.entries) > 0 || !last && x.leaf.innerSize() >= x.out.options.IndexBlockSize {
		payload := x.leaf.marshalInner()
		x.out.trailer.DataIndexSize += int64(len(payload))
		x.leaves.add(x.out.addCounted(block.LeafIndex, payload), x.leaf.entries[0].key)
		x.dataBlocks = append(x.dataBlocks, x.total)
		x.leaf = indexLevel{entries: x.leaf.entries[:0]}
	}
}

func (x *indexBuilder) finish() {
	o, t := x.out.options, &x.out.trailer
	root, midKey := x.leaf, []byte(nil)
	t.IndexLevels = 1
	if len(x.leaves.entries) > 0 {
		root, midKey = x.leaves, x.midKey()
		t.IndexLevels = 2
		for root.rootSize > o.IndexBlockSize && len(root.entries) > o.IndexMinEntries && t.IndexLevels < maxIndexLevels {
			root = x.writeIntermediate(root)
			t.IndexLevels++
		}
	}
	payload := append(root.appendRoot(nil), midKey...)
	t.DataIndexSize += int64(len(payload))
	t.RootIndexCount = len(root.entries)
	t.LoadOnOpenOffset = x.out.add(block.RootIndex, payload).offset
}

// midKey locates the leaf entry of the middle data block.
func (x *indexBuilder) midKey() []byte {
	entry := (x.total - 1) / 2
	leaf, _ := slices.BinarySearch(x.dataBlocks, entry+1)
	if leaf > 0 {
		entry -= x.dataBlocks[leaf-1]
	}
	return binary.BigEndian.AppendUint32(x.leaves.entries[leaf].at.append(nil), uint32(entry))
}

// writeIntermediate stores a level in blocks, and returns the level above. Like HBase, it measures
// blocks in the root's format, and holds only the first block to the minimum of entries.
func (x *indexBuilder) writeIntermediate(level indexLevel) (parent indexLevel) {
	o := x.out.options
	var open indexLevel
	for i, e := range level.entries {
		open.add(e.at, e.key)
		if i >= o.IndexMinEntries && open.rootSize >= o.IndexBlockSize || i == len(level.entries)-1 {
			payload := open.marshalInner()
			x.out.trailer.DataIndexSize += int64(len(payload))
			parent.add(x.out.add(block.IntermediateIndex, payload), open.entries[0].key)
			open = indexLevel{}
		}
	}
	return parent
}
