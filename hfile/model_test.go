package hfile_test

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

const hbaseFiles = "../testdata/files"

func TestFilesThatHBaseWrote(t *testing.T) {
	ht.SkipIfShort(t)
	for _, m := range ht.Matrix(t, hbaseFiles) {
		t.Run(m.Name(), func(t *testing.T) {
			t.Parallel()
			m.CheckRead(t)
			if m.Writable() {
				m.CheckWrite(t)
			}
		})
	}
}

func TestRandomFilesAgainstASortedSlice(t *testing.T) {
	for seed := range 150 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, tags := ht.Random(seed), seed%2 == 0
			cells := ht.RandomCells(random, random.IntN(1<<random.IntN(10)), tags)
			file := ht.Write(t, cells, ht.RandomOptions(random, tags))
			cache := ht.Pick(random, nil, hfile.NewCache(1<<20), hfile.NewCache(5000))
			ht.CheckReader(t, ht.Open(t, file, hfile.ReaderOptions{MasterKey: ht.MasterKey, Cache: cache}), cells, random)
		})
	}
}

// largeCells fill many batches, in both the writer and the reader.
var largeCells = sync.OnceValue(func() (cells []kv.Cell) {
	random := ht.Random(1)
	for row := range 20_000 {
		for _, qualifier := range []string{"a", "b", "long-c", "long-d"} {
			cells = append(cells, kv.Cell{
				Key:   kv.Key{Row: fmt.Appendf(nil, "row%07d", 2*row), Family: []byte("f"), Qualifier: []byte(qualifier), Timestamp: 5, Type: kv.Put},
				Value: fmt.Appendf(nil, "%x %s", random.Uint64(), ht.RandomBytes(random, random.IntN(100))),
			})
		}
	}
	return cells
})

func TestLargeFilesAreTheSameOnAnyThreads(t *testing.T) {
	for i, compression := range ht.Compressions {
		t.Run(compression.String(), func(t *testing.T) {
			t.Parallel()
			o := hfile.WriterOptions{
				Compression: compression, Encoding: ht.Encodings[i], BlockSize: 8192, IndexBlockSize: 8192, CreateTime: ht.CreateTime,
			}
			o.Bloom.ChunkSize = 1024
			file := ht.Write(t, largeCells(), o)
			o.Threads = 1
			ht.WantBytes(t, file, ht.Write(t, largeCells(), o))
			ht.CheckReader(t, ht.Open(t, file, hfile.ReaderOptions{}), largeCells(), ht.Random(i))
		})
	}
}

func TestKeysTooLargeForOneRun(t *testing.T) {
	ht.SkipIfShort(t)
	var cells []kv.Cell
	for i := range 50 {
		qualifier := append(bytes.Repeat([]byte{'q'}, 300_000), byte(i))
		cells = append(cells, kv.Cell{Key: kv.Key{Row: []byte("r"), Qualifier: qualifier, Type: kv.Put}})
	}
	for _, encoding := range []block.Encoding{block.Prefix, block.FastDiff} {
		file := ht.Write(t, cells, hfile.WriterOptions{Encoding: encoding, BlockSize: 12 << 20})
		ht.CheckReader(t, ht.Open(t, file, hfile.ReaderOptions{Cache: hfile.NewCache(1 << 30)}), cells, ht.Random(1))
	}
}

func TestSorterAgainstAStableSort(t *testing.T) {
	random := ht.Random(1)
	// Some cells come apart from their rows, and some with them; several slabs fill.
	cells := ht.RandomCells(random, 2000, true)
	random.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
	for range 5 {
		for _, c := range ht.RandomCells(random, 2000, true) {
			c.Family = cells[0].Family
			cells = append(cells, c)
		}
	}
	sorter := hfile.NewSorter(kv.DefaultOrder)
	for i := range cells {
		lent := cells[i].Clone()
		ht.Must(t, sorter.Add(&lent))
		clear(lent.Row)
		clear(lent.Value)
	}
	var file bytes.Buffer
	w, err := hfile.NewWriter(&file, hfile.WriterOptions{Tags: sorter.HasTags()})
	ht.Must(t, err)
	ht.Must(t, sorter.AppendTo(w))
	ht.Must(t, w.Close())

	slices.Reverse(cells) // the last one added wins, and so comes first
	ht.Sort(cells)
	got, err := ht.Read(ht.Open(t, file.Bytes(), hfile.ReaderOptions{}))
	ht.Must(t, err)
	ht.WantCells(t, got, cells)
}
