package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/minio/minio-go/v7"

	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

var errWrongRange = errors.New("the service did not answer with the range of bytes that was asked for")

// An object is one version of a key.
type object struct {
	bucket    *bucket
	key, etag string
	size      int64
}

// Open takes one request, which also fetches the last 64 KiB.
func (s *Store) Open(ctx context.Context, name string) (storage.File, error) {
	if err := remote.CheckName("open", name); err != nil {
		return nil, err
	}
	o := &object{bucket: s.bucket, key: s.baseURL.Join(name)}
	if o.key == "" {
		return nil, s.baseURL.Describe("open", name, errors.New("it is a bucket"))
	}
	tail, err := o.open(ctx)
	if err != nil {
		return nil, s.baseURL.Describe("open", name, err)
	}
	return remote.NewFile(s.reading, s.Locate(name), o.size, tail, &s.bucket.retrier, o.fetch), nil
}

// A span is the range of an object that an answer holds.
type span struct{ offset, length, total int64 }

func spanOf(info minio.ObjectInfo, header http.Header) span {
	var first, last, total int64
	if _, err := fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &total); err != nil {
		return span{0, info.Size, info.Size}
	}
	return span{first, last + 1 - first, total}
}

func (o *object) open(ctx context.Context) (tail []byte, err error) {
	var options minio.GetObjectOptions
	options.Set("Range", fmt.Sprintf("bytes=-%d", remote.MinTailSize))
	err = o.bucket.do(ctx, func(c *minio.Core) error {
		body, info, header, err := c.GetObject(ctx, o.bucket.name, o.key, options)
		if err != nil {
			return err
		}
		defer body.Close()
		got := spanOf(info, header)
		if length := min(got.total, remote.MinTailSize); length < 0 || got != (span{got.total - length, length, got.total}) {
			return fatal{errWrongRange}
		}
		o.etag, o.size, tail = info.ETag, got.total, make([]byte, got.length)
		_, err = io.ReadFull(body, tail)
		return err
	})
	if hasStatus(err, http.StatusRequestedRangeNotSatisfiable) { // as some services answer for an empty object
		info, err := o.bucket.head(ctx, o.key)
		o.etag, o.size = info.ETag, info.Size
		return nil, err
	}
	return tail, err
}

func (o *object) fetch(ctx context.Context, p []byte, offset int64) (n int, err error) {
	var options minio.GetObjectOptions
	options.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1))
	if o.etag != "" {
		options.Set("If-Match", `"`+o.etag+`"`)
	}
	err = o.bucket.try(func(c *minio.Core) error {
		body, info, header, err := c.GetObject(ctx, o.bucket.name, o.key, options)
		if err != nil {
			return err
		}
		defer body.Close()
		got := spanOf(info, header)
		if info.ETag != o.etag || got.total != o.size { // not every service heeds If-Match
			return fatal{remote.ErrChanged}
		}
		if got != (span{offset, int64(len(p)), o.size}) {
			return fatal{errWrongRange}
		}
		n, err = io.ReadFull(body, p)
		return err
	})
	if hasStatus(err, http.StatusPreconditionFailed) || hasStatus(err, http.StatusRequestedRangeNotSatisfiable) {
		if _, err := o.bucket.head(ctx, o.key); err != nil { // some services answer so for a key that has gone
			return 0, err
		}
		return 0, remote.ErrChanged
	}
	return n, err
}
