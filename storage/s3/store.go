// Package s3 is a storage.Store on Amazon S3, or on any service with its API.
//
// A directory is a prefix that ends in a slash. It exists if any key starts with it, as does the marker
// that Hadoop's S3A leaves for an empty one.
package s3

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

// A Store is the objects under an s3:// or s3a:// URL. It is safe for concurrent use.
type Store struct {
	baseURL remote.BaseURL
	bucket  *bucket
	spool   *remote.Spool

	reading     context.Context // of open files
	stopReading context.CancelCauseFunc
}

var _ storage.Store = (*Store)(nil)

// New returns the Store at s3://BUCKET[/PATH]. It finds credentials, but does not yet ask S3 anything.
func New(ctx context.Context, url string, o Options) (*Store, error) {
	baseURL, err := remote.ParseURL(url, "s3", "s3a")
	if err != nil {
		return nil, err
	}
	s := &Store{baseURL: baseURL, spool: remote.NewSpool(o.TempDir)}
	if s.bucket, err = newBucket(ctx, baseURL.Authority, o); err != nil {
		return nil, err
	}
	s.reading, s.stopReading = context.WithCancelCause(context.WithoutCancel(ctx))
	return s, nil
}

// Close ends the reads of all open files, and drops idle connections. Output can still be aborted.
func (s *Store) Close() error {
	s.stopReading(fs.ErrClosed)
	s.bucket.transport.CloseIdleConnections()
	return nil
}

// Locate returns the URL of a name.
func (s *Store) Locate(name string) string { return s.baseURL.Locate(name) }

// prefix returns what the keys inside a directory start with.
func (s *Store) prefix(dir string) string { return strings.TrimPrefix(s.baseURL.Join(dir)+"/", "/") }

// List returns what a directory holds, sorted by name.
func (s *Store) List(ctx context.Context, dir string) ([]storage.Entry, error) {
	if err := remote.CheckName("list", dir); err != nil {
		return nil, err
	}
	prefix := s.prefix(dir)
	sizes, err := s.bucket.list(ctx, minio.ListObjectsOptions{Prefix: prefix})
	if err == nil && len(sizes) == 0 && prefix != "" {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, s.baseURL.Describe("list", dir, err)
	}
	entries := map[string]storage.Entry{}
	for key, size := range sizes {
		name, isDir := strings.CutSuffix(strings.TrimPrefix(key, prefix), "/")
		// Left out are directory markers, in S3A's form and in EMR's, and keys that no name can reach.
		if fs.ValidPath(name) && name != "." && !strings.HasSuffix(name, "_$folder$") && !entries[name].IsDir {
			entries[name] = storage.Entry{Name: name, Size: size, IsDir: isDir}
		}
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b storage.Entry) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// Stat takes one request for a file, and two for anything else.
func (s *Store) Stat(ctx context.Context, name string) (storage.Entry, error) {
	if err := remote.CheckName("stat", name); err != nil {
		return storage.Entry{}, err
	}
	key, notFile := s.baseURL.Join(name), fs.ErrNotExist
	if key != "" {
		info, err := s.bucket.head(ctx, key)
		switch {
		case err == nil && (info.Size > 0 || !strings.Contains(info.ContentType, "directory")):
			return storage.Entry{Name: path.Base(name), Size: info.Size}, nil
		case errors.Is(err, fs.ErrPermission): // a policy for DIR/* does not cover the key DIR
			notFile = err
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return storage.Entry{}, s.baseURL.Describe("stat", name, err)
		}
	}
	inside, err := s.bucket.list(ctx, minio.ListObjectsOptions{Prefix: s.prefix(name), MaxKeys: 1})
	if err == nil && len(inside) == 0 && key != "" {
		err = notFile
	}
	if err != nil {
		return storage.Entry{}, s.baseURL.Describe("stat", name, err)
	}
	return storage.Entry{Name: path.Base(name), IsDir: true}, nil
}

// RemoveAll removes a file, or a directory with all that it holds. It is no error if there is neither.
func (s *Store) RemoveAll(ctx context.Context, name string) error {
	if err := remote.CheckName("remove", name); err != nil {
		return err
	}
	if s.baseURL.Join(name) == "" {
		return s.baseURL.Describe("remove", name, remote.ErrRoot)
	}
	entry, err := s.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if !entry.IsDir {
		return s.baseURL.Describe("remove", name, s.bucket.remove(ctx, s.baseURL.Join(name)))
	}
	sizes, err := s.bucket.list(ctx, minio.ListObjectsOptions{Prefix: s.prefix(name), Recursive: true})
	marker := s.prefix(name) + storage.SuccessMarker
	if _, complete := sizes[marker]; complete { // first, so that what a failure leaves does not look whole
		err = s.bucket.remove(ctx, marker)
	}
	if err == nil {
		err = s.bucket.removeTree(ctx, s.prefix(name), slices.Collect(maps.Keys(sizes)))
	}
	return s.baseURL.Describe("remove", name, err)
}
