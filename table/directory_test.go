package table_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/table"
)

const trackerKey = "hbase.store.file-tracker.impl"

var wholeRegion = tt.Region("", "", 5)

// oneFileRoot has one region, whose directory it returns, with the file f/aa.
func oneFileRoot(t *testing.T, settings ...string) (r tt.Root, dir string) {
	r = tt.NewRoot(settings...)
	dir = r.AddRegion(wholeRegion)
	r.Put(dir+"f/aa", tt.HFile(t, hfile.WriterOptions{}))
	return r, dir
}

func readTable(t *testing.T, r tt.Root) *table.Table {
	t.Helper()
	tb, err := r.Reader(table.Options{}).Table(t.Context(), "t")
	ht.Must(t, err)
	return tb
}

// firstProblem does what a scan does before its first row.
func firstProblem(ctx context.Context, read func(context.Context, string) (*table.Table, error), name string) error {
	tb, err := read(ctx, name)
	if err != nil {
		return err
	}
	return tb.CheckFiles(ctx, tb.Regions)
}

func wantFileNames(t *testing.T, tb *table.Table, want string) {
	t.Helper()
	var names []string
	for _, f := range tb.Regions[0].Stores[0].Files {
		names = append(names, f.Name)
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("got the files %q, want %q", got, want)
	}
}

func TestRefusedTableFiles(t *testing.T) {
	dir := tt.TableDir + tt.EncodedName(wholeRegion) + "/"
	otherRegion := pb.AppendDelimited([]byte(pb.Magic), tt.Region("", "", 6))
	reference := func(m *pb.Reference) string { return string(pb.Append([]byte(pb.Magic), m)) }
	for _, c := range []struct{ name, content, says string }{
		{"WALs/server,16020,1/log.1", "", "write-ahead logs"},
		{dir + "recovered.edits/0000000000000000012", "x", "0012 holds unreplayed edits"},
		{dir + "f/recovered.hfiles/bb", "x", "bb holds unreplayed edits"},
		{dir + "f/notes.txt", "x", `"notes.txt" is not the name of an HFile`},
		{dir + "f/bb", "", "f/bb is damaged: it is empty"},
		{dir + "f/bb.cc", "", "bb.cc is damaged"},
		{dir + "f/bb.cc", "PBUF", "bb.cc is damaged"},
		{dir + "f/bb.cc", reference(tt.Reference("r", 0)), "root/data/default/t/cc/f/bb is missing"},
		{dir + "f/bb.cc", reference(tt.Reference("r", 2)), "unknown range 2"},
		{dir + "f/bb.cc", reference(tt.Reference("", 1)), "below the empty row"},
		{dir + "f/bb.cc", reference(&pb.Reference{SplitKey: []byte("row"), Range: new(int32(0))}), "not the start of a row"},
		{dir + "f/n=u=cc-bb", "", "f/n=u=cc-bb: root/data/n/u/cc/f/bb is missing"},
		{dir + "f/.filelist/f1.1", "", "has a .filelist"},
		{dir + ".regioninfo", "", "it is empty"},
		{dir + ".regioninfo", "text", "does not start with PBUF"},
		{dir + ".regioninfo", "PBUF\x7F", ".regioninfo is damaged"},
		{dir + ".regioninfo", string(otherRegion), "not the name of its directory"},
		{dir + ".regioninfo", strings.Repeat("x", 4<<20+1), "the limit is 4194304"},
		{tt.TableDir + "cc/f/bb", "x", "cc has store files but no .regioninfo"},
		{tt.SchemaFile, "PBUF", "has no families"},
		{tt.SchemaFile, string(tt.Marked(tt.Schema("VERSIONS", "0"))), `family "f" has VERSIONS = "0"`},
		{tt.SchemaFile, string(tt.Marked(tt.Schema("TTL", "1 day"))), `TTL = "1 day"`},
		{tt.SchemaFile, string(tt.Marked(tt.Schema("KEEP_DELETED_CELLS", "maybe"))), "FALSE, TRUE, TTL"},
		{tt.SchemaFile, string(tt.Marked(tt.Schema(trackerKey, "com.example.Own"))), `tracker "com.example.Own"`},
		{tt.SchemaFile, string(tt.Marked(tt.Schema(trackerKey, "MIGRATION"))), "migration.src.impl"},
		{tt.SchemaFile, string(tt.Marked(tt.Schema(trackerKey, "FILE"))), "no complete list"},
		{tt.SchemaFile, string(tt.Marked(&pb.TableSchema{Families: slices.Repeat(tt.Schema().GetFamilies(), 2)})), `"f" twice`},
		{tt.SchemaFile, string(tt.Marked(&pb.TableSchema{Families: []*pb.FamilySchema{{Name: []byte("f/../..")}}})), "cannot be the name of a family"},
	} {
		t.Run(c.says, func(t *testing.T) {
			r, _ := oneFileRoot(t)
			r.Put(c.name, []byte(c.content))
			ht.WantError(t, firstProblem(t.Context(), r.Reader(table.Options{}).Table, "t"), c.says)
		})
	}
}

func TestWhatIsNoTableDataIsPassedOver(t *testing.T) {
	r, dir := oneFileRoot(t)
	for _, name := range []string{
		dir + "f/.aa.crc", dir + "f/.DS_Store", dir + "f/aa-copy", dir + "f/bb/cc", dir + ".tmp/f/bb", dir + "dropped/bb",
		dir + "recovered.edits/7.seqid", dir + "recovered.edits/007-log.temp", tt.TableDir + "cc/recovered.edits/1.seqid",
		"oldWALs/log.1", "MasterData/WALs/server/log.1", "WALs/server/.log.1.crc",
		tt.TableDir + ".tabledesc/.tableinfo.0000000002", // torn
	} {
		r.Put(name, []byte("x"))
	}
	r.Put(dir+"f/_$folder$", nil)
	short := tt.Marked(tt.Schema("VERSIONS", "9"))
	r.Put(fmt.Sprintf("%s.tabledesc/.tableinfo.0000000003.%d", tt.TableDir, len(short)+20), short)
	splitParent, replica := tt.Region("", "", 9), tt.Region("", "", 10)
	splitParent.Split, splitParent.Offline, replica.Replica = new(true), new(true), new(int32(1))
	for _, info := range []*pb.RegionInfo{splitParent, replica, tt.Region(".mob", "", 0), tt.Region("", "m", 4)} {
		r.Put(r.AddRegion(info)+"recovered.edits/12", []byte("x"))
	}
	tb := readTable(t, r)
	if wantFileNames(t, tb, "aa"); len(tb.Regions) != 1 || tb.Families[0].Versions != 1 {
		t.Errorf("got %+v", tb)
	}
}

func TestWALsCanBeIgnored(t *testing.T) {
	r, _ := oneFileRoot(t)
	r.AddSnapshot(tt.Manifest(wholeRegion))
	r.Put("WALs/server/log.1", nil)
	if _, err := r.Reader(table.Options{}).Table(t.Context(), "t"); !errors.Is(err, table.ErrWALs) {
		t.Errorf("got %v", err)
	}
	ht.Must(t, firstProblem(t.Context(), r.Reader(table.Options{IgnoreWALs: true}).Table, "t"))
	ht.Must(t, firstProblem(t.Context(), r.Reader(table.Options{}).Snapshot, "s"))
}

func TestEveryProblemIsListed(t *testing.T) {
	r := tt.NewRoot()
	for _, bounds := range []string{"b-d", "c-e", "g-h", "z-y"} {
		r.Put(r.AddRegion(tt.Region(bounds[:1], bounds[2:], 1))+"f/t=cc-aa", nil)
	}
	_, err := r.Reader(table.Options{}).Table(t.Context(), "t")
	ht.WantError(t, err, "table default:t: ", "the first of 5 problems")
	layout, _ := errors.AsType[*table.LayoutError](err)
	for i, says := range []string{
		"does not end after its start", `from the start to "b"`, `(from "b" to "d") overlaps`, `from "e" to "g"`, `from "h" to the end`,
	} {
		ht.WantError(t, layout.Problems[i], says)
	}
	missing, _ := errors.AsType[*table.LayoutError](layout.Table.CheckFiles(t.Context(), layout.Table.Regions))
	if missing == nil || len(missing.Problems) != 3 {
		t.Errorf("got %v, want 3 missing files", missing)
	}
}

// The model knows a region as a set of the 8 rows, and compares every pair.
func TestLiveRegionsAgainstAModel(t *testing.T) {
	const rows = 8
	key := func(row int) string { return strings.Repeat("k", row%rows) }
	random, tiled := ht.Random(1), 0
	for range 1500 {
		type region struct{ rows, id int }
		r, regions := tt.NewRoot(), map[string]region{}
		for range 1 + random.IntN(4) { // tilings with a piece missing now and then
			for start, end, id := 0, 0, random.IntN(6); start < rows; start = end {
				end, id = start+1+random.IntN(rows-start), id+random.IntN(2)
				if info := tt.Region(key(start), key(end), uint64(id)); random.IntN(8) > 0 {
					r.AddRegion(info)
					regions[tt.EncodedName(info)] = region{1<<end - 1<<start, id}
				}
			}
		}
		var want []string
		covered, overlaps := 0, false
		for name, a := range regions {
			live := true
			for _, b := range regions {
				live = live && (a.rows&b.rows == 0 || a.id >= b.id)
			}
			if live {
				want, overlaps, covered = append(want, name), overlaps || covered&a.rows != 0, covered|a.rows
			}
		}
		tb, err := r.Reader(table.Options{}).Table(t.Context(), "t")
		if layout, ok := errors.AsType[*table.LayoutError](err); ok {
			tb = layout.Table
		} else {
			tiled++
		}
		var got []string
		for _, region := range tb.Regions {
			got = append(got, region.EncodedName)
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) || (err == nil) != (covered == 1<<rows-1 && !overlaps) {
			t.Fatalf("of %v got %v and %v, want %v", regions, got, err, want)
		}
	}
	if tiled < 100 || tiled > 1400 {
		t.Errorf("%d cases tile, which leaves one outcome untested", tiled)
	}
}

func TestFileLists(t *testing.T) {
	type lists = map[string][]byte
	a, b := tt.FileList(1, 1, "aa"), tt.FileList(2, 1, "bb")
	flipped := slices.Concat(b[:6], []byte{^b[6]}, b[7:])
	for _, c := range []struct {
		lists       lists
		files, says string
	}{
		{lists: lists{"f1.5": a, "f2.5": b}, files: "bb"},
		{lists: lists{"f1.5": b, "f2.5": a}, files: "bb"},
		{lists: lists{"f1.10": a, "f1.9": b, "f1": b}, files: "aa"},
		{lists: lists{"f1.5": a, "f2.5": b[:len(b)-1], "f1.6": nil}, files: "aa"},
		{lists: lists{"f1": a, "f2": b, "f3": flipped}, files: "bb"},
		{lists: lists{"f1": a, "f1.1": tt.FileList(3, 1)}},
		{lists: lists{"f1.5": a, "f2.5": flipped}, says: "f2.5 is damaged: its checksum"},
		{lists: lists{"f1": {0xFF, 0, 0, 0}}, says: "its length of"},
		{lists: lists{"f1": tt.FileList(1, 2)}, says: "version 2 of the store file list"},
		{lists: lists{"f1": tt.FileList(1, 1, "../../aa")}, says: "is not the name of an HFile"},
		{lists: lists{"f1": tt.FileList(1, 1, "aa", "aa")}, says: "aa is listed twice"},
		{lists: lists{"f1": tt.FileList(1, 1, "cc")}, says: "f/cc is missing"},
		{lists: lists{"f1": tt.FileList(1, 1, "cc.dd")}, says: "f/cc.dd"},
	} {
		r, dir := oneFileRoot(t, trackerKey, "FILE")
		for name, content := range c.lists {
			r.Put(dir+"f/.filelist/"+name, content)
		}
		if c.says != "" {
			ht.WantError(t, firstProblem(t.Context(), r.Reader(table.Options{}).Table, "t"), c.says)
		} else {
			wantFileNames(t, readTable(t, r), c.files)
		}
	}
}

func TestChoiceOfTracker(t *testing.T) {
	const source, listed, inDirectory = "hbase.store.file-tracker.migration.src.impl", "bb", "aa"
	for _, c := range []struct {
		table, family []string
		want          string
	}{
		{[]string{trackerKey, "file"}, nil, listed},
		{[]string{trackerKey, "org.apache.hadoop.hbase.regionserver.storefiletracker.FileBasedStoreFileTracker"}, nil, listed},
		{[]string{trackerKey, "FILE"}, []string{trackerKey, "DEFAULT"}, inDirectory},
		{[]string{trackerKey, "DEFAULT"}, []string{trackerKey, "FILE"}, listed},
		{[]string{trackerKey, "MIGRATION", source, "FILE"}, nil, listed},
		{[]string{trackerKey, "MIGRATION", source, "DEFAULT"}, nil, inDirectory},
	} {
		r, dir := oneFileRoot(t)
		schema := tt.Schema()
		schema.Attributes, schema.Families[0].Configuration = tt.Pairs(c.table...), tt.Pairs(c.family...)
		r.Put(tt.SchemaFile, tt.Marked(schema))
		r.Put(dir+"f/.filelist/f1.1", tt.FileList(1, 1, listed))
		wantFileNames(t, readTable(t, r), c.want)
	}
}
