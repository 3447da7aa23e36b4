package resolve_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage/resolve"
	"github.com/gohfile/go-hfile/storage/s3"
)

// newResolver returns a Resolver for tests that send no request.
func newResolver(t *testing.T) *resolve.Resolver {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "absent"))
	r := &resolve.Resolver{S3: s3.Options{Endpoint: "http://127.0.0.1:1", AccessKeyID: "id", SecretAccessKey: "secret"}}
	t.Cleanup(func() { ht.Must(t, r.Close()) })
	return r
}

func TestResolveKeepsPathsLiteral(t *testing.T) {
	r := newResolver(t)
	for location, expected := range map[string]string{
		"/data/a%20b":                "/data/a%20b",
		"file:/data/x":               "/data/x",
		"file:///data/x":             "/data/x",
		"/data/s3://x":               "/data/s3:/x",
		"s3://bucket":                "s3://bucket",
		"S3A://bucket//a/../b%20?#/": "S3A://bucket/b%20?#",
	} {
		path, err := r.Resolve(t.Context(), location)
		ht.Must(t, err)
		if path.String() != expected {
			t.Errorf("%s: got %v, expected %s", location, path, expected)
		}
	}
}

func TestResolveOpensEachStoreOnce(t *testing.T) {
	r := newResolver(t)
	var stores []any
	for _, location := range []string{"s3://one/a", "s3://one/b", "s3://two/a"} {
		path, err := r.Resolve(t.Context(), location)
		ht.Must(t, err)
		stores = append(stores, path.Store)
	}
	if stores[0] != stores[1] || stores[0] == stores[2] {
		t.Errorf("got the stores %p, %p and %p, expected one for each bucket", stores...)
	}
}

func TestResolveRefusesInvalidURLsWithoutShowingCredentials(t *testing.T) {
	r := newResolver(t)
	for _, location := range []string{"gs://bucket/x", "s3a://KEY:SECRET@bucket/x", "s3://KEY:SEC/RET@bucket/x", "hdfs://KEY@127.0.0.1:1/x"} {
		_, err := r.Resolve(t.Context(), location)
		if !errors.Is(err, resolve.ErrInvalidURL) || strings.Contains(err.Error(), "KEY:") || strings.Contains(err.Error(), "KEY@") {
			t.Errorf("%s: got %v", location, err)
		}
	}
}

func TestAbsoluteURL(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for location, expected := range map[string]string{
		"out/": "file://" + dir + "/out", "file:/x": "file:///x", "s3://bucket": "s3://bucket/", "hdfs:///a//b/": "hdfs:///a/b",
	} {
		if got := resolve.AbsoluteURL(location); got != expected {
			t.Errorf("%s: got %s, expected %s", location, got, expected)
		}
	}
}
