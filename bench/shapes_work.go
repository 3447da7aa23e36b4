package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// withOddWork prepares what HBase has ready before its clock starts, and hands the rest to use.
func (b *bench) withOddWork(c oddCase, use func(oddWork) error) error {
	switch c.work {
	case "scan":
		return b.withOddScan(c, use)
	case "get":
		return b.withOddGets(c, use)
	}
	paths, err := filepath.Glob(b.path("shapes", c.input))
	if len(paths) == 0 {
		return errors.Join(err, fmt.Errorf("%s: there is no file %s", c.name, c.input))
	}
	switch c.work {
	case "write":
		return b.withOddWrites(paths, use)
	case "read":
		return use(func(d *digest) (int64, error) {
			for _, path := range paths {
				if err := eachOddCell(path, d.see); err != nil {
					return 0, err
				}
			}
			return d.cells, nil
		})
	case "seek", "seek-cached":
		return withOddSeeks(c, paths[0], use)
	}
	return fmt.Errorf("%s: unknown work %q", c.name, c.work)
}

func eachOddCell(path string, use func(*kv.Cell)) error {
	r, err := hfile.Open(path, shapesReaderOptions())
	if err != nil {
		return err
	}
	defer r.Close()
	it := r.NewIterator(hfile.IterOptions{})
	for it.Next() {
		use(it.Cell())
	}
	return it.Close()
}

// An oddFile is the content and the settings of one of HBase's files.
type oddFile struct {
	options hfile.WriterOptions
	cells   []kv.Cell
}

func loadOddFile(path string) (f oddFile, _ error) {
	r, err := hfile.Open(path, shapesReaderOptions())
	if err != nil {
		return f, err
	}
	defer r.Close()
	if f.options, err = r.Settings(); err != nil {
		return f, err
	}
	f.cells = make([]kv.Cell, 0, r.Trailer().Cells)
	err = eachOddCell(path, func(c *kv.Cell) { f.cells = append(f.cells, c.Clone()) })
	return f, err
}

func (b *bench) withOddWrites(paths []string, use func(oddWork) error) (err error) {
	files := make([]oddFile, len(paths))
	for i, path := range paths {
		if files[i], err = loadOddFile(path); err != nil {
			return err
		}
	}
	dir := b.path("shapes", "ours")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return use(func(*digest) (total int64, _ error) {
		for i, f := range files {
			cells, err := writeFile(filepath.Join(dir, strconv.Itoa(i)), f.options, f.cells)
			if err != nil {
				return 0, err
			}
			total += cells
		}
		return total, nil
	})
}

func withOddSeeks(c oddCase, path string, use func(oddWork) error) error {
	o := shapesReaderOptions()
	if c.work == "seek-cached" {
		o.Cache = hfile.NewCache(1 << 30)
	}
	count, countErr := strconv.Atoi(c.argument)
	f, err := loadOddFile(path)
	if err := errors.Join(countErr, err); err != nil {
		return err
	}
	probes := make([]kv.Key, count)
	for i := range probes {
		probes[i].Set(&f.cells[int64(i)*2_654_435_761%int64(len(f.cells))].Key) // as BenchShapes.pick
	}
	r, err := hfile.Open(path, o)
	if err != nil {
		return err
	}
	defer r.Close()
	return use(func(d *digest) (int64, error) {
		for i := range probes {
			it := r.NewIterator(hfile.IterOptions{})
			if it.SeekGE(probes[i]) {
				d.see(it.Cell())
			}
			if err := it.Close(); err != nil {
				return 0, err
			}
		}
		return d.cells, nil
	})
}

func (b *bench) oddTable(name string, cache *hfile.Cache) (*table.Table, error) {
	o := table.Options{Reader: shapesReaderOptions()}
	o.Reader.Cache = cache
	return table.NewRoot(storage.Local(b.path("shapes", "root")), o).Table(b.ctx, name)
}

// withOddScan counts opening the files. HBase has them open, unless there are thousands.
func (b *bench) withOddScan(c oddCase, use func(oddWork) error) error {
	s, scanErr := scan.ParseBase64(c.argument)
	t, err := b.oddTable(c.input, nil)
	if err := errors.Join(scanErr, err); err != nil {
		return err
	}
	scanner, err := t.Scan(b.ctx, s, table.ScanOptions{})
	if err != nil {
		return err
	}
	defer scanner.Close()
	return use(func(total *digest) (int64, error) {
		var mu sync.Mutex
		err := scanner.ForEachSplit(func(_ table.Split, run func(scan.Visitor) error) error {
			var d digest
			err := run(&d)
			mu.Lock()
			defer mu.Unlock()
			total.cells, total.sum = total.cells+d.cells, total.sum+d.sum
			return err
		})
		return total.cells, err
	})
}

// withOddGets has a block cache that the first run fills. The argument is a qualifier, and then the rows.
func (b *bench) withOddGets(c oddCase, use func(oddWork) error) error {
	words := bytes.Fields([]byte(c.argument))
	t, err := b.oddTable(c.input, hfile.NewCache(1<<30))
	if err != nil {
		return err
	}
	scanner, err := t.Scan(b.ctx, scan.Scan{Columns: map[string][][]byte{"d": words[:1]}}, table.ScanOptions{})
	if err != nil {
		return err
	}
	defer scanner.Close()
	return use(func(d *digest) (int64, error) {
		for _, row := range words[1:] {
			if err := scanner.Get(row, d); err != nil {
				return 0, err
			}
		}
		return d.cells, nil
	})
}
