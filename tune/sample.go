package tune

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/table"
)

const (
	// runSize is the length of one stretch of a sample, unencoded. It is that of the largest block tried.
	runSize = 128 << 10
	// mostStores bounds the stores that are opened, however many a table has.
	mostStores = 64
)

// A store is the files whose cells a compaction would merge.
type store struct {
	size   int64
	region *table.Region
	open   func(context.Context) ([]*table.OpenFile, error)
}

// A part is what one file gives its store.
type part struct {
	file     *table.OpenFile
	store    *openStore
	from, to float64 // as shares of the file's blocks
	// cells and bytes count for the stores that were not opened too. The bytes are those of keys and
	// values by the file's averages, which are rounded down.
	cells, keyBytes, valueBytes float64
}

func (p *part) weight() float64 { return p.keyBytes + p.valueBytes + 10*p.cells }

type openStore struct {
	files  []*table.OpenFile
	region *table.Region
}

// A sample is sorted cells from all over the data, and what it takes to scale from them to the whole.
type sample struct {
	cells []kv.Cell
	whole bool // whether they are all there is
	// settings are those of the largest file.
	settings hfile.WriterOptions

	stores int // that are not empty
	// The whole's totals, as in a part.
	totalCells, keyBytes, valueBytes float64
}

// spread returns 0 to n-1 in an order of which any start is spread over the whole range.
func spread(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(bits.Reverse(uint(a)), bits.Reverse(uint(b))) })
	return order
}

// pick places n points evenly over weights laid end to end, and returns for each the index that it
// falls in, and how far into it.
func pick(weights []float64, n int) (indexes []int, shares []float64) {
	var total, before float64
	for _, w := range weights {
		total += w
	}
	for point, i := 0, 0; point < n && total > 0; point++ {
		// Each point has another place in its stretch, or those in overlapping files would coincide.
		_, place := math.Modf(0.5 + float64(point)*math.Phi)
		at := total * (float64(point) + place) / float64(n)
		for ; i < len(weights)-1 && before+weights[i] <= at; i++ {
			before += weights[i]
		}
		indexes, shares = append(indexes, i), append(shares, (at-before)/weights[i])
	}
	return indexes, shares
}

// takeSample reads about size bytes of cells. At the deadline it makes do with what it has.
func (j *job) takeSample(ctx context.Context, size int, deadline time.Time) (_ *sample, err error) {
	stores := slices.DeleteFunc(slices.Clone(j.stores), func(s store) bool { return s.size == 0 })
	s := &sample{stores: len(stores)}
	var opened []*openStore
	defer func() {
		for i := 0; i < len(opened) && !j.borrowed; i++ {
			err = errors.Join(err, table.CloseFiles(opened[i].files))
		}
	}()
	var parts []part
	var wanted, got float64 // stored bytes
	chosen := chooseStores(stores)
	for n, i := range spread(len(chosen)) {
		c := chosen[i]
		if wanted += c.stands * float64(c.size); n > 0 && len(parts) > 0 && time.Until(deadline) < 0 {
			continue
		}
		files, err := c.open(ctx)
		if err != nil {
			return nil, err
		}
		opened, got = append(opened, &openStore{files, c.region}), got+c.stands*float64(c.size)
		if parts, err = appendParts(parts, opened[len(opened)-1], c.stands); err != nil {
			return nil, err
		}
	}
	if len(parts) == 0 {
		return s, nil
	}
	var weight float64
	for _, p := range parts {
		scale := wanted / got
		s.totalCells, s.keyBytes, s.valueBytes = s.totalCells+scale*p.cells, s.keyBytes+scale*p.keyBytes, s.valueBytes+scale*p.valueBytes
		weight += p.weight()
	}
	largest := slices.MaxFunc(parts, func(a, b part) int { return cmp.Compare(a.weight(), b.weight()) })
	if s.settings, err = largest.file.Reader.Settings(); err != nil {
		return nil, err
	}
	for _, p := range parts {
		l := p.file.Reader.Layout()
		s.settings.Tags, s.settings.OmitSequenceIDs = s.settings.Tags || l.Tags, s.settings.OmitSequenceIDs && !l.SequenceIDs
	}
	if len(opened) == len(stores) && weight <= float64(size) {
		if err := s.readAll(opened, 2*size); err != nil || s.whole {
			return s, err
		}
	}
	return s, s.readRuns(ctx, parts, max(1, size/runSize), deadline)
}

// A chosenStore stands for so many stores like it.
type chosenStore struct {
	store
	stands float64
}

// chooseStores takes all if they are few, and otherwise gives each a chance in proportion to its size.
func chooseStores(stores []store) (chosen []chosenStore) {
	sizes, total := make([]float64, len(stores)), 0.0
	for i, s := range stores {
		if sizes[i], total = float64(s.size), total+float64(s.size); len(stores) <= mostStores {
			chosen = append(chosen, chosenStore{s, 1})
		}
	}
	if len(stores) <= mostStores {
		return chosen
	}
	indexes, _ := pick(sizes, mostStores)
	for n, i := range indexes {
		if n == 0 || i != indexes[n-1] {
			chosen = append(chosen, chosenStore{store: stores[i]})
		}
		chosen[len(chosen)-1].stands += total / mostStores / sizes[i]
	}
	return chosen
}

func appendParts(parts []part, s *openStore, stands float64) ([]part, error) {
	for _, f := range s.files {
		r, rows := f.Reader, f.RowsIn(s.region)
		p := part{file: f, store: s, to: 1}
		var err error
		switch f.Half {
		case table.Top:
			p.from, err = shareBefore(r, rows.Start)
		case table.Bottom:
			p.to, err = shareBefore(r, rows.Stop)
		case table.Whole:
		}
		if err != nil {
			return nil, err
		}
		keyLen, _ := r.Info().Int(hfile.InfoAvgKeyLen)
		valueLen, _ := r.Info().Int(hfile.InfoAvgValueLen)
		// A half within one block has an unknown share, but must not vanish.
		p.cells = stands * float64(r.Trailer().Cells) * max(p.to-p.from, 1e-3)
		if p.keyBytes, p.valueBytes = p.cells*float64(max(0, keyLen)), p.cells*float64(max(0, valueLen)); p.cells > 0 {
			parts = append(parts, p)
		}
	}
	return parts, nil
}

// shareBefore returns about what share of a file's blocks lie before a row.
func shareBefore(r *hfile.Reader, row []byte) (float64, error) {
	low, high := 0.0, 1.0
	for range 10 {
		e, _, err := r.BlockAt((low + high) / 2)
		if err != nil {
			return 0, err
		}
		if r.Order().CompareRows(e.Key.Row, row) < 0 {
			low = (low + high) / 2
		} else {
			high = (low + high) / 2
		}
	}
	return low, nil
}
