package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

// A stage keeps output as multipart uploads to their final keys, which nobody sees until they are completed.
type stage struct {
	store   *Store
	name    string
	replace bool

	mu      sync.Mutex
	uploads []*upload
}

func (s *stage) add(name string) *upload {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := s.store.bucket.newUpload(s.store.baseURL.Join(path.Join(s.name, name)))
	s.uploads = append(s.uploads, u)
	return u
}

func (s *stage) Start(name string) remote.Upload { return s.add(name) }

func (s *stage) Adopt(ctx context.Context, from, name string) error {
	return s.store.baseURL.Describe("copy", from, s.add(name).copyFrom(ctx, s.store.baseURL.Join(from)))
}

func (s *stage) Discard(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return parallel.ForEach(ctx, maxRequests, s.uploads, func(ctx context.Context, u *upload) error { return u.abort(ctx) })
}

type fileStage struct{ stage }

func (s *fileStage) Publish(ctx context.Context) error {
	if !s.replace { // not every service heeds If-None-Match
		if err := remote.CheckFileDestination(ctx, s.store, s.name, false); err != nil {
			return err
		}
	}
	return s.uploads[0].complete(ctx, s.replace)
}

// CreateFile starts a file, which appears whole at Commit.
func (s *Store) CreateFile(ctx context.Context, name string, replace bool) (storage.PendingFile, error) {
	if err := remote.CheckFileDestination(ctx, s, name, replace); err != nil {
		return nil, err
	}
	return remote.NewPendingFile(ctx, storage.Path{Store: s, Name: name}, s.spool, &fileStage{stage{store: s, name: name, replace: replace}}), nil
}

// CreateDir starts a directory, whose files appear during Commit, with storage.SuccessMarker last.
func (s *Store) CreateDir(ctx context.Context, name string, replace bool) (storage.Sink, error) {
	if err := remote.CheckName("write", name); err != nil {
		return nil, err
	}
	leftovers, err := s.bucket.list(ctx, minio.ListObjectsOptions{Prefix: s.prefix(name) + workDir + "/", Recursive: true})
	for key := range leftovers {
		if !strings.HasSuffix(key, "/") {
			err = errBusy
		}
	}
	if err != nil {
		return nil, s.baseURL.Describe("write", name, err)
	}
	if _, err := storage.CheckDestination(ctx, s, name, replace); err != nil {
		return nil, err
	}
	return remote.NewSink(storage.Path{Store: s, Name: name}, s.spool, &dirStage{stage{store: s, name: name, replace: replace}}), nil
}

// Lock takes a lease on the directory dir; see storage.AcquireLease.
func (s *Store) Lock(ctx context.Context, dir string) (storage.Lock, error) {
	return storage.AcquireLease(ctx, storage.Path{Store: s, Name: dir}, storage.DefaultLeaseTimeout)
}

// WithMode fails, since objects have no permission bits.
func (s *Store) WithMode(fs.FileMode) (storage.Store, error) {
	return nil, fmt.Errorf("%w: S3 objects have no permission bits; the bucket's policy controls access", errors.ErrUnsupported)
}
