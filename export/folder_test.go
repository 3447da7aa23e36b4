package export_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/export"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

const hbaseRoot = "../testdata/tables/root"

// A job is an export to a folder.
type job struct {
	export.FolderOptions
	dir   string
	table *table.Table
	scan  scan.Scan
}

func newJob(t *testing.T, tab *table.Table, format export.Format, schemaText string) job {
	j := job{dir: filepath.Join(t.TempDir(), "out"), table: tab}
	j.Format, j.Schema, j.Scan.SplitSize = format, parseSchema(t, schemaText), 16<<10
	return j
}

// run returns the number of parts that were missing.
func (j *job) run(ctx context.Context) (missing int, _ error) {
	folder, err := export.OpenFolder(ctx, storage.LocalPath(j.dir), j.table, j.scan, j.FolderOptions)
	if err != nil {
		return 0, err
	}
	_, missing, _ = folder.Parts()
	return missing, errors.Join(folder.Run(), folder.Close())
}

func (j *job) mustRun(t *testing.T, wantMissing int) {
	t.Helper()
	if missing, err := j.run(t.Context()); err != nil || missing != wantMissing {
		t.Fatalf("wrote %d parts with %v, want %d", missing, err, wantMissing)
	}
	if !slices.Contains(j.names(t), "_SUCCESS") || len(j.names(t)) != len(j.parts(t))+2 {
		t.Fatalf("got the files %q", j.names(t))
	}
}

func (j *job) names(t *testing.T) (names []string) {
	entries, err := os.ReadDir(j.dir)
	ht.Must(t, err)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func (j *job) parts(t *testing.T) []string {
	paths, err := filepath.Glob(filepath.Join(j.dir, "part-*."+j.Format.String()))
	ht.Must(t, err)
	return paths
}

func (j *job) records(t *testing.T) (records [][]string) {
	for _, path := range j.parts(t) {
		records = append(records, read(t, j.Format, typed.Fields(j.Schema), ht.ReadFile(t, path))...)
	}
	return records
}

func (j *job) splits(t *testing.T) int {
	s, err := j.Prepare(j.scan)
	ht.Must(t, err)
	splits, err := scantest.NewScanner(t, j.table, s, j.Scan).Splits()
	ht.Must(t, err)
	return len(splits)
}

func TestFolderHasAPartForEachSplit(t *testing.T) {
	cells, rows := people(3, 1000)
	tab := newTable(t, cells)
	for _, format := range recordFormats {
		j := newJob(t, tab, format, peopleSchema)
		if j.mustRun(t, j.splits(t)); len(j.parts(t)) != j.splits(t) || j.splits(t) < 4 {
			t.Fatalf("got %q for %d splits", j.names(t), j.splits(t))
		}
		wantRecords(t, j.records(t), rows)

		j.Replace, j.scan.Reverse = true, true
		j.mustRun(t, j.splits(t))
		backwards := j.records(t)
		slices.Reverse(backwards)
		wantRecords(t, backwards, rows)

		j.scan = scan.Scan{Start: []byte("z"), Stop: []byte("a")}
		j.mustRun(t, 1)
		wantRecords(t, j.records(t), nil)
	}
}

func TestResumeWritesOnlyWhatIsMissing(t *testing.T) {
	cells, _ := people(4, 1000)
	j := newJob(t, newTable(t, append(cells, put("t|0000", "a", "n", 1, "bad"))), export.CSV, peopleSchema)
	j.Resume, j.Scan.Threads = true, 1 // with nothing to resume, it starts
	ctx, interrupt := context.WithCancel(t.Context())
	j.BadValue = func(error) { interrupt() }
	_, err := j.run(ctx)
	done := j.parts(t)
	if !errors.Is(err, context.Canceled) || len(done) == 0 || len(done) >= j.splits(t) || len(j.names(t)) != len(done)+1 {
		t.Fatalf("got %v and the files %q", err, j.names(t))
	}
	killed, err := storage.LocalPath(filepath.Join(j.dir, "part-09999.csv")).CreateFile(t.Context(), true)
	ht.Must(t, err)
	content := ht.ReadFile(t, filepath.Join(j.dir, "_export"))
	left := slices.DeleteFunc(j.names(t), func(name string) bool { return !storage.IsPending(name) })
	ht.Must(t, killed.Abort())
	ht.Must(t, os.WriteFile(filepath.Join(j.dir, left[0]), []byte("half a part"), 0o600))
	long := time.Unix(1e9, 0)
	for _, path := range done {
		ht.Must(t, os.Chtimes(path, long, long))
	}

	j.Scan.Threads = 3
	j.mustRun(t, j.splits(t)-len(done))
	j.mustRun(t, 0)
	for _, path := range done {
		if stat, err := os.Stat(path); err != nil || !stat.ModTime().Equal(long) {
			t.Errorf("%s was written again: %v", path, err)
		}
	}
	ht.WantBytes(t, ht.ReadFile(t, filepath.Join(j.dir, "_export")), content)
	wantExport(t, j.table, scan.Scan{}, j.Options, j.records(t))
}

func TestResumeRefusesAnotherExport(t *testing.T) {
	cells, _ := people(5, 100)
	const pattern = "RowFilter(=,'regexstring:^[a-x]')"
	first := newJob(t, newTable(t, cells), export.JSONL, peopleSchema)
	first.scan.Filter, first.Resume = parseFilter(t, pattern), true
	first.mustRun(t, 2)
	first.mustRun(t, 0) // with a filter that has been used
	for i, c := range []struct {
		says   string
		change func(*job)
	}{
		{"source", func(j *job) { j.table = newTable(t, cells[1:]) }},
		{"scan", func(j *job) { j.scan.Start = []byte("b") }},
		{"scan", func(j *job) { j.scan.Filter = parseFilter(t, strings.Replace(pattern, "x]", "y]", 1)) }},
		{"scan", func(j *job) { j.scan.Now = time.UnixMilli(5) }},
		{"scan", func(j *job) { j.scan.TimeRange = new(scan.TimeRange) }},
		{"format", func(j *job) { j.Format = export.CSV }},
		{"schema", func(j *job) { j.Schema = parseSchema(t, strings.Replace(peopleSchema, "long", "double", 1)) }},
		{"schema", func(j *job) { j.Schema = parseSchema(t, strings.Replace(peopleSchema, "long", "long desc", 1)) }},
		{"split size", func(j *job) { j.Scan.SplitSize *= 2 }},
		{"bad values", func(j *job) { j.BadValue = func(error) {} }},
	} {
		j := first
		c.change(&j)
		if _, err := j.run(t.Context()); !errors.Is(err, export.ErrChanged) || !strings.Contains(err.Error(), c.says) || len(j.names(t)) != 4 {
			t.Errorf("change %d: got %v and %q", i, err, j.names(t))
		}
	}
	first.scan.Filter = parseFilter(t, pattern)
	first.mustRun(t, 0)
}

func TestFolderKeepsWhatIsThere(t *testing.T) {
	j := newJob(t, newTable(t, []kv.Cell{put("r", "a", "n", 1, "bad")}), export.Parquet, "key k text;column n a:n int")
	_, err := j.run(t.Context())
	ht.WantError(t, err, `row "r"`)
	if names := j.names(t); slices.Contains(names, "_SUCCESS") || slices.Contains(names, "part-00001.parquet") {
		t.Fatalf("got %q after a failure", names)
	}
	if _, err := j.run(t.Context()); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	state := filepath.Join(j.dir, "_export")
	j.Resume = true
	for content, says := range map[string]string{`{"version":1,"spl`: "damaged", `{"version":1}`: "damaged", `{"version":3,"splits":7}`: "later version"} {
		ht.Must(t, os.WriteFile(state, []byte(content), 0o600))
		_, err = j.run(t.Context())
		ht.WantError(t, err, says)
	}
	ht.Must(t, os.Rename(state, filepath.Join(j.dir, "notes")))
	j.Resume, j.Replace = false, true
	_, err = j.run(t.Context())
	ht.WantError(t, err, "does not hold an export")
}

// The state in testdata must never be written again: users have such files.
func TestStateOfVersion1(t *testing.T) {
	j := newJob(t, openSnapshot(t, hbaseRoot, "plain-snap"), export.CSV, "key row text;column n a:n long;column b b:b text;timestamp ts")
	j.scan = scan.Scan{Start: []byte("row1"), Filter: parseFilter(t, "RowFilter(!=,'regexstring:7$') AND ValueFilter(!=,'substring:amber')")}
	j.Resume = true
	ht.Must(t, os.CopyFS(j.dir, os.DirFS("../testdata/export/version1")))
	j.mustRun(t, 3) // of 4
	wantExport(t, j.table, j.scan, j.Options, j.records(t))
}
