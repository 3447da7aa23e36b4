package scantest

import (
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/testutil/fakeroot"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// EventCellCount is the number of cells in the snapshot of CreateEventSnapshot.
const EventCellCount = 1_000_000

// CreateEventSnapshot writes and opens a snapshot of hfiletest.GenerateEvents: one region with 3 overlapping files.
func CreateEventSnapshot(b *testing.B) *table.Table {
	root := b.TempDir()
	region := fakeroot.NewRegion(root, nil, nil)
	for _, cells := range ht.InterleaveEvents(ht.GenerateEvents(EventCellCount/ht.EventCellsPerRow), 3) {
		_, err := region.AddFile("f", hfile.WriterOptions{Compression: block.Snappy, Encoding: block.FastDiff}, fakeroot.Each(cells))
		ht.Must(b, err)
	}
	ht.Must(b, fakeroot.WriteSnapshot(root, "events", fakeroot.Families{"f": nil}, region))
	snapshot, err := table.NewRoot(storage.Local(root), table.Options{}).Snapshot(b.Context(), "events")
	ht.Must(b, err)
	return snapshot
}
