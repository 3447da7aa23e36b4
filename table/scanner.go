package table

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
)

// Bounds on the files that one Scanner has open. A single region may have more.
const (
	maxOpenFiles    = 256
	maxIdleFiles    = 128
	maxOpenMOBFiles = 32
)

// ScanOptions says how a scan is carried out. None of it changes the answer.
type ScanOptions struct {
	// Threads is the number of splits that are scanned at once. 0 means one for each core.
	Threads int
	// SplitSize is the aim for a split, in stored bytes. By default Splits gives one for each region, and
	// the scans pick a size that keeps all cores busy.
	SplitSize int64
	// After resumes a scan: only the rows that come after this one are delivered. Under a filter that
	// keeps state between rows, the work starts again at the start of that row's region.
	After []byte
}

// A Scanner is a scan of a table, ready to run. Get, ScanSplit, Metrics and LastRow may be called from
// several goroutines at once; of the methods that run the whole scan, only one at a time.
type Scanner struct {
	ctx     context.Context
	table   *Table
	request scan.Scan
	plan    *scan.Plan // without the limit, which holds across regions
	limit   int64
	order   kv.Order
	reverse bool
	options ScanOptions
	rows    scan.Rows

	regions *pool[int, [][]scan.File]
	mobs    *pool[mobName, *hfile.Reader]

	distant atomic.Bool // a remote file has been opened
	sparse  atomic.Bool // the last split skipped most of its blocks

	mu           sync.Mutex
	metrics      Metrics
	blocksInPlan int64
	expiredFiles map[string]bool
	lastRow      []byte
	notified     sync.Once
}

// Metrics counts the work of a Scanner.
type Metrics struct {
	scan.Stats
	// BytesToRead estimates what BytesRead will come to. It improves as the scan goes on.
	BytesToRead int64
	// BlocksSkipped counts data blocks within the range that were not read.
	BlocksSkipped int64
	// FilesSkipped counts the files of wanted families that were ruled out by their rows, their times
	// or their Bloom filters.
	FilesRead, FilesSkipped int64
	// ExpiredFiles counts the skipped files that a TTL hides whole, and ExpiredFileCells their cells.
	ExpiredFiles, ExpiredFileCells int64
}

type mobName struct{ table, family, name string }

// Scan checks a scan against the table, and reads nothing yet. The context bounds all that the Scanner
// does, and the caller must close it.
func (t *Table) Scan(ctx context.Context, s scan.Scan, o ScanOptions) (*Scanner, error) {
	if o.Threads < 0 || o.SplitSize < 0 || s.Limit < 0 {
		return nil, errors.New("a scan's threads, split size and limit must not be negative")
	}
	o.Threads = parallel.ResolveThreads(o.Threads)
	families := make([]scan.Family, len(t.Families))
	for i, f := range t.Families {
		families[i] = f.Family
	}
	order := t.Order
	sc := &Scanner{ctx: ctx, table: t, request: s, limit: s.Limit, order: order, reverse: s.Reverse, options: o, rows: s.Rows(order)}
	s.Limit = 0
	var err error
	if sc.plan, err = scan.NewPlan(s, families, order); err != nil {
		return nil, fmt.Errorf("scanning %v: %w", t, err)
	}
	if len(o.After) > 0 {
		sc.rows = sc.rows.Intersect(order, sc.rowsToResume())
	}
	sc.regions = newPool(maxOpenFiles, maxIdleFiles, sc.openRegion)
	sc.mobs = newPool(maxOpenMOBFiles, maxOpenMOBFiles, sc.openMOB)
	return sc, nil
}

func (s *Scanner) rowsToResume() scan.Rows {
	after := s.options.After
	rest := scan.Rows{Low: s.order.Successor(after), High: after}
	if s.plan.Stateful() {
		rest = s.regionRows(s.regionOf(after))
	}
	if s.reverse {
		return scan.Rows{High: rest.High}
	}
	return scan.Rows{Low: rest.Low}
}

// Close closes the files that the Scanner has kept open, and sends Options.Notify what TTLs have hidden.
func (s *Scanner) Close() error {
	s.notified.Do(func() {
		m := s.Metrics()
		s.table.root.options.Notify.SendExpired(s.table.String(), m.Expired, m.ExpiredFiles, m.ExpiredFileCells)
	})
	return errors.Join(s.regions.close(), s.mobs.close())
}

// Table returns the table or snapshot that is scanned.
func (s *Scanner) Table() *Table { return s.table }

// Request returns the scan that the Scanner runs.
func (s *Scanner) Request() scan.Scan { return s.request }

// Metrics returns the work done so far.
func (s *Scanner) Metrics() Metrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.metrics
	m.BlocksSkipped = max(0, s.blocksInPlan-m.BlocksRead)
	return m
}

func (s *Scanner) record(change func(*Metrics)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.metrics)
}

func (s *Scanner) report(stats scan.Stats) { s.record(func(m *Metrics) { m.Add(stats) }) }

func (s *Scanner) regionRows(region int) scan.Rows {
	r := &s.table.Regions[region]
	return scan.Rows{Low: r.Start, High: r.End}
}

func (s *Scanner) regionOf(row []byte) int {
	regions := s.table.Regions
	return max(0, sort.Search(len(regions), func(i int) bool { return s.order.CompareRows(regions[i].Start, row) > 0 })-1)
}

// wantedRegions returns the regions that the scan touches, in its order.
func (s *Scanner) wantedRegions() (regions []int) {
	for n := range s.table.Regions {
		i := n
		if s.reverse {
			i = len(s.table.Regions) - 1 - n
		}
		if !s.rows.Intersect(s.order, s.regionRows(i)).Empty(s.order) {
			regions = append(regions, i)
		}
	}
	return regions
}

// listed returns the number and the size of a region's files in the wanted families.
func (s *Scanner) listed(region int) (files int, size int64) {
	for family, store := range s.table.Regions[region].Stores {
		if s.plan.WantsFamily(family) {
			files, size = files+len(store.Files), size+store.Size()
		}
	}
	return files, size
}

func (s *Scanner) reserve(region int) *poolEntry[int, [][]scan.File] {
	files, _ := s.listed(region)
	return s.regions.reserve(region, files)
}

func (s *Scanner) withRegion(region int, use func(files [][]scan.File) error) error {
	files, _ := s.listed(region)
	return s.regions.with(region, files, use)
}

func (s *Scanner) openRegion(region int) (files [][]scan.File, all []*OpenFile, err error) {
	files = make([][]scan.File, len(s.table.Families))
	for family := range files {
		if !s.plan.WantsFamily(family) {
			continue
		}
		store, err := s.table.OpenStore(s.ctx, &s.table.Regions[region], family)
		if all = append(all, store...); err != nil {
			return nil, all, err
		}
		for _, f := range store {
			files[family] = append(files[family], f.scanFile())
			s.distant.CompareAndSwap(false, f.Reader.Distant())
		}
	}
	return files, all, nil
}

// scanFile returns the file as package scan takes it.
func (f *OpenFile) scanFile() scan.File {
	file := scan.File{Reader: f.Reader, Standing: f.Standing}
	switch f.Half {
	case Top:
		file.Rows.Low = f.SplitRow
	case Bottom:
		file.Rows.High = f.SplitRow
	default:
	}
	return file
}

func (s *Scanner) openMOB(n mobName) (*hfile.Reader, []*OpenFile, error) {
	f, err := s.table.OpenMOB(s.ctx, n.table, n.family, n.name)
	if err != nil {
		return nil, nil, err
	}
	return f.Reader, []*OpenFile{f}, nil
}

func (s *Scanner) lendMOB(table, family, name string, use func(*hfile.Reader) error) error {
	return s.mobs.with(mobName{table, family, name}, 1, use)
}

// checkFiles finds missing and damaged files before the first row. A scan with a limit may well need
// few of them, so it only looks whether they are there.
func (s *Scanner) checkFiles(regions []int) error {
	if s.limit > 0 {
		wanted := make([]Region, len(regions))
		for i, region := range regions {
			wanted[i] = s.table.Regions[region]
		}
		return s.table.CheckFiles(s.ctx, wanted)
	}
	return parallel.ForEachIndex(s.ctx, requestsInFlight, len(regions), func(_ context.Context, i int) error {
		region := regions[len(regions)-1-i] // in reverse order, so that the first regions stay open
		return s.withRegion(region, func([][]scan.File) error { return nil })
	})
}

// Get hands one row to out, if it has any cells that the scan wants. The scan's range plays no part.
// Many Gets are much faster if the Root has a block cache.
func (s *Scanner) Get(row []byte, out scan.Visitor) error {
	region, rows := s.regionOf(row), scan.OneRow(s.order, row)
	return s.withRegion(region, func(files [][]scan.File) error {
		for family, store := range files {
			if err := s.countExpiredFiles(family, store, rows); err != nil {
				return err
			}
		}
		return s.plan.Run(s.ctx, scan.Region{Rows: rows, Files: files, MOB: s.lendMOB, Threads: 1, Report: s.report, IsGet: true}, out)
	})
}

// countExpiredFiles adds to the metrics those files of a store that the family's TTL hides whole.
func (s *Scanner) countExpiredFiles(family int, store []scan.File, rows scan.Rows) error {
	if s.table.Families[family].TTL == 0 {
		return nil
	}
	for _, file := range store {
		if _, err := s.judgeFile(family, file, rows); err != nil {
			return err
		}
	}
	return nil
}

// judgeFile reports whether the scan needs a file, and counts it if a TTL hides it.
func (s *Scanner) judgeFile(family int, file scan.File, rows scan.Rows) (needed bool, err error) {
	relevance, err := s.plan.Relevance(family, file, rows)
	if relevance == scan.Expired {
		s.record(func(m *Metrics) {
			if s.expiredFiles == nil {
				s.expiredFiles = map[string]bool{}
			}
			if path := file.Reader.Path(); !s.expiredFiles[path] {
				s.expiredFiles[path] = true
				m.ExpiredFiles, m.ExpiredFileCells = m.ExpiredFiles+1, m.ExpiredFileCells+file.Reader.Trailer().Cells
			}
		})
	}
	return relevance == scan.Needed, err
}
