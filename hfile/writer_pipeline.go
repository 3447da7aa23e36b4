package hfile

import (
	"slices"
	"sync"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
)

// writeBatchSize is the size at which a batch of encoded blocks is handed on.
const writeBatchSize = 768 << 10

// Once a file has a second batch, the codec is tuned to a sample from every so many.
const (
	tuningInterval   = 32
	tuningSampleSize = 128 << 10
)

// A pendingBlock is a data block whose offset is not known yet.
type pendingBlock struct {
	start, end int // within the batch's buffer
	size       int // of the payload
	indexKey   []byte
	chunks     [filterCount][]bloom.Chunk // which follow it in the file
	last       bool
}

// A writeBatch is a stretch of data blocks, each after room for its header.
type writeBatch struct {
	blocks      []pendingBlock
	packer      block.Packer
	buf, packed []byte
	done        chan struct{}
	err         error
}

var writeBatches = sync.Pool{New: func() any { return new(writeBatch) }}

// A writePipeline takes encoded data blocks to the file. Each batch gets a goroutine, which
// compresses it and then waits for its turn at the output, so the file does not depend on timing.
type writePipeline struct {
	out         *output
	open        *writeBatch
	inFlight    []*writeBatch
	maxInFlight int
	tasks       taskQueue
	submitted   int
	tuned       block.Packer
}

// startBlock returns the buffer to which the next payload is to be appended.
func (p *writePipeline) startBlock() []byte {
	if p.open == nil {
		p.open = writeBatches.Get().(*writeBatch)
		if p.submitted > 0 { // the file is large, and growing by steps would copy much
			p.open.buf = slices.Grow(p.open.buf, writeBatchSize+writeBatchSize/8)
		}
	}
	return block.ReserveHeader(p.open.buf)
}

// finishBlock takes that buffer back.
func (p *writePipeline) finishBlock(buf []byte, next pendingBlock) (err error) {
	b := p.open
	next.start = len(b.buf)
	next.size = len(buf) - next.start - block.HeaderSize
	if p.out.packer.Verbatim() {
		if buf, err = p.out.packer.Frame(buf, next.start, p.out.dataType, next.size); err != nil {
			return err
		}
	}
	next.end = len(buf)
	b.buf, b.blocks = buf, append(b.blocks, next)
	if len(buf) < writeBatchSize && !next.last {
		return nil
	}
	p.open = nil
	return p.submit(b, next.last)
}

func (p *writePipeline) submit(b *writeBatch, last bool) error {
	if p.submitted == 0 {
		p.tuned = p.out.packer
	} else if p.submitted%tuningInterval == 1 && !last {
		p.tuned = p.out.packer.Tuned(b.buf[block.HeaderSize:min(b.blocks[0].end, tuningSampleSize)])
	}
	b.packer = p.tuned
	p.submitted++
	if p.maxInFlight == 0 || last && len(p.inFlight) == 0 {
		defer b.release()
		return b.write(p.out, nil)
	}
	for len(p.inFlight) >= p.maxInFlight || len(p.inFlight) > 1 && len(b.buf) > batchLimit {
		if err := p.awaitOldest(); err != nil {
			return err
		}
	}
	var turn chan struct{}
	if len(p.inFlight) > 0 {
		turn = p.inFlight[len(p.inFlight)-1].done
	}
	b.done = make(chan struct{})
	p.inFlight = append(p.inFlight, b)
	p.tasks.start(func() {
		defer close(b.done)
		b.err = b.write(p.out, turn)
	})
	return nil
}

func (p *writePipeline) awaitOldest() error {
	b := p.inFlight[0]
	<-b.done
	p.inFlight = slices.Delete(p.inFlight, 0, 1)
	defer b.release()
	return b.err
}

// drain waits for all batches, and returns the first failure.
func (p *writePipeline) drain() (first error) {
	for len(p.inFlight) > 0 {
		if err := p.awaitOldest(); first == nil {
			first = err
		}
	}
	return first
}

// write packs the batch, waits for its turn if it has to, and writes it.
func (b *writeBatch) write(out *output, turn <-chan struct{}) error {
	stored, err := b.pack(out)
	for i := 0; i < len(b.blocks) && err == nil; i++ {
		block.SealBody(stored[b.blocks[i].start:b.blocks[i].end])
	}
	if turn != nil {
		<-turn
	}
	out.fail(err)
	return out.writeData(stored, b.blocks)
}

func (b *writeBatch) pack(out *output) (_ []byte, err error) {
	if b.packer.Verbatim() {
		return b.buf, nil
	}
	b.packed = slices.Grow(b.packed[:0], len(b.buf)/2)
	for i := range b.blocks {
		next := &b.blocks[i]
		payload := b.buf[next.start+block.HeaderSize : next.end]
		next.start = len(b.packed)
		if b.packed, err = b.packer.Pack(b.packed, out.dataType, payload); err != nil {
			return nil, err
		}
		next.end = len(b.packed)
	}
	return b.packed, nil
}

func (b *writeBatch) release() {
	clear(b.blocks)
	b.blocks, b.buf, b.packer, b.err = b.blocks[:0], b.buf[:0], block.Packer{}, nil
	writeBatches.Put(b)
}
