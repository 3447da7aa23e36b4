//go:build interop

package interop

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/inspect"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// verifyMatrix requires all that Matrix wrote into dir to verify, and to print as in HBase.
func verifyMatrix(t *testing.T, dir string) {
	var printable []string
	for _, m := range ht.Matrix(t, dir) {
		verdict, err := ht.Verify(t, ht.ReadFile(t, m.Path()), m.ReaderOptions(t))
		if err != nil || len(verdict.Problems) > 0 || fmt.Sprint(verdict.Cells) != m.Fields["cells"] {
			t.Errorf("%s: got %d cells, %v and %v; want %s cells", m.Name(), verdict.Cells, verdict.Problems, err, m.Fields["cells"])
		}
		// HBase's tool takes no key, and reads these codecs without further settings.
		if codec := m.Fields["codec"]; m.Fields["key"] == "-" && (codec == "NONE" || codec == "GZ") {
			printable = append(printable, m.Path())
		}
	}
	var ours bytes.Buffer
	p := inspect.Printer{Out: &ours, Warnings: io.Discard, Values: true, Meta: true, Index: true}
	for _, path := range printable {
		r, err := hfile.Open(path, hfile.ReaderOptions{})
		ht.Must(t, err)
		ht.Must(t, p.Print(r))
		ht.Must(t, r.Close())
	}
	ht.Must(t, p.Finish())
	theirs := hbase(t, "org.apache.hadoop.hbase.io.hfile.HFilePrettyPrinter", append([]string{"-p", "-m", "-b"}, printable...)...)
	heapSize := regexp.MustCompile(`heapsize: \d+`)
	ht.WantBytes(t, heapSize.ReplaceAll(ours.Bytes(), nil), heapSize.ReplaceAll([]byte(theirs), nil))
}

// verifyTables requires every table and snapshot that Tables wrote into dir to verify.
func verifyTables(t *testing.T, dir string) {
	root := table.NewRoot(storage.Local(filepath.Join(dir, "root")), table.Options{})
	verify := func(layout *table.Table, layoutErr error) {
		report, err := inspect.VerifyTable(t.Context(), layout, layoutErr, hfile.VerifyOptions{})
		if ht.Must(t, err); len(report.Problems) > 0 || report.Cells == 0 && !strings.Contains(layout.Name, "empty") {
			t.Errorf("%v: got %d cells and the problems %q", layout, report.Cells, report.Problems)
		}
	}
	tables, err := root.Tables(t.Context())
	ht.Must(t, err)
	snapshots, err := root.Snapshots(t.Context())
	if ht.Must(t, err); len(tables) == 0 || len(snapshots) == 0 {
		t.Fatalf("got the tables %v and the snapshots %v", tables, snapshots)
	}
	for _, name := range tables {
		verify(root.Table(t.Context(), name))
	}
	for _, name := range snapshots {
		verify(root.Snapshot(t.Context(), name))
	}
}

// TestSalvageEveryFlipAndCut has HBase check each distinct file that salvaging gives.
func TestSalvageEveryFlipAndCut(t *testing.T) {
	var mu sync.Mutex
	saved := map[string][]kv.Cell{}
	t.Run("damage", func(t *testing.T) {
		for i, compression := range ht.Compressions {
			for j, encoding := range ht.Encodings {
				t.Run(fmt.Sprint(compression, "-", encoding), func(t *testing.T) {
					t.Parallel()
					v := ht.SmallVictim(t, *seed*100+i*len(ht.Encodings)+j, hfile.WriterOptions{Compression: compression, Encoding: encoding})
					v.CheckFlipsAndCuts(t, 0, 1, func(file []byte, cells []kv.Cell) {
						mu.Lock()
						defer mu.Unlock()
						saved[string(file)] = cells
					})
				})
			}
		}
	})
	check := newChecker(t)
	for file, cells := range saved {
		check.add(fmt.Sprint("saved-", check.count), []byte(file), ht.FormatCells(cells), hfile.WriterOptions{})
	}
	check.run()
	t.Logf("HBase checked %d files", check.count)
}
