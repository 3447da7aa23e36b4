package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/recordio/jsonl"
	"github.com/gohfile/go-hfile/internal/recordio/parquet"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

const recordFiles = "../../testdata/records/"

// An importCase imports files, and expects either cells or a refusal.
type importCase struct {
	files       map[string]string
	args, cells string
	refusal     []string
}

func (c importCase) check(t *testing.T) {
	t.Helper()
	enterTempDir(t, c.files)
	before := readTree(t)
	args := strings.Fields("import -o out " + c.args)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "~", " ")
	}
	r := runWith(t, "", args...)
	if c.refusal == nil {
		r.want(exitOK)
		wantText(t, imported(t, "out"), c.cells)
		return
	}
	r.want(max(r.status, exitFailure), c.refusal...)
	if after := readTree(t); !maps.Equal(before, after) {
		t.Errorf("%s left the files %q", c.args, slices.Sorted(maps.Keys(after)))
	}
}

func checkImports(t *testing.T, files map[string]string, cases ...importCase) {
	t.Helper()
	for _, c := range cases {
		c.files = files
		t.Run(c.args, c.check)
	}
}

const (
	asText  = " --row-key id --family f --timestamp 5"
	asTyped = " --field key~id~text --field column~a~f:a~text --timestamp 5"
)

func TestImportLeadingApostrophe(t *testing.T) {
	ambiguous := []string{"in.csv:3", "--csv-formulas escaped", "--csv-formulas verbatim"}
	checkImports(t, map[string]string{"in.csv": "id,a\n-1,first\n'-1,'tis\n", "in.tsv": "id\ta\n'-1\tx\n", "other.csv": "id,a,b\n1,x,'=1\n"},
		importCase{args: "in.csv" + asTyped, refusal: ambiguous},
		importCase{args: "in.csv --skip-bad-lines" + asText, refusal: ambiguous},
		importCase{args: "in.csv --csv-formulas verbatim" + asTyped, cells: "'-1/f:a/5='tis -1/f:a/5=first "},
		importCase{args: "in.csv --csv-formulas escaped" + asText, cells: "-1/f:a/5='tis "},
		importCase{args: "in.tsv" + asTyped, cells: "'-1/f:a/5=x "},
		importCase{args: "other.csv --ignore-columns b" + asText, cells: "1/f:a/5=x "},
	)
}

func TestImportAmbiguousTimestamps(t *testing.T) {
	const text, typed = " --row-key id --family f --timestamp-column at", " --field key~id~text --field column~a~f:a~text --field timestamp~at"
	ambiguous := []string{"seconds, milliseconds or a date", "--dates s"}
	checkImports(t, map[string]string{
		"s.csv": "id,a,at\n1,x,1706659200\n", "day.jsonl": `{"id":1,"a":"x","at":20240131}`,
		"cells.csv": "row,family,qualifier,timestamp,value\n1,f,a,1706659200,x\n", "in.tsv": "1\tx\t1706659200\n",
	},
		importCase{args: "s.csv" + text, refusal: ambiguous}, importCase{args: "s.csv --skip-bad-lines" + typed, refusal: ambiguous},
		importCase{args: "day.jsonl" + text, refusal: ambiguous}, importCase{args: "in.tsv --columns HBASE_ROW_KEY,f:a,HBASE_TS_KEY", refusal: ambiguous},
		importCase{args: "s.csv --dates s" + text, cells: "1/f:a/1706659200000=x "},
		importCase{args: "s.csv --dates ms" + typed, cells: "1/f:a/1706659200=x "},
		importCase{args: "day.jsonl --dates ymd" + typed, cells: "1/f:a/1706659200000=x "},
		importCase{args: "cells.csv", cells: "1/f:a/1706659200=x "},
		importCase{args: "-Dimporttsv.columns=HBASE_ROW_KEY,f:a,HBASE_TS_KEY --regions 1 t in.tsv", cells: "1/f:a/1706659200=x "},
	)
}

func TestImportRestampsCells(t *testing.T) {
	const header, restamp = "row,family,qualifier,timestamp,type,value\n", " --timestamp 5000 --ignore-columns timestamp"
	checkImports(t, map[string]string{
		"one.csv": header + "r,f,q,1000,Put,v\n", "one.cells": "r\tf\tq\t1000\tPut\tv\n", "typed.csv": "id,a,at\nr,v,1000\n",
		"versions.csv": header + "r,f,q,2,Put,new\nr,f,q,1,Put,old\n", "raw.csv": header + "r,f,q,2,Put,new\nr,f,q,1,DeleteColumn,\n",
	},
		importCase{args: "one.csv" + restamp, cells: "r/f:q/5000=v "}, importCase{args: "one.cells" + restamp, cells: "r/f:q/5000=v "},
		importCase{args: "one.csv --timestamp 0 --ignore-columns timestamp", cells: "r/f:q/0=v "},
		importCase{args: "typed.csv --field timestamp~at --ignore-columns at" + asTyped, cells: "r/f:a/5=v "},
		importCase{args: "one.csv --timestamp 5000", refusal: []string{"--timestamp has no effect", "--ignore-columns"}},
		importCase{args: "versions.csv" + restamp, refusal: []string{"which is newer"}},
		importCase{args: "raw.csv" + restamp, refusal: []string{"which is newer"}},
		importCase{args: "one.csv --ignore-columns value", refusal: []string{"cannot be ignored"}},
	)
}

func TestImportRefusesUnmatchedNames(t *testing.T) {
	checkImports(t, map[string]string{"in.jsonl": `{"id":"1","a":"x","SSN":"078","ttl_ms":255}`, "in.csv": "id,a\n1,x\n"},
		importCase{args: "in.jsonl --ignore-columns ssn --skip-bad-lines" + asText, refusal: []string{`"SSN", not "ssn"`, "--lowercase-header"}},
		importCase{args: "in.jsonl --ttl-column ttl" + asText, refusal: []string{`no input has the column "ttl"`}},
		importCase{args: "in.jsonl --ignore-columns ssn,ttl_ms --lowercase-header" + asText, cells: "1/f:a/5=x "},
		importCase{args: "in.jsonl --ignore-columns ssn,TTL_MS" + asTyped, cells: "1/f:a/5=x "},
		importCase{args: "in.jsonl --ignore-columns ssn,ttl_ms,typo" + asTyped, refusal: []string{`no input has the column "typo"`}},
		importCase{args: "in.csv --ignore-columns typo" + asTyped, refusal: []string{`no input has the column "typo"`}},
		importCase{args: "in.csv in.jsonl --ignore-columns ssn,ttl_ms" + asTyped, cells: "1/f:a/5=x "},
	)
}

func TestImportCompositeKeysNeverMerge(t *testing.T) {
	const flags = " --row-key u,d --family f --timestamp 5"
	checkImports(t, map[string]string{"both.csv": "u,d,a\n1,23,x\n12,3,y\n", "one.csv": "u,d,a\n1,23,x\n12,34,y\n", "null.jsonl": `{"u":1,"d":null,"a":2}`},
		importCase{args: "both.csv --key-separator=" + flags, refusal: []string{"parts 1 and 2", "same row key"}},
		importCase{args: "one.csv --key-separator=" + flags, cells: "123/f:a/5=x 1234/f:a/5=y "},
		importCase{args: "null.jsonl" + flags, refusal: []string{"part 2 of the row key has no value"}},
	)
}

func TestImportHadoopCodecs(t *testing.T) {
	files := map[string]string{}
	var cases []importCase
	for _, extension := range []string{"snappy", "lz4", "deflate", "bz2"} {
		content := string(ht.ReadFile(t, recordFiles+"lines."+extension))
		files["part."+extension], files["cut."+extension] = content, content[:len(content)-9]
		const cells = "p1/f:a/5=amber p2/f:a/5=birch p3/f:a/5=cedar "
		cases = append(cases,
			importCase{args: "part." + extension + " --columns HBASE_ROW_KEY,f:a --timestamp 5", cells: cells},
			importCase{args: "-Dimporttsv.columns=HBASE_ROW_KEY,f:a -Dimporttsv.timestamp=5 --regions 1 t part." + extension, cells: cells},
			importCase{args: "cut." + extension + " --columns HBASE_ROW_KEY,f:a --skip-bad-lines", refusal: []string{"cut short"}},
		)
	}
	checkImports(t, files, cases...)
}

func TestImportPartitionDirectories(t *testing.T) {
	records := [][]string{{"id", "a"}, {"1", "x"}}
	for format, content := range map[string]string{
		"csv": "id,a\n1,x\n", "jsonl": formatRecords(t, records, jsonl.NewWriter), "parquet": formatRecords(t, records, parquet.NewWriter),
	} {
		file := "/part-0." + format
		files := map[string]string{"in/day=a%2Fb" + file: content, "in/day=c" + file: content, "null/day=__HIVE_DEFAULT_PARTITION__" + file: content}
		const byDay, both = " --row-key id,day --family f --timestamp 5", "1|a/b/f:a/5=x 1|c/f:a/5=x "
		checkImports(t, files,
			importCase{args: "in" + byDay, cells: both}, importCase{args: "in/*/*" + byDay, cells: both},
			importCase{args: "in/day=a%2Fb" + file + " in/day=c" + file + asText, cells: "1/f:a/5=x 1/f:day/5=c "},
			importCase{args: "in --field column~day~f:d~text" + asTyped, cells: "1/f:a/5=x 1/f:d/5=c "},
			importCase{args: "in" + asTyped, refusal: []string{`"day" is not in the schema`}},
			importCase{args: "in --ignore-columns day" + asTyped, cells: "1/f:a/5=x "},
			importCase{args: "in/day=c" + asTyped, cells: "1/f:a/5=x "},
			importCase{args: "in/day=c" + byDay, cells: "1|c/f:a/5=x "},
			importCase{args: "null" + asText, cells: "1/f:a/5=x "},
		)
	}
	checkImports(t, map[string]string{"hive/y=1/m=2/000000_0": "k\x01\\N\x01\n", "both/a=dir/x.csv": "id,a\n1,file\n"},
		importCase{args: `hive --separator \x01 --null \N --columns HBASE_ROW_KEY,f:a,f:b,f:y,- --timestamp 5`, cells: "k/f:b/5= k/f:y/5=1 "},
		importCase{args: `hive --separator \x01 --columns HBASE_ROW_KEY,f:a,f:b`, refusal: []string{"2 from its partition directories"}},
		importCase{args: `hive --separator \x01 --null \N --header=false --field key~id~text --field column~y~f:y~text --field column~a~f:a~text ` +
			`--field column~b~f:b~text --ignore-columns m --timestamp 5`, cells: "k/f:b/5= k/f:y/5=1 "},
		importCase{args: "both" + asText, cells: "1/f:a/5=file "},
	)
}

func TestImportNullsAndHeaderlessCSV(t *testing.T) {
	checkImports(t, map[string]string{"null.csv": "id,a\n1,\\N\n2,\"\\N\"\n3,\n", "bare.csv": "north,12\nsouth,34\n"},
		importCase{args: `null.csv --null \N` + asText, cells: `2/f:a/5=\N 3/f:a/5= `},
		importCase{args: `null.csv --null \N` + asTyped, cells: `2/f:a/5=\N 3/f:a/5= `},
		importCase{args: "bare.csv --header=false --timestamp 5 --field key~k~text --field column~n~f:n~byte", cells: "north/f:n/5=\x0C south/f:n/5=\x22 "},
	)
}

func TestImportReadsCellsText(t *testing.T) {
	const cells = "a\tf\t\t7\tDeleteFamily\t\t0\t\na\tf\tq\\x00\t9\tPut\t'=\"\t0\t70:01\nb\tf\tq\t1706659200\tPut\t\t0\t\n"
	enterRoot(t, cells)
	for i, output := range []string{"x.tsv", "x.cells", "x", "parts/"} {
		runLine(t, "scan root --snapshot s --raw --meta -o "+output).want(exitOK)
		out := fmt.Sprint("out", i)
		runLine(t, "import "+output+" -o "+out).want(exitOK)
		ht.WantCells(t, ht.BulkCells(ht.ReadBulkDir(t, out, hfile.ReaderOptions{})), ht.ParseCells(t, []byte(cells)))
	}
	runLine(t, "import x.cells --dry-run --row-key id").want(exitFailure, "cells text")
}

func TestImportFormatDetection(t *testing.T) {
	const flags = " --columns HBASE_ROW_KEY,f:a --timestamp 5"
	checkImports(t, map[string]string{
		"arrowlike": "\xFF\xFF\xFF\xFF\tx\n", "orchid": "ORCHID\tx\n", "000000_0": "ORC\x11\x00\x00\x0A\x06\x12\x04", "x.avro": "k\tv\n", "seq": "SEQ\x06k\tv\n",
	},
		importCase{args: "arrowlike --format tsv" + flags, cells: "\xFF\xFF\xFF\xFF/f:a/5=x "},
		importCase{args: "orchid" + flags, cells: "ORCHID/f:a/5=x "},
		importCase{args: "000000_0" + flags, refusal: []string{"the file is ORC"}},
		importCase{args: "000000_0 --format tsv --skip-bad-lines" + flags, refusal: []string{"the file is ORC"}},
		importCase{args: "x.avro" + flags, refusal: []string{"the file is Avro"}},
		importCase{args: "-Dimporttsv.columns=HBASE_ROW_KEY,f:a --regions 1 t seq", refusal: []string{"sequence file"}},
	)
}

func TestImportStrayQuote(t *testing.T) {
	formatLines := func(special map[int]string) string {
		text := "id,a,n\n"
		for i := range 1000 {
			text += fmt.Sprintf("%d,%s,%[1]d\n", i, cmp.Or(special[i], "x"))
		}
		return text
	}
	stray := []string{":12: a stray quote"}
	checkImports(t, map[string]string{
		"malformed.csv": formatLines(map[int]string{10: `"Big sale`, 900: `"Smith, J"`}),
		"adjacent.csv":  formatLines(map[int]string{10: `"Big sale`, 11: `"Smith, J"`}),
		"balanced.csv":  formatLines(map[int]string{10: `"Big sale`, 900: `12"`}),
		"uneven.csv":    formatLines(map[int]string{10: `"Big sale`, 900: `12",extra`}),
		"title.csv":     "\"Report\nid,a\n1,12\"\n",
		"meant.csv":     "id,a\n1,\"x\ny,z\nw\"\n",
	},
		importCase{args: "malformed.csv --skip-bad-lines --multiline" + asText, refusal: stray},
		importCase{args: "adjacent.csv --skip-bad-lines" + asText, refusal: stray},
		importCase{args: "balanced.csv" + asText, refusal: append(stray, "--multiline")},
		importCase{args: "uneven.csv --skip-bad-lines" + asText, refusal: stray},
		importCase{args: "title.csv --skip-lines 1" + asText, refusal: []string{"stray quote"}},
		importCase{args: "meant.csv --multiline" + asText, cells: "1/f:a/5=x\ny,z\nw "},
	)
	enterTempDir(t, map[string]string{"in.csv": formatLines(map[int]string{10: `"Big" sale`})})
	runLine(t, "import in.csv -o out --skip-bad-lines"+asText).want(exitOK, "read 999 records")
	wantText(t, string(ht.ReadFile(t, "out.rejects")), "10,\"Big\" sale,10\n")
}

// The expected values are those that Spark and pyarrow read from the files.
func TestImportParquetCalendarsAndFloat16(t *testing.T) {
	var times string
	for _, day := range strings.Fields("0001-01-01 0200-02-28 1000-01-01 1500-03-01 1582-10-04 1582-10-15 1899-12-31 2024-01-31") {
		times += fmt.Sprintf("%s/f:day/5=%[1]s %[1]s/f:instant/5=%[1]sT12:30:05.25Z ", day)
	}
	files := map[string]string{}
	for _, name := range []string{"legacy-int96", "legacy-micros", "legacy-zoned", "corrected", "float16"} {
		files[name] = string(ht.ReadFile(t, recordFiles+name+".parquet"))
	}
	checkImports(t, files,
		importCase{args: "legacy-int96" + asText, cells: times}, importCase{args: "legacy-micros" + asText, cells: times}, importCase{args: "corrected" + asText, cells: times},
		importCase{args: "legacy-zoned" + asText, refusal: []string{`"instant"`, "time zone"}},
		importCase{args: "legacy-zoned --ignore-columns instant" + asText, cells: regexp.MustCompile(`\S+instant\S+ `).ReplaceAllString(times, "")},
		importCase{args: "float16 --ignore-columns nested" + asText,
			cells: "0/f:half/5=1 1/f:half/5=-2.5 2/f:half/5=65504 3/f:half/5=5.9604645e-08 4/f:half/5=-0 5/f:half/5=Infinity 6/f:half/5=NaN "},
	)
}

func TestImportRefusesIncompleteDirectories(t *testing.T) {
	enterRoot(t, formatValueLines(slices.Repeat([]string{strings.Repeat("v", 500)}, 20)...))
	runLine(t, "scan root --snapshot s --format parquet --split-size 2K -o export/").want(exitOK)
	ht.Must(t, os.Remove("export/part-00001.parquet"))
	runLine(t, "import export -o out").want(exitFailure, "incomplete", "of the export's")
	ht.Must(t, os.Remove("export/_SUCCESS"))
	for _, input := range []string{"export", "export/*.parquet", "export/part-00000.parquet export/part-00002.parquet"} {
		runLine(t, "import "+input+" -o out").want(exitFailure, "without _SUCCESS")
	}
	checkImports(t, map[string]string{"job/_temporary/0/x": "", "job/a.csv": "id,a\n1,x\n", "delta/_delta_log/0.json": "", "delta/a.csv": "id,a\n1,x\n"},
		importCase{args: "job" + asText, refusal: []string{"_temporary"}},
		importCase{args: "delta" + asText, refusal: []string{"Delta Lake"}},
	)
	enterTempDir(t, map[string]string{"in/a.csv": "id,a\n1,x\n", "in/_b.csv": "id,a\n2,y\n", "in/.a.csv.crc": "crc"})
	runLine(t, "import in --dry-run"+asText).want(exitOK, "1 files whose names start with _ or . were not read", "_b.csv")
}
