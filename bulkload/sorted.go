package bulkload

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gohfile/go-hfile/bulkload/internal/rowsort"
)

// A stretch is some neighbouring regions, or a part of one, which one goroutine writes.
type stretch struct {
	table *Table
	keys  rowsort.Range
	size  int64
}

// writeSorted sorts what was added, and writes it.
func (j *Job) writeSorted() error {
	j.sortMu.Lock()
	defer j.sortMu.Unlock()
	if j.sealed || j.ctx.Err() != nil {
		return cmp.Or(context.Cause(j.ctx), errEnded)
	}
	if j.sealed = true; j.unflushed.Load() > 0 {
		return errors.New("a Batch holds cells that have not been flushed")
	}
	if err := j.sorter.Finish(j.ctx); err != nil {
		return err
	}
	var total int64
	for _, t := range j.tables {
		if err := t.chooseBoundaries(); err != nil {
			return err
		}
		total += j.sorter.Size(t.keys(0, len(t.Boundaries())+1))
	}
	j.written.Store(0)
	j.toWrite.Store(total)
	threads := j.options.Threads
	stretches := j.plan(total)
	rest := make([]int64, len(stretches)+1)
	for i, s := range slices.Backward(stretches) {
		rest[i] = rest[i+1] + s.size
	}
	return j.runTasks(len(stretches), func(i int) error {
		// A stretch that will outlast the others compresses on the cores that they leave idle.
		if s := stretches[i]; s.size*int64(threads) > rest[i] {
			return j.writeStretch(s, threads)
		}
		return j.writeStretch(stretches[i], 1)
	})
}

// plan returns the largest stretches first. Small regions share one, since each costs a seek in every run.
func (j *Job) plan(total int64) (stretches []stretch) {
	share := max(1, total/int64(j.options.Threads))
	for _, t := range j.tables {
		var size int64
		for first, end, regions := 0, 1, len(t.Boundaries())+1; end <= regions; end++ {
			if size += j.sorter.Size(t.keys(end-1, end)); size > share/16 || end == regions {
				stretches, first, size = j.appendPieces(stretches, stretch{t, t.keys(first, end), size}, share), end, 0
			}
		}
	}
	slices.SortStableFunc(stretches, func(a, b stretch) int { return cmp.Compare(b.size, a.size) })
	return stretches
}

// leastPiece is the size below which the time saved is not worth another file.
var leastPiece int64 = 128 << 20

// appendPieces cuts up a stretch that is the share of many cores, since one file keeps only about two busy.
func (j *Job) appendPieces(stretches []stretch, s stretch, share int64) []stretch {
	const mostPieces = loaderFileLimit / 4
	pieces := min(s.size/share/2, s.size/leastPiece, mostPieces)
	if pieces > 1 {
		s.size /= pieces
		for _, cut := range evenCuts(j.sorter.Sample(s.keys, int(pieces)*samplesPerPart), int(pieces)) {
			stretches, s.keys.From = append(stretches, stretch{s.table, rowsort.Range{From: s.keys.From, To: cut}, s.size}), cut
		}
	}
	return append(stretches, s)
}

func (j *Job) writeStretch(s stretch, threads int) error {
	w := &recordWriter{Writer: s.table.newWriter(threads), columns: j.columns}
	err := j.fail(w.copy(j.sorter.Read(s.keys)))
	s.table.duplicateCount.Add(w.merged.duplicates)
	return cmp.Or(err, w.Close())
}
