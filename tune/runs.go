package tune

import (
	"context"
	"slices"
	"time"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// unencoded is a layout by which to measure cells.
var unencoded = block.Layout{SequenceIDs: true}

// read copies a store's cells from a key on, until it has size bytes. So that one huge value does not
// outweigh the other runs, it cuts the last one short. It reports whether the store has more.
func (s *openStore) read(from *kv.Key, size int) (cells []kv.Cell, more bool, _ error) {
	inputs := make([]hfile.MergeInput, len(s.files))
	for i, f := range s.files {
		rows := f.RowsIn(s.region)
		rows.Threads = 1
		inputs[i] = hfile.MergeInput{Iterator: f.Reader.NewIterator(rows), Standing: f.Standing}
	}
	m := hfile.NewMerger(inputs)
	defer m.Close()
	if from != nil {
		m.SkipTo(*from)
	}
	var slab []byte
	for run := m.NextRun(); len(run) > 0; run = m.NextRun() {
		for _, c := range run {
			if size <= 0 {
				return cells, true, nil
			}
			c.Value, c.SequenceID = c.Value[:min(len(c.Value), size+runSize/8)], max(c.SequenceID, 0)
			if size -= unencoded.UnencodedSize(&c) + len(c.Tags); cap(slab)-len(slab) < c.DataLen() {
				slab = make([]byte, 0, max(runSize/2, c.DataLen()))
			}
			c, slab = c.CloneInto(slab)
			cells = append(cells, c)
		}
	}
	return cells, size <= 0, m.Err()
}

// readAll gives up if the files hold far more than their metadata says.
func (s *sample) readAll(stores []*openStore, limit int) error {
	var runs [][]kv.Cell
	for _, o := range stores {
		cells, more, err := o.read(nil, limit)
		if err != nil || more {
			return err
		}
		for i := range cells {
			limit -= cells[i].DataLen()
		}
		runs = append(runs, cells)
	}
	s.whole = true
	s.join(runs)
	return nil
}

func (s *sample) readRuns(ctx context.Context, parts []part, count int, deadline time.Time) error {
	weights := make([]float64, len(parts))
	for i := range parts {
		weights[i] = parts[i].weight()
	}
	indexes, shares := pick(weights, count)
	var runs [][]kv.Cell
	const fewestRuns = 4
	for _, n := range spread(len(indexes)) {
		if ctx.Err() != nil || len(runs) >= fewestRuns && time.Until(deadline) < 0 {
			break
		}
		p := &parts[indexes[n]]
		// The point is the middle of its run.
		share := max(0, shares[n]-runSize/2/weights[indexes[n]])
		e, _, err := p.file.Reader.BlockAt(p.from + share*(p.to-p.from))
		if err != nil {
			return err
		}
		cells, _, err := p.store.read(&e.Key, runSize)
		if err != nil {
			return err
		}
		runs = append(runs, cells)
	}
	s.join(runs)
	return context.Cause(ctx)
}

// join puts runs in order, and drops what they have in common.
func (s *sample) join(runs [][]kv.Cell) {
	order := s.settings.Order
	runs = slices.DeleteFunc(runs, func(run []kv.Cell) bool { return len(run) == 0 })
	slices.SortFunc(runs, func(a, b []kv.Cell) int { return order.Compare(&a[0].Key, &b[0].Key) })
	for _, run := range runs {
		for len(run) > 0 && len(s.cells) > 0 && order.Compare(&run[0].Key, &s.cells[len(s.cells)-1].Key) <= 0 {
			run = run[1:]
		}
		s.cells = append(s.cells, run...)
	}
}
