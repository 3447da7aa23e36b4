package s3

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

const (
	firstPartSize = 8 << 20
	copyPartSize  = 512 << 20 // so that 10,000 parts hold 5 TB
	maxRequests   = 16        // at once, in each step of a commit
	tokenKey      = "Hfile-Upload"
)

// An upload is a multipart upload, whose key is untouched until it is completed.
type upload struct {
	bucket *bucket
	key    string
	token  string // in the object's metadata, to know it by if the answer to its completion is lost

	mu    sync.Mutex
	id    string // empty before the first part, and once completed
	parts []minio.CompletePart
}

func (b *bucket) newUpload(key string) *upload {
	return &upload{bucket: b, key: key, token: rand.Text()}
}

// PartSize doubles after each thousand parts, of which S3 allows ten.
func (u *upload) PartSize(number int) int64 { return firstPartSize << min(9, (number-1)/1000) }

func (u *upload) options() minio.PutObjectOptions {
	return minio.PutObjectOptions{UserMetadata: map[string]string{tokenKey: u.token}}
}

func (u *upload) start(ctx context.Context) (id string, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.id == "" {
		err = u.bucket.do(ctx, func(c *minio.Core) (err error) {
			// Without the answer, the upload could not be aborted.
			u.id, err = c.NewMultipartUpload(context.WithoutCancel(ctx), u.bucket.name, u.key, u.options())
			return err
		})
	}
	return u.id, err
}

func (u *upload) addPart(ctx context.Context, number int, request func(c *minio.Core, id string) (etag string, err error)) error {
	id, err := u.start(ctx)
	if err != nil {
		return err
	}
	return u.bucket.do(ctx, func(c *minio.Core) error {
		etag, err := request(c, id)
		if err != nil || etag == "" { // a copy can fail after its status of 200 has been sent
			return cmp.Or(err, errors.New("the service did not confirm a part"))
		}
		u.mu.Lock()
		defer u.mu.Unlock()
		u.parts = append(u.parts, minio.CompletePart{PartNumber: number, ETag: etag})
		return nil
	})
}

func contentMD5(content io.Reader) (string, error) {
	sum := md5.New()
	_, err := io.Copy(sum, content)
	return base64.StdEncoding.EncodeToString(sum.Sum(nil)), err
}

func (u *upload) Send(ctx context.Context, part *remote.Part) error {
	if part.Size == 0 {
		return nil
	}
	sum, err := contentMD5(part.From(0))
	if err != nil {
		return err
	}
	return u.addPart(ctx, part.Number, func(c *minio.Core, id string) (string, error) {
		options := minio.PutObjectPartOptions{Md5Base64: sum, DisableContentSha256: true}
		sent, err := c.PutObjectPart(ctx, u.bucket.name, u.key, id, part.Number, part.From(0), part.Size, options)
		return sent.ETag, err
	})
}

// copyFrom has the service copy all parts from another key.
func (u *upload) copyFrom(ctx context.Context, key string) error {
	source, err := u.bucket.head(ctx, key)
	if err != nil {
		return err
	}
	var offsets []int64
	for offset := int64(0); offset < source.Size; offset += copyPartSize {
		offsets = append(offsets, offset)
	}
	err = parallel.ForEach(ctx, maxRequests, offsets, func(ctx context.Context, offset int64) error {
		number, length := int(offset/copyPartSize)+1, min(copyPartSize, source.Size-offset)
		if len(offsets) == 1 {
			length = -1 // S3 refuses a range of a small object
		}
		return u.addPart(ctx, number, func(c *minio.Core, id string) (string, error) {
			copied, err := c.CopyObjectPart(ctx, u.bucket.name, key, u.bucket.name, u.key, id, number, offset, length, nil)
			return copied.ETag, err
		})
	})
	if err != nil || len(offsets) < 2 {
		return err
	}
	// A condition on each request would do, but SeaweedFS fails it for any object that was uploaded in parts.
	after, err := u.bucket.head(ctx, key)
	if err == nil && after.ETag != source.ETag {
		return remote.ErrChanged
	}
	return err
}

// complete makes the object appear. It is not cancelled once begun, so that its outcome is known.
func (u *upload) complete(ctx context.Context, replace bool) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx = context.WithoutCancel(ctx)
	var options minio.PutObjectOptions
	if u.id == "" {
		options = u.options()
	}
	if !replace {
		options.SetMatchETagExcept("*")
	}
	if u.id == "" {
		err = u.bucket.put(ctx, u.key, "", options)
	} else {
		slices.SortFunc(u.parts, func(a, b minio.CompletePart) int { return a.PartNumber - b.PartNumber })
		err = u.bucket.do(ctx, func(c *minio.Core) error {
			_, err := c.CompleteMultipartUpload(ctx, u.bucket.name, u.key, u.id, u.parts, options)
			return err
		})
	}
	if err != nil {
		if info, _ := u.bucket.head(ctx, u.key); info.UserMetadata[tokenKey] != u.token {
			if hasStatus(err, http.StatusPreconditionFailed) {
				return fs.ErrExist
			}
			return err
		}
	}
	u.id = ""
	return nil
}

func (u *upload) abort(ctx context.Context) error {
	if u.id == "" {
		return nil
	}
	err := u.bucket.do(ctx, func(c *minio.Core) error { return c.AbortMultipartUpload(ctx, u.bucket.name, u.key, u.id) })
	if hasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

func (b *bucket) copy(ctx context.Context, from, to string) error {
	u := b.newUpload(to)
	defer u.abort(context.WithoutCancel(ctx))
	if err := u.copyFrom(ctx, from); err != nil {
		return err
	}
	return u.complete(ctx, true)
}
