package storage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// maxSyncs bounds the files that are closed but still being synced.
const maxSyncs = 16

// A localSink keeps its files in STAGING/new, beside the destination. That is one level deeper than
// the bulk loader looks, so even what a kill leaves behind loads nothing. Only its owner can enter STAGING.
type localSink struct {
	store                *localStore
	name                 string // in store
	lock                 Lock   // on lockPath; nil on a file system without locks
	label, path, staging string
	replace              bool
	syncSlots            chan struct{}
	syncs                sync.WaitGroup

	mu    sync.Mutex
	dirs  map[string]bool
	open  int
	err   error // the first failure of a file
	ended bool
	// holdsEarlier means that the staging directory has the only copy of the earlier output.
	holdsEarlier bool
}

func (store *localStore) CreateDir(ctx context.Context, name string, replace bool) (_ Sink, err error) {
	if err := store.admit(ctx, "create", name); err != nil {
		return nil, err
	}
	s := &localSink{store: store, name: name, label: store.Locate(name), replace: replace, syncSlots: make(chan struct{}, maxSyncs), dirs: map[string]bool{}}
	if s.path, err = resolveLocal(store.dir.path(name)); err != nil {
		return nil, err
	}
	if _, err := s.checkDestination(ctx); err != nil {
		return nil, err
	}
	s.staging = filepath.Join(filepath.Dir(s.path), PendingName())
	if err := s.createStaging(); err != nil {
		return nil, errors.Join(s.describe(err), s.Abort())
	}
	return s, nil
}

func (s *localSink) Destination() Path { return Path{s.store, s.name} }

// lockPath is an empty directory beside the destination. It is locked in place of the destination, which
// must not exist before Commit.
func (s *localSink) lockPath() string {
	digest := sha256.Sum256([]byte(filepath.Base(s.path)))
	return filepath.Join(filepath.Dir(s.path), fmt.Sprintf("%slock-%x", pendingPrefix, digest[:8]))
}

func (s *localSink) createStaging() (err error) {
	s.lock, err = lockDir(s.lockPath(), 0o777)
	if errors.Is(err, errors.ErrUnsupported) { // the rename in Commit still admits only one job's files
		err = os.RemoveAll(s.lockPath())
	}
	if err != nil {
		return err
	}
	if err := os.Mkdir(s.staging, 0o700); err != nil {
		return err
	}
	return os.Mkdir(s.staged("."), 0o777)
}

func (s *localSink) staged(name string) string {
	return filepath.Join(s.staging, "new", filepath.FromSlash(name))
}

// checkDestination returns what is to be replaced, if anything.
func (s *localSink) checkDestination(ctx context.Context) (fs.FileInfo, error) {
	old, err := os.Lstat(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, s.describe(err)
	}
	if !old.IsDir() {
		return nil, fmt.Errorf("%s exists, and is not a directory", s.label)
	}
	if working, err := os.Stat("."); err == nil && os.SameFile(old, working) || isMountPoint(s.path) {
		return nil, fmt.Errorf("%s is the working directory or a mount point; name a new directory inside it", s.label)
	}
	_, err = CheckDestination(ctx, &fsSource{localDir(s.path), func(string) string { return s.label }}, ".", s.replace)
	return old, err
}

// describe puts the destination's name in place of a temporary one.
func (s *localSink) describe(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("writing %s: %w", s.label, err)
}

// place makes the directories for a file. The caller holds the lock.
func (s *localSink) place(ctx context.Context, name string) (string, error) {
	if !fs.ValidPath(name) || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is not a valid name for a file", name)
	}
	if s.ended {
		return "", fs.ErrClosed
	}
	path := s.staged(name)
	for dir := filepath.Dir(path); dir != s.staging; dir = filepath.Dir(dir) {
		s.dirs[dir] = true
	}
	return path, errors.Join(context.Cause(ctx), os.MkdirAll(filepath.Dir(path), 0o777))
}

func (s *localSink) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	path, err := s.place(ctx, name)
	if err != nil {
		return nil, s.describe(err)
	}
	file, err := s.store.createExclusive(path, 0o666)
	if err != nil {
		return nil, s.describe(err)
	}
	s.open++
	return &sinkFile{ctx: ctx, sink: s, file: file}, nil
}

func (s *localSink) Adopt(ctx context.Context, from, name string) error {
	if err := s.store.admit(ctx, "move", from); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	path, err := s.place(ctx, name)
	if err != nil {
		return s.describe(err)
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("writing %s: it has a file %s already", s.label, name)
	}
	return s.describe(os.Rename(s.store.dir.path(from), path))
}

func (s *localSink) fail(err error) error {
	err = s.describe(err)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
	}
	return err
}

func (s *localSink) Commit(ctx context.Context) error {
	defer s.Abort() // removes the staging directory, with what was replaced
	marker, err := s.Create(ctx, SuccessMarker)
	if err != nil {
		return err
	}
	if err := marker.Close(); err != nil {
		return err
	}
	s.mu.Lock()
	for dir := range s.dirs {
		s.syncs.Go(func() { syncDir(dir) })
	}
	s.mu.Unlock()
	s.syncs.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.err != nil:
		return s.err
	case s.open > 0:
		return fmt.Errorf("writing %s: %d files have not been closed", s.label, s.open)
	case ctx.Err() != nil:
		return s.describe(context.Cause(ctx))
	}
	return s.publish(ctx)
}

func (s *localSink) publish(ctx context.Context) error {
	old, err := s.checkDestination(ctx)
	if err != nil {
		return err
	}
	if err := s.setDirModes(old); err != nil {
		return s.describe(err)
	}
	defer syncDir(filepath.Dir(s.path))
	fresh := s.staged(".")
	if old == nil {
		return s.describe(os.Rename(fresh, s.path))
	}
	lock, err := lockDir(s.path, old.Mode()) // an export may be about to fill the empty directory
	if err == nil {
		defer lock.Release()
	} else if !errors.Is(err, errors.ErrUnsupported) {
		return s.describe(err)
	}
	if exchange(fresh, s.path) {
		return nil
	}
	aside := filepath.Join(s.staging, "old")
	if err := os.Rename(s.path, aside); err != nil {
		return s.describe(err)
	}
	if err = os.Rename(fresh, s.path); err != nil && os.Rename(aside, s.path) != nil {
		s.holdsEarlier = true
		err = fmt.Errorf("%w; the earlier output is now in %s", err, aside)
	}
	return s.describe(err)
}

// setDirModes applies the Store's mode. Without one, the output is no more readable than what it replaces.
func (s *localSink) setDirModes(replaced fs.FileInfo) error {
	if s.store.mode == 0 {
		if replaced == nil {
			return nil
		}
		return os.Chmod(s.staged("."), replaced.Mode())
	}
	for dir := range s.dirs {
		if err := os.Chmod(dir, s.store.dirMode()); err != nil {
			return err
		}
	}
	return nil
}

func (s *localSink) Abort() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return nil
	}
	s.ended = true
	if s.lock != nil {
		defer s.lock.Release()
		defer os.Remove(s.lockPath())
	}
	if s.holdsEarlier {
		return nil
	}
	return os.RemoveAll(s.staging)
}

// writebackStep is the number of bytes after which the disk is told to start writing, so that little
// is left to wait for at the end.
const writebackStep = 2 << 20

type sinkFile struct {
	ctx              context.Context
	sink             *localSink
	file             *os.File
	written, started int64
	closed           bool
}

func (f *sinkFile) Write(b []byte) (int, error) {
	if f.ctx.Err() != nil {
		return 0, f.sink.fail(context.Cause(f.ctx))
	}
	n, err := f.file.Write(b)
	if err != nil {
		return n, f.sink.fail(err)
	}
	if f.written += int64(n); f.written-f.started >= writebackStep {
		end := f.written &^ (64<<10 - 1) // a page that is still to be filled would be written twice
		startWriteback(f.file, f.started, end-f.started)
		f.started = end
	}
	return n, nil
}

// Close leaves the sync to another goroutine, whose failure Commit reports.
func (f *sinkFile) Close() error {
	if f.closed {
		return nil
	}
	s := f.sink
	f.closed = true
	s.mu.Lock()
	s.open--
	doomed := s.err != nil || s.ended || f.ctx.Err() != nil
	s.mu.Unlock()
	if doomed {
		_ = f.file.Close() // its content no longer matters
		return s.fail(context.Cause(f.ctx))
	}
	s.syncSlots <- struct{}{}
	s.syncs.Go(func() {
		defer func() { <-s.syncSlots }()
		_ = s.fail(errors.Join(f.file.Sync(), f.file.Close()))
	})
	return nil
}
