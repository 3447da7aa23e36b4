package fuzz

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/gohfile/go-hfile/export"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
)

// FuzzExportState requires that no change to the state of a folder makes a resumed export give other cells.
func FuzzExportState(f *testing.F) {
	tb, dir := twoRegions(f), f.TempDir()
	resume := func(t testing.TB) error {
		folder, err := export.OpenFolder(t.Context(), storage.LocalPath(dir), tb, scan.Scan{}, export.FolderOptions{Resume: true})
		if err != nil {
			return err
		}
		return errors.Join(folder.Run(), folder.Close())
	}
	ht.Must(f, resume(f))
	statePath := filepath.Join(dir, "_export")
	state := ht.ReadFile(f, statePath)
	f.Add(state)
	f.Add(bytes.Replace(state, []byte(`"start":"m"`), []byte(`"start":"y"`), 1))
	f.Add(append(bytes.Clone(state[:bytes.LastIndex(state, []byte(",{"))]), state[bytes.LastIndex(state, []byte("]")):]...))
	f.Fuzz(func(t *testing.T, state []byte) {
		ht.Must(t, errors.Join(os.WriteFile(statePath, state, 0o600), os.RemoveAll(filepath.Join(dir, "part-00001.cells"))))
		if resume(t) != nil {
			return
		}
		parts, err := filepath.Glob(filepath.Join(dir, "part-*"))
		ht.Must(t, err)
		var text []byte
		for _, part := range parts {
			text = append(text, ht.ReadFile(t, part)...)
		}
		ht.WantCells(t, ht.ParseCells(t, text), rowCells("abcxy"))
	})
}
