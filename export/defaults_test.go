package export_test

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/gohfile/go-hfile/export"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

func TestEntryPointsCheckTheSchemaAgainstTheScan(t *testing.T) {
	tab := newTable(t, []kv.Cell{put("r", "a", "v", 1, "x")})
	for expected, c := range map[string]struct {
		schema string
		scan   scan.Scan
	}{
		`no family "z"`:    {"key k text;column v z:v text", scan.Scan{}},
		"several versions": {"key k text;column v a:v text", scan.Scan{Versions: 2}},
		"leave out":        {"key k text;column v a:v text", scan.Scan{Columns: map[string][][]byte{"b": nil}}},
		"neither maps":     {"key k text;column w a:w text;strict", scan.Scan{}},
	} {
		o := export.Options{Format: export.CSV, Schema: parseSchema(t, c.schema)}
		scanner := scantest.NewScanner(t, tab, c.scan, table.ScanOptions{})
		splits, err := scanner.Splits()
		ht.Must(t, err)
		ht.WantError(t, export.Write(io.Discard, scanner, o), expected)
		ht.WantError(t, export.WriteSplits(io.Discard, scanner, splits, o), expected)
		folder, err := export.OpenFolder(t.Context(), storage.LocalPath(t.TempDir()), tab, c.scan, export.FolderOptions{Options: o})
		if err == nil {
			err = errors.Join(folder.Run(), folder.Close())
		}
		ht.WantError(t, err, expected)
	}
}

func TestEntryPointsWithZeroOptions(t *testing.T) {
	const expected = "r\ta\tv\t1\tPut\tx\n"
	tab := newTable(t, []kv.Cell{put("r", "a", "v", 1, "x")})
	var out bytes.Buffer
	ht.Must(t, export.Write(&out, scantest.NewScanner(t, tab, scan.Scan{}, table.ScanOptions{}), export.Options{}))
	ht.WantBytes(t, out.Bytes(), []byte(expected))

	dir := t.TempDir()
	folder, err := export.OpenFolder(t.Context(), storage.LocalPath(dir), tab, scan.Scan{}, export.FolderOptions{})
	ht.Must(t, err)
	ht.Must(t, errors.Join(folder.Run(), folder.Close()))
	parts, _ := filepath.Glob(filepath.Join(dir, "part-*.cells"))
	out.Reset()
	for _, part := range parts {
		out.Write(ht.ReadFile(t, part))
	}
	ht.WantBytes(t, out.Bytes(), []byte(expected))

	_, err = export.OpenFolder(t.Context(), storage.LocalPath(tab.Root().Locations()[0]).Join("out"), tab, scan.Scan{}, export.FolderOptions{})
	ht.WantError(t, err, "lies inside")

	proposed, err := export.ProposeSchema(t.Context(), tab, scan.Scan{}, 0)
	ht.Must(t, err)
	if s := parseSchema(t, proposed); !s.Strict || len(s.Columns) != 1 {
		t.Errorf("got the schema\n%s", proposed)
	}
}
