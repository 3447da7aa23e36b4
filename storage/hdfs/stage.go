package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/hdfs/internal/pb"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

// A stage keeps output in STAGING/new, beside the destination, and renames it. A directory's files are then one level
// deeper than the bulk loader looks, so even what a kill leaves behind loads nothing. Only its owner can enter STAGING.
type stage struct {
	store          *Store
	name, staging  string
	isDir, replace bool
	settings       fileSettings
	holdsEarlier   bool // so it must not be removed
}

// CreateFile starts a file, which appears whole at Commit.
func (s *Store) CreateFile(ctx context.Context, name string, replace bool) (storage.PendingFile, error) {
	st := &stage{store: s, name: name, replace: replace}
	if err := st.prepare(ctx); err != nil {
		return nil, err
	}
	return remote.NewPendingFile(ctx, storage.Path{Store: s, Name: name}, s.spool, st), nil
}

// CreateDir starts a directory, which appears whole at Commit.
func (s *Store) CreateDir(ctx context.Context, name string, replace bool) (storage.Sink, error) {
	st := &stage{store: s, name: name, replace: replace, isDir: true}
	if err := st.prepare(ctx); err != nil {
		return nil, err
	}
	return remote.NewSink(storage.Path{Store: s, Name: name}, s.spool, st), nil
}

func (s *stage) checkDestination(ctx context.Context) error {
	if !s.isDir {
		return remote.CheckFileDestination(ctx, s.store, s.name, s.replace)
	}
	_, err := storage.CheckDestination(ctx, s.store, s.name, s.replace)
	return err
}

func (s *stage) prepare(ctx context.Context) (err error) {
	if s.store.path(s.name) == "/" {
		return s.store.baseURL.Describe("write", s.name, remote.ErrRoot)
	}
	if s.settings, err = s.store.config.fileSettings(s.store.defaults); err != nil {
		return err
	}
	parentMode := s.settings.dirMode
	if mode := s.store.mode; mode != 0 {
		s.settings.fileMode = mode
		s.settings.dirMode = storage.DirMode(mode)
		parentMode &= s.settings.dirMode
	}
	if err := s.checkDestination(ctx); err != nil {
		return err
	}
	s.staging = path.Join(path.Dir(s.store.path(s.name)), storage.PendingName())
	err = s.store.nameNode.do(ctx, func(c *session) error {
		if err := c.MkdirAll(path.Dir(s.staging), parentMode); err != nil {
			return err
		}
		if err := c.MkdirAll(s.staging, 0o700); err != nil {
			return err
		}
		info, err := c.Stat(s.staging)
		if err == nil && statusOf(info).EcPolicy != nil && statusOf(info).EcPolicy.GetName() != "replication" {
			return fatal{errErasureCoded}
		}
		return err
	})
	if err != nil {
		_ = s.Discard(context.WithoutCancel(ctx)) // there may be nothing to remove, or no right to
	}
	return s.store.baseURL.Describe("write", s.name, err)
}

func (s *stage) staged(name string) string { return path.Join(s.staging, "new", name) }

func (s *stage) Start(name string) remote.Upload { return &upload{s.store, s.staged(name), s.settings} }

func (s *stage) Adopt(ctx context.Context, from, name string) error {
	info, err := s.store.stat(ctx, s.store.path(from))
	if err == nil && info.IsDir() {
		err = errDirectory
	}
	if err == nil {
		err = s.store.nameNode.do(ctx, func(c *session) error { return c.MkdirAll(path.Dir(s.staged(name)), s.settings.dirMode) })
	}
	if err == nil {
		err = s.rename(ctx, s.store.path(from), s.staged(name), false)
	}
	return s.store.baseURL.Describe("move", from, err)
}

// rename knows by the file's ID whether an attempt whose answer was lost has done the work.
func (s *stage) rename(ctx context.Context, from, to string, overwrite bool) error {
	source, err := s.store.stat(ctx, from)
	if err != nil {
		return err
	}
	request := &pb.RenameRequest{From: &from, To: &to, Overwrite: &overwrite}
	if err = s.store.nameNode.do(ctx, func(c *session) error { return c.Execute("rename2", request, &pb.RenameResponse{}) }); err != nil {
		if found, _ := s.store.stat(ctx, to); found != nil && statusOf(found).GetFileId() == statusOf(source).GetFileId() {
			return nil
		}
	}
	return err
}

func (s *stage) Publish(ctx context.Context) error {
	if s.isDir {
		if err := s.Start(storage.SuccessMarker).Send(ctx, remote.EmptyPart()); err != nil {
			return err
		}
	}
	if err := s.checkDestination(ctx); err != nil {
		return err
	}
	fresh, destination := s.staged("."), s.store.path(s.name)
	ctx = context.WithoutCancel(ctx) // so that the outcome is known
	old, err := s.store.stat(ctx, destination)
	if errors.Is(err, fs.ErrNotExist) {
		return s.rename(ctx, fresh, destination, false)
	} else if err != nil {
		return err
	}
	if s.store.mode == 0 { // no more readable than what it replaces
		if err := s.store.nameNode.do(ctx, func(c *session) error { return c.Chmod(fresh, old.Mode().Perm()) }); err != nil {
			return err
		}
	}
	if !s.isDir {
		return s.rename(ctx, fresh, destination, s.replace)
	}
	if statusOf(old).GetChildrenNum() == 0 || !s.replace { // only an empty directory can be overwritten
		return s.rename(ctx, fresh, destination, true)
	}
	return s.exchange(ctx, fresh, destination)
}

func (s *stage) exchange(ctx context.Context, fresh, destination string) error {
	aside := path.Join(s.staging, "old")
	err := s.rename(ctx, destination, aside, false)
	if err == nil {
		if err = s.rename(ctx, fresh, destination, false); err == nil {
			return nil
		}
	}
	if undoErr := s.rename(ctx, aside, destination, false); undoErr != nil && !errors.Is(undoErr, fs.ErrNotExist) {
		s.holdsEarlier = true
		return fmt.Errorf("%w; if the earlier output is not in its place, it is in %s", err, aside)
	}
	return err
}

func (s *stage) Discard(ctx context.Context) error {
	if s.holdsEarlier {
		return nil
	}
	return s.store.remove(ctx, s.staging)
}

// Lock takes a lease on the directory dir; see storage.AcquireLease.
func (s *Store) Lock(ctx context.Context, dir string) (storage.Lock, error) {
	return storage.AcquireLease(ctx, storage.Path{Store: s, Name: dir}, storage.DefaultLeaseTimeout)
}

// WithMode returns a view of the Store whose new files get mode. It shares the Store's connections.
func (s *Store) WithMode(mode fs.FileMode) (storage.Store, error) {
	view := *s
	view.mode = mode.Perm()
	return &view, nil
}
