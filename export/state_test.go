package export_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/filter"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
)

var recordStates = flag.String("record-states", "", "write the states of the current version to the new `file`")

// A customFilter stands for a filter type of the calling program. Its identifiers are in the recorded digests.
type customFilter struct {
	filter.Filter
	labels map[string]int
}

func listComparatorFilters() (filters filter.Or) {
	huge, _ := new(big.Int).SetString("-123456789012345678901234567890", 10)
	for _, c := range []filter.Comparator{
		filter.Binary("b\xFF"), filter.Binary{}, filter.Binary(nil), filter.BinaryPrefix("p"), filter.BinaryComponent{Value: []byte("c"), Offset: 2},
		filter.Long(-7), filter.Long(0), filter.Null{}, filter.Substring("é\xFF"), filter.Regex{Pattern: `a"\d`, IgnoreCase: true, Charset: "US-ASCII"},
		filter.Bit{Value: []byte{1}}, filter.Bit{Value: []byte{1}, Op: filter.BitOr}, filter.Bit{Value: []byte{1}, Op: filter.BitXor},
		filter.BigDecimal{Unscaled: big.NewInt(1250), Scale: 2}, filter.BigDecimal{Unscaled: new(big.Int)}, filter.BigDecimal{Unscaled: huge, Scale: -1},
	} {
		filters = append(filters, filter.Value{Comparator: c})
	}
	for _, op := range []filter.Op{filter.NotEqual, filter.Less, filter.LessOrEqual, filter.Greater, filter.GreaterOrEqual, filter.NoOp} {
		filters = append(filters, filter.Row{Op: op, Comparator: filter.Binary("r")})
	}
	return filters
}

func listBuiltInFilters() filter.And {
	a, b, binary := []byte("a"), []byte("b"), filter.Binary("x")
	return filter.And{
		filter.Skip{Filter: filter.Family{Op: filter.Less, Comparator: binary}}, filter.While{Filter: filter.Qualifier{Comparator: binary}},
		filter.Prefix("row"), filter.InclusiveStop("row9"), filter.Page(3), filter.RandomRow(0.1), filter.KeyOnly{}, filter.KeyOnly{LengthAsValue: true},
		filter.MultiRowRange{{}, {Start: a, Stop: b, ExcludeStart: true, IncludeStop: true}},
		filter.FuzzyRow{{Key: []byte("ab"), Wildcard: []bool{true, false}}}, filter.Timestamps{Times: []int64{0, 5}, Seek: true},
		filter.ColumnPrefix("a"), filter.MultipleColumnPrefix{a, b}, filter.ColumnRange{Min: a, Max: b, ExcludeMin: true, IncludeMax: true},
		filter.ColumnPagination{Limit: 2, Offset: 1}, filter.ColumnPagination{Limit: 2, From: []byte{}}, filter.ColumnCountGet(4),
		filter.FirstKeyOnly{}, filter.FirstKeyValueMatchingQualifiers{a}, filter.ColumnValue{Family: a, Qualifier: b, Op: filter.Less, Comparator: binary},
		filter.SingleColumnValue{Family: a, Qualifier: b, Op: filter.Less, Comparator: binary, FilterIfMissing: true, AnyVersion: true, Exclude: true},
		filter.DependentColumn{Family: a, Qualifier: b}, filter.DependentColumn{Family: a, Drop: true, Op: filter.Less, Comparator: binary},
		filter.Or{}, filter.And(nil),
	}
}

func formatSchemaOfEveryType() string {
	names := strings.Fields("text text(8) binary binary(3) boolean decimal decimal(10) decimal(10,2) byte short int long float double time")
	for name := range strings.FieldsSeq("varchar varchar(5) char(4) varbinary varbinary(2) binary(6) boolean decimal decimal(9,3) tinyint smallint integer bigint " +
		"float double date time timestamp timestamp(3) timestamp(6) unsigned_tinyint unsigned_smallint unsigned_int unsigned_long unsigned_float " +
		"unsigned_double unsigned_date unsigned_time unsigned_timestamp unsigned_timestamp(6)") {
		names = append(names, "phoenix_"+name)
	}
	lines := []string{"salt", "key shop text until=|", "key number int desc", "timestamp changed"}
	for i, name := range names {
		lines = append(lines, fmt.Sprintf("column c%d a:q%[1]d %s", i, name))
	}
	for _, dates := range []string{"dmy", "mdy", "ms", "s"} {
		lines = append(lines, fmt.Sprintf("column %s b:%[1]s time dates=%[1]s", dates))
	}
	return strings.Join(lines, ";")
}

// listRecordedJobs returns jobs that between them set every value behind the digests. Each differs from all others.
func listRecordedJobs(t *testing.T) map[string]job {
	jobs := map[string]job{}
	add := func(name, snapshot string, format export.Format, schemaText string, change func(*job)) {
		j := job{dir: t.TempDir(), table: openSnapshot(t, hbaseRoot, snapshot+"-snap")}
		j.Format = format
		if schemaText != "" {
			j.Schema = parseSchema(t, schemaText)
		}
		change(&j)
		jobs[name] = j
	}
	unchanged := func(*job) {}
	for _, snapshot := range []string{"plain", "split", "tracker", "bulk", "deletes", "mob", "newversions", "ttl"} {
		add("snapshot "+snapshot, snapshot, export.Parquet, "", unchanged)
	}
	for name, s := range map[string]scan.Scan{
		"rows":        {Start: []byte("row2"), Stop: []byte("row1"), ExcludeStart: true, IncludeStop: true, Reverse: true},
		"columns":     {Columns: map[string][][]byte{"a": nil, "b": {{}, []byte("\xFF")}}, FamilyOffset: 1, FamilyLimit: 2},
		"times":       {TimeRange: &scan.TimeRange{To: 9}, FamilyTimeRanges: map[string]scan.TimeRange{"a": {From: 1, To: 2}, "b": {}}, Now: time.UnixMilli(5)},
		"flags":       {Versions: 3, Raw: true, RawMOB: true, EmptyMissingMOB: true, IgnoreVisibility: true},
		"comparators": {Filter: listComparatorFilters()},
		"filters":     {Filter: listBuiltInFilters()},
		"custom":      {Filter: filter.And{&customFilter{filter.Page(1), map[string]int{"x": 1, "y": 2}}}},
		"parsed": {Filter: parseFilter(t, "PrefixFilter('') OR ColumnRangeFilter('',true,'b',false) AND SKIP ValueFilter(=,'binary:') OR "+
			"SingleColumnValueFilter('a','',=,'regexstringnocase:é') OR MultipleColumnPrefixFilter('a','') OR TimestampsFilter(1) OR RowFilter(=,'substring:É')")},
	} {
		add("scan "+name, "plain", export.JSONL, "", func(j *job) { j.scan = s })
	}
	add("meta", "plain", export.Arrow, "", func(j *job) { j.Meta, j.Scan.SplitSize = true, 1<<20 })
	add("every type", "plain", export.CSV, formatSchemaOfEveryType(), func(j *job) { j.BadValue = func(error) {} })
	add("phoenix", "plain", export.CSV, "phoenix 1;salt 8;key k phoenix_varchar;column c a:#11 phoenix_date", unchanged)
	add("selection", "plain", export.Arrow, "key k text;column c a:c text", func(j *job) { j.Select, j.Microseconds = []string{"c"}, true })
	return jobs
}

func (j *job) open(t *testing.T) error {
	folder, err := export.OpenFolder(t.Context(), storage.LocalPath(j.dir), j.table, j.scan, j.FolderOptions)
	if err != nil {
		return err
	}
	return folder.Close()
}

func TestRecordStates(t *testing.T) {
	if *recordStates == "" {
		t.Skip("-record-states names no file")
	}
	states := map[string]json.RawMessage{}
	for name, j := range listRecordedJobs(t) {
		ht.Must(t, j.open(t))
		states[name] = ht.ReadFile(t, filepath.Join(j.dir, "_export"))
	}
	text, err := json.Marshal(states)
	ht.Must(t, err)
	ht.Must(t, os.WriteFile(*recordStates, []byte(strings.ReplaceAll(string(text), `},"`, "},\n\"")+"\n"), 0o666))
}

func TestStoredStateResumesOnlyItsOwnJob(t *testing.T) {
	jobs := listRecordedJobs(t)
	for _, version := range []string{"version1", "version2"} {
		var states map[string]json.RawMessage
		ht.Must(t, json.Unmarshal(ht.ReadFile(t, "../testdata/export/states/"+version+".json"), &states))
		if names := slices.Sorted(maps.Keys(states)); !slices.Equal(names, slices.Sorted(maps.Keys(jobs))) {
			t.Fatalf("%s has states for %q, expected one for each job", version, names)
		}
		for stateName, state := range states {
			dir := t.TempDir()
			ht.Must(t, os.WriteFile(filepath.Join(dir, "_export"), state, 0o666))
			for jobName, j := range jobs {
				j.dir, j.Resume = dir, true
				err := j.open(t)
				if jobName == stateName && err != nil || jobName != stateName && !errors.Is(err, export.ErrChanged) {
					t.Errorf("%s: resuming %q as %q: got %v", version, stateName, jobName, err)
				}
			}
		}
	}
}
