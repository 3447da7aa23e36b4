package hfiletest

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A BulkFile is one file of a directory for the bulk loader.
type BulkFile struct {
	Reader *hfile.Reader
	Cells  []kv.Cell
}

// ReadBulkDir reads DIR/FAMILY/FILE, by family and first row. Each file must have cells of its family.
func ReadBulkDir(t testing.TB, dir string, o hfile.ReaderOptions) (files []BulkFile) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	Must(t, err)
	for _, path := range paths {
		f := BulkFile{Reader: Open(t, ReadFile(t, path), o)}
		f.Cells, err = Read(f.Reader)
		Must(t, err)
		if len(f.Cells) == 0 || string(f.Cells[0].Family) != filepath.Base(filepath.Dir(path)) {
			t.Fatalf("%s has no cells of its family", path)
		}
		files = append(files, f)
	}
	slices.SortFunc(files, func(a, b BulkFile) int {
		return cmp.Or(bytes.Compare(a.Cells[0].Family, b.Cells[0].Family), bytes.Compare(a.Cells[0].Row, b.Cells[0].Row))
	})
	return files
}

// BulkCells joins the cells of files.
func BulkCells(files []BulkFile) (cells []kv.Cell) {
	for _, f := range files {
		cells = append(cells, f.Cells...)
	}
	return cells
}
