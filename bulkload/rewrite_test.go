package bulkload_test

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

var corpus = flag.String("corpus", "../testdata/tables", "a `folder` that interop/oracle Tables wrote")

func rewrite(t *testing.T, source *table.Table, now time.Time, regions int) []ht.BulkFile {
	o, err := bulkload.TableOptionsOf(t.Context(), source, nil)
	ht.Must(t, err)
	if regions > 0 {
		o.Boundaries, o.Regions = nil, regions
	}
	job, dir := start(t, bulkload.Options{Now: now})
	_, err = addTable(t, job, o).Rewrite(source, table.CompactOptions{})
	ht.Must(t, err)
	commit(t, job)
	return ht.ReadBulkDir(t, dir, hfile.ReaderOptions{})
}

// scanLoaded scans files as a table that has loaded them would, which has no MOB files.
func scanLoaded(t *testing.T, source *table.Table, files []ht.BulkFile, s scan.Scan) []byte {
	region := scan.Region{Rows: s.Rows(kv.DefaultOrder), Files: make([][]scan.File, len(source.Families))}
	var families []scan.Family
	for i, family := range source.Families {
		families = append(families, family.Family)
		for _, f := range files {
			if string(f.Cells[0].Family) == family.Name {
				region.Files[i] = append(region.Files[i], scan.File{Reader: f.Reader, Standing: f.Reader.StandingAs("a_SeqId_9_")})
			}
		}
	}
	plan, err := scan.NewPlan(s, families, kv.DefaultOrder)
	ht.Must(t, err)
	var text bytes.Buffer
	out := celltext.NewWriter(&text, false)
	ht.Must(t, plan.Run(t.Context(), region, out))
	ht.Must(t, out.Flush())
	return text.Bytes()
}

func TestRewrittenTablesGiveHBasesAnswers(t *testing.T) {
	root := table.NewRoot(storage.Local(filepath.Join(*corpus, "root")), table.Options{})
	rewritten, checked := map[string][]ht.BulkFile{}, 0
	for _, c := range ht.ReadTable(t, filepath.Join(*corpus, "cases.tsv")) {
		s, err := scan.ParseBase64(c["scan"])
		ht.Must(t, err)
		open := root.Table
		if c["source"] == "snapshot" {
			open = root.Snapshot
		}
		source, err := open(t.Context(), c["name"])
		ht.Must(t, err)
		// What follows can see cells that a compaction drops.
		if s.Raw || s.Filter != nil || s.TimeRange != nil && *s.TimeRange != (scan.TimeRange{To: kv.LatestTimestamp}) || len(s.FamilyTimeRanges) > 0 ||
			slices.ContainsFunc(source.Families, func(f table.Family) bool {
				return f.KeepDeleted != scan.KeepDeletedFalse || f.MinVersions > 0 && len(s.Columns[f.Name]) > 0
			}) {
			continue
		}
		now, _ := strconv.ParseInt(c["now"], 10, 64)
		s.Now = time.UnixMilli(now)
		s.Limit, _ = strconv.ParseInt(c["limit"], 10, 64)
		id := c["source"] + c["name"] + c["now"]
		if rewritten[id] == nil {
			rewritten[id] = rewrite(t, source, s.Now, len(rewritten)%4)
		}
		if checked++; fmt.Sprintf("%x", sha256.Sum256(scanLoaded(t, source, rewritten[id], s))) != c["sha256"] {
			t.Errorf("%s, %s: the answer is not HBase's", c["id"], c["description"])
		}
	}
	if t.Logf("checked %d scans of %d rewrites", checked, len(rewritten)); checked < 20 {
		t.Error("that is too few")
	}
}

func TestDeletedCellsAreKeptAsHBasesCompactionDoes(t *testing.T) {
	const recorded = "../testdata/import/_compaction/"
	source, err := table.NewRoot(storage.Local(recorded+"root"), table.Options{}).Snapshot(t.Context(), "keep-snap")
	ht.Must(t, err)
	want := ht.BulkCells(ht.ReadBulkDir(t, recorded+"compacted", hfile.ReaderOptions{}))
	for i := range want {
		want[i].SequenceID = 0
	}
	for regions := range 4 {
		ht.WantCells(t, ht.BulkCells(rewrite(t, source, time.UnixMilli(1700000000000), regions)), want)
	}
}
