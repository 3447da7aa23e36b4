// Package storetest holds a storage.Store to its contract.
package storetest

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
)

// Check runs each test in a new directory below top.
func Check(t *testing.T, top storage.Path) {
	for name, check := range map[string]func(*testing.T, storage.Path){
		"names": checkNames, "missing": checkMissing, "ranges": checkRanges, "remove": checkRemove,
		"file": checkFile, "taken": checkTakenMeanwhile, "cancelled": checkCancelled,
		"sink": checkSink, "refusals": checkSinkRefusals, "adopt": checkAdopt, "many": checkManyOpenFiles,
		"lock": checkLock, "root": checkOutsideRoot,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, top.Join(name))
		})
	}
}

// Files are contents by name.
type Files map[string]string

// Noise returns bytes that differ from place to place, and from those of another length.
func Noise(length int) string {
	b := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{byte(length), byte(length >> 8), byte(length >> 16)}).Read(b) // which never fails
	return string(b)
}

// Put writes files below a directory, or over those that are there.
func Put(t *testing.T, dir storage.Path, files Files) {
	t.Helper()
	for name, content := range files {
		ht.Must(t, startFile(t.Context(), t, dir.Join(name), content, true).Commit())
	}
}

func startFile(ctx context.Context, t *testing.T, p storage.Path, content string, replace bool) storage.PendingFile {
	t.Helper()
	file, err := p.CreateFile(ctx, replace)
	ht.Must(t, err)
	_, err = file.Write([]byte(content))
	ht.Must(t, err)
	return file
}

// Fill returns a Sink with files, which is yet to be committed.
func Fill(t *testing.T, dir storage.Path, files Files, replace bool) storage.Sink {
	t.Helper()
	sink, err := dir.CreateDir(t.Context(), replace)
	ht.Must(t, err)
	for name, content := range files {
		w, err := sink.Create(t.Context(), name)
		ht.Must(t, err)
		_, err = w.Write([]byte(content))
		ht.Must(t, errors.Join(err, w.Close()))
	}
	return sink
}

// Read returns all files below a directory. Unfinished output is there too, even if it is an empty directory.
func Read(t *testing.T, dir storage.Path) Files {
	t.Helper()
	entries, err := dir.List(t.Context())
	if !errors.Is(err, fs.ErrNotExist) {
		ht.Must(t, err)
	}
	files := Files{}
	for _, e := range entries {
		if e.IsDir && !storage.IsPending(e.Name) {
			for name, content := range Read(t, dir.Join(e.Name)) {
				files[path.Join(e.Name, name)] = content
			}
		} else if files[e.Name] = "(unfinished)"; !e.IsDir {
			content, err := storage.ReadFile(t.Context(), dir.Store, dir.Join(e.Name).Name, e.Size)
			ht.Must(t, err)
			files[e.Name] = string(content)
		}
	}
	return files
}

// Want requires a directory to hold these files and no others.
func Want(t *testing.T, dir storage.Path, want Files) {
	t.Helper()
	if got := Read(t, dir); !maps.Equal(got, want) {
		t.Errorf("%s holds %.40q, want %.40q", dir, got, want)
	}
}

// WantIs requires an error that matches target.
func WantIs(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got the error %v, want %v", err, target)
	}
}
