package block

import (
	"github.com/gohfile/go-hfile/kv"
)

// runLen is the most cells decoded at a time. A run should stay in the CPU's first cache.
const runLen = 32

// A Cursor moves through the cells of one data block in runs: short slices of consecutive cells.
// A run and its bytes are valid until the next move, and must not be changed. After an error, only
// Reset may be called. The zero Cursor is ready for Reset.
type Cursor struct {
	decoder decoder
	order   kv.Order
	index   *SeekIndex
	// The current run is buf[:end-start], and holds the block's cells from start up to end.
	start, end int
	touched    byte // keeps the compiler from dropping SeekIndex.touch
	ownIndex   SeekIndex
	buf        [runLen]kv.Cell
}

// Reset puts the cursor before the first cell of a payload.
func (c *Cursor) Reset(l Layout, order kv.Order, payload []byte) error {
	c.order, c.index, c.start, c.end = order, nil, 0, 0
	return c.decoder.reset(l, payload)
}

// ResetIndexed is like Reset, for the payload that an index was built from.
func (c *Cursor) ResetIndexed(index *SeekIndex) {
	c.order, c.index, c.start, c.end = index.order, index, 0, 0
	c.decoder.use(index.source)
}

// BuildIndex fills an index with the current payload, which it refers to from then on. The cursor
// starts to use it, and goes before the first cell.
func (c *Cursor) BuildIndex(index *SeekIndex) error {
	if err := index.build(&c.decoder, c.order, c.buf[:]); err != nil {
		return err
	}
	c.index = index
	c.restart(0)
	return nil
}

// restart goes to the mark after that many strides. Without an index, that can only be 0.
func (c *Cursor) restart(strides int) {
	if c.start, c.end = 0, 0; strides == 0 {
		c.decoder.rewind()
		return
	}
	c.index.restore(&c.decoder, strides)
	c.start = strides * c.index.stride
	c.end = c.start
}

func (c *Cursor) decode(limit int) ([]kv.Cell, error) {
	n, err := c.decoder.decode(c.buf[:min(limit, runLen)])
	c.start, c.end = c.end, c.end+n
	return c.buf[:n], err
}

// Next returns the run after the current one. At the end of the block it returns an empty run, and
// does not move.
func (c *Cursor) Next() ([]kv.Cell, error) {
	if c.decoder.done() {
		return nil, nil
	}
	return c.decode(runLen)
}

// Prev returns the run before the current one. At the start of the block it returns an empty run,
// and does not move.
func (c *Cursor) Prev() ([]kv.Cell, error) {
	end := c.start
	if end == 0 {
		return nil, nil
	}
	if err := c.needIndex(); err != nil {
		return nil, err
	}
	return c.runEndingAt(end)
}

// Last returns the block's last run.
func (c *Cursor) Last() ([]kv.Cell, error) {
	if err := c.needIndex(); err != nil {
		return nil, err
	}
	return c.runEndingAt(c.index.cells)
}

func (c *Cursor) needIndex() error {
	if c.index != nil {
		return nil
	}
	return c.BuildIndex(&c.ownIndex)
}

func (c *Cursor) runEndingAt(end int) (run []kv.Cell, err error) {
	for c.restart((end - 1) / c.index.stride); c.end < end && err == nil; {
		run, err = c.decode(end - c.end)
	}
	return run, err
}

// Seek finds the first cell whose key is at or after the target, and returns it as run[i]. If there
// is none, run is the block's last, and i is its length.
func (c *Cursor) Seek(target *kv.Key) (run []kv.Cell, i int, err error) {
	run = c.buf[:c.end-c.start]
	limit := runLen
	switch passed := len(run) == 0 || c.order.Compare(&run[0].Key, target) >= 0; {
	case c.index != nil && (passed || c.order.Compare(&run[len(run)-1].Key, target) < 0):
		strides := c.index.keys.Rank(target, false)
		c.restart(strides)
		c.touched += c.index.touch(c.decoder.pos, strides)
		run, limit = nil, markStride/2
	case passed && c.start > 0:
		c.restart(0)
		run = nil
	}
	for len(run) == 0 || c.order.Compare(&run[len(run)-1].Key, target) < 0 {
		if c.decoder.done() {
			return run, len(run), nil
		}
		if run, err = c.decode(limit); err != nil {
			return nil, 0, err
		}
	}
	return run, SearchRun(c.order, run[:len(run)-1], target), nil
}

// SearchRun returns the number of cells in a run whose keys sort before the target.
func SearchRun(order kv.Order, run []kv.Cell, target *kv.Key) int {
	low, high := 0, len(run)
	for low < high {
		if mid := (low + high) / 2; order.Compare(&run[mid].Key, target) < 0 {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}
