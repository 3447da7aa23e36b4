// Package scantest holds scans against the answers of a live HBase, as interop/src/Tables.java records them.
package scantest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/format/celltext"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// CheckCases runs each line of cases.tsv in every way that a scan can be run.
func CheckCases(t *testing.T, dir string) {
	CheckSample(t, dir, storage.Local(filepath.Join(dir, "root")), 1)
}

// CheckSample is CheckCases for a copy of the root, and for the first and then every nth case of each table and snapshot.
func CheckSample(t *testing.T, dir string, files storage.Source, n int) {
	forSample(t, dir, files, n, checkCase)
}

// CheckDigests is like CheckSample, but runs each case only once.
func CheckDigests(t *testing.T, dir string, files storage.Source, n int) {
	forSample(t, dir, files, n, func(t *testing.T, tab *table.Table, c map[string]string) { checkDigest(t, tab, c, table.ScanOptions{}) })
}

func forSample(t *testing.T, dir string, files storage.Source, n int, check func(*testing.T, *table.Table, map[string]string)) {
	root, seen := table.NewRoot(files, table.Options{}), map[string]int{}
	tables := map[string]*table.Table{}
	for _, c := range ht.ReadTable(t, filepath.Join(dir, "cases.tsv")) {
		source := c["source"] + " " + c["name"]
		if seen[source]++; (seen[source]-1)%n != 0 {
			continue
		}
		if tables[source] == nil {
			open := map[string]func() (*table.Table, error){
				"table":    func() (*table.Table, error) { return root.Table(t.Context(), c["name"]) },
				"snapshot": func() (*table.Table, error) { return root.Snapshot(t.Context(), c["name"]) },
			}[c["source"]]
			var err error
			tables[source], err = open()
			ht.Must(t, err)
		}
		tab := tables[source]
		t.Run(c["group"]+"/"+c["id"], func(t *testing.T) {
			t.Parallel()
			check(t, tab, c)
		})
	}
}

func checkDigest(t *testing.T, tab *table.Table, c map[string]string, o table.ScanOptions) (scan.Scan, []byte) {
	s, err := scan.ParseBase64(c["scan"])
	ht.Must(t, err)
	now, err := strconv.ParseInt(c["now"], 10, 64)
	ht.Must(t, err)
	s.Now = time.UnixMilli(now)
	s.Limit, err = strconv.ParseInt(c["limit"], 10, 64)
	ht.Must(t, err)

	got := Text(t, tab, s, o)
	if fmt.Sprintf("%x", sha256.Sum256(got)) != c["sha256"] {
		t.Fatalf("%s: got %d cells, want %s with HBase's digest:\n%.2000s", c["description"], bytes.Count(got, []byte("\n")), c["cells"], got)
	}
	return s, got
}

func checkCase(t *testing.T, tab *table.Table, c map[string]string) {
	s, got := checkDigest(t, tab, c, table.ScanOptions{Threads: 1})
	CheckAllWays(t, tab, s, got)
	if c["filter_text"] != "" {
		var err error
		s.Filter, err = filter.Parse(c["filter_text"])
		ht.Must(t, err)
		ht.WantBytes(t, Text(t, tab, s, table.ScanOptions{SplitSize: 3000}), got)
	}
	if strings.HasPrefix(c["description"], "get=") {
		ht.WantBytes(t, collect(t, func(out *celltext.Writer) error { return NewScanner(t, tab, s, table.ScanOptions{}).Get(s.Start, out) }), got)
	}
}

// NewScanner returns a Scanner that is closed when the test ends.
func NewScanner(t *testing.T, tab *table.Table, s scan.Scan, o table.ScanOptions) *table.Scanner {
	t.Helper()
	scanner, err := tab.Scan(t.Context(), s, o)
	ht.Must(t, err)
	t.Cleanup(func() { ht.Must(t, scanner.Close()) })
	return scanner
}

// NewFormatter is for Scanner.Encode.
func NewFormatter() table.Encoder { return new(celltext.Formatter) }

// Text returns the result of a scan as cells text.
func Text(t *testing.T, tab *table.Table, s scan.Scan, o table.ScanOptions) []byte {
	t.Helper()
	var text bytes.Buffer
	ht.Must(t, NewScanner(t, tab, s, o).Encode(&text, NewFormatter))
	return text.Bytes()
}

func collect(t *testing.T, run func(*celltext.Writer) error) []byte {
	t.Helper()
	var text bytes.Buffer
	out := celltext.NewWriter(&text, false)
	ht.Must(t, run(out))
	ht.Must(t, out.Flush())
	return text.Bytes()
}

// CheckAllWays requires the same result from fine splits, from splits that travel as JSON, from splits
// taken in any order, and from a scan that is stopped and resumed.
func CheckAllWays(t *testing.T, tab *table.Table, s scan.Scan, want []byte) {
	t.Helper()
	for name, run := range map[string]func(*testing.T, *table.Table, scan.Scan, *celltext.Writer) error{
		"cells": byCells, "rows, resumed": byRowsResumed, "splits": bySplits, "unordered": unordered,
	} {
		if got := collect(t, func(out *celltext.Writer) error { return run(t, tab, s, out) }); !bytes.Equal(got, want) {
			t.Logf("by %s:", name)
			ht.WantBytes(t, got, want)
		}
	}
}

func byCells(t *testing.T, tab *table.Table, s scan.Scan, out *celltext.Writer) error {
	for c, err := range NewScanner(t, tab, s, table.ScanOptions{Threads: 3, SplitSize: 1}).Cells() {
		if err != nil {
			return err
		}
		_ = out.Write(c) // Flush reports
	}
	return nil
}

func byRowsResumed(t *testing.T, tab *table.Table, s scan.Scan, out *celltext.Writer) error {
	var after []byte
	for stopAt, stopped := int64(1), true; stopped; stopAt *= 5 {
		scanner, rows := NewScanner(t, tab, s, table.ScanOptions{After: after}), int64(0)
		for row, err := range scanner.Rows() {
			if err != nil {
				return err
			}
			for i := range row {
				_ = out.Write(&row[i]) // Flush reports
			}
			if rows++; rows == stopAt {
				break
			}
		}
		if after, stopped = scanner.LastRow(), rows == stopAt && rows != s.Limit; s.Limit > 0 {
			s.Limit -= scanner.Metrics().Rows
		}
	}
	return nil
}

func bySplits(t *testing.T, tab *table.Table, s scan.Scan, out *celltext.Writer) error {
	splits, err := NewScanner(t, tab, s, table.ScanOptions{SplitSize: 4000}).Splits()
	ht.Must(t, err)
	text, err := json.Marshal(splits)
	ht.Must(t, err)
	var received []table.Split
	ht.Must(t, json.Unmarshal(text, &received))
	for _, split := range received {
		scanner := NewScanner(t, tab, s, table.ScanOptions{})
		ht.Must(t, scanner.ScanSplit(split, rowCounter{out, &s.Limit}))
		if ht.Must(t, scanner.Close()); s.Limit < 0 {
			break
		}
	}
	return nil
}

// A rowCounter counts a limit down, and makes it negative once it is used up.
type rowCounter struct {
	*celltext.Writer
	limit *int64
}

func (r rowCounter) EndRow([]byte) error {
	if *r.limit == 1 {
		*r.limit = -1
	} else if *r.limit > 1 {
		*r.limit--
	}
	return nil
}

type cellList []kv.Cell

func (l *cellList) Cells(cells []kv.Cell) error {
	for i := range cells {
		*l = append(*l, cells[i].Clone())
	}
	return nil
}

func (*cellList) EndRow([]byte) error { return nil }

func unordered(t *testing.T, tab *table.Table, s scan.Scan, out *celltext.Writer) error {
	var mu sync.Mutex
	var all []kv.Cell
	err := NewScanner(t, tab, s, table.ScanOptions{Threads: 4, SplitSize: 10_000}).ForEachSplit(func(_ table.Split, run func(scan.Visitor) error) error {
		var cells cellList
		err := run(&cells)
		mu.Lock()
		defer mu.Unlock()
		all = append(all, cells...)
		return err
	})
	slices.SortStableFunc(all, func(a, b kv.Cell) int {
		if s.Reverse {
			a, b = b, a
		}
		return ht.CompareRows(tab.Order, a.Row, b.Row)
	})
	for i := range all {
		_ = out.Write(&all[i]) // Flush reports
	}
	return err
}

// CheckSplits requires the same regions as TableSnapshotInputFormat chose, clipped to the scan. It leaves
// out empty scans, those that that class gets wrong, and its split for MOB files.
func CheckSplits(t *testing.T, dir string) {
	root := table.NewRoot(storage.Local(filepath.Join(dir, "root")), table.Options{})
	groups := map[string][]map[string]string{}
	for _, line := range ht.ReadTable(t, filepath.Join(dir, "splits.tsv")) {
		if line["per_region"] == "1" && line["region_start"] != ".mob" {
			groups[line["id"]] = append(groups[line["id"]], line)
		}
	}
	checked := 0
	for id, lines := range groups {
		s, err := scan.ParseBase64(lines[0]["scan"])
		ht.Must(t, err)
		if s.Reverse || s.ExcludeStart || s.IncludeStop || s.Rows(kv.DefaultOrder).Empty(kv.DefaultOrder) {
			continue
		}
		tab, err := root.Snapshot(t.Context(), lines[0]["snapshot"])
		ht.Must(t, err)
		splits, err := NewScanner(t, tab, s, table.ScanOptions{}).Splits()
		ht.Must(t, err)
		var got, want []string
		for _, split := range splits {
			got = append(got, fmt.Sprintf("%s %x %x", split.Region, split.Start, split.Stop))
		}
		for _, line := range lines {
			start, _ := kv.Unescape(line["region_start"])
			stop, _ := kv.Unescape(line["region_end"])
			if len(stop) == 0 || len(s.Stop) > 0 && string(s.Stop) < string(stop) {
				stop = s.Stop
			}
			want = append(want, fmt.Sprintf("%s %x %x", line["region"], max(string(start), string(s.Start)), stop))
		}
		if checked++; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: got the splits %q, want %q", id, got, want)
		}
	}
	if checked == 0 {
		t.Error("no splits were checked")
	}
}
