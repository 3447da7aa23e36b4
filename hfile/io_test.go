package hfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

var errInjected = errors.New("injected failure")

// A meteredSource counts reads, and can cut them short or fail one.
type meteredSource struct {
	file         []byte
	most         int
	distant      bool
	failAt       int64
	reads, bytes atomic.Int64
}

func (s *meteredSource) ReadAt(p []byte, offset int64) (int, error) {
	if s.reads.Add(1) == s.failAt {
		return 0, errInjected
	}
	if s.most > 0 {
		p = p[:min(len(p), s.most)]
	}
	s.bytes.Add(int64(len(p)))
	return bytes.NewReader(s.file).ReadAt(p, offset)
}

func (s *meteredSource) Distant() bool { return s.distant }

func (s *meteredSource) open(o hfile.ReaderOptions) (*hfile.Reader, error) {
	return hfile.NewReader(s, int64(len(s.file)), o)
}

func countCells(t *testing.T, r *hfile.Reader, o hfile.IterOptions, move func(*hfile.Iterator) bool) (n int) {
	it := r.NewIterator(o)
	for move(it) {
		n++
	}
	ht.Must(t, it.Close())
	return n
}

func TestReadsAreFewAndLarge(t *testing.T) {
	for _, o := range []hfile.WriterOptions{{}, {BlockSize: 1024}, {BlockSize: 256, IndexBlockSize: 256}, {BlockSize: 2048, IndexBlockSize: 1 << 20}} {
		s := &meteredSource{file: ht.Write(t, largeCells(), o)}
		r, err := s.open(hfile.ReaderOptions{})
		ht.Must(t, err)
		if n := s.reads.Swap(0); n > 2 {
			t.Errorf("%+v: opening took %d reads", o, n)
		}
		for _, move := range []func(*hfile.Iterator) bool{(*hfile.Iterator).Next, (*hfile.Iterator).Prev} {
			cells := countCells(t, r, hfile.IterOptions{}, move)
			if n := s.reads.Swap(0); cells != len(largeCells()) || n > int64(len(s.file))/(64<<10) {
				t.Errorf("%+v: scanning %d cells of %d bytes took %d reads", o, cells, len(s.file), n)
			}
			s.bytes.Store(0)
			cells = countCells(t, r, hfile.IterOptions{Start: []byte("row0010000"), Stop: []byte("row0010020")}, move)
			if n := s.bytes.Load(); cells != 40 || n > int64(len(s.file))/10 {
				t.Errorf("%+v: a range of %d cells took %d bytes", o, cells, n)
			}
			s.reads.Store(0)
		}
	}
}

func TestDistantFilesReadAlike(t *testing.T) {
	for seed := range 6 {
		random := ht.Random(seed)
		cells := ht.RandomCells(random, 3000, true)
		o := ht.RandomOptions(random, true)
		r, err := (&meteredSource{file: ht.Write(t, cells, o), distant: true}).open(hfile.ReaderOptions{MasterKey: o.MasterKey, Codec: o.Codec})
		ht.Must(t, err)
		ht.CheckReader(t, r, cells, random)
	}
}

func TestLookUpsUseTheFilterAndTheCache(t *testing.T) {
	cache := hfile.NewCache(64 << 20)
	s := &meteredSource{file: ht.Write(t, largeCells(), hfile.WriterOptions{BlockSize: 1024})}
	r, err := s.open(hfile.ReaderOptions{Cache: cache})
	ht.Must(t, err)
	readsFor := func(parity, wantCells int) int64 {
		s.reads.Store(0)
		for row := parity; row < 40_000; row += 40 {
			cells := 0
			for _, err := range r.Get(fmt.Appendf(nil, "row%07d", row)) {
				ht.Must(t, err)
				cells++
			}
			if cells != wantCells {
				t.Fatalf("row %d has %d cells, want %d", row, cells, wantCells)
			}
		}
		return s.reads.Load()
	}
	if absent, present, again := readsFor(1, 0), readsFor(0, 4), readsFor(0, 4); absent > 30 || present < 900 || again != 0 {
		t.Errorf("1000 look-ups took %d reads for absent rows, %d for present ones, and %d the second time", absent, present, again)
	}
	before := cache.Stats()
	if countCells(t, r, hfile.IterOptions{}, (*hfile.Iterator).Next); cache.Stats().Blocks != before.Blocks {
		t.Errorf("a scan changed the cache from %+v to %+v", before, cache.Stats())
	}
}

func TestAFullCacheKeepsSomeOfTooManyBlocksAndLearnsNewOnes(t *testing.T) {
	s := &meteredSource{file: ht.Write(t, largeCells(), hfile.WriterOptions{BlockSize: 1024, Bloom: bloom.Options{Type: bloom.None}})}
	r, err := s.open(hfile.ReaderOptions{Cache: hfile.NewCache(1 << 20)})
	ht.Must(t, err)
	readsInLastRound := func(rounds, from, to, step int) int64 {
		for range rounds {
			s.reads.Store(0)
			for row := from; row < to; row += step {
				for _, err := range r.Get(fmt.Appendf(nil, "row%07d", row)) {
					ht.Must(t, err)
				}
			}
		}
		return s.reads.Load()
	}
	// A cache that took every block would push each out just before its next use.
	if first, later := readsInLastRound(1, 0, 30_000, 30), readsInLastRound(3, 0, 30_000, 30); later == 0 || later > first*9/10 {
		t.Errorf("a round of look-ups took %d reads at first, and %d later", first, later)
	}
	if reads := readsInLastRound(300, 35_000, 35_400, 40); reads != 0 {
		t.Errorf("a few rows that are often wanted still take %d reads", reads)
	}
}

func TestReadersShareABoundedCache(t *testing.T) {
	const capacity = 40 << 10
	cache := hfile.NewCache(capacity)
	var all sync.WaitGroup
	for seed := range 3 {
		cells := ht.RandomCells(ht.Random(seed), 300, false)
		r := ht.Open(t, ht.Write(t, cells, hfile.WriterOptions{BlockSize: 1024, IndexBlockSize: 512}), hfile.ReaderOptions{Cache: cache})
		for user := range 2 {
			all.Go(func() { t.Run("", func(t *testing.T) { ht.CheckReader(t, r, cells, ht.Random(user)) }) })
		}
	}
	all.Wait()
	if stats := cache.Stats(); stats.Bytes > capacity || stats.Bytes < capacity/2 || stats.Hits == 0 {
		t.Errorf("got %+v", stats)
	}
}

func TestShortReads(t *testing.T) {
	cells := ht.RandomCells(ht.Random(1), 100, false)
	r, err := (&meteredSource{file: ht.Write(t, cells, hfile.WriterOptions{BlockSize: 512}), most: 7}).open(hfile.ReaderOptions{})
	ht.Must(t, err)
	ht.CheckReader(t, r, cells, ht.Random(1))
}

type stalledSource struct{}

func (stalledSource) ReadAt([]byte, int64) (int, error) { return 0, nil }

func TestSourcesThatEndOrStall(t *testing.T) {
	if _, err := hfile.NewReader(stalledSource{}, 5000, hfile.ReaderOptions{}); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %v", err)
	}
	s := &meteredSource{file: ht.Write(t, largeCells(), hfile.WriterOptions{})}
	r, err := s.open(hfile.ReaderOptions{Path: "shrunk"})
	ht.Must(t, err)
	s.file = s.file[:3_000_000]
	_, err = ht.Read(r)
	ht.WantError(t, err, "shrunk: damaged at offset", "the file ends here")
}

func TestEveryFailedReadIsReported(t *testing.T) {
	file := ht.Write(t, largeCells()[:20_000], hfile.WriterOptions{BlockSize: 512, IndexBlockSize: 16 << 10})
	for failAt := int64(1); ; failAt++ {
		s := &meteredSource{file: file, failAt: failAt}
		r, err := s.open(hfile.ReaderOptions{})
		if err == nil {
			_, err = ht.Read(r)
		}
		if err == nil {
			for _, err = range r.Get([]byte("row0000100")) { //nolint:revive // keeps the last error
			}
		}
		if s.reads.Load() < failAt {
			ht.Must(t, err)
			return
		}
		if _, damage := errors.AsType[*hfile.CorruptError](err); damage || !errors.Is(err, errInjected) {
			t.Fatalf("failing read %d gives %v", failAt, err)
		}
	}
}

// A failingSink takes all writes but one.
type failingSink struct {
	bytes.Buffer
	left int
}

func (s *failingSink) Write(p []byte) (int, error) {
	if s.left--; s.left == 0 {
		return 0, errInjected
	}
	return s.Buffer.Write(p)
}

func TestEveryFailedWriteIsReported(t *testing.T) {
	for failAt, cells := 1, largeCells()[:40_000]; ; failAt++ {
		sink := &failingSink{left: failAt}
		w, err := hfile.NewWriter(sink, hfile.WriterOptions{Compression: block.Snappy, Threads: failAt % 2})
		ht.Must(t, err)
		for i := range cells {
			_ = w.Append(&cells[i]) // Close must report it all the same
		}
		if err = w.Close(); sink.left > 0 {
			ht.Must(t, err)
			return
		}
		_, openErr := hfile.NewReader(bytes.NewReader(sink.Bytes()), int64(sink.Len()), hfile.ReaderOptions{})
		if !errors.Is(err, errInjected) || openErr == nil {
			t.Fatalf("failing write %d gives %v, and opening the result %v", failAt, err, openErr)
		}
	}
}

func TestNothingIsAllocatedForEachCell(t *testing.T) {
	ht.SkipIfShort(t)
	cells := largeCells()
	for _, encoding := range ht.Encodings {
		o := hfile.WriterOptions{Encoding: encoding, Compression: block.Snappy}
		r := ht.Open(t, ht.Write(t, cells, o), hfile.ReaderOptions{})
		for name, work := range map[string]func(){
			"forward":  func() { countCells(t, r, hfile.IterOptions{}, (*hfile.Iterator).Next) },
			"backward": func() { countCells(t, r, hfile.IterOptions{}, (*hfile.Iterator).Prev) },
			"write":    func() { ht.Write(t, cells, o) },
		} {
			if n := testing.AllocsPerRun(2, work); n > float64(len(cells))/40 {
				t.Errorf("%v, %s: %g allocations for %d cells", encoding, name, n, len(cells))
			}
		}
	}
}

func TestUseAfterClose(t *testing.T) {
	cell := kv.Cell{Key: kv.Key{Row: []byte("r"), Type: kv.Put}}
	r := ht.Open(t, ht.Write(t, ht.GenerateEvents(1), hfile.WriterOptions{}), hfile.ReaderOptions{})
	for name, move := range map[string]func(*hfile.Iterator) bool{
		"Next": (*hfile.Iterator).Next, "Prev": (*hfile.Iterator).Prev,
		"SeekGE":         func(it *hfile.Iterator) bool { return it.SeekGE(cell.Key) },
		"TakeNeighbours": func(it *hfile.Iterator) bool { return len(it.TakeNeighbours()) > 0 },
	} {
		it := r.NewIterator(hfile.IterOptions{})
		for range 3 {
			it.Next()
		}
		ht.Must(t, errors.Join(it.Close(), it.Close()))
		if move(it) || it.Cell() != nil || !errors.Is(it.Err(), hfile.ErrClosed) {
			t.Errorf("%s moves a closed iterator, or leaves the error %v", name, it.Err())
		}
	}
	w, err := hfile.NewWriter(io.Discard, hfile.WriterOptions{})
	ht.Must(t, errors.Join(err, w.Append(&cell), w.Close(), w.Close()))
	if cell.Qualifier = []byte("q"); !errors.Is(w.Append(&cell), hfile.ErrClosed) {
		t.Error("a closed writer takes a cell")
	}
}
