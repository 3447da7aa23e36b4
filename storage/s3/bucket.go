package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

// A bucket makes requests by key, and repeats those that fail for a passing reason.
type bucket struct {
	name        string
	endpoint    *url.URL
	credentials *credentials.Credentials
	transport   *http.Transport
	retrier     remote.Retrier
	client      atomic.Pointer[regionalClient]
}

type regionalClient struct {
	*minio.Core
	region string
}

func newBucket(ctx context.Context, name string, o Options) (*bucket, error) {
	if s3utils.CheckValidBucketName(name) != nil || strings.Contains(name, ":") {
		return nil, errors.New("the URL does not start with a valid name for a bucket")
	}
	config, err := loadConfig(o)
	if err != nil {
		return nil, err
	}
	b := &bucket{name: name, retrier: remote.Retrier{For: o.RetryFor}}
	if b.endpoint, err = config.endpoint(); err != nil {
		return nil, err
	}
	if b.transport, err = config.transport(); err != nil {
		return nil, err
	}
	if b.credentials, err = config.credentials(ctx, b.transport); err != nil {
		return nil, err
	}
	return b, b.useRegion(cmp.Or(config.region(), s3utils.GetRegionFromURL(*b.endpoint), "us-east-1"))
}

func (b *bucket) useRegion(region string) error {
	core, err := minio.NewCore(b.endpoint.Host, &minio.Options{
		Creds: b.credentials, Secure: b.endpoint.Scheme == "https", Transport: b.transport, Region: region, MaxRetries: 1,
	})
	if err == nil {
		core.SetS3EnableDualstack(false)
		b.client.Store(&regionalClient{core, region})
	}
	return err
}

// try makes one request. If the answer puts the bucket in another region, the next one goes there.
func (b *bucket) try(request func(*minio.Core) error) error {
	client := b.client.Load()
	err := request(client.Core)
	answer, answered := errors.AsType[minio.ErrorResponse](err)
	if !answered {
		return classifyUnanswered(err)
	}
	err = refusal{answer}
	switch status := answer.StatusCode; {
	case answer.Region != "" && answer.Region != client.region && status >= 300 && status <= http.StatusBadRequest:
		return cmp.Or(b.useRegion(answer.Region), remote.Transient(err))
	case status >= 500 && status != http.StatusNotImplemented, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout,
		slices.Contains([]string{"InternalError", "SlowDown", "RequestTimeout", "IncompleteBody", "BadDigest", "ConditionalRequestConflict"}, answer.Code):
		return remote.Transient(err)
	}
	return err
}

// A fatal error is one of a request's own making, which another attempt would meet again.
type fatal struct{ error }

func classifyUnanswered(err error) error {
	if f, ok := errors.AsType[fatal](err); ok || err == nil {
		return f.error
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound || untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return remote.Transient(err)
}

func (b *bucket) do(ctx context.Context, request func(*minio.Core) error) error {
	return b.retrier.Do(ctx, func() error { return b.try(request) })
}

// A refusal is an error that the service answered with.
type refusal struct{ minio.ErrorResponse }

func (r refusal) Error() string {
	return fmt.Sprintf("S3 answered %d %.60q: %.200q", r.StatusCode, r.Code, r.Message)
}

func (r refusal) Is(target error) bool {
	return target == fs.ErrNotExist && r.Code == minio.NoSuchKey || target == fs.ErrPermission && r.StatusCode == http.StatusForbidden
}

func hasStatus(err error, status int) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.StatusCode == status
}

func (b *bucket) head(ctx context.Context, key string) (info minio.ObjectInfo, err error) {
	err = b.do(ctx, func(c *minio.Core) (err error) {
		info, err = c.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
		return err
	})
	return info, err
}

// list returns sizes by key, from all pages; with o.MaxKeys it stops at that many.
func (b *bucket) list(ctx context.Context, o minio.ListObjectsOptions) (map[string]int64, error) {
	sizes := map[string]int64{}
	o.FetchOwner = new(false)
	err := b.retrier.Do(ctx, func() error {
		before := len(sizes)
		err := b.try(func(c *minio.Core) error {
			for object := range c.ListObjectsIter(ctx, b.name, o) {
				if object.Err != nil {
					return object.Err
				}
				sizes[object.Key], o.StartAfter = object.Size, max(o.StartAfter, object.Key)
				if len(sizes) == o.MaxKeys {
					break
				}
			}
			return ctx.Err() // at which the listing just ends
		})
		if len(sizes) > before {
			return remote.Advanced(err)
		}
		return err
	})
	return sizes, err
}

func (b *bucket) put(ctx context.Context, key, content string, o minio.PutObjectOptions) error {
	o.DisableContentSha256 = true
	sum, _ := contentMD5(strings.NewReader(content)) // which cannot fail
	return b.do(ctx, func(c *minio.Core) error {
		_, err := c.PutObject(ctx, b.name, key, strings.NewReader(content), int64(len(content)), sum, "", o)
		return err
	})
}

// remove sends a request for each key, since not every service has the call for many.
func (b *bucket) remove(ctx context.Context, keys ...string) error {
	return parallel.ForEach(ctx, maxRequests, keys, func(ctx context.Context, key string) error {
		err := b.do(ctx, func(c *minio.Core) error {
			// If it were cancelled, it might still take effect after the key had been restored.
			return c.RemoveObject(context.WithoutCancel(ctx), b.name, key, minio.RemoveObjectOptions{})
		})
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// removeTree removes keys, and then the directories that lead to them from prefix, which services that
// have real directories would go on listing.
func (b *bucket) removeTree(ctx context.Context, prefix string, keys []string) error {
	byDepth := map[int][]string{}
	for _, key := range keys {
		for dir := path.Dir(key) + "/"; strings.HasPrefix(dir, prefix); dir = path.Dir(dir[:len(dir)-1]) + "/" {
			depth := strings.Count(dir, "/")
			byDepth[depth] = append(byDepth[depth], dir)
		}
	}
	err := b.remove(ctx, keys...)
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(byDepth))) {
		if err == nil {
			err = b.remove(ctx, slices.Compact(slices.Sorted(slices.Values(byDepth[depth])))...)
		}
	}
	return err
}
