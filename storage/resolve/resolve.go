// Package resolve turns a local path, or the URL of any supported store, into a storage.Path. It links the HDFS
// and S3 clients; a program that needs only one store can import that store's package.
package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/hdfs"
	"github.com/gohfile/go-hfile/storage/internal/storeurl"
	"github.com/gohfile/go-hfile/storage/s3"
)

// ErrInvalidURL means that a URL has an unsupported scheme, or contains credentials.
var ErrInvalidURL = errors.New("invalid URL")

type remoteStore interface {
	storage.Store
	io.Closer
}

// A Resolver opens each bucket or HDFS file system once, and keeps it open until Close. The zero Resolver takes
// its configuration from the environment. It is safe for concurrent use.
type Resolver struct {
	HDFS hdfs.Options
	S3   s3.Options

	mu     sync.Mutex
	stores map[string]remoteStore // by scheme://authority
}

// Resolve returns the Path of location, which is a local path or a URL with the scheme file, hdfs, s3 or s3a.
// The path need not exist.
func (r *Resolver) Resolve(ctx context.Context, location string) (storage.Path, error) {
	location = trimFileScheme(location)
	url, isURL := storeurl.Parse(location)
	if !isURL {
		return storage.LocalPath(location), nil
	}
	if redacted := Redact(location); redacted != location {
		return storage.Path{}, fmt.Errorf("%w: %s contains credentials, which other users of this machine can see; "+
			"set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or HADOOP_USER_NAME", ErrInvalidURL, redacted)
	}
	store, err := r.getStore(ctx, url)
	if err != nil {
		return storage.Path{}, err
	}
	return storage.Path{Store: store, Name: cmp.Or(url.Path, ".")}, nil
}

func (r *Resolver) getStore(ctx context.Context, url storeurl.URL) (remoteStore, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if store, isOpen := r.stores[url.Origin()]; isOpen {
		return store, nil
	}
	store, err := r.openStore(ctx, url)
	if err != nil {
		return nil, err
	}
	if r.stores == nil {
		r.stores = map[string]remoteStore{}
	}
	r.stores[url.Origin()] = store
	return store, nil
}

func (r *Resolver) openStore(ctx context.Context, url storeurl.URL) (remoteStore, error) {
	switch strings.ToLower(url.Scheme) {
	case "hdfs":
		return hdfs.New(ctx, url.Origin(), r.HDFS)
	case "s3", "s3a":
		return s3.New(ctx, url.Origin(), r.S3)
	default:
		return nil, fmt.Errorf("%w: the scheme %s:// is not supported; expected a local path, hdfs://, s3:// or s3a://", ErrInvalidURL, url.Scheme)
	}
}

// Close closes the remote stores, which also ends the reads of their open files. It may be called more than once.
func (r *Resolver) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var errs []error
	for _, store := range r.stores {
		errs = append(errs, store.Close())
	}
	return errors.Join(errs...)
}

// credentialsPattern matches the start of a URL up to the end of its user information. A secret key may contain
// slashes.
var credentialsPattern = regexp.MustCompile(`(?i)\b(s3[an]?://)[^/\s:]*:\S*@|\b((?:s3[an]?|hdfs)://)[^/\s]*@`)

// Redact replaces the credentials of each S3 or HDFS URL in text with "...".
func Redact(text string) string { return credentialsPattern.ReplaceAllString(text, "$1$2...@") }

// AbsoluteURL returns location as a URL that does not depend on the working directory.
func AbsoluteURL(location string) string {
	location = trimFileScheme(location)
	if url, isURL := storeurl.Parse(location); isURL {
		return url.Origin() + "/" + url.Path
	}
	if absolute, err := filepath.Abs(location); err == nil {
		location = absolute
	}
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(location), "/")
}

// trimFileScheme turns Hadoop's file:/PATH and file:///PATH into a local path.
func trimFileScheme(location string) string {
	rest, found := strings.CutPrefix(location, "file:/")
	if !found {
		return location
	}
	rest = strings.TrimPrefix(rest, "//")
	if filepath.VolumeName(rest) != "" {
		return rest
	}
	return "/" + rest
}
