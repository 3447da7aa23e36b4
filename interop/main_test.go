//go:build interop

package interop

import (
	"flag"
	"strconv"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

var (
	seed      = flag.Int("seed", 2, "seed of the data; testdata/ has seed 1")
	publicDir = flag.String("public", "", "also read the `folder` of other projects' files, which lists them in expected.tsv")
)

// hbase runs a class of the harness, and returns its output.
func hbase(t *testing.T, class string, args ...string) string {
	t.Helper()
	out, err := oracle.Run(t.Context(), class, args...)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}

// generate has a class of the harness fill a new folder.
func generate(t *testing.T, class string, args ...string) string {
	t.Helper()
	dir := t.TempDir()
	hbase(t, class, append([]string{dir, strconv.Itoa(*seed)}, args...)...)
	return dir
}

// binary builds the command.
func binary(t *testing.T) string {
	path, err := oracle.BuildCommand(t.Context(), t.TempDir())
	ht.Must(t, err)
	return path
}
