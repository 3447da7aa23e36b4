package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func reversed(text string) string {
	lines := slices.Collect(strings.Lines(text))
	slices.Reverse(lines)
	return strings.Join(lines, "")
}

func TestCatAndCountFilesThatHBaseWrote(t *testing.T) {
	access := []string{keyFlag(t), "--zstd-dictionary", hbaseFiles + "zstd.dict"}
	for _, m := range ht.Matrix(t, hbaseFiles) {
		want, rows := string(m.Expected(t)), map[string]bool{}
		wantText(t, succeed(t, append(access, "cat", "--meta", m.Path())...), want)
		wantText(t, succeed(t, append(access, "cat", "--meta", "--reverse", "--threads=1", m.Path())...), reversed(want))
		for line := range strings.Lines(want) {
			rows[line[:strings.IndexByte(line, '\t')]] = true
		}
		wantText(t, succeed(t, append(access, "count", m.Path())...), fmt.Sprintf("%d\t%s\n", len(rows), m.Fields["cells"]))
	}
}

// rowLines returns a cell for each of the one-letter rows.
func rowLines(rows string) (text string) {
	for _, row := range rows {
		text += string(row) + "\tf\tq\t1\tPut\tv\n"
	}
	return text
}

func writeRows(t *testing.T, rows string) string {
	path := t.TempDir() + "/out"
	runWith(t, rowLines(rows), "write", "-", "-o", path, "--block-size=1").want(exitOK)
	return path
}

func TestCatRanges(t *testing.T) {
	path := writeRows(t, "abcdef")
	for flags, rows := range map[string]string{
		`--start \x62 --stop e`: "bcd", "--start bb": "cdef", "--stop b": "a", "--start e --stop b": "",
		"--reverse --start e --stop b": "edc", "--reverse --start b": "ba", "--reverse --stop d": "fe",
		"--reverse --start b --stop e": "dcb", "--reverse --start b --stop b": "", "--stop c " + path: "abab",
	} {
		wantText(t, succeed(t, append([]string{"cat", path}, strings.Fields(flags)...)...), rowLines(rows))
	}
}

func TestCatFailsAtDamage(t *testing.T) {
	file := string(ht.ReadFile(t, writeRows(t, "abc")))
	path := tempFile(t, strings.Replace(file, "c\x01fq", "x\x01fq", 1))
	wantText(t, runWith(t, "", "cat", path).want(exitFailure, path+": damaged at offset 124: wrong checksum").stdout, rowLines("ab"))
	wantText(t, runWith(t, "", "count", path).want(exitFailure).stdout, "")
}

func TestGet(t *testing.T) {
	path := writeRows(t, "abcdef")
	r := runWith(t, "\uFEFFf\r\n\r\nnone\r\n\\x61", "get", path, "c", "", "bb", "c", "--rows-from", "-").want(exitOK)
	wantText(t, r.stdout, rowLines("ccfa"))
	runWith(t, "a\n\\xZ\n", "get", path, "--rows-from", "-").want(exitFailure, "stdin:2:")
}
