package hfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/kv"
)

// VerifyOptions tunes a verification.
type VerifyOptions struct {
	// Threads limits the cores used. 0 means all of them.
	Threads int
	// Progress, if it is set, is told of each further number of bytes that have been checked.
	Progress func(bytes int64)
}

// A Verdict is the result of verifying a file.
type Verdict struct {
	// Problems is empty for a sound file. It is sorted by offset, and has at most one problem of a
	// kind for each block.
	Problems []*CorruptError
	// Blocks and Cells count what could be read. First and Last are set if there were cells.
	Blocks, Cells int64
	First, Last   kv.Key
	// Unguarded counts the blocks that have no checksums.
	Unguarded int64
}

// Verify is like Reader.Verify, but also takes a file that is too damaged to open, and then checks
// what it can without the index.
func Verify(ctx context.Context, source io.ReaderAt, size int64, o ReaderOptions, vo VerifyOptions) (Verdict, error) {
	r, err := NewReader(source, size, o)
	if err == nil {
		return r.Verify(ctx, vo)
	}
	damage, ok := errors.AsType[*CorruptError](err)
	if !ok {
		return Verdict{}, err
	}
	w := newWreck(source, size, o)
	if err := w.survey(ctx); err != nil {
		return Verdict{}, err
	}
	v := &verifier{r: w.r, options: vo, wreck: w}
	v.addIndirect(damage)
	return v.run(ctx)
}

// Verify reads the whole file once, and checks all that can be checked: every checksum, the order
// and family of the cells, the index and the blocks' back-pointers, that the Bloom filters pass
// every cell, and what the trailer and the file info say about the cells. Damage is in the verdict;
// an error means that the file could not be checked.
func (r *Reader) Verify(ctx context.Context, o VerifyOptions) (Verdict, error) {
	v := &verifier{r: r, options: o}
	v.loadIndex()
	return v.run(ctx)
}

// A verifier takes the blocks of a file in order, after other goroutines have examined each.
type verifier struct {
	r       *Reader
	wreck   *wreck // nil if the file could be opened
	options VerifyOptions
	verdict Verdict
	err     error

	// indirect holds failures to follow a pointer. They go unsaid if that leads into a damaged block.
	indirect []*CorruptError
	damaged  []Block // by offset

	entries     []position // of the data blocks that have not been met yet
	indexBroken bool
	others      map[int64]*block.Header // the sound blocks that hold no cells
	previous    [block.TypeCount]int64  // the last block of each type, or -1
	lastUnknown int64                   // the end of the last stretch without a header to trust

	last         kv.Cell
	tally        tally
	cellsMissed  bool
	unpackedData int64 // the data blocks, with their headers
}

// A verifyBatch is a scanBatch on its way through a goroutine.
type verifyBatch struct {
	scanBatch
	findings []findings // one for each block
	examiner examiner
	unpacked []byte
	working  sync.WaitGroup
}

func (v *verifier) addf(offset int64, format string, args ...any) {
	v.add(offset, fmt.Errorf(format, args...))
}

func (v *verifier) add(offset int64, causes ...error) {
	for _, cause := range causes {
		if cause != nil {
			v.verdict.Problems = append(v.verdict.Problems, &CorruptError{Path: v.r.path, Offset: offset, Err: cause})
		}
	}
}

func (v *verifier) addIndirect(err error) {
	if damage, ok := errors.AsType[*CorruptError](err); ok {
		v.indirect = append(v.indirect, damage)
	} else {
		v.err = cmp.Or(v.err, err)
	}
}

func (v *verifier) run(ctx context.Context) (Verdict, error) {
	v.tally, v.others = newTally(), map[int64]*block.Header{}
	for t := range v.previous {
		v.previous[t] = -1
	}
	v.walk(ctx)
	if v.err == nil && v.wreck == nil {
		v.checkPointers()
		v.checkMetadata()
	}
	if v.err != nil {
		return Verdict{}, v.err
	}
	for _, problem := range v.indirect {
		if !v.isDamaged(problem.Offset) {
			v.verdict.Problems = append(v.verdict.Problems, problem)
		}
	}
	slices.SortStableFunc(v.verdict.Problems, func(a, b *CorruptError) int { return cmp.Compare(a.Offset, b.Offset) })
	v.verdict.Cells, v.verdict.Last = v.tally.cells, v.last.Key
	return v.verdict, nil
}

func (v *verifier) isDamaged(offset int64) bool {
	i, _ := slices.BinarySearchFunc(v.damaged, offset+1, func(b Block, offset int64) int { return cmp.Compare(b.Offset, offset) })
	return i > 0 && offset < v.damaged[i-1].end()
}

func (v *verifier) walk(ctx context.Context) {
	var tasks taskQueue
	var queue []*verifyBatch
	takeOldest := func() *verifyBatch {
		b := queue[0]
		queue = slices.Delete(queue, 0, 1)
		b.working.Wait()
		v.take(b)
		return b
	}
	inFlight := max(1, batchesInFlight(v.options.Threads))
	s := v.r.newScanner()
	defer s.close()
	for !s.done() && v.err == nil {
		var b *verifyBatch
		for len(queue) >= inFlight || len(queue) > 1 && len(queue[len(queue)-1].raw) > batchLimit {
			b = takeOldest()
		}
		if b == nil {
			b = &verifyBatch{examiner: examiner{layout: v.r.layout, order: v.r.order, probes: v.r.newProbes()}}
		}
		if v.err = cmp.Or(v.err, context.Cause(ctx), s.fill(&b.scanBatch)); v.err != nil {
			break
		}
		if queue = append(queue, b); inFlight == 1 || s.done() {
			v.examine(b)
			continue
		}
		b.working.Add(1)
		tasks.start(func() {
			defer b.working.Done()
			v.examine(b)
		})
	}
	for len(queue) > 0 {
		takeOldest()
	}
}

// examine may run on any goroutine.
func (v *verifier) examine(b *verifyBatch) {
	b.findings = slices.Grow(b.findings[:0], len(b.blocks))[:len(b.blocks)]
	for i := range b.blocks {
		next, f := &b.blocks[i], &b.findings[i]
		if f.unreadable = next.Damage; f.unreadable != nil || v.wreck != nil && !v.wreck.understood {
			continue
		}
		var payload []byte
		switch payload, f.unreadable = next.unpack(&v.r.unpacker, &b.unpacked); {
		case f.unreadable != nil || !next.isData():
		case !next.is(v.r.layout.BlockType()):
			f.unreadable = fmt.Errorf("a block of type %v does not belong in a file of the encoding %v", next.Header.Type, v.r.layout.Encoding)
		case v.wreck != nil:
			v.wreck.examine(&b.examiner, payload, f)
		default:
			b.examiner.examine(payload, f)
		}
	}
}

func (v *verifier) take(batch *verifyBatch) {
	for _, p := range batch.examiner.probes {
		if p != nil {
			v.err = cmp.Or(v.err, p.err)
		}
	}
	var size int64
	for i := range batch.blocks {
		b, f := &batch.blocks[i], &batch.findings[i]
		size += b.Length
		if b.Damage == nil {
			v.checkHeader(b)
		}
		switch {
		case f.unreadable != nil:
			v.takeDamaged(b, f.unreadable)
		case !b.isData():
			v.others[b.Offset] = b.Header
		case v.wreck == nil || v.wreck.understood:
			v.takeData(b, f)
		}
	}
	if v.options.Progress != nil {
		v.options.Progress(size)
	}
}

func (v *verifier) takeDamaged(b *Block, cause error) {
	if errors.Is(cause, block.ErrDictionary) {
		v.err = cmp.Or(v.err, v.r.errorAt(b.Offset, cause))
	}
	if b.Header == nil {
		cause = fmt.Errorf("%w; %d bytes are unreadable", cause, b.Length)
	}
	v.add(b.Offset, cause)
	v.damaged = append(v.damaged, Block{Offset: b.Offset, Length: b.Length})
	if b.Damage != nil {
		v.lastUnknown = b.end()
	}
	v.cellsMissed = v.cellsMissed || b.Header == nil || b.isData() || b.Length != int64(b.Header.DiskSize)
}

func (v *verifier) checkHeader(b *Block) {
	h, want := b.Header, v.previous[b.Header.Type]
	v.verdict.Blocks++
	if h.Checksum == block.NoChecksum {
		v.verdict.Unguarded++
	}
	intoDamage := want < v.lastUnknown && v.isDamaged(h.Previous)
	// Hudi's own writer does not chain its two root indexes, and nothing follows that pointer.
	unchainedRoot := h.Type == block.RootIndex && h.Previous == -1 && v.r.trailer.isHudi()
	// That of Hudi 1.1 also puts a data block's own offset in place of the previous block's.
	pointsAtItself := b.isData() && h.Previous == b.Offset && v.r.trailer.isHudi()
	if h.Previous != want && !intoDamage && !unchainedRoot && !pointsAtItself {
		v.addf(b.Offset, "the %v block points back at offset %d, but the previous one is at %d", h.Type, h.Previous, want)
	}
	v.previous[h.Type] = b.Offset
}

func (v *verifier) takeData(b *Block, f *findings) {
	if v.tally.cells == 0 {
		v.verdict.First.Set(&f.first.Key)
	} else {
		disorder, secondFamily := checkSequence(v.r.order, &v.last, &f.first, f.disorder == nil, f.secondFamily == nil)
		v.add(b.Offset, disorder, secondFamily)
	}
	v.add(b.Offset, f.disorder, f.secondFamily, f.badSummary)
	v.add(b.Offset, f.missedByFilter[:]...)
	if v.wreck == nil {
		v.checkEntry(b, f)
	}
	keepKey(&v.last, &f.last)
	v.tally.add(&f.tally)
	v.unpackedData += int64(b.Header.StoredStart + b.Header.Size)
}

// add takes in the tally of further cells, apart from the biggest.
func (t *tally) add(more *tally) {
	t.cells, t.keyBytes, t.valueBytes = t.cells+more.cells, t.keyBytes+more.keyBytes, t.valueBytes+more.valueBytes
	t.familyDeletes += more.familyDeletes
	t.earliestPut, t.earliestMarker = min(t.earliestPut, more.earliestPut), min(t.earliestMarker, more.earliestMarker)
	t.latest, t.maxSequenceID, t.maxTagsLen = max(t.latest, more.latest), max(t.maxSequenceID, more.maxSequenceID), max(t.maxTagsLen, more.maxTagsLen)
}
