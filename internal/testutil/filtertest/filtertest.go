// Package filtertest holds filters to what HBase recorded, for the tests here and those in interop/.
package filtertest

import (
	"encoding/base64"
	"encoding/hex"
	"reflect"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/filter"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
)

// CheckComparisons requires HBase's verdicts, from a file that the harness's Comparisons wrote. A few
// of its random patterns may be refused as not supported.
func CheckComparisons(t *testing.T, path string) {
	records, refused := ht.ReadTable(t, path), 0
	for _, record := range records {
		message, err := base64.StdEncoding.DecodeString(record["filter"])
		ht.Must(t, err)
		f, err := filter.Unmarshal(message)
		if err != nil {
			if refused++; !strings.Contains(err.Error(), "not supported") || refused > len(records)/20 {
				t.Error(err)
			}
			continue
		}
		m := f.NewMatcher(false)
		for i, text := range strings.Split(record["values"], ",") {
			value, err := hex.DecodeString(text)
			ht.Must(t, err)
			got, want := m.Judge(&kv.Cell{Value: value}).Accepts(), record["verdicts"][i] == '1'
			if err := m.(filter.Failer).Err(); got != want || err != nil {
				t.Errorf("%#v on %+q: got %v and the error %v, want %v", f, value, got, err, want)
				break
			}
		}
	}
}

// CheckSpellings requires each filter_text of a table of cases to parse to the filter in its scan.
func CheckSpellings(t *testing.T, path string) {
	for _, record := range ht.ReadTable(t, path) {
		s, err := scan.ParseBase64(record["scan"])
		ht.Must(t, err)
		if record["filter_text"] == "" {
			continue
		}
		f, err := filter.Parse(record["filter_text"])
		ht.Must(t, err)
		if got, want := canonical(f), canonical(s.Filter); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %#v\nwant %#v", record["filter_text"], got, want)
		}
	}
}

// canonical turns the times of a filter into a set, as HBase does.
func canonical(f filter.Filter) any {
	var parts []any
	switch f := f.(type) {
	case filter.Timestamps:
		times := map[int64]bool{}
		for _, at := range f.Times {
			times[at] = true
		}
		parts = []any{f.Seek, times}
	case filter.And:
		parts = canonicalAll(f...)
	case filter.Or:
		parts = canonicalAll(f...)
	case filter.Skip:
		parts = canonicalAll(f.Filter)
	case filter.While:
		parts = canonicalAll(f.Filter)
	default:
		return f
	}
	return append(parts, reflect.TypeOf(f).Name())
}

func canonicalAll(filters ...filter.Filter) (parts []any) {
	for _, f := range filters {
		parts = append(parts, canonical(f))
	}
	return parts
}
