package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

// importCSV imports text from stdin, with flags that are given as one string.
func importCSV(t *testing.T, text, flags string) (_ result, out string) {
	out = filepath.Join(t.TempDir(), "out")
	if !strings.Contains(flags, "--timestamp") {
		flags += " --timestamp=5"
	}
	return runWith(t, text, append([]string{"import", "-", "-o", out, "--format=csv"}, strings.Fields(flags)...)...), out
}

// imported lists the cells of a directory in short.
func imported(t *testing.T, dir string) (text string) {
	for _, c := range ht.BulkCells(ht.ReadBulkDir(t, dir, hfile.ReaderOptions{})) {
		text += fmt.Sprintf("%s/%s:%s/%d=%s%x ", c.Row, c.Family, c.Qualifier, c.Timestamp, c.Value, []byte(c.Tags))
	}
	return text
}

const (
	byName     = "--row-key=id --family=f "
	byPosition = "--columns=HBASE_ROW_KEY,f:a,f:b "
	cleanCells = "1/f:a/5=x,\ny 1/f:b/5= 2/f:a/5=p 2/f:b/5=\"q\" "
	cleanBody  = "2,p,\"\"\"q\"\"\"\n1,\"x,\ny\",\n"
)

func TestImportSpreadsheets(t *testing.T) {
	for _, c := range []struct{ text, flags, refusal, fix string }{
		{"id,a,b\n" + cleanBody, byName, "", ""},
		{"\uFEFF\r\n id , a,b,,\r\n,,,,\r\n2,p,\"\"\"q\"\"\",,\r\n\r\n1,\"x,\ny\",,,", byName, "", ""},
		{"id,f:a,f:b\n" + cleanBody, "--row-key=id", "", ""},
		{"id,a,b\n" + cleanBody, "--row-key=id ", "stdin:1: ", "--family f"},
		{"ID,A,B\n" + cleanBody, byName, "letter case", "--lowercase-header"},
		{"Report\n\nid,a,b\n" + cleanBody, byName, "title", "--skip-lines 2"},
		{"id;a;b\n2;p;\"\"\"q\"\"\"\n1;\"x,\ny\";\n", byName + "--separator=; ", "", ""},
		{"id\ta\tb\n2\tp\t\"\"\"q\"\"\"\n1\t\"x,\ny\"\t\n", byName, "another separator", "--separator tab"},
		{cleanBody, byPosition, "", ""},
		{"key,A,B\n" + cleanBody, byPosition, "stdin:1: the line looks like a header", "--header"},
		{"Report\n" + cleanBody, byPosition, "stdin:1: the line has no separator", "--skip-lines 1"},
	} {
		if c.refusal != "" {
			r, out := importCSV(t, c.text, c.flags)
			r.want(exitFailure, c.refusal, strings.TrimSuffix(c.fix, " f"))
			wantFiles(t, filepath.Dir(out), 0)
		}
		r, out := importCSV(t, c.text, c.flags+c.fix)
		r.want(exitOK)
		wantText(t, imported(t, out), cleanCells)
	}
}

func TestImportWarnsOfOddText(t *testing.T) {
	r, _ := importCSV(t, "\"k\"\t\"a\"\t\"b c\"\n", byPosition+"--format=tsv")
	r.want(exitOK, "warning: stdin:1: ", "--format csv")
	const spaced = "id, a, b\n1, x,  \n"
	r, _ = importCSV(t, spaced, byName)
	r.want(exitOK, "warning: stdin:2: ", "--trim-spaces")
	_, out := importCSV(t, spaced, byName+"--trim-spaces")
	wantText(t, imported(t, out), "1/f:a/5=x 1/f:b/5= ")
}

func TestImportSpecialColumns(t *testing.T) {
	r, out := importCSV(t, "a,b,at,ttl,v,w,junk\n1,2,1970-01-01T00:00:01Z,255,x,,j\n1,3,7,,y,z,j\n",
		"--row-key=b,a --key-separator=\\x00 --timestamp-column=at --ttl-column=ttl --ignore-columns=junk --skip-empty --family=f")
	r.want(exitOK)
	wantText(t, imported(t, out), "2\x001/f:v/1000=x00090800000000000000ff 3\x001/f:v/7=y 3\x001/f:w/7=z ")
	r, out = importCSV(t, "a,j,b,v\na,j,c\n", "--columns=HBASE_ROW_KEY,-,HBASE_ROW_KEY,f --allow-short-lines")
	r.want(exitOK)
	wantText(t, imported(t, out), "a|b/f:/5=v ")
}

func TestImportBadLines(t *testing.T) {
	const head, flags = "id,part,at,v\nk,1,5,\"two\nlines\"\n", "--row-key=id,part --timestamp-column=at --family=f "
	for line, says := range map[string]string{
		"k,2,5\n": "3 fields", "k,2,5,\"a\nb\",c\r\n": "5 fields", ",,5,v\n": "empty", "k|,2,5,v\n": "key separator", "k,2,soon,v\n": `"soon"`,
		"k,2,-1,v\n": "negative", "k,2,5,\"a\"b\n": "closing quote", "id,part,at,v\n": "repeats the header",
	} {
		r, out := importCSV(t, head+line, flags)
		r.want(exitFailure, "stdin:4: ", says, "--skip-bad-lines")
		wantFiles(t, filepath.Dir(out), 0)
		r, out = importCSV(t, head+line+"k,3,5,v", flags+"--skip-bad-lines")
		r.want(exitOK, says, "skipped 1 bad line")
		wantText(t, string(ht.ReadFile(t, out+".rejects")), line)
		wantText(t, imported(t, out), "k|1/f:v/5=two\nlines k|3/f:v/5=v ")
	}
	for text, says := range map[string]string{
		head + "k,2,5,\"open\nk,3,5,v\n": "stdin:4: a quoted field is never closed", "id,part,at,v\nbad\n": "nothing to import",
		"\xFF\xFEi\x00": "UTF-16", "PK\x03\x04": "workbook", "id,part,at,v,v\n": "twice",
	} {
		r, out := importCSV(t, text, flags+"--skip-bad-lines")
		r.want(exitFailure, says)
		wantFiles(t, filepath.Dir(out), 0)
	}
}

func TestImportKeepsOrderAcrossChunksFilesAndRuns(t *testing.T) {
	ht.SkipIfShort(t)
	const rows, lines = 1000, 40000
	dir, want := t.TempDir(), make([]string, rows)
	for i, name := range []string{"a.tsv", "b/c.gz", "d.zst", "_SUCCESS"} {
		var text, packed bytes.Buffer
		for n := range lines {
			row := (n*7 + i) % (rows - 100*i)
			if fmt.Fprintf(&text, "%04d\t%d-%d\n", row, i, n); name[0] != '_' {
				want[row] = fmt.Sprintf("%04d/f:a/5=%d-%d ", row, i, n)
			}
		}
		z, _ := zstd.NewWriter(&packed)
		if w := []io.WriteCloser{nil, gzip.NewWriter(&packed), z, nil}[i]; w != nil {
			_, err := text.WriteTo(w)
			ht.Must(t, errors.Join(err, w.Close()))
			runWith(t, packed.String()[:packed.Len()-9], "import", "-", "--dry-run", "--columns=HBASE_ROW_KEY,f:a").want(exitFailure, "cut short")
		}
		path := filepath.Join(dir, name)
		ht.Must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, append(text.Bytes(), packed.Bytes()...), 0o666)))
	}
	for _, flag := range []string{"--threads=1", "--memory=200KiB", "--regions=3"} {
		out := filepath.Join(t.TempDir(), "out")
		succeed(t, "import", dir, "-o", out, "--columns=HBASE_ROW_KEY,f:a", "--timestamp=5", flag)
		wantText(t, imported(t, out), strings.Join(want, ""))
		wantFiles(t, filepath.Dir(out), 1)
	}
	r, _ := importCSV(t, strings.Repeat("k,\"a\nb\",c\n", lines)+"bad\n", byPosition)
	r.want(exitFailure, fmt.Sprintf("stdin:%d: ", 2*lines+1))
}

func TestImportBoundaries(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "partitions")
	const text, statement = "0,a,b\n9,a,b\n", "create 'ns:t', {NAME => 'f', COMPRESSION => 'GZ'}, SPLITS => ['80000000']\n"
	for _, flags := range []string{"--regions=2 --split-algorithm=hex --save-partitions=" + saved, "--splits=" + saved} {
		r, out := importCSV(t, text, byPosition+"--header=false --table=ns:t --compression=gz "+flags)
		wantText(t, r.want(exitOK, "completebulkload", "out ns:t").stdout, statement)
		wantFiles(t, filepath.Join(out, "f"), 2)
	}
	r, _ := importCSV(t, "k,x,y\n", byPosition+"--splits-from=../../testdata/tables/root --snapshot=plain-snap")
	r.want(exitFailure, `no family "f"`)
}

func TestImportHarmsNoEarlierOutput(t *testing.T) {
	r, out := importCSV(t, cleanBody, byPosition)
	r.want(exitOK)
	again := []string{"import", "-", "-o", out, "--columns=HBASE_ROW_KEY,f:a", "--timestamp=5"}
	runWith(t, "k\tv\n", again...).want(exitFailure, "--force")
	again = append(again, "--force")
	runWith(t, "k\tv\nbad\n", again...).want(exitFailure)
	runWith(t, "k\tv\n", append(again, "--skip-bad-lines", "--rejects", filepath.Join(out, "r"))...).want(exitUsage, "outside")
	runWith(t, strings.Repeat("k\tv\n", 9999), append(again, "--memory=1", "--temp-dir", out+"-missing")...).want(exitFailure, "--temp-dir")

	ctx, cancel := context.WithCancel(t.Context())
	stuck, feed := io.Pipe()
	defer feed.Close()
	go func() {
		_, _ = io.WriteString(feed, "k\tvvvvvvvvvv\n")
		cancel()
	}()
	if status := run(ctx, again, stuck, io.Discard, io.Discard); status != exitFailure {
		t.Errorf("got the status %d when interrupted", status)
	}
	wantFiles(t, filepath.Dir(out), 1)
	wantText(t, imported(t, out), cleanCells)
	runWith(t, "k\tv\n", again...).want(exitOK)
	wantText(t, imported(t, out), "k/f:a/5=v ")
}
