package hfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// findings is what decoding one data block showed.
type findings struct {
	// unreadable says why the block does not decode. If it is set, nothing else is.
	unreadable error
	// The first fault of each kind, or nil.
	disorder, secondFamily, badSummary error
	missedByFilter                     [filterCount]error

	first, last   kv.Cell // with neither values nor tags
	unencodedSize int
	tally         tally
}

// fault returns what bars the block's cells from a valid file.
func (f *findings) fault() error {
	return cmp.Or(f.unreadable, f.disorder, f.secondFamily)
}

// An examiner decodes data blocks, and checks all that needs no other block.
type examiner struct {
	layout block.Layout
	order  kv.Order
	probes [filterCount]*filterProbe // either may be nil

	cursor    block.Cursor
	rowStarts []int
}

// examine fills f, whose memory it reuses.
func (e *examiner) examine(payload []byte, f *findings) {
	*f = findings{first: f.first, last: f.last, tally: newTally()}
	e.rowStarts = e.rowStarts[:0]
	f.unreadable = e.cursor.Reset(e.layout, e.order, payload)
	for f.unreadable == nil {
		var run []kv.Cell
		if run, f.unreadable = e.cursor.Next(); len(run) == 0 {
			break
		}
		e.examineRun(run, f)
		keepKey(&f.last, &run[len(run)-1])
	}
	if f.unreadable == nil {
		f.badSummary = e.layout.CheckSummary(payload, f.unencodedSize, e.rowStarts)
	}
}

func keepKey(dst, src *kv.Cell) {
	dst.Set(&src.Key)
	dst.SequenceID = src.SequenceID
}

func (e *examiner) examineRun(run []kv.Cell, f *findings) {
	overhead := 8 // of an unencoded cell whose sequence id takes one byte
	if e.layout.Tags {
		overhead += 2
	}
	if e.layout.SequenceIDs {
		overhead++
	}
	everyColumn := e.probes[generalFilter] != nil && e.probes[generalFilter].filter.kind == bloom.RowCol
	last, first, size := &f.last, f.tally.cells == 0, f.unencodedSize
	var keyBytes, valueBytes int
	for i := range run {
		c := &run[i]
		// Most cells are a Put in a later column of the same row, and need no more than that.
		newRow := first || string(c.Row) != string(last.Row)
		if newRow || everyColumn || c.Type != kv.Put || !sameFamily(c.Family, last.Family) || !isAfter(c.Qualifier, last.Qualifier) {
			e.examineKey(c, last, first, newRow, f)
			if newRow && e.layout.Encoding == block.RowIndexV1 {
				e.rowStarts = append(e.rowStarts, size)
			}
		}
		if first || c.Timestamp != last.Timestamp || c.SequenceID != last.SequenceID || c.Type != kv.Put || last.Type != kv.Put || len(c.Tags) > 0 {
			f.tally.biggestLen = math.MaxInt // so that note copies no key
			f.tally.note(c)
		}
		keyLen := c.FlatLen()
		keyBytes, valueBytes = keyBytes+keyLen, valueBytes+len(c.Value)
		if size += overhead + keyLen + len(c.Value) + len(c.Tags); uint64(c.SequenceID) > math.MaxInt8 {
			size += wire.VLongLen(c.SequenceID) - 1
		}
		last, first = c, false
	}
	f.unencodedSize = size
	f.tally.cells += int64(len(run))
	f.tally.keyBytes += int64(keyBytes)
	f.tally.valueBytes += int64(valueBytes)
}

// isAfter is a comparison that suits short strings.
func isAfter(a, b []byte) bool {
	for i, c := range a {
		if i >= len(b) || c != b[i] {
			return i >= len(b) || c > b[i]
		}
	}
	return false
}

func (e *examiner) examineKey(c, last *kv.Cell, first, newRow bool, f *findings) {
	if first {
		keepKey(&f.first, c)
	} else if f.disorder == nil || f.secondFamily == nil {
		disorder, secondFamily := checkSequence(e.order, last, c, f.disorder == nil, f.secondFamily == nil)
		f.disorder, f.secondFamily = cmp.Or(f.disorder, disorder), cmp.Or(f.secondFamily, secondFamily)
	}
	general := e.probes[generalFilter]
	wanted := [filterCount]bool{
		generalFilter:      general != nil && (newRow || general.filter.kind == bloom.RowCol && string(c.Qualifier) != string(last.Qualifier)),
		deleteFamilyFilter: c.Type.DeletesFamily() && e.probes[deleteFamilyFilter] != nil,
	}
	for i, p := range e.probes {
		if wanted[i] && f.missedByFilter[i] == nil && !p.passes(c) {
			f.missedByFilter[i] = fmt.Errorf("the %s rejects cell %v, so look-ups would miss it", filterNames[i], c.Key)
		}
	}
}

var filterNames = [filterCount]string{generalFilter: "Bloom filter", deleteFamilyFilter: "delete-family Bloom filter"}

// checkSequence says what is wrong with c as the cell after last, of the kinds that are asked for.
func checkSequence(order kv.Order, last, c *kv.Cell, checkOrder, checkFamily bool) (disorder, secondFamily error) {
	if checkOrder && order.CompareCells(last, c) > 0 {
		disorder = fmt.Errorf("%w: %v with sequence id %d follows %v with sequence id %d", ErrOutOfOrder, c.Key, c.SequenceID, last.Key, last.SequenceID)
	}
	if checkFamily && !sameFamily(c.Family, last.Family) {
		secondFamily = fmt.Errorf("a file holds one family, but cell %v follows %v", c.Key, last.Key)
	}
	return disorder, secondFamily
}

// A filterProbe asks a Bloom filter about keys in file order. Unlike Reader.probe it stays on its
// chunk, so a key costs two comparisons and its hashes.
type filterProbe struct {
	r      *Reader
	filter *filter
	at     int // the chunk, or -1
	chunk  []byte
	// The first keys of that chunk and of the next.
	low, high kv.Key
	key       []byte
	err       error // from reading; damage is not one, since the chunks are verified by themselves
}

func (r *Reader) newProbes() (probes [filterCount]*filterProbe) {
	for i, f := range r.filters() {
		if f != nil && len(f.chunks) > 0 && r.order == kv.DefaultOrder {
			probes[i] = &filterProbe{r: r, filter: f, at: -1}
		}
	}
	return probes
}

func (r *Reader) filters() [filterCount]*filter {
	return [filterCount]*filter{generalFilter: r.filter, deleteFamilyFilter: r.deleteFilter}
}

func (p *filterProbe) passes(c *kv.Cell) bool {
	f := p.filter
	p.key = f.kind.AppendKey(p.key[:0], c.Row, c.Qualifier, f.prefixLen)
	k, _ := f.tableKey(p.key)
	if p.at < 0 || kv.DefaultOrder.Compare(&k, &p.low) < 0 || p.at+1 < len(f.chunks) && kv.DefaultOrder.Compare(&k, &p.high) >= 0 {
		if p.at = f.firstKeys.Rank(&k, true) - 1; p.at < 0 {
			return false
		}
		p.low, p.high = f.firstKeys.Key(p.at), f.firstKeys.Key(min(p.at+1, len(f.chunks)-1))
		p.loadChunk()
	}
	return f.header.MayContain(p.chunk, p.key)
}

func (p *filterProbe) loadChunk() {
	r, at := p.r, p.filter.chunks[p.at]
	if hit := r.metaCache.get(r.id, at.offset); hit != nil && hit.chunk != nil {
		p.chunk = hit.chunk
		return
	}
	var err error
	if p.chunk, err = r.readBlock(at, block.BloomChunk, new(blockBuffers)); err == nil {
		r.metaCache.put(r.id, at.offset, &cacheEntry{chunk: p.chunk}, len(p.chunk))
	} else if _, damaged := errors.AsType[*CorruptError](err); !damaged {
		p.err = err
	}
}
