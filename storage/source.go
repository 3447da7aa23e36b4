package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// A Source is a tree of files that is only read. It is safe for concurrent use.
//
// Names are relative to its top and follow fs.ValidPath, so "." is the top itself and no name leads
// above it. An error about something that is not there matches fs.ErrNotExist.
type Source interface {
	// List returns what a directory holds, sorted by name.
	List(ctx context.Context, dir string) ([]Entry, error)
	Stat(ctx context.Context, name string) (Entry, error)
	// Open opens a file, which may outlive the context.
	Open(ctx context.Context, name string) (File, error)
	// Locate returns the full path or URL by which a user knows the name. It does no I/O.
	Locate(name string) string
}

// An Entry describes a file or a directory.
type Entry struct {
	Name  string // the last element of its path
	Size  int64  // 0 for a directory
	IsDir bool
}

// A HostFinder is a Source that knows which machines hold its files.
type HostFinder interface {
	// Hosts returns the names of the machines that hold a file, those with most of it first.
	Hosts(ctx context.Context, name string) ([]string, error)
}

// A File is an open file of a Source. ReadAt allows concurrent calls. If each call takes long to
// answer, the File also has a method Distant() bool that says so, and readers then read far ahead.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// ErrTooLarge means that ReadFile met a file past its limit.
var ErrTooLarge = errors.New("the file is too large")

// ReadFile returns the whole of a file that has at most limit bytes.
func ReadFile(ctx context.Context, source Source, name string, limit int64) ([]byte, error) {
	f, err := source.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.Size() > limit {
		return nil, fmt.Errorf("%s: %w: it has %d bytes, and the limit is %d", source.Locate(name), ErrTooLarge, f.Size(), limit)
	}
	content := make([]byte, f.Size())
	if err := readFull(f, content, 0, source.Locate(name)); err != nil {
		return nil, err
	}
	return content, nil
}
