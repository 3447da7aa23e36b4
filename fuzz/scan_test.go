package fuzz

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

// rowCells has a cell for each letter.
func rowCells(rows string) (cells []kv.Cell) {
	for _, row := range []byte(rows) {
		cells = append(cells, kv.Cell{Key: kv.Key{Row: []byte{row}, Family: []byte("f"), Type: kv.Put}, Value: []byte("v")})
	}
	return cells
}

// twoRegions has the rows a, b, c, x and y, with a border at m.
func twoRegions(t testing.TB) *table.Table {
	r := tt.NewRoot()
	r.Put(r.AddRegion(tt.Region("", "m", 1))+"f/aa", ht.Write(t, rowCells("abc"), hfile.WriterOptions{}))
	r.Put(r.AddRegion(tt.Region("m", "", 1))+"f/aa", ht.Write(t, rowCells("xy"), hfile.WriterOptions{}))
	tb, err := r.Reader(table.Options{}).Table(t.Context(), "t")
	ht.Must(t, err)
	return tb
}

// collectedRows is a scan.Visitor.
type collectedRows []byte

func (*collectedRows) Cells([]kv.Cell) error { return nil }

func (c *collectedRows) EndRow(row []byte) error {
	*c = append(*c, row...)
	return nil
}

// FuzzSplitJSON requires a split that is accepted to give exactly the rows between its bounds.
func FuzzSplitJSON(f *testing.F) {
	scanner, err := twoRegions(f).Scan(f.Context(), scan.Scan{}, table.ScanOptions{})
	ht.Must(f, err)
	defer scanner.Close()
	splits, err := scanner.Splits()
	ht.Must(f, err)
	for _, split := range append(splits, table.Split{Region: splits[0].Region, Start: []byte("a\x00"), Stop: []byte("c")}) {
		text, err := json.Marshal(split)
		ht.Must(f, err)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var split table.Split
		var got collectedRows
		if json.Unmarshal(text, &split) == nil && scanner.ScanSplit(split, &got) == nil {
			ht.WantBytes(t, got, slices.DeleteFunc([]byte("abcxy"), func(row byte) bool {
				return string(row) < string(split.Start) || len(split.Stop) > 0 && string(row) >= string(split.Stop)
			}))
		}
	})
}

// FuzzTagsAndPointers has a scan read a cell's time to live and its pointer into a MOB file. It requires
// the stored value or that of the MOB file, if the cell is returned at all.
func FuzzTagsAndPointers(f *testing.F) {
	mobPath := fmt.Sprintf("mobdir/%s%x/f/bb", tt.TableDir, md5.Sum([]byte("t,.mob,0")))
	mobFile := ht.Write(f, rowCells("r"), hfile.WriterOptions{})
	read := func(t testing.TB, tags kv.Tags, value []byte) (values []string) {
		r, cells := tt.NewRoot("IS_MOB", "true"), rowCells("r")
		cells[0].Tags, cells[0].Value = tags, value
		r.Put(r.AddRegion(onlyRegion)+"f/aa", ht.Write(t, cells, hfile.WriterOptions{Tags: true}))
		r.Put(mobPath, mobFile)
		tb, err := r.Reader(table.Options{}).Table(t.Context(), "t")
		ht.Must(t, err)
		scanner, err := tb.Scan(t.Context(), scan.Scan{Now: time.UnixMilli(100)}, table.ScanOptions{Threads: 1})
		ht.Must(t, err)
		defer scanner.Close()
		for c, err := range scanner.Cells() {
			if err == nil {
				values = append(values, string(c.Value))
			}
		}
		return values
	}
	pointerTags, pointer := []byte{0, 1, byte(kv.TagMOBReference), 0, 2, byte(kv.TagMOBTable), 't'}, []byte("\x00\x00\x00\x01bb")
	if got := read(f, pointerTags, pointer); !slices.Equal(got, []string{"v"}) {
		f.Fatalf("the seed's pointer leads to %q", got)
	}
	f.Add(pointerTags, pointer)
	f.Add([]byte{0, 9, byte(kv.TagTTL), 0, 0, 0, 0, 0, 0, 0, 200}, pointer)
	f.Fuzz(func(t *testing.T, tags, value []byte) {
		if !kv.Tags(tags).Valid() || len(tags) > kv.MaxTagsLen {
			return
		}
		want := string(value)
		if _, isPointer := kv.Tags(tags).Find(kv.TagMOBReference); isPointer {
			want = "v"
		}
		if got := read(t, tags, value); len(got) > 0 && !slices.Equal(got, []string{want}) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
