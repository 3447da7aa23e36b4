package inspect_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/inspect"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// wantProblems requires exactly so many problems, each of which says its part.
func wantProblems(t *testing.T, r *inspect.Report, says ...string) {
	t.Helper()
	if !slices.EqualFunc(r.Problems, says, func(p inspect.Problem, part string) bool { return strings.Contains(p.Error(), part) }) {
		t.Errorf("got the problems %q, want %q", r.Problems, says)
	}
}

func fileOf(t *testing.T, family string, rows ...string) *fstest.MapFile {
	var cells []kv.Cell
	for _, row := range rows {
		cells = append(cells, kv.Cell{Key: kv.Key{Row: []byte(row), Family: []byte(family), Type: kv.Put}})
	}
	return &fstest.MapFile{Data: ht.Write(t, cells, hfile.WriterOptions{Origin: hfile.BulkLoad})}
}

func verifyLoad(t *testing.T, files fstest.MapFS, o inspect.LoadOptions) *inspect.Report {
	r, err := inspect.VerifyLoad(t.Context(), storage.FromFS(files, "out"), o)
	ht.Must(t, err)
	return r
}

// The names are those that HBase's loader was seen to take and to pass over.
func TestVerifyLoadNames(t *testing.T) {
	good := fileOf(t, "f", "a")
	for name, says := range map[string]string{
		"f/.hidden": "", "f/0001": "", "f/ABC.hfile": "", "f/part-0001.hfile": "", "f/part.tmp": "", "f/.part.crc": "",
		"f/0001.hfile": "reference", "f/t=0a-1b": "link", "f/_part0": "starts with _", "f/deep/part": "a directory within",
		"part": "not in a family's directory", ".staging/part": "no family can have", "a:b/part": "no family can have", "f/_\x1b[m": `_\x1B[m`,
	} {
		r := verifyLoad(t, fstest.MapFS{"f/part": good, "_SUCCESS": {}, name: good}, inspect.LoadOptions{Families: []string{"f"}})
		if says == "" {
			wantProblems(t, r)
		} else {
			wantProblems(t, r, says)
		}
	}
	wantProblems(t, verifyLoad(t, fstest.MapFS{"f/cut": {Data: good.Data[:len(good.Data)-100]}, "f/empty": {}, "f/none": fileOf(t, "f"), "f/text": {Data: []byte("x")}},
		inspect.LoadOptions{}), "no block starts here", "has no trailer", "it is empty", "not an HFile")
	wantProblems(t, verifyLoad(t, fstest.MapFS{"_logs/x": fileOf(t, "_logs", "a")}, inspect.LoadOptions{Families: []string{"f"}}), `no family "_logs"`)
	wantProblems(t, verifyLoad(t, fstest.MapFS{"_SUCCESS": {}}, inspect.LoadOptions{}), "nothing to load")
}

func TestVerifyLoadRegions(t *testing.T) {
	files, atM := fstest.MapFS{"f/low": fileOf(t, "f", "a", "l"), "f/high": fileOf(t, "f", "m", "z")}, [][]byte{[]byte("m")}
	for i := range 31 {
		files[fmt.Sprint("f/part", i)] = fileOf(t, "f", fmt.Sprint("b", i))
	}
	wantProblems(t, verifyLoad(t, files, inspect.LoadOptions{Boundaries: atM}))
	wantProblems(t, verifyLoad(t, files, inspect.LoadOptions{Boundaries: [][]byte{}}), "would get 33 files")
	files["f/across"] = fileOf(t, "f", "l", "m")
	wantProblems(t, verifyLoad(t, files, inspect.LoadOptions{Boundaries: atM}), `cross the region boundary "m"`, `row "" would get 33 files`)
	wantProblems(t, verifyLoad(t, files, inspect.LoadOptions{}))
	wantProblems(t, verifyLoad(t, fstest.MapFS{"f/x": files["f/low"], "f/y": files["f/across"]}, inspect.LoadOptions{MaxFiles: 1}), `row "l" would get 2 files`)
}

// hbaseRoot returns a copy of HBase's tables, to damage.
func hbaseRoot(t *testing.T) fstest.MapFS {
	files, source := fstest.MapFS{}, os.DirFS("../testdata/tables/root")
	ht.Must(t, fs.WalkDir(source, ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			files[name] = &fstest.MapFile{}
			files[name].Data, err = fs.ReadFile(source, name)
		}
		return err
	}))
	return files
}

func rootOf(files fstest.MapFS) *table.Root {
	return table.NewRoot(storage.FromFS(files, "root"), table.Options{})
}

func verifier(t *testing.T) func(*table.Table, error) *inspect.Report {
	return func(layout *table.Table, layoutErr error) *inspect.Report {
		r, err := inspect.VerifyTable(t.Context(), layout, layoutErr, hfile.VerifyOptions{})
		ht.Must(t, err)
		return r
	}
}

func placeOf(t *testing.T, files fstest.MapFS, f table.File) string {
	for name := range files {
		if strings.HasSuffix(name, path.Join(f.Target.Region, f.Target.Family, f.Target.Name)) && !strings.HasPrefix(name, ".") {
			return name
		}
	}
	t.Fatalf("%v is not there", f)
	return ""
}

func TestVerifyAndDescribeHBasesSnapshots(t *testing.T) {
	root := rootOf(hbaseRoot(t))
	names, err := root.Snapshots(t.Context())
	ht.Must(t, err)
	for _, name := range names {
		snapshot, err := root.Snapshot(t.Context(), name)
		r := verifier(t)(snapshot, err)
		wantProblems(t, r)
		d, err := inspect.DescribeTable(t.Context(), snapshot, everything)
		ht.Must(t, err)
		var byFamily, byRegion int64
		for _, f := range d.Families {
			byFamily += f.Stats.Cells
		}
		for _, region := range d.Regions {
			byRegion += region.Cells
		}
		// Verifying counts each HFile whole, and so do the two halves of a split together.
		if byFamily != byRegion || byRegion == 0 || byRegion > r.Cells || name == "plain-snap" && byRegion != r.Cells {
			t.Errorf("%s: got %d cells by family, %d by region and %d in all files", name, byFamily, byRegion, r.Cells)
		}
	}
}

func TestVerifyTableFindsEveryFault(t *testing.T) {
	files, ctx, verify := hbaseRoot(t), t.Context(), verifier(t)
	plain, err := rootOf(files).Table(ctx, "plain")
	ht.Must(t, err)
	place := func(region, file int) string { return placeOf(t, files, plain.Regions[region].Stores[0].Files[file]) }
	files[path.Dir(place(0, 0))+"/ffffffffffffffffffffffffffffffff"] = files[place(1, 0)]
	files[place(2, 0)].Data[40]++
	for name := range files {
		if strings.HasPrefix(name, "data/default/plain/"+plain.Regions[3].EncodedName) {
			delete(files, name)
		}
	}
	wantProblems(t, verify(rootOf(files).Table(ctx, "plain")), "a gap among the regions", "but its region "+plain.Regions[0].EncodedName, "offset 0: wrong checksum")

	files = hbaseRoot(t)
	plain, err = rootOf(files).Snapshot(ctx, "plain-snap")
	ht.Must(t, err)
	files[place(1, 0)].Data = files[place(1, 0)].Data[1:]
	delete(files, place(0, 0))
	wantProblems(t, verify(rootOf(files).Snapshot(ctx, "plain-snap")), "is missing", "but is listed with")
}

func TestVerifyTableFollowsMOBPointers(t *testing.T) {
	files, verify := hbaseRoot(t), verifier(t)
	mob, err := rootOf(files).Snapshot(t.Context(), "mob-snap")
	ht.Must(t, err)
	place := placeOf(t, files, mob.MOBFiles[0])
	wantSome := func(says string) {
		t.Helper()
		if r := verify(rootOf(files).Snapshot(t.Context(), "mob-snap")); !strings.Contains(fmt.Sprint(r.Problems), "does not resolve") || !strings.Contains(fmt.Sprint(r.Problems), says) {
			t.Errorf("got %q, want %q", r.Problems, says)
		}
	}
	files[place] = fileOf(t, mob.MOBFiles[0].Target.Family, "other")
	wantSome("has no such cell")
	delete(files, place)
	wantSome("is missing")
}
