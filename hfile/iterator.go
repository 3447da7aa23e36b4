package hfile

import (
	"iter"
	"sync"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/kv"
)

// IterOptions limits an Iterator to a range of rows. The zero value is the whole file.
type IterOptions struct {
	// Start is the lowest row, and Stop the first row past the range, whichever way the iterator
	// moves. An empty one is no limit. Neither may change while the iterator is in use.
	Start, Stop []byte
	// IncludeStop makes Stop the highest row of the range.
	IncludeStop bool
	// Threads limits the cores that read and decompress blocks ahead of a scan. 0 means all of them;
	// with 1 everything happens on the caller's goroutine, but for the fetching of a remote file.
	Threads int
	// BackAndForth suits an iterator that often changes direction. It then keeps its last few blocks,
	// leaves the Reader's cache alone, and does not read ahead.
	BackAndForth bool
	// Prefetch has started to fetch the range. It may be nil.
	Prefetch *Prefetch

	oneRow bool // Stop is a limit even if it is empty
}

func (o *IterOptions) isBeforeStart(order kv.Order, row []byte) bool {
	return len(o.Start) > 0 && order.CompareRows(row, o.Start) < 0
}

func (o *IterOptions) hasStop() bool { return len(o.Stop) > 0 || o.oneRow }

func (o *IterOptions) isPastStop(order kv.Order, row []byte) bool {
	if !o.hasStop() {
		return false
	}
	c := order.CompareRows(row, o.Stop)
	return c > 0 || c == 0 && !o.IncludeStop
}

// An Iterator moves through the cells of a file, in either direction. Each move reports whether it
// has landed on a cell. After one that has not, ask Err whether that was the end or a failure:
//
//	for it.Next() {
//		use(it.Cell())
//	}
//	return it.Close()
//
// A new Iterator is outside the range, so that Next goes to the first cell and Prev to the last.
// Moving allocates nothing for each cell.
type Iterator struct {
	run []kv.Cell // the decoded cells around the current one, cut to the range; empty outside it
	i   int

	r       *Reader
	options IterOptions
	ended   direction // the way by which the iterator left the range, if it has
	err     error
	// An unbroken pass over the whole file counts its cells, to hold them against the trailer.
	counting direction
	count    int64
	stats    IterStats // once closed
	// A Merger has the cells of a bulk-loaded file stamped with the file's sequence id.
	stamps bool
	stamp  int64

	*iterMemory // nil until the first move, and after Close
}

// IterStats counts the data blocks that an Iterator has moved into.
type IterStats struct {
	Blocks int64
	Bytes  int64 // as stored
}

// iterMemory is the large part of an Iterator, and is reused.
type iterMemory struct {
	blocks blockSource
	cursor block.Cursor
	target kv.Key
}

var iterMemories = sync.Pool{New: func() any { return new(iterMemory) }}

// NewIterator returns an Iterator, which the caller must close.
func (r *Reader) NewIterator(o IterOptions) *Iterator { return &Iterator{r: r, options: o} }

// Cell returns the current cell, or nil if there is none. The cell and its bytes are on loan until
// the next move, and must not be changed; Clone makes a copy to keep.
func (it *Iterator) Cell() *kv.Cell {
	if uint(it.i) < uint(len(it.run)) {
		return &it.run[it.i]
	}
	return nil
}

// TakeNeighbours returns the current cell and some or all of those that follow it in its row and family,
// and moves to the last of them. It saves a caller that works on such groups a call for each cell.
func (it *Iterator) TakeNeighbours() []kv.Cell {
	run, n := it.run[it.i:], 0
	for ; n < len(run); n++ {
		if a, b := &run[n], &run[0]; !kv.SameMemory(a.Row, b.Row) && string(a.Row) != string(b.Row) || !sameFamily(a.Family, b.Family) {
			break
		}
	}
	it.i += max(0, n-1)
	return run[:n]
}

// Err returns the failure that stopped the iterator, if any.
func (it *Iterator) Err() error { return it.err }

// Stats returns the work done so far.
func (it *Iterator) Stats() IterStats {
	if it.iterMemory != nil {
		return it.blocks.stats
	}
	return it.stats
}

// Close stops the iterator's reads, and returns what Err did before.
func (it *Iterator) Close() error {
	err := it.err
	if err == ErrClosed { //nolint:errorlint // only our own mark, not a source's error
		return nil
	}
	it.release()
	return err
}

func (it *Iterator) release() {
	if it.iterMemory != nil {
		it.stats = it.blocks.stats
		it.blocks.close()
		iterMemories.Put(it.iterMemory)
	}
	it.iterMemory, it.run, it.i = nil, nil, 0
	it.err = ErrClosed
}

// Next moves to the next cell.
func (it *Iterator) Next() bool {
	it.i++
	return it.i < len(it.run) || it.advance()
}

// Prev moves to the previous cell.
func (it *Iterator) Prev() bool {
	it.i--
	return it.i >= 0 || it.retreat()
}

// All yields the cells of the range from the first on. Check Err afterwards.
func (it *Iterator) All() iter.Seq[*kv.Cell] {
	return func(yield func(*kv.Cell) bool) {
		for ok := it.First(); ok && yield(it.Cell()); {
			ok = it.Next()
		}
	}
}

// Backward yields the cells of the range from the last on. Check Err afterwards.
func (it *Iterator) Backward() iter.Seq[*kv.Cell] {
	return func(yield func(*kv.Cell) bool) {
		for ok := it.Last(); ok && yield(it.Cell()); {
			ok = it.Prev()
		}
	}
}

// First moves to the first cell of the range.
func (it *Iterator) First() bool {
	if len(it.options.Start) > 0 {
		return it.SeekGE(kv.FirstOnRow(it.options.Start))
	}
	return it.enterFile(forward)
}

// Last moves to the last cell of the range.
func (it *Iterator) Last() bool {
	if it.options.hasStop() {
		return it.SeekLT(it.stopKey())
	}
	return it.enterFile(backward)
}

func (it *Iterator) stopKey() kv.Key {
	if it.options.IncludeStop {
		return kv.LastOnRow(it.options.Stop)
	}
	return kv.FirstOnRow(it.options.Stop)
}

// SeekGE moves to the first cell of the range whose key is at or after the target. To find a row,
// use kv.FirstOnRow.
func (it *Iterator) SeekGE(target kv.Key) bool {
	if it.options.isBeforeStart(it.r.order, target.Row) {
		target = kv.FirstOnRow(it.options.Start)
	}
	run, i, ok := it.seek(&target, forward)
	if ok && i == len(run) {
		return it.nextRun(forward)
	}
	return ok && it.land(run, i, forward)
}

// skipTo is SeekGE for a target after the current cell, which is often near.
func (it *Iterator) skipTo(target *kv.Key) bool {
	if rest := it.run[it.i:]; it.r.order.Compare(&rest[len(rest)-1].Key, target) >= 0 {
		it.i += block.SearchRun(it.r.order, rest, target)
		return true
	}
	return it.SeekGE(*target)
}

// SeekLT moves to the last cell of the range whose key is before the target.
func (it *Iterator) SeekLT(target kv.Key) bool {
	if it.options.isPastStop(it.r.order, target.Row) {
		target = it.stopKey()
	}
	run, i, ok := it.seek(&target, backward)
	if ok && i == 0 {
		return it.nextRun(backward)
	}
	return ok && it.land(run, i-1, backward)
}

// begin prepares a jump, and reports whether it can lead anywhere.
func (it *Iterator) begin(d direction) bool {
	if it.err != nil || it.r.trailer.Cells == 0 {
		return it.leave(d, it.err)
	}
	if it.iterMemory == nil {
		it.iterMemory = iterMemories.Get().(*iterMemory)
		it.blocks.open(it.r, it.options, &it.cursor)
	}
	it.counting = 0
	return true
}

func (it *Iterator) enterFile(d direction) bool {
	if !it.begin(d) {
		return false
	}
	if err := it.blocks.enterFile(d); err != nil {
		return it.leave(d, err)
	}
	if len(it.options.Start) == 0 && !it.options.hasStop() {
		it.counting, it.count = d, 0
	}
	return it.enterBlock(d)
}

// seek finds the first cell at or after the target within the one block that the index suggests.
func (it *Iterator) seek(target *kv.Key, d direction) (run []kv.Cell, i int, ok bool) {
	if !it.begin(d) {
		return nil, 0, false
	}
	it.target.Set(target) // which may point into the current block
	if err := it.blocks.seek(&it.target); err != nil {
		return nil, 0, it.leave(d, err)
	}
	run, i, err := it.cursor.Seek(&it.target)
	if err != nil {
		return nil, 0, it.leave(d, it.blocks.damaged(err))
	}
	return run, i, true
}

func (it *Iterator) advance() bool {
	switch {
	case len(it.run) > 0:
		return it.nextRun(forward)
	case it.ended == forward:
		return it.leave(forward, it.err)
	}
	return it.First()
}

func (it *Iterator) retreat() bool {
	switch {
	case len(it.run) > 0:
		return it.nextRun(backward)
	case it.ended == backward:
		return it.leave(backward, it.err)
	}
	return it.Last()
}

// nextRun moves to the nearest cell of the neighbouring run.
func (it *Iterator) nextRun(d direction) bool {
	var run []kv.Cell
	var err error
	if d == forward {
		run, err = it.cursor.Next()
	} else {
		run, err = it.cursor.Prev()
	}
	if len(run) > 0 || err != nil {
		return it.enterRun(run, d, err)
	}
	more, err := it.blocks.step(d)
	if more {
		return it.enterBlock(d)
	}
	if err == nil && it.counting == d && it.count != it.r.trailer.Cells {
		err = it.r.corruptf(it.r.trailerOffset(), "the trailer counts %d cells, but the data blocks hold %d", it.r.trailer.Cells, it.count)
	}
	return it.leave(d, err)
}

func (it *Iterator) enterBlock(d direction) bool {
	edge := it.cursor.Next
	if d == backward {
		edge = it.cursor.Last
	}
	run, err := edge()
	return it.enterRun(run, d, err)
}

func (it *Iterator) enterRun(run []kv.Cell, d direction, err error) bool {
	if err != nil {
		return it.leave(d, it.blocks.damaged(err))
	}
	if it.count += int64(len(run)); it.counting != d {
		it.counting = 0
	}
	if d == forward {
		return it.land(run, 0, d)
	}
	return it.land(run, len(run)-1, d)
}

// land makes run[i] the current cell, if that is in the range. Cutting the run to the range here
// saves Next and Prev from looking at it.
func (it *Iterator) land(run []kv.Cell, i int, d direction) bool {
	o, order := &it.options, it.r.order
	if o.isPastStop(order, run[len(run)-1].Row) {
		stop := it.stopKey()
		run = run[:block.SearchRun(order, run, &stop)]
	}
	if len(run) > 0 && o.isBeforeStart(order, run[0].Row) {
		start := kv.FirstOnRow(o.Start)
		before := block.SearchRun(order, run, &start)
		run, i = run[before:], i-before
	}
	if i < 0 || i >= len(run) {
		return it.leave(d, nil)
	}
	if it.stamps {
		for j := range run {
			run[j].SequenceID = it.stamp
		}
	}
	it.run, it.i = run, i
	return true
}

// leave puts the iterator outside the range, and returns false.
func (it *Iterator) leave(d direction, err error) bool {
	it.run, it.i, it.ended, it.err = nil, 0, d, err
	return false
}
