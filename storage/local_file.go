package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
)

// A localFile lies beside its destination until it is complete and synced.
type localFile struct {
	ctx     context.Context
	file    *os.File
	path    string
	replace bool

	mu          sync.Mutex // Abort can come from a cancelled context
	ended       error      // why the file can no longer be committed
	stopWatcher func() bool
}

func (s *localStore) CreateFile(ctx context.Context, name string, replace bool) (PendingFile, error) {
	if err := s.admit(ctx, "create", name); err != nil {
		return nil, err
	}
	path := s.dir.path(name)
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(path); err == nil {
		if !old.Mode().IsRegular() {
			return nil, fmt.Errorf("%s exists, and is not a regular file", path)
		}
		if !replace {
			return nil, fmt.Errorf("%s: %w", path, fs.ErrExist)
		}
		mode = old.Mode().Perm() // no more readable than what it replaces
	}
	p := &localFile{ctx: ctx, path: path, replace: replace}
	err := os.MkdirAll(parentOf(path), s.dirMode())
	if err == nil {
		p.file, err = s.createExclusive(localDir(parentOf(path)).path(PendingName()), mode)
	}
	if err != nil {
		return nil, p.describe(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopWatcher = context.AfterFunc(ctx, func() { _ = p.abort(context.Cause(ctx)) })
	return p, nil
}

// describe puts the destination's name in place of the temporary one.
func (p *localFile) describe(err error) error {
	if err == nil {
		return nil
	}
	if ended := p.endedBy(); ended != nil {
		err = ended
	} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("writing %s: %w", p.path, err)
}

func (p *localFile) endedBy() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended
}

func (p *localFile) Write(b []byte) (int, error) {
	n, err := p.file.Write(b)
	return n, p.describe(err)
}

// ReadAt reads back what has been written.
func (p *localFile) ReadAt(b []byte, offset int64) (int, error) { return p.file.ReadAt(b, offset) }

func (p *localFile) Commit() error {
	defer p.Abort() // removes the temporary name, if it is still there
	if err := errors.Join(p.file.Sync(), p.file.Close()); err != nil {
		return p.describe(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := cmp.Or(p.ended, context.Cause(p.ctx)); err != nil { // the abort may not have come yet
		return fmt.Errorf("writing %s: %w", p.path, err)
	}
	if err := p.publish(); err != nil {
		return err
	}
	syncDir(parentOf(p.path))
	return nil
}

func (p *localFile) publish() error {
	if !p.replace {
		// Unlike a rename, a link fails if the name has been taken meanwhile.
		if os.Link(p.file.Name(), p.path) == nil {
			return nil
		}
		if _, err := os.Lstat(p.path); err == nil {
			return fmt.Errorf("%s: %w", p.path, fs.ErrExist)
		}
	}
	return os.Rename(p.file.Name(), p.path)
}

func (p *localFile) Abort() error { return p.abort(fs.ErrClosed) }

func (p *localFile) abort(cause error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended != nil {
		return nil
	}
	p.ended = cause
	p.stopWatcher()
	_ = p.file.Close() // its content no longer matters
	if err := os.Remove(p.file.Name()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
