package hfile

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/prefetch"
)

const (
	// A scan's reads start small, since many scans are short, and double up to a limit.
	firstReadSize = 128 << 10
	// batchSize is the aim for a batch once it is unpacked.
	batchSize = 1 << 20
	// batchLimit bounds what is unpacked ahead for one batch. The caller does the rest on arrival.
	batchLimit = 4 << 20
)

// A readBatch is a stretch of neighbouring data blocks that one read fetches.
type readBatch struct {
	blocks []batchBlock // in the order of the scan
	taken  int
	span   extent

	raw, unpacked []byte
	err           error // from the read
	fetched       bool
	started       bool
	loading       sync.WaitGroup
	cancelled     atomic.Bool
}

type batchBlock struct {
	at      position
	header  block.Header
	payload []byte // nil unless it was unpacked ahead
}

var readBatches = sync.Pool{New: func() any { return new(readBatch) }}

func (b *readBatch) bytesOf(at extent) []byte { return b.raw[at.offset-b.span.offset:][:at.size] }

func (b *readBatch) read(r *Reader, window *prefetch.Window) {
	if !b.fetched {
		b.raw, b.fetched = resize(b.raw, b.span.size), true
		b.err = r.readVia(window, b.raw, b.span.offset)
	}
}

// load reads and unpacks the batch. It just stops at a damaged block: the caller finds that block
// not unpacked, tries it, and so reports the damage after the good cells before it.
func (b *readBatch) load(r *Reader) {
	if b.cancelled.Load() {
		return
	}
	if b.read(r, nil); b.err != nil {
		return
	}
	checked, room := 0, 0
	for ; checked < len(b.blocks); checked++ {
		next := &b.blocks[checked]
		var err error
		if next.header, err = r.unpacker.Check(b.bytesOf(next.at.extent()), r.layout.BlockType()); err != nil {
			break
		}
		if !r.unpacker.Verbatim() {
			if checked > 0 && room+next.header.Size > batchLimit {
				break
			}
			room += next.header.Size + block.UnpackSlack
		}
	}
	b.unpacked = resize(b.unpacked, room)
	free := b.unpacked
	for i := 0; i < checked && !b.cancelled.Load(); i++ {
		next := &b.blocks[i]
		size := min(next.header.Size+block.UnpackSlack, len(free))
		next.payload, _ = r.unpacker.Unpack(free[:0:size], b.bytesOf(next.at.extent()), &next.header)
		free = free[size:]
	}
}

func (b *readBatch) release() {
	b.cancelled.Store(true)
	b.loading.Wait()
	clear(b.blocks)
	b.blocks, b.taken, b.err, b.fetched, b.started = b.blocks[:0], 0, nil, false, false
	b.cancelled.Store(false)
	readBatches.Put(b)
}

// A readAhead delivers the data blocks of a scan, having fetched them in large reads and, if it may
// use other cores, verified and decompressed them there.
type readAhead struct {
	source    *blockSource
	direction direction // 0 when stopped
	queue     []*readBatch
	tasks     taskQueue

	frontier position // the first block in no batch yet; without a node at the end
	err      error    // what stopped the frontier

	readSize, maxReadSize int
	inFlight, maxInFlight int
}

func (a *readAhead) start(s *blockSource, first position, d direction) {
	a.stop()
	ratio := max(1, s.r.trailer.UncompressedSize/s.r.size)
	*a = readAhead{
		source: s, direction: d, queue: a.queue, tasks: a.tasks, frontier: first,
		readSize: firstReadSize, maxReadSize: int(max(2*firstReadSize, batchSize/ratio)),
		maxInFlight: batchesInFlight(s.options.Threads),
	}
	if a.maxInFlight == 0 { // then it pays to stay within the core's cache
		a.maxReadSize = 2 * firstReadSize
	}
}

func (a *readAhead) stop() {
	if a.direction == 0 {
		return
	}
	for _, b := range a.queue {
		b.cancelled.Store(true)
	}
	for len(a.queue) > 0 {
		a.dropBatch()
	}
	*a = readAhead{queue: a.queue, tasks: a.tasks}
}

func (a *readAhead) dropBatch() {
	a.queue[0].release()
	a.queue = slices.Delete(a.queue, 0, 1)
}

// plan queues a batch that starts at the frontier.
func (a *readAhead) plan() {
	b := readBatches.Get().(*readBatch)
	b.span = a.frontier.extent()
	for a.frontier.node != nil {
		at := a.frontier.extent()
		start, end := min(b.span.offset, at.offset), max(b.span.end(), at.end())
		if len(b.blocks) > 0 && end-start > int64(a.readSize) {
			break
		}
		b.span, b.blocks = extent{start, int(end - start)}, append(b.blocks, batchBlock{at: a.frontier})
		if a.frontier, a.err = a.source.neighbour(a.frontier, a.direction); a.err != nil {
			a.frontier = position{}
		}
	}
	a.readSize = min(2*a.readSize, a.maxReadSize)
	if window := a.source.buf.window; window != nil { // which belongs to this goroutine, and wants its reads in order
		b.read(a.source.r, window)
	}
	if len(a.queue) > 0 {
		r := a.source.r
		b.started = true
		b.loading.Add(1)
		a.tasks.start(func() {
			defer b.loading.Done()
			b.load(r)
		})
	}
	a.queue = append(a.queue, b)
}

// hasRoom keeps huge blocks from multiplying in memory.
func (a *readAhead) hasRoom() bool {
	return len(a.queue) <= a.inFlight &&
		(len(a.queue) < 3 || a.frontier.extent().size <= 2*a.maxReadSize)
}

// next returns the next block, or no node at the end. The payload may live in *buf.
func (a *readAhead) next(buf *[]byte) (position, []byte, error) {
	if len(a.queue) > 0 && a.queue[0].taken == len(a.queue[0].blocks) {
		a.dropBatch()
		a.inFlight = min(2*a.inFlight+1, a.maxInFlight)
	}
	for a.frontier.node != nil && a.hasRoom() {
		a.plan()
	}
	if len(a.queue) == 0 {
		err := a.err
		a.stop()
		return position{}, nil, err
	}
	r, b := a.source.r, a.queue[0]
	if !b.started {
		b.started = true
		b.read(r, nil)
	}
	if b.loading.Wait(); b.err != nil {
		return position{}, nil, b.err
	}
	next := &b.blocks[b.taken]
	b.taken++
	if next.payload != nil {
		return next.at, next.payload, nil
	}
	at := next.at.extent()
	payload, err := r.unpack(b.bytesOf(at), at.offset, r.layout.BlockType(), buf)
	return next.at, payload, err
}

// skipTo makes p the next block if the scan was about to come to it, and reports whether it did.
func (a *readAhead) skipTo(p position) bool {
	if a.direction == 0 {
		return false
	}
	at := p.extent()
	for i, b := range a.queue {
		if j := slices.IndexFunc(b.blocks[b.taken:], func(c batchBlock) bool { return c.at.extent() == at }); j >= 0 {
			b.taken += j
			for range i {
				a.dropBatch()
			}
			return true
		}
	}
	if a.frontier.node == nil || a.frontier.extent() != at {
		return false
	}
	for len(a.queue) > 0 {
		a.dropBatch()
	}
	return true
}
