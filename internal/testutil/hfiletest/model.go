// Package hfiletest holds what the tests of several packages share: a plain model of a file as a
// sorted slice, random cells and settings, and the checks on files that HBase wrote.
package hfiletest

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// Must stops a test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SkipIfShort skips a test under go test -short. That suits a slow test, and one that counts allocations: the race
// tests run with -short, and the race detector makes sync.Pool drop items.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short is set")
	}
}

// WantError requires an error whose message has all the parts.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %q, want one with %q", err, part)
		}
	}
}

// CompareKeys is HBase's order of cell keys, written without package kv's help.
func CompareKeys(order kv.Order, a, b *kv.Key) int {
	return cmp.Or(CompareRows(order, a.Row, b.Row), bytes.Compare(a.Family, b.Family), bytes.Compare(a.Qualifier, b.Qualifier),
		cmp.Compare(b.Timestamp, a.Timestamp), cmp.Compare(b.Type, a.Type))
}

// CompareRows is HBase's order of rows, in an ordinary table or in hbase:meta.
func CompareRows(order kv.Order, a, b []byte) int {
	if order == kv.DefaultOrder {
		return bytes.Compare(a, b)
	}
	parts := func(row []byte) []string {
		p := strings.Split(string(row), ",")
		if len(p) < 3 {
			return p
		}
		return []string{p[0], strings.Join(p[1:len(p)-1], ","), p[len(p)-1]}
	}
	return slices.Compare(parts(a), parts(b))
}

// Sort puts cells in the order of a file, and keeps equal ones in theirs.
func Sort(cells []kv.Cell) {
	slices.SortStableFunc(cells, func(a, b kv.Cell) int {
		return cmp.Or(CompareKeys(kv.DefaultOrder, &a.Key, &b.Key), cmp.Compare(b.SequenceID, a.SequenceID))
	})
}

// Equal reports whether two cells agree in every part. Either may be nil.
func Equal(a, b *kv.Cell) bool {
	if a == nil || b == nil {
		return a == b
	}
	return CompareKeys(kv.DefaultOrder, &a.Key, &b.Key) == 0 && bytes.Equal(a.Value, b.Value) &&
		bytes.Equal(a.Tags, b.Tags) && a.SequenceID == b.SequenceID
}

func show(c *kv.Cell) string {
	if c == nil {
		return "no cell"
	}
	return fmt.Sprintf("%v = %s, sequence id %d, tags %.40x", c.Key, kv.Quote(c.Value), c.SequenceID, c.Tags)
}

// WantCells requires two lists of cells to be equal.
func WantCells(t testing.TB, got, want []kv.Cell) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if !Equal(at(got, i), at(want, i)) {
			t.Fatalf("cell %d of %d is %s, want %s of %d", i, len(got), show(at(got, i)), show(at(want, i)), len(want))
		}
	}
}

func at(cells []kv.Cell, i int) *kv.Cell {
	if i < 0 || i >= len(cells) {
		return nil
	}
	return &cells[i]
}

// Write returns a file that holds the cells.
func Write(t testing.TB, cells []kv.Cell, o hfile.WriterOptions) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := hfile.NewWriter(&file, o)
	Must(t, err)
	for i := range cells {
		Must(t, w.Append(&cells[i]))
	}
	Must(t, w.Close())
	return file.Bytes()
}

// Open opens a file in memory.
func Open(t testing.TB, file []byte, o hfile.ReaderOptions) *hfile.Reader {
	t.Helper()
	r, err := hfile.NewReader(bytes.NewReader(file), int64(len(file)), o)
	Must(t, err)
	return r
}

// Read returns copies of the cells of a file, up to its end or to a failure.
func Read(r *hfile.Reader) (cells []kv.Cell, err error) {
	for c, err := range r.Cells(hfile.IterOptions{}) {
		if err != nil {
			return cells, err
		}
		cells = append(cells, c.Clone())
	}
	return cells, nil
}

// CheckReader holds every way of reading a file against the sorted cells that it should have.
func CheckReader(t testing.TB, r *hfile.Reader, cells []kv.Cell, random *rand.Rand) {
	t.Helper()
	got, err := Read(r)
	Must(t, err)
	WantCells(t, got, cells)

	it := r.NewIterator(hfile.IterOptions{})
	got = got[:0]
	for c := range it.Backward() {
		got = append(got, c.Clone())
	}
	Must(t, it.Close())
	slices.Reverse(got)
	WantCells(t, got, cells)

	checkSeeks(t, r, cells)
	checkLookUps(t, r, cells, random)
	for range 12 {
		checkWalk(t, r, cells, random)
	}
}

// checkSeeks seeks to and before each key, or an even sample of them in a large file.
func checkSeeks(t testing.TB, r *hfile.Reader, cells []kv.Cell) {
	t.Helper()
	it := r.NewIterator(hfile.IterOptions{})
	for i := 0; i < len(cells); i += 1 + len(cells)/2000 {
		first := search(r.Order(), cells, &cells[i].Key)
		it.SeekGE(cells[i].Key)
		wantAt(t, it, at(cells, first), "SeekGE", cells[i].Key)
		it.SeekLT(cells[i].Key)
		wantAt(t, it, at(cells, first-1), "SeekLT", cells[i].Key)
	}
	Must(t, it.Close())
}

func search(order kv.Order, cells []kv.Cell, target *kv.Key) int {
	return sort.Search(len(cells), func(i int) bool { return CompareKeys(order, &cells[i].Key, target) >= 0 })
}

func wantAt(t testing.TB, it *hfile.Iterator, want *kv.Cell, move ...any) {
	if it.Err() != nil || !Equal(it.Cell(), want) {
		t.Helper()
		t.Fatalf("%v gives %s and the error %v, want %s", move, show(it.Cell()), it.Err(), show(want))
	}
}

func checkLookUps(t testing.TB, r *hfile.Reader, cells []kv.Cell, random *rand.Rand) {
	t.Helper()
	for i := range cells {
		c := &cells[i]
		inRow, rowErr := r.MayContainRow(c.Row)
		inColumn, columnErr := r.MayContainColumn(c.Row, c.Qualifier)
		deleted, deleteErr := r.MayContainFamilyDelete(c.Row)
		Must(t, cmp.Or(rowErr, columnErr, deleteErr))
		if !inRow || !inColumn || c.Type.DeletesFamily() && !deleted {
			t.Fatalf("a Bloom filter rules out %v", c.Key)
		}
	}
	for range 40 {
		row := nearKey(r.Order(), cells, random).Row
		var got []kv.Cell
		for c, err := range r.Get(row) {
			Must(t, err)
			got = append(got, c.Clone())
		}
		WantCells(t, got, keep(cells, func(c *kv.Cell) bool { return bytes.Equal(c.Row, row) }))
	}
}

func keep(cells []kv.Cell, wanted func(*kv.Cell) bool) (kept []kv.Cell) {
	for i := range cells {
		if wanted(&cells[i]) {
			kept = append(kept, cells[i])
		}
	}
	return kept
}

// nearKey returns the key of a cell, or one close to it.
func nearKey(order kv.Order, cells []kv.Cell, random *rand.Rand) kv.Key {
	if len(cells) == 0 {
		return kv.FirstOnRow([]byte("row"))
	}
	k := cells[random.IntN(len(cells))].Clone().Key
	switch random.IntN(8) {
	case 0:
		return kv.FirstOnRow(k.Row)
	case 1:
		k.Row = append(k.Row, 0)
	case 2:
		if order == kv.DefaultOrder { // a cut region name has no defined place
			k.Row = k.Row[:random.IntN(len(k.Row)+1)]
		}
	case 3:
		k.Qualifier = append(k.Qualifier, 0)
	case 4:
		k.Timestamp += random.Int64N(3) - 1
	}
	return k
}

// checkWalk makes random moves within a random range.
func checkWalk(t testing.TB, r *hfile.Reader, cells []kv.Cell, random *rand.Rand) {
	t.Helper()
	order := r.Order()
	o := hfile.IterOptions{IncludeStop: random.IntN(2) == 0, Threads: random.IntN(3), BackAndForth: random.IntN(3) == 0}
	if random.IntN(3) > 0 {
		o.Start = nearKey(order, cells, random).Row
	}
	if random.IntN(3) > 0 {
		o.Stop = nearKey(order, cells, random).Row
	}
	inRange := keep(cells, func(c *kv.Cell) bool {
		stop := CompareRows(order, c.Row, o.Stop)
		return CompareRows(order, c.Row, o.Start) >= 0 && (len(o.Stop) == 0 || stop < 0 || stop == 0 && o.IncludeStop)
	})
	it := r.NewIterator(o)
	i := -1
	wantMove := func(ok bool, to int, move ...any) {
		i = min(max(to, -1), len(inRange))
		if wantAt(t, it, at(inRange, i), append(move, "within", o)...); ok != (it.Cell() != nil) {
			t.Fatalf("%v reports %v", move, ok)
		}
	}
	wantMove(it.Next(), 0, "the first Next")
	for range 25 {
		target, steps := nearKey(order, cells, random), 1+random.IntN(1<<random.IntN(9))
		switch random.IntN(8) {
		case 0:
			wantMove(it.SeekGE(target), search(order, inRange, &target), "SeekGE", target)
		case 1:
			wantMove(it.SeekLT(target), search(order, inRange, &target)-1, "SeekLT", target)
		case 2:
			wantMove(it.First(), 0, "First")
		case 3:
			wantMove(it.Last(), len(inRange)-1, "Last")
		case 4:
			if c := it.Cell(); c != nil { // a target that is on loan from the iterator
				next := i + len(keep(inRange[i:], func(d *kv.Cell) bool { return bytes.Equal(c.Row, d.Row) }))
				wantMove(it.SeekGE(kv.LastOnRow(c.Row)), next, "SeekGE past the row")
			}
		case 5:
			for range steps {
				wantMove(it.Prev(), i-1, "Prev")
			}
		default:
			for range steps {
				wantMove(it.Next(), i+1, "Next")
			}
		}
	}
	Must(t, it.Close())
}
