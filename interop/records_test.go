//go:build interop

package interop

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

var python = flag.String("python", "python3", "a `Python` that has the packages of python/requirements.txt")

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := oracle.Output(exec.CommandContext(t.Context(), program, args...))
	ht.Must(t, err)
	return out
}

func peer(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, *python, append([]string{"python/peer.py"}, args...)...)
}

// Typed records go from pyarrow and DuckDB into HBase, and what HBase returns goes back to them.
func TestTypedRecords(t *testing.T) {
	program, inputs, dir, seed := binary(t), t.TempDir(), t.TempDir(), strconv.Itoa(*seed)
	want, schema := peer(t, "write", inputs, seed), "--schema="+filepath.Join(inputs, "_schema")
	_, scanned := writeAndLoad(t, program, "import", inputs, schema, "--timestamp=5", "--regions=3")
	ht.WantBytes(t, []byte(scanned), []byte(want))

	file := filepath.Join(dir, "scanned")
	ht.Must(t, os.WriteFile(file, ht.Write(t, ht.ParseCells(t, []byte(scanned)), hfile.WriterOptions{}), 0o666))
	for _, exported := range []string{file + ".parquet", file + ".arrow"} {
		output(t, program, "cat", file, schema, "-o", exported)
		peer(t, "check", exported, seed)
	}
}

// checkCellRecords exports snapshots from the output of Tables, and wants HBase's digest from every reader.
func checkCellRecords(t *testing.T, dir string) {
	program, cases := binary(t), ht.ReadTable(t, filepath.Join(dir, "cases.tsv"))
	for _, snapshot := range []string{"binary-snap", "wide-snap"} {
		c := cases[slices.IndexFunc(cases, func(c map[string]string) bool { return c["name"] == snapshot && c["description"] == "versions=all" })]
		wantDigest := func(reader, cells string) {
			if fmt.Sprintf("%x", sha256.Sum256([]byte(cells))) != c["sha256"] {
				t.Errorf("%s through %s: the cells are not HBase's", snapshot, reader)
			}
		}
		exported := filepath.Join(t.TempDir(), "cells.")
		for _, format := range []string{"csv", "jsonl", "arrow", "parquet"} {
			output(t, program, "scan", filepath.Join(dir, "root"), "--snapshot", snapshot, "--scan", c["scan"], "--now", c["now"], "-o", exported+format)
			out := filepath.Join(t.TempDir(), "out")
			output(t, program, "import", exported+format, "-o", out)
			cells := ht.BulkCells(ht.ReadBulkDir(t, out, hfile.ReaderOptions{}))
			ht.Sort(cells)
			var text []byte
			for i := range cells {
				text = new(celltext.Formatter).Append(text, &cells[i])
			}
			wantDigest(format, string(text))
		}
		for _, library := range []string{"pyarrow", "duckdb"} {
			wantDigest(library+" and Arrow", peer(t, "cells", library, exported+"arrow"))
			wantDigest(library+" and Parquet", peer(t, "cells", library, exported+"parquet"))
		}
		library, copied := map[string]string{"binary-snap": "duckdb", "wide-snap": "pyarrow"}[snapshot], exported+"copy.parquet"
		peer(t, "copy", library, exported+"arrow", copied)
		_, scanned := writeAndLoad(t, program, "import", copied)
		wantDigest(library+" and a bulk load", scanned)
	}
}
