package bulkload_test

import (
	"errors"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/testutil/fakeroot"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

func TestRewriteWithZeroOptionsKeepsEncryption(t *testing.T) {
	root, key := t.TempDir(), block.MasterKey("0123456789abcdef")
	region := fakeroot.NewRegion(root, nil, nil)
	_, err := region.AddFile("f", hfile.WriterOptions{MasterKey: key}, fakeroot.Each(ht.ParseCells(t, []byte("r\tf\tq\t1\tPut\tv\n"))))
	ht.Must(t, err)
	ht.Must(t, fakeroot.WriteSnapshot(root, "s", fakeroot.Families{"f": nil}, region))
	source, err := table.NewRoot(storage.Local(root), table.Options{Reader: hfile.ReaderOptions{MasterKey: key}}).Snapshot(t.Context(), "s")
	ht.Must(t, err)
	job, _ := start(t, bulkload.Options{})
	_, err = addTable(t, job, bulkload.TableOptions{}).Rewrite(source, table.CompactOptions{})
	if !errors.Is(err, bulkload.ErrWouldDecrypt) {
		t.Errorf("got %v", err)
	}
}

func TestJobReplacesNoForeignDirectory(t *testing.T) {
	dir := storage.LocalPath(t.TempDir())
	files := storetest.Files{"_SUCCESS": "", "part-0": "precious"}
	storetest.Put(t, dir, files)
	sink, err := dir.CreateDir(t.Context(), true)
	ht.Must(t, err)
	_, err = bulkload.Start(t.Context(), sink, bulkload.Options{}).Commit()
	storetest.WantIs(t, err, bulkload.ErrForeignFile)
	storetest.Want(t, dir, files)
}
