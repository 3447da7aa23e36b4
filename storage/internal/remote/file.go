package remote

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/gohfile/go-hfile/internal/parallel"
)

const (
	readPartSize = 8 << 20
	maxReadParts = 8 // at once, for one call
)

// ErrChanged means that an open file was replaced or altered.
var ErrChanged = errors.New("it changed while it was being read")

// TailSize returns how much of a file's end to fetch at once. That is meant to cover an HFile's trailer,
// root index and Bloom filter index, which grow with the file until the index takes another level.
func TailSize(size int64) int64 { return min(size, max(MinTailSize, min(size/128, 256<<10))) }

// MinTailSize is the TailSize for a file whose size is not yet known.
const MinTailSize = 64 << 10

// A Fetcher makes one attempt to fill p from a range that lies inside a file. It counts only good bytes.
type Fetcher func(ctx context.Context, p []byte, offset int64) (int, error)

// A File is a storage.File that is fetched by ranges, and keeps its tail.
type File struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	url     string
	size    int64
	retrier *Retrier
	fetch   Fetcher

	tailStart int64
	tailMu    sync.Mutex
	tail      []byte
}

// NewFile returns a File that can be read until it is closed or ctx ends. A nil tail is fetched when needed.
func NewFile(ctx context.Context, url string, size int64, tail []byte, retrier *Retrier, fetch Fetcher) *File {
	f := &File{url: url, size: size, retrier: retrier, fetch: fetch, tail: tail, tailStart: size - int64(len(tail))}
	if tail == nil {
		f.tailStart = size - TailSize(size)
	}
	f.ctx, f.cancel = context.WithCancelCause(ctx)
	return f
}

// Size returns the length that the file had when it was opened.
func (f *File) Size() int64 { return f.size }

// Distant tells readers that each read is slow to start.
func (f *File) Distant() bool { return true }

// Close ends the reads in progress.
func (f *File) Close() error {
	f.cancel(fs.ErrClosed)
	return nil
}

// ReadAt allows concurrent calls.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n := int(max(0, min(int64(len(p)), f.size-max(0, offset))))
	if err := f.read(p[:n], offset); err != nil {
		return 0, &fs.PathError{Op: "read", Path: f.url, Err: err}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *File) read(p []byte, offset int64) error {
	switch {
	case offset < 0:
		return fs.ErrInvalid
	case len(p) == 0 || f.ctx.Err() != nil:
		return context.Cause(f.ctx)
	case offset >= f.tailStart:
		return f.readTail(p, offset)
	case len(p) < 2*readPartSize:
		return f.fill(f.ctx, p, offset)
	}
	parts := slices.Collect(slices.Chunk(p, readPartSize))
	return parallel.ForEachIndex(f.ctx, maxReadParts, len(parts), func(ctx context.Context, i int) error {
		return f.fill(ctx, parts[i], offset+int64(i)*readPartSize)
	})
}

func (f *File) readTail(p []byte, offset int64) error {
	f.tailMu.Lock()
	defer f.tailMu.Unlock()
	if f.tail == nil {
		tail := make([]byte, f.size-f.tailStart)
		if err := f.fill(f.ctx, tail, f.tailStart); err != nil {
			return err
		}
		f.tail = tail
	}
	copy(p, f.tail[offset-f.tailStart:])
	return nil
}

func (f *File) fill(ctx context.Context, p []byte, offset int64) error {
	return f.retrier.Do(ctx, func() error {
		n, err := f.fetch(ctx, p, offset)
		if p, offset = p[n:], offset+int64(n); len(p) == 0 {
			return nil
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // which callers would take for the file's end
			err = Transient(errors.New("the connection was closed early"))
		}
		if n > 0 {
			return Advanced(err)
		}
		return err
	})
}
