package table_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/testutil/fakeroot"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// A fake is a snapshot "s" whose regions each hold the same number of rows, with one cell in each.
type fake struct {
	t       *testing.T
	root    string
	regions []*fakeroot.Region
	paths   []string
}

var oneFamily = fakeroot.Families{"f": nil}

func numberedRow(n int) []byte { return fmt.Appendf(nil, "row%07d", n) }

func numberedCell(n int, timestamp int64, value string) kv.Cell {
	return kv.Cell{Key: kv.Key{Row: numberedRow(n), Family: []byte("f"), Qualifier: []byte("q"), Timestamp: timestamp, Type: kv.Put}, Value: []byte(value)}
}

func newFake(t *testing.T, regions, rows int) *fake {
	f := &fake{t: t, root: t.TempDir()}
	for i := range regions {
		start, end := numberedRow(i*rows), numberedRow((i+1)*rows)
		if i == 0 {
			start = nil
		}
		if i == regions-1 {
			end = nil
		}
		f.regions = append(f.regions, fakeroot.NewRegion(f.root, start, end))
		cells := make([]kv.Cell, rows)
		for n := range cells {
			cells[n] = numberedCell(i*rows+n, 1000, "value")
		}
		f.add(i, cells...)
	}
	return f
}

func (f *fake) add(region int, cells ...kv.Cell) {
	path, err := f.regions[region].AddFile("f", hfile.WriterOptions{BlockSize: 4096, Tags: true, SequenceID: int64(len(f.paths) + 1)}, fakeroot.Each(cells))
	ht.Must(f.t, err)
	f.paths = append(f.paths, path)
}

func (f *fake) snapshot(name string, families fakeroot.Families) (*table.Table, *watchedSource) {
	ht.Must(f.t, fakeroot.WriteSnapshot(f.root, name, families, f.regions...))
	source := &watchedSource{Source: storage.Local(f.root)}
	tab := openFake(f.t, source, name)
	source.opened.Store(0)
	source.calls.Store(0)
	return tab, source
}

var errBroken = errors.New("injected failure")

// A watchedSource counts open files, and can fail one call.
type watchedSource struct {
	storage.Source
	calls, failAt, opened, open, mostOpen, bytes atomic.Int64
	distant                                      bool
}

func (s *watchedSource) fails() bool { return s.calls.Add(1) == s.failAt.Load() }

func (s *watchedSource) Open(ctx context.Context, name string) (storage.File, error) {
	if s.fails() {
		return nil, errBroken
	}
	f, err := s.Source.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	s.opened.Add(1)
	if open := s.open.Add(1); open > s.mostOpen.Load() {
		s.mostOpen.Store(open)
	}
	return watchedFile{f, s}, nil
}

type watchedFile struct {
	storage.File
	s *watchedSource
}

func (f watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.s.fails() {
		return 0, errBroken
	}
	f.s.bytes.Add(int64(len(p)))
	return f.File.ReadAt(p, offset)
}

func (f watchedFile) Distant() bool { return f.s.distant }

func (f watchedFile) Close() error {
	f.s.open.Add(-1)
	return f.File.Close()
}

func nearAndFar(t *testing.T, f *fake, test func(*testing.T, *table.Table, *watchedSource)) {
	for _, distant := range []bool{false, true} {
		tab, source := f.snapshot("s", oneFamily)
		source.distant = distant
		t.Run(fmt.Sprint("distant=", distant), func(t *testing.T) { test(t, tab, source) })
	}
}

func TestOpenFilesAreBounded(t *testing.T) { nearAndFar(t, newFake(t, 1000, 2), checkOpenFiles) }

func checkOpenFiles(t *testing.T, tab *table.Table, source *watchedSource) {
	scanner := scantest.NewScanner(t, tab, scan.Scan{}, table.ScanOptions{Threads: 500})
	rows, _, err := scanner.Count()
	ht.Must(t, errors.Join(err, scanner.Encode(io.Discard, scantest.NewFormatter), scanner.Close()))
	if rows != 2000 || source.mostOpen.Load() > 384 || source.open.Load() != 0 {
		t.Errorf("got %d rows, with at most %d files open and %d left", rows, source.mostOpen.Load(), source.open.Load())
	}
}

func TestEveryFailedCallStopsTheScanAndCanBeResumed(t *testing.T) {
	nearAndFar(t, newFake(t, 3, 400), checkFailedCalls)
}

func checkFailedCalls(t *testing.T, tab *table.Table, source *watchedSource) {
	o := table.ScanOptions{SplitSize: 6000}
	want, goroutines := scantest.Text(t, tab, scan.Scan{}, o), runtime.NumGoroutine()
	for failAt := int64(1); ; failAt++ {
		source.calls.Store(0)
		source.failAt.Store(failAt)
		var got bytes.Buffer
		scanner := scantest.NewScanner(t, tab, scan.Scan{}, o)
		err := scanner.Encode(&got, scantest.NewFormatter)
		if ht.Must(t, scanner.Close()); source.open.Load() != 0 || errors.Is(err, errBroken) != (source.calls.Load() >= failAt) {
			t.Fatalf("failing call %d of %d gives %v, and leaves %d files open", failAt, source.calls.Load(), err, source.open.Load())
		}
		source.failAt.Store(0)
		rest := scantest.NewScanner(t, tab, scan.Scan{}, table.ScanOptions{After: scanner.LastRow()})
		ht.Must(t, errors.Join(rest.Encode(&got, scantest.NewFormatter), rest.Close()))
		if ht.WantBytes(t, got.Bytes(), want); err == nil {
			break
		}
		source.calls.Store(0)
		source.failAt.Store(failAt)
		_, _, err = scanner.Count()
		if ht.Must(t, scanner.Close()); source.open.Load() != 0 || errors.Is(err, errBroken) != (source.calls.Load() >= failAt) {
			t.Fatalf("failing call %d of a count gives %v, and leaves %d files open", failAt, err, source.open.Load())
		}
	}
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines are left over", runtime.NumGoroutine()-goroutines)
		}
	}
}

func TestDamageIsFoundBeforeTheFirstRow(t *testing.T) {
	for says, damage := range map[string]func(path string) error{
		"":             os.Remove,
		"not an HFile": func(path string) error { return os.WriteFile(path, make([]byte, len(ht.ReadFile(t, path))), 0o600) },
	} {
		f := newFake(t, 3, 10)
		tab, _ := f.snapshot("s", oneFamily)
		ht.Must(t, damage(f.paths[2]))
		var got bytes.Buffer
		err := scantest.NewScanner(t, tab, scan.Scan{}, table.ScanOptions{}).Encode(&got, scantest.NewFormatter)
		if ht.WantError(t, err, says, tab.Regions[2].EncodedName); got.Len() > 0 {
			t.Errorf("got rows before %v", err)
		}
	}
}

func TestCancel(t *testing.T) { nearAndFar(t, newFake(t, 2, 30_000), checkCancel) }

func checkCancel(t *testing.T, tab *table.Table, _ *watchedSource) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	scanner, err := tab.Scan(ctx, scan.Scan{}, table.ScanOptions{})
	ht.Must(t, err)
	defer scanner.Close()
	rows := 0
	for _, err = range scanner.Rows() {
		if rows++; rows == 7 {
			cancel()
		}
	}
	if m := scanner.Metrics(); !errors.Is(err, context.Canceled) || m.Rows != 7 || !bytes.Equal(scanner.LastRow(), numberedRow(6)) {
		t.Errorf("got %v after row %s, and %+v", err, scanner.LastRow(), m)
	}
	if _, _, err := scanner.Count(); !errors.Is(err, context.Canceled) {
		t.Errorf("a count gives %v", err)
	}
}

func TestRowsLargerThanAChunk(t *testing.T) {
	f := newFake(t, 1, 3)
	var wide []kv.Cell
	for i := range 10_000 {
		c := numberedCell(1, 2000, fmt.Sprintf("%01000d", i))
		c.Qualifier = fmt.Appendf(nil, "p%05d", i)
		wide = append(wide, c)
	}
	f.add(0, wide...)
	tab, _ := f.snapshot("s", oneFamily)
	want := ht.FormatCells(slices.Concat([]kv.Cell{numberedCell(0, 1000, "value")}, wide, []kv.Cell{numberedCell(1, 1000, "value"), numberedCell(2, 1000, "value")}))
	scantest.CheckAllWays(t, tab, scan.Scan{}, bytes.ReplaceAll(want, []byte("\t0\t\n"), []byte("\n")))
}

func TestMetrics(t *testing.T) {
	f := newFake(t, 2, 2000)
	f.add(0, numberedCell(5, 7, "outside the time range"))
	tab, _ := f.snapshot("s", oneFamily)
	jump, err := filter.Parse("PrefixFilter('row00019')")
	ht.Must(t, err)
	scanner := scantest.NewScanner(t, tab, scan.Scan{Stop: numberedRow(2000), TimeRange: &scan.TimeRange{From: 10, To: 2000}, Filter: jump}, table.ScanOptions{})
	ht.Must(t, scanner.Encode(io.Discard, scantest.NewFormatter))
	if m := scanner.Metrics(); m.Rows != 100 || m.Cells != 100 || m.FilesRead != 1 || m.FilesSkipped != 1 ||
		m.BlocksRead < 2 || m.BlocksRead > 4 || m.BlocksSkipped < 15 || m.BytesRead < 4096 || m.BytesRead > 5*4096 {
		t.Errorf("got %+v", m)
	}
}

func TestCellsHiddenByTTLsAreCounted(t *testing.T) {
	f := newFake(t, 1, 10)
	short := numberedCell(22, 9000, "")
	short.Tags, _ = short.Tags.Append(kv.TagTTL, wire.Int64(5))
	f.add(0, numberedCell(20, 1000, ""), numberedCell(21, 9000, ""), short)
	tab, _ := f.snapshot("s", fakeroot.Families{"f": {"TTL": "5"}})
	scanner := scantest.NewScanner(t, tab, scan.Scan{Now: time.UnixMilli(10_000)}, table.ScanOptions{SplitSize: 1})
	_, _, err := scanner.Count()
	if m := scanner.Metrics(); err != nil || m.Rows != 1 || m.Expired != 2 || m.ExpiredFiles != 1 || m.ExpiredFileCells != 10 {
		t.Errorf("got %v and %+v", err, m)
	}
}

func TestVisibilityLabelsNeedConsent(t *testing.T) {
	f := newFake(t, 1, 10)
	labelled := numberedCell(5, 2000, "")
	labelled.Tags, _ = labelled.Tags.Append(kv.TagVisibility, []byte{3})
	f.add(0, labelled)
	tab, _ := f.snapshot("s", oneFamily)
	_, _, refused := scantest.NewScanner(t, tab, scan.Scan{}, table.ScanOptions{}).Count()
	rows, _, err := scantest.NewScanner(t, tab, scan.Scan{IgnoreVisibility: true}, table.ScanOptions{}).Count()
	if !errors.Is(refused, scan.ErrVisibility) || err != nil || rows != 10 {
		t.Errorf("got %v, and then %d rows and %v", refused, rows, err)
	}
}

func TestRefusedScans(t *testing.T) {
	tab, _ := newFake(t, 2, 10).snapshot("s", oneFamily)
	for says, s := range map[string]scan.Scan{
		`no family "F"; the table has f`: {Columns: map[string][][]byte{"F": nil}},
		`no family "g"`:                  {FamilyTimeRanges: map[string]scan.TimeRange{"g": {}}},
		"not columns":                    {Raw: true, Columns: map[string][][]byte{"f": {nil}}},
		"run backwards":                  {TimeRange: &scan.TimeRange{From: 2, To: 1}},
		"negative":                       {Versions: -1},
	} {
		_, err := tab.Scan(t.Context(), s, table.ScanOptions{})
		ht.WantError(t, err, says)
	}
	scanner := scantest.NewScanner(t, tab, scan.Scan{Filter: everyOtherRow{}}, table.ScanOptions{})
	name := tab.Regions[0].EncodedName
	ht.WantError(t, scanner.ScanSplit(table.Split{Region: name}, nil), "does not fit")
	ht.WantError(t, scanner.ScanSplit(table.Split{Region: name, Stop: numberedRow(5)}, nil), "keeps state")
}

// everyOtherRow is a filter of a user's own, with state between rows.
type everyOtherRow struct{}

type everyOtherMatcher struct {
	filter.Base
	odd bool
}

func (everyOtherRow) NewMatcher(bool) filter.Matcher { return new(everyOtherMatcher) }

func (m *everyOtherMatcher) VetoesRow() bool {
	m.odd = !m.odd
	return !m.odd
}

func TestOwnFilterSeesEachRegionWhole(t *testing.T) {
	const rows = 501
	tab, _ := newFake(t, 2, rows).snapshot("s", oneFamily)
	var want []byte
	for n := range 2 * rows {
		if n%rows%2 == 0 {
			want = fmt.Appendf(want, "%s\tf\tq\t1000\tPut\tvalue\n", numberedRow(n))
		}
	}
	scantest.CheckAllWays(t, tab, scan.Scan{Filter: everyOtherRow{}}, want)
}

// HBase answers so because it shows the filter the start row, which is empty, if columns are named.
func TestWhileSeesAStartRowThatDoesNotExist(t *testing.T) {
	tab, _ := newFake(t, 1, 5).snapshot("s", oneFamily)
	while, err := filter.Parse("WHILE RowFilter(=, 'substring:row')")
	ht.Must(t, err)
	named := map[string][][]byte{"f": {[]byte("q")}}
	for i, c := range []struct {
		scan.Scan
		rows int64
	}{{scan.Scan{}, 5}, {scan.Scan{Columns: named}, 0}, {scan.Scan{Columns: named, Start: []byte("row")}, 5}, {scan.Scan{Columns: named, Start: []byte("a"), ExcludeStart: true}, 5}} {
		c.Filter = while
		if rows, _, err := scantest.NewScanner(t, tab, c.Scan, table.ScanOptions{}).Count(); err != nil || rows != c.rows {
			t.Errorf("case %d: got %d rows and %v, want %d", i, rows, err, c.rows)
		}
	}
}

func TestSplitsComeNearTheirSize(t *testing.T) {
	f := newFake(t, 1, 50_000)
	tab, _ := f.snapshot("s", oneFamily)
	const size = 200_000
	splits, err := scantest.NewScanner(t, tab, scan.Scan{}, table.ScanOptions{SplitSize: size}).Splits()
	ht.Must(t, err)
	if want := len(ht.ReadFile(t, f.paths[0])) / size; len(splits) < want*3/4 || len(splits) > want+1 {
		t.Errorf("got %d splits, want about %d", len(splits), want)
	}
}

func TestDiff(t *testing.T) {
	f := newFake(t, 4, 100)
	before, beforeSource := f.snapshot("before", oneFamily)
	deleted := numberedCell(120, 2000, "")
	deleted.Type = kv.DeleteColumn
	f.add(1, numberedCell(110, 1000, "other"), deleted, numberedCell(130, 5, "too old to show"))
	f.add(3, numberedCell(310, 2000, "value"), numberedCell(999, 1, ""))
	inOtherRoot, _ := f.snapshot("after", oneFamily)
	after, err := before.Root().Snapshot(t.Context(), "after")
	ht.Must(t, err)
	beforeSource.opened.Store(0)
	changes := func(before, after *table.Table, s scan.Scan) (text string) {
		for change, err := range table.Diff(t.Context(), before, after, s, table.ScanOptions{}) {
			ht.Must(t, err)
			text += fmt.Sprintf("%v %s, ", change.Kind, change.Row[7:])
		}
		return text
	}
	if got := changes(before, after, scan.Scan{}); got != "changed 110, removed 120, changed 310, added 999, " || beforeSource.opened.Load() != 2+4 {
		t.Errorf("got %q, having opened %d files", got, beforeSource.opened.Load())
	}
	if got := changes(after, inOtherRoot, scan.Scan{}); got != "" || beforeSource.opened.Load() != 2+4+6 {
		t.Errorf("with another root, got %q, having opened %d files", got, beforeSource.opened.Load())
	}
	if got := changes(after, before, scan.Scan{Reverse: true, Stop: numberedRow(110)}); got != "removed 999, changed 310, added 120, " {
		t.Errorf("backwards, got %q", got)
	}
	expiring, _ := f.snapshot("expiring", fakeroot.Families{"f": {"TTL": "1"}})
	if got := changes(after, expiring, scan.Scan{Stop: numberedRow(2)}); got != "removed 000, removed 001, " {
		t.Errorf("with the same files and another TTL, got %q", got)
	}
}

func TestScansAllocateNothingForEachCell(t *testing.T) {
	ht.SkipIfShort(t)
	const rows = 100_000
	tab, _ := newFake(t, 1, rows).snapshot("s", oneFamily)
	byValue, err := filter.Parse("SingleColumnValueFilter('f', 'q', =, 'substring:val')")
	ht.Must(t, err)
	for _, s := range []scan.Scan{{}, {Versions: 2, Raw: true}, {Filter: byValue}} {
		scanner := scantest.NewScanner(t, tab, s, table.ScanOptions{})
		if n := testing.AllocsPerRun(2, func() { ht.Must(t, scanner.Encode(io.Discard, scantest.NewFormatter)) }); n > rows/20 {
			t.Errorf("%+v: %g allocations", s, n)
		}
	}
}
