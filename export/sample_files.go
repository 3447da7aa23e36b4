package export

import (
	"cmp"
	"context"
	"slices"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

// The bounds of the search for new columns. Applications add those in their latest writes.
const (
	newestFileCount  = 4 // of each family, by each measure of age
	positionsPerFile = 16
	bytesPerPosition = 256 << 10
	maxLookups       = 2000
)

// A storeFile is a file of the table, with what its metadata says of its age.
type storeFile struct {
	region                               *table.Region
	family                               int
	file                                 table.File
	maxTimestamp, createTime, sequenceID int64
	lastRow                              []byte
}

// sampleNewestFiles adds the highest stored row, and rows that have cells in the newest files.
func (s *sampler) sampleNewestFiles(ctx context.Context) error {
	t, request := s.scanner.Table(), s.scanner.Request()
	for i, family := range t.Families {
		if _, selected := request.Columns[family.Name]; !selected && len(request.Columns) > 0 {
			continue
		}
		files, err := describeFiles(ctx, t, i, request.Rows(t.Order))
		if err != nil {
			return err
		}
		if len(files) == 0 {
			continue
		}
		highest := slices.MaxFunc(files, func(a, b storeFile) int { return t.Order.CompareRows(a.lastRow, b.lastRow) })
		if err := s.lookUp(highest.lastRow); err != nil {
			return err
		}
		for _, file := range selectNewest(files) {
			if err := s.sampleFile(ctx, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// describeFiles returns the family's files that have cells, in the regions that overlap rows.
func describeFiles(ctx context.Context, t *table.Table, family int, rows scan.Rows) ([]storeFile, error) {
	const regionsInFlight = 8
	found := make([][]storeFile, len(t.Regions))
	err := parallel.ForEachIndex(ctx, regionsInFlight, len(t.Regions), func(ctx context.Context, i int) error {
		region := &t.Regions[i]
		if rows.Intersect(t.Order, scan.Rows{Low: region.Start, High: region.End}).Empty(t.Order) {
			return nil
		}
		files, err := t.OpenStore(ctx, region, family)
		if err != nil {
			return err
		}
		for _, f := range files {
			if last, hasCells := f.Reader.LastKey(); hasCells {
				_, maxTimestamp, _ := f.Reader.TimeRange()
				createTime, _ := f.Reader.Info().Int(hfile.InfoCreateTime)
				found[i] = append(found[i], storeFile{region, family, f.File, maxTimestamp, createTime, f.Standing.SequenceID, slices.Clone(last.Row)})
			}
		}
		return table.CloseFiles(files)
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

// selectNewest returns the files with the highest timestamps, and those that were written last.
func selectNewest(files []storeFile) []storeFile {
	slices.SortStableFunc(files, func(a, b storeFile) int {
		return cmp.Or(cmp.Compare(b.maxTimestamp, a.maxTimestamp), cmp.Compare(b.sequenceID, a.sequenceID))
	})
	slices.SortStableFunc(files[min(newestFileCount, len(files)):], func(a, b storeFile) int {
		return cmp.Or(cmp.Compare(b.createTime, a.createTime), cmp.Compare(b.sequenceID, a.sequenceID))
	})
	return files[:min(2*newestFileCount, len(files))]
}

// sampleFile reads cells at evenly spaced positions of a file.
func (s *sampler) sampleFile(ctx context.Context, file storeFile) error {
	t, request := s.scanner.Table(), s.scanner.Request()
	f, err := t.OpenFile(ctx, file.region, file.family, file.file)
	if err != nil {
		return err
	}
	defer f.Close()
	own := f.RowsIn(file.region)
	rows := request.Rows(t.Order).Intersect(t.Order, scan.Rows{Low: own.Start, High: own.Stop})
	if rows.Empty(t.Order) {
		return nil
	}
	positions, err := f.Reader.Stretches(rows.Low, rows.High, f.Size/(2*positionsPerFile))
	if err != nil {
		return err
	}
	tried := map[string]bool{}
	step := (len(positions) + positionsPerFile - 1) / positionsPerFile
	for i := 0; i < len(positions); i += step {
		part := scan.Rows{Low: positions[i].Row}
		if i+step < len(positions) {
			part.High = positions[i+step].Row
		}
		if err := s.sampleCells(f.Reader, part.Intersect(t.Order, rows), tried); err != nil {
			return err
		}
	}
	return nil
}

// sampleCells looks up the first row of a range, and each row that has a qualifier which is new to the sample
// and to tried.
func (s *sampler) sampleCells(r *hfile.Reader, rows scan.Rows, tried map[string]bool) error {
	if rows.Empty(r.Order()) {
		return nil
	}
	size := 0
	for c, err := range r.Cells(hfile.IterOptions{Start: rows.Low, Stop: rows.High, Threads: 1}) {
		if err != nil || size > bytesPerPosition || s.lookupCount >= maxLookups {
			return err
		}
		isNew := c.Type == kv.Put && !tried[string(c.Qualifier)] && !s.sample.HasColumn(c.Family, c.Qualifier)
		if size == 0 || isNew {
			tried[string(c.Qualifier)] = true
			if err := s.lookUp(c.Row); err != nil {
				return err
			}
		}
		size += kv.FlatOverhead + c.DataLen()
	}
	return nil
}

// lookUp adds a row as the scan returns it.
func (s *sampler) lookUp(row []byte) error {
	order, request := s.scanner.Table().Order, s.scanner.Request()
	if s.sampledRows[string(row)] || !request.Rows(order).Contains(order, row) {
		return nil
	}
	s.sampledRows[string(row)] = true
	s.lookupCount++
	return s.scanner.Get(row, &s.sample)
}
