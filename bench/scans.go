package main

import (
	"os"
	"strconv"
	"strings"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// scans times the tables that interop/src/BenchScans.java makes.
func (b *bench) scans() error {
	hbase, err := b.peer("scans", "BenchScans", b.path("scans"), strconv.Itoa(b.scaled(300_000)), strconv.Itoa(b.seed))
	if err != nil {
		return err
	}
	root, c := b.path("scans", "root"), comparison{title: "Harder scans of events, against the snapshot scanner, all cores"}
	for _, k := range []struct{ title, name, snapshot, filter string }{
		{"many deletes and versions", "deletes", "deletes", ""},
		{"30 files in a store", "many-files", "many-files", ""},
		{"a single region", "one-region", "one-region", ""},
		{"ValueFilter", "value-filter", "value-filter", "ValueFilter(=, 'binary:purchase')"},
		{"SingleColumnValueFilter", "column-value-filter", "value-filter", "SingleColumnValueFilter('d', 'country', =, 'binary:DE')"},
	} {
		var s scan.Scan
		if k.filter != "" {
			if s.Filter, err = filter.Parse(k.filter); err != nil {
				return err
			}
		}
		ours, err := b.fastest("scans/"+k.name, 0, func() (int64, error) { return b.scanSnapshot(root, k.snapshot, s, unordered) })
		if err != nil {
			return err
		}
		c.add(k.title, hbase["snapshot/"+k.name], ours, 2)
	}
	gets, err := b.timeGets(root)
	if err != nil {
		return err
	}
	c.add("20,000 Gets on one thread, against calls inside the RegionServer", hbase["region/gets"], gets, 2)
	c.add("the same, against RPC", hbase["rpc/gets"], gets, 2)
	return b.report(&c)
}

// timeGets has an open table and a block cache that the first run fills, as the RegionServer has.
func (b *bench) timeGets(root string) (gets timing, _ error) {
	text, err := os.ReadFile(b.path("scans", "get-rows.txt"))
	if err != nil {
		return gets, err
	}
	var rows [][]byte
	for line := range strings.FieldsSeq(string(text)) {
		row, err := kv.Unescape(line)
		if err != nil {
			return gets, err
		}
		rows = append(rows, row)
	}
	cached := table.NewRoot(storage.Local(root), table.Options{Reader: hfile.ReaderOptions{Cache: hfile.NewCache(1 << 30)}})
	_, err = b.withScanner(cached, "gets", scan.Scan{}, func(scanner *table.Scanner) (_ int64, err error) {
		gets, err = b.fastest("scans/gets", 0, func() (_ int64, err error) {
			var w weigher
			for i := 0; i < len(rows) && err == nil; i++ {
				err = scanner.Get(rows[i], &w)
			}
			sink += w.sum
			return w.cells, err
		})
		return 0, err
	})
	return gets, err
}
