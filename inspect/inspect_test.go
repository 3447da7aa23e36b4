package inspect_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/inspect"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

var everything = inspect.Options{Blocks: true, Stats: true}

func describe(t *testing.T, file []byte, o hfile.ReaderOptions) *inspect.File {
	f, err := inspect.DescribeFile(t.Context(), ht.Open(t, file, o), everything)
	ht.Must(t, err)
	return f
}

func wantEveryByte(t *testing.T, f *inspect.File) {
	t.Helper()
	var offset, total int64
	for _, b := range f.Blocks.List {
		if b.Offset != offset || b.Size != b.Header+b.Stored+b.Checksums {
			t.Fatalf("got %+v at offset %d", b, offset)
		}
		offset += b.Size
	}
	for _, sum := range f.Blocks.Totals {
		total += sum.Size
	}
	if offset != f.Size || total != f.Size {
		t.Errorf("the blocks cover %d bytes and sum to %d, of %d", offset, total, f.Size)
	}
}

func TestDescribeHBasesFiles(t *testing.T) {
	for _, m := range ht.Matrix(t, "../testdata/files") {
		f := describe(t, ht.ReadFile(t, m.Path()), m.ReaderOptions(t))
		wantEveryByte(t, f)
		wantStats(t, f.Stats, ht.ParseCells(t, m.Expected(t)))
		if f.Compression != m.Fields["codec"] || f.Encoding != m.Fields["encoding"] || len(f.Damage) > 0 {
			t.Errorf("%s: got %s, %s and %v", m.Name(), f.Compression, f.Encoding, f.Damage)
		}
		var out bytes.Buffer
		ht.Must(t, f.WriteText(&out))
		ht.Must(t, json.NewEncoder(&out).Encode(f))
		ht.Must(t, inspect.WriteHTML(&out, f))
		if i := bytes.IndexFunc(out.Bytes(), func(c rune) bool { return c < ' ' && c != '\n' }); i >= 0 || bytes.Contains(out.Bytes(), []byte("NaN")) {
			t.Errorf("%s: the output has a control character at %d, or NaN", m.Name(), i)
		}
	}
}

func wantStats(t *testing.T, s *inspect.Stats, cells []kv.Cell) {
	t.Helper()
	var keys, values []int64
	types, rowBytes, rowCells, versions := map[string]int64{}, map[string]int64{}, map[string]int64{}, map[[2]string]int64{}
	for _, c := range cells {
		key := int64(12 + len(c.Row) + len(c.Family) + len(c.Qualifier))
		keys, values = append(keys, key), append(values, int64(len(c.Value)))
		types[c.Type.String()]++
		rowCells[string(c.Row)]++
		rowBytes[string(c.Row)] += 8 + key + int64(len(c.Value)+len(c.Tags)+2*min(1, len(c.Tags)))
		if c.Type == kv.Put {
			versions[[2]string{string(c.Row), string(c.Qualifier)}]++
		}
	}
	for name, count := range s.Types {
		if count != types[name] {
			t.Errorf("got %d of type %s, want %d", count, name, types[name])
		}
	}
	sizes := slices.Sorted(maps.Values(rowBytes))
	for i, row := range s.LargestRows {
		name, _ := kv.Unescape(row.Row)
		if row.Bytes != sizes[len(sizes)-1-i] || row.Bytes != rowBytes[string(name)] || len(s.LargestRows) != min(10, len(sizes)) {
			t.Errorf("got %+v as large row %d of %d", row, i, len(s.LargestRows))
		}
	}
	for d, list := range map[*inspect.Distribution][]int64{
		&s.KeyBytes: keys, &s.ValueBytes: values, &s.RowBytes: sizes,
		&s.RowCells: slices.Collect(maps.Values(rowCells)), &s.Versions: slices.Collect(maps.Values(versions)),
	} {
		slices.Sort(list)
		n := len(list)
		if d.Count != int64(n) || n > 0 && (d.Min != list[0] || d.Max != list[n-1] || d.P50 != list[(n-1)/2] || d.P99 != list[(99*n-1)/100]) {
			t.Errorf("got %+v for %v", d, list)
		}
		for _, b := range d.Buckets {
			from, _ := slices.BinarySearch(list, b.From)
			if to, _ := slices.BinarySearch(list, b.To+1); int64(to-from) != b.Count {
				t.Errorf("got %+v, want a count of %d", b, to-from)
			}
		}
	}
}

func TestDescribeDamage(t *testing.T) {
	v := ht.SmallVictim(t, 1, hfile.WriterOptions{})
	v.File[v.Blocks[1].Start+2]++
	f := describe(t, v.File, v.Options)
	wantEveryByte(t, f)
	if b := f.Blocks.List[1]; b.Type != inspect.TypeDamaged || b.Size != int64(v.Blocks[1].End-v.Blocks[1].Start) || len(f.Damage) == 0 || f.Stats != nil {
		t.Errorf("got %+v, the damage %v and %v", b, f.Damage, f.Stats)
	}
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `<script>alert("x")</script>`
	cell := kv.Cell{Key: kv.Key{Row: []byte(markup), Family: []byte(markup), Qualifier: []byte(markup), Type: kv.Put}}
	o := hfile.WriterOptions{Info: hfile.FileInfo{markup: []byte(markup)}, MetaBlocks: map[string][]byte{markup: nil}}
	var out strings.Builder
	ht.Must(t, inspect.WriteHTML(&out, describe(t, ht.Write(t, []kv.Cell{cell}, o), hfile.ReaderOptions{Path: markup})))
	if page := out.String(); strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;alert(") {
		t.Errorf("got %s", page)
	}
}
