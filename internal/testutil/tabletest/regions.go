// Package tabletest holds the layout of tables against what a live HBase said of them, in a folder
// that interop's Tables class wrote, and gives tests a root to damage.
package tabletest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// CheckRegions requires that the tables of dir/root have the live regions and files of
// dir/regions.tsv, that its snapshots have the regions of dir/splits.tsv, and that all their files open.
func CheckRegions(t *testing.T, dir string) {
	root := table.NewRoot(storage.Local(filepath.Join(dir, "root")), table.Options{})
	checkTables(t, root, ht.ReadTable(t, filepath.Join(dir, "regions.tsv")))
	checkSnapshots(t, root, ht.ReadTable(t, filepath.Join(dir, "splits.tsv")))
}

func checkTables(t *testing.T, root *table.Root, records []map[string]string) {
	var got, want []string
	for _, r := range records {
		files := strings.Join(slices.Sorted(strings.SplitSeq(r["files"], ",")), ",")
		want = append(want, line(r["table"], r["region"], r["start"], r["end"], r["family"], files))
	}
	names, err := root.Tables(t.Context())
	ht.Must(t, err)
	for _, name := range names {
		tb, err := root.Table(t.Context(), name)
		ht.Must(t, err)
		got = append(got, LiveFiles(t, tb)...)
	}
	wantLines(t, got, want)
}

func checkSnapshots(t *testing.T, root *table.Root, splits []map[string]string) {
	var got, want []string
	for _, s := range splits {
		// The first scan of each snapshot has no bounds. HBase also makes a split of the MOB files.
		if strings.HasSuffix(s["id"], "-splits-0") && s["region_start"] != ".mob" {
			want = append(want, line(s["snapshot"], s["region"], s["region_start"], s["region_end"]))
		}
	}
	names, err := root.Snapshots(t.Context())
	ht.Must(t, err)
	for _, name := range names {
		tb, err := root.Snapshot(t.Context(), name)
		ht.Must(t, err)
		LiveFiles(t, tb)
		for _, r := range tb.Regions {
			got = append(got, line(name, r.EncodedName, kv.Escape(r.Start), kv.Escape(r.End)))
		}
	}
	wantLines(t, got, want)
}

// LiveFiles opens every store and MOB file, and returns a line for each store as in regions.tsv.
func LiveFiles(t testing.TB, tb *table.Table) (lines []string) {
	t.Helper()
	ht.Must(t, tb.CheckFiles(t.Context(), tb.Regions))
	ht.Must(t, tb.CheckMOBFiles(t.Context()))
	for _, mob := range tb.MOBFiles {
		f, err := tb.OpenMOB(t.Context(), mob.Target.Table, mob.Target.Family, mob.Target.Name)
		ht.Must(t, err)
		ht.Must(t, f.Close())
	}
	for _, r := range tb.Regions {
		for i, family := range tb.Families {
			files, err := tb.OpenStore(t.Context(), &r, i)
			ht.Must(t, err)
			var names []string
			for _, f := range files {
				names = append(names, f.Name)
			}
			ht.Must(t, table.CloseFiles(files))
			lines = append(lines, line(tb.Name, r.EncodedName, kv.Escape(r.Start), kv.Escape(r.End), family.Name, strings.Join(names, ",")))
		}
	}
	return lines
}

func line(fields ...string) string { return strings.Join(fields, "\t") }

func wantLines(t *testing.T, got, want []string) {
	t.Helper()
	if len(want) == 0 {
		t.Fatal("HBase's list is empty")
	}
	slices.Sort(got)
	slices.Sort(want)
	ht.WantBytes(t, []byte(strings.Join(got, "\n")), []byte(strings.Join(want, "\n")))
}
