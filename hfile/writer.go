package hfile

import (
	"bytes"
	"fmt"
	"io"
	"math"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/kv"
)

// A Writer turns sorted cells of one family into a version 3.3 file. Without compression and
// encryption, that file is byte for byte what HBase 2.6.4 writes.
//
// Its memory is that of the index and a few megabytes of blocks. The first error sticks: every
// later call returns it, and the file is never completed.
type Writer struct {
	options WriterOptions
	err     error
	// takesUsual says that the last cell was a Put, and that nothing bars the short way in Append.
	takesUsual bool

	encoder  *block.Encoder
	indexKey []byte // of the open block
	// The open block is full when either of its sizes reaches its limit.
	encodedLimit, unencodedLimit int

	filter, deleteFilter *bloom.Builder // either may be nil
	tally                tally
	pipeline             writePipeline
}

// NewWriter starts a file. The caller must end it with Close or Abandon, and may not use dst until
// then. The Writer does its own buffering, and neither syncs nor closes dst.
func NewWriter(dst io.Writer, o WriterOptions) (*Writer, error) {
	o = o.withDefaults()
	packer, err := o.newPacker()
	if err != nil {
		return nil, err
	}
	w := &Writer{
		options: o, encoder: block.NewEncoder(o.layout()), tally: newTally(),
		encodedLimit: o.BlockSize, unencodedLimit: o.BlockSize,
	}
	if limit := int(float32(o.BlockSize) * o.EncodedBlockRatio); limit > 0 {
		w.encodedLimit, w.unencodedLimit = limit, math.MaxInt
	}
	if o.Bloom.Type != bloom.None {
		w.filter = bloom.NewBuilder(o.Bloom)
	}
	if o.Bloom.Type != bloom.RowCol && o.Origin != Bare {
		rows := o.Bloom
		rows.Type = bloom.Row
		w.deleteFilter = bloom.NewBuilder(rows)
	}
	w.pipeline = writePipeline{out: newOutput(dst, packer, &w.options), maxInFlight: batchesInFlight(o.Threads)}
	return w, nil
}

// Append copies a cell into the file. Cells must come in the file's order, and those with equal
// keys by falling sequence id.
func (w *Writer) Append(c *kv.Cell) error {
	// Most cells are a Put in a later column of the same row, and need few of the checks in admit.
	last := w.encoder.Last()
	shared := kv.SharedPrefix(c.Qualifier, last.Qualifier)
	usual := w.takesUsual && shared < len(c.Qualifier) && (shared == len(last.Qualifier) || c.Qualifier[shared] > last.Qualifier[shared]) &&
		c.Type == kv.Put && len(c.Tags) == 0 && c.SequenceID >= 0 && len(c.Qualifier)+len(c.Value) <= MaxCellSize/2 &&
		!w.blockIsFull() && sameFamily(c.Family, last.Family) && string(c.Row) == string(last.Row)
	if !usual {
		sameRow, err := w.admit(c)
		if err != nil {
			return w.fail(err)
		}
		if !sameRow {
			shared = block.NewRow
		}
	}
	w.encoder.Add(c, shared)
	if t := &w.tally; t.count(c) > t.biggestLen || !usual || c.Timestamp != t.lastTimestamp || c.SequenceID != t.lastSequenceID {
		t.note(c)
	}
	return nil
}

// admit checks a cell, enters it in the Bloom filters, and sees that the open block can take it.
func (w *Writer) admit(c *kv.Cell) (sameRow bool, err error) {
	if w.err != nil {
		return false, w.err
	}
	if err := w.validate(c); err != nil {
		return false, err
	}
	after, first := 1, w.tally.cells == 0
	if last := w.encoder.Last(); !first {
		after = w.options.Order.CompareRows(c.Row, last.Row)
		if sameRow = after == 0; sameRow {
			after = kv.CompareInFamily(&c.Key, last)
		}
		if after <= 0 || !sameFamily(c.Family, last.Family) {
			if err := w.checkSuccession(c, after); err != nil {
				return false, err
			}
		}
	}
	if w.filter != nil && (!sameRow || w.options.Bloom.Type == bloom.RowCol) {
		w.filter.Add(c.Row, c.Qualifier)
	}
	if c.Type.DeletesFamily() && w.deleteFilter != nil {
		w.deleteFilter.Add(c.Row, nil)
	}
	w.takesUsual = c.Type == kv.Put && w.options.Bloom.Type != bloom.RowCol
	if first || w.blockIsFull() {
		err = w.nextBlock(c, after == 0)
	}
	return sameRow, err
}

func (w *Writer) blockIsFull() bool {
	encoded, unencoded := w.encoder.Sizes()
	return encoded >= w.encodedLimit || unencoded >= w.unencodedLimit
}

// sameFamily spares the usual one-letter family a call.
func sameFamily(a, b []byte) bool {
	if len(a) == 1 && len(b) == 1 {
		return a[0] == b[0]
	}
	return bytes.Equal(a, b)
}

func (w *Writer) validate(c *kv.Cell) error {
	switch {
	case c.DataLen() > MaxCellSize:
		return fmt.Errorf("cell %v has %d bytes; the limit is %d", c.Key, c.DataLen(), MaxCellSize)
	case len(c.Tags) > 0 && !w.options.Tags && c.Validate() == nil:
		return fmt.Errorf("cell %v has tags, but %w", c.Key, ErrTagsOff)
	}
	return c.Validate()
}

// checkSuccession takes the comparison of c with the last cell, leaving their families aside.
func (w *Writer) checkSuccession(c *kv.Cell, after int) error {
	last := w.encoder.Last()
	switch {
	case !bytes.Equal(c.Family, last.Family):
		return fmt.Errorf("a file holds one family, but cell %v of a second family follows %v", c.Key, *last)
	case after < 0:
		return fmt.Errorf("%w: %v sorts before %v, which came first", ErrOutOfOrder, c.Key, *last)
	case c.SequenceID > w.tally.lastSequenceID && !w.options.OmitSequenceIDs:
		return fmt.Errorf("%w: %v with sequence id %d sorts before %v with sequence id %d, which came first",
			ErrOutOfOrder, c.Key, c.SequenceID, *last, w.tally.lastSequenceID)
	}
	return nil
}

// nextBlock closes the open block, if there is one, and opens one for c.
func (w *Writer) nextBlock(c *kv.Cell, repeatsKey bool) error {
	if repeatsKey { // equal keys stay together, since a seek would miss those in the earlier block
		if _, size := w.encoder.Sizes(); size+c.DataLen() > block.MaxSize {
			return fmt.Errorf("the cells with the key %v must share a block, but exceed its limit of %d bytes", c.Key, block.MaxSize)
		}
		w.encoder.Reserve(c.DataLen())
		return nil
	}
	key := c.Key
	if w.tally.cells > 0 {
		if err := w.closeBlock(false); err != nil {
			return err
		}
		if w.options.Order == kv.DefaultOrder {
			key = separator(w.encoder.Last(), &c.Key)
		}
	}
	w.indexKey = key.AppendFlat(nil)
	w.encoder.Start(w.pipeline.startBlock())
	return nil
}

// separator returns a short key that sorts after left, and not after right. They have one family.
func separator(left, right *kv.Key) kv.Key {
	between := func(a, b []byte) []byte {
		n := kv.SharedPrefix(a, b)
		if n == len(a) {
			return append(a[:n:n], 0)
		}
		return append(a[:n:n], a[n]+1)
	}
	switch {
	case !bytes.Equal(left.Row, right.Row):
		return kv.FirstOnRow(between(left.Row, right.Row))
	case !bytes.Equal(left.Qualifier, right.Qualifier):
		return kv.FirstOnColumn(right.Row, right.Family, between(left.Qualifier, right.Qualifier))
	}
	return *right
}

func (w *Writer) closeBlock(last bool) error {
	b := pendingBlock{indexKey: w.indexKey, last: last}
	for i, f := range w.filters() {
		if f != nil {
			if last {
				f.Flush()
			}
			b.chunks[i] = f.TakeReady()
		}
	}
	return w.pipeline.finishBlock(w.encoder.Finish(), b)
}

// The indexes of a file's two Bloom filters.
const (
	generalFilter = iota
	deleteFamilyFilter
	filterCount
)

func (w *Writer) filters() [filterCount]*bloom.Builder {
	return [filterCount]*bloom.Builder{generalFilter: w.filter, deleteFamilyFilter: w.deleteFilter}
}

func (w *Writer) fail(err error) error {
	w.err, w.takesUsual = err, false
	_ = w.pipeline.drain() // err came first
	return err
}

// Cells returns the number of cells appended.
func (w *Writer) Cells() int64 { return w.tally.cells }

// Close completes the file. Closing it again is harmless.
func (w *Writer) Close() error {
	if w.err == ErrClosed { //nolint:errorlint // only our own mark, not a destination's error
		return nil
	}
	if w.err != nil {
		return w.err
	}
	if err := w.finish(); err != nil {
		return w.fail(err)
	}
	w.err, w.takesUsual = ErrClosed, false
	return nil
}

// Abandon stops writing, and leaves what has been written without a trailer, so that no reader
// takes it for a whole file. After Close it does nothing.
func (w *Writer) Abandon() {
	if w.err == nil {
		_ = w.fail(fmt.Errorf("the file was abandoned: %w", ErrClosed))
	}
}

func (w *Writer) finish() error {
	if o := &w.options; o.SequenceID > 0 && o.SequenceID < w.tally.maxSequenceID && !o.OmitSequenceIDs {
		return fmt.Errorf("the file's sequence id, %d, is below the %d of one of its cells", o.SequenceID, w.tally.maxSequenceID)
	}
	if w.tally.cells > 0 {
		if err := w.closeBlock(true); err != nil {
			return err
		}
	}
	if err := w.pipeline.drain(); err != nil {
		return err
	}
	var headers [filterCount]bloom.Header
	for i, f := range w.filters() {
		if f != nil {
			headers[i] = f.Header()
		}
	}
	return w.pipeline.out.finish(w.tally.cells, w.fileInfo(), headers)
}
