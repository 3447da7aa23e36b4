package bulkload

import (
	"bytes"
	"iter"
)

// samplesPerPart keeps parts even although the sizes of rows vary.
const samplesPerPart = 2000

// chooseBoundaries samples the sorted input, unless the table has its boundaries.
func (t *Table) chooseBoundaries() error {
	if t.regions != nil {
		return nil
	}
	cuts := evenCuts(t.job.sorter.Sample(t.keys(0, 1), t.options.Regions*samplesPerPart), t.options.Regions)
	for i := range cuts {
		cuts[i] = cuts[i][tableKeyLen:]
	}
	return t.setChosenBoundaries(cuts)
}

func (t *Table) setChosenBoundaries(rows [][]byte) error {
	if len(rows)+1 < t.options.Regions {
		t.job.mu.Lock()
		defer t.job.mu.Unlock()
		t.job.warnf("the data is too small, or has too few distinct rows, for %d regions; using %d", t.options.Regions, len(rows)+1)
	}
	return t.setBoundaries(rows)
}

// evenCuts takes rising keys, each with the bytes that lie between it and the next, and returns those that
// cut them into at most that many parts of about equal size.
func evenCuts(sample iter.Seq2[[]byte, int64], parts int) (cuts [][]byte) {
	var left, taken int64
	for _, size := range sample {
		left += size
	}
	var last []byte
	for key, size := range sample {
		if parts > 1 && taken > 0 && taken+size/2 > left/int64(parts) && !bytes.Equal(key, last) {
			cuts, left, taken, parts = append(cuts, bytes.Clone(key)), left-taken, 0, parts-1
		}
		taken, last = taken+size, key
	}
	return cuts
}
