package scan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A Visitor takes the result of a scan. Its arguments are on loan for the time of a call, and must not
// be changed. An error from it ends the scan.
type Visitor interface {
	// Cells takes the next cells of the current row: at least one, and all of one family.
	Cells(cells []kv.Cell) error
	// EndRow follows the last cells of a row.
	EndRow(row []byte) error
}

// A Region is what a scan runs over: a range of rows, and the files that hold them.
type Region struct {
	Rows Rows
	// Files has the live files of each of the table's families, in the order given to NewPlan.
	Files [][]File
	// MOB fetches values from MOB files. It is needed if a family has them.
	MOB MOBSource
	// Threads is passed on to the files' iterators. Use 1 if several scans run at once.
	Threads int
	// Report, if it is set, gets the work done since its last call, now and then and at the end.
	Report func(Stats)
	// IsGet says that Rows is the row of a Get, and no part of the scan's range.
	IsGet bool
}

// Stats counts the work of a scan.
type Stats struct {
	Rows, Cells int64 // returned
	// RowsVisited includes those that were deleted or filtered out.
	RowsVisited int64
	// Expired counts the Puts that were read, and hidden by a TTL.
	Expired int64
	// BlocksRead and BytesRead count data blocks, as they are stored.
	BlocksRead, BytesRead int64
}

// Add adds other to s.
func (s *Stats) Add(other Stats) {
	s.Rows += other.Rows
	s.Cells += other.Cells
	s.RowsVisited += other.RowsVisited
	s.Expired += other.Expired
	s.BlocksRead += other.BlocksRead
	s.BytesRead += other.BytesRead
}

// checkInEvery is the number of runs of cells between two looks at the context.
const checkInEvery = 2048

// A pass is one scan over one region, or over a part of it.
type pass struct {
	ctx     context.Context
	order   kv.Order
	reverse bool
	oneRow  bool
	stores  []*store // by family name
	err     error

	filter filter.Matcher
	// watchesRows says that the filter looks at rows or can end the scan, and holdsRows that it can take
	// back cells which it has accepted.
	watchesRows, holdsRows bool
	hint                   kv.Key

	out      Visitor
	row      []byte
	rejected bool // the row, by its key
	hasCells bool
	held     *heldRow
	retained []bool

	report    func(Stats)
	stats     Stats
	reported  hfile.IterStats
	countdown int
}

// Run scans the rows of a region, which replace the scan's own range, and stops at the scan's limit.
// A filter starts afresh, as it does in each of HBase's regions.
func (p *Plan) Run(ctx context.Context, region Region, out Visitor) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	s := &pass{ctx: ctx, order: p.order, reverse: p.scan.Reverse, out: out, report: region.Report, countdown: checkInEvery}
	s.oneRow = p.order == kv.DefaultOrder && region.Rows.isOneRow()
	if p.scan.Filter != nil {
		s.filter, s.watchesRows, s.holdsRows = p.scan.Filter.NewMatcher(s.reverse), !p.traits.CellsOnly, p.traits.WholeRows
	}
	s.held = heldRows.Get().(*heldRow)
	defer heldRows.Put(s.held)
	if mob := p.newMOBResolver(region.MOB, out); mob != nil {
		s.out = mob
	}
	defer s.close()
	for family, f := range p.families {
		if f == nil {
			continue
		}
		inputs, err := p.mergeInputs(family, &region)
		if err != nil {
			return err
		}
		if len(inputs) > 0 {
			s.stores = append(s.stores, newStore(s, f, inputs))
		}
	}
	slices.SortFunc(s.stores, func(a, b *store) int { return strings.Compare(a.Name, b.Name) })
	if s.start(); !s.reverse {
		p.showStandIn(s, &region)
	}
	s.run(p.scan.Limit)
	if failer, ok := s.filter.(filter.Failer); ok {
		s.fail(failer.Err())
	}
	return s.err
}

func (p *Plan) mergeInputs(family int, region *Region) (inputs []hfile.MergeInput, err error) {
	o := hfile.IterOptions{Threads: region.Threads, BackAndForth: p.scan.Reverse} // each row is read forwards
	for _, file := range region.Files[family] {
		if order := file.Reader.Order(); order != p.order && file.Reader.Trailer().Cells > 0 {
			return nil, fmt.Errorf("%s has the %v ordering, but its table has the %v one", file.Reader.Path(), order, p.order)
		}
		if relevance, err := p.Relevance(family, file, region.Rows); err != nil {
			return nil, err
		} else if relevance == Needed {
			rows := region.Rows.Intersect(p.order, file.Rows)
			o.Start, o.Stop, o.Prefetch = rows.Low, rows.High, file.Prefetch
			inputs = append(inputs, hfile.MergeInput{Iterator: file.Reader.NewIterator(o), Standing: file.Standing})
		}
	}
	return inputs, nil
}

func (s *pass) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *pass) close() {
	s.flushStats()
	for _, store := range s.stores {
		_ = store.merger.Close() // its failure has been seen where it happened
	}
}

func (s *pass) checkIn() {
	s.countdown = checkInEvery
	s.flushStats()
	s.fail(context.Cause(s.ctx))
}

func (s *pass) flushStats() {
	if s.report == nil {
		return
	}
	var read hfile.IterStats
	for _, store := range s.stores {
		stats := store.merger.Stats()
		read.Blocks, read.Bytes = read.Blocks+stats.Blocks, read.Bytes+stats.Bytes
		s.stats.Expired, store.expiredPut = s.stats.Expired+store.expiredPut, 0
	}
	s.stats.BlocksRead, s.stats.BytesRead = read.Blocks-s.reported.Blocks, read.Bytes-s.reported.Bytes
	s.report(s.stats)
	s.stats, s.reported = Stats{}, read
}

func (s *pass) start() {
	for _, store := range s.stores {
		if s.reverse {
			store.enterRowBefore(nil)
		} else {
			store.refill()
		}
	}
}

func (s *pass) run(limit int64) {
	for rows := int64(0); s.err == nil && (limit == 0 || rows < limit); {
		first := s.nextRow()
		if first == nil || s.watchesRows && s.filter.Done() {
			return
		}
		s.row = append(s.row[:0], first.Row...)
		if s.rejected = s.watchesRows && s.filter.RejectsRow(first); s.rejected && s.filter.Done() {
			return
		}
		s.scanRow()
		if s.hasCells && s.err == nil {
			rows, s.stats.Rows = rows+1, s.stats.Rows+1
			s.err = s.out.EndRow(s.row)
		}
	}
}

// nextRow returns the first cell of the row that comes next, or nil.
func (s *pass) nextRow() (first *kv.Cell) {
	for _, store := range s.stores {
		if len(store.run) == 0 {
			continue
		}
		if c := &store.run[0]; first == nil {
			first = c
		} else if order := s.order.CompareRows(c.Row, first.Row); order != 0 && order < 0 != s.reverse {
			first = c
		}
	}
	return first
}

func (s *pass) scanRow() {
	s.hasCells = false
	s.held.reset()
	s.stats.RowsVisited++
	for _, store := range s.stores {
		switch {
		case len(s.stores) > 1 && !store.isAt(s.row):
		case s.rejected && s.reverse: // forwards, HBase shows the filter even a rejected row's cells
			limit := kv.FirstOnRow(s.row)
			store.enterRowBefore(&limit)
		default:
			store.scanRow(s.row)
		}
	}
	if s.filter == nil {
		return
	}
	if failer, ok := s.filter.(filter.Failer); ok {
		s.fail(failer.Err())
	}
	if !s.held.isEmpty() && s.err == nil {
		s.releaseRow()
	}
	s.filter.Reset()
}

// emit takes cells that have passed a store's matcher.
func (s *pass) emit(cells []kv.Cell) {
	switch {
	case s.rejected || s.err != nil:
	case s.holdsRows:
		s.held.add(cells)
	default:
		s.deliver(cells)
	}
}

func (s *pass) deliver(cells []kv.Cell) {
	s.hasCells = true
	s.stats.Cells += int64(len(cells))
	s.err = s.out.Cells(cells)
}

// releaseRow lets the filter edit and veto the row that was held back, and delivers what is left.
func (s *pass) releaseRow() {
	s.retained = s.retained[:0]
	for cells := range s.held.groups() {
		for i := range cells {
			s.retained = append(s.retained, s.filter.Retains(&cells[i]))
		}
	}
	if !slices.Contains(s.retained, true) || s.filter.VetoesRow() {
		return
	}
	retained := s.retained
	for cells := range s.held.groups() {
		for start, i := 0, 0; i <= len(cells) && s.err == nil; i++ {
			if i == len(cells) || !retained[i] {
				if start < i {
					s.deliver(cells[start:i])
				}
				start = i + 1
			}
		}
		retained = retained[len(cells):]
	}
}
