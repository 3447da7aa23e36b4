package table_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/testutil/fakeroot"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// HBase's recorded answers cover the rules. These tests add what its tables are too small for: rows so
// wide, and columns so deep, that the scan seeks.

const modelVersions, modelTimestamps = 3, 200

func openFake(t *testing.T, source storage.Source, name string) *table.Table {
	t.Helper()
	tab, err := table.NewRoot(source, table.Options{Reader: hfile.ReaderOptions{MasterKey: ht.MasterKey}}).Snapshot(t.Context(), name)
	ht.Must(t, err)
	return tab
}

func modelQualifier(n int) []byte {
	if n == 0 {
		return nil
	}
	return fmt.Appendf(nil, "q%03d", n)
}

// modelTable returns a snapshot and all its cells, each of which has a sequence id of its own.
func modelTable(t *testing.T, random *rand.Rand) (*table.Table, []kv.Cell) {
	root := t.TempDir()
	var all []kv.Cell
	var regions []*fakeroot.Region
	for i, bounds := range [][2]string{{"", "r1"}, {"r1", ""}} {
		region := fakeroot.NewRegion(root, []byte(bounds[0]), []byte(bounds[1]))
		regions = append(regions, region)
		for range 1 + random.IntN(6) {
			var cells []kv.Cell
			family := ht.Pick(random, "a", "a", "b")
			for range random.IntN(12) {
				row, columns := fmt.Appendf(nil, "r%d%d", i, random.IntN(8)), ht.Pick(random, 1, 3, 300)
				for range random.IntN(ht.Pick(random, 5, 400)) {
					c := kv.Cell{Key: kv.Key{
						Row: row, Family: []byte(family), Qualifier: modelQualifier(random.IntN(columns)), Timestamp: random.Int64N(modelTimestamps), Type: kv.Put,
					}, SequenceID: int64(len(all) + len(cells))}
					if c.Value = fmt.Append(nil, c.SequenceID); random.IntN(20) == 0 {
						c.Value, c.Type = nil, ht.Pick(random, kv.Delete, kv.Delete, kv.DeleteFamilyVersion, kv.DeleteColumn, kv.DeleteFamily)
					}
					if c.Type >= kv.DeleteColumn {
						c.Timestamp /= 2
					}
					if c.Type.DeletesFamily() {
						c.Qualifier = nil
					}
					cells = append(cells, c)
				}
			}
			ht.Sort(cells)
			_, err := region.AddFile(family, ht.RandomOptions(random, false), fakeroot.Each(cells))
			ht.Must(t, err)
			all = append(all, cells...)
		}
	}
	settings := map[string]string{"VERSIONS": fmt.Sprint(modelVersions)}
	ht.Must(t, fakeroot.WriteSnapshot(root, "s", fakeroot.Families{"a": settings, "b": settings}, regions...))
	ht.Sort(all)
	return openFake(t, storage.Local(root), "s"), all
}

func masks(marker, put *kv.Cell) bool {
	inScope := marker.Type.DeletesFamily() || bytes.Equal(marker.Qualifier, put.Qualifier)
	return inScope && (marker.Timestamp == put.Timestamp || marker.Type >= kv.DeleteColumn && marker.Timestamp > put.Timestamp)
}

// modelScan applies the rules in the plainest way, to sorted cells.
func modelScan(all []kv.Cell, s *scan.Scan) (text []byte) {
	times := cmp.Or(s.TimeRange, &scan.TimeRange{To: kv.LatestTimestamp})
	markers, versions := map[string][]*kv.Cell{}, map[string][]int64{}
	for i := range all {
		if c := &all[i]; c.Type != kv.Put {
			markers[string(c.Row)+string(c.Family)] = append(markers[string(c.Row)+string(c.Family)], c)
		}
	}
	var result []kv.Cell
	for _, c := range all {
		start, stop := bytes.Compare(c.Row, s.Start), bytes.Compare(c.Row, s.Stop)
		if s.Reverse {
			start, stop = -start, -stop
		}
		qualifiers, inFamily := s.Columns[string(c.Family)]
		store := string(c.Row) + string(c.Family)
		column := store + string(c.Qualifier)
		switch {
		case len(s.Start) > 0 && (start < 0 || start == 0 && s.ExcludeStart), len(s.Stop) > 0 && (stop > 0 || stop == 0 && !s.IncludeStop):
		case s.Columns != nil && !inFamily, qualifiers != nil && !slices.ContainsFunc(qualifiers, func(q []byte) bool { return bytes.Equal(q, c.Qualifier) }):
		case c.Type != kv.Put || c.Timestamp < times.From || c.Timestamp >= times.To:
		case len(versions[column]) == min(s.Versions, modelVersions) || slices.Contains(versions[column], c.Timestamp):
		case slices.ContainsFunc(markers[store], func(marker *kv.Cell) bool { return masks(marker, &c) }):
		default:
			versions[column], result = append(versions[column], c.Timestamp), append(result, c)
		}
	}
	if s.Reverse {
		slices.SortStableFunc(result, func(a, b kv.Cell) int { return bytes.Compare(b.Row, a.Row) })
	}
	var f celltext.Formatter
	for i := range result {
		text = f.Append(text, &result[i])
	}
	return text
}

func randomScan(random *rand.Rand) scan.Scan {
	coin := func() bool { return random.IntN(2) == 0 }
	row := func() []byte { return ht.Pick(random, nil, fmt.Appendf(nil, "r%d%d", random.IntN(2), random.IntN(8))) }
	s := scan.Scan{
		Start: row(), Stop: row(), ExcludeStart: coin(), IncludeStop: coin(), Reverse: coin(), Versions: ht.Pick(random, 1, 1, 2, 9), Now: time.Now(),
	}
	if coin() {
		s.Columns = map[string][][]byte{"a": nil}
		for range random.IntN(4) {
			s.Columns["a"] = append(s.Columns["a"], modelQualifier(random.IntN(ht.Pick(random, 3, 300))))
		}
	}
	if random.IntN(3) == 0 {
		from := random.Int64N(modelTimestamps)
		s.TimeRange = &scan.TimeRange{From: from, To: from + random.Int64N(modelTimestamps)}
	}
	return s
}

func TestWideAndDeepRowsAgainstAModel(t *testing.T) {
	ht.SkipIfShort(t)
	for seed := range 25 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := ht.Random(seed)
			tab, all := modelTable(t, random)
			for range 12 {
				s := randomScan(random)
				t.Logf("%+v", s)
				scantest.CheckAllWays(t, tab, s, modelScan(all, &s))
			}
		})
	}
}
