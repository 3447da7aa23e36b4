package table_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"testing/fstest"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

type manifestFile = pb.RegionManifest_File

func TestRefusedSnapshots(t *testing.T) {
	listing := func(files ...*manifestFile) func(tt.Root) {
		return func(r tt.Root) { r.AddSnapshot(tt.Manifest(wholeRegion, files...)) }
	}
	named := func(name string) func(tt.Root) { return listing(&manifestFile{Name: &name}) }
	for _, c := range []struct {
		damage func(tt.Root)
		says   string
	}{
		{named("../../../../../aa"), "is not the name of an HFile"},
		{named("/aa"), "is not the name of an HFile"},
		{named(`..\aa`), "is not the name of an HFile"},
		{named("aa./../x"), "is not the name of an HFile"},
		{named("aa..."), "is not the name of an HFile"},
		{named("..=cc-aa"), "is not the name of an HFile"},
		{named("..=t=cc-aa"), "is not the name of an HFile"},
		{named("aa\n"), `"aa\x0A" is not the name`},
		{named("bb"), "f/bb is missing, and is not in root/archive either"},
		{named("aa.cc"), "f/aa.cc is missing"},
		{listing(&manifestFile{Name: new("aa"), Size: new(uint64(7))}), "but is listed with 7"},
		{listing(&manifestFile{Name: new("aa"), Reference: tt.Reference("r", 0)}), "not the name of a reference"},
		{listing(&manifestFile{Name: new("aa")}, &manifestFile{Name: new("aa")}), "listed twice"},
		{func(r tt.Root) {
			m := tt.Manifest(wholeRegion, &manifestFile{Name: new("aa")})
			m.Families[0].Name = []byte("..")
			r.AddSnapshot(m)
		}, "the schema lacks it"},
		{func(r tt.Root) { r.AddSnapshot() }, "none holds the rows from the start to the end"},
		{func(r tt.Root) { r.AddSnapshot(tt.Manifest(wholeRegion), tt.Manifest(tt.Region("m", "", 9))) }, "overlaps"},
		{func(r tt.Root) { r.Describe("../t", 2) }, "cannot be the name of a table"},
		{func(r tt.Root) { r.Describe("t", 3) }, "version 3 are not supported"},
		{func(r tt.Root) { r.Describe("t", 0) }, "snapshot s has no schema"},
		{func(r tt.Root) { r.Put(tt.SnapshotDir+".snapshotinfo", nil) }, ".snapshotinfo is damaged"},
		{func(r tt.Root) { delete(r.MapFS, tt.SnapshotDir+".snapshotinfo") }, "root/.hbase-snapshot/s/.snapshotinfo"},
		{func(r tt.Root) { delete(r.MapFS, tt.SnapshotDir+"data.manifest") }, "is unfinished"},
	} {
		t.Run(c.says, func(t *testing.T) {
			r, _ := oneFileRoot(t)
			named("aa")(r)
			ht.Must(t, firstProblem(t.Context(), r.Reader(table.Options{}).Snapshot, "s"))
			c.damage(r)
			ht.WantError(t, firstProblem(t.Context(), r.Reader(table.Options{}).Snapshot, "s"), c.says)
		})
	}
}

func TestEveryTruncationOfAManifestIsRefused(t *testing.T) {
	const dir = "../testdata/tables/root/.hbase-snapshot/plain-snap/"
	r, manifest := tt.NewRoot(), ht.ReadFile(t, dir+"data.manifest")
	r.Put(tt.SnapshotDir+".snapshotinfo", ht.ReadFile(t, dir+".snapshotinfo"))
	for length := range len(manifest) + 1 {
		r.Put(tt.SnapshotDir+"data.manifest", manifest[:length])
		if _, err := r.Reader(table.Options{}).Snapshot(t.Context(), "s"); (err == nil) != (length == len(manifest)) {
			t.Fatalf("%d of %d bytes gave %v", length, len(manifest), err)
		}
	}
	_, err := r.Reader(table.Options{MaxManifestSize: 100}).Snapshot(t.Context(), "s")
	if !errors.Is(err, storage.ErrTooLarge) {
		t.Errorf("got %v past the limit", err)
	}
}

func TestReferenceThatAManifestOnlyNames(t *testing.T) {
	r, dir := oneFileRoot(t)
	r.Move(dir+"f/aa", "archive/"+tt.TableDir+"cc/f/aa")
	r.Put("archive/"+dir+"f/aa.cc", tt.ReferenceFile("m", 1))
	r.AddSnapshot(tt.Manifest(wholeRegion, &manifestFile{Name: new("aa.cc")}))
	tb, err := r.Reader(table.Options{}).Snapshot(t.Context(), "s")
	ht.Must(t, err)
	if f := tb.Regions[0].Stores[0].Files[0]; f.Half != table.Bottom || string(f.SplitRow) != "m" || f.Size != int64(len(tt.HFile(t, hfile.WriterOptions{}))) {
		t.Errorf("got %+v", f)
	}
}

func TestUnknownNamesGetTheKnownOnes(t *testing.T) {
	root := table.NewRoot(storage.Local("../testdata/tables/root"), table.Options{})
	for _, name := range []string{"plian", "", "..", "default:../default/plain", "lab:plain"} {
		_, err := root.Table(t.Context(), name)
		ht.WantError(t, err, "has no table", "it has default:plain, default:split, default:tracker")
		_, err = root.Snapshot(t.Context(), name)
		ht.WantError(t, err, "has no snapshot", "plain-snap, split-snap, split-v1")
	}
	tb, err := root.Table(t.Context(), "plain")
	ht.Must(t, err)
	_, err = tb.FamilyIndex("B")
	ht.WantError(t, err, `table default:plain has no family "B"; it has a, b, c`)

	many := &table.NotFoundError{Kind: "table", Name: "t0500x", In: "root"}
	for i := range 1000 {
		many.Existing = append(many.Existing, fmt.Sprintf("t%04d", i))
	}
	ht.WantError(t, many, "t0500, t0501", "and 950 more")
}

func TestWhatIsNoRoot(t *testing.T) {
	for name, says := range map[string]string{
		"-ROOT-/70236052/.regioninfo": "HBase 0.94", ".archive/t/cc/f/aa": "HBase 0.94", "notes": "is not an HBase root",
	} {
		root := tt.Root{MapFS: fstest.MapFS{name: {}}}.Reader(table.Options{})
		ht.WantError(t, firstProblem(t.Context(), root.Table, "t"), says)
		ht.WantError(t, firstProblem(t.Context(), root.Snapshot, "s"), says)
	}
}

// A requestCounter counts the files that are opened.
type requestCounter struct {
	storage.Source
	requests int
}

func (c *requestCounter) Open(ctx context.Context, name string) (storage.File, error) {
	c.requests++
	return c.Source.Open(ctx, name)
}

func TestSnapshotOfManyRegionsReadsTwoFiles(t *testing.T) {
	const count = 10_000
	key := func(i int) string { return fmt.Sprintf("%05d", i)[:5*min(1, i%count)] }
	var regions []*pb.RegionManifest
	for _, i := range ht.Random(1).Perm(count) {
		regions = append(regions, tt.Manifest(tt.Region(key(i), key(i+1), 1), &manifestFile{Name: new("aa"), Size: new(uint64(9))}))
	}
	r := tt.NewRoot()
	r.AddSnapshot(regions...)
	source := &requestCounter{Source: storage.FromFS(r.MapFS, "root")}
	tb, err := table.NewRoot(source, table.Options{}).Snapshot(t.Context(), "s")
	ht.Must(t, err)
	if len(tb.Regions) != count || string(tb.Regions[1234].Start) != "01234" || source.requests != 2 {
		t.Errorf("got %d regions from %d files", len(tb.Regions), source.requests)
	}
}

func TestCancelledLayout(t *testing.T) {
	root := table.NewRoot(storage.FromFS(os.DirFS("../testdata/tables/root"), "root"), table.Options{})
	tb, err := root.Table(t.Context(), "split")
	ht.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range []error{firstProblem(ctx, root.Table, "split"), firstProblem(ctx, root.Snapshot, "split-v1"), tb.CheckFiles(ctx, tb.Regions)} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
