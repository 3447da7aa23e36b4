package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

const recordedImports = "../../testdata/import/"

// runRecorded repeats a recorded run of ImportTsv.
func runRecorded(t *testing.T, name string, more ...string) (_ result, out string) {
	dir, out := recordedImports+name, filepath.Join(t.TempDir(), "out")
	args := append([]string{"import", "-Dimporttsv.bulk.output=" + out, "--splits", dir + "/splits.txt", "table", dir + "/input*.txt"}, more...)
	for option := range strings.Lines(string(ht.ReadFile(t, dir+"/options.txt"))) {
		args = append(args, "-D"+strings.TrimSuffix(option, "\n"))
	}
	return runWith(t, "", args...), out
}

func TestRecordedImports(t *testing.T) {
	failures := map[string]result{
		"bad-lines-fatal":    {status: exitFailure, stderr: "input.txt:2: the line has 4 fields"},
		"timestamp-negative": {status: exitFailure, stderr: "negative"},
		"duplicate-column":   {status: exitFailure, stderr: `"f:a" is named twice`},
	}
	options, _ := filepath.Glob(recordedImports + "*/options.txt")
	if len(options) < 25 {
		t.Fatalf("got only %v", options)
	}
	for _, path := range options {
		name := filepath.Base(filepath.Dir(path))
		t.Run(name, func(t *testing.T) {
			started := time.Now().UnixMilli()
			r, out := runRecorded(t, name)
			if failure, fails := failures[name]; fails {
				r.want(failure.status, failure.stderr)
				wantFiles(t, filepath.Dir(out), 0)
				return
			}
			r.want(exitOK, "hbase completebulkload")
			files := ht.ReadBulkDir(t, out, hfile.ReaderOptions{})
			got := ht.BulkCells(files)
			if name == "timestamp-latest-order" {
				if len(got) != 2 || string(got[0].Value) != "future" || got[1].Timestamp < started {
					t.Errorf("got %s", ht.FormatCells(got))
				}
				return
			}
			ht.WantCells(t, got, recordedCells(t, name, got, started))
			var listing string
			for _, f := range files {
				listing += fmt.Sprintf("%s\t%s\t%s\t%d\n", f.Cells[0].Family, kv.Escape(f.Cells[0].Row), kv.Escape(f.Cells[len(f.Cells)-1].Row), len(f.Cells))
			}
			wantText(t, listing, string(ht.ReadFile(t, recordedImports+name+"/files.tsv")))
			wantRecordedRejects(t, recordedImports+name, out)
		})
	}
}

// recordedCells returns what ImportTsv stored, with its accidents put right.
func recordedCells(t *testing.T, name string, got []kv.Cell, started int64) []kv.Cell {
	if name == "cell-ttl" { // where it lost the TTLs
		name = "cell-ttl-text-mapper"
	}
	want := ht.ParseCells(t, ht.ReadFile(t, recordedImports+name+"/stored.cells"))
	lastLines := map[string][]string{}
	inputs, _ := filepath.Glob(recordedImports + name + "/input*.txt")
	for _, input := range inputs {
		for line := range strings.Lines(string(ht.ReadFile(t, input))) {
			if fields := strings.Fields(line); strings.HasPrefix(name, "duplicates") {
				lastLines[fields[0]] = append(fields[1:], lastLines[fields[0]][min(len(fields)-1, len(lastLines[fields[0]])):]...)
			}
		}
	}
	for i := range want {
		if values := lastLines[string(want[i].Row)]; values != nil {
			want[i].Value = []byte(values[want[i].Qualifier[0]-'a'])
		}
		if name == "timestamp-latest" && i < len(got) && got[i].Timestamp >= started && got[i].Timestamp <= time.Now().UnixMilli() {
			want[i].Timestamp = got[i].Timestamp
		}
	}
	return want
}

func wantRecordedRejects(t *testing.T, dir, out string) {
	bad, _ := os.ReadFile(dir + "/bad-lines.tsv")
	rejects, _ := os.ReadFile(out + ".rejects")
	got := slices.Collect(bytes.Lines(rejects))
	if len(got) != bytes.Count(bad, []byte("\n")) {
		t.Fatalf("got the rejects %q, want %q", got, bad)
	}
	for line := range strings.Lines(string(bad)) {
		if offset, err := strconv.Atoi(strings.Fields(line)[0]); err == nil {
			rest := append(ht.ReadFile(t, dir+"/input.txt")[offset:], '\n')
			if !slices.ContainsFunc(got, func(reject []byte) bool { return bytes.HasPrefix(rest, reject) }) {
				t.Errorf("the line at %d is not among the rejects", offset)
			}
		}
	}
}

func TestFileInfoIsImportTsvs(t *testing.T) {
	r, out := runRecorded(t, "family-settings", "--encoding=fast_diff", "--bloom=rowcol", "--block-size=1024", "-Dhfile.compression=gz")
	r.want(exitOK)
	ours := ht.ReadBulkDir(t, out, hfile.ReaderOptions{})[0].Reader
	theirs := ht.ReadBulkDir(t, recordedImports+"family-settings/output", hfile.ReaderOptions{})[0].Reader
	got, want := maps.Clone(ours.Info()), theirs.Info()
	for _, key := range []string{hfile.InfoBulkLoadTask, hfile.InfoBulkLoadTime, hfile.InfoCreateTime} {
		if got.Has(key) {
			got[key] = want[key]
		}
	}
	if !maps.EqualFunc(got, want, bytes.Equal) || ours.Trailer().Compression != theirs.Trailer().Compression {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestImportTsvRefusals(t *testing.T) {
	const columns, output = "-Dimporttsv.columns=HBASE_ROW_KEY,f:a", "-Dimporttsv.bulk.output=out"
	for says, args := range map[string][]string{
		"only the cluster":  {columns + ",HBASE_CELL_VISIBILITY", output, "--regions=1"},
		"give --splits":     {columns, output},
		"bulk.output":       {columns, "--regions=1"},
		"has no option":     {columns, output, "-Dimporttsv.colums=x"},
		"two mappers":       {columns, output, "-Dimporttsv.mapper.class=my.Mapper"},
		"exactly one HBASE": {columns + ",HBASE_ROW_KEY", output, "--regions=1"},
	} {
		runWith(t, "", append([]string{"import", "table", "-"}, args...)...).want(exitUsage, says)
	}
}
