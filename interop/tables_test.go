//go:build interop

package interop

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/internal/testutil/filtertest"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

func TestTables(t *testing.T) {
	dir := generate(t, "Tables")
	t.Run("cases", func(t *testing.T) { scantest.CheckCases(t, dir) })
	t.Run("splits", func(t *testing.T) { scantest.CheckSplits(t, dir) })
	t.Run("regions", func(t *testing.T) { tabletest.CheckRegions(t, dir) })
	t.Run("filter language", func(t *testing.T) { filtertest.CheckSpellings(t, filepath.Join(dir, "cases.tsv")) })
	t.Run("verify", func(t *testing.T) { verifyTables(t, dir) })
	t.Run("records", func(t *testing.T) { checkCellRecords(t, dir) })
	t.Run("remote", func(t *testing.T) { checkRemoteTables(t, dir) })
}

func publicSnapshot(t *testing.T, root, name string) (*table.Table, error) {
	if *publicDir == "" {
		t.Skip("-public names no folder")
	}
	return table.NewRoot(storage.Local(filepath.Join(*publicDir, root)), table.Options{}).Snapshot(t.Context(), name)
}

// The expected cells are those that the tests of Bigtable's importer assert.
func TestPublicBigtableSnapshots(t *testing.T) {
	var want strings.Builder
	for row := range 100 {
		fmt.Fprintf(&want, "%02d\tcf\ta\t1617828990\tPut\tvalue%d\n", row, row)
	}
	for _, name := range []string{"test-snapshot", "test-snappy-snapshot"} {
		tab, err := publicSnapshot(t, "bigtable/export-2022", name)
		ht.Must(t, err)
		scantest.CheckAllWays(t, tab, scan.Scan{}, []byte(want.String()))
	}
}

func TestPublicPhoenixSnapshots(t *testing.T) {
	for name, want := range map[string][2]int64{"CATALOG": {88, 745}, "FUNCTION": {}, "SEQUENCE": {}, "STATS": {}} {
		name = "SYSTEM." + name + "_SNAPSHOT"
		tab, err := publicSnapshot(t, "phoenix/system-4.7/"+name, name)
		ht.Must(t, err)
		rows, cells, err := scantest.NewScanner(t, tab, scan.Scan{Versions: scan.AllVersions}, table.ScanOptions{}).Count()
		if err != nil || [2]int64{rows, cells} != want {
			t.Errorf("%s: got %d rows, %d cells and %v, want %v", name, rows, cells, err, want)
		}
	}
}
