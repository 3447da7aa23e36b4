package main

import (
	"os"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
)

func TestClusterRootWithoutWALDirectoryIsRefused(t *testing.T) {
	for _, marker := range []string{"hbase.id", "MasterData/data/file"} {
		enterRoot(t, rowLines("ab"))
		putFile(t, "root/"+marker, nil)
		runLine(t, "count root --table t").want(exitFailure, "hbase.wal.dir", "--ignore-wals")
		wantText(t, runLine(t, "count root --table t --ignore-wals").want(exitOK, "not been flushed").stdout, "2\t2\n")
		wantText(t, runLine(t, "count root --snapshot s").want(exitOK).stderr, "")
		wantText(t, runLine(t, "ls root").want(exitOK).stderr, "")
		ht.Must(t, os.Mkdir("root/WALs", 0o700)) // as after a clean shutdown
		wantText(t, runLine(t, "count root --table t").want(exitOK).stderr, "")
	}
}

// scanningCommands run on the snapshot "s" of enterRoot.
var scanningCommands = []string{
	"scan", "scan --format csv -o parts/", "count", "get a", "schema", "splits --split-size 1K", "diff --table t", "rewrite --dry-run",
}

func runOnSnapshot(t *testing.T, command string) result {
	name, options, _ := strings.Cut(command, " ")
	return runLine(t, name+" root --snapshot s "+options)
}

func TestSkipFlushSnapshotIsAnnounced(t *testing.T) {
	enterRoot(t, rowLines("a"))
	description := &pb.SnapshotDescription{Name: new("s"), Table: new("t"), Type: new(int32(2)), Version: new(int32(2))}
	putFile(t, "root/"+tt.SnapshotDir+".snapshotinfo", pb.Append(nil, description))
	for _, command := range append([]string{"verify", "inspect"}, scanningCommands...) {
		runOnSnapshot(t, command).want(exitOK, "snapshot s was taken with SKIPFLUSH, so it lacks")
	}
	for line, expected := range map[string]string{
		"ls root": "SKIPFLUSH", "ls root --json": `"skip_flush":true`,
		"inspect root --snapshot s": "SKIPFLUSH", "inspect root --snapshot s --json": `"skip_flush":true`,
	} {
		if got := runLine(t, line).want(exitOK).stdout; strings.Count(got, expected) != 1 {
			t.Errorf("%s: expected %s once in %s", line, expected, got)
		}
	}
}

func TestEveryScanReportsExpiredCells(t *testing.T) {
	const expiredByTag = "a\tf\tq\t1\tPut\tv\t0\t8:0000000000000001\n"
	for expected, enter := range map[string]func(){
		"TTLs hid 1 cells in 1 files that were not read in snapshot s; --now": func() { enterRoot(t, rowLines("a"), "TTL", "60") },
		"TTLs hid 1 cells in snapshot s; --now":                               func() { enterRoot(t, expiredByTag) },
	} {
		enter()
		putFile(t, "root/"+tt.SchemaFile, tt.Marked(tt.Schema("TTL", "61"))) // so that diff reads both sides
		for _, command := range scanningCommands {
			if strings.HasPrefix(command, "splits") && !strings.Contains(expected, "files") { // it reads no cell
				continue
			}
			runOnSnapshot(t, command).want(exitOK, expected)
		}
	}
	enterRoot(t, expiredByTag)
	runLine(t, "cat --format csv root/"+firstStoreFile, "--field=key k text").want(exitOK, "TTLs hid 1 cells")
}

func TestTableIsReadFromItsParentsDuringAMerge(t *testing.T) {
	enterTempDir(t, nil)
	root := tt.NewRoot()
	root.Put(root.AddRegion(tt.Region("", "m", 100))+"f/0a", writeHFile(t, rowLines("a"), hfile.WriterOptions{}))
	root.Put(root.AddRegion(tt.Region("m", "", 100))+"f/0b", writeHFile(t, rowLines("z"), hfile.WriterOptions{}))
	root.AddRegion(tt.Region("", "", 101))
	saveRoot(t, "root", root)
	wantText(t, runLine(t, "scan root --table t").want(exitOK).stdout, rowLines("az"))
}
