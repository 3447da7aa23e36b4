package filter_test

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
)

// A region has the families f and g, in a file each.
type region struct {
	t     *testing.T
	files [][]scan.File
}

var families = []scan.Family{{Name: "f", Versions: 9}, {Name: "g", Versions: 9}}

// newRegion takes cells as row/family/qualifier/timestamp/value.
func newRegion(t *testing.T, cells ...string) region {
	r := region{t: t}
	for _, family := range families {
		var own []kv.Cell
		for _, text := range cells {
			if p := bytes.Split([]byte(text), []byte("/")); string(p[1]) == family.Name {
				own = append(own, kv.Cell{Key: kv.Key{Row: p[0], Family: p[1], Qualifier: p[2], Timestamp: int64(p[3][0] - '0'), Type: kv.Put}, Value: p[4]})
			}
		}
		ht.Sort(own)
		r.files = append(r.files, []scan.File{{Reader: ht.Open(t, ht.Write(t, own, hfile.WriterOptions{}), hfile.ReaderOptions{})}})
	}
	return r
}

func regionOfRows(t *testing.T, rows ...string) region {
	cells := make([]string, len(rows))
	for i, row := range rows {
		cells[i] = row + "/f/q/1/v"
	}
	return newRegion(t, cells...)
}

type result struct{ cells, rows []string }

func (r *result) Cells(cells []kv.Cell) error {
	for _, c := range cells {
		r.cells = append(r.cells, fmt.Sprintf("%s/%s/%s/%d/%s", c.Row, c.Family, c.Qualifier, c.Timestamp, c.Value))
	}
	return nil
}

func (r *result) EndRow(row []byte) error {
	r.rows = append(r.rows, string(row))
	return nil
}

func (r region) try(f filter.Filter, reverse bool, rows scan.Rows) (out result, err error) {
	plan, err := scan.NewPlan(scan.Scan{Filter: f, Reverse: reverse, Versions: 9}, families, kv.DefaultOrder)
	if err == nil {
		err = plan.Run(r.t.Context(), scan.Region{Rows: rows, Files: r.files, Threads: 1}, &out)
	}
	return out, err
}

func (r region) scan(f filter.Filter, reverse bool, rows scan.Rows) result {
	out, err := r.try(f, reverse, rows)
	ht.Must(r.t, err)
	return out
}

var words = []string{"a", "aa", "ab", "b", "ba", "bb", "b\xff", "b\xffa", "c", "ca", "d"}

func randomWord(random *rand.Rand) []byte { return []byte(ht.Pick(random, words...)) }

func randomRanges(random *rand.Rand) (f filter.MultiRowRange) {
	ends := append([]string{""}, words...)
	for range 1 + random.IntN(4) {
		low := random.IntN(len(ends))
		high := (low + 1 + random.IntN(3)) % (len(ends) + 1)
		if high <= low || high == len(ends) {
			high = 0
		}
		f = append(f, filter.RowRange{Start: []byte(ends[low]), Stop: []byte(ends[high]), ExcludeStart: random.IntN(2) == 0, IncludeStop: random.IntN(2) == 0})
	}
	return f
}

func randomFilter(random *rand.Rand, depth int) filter.Filter {
	if depth > 0 {
		a, b := randomFilter(random, depth-1), randomFilter(random, random.IntN(depth))
		return ht.Pick[filter.Filter](random, filter.And{a, b}, filter.And{b, a}, filter.Or{a, b}, filter.Or{b, a}, filter.Skip{a})
	}
	word, op, flag := randomWord(random), filter.Op(random.IntN(int(filter.NoOp))), random.IntN(2) == 0
	family, qualifier, operand := []byte(ht.Pick(random, "f", "g")), []byte(words[random.IntN(4)]), filter.Binary(word)
	return ht.Pick[filter.Filter](random,
		filter.Prefix(word), filter.InclusiveStop(word), filter.InclusiveStop(word), randomRanges(random), filter.Row{op, operand}, filter.Row{op, operand},
		filter.Family{op, filter.Binary(family)}, filter.Qualifier{op, operand}, filter.Value{op, operand},
		filter.ColumnPrefix(qualifier), filter.ColumnRange{Min: qualifier}, filter.ColumnPagination{Limit: 2, Offset: 1},
		filter.FirstKeyOnly{}, filter.KeyOnly{flag}, filter.Timestamps{Times: []int64{1}, Seek: flag},
		filter.ColumnValue{family, qualifier, op, operand}, filter.DependentColumn{Family: family, Qualifier: qualifier, Drop: flag},
		filter.SingleColumnValue{Family: family, Qualifier: qualifier, Op: op, Comparator: operand, FilterIfMissing: flag},
		filter.SingleColumnValue{Family: family, Qualifier: qualifier, Op: op, Comparator: operand, AnyVersion: flag, Exclude: true},
		ht.Pick[filter.Filter](random, filter.Page(2), filter.ColumnCountGet(3), filter.While{filter.Value{op, operand}},
			filter.FuzzyRow{{Key: []byte("ba"), Wildcard: []bool{flag, false}}}),
	)
}

// foreign hides the traits of a filter, so that a scan takes no short cut.
type foreign struct{ filter.Filter }

func TestTraitsAllowOnlyShortCutsThatKeepTheAnswer(t *testing.T) {
	random := ht.Random(1)
	var cells []string
	for _, row := range words {
		for i := range 16 {
			if random.IntN(2) == 0 {
				cells = append(cells, fmt.Sprintf("%s/%c/%s/%d/%s", row, "fg"[i%2], words[i/4], 1+i/2%2, randomWord(random)))
			}
		}
	}
	r, cut := newRegion(t, cells...), 0
	for range 5000 {
		f, reverse := randomFilter(random, random.IntN(4)), random.IntN(3) == 0
		traits := filter.TraitsOf(f)
		if traits.Err != nil {
			ht.WantError(t, traits.Err, "under SKIP")
			continue
		}
		want := r.scan(foreign{f}, reverse, scan.Rows{}).cells
		if got := r.scan(f, reverse, scan.Rows{}).cells; !slices.Equal(got, want) {
			t.Fatalf("%#v, reversed %v: with its traits it gives %q, without %q", f, reverse, got, want)
		}
		if traits.Stateful {
			continue
		}
		cut++
		var got []string
		for i, row := range words {
			if reverse {
				row = words[len(words)-1-i]
			}
			got = append(got, r.scan(f, reverse, scan.OneRow(kv.DefaultOrder, []byte(row))).cells...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%#v, reversed %v: row by row it gives %q, in one pass %q", f, reverse, got, want)
		}
	}
	if cut < 3000 {
		t.Errorf("only %d filters are not stateful", cut)
	}
}

func TestAnOrThatOutlivesAnAndIsStateful(t *testing.T) {
	ended := filter.And{filter.InclusiveStop("a"), filter.Row{filter.Equal, filter.Binary("a")}}
	vetoes := filter.SingleColumnValue{Family: []byte("g"), Comparator: filter.Null{}, FilterIfMissing: true}
	// The RowFilter is still shown b, and vetoes it, but is not shown c.
	f := filter.Or{ended, vetoes}
	if got := regionOfRows(t, "a", "b", "c").scan(f, false, scan.Rows{}).rows; !slices.Equal(got, []string{"a", "c"}) {
		t.Errorf("got the rows %q", got)
	}
	if !filter.TraitsOf(f).Stateful || filter.TraitsOf(filter.And{ended, vetoes}).Stateful || filter.TraitsOf(filter.Or{ended, filter.Prefix("c")}).Stateful {
		t.Error("exactly the first of the lists is stateful")
	}
}

func wantRows(t *testing.T, r region, f filter.Filter, rows []string, passes func(row string) bool) {
	t.Helper()
	want := slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return !passes(row) })
	for _, reverse := range []bool{false, true} {
		if got := r.scan(f, reverse, scan.Rows{}).rows; !slices.Equal(got, want) {
			t.Fatalf("%#v, reversed %v: got %q, want %q", f, reverse, got, want)
		}
		slices.Reverse(want)
	}
}

func TestRangesGiveTheirUnion(t *testing.T) {
	random, r := ht.Random(2), regionOfRows(t, words...)
	for range 1000 {
		f := randomRanges(random)
		wantRows(t, r, f, words, func(row string) bool {
			return slices.ContainsFunc(f, func(in filter.RowRange) bool {
				start, stop := string(in.Start), string(in.Stop)
				return (row > start || row == start && !in.ExcludeStart) && (stop == "" || row < stop || row == stop && in.IncludeStop)
			})
		})
	}
}

// fuzzyRows returns the rows of one to four bytes near the ends of the byte's range, in order.
func fuzzyRows(prefix string) (rows []string) {
	for _, letter := range []string{"\x00", "\x01", "\xfe", "\xff"} {
		if rows = append(rows, prefix+letter); len(prefix) < 3 {
			rows = append(rows, fuzzyRows(prefix+letter)...)
		}
	}
	return rows
}

func TestFuzzyHintsLoseOnlyShortRowsAndOnlyForwards(t *testing.T) {
	all := fuzzyRows("")
	full := slices.DeleteFunc(slices.Clone(all), func(row string) bool { return len(row) < 4 })
	random, ofAll, ofFull := ht.Random(3), regionOfRows(t, all...), regionOfRows(t, full...)
	for range 300 {
		f := make(filter.FuzzyRow, 1+random.IntN(3))
		for i := range f {
			f[i].Key = []byte(ht.Pick(random, full...))[:2+random.IntN(3)]
			for range f[i].Key {
				f[i].Wildcard = append(f[i].Wildcard, random.IntN(2) == 0)
			}
		}
		passes := func(row string) bool {
			return slices.ContainsFunc(f, func(p filter.FuzzyPattern) bool {
				for i := range min(len(row), len(p.Key)) {
					if !p.Wildcard[i] && row[i] != p.Key[i] {
						return false
					}
				}
				return true
			})
		}
		wantRows(t, ofFull, f, full, passes)
		want := slices.DeleteFunc(slices.Clone(all), func(row string) bool { return !passes(row) })
		slices.Reverse(want)
		if got := ofAll.scan(f, true, scan.Rows{}).rows; !slices.Equal(got, want) {
			t.Fatalf("%#v, reversed: got %q, want %q", f, got, want)
		}
	}
}

func TestFuzzyRowSeeksBothWays(t *testing.T) {
	var rows []string
	for i := range 10_000 {
		rows = append(rows, fmt.Sprintf("%04d", i))
	}
	r, f := regionOfRows(t, rows...), filter.FuzzyRow{{Key: []byte("?456"), Wildcard: []bool{true, false, false, false}}}
	for _, reverse := range []bool{false, true} {
		plan, err := scan.NewPlan(scan.Scan{Filter: f, Reverse: reverse}, families, kv.DefaultOrder)
		ht.Must(t, err)
		var stats scan.Stats
		ht.Must(t, plan.Run(t.Context(), scan.Region{Files: r.files, Report: stats.Add}, new(result)))
		if stats.Rows != 10 || stats.RowsVisited > 100 {
			t.Errorf("reversed %v: visited %d rows to return %d", reverse, stats.RowsVisited, stats.Rows)
		}
	}
}

func TestRandomRow(t *testing.T) {
	rows := make([]string, 2000)
	for i := range rows {
		rows[i] = fmt.Sprint(i)
	}
	r := regionOfRows(t, rows...)
	for chance, want := range map[filter.RandomRow][2]int{-1: {0, 0}, 0: {0, 0}, 0.25: {350, 650}, 1: {2000, 2000}} {
		if got := len(r.scan(chance, false, scan.Rows{}).rows); got < want[0] || got > want[1] {
			t.Errorf("the chance %v gave %d rows", chance, got)
		}
	}
}

func TestCellsOfOneRow(t *testing.T) {
	r := newRegion(t, "r/f/a/2/x", "r/f/a/1/y", "r/f/ab/1/x", "r/f/ac/1/y", "r/f/b/1/x", "r/g/a/1/y")
	for _, c := range []struct {
		filter filter.Filter
		want   string
	}{
		{filter.FirstKeyValueMatchingQualifiers{[]byte("z"), []byte("ab")}, "r/f/a/2/x r/f/a/1/y r/f/ab/1/x"},
		{filter.MultipleColumnPrefix{[]byte("ab"), []byte("a")}, "r/f/a/2/x r/f/a/1/y r/f/ab/1/x r/g/a/1/y"},
		{filter.Or{filter.ColumnPrefix("b"), filter.ColumnPrefix("ac")}, "r/f/ac/1/y r/f/b/1/x"},
		{filter.ColumnPagination{Limit: 2, From: []byte("b")}, "r/f/b/1/x r/g/a/1/y"},
		{filter.And{filter.Value{filter.Equal, filter.Binary("y")}, filter.FirstKeyOnly{}}, "r/f/a/1/y"},
		{filter.And{filter.FirstKeyOnly{}, filter.Value{filter.Equal, filter.Binary("y")}}, ""},
		{filter.Or{filter.And{filter.ColumnPrefix("b"), filter.KeyOnly{}}, filter.ColumnPrefix("ab")}, "r/f/ab/1/x r/f/b/1/"},
		{filter.And{filter.Or{}, filter.And{}, filter.FirstKeyOnly{}}, "r/f/a/2/x"},
	} {
		for _, reverse := range []bool{false, true} {
			if got := strings.Join(r.scan(c.filter, reverse, scan.Rows{}).cells, " "); got != c.want {
				t.Errorf("%#v, reversed %v: got %q, want %q", c.filter, reverse, got, c.want)
			}
		}
	}
}

func TestACellThatCannotBeJudgedFailsTheScan(t *testing.T) {
	r := newRegion(t, "a/f/q/1/12345678", "b/f/q/1/123", "c/f/q/1/12345678")
	for _, c := range []filter.Comparator{filter.Long(1), filter.BigDecimal{Unscaled: big.NewInt(1)}, filter.BinaryComponent{Value: []byte("x"), Offset: 3}} {
		value := filter.Value{filter.NotEqual, c}
		for _, f := range []filter.Filter{
			value, filter.Skip{value}, filter.While{value}, filter.And{value}, filter.Or{filter.KeyOnly{}, filter.And{filter.Skip{value}}},
			filter.SingleColumnValue{Family: []byte("f"), Qualifier: []byte("q"), Op: filter.NotEqual, Comparator: c},
		} {
			out, err := r.try(f, false, scan.Rows{})
			ht.WantError(t, err, "b/f:q/1", "Comparator needs")
			if !slices.Equal(out.rows, []string{"a"}) {
				t.Errorf("%#v gave the rows %q", f, out.rows)
			}
		}
	}
	_, err := r.try(filter.Row{filter.Equal, filter.Long(1)}, false, scan.Rows{})
	ht.WantError(t, err, "needs 8 bytes, not 1")
}

func TestUnusableValues(t *testing.T) {
	for want, f := range map[string]filter.Filter{
		"is nil":           filter.Or{filter.Skip{}},
		"no comparator":    filter.Value{},
		"unknown operator": filter.Row{Op: 9},
		"NO_OP":            filter.SingleColumnValue{Op: filter.NoOp},
		"no ranges":        filter.MultiRowRange{},
		"holds no row":     filter.MultiRowRange{{Start: []byte("b"), Stop: []byte("a")}},
		"no patterns":      filter.FuzzyRow{},
		"its mask has 0":   filter.FuzzyRow{{Key: []byte("a")}},
		"no number":        filter.Value{Comparator: filter.BigDecimal{}},
		"UTF-16":           filter.Value{Comparator: filter.Regex{Charset: "UTF-16"}},
		"under SKIP":       filter.Skip{filter.And{filter.MultiRowRange{{}}}},
	} {
		ht.WantError(t, filter.TraitsOf(f).Err, want)
	}
}

func TestJudgingAllocatesNothing(t *testing.T) {
	parsed, err := filter.Parse(`ValueFilter(=, 'substring:nope') OR ValueFilter(=, 'substring:é!') OR ValueFilter(=, 'regexstring:nope') OR
		ColumnPrefixFilter('z') OR MultipleColumnPrefixFilter('x', 'y') OR DependentColumnFilter('f', 'q') AND KeyOnlyFilter(true)`)
	ht.Must(t, err)
	m := filter.Or{
		parsed, filter.FuzzyRow{{Key: []byte("zz"), Wildcard: []bool{true, false}}}, filter.MultiRowRange{{Start: []byte("z")}},
		filter.Value{Comparator: filter.BigDecimal{Unscaled: big.NewInt(5)}},
	}.NewMatcher(false)
	c := new(kv.Cell)
	for _, value := range []string{"Some Plain Text", "Not só plain \xff", "\x00\x00\x00\x01\x33"} {
		stored := kv.Cell{Key: kv.Key{Row: []byte("row"), Family: []byte("f"), Qualifier: []byte("q")}, Value: []byte(value)}
		if n := testing.AllocsPerRun(100, func() {
			*c = stored
			m.RejectsRow(c)
			m.Judge(c)
			m.Judge(c)
			m.Transform(c)
			m.Retains(c)
			m.Reset()
		}); n > 0 {
			t.Errorf("a row with %q takes %v allocations", value, n)
		}
	}
}
