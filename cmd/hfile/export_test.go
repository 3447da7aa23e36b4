package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

// withFields scans plain-snap with the lines of a schema, which have ; between them.
func withFields(fields string, args ...string) []string {
	for line := range strings.SplitSeq(fields, ";") {
		args = append(args, "--field", line)
	}
	return onPlain("scan", args...)
}

const plainFields = "key id text;column name a:a text;column n a:n long"

func TestExportPicksItsFormat(t *testing.T) {
	dir := t.TempDir()
	for name, start := range map[string]string{
		"x.CSV":     "id,name,n\nrow00,CEDAR-772,\nrow01,it's-1320,873\n",
		"x.ndjson":  `{"id":"row00","name":"CEDAR-772","n":null}` + "\n",
		"x.parquet": "PAR1", "x.arrow": "\xFF\xFF\xFF\xFF",
	} {
		path := filepath.Join(dir, name)
		succeed(t, withFields(plainFields, "-o", path)...)
		wantText(t, string(ht.ReadFile(t, path))[:len(start)], start)
		runWith(t, "", withFields(plainFields, "-o", path)...).want(exitFailure, "exists")
	}
	file := tempFile(t, strings.ReplaceAll(plainFields, ";", "\r\n"))
	wantText(t, succeed(t, onPlain("scan", "--schema", file, "--format=csv")...), string(ht.ReadFile(t, filepath.Join(dir, "x.CSV"))))
	wantText(t, succeed(t, onPlain("scan", "--format=csv", "--columns=a:a", "--limit=1")...),
		"row,family,qualifier,timestamp,type,value\nrow00,a,a,1699999997000,Put,CEDAR-772\n")
}

func TestCatExports(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	runWith(t, "r\tf\tq\t7\tPut\t\\x00\\xFF\n", "write", "-", "-o", path).want(exitOK)
	wantText(t, succeed(t, "cat", path, "--format=jsonl", "--meta"),
		`{"row":"r","family":"f","qualifier":"q","timestamp":7,"type":"Put","value":"\\x00\\xFF","sequence_id":0,"tags":""}`+"\n")
	wantText(t, succeed(t, "cat", path, "--format=csv", "--field=key k text", "--field=column v f:q short"), "k,v\nr,255\n")
	runWith(t, "", "cat", path, "--format=csv", "--field=key k text", "--field=column v g:q short").want(exitFailure, `family "f"`)
}

func TestExportOfBadValues(t *testing.T) {
	dir := t.TempDir()
	args := withFields("key id text;column name a:a int", "--stop=row02", "-o", filepath.Join(dir, "x.csv"))
	runWith(t, "", args...).want(exitFailure, `row "row00"`, "a:a", `"CEDAR-772"`, "--bad-values-as-null")
	wantFiles(t, dir, 0)
	runWith(t, "", append(args, "--bad-values-as-null")...).want(exitOK, "2 values", `row "row00"`)
	wantText(t, string(ht.ReadFile(t, filepath.Join(dir, "x.csv"))), "id,name\nrow00,\nrow01,\n")

	args = withFields("key id text;column name a:a int", "--format=csv", "-o", dir+"/parts/")
	runWith(t, "", args...).want(exitFailure, "needs --force")
	runWith(t, "", append(args, "--bad-values-as-null", "--force")...).want(exitOK, "became null")
}

func TestExportToAFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	args := withFields(plainFields, "--format=jsonl", "-o", dir+"/")
	succeed(t, args...)
	wantFiles(t, dir, 4+2)
	runWith(t, "", args...).want(exitFailure, "resume")
	ht.Must(t, os.Remove(filepath.Join(dir, "part-00002.jsonl")))
	runWith(t, "", append(args, "--resume", "--start=row1")...).want(exitFailure, "the scan has changed")
	runWith(t, "", append(args, "--resume")...).want(exitOK, "3 of 4 parts")
	var joined []byte
	for _, n := range "0123" {
		joined = append(joined, ht.ReadFile(t, filepath.Join(dir, "part-0000"+string(n)+".jsonl"))...)
	}
	wantText(t, string(joined), succeed(t, withFields(plainFields, "--format=jsonl")...))
	succeed(t, append(args, "--force", "--stop=row01")...)
	wantFiles(t, dir, 1+2)
}

func TestProposedSchemaExports(t *testing.T) {
	proposed := succeed(t, onPlain("schema", "--columns=a:a,a:n")...)
	got := succeed(t, onPlain("scan", "--schema", tempFile(t, proposed), "--format=csv", "--limit=2")...)
	wantText(t, got, "row,a,n\nrow00,CEDAR-772,\nrow01,it's-1320,873\n")
}

func TestExportUsage(t *testing.T) {
	for says, args := range map[string][]string{
		"not both":         withFields(plainFields, "--schema=x"),
		"--field:2:":       withFields("key id text;column n a:n number", "--format=csv"),
		"has no types":     withFields(plainFields),
		"several versions": withFields(plainFields, "--format=csv", "--versions=2"),
		"a .gz file":       onPlain("scan", "-o", "x.csv.gz"),
		"needs a folder":   onPlain("scan", "--resume"),
		"needs a schema":   onPlain("scan", "--format=csv", "--bad-values-as-null"),
		"at least 1":       onPlain("schema", "--sample-rows=0"),
	} {
		runWith(t, "", args...).want(exitUsage, says)
	}
	runWith(t, "", withFields("key id text;column n z:n long", "--format=csv")...).want(exitFailure, `column "n"`)
}
