package table

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
)

// A task is a split, with a reservation of its region's files.
type task struct {
	split    Split
	entry    *poolEntry[int, [][]scan.File]
	surveyed bool
	threads  int // for the files' iterators

	prepared sync.Once
	size     int64 // of the blocks in its range, once surveyed
	files    [][]scan.File
	err      error
}

// prepare opens the task's files, and starts to fetch them if they are remote.
func (s *Scanner) prepare(t *task) {
	t.prepared.Do(func() {
		if !t.surveyed {
			var splits []Split
			if splits, t.err = s.surveyTask(t, splitAim{}); t.err != nil {
				return
			}
			t.size = splits[0].Size
		}
		if t.files, t.err = s.regions.get(t.entry); t.err == nil {
			t.files, t.err = s.prefetch(t.files, t.split.rows())
		}
	})
}

// finish ends a task, whether or not it has run.
func (s *Scanner) finish(t *task) {
	t.prepared.Do(func() {})
	endPrefetch(t.files)
	s.regions.release(t.entry, false)
}

// makeTasks hands out the tasks of the whole scan, in its order, until start refuses one. Since it
// reserves their files in that order too, an early task never waits for a later one.
func (s *Scanner) makeTasks(ctx context.Context, regions []int, aim splitAim, start func(*task) bool) error {
	if s.distant.Load() && s.limit == 0 {
		return s.prepareAhead(ctx, func(start func(*task) bool) error { return s.planTasks(ctx, regions, aim, start) }, start)
	}
	return s.planTasks(ctx, regions, aim, start)
}

func (s *Scanner) planTasks(ctx context.Context, regions []int, aim splitAim, start func(*task) bool) error {
	if s.options.SplitSize > 0 {
		aim = splitAim{stored: s.options.SplitSize}
	}
	for _, region := range regions {
		count, size := s.listed(region)
		whole := &task{split: s.wholeSplit(region, size), entry: s.reserve(region), threads: 1}
		if s.plan.Stateful() && len(regions) < s.options.Threads && count <= 8 {
			whole.threads = s.options.Threads // all that is left for other cores is to unpack blocks
		}
		tasks := []*task{whole}
		// A small region is left for its task to open, so that many of them are opened on all cores.
		if !s.plan.Stateful() && size > max(aim.stored, aim.unpacked/16) {
			var err error
			if tasks, err = s.divide(whole, aim); err != nil {
				return err
			}
		}
		for i, t := range tasks {
			if ctx.Err() != nil || !start(t) {
				for _, unstarted := range tasks[i:] {
					s.finish(unstarted)
				}
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

// divide passes the reservation of a whole region on to its parts.
func (s *Scanner) divide(whole *task, aim splitAim) (parts []*task, err error) {
	defer s.regions.release(whole.entry, false)
	splits, err := s.surveyTask(whole, aim)
	for _, split := range splits {
		parts = append(parts, &task{split: split, entry: s.reserve(whole.entry.key), surveyed: true, threads: 1, size: split.Size})
	}
	return parts, err
}

func (s *Scanner) surveyTask(t *task, aim splitAim) ([]Split, error) {
	files, err := s.regions.get(t.entry)
	if err != nil {
		return nil, err
	}
	found, err := s.survey(t.entry.key, files, s.rows, aim)
	if err != nil {
		return nil, err
	}
	s.recordSurvey(&found, t.split.Size)
	return found.splits, nil
}

// runTask also finishes the task.
func (s *Scanner) runTask(ctx context.Context, t *task, limit int64, report func(scan.Stats), out scan.Visitor) error {
	defer s.finish(t)
	if s.prepare(t); t.err != nil {
		return t.err
	}
	var read int64
	defer func() { s.sparse.Store(read < t.size/4) }()
	return s.scanRows(ctx, scan.Region{Rows: t.split.rows(), Files: t.files, Threads: t.threads, Report: func(stats scan.Stats) {
		read += stats.BytesRead
		report(stats)
	}}, limit, out)
}

func (s *Scanner) scanRows(ctx context.Context, region scan.Region, limit int64, out scan.Visitor) error {
	region.MOB = s.lendMOB
	if limit > 0 {
		out = &limited{out, limit}
	}
	if len(s.options.After) > 0 && s.plan.Stateful() {
		out = resumed{out, s}
	}
	if err := s.plan.Run(ctx, region, out); !errors.Is(err, errLimit) {
		return err
	}
	return nil
}

var errLimit = errors.New("the limit has been reached")

// limited ends a scan after some rows.
type limited struct {
	scan.Visitor
	left int64
}

func (l *limited) EndRow(row []byte) error {
	err := l.Visitor.EndRow(row)
	if l.left--; err == nil && l.left == 0 {
		return errLimit
	}
	return err
}

// resumed drops the rows that were delivered before, which a filter with state must see again.
type resumed struct {
	scan.Visitor
	s *Scanner
}

func (r resumed) isNew(row []byte) bool {
	c := r.s.order.CompareRows(row, r.s.options.After)
	return c != 0 && c < 0 == r.s.reverse
}

func (r resumed) Cells(cells []kv.Cell) error {
	if !r.isNew(cells[0].Row) {
		return nil
	}
	return r.Visitor.Cells(cells)
}

func (r resumed) EndRow(row []byte) error {
	if !r.isNew(row) {
		return nil
	}
	return r.Visitor.EndRow(row)
}

// begin prepares a run of the whole scan, and returns the stored size of its regions.
func (s *Scanner) begin(regions []int) (total int64, err error) {
	for _, region := range regions {
		_, size := s.listed(region)
		total += size
	}
	s.record(func(m *Metrics) { m.BytesToRead += total })
	return total, s.checkFiles(regions)
}

// ForEachSplit runs the whole scan on all cores, in no particular order, and is the fastest way to do
// so: no cell is copied. For each split it calls work, on some goroutine, which is to call run once with
// a Visitor for that split's rows. A scan with a limit takes its splits one at a time, in order.
func (s *Scanner) ForEachSplit(work func(split Split, run func(scan.Visitor) error) error) error {
	// Many splits for each core even out their differences, and the last ones keep few cores waiting.
	size := func(total int64) int64 {
		const largest = 256 << 20
		if s.options.Threads == 1 {
			return largest
		}
		return min(max(total/int64(16*s.options.Threads), orderedSplitSize), largest)
	}
	return s.forEach(s.options.Threads, size, func(split Split, run func(scan.Visitor) error, _ Turn) error { return work(split, run) })
}

// A Turn comes when the work on all earlier splits has ended well.
type Turn struct {
	ctx  context.Context
	come <-chan struct{}
}

// HasCome reports whether Wait would return nil at once.
func (t Turn) HasCome() bool {
	select {
	case <-t.come:
		return true
	default:
		return false
	}
}

// Wait fails if the scan has failed meanwhile.
func (t Turn) Wait() error {
	select {
	case <-t.come:
		return nil
	case <-t.ctx.Done():
		return context.Cause(t.ctx)
	}
}

// InTurns is ForEachSplit for work that prepares its output on its own core, and writes it in its turn.
// The splits hold about that many uncompressed bytes, and few enough run at once to bound what waits.
func (s *Scanner) InTurns(size int64, work func(run func(scan.Visitor) error, turn Turn) error) error {
	const most = 8
	return s.forEach(min(s.options.Threads+1, most), func(int64) int64 { return size },
		func(_ Split, run func(scan.Visitor) error, turn Turn) error {
			if err := work(run, turn); err != nil {
				return err
			}
			return turn.Wait()
		})
}

func (s *Scanner) forEach(threads int, splitSize func(total int64) int64, work func(Split, func(scan.Visitor) error, Turn) error) error {
	regions := s.wantedRegions()
	total, err := s.begin(regions)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(s.ctx)
	if group.SetLimit(threads); s.limit > 0 {
		group.SetLimit(1)
	}
	left := &limited{left: s.limit}
	previous := make(chan struct{})
	close(previous)
	err = s.makeTasks(ctx, regions, splitAim{unpacked: splitSize(total)}, func(t *task) bool {
		turn, done := Turn{ctx, previous}, make(chan struct{})
		previous = done
		group.Go(func() error {
			var ran sync.Once
			defer ran.Do(func() { s.finish(t) })
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			err := work(t.split, func(out scan.Visitor) (err error) {
				if s.limit > 0 {
					left.Visitor, out = out, left
				}
				ran.Do(func() { err = s.runTask(ctx, t, 0, s.report, out) })
				return err
			}, turn)
			if err == nil && s.limit > 0 && left.left == 0 {
				return errLimit
			} else if err == nil {
				close(done)
			}
			return err
		})
		return true
	})
	if groupErr := group.Wait(); errors.Is(groupErr, errLimit) {
		return nil
	} else if groupErr != nil {
		return groupErr
	}
	return err
}

// Count runs the whole scan, and returns the number of its rows and of their cells.
func (s *Scanner) Count() (rows, cells int64, err error) {
	var mu sync.Mutex
	err = s.ForEachSplit(func(_ Split, run func(scan.Visitor) error) error {
		var c counter
		err := run(&c)
		mu.Lock()
		defer mu.Unlock()
		rows, cells = rows+c.rows, cells+c.cells
		return err
	})
	return rows, cells, err
}

type counter struct{ rows, cells int64 }

func (c *counter) Cells(cells []kv.Cell) error {
	c.cells += int64(len(cells))
	return nil
}

func (c *counter) EndRow([]byte) error {
	c.rows++
	return nil
}
