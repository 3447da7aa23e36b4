package main

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/storage"
)

// A faultCase is a command that runs in a directory with the inputs of faultInputs, and writes below out/.
type faultCase struct {
	command string
	before  string // a command that leaves earlier output
	stdin   string // the name of an input
	remote  bool
	varies  bool // its output has measurements
	reports bool // it may print what it could read, with the failure
}

const (
	snapshot   = " root --snapshot s "
	fixedTime  = " --create-time 1 "
	importArgs = " -o out/load --timestamp 1 --row-key id --family f" + fixedTime
)

var faultCases = []faultCase{
	{command: "cat first second --meta"},
	{command: "cat first --reverse --start r09 --stop r02"},
	{command: "cat first --format parquet -o out/cells", remote: true},
	{command: "cat secret --key-file key --schema schema --format jsonl"},
	{command: "cat hbase/files/zstd-dictionary.hfile --zstd-dictionary hbase/files/zstd.dict --stop a"},
	{command: "cat large"},
	{command: "count large", remote: true},
	{command: "rewrite large -o out/file --compression lz4" + fixedTime},
	{command: "verify large", reports: true},
	{command: "get first r03 --rows-from -", stdin: "splits"},
	{command: "diff first second"},
	{command: "write - -o out/file" + fixedTime, stdin: "cells"},
	{command: "write cells --sort -o out/file --force" + fixedTime, before: "rewrite first -o out/file" + fixedTime, remote: true},
	{command: "rewrite first second -o out/file --compression zstd" + fixedTime},
	{command: "salvage first -o out/file" + fixedTime},
	{command: "salvage cut -o out/file" + fixedTime},
	{command: "inspect first second --blocks --stats --html out/page"},
	{command: "inspect first --json"},
	{command: "verify first second", reports: true},
	{command: "verify load --splits splits --json", reports: true},
	{command: "verify load", reports: true},
	{command: "verify $REFERENCE", reports: true},
	{command: "tune first --codecs none --block-sizes 64K --budget 1ms --html out/page", varies: true},
	{command: "-p -m -b -h -s -k -a -v -f first", reports: true},
	{command: "-p -w r03 first"},
	{command: "-v -p -Dhbase.rootdir=root -r $REGION", reports: true},
	{command: "-v -i -Dhbase.rootdir=hbase/tables/root -w row00 $MOB"},

	{command: "ls root", reports: true},
	{command: "ls root --json", reports: true},
	{command: "scan root --table t"},
	{command: "scan" + snapshot + "--reverse --format csv", remote: true},
	{command: "scan" + snapshot + "--format arrow"},
	{command: "scan" + snapshot + "--schema schema -o out/rows.parquet"},
	{command: "scan" + snapshot + "--format jsonl -o out/parts/ --now 1"},
	{command: "scan" + snapshot + "--format csv -o out/parts/ --now 1 --resume", before: "scan" + snapshot + "--format csv -o out/parts/ --now 1"},
	{command: "scan" + snapshot + "--format csv -o out/parts/ --now 1 --force", before: "scan" + snapshot + "--format csv -o out/parts/ --now 1 --stop r05"},
	{command: "scan hbase/tables/root --table split --stop row01 --columns a"},
	{command: "scan hbase/tables/root --table tracker --stop row01 --columns a"},
	{command: "scan hbase/tables/root --snapshot split-v1 --stop row01 --columns a"},
	{command: "scan hbase/tables/root --snapshot mob-snap --stop row01 --columns m"},
	{command: "count" + snapshot},
	{command: "get" + snapshot + "r03 r13 --rows-from splits"},
	{command: "splits root --table t --json"},
	{command: "splits" + snapshot + "--split-size 200"},
	{command: "diff root --snapshot s --table t"},
	{command: "schema" + snapshot},
	{command: "inspect root --table t --json"},
	{command: "inspect" + snapshot + "--stats --html out/page"},
	{command: "verify root --table t", reports: true},
	{command: "verify" + snapshot, reports: true},
	{command: "tune" + snapshot + "--codecs none --block-sizes 64K --budget 1ms --json", varies: true},
	{command: "rewrite" + snapshot + "-o out/load --now 1" + fixedTime},

	{command: "import - --format csv" + importArgs, stdin: "records/a.csv"},
	{command: "import records --splits splits --save-splits out/splits" + importArgs},
	{command: "import records --splits -" + importArgs, stdin: "splits"},
	{command: "import records/*.csv --splits-from root --table t --force" + importArgs, before: "import records/a.csv" + importArgs},
	{command: "import large.csv --memory 64KiB --regions 2" + importArgs},
	{command: "import bad.csv --skip-bad-lines" + importArgs},
	{command: "import rows.parquet --schema schema --timestamp 1 -o out/load" + fixedTime, remote: true},
	{command: "import - -o out/load" + fixedTime, stdin: "cells.arrow"},
	{command: "import -Dimporttsv.columns=HBASE_ROW_KEY,f:a -Dimporttsv.separator=, -Dimporttsv.timestamp=1 -Dimporttsv.bulk.output=out/load --splits splits t records/a.csv" + fixedTime},
}

// faultInputs fills a new working directory, and returns the names that cases cannot spell.
func faultInputs(t *testing.T) (variables map[string]string) {
	var text strings.Builder
	for i := range 16 {
		fmt.Fprintf(&text, "r%02d\tf\ta\t1\tPut\tvalue %d\n", i, i)
	}
	cells, small := ht.ParseCells(t, []byte(text.String())), hfile.WriterOptions{BlockSize: 120, IndexBlockSize: 50}
	first, second := ht.Write(t, cells[:12], small), ht.Write(t, cells[8:], small)

	// The second region holds a reference to a file of its parent.
	r, low, high, parent := tt.NewRoot(), tt.Region("", "r08", 2), tt.Region("r08", "", 2), tt.EncodedName(tt.Region("", "", 1))
	r.Put(r.AddRegion(low)+"f/aa", ht.Write(t, cells[:8], small))
	r.Put("archive/"+tt.TableDir+parent+"/f/bb", second)
	reference := r.AddRegion(high) + "f/bb." + parent
	r.Put(reference, tt.ReferenceFile("r08", 0))
	r.AddSnapshot(tt.Manifest(low, &pb.RegionManifest_File{Name: new("aa")}),
		tt.Manifest(high, &pb.RegionManifest_File{Name: new("bb." + parent), Reference: tt.Reference("r08", 0)}))

	hbase, err := filepath.Abs("../../testdata")
	ht.Must(t, err)
	t.Chdir(t.TempDir())
	ht.Must(t, os.CopyFS("root", r.MapFS))
	ht.Must(t, os.CopyFS("hbase/tables/root", os.DirFS(hbase+"/tables/root")))
	// These take several batches, and several sorted runs.
	var largeCells, largeCSV []byte
	for i := range 300 {
		largeCells = fmt.Appendf(largeCells, "%03d\tf\ta\t1\tPut\t%x\n", i, ht.RandomBytes(ht.Random(i), 2500))
		largeCSV = fmt.Appendf(largeCSV, "%d,%0500d\n", i*7%300, i)
	}
	for name, content := range map[string]string{
		"first": string(first), "second": string(second), "cut": string(first[:len(first)/8]),
		"cells": text.String() + "s\tf\ta\t1\tPut\ttagged\t0\t70:01\n",
		"key":   testKey, "splits": "r04\nr08\n", "schema": "key id text\ncolumn a f:a text\n",
		"records/a.csv": "id,a\n" + strings.Repeat("r01,a value\nr09,another value\n", 4), "records/b.csv": "id,b\nr05,v\n",
		"bad.csv": "id,a\nr01,v\nr02,v,v\n", "large.csv": "id,a\n" + string(largeCSV), "large.cells": string(largeCells),
		"hbase/files/zstd-dictionary.hfile": string(ht.ReadFile(t, hbase+"/files/zstd-dictionary.hfile")),
		"hbase/files/zstd.dict":             string(ht.ReadFile(t, hbase+"/files/zstd.dict")),
	} {
		ht.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		ht.Must(t, os.WriteFile(name, []byte(content), 0o600))
	}
	for _, command := range []string{
		"write large.cells -o large --compression snappy", "rewrite first -o secret --key-file key", "cat first -o cells.arrow", "cat first --schema schema -o rows.parquet",
		"import records -o load --row-key id --family f --splits splits",
	} {
		succeed(t, strings.Fields(command)...)
	}
	pointers, err := filepath.Glob("hbase/tables/root/archive/data/default/mob/d18*/m/*")
	if len(pointers) == 0 {
		t.Fatal("no file has MOB pointers", err)
	}
	return map[string]string{"REFERENCE": "root/" + reference, "REGION": "t,,2." + tt.EncodedName(low) + ".", "MOB": pointers[0]}
}

// An outcome is all that a run leaves.
type outcome struct {
	status         int
	stdout, stderr string
	files          map[string]string
}

var randomName = regexp.MustCompile(`[0-9a-f]{32}$`)

// readOutput names the files of a bulk load by their content.
func readOutput(t *testing.T) map[string]string {
	files := map[string]string{}
	ht.Must(t, fs.WalkDir(os.DirFS("."), "out", func(name string, e fs.DirEntry, err error) error {
		if err == nil && storage.IsPending(e.Name()) {
			err = fmt.Errorf("%s was left behind", name)
		}
		if err == nil && !e.IsDir() {
			content := ht.ReadFile(t, name)
			files[randomName.ReplaceAllString(name, fmt.Sprint(crc32.ChecksumIEEE(content)))] = string(content)
		}
		return err
	}))
	return files
}

func (c *faultCase) run(t *testing.T, in *injector, more ...string) outcome {
	var stdin, stdout, stderr bytes.Buffer
	if c.stdin != "" {
		stdin.Write(ht.ReadFile(t, c.stdin))
	}
	goroutines, descriptors := runtime.NumGoroutine(), openDescriptors()
	a := &app{
		stdin: faultyReader{&stdin, &handle{in, "stdin"}}, stdout: faultyWriter{&stdout, &handle{in, "stdout"}}, stderr: &stderr,
		wrapStore: in.wrap,
	}
	status := a.run(t.Context(), append(strings.Fields(c.command), more...))
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > goroutines || openDescriptors() > descriptors; {
		if time.Sleep(time.Millisecond); time.Now().After(deadline) {
			_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
			t.Fatalf("after %s failed, %d more goroutines and %d more descriptors are left", in.struck, runtime.NumGoroutine()-goroutines, openDescriptors()-descriptors)
		}
	}
	for _, name := range in.open.Range {
		t.Errorf("after %s failed, %s is left open", in.struck, name)
	}
	return outcome{status, stdout.String(), stderr.String(), readOutput(t)}
}

// openDescriptors also sees temporary files, on systems that list them.
func openDescriptors() int {
	entries, _ := os.ReadDir("/dev/fd")
	return len(entries)
}

// TestEachFault fails the first I/O call of each command, then the second, and so on until it runs clean.
func TestEachFault(t *testing.T) {
	ht.SkipIfShort(t)
	variables := faultInputs(t)
	for _, c := range faultCases {
		t.Run(c.command, func(t *testing.T) {
			c.command = os.Expand(c.command, func(name string) string { return variables[name] })
			ht.Must(t, errors.Join(os.RemoveAll("earlier"), os.RemoveAll("out"), os.Mkdir("out", 0o700)))
			if c.before != "" {
				succeed(t, strings.Fields(c.before)...)
			}
			if strings.Contains(c.command, "--resume") {
				ht.Must(t, errors.Join(os.Remove("out/parts/_SUCCESS"), os.Remove("out/parts/part-00000.csv")))
			}
			earlier := readOutput(t)
			ht.Must(t, os.Rename("out", "earlier"))
			attempt := func(in *injector) outcome {
				ht.Must(t, errors.Join(os.RemoveAll("out"), os.CopyFS("out", os.DirFS("earlier"))))
				return c.run(t, in)
			}
			clean := attempt(&injector{remote: c.remote})
			if differs := regexp.MustCompile(`^(diff first|salvage cut)`).MatchString(c.command); (clean.status != exitOK) != differs {
				t.Fatalf("without a fault, got status %d and %q", clean.status, clean.stderr)
			}
			for n := int64(1); ; n++ {
				in := &injector{failAt: n, remote: c.remote}
				got := attempt(in)
				if complaint := c.judge(t, got, clean, earlier); complaint != "" {
					t.Errorf("after call %d failed (%s), %s; status %d, messages %q, output %.300q", n, in.struck, complaint, got.status, got.stderr, got.stdout)
				}
				if in.struck == "" {
					t.Logf("%d calls", n-1)
					return
				}
			}
		})
	}
}

func (c *faultCase) same(a, b outcome) bool {
	if c.varies {
		return a.status == b.status && a.stdout != "" && slices.Equal(slices.Sorted(maps.Keys(a.files)), slices.Sorted(maps.Keys(b.files)))
	}
	return a.status == b.status && a.stdout == b.stdout && maps.Equal(a.files, b.files)
}

func (c *faultCase) getFailureStatus() int {
	if strings.HasPrefix(c.command, "diff") {
		return exitTrouble
	}
	return exitFailure
}

// judge says what is wrong with an outcome, unless it is the right answer or a clean failure.
func (c *faultCase) judge(t *testing.T, got, clean outcome, earlier map[string]string) (complaint string) {
	switch {
	case c.same(got, clean):
		return ""
	case got.status == exitOK:
		return "the answer is another"
	case got.status != c.getFailureStatus() && got.status != int(printerUnreadable) || !strings.Contains(got.stderr+got.stdout, errInjected.Error()):
		return "the failure is taken for something else"
	case !c.varies && !c.reports && !strings.HasPrefix(clean.stdout, got.stdout):
		return "the output is not a start of the right one"
	case maps.Equal(got.files, earlier) || maps.Equal(got.files, clean.files) || c.varies:
		return ""
	}
	for name, content := range got.files {
		if path.Base(name) == storage.SuccessMarker {
			return "a directory is marked as complete"
		}
		if content != clean.files[name] && content != earlier[name] {
			return name + " is neither the old file nor the whole new one"
		}
	}
	if strings.Contains(c.command, "out/parts/") {
		if resumed := c.run(t, new(injector), "--resume"); !c.same(resumed, clean) {
			return "--resume does not complete the folder: " + resumed.stderr
		}
	}
	return ""
}
