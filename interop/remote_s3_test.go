//go:build interop

package interop

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/servers"
	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/s3"
)

func startS3(t *testing.T) *servers.S3 {
	dir, err := os.MkdirTemp("", "s3") //nolint:usetesting // a test's own directory is too long a path for a socket
	ht.Must(t, err)
	t.Cleanup(func() { ht.Must(t, os.RemoveAll(dir)) })
	server, err := servers.StartS3(context.WithoutCancel(t.Context()), dir)
	ht.Must(t, err)
	t.Cleanup(server.Stop)
	return server
}

func connectS3(t *testing.T, url, endpoint, secret string) storage.Path {
	store, err := s3.New(t.Context(), url, s3.Options{Endpoint: endpoint, Region: "us-east-1", AccessKeyID: servers.AccessKeyID, SecretAccessKey: secret})
	ht.Must(t, err)
	return topOf(t, store)
}

func s3Remote(t *testing.T, server *servers.S3) remote {
	for _, setting := range server.Env(server.ProxyEndpoint) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	return remote{connectS3(t, server.URL, server.ProxyEndpoint, servers.SecretAccessKey), server.Proxy, server.Upload}
}

func TestS3(t *testing.T) {
	server := startS3(t)
	r := s3Remote(t, server)
	r.check(t)

	t.Run("denied", func(t *testing.T) { wantDenied(t, connectS3(t, server.URL, server.Endpoint, "wrong").Join("ready")) })
	t.Run("no bucket", func(t *testing.T) {
		_, err := connectS3(t, "s3a://other/path", server.Endpoint, servers.SecretAccessKey).Stat(t.Context())
		ht.WantError(t, err, "s3a://other/path", "NoSuchBucket")
	})
	t.Run("empty directory", func(t *testing.T) {
		ht.Must(t, server.Upload(t.Context(), t.TempDir(), "marked/empty"))
		if entries, err := r.top.Join("marked/empty").List(t.Context()); err != nil || len(entries) > 0 {
			t.Errorf("got %v and %v for a directory with only a marker", entries, err)
		}
		ht.Must(t, storetest.Fill(t, r.top.Join("marked/empty"), storetest.Files{"a": "1"}, false).Commit(t.Context()))
		storetest.Want(t, r.top.Join("marked"), storetest.Files{"empty/a": "1", "empty/_SUCCESS": ""})
	})

	file := func(seed int) string {
		return string(ht.Write(t, ht.RandomCells(ht.Random(seed), 3, false), hfile.WriterOptions{}))
	}
	faults := &storetest.CommitFaults{
		Dir: r.top, Old: storetest.Files{"f/a": file(1), "f/b": file(2)}, New: storetest.Files{"f/a": file(3), "g/c": file(4), "g/d": file(5)},
		SetFault: func(shouldFail func() bool) {
			r.proxy.Set(servers.Faults{Deny: func(method, _ string) bool {
				return shouldFail != nil && method != http.MethodGet && method != http.MethodHead && shouldFail()
			}})
		},
	}
	t.Run("failed commits", func(t *testing.T) {
		faults.CheckRollback(t)
		for upload := range server.Client.ListIncompleteUploads(t.Context(), servers.Bucket, "failed/", true) {
			t.Errorf("an upload of %s is left: %v", upload.Key, upload.Err)
		}
	})
	t.Run("killed commits", func(t *testing.T) {
		var dirs []string
		for _, content := range faults.CheckKills(t) {
			dirs = append(dirs, writeLocally(t, content))
		}
		got := hbase(t, "LoaderQueue", append(dirs, writeLocally(t, faults.New))...)
		if expected := strings.Repeat("fails\n", len(dirs)) + "3\n"; got != expected {
			t.Errorf("the bulk loader said %q of %d partial directories and a whole one", got, len(dirs))
		}
	})
}
