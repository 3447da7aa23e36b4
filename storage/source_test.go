package storage_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
)

func TestSources(t *testing.T) {
	files := fstest.MapFS{"d/b": {Data: []byte("0123456789")}, "d/a/empty": {}}
	dir := t.TempDir()
	ht.Must(t, os.CopyFS(dir, files))
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	ht.Must(t, errors.Join(w.AddFS(files), w.Close()))
	zipped, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	ht.Must(t, err)

	checkSource(t, storage.Local(dir), filepath.Join(dir, "d", "c"))
	checkSource(t, storage.FromFS(files, "mem:/"), "mem:/d/c")
	checkSource(t, storage.FromFS(zipped, "a.zip"), "a.zip/d/c")
}

func checkSource(t *testing.T, s storage.Source, missing string) {
	ctx := t.Context()
	entries, err := s.List(ctx, "d")
	ht.Must(t, err)
	entry, err := s.Stat(ctx, "d/b")
	ht.Must(t, err)
	if want := []storage.Entry{{Name: "a", IsDir: true}, {Name: "b", Size: 10}}; !slices.Equal(entries, want) || entry != want[1] {
		t.Errorf("got %v and %v", entries, entry)
	}

	f, err := s.Open(ctx, "d/b")
	ht.Must(t, err)
	for _, offset := range []int64{5, 1, 8, 0, 12} {
		buf, want := make([]byte, 3), "0123456789"[min(offset, 10):min(offset+3, 10)]
		if n, err := f.ReadAt(buf, offset); string(buf[:n]) != want || (err != nil) != (n < 3) || n == 2 && !errors.Is(err, io.EOF) {
			t.Errorf("at %d got %q and %v", offset, buf[:n], err)
		}
	}
	ht.Must(t, f.Close())
	if _, err := storage.ReadFile(ctx, s, "d/b", 9); !errors.Is(err, storage.ErrTooLarge) {
		t.Errorf("got %v past the limit", err)
	}
	_, err = s.Open(ctx, "d")
	ht.WantError(t, err, "it is a directory")

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	for _, call := range []func(context.Context, string) error{
		func(ctx context.Context, name string) (err error) { _, err = s.List(ctx, name); return err },
		func(ctx context.Context, name string) (err error) { _, err = s.Stat(ctx, name); return err },
		func(ctx context.Context, name string) (err error) { _, err = s.Open(ctx, name); return err },
	} {
		ht.WantError(t, call(ctx, "d/c"), missing)
		if !errors.Is(call(ctx, "d/c"), fs.ErrNotExist) || !errors.Is(call(ctx, "d/../d"), fs.ErrInvalid) || !errors.Is(call(cancelled, "d"), context.Canceled) {
			t.Errorf("%s: a failure has the wrong cause", s.Locate("."))
		}
	}
}

func TestDanglingLinkIsNoAbsentDirectory(t *testing.T) {
	s := storage.FromFS(fstest.MapFS{"d": {Mode: fs.ModeSymlink, Data: []byte("gone")}}, "")
	_, err := s.List(t.Context(), "d")
	if ht.WantError(t, err, "link to gone"); errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v matches fs.ErrNotExist", err)
	}
}
