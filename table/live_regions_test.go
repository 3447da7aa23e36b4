package table_test

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

var (
	lowParent, highParent, mergedRegion = tt.Region("", "m", 10), tt.Region("m", "", 10), tt.Region("", "", 11)
	lowDaughter, highDaughter           = tt.Region("", "m", 20), tt.Region("m", "", 20)
)

// A regionFiles lists the files of a region's family.
type regionFiles map[*pb.RegionInfo][]string

func referTo(file string, parent *pb.RegionInfo) string { return file + "." + tt.EncodedName(parent) }

func (regions regionFiles) toRoot() tt.Root {
	root := tt.NewRoot()
	for region, names := range regions {
		dir := root.AddRegion(region)
		for _, name := range names {
			root.Put(path.Join(dir, "f", name), tt.ReferenceFile("a", 0))
		}
	}
	return root
}

func listRegionIDs(tb *table.Table) (ids []int64) {
	for _, r := range tb.Regions {
		ids = append(ids, r.ID)
	}
	return ids
}

func TestParentsAreReadUntilSuccessorsCoverThem(t *testing.T) {
	first, second, third := referTo("0a", lowParent), referTo("0b", highParent), referTo("0c", highParent)
	parents := regionFiles{lowParent: {"0a"}, highParent: {"0b", "0c"}}
	with := func(base, more regionFiles) regionFiles {
		all := maps.Clone(base)
		maps.Copy(all, more)
		return all
	}
	split := regionFiles{mergedRegion: {"0d"}, lowDaughter: {referTo("0d", mergedRegion)}, highDaughter: nil}
	for name, c := range map[string]struct {
		regions  regionFiles
		expected []int64
	}{
		"merge without references":        {with(parents, regionFiles{mergedRegion: nil}), []int64{10, 10}},
		"merge with some references":      {with(parents, regionFiles{mergedRegion: {first, second}}), []int64{10, 10}},
		"merge with all references":       {with(parents, regionFiles{mergedRegion: {first, second, third}}), []int64{11}},
		"merge that was compacted":        {with(parents, regionFiles{mergedRegion: {"0d"}}), []int64{11}},
		"merge that was restored":         {with(parents, regionFiles{mergedRegion: {"t=" + tt.EncodedName(mergedRegion) + "-0d"}}), []int64{11}},
		"merge that was truncated":        {with(parents, regionFiles{mergedRegion: {"../recovered.edits/7.seqid"}}), []int64{11}},
		"failed merge, and a later flush": {with(parents, regionFiles{mergedRegion: {first, second, third}, lowParent: {"0a", "0e"}}), []int64{10, 10}},
		"split with an empty daughter":    {with(parents, split), []int64{20, 20}},
		"failed split, and a later flush": {with(with(parents, split), regionFiles{mergedRegion: {"0d", "0e"}}), []int64{11}},
	} {
		if got := listRegionIDs(readTable(t, c.regions.toRoot())); !slices.Equal(got, c.expected) {
			t.Errorf("%s: got the regions %v, expected %v", name, got, c.expected)
		}
	}
}

// A changingSource turns from one state of a root into another at its nth call.
type changingSource struct {
	storage.Source
	after     storage.Source
	remaining atomic.Int64
}

func (s *changingSource) current() storage.Source {
	if s.remaining.Add(-1) < 0 {
		return s.after
	}
	return s.Source
}

func (s *changingSource) List(ctx context.Context, dir string) ([]storage.Entry, error) {
	return s.current().List(ctx, dir)
}

func (s *changingSource) Open(ctx context.Context, name string) (storage.File, error) {
	return s.current().Open(ctx, name)
}

func TestRegionsArchivedDuringTheReadAreNoticed(t *testing.T) {
	before := regionFiles{lowParent: {"0a"}, highParent: {"0b"}}.toRoot()
	for _, after := range []regionFiles{{mergedRegion: {"0d"}}, {mergedRegion: {"0d"}, lowParent: nil, highParent: {"0b"}}} {
		successCount := 0
		for callCount := int64(0); ; callCount++ {
			source := &changingSource{Source: storage.FromFS(before.MapFS, "root"), after: storage.FromFS(after.toRoot().MapFS, "root")}
			source.remaining.Store(callCount)
			tb, err := table.NewRoot(source, table.Options{}).Table(t.Context(), "t")
			if source.remaining.Load() >= 0 {
				ht.Must(t, err)
				break
			}
			if err != nil {
				continue
			}
			successCount++
			for _, r := range tb.Regions {
				if len(r.Stores[0].Files) != 1 {
					t.Errorf("with the change after %d calls, region %d has the files %v", callCount, r.ID, r.Stores[0].Files)
				}
			}
		}
		if successCount == 0 {
			t.Error("every read failed")
		}
	}
}

// A tornSource omits all files from the first listing of a store, as one that overlaps a compaction can.
type tornSource struct {
	storage.Source
	listed atomic.Bool
}

func (s *tornSource) List(ctx context.Context, dir string) ([]storage.Entry, error) {
	if path.Base(dir) == "f" && !s.listed.Swap(true) {
		return nil, nil
	}
	return s.Source.List(ctx, dir)
}

func TestTornListingIsRepeated(t *testing.T) {
	root, _ := oneFileRoot(t)
	tb, err := table.NewRoot(&tornSource{Source: storage.FromFS(root.MapFS, "root")}, table.Options{}).Table(t.Context(), "t")
	ht.Must(t, err)
	wantFileNames(t, tb, "aa")
}
