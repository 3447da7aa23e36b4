package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

// notFacts matches what HBase prints that is about its JVM, or is the same whatever the file has.
var notFacts = regexp.MustCompile(`(heapsize: |checksumType=|bytesPerChecksum=|onDiskDataSizeWithHeader=|totalChecksumBytes=|blocksize=| encoding=|cap= )\w+|@[0-9a-f]+`)

func TestPrinterMatchesHBase(t *testing.T) {
	t.Chdir("../../testdata/printer")
	for line := range strings.Lines(string(ht.ReadFile(t, "commands.tsv"))) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		name, args := fields[0], strings.Fields(fields[2])
		t.Run(name, func(t *testing.T) {
			status, err := strconv.Atoi(fields[1])
			ht.Must(t, err)
			if name == "empty-h" { // HBase fails, though the file is sound
				status = 0
			}
			r := runWith(t, "", args...).want(status & 0xFF)
			got, want := r.stdout, string(ht.ReadFile(t, "out/"+name+".stdout"))
			if strings.Contains(fields[2], "-m") || strings.Contains(fields[2], "-h") {
				got, want = notFacts.ReplaceAllString(got, "$1"), notFacts.ReplaceAllString(want, "$1")
			}
			wantText(t, got, want)
			warnings, _ := os.ReadFile("out/" + name + ".stderr") // absent if there were none
			wantText(t, r.stderr, string(warnings))
		})
	}
}

func TestPrinterTellsTheTruth(t *testing.T) {
	const plain = "../../testdata/printer/cf/plain"
	// The first block has 555 bytes: a header of 33, a payload of 518 and one checksum.
	if out := succeed(t, "-h", plain); !strings.Contains(out, "checksumType=CRC32C, bytesPerChecksum=16384, onDiskDataSizeWithHeader=551, getOnDiskSizeWithHeader=555, totalChecksumBytes=4,") {
		t.Errorf("got %s", out)
	}
	file := ht.ReadFile(t, plain)
	file[600]++
	runWith(t, "", "-p", "-f", tempFile(t, string(file))).want(254, "offset 555", "wrong checksum")
}

func TestPrinterCommandLines(t *testing.T) {
	const plain = "../../testdata/printer/cf/plain"
	want := succeed(t, "-p", "-m", "-w", "row07", "-f", plain)
	for _, args := range [][]string{
		{"-pm", "-wrow07", plain}, {plain, "--printkv", "-printmeta", "--seekToRow", "row07"}, {"hfile", "-p", "-m", "-w", "row07", "-file", plain},
		{"--threads", "1", "-D", "a=b", "-Dc=d", "-p", "-m", "-w", "row07", "--file=" + plain},
	} {
		wantText(t, succeed(t, args...), want)
	}
	wantText(t, succeed(t, "-e", "-w", "-stats", plain), "Scanned kv count -> 0\n")
	wantText(t, succeed(t, keyFlag(t), "-e", hbaseFiles+"aes-empty.hfile"), "Scanned kv count -> 0\n")
	for _, args := range [][]string{{"-h"}, {"-h", "cat"}, {"cat", "-h"}, {"print", "--help"}} {
		if out := succeed(t, args...); !strings.Contains(out, "Usage:") {
			t.Errorf("%v: got %s", args, out)
		}
	}
	for _, args := range [][]string{{"-p"}, {"-x", "-f", plain}, {"-f"}, {"-f", plain, "-r", "t,,1"}, {"-r", "t,,1"}} {
		runWith(t, "", args...).want(1, "--help")
	}
	runWith(t, "", "-w", "", plain).want(255, "Invalid row")
}

func TestPrinterInARoot(t *testing.T) {
	const root = "../../testdata/tables/root"
	files, err := filepath.Glob(root + "/data/default/plain/*/*/[0-9a-f]*")
	ht.Must(t, err)
	region := filepath.Dir(filepath.Dir(files[0]))
	files, err = filepath.Glob(region + "/[a-c]/*")
	ht.Must(t, err)
	wantText(t, succeed(t, "-Dhbase.rootdir="+root, "-p", "-r", "plain,,1."+filepath.Base(region)+"."), succeed(t, append([]string{"-p"}, files...)...))

	files, err = filepath.Glob(root + "/*/data/default/mob/*/*/" + strings.Repeat("?", 32))
	if ht.Must(t, err); !strings.Contains(succeed(t, append([]string{"-p"}, files...)...), "Tag type : 5") {
		t.Fatalf("%v have no MOB pointers", files)
	}
	wantText(t, runWith(t, "", append([]string{"-i"}, files...)...).want(exitOK).stderr, "")
	runWith(t, "", append([]string{"-i", "-Dhbase.rootdir=" + t.TempDir()}, files...)...).want(exitOK, "is missing")
}
