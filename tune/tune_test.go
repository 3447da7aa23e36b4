package tune

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// driftingCells compress well at the start, and not at all at the end, where they are larger too.
func driftingCells(rows int) (cells []kv.Cell) {
	random := ht.Random(1)
	for i := range rows {
		for q := range 4 {
			value := bytes.Repeat([]byte("words and "), 8)
			for range 300 * i / rows {
				value = append(value, byte(random.Uint32()))
			}
			key := kv.Key{Row: fmt.Appendf(nil, "row%08d", i), Family: []byte("f"), Qualifier: []byte{'a' + byte(q)}, Timestamp: int64(i), Type: kv.Put}
			cells = append(cells, kv.Cell{Key: key, Value: value})
		}
	}
	return cells
}

// quick tries few settings, on a sample of a fifth of the data.
var quick = Options{Codecs: []block.Compression{block.Snappy}, BlockSizes: []int{32 << 10}, SampleSize: 3 << 20, Budget: time.Hour}

func wantPredictions(t *testing.T, f *Family, stores [][]kv.Cell) {
	t.Helper()
	if len(f.Trials) != 6 || f.SampleBytes > 4<<20 {
		t.Fatalf("got %d trials on %d bytes", len(f.Trials), f.SampleBytes)
	}
	for _, trial := range f.Trials {
		size := 0
		for _, cells := range stores {
			size += len(ht.Write(t, cells, trial.Options))
		}
		if miss := float64(trial.Size)/float64(size) - 1; math.Abs(miss) > 0.05 {
			t.Errorf("%v: predicted %d bytes, but a rewrite has %d", trial, trial.Size, size)
		}
	}
}

func TestPredictedSizesOfAFile(t *testing.T) {
	t.Parallel()
	cells := driftingCells(15000)
	file := ht.Write(t, cells, hfile.WriterOptions{Compression: block.LZ4, Encoding: block.Prefix, BlockSize: 4096, IndexBlockSize: 100_000})
	r, err := File(t.Context(), ht.Open(t, file, hfile.ReaderOptions{}), quick)
	ht.Must(t, err)
	wantPredictions(t, r.Families[0], [][]kv.Cell{cells})
}

func TestPredictedSizesWithAFewHugeValues(t *testing.T) {
	t.Parallel()
	random := ht.Random(2)
	var cells []kv.Cell
	for i := range 80_000 { // in two wide rows
		c := kv.Cell{Key: kv.Key{Row: []byte{byte(i / 40_000)}, Qualifier: fmt.Appendf(nil, "%08d", i), Type: kv.Put}, Value: []byte("a value that is much like the others")}
		if random.IntN(3000) == 0 {
			c.Value = ht.RandomBytes(random, 400_000)
		}
		cells = append(cells, c)
	}
	r, err := File(t.Context(), ht.Open(t, ht.Write(t, cells, hfile.WriterOptions{}), hfile.ReaderOptions{}), quick)
	ht.Must(t, err)
	wantPredictions(t, r.Families[0], [][]kv.Cell{cells})
}

func TestPredictedSizesOfManyStores(t *testing.T) {
	t.Parallel()
	o, err := quick.withDefaults()
	ht.Must(t, err)
	j, opened := job{Options: o, borrowed: true}, 0
	stores := slices.Collect(slices.Chunk(driftingCells(15000), 600))
	for _, cells := range stores {
		var files []*table.OpenFile
		var flushes [2][]kv.Cell
		for i, c := range cells {
			flushes[i%3/2] = append(flushes[i%3/2], c)
		}
		for _, flush := range flushes {
			files = append(files, &table.OpenFile{Reader: ht.Open(t, ht.Write(t, flush, hfile.WriterOptions{Compression: block.Snappy, BlockSize: 8192}), hfile.ReaderOptions{})})
		}
		j.stores = append(j.stores, store{files[0].Reader.Size() + files[1].Reader.Size(), &table.Region{}, func(context.Context) ([]*table.OpenFile, error) {
			opened++
			return files, nil
		}})
	}
	f, err := j.run(t.Context(), time.Hour)
	ht.Must(t, err)
	if wantPredictions(t, f, stores); opened > mostStores {
		t.Errorf("opened %d stores", opened)
	}
}

func TestASpentBudgetStillGivesAnAnswer(t *testing.T) {
	r, err := File(t.Context(), ht.Open(t, ht.Write(t, driftingCells(10), hfile.WriterOptions{}), hfile.ReaderOptions{}), Options{Budget: 1})
	ht.Must(t, err)
	if f := r.Families[0]; f.Recommended == nil || f.Current == nil || f.Untried == 0 || len(f.Trials)+f.Untried != 125 {
		t.Errorf("got %+v", f)
	}
}

func TestChoose(t *testing.T) {
	trials := []*Trial{
		{Size: 100, Scan: 10, LookUps: 10}, {Size: 101, Scan: 20, LookUps: 10}, {Size: 110, Scan: 80, LookUps: 80},
		{Size: 200, Scan: 90, LookUps: 10}, {Size: 300, Scan: 100, LookUps: 90}, {Size: 250, Scan: 10, LookUps: 100},
	}
	for aim, want := range map[Aim]int{Size: 1, Scans: 3, LookUps: 5} {
		if got := choose(trials, aim); got != trials[want] {
			t.Errorf("for %v, got %+v", aim, *got)
		}
	}
}

func TestNothingThatHBaseMishandles(t *testing.T) {
	o := Options{Aim: LookUps, Codecs: []block.Compression{block.NoCompression}, BlockSizes: []int{8192}}
	tuneFile := func(name string) *Family {
		r, err := File(t.Context(), ht.Open(t, ht.ReadFile(t, "../testdata/files/"+name), hfile.ReaderOptions{}), o)
		ht.Must(t, err)
		return r.Families[0]
	}
	if f := tuneFile("meta-rowcol.hfile"); f.Bloom != "NONE" || slices.ContainsFunc(f.Trials, func(t *Trial) bool { return t.Options.Encoding.IsDelta() }) {
		t.Errorf("for hbase:meta, got %s and %v", f.Bloom, f.Trials)
	}
	o.Aim = Size
	if f := tuneFile("tags-compressed-fast-diff.hfile"); f.Recommended.Options.CompressTags || !strings.Contains(f.Alter, "COMPRESS_TAGS => 'false'") {
		t.Errorf("with tags, got %s", f.Alter)
	}
	if f := tuneFile("codec-lzo-fast-diff.hfile"); f.Current != nil || f.Recommended == nil {
		t.Errorf("for LZO, got %+v", f)
	}
	if f := tuneFile("empty-none.hfile"); f.Recommended != nil || len(f.Notes) != 1 {
		t.Errorf("without cells, got %+v", f)
	}
	j := job{schema: new(table.Family)}
	j.schema.NewVersionBehavior = true
	if got := j.chooseFilter(new(Family), hfile.WriterOptions{Bloom: bloom.Options{Type: bloom.RowCol}}); got != bloom.Row {
		t.Errorf("with NEW_VERSION_BEHAVIOR, got %v", got)
	}
}

func TestASmallTableIsReadWhole(t *testing.T) {
	split, err := table.NewRoot(storage.Local("../testdata/tables/root"), table.Options{}).Table(t.Context(), "split")
	ht.Must(t, err)
	o := quick
	o.Families = []string{"b"}
	r, err := Table(t.Context(), split, o)
	ht.Must(t, err)
	var cells int64
	for i := range split.Regions {
		files, err := split.OpenStore(t.Context(), &split.Regions[i], 1)
		ht.Must(t, err)
		for _, f := range files {
			for _, err := range f.Reader.Cells(hfile.IterOptions{Start: split.Regions[i].Start, Stop: split.Regions[i].End}) {
				ht.Must(t, err)
				cells++
			}
		}
		ht.Must(t, table.CloseFiles(files))
	}
	if f := r.Families[0]; len(r.Families) != 1 || f.SampleCells != cells || !strings.HasPrefix(f.Alter, "alter 'split', {NAME => 'b', COMPRESSION => 'SNAPPY'") {
		t.Errorf("got %d of %d cells, and %s", f.SampleCells, cells, f.Alter)
	}
}
