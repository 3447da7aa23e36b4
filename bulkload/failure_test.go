package bulkload_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gohfile/go-hfile/bulkload"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
)

func TestNoCellIsLeftBehind(t *testing.T) {
	c := put("r", "f", "", "")
	job, dir := start(t, bulkload.Options{})
	ht.Must(t, addTable(t, job, bulkload.TableOptions{}).NewBatch().AddCell(&c))
	_, err := job.Commit()
	ht.WantError(t, err, "not been flushed")
	wantNothingBeside(t, dir)

	job, _ = start(t, bulkload.Options{})
	table := addTable(t, job, bulkload.TableOptions{})
	ht.WantError(t, table.Add(c, kv.Cell{}), "empty")
	if s := commit(t, job); s.Cells != 0 {
		t.Errorf("got %+v", s)
	}
	ht.WantError(t, table.Add(c), "has ended")
}

func TestRefusals(t *testing.T) {
	job, dir := start(t, bulkload.Options{})
	table := addTable(t, job, bulkload.TableOptions{})
	for says, c := range map[string]kv.Cell{"empty": put("", "f", "", ""), "family": put("r", "../f", "", ""), "limit": put(strings.Repeat("r", 1<<15), "f", "", "")} {
		ht.WantError(t, table.Add(c), says)
	}
	w, err := table.NewWriter()
	ht.Must(t, err)
	b, a := put("b", "f", "", ""), put("a", "g", "", "")
	ht.Must(t, w.Append(&b))
	ht.WantError(t, w.Append(&a), "sorts before")
	ht.WantError(t, w.Close(), "sorts before")
	_, err = job.Commit()
	ht.WantError(t, err, "sorts before")
	wantNothingBeside(t, dir)
}

func wantNothingBeside(t *testing.T, dir string) {
	t.Helper()
	if entries, _ := os.ReadDir(filepath.Dir(dir)); len(entries) > 0 {
		t.Fatalf("got %v", entries)
	}
}

// A fullDisk fails after some operations.
type fullDisk struct {
	storage.Sink
	left atomic.Int64
}

type fullFile struct {
	io.WriteCloser
	disk *fullDisk
}

func (d *fullDisk) use() error {
	if d.left.Add(-1) < 0 {
		return syscall.ENOSPC
	}
	return nil
}

func (d *fullDisk) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	if err := d.use(); err != nil {
		return nil, err
	}
	w, err := d.Sink.Create(ctx, name)
	return fullFile{w, d}, err
}

func (f fullFile) Write(b []byte) (int, error) {
	if err := f.disk.use(); err != nil {
		return 0, err
	}
	return f.WriteCloser.Write(b)
}

func (f fullFile) Close() error { return errors.Join(f.WriteCloser.Close(), f.disk.use()) }

func TestNoFailureIsSwallowed(t *testing.T) {
	for operations := int64(0); ; operations++ {
		dir := filepath.Join(t.TempDir(), "out")
		sink, err := storage.LocalPath(dir).CreateDir(t.Context(), false)
		ht.Must(t, err)
		disk := &fullDisk{Sink: sink}
		disk.left.Store(operations)
		job := bulkload.Start(t.Context(), disk, bulkload.Options{})
		table := addTable(t, job, bulkload.TableOptions{Boundaries: [][]byte{[]byte("m")}})
		ht.Must(t, table.Add(put("a", "f", "", ""), put("a", "g", "", ""), put("z", "f", "", "")))
		if _, err = job.Commit(); disk.left.Load() >= 0 {
			ht.Must(t, err)
			return
		}
		ht.WantError(t, err, syscall.ENOSPC.Error())
		wantNothingBeside(t, dir)
	}
}
