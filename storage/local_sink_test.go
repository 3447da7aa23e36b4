package storage_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
)

func filledSink(t *testing.T, dir, content string, replace bool) storage.Sink {
	sink, err := storage.LocalPath(dir).CreateDir(t.Context(), replace)
	ht.Must(t, err)
	w, err := sink.Create(t.Context(), "f/file")
	ht.Must(t, err)
	_, err = io.WriteString(w, content)
	ht.Must(t, errors.Join(err, w.Close()))
	return sink
}

func wantOnlyOutput(t *testing.T, dir, content string) {
	t.Helper()
	ht.WantBytes(t, ht.ReadFile(t, filepath.Join(dir, "f", "file")), []byte(content))
	if entries, _ := os.ReadDir(filepath.Dir(dir)); len(entries) != 1 {
		t.Errorf("got %v beside the output", entries)
	}
}

func TestSinkReplacesOnlyOnCommit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	first := filledSink(t, dir, "first", false)
	if _, err := os.Stat(dir); err == nil {
		t.Error("the directory is there before Commit")
	}
	ht.Must(t, first.Commit(t.Context()))
	if _, err := storage.LocalPath(dir).CreateDir(t.Context(), false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	ht.Must(t, filledSink(t, dir, "aborted", true).Abort())
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	ht.WantError(t, filledSink(t, dir, "cancelled", true).Commit(cancelled), "canceled")
	unclosed := filledSink(t, dir, "unclosed", true)
	w, err := unclosed.Create(t.Context(), "f/other")
	ht.Must(t, err)
	ht.WantError(t, unclosed.Commit(t.Context()), "not been closed")
	ht.Must(t, w.Close())
	wantOnlyOutput(t, dir, "first")
	ht.Must(t, filledSink(t, dir, "second", true).Commit(t.Context()))
	wantOnlyOutput(t, dir, "second")
}

func TestSinkTakesAnEmptyDirectoryButNoOther(t *testing.T) {
	dir := t.TempDir()
	ht.Must(t, filledSink(t, dir, "content", false).Commit(t.Context()))
	wantOnlyOutput(t, dir, "content")
	_, err := storage.LocalPath(filepath.Join(dir, "f")).CreateDir(t.Context(), true)
	ht.WantError(t, err, "not empty, nor earlier output")
	_, err = storage.LocalPath(filepath.Join(dir, "f", "file")).CreateDir(t.Context(), true)
	ht.WantError(t, err, "not a directory")
}
