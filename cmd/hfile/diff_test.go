package main

import (
	"os"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func TestDiffReadsBothRoots(t *testing.T) {
	enterRoot(t, rowLines("ab"))
	file := ht.ReadFile(t, "root/"+firstStoreFile)
	altered := writeHFile(t, rowLines("ac"), hfile.WriterOptions{BlockSize: 1024})
	if len(altered) != len(file) {
		t.Fatal("the files must have the same size")
	}
	for dir, content := range map[string][]byte{"copy": file, "altered": altered, "zeroed": make([]byte, len(file)), "missing": file} {
		saveRoot(t, dir, newRoot(nil, content))
	}
	ht.Must(t, os.Remove("missing/"+firstStoreFile))
	runLine(t, "diff root copy --snapshot s").want(exitOK)
	wantText(t, runLine(t, "diff root altered --snapshot s").want(exitFailure).stdout, "removed\tb\nadded\tc\n")
	runLine(t, "diff root zeroed --snapshot s").want(exitTrouble, "not an HFile")
	runLine(t, "diff root missing --snapshot s").want(exitTrouble, "is missing")
	runLine(t, "diff missing missing --snapshot s").want(exitTrouble, "is missing")

	ht.Must(t, os.Symlink("zeroed", "alias"))
	runLine(t, "diff zeroed alias --snapshot s --table t").want(exitOK) // one file is equal to itself, unread
}

func TestDiffComparesTags(t *testing.T) {
	enterTempDir(t, nil)
	for _, name := range []string{"1", "2"} {
		saveRoot(t, name, newRoot(nil, writeHFile(t, "r\tf\tq\t1\tPut\tv\t0\t70:0"+name+"\n", hfile.WriterOptions{})))
	}
	for _, line := range []string{"diff 1 2 --snapshot s", "diff 1/" + firstStoreFile + " 2/" + firstStoreFile} {
		wantText(t, runLine(t, line).want(exitFailure).stdout, "changed\tr\n")
	}
}

func TestDiffFailsWithStatus2(t *testing.T) {
	enterRoot(t, rowLines("a"))
	for _, line := range []string{"diff a b", "diff root --snapshot s --snapshot other", "diff root --snapshot s --table t --key-file missing", "diff root --table t --snapshot s --columns g"} {
		runLine(t, line).want(exitTrouble)
	}
}
