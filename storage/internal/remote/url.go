// Package remote holds what the stores on HDFS and S3 share: URLs, retries, reading by ranges, and
// writing in parts.
package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/storage/internal/storeurl"
)

// A BaseURL is the URL of a store, against which its names are resolved.
type BaseURL struct{ storeurl.URL }

var hostPattern = regexp.MustCompile(`^(([\w.-]+|\[[[:xdigit:]:.]+\])(:\d{1,5})?)?$`)

// ParseURL accepts a URL with one of the schemes. Its errors never repeat the URL, which may hold a secret.
func ParseURL(text string, schemes ...string) (BaseURL, error) {
	url, isURL := storeurl.Parse(text)
	if !isURL || !slices.Contains(schemes, strings.ToLower(url.Scheme)) {
		return BaseURL{}, fmt.Errorf("the URL must start with %s://", strings.Join(schemes, ":// or "))
	}
	if !hostPattern.MatchString(url.Authority) {
		return BaseURL{}, fmt.Errorf("what follows %s:// is not a plain name; credentials belong in the environment, never in a URL", url.Scheme)
	}
	return BaseURL{url}, nil
}

// Join returns the path of a name from the root of the file system or bucket, which itself is "".
func (u BaseURL) Join(name string) string { return path.Join("/", u.Path, name)[1:] }

// Locate returns the URL of a name.
func (u BaseURL) Locate(name string) string {
	if u.Authority != "" && u.Join(name) == "" {
		return u.Origin()
	}
	return u.Origin() + "/" + u.Join(name)
}

// CheckName refuses a name that could lead out of the store.
func CheckName(op, name string) error {
	if !fs.ValidPath(name) {
		return &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	return nil
}

// Describe adds the operation and the name's URL to an error, if there is one.
func (u BaseURL) Describe(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: u.Locate(name), Err: err}
}

// ErrRoot refuses to remove or replace a whole file system or bucket.
var ErrRoot = errors.New("it is the root; name a directory inside it")
