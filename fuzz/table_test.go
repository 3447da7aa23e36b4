package fuzz

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

var (
	onlyRegion    = tt.Region("", "", 1)
	onlyRegionDir = tt.TableDir + tt.EncodedName(onlyRegion) + "/"
)

// A confinedSource fails the test if a name that a file supplied changes the shape of a path.
type confinedSource struct {
	storage.Source
	t *testing.T
}

func (s confinedSource) check(name string) {
	_, inData, _ := strings.Cut(name, "data/")
	isRecord := strings.HasPrefix(name, tt.SnapshotDir) || strings.HasPrefix(name, tt.TableDir) || name+"/" == tt.TableDir || name+"/" == tt.SnapshotDir
	if !fs.ValidPath(name) || strings.Contains(name, `\`) || !isRecord && strings.Count(inData, "/") != 4 {
		s.t.Errorf("%q was asked for", name)
	}
}

func (s confinedSource) Stat(ctx context.Context, name string) (storage.Entry, error) {
	s.check(name)
	return s.Source.Stat(ctx, name)
}

func (s confinedSource) Open(ctx context.Context, name string) (storage.File, error) {
	s.check(name)
	return s.Source.Open(ctx, name)
}

// exerciseRoot reads the table and the snapshot, and returns what it could. Their regions must tile.
func exerciseRoot(t *testing.T, r tt.Root) (read []*table.Table) {
	ctx, root := t.Context(), table.NewRoot(confinedSource{storage.FromFS(r.MapFS, "root"), t}, table.Options{})
	if tb, err := root.Table(ctx, "t"); err == nil {
		read = append(read, tb)
	}
	if tb, err := root.Snapshot(ctx, "s"); err == nil {
		read = append(read, tb)
	}
	for _, tb := range read {
		var end []byte
		for i, region := range tb.Regions {
			if !bytes.Equal(region.Start, end) || (len(region.End) == 0) != (i == len(tb.Regions)-1) || len(region.Stores) != len(tb.Families) {
				t.Fatalf("%v has the regions %v", tb, tb.Regions)
			}
			end = region.End
		}
		_, _ = tb.CheckFiles(ctx, tb.Regions), tb.CheckMOBFiles(ctx)
		for i, family := range tb.Families {
			_, _ = family.WriterOptions()
			files, _ := tb.OpenStore(ctx, &tb.Regions[0], i)
			ht.Must(t, table.CloseFiles(files))
		}
	}
	return read
}

func sampleRoot(content []byte, settings ...string) tt.Root {
	r := tt.NewRoot(settings...)
	r.Put(r.AddRegion(onlyRegion)+"f/aa", content)
	r.AddSnapshot(tt.Manifest(onlyRegion, &pb.RegionManifest_File{Name: new("aa")}))
	return r
}

// fuzzRecord puts the input in place of one file of a valid root. The seeds are that file, and those
// of HBase's that match a pattern.
func fuzzRecord(f *testing.F, name, pattern string) {
	content, hbase := tt.HFile(f, hfile.WriterOptions{}), os.DirFS("../testdata/tables/root")
	if own := sampleRoot(content).MapFS[name]; own != nil {
		f.Add(own.Data)
	}
	seeds, err := fs.Glob(hbase, pattern)
	if err != nil || len(seeds) == 0 {
		f.Fatalf("%s matches nothing: %v", pattern, err)
	}
	for _, seed := range seeds {
		record, err := fs.ReadFile(hbase, seed)
		ht.Must(f, err)
		f.Add(record)
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		r := sampleRoot(content)
		r.Put(name, record)
		exerciseRoot(t, r)
	})
}

func FuzzManifest(f *testing.F) {
	fuzzRecord(f, tt.SnapshotDir+"data.manifest", ".hbase-snapshot/*/data.manifest")
}

func FuzzSnapshotDescription(f *testing.F) {
	fuzzRecord(f, tt.SnapshotDir+".snapshotinfo", ".hbase-snapshot/*/.snapshotinfo")
}

func FuzzTableInfo(f *testing.F) { fuzzRecord(f, tt.SchemaFile, "data/*/*/.tabledesc/*") }

// FuzzRegionInfo names the region's directory after the mutation, since that name is a digest of the info.
func FuzzRegionInfo(f *testing.F) {
	parent := tt.Region("", "", 0)
	parent.Split, parent.Offline = new(true), new(true)
	for _, info := range []*pb.RegionInfo{tt.Region("m", "", 1), tt.Region("", "", 2), parent} {
		f.Add(pb.AppendDelimited([]byte(pb.Magic), info))
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		r, info := tt.NewRoot(), new(pb.RegionInfo)
		r.AddRegion(tt.Region("", "m", 1))
		_, _ = pb.UnmarshalDelimited(bytes.TrimPrefix(record, []byte(pb.Magic)), info) // any name does for a bad one
		r.Put(tt.TableDir+tt.EncodedName(info)+"/.regioninfo", record)
		exerciseRoot(t, r)
	})
}

func FuzzReference(f *testing.F) { fuzzRecord(f, onlyRegionDir+"f/aa.bb", "data/*/split/*/a/*.*") }

func FuzzFileList(f *testing.F) {
	content, list := tt.HFile(f, hfile.WriterOptions{}), tt.FileList(1, 1, "aa", "u=cc-aa")
	f.Add(list, false)
	f.Add(list[4:len(list)-4], true)
	f.Fuzz(func(t *testing.T, list []byte, frame bool) {
		if frame {
			list = tt.FrameFileList(list)
		}
		r := sampleRoot(content, "hbase.store.file-tracker.impl", "FILE")
		r.Put(onlyRegionDir+"f/.filelist/f1.1", list)
		exerciseRoot(t, r)
	})
}

// FuzzStoreFileNames tries a name in a manifest, and a name and a table in a MOB pointer.
func FuzzStoreFileNames(f *testing.F) {
	content := tt.HFile(f, hfile.WriterOptions{})
	for _, name := range []string{"aa", "aa_SeqId_4_.bb", "n=u-1.x=cc-aa", "u=cc-aa_del.bb", "aa_bb", "../aa"} {
		f.Add(name, "n:u", strings.HasSuffix(name, ".bb"))
	}
	f.Fuzz(func(t *testing.T, name, writer string, isReference bool) {
		r, entry := sampleRoot(content), &pb.RegionManifest_File{Name: &name}
		if isReference {
			entry.Reference = tt.Reference("m", 0)
		}
		r.AddSnapshot(tt.Manifest(onlyRegion, entry))
		if _, err := exerciseRoot(t, r)[0].OpenMOB(t.Context(), writer, "f", name); err == nil {
			t.Fatal("a MOB file was found in a root that has none")
		}
	})
}
