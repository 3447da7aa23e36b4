package hfile

import (
	"iter"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/kv"
)

// A Block is a stretch of a file: one block, or bytes where none can be made out.
type Block struct {
	Offset, Length int64
	// Header is nil if the stretch does not start with one.
	Header *block.Header
	// Damage says why this is not a whole block with the right checksums. It is nil if it is one.
	Damage error

	raw []byte
}

func (b *Block) end() int64 { return b.Offset + b.Length }

func (b *Block) is(t block.Type) bool { return b.Header != nil && b.Header.Type == t }

func (b *Block) isData() bool { return b.is(block.Data) || b.is(block.EncodedData) }

// Blocks reads the whole file without the help of its index, and yields stretches that cover every
// byte before the trailer. Damage does not stop it; a failure to read is yielded last, with a nil block.
func (r *Reader) Blocks() iter.Seq2[*Block, error] {
	return func(yield func(*Block, error) bool) {
		var batch scanBatch
		s := r.newScanner()
		defer s.close()
		for !s.done() {
			if err := s.fill(&batch); err != nil {
				yield(nil, err)
				return
			}
			for i := range batch.blocks {
				if !yield(&batch.blocks[i], nil) {
					return
				}
			}
		}
	}
}

// Payload decrypts and decompresses the block that Blocks has just yielded. The result may use buf,
// and is valid as long as the block.
func (r *Reader) Payload(b *Block, buf *[]byte) ([]byte, error) {
	if b.Damage != nil {
		return nil, r.errorAt(b.Offset, b.Damage)
	}
	payload, err := b.unpack(&r.unpacker, buf)
	if err != nil {
		return nil, r.errorAt(b.Offset, err)
	}
	return payload, nil
}

func (b *Block) unpack(u *block.Unpacker, buf *[]byte) ([]byte, error) {
	if !u.Verbatim() {
		*buf = resize(*buf, b.Header.Size+block.UnpackSlack)
	}
	return u.Unpack(*buf, b.raw, b.Header)
}

// An IndexEntry points at a block. No cell under it sorts before its key.
type IndexEntry struct {
	Key    kv.Key
	Offset int64
	Size   int // as stored
}

func (p position) entry() IndexEntry { return IndexEntry{p.key(), p.extent().offset, p.extent().size} }

// RootIndex returns the top level of the index, which is in memory.
func (r *Reader) RootIndex() []IndexEntry {
	entries := make([]IndexEntry, len(r.root.children))
	for i := range entries {
		entries[i] = position{r.root, i}.entry()
	}
	return entries
}

// BlockAt returns the entry of a data block about that share of the way through the data blocks,
// from 0 to 1. It reads at most one block for each level. An empty file has none.
func (r *Reader) BlockAt(share float64) (e IndexEntry, ok bool, err error) {
	w := indexWalker{r: r}
	for n := r.root; len(n.children) > 0; {
		if n.height == 0 {
			return position{n, min(int(max(0, share)*float64(len(n.children))), len(n.children)-1)}.entry(), true, nil
		}
		// An index block's size stands for its entries, of which the last on a level may have few.
		var total float64
		for _, child := range n.children {
			total += float64(child.size)
		}
		i := 0
		for share *= total; i < len(n.children)-1 && share >= float64(n.children[i].size); i++ {
			share -= float64(n.children[i].size)
		}
		share = min(1, share/float64(n.children[i].size))
		if n, err = w.child(position{n, i}, 0); err != nil {
			break
		}
	}
	return e, false, err
}

// IndexShape reads the whole index, and returns the number of entries on each level from the root
// down. The last is the number of data blocks.
func (r *Reader) IndexShape() (entries []int, err error) {
	entries = make([]int, r.trailer.IndexLevels)
	r.walkIndex(func(n *indexNode) { entries[r.root.height-n.height] += len(n.children) }, func(cause error) {
		if err == nil {
			err = cause
		}
	})
	return entries, err
}

// walkIndex visits each node before those below it, and goes on past those that cannot be read.
func (r *Reader) walkIndex(visit func(*indexNode), fail func(error)) {
	w, seen := indexWalker{r: r}, map[int64]bool{}
	var descend func(n *indexNode)
	descend = func(n *indexNode) {
		visit(n)
		for i := 0; n.height > 0 && i < len(n.children); i++ {
			if at := n.children[i].offset; seen[at] {
				fail(r.corruptf(n.offset, "the index lists the block at offset %d twice", at))
			} else if child, err := w.child(position{n, i}, forward); err != nil {
				fail(err)
			} else {
				seen[at] = true
				descend(child)
			}
		}
	}
	descend(r.root)
}

// BloomHeaders describes the general Bloom filter and the one for family delete markers. Each is
// nil if the file has none that can be used.
func (r *Reader) BloomHeaders() (general, familyDeletes *bloom.Header) {
	if r.filter != nil {
		general = new(r.filter.header)
	}
	if r.deleteFilter != nil {
		familyDeletes = new(r.deleteFilter.header)
	}
	return general, familyDeletes
}
