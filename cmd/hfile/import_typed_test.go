package main

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

var recordFormats = []string{"csv", "jsonl", "arrow", "parquet"}

// exportAndImport takes cells through each format, and wants them back.
func exportAndImport(t *testing.T, cells []kv.Cell, exportFlags, importFlags []string) {
	file := tempFile(t, string(ht.Write(t, cells, hfile.WriterOptions{Tags: true})))
	for _, format := range recordFormats {
		t.Run(format, func(t *testing.T) {
			exported, out := filepath.Join(t.TempDir(), "records."+format), filepath.Join(t.TempDir(), "out")
			succeed(t, append([]string{"cat", file, "-o", exported}, exportFlags...)...)
			args := append([]string{"import", exported, "-o", out}, importFlags...)
			if format == "csv" {
				args = append(args, "--csv-formulas=escaped")
			}
			runWith(t, "", args...).want(exitOK)
			ht.WantCells(t, ht.BulkCells(ht.ReadBulkDir(t, out, hfile.ReaderOptions{})), cells)
		})
	}
}

var awkwardTexts = []string{"", " ", "=1+1", "'=1", "''-", "'", "@x", "\t", "\r\n", `"`, `a,"b";c`, `\x41`, `\`, "null", "é\u2028", "\x00", "\uFEFF"}

func TestCellsSurviveEveryFormat(t *testing.T) {
	random := ht.Random(1)
	cells := ht.RandomCells(random, 3000, true)
	for _, text := range append(awkwardTexts, "\xFF\xFE", strings.Repeat("\x80", 2<<20)) {
		short := []byte(text[:min(len(text), 9)])
		key := kv.Key{Row: append(short, ' '), Family: cells[0].Family, Qualifier: slices.Clip(short), Timestamp: math.MaxInt64 - 1, Type: kv.Put}
		cells = append(cells, kv.Cell{Key: key, Value: []byte(text)})
	}
	for i := range cells {
		cells[i].SequenceID, cells[i].Timestamp = 0, min(max(cells[i].Timestamp, 0), math.MaxInt64-1)
	}
	ht.Sort(cells)
	cells = slices.CompactFunc(cells, func(a, b kv.Cell) bool { return ht.CompareKeys(kv.Order(0), &a.Key, &b.Key) == 0 })
	exportAndImport(t, cells, []string{"--meta"}, nil)
}

func TestTypedRowsSurviveEveryFormat(t *testing.T) {
	schema := []string{"--schema", tempFile(t, `key shop text until=|
key id int desc
column binary f:a binary
column boolean f:b boolean
column decimal f:c decimal
column double f:d double
column long f:e long
column =text f:f text
column time f:g time
timestamp written`)}
	random, long := ht.Random(2), func(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
	var cells []kv.Cell
	for id := range uint32(9000) {
		key := kv.Key{Row: binary.BigEndian.AppendUint32([]byte(ht.Pick(random, awkwardTexts[1:]...)+"|"), id), Family: []byte("f"), Timestamp: random.Int64N(1 << 62), Type: kv.Put}
		for i, value := range [][]byte{
			ht.Pick(random, ht.RandomBytes(random, random.IntN(9)), []byte(ht.Pick(random, awkwardTexts...))),
			{ht.Pick[byte](random, 0, 0xFF)},
			append([]byte{0, 0, 0, byte(random.IntN(30)), byte(1 + random.IntN(254))}, ht.RandomBytes(random, random.IntN(20))...),
			long(math.Float64bits(ht.Pick(random, random.NormFloat64(), math.Inf(-1), math.Copysign(0, -1), math.MaxFloat64, 5e-324))),
			long(ht.Pick(random, random.Uint64(), 1<<63, 1<<53+1)),
			[]byte(ht.Pick(random, awkwardTexts...)),
			long(uint64(random.Int64N(1<<44) - 1<<43)),
		} {
			if key.Qualifier = []byte{'a' + byte(i)}; random.IntN(4) > 0 {
				cells = append(cells, kv.Cell{Key: key, Value: value})
			}
		}
	}
	ht.Sort(cells)
	exportAndImport(t, cells, schema, schema)
}

func importAs(t *testing.T, format, text string, flags ...string) (_ result, out string) {
	out = filepath.Join(t.TempDir(), "out")
	return runWith(t, text, append([]string{"import", "-", "-o", out, "--format", format, "--timestamp=5"}, flags...)...), out
}

var peopleSchema = []string{"--field=key id text", "--field=column age f:a short", "--field=column name f:n text", "--field=column born f:b time"}

func TestImportTypedAsUsersSaveIt(t *testing.T) {
	const want = "1/f:a/5=\x00\x07 1/f:b/5=\x00\x00\x00\x00\x9A\x7E\xC8\x00 1/f:n/5= 2/f:n/5==x "
	for _, c := range [][2]string{
		{"csv", "id,age,name,born\n1,7,\"\",1970-01-31\n2,,=x,\n"},
		{"csv", "\uFEFF\r\nBORN,Name, Age ,ID,\r\n,,,,\r\n31/01/1970,\"\",7.0,1,\r\n,=x,,2,"},
		{"jsonl", `{"id":1,"age":7,"name":"","born":"Jan 31, 1970"}` + "\n" + `{"id":"2","name":"=x","age":null}`},
		{"jsonl", "\uFEFF\r\n" + ` {"Name":"\u003dx","ID":2}` + "\r\n\r\n" + `{"born":"1970-01-31T01:00:00+01:00","age":"7","name":"","id":"1"} `},
	} {
		r, out := importAs(t, c[0], c[1], peopleSchema...)
		r.want(exitOK)
		wantText(t, imported(t, out), want)
	}
}

func TestImportTypedRefusals(t *testing.T) {
	const header = "id,age,name,born\n"
	for _, c := range [][]string{
		{"csv", header + "1,7,,\nk,70000,,\n", "stdin:3", `row "k"`, `"age"`, "70000"},
		{"csv", header + "k,1,\xFF,\n", "stdin:2", `"name"`, `\xFF`},
		{"csv", header + "k,1,,01/02/2024\n", "ambiguous", "dates=dmy"},
		{"csv", header + ",1,,\n", `"id" has no value`},
		{"csv", header + "k,1\n", "2 fields"},
		{"csv", header + "k,1,,\n" + header, "stdin:3", "repeats the header"},
		{"csv", "id,age,name\n", `a field "born"`},
		{"csv", "id,age,name,born,city\n", `"city"`, "--ignore-other-columns"},
		{"csv", "id,age,name,born,AGE\n", "twice"},
		{"csv", "id;age;name;born\n", "--separator ';'"},
		{"csv", "People\n" + header, "--skip-lines 1"},
		{"jsonl", `{"id":1,"label":"x"}`, "stdin:1", `"label"`},
		{"jsonl", `{"id":1,"age":1,"Age":2}`, "twice"},
		{"jsonl", "{\"id\":1}\n{\"id\":2,\n\"age\":1}", "stdin:2", "does not end"},
		{"jsonl", `[{"id":1}]`, "no array"},
		{"jsonl", "{\"id\":\"\xFF\"}", "not valid JSON"},
		{"parquet", "PAR1\x15", "pipe"},
		{"arrow", "id,age", "not valid Arrow"},
	} {
		r, out := importAs(t, c[0], c[1], peopleSchema...)
		r.want(exitFailure, c[2:]...)
		wantFiles(t, filepath.Dir(out), 0)
	}
	r, _ := importAs(t, "jsonl", `{"id":1,"label":"x","age":1,"born":null}`, append(peopleSchema, "--ignore-other-columns")...)
	r.want(exitFailure, `no record has the field "name"`)
	r, _ = importAs(t, "csv", header)
	r.want(exitUsage, "not cells", "--row-key")
}

func TestImportJSONAsText(t *testing.T) {
	filler := strings.Repeat(`{"id":1,"a":1.50,"b":null}`+"\n", 20000) // so that "late" is not in the first chunk
	r, out := importAs(t, "jsonl", filler+`{"late":[1, 2],"id":2,"a":"","ttl":255,"junk":1}`, "--row-key=id", "--family=f", "--ttl-column=ttl", "--ignore-columns=junk")
	r.want(exitOK)
	wantText(t, imported(t, out), "1/f:a/5=1.50 2/f:a/5=00090800000000000000ff 2/f:late/5=[1, 2]00090800000000000000ff ")
}

func TestImportColumnarInput(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	runWith(t, "1\tf\ta\t5\tPut\t\\x00\\x01\\x00\\x00\n2\tf\ta\t5\tPut\t\\x00\\x00\\x00\\x07\n", "write", "-", "-o", file).want(exitOK)
	for _, format := range []string{"arrow", "parquet"} {
		dir := t.TempDir()
		input, out := filepath.Join(dir, "part-0"), filepath.Join(dir, "out")
		succeed(t, "cat", file, "-o", input, "--format", format, "--field=key id text", "--field=column a f:a int", "--field=column b f:b text")
		runWith(t, "", "import", input, "-o", out, "--row-key=id", "--family=g", "--timestamp=5").want(exitOK)
		wantText(t, imported(t, out), "1/g:a/5=65536 2/g:a/5=7 ")

		narrow := []string{"import", input, "-o", out, "--force", "--timestamp=5", "--field=key id text", "--field=column a f:a byte", "--ignore-columns=b"}
		runWith(t, "", narrow...).want(exitFailure, "part-0: record 1", "65536")
		runWith(t, "", append(narrow, "--skip-bad-lines")...).want(exitOK)
		wantText(t, imported(t, out)+string(ht.ReadFile(t, out+".rejects")), "2/f:a/5=\x07 "+`{"id":"1","a":65536}`+"\n")

		whole := ht.ReadFile(t, input)
		for length := 1; length < len(whole); length += 7 {
			ht.Must(t, os.WriteFile(input, bytes.Clone(whole[:length]), 0o666))
			runWith(t, "", "import", input, "--dry-run", "--format", format, "--row-key=id", "--family=g").want(exitFailure, "part-0")
		}
	}
}
