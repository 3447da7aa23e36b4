package export

import (
	"cmp"
	"context"
	"errors"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

// DefaultSampleRows is the number of rows that ProposeSchema samples by default.
const DefaultSampleRows = 10_000

// samplePositions is the number of positions in the key range at which rows are sampled.
const samplePositions = 64

// ProposeSchema returns a strict schema file that fits about rowCount rows of a scan, or DefaultSampleRows if
// rowCount is 0. The rows come from all over the scan's range and from the newest files.
func ProposeSchema(ctx context.Context, t *table.Table, s scan.Scan, rowCount int64) (string, error) {
	if rowCount < 0 || s.Raw || s.Versions > 1 || s.Limit > 0 || s.Reverse {
		return "", errors.New("a schema is proposed from a positive number of rows of a forward scan without a limit, delete markers or older versions")
	}
	var size int64
	for _, region := range t.Regions {
		for _, store := range region.Stores {
			size += store.Size()
		}
	}
	scanner, err := t.Scan(ctx, s, table.ScanOptions{SplitSize: max(1, size/(2*samplePositions))})
	if err != nil {
		return "", err
	}
	defer scanner.Close()
	sampler := &sampler{scanner: scanner, sampledRows: map[string]bool{}, isStateful: s.Filter != nil && filter.TraitsOf(s.Filter).Stateful}
	rowCount = cmp.Or(rowCount, DefaultSampleRows)
	if err := sampler.sampleRange(rowCount); err != nil {
		return "", err
	}
	isComplete := sampler.sample.RowCount() < rowCount
	if !isComplete && !sampler.isStateful { // a Get would show a stateful filter other rows than the scan does
		if err := sampler.sampleNewestFiles(ctx); err != nil {
			return "", err
		}
	}
	var ignoredFamilies []string
	for _, family := range t.Families {
		if qualifiers, selected := s.Columns[family.Name]; len(s.Columns) > 0 && (!selected || len(qualifiers) > 0) {
			ignoredFamilies = append(ignoredFamilies, family.Name)
		}
	}
	return sampler.sample.Propose(ignoredFamilies...)
}

// A sampler is a scan.Visitor that adds rows to a sample, each at most once.
type sampler struct {
	scanner     *table.Scanner
	isStateful  bool
	sample      typed.Sample
	sampledRows map[string]bool
	lookupCount int

	maxRowCount int64 // of the sample, at which the current split ends
	lastRow     []byte
}

var errSampleFull = errors.New("the sample has enough rows of this split")

func (s *sampler) Cells(cells []kv.Cell) error { return s.sample.Cells(cells) }

func (s *sampler) EndRow(row []byte) error {
	s.sampledRows[string(row)] = true
	if err := s.sample.EndRow(row); err != nil || s.sample.RowCount() < s.maxRowCount {
		return err
	}
	s.lastRow = append(s.lastRow[:0], row...)
	return errSampleFull
}

// sampleRange takes an equal share of rowCount from evenly spaced splits, the first and the last among them. What
// those lack comes from the rest of the range, so that a small table is sampled whole.
func (s *sampler) sampleRange(rowCount int64) error {
	splits, err := s.scanner.Splits()
	if err != nil {
		return err
	}
	var unread []table.Split
	positionCount, position := min(len(splits), samplePositions), 0
	for i, split := range splits {
		if i != position*(len(splits)-1)/max(1, positionCount-1) {
			unread = append(unread, split)
			continue
		}
		share := max(1, (rowCount-s.sample.RowCount())/int64(positionCount-position))
		position++
		rest, err := s.sampleSplit(split, s.sample.RowCount()+share)
		if err != nil {
			return err
		}
		unread = append(unread, rest...)
	}
	for i := 0; i < len(unread) && s.sample.RowCount() < rowCount; i++ {
		if _, err := s.sampleSplit(unread[i], rowCount); err != nil {
			return err
		}
	}
	return nil
}

// sampleSplit adds rows until the sample has maxRowCount, and returns what is left of the split, if anything.
func (s *sampler) sampleSplit(split table.Split, maxRowCount int64) ([]table.Split, error) {
	s.maxRowCount = maxRowCount
	if err := s.scanner.ScanSplit(split, s); !errors.Is(err, errSampleFull) {
		return nil, err
	}
	order := s.scanner.Table().Order
	split.Start = order.Successor(s.lastRow)
	if s.isStateful || (scan.Rows{Low: split.Start, High: split.Stop}).Empty(order) {
		return nil, nil
	}
	return []table.Split{split}, nil
}
