package main

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/storage"
)

func TestOutputNeverOverlapsAnInputOrARoot(t *testing.T) {
	enterRoot(t, rowLines("a"))
	for name, content := range map[string]string{
		"file": string(ht.ReadFile(t, "root/"+firstStoreFile)), "cells": rowLines("a"), "in/a.csv": "id,a\n1,x\n2,y,z\n", "key": testKey,
		"schema": "key id text\ncolumn a f:q text\n", "splits": "m\n", "cluster/hbase.version": "", "copy/" + tt.SchemaFile: "",
	} {
		putFile(t, name, []byte(content))
	}
	ht.Must(t, errors.Join(os.Symlink("root/data", "link"), os.Symlink("file", "alias"), os.Link("file", "twin"), os.Symlink("../cells", "root/exit")))
	ht.Must(t, errors.Join(os.Mkdir("elsewhere", 0o700), os.Symlink("../elsewhere", "root/archive")))
	before := readTree(t)
	const records = "import in/a.csv --row-key id --family f --skip-bad-lines "
	for _, line := range []string{
		"cat file -o file", "cat file -o alias", "cat alias -o twin", "cat file --schema schema --format csv -o schema", "cat file --key-file key -o key",
		"cat file -o root/exit", "write cells -o cells", "rewrite file -o file", "salvage file -o ./file", "inspect file --html file", "tune file --html file",
		"scan root --snapshot s -o root/" + firstStoreFile, "scan root --snapshot s -o root/new/", "scan root --snapshot s -o link/x", "scan root --snapshot s -o link/../x",
		"scan root --snapshot s -o elsewhere/x", "scan root --snapshot s -o ./", "scan root --snapshot s -o cluster/new/parts/", "inspect root --snapshot s --html root/page",
		"rewrite root --snapshot s -o root/data/default/copy", "rewrite root --snapshot s -o out --save-splits root/splits", "write cells -o cluster/file", "write cells -o copy/file",
		records + "-o in", records + "-o out --rejects in/a.csv", records + "-o out --save-splits in/a.csv", records + "-o out --save-partitions out/p",
		records + "-o out --splits splits --save-splits splits", records + "-o out --rejects same --save-splits same", records + "-o root/new/out",
		"import in --row-key id --family f -o in/out", records + "--splits-from root --table t -o elsewhere/out",
	} {
		runLine(t, line+" --force").want(exitUsage, "unsafe output path")
		if after := readTree(t); !maps.Equal(before, after) {
			t.Fatalf("%s changed the files to %q", line, slices.Sorted(maps.Keys(after)))
		}
	}
}

func TestForceReplacesOnlyOwnOutput(t *testing.T) {
	enterRoot(t, rowLines("a"))
	putFile(t, "cells", []byte(rowLines("a")))
	const load, export = "import cells -o out --force", "scan root --snapshot s --format csv -o out/ --force"
	for _, c := range []struct{ command, foreignName, foreignContent string }{
		{load, "dt=2024/part-0.parquet", "precious"}, {load, "notes.txt", "precious"}, {load, "_SUCCESS", "a manifest"},
		{load, "f/0123", string(ht.ReadFile(t, "root/"+firstStoreFile))},
		{export, "part-00001.csv", "precious"}, {export, "part-00000.parquet", "precious"}, {export, "_export", "precious"},
	} {
		ht.Must(t, os.RemoveAll("out"))
		runLine(t, c.command).want(exitOK)
		runLine(t, c.command).want(exitOK)
		runLine(t, map[string]string{load: export, export: load}[c.command]).want(exitFailure)
		putFile(t, "out/"+c.foreignName, []byte(c.foreignContent))
		before := readTree(t)
		runLine(t, c.command).want(exitFailure, filepath.FromSlash("out/"+c.foreignName))
		if !maps.Equal(before, readTree(t)) {
			t.Errorf("%s changed the directory with %s", c.command, c.foreignName)
		}
	}
}

func TestDefaultRejectsFileReplacesNothingForeign(t *testing.T) {
	enterTempDir(t, map[string]string{"in.tsv": "k\tv\nbad\n", "out.rejects": "l\tv\nworse\n"})
	const flags = " -o out --force --skip-bad-lines --columns HBASE_ROW_KEY,f:a"
	runLine(t, "import in.tsv"+flags).want(exitOK, "out.rejects.1")
	runLine(t, "import out.rejects"+flags).want(exitOK, "out.rejects.2")
	wantText(t, string(ht.ReadFile(t, "out.rejects")), "l\tv\nworse\n")
}

// startImport runs an import of stdin, and returns once it has read text. finish ends the input.
func startImport(t *testing.T, text, flags string) (finish func() result) {
	stdin, feed := io.Pipe()
	done := make(chan result, 1)
	go func() {
		var stderr strings.Builder
		status := run(t.Context(), strings.Fields("import - --format tsv --columns HBASE_ROW_KEY,f:a "+flags), stdin, io.Discard, &stderr)
		_ = stdin.Close() // it never fails
		done <- result{t: t, status: status, stderr: stderr.String()}
	}()
	_, err := io.WriteString(feed, text)
	ht.Must(t, err)
	return func() result {
		ht.Must(t, feed.Close())
		return <-done
	}
}

func TestTwoJobsCannotShareAnOutputDirectory(t *testing.T) {
	enterRoot(t, rowLines("a"))
	finish := startImport(t, "k\tv\n", "-o load --force")
	runLine(t, "rewrite root --snapshot s -o load --force").want(exitFailure, "another job")
	finish().want(exitOK)

	const export = "scan root --snapshot s --format csv -o parts/"
	runLine(t, export).want(exitOK)
	ht.Must(t, os.Remove("parts/_SUCCESS"))
	lock, err := storage.LocalPath("parts").Lock(t.Context())
	ht.Must(t, err)
	runLine(t, export+" --force").want(exitFailure, "another job")
	runLine(t, export+" --resume").want(exitFailure, "another job")
	ht.Must(t, lock.Release()) // as the system does for a killed process
	runLine(t, export+" --resume").want(exitOK, "1 of 1 parts")
}

func TestConcurrentExportsNeverBothSucceed(t *testing.T) {
	enterRoot(t, rowLines("abc"))
	for try := range 20 {
		var successCount atomic.Int64
		var jobs sync.WaitGroup
		for _, start := range []string{"a", "b"} {
			jobs.Go(func() {
				if runLine(t, fmt.Sprintf("scan root --snapshot s --format csv --start %s -o out%d/", start, try)).status == exitOK {
					successCount.Add(1)
				}
			})
		}
		jobs.Wait()
		if successCount.Load() != 1 {
			t.Fatalf("%d jobs succeeded", successCount.Load())
		}
	}
}

func expectMode(t *testing.T, pattern string, expected fs.FileMode) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		ht.Must(t, err)
		if info.Mode().Perm() != expected {
			t.Errorf("%s has the mode %o, expected %o", path, info.Mode().Perm(), expected)
		}
	}
}

func TestPlaintextOfEncryptedDataIsPrivate(t *testing.T) {
	key, _ := hex.DecodeString(testKey)
	file := writeHFile(t, rowLines("a"), hfile.WriterOptions{MasterKey: key})
	enterTempDir(t, map[string]string{"key": testKey, "file": string(file), "in.tsv": "k\tv\nbad\n", "replaced.csv": ""})
	ht.Must(t, os.Chmod("replaced.csv", 0o644))
	saveRoot(t, "root", newRoot([]string{"ENCRYPTION", "AES"}, file))
	for line, pattern := range map[string]string{
		"scan root --snapshot s -o x.parquet": "x.parquet", "scan root --snapshot s -o parts/": "parts/*", "cat file -o replaced.csv --force": "replaced.csv",
		"inspect file --html page": "page", "rewrite file --decrypt -o plain": "plain", "salvage file --decrypt -o saved": "saved",
		"rewrite root --snapshot s --decrypt -o load":                                                "load/f/*",
		"import in.tsv --columns HBASE_ROW_KEY,f:a --skip-bad-lines --save-splits out.splits -o out": "out.*",
	} {
		runLine(t, line+" --key-file key").want(exitOK)
		expectMode(t, pattern, 0o600)
	}
	expectMode(t, "load", 0o700)
}

func TestSpillFileOfAnEncryptedImportHasNoPlaintext(t *testing.T) {
	ht.SkipIfShort(t)
	if runtime.GOOS != "linux" {
		t.Skip("only /proc shows a file without a name")
	}
	for flags, expectsPlaintext := range map[string]bool{"-o plain": true, "-o encrypted --key-file key": false} {
		enterTempDir(t, map[string]string{"key": testKey})
		finish := startImport(t, strings.Repeat("k\tTOPSECRET\n", 1<<20), flags+" --memory 64K") // more than the parsers buffer
		expectMode(t, "_partial-[A-Z0-9]*", 0o700)
		var spilled []byte
		descriptors, _ := filepath.Glob("/proc/self/fd/*")
		for _, path := range descriptors {
			if target, _ := os.Readlink(path); strings.Contains(target, "_hfile-temp-") {
				spilled = append(spilled, ht.ReadFile(t, path)...)
			}
		}
		finish().want(exitOK)
		if len(spilled) == 0 || bytes.Contains(spilled, []byte("TOPSECRET")) != expectsPlaintext {
			t.Errorf("%s: %d bytes were spilled, and plaintext was expected: %t", flags, len(spilled), expectsPlaintext)
		}
	}
}

func TestFileModeOpensOutputToTheLoader(t *testing.T) {
	enterTempDir(t, map[string]string{"cells": rowLines("a")})
	runLine(t, "import cells -o out").want(exitOK, "read and write permission", "--file-mode")
	runLine(t, "import cells -o out --force --file-mode 666").want(exitOK)
	expectMode(t, "out/f/*", 0o666)
	expectMode(t, "out/f", 0o777)
	expectMode(t, "out", 0o777)
}
