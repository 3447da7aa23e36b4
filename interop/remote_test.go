//go:build interop

package interop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/testutil/fakeroot"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/internal/testutil/servers"
	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// A remote is a server, and a store that reaches it through its proxy. So does the command, by the test's environment.
type remote struct {
	top    storage.Path
	proxy  *servers.Proxy
	upload func(ctx context.Context, local, name string) error
}

func topOf(t *testing.T, store interface {
	storage.Store
	Close() error
}) storage.Path {
	t.Cleanup(func() { ht.Must(t, store.Close()) })
	return storage.Path{Store: store, Name: "."}
}

// withAndWithoutFaults runs a check twice, each time with a directory of its own.
func (r remote) withAndWithoutFaults(t *testing.T, name string, rate float64, check func(*testing.T, storage.Path)) {
	defer r.proxy.Set(servers.Faults{})
	t.Run(name, func(t *testing.T) { check(t, r.top.Join(name)) })
	t.Run(name+" under faults", func(t *testing.T) {
		r.proxy.Set(servers.Faults{Rate: rate})
		t.Cleanup(func() {
			if counts := r.proxy.Counts(); counts.Faults == 0 {
				t.Errorf("none of %d requests met a fault", counts.Requests)
			}
		})
		check(t, r.top.Join(name+"-faults"))
	})
}

func checkRemoteTables(t *testing.T, dir string) {
	check := func(t *testing.T, r remote) {
		ht.Must(t, r.upload(t.Context(), filepath.Join(dir, "root"), "hbase"))
		r.withAndWithoutFaults(t, "cases", 0.05, func(t *testing.T, _ storage.Path) {
			scantest.CheckDigests(t, dir, r.top.Join("hbase").Source(), 30)
		})
	}
	warming := startS3(t)
	t.Run("HDFS", func(t *testing.T) { check(t, hdfsRemote(t, startHDFS(t))) })
	t.Run("S3", func(t *testing.T) { check(t, s3Remote(t, warming)) })
}

// check runs what holds for both stores.
func (r remote) check(t *testing.T) {
	program := binary(t)
	r.withAndWithoutFaults(t, "contract", 0.05, storetest.Check)
	r.withAndWithoutFaults(t, "import", 0.1, func(t *testing.T, dir storage.Path) { r.checkImport(t, program, dir) })
	t.Run("counts", r.checkCounts)
	t.Run("Spark", func(t *testing.T) { checkSparkSteps(t, r, program) })
	t.Run("gone", func(t *testing.T) {
		storetest.WantIs(t, readAfter(t, r.top.Join("gone"), func(p storage.Path) { ht.Must(t, p.RemoveAll(t.Context())) }), fs.ErrNotExist)
	})
	t.Run("changed", func(t *testing.T) { checkChanged(t, r.top.Join("changed")) })
}

func (r remote) checkImport(t *testing.T, program string, dir storage.Path) {
	input, splits, out := filepath.Join(t.TempDir(), "input.csv"), filepath.Join(t.TempDir(), "splits.txt"), dir.Join("out")
	want := shuffledCSV(t, input)
	ht.Must(t, r.upload(t.Context(), input, dir.Join("input.csv").Name))
	output(t, program, "import", dir.Join("input.csv").String(), "--row-key=id", "--timestamp-column=at", "--regions=5", "-o", out.String(), "--save-splits", splits)
	output(t, program, "verify", out.String(), "--splits", splits)
	cells := ht.BulkCells(ht.ReadBulkDir(t, writeLocally(t, storetest.Read(t, out)), hfile.ReaderOptions{}))
	ht.Sort(cells)
	ht.WantBytes(t, scanText(t, cells), []byte(want))
}

func scanText(t *testing.T, cells []kv.Cell) []byte {
	var text bytes.Buffer
	w := celltext.NewWriter(&text, false)
	for i := range cells {
		ht.Must(t, w.Write(&cells[i]))
	}
	ht.Must(t, w.Flush())
	return text.Bytes()
}

func writeLocally(t *testing.T, files storetest.Files) string {
	dir := t.TempDir()
	storetest.Put(t, storage.LocalPath(dir), files)
	return dir
}

// checkCounts uses a file whose root index is larger than the tail that a reader asks for.
func (r remote) checkCounts(t *testing.T) {
	const rows = 30_000
	cell := func(i int) kv.Cell {
		key := kv.Key{Row: fmt.Appendf(nil, "%040d", i), Family: []byte("f"), Type: kv.Put}
		return kv.Cell{Key: key, Value: bytes.Repeat([]byte{byte(i)}, 1000)}
	}
	root := t.TempDir()
	region := fakeroot.NewRegion(root, nil, nil)
	local, err := region.AddFile("f", hfile.WriterOptions{BlockSize: 32 << 10}, func(yield func(*kv.Cell) bool) {
		for i := 0; i < rows && yield(new(cell(i))); {
			i++
		}
	})
	ht.Must(t, err)
	ht.Must(t, fakeroot.WriteSnapshot(root, "snap", fakeroot.Families{"f": nil}, region))
	ht.Must(t, r.upload(t.Context(), root, "counts"))
	p := r.top.Join("counts", strings.TrimPrefix(local, root))

	r.proxy.Set(servers.Faults{})
	if _, err = p.Stat(t.Context()); err != nil || r.proxy.Counts().Requests != 1 {
		t.Errorf("Stat gave %v after %+v, want one request", err, r.proxy.Counts())
	}
	r.proxy.Set(servers.Faults{})
	file, err := p.Open(t.Context())
	ht.Must(t, err)
	defer file.Close()
	reader, err := hfile.NewReader(file, file.Size(), hfile.ReaderOptions{})
	ht.Must(t, err)
	if metadata := file.Size() - reader.Trailer().LoadOnOpenOffset; r.proxy.Counts().Requests > 2 || metadata <= 32<<10 {
		t.Errorf("opening a file with %d bytes of metadata took %+v, want at most two requests", metadata, r.proxy.Counts())
	}

	r.proxy.Set(servers.Faults{})
	tab, err := table.NewRoot(r.top.Join("counts").Source(), table.Options{}).Snapshot(t.Context(), "snap")
	ht.Must(t, err)
	var want []kv.Cell
	for i := range 100 {
		want = append(want, cell(rows/2+i))
	}
	ht.WantBytes(t, scantest.Text(t, tab, scan.Scan{Start: want[0].Row, Stop: cell(rows/2 + 100).Row}, table.ScanOptions{}), scanText(t, want))
	if t.Logf("100 rows of %d bytes: %+v", file.Size(), r.proxy.Counts()); r.proxy.Counts().Bytes*20 >= file.Size() {
		t.Error("want under 5% of the bytes")
	}
}

// readAfter opens a file, changes it, and reads until that fails. HDFS serves the old bytes until it has deleted them.
func readAfter(t *testing.T, p storage.Path, change func(storage.Path)) error {
	content := storetest.Noise(300_000)
	storetest.Put(t, p, storetest.Files{".": content})
	file, err := p.Open(t.Context())
	ht.Must(t, err)
	defer file.Close()
	change(p)
	got := make([]byte, 1000)
	for range 600 {
		if _, err := file.ReadAt(got, 0); err != nil {
			return err
		}
		ht.WantBytes(t, got, []byte(content[:len(got)]))
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

func checkChanged(t *testing.T, p storage.Path) {
	err := readAfter(t, p, func(p storage.Path) { storetest.Put(t, p, storetest.Files{".": storetest.Noise(300_001)[1:]}) })
	ht.WantError(t, err, p.String(), "changed while it was being read")
}

// wantDenied requires that a file that is there does not look missing.
func wantDenied(t *testing.T, p storage.Path) {
	t.Helper()
	_, listErr := p.List(t.Context())
	_, statErr := p.Stat(t.Context())
	_, openErr := p.Open(t.Context())
	_, createErr := p.CreateDir(t.Context(), false)
	for _, err := range []error{listErr, statErr, openErr, createErr, p.RemoveAll(t.Context())} {
		if !errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v, want access to be denied", err)
		}
	}
}
