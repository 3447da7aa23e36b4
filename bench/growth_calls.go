package main

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// A subject is an open input for the library's calls.
type subject struct {
	*bench
	in      growthInput
	file    *hfile.Reader
	scanner *table.Scanner
}

// growthCalls has the main calls. Those that take single cells or rows are fed from the file.
var growthCalls = []struct {
	name string
	call func(*subject) error
}{
	{"hfile.Open", func(s *subject) error {
		r, err := hfile.Open(s.in.file, hfile.ReaderOptions{})
		if err != nil {
			return err
		}
		return r.Close()
	}},
	{"Reader.Cells", func(s *subject) error { return drain(s.file.Cells(hfile.IterOptions{})) }},
	{"Iterator.Prev", func(s *subject) error {
		it := s.file.NewIterator(hfile.IterOptions{})
		for it.Prev() {
			sink += weight(it.Cell())
		}
		return it.Close()
	}},
	{"Reader.Get", func(s *subject) error { return s.someRows(func(row []byte) error { return drain(s.file.Get(row)) }) }},
	{"Reader.Verify", func(s *subject) error {
		_, err := s.file.Verify(s.ctx, hfile.VerifyOptions{})
		return err
	}},
	{"Writer.Append", func(s *subject) error {
		w, err := hfile.NewWriter(io.Discard, hfile.WriterOptions{})
		if err != nil {
			return err
		}
		return errors.Join(s.eachCell(w.Append), w.Close())
	}},
	{"hfile.Sorter", func(s *subject) error {
		sorter := hfile.NewSorter(kv.DefaultOrder)
		err := s.eachCell(sorter.Add)
		for c := range sorter.All() {
			sink += weight(c)
		}
		return err
	}},
	{"hfile.Rewrite", func(s *subject) error { return hfile.Rewrite(io.Discard, hfile.WriterOptions{}, s.file) }},
	{"Scanner.ForEachSplit", func(s *subject) error {
		_, err := unordered(s.scanner)
		return err
	}},
	{"Scanner.Rows", func(s *subject) error { return drain(s.scanner.Rows()) }},
	{"Scanner.Cells", func(s *subject) error { return drain(s.scanner.Cells()) }},
	{"Scanner.Get", func(s *subject) error {
		return s.someRows(func(row []byte) error { return s.scanner.Get(row, new(weigher)) })
	}},
	{"table.DiffFiles", func(s *subject) error { return drain(table.DiffFiles(s.file, s.file)) }},
	{"export.Write", func(s *subject) error {
		return export.Write(io.Discard, s.scanner, export.Options{Format: export.Parquet})
	}},
	{"Batch.AddCell", (*subject).load},
}

func drain[T any](items iter.Seq2[T, error]) error {
	for _, err := range items {
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *subject) eachCell(use func(*kv.Cell) error) error {
	for c, err := range s.file.Cells(hfile.IterOptions{}) {
		if err == nil {
			err = use(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// someRows takes every tenth row, in no order.
func (s *subject) someRows(use func(row []byte) error) error {
	text, err := os.ReadFile(s.in.dir + "/rows.txt")
	if err != nil {
		return err
	}
	for row := range bytes.FieldsSeq(text) {
		if err := use(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *subject) load() error {
	out, err := storage.LocalPath(s.path("growth", "out")).CreateDir(s.ctx, true)
	if err != nil {
		return err
	}
	job := bulkload.Start(s.ctx, out, bulkload.Options{})
	defer job.Abort()
	t, err := job.AddTable(bulkload.TableOptions{})
	if err != nil {
		return err
	}
	batch := t.NewBatch()
	if err := errors.Join(s.eachCell(batch.AddCell), batch.Flush()); err != nil {
		return err
	}
	_, err = job.Commit()
	return err
}

func (b *bench) callCost(in growthInput, call func(*subject) error) (least cost, err error) {
	s := &subject{bench: b, in: in}
	if s.file, err = hfile.Open(in.file, hfile.ReaderOptions{}); err != nil {
		return least, err
	}
	defer s.file.Close()
	least.seconds = math.Inf(1)
	for i := 0; i < b.growthRuns() && err == nil; i++ {
		_, err = b.withScanner(table.NewRoot(storage.Local(in.source[0]), table.Options{}), "s", scan.Scan{}, func(scanner *table.Scanner) (int64, error) {
			s.scanner = scanner
			peak := watchHeap()
			start, used := time.Now(), processorTime()
			err := call(s)
			took := time.Since(start)
			if *byProcessor {
				took = processorTime() - used
			}
			least = cost{min(least.seconds, took.Seconds()), max(least.megabytes, peak())}
			return 0, err
		})
	}
	return least, err
}

// watchHeap samples the heap, garbage included, until the function that it returns is called. That
// gives the peak in MB.
func watchHeap() (peak func() float64) {
	runtime.GC()
	debug.FreeOSMemory() // a second collection, which empties the pools
	stop, result := make(chan struct{}), make(chan uint64)
	go func() {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		var most uint64
		for stopped := false; !stopped; {
			select {
			case <-stop:
				stopped = true
			case <-time.After(2 * time.Millisecond):
			}
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
		}
		result <- most
	}()
	return func() float64 {
		close(stop)
		return float64(<-result) / 1e6
	}
}
