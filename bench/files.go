package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A shape is one kind of rows from interop/src/BenchRows.java.
type shape struct {
	name    string
	rows    int
	formats []string // CODEC:ENCODING
}

var (
	eventFiles = shape{"events", 300_000, []string{"NONE:NONE", "NONE:FAST_DIFF", "SNAPPY:FAST_DIFF", "LZ4:ROW_INDEX_V1", "ZSTD:NONE", "GZ:NONE"}}
	docFiles   = shape{"docs", 100_000, []string{"NONE:NONE", "SNAPPY:FAST_DIFF", "ZSTD:NONE", "GZ:NONE"}}
)

// As in BenchFile.java.
const (
	uncachedSeeks = 5_000
	cachedSeeks   = 50_000
)

// peerFiles has HBase time a shape, which leaves its files at hbaseFile.
func (b *bench) peerFiles(s shape) (map[string]timing, error) {
	args := append([]string{b.dir, s.name, strconv.Itoa(b.scaled(s.rows)), strconv.Itoa(b.seed)}, s.formats...)
	return b.peer("files-"+s.name, "BenchFile", args...)
}

func (b *bench) hbaseFile(name string) string { return b.path(name + ".hfile") }

// fileSuite holds the results for single files.
type fileSuite struct {
	scanOne, scanAll, writeOne, writeAll, seekCached, seekUncached comparison
	sizes                                                          [][]string
}

func (b *bench) files() error {
	s := &fileSuite{
		scanOne:      comparison{title: "Scan a file, one thread", mean: 2},
		scanAll:      comparison{title: "Scan a file, all cores", mean: 3.5},
		writeOne:     comparison{title: "Write a file, one thread", mean: 2},
		writeAll:     comparison{title: "Write a file, all cores", mean: 3.5},
		seekCached:   comparison{title: "Seek, cached", mean: 5, perItem: true},
		seekUncached: comparison{title: "Seek, uncached", mean: 1.5, perItem: true},
	}
	for _, shape := range []shape{eventFiles, docFiles} {
		hbase, err := b.peerFiles(shape)
		if err != nil {
			return err
		}
		cells, err := loadCells(b.hbaseFile(shape.name + "-NONE-NONE"))
		if err != nil {
			return err
		}
		for _, format := range shape.formats {
			if err := b.timeFile(s, shape.name+"-"+strings.ReplaceAll(format, ":", "-"), cells, hbase); err != nil {
				return err
			}
		}
	}
	for _, c := range []*comparison{&s.scanOne, &s.scanAll, &s.writeOne, &s.writeAll, &s.seekCached, &s.seekUncached} {
		if err := b.report(c); err != nil {
			return err
		}
	}
	printHeader("Size of the written files", "Case", "HBase, bytes", "hfile, bytes", "Difference", "Target")
	for _, row := range s.sizes {
		printRow(row...)
	}
	return nil
}

func (b *bench) timeFile(s *fileSuite, name string, cells []kv.Cell, hbase map[string]timing) error {
	theirs, ours := b.hbaseFile(name), b.path("ours.hfile")
	parts := strings.Split(name, "-")
	o := hfile.WriterOptions{Codec: block.CodecOptions{ZstdFramed: true}, SequenceID: 1, MajorCompacted: true}
	var codecErr, encodingErr error
	o.Compression, codecErr = block.ParseCompression(parts[1])
	o.Encoding, encodingErr = block.ParseEncoding(parts[2])
	leastWrite := 1.5
	if name == "docs-ZSTD-NONE" { // where the Go encoder alone allows no more than 1.6
		leastWrite = 1.4
	}
	probes := pickProbes(cells)
	uncached, uncachedErr := hfile.Open(theirs, hfile.ReaderOptions{})
	cached, cachedErr := hfile.Open(theirs, hfile.ReaderOptions{Cache: hfile.NewCache(1 << 30)})
	if err := errors.Join(codecErr, encodingErr, uncachedErr, cachedErr); err != nil {
		return err
	}
	defer uncached.Close()
	defer cached.Close()

	scan, write := func() (int64, error) { return scanFile(theirs) }, func() (int64, error) { return writeFile(ours, o, cells) }
	for _, c := range []struct {
		into  *comparison
		work  string
		cores int
		least float64
		run   func() (int64, error)
	}{
		{&s.scanOne, "scan", 1, 0, scan},
		{&s.scanAll, "scan", 0, 2, scan},
		{&s.writeOne, "write", 1, 0, write},
		{&s.writeAll, "write", 0, leastWrite, write},
		{&s.seekUncached, "seek-uncached", 1, 0, func() (int64, error) { return seek(uncached, probes[:uncachedSeeks]) }},
		{&s.seekCached, "seek-cached", 1, 1.2, func() (int64, error) { return seek(cached, probes) }},
	} {
		t, err := b.fastest(fmt.Sprintf("%s-%d/%s", c.work, c.cores, name), c.cores, c.run)
		if err != nil {
			return err
		}
		c.into.add(name, hbase[c.work+"/"+name], t, c.least)
	}
	if written, err := os.Stat(ours); err == nil {
		growth := 100 * (float64(written.Size())/float64(cached.Size()) - 1)
		s.sizes = append(s.sizes, []string{
			name, fmt.Sprint(cached.Size()), fmt.Sprint(written.Size()), fmt.Sprintf("%+.1f%%", growth), b.verdict(growth <= 3, "+3%"),
		})
		return os.Remove(ours)
	}
	return nil
}

func loadCells(path string) ([]kv.Cell, error) {
	r, err := hfile.Open(path, hfile.ReaderOptions{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	cells, bytes := make([]kv.Cell, 0, r.Trailer().Cells), make([]byte, 0, r.Size())
	for c, err := range r.Cells(hfile.IterOptions{}) {
		if err != nil {
			return nil, err
		}
		cells = cells[:len(cells)+1]
		cells[len(cells)-1], bytes = c.CloneInto(bytes)
	}
	return cells, nil
}

func pickProbes(cells []kv.Cell) []kv.Key {
	random := rand.New(rand.NewPCG(1, 1))
	probes := make([]kv.Key, cachedSeeks)
	for i := range probes {
		probes[i].Set(&cells[random.IntN(len(cells))].Key)
	}
	return probes
}

func scanFile(path string) (cells int64, err error) {
	r, err := hfile.Open(path, hfile.ReaderOptions{})
	if err != nil {
		return 0, err
	}
	defer r.Close()
	var sum int64
	it := r.NewIterator(hfile.IterOptions{})
	for ; it.Next(); cells++ {
		sum += weight(it.Cell())
	}
	sink += sum
	return cells, it.Close()
}

// writeFile, like HBase's benchmark, counts deleting the old file, and does not sync.
func writeFile(path string, o hfile.WriterOptions, cells []kv.Cell) (int64, error) {
	if err := os.RemoveAll(path); err != nil {
		return 0, err
	}
	f, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	w, err := hfile.NewWriter(f, o)
	if err != nil {
		return 0, errors.Join(err, f.Close())
	}
	for i := 0; i < len(cells) && err == nil; i++ {
		err = w.Append(&cells[i])
	}
	return w.Cells(), errors.Join(w.Close(), f.Close())
}

// seek makes a new iterator for each probe, as HBase's benchmark makes a new scanner.
func seek(r *hfile.Reader, probes []kv.Key) (found int64, err error) {
	for i := range probes {
		it := r.NewIterator(hfile.IterOptions{})
		if it.SeekGE(probes[i]) {
			sink += weight(it.Cell())
			found++
		}
		if err := it.Close(); err != nil {
			return 0, err
		}
	}
	return found, nil
}
