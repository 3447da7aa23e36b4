package rowsort

import (
	"encoding/binary"
	"math/bits"
	"sync"

	"github.com/gohfile/go-hfile/kv"
)

// An entry stands for a record while it is sorted.
type entry struct {
	brief        uint64
	slab, offset uint32
}

const (
	entrySize = 16
	briefLen  = 7

	insertionLimit = 40
	parallelLimit  = 8 << 10 // entries that are worth a goroutine
)

// brief returns the first 7 bytes of a key, and then its length, capped at 8. Different briefs compare
// as their keys do, and equal ones with a length below 8 are of equal keys.
func brief(key []byte) uint64 {
	if len(key) > briefLen {
		return binary.BigEndian.Uint64(key)&^0xFF | (briefLen + 1)
	}
	return kv.Abbreviate(key) | uint64(len(key))
}

// A radixSort is a stable sort, most significant digit first.
type radixSort struct {
	slabs   slabs
	slots   chan struct{}
	helpers sync.WaitGroup
}

// sort orders entries whose keys agree in their first depth bytes, and whose briefs start there. It
// moves them back and forth between src and spare, and ends in spare if toSpare is set.
func (r *radixSort) sort(src, spare []entry, toSpare bool, depth int) {
	if len(src) <= insertionLimit {
		if toSpare {
			copy(spare, src)
			src = spare
		}
		r.sortFew(src, depth)
		return
	}
	var differing uint64
	for i := range src {
		differing |= src[i].brief ^ src[0].brief
	}
	if differing == 0 {
		if byte(src[0].brief) > briefLen {
			r.sort(src, spare, toSpare, r.deepen(src, depth))
		} else if toSpare {
			copy(spare, src)
		}
		return
	}
	shift := uint(max(0, bits.Len64(differing)-8)) & 63
	var next [256]uint32
	for i := range src {
		next[byte(src[i].brief>>shift)]++
	}
	var sum uint32
	for digit, count := range &next {
		next[digit], sum = sum, sum+count
	}
	for _, e := range src {
		digit := byte(e.brief >> shift)
		spare[next[digit]] = e
		next[digit]++
	}
	var start uint32
	for _, end := range &next {
		if end-start >= parallelLimit {
			r.sortAside(spare[start:end], src[start:end], !toSpare, depth)
		} else if end > start {
			r.sort(spare[start:end], src[start:end], !toSpare, depth)
		}
		start = end
	}
}

func (r *radixSort) sortAside(src, spare []entry, toSpare bool, depth int) {
	r.helpers.Go(func() {
		r.slots <- struct{}{}
		defer func() { <-r.slots }()
		r.sort(src, spare, toSpare, depth)
	})
}

func (r *radixSort) sortFew(entries []entry, depth int) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].brief > e.brief; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
	for start, end := 0, 1; end < len(entries); start, end = end, end+1 {
		for end < len(entries) && entries[end].brief == entries[start].brief {
			end++
		}
		if tied := entries[start:end]; len(tied) > 1 && byte(tied[0].brief) > briefLen {
			r.sortFew(tied, r.deepen(tied, depth))
		}
	}
}

// deepen takes new briefs for entries whose briefs are equal, from where their keys start to differ.
func (r *radixSort) deepen(entries []entry, depth int) (newDepth int) {
	depth += briefLen
	shared := r.slabs.record(entries[0]).Key()[depth:]
	for i := 1; i < len(entries) && len(shared) > 0; i++ {
		shared = sharedPrefix(shared, r.slabs.record(entries[i]).Key()[depth:])
	}
	depth += len(shared)
	for i := range entries {
		entries[i].brief = brief(r.slabs.record(entries[i]).Key()[depth:])
	}
	return depth
}

func sharedPrefix(a, b []byte) []byte { return a[:kv.SharedPrefix(a, b)] }
