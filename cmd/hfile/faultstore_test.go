package main

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/gohfile/go-hfile/storage"
)

var errInjected = errors.New("injected fault")

// An injector fails one call, and only that, so that a failure which is passed over goes on to do harm.
type injector struct {
	failAt int64
	remote bool // files are distant, and cannot be read back while they are written

	calls  atomic.Int64
	struck string   // the call that failed
	open   sync.Map // from each file or directory that has not been ended to its name
}

func (in *injector) call(what, name string) error {
	if in.calls.Add(1) != in.failAt {
		return nil
	}
	in.struck = what + " " + name
	return errInjected
}

func (in *injector) wrap(store storage.Store) storage.Store { return faultyStore{store, in} }

type faultyStore struct {
	storage.Store
	in *injector
}

func (s faultyStore) List(ctx context.Context, dir string) ([]storage.Entry, error) {
	if err := s.in.call("List", dir); err != nil {
		return nil, err
	}
	return s.Store.List(ctx, dir)
}

func (s faultyStore) Stat(ctx context.Context, name string) (storage.Entry, error) {
	if err := s.in.call("Stat", name); err != nil {
		return storage.Entry{}, err
	}
	return s.Store.Stat(ctx, name)
}

func (s faultyStore) RemoveAll(ctx context.Context, name string) error {
	if err := s.in.call("RemoveAll", name); err != nil {
		return err
	}
	return s.Store.RemoveAll(ctx, name)
}

// A handle is something that must be ended.
type handle struct {
	in   *injector
	name string
}

func (h *handle) call(what string) error { return h.in.call(what, h.name) }

func (h *handle) end() { h.in.open.Delete(h) }

// begin makes the call that opens or creates something.
func begin[T any](in *injector, what, name string, open func() (T, error)) (opened T, h *handle, err error) {
	if err = in.call(what, name); err == nil {
		opened, err = open()
	}
	if h = (&handle{in, name}); err == nil {
		in.open.Store(h, name)
	}
	return opened, h, err
}

func (s faultyStore) Open(ctx context.Context, name string) (storage.File, error) {
	f, h, err := begin(s.in, "Open", name, func() (storage.File, error) { return s.Store.Open(ctx, name) })
	if err != nil {
		return nil, err
	}
	return faultyFile{f, h}, nil
}

type faultyFile struct {
	storage.File
	*handle
}

func (f faultyFile) Distant() bool { return f.in.remote }

func (f faultyFile) ReadAt(b []byte, offset int64) (int, error) {
	return faultyReaderAt{f.File, f.handle}.ReadAt(b, offset)
}

func (f faultyFile) Close() error {
	f.end()
	return errors.Join(f.File.Close(), f.call("Close"))
}

// A failing read or write does half of its work.
type (
	faultyReaderAt struct {
		r io.ReaderAt
		h *handle
	}
	faultyReader struct {
		r io.Reader
		h *handle
	}
	faultyWriter struct {
		w io.Writer
		h *handle
	}
)

func (r faultyReaderAt) ReadAt(b []byte, offset int64) (int, error) {
	if err := r.h.call("ReadAt"); err != nil {
		n, _ := r.r.ReadAt(b[:len(b)/2], offset)
		return n, err
	}
	return r.r.ReadAt(b, offset)
}

// Read gives little at a time, as a pipe may.
func (r faultyReader) Read(b []byte) (int, error) {
	const most = 64
	if err := r.h.call("Read"); err != nil {
		n, _ := r.r.Read(b[:min(len(b), most)/2])
		return n, err
	}
	return r.r.Read(b[:min(len(b), most)])
}

func (w faultyWriter) Write(b []byte) (int, error) {
	if err := w.h.call("Write"); err != nil {
		n, _ := w.w.Write(b[:len(b)/2])
		return n, err
	}
	return w.w.Write(b)
}

func (s faultyStore) CreateFile(ctx context.Context, name string, replace bool) (storage.PendingFile, error) {
	f, h, err := begin(s.in, "CreateFile", name, func() (storage.PendingFile, error) { return s.Store.CreateFile(ctx, name, replace) })
	if err != nil {
		return nil, err
	}
	pending := faultyPendingFile{faultyWriter{f, h}, f}
	if s.in.remote {
		return pending, nil
	}
	return struct {
		faultyPendingFile
		faultyReaderAt
	}{pending, faultyReaderAt{f.(io.ReaderAt), h}}, nil
}

type faultyPendingFile struct {
	faultyWriter
	file storage.PendingFile
}

func (f faultyPendingFile) Commit() error {
	defer f.Abort()
	if err := f.h.call("Commit"); err != nil {
		return err
	}
	return f.file.Commit()
}

func (f faultyPendingFile) Abort() error {
	f.h.end()
	return f.file.Abort()
}

func (s faultyStore) CreateDir(ctx context.Context, name string, replace bool) (storage.Sink, error) {
	sink, h, err := begin(s.in, "CreateDir", name, func() (storage.Sink, error) { return s.Store.CreateDir(ctx, name, replace) })
	if err != nil {
		return nil, err
	}
	return faultySink{sink, h}, nil
}

type faultySink struct {
	storage.Sink
	*handle
}

func (s faultySink) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	w, h, err := begin(s.in, "Create", name, func() (io.WriteCloser, error) { return s.Sink.Create(ctx, name) })
	if err != nil {
		return nil, err
	}
	return faultySinkFile{faultyWriter{w, h}, w}, nil
}

func (s faultySink) Commit(ctx context.Context) error {
	defer s.Abort()
	if err := s.call("Commit"); err != nil {
		return err
	}
	return s.Sink.Commit(ctx)
}

func (s faultySink) Abort() error {
	s.end()
	return s.Sink.Abort()
}

type faultySinkFile struct {
	faultyWriter
	closer io.Closer
}

func (f faultySinkFile) Close() error {
	f.h.end()
	return errors.Join(f.closer.Close(), f.h.call("Close"))
}
