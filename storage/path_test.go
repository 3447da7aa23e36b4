package storage_test

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
)

func TestLocalPathsMeanWhatTheyDoToTheSystem(t *testing.T) {
	dir := t.TempDir()
	ht.Must(t, os.MkdirAll(filepath.Join(dir, "a", "b"), 0o777))
	t.Chdir(filepath.Join(dir, "a"))
	paths := []string{"plain", "./dot", "../up", "b//twice", "b/../../a/b/round", filepath.Join(dir, "absolute"), "new/folders/file"}
	if runtime.GOOS == "linux" {
		ht.Must(t, os.Symlink(filepath.Join(dir, "a", "b"), filepath.Join(dir, "link")))
		paths = append(paths, "../link/../past-a-link", "Latin-1 \xE9")
	}
	for _, path := range paths {
		p := storage.LocalPath(path)
		ht.Must(t, p.WriteFile(t.Context(), false, func(w io.Writer) error {
			_, err := io.WriteString(w, path)
			return err
		}))
		ht.WantBytes(t, ht.ReadFile(t, path), []byte(path))
		ht.Must(t, p.RemoveAll(t.Context()))
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%q is still there", path)
		}
	}
}

// A plainStore hides that a Store is local.
type plainStore struct{ storage.Store }

func TestStreamsReadWholeFilesOrFail(t *testing.T) {
	dir := t.TempDir()
	p := storage.Path{Store: plainStore{storage.Local(dir)}, Name: "file"}
	for _, size := range []int{0, 1, 5<<20 + 1} {
		want := ht.RandomBytes(ht.Random(size), size)
		ht.Must(t, os.WriteFile(filepath.Join(dir, "file"), want, 0o600))
		whole, err := p.OpenStream(t.Context())
		ht.Must(t, err)
		cut, err := p.OpenStream(t.Context())
		ht.Must(t, err)
		got, err := io.ReadAll(whole)
		ht.Must(t, err)
		ht.WantBytes(t, got, want)
		if ht.Must(t, os.Truncate(filepath.Join(dir, "file"), 0)); size > 0 {
			_, err = io.ReadAll(cut)
			ht.WantError(t, err, "file", "shorter")
		}
		ht.Must(t, whole.Close())
		ht.Must(t, cut.Close())
	}
}
