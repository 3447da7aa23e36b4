//go:build interop

package interop

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/oracle"
	"github.com/gohfile/go-hfile/kv"
)

// shuffledCSV writes rows with awkward keys, duplicates and versions, and returns what a scan must give.
func shuffledCSV(t *testing.T, path string) (want string) {
	random := ht.Random(*seed)
	columns := []string{"f:b", "g:", "f:a", "h:c"}
	records := [][]string{append([]string{"id", "at"}, columns...)}
	cells := map[string]kv.Cell{}
	for range 20000 {
		row := ht.Pick(random, "", "\xFF", "\xFF\xFF", "a,\"\n", strings.Repeat("long", 20)) + fmt.Sprintf("%x", random.IntN(3000))
		timestamp := random.Int64N(3)
		record := []string{row, strconv.FormatInt(timestamp, 10)}
		for _, column := range columns {
			family, qualifier, _ := strings.Cut(column, ":")
			c := kv.Cell{Key: kv.Key{Row: []byte(row), Family: []byte(family), Qualifier: []byte(qualifier), Timestamp: timestamp, Type: kv.Put}}
			c.Value = ht.RandomBytes(random, random.IntN(30))
			record, cells[string(c.AppendFlat(nil))] = append(record, string(c.Value)), c
		}
		records = append(records, record)
	}
	var text bytes.Buffer
	ht.Must(t, csv.NewWriter(&text).WriteAll(records))
	ht.Must(t, os.WriteFile(path, text.Bytes(), 0o666))
	text.Reset()
	for _, c := range slices.SortedFunc(maps.Values(cells), func(a, b kv.Cell) int {
		return cmp.Or(bytes.Compare(a.Row, b.Row), bytes.Compare(a.Family, b.Family), bytes.Compare(a.Qualifier, b.Qualifier), cmp.Compare(b.Timestamp, a.Timestamp))
	}) {
		fmt.Fprintf(&text, "%s\t%s\t%s\t%d\tPut\t%s\n", kv.Escape(c.Row), c.Family, c.Qualifier, c.Timestamp, kv.Escape(c.Value))
	}
	return text.String()
}

// writeAndLoad runs a verb that writes bulk-load files, and returns its messages and a live scan of them.
func writeAndLoad(t *testing.T, program string, args ...string) (messages, scanned string) {
	out, splits := filepath.Join(t.TempDir(), "out"), filepath.Join(t.TempDir(), "splits.txt")
	said, err := exec.CommandContext(t.Context(), program, append(args, "-o", out, "--save-splits", splits)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	form := "plain"
	if slices.Contains(args, "--zstd=framed") {
		form = "framed"
	}
	return string(said), hbase(t, "Load", out, "--splits", splits, "--versions", "1000", "--zstd", form)
}

func TestHBaseLoadsImports(t *testing.T) {
	program, input := binary(t), filepath.Join(t.TempDir(), "input.csv")
	want := shuffledCSV(t, input)
	for _, flags := range []string{
		"--regions=5 --compression=snappy --encoding=fast_diff",
		"--regions=7 --split-algorithm=hex --compression=zstd --bloom=rowcol --memory=256KiB --max-file-size=200KiB",
		"--regions=3 --compression=gz --encoding=row_index_v1 --block-size=1KiB --memory=1MiB --sequence-id=9",
		"--regions=4 --split-algorithm=uniform --first-row=\\xFF --compression=lz4 --encoding=prefix",
	} {
		t.Run(flags, func(t *testing.T) {
			messages, got := writeAndLoad(t, program, append([]string{"import", input, "--row-key=id", "--timestamp-column=at", "--csv-formulas=verbatim", "--multiline"}, strings.Fields(flags)...)...)
			ht.WantBytes(t, []byte(got), []byte(want))
			if strings.Contains(messages, "did not fit") != strings.Contains(flags, "--memory") {
				t.Errorf("only the runs with --memory should spill, but got %s", messages)
			}
		})
	}
}

func TestHBaseLoadsRewrittenSnapshots(t *testing.T) {
	const tables = "../testdata/tables/"
	program := binary(t)
	for _, snapshot := range []string{"mob-snap", "split-snap"} {
		t.Run(snapshot, func(t *testing.T) {
			cases := ht.ReadTable(t, tables+"cases.tsv")
			i := slices.IndexFunc(cases, func(c map[string]string) bool { return c["name"] == snapshot && c["description"] == "versions=all" })
			_, got := writeAndLoad(t, program, "rewrite", tables+"root", "--snapshot", snapshot, "--regions=3", "--compression=zstd", "--zstd=framed")
			if i < 0 || fmt.Sprintf("%x", sha256.Sum256([]byte(got))) != cases[i]["sha256"] {
				t.Errorf("the loaded table's %d cells are not those of the snapshot", strings.Count(got, "\n"))
			}
		})
	}
}

func TestTextUnderHadoopCodecsIsImported(t *testing.T) {
	program, dir := binary(t), t.TempDir()
	var text, expected strings.Builder
	random := ht.Random(*seed)
	for i := range 100_000 {
		value := fmt.Sprintf("%x", ht.RandomBytes(random, 1+random.IntN(20)))
		fmt.Fprintf(&text, "row%06d\t%s\n", i, value)
		fmt.Fprintf(&expected, "row%06d\tf\tq\t1\tPut\t%s\n", i, value)
	}
	paths := []string{filepath.Join(dir, "part-0")}
	for _, extension := range []string{".snappy", ".lz4", ".deflate", ".bz2", ".gz"} {
		paths = append(paths, paths[0]+extension)
	}
	ht.Must(t, os.WriteFile(paths[0], []byte(text.String()), 0o600))
	hbase(t, "Compress", paths...)
	for _, path := range paths[1:] {
		_, err := oracle.Output(exec.CommandContext(t.Context(), program, "import", path, "-o", path+"-out", "--columns=HBASE_ROW_KEY,f:q", "--timestamp=1"))
		ht.Must(t, err)
		files, err := filepath.Glob(path + "-out/f/*")
		ht.Must(t, err)
		got, err := oracle.Output(exec.CommandContext(t.Context(), program, append([]string{"cat"}, files...)...))
		ht.Must(t, err)
		ht.WantBytes(t, []byte(got), []byte(expected.String()))
	}
}
