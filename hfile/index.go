package hfile

import (
	"errors"
	"fmt"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/keytable"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// An indexNode is a parsed index block: the extents of its children, and for each a key that sorts
// after everything in earlier children and not after anything in that child. It never changes.
type indexNode struct {
	children []extent
	keys     keytable.Table
	height   int      // 0 if the children are data blocks
	parent   position // has no node in the root
	offset   int64
}

// A position is one entry of the index. With its node's parents it is a whole path from the root,
// so it can be kept and moved on from at any time.
type position struct {
	node *indexNode
	i    int
}

func (p position) extent() extent { return p.node.children[p.i] }

func (p position) key() kv.Key { return p.node.keys.Key(p.i) }

// isOutermost reports whether no entry of its level lies beyond p in that direction.
func (p position) isOutermost(d direction) bool {
	for ; p.node != nil; p = p.node.parent {
		if p.i != p.node.edge(d) {
			return false
		}
	}
	return true
}

type direction int

const (
	forward  direction = 1
	backward direction = -1
)

// edge returns the entry at which a walk in that direction leaves the node.
func (n *indexNode) edge(d direction) int {
	if d == backward {
		return 0
	}
	return len(n.children) - 1
}

func (n *indexNode) memorySize() int { return n.keys.MemorySize() + 16*cap(n.children) }

func (n *indexNode) add(at extent, flatKey []byte) error {
	var k kv.Key
	if !k.ParseFlat(flatKey) {
		row, ok := block.BareRow(flatKey)
		if !ok {
			return fmt.Errorf("index entry %d has a malformed key", len(n.children))
		}
		k = kv.FirstOnRow(row)
	}
	if len(n.children) > 0 && at.offset < n.children[len(n.children)-1].end() {
		return fmt.Errorf("index entry %d points at offset %d, before the end of the previous one", len(n.children), at.offset)
	}
	n.children = append(n.children, at)
	n.keys.Append(&k)
	return nil
}

func (r *Reader) newNode(offset int64, parent position) *indexNode {
	n := &indexNode{height: r.trailer.IndexLevels - 1, parent: parent, offset: offset}
	if parent.node != nil {
		n.height = parent.node.height - 1
	}
	n.keys.Reset(r.order)
	return n
}

// finishNode holds the ends of the lowest level against the trailer.
func (r *Reader) finishNode(n *indexNode) error {
	n.keys.Finish()
	if n.height > 0 || len(n.children) == 0 {
		return nil
	}
	for d, want := range map[direction]int64{backward: r.trailer.FirstDataOffset, forward: r.trailer.LastDataOffset} {
		if p := (position{n, n.edge(d)}); p.isOutermost(d) && p.extent().offset != want {
			return fmt.Errorf("the index and the trailer disagree about the outermost data block: offset %d or %d", p.extent().offset, want)
		}
	}
	return nil
}

// takeExtent reads the extent that starts an index entry, and checks that such a block can exist.
func (r *Reader) takeExtent(in *wire.Reader) (extent, error) {
	at := extent{in.Int64(), in.Int32()}
	switch {
	case in.Failed():
		return at, errIndexCut
	case at.size > block.MaxDiskSize:
		return at, fmt.Errorf("an index entry claims a block of %d bytes; the limit is %d", at.size, block.MaxSize)
	case at.offset < 0 || at.size < block.LegacyHeaderSize || at.offset > r.trailer.LoadOnOpenOffset-int64(at.size):
		return at, fmt.Errorf("an index entry claims a block of %d bytes at offset %d, where none can be", at.size, at.offset)
	}
	return at, nil
}

var errIndexCut = errors.New("the index block is too short for the entries that it should have")

// parseRootEntries reads count entries of the form offset:i64 size:i32 key:vbytes.
func (r *Reader) parseRootEntries(payload []byte, count int, uvarints bool, add func(extent, []byte) error) (rest []byte, err error) {
	in := wire.NewReader(payload)
	takeKey := in.VBytes
	if uvarints {
		takeKey = in.Delimited
	}
	for range count {
		at, err := r.takeExtent(in)
		if err != nil {
			return nil, err
		}
		key := takeKey()
		if in.Failed() {
			return nil, errIndexCut
		}
		if err := add(at, key); err != nil {
			return nil, err
		}
	}
	return in.Rest(), nil
}

// midKey locates the leaf entry in the middle of an index of several levels.
type midKey struct {
	leaf  extent
	entry int
}

func (r *Reader) loadRoot(payload []byte) error {
	err := r.parseRoot(payload, false)
	// Hudi's early writer stored key lengths as uvarints, which differ from 128 up.
	if err != nil && r.trailer.isHudi() && r.parseRoot(payload, true) == nil {
		return nil
	}
	return err
}

func (r *Reader) parseRoot(payload []byte, uvarints bool) error {
	t := &r.trailer
	r.root = r.newNode(t.LoadOnOpenOffset, position{})
	rest, err := r.parseRootEntries(payload, t.RootIndexCount, uvarints, r.root.add)
	if err != nil {
		return err
	}
	in := wire.NewReader(rest)
	if t.IndexLevels > 1 {
		r.midKey.leaf, err = r.takeExtent(in)
		r.midKey.entry = in.Int32()
	}
	if err != nil || in.Failed() || len(in.Rest()) > 0 {
		return fmt.Errorf("the root index does not fit the trailer's %d entries and %d levels", t.RootIndexCount, t.IndexLevels)
	}
	return r.finishNode(r.root)
}

// parseInner reads a leaf or an intermediate block: n:i32, n+1 offsets of entries, the entries.
func (r *Reader) parseInner(n *indexNode, payload []byte) error {
	in := wire.NewReader(payload)
	count := in.Int32()
	offsets := wire.NewReader(in.Bytes(4 * (int64(count) + 1)))
	start := offsets.Int32()
	if in.Failed() || count < 1 || start != 0 {
		return errIndexCut
	}
	for range count {
		end := offsets.Int32()
		entry := wire.NewReader(in.Bytes(int64(end) - int64(start)))
		at, err := r.takeExtent(entry)
		if err != nil {
			return err
		}
		if err := n.add(at, entry.Rest()); err != nil {
			return err
		}
		start = end
	}
	if len(in.Rest()) > 0 {
		return fmt.Errorf("the index block has more than its %d entries", count)
	}
	return r.finishNode(n)
}

// An indexWalker moves through the index of one file.
type indexWalker struct {
	r   *Reader
	buf blockBuffers
	// In an index of unusually small blocks, the surroundings of the last leaf and of the last
	// intermediate block, which lie in different parts of the file.
	leaves, intermediates fileWindow
}

type fileWindow struct {
	offset int64
	bytes  []byte
}

func (w *indexWalker) reset(r *Reader) {
	w.r, w.leaves.bytes, w.intermediates.bytes = r, w.leaves.bytes[:0], w.intermediates.bytes[:0]
}

// child returns the node that p points at. A seek, which passes no direction, leaves it in the cache.
func (w *indexWalker) child(p position, walking direction) (*indexNode, error) {
	r, at := w.r, p.extent()
	if hit := r.metaCache.get(r.id, at.offset); hit != nil && hit.node != nil && hit.node.isUnder(p) {
		return hit.node, nil
	}
	n, t := r.newNode(at.offset, p), block.IntermediateIndex
	if n.height == 0 {
		t = block.LeafIndex
	}
	payload, err := w.read(at, t, walking)
	if err != nil {
		return nil, err
	}
	if err := r.parseInner(n, payload); err != nil {
		return nil, r.errorAt(at.offset, err)
	}
	if walking == 0 || n.height > 0 {
		r.metaCache.put(r.id, at.offset, &cacheEntry{node: n}, n.memorySize())
	}
	return n, nil
}

// isUnder is false only in a damaged index, where two entries point at one block.
func (n *indexNode) isUnder(p position) bool {
	return n.parent.i == p.i && n.parent.node.offset == p.node.offset && n.height == p.node.height-1
}

// read fetches small blocks along with their surroundings, where the next ones are, so that a walk
// makes few reads even then.
func (w *indexWalker) read(at extent, t block.Type, walking direction) ([]byte, error) {
	const smallBlock, windowSize = 4 << 10, 256 << 10
	if walking == 0 || at.size > smallBlock {
		return w.r.readBlock(at, t, &w.buf)
	}
	window := &w.intermediates
	if t == block.LeafIndex {
		window = &w.leaves
	}
	if at.offset < window.offset || at.end() > window.offset+int64(len(window.bytes)) {
		window.offset = at.offset / windowSize * windowSize
		window.bytes = resize(window.bytes, int(min(windowSize+smallBlock, w.r.trailer.LoadOnOpenOffset-window.offset)))
		if err := w.r.readAt(window.bytes, window.offset); err != nil {
			window.bytes = window.bytes[:0]
			return nil, err
		}
	}
	return w.r.unpack(window.bytes[at.offset-window.offset:][:at.size], at.offset, t, &w.buf.unpacked)
}

// enter returns the data block at which a walk in that direction enters the subtree of p.
func (w *indexWalker) enter(p position, d direction) (position, error) {
	for p.node.height > 0 {
		n, err := w.child(p, d)
		if err != nil {
			return p, err
		}
		p = position{n, n.edge(-d)}
	}
	return p, nil
}

// step returns the data block next to p. At the end of the file, the result has no node.
func (w *indexWalker) step(p position, d direction) (position, error) {
	from := p.extent()
	for p.node != nil && p.i == p.node.edge(d) {
		p = p.node.parent
	}
	if p.node == nil {
		return p, nil
	}
	p, err := w.enter(position{p.node, p.i + int(d)}, d)
	if err == nil && (p.extent().offset-from.offset)*int64(d) <= 0 {
		err = w.r.corruptf(p.node.offset, "the index lists the data block at offset %d out of order", p.extent().offset)
	}
	return p, err
}

// seek returns the data block from which to look for the first cell at or after the target. That
// cell may also be the first of the next block. The file must not be empty.
func (w *indexWalker) seek(target *kv.Key) (position, error) {
	// HBase keeps equal keys in one block, but other writers need not. So a block whose index key
	// equals the target is the answer only if no cell can have that key.
	orEqual := target.Type == kv.Maximum
	for n := w.r.root; ; {
		p := position{n, max(0, n.keys.Rank(target, orEqual)-1)}
		if n.height == 0 {
			return p, nil
		}
		var err error
		if n, err = w.child(p, 0); err != nil {
			return p, err
		}
	}
}

// FirstKey returns the key of the first cell, from the index. An empty file has none.
func (r *Reader) FirstKey() (k kv.Key, ok bool) {
	if r.trailer.Cells == 0 {
		return k, false
	}
	return r.root.keys.Key(0), true
}

// MidKey returns the index key at which HBase would split the file. It need not be a cell's key. An
// empty file has none.
func (r *Reader) MidKey() (k kv.Key, ok bool, err error) {
	if r.trailer.Cells == 0 {
		return k, false, nil
	}
	if r.root.height == 0 {
		return r.root.keys.Key(len(r.root.children) / 2), true, nil
	}
	at := r.midKey.leaf
	payload, err := r.readBlock(at, block.LeafIndex, new(blockBuffers))
	if err != nil {
		return k, false, err
	}
	leaf := r.newNode(at.offset, position{}) // with the root's height, it is not taken for an outermost leaf
	if err := r.parseInner(leaf, payload); err != nil {
		return k, false, r.errorAt(at.offset, err)
	}
	if r.midKey.entry < 0 || r.midKey.entry >= len(leaf.children) {
		return k, false, r.corruptf(r.root.offset, "the mid key is entry %d of a leaf with %d", r.midKey.entry, len(leaf.children))
	}
	return leaf.keys.Key(r.midKey.entry), true, nil
}
