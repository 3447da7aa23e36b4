package fuzz

import (
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

const filterSamples = "../filter/testdata/spellings.tsv"

// runFilter requires a filter that was read without an error to be usable, and to keep to its traits.
func runFilter(t *testing.T, f filter.Filter) {
	traits := filter.TraitsOf(f)
	ht.Must(t, traits.Err)
	m := f.NewMatcher(false)
	for _, c := range sampleCells[:8] {
		rejected := m.Done() || m.RejectsRow(&c)
		if m.Judge(&c) == filter.RejectThenSeek {
			m.Hint(&c)
		}
		m.Transform(&c)
		if dropped := !m.Retains(&c) || m.VetoesRow(); traits.CellsOnly && (rejected || dropped) {
			t.Fatalf("%#v claims to look only at cells", f)
		}
		m.Reset()
	}
}

// FuzzFilterText requires a filter, or an error with a position in the text.
func FuzzFilterText(f *testing.F) {
	for _, sample := range ht.ReadTable(f, filterSamples) {
		f.Add(sample["filter_text"])
	}
	f.Add(`RowFilter(=, 'regexstring:(?ix)^(?<a>[\p{L}&&[^a-c]]{1,2}+|\Q.\E)\k<a>(?<!\x{41})\b$')`)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := filter.Parse(text)
		if err == nil {
			runFilter(t, parsed)
		} else if syntax, ok := errors.AsType[*filter.SyntaxError](err); !ok || syntax.Position > utf8.RuneCountInString(text)+1 {
			t.Fatalf("got the error %v", err)
		}
	})
}

// FuzzScanMessage requires a Scan whose filter works and which comes to an end, or an error.
func FuzzScanMessage(f *testing.F) {
	for _, sample := range ht.ReadTable(f, filterSamples) {
		message, err := base64.StdEncoding.DecodeString(sample["scan"])
		ht.Must(f, err)
		f.Add(message)
	}
	// HBase's cases have the classes that the filter language cannot spell.
	seen, className := map[string]bool{}, regexp.MustCompile(`filter\.[A-Za-z]+`)
	for _, c := range ht.ReadTable(f, "../testdata/tables/cases.tsv") {
		message, err := base64.StdEncoding.DecodeString(c["scan"])
		ht.Must(f, err)
		for _, name := range append(className.FindAllString(string(message), -1), c["group"]) {
			if !seen[name] {
				f.Add(message)
			}
			seen[name] = true
		}
	}
	r := tt.NewRoot("VERSIONS", "3")
	cells := slices.Clone(sampleCells)
	for i := range cells {
		cells[i].Family, cells[i].Tags = []byte("f"), nil
	}
	r.Put(r.AddRegion(onlyRegion)+"f/aa", ht.Write(f, cells, hfile.WriterOptions{BlockSize: 150}))
	tb, err := r.Reader(table.Options{}).Table(f.Context(), "t")
	ht.Must(f, err)
	f.Fuzz(func(t *testing.T, message []byte) {
		s, err := scan.Unmarshal(message)
		if err != nil {
			ht.WantError(t, err, "serialized Scan")
			return
		}
		if s.Filter != nil {
			runFilter(t, s.Filter)
		}
		s.Columns, s.FamilyTimeRanges = nil, nil // which name other families
		if scanner, err := tb.Scan(t.Context(), s, table.ScanOptions{Threads: 1}); err == nil {
			if _, count, _ := scanner.Count(); count > int64(len(cells)) {
				t.Errorf("got %d cells of %d", count, len(cells))
			}
			ht.Must(t, scanner.Close())
		}
	})
}

// FuzzScanSettings takes TableInputFormat's settings as lines of KEY=VALUE, without the start of their keys.
func FuzzScanSettings(f *testing.F) {
	f.Add(".row.start=a\\x00\n.row.stop=b\n.columns=f:a g\n.column.family=h, i\n.maxversions=3")
	f.Add(".timerange.start=1\n.timerange.end=2\n.timestamp=5\n.batchsize=1")
	f.Add("=GgFh")
	f.Fuzz(func(t *testing.T, text string) {
		settings := map[string]string{}
		for line := range strings.SplitSeq(text, "\n") {
			key, value, _ := strings.Cut(line, "=")
			settings["hbase.mapreduce.scan"+key] = value
		}
		if _, err := scan.FromSettings(settings); err != nil {
			ht.WantError(t, err, "hbase.mapreduce.scan")
		}
	})
}

// FuzzRegex requires the same verdict from a pattern as it is, and with an empty look-ahead before it, which
// only the backtracking engine takes.
func FuzzRegex(f *testing.F) {
	for _, pattern := range []string{
		`abc`, `(?i)^[a-f&&[^c]]+\d{2,3}?$`, `(?m)^\p{Lu}\w*\b.\Z`, `(?x) a # b`, `(a|b)\1(?<n>\x{e9})\k<n>`, `(?U)\h\R\0101\cA\u00e9\Q.\E`,
		`(?<=a)(?>b*+)(?!c)`, `(?iu-s:é.)\P{IsAlphabetic}[\s\S]`,
	} {
		f.Add(pattern, []byte("Ab12 é\nabc"))
	}
	f.Fuzz(func(t *testing.T, pattern string, text []byte) {
		if len(text) > 12 || strings.IndexAny(strings.ReplaceAll(pattern, `\Q\E`, ""), "*+?{") == 0 {
			return // the first could backtrack for seconds, and the second would repeat the look-ahead
		}
		var verdicts []filter.Verdict
		for _, start := range []string{"", "(?=)"} {
			value := filter.Value{Op: filter.Equal, Comparator: filter.Regex{Pattern: start + pattern}}
			if filter.TraitsOf(value).Err != nil {
				return
			}
			verdicts = append(verdicts, value.NewMatcher(false).Judge(&kv.Cell{Value: text}))
		}
		if verdicts[0] != verdicts[1] {
			t.Fatalf("the engines give %v", verdicts)
		}
	})
}
