package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func TestWriteGivesHBasesBytes(t *testing.T) {
	settableByFlags := regexp.MustCompile(`^(codec-none|one-|duplicates|tags-compressed|meta-rowcol)`)
	compared := 0
	for _, m := range ht.Matrix(t, hbaseFiles) {
		f := m.Fields
		if !settableByFlags.MatchString(m.Name()) {
			continue
		}
		out := filepath.Join(t.TempDir(), "out")
		runWith(t, string(m.Expected(t)), "write", "-", "-o", out, "--create-time=1700000000000", "--order", f["comparator"],
			"--encoding", strings.ToLower(f["encoding"]), "--bloom", f["bloom"], "--block-size", f["block_size"],
			"--sequence-id", f["max_seq_id"], fmt.Sprint("--compress-tags=", strings.HasPrefix(m.Name(), "tags-compressed"))).want(exitOK)
		ht.WantBytes(t, ht.ReadFile(t, out), ht.ReadFile(t, m.Path()))
		wantFiles(t, filepath.Dir(out), 1)
		compared++
	}
	if compared < 9 {
		t.Errorf("only %d files were compared", compared)
	}
}

func TestTagsThatComeLate(t *testing.T) {
	cells := ht.RandomCells(ht.Random(1), 5000, false)
	cells[len(cells)-1].Tags = []byte{0, 1, 70}
	text, out, key := string(ht.FormatCells(cells)), filepath.Join(t.TempDir(), "out"), keyFlag(t)
	runWith(t, text, "write", "-", "-o", out, key, "--compression=zstd").want(exitOK)
	wantText(t, succeed(t, "cat", "--meta", key, out), text)
	wantFiles(t, filepath.Dir(out), 1)
}

func TestWriteSorts(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	runWith(t, rowLines("cab"), "write", "-", "-o", out, "--sort").want(exitOK)
	wantText(t, succeed(t, "cat", out), rowLines("abc"))
}

func TestFailedOutputLeavesAndReplacesNothing(t *testing.T) {
	out := tempFile(t, "precious")
	damaged := ht.ReadFile(t, writeRows(t, "abc"))
	damaged[100] ^= 1
	for _, path := range []string{out, out + "-new"} {
		runWith(t, rowLines("acb"), "write", "-", "-o", path, "--force").want(exitFailure, "stdin:3:", "b/f:q/1/Put", "c/f:q/1/Put", "--sort")
		runWith(t, rowLines("a")+"b\tg\tq\t1\tPut\t\t1\t1:\n", "write", "-", "-o", path, "--force").want(exitFailure, "second family")
		runWith(t, "", "rewrite", tempFile(t, string(damaged)), "-o", path, "--force").want(exitFailure, "wrong checksum")
	}
	runWith(t, rowLines("a"), "write", "-", "-o", out).want(exitFailure, "already exists", "--force")
	runWith(t, rowLines("a"), "write", "-", "-o", out+"/file").want(exitFailure, out+"/file")
	wantText(t, string(ht.ReadFile(t, out)), "precious")
	wantFiles(t, filepath.Dir(out), 1)
}

func TestRewriteMergesFiles(t *testing.T) {
	merged := filepath.Join(t.TempDir(), "merged")
	succeed(t, "rewrite", writeRows(t, "ace"), writeRows(t, "bcd"), "-o", merged, "--compression", "Snappy")
	wantText(t, succeed(t, "cat", merged), rowLines("abccde"))
}

func TestOnlyDecryptDecrypts(t *testing.T) {
	in, out, key := hbaseFiles+"aes-zstd-framed.hfile", filepath.Join(t.TempDir(), "out"), keyFlag(t)
	want := succeed(t, "cat", "--meta", key, in)
	succeed(t, "rewrite", in, "-o", out, key, "--compression=none")
	runWith(t, "", "cat", out).want(exitFailure, "encrypted")
	wantText(t, succeed(t, "cat", "--meta", key, out), want)

	for form, startsWithMagic := range map[string]bool{"--encoding=diff": false, "--zstd=plain": true} {
		succeed(t, "rewrite", in, "-o", out, key, "--force", "--decrypt", form)
		wantText(t, succeed(t, "cat", "--meta", out), want)
		if bytes.HasPrefix(ht.ReadFile(t, out)[33:], []byte("\x28\xB5\x2F\xFD")) != startsWithMagic {
			t.Errorf("%s gives the wrong form of ZSTD", form)
		}
	}
}
