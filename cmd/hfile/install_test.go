package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

const modulePath = "github.com/gohfile/go-hfile"

func outputOf(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

// firstCell is that of the snapshot plain-snap.
const firstCell = "row00\ta\t\t1699999988000\tPut\tAmber-775\n"

func TestInstalledBinary(t *testing.T) {
	ht.SkipIfShort(t)
	dir := t.TempDir()
	t.Setenv("GOBIN", dir)
	outputOf(t, repository, "go", "install", "-buildvcs=false", "./cmd/hfile")
	got := outputOf(t, dir, filepath.Join(dir, "hfile"), "scan", filepath.Join(repository, "testdata/tables/root"), "--snapshot=plain-snap")
	if !strings.HasPrefix(got, firstCell) {
		t.Errorf("got %.100q", got)
	}
}

func TestLibraryInAnotherModule(t *testing.T) {
	ht.SkipIfShort(t)
	dir := t.TempDir()
	// With the same requirements and sums, nothing has to be downloaded.
	goMod := strings.Replace(string(ht.ReadFile(t, filepath.Join(repository, "go.mod"))), modulePath, "example.com/user", 1)
	goMod += "\nrequire " + modulePath + " v0.0.0\nreplace " + modulePath + " => " + strconv.Quote(repository) + "\n"
	putFile(t, filepath.Join(dir, "go.mod"), []byte(goMod))
	putFile(t, filepath.Join(dir, "go.sum"), ht.ReadFile(t, filepath.Join(repository, "go.sum")))
	ht.Must(t, os.CopyFS(dir, os.DirFS("testdata/user")))
	t.Setenv("GOWORK", "off")
	wantText(t, outputOf(t, dir, "go", "run", ".", filepath.Join(repository, "testdata/tables/root"), "plain-snap"), firstCell)
}

// A program that reads or writes files links the codecs and little else: no HDFS, S3, Arrow, Parquet or CLI library.
func TestWhatPackageHFileLinks(t *testing.T) {
	allowed := strings.Fields(modulePath + ` github.com/anchore/go-lzo github.com/cespare/xxhash/v2 github.com/golang/snappy
		github.com/google/btree github.com/klauspost/compress github.com/pierrec/lz4/v4 golang.org/x/sync golang.org/x/sys
		google.golang.org/protobuf`)
	modules := strings.Fields(outputOf(t, repository, "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "./hfile"))
	if !slices.Contains(modules, modulePath) {
		t.Errorf("got %q", modules)
	}
	for _, module := range modules {
		if !slices.Contains(allowed, module) {
			t.Errorf("it links %s", module)
		}
	}
}
