package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// A fileLock is an advisory lock on a local directory. The system releases it when the process ends.
type fileLock struct{ dir *os.File }

func (fileLock) Check(context.Context) error { return nil }
func (l fileLock) Release() error            { return l.dir.Close() }

// lockDir creates the directory at path with mode, unless it exists, and locks it. Its error is ErrLocked,
// errors.ErrUnsupported on a file system without such locks, or that of the system.
func lockDir(path string, mode fs.FileMode) (Lock, error) {
	for {
		if err := os.MkdirAll(path, mode); err != nil {
			return nil, err
		}
		dir, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := tryLock(dir); err != nil {
			_ = dir.Close() // only opened
			return nil, err
		}
		locked, err := dir.Stat()
		if err == nil && isSameFile(locked, path) {
			return fileLock{dir}, nil
		}
		_ = dir.Close() // the previous holder has removed or replaced the directory
		if err != nil {
			return nil, err
		}
	}
}

func isSameFile(info fs.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

func (s *localStore) Lock(ctx context.Context, dir string) (Lock, error) {
	if err := s.admit(ctx, "lock", dir); err != nil {
		return nil, err
	}
	lock, err := lockDir(s.dir.path(dir), s.dirMode())
	if errors.Is(err, errors.ErrUnsupported) {
		return AcquireLease(ctx, Path{s, dir}, DefaultLeaseTimeout)
	}
	if errors.Is(err, ErrLocked) {
		return nil, fmt.Errorf("%s: %w", s.Locate(dir), err)
	}
	return lock, err
}
