package hfile

import (
	"cmp"

	"github.com/gohfile/go-hfile/internal/prefetch"
	"github.com/gohfile/go-hfile/kv"
)

// maxPrefetch is how far a pass over one remote file reaches ahead.
const maxPrefetch = 16 << 20

// A Prefetch fetches a range of a remote file ahead of one Iterator, which takes it in its options. An
// Iterator does that by itself, but only once it moves. A Prefetch spares the wait for its first blocks.
type Prefetch struct{ window *prefetch.Window }

// PrefetchOptions say what to fetch.
type PrefetchOptions struct {
	// Start and Stop are those of the Iterator.
	Start, Stop []byte
	Backward    bool
	// Size is the most bytes to hold. Unless Eager is set, a Prefetch grows to it only as they are used.
	Size  int64
	Eager bool
}

// Distant reports whether the file's source has a method Distant() bool that returns true, as the
// files of HDFS and S3 do.
func (r *Reader) Distant() bool { return prefetch.IsDistant(r.source) }

// Prefetch starts to fetch. It waits only for the index. The caller must close it, after the Iterator.
func (r *Reader) Prefetch(o PrefetchOptions) (*Prefetch, error) {
	window := prefetch.Options{Read: r.readAt, Backward: o.Backward, MaxDepth: o.Size}
	if r.trailer.Cells > 0 {
		first, firstErr := r.blockOfRow(o.Start)
		last, lastErr := r.blockOfRow(o.Stop)
		if err := cmp.Or(firstErr, lastErr); err != nil {
			return nil, err
		}
		if window.Start, window.End = first.offset, last.end(); len(o.Stop) == 0 {
			window.End = r.trailer.LoadOnOpenOffset
		}
	}
	if o.Eager {
		window.Depth = o.Size
	}
	return &Prefetch{prefetch.New(window)}, nil
}

// blockOfRow returns the block at which a seek to the row lands, or nothing for an empty row.
func (r *Reader) blockOfRow(row []byte) (extent, error) {
	if len(row) == 0 {
		return extent{}, nil
	}
	var index indexWalker
	index.reset(r)
	p, err := index.seek(new(kv.FirstOnRow(row)))
	if err != nil {
		return extent{}, err
	}
	return p.extent(), nil
}

// Close waits for the reads that are under way.
func (p *Prefetch) Close() { p.window.Close() }
