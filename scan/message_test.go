package scan_test

import (
	"math"
	"reflect"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/scan"
)

func wantScan(t *testing.T, got scan.Scan, err error, want scan.Scan) {
	t.Helper()
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and the error %v, want %+v", got, err, want)
	}
}

func TestScansThatHBaseSerialized(t *testing.T) {
	always := &scan.TimeRange{To: math.MaxInt64}
	for text, want := range map[string]scan.Scan{
		"MgwIABD//////////384/////wdAAbABAMgBAA==\r\n": {TimeRange: always, Versions: scan.AllVersions},
		"GgVyb3c0NyIFcm93MjQyDAgAEP//////////fzgFQAFgA3gBqAEAsAEByAEA": {
			Start: []byte("row47"), ExcludeStart: true, Stop: []byte("row24"), IncludeStop: true, Reverse: true,
			TimeRange: always, Versions: 5, FamilyOffset: 3,
		},
		"CgMKAWEKCQoBYxIAEgJ6eiIFcm93NTAyDgiQoZX/vDEQ+KiV/7wxOAFAAVgBeAGwAQDIAQA": {
			Stop: []byte("row50"), Reverse: true, Columns: map[string][][]byte{"a": nil, "c": {{}, []byte("zz")}},
			TimeRange: &scan.TimeRange{From: 1699999994000, To: 1699999995000}, Versions: 1, FamilyLimit: 1,
		},
		"GgVyb3c2MCIFcm93MjUyDgig8pT/vDEQmMiV/7wxOAFAAXgBmgETCgFiEg4IqJmV/7wxEJnIlf+8MagBALABAMgBAA==": {
			Start: []byte("row60"), ExcludeStart: true, Stop: []byte("row25"), Reverse: true, Versions: 1,
			TimeRange:        &scan.TimeRange{From: 1699999988000, To: 1699999999000},
			FamilyTimeRanges: map[string]scan.TimeRange{"b": {From: 1699999993000, To: 1699999999001}},
		},
	} {
		got, err := scan.ParseBase64(text)
		wantScan(t, got, err, want)
	}
}

func attributeField(name, value string) string {
	return "\x12" + string(rune(4+len(name)+len(value))) + "\x0a" + string(rune(len(name))) + name + "\x12" + string(rune(len(value))) + value
}

func TestDefaultsAndAttributesOfTheMessage(t *testing.T) {
	row := []byte("r")
	for message, want := range map[string]scan.Scan{
		"":                               {},
		"\x48\x05\x88\x01\x64":           {}, // batch and caching
		"\x1a\x01r\x22\x01r":             {Start: row, Stop: row, IncludeStop: true},
		"\x1a\x01r\x22\x01r\xb0\x01\x00": {Start: row, Stop: row},
		"\x32\x02\x08\x07":               {TimeRange: &scan.TimeRange{From: 7, To: math.MaxInt64}},
		"\x58\x00":                       {FamilyOffset: math.MaxInt32},

		attributeField("_raw_", "\xff"):                       {Raw: true},
		attributeField("_raw_", "\x00"):                       {},
		attributeField("hbase.mob.scan.raw", "\xff"):          {RawMOB: true},
		attributeField("empty.value.on.mobcell.miss", "\x01"): {EmptyMissingMOB: true},
		attributeField("scan.attributes.table.name", "t"):     {},
	} {
		got, err := scan.Unmarshal([]byte(message))
		want.Versions = 1
		wantScan(t, got, err, want)
	}
}

func TestBadMessages(t *testing.T) {
	for message, want := range map[string]string{
		"\x1a\x05r":                "damaged",
		"\x18\x01":                 "field 3 has the wrong type",
		"\x38\x00":                 "0 versions",
		"\x32\x04\x08\x02\x10\x01": "from 2 to 1",
		"\xa0\x01\x05":             "read point",
		"\x2a\x05\x0a\x03a.B":      `unknown filter class "a.B"`,

		attributeField("_raw_", "true"):                   "_raw_",
		attributeField("hbase.mob.scan.ref.only", "\xff"): "not supported",
	} {
		_, err := scan.Unmarshal([]byte(message))
		ht.WantError(t, err, "serialized Scan", want)
	}
	for text, want := range map[string]string{" ": "empty", "a*bc": "not Base64"} {
		_, err := scan.ParseBase64(text)
		ht.WantError(t, err, want)
	}
}
