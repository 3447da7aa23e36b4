package main

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
)

// listInvocations returns a command line for each mode of each subcommand: each kind of source, output, input
// format and record shape.
func listInvocations() []string {
	const snapshot, table, fixed = " root --snapshot s", " root --table t", " --create-time 1"
	invocations := []string{
		"ls root",
		"scan" + snapshot, "scan" + table, "scan" + table + " --schema schema -o out/x.csv", "scan" + snapshot + " --format csv -o out/parts/ --now 5000",
		"schema" + table, "schema" + snapshot, "splits" + table + " --json", "splits" + snapshot,
		"cat first", "cat first --schema schema -o out/x.csv",
		"count first", "count" + snapshot, "count" + table,
		"get first r05", "get" + snapshot + " r05 r20 r22", "get" + table + " r05 r20 r22",
		"diff first second", "diff" + snapshot + " --table t",
		"inspect first", "inspect" + snapshot, "inspect" + table,
		"verify first", "verify load", "verify" + snapshot, "verify" + table,
		"tune first" + quickTuning, "tune" + snapshot + quickTuning, "tune" + table + quickTuning,
		"write cells -o out/file" + fixed, "salvage first -o out/file" + fixed, "rewrite first second -o out/file" + fixed,
		"rewrite" + snapshot + " -o out/load" + fixed, "rewrite" + table + " -o out/load" + fixed,
		"print -f first -m",
		"import cells.cells -o out/load" + fixed,
	}
	for _, format := range []string{"csv", "tsv", "jsonl", "arrow", "parquet"} {
		invocations = append(invocations, "import cells."+format+" -o out/load"+fixed)
		shapes := []string{"--row-key id --family f", "--schema schema", "--columns HBASE_ROW_KEY,f:a,f:b"}
		if format == "jsonl" { // whose members have no positions
			shapes = shapes[:2]
		} else if strings.HasSuffix(format, "sv") {
			shapes[2] += " --header"
		}
		for _, shape := range shapes {
			invocations = append(invocations, "import rows."+format+" -o out/load --timestamp 5 "+shape+fixed)
		}
	}
	return invocations
}

const quickTuning = " --json --codecs none --block-sizes 1K --budget 1ms"

// An optionSample is one way to give an option.
type optionSample struct {
	value   string // "" for a switch
	with    string // other options that it needs; both runs get them
	without string // a pattern for options that both runs drop
	variant string // of the fixture
	rerun   bool   // both runs find the output of an earlier one
}

// optionSamples are by "SUBCOMMAND NAME", or else by NAME.
var optionSamples = map[string]optionSample{
	"threads": {value: "1"}, "key-file": {value: "key", variant: "encrypted"}, "zstd-dictionary": {value: "dictionary", variant: "dictionary"},
	"write zstd-dictionary": {value: "dictionary", with: "--compression zstd"}, "import zstd-dictionary": {value: "dictionary", with: "--compression zstd"},
	"snapshot": {value: "s", without: "--snapshot s"}, "table": {value: "t", without: "--table t"},
	"ignore-wals": {variant: "cluster"}, "max-manifest-size": {value: "1"},

	"start": {value: "r03"}, "stop": {value: "r03"}, "exclude-start": {with: "--start r01"}, "include-stop": {with: "--stop r01"}, "prefix": {value: "r0"},
	"reverse": {}, "limit": {value: "1"}, "split-size": {value: "200", with: "--metrics"}, "splits split-size": {value: "200"}, "diff split-size": {value: "200"},
	"columns": {value: "f:b"}, "time-range": {value: "15,25"}, "versions": {value: "all"}, "raw": {with: "--versions all"}, "filter": {value: "QualifierFilter(=,'binary:b')"},
	"now": {value: "100"}, "raw-mob": {variant: "mob"}, "ignore-visibility": {variant: "labelled"}, "metrics": {},
	"scan": {value: "CgYKAWYSAWI="}, "define": {value: "hbase.mapreduce.scan.columns=f:b"}, // both select f:b
	"splits columns": {value: "g", variant: "families"}, "splits reverse": {with: "--split-size 200"},
	"splits scan": {value: "GgNyMDM="}, "splits define": {value: "hbase.mapreduce.scan.row.start=r03"}, // both start at r03
	"resume": {rerun: true}, "resume-after": {value: "r03"}, "split": {value: "$SPLIT"}, "sample-rows": {value: "1"}, "rows-from": {value: "rows"},

	"output": {value: "out/other"}, "force": {rerun: true}, "inspect force": {with: "--html out/page", rerun: true}, "tune force": {with: "--html out/page", rerun: true},
	"format": {value: "jsonl"}, "meta": {}, "schema": {value: "other.schema"}, "field": {value: "key id text", without: "--schema schema"},
	"bad-values-as-null": {with: "--schema int.schema"}, "csv-formulas": {value: "verbatim"},
	"json": {without: "--json"}, "html": {value: "out/page"}, "blocks": {}, "stats": {},
	"splits": {value: "splits"}, "max-files": {value: "2"}, "verify family": {value: "g"}, "tune family": {value: "g"},
	"aim": {value: "lookups"}, "budget": {value: "1ns", with: "--codecs gz,snappy,lz4 --block-sizes 2K --budget 500ms"},
	"sample": {value: "100", variant: "large"}, "codecs": {value: "snappy"}, "block-sizes": {value: "2K"},

	"compression": {value: "gz"}, "zstd": {value: "framed", with: "--compression zstd"}, "encoding": {value: "diff"}, "block-size": {value: "50"},
	"bloom": {value: "rowcol"}, "bloom-prefix": {value: "2", with: "--bloom rowprefix_fixed_length --bloom-prefix 1"}, "checksum": {value: "crc32"},
	"compress-tags": {with: "--encoding diff --compress-tags=false"}, "key-hash": {value: "SHA-256", with: "--key-file key"}, "create-time": {value: "2"},
	"decrypt": {with: "--key-file key", variant: "encrypted"}, "sequence-id": {value: "9"}, "major-compacted": {}, "sort": {variant: "unsorted"}, "order": {value: "meta"},

	"splits-from": {value: "root", with: "--table t", variant: "families"}, "rewrite splits-from": {value: "root", with: "--target-table t"},
	"import table": {value: "other"}, "import snapshot": {value: "s", with: "--splits-from root"},
	"target-table": {value: "other"}, "target-snapshot": {value: "s", with: "--splits-from root"},
	"regions": {value: "2"}, "split-algorithm": {value: "hex", with: "--regions 2"},
	"first-row": {value: "10", with: "--regions 2 --split-algorithm hex"}, "last-row": {value: "10", with: "--regions 2 --split-algorithm hex"},
	"max-file-size": {value: "100"}, "exclude-from-minor-compaction": {}, "save-splits": {value: "out/splits"}, "save-partitions": {value: "out/splits"},
	"file-mode": {value: "640"}, "dry-run": {}, "drop-deleted-cells": {variant: "deleted"},
	"memory": {value: "64K", variant: "large"}, "temp-dir": {value: "missing", with: "--memory 64K", variant: "large"},

	"import columns": {value: "HBASE_ROW_KEY,f:x,f:y"}, "row-key": {value: "b"}, "import family": {value: "g"},
	"timestamp-column": {value: "b", without: "--timestamp 5"}, "ttl-column": {value: "b"}, "ignore-columns": {value: "b"},
	"ignore-other-columns": {variant: "extra"}, "lowercase-header": {variant: "capitals"}, "key-separator": {value: "-", with: "--row-key b"},
	"timestamp": {value: "6"}, "dates": {value: "s"}, "import format": {value: "csv"}, "separator": {value: ";"}, "header": {value: "false"},
	"import schema": {value: "int.schema", with: "--ignore-other-columns"}, "import field": {value: "key id text\ncolumn a f:x text", with: "--ignore-other-columns", without: "--schema schema"},
	"null": {value: "NULL"}, "import csv-formulas": {value: "escaped", variant: "apostrophe"}, "multiline": {variant: "multiline"},
	"skip-lines": {value: "2"}, "skip-empty": {}, "trim-spaces": {}, "allow-short-lines": {variant: "short"},
	"skip-bad-lines": {variant: "bad"}, "rejects": {value: "out/bad", with: "--skip-bad-lines", variant: "bad"}, "log-bad-lines": {with: "--skip-bad-lines", variant: "bad"},
	"import define": {value: "hfile.compression=gz"},

	"file": {value: "second"}, "region": {value: "t,,1", with: "-Dhbase.rootdir=root"}, "checkrow": {}, "printkey": {}, "printkv": {}, "seekToRow": {value: "r05", with: "-p"},
	"printmeta": {without: "-m"}, "printblocks": {}, "printblockheaders": {}, "details": {}, "verbose": {}, "checkfamily": {with: "second"},
	"checkMobIntegrity": {with: "-v"}, "print define": {value: "hbase.rootdir=root", with: "-r t,,1", without: "-f first"},
}

// unchangedResults lists where an option is obeyed although the result stays the same.
var unchangedResults = []struct{ invocation, option, reason string }{
	{`^import \w+\.csv`, "format", "the extension says the same"},
	{`^import rows\.tsv.*--schema`, "skip-empty", "in typed TSV, an empty field makes no cell in any case"},
	{`--snapshot`, "ignore-wals", "a snapshot is always read without logs"},
	{`^count`, "reverse", "without a range or a limit, the direction changes no total"},
	{`^diff root`, "split-size", "it only divides the work"},
	{`^print`, "checkrow", "it warns only of a damaged file, as the printer's own tests show"},
	{`^splits`, "key-file|zstd-dictionary", "only --split-size opens the files"},
	{`^(inspect|print)`, "zstd-dictionary", "only data blocks are compressed with it"},
}

func isUnchangedByDesign(invocation, option string) bool {
	return slices.ContainsFunc(unchangedResults, func(u struct{ invocation, option, reason string }) bool {
		return regexp.MustCompile(u.invocation).MatchString(invocation) && slices.Contains(strings.Split(u.option, "|"), option)
	})
}

// TestEveryOptionTakesEffectOrIsRefused adds each option of each subcommand to each of its invocations.
func TestEveryOptionTakesEffectOrIsRefused(t *testing.T) {
	ht.SkipIfShort(t)
	fixtures := optionFixtures{t.TempDir(), ht.ReadFile(t, hbaseFiles+"zstd.dict")}
	for _, subcommand := range new(app).newRoot().Commands() {
		name := subcommand.Name()
		if subcommand.Hidden || name == "help" || name == "completion" {
			continue
		}
		invocations := slices.DeleteFunc(listInvocations(), func(line string) bool { return !strings.HasPrefix(line, name+" ") })
		if len(invocations) == 0 {
			t.Errorf("%s has no invocation", name)
		}
		subcommand.InheritedFlags() // adds them to Flags
		subcommand.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Name != "help" {
				t.Run(name+" --"+f.Name, func(t *testing.T) { checkOption(t, fixtures, name, f.Name, invocations) })
			}
		})
	}
}

func checkOption(t *testing.T, fixtures optionFixtures, subcommand, option string, invocations []string) {
	sample, found := optionSamples[subcommand+" "+option]
	if !found {
		if sample, found = optionSamples[option]; !found {
			t.Fatal("optionSamples has no entry")
		}
	}
	fixtures.enter(t, sample.variant)
	argument := "--" + option
	if sample.value == "$SPLIT" {
		argument += "=" + strings.Split(succeed(t, "splits", "root", "--snapshot=s", "--split-size=200", "--json"), "\n")[1]
	} else if sample.value != "" {
		argument += "=" + sample.value
	}
	isDemonstrated := false
	for _, invocation := range invocations {
		args := strings.Fields(strings.Replace(invocation, sample.without, "", 1) + " " + sample.with)
		before, beforeStatus := describeRun(t, fixtures, args, args, sample.rerun)
		after, status := describeRun(t, fixtures, args, append(slices.Clip(args), argument), sample.rerun)
		succeeded := func(status int) bool { return status == exitOK || subcommand == "diff" && status == exitFailure }
		switch {
		case before != after:
			isDemonstrated = isDemonstrated || succeeded(status) || succeeded(beforeStatus)
		case succeeded(status) && !isUnchangedByDesign(invocation, option):
			t.Errorf("%s: %s changes nothing", strings.Join(args, " "), argument)
		}
	}
	if !isDemonstrated && !slices.ContainsFunc(invocations, func(invocation string) bool { return isUnchangedByDesign(invocation, option) }) {
		t.Errorf("no invocation shows what %s does", argument)
	}
}

// measurement matches what differs between two runs of one command.
var measurement = regexp.MustCompile(`in \d+\.\d s|"\w*(_per_second|seconds)":[\d.e+]+|"(unbeaten|recommended|statement|alter)":("[^"]*"|\w+|\{[^}]*\})`)

// describeRun returns all that a command prints and writes. With rerun, the command earlier runs first.
func describeRun(t *testing.T, fixtures optionFixtures, earlier, args []string, rerun bool) (description string, status int) {
	ht.Must(t, os.RemoveAll("out"))
	if rerun {
		runWith(t, "", earlier...)
	}
	var stdout, stderr bytes.Buffer
	var cores atomic.Int64
	a := &app{stdin: strings.NewReader(""), stdout: &stdout, stderr: &stderr, wrapStore: func(store storage.Store) storage.Store {
		cores.Store(int64(runtime.GOMAXPROCS(0)))
		return store
	}}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	status = a.run(t.Context(), args)
	printed := measurement.ReplaceAllString(stdout.String()+stderr.String(), "")
	var files []string
	_ = filepath.WalkDir("out", func(path string, e fs.DirEntry, err error) error { // out may be missing
		if err == nil && !e.IsDir() {
			files = append(files, describeOutputFile(t, path, fixtures.dictionary))
		}
		return err
	})
	slices.Sort(files)
	return fmt.Sprint(status, cores.Load(), printed, files), status
}

// describeOutputFile leaves out what is random: the name of a bulk-load file, and the data key of an encrypted one.
func describeOutputFile(t *testing.T, path string, dictionary []byte) string {
	info, err := os.Stat(path)
	ht.Must(t, err)
	content := ht.ReadFile(t, path)
	key, _ := hex.DecodeString(testKey)
	r, err := hfile.NewReader(bytes.NewReader(content), info.Size(), hfile.ReaderOptions{MasterKey: key, Codec: block.CodecOptions{ZstdDictionary: dictionary}})
	if err == nil {
		if settings, _ := r.Settings(); settings.MasterKey != nil {
			content = fmt.Append(nil, "encrypted", settings.KeyHash, slices.Sorted(maps.Keys(r.Info())))
		}
	}
	if path == filepath.Join("out", "page") {
		content = nil
	}
	return fmt.Sprintf("%s %v %q", randomName.ReplaceAllString(path, ""), info.Mode(), content)
}
