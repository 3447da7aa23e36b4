package scan

import (
	"bytes"
	"context"
	"math"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// Compact hands out the cells that a major compaction keeps of one family in a region, with their tags,
// and with values in place of MOB pointers. Of the plan's scan, only the clock and the treatment of
// visibility labels count.
//
// The cells mean the same whatever their sequence ids, so they can be bulk-loaded. For that, a family
// with NEW_VERSION_BEHAVIOR keeps no deleted cells: its markers would mask later Puts too.
func (p *Plan) Compact(ctx context.Context, family int, region Region, out Visitor) error {
	f := p.families[family].Family
	f.SkipsHistorical = false
	all, err := NewPlan(Scan{Versions: AllVersions, Now: p.scan.Now, IgnoreVisibility: p.scan.IgnoreVisibility}, []Family{f}, p.order)
	if err != nil {
		return err
	}
	region.Files = region.Files[family : family+1]
	if f.KeepDeleted == KeepDeletedFalse || f.NewVersionBehavior {
		return all.Run(ctx, region, out) // what is kept is what is visible
	}
	if mob := all.newMOBResolver(region.MOB, out); mob != nil {
		out = mob
	}
	inputs, err := all.mergeInputs(0, &region)
	if err != nil {
		return err
	}
	merger := hfile.NewMerger(inputs)
	defer merger.Close()
	k := &keeper{matcher: matcher{familyPlan: all.families[0]}, out: out, earliestPut: earliestPut(region.Files[0])}
	for run := merger.NextRun(); len(run) > 0; run = merger.NextRun() {
		for i := range run {
			if err := k.take(run[i : i+1]); err != nil {
				return err
			}
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
	if err := merger.Err(); err != nil {
		return err
	}
	if read := merger.Stats(); region.Report != nil {
		region.Report(Stats{BlocksRead: read.Blocks, BytesRead: read.Bytes, Expired: k.expiredPut})
	}
	return k.endRow()
}

func earliestPut(files []File) int64 {
	earliest := int64(math.MaxInt64)
	for _, file := range files {
		timestamp, known := file.Reader.Info().Int(hfile.InfoEarliestPut)
		if !known {
			return math.MinInt64
		}
		earliest = min(earliest, timestamp)
	}
	return earliest
}

// A keeper compacts a family that keeps deleted cells, as HBase's MajorCompactionScanQueryMatcher does.
// Deleted Puts stay and count as versions, and a marker stays while there may be a Put that it masks.
type keeper struct {
	matcher
	out            Visitor
	earliestPut    int64
	row, qualifier []byte
	inRow, hasKept bool
}

func (k *keeper) take(cell []kv.Cell) error {
	c := &cell[0]
	newRow := !k.inRow || !bytes.Equal(c.Row, k.row)
	if newRow {
		if err := k.endRow(); err != nil {
			return err
		}
		k.row, k.inRow = append(k.row[:0], c.Row...), true
		k.startRow()
	}
	if newRow || !bytes.Equal(c.Qualifier, k.qualifier) {
		k.qualifier = append(k.qualifier[:0], c.Qualifier...)
		k.startColumn(c.Qualifier)
	}
	if !k.keeps(c) {
		return k.err
	}
	k.hasKept, k.last, k.lastType = true, stamp{true, c.Timestamp}, c.Type
	return k.out.Cells(cell)
}

func (k *keeper) endRow() error {
	if !k.hasKept {
		return nil
	}
	k.hasKept = false
	return k.out.EndRow(k.row)
}

func (k *keeper) keeps(c *kv.Cell) bool {
	expired := c.Timestamp < k.cutoff
	if expired && k.MinVersions == 0 || len(c.Tags) > 0 && k.hiddenByTags(c) {
		if c.Type == kv.Put {
			k.expiredPut++
		}
		return false
	}
	// HBase can lose a family marker along with old versions of the empty column. That would bring
	// deleted cells back.
	if k.leftColumn && !c.Type.DeletesFamily() || k.last == (stamp{true, c.Timestamp}) && k.lastType == c.Type {
		return false
	}
	switch {
	case c.Type == kv.Put:
		if k.markers.masksRest(c.Timestamp) || k.markers.masksVersion(c.Timestamp) {
			return false
		}
		k.judged++
	case expired && k.KeepDeleted == KeepDeletedTTL:
		k.markers.add(c)
		return false
	case c.Timestamp < k.earliestPut:
		return false
	case c.Type.DeletesFamily():
		return true
	}
	k.leftColumn = k.judged > k.Versions || expired && k.judged > k.MinVersions
	return !k.leftColumn
}
