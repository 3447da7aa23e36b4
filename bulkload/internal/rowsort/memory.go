package rowsort

import (
	"bytes"
	"iter"
	"sort"
	"sync"
)

type slab struct {
	records []byte
	count   int
}

type slabs []slab

func (s slabs) record(e entry) Record { return s[e.slab].records[e.offset:] }

// A buffer is the records that are in memory. It keeps its allocations from one run to the next.
type buffer struct {
	slabSize int
	slabs    slabs
	free     [][]byte
	held     int64 // the capacity of slabs
	bytes    int64
	count    int
	shared   []byte // the start of all keys

	entries, spare []entry
}

func (b *buffer) memory() int64 { return b.held + 2*entrySize*int64(max(b.count, cap(b.entries))) }

// add copies the records that fit into the last slab, and returns the others.
func (b *buffer) add(records []byte) (rest []byte) {
	if len(b.slabs) == 0 {
		return records
	}
	if b.count == 0 {
		b.shared = bytes.Clone(Record(records).Key())
	}
	last := &b.slabs[len(b.slabs)-1]
	end, count, shared := 0, 0, b.shared
	for room := cap(last.records) - len(last.records); end < len(records); count++ {
		r := Record(records[end:])
		if end+r.size() > room {
			break
		}
		end, shared = end+r.size(), sharedPrefix(shared, r.Key())
	}
	last.records, last.count = append(last.records, records[:end]...), last.count+count
	b.bytes, b.count, b.shared = b.bytes+int64(end), b.count+count, shared
	return records[end:]
}

// slabSizeFor gives a large record a slab of its own, so that little of any slab is wasted.
func (b *buffer) slabSizeFor(r Record) int {
	if r.size() > b.slabSize/4 {
		return r.size()
	}
	return b.slabSize
}

func (b *buffer) addSlab(size int) {
	var records []byte
	for taken := 0; taken < size && len(b.free) > 0; taken += b.slabSize { // those that it displaces
		last := len(b.free) - 1
		records, b.free[last], b.free = b.free[last], nil, b.free[:last]
	}
	if cap(records) != size {
		records = make([]byte, 0, size)
	}
	b.slabs, b.held = append(b.slabs, slab{records: records}), b.held+int64(size)
}

func (b *buffer) reset() {
	for _, s := range b.slabs {
		if cap(s.records) == b.slabSize {
			b.free = append(b.free, s.records[:0])
		}
	}
	b.slabs, b.held, b.bytes, b.count, b.entries = nil, 0, 0, 0, b.entries[:0]
}

func (b *buffer) sort(threads int) {
	if b.free = nil; b.count > cap(b.entries) {
		room := b.count + b.count/32 // the next run may have a few more
		b.entries, b.spare = make([]entry, room), make([]entry, room)
	}
	b.entries = b.entries[:b.count]
	starts := make([]int, len(b.slabs)+1)
	for i, s := range b.slabs {
		starts[i+1] = starts[i] + s.count
	}
	inParts(len(b.slabs), threads, func(_, first, end int) {
		for i := first; i < end; i++ {
			records, entries, offset := b.slabs[i].records, b.entries[starts[i]:starts[i+1]], 0
			for j := range entries {
				r := Record(records[offset:])
				entries[j] = entry{brief(r.Key()[len(b.shared):]), uint32(i), uint32(offset)}
				offset += r.size()
			}
		}
	})
	r := radixSort{slabs: b.slabs, slots: make(chan struct{}, threads)}
	r.sortAside(b.entries, b.spare[:b.count], false, len(b.shared))
	r.helpers.Wait()
}

// inParts divides a count evenly among goroutines, and waits for them.
func inParts(count, parts int, work func(part, first, end int)) {
	var group sync.WaitGroup
	at := func(part int) int { return int(int64(count) * int64(part) / int64(parts)) }
	for part := range parts {
		group.Go(func() { work(part, at(part), at(part+1)) })
	}
	group.Wait()
}

// within returns the sorted entries of a range.
func (b *buffer) within(keys Range) []entry {
	find := func(key []byte) int {
		return sort.Search(len(b.entries), func(i int) bool { return bytes.Compare(b.slabs.record(b.entries[i]).Key(), key) >= 0 })
	}
	return b.entries[find(keys.From):find(keys.To)]
}

func (b *buffer) sample(keys Range, count int) iter.Seq2[[]byte, int64] {
	entries := b.within(keys)
	stride := max(1, len(entries)/count)
	return func(yield func([]byte, int64) bool) {
		for i := 0; i < len(entries); i += stride {
			if r := b.slabs.record(entries[i]); !yield(r.Key(), int64(r.size())*int64(stride)) {
				return
			}
		}
	}
}

// A memoryCursor gives the records of sorted entries.
type memoryCursor struct {
	slabs   slabs
	entries []entry
	warm    int  // entries whose records have been touched
	touched byte // keeps the compiler from dropping those loads
}

func (c *memoryCursor) next() Record {
	if len(c.entries) == 0 {
		return nil
	}
	if c.warm <= 1 {
		c.touch()
	}
	r := c.slabs.record(c.entries[0])
	c.entries, c.warm = c.entries[1:], c.warm-1
	return r[:r.size()]
}

// touch loads the next records into the cache. They lie all over memory, and in a loop this short
// the processor waits for many of them at once.
func (c *memoryCursor) touch() {
	const ahead, cacheLine = 64, 64
	var sum byte
	c.warm = min(ahead, len(c.entries))
	for _, e := range c.entries[:c.warm] {
		r := c.slabs.record(e)
		sum += r[0] + r[min(cacheLine, len(r)-1)] + r[min(2*cacheLine, len(r)-1)]
	}
	c.touched += sum
}

func (c *memoryCursor) Next() (r Record, repeats bool, _ error) {
	r = c.next()
	return r, len(c.entries) > 0 && bytes.Equal(r.Key(), c.slabs.record(c.entries[0]).Key()), nil
}
