package table

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sync"
	"sync/atomic"

	"github.com/gohfile/go-hfile/internal/prefetch"
	"github.com/gohfile/go-hfile/storage"
)

// places lists the directories that a target can be under. The archive comes last once more, since
// a file may move there from a later place while the earlier ones are tried.
var (
	places    = []string{".", archiveDir, tempDir, mobDir, archiveDir}
	mobPlaces = []string{mobDir, archiveDir}
)

func mobRegion(table string) string { return encodeRegionName(table, []byte(mobStartKey), 0) }

type missingError struct{ home, archive string }

func (e *missingError) Error() string {
	return fmt.Sprintf("%s is missing, and is not in %s either", e.home, e.archive)
}

func (e *missingError) Unwrap() error { return fs.ErrNotExist }

// tryPlaces calls try with each path that the target can have, until it finds a file there.
func (r *Root) tryPlaces(t Target, try func(name string) error) error {
	name, dirs := path.Join(tableDir(t.Table), t.Region, t.Family, t.Name), places
	if t.Region == mobRegion(t.Table) {
		dirs = mobPlaces
	}
	for _, dir := range dirs {
		if err := try(path.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return &missingError{r.source.Locate(path.Join(dirs[0], name)), r.source.Locate(archiveDir)}
}

var errEmptyFile = errors.New("it is empty")

// checkSize holds what was found against the size that is recorded for it, if any.
func (r *Root) checkSize(name string, size, recorded int64) error {
	if size == 0 {
		return r.damaged(name, errEmptyFile)
	}
	if recorded != 0 && size != recorded {
		return r.damaged(name, fmt.Errorf("it has %d bytes, but is listed with %d", size, recorded))
	}
	return nil
}

func (r *Root) statTarget(ctx context.Context, f *File) (size int64, err error) {
	err = r.tryPlaces(f.Target, func(name string) error {
		e, err := r.source.Stat(ctx, name)
		if err != nil {
			return err
		}
		size = e.Size
		return r.checkSize(name, size, f.Size)
	})
	return size, err
}

// openTarget also returns the name under which it found the file.
func (r *Root) openTarget(ctx context.Context, t Target, size int64) (f storage.File, found string, err error) {
	err = r.tryPlaces(t, func(name string) (err error) {
		if f, err = r.source.Open(ctx, name); err != nil {
			return err
		}
		if found, err = name, r.checkSize(name, f.Size(), size); err != nil {
			return errors.Join(err, f.Close())
		}
		return nil
	})
	return f, found, err
}

// A movingFile follows an HFile to another place. On HDFS and object stores, unlike a local disk, an
// open file is gone once it has been archived.
type movingFile struct {
	current atomic.Pointer[storage.File]
	reopen  func() (storage.File, error)

	mu     sync.Mutex
	opened []storage.File // all stay open until Close, since reads may still be using them
}

func newMovingFile(f storage.File, reopen func() (storage.File, error)) *movingFile {
	m := &movingFile{reopen: reopen, opened: []storage.File{f}}
	m.current.Store(&f)
	return m
}

func (m *movingFile) ReadAt(p []byte, offset int64) (int, error) {
	for {
		f := m.current.Load()
		n, err := (*f).ReadAt(p, offset)
		if !errors.Is(err, fs.ErrNotExist) {
			return n, err
		}
		if err := m.replace(f, err); err != nil {
			return 0, err
		}
	}
}

func (m *movingFile) Distant() bool { return prefetch.IsDistant(*m.current.Load()) }

func (m *movingFile) replace(gone *storage.File, cause error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current.Load() != gone { // another read has done it
		return nil
	}
	if len(m.opened) == 0 || len(m.opened) > len(places) { // it is closed, or opens but cannot be read
		return cause
	}
	f, err := m.reopen()
	if err == nil {
		m.opened = append(m.opened, f)
		m.current.Store(&f)
	}
	return err
}

func (m *movingFile) Close() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, f := range m.opened {
		err = errors.Join(err, f.Close())
	}
	m.opened = nil
	return err
}
