package bulkload_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
)

func start(t *testing.T, o bulkload.Options) (_ *bulkload.Job, dir string) {
	dir = filepath.Join(t.TempDir(), "out")
	sink, err := storage.LocalPath(dir).CreateDir(t.Context(), false)
	ht.Must(t, err)
	job := bulkload.Start(t.Context(), sink, o)
	t.Cleanup(func() { _ = job.Abort() })
	return job, dir
}

func addTable(t *testing.T, job *bulkload.Job, o bulkload.TableOptions) *bulkload.Table {
	table, err := job.AddTable(o)
	ht.Must(t, err)
	return table
}

func commit(t *testing.T, job *bulkload.Job) bulkload.Summary {
	t.Helper()
	summary, err := job.Commit()
	ht.Must(t, err)
	return summary
}

func put(row, family, qualifier, value string) kv.Cell {
	return kv.Cell{Key: kv.Key{Row: []byte(row), Family: []byte(family), Qualifier: []byte(qualifier), Timestamp: 1, Type: kv.Put}, Value: []byte(value)}
}

// A model keeps the last cell of each key.
type model map[string]kv.Cell

func (m model) add(c kv.Cell) { m[string(c.AppendFlat(nil))] = c.Clone() }

func (m model) sorted() []kv.Cell {
	return slices.SortedFunc(maps.Values(m), func(a, b kv.Cell) int {
		return cmp.Or(bytes.Compare(a.Family, b.Family), ht.CompareKeys(kv.DefaultOrder, &a.Key, &b.Key))
	})
}

// randomRows has long shared prefixes, rows that are prefixes of others, zeros and 0xFF.
func randomRows(random *rand.Rand) func() []byte {
	stems := []string{strings.Repeat("p", ht.Pick(random, 1, 7, 8, 60))}
	for range ht.Pick(random, 0, 3) {
		stems = append(stems, stems[0]+strings.Repeat(ht.Pick(random, "\x00", "q", "\xFF"), random.IntN(30)))
	}
	longest := ht.Pick(random, 1, 4, 20)
	return func() []byte {
		row := []byte(ht.Pick(random, stems...))
		for range random.IntN(longest) {
			row = append(row, ht.Pick[byte](random, 0, 1, 'a', 0xFF))
		}
		return row
	}
}

func addRandom(t *testing.T, random *rand.Rand, table *bulkload.Table, newRow func() []byte, count int) model {
	names := []bulkload.Column{{Family: "g", Qualifier: "b"}, {}, {Family: "f", Qualifier: "b"}, {Family: "f"}}
	columns, err := table.NewColumns(names...)
	ht.Must(t, err)
	want, batch := model{}, table.NewBatch()
	for i := range count {
		value := fmt.Append(make([]byte, ht.Pick(random, 0, 0, 0, 200, random.IntN(2)*random.IntN(2)*random.IntN(5000))), i)
		if random.IntN(3) == 0 {
			c := put(string(newRow()), ht.Pick(random, "f", "g", "h"), ht.Pick(random, "", "a", "b"), string(value))
			c.Type = ht.Pick(random, kv.Put, kv.Put, kv.DeleteColumn)
			for ; c.Timestamp < 3; c.Timestamp += 1 + random.Int64N(2) {
				ht.Must(t, batch.AddCell(&c))
				want.add(c)
			}
		} else {
			row := bulkload.Row{Key: newRow(), Timestamp: random.Int64N(3), TTL: ht.Pick[int64](random, 0, 0, 300)}
			for _, name := range names[:random.IntN(len(names)+1)] {
				c := put(string(row.Key), name.Family, name.Qualifier, "")
				if c.Timestamp, c.Value = row.Timestamp, ht.Pick(random, value, value, nil, []byte{}); row.TTL > 0 {
					c.Tags = binary.BigEndian.AppendUint64([]byte{0, 9, 8}, uint64(row.TTL))
				}
				if row.Values = append(row.Values, c.Value); c.Value != nil && name.Family != "" {
					want.add(c)
				}
			}
			ht.Must(t, batch.AddRow(columns, &row))
		}
		if random.IntN(200) == 0 {
			ht.Must(t, batch.Flush())
		}
	}
	ht.Must(t, batch.Flush())
	return want
}

func TestAgreesWithAModel(t *testing.T) {
	mostSpills := 0
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	defer bulkload.CutSmallRegionsToo()()
	for seed := range 30 {
		random := ht.Random(seed)
		newRow := randomRows(random)
		job, dir := start(t, bulkload.Options{
			Memory: ht.Pick[int64](random, 0, 1, 500<<10), Threads: ht.Pick(random, 1, 2, 8), TempDir: t.TempDir(), MaxFileSize: ht.Pick[int64](random, 0, 300<<10),
		})
		o := bulkload.TableOptions{Regions: ht.Pick(random, 0, 0, 3)}
		for i := random.IntN(8); i > 0 && o.Regions == 0; i-- {
			o.Boundaries = append(o.Boundaries, newRow())
		}
		slices.SortFunc(o.Boundaries, bytes.Compare)
		o.Boundaries = slices.CompactFunc(o.Boundaries, bytes.Equal)
		table := addTable(t, job, o)
		want := addRandom(t, random, table, newRow, ht.Pick(random, 0, 30, 3000, 12000))
		summary := commit(t, job)
		mostSpills = max(mostSpills, summary.Spills)

		files := ht.ReadBulkDir(t, dir, hfile.ReaderOptions{})
		ht.WantCells(t, ht.BulkCells(files), want.sorted())
		for i, f := range files {
			first, last, told := f.Cells[0].Row, f.Cells[len(f.Cells)-1].Row, summary.Files[i]
			if slices.ContainsFunc(table.Boundaries(), func(b []byte) bool { return string(first) < string(b) && string(b) <= string(last) }) ||
				i > 0 && summary.Files[i-1].Family == told.Family && bytes.Equal(summary.Files[i-1].LastRow, first) {
				t.Fatalf("seed %d: a file from %q to %q crosses a boundary, or splits a row", seed, first, last)
			}
			if !bytes.Equal(told.FirstRow, first) || !bytes.Equal(told.LastRow, last) || told.Cells != int64(len(f.Cells)) || told.Size != f.Reader.Size() {
				t.Fatalf("seed %d: the summary has %+v", seed, told)
			}
		}
	}
	if mostSpills <= 16 {
		t.Errorf("%d runs never need a second pass", mostSpills)
	}
}

func TestGoroutinesFillEvenRegions(t *testing.T) {
	const writers, rows, regions = 4, 10000, 5
	for _, memory := range []int64{0, 256 << 10} {
		job, _ := start(t, bulkload.Options{Memory: memory, TempDir: t.TempDir()})
		table := addTable(t, job, bulkload.TableOptions{Regions: regions})
		var group sync.WaitGroup
		for w := range writers {
			group.Go(func() {
				for _, i := range ht.Random(w).Perm(rows) {
					if err := table.Add(put(fmt.Sprintf("%09d-%d", i*i, w), "f", "q", "v")); err != nil {
						t.Error(err)
					}
				}
			})
		}
		group.Wait()
		s := commit(t, job)
		const even = writers * rows / regions
		if s.Cells != writers*rows || len(s.Files) != regions ||
			slices.ContainsFunc(s.Files, func(f bulkload.File) bool { return f.Cells < even*8/10 || f.Cells > even*12/10 }) {
			t.Errorf("got %+v", s)
		}
	}
}

func TestOneRegionIsCutUpForManyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	defer bulkload.CutSmallRegionsToo()()
	for threads, files := range map[int]int{2: 1, 8: 4} {
		job, _ := start(t, bulkload.Options{Threads: threads})
		table := addTable(t, job, bulkload.TableOptions{})
		for i := range 1000 {
			ht.Must(t, table.Add(put(fmt.Sprint(i), "f", "q", "v")))
		}
		if s := commit(t, job); len(s.Files) != files || s.Cells != 1000 {
			t.Errorf("got %+v on %d threads", s, threads)
		}
	}
}

func TestRecordedMultipleTables(t *testing.T) {
	const recorded = "../testdata/import/_multi-table/"
	job, dir := start(t, bulkload.Options{})
	m := [][]byte{[]byte("m")}
	tables := map[string]*bulkload.Table{}
	for name, boundaries := range map[string][][]byte{"t": m, "ns:t": m, "t1": nil} {
		tables[name] = addTable(t, job, bulkload.TableOptions{Name: name, Boundaries: boundaries})
	}
	for _, name := range []string{"default:t", "ns", "", "../t"} {
		_, err := job.AddTable(bulkload.TableOptions{Name: name})
		ht.WantError(t, err, "table")
	}
	for line := range strings.Lines(string(ht.ReadFile(t, recorded+"input.txt"))) {
		fields := strings.Fields(line)
		ht.Must(t, tables[fields[0]].Add(put(fields[1], "f", "q", fields[2])))
	}
	var listing []byte
	for _, f := range commit(t, job).Files {
		ht.ReadFile(t, filepath.Join(dir, f.Name))
		listing = fmt.Appendf(listing, "%s\t%s\t%s\t%d\n", filepath.ToSlash(filepath.Dir(f.Name)), f.FirstRow, f.LastRow, f.Cells)
	}
	ht.WantBytes(t, listing, ht.ReadFile(t, recorded+"files.tsv"))
}

func TestSortedCellsRollAndWarn(t *testing.T) {
	var warnings []string
	job, dir := start(t, bulkload.Options{SequenceID: 7, ExcludeFromMinorCompaction: true, Warn: func(m string) { warnings = append(warnings, m) }})
	w, err := addTable(t, job, bulkload.TableOptions{Boundaries: [][]byte{[]byte("01")}}).NewWriter()
	ht.Must(t, err)
	var want []kv.Cell
	for i := range 2 + 32 {
		if want = append(want, put(fmt.Sprintf("%02d", i), "f", "q", "v")); len(warnings) > 0 {
			t.Fatalf("got %q at row %d", warnings, i)
		}
		if ht.Must(t, w.Append(&want[i])); i > 0 {
			ht.Must(t, w.Roll())
		}
	}
	ht.Must(t, w.Close())
	commit(t, job)
	files := ht.ReadBulkDir(t, dir, hfile.ReaderOptions{})
	ht.WantCells(t, ht.BulkCells(files), want)
	info := files[0].Reader.Info()
	if id, _ := info.Int(hfile.InfoSequenceID); id != 7 || !info.Bool(hfile.InfoExcludeMinorCompaction) || len(files) != len(want) || len(warnings) != 1 {
		t.Errorf("got %d files, %q and %q", len(files), warnings, info)
	}
}

func TestCreateStatementQuotes(t *testing.T) {
	job, _ := start(t, bulkload.Options{})
	table := addTable(t, job, bulkload.TableOptions{Boundaries: [][]byte{[]byte("a'\\\x80")}})
	for timestamp := range int64(3) {
		ht.Must(t, table.Add(kv.Cell{Key: kv.Key{Row: []byte("r"), Family: []byte(`'#{x}"`), Timestamp: timestamp, Type: kv.Put}}))
	}
	_, err := job.Commit()
	ht.Must(t, err)
	got, err := table.CreateStatement("t")
	ht.Must(t, err)
	ht.WantBytes(t, []byte(got.Text), []byte(`create 't', {NAME => "'\x23{x}\x22", VERSIONS => '3'}, SPLITS => ['a\x27\x5C\x80']`))
}

// HBase 2.6.4 answers others with "Block size for column family must be between 1K and 16MB".
func TestCreateStatementHasABlockSizeThatHBaseTakes(t *testing.T) {
	for size, want := range map[int]string{256: "1024", 4096: "4096", 32 << 20: "16777216"} {
		job, _ := start(t, bulkload.Options{})
		table := addTable(t, job, bulkload.TableOptions{Default: hfile.WriterOptions{BlockSize: size}})
		ht.Must(t, table.Add(kv.Cell{Key: kv.Key{Row: []byte("r"), Family: []byte("f"), Type: kv.Put}}))
		_, err := job.Commit()
		ht.Must(t, err)
		got, err := table.CreateStatement("t")
		ht.Must(t, err)
		ht.WantBytes(t, []byte(got.Text), []byte("create 't', {NAME => 'f', BLOCKSIZE => '"+want+"'}"))
	}
}
