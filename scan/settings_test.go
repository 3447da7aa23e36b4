package scan_test

import (
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/scan"
)

// scanOfSettings takes KEY=VALUE;... in which ~ stands for hbase.mapreduce.scan.
func scanOfSettings(text string) (scan.Scan, error) {
	settings := map[string]string{}
	for setting := range strings.SplitSeq(strings.ReplaceAll(text, "~", "hbase.mapreduce.scan"), ";") {
		key, value, _ := strings.Cut(setting, "=")
		settings[key] = value
	}
	return scan.FromSettings(settings)
}

func TestSettings(t *testing.T) {
	for text, want := range map[string]scan.Scan{
		`~.row.start=a\x00\b;~.row.stop=\xFF`:                       {Start: []byte("a\x00\\b"), Stop: []byte{0xFF}},
		"~.row.start=r;~.row.stop=r":                                {Start: []byte("r"), Stop: []byte("r"), IncludeStop: true},
		"~.columns=f:b:é f: g:a g h h:q i:q;~.column.family= i, j":  {Columns: map[string][][]byte{"f": {{}, []byte("b:é")}, "g": nil, "h": {[]byte("q")}, "i": nil, "j": nil}},
		"~.timestamp=5;~.maxversions=3":                             {TimeRange: &scan.TimeRange{From: 5, To: 6}, Versions: 3},
		"~.timestamp=5;~.timerange.start=1;~.timerange.end=2":       {TimeRange: &scan.TimeRange{From: 1, To: 2}},
		"~=GgFy;~.row.start=z;~.timerange.end=2":                    {Start: []byte("r"), Versions: 1},
		"~.cachedrows=9;~.batchsize=1;~.cacheblocks=true":           {},
		"hbase.mapreduce.inputtable=t;mapreduce.job.name=x":         {},
		"hbase.mapreduce.splits.per.region=3":                       {},
		"hbase.TableSnapshotInputFormat.snapshot.name=s":            {},
		"hbase.TableSnapshotInputFormat.row.limit.per.inputsplit=0": {},
	} {
		got, err := scanOfSettings(text)
		wantScan(t, got, err, want)
	}
}

func TestBadSettings(t *testing.T) {
	for text, want := range map[string]string{
		"~.row.end=a":                           "hbase.mapreduce.scan.row.stop",
		"hbase.mapreduce.Scan.columns=f":        "unknown setting",
		"hbase.TableSnapshotInputFormat.name=s": "snapshot.name",
		"~.timerange.start=1":                   "set both",
		"~.timerange.end=1":                     "set both",
		"~.timerange.start=2;~.timerange.end=1": "timerange.end",
		"~.timestamp=9223372036854775807":       "timestamp",
		"~.maxversions=0":                       "from 1 to",
		"~.columns=":                            "no column",
		`~.row.start=a\xab`:                     "escape at byte 2",
		`~.row.stop=\xA`:                        "row.stop",
		"~.row.start=é":                         "UTF-8",
		"~=*":                                   "not Base64",

		"hbase.TableSnapshotInputFormat.row.limit.per.inputsplit=5": "not supported",
	} {
		_, err := scanOfSettings(text)
		ht.WantError(t, err, want)
	}
}
