package storage_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
)

func startFile(ctx context.Context, t *testing.T, path string, replace bool) storage.PendingFile {
	f, err := storage.LocalPath(path).CreateFile(ctx, replace)
	hfiletest.Must(t, err)
	_, err = f.Write([]byte("new"))
	hfiletest.Must(t, err)
	return f
}

func wantOnly(t *testing.T, path, content string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	hfiletest.Must(t, err)
	if got := hfiletest.ReadFile(t, path); string(got) != content || len(entries) != 1 {
		t.Errorf("got %q and the files %v, want %q alone", got, entries, content)
	}
}

func TestNothingIsReplacedUnlessAsked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	f := startFile(t.Context(), t, path, false)
	hfiletest.Must(t, os.WriteFile(path, []byte("old"), 0o600))
	_, createErr := storage.LocalPath(path).CreateFile(t.Context(), false)
	if err := f.Commit(); !errors.Is(err, fs.ErrExist) || !errors.Is(createErr, fs.ErrExist) {
		t.Errorf("got %v and %v", err, createErr)
	}
	hfiletest.Must(t, startFile(t.Context(), t, path, true).Abort())
	wantOnly(t, path, "old")

	hfiletest.Must(t, startFile(t.Context(), t, path, true).Commit())
	wantOnly(t, path, "new")
	if stat, _ := os.Stat(path); stat.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("a private file was replaced by one of mode %v", stat.Mode())
	}
}

func TestCancellingRemovesTheFile(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	f := startFile(ctx, t, filepath.Join(dir, "out"), false)
	cancel()
	var err error
	for deadline := time.Now().Add(time.Minute); err == nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		_, err = f.Write([]byte("more"))
	}
	commitErr := f.Commit()
	if entries, _ := os.ReadDir(dir); !errors.Is(err, context.Canceled) || commitErr == nil || len(entries) > 0 {
		t.Errorf("got %v, then %v, and the files %v", err, commitErr, entries)
	}
}
