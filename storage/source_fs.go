package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"
)

// FromFS returns the files of fsys, which messages show under label. Files without ReadAt, such as
// those of a zip archive, work too, but are slow to read out of order.
func FromFS(fsys fs.FS, label string) Source {
	return &fsSource{fsys, func(name string) string {
		if name == "." || label == "" {
			return cmp.Or(label, name)
		}
		return strings.TrimSuffix(label, "/") + "/" + name
	}}
}

type fsSource struct {
	fsys   fs.FS
	locate func(name string) string
}

func (s *fsSource) Locate(name string) string { return s.locate(name) }

// fail names the file as the user knows it, in place of the relative name that an fs.FS gives.
func (s *fsSource) fail(op, name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: s.locate(name), Err: err}
}

func (s *fsSource) admit(ctx context.Context, op, name string) error {
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) { // a local name may be any bytes
		return &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	return context.Cause(ctx)
}

func entryOf(name string, info fs.FileInfo) Entry {
	if info.IsDir() {
		return Entry{Name: name, IsDir: true}
	}
	return Entry{Name: name, Size: info.Size()}
}

func (s *fsSource) List(ctx context.Context, dir string) ([]Entry, error) {
	if err := s.admit(ctx, "list", dir); err != nil {
		return nil, err
	}
	found, err := fs.ReadDir(s.fsys, dir)
	if errors.Is(err, fs.ErrNotExist) { // which callers may take for an empty directory
		if target, linkErr := fs.ReadLink(s.fsys, dir); linkErr == nil {
			err = fmt.Errorf("it is a symbolic link to %s, which is missing", target)
		}
	}
	if err != nil {
		return nil, s.fail("list", dir, err)
	}
	entries := make([]Entry, len(found))
	for i, d := range found {
		if entries[i] = (Entry{Name: d.Name(), IsDir: d.IsDir()}); d.IsDir() {
			continue
		}
		// A file that has just gone, or a dangling link, stays in the list with size 0, so that the
		// caller decides whether it is missed.
		name := path.Join(dir, d.Name())
		if info, err := fs.Stat(s.fsys, name); err == nil {
			entries[i] = entryOf(d.Name(), info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, s.fail("stat", name, err)
		}
	}
	return entries, nil
}

func (s *fsSource) stat(ctx context.Context, op, name string) (fs.FileInfo, error) {
	if err := s.admit(ctx, op, name); err != nil {
		return nil, err
	}
	info, err := fs.Stat(s.fsys, name)
	if err != nil {
		return nil, s.fail(op, name, err)
	}
	return info, nil
}

func (s *fsSource) Stat(ctx context.Context, name string) (Entry, error) {
	info, err := s.stat(ctx, "stat", name)
	if err != nil {
		return Entry{}, err
	}
	return entryOf(path.Base(name), info), nil
}

func (s *fsSource) Open(ctx context.Context, name string) (File, error) {
	info, err := s.stat(ctx, "open", name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a named pipe would wait for its writer
		return nil, s.fail("open", name, errors.New("it is a directory, a pipe or a device"))
	}
	f, err := s.fsys.Open(name)
	if err != nil {
		return nil, s.fail("open", name, err)
	}
	if at, ok := f.(io.ReaderAt); ok {
		return &sizedFile{at, f, info.Size()}, nil
	}
	stream := &streamFile{file: f, reopen: func() (fs.File, error) { return s.fsys.Open(name) }}
	return &sizedFile{stream, stream, info.Size()}, nil
}

type sizedFile struct {
	io.ReaderAt
	io.Closer
	size int64
}

func (f *sizedFile) Size() int64 { return f.size }

// A streamFile gives ReadAt to a file that lacks it.
type streamFile struct {
	mu       sync.Mutex
	file     fs.File
	position int64
	reopen   func() (fs.File, error)
}

func (f *streamFile) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.moveTo(offset); err != nil {
		return 0, err
	}
	n, err := io.ReadFull(f.file, p)
	if f.position += int64(n); errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

func (f *streamFile) moveTo(offset int64) (err error) {
	if seeker, ok := f.file.(io.Seeker); ok {
		f.position, err = seeker.Seek(offset, io.SeekStart)
		return err
	}
	if offset < f.position {
		fresh, err := f.reopen()
		if err != nil {
			return err
		}
		_ = f.file.Close() // it was only read
		f.file, f.position = fresh, 0
	}
	n, err := io.CopyN(io.Discard, f.file, offset-f.position)
	f.position += n
	return err
}

func (f *streamFile) Close() error { return f.file.Close() }
