package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

const hbaseTables = "../../testdata/tables/"

func onPlain(verb string, args ...string) []string {
	return append([]string{verb, hbaseTables + "root", "--snapshot", "plain-snap"}, args...)
}

func TestScanGivesHBasesDigests(t *testing.T) {
	for i, c := range ht.ReadTable(t, hbaseTables+"cases.tsv") {
		args := []string{"scan", hbaseTables + "root", "--" + c["source"], c["name"], "--now", c["now"], "--limit", c["limit"]}
		switch {
		case c["filter_text"] != "":
			args = append(args, "--scan", c["scan"], "--filter", c["filter_text"])
		case i%2 == 0:
			args = append(args, "--scan", c["scan"], "--split-size=2KiB")
		default:
			args = append(args, "-Dhbase.mapreduce.scan="+c["scan"], "-D", "hbase.client.scanner.caching=100")
		}
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(succeed(t, args...)))); got != c["sha256"] {
			t.Errorf("%s: got the digest %s", c["id"], got)
		}
	}
}

// The flags are held against the whole result, which TestScanGivesHBasesDigests vouches for.
func TestScanFlags(t *testing.T) {
	whole := succeed(t, onPlain("scan")...)
	for flags, pattern := range map[string]string{
		"--start row2 --stop row4":                                  `row[23]`,
		"--prefix row3 --start row35":                               `row3[5-9]`,
		"--start row30 --stop row32 --exclude-start --include-stop": `row3[12]\t`,
		"--columns b,a:,b:x --prefix row1":                          `row1[^\t]*\t(b\t|a\t\t)`,
		"--time-range 0, --versions 1 --format CELLS":               ``,
		"-Dhbase.mapreduce.scan.row.start=row9":                     `row9`,
	} {
		want := regexp.MustCompile(`(?m)^`+pattern+`.*\n`).FindAllString(whole, -1)
		if len(want) == 0 {
			t.Fatalf("%s selects nothing", flags)
		}
		wantText(t, succeed(t, onPlain("scan", strings.Fields(flags)...)...), strings.Join(want, ""))
	}
	row := func(name string) string {
		return strings.Join(regexp.MustCompile(`(?m)^`+name+`\t.*\n`).FindAllString(whole, -1), "")
	}
	wantText(t, succeed(t, onPlain("scan", "--reverse", "--prefix", "row5", "--start", "row51", "--limit=2")...), row("row51")+row("row50"))
	wantText(t, succeed(t, onPlain("get", "row51", "nothing", "row50")...), row("row51")+row("row50"))
	wantText(t, succeed(t, onPlain("count", "--start=row50", "--limit=2")...), fmt.Sprintf("2\t%d\n", strings.Count(row("row50")+row("row51"), "\n")))
	wantText(t, succeed(t, "scan", "-Dhbase.rootdir="+hbaseTables+"root", "-Dhbase.TableSnapshotInputFormat.snapshot.name=plain-snap"), whole)

	out := filepath.Join(t.TempDir(), "out")
	runWith(t, "", onPlain("scan", "-o", out, "--metrics")...).want(exitOK, fmt.Sprintf("cells=%d ", strings.Count(whole, "\n")), "files_read=")
	wantText(t, string(ht.ReadFile(t, out)), whole)
}

func TestSplitsRunInOtherProcesses(t *testing.T) {
	splits := slices.Collect(strings.Lines(succeed(t, onPlain("splits", "--json", "--split-size=4KiB", "--start=row1")...)))
	joined := ""
	for _, split := range splits {
		joined += succeed(t, onPlain("scan", "--split", split)...)
	}
	wantText(t, joined, succeed(t, onPlain("scan", "--start=row1")...))
	if regions := strings.Count(succeed(t, onPlain("splits")...), "\n"); regions != 4 || len(splits) <= regions {
		t.Errorf("got %d splits, and %d fine ones", regions, len(splits))
	}
}

// fullDisk takes one write.
type fullDisk struct{ strings.Builder }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.Len() > 0 {
		return 0, errors.New("disk full")
	}
	return d.Builder.Write(p)
}

func TestAFailedScanSaysHowToResume(t *testing.T) {
	var out fullDisk
	var messages strings.Builder
	status := run(t.Context(), onPlain("scan", "--limit=60"), nil, &out, &messages)
	_, advice, _ := strings.Cut(messages.String(), "add: ")
	if status != exitFailure || advice == "" {
		t.Fatalf("got status %d and %q", status, &messages)
	}
	rest := succeed(t, onPlain("scan", strings.Fields(strings.ReplaceAll(advice, "'", ""))...)...)
	wantText(t, out.String()+rest, succeed(t, onPlain("scan", "--limit=60")...))
}

func TestTTLsAreMentionedOnce(t *testing.T) {
	r := runWith(t, "", "count", hbaseTables+"root", "--snapshot", "ttl-snap").want(exitOK, "TTLs hid", "--now")
	if quiet := runWith(t, "", onPlain("count")...); strings.Count(r.stderr, "\n") != 1 || quiet.stderr != "" {
		t.Errorf("got %q, and without TTLs %q", r.stderr, quiet.stderr)
	}
}

func TestBadScans(t *testing.T) {
	runWith(t, "", onPlain("scan", "--columns", "x")...).want(exitFailure, `no family "x"`, "a, b")
	runWith(t, "", "scan", hbaseTables+"root", "--snapshot", "plain-snip").want(exitFailure, "plain-snap")
	runWith(t, "", onPlain("scan", "--reverse", "--start=a", "--stop=z")...).want(exitOK, "the range is empty")
	for says, args := range map[string][]string{
		"--snapshot or --table": {"scan", hbaseTables + "root"},
		"need --snapshot":       {"count", hbaseFiles + "one-none.hfile", "--versions=2"},
		"--filter":              onPlain("scan", "--filter", "PrefixFilter('a' AND"),
		"--scan":                onPlain("scan", "--scan", "not base64"),
		"want FROM,TO":          onPlain("scan", "--time-range", "5,4"),
		"give one of them":      onPlain("scan", "--scan", "OAE=", "-Dhbase.mapreduce.scan.maxversions=2"),
		"name two sides":        onPlain("diff"),
	} {
		runWith(t, "", args...).want(exitUsage, says)
	}
}

func TestDiff(t *testing.T) {
	wantText(t, succeed(t, onPlain("diff", hbaseTables+"root")...), "")
	r := runWith(t, "", onPlain("diff", "--snapshot", "deletes-snap")...).want(exitFailure)
	if !strings.Contains(r.stdout, "changed\trow") || r.stderr != "" {
		t.Errorf("got %q and %q", r.stdout, r.stderr)
	}
	other := filepath.Join(t.TempDir(), "other")
	runWith(t, rowLines("bc")+rowLines("c")+rowLines("d"), "write", "-", "-o", other, "--compression=gz").want(exitOK)
	wantText(t, runWith(t, "", "diff", writeRows(t, "abc"), other).want(exitFailure).stdout, "removed\ta\nchanged\tc\nadded\td\n")
}
