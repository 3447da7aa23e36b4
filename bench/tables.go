package main

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// A benchTable is a table that interop/src/BenchTable.java makes: 4 regions of 3 overlapping files each.
type benchTable struct {
	shape, format, column, columns string
	rows                           int
	// The targets.
	snapshot, rpc, oneColumn, printing, importing float64
}

var benchTables = []benchTable{
	{
		shape: "events", format: "SNAPPY:FAST_DIFF", column: "country", columns: eventColumns, rows: 1_000_000,
		snapshot: 4, rpc: 10, oneColumn: 6, printing: 2, importing: 20,
	},
	{
		shape: "docs", format: "ZSTD:NONE", column: "field3", columns: docColumns, rows: 300_000,
		snapshot: 2, rpc: 5, oneColumn: 2, importing: 4,
	},
}

func (t *benchTable) name() string { return t.shape + "-" + strings.ReplaceAll(t.format, ":", "-") }

// peerTable has HBase make and time a table, and returns the folder that it leaves.
func (b *bench) peerTable(t *benchTable) (dir string, timings map[string]timing, err error) {
	label := "table-" + t.shape
	timings, err = b.peer(label, "BenchTable", b.path(label), t.shape, strconv.Itoa(b.scaled(t.rows)), strconv.Itoa(b.seed), t.format)
	return b.path(label), timings, err
}

func (b *bench) tables() error {
	c := comparison{title: "Scan a table, all cores"}
	for _, t := range benchTables {
		dir, hbase, err := b.peerTable(&t)
		if err != nil {
			return err
		}
		root, name := dir+"/root", t.shape
		all, allErr := b.fastest("table/"+name, 0, func() (int64, error) { return b.scanSnapshot(root, "bench", scan.Scan{}, unordered) })
		inOrder, orderErr := b.fastest("ordered/"+name, 0, func() (int64, error) { return b.scanSnapshot(root, "bench", scan.Scan{}, ordered) })
		column, columnErr := b.fastest("column/"+name, 0, func() (int64, error) {
			return b.scanSnapshot(root, "bench", scan.Scan{Columns: map[string][][]byte{"d": {[]byte(t.column)}}}, unordered)
		})
		printing, printErr := b.process("print/"+name, func() *exec.Cmd { return b.hfile("scan", root, "--snapshot", "bench") })
		if err := errors.Join(allErr, orderErr, columnErr, printErr); err != nil {
			return err
		}
		snapshot := hbase["snapshot/"+t.name()]
		c.add(name+", against the snapshot scanner", snapshot, all, t.snapshot)
		c.add(name+", against RPC", hbase["rpc/"+t.name()], all, t.rpc)
		c.add(name+", one column", hbase["snapshot-one-column/"+t.name()], column, t.oneColumn)
		c.add(name+", rows in order", snapshot, inOrder, 0)
		c.add(name+", printed by `scan`", timing{1, snapshot.seconds}, printing, t.printing)
	}
	return b.report(&c)
}

// scanSnapshot includes reading the manifest and opening the files. HBase's time leaves out its restore.
func (b *bench) scanSnapshot(root, name string, s scan.Scan, run func(*table.Scanner) (int64, error)) (int64, error) {
	return b.withScanner(table.NewRoot(storage.Local(root), table.Options{}), name, s, run)
}

func (b *bench) withScanner(root *table.Root, name string, s scan.Scan, run func(*table.Scanner) (int64, error)) (int64, error) {
	t, err := root.Snapshot(b.ctx, name)
	if err != nil {
		return 0, err
	}
	scanner, err := t.Scan(b.ctx, s, table.ScanOptions{})
	if err != nil {
		return 0, err
	}
	defer scanner.Close()
	return run(scanner)
}

// A weigher reads each part of each cell.
type weigher struct{ cells, sum int64 }

func (w *weigher) Cells(cells []kv.Cell) error {
	var sum int64
	for i := range cells {
		sum += weight(&cells[i])
	}
	w.cells, w.sum = w.cells+int64(len(cells)), w.sum+sum
	return nil
}

func (*weigher) EndRow([]byte) error { return nil }

// unordered takes the splits as they come, as HBase's benchmark takes the regions.
func unordered(scanner *table.Scanner) (int64, error) {
	var cells, sum atomic.Int64
	err := scanner.ForEachSplit(func(_ table.Split, run func(scan.Visitor) error) error {
		w := new(weigher)
		err := run(w)
		cells.Add(w.cells)
		sum.Add(w.sum)
		return err
	})
	sink += sum.Load()
	return cells.Load(), err
}

func ordered(scanner *table.Scanner) (int64, error) {
	var w weigher
	for row, err := range scanner.Rows() {
		if err != nil {
			return 0, err
		}
		_ = w.Cells(row) // never fails
	}
	sink += w.sum
	return w.cells, nil
}
