package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func formatValueLines(values ...string) (text string) {
	for i, value := range values {
		text += fmt.Sprintf("r%02d\tf\tq\t1\tPut\t%s\n", i, value)
	}
	return text
}

func TestCSVEscapesOnlyFormulas(t *testing.T) {
	numbers := []string{"-12.50", "+14155550100", "-.5", "-1e-3", "7.25"}
	formulas := []string{"@alice", "=1+1", "-1+1", "-", "+1e", "-1.2.3", "'-1"}
	cells := formatValueLines(slices.Concat(numbers, formulas)...)
	enterRoot(t, cells)
	putFile(t, "schema", []byte("key row text\ncolumn q f:q text\n"))
	readValues := func(csvText string) (values []string) {
		records, err := csv.NewReader(strings.NewReader(csvText)).ReadAll()
		ht.Must(t, err)
		for _, r := range records[1:] {
			values = append(values, r[len(r)-1])
		}
		return values
	}
	const typed = "scan root --snapshot s --format csv --schema schema"
	escaped := runLine(t, typed).want(exitOK, "7 values that a spreadsheet would run", "--csv-formulas verbatim")
	wantText(t, strings.Join(readValues(escaped.stdout), " "), strings.Join(numbers, " ")+" '"+strings.Join(formulas, " '"))
	verbatim := runLine(t, typed+" --csv-formulas verbatim").want(exitOK)
	wantText(t, strings.Join(readValues(verbatim.stdout), " ")+verbatim.stderr, strings.Join(slices.Concat(numbers, formulas), " "))
	if got := readValues(runLine(t, "scan root --snapshot s --format csv").want(exitOK, "7 values").stdout); !slices.Equal(got[:len(numbers)], numbers) {
		t.Errorf("cell records have %q", got)
	}

	// An export directory says what its apostrophes mean.
	for _, form := range []string{"escaped", "verbatim"} {
		runLine(t, typed+" -o "+form+"/ --csv-formulas "+form).want(exitOK)
		for i, input := range []string{form + " --schema schema", form + "/part-00000.csv --row-key row --family f"} {
			out := fmt.Sprint(form, i)
			runLine(t, "import "+input+" --timestamp 1 -o "+out).want(exitOK)
			ht.WantCells(t, ht.BulkCells(ht.ReadBulkDir(t, out, hfile.ReaderOptions{})), ht.ParseCells(t, []byte(cells)))
		}
	}
}

func TestProposedSchemaCoversTheKeyRangeAndTheNewestFiles(t *testing.T) {
	var old strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&old, "r%05d\tf\t%s\t1\tPut\tv\n", i, map[bool]string{true: "amount", false: "amount_v2"}[i < 18_000])
	}
	old.WriteString("r19999\tf\tlast\t1\tPut\tv\n")
	enterTempDir(t, nil)
	saveRoot(t, "root", newRoot(nil,
		writeHFile(t, old.String(), hfile.WriterOptions{}),
		writeHFile(t, "r00500\tf\tamount\t2\tPut\tv\nr07777\tf\tfresh\t2\tPut\tv\nr09000\tf\tamount\t2\tPut\tv\n", hfile.WriterOptions{})))
	putFile(t, "schema", []byte(runLine(t, "schema root --snapshot s --sample-rows 200").want(exitOK).stdout))
	exported := runLine(t, "scan root --snapshot s --schema schema --format csv").want(exitOK)
	header, _, _ := strings.Cut(exported.stdout, "\n")
	wantText(t, fmt.Sprint(header, " ", strings.Count(exported.stdout, "\n"), exported.stderr), "row,amount,amount_v2,fresh,last 20001")
}

func TestStrictSchemaRefusesUnmappedColumns(t *testing.T) {
	enterRoot(t, "a\tf\tq\t1\tPut\tv\nb\tf\tnew name\t1\tPut\tv\n")
	export := func(command string, lines ...string) result {
		putFile(t, "schema", []byte("key row text\ncolumn q f:q text\n"+strings.Join(lines, "\n")))
		return runLine(t, command+" --schema schema --format csv")
	}
	for _, command := range []string{"scan root --snapshot s", "cat root/" + firstStoreFile} {
		wantText(t, export(command).want(exitOK).stdout, "row,q\na,v\n")
		export(command+" -o out.csv", "strict").want(exitFailure, `row "b"`, `"ignore f:new\x20name"`)
		for _, ignore := range []string{`ignore f:new\x20name`, "ignore f"} {
			wantText(t, export(command, "strict", ignore).want(exitOK).stdout, "row,q\na,v\n")
		}
		export(command, "strict", `ignore f:new\x20name`).want(exitOK, "1 rows have none of the schema's columns")
		export(command, "column typo f:qq text").want(exitOK, `no exported row has the schema's column "typo" (f:qq)`)
	}
	export("scan root --snapshot s -o parts/", "strict").want(exitFailure, "neither maps nor ignores", "--force")
	export("scan root --snapshot s", "strict", "ignore g").want(exitFailure, `no family "g"`)
	export("scan root --snapshot s", "ignore f:q").want(exitFailure, "both mapped and ignored")
	for _, name := range []string{"out.csv", "parts/_SUCCESS"} {
		if _, err := os.Stat(name); err == nil {
			t.Errorf("a failed export left %s", name)
		}
	}
}

func TestUnknownOutputExtensionIsRefused(t *testing.T) {
	enterRoot(t, rowLines("a"))
	for _, output := range []string{"x.orc", "x.avro/", "x.csv.bz2", "x.snappy --format csv", "x.parquet --resume"} {
		runLine(t, "scan root --snapshot s -o "+output).want(exitUsage, strings.Trim(filepath.Ext(strings.TrimSuffix(strings.Fields(output)[0], "/")), "/"))
	}
	wantFiles(t, ".", 1)
	for _, output := range []string{"x.dat --format jsonl", "x.csv --format jsonl"} {
		runLine(t, "scan root --snapshot s -o "+output).want(exitOK)
		wantText(t, string(ht.ReadFile(t, strings.Fields(output)[0]))[:8], `{"row":"`)
	}
}

func TestTimeFlagsShareOneParser(t *testing.T) {
	enterRoot(t, "a\tf\tq\t1706659199999\tPut\tv\nb\tf\tq\t1706659200000\tPut\tv\n", "TTL", "1")
	putFile(t, "in.csv", []byte("id,q\nk,v\n"))
	for i, spelling := range []string{"1706659200000", "1706659200s", "2024-01-31", "2024-01-31T01:00:00+01:00", "Jan 31, 2024", "31/01/2024"} {
		wantText(t, runLine(t, "count root --snapshot s --now 1", "--time-range", spelling+",").want(exitOK).stdout, "1\t1\n")
		wantText(t, runLine(t, "count root --snapshot s --now 1", "--time-range", "1970-01-02,"+spelling).want(exitOK).stdout, "1\t1\n")
		wantText(t, runLine(t, "count root --snapshot s", "--now", spelling).want(exitOK).stdout, "2\t2\n")
		putFile(t, "timed.csv", []byte("id,q,at\nk,v,\""+spelling+"\"\n"))
		for j, args := range [][]string{
			{"in.csv", "--row-key=id", "--family=f", "--timestamp", spelling},
			{"timed.csv", "--row-key=id", "--family=f", "--timestamp-column=at"},
			{"timed.csv", "--field=key id text", "--field=column q f:q text", "--field=timestamp at"},
		} {
			out := fmt.Sprintf("out%d-%d", i, j)
			runLine(t, "import -o "+out, args...).want(exitOK)
			wantText(t, imported(t, out), "k/f:q/1706659200000=v ")
		}
	}
	for _, flag := range []string{"--now=1706659200", "--time-range=20240131,", "--now=01/02/2024", "--now=12:30"} {
		runLine(t, "count root --snapshot s "+flag).want(exitUsage, "2024-01-31")
	}
}

func TestSplitCarriesItsScanFlags(t *testing.T) {
	enterRoot(t, "a\tf\tp\t1\tPut\tv\na\tf\tq\t2\tPut\tv\na\tf\tq\t1\tPut\tv\n", "VERSIONS", "2")
	split := runLine(t, "splits root --snapshot s --json --versions 2 -Dhbase.mapreduce.scan.columns=f:q").want(exitOK).stdout
	for _, flags := range []string{"", " --versions 2"} {
		wantText(t, runLine(t, "scan root --snapshot s"+flags, "--split", split).want(exitOK).stdout, "a\tf\tq\t2\tPut\tv\na\tf\tq\t1\tPut\tv\n")
	}
	runLine(t, "scan root --snapshot s --versions 1", "--split", split).want(exitUsage, "planned with")
}

func TestIgnoredScanOptionsAreRefused(t *testing.T) {
	enterRoot(t, rowLines("a"))
	for line, expected := range map[string]string{
		"scan root --snapshot s --columns f:a --columns f:b":              "give the flag once",
		"scan root --snapshot s -Dhbase.mapreduce.scna.row.start=b":       "not a setting",
		"scan root --snapshot s -Dhbase.rootdir=other":                    "contradicts",
		"scan root --snapshot s --exclude-start":                          "needs --start",
		"get root --snapshot s a -Dhbase.mapreduce.scan.row.start=b":      "no effect",
		"diff root --snapshot s --table t -Dhbase.mapreduce.inputtable=t": "no effect",
	} {
		runLine(t, line).want(exitUsage, expected)
	}
}
