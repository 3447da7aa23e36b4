package hfile_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

const benchmarkRowCount = 50_000

func runForEachLayout(b *testing.B, run func(b *testing.B, cells []kv.Cell, o hfile.WriterOptions)) {
	cells := ht.GenerateEvents(benchmarkRowCount)
	for _, o := range []hfile.WriterOptions{{}, {Compression: block.Snappy, Encoding: block.FastDiff}, {Compression: block.Zstd}} {
		b.Run(fmt.Sprint(o.Compression, "-", o.Encoding), func(b *testing.B) { run(b, cells, o) })
	}
}

func BenchmarkWriterAppend(b *testing.B) {
	runForEachLayout(b, func(b *testing.B, cells []kv.Cell, o hfile.WriterOptions) {
		for b.Loop() {
			w, err := hfile.NewWriter(io.Discard, o)
			for i := 0; i < len(cells) && err == nil; i++ {
				err = w.Append(&cells[i])
			}
			ht.Must(b, err)
			ht.Must(b, w.Close())
		}
		ht.ReportTimePerCell(b, len(cells))
	})
}

func BenchmarkIteratorNext(b *testing.B) {
	runForEachLayout(b, func(b *testing.B, cells []kv.Cell, o hfile.WriterOptions) {
		r := ht.Open(b, ht.Write(b, cells, o), hfile.ReaderOptions{})
		for b.Loop() {
			it, cellCount := r.NewIterator(hfile.IterOptions{}), 0
			for it.Next() {
				cellCount++
			}
			if err := it.Close(); err != nil || cellCount != len(cells) {
				b.Fatalf("got %d cells and %v, expected %d", cellCount, err, len(cells))
			}
		}
		ht.ReportTimePerCell(b, len(cells))
	})
}

func BenchmarkIteratorSeekGECached(b *testing.B) {
	runForEachLayout(b, func(b *testing.B, cells []kv.Cell, o hfile.WriterOptions) {
		r := ht.Open(b, ht.Write(b, cells, o), hfile.ReaderOptions{Cache: hfile.NewCache(256 << 20)})
		random := ht.Random(1)
		for b.Loop() {
			it := r.NewIterator(hfile.IterOptions{})
			found := it.SeekGE(cells[random.IntN(len(cells))].Key)
			if err := it.Close(); err != nil || !found {
				b.Fatalf("found = %v, with %v", found, err)
			}
		}
	})
}

// Each file has every nth row, so the merger changes its input after each row.
func BenchmarkMerger(b *testing.B) {
	cells := ht.GenerateEvents(benchmarkRowCount)
	for _, fileCount := range []int{1, 3, 30} {
		b.Run(fmt.Sprint("files=", fileCount), func(b *testing.B) {
			var readers []*hfile.Reader
			for _, fileCells := range ht.InterleaveEvents(cells, fileCount) {
				readers = append(readers, ht.Open(b, ht.Write(b, fileCells, hfile.WriterOptions{}), hfile.ReaderOptions{}))
			}
			for b.Loop() {
				var inputs []hfile.MergeInput
				for _, r := range readers {
					inputs = append(inputs, hfile.MergeInput{Iterator: r.NewIterator(hfile.IterOptions{Threads: 1})})
				}
				merger, cellCount := hfile.NewMerger(inputs), 0
				for batch := merger.NextRun(); len(batch) > 0; batch = merger.NextRun() {
					cellCount += len(batch)
				}
				if err := merger.Close(); err != nil || cellCount != len(cells) {
					b.Fatalf("got %d cells and %v, expected %d", cellCount, err, len(cells))
				}
			}
			ht.ReportTimePerCell(b, len(cells))
		})
	}
}
