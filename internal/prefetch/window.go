// Package prefetch hides the latency of remote files, by fetching what a reader is about to ask for.
package prefetch

import (
	"math/bits"
	"sync"
)

const (
	// MinDepth is how far a Window reaches at first, and after a jump, unless it is told more.
	MinDepth = 128 << 10
	// maxPiece is large enough for a request's own cost not to count.
	maxPiece = 2 << 20
)

// IsDistant reports whether a file says that each of its reads takes long to answer.
func IsDistant(file any) bool {
	d, ok := file.(interface{ Distant() bool })
	return ok && d.Distant()
}

// Options describe a Window.
type Options struct {
	// Read fills a buffer or fails. It is called concurrently.
	Read func(b []byte, offset int64) error
	// Nothing is fetched ahead outside the bytes from Start up to End.
	Start, End int64
	Backward   bool
	// Depth is the bytes to fetch ahead at first. It grows to MaxDepth while they are being used.
	Depth, MaxDepth int64
}

// A Window keeps concurrent reads under way ahead of one goroutine's pass over a file. It counts places
// from where the pass begins, so that both directions look alike.
type Window struct {
	Options
	pieces   []*piece // without gaps, up to the frontier
	frontier int64
	fetching sync.WaitGroup
}

type piece struct {
	from, to int64
	buf      *[]byte
	err      error
	done     chan struct{}
}

// buffers has a pool for each power of two.
var buffers [32]sync.Pool

// New starts to fetch. The caller must close the Window.
func New(o Options) *Window {
	o.MaxDepth = max(o.MaxDepth, MinDepth)
	o.Depth = min(max(o.Depth, MinDepth), o.MaxDepth)
	w := &Window{Options: o}
	w.extend(0)
	return w
}

// offsetOf returns where in the file the bytes between two places begin.
func (w *Window) offsetOf(from, to int64) int64 {
	if w.Backward {
		return w.End - to
	}
	return w.Start + from
}

// extend fetches up to a place, and as many whole pieces beyond it as the depth allows.
func (w *Window) extend(needed int64) {
	size := min(max(w.Depth/4, MinDepth), maxPiece)
	for length := w.End - w.Start; w.frontier < length && (w.frontier < needed || w.frontier+size <= needed+w.Depth); {
		p := &piece{from: w.frontier, to: min(w.frontier+size, length), done: make(chan struct{})}
		class := bits.Len64(uint64(p.to - p.from - 1))
		if p.buf, _ = buffers[class].Get().(*[]byte); p.buf == nil {
			p.buf = new(make([]byte, 1<<class))
		}
		w.pieces, w.frontier = append(w.pieces, p), p.to
		w.fetching.Go(func() {
			defer close(p.done)
			p.err = w.Read((*p.buf)[:p.to-p.from], w.offsetOf(p.from, p.to))
		})
	}
}

// dropBefore lets go of the pieces that end before a place, and reports how many bytes they had.
func (w *Window) dropBefore(place int64) (dropped int64) {
	for len(w.pieces) > 0 && w.pieces[0].to <= place {
		p := w.pieces[0]
		select {
		case <-p.done:
			buffers[bits.Len(uint(len(*p.buf)-1))].Put(p.buf)
		default: // it is still being written to
		}
		w.pieces[0], w.pieces, dropped = nil, w.pieces[1:], dropped+p.to-p.from
	}
	return dropped
}

// ReadAt fills b. What lies outside the Window, or behind the last read, takes a read of its own.
func (w *Window) ReadAt(b []byte, offset int64) error {
	size := int64(len(b))
	from := offset - w.Start
	if w.Backward {
		from = w.End - offset - size
	}
	to, held := from+size, w.frontier
	if len(w.pieces) > 0 {
		held = w.pieces[0].from
	}
	if from < held || to > w.End-w.Start || size > w.MaxDepth+maxPiece {
		return w.Read(b, offset)
	}
	if passed := w.dropBefore(from); from > w.frontier {
		w.frontier, w.Depth = from, MinDepth // more jumps are likely, and would waste what is fetched
	} else {
		w.Depth = min(w.Depth+2*passed, w.MaxDepth)
	}
	w.extend(to)
	for _, p := range w.pieces {
		if p.from >= to {
			break
		}
		if <-p.done; p.err != nil {
			return p.err
		}
		start := w.offsetOf(p.from, p.to)
		copy(b[max(0, start-offset):], (*p.buf)[max(0, offset-start):p.to-p.from])
	}
	return nil
}

// Close waits for the reads that are under way, so that the file can be closed.
func (w *Window) Close() {
	w.fetching.Wait()
	w.dropBefore(w.frontier)
}
