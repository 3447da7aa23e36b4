package table_test

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

func openOnlyStore(t *testing.T, tb *table.Table) []*table.OpenFile {
	t.Helper()
	files, err := tb.OpenStore(t.Context(), &tb.Regions[0], 0)
	ht.Must(t, err)
	t.Cleanup(func() { ht.Must(t, table.CloseFiles(files)) })
	return files
}

func TestLinksAndReferences(t *testing.T) {
	content := tt.HFile(t, hfile.WriterOptions{SequenceID: 7})
	top, bottom := tt.ReferenceFile("m", 0), tt.ReferenceFile("m", 1)
	oldTop := append([]byte{1, 13}, tt.Reference("m", 0).GetSplitKey()...)
	for _, c := range []struct {
		name       string
		content    []byte
		target     string
		half       table.Half
		sequenceID int64
	}{
		{"u=cc-aa", nil, "data/default/u/cc/f/aa", table.Whole, 7},
		{"n=u-1.x=cc-aa", nil, "archive/data/n/u-1.x/cc/f/aa", table.Whole, 7},
		{"u=cc-aa_SeqId_3_", nil, ".tmp/data/default/u/cc/f/aa_SeqId_3_", table.Whole, 3},
		{"u=cc-aa_dd", nil, "mobdir/data/default/u/cc/f/aa_dd", table.Whole, 7},
		{"aa.cc", bottom, "archive/data/default/t/cc/f/aa", table.Bottom, 7},
		{"aa.cc", top, "archive/data/default/t/cc/f/aa", table.Top, 8},
		{"aa.cc", oldTop, "archive/data/default/t/cc/f/aa", table.Top, 8},
		{"aa_SeqId_3_.cc", top, "archive/data/default/t/cc/f/aa_SeqId_3_", table.Top, 4},
		{"n=u.v=cc-aa.dd", top, "archive/data/n/u.v/cc/f/aa", table.Top, 8},
	} {
		r := tt.NewRoot()
		r.Put(r.AddRegion(wholeRegion)+"f/"+c.name, c.content)
		r.Put(c.target, content)
		tb := readTable(t, r)
		f := openOnlyStore(t, tb)[0]
		want := hfile.Standing{
			SequenceID: c.sequenceID, StampsCells: strings.Contains(c.name, "_SeqId_"), Size: int64(len(content)), BulkLoadTime: 1<<63 - 1, Name: c.name,
		}
		if f.Standing != want || f.Half != c.half || f.Reader.Path() != "root/"+c.target || tb.Regions[0].Stores[0].Files[0].Size != want.Size {
			t.Errorf("%s: got %+v at %s", c.name, f, f.Reader.Path())
		}
	}
}

func TestTopHalfOfAFileWithoutSequenceID(t *testing.T) {
	r := tt.NewRoot()
	r.Put(r.AddRegion(wholeRegion)+"f/aa.cc", tt.ReferenceFile("", 0))
	r.Put("archive/"+tt.TableDir+"cc/f/aa", tt.HFile(t, hfile.WriterOptions{Origin: hfile.Bare}))
	if id := openOnlyStore(t, readTable(t, r))[0].Standing.SequenceID; id != -1 {
		t.Errorf("got the sequence id %d, want -1", id)
	}
}

func TestFileIDs(t *testing.T) {
	r, dir := oneFileRoot(t)
	region := tt.EncodedName(wholeRegion)
	r.Put(dir+"f/t="+region+"-aa", nil)
	r.Put(dir+"f/aa."+region, tt.ReferenceFile("m", 0))
	r.Put(dir+"f/t="+region+"-aa.cc", tt.ReferenceFile("m", 0))
	r.Put(dir+"f/t="+region+"-aa.dd", tt.ReferenceFile("n", 0))
	r.Put(dir+"f/t="+region+"-aa.ee", tt.ReferenceFile("m", 1))
	files, same := readTable(t, r).Regions[0].Stores[0].Files, []int{0, 1, 0, 1, 2, 3}
	for i := range same {
		for j := range same {
			if (table.IDOf(files[i]) == table.IDOf(files[j])) != (same[i] == same[j]) {
				t.Errorf("%s and %s have the ids %v and %v", files[i].Name, files[j].Name, table.IDOf(files[i]), table.IDOf(files[j]))
			}
		}
	}
}

func TestInputsOfCompactionsAreDropped(t *testing.T) {
	replacing := func(name string) []byte {
		event := pb.Append([]byte(pb.Magic), &pb.CompactionEvent{ReplacedFiles: [][]byte{[]byte(name)}})
		return tt.HFile(t, hfile.WriterOptions{Info: hfile.FileInfo{hfile.InfoCompactionEvent: event}})
	}
	r, dir := oneFileRoot(t)
	r.Put(dir+"f/bb", replacing("aa")) // which counts although it is replaced itself
	r.Put(dir+"f/cc", replacing("bb"))
	r.Put(dir+"f/dd", replacing("u=ee-ff"))
	r.Put(dir+"f/u=ee-ff", nil)
	r.Put(dir+"f/u=ee-aa", nil) // whose own name is not listed
	r.Put("data/default/u/ee/f/ff", replacing("99"))
	r.Put("data/default/u/ee/f/aa", replacing("99"))
	if got := tt.LiveFiles(t, readTable(t, r))[0]; !strings.HasSuffix(got, "\tcc,dd,u=ee-aa") {
		t.Errorf("got %q", got)
	}
}

// A forgetfulFS is like HDFS: a file that was renamed can no longer be read through an open handle.
type forgetfulFS struct {
	fstest.MapFS
	open atomic.Int64
}

type forgetfulFile struct {
	fs.File
	fsys *forgetfulFS
	name string
}

func (s *forgetfulFS) Open(name string) (fs.File, error) {
	f, err := s.MapFS.Open(name)
	if err != nil {
		return nil, err
	}
	s.open.Add(1)
	return forgetfulFile{f, s, name}, nil
}

func (f forgetfulFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.fsys.MapFS[f.name] == nil {
		return 0, fs.ErrNotExist
	}
	return f.File.(io.ReaderAt).ReadAt(p, offset)
}

func (f forgetfulFile) Close() error {
	f.fsys.open.Add(-1)
	return f.File.Close()
}

func TestFileThatMovesWhileItIsRead(t *testing.T) {
	r, dir := oneFileRoot(t)
	cells, name := ht.RandomCells(ht.Random(1), 200, false), dir+"f/aa"
	content := ht.Write(t, cells, hfile.WriterOptions{BlockSize: 200})
	r.Put(name, content)
	fsys := &forgetfulFS{MapFS: r.MapFS}
	tb, err := table.NewRoot(storage.FromFS(fsys, "root"), table.Options{}).Table(t.Context(), "t")
	ht.Must(t, err)
	f := openOnlyStore(t, tb)[0]
	want, err := ht.Read(f.Reader)
	ht.Must(t, err)

	for _, move := range [][2]string{{name, ".tmp/" + name}, {".tmp/" + name, "archive/" + name}} {
		r.Move(move[0], move[1])
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				if got, err := ht.Read(f.Reader); err != nil || string(ht.FormatCells(got)) != string(ht.FormatCells(want)) {
					t.Errorf("got %d of %d cells at %s, and %v", len(got), len(want), move[1], err)
				}
			})
		}
		readers.Wait()
	}

	delete(r.MapFS, "archive/"+name)
	_, err = ht.Read(f.Reader)
	ht.WantError(t, err, "f/aa is missing")
	r.Put("mobdir/"+name, content[1:])
	_, err = ht.Read(f.Reader)
	ht.WantError(t, err, "but is listed with")
	if ht.Must(t, f.Close()); fsys.open.Load() != 0 {
		t.Errorf("%d files are still open", fsys.open.Load())
	}
}

func TestFailedStoreLeavesNothingOpen(t *testing.T) {
	r, dir := oneFileRoot(t)
	r.Put(dir+"f/bb", []byte("not what a store holds"))
	fsys := &forgetfulFS{MapFS: r.MapFS}
	tb, err := table.NewRoot(storage.FromFS(fsys, "root"), table.Options{}).Table(t.Context(), "t")
	ht.Must(t, err)
	if _, err = tb.OpenStore(t.Context(), &tb.Regions[0], 0); !errors.Is(err, hfile.ErrNotHFile) || fsys.open.Load() != 0 {
		t.Errorf("got %v, and %d open files", err, fsys.open.Load())
	}
}

func TestMOBFiles(t *testing.T) {
	r, _ := oneFileRoot(t)
	own := "mobdir/" + tt.TableDir + tt.EncodedName(tt.Region(".mob", "", 0)) + "/f/aa_bb"
	const foreign = "archive/data/default/t1/78e317a6e78a0fceb27b9fa0cb9dcf5b/f/aa_bb"
	r.Put(own, tt.HFile(t, hfile.WriterOptions{}))
	r.Put(foreign, tt.HFile(t, hfile.WriterOptions{}))
	tb := readTable(t, r)
	for writer, want := range map[string]string{"": own, "t": own, "t1": foreign, "default:t1": foreign} {
		f, err := tb.OpenMOB(t.Context(), writer, "f", "aa_bb")
		ht.Must(t, err)
		if ht.Must(t, f.Close()); f.Reader.Path() != "root/"+want {
			t.Errorf("got %s, want %s", f.Reader.Path(), want)
		}
	}
	if _, err := tb.OpenMOB(t.Context(), "t", "f", "cc"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
	for _, c := range [][3]string{{"t", "f", "../f/aa_bb"}, {"t", "f", ""}, {"..:t", "f", "aa_bb"}, {"t/.", "f", "aa_bb"}, {"t", "f/.", "aa_bb"}} {
		if _, err := tb.OpenMOB(t.Context(), c[0], c[1], c[2]); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q gave %v", c, err)
		}
	}

	r.AddSnapshot(tt.Manifest(wholeRegion), tt.Manifest(tt.Region(".mob", "", 0), &manifestFile{Name: new("aa_bb")}, &manifestFile{Name: new("cc_bb")}))
	tb, err := r.Reader(table.Options{}).Snapshot(t.Context(), "s")
	ht.Must(t, err)
	ht.WantError(t, tb.CheckMOBFiles(t.Context()), "root/mobdir/", "f/cc_bb is missing")
}
