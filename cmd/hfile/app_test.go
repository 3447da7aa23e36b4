package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

const hbaseFiles = "../../testdata/files/"

// A result is what one run of the program gave.
type result struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

func runWith(t *testing.T, stdin string, args ...string) result {
	var stdout, stderr bytes.Buffer
	status := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return result{t, status, stdout.String(), stderr.String()}
}

// succeed runs the program, and returns its output.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	return runWith(t, "", args...).want(exitOK).stdout
}

// want requires an exit status, and parts of the messages.
func (r result) want(status int, says ...string) result {
	r.t.Helper()
	ok := r.status == status
	for _, part := range says {
		ok = ok && strings.Contains(r.stderr, part)
	}
	if !ok {
		r.t.Fatalf("got status %d and %q, want status %d and %q", r.status, r.stderr, status, says)
	}
	return r
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	ht.WantBytes(t, []byte(got), []byte(want))
}

func tempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	ht.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

const testKey = "000102030405060708090a0b0c0d0e0f"

func keyFlag(t *testing.T) string { return "--key-file=" + tempFile(t, testKey+"\r\n") }

func wantFiles(t *testing.T, dir string, count int) {
	t.Helper()
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != count {
		t.Fatalf("got the files %v and %v, want %d files", entries, err, count)
	}
}

func TestBadUsage(t *testing.T) {
	file := hbaseFiles + "one-none.hfile"
	for says, args := range map[string][]string{
		"unknown command":           {"dog"},
		"unknown flag":              {"cat", file, "--nothing"},
		"hfile cat FILE...":         {"cat"},
		"two hex digits":            {"cat", file, "--start", `\x4`},
		"--threads":                 {"count", file, "--threads=-1"},
		"at least one row":          {"get", file},
		"with -o":                   {"write", "-"},
		"want one of NONE, GZ":      {"write", "-", "-o", "x", "--compression", "rar"},
		"read but not written":      {"write", "-", "-o", "x", "--compression", "lzo"},
		"PREFIX_TREE":               {"write", "-", "-o", "x", "--encoding", "prefix_tree"},
		"needs --bloom-prefix":      {"write", "-", "-o", "x", "--bloom", "rowprefix_fixed_length"},
		"want a positive size":      {"write", "-", "-o", "x", "--block-size", "0"},
		"the block size must be":    {"rewrite", file, "-o", "x", "--block-size", "1TiB"},
		"choose NONE, GZ, SNAPPY, ": {"rewrite", hbaseFiles + "empty-lzo.hfile", "-o", "x"},
	} {
		runWith(t, "", args...).want(exitUsage, says, "--help")
	}
}

func TestUnreadableFiles(t *testing.T) {
	for says, path := range map[string]string{
		"not an HFile":                   tempFile(t, "text"),
		"it is a directory":              t.TempDir(),
		"nowhere":                        "nowhere",
		"give it with --key-file":        hbaseFiles + "aes-empty.hfile",
		"give it with --zstd-dictionary": hbaseFiles + "zstd-dictionary.hfile",
		"truncated":                      tempFile(t, string(ht.ReadFile(t, hbaseFiles+"deletes.hfile")[:9000])),
	} {
		for _, args := range [][]string{{"cat", path}, {"count", path}, {"get", path, "row"}} {
			wantText(t, runWith(t, "", args...).want(exitFailure, path, says).stdout, "")
		}
	}
}

func TestKeysAreNeverShown(t *testing.T) {
	for _, keyFile := range []string{testKey, tempFile(t, testKey+"zz"), tempFile(t, testKey+"00"), tempFile(t, "ff"+testKey[2:])} {
		r := runWith(t, "", "cat", hbaseFiles+"aes-empty.hfile", "--key-file", keyFile).want(exitFailure, "key")
		if strings.Contains(r.stderr, testKey[2:]) {
			t.Errorf("got %q", r.stderr)
		}
	}
}
