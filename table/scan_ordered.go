package table

import (
	"context"
	"errors"
	"iter"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
)

// To deliver rows in order from all cores, each split's output waits until those before it are through.
// So the splits are small, and the waiting output is bounded.
const (
	orderedSplitSize = 2 << 20 // uncompressed
	maxWaitingOutput = 32 << 20
	maxOrderedSplits = 16 // at once; one goroutine cannot take the output of more

	// A chunk is handed on at the end of a row once it has chunkSize bytes, and within a row at maxChunkSize.
	chunkSize    = 256 << 10
	maxChunkSize = 4 << 20
)

// An Encoder turns rows into bytes. Each split gets its own, on the core that scans it.
type Encoder interface {
	// AppendCells takes the next cells of the current row: at least one, and all of one family.
	AppendCells(dst []byte, cells []kv.Cell) []byte
	// AppendRowEnd follows the last cells of a row.
	AppendRowEnd(dst, row []byte) []byte
}

// A chunk is a piece of a split's output.
type chunk struct {
	data    []byte
	rowEnds []rowEnd
	lastRow []byte // the one that ends last in it
}

type rowEnd struct {
	offset int
	cells  int64 // in that row
}

var chunks = sync.Pool{New: func() any { return &chunk{data: make([]byte, 0, chunkSize+chunkSize/8)} }}

func (c *chunk) release() {
	c.data, c.rowEnds = c.data[:0], c.rowEnds[:0]
	chunks.Put(c)
}

// keepRows cuts the chunk after that many rows.
func (c *chunk) keepRows(n int) {
	if c.rowEnds = c.rowEnds[:n]; n == 0 {
		c.data = c.data[:0]
	} else {
		c.data = c.data[:c.rowEnds[n-1].offset]
	}
}

// A splitOutput is the Visitor that makes a split's chunks, and the queue in which they wait.
type splitOutput struct {
	ctx      context.Context
	encoder  Encoder
	open     *chunk
	rowCells int64

	capacity int64
	room     *semaphore.Weighted
	queue    chan *chunk
	err      error // set before queue is closed
}

func (o *splitOutput) Cells(cells []kv.Cell) error {
	if len(o.open.data) >= maxChunkSize {
		if err := o.flush(); err != nil {
			return err
		}
	}
	o.open.data, o.rowCells = o.encoder.AppendCells(o.open.data, cells), o.rowCells+int64(len(cells))
	return nil
}

func (o *splitOutput) EndRow(row []byte) error {
	c := o.open
	c.data = o.encoder.AppendRowEnd(c.data, row)
	c.rowEnds, c.lastRow, o.rowCells = append(c.rowEnds, rowEnd{len(c.data), o.rowCells}), append(c.lastRow[:0], row...), 0
	if len(c.data) < chunkSize && len(c.rowEnds) < chunkSize/16 {
		return nil
	}
	return o.flush()
}

func (o *splitOutput) weight(c *chunk) int64 {
	return min(int64(max(len(c.data), chunkSize)), o.capacity)
}

func (o *splitOutput) flush() error {
	if err := o.room.Acquire(o.ctx, o.weight(o.open)); err != nil {
		return err
	}
	o.queue <- o.open
	o.open = chunks.Get().(*chunk)
	return nil
}

// finish hands on the whole rows that came before the end, or before a failure.
func (o *splitOutput) finish(err error) {
	if o.open.keepRows(len(o.open.rowEnds)); len(o.open.rowEnds) > 0 {
		if flushErr := o.flush(); err == nil {
			err = flushErr
		}
	}
	o.open.release()
	o.err = err
	close(o.queue)
}

// ordered yields the output for some regions, each chunk on loan until the next. A failure is yielded last.
func (s *Scanner) ordered(regions []int, newEncoder func() Encoder) iter.Seq2[*chunk, error] {
	return func(yield func(*chunk, error) bool) {
		_, err := s.begin(regions)
		if err == nil {
			err = s.relay(regions, newEncoder, func(c *chunk) bool { return yield(c, nil) })
		}
		if err != nil && !errors.Is(err, errLimit) {
			yield(nil, err)
		}
	}
}

// relay returns errLimit if it stops early without a failure. It leaves no goroutine behind.
func (s *Scanner) relay(regions []int, newEncoder func() Encoder, take func(*chunk) bool) error {
	ctx, cancel := context.WithCancel(s.ctx)
	threads := min(s.options.Threads, maxOrderedSplits)
	outputs := make(chan *splitOutput, threads)
	var planErr error
	go func() {
		defer close(outputs)
		planErr = s.produce(ctx, regions, threads, newEncoder, outputs)
	}()
	defer func() {
		cancel()
		for range outputs { // closed when all workers have ended
		}
	}()

	left := s.limit
	for o := range outputs {
		for c := range o.queue {
			weight, last := o.weight(c), s.limit > 0 && int64(len(c.rowEnds)) >= left
			if last {
				c.keepRows(int(left))
			}
			left -= int64(len(c.rowEnds))
			if err := context.Cause(s.ctx); err != nil {
				return err
			}
			if !take(c) || last {
				return errLimit
			}
			c.release()
			o.room.Release(weight)
		}
		if o.err != nil {
			return o.err
		}
	}
	return planErr
}

func (s *Scanner) produce(ctx context.Context, regions []int, threads int, newEncoder func() Encoder, outputs chan<- *splitOutput) error {
	var workers errgroup.Group
	workers.SetLimit(threads)
	defer workers.Wait() // failures travel in the outputs, behind the rows before them
	report := func(stats scan.Stats) {
		stats.Rows, stats.Cells = 0, 0 // those count once they are delivered
		s.report(stats)
	}
	capacity := int64(maxWaitingOutput / (threads + 1))
	return s.makeTasks(ctx, regions, splitAim{unpacked: orderedSplitSize}, func(t *task) bool {
		o := &splitOutput{
			ctx: ctx, encoder: newEncoder(), open: chunks.Get().(*chunk),
			capacity: capacity, room: semaphore.NewWeighted(capacity), queue: make(chan *chunk, capacity/chunkSize),
		}
		select {
		case outputs <- o:
		case <-ctx.Done():
			return false
		}
		workers.Go(func() error {
			err := s.runTask(ctx, t, s.limit, report, o)
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			o.finish(err)
			return nil
		})
		return true
	})
}
