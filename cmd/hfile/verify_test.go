package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/inspect"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func (r result) prints(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.stdout, part) {
			r.t.Errorf("got %q, want %q in it", r.stdout, part)
		}
	}
}

const printerFile = "../../testdata/printer/cf/plain"

// damagedCopy has a flipped bit in the second of four data blocks, which holds 9 of the 32 cells.
func damagedCopy(t *testing.T) string {
	file := ht.ReadFile(t, printerFile)
	file[600] ^= 1
	return tempFile(t, string(file))
}

func TestVerifyRejectsWhatTheLoaderTakes(t *testing.T) {
	const dir = "../../testdata/loader/"
	for name, says := range map[string]string{
		"bad-checksum": "offset 0: wrong checksum", "ignored-name": "0001.hfile: the loader passes over", "misaligned": "region boundary",
		"narrow-timerange": "TIMERANGE", "two-families": "one family", "unsorted-columns": "out of order", "wrong-family": `of family "g"`,
	} {
		runWith(t, "", "verify", dir+name, "--splits", dir+"splits.txt").want(exitFailure).prints(says)
	}
	runWith(t, "", "verify", dir+"misaligned", "--family", "f").want(exitOK).prints("ok: checked 1 file")
	runWith(t, "", "verify", dir+"misaligned", "--family", "e,g").want(exitFailure).prints(`no family "f"`)
	runWith(t, "", "verify", printerFile, "--splits", dir+"splits.txt").want(exitUsage)
	runWith(t, "", "verify", listedRoot).want(exitUsage, "--snapshot")
}

func TestVerifyGoesOnAfterAProblem(t *testing.T) {
	damaged := damagedCopy(t)
	runWith(t, "", "verify", "nowhere", damaged, hbaseFiles+"aes-empty.hfile", printerFile).want(exitFailure).
		prints("nowhere", damaged+": offset 555: wrong checksum", "--key-file", "3 problems: checked 4 files")
	var report inspect.Report
	ht.Must(t, json.Unmarshal([]byte(runWith(t, "", "verify", "--json", damaged).want(exitFailure).stdout), &report))
	if len(report.Problems) != 1 || report.Problems[0].Offset != 555 || report.Problems[0].Path != damaged {
		t.Errorf("got %+v", report)
	}
}

func TestSalvage(t *testing.T) {
	in, out := damagedCopy(t), filepath.Join(t.TempDir(), "saved")
	before := ht.ReadFile(t, in)
	runWith(t, "", "salvage", in, "-o", out).want(exitFailure).prints("after row07/cf:/", "before row14/", "offsets 555 to 1152", "may uncover older cells", "saved 23 cells")
	succeed(t, "verify", out)
	runWith(t, "", "salvage", in, "-o", out).want(exitFailure, "--force")
	runWith(t, "", "salvage", in, "-o", in, "--force").want(exitUsage, "is the input")
	ht.WantBytes(t, ht.ReadFile(t, in), before)

	withoutTrailer := func(path string) string {
		file := ht.ReadFile(t, path)
		return tempFile(t, string(file[:len(file)-4096]))
	}
	runWith(t, "", "salvage", withoutTrailer(printerFile), "-o", out, "--force").want(exitOK).prints("nothing was lost")
	wantText(t, succeed(t, "cat", "--meta", out), succeed(t, "cat", "--meta", printerFile))
	dir := t.TempDir()
	runWith(t, "", "salvage", withoutTrailer(hbaseFiles+"aes-zstd-framed.hfile"), "-o", dir+"/x", keyFlag(t)).want(exitFailure, "encrypted", "without its trailer")
	runWith(t, "", "salvage", tempFile(t, "text"), "-o", dir+"/x").want(exitFailure, "not an HFile")
	wantFiles(t, dir, 0)
}

func TestInspect(t *testing.T) {
	html := filepath.Join(t.TempDir(), "page.html")
	out := succeed(t, "inspect", printerFile, "--html", html)
	if page := string(ht.ReadFile(t, html)); strings.Contains(out, "Largest rows") || !strings.Contains(out, "row23/cf:a") || !strings.Contains(page, "Largest rows") {
		t.Errorf("got %s\nand %s", out, page)
	}
	runWith(t, "", "inspect", printerFile, "--html", html).want(exitFailure, "--force")
	runWith(t, "", "inspect", damagedCopy(t), "--blocks").want(exitFailure, "offset 555").prints("DAMAGED")
	runWith(t, "", "inspect", listedRoot, "--snapshot", "plain-snap").want(exitOK).prints("times the mean size")
}

func TestInspectFollowsLinksAndReferences(t *testing.T) {
	paths, err := filepath.Glob(listedRoot + "/data/default/split/*/a/*[.=]*")
	ht.Must(t, err)
	halves := map[string]bool{}
	for _, path := range paths {
		var f inspect.File
		ht.Must(t, json.Unmarshal([]byte(succeed(t, "inspect", "--json", "--stats", path)), &f))
		halves[f.Pointer.Half] = true
		bound := map[string][]string{"top": {"--start", f.Pointer.SplitRow}, "bottom": {"--stop", f.Pointer.SplitRow}}[f.Pointer.Half]
		if cells := strings.Count(succeed(t, append([]string{"cat", f.Path}, bound...)...), "\n"); f.Stats.Cells != int64(cells) {
			t.Errorf("%s: got %d cells, want %d", path, f.Stats.Cells, cells)
		}
		succeed(t, "verify", path)
	}
	if !halves["top"] || !halves["bottom"] {
		t.Errorf("met only %v", halves)
	}
}

func TestTune(t *testing.T) {
	runWith(t, "", "tune", listedRoot, "--snapshot", "plain-snap", "--family", "a", "--aim", "look-ups", "--codecs", "lz4", "--block-sizes", "8K").want(exitOK).
		prints("current", "recommended for lookups", "alter 'plain', {NAME => 'a', COMPRESSION => 'LZ4'", "not a RegionServer's")
	for _, flag := range []string{"--aim=love", "--codecs=lzo", "--block-sizes=1", "--family=f", "--sample=1TiB"} {
		runWith(t, "", "tune", printerFile, flag).want(exitUsage)
	}
}

// Hudi 1.1.1 writes no checksums, and puts a data block's own offset where the previous block's belongs.
func TestHudiBlocksMayPointAtThemselves(t *testing.T) {
	file := ht.Write(t, ht.ParseCells(t, []byte(rowLines("abcdefgh"))), hfile.WriterOptions{BlockSize: 50, Checksum: block.NoChecksum, Bloom: bloom.Options{Type: bloom.None}})
	for offset := 0; bytes.HasPrefix(file[offset:], []byte("DATABLK*")); offset += block.HeaderSize + int(binary.BigEndian.Uint32(file[offset+8:])) {
		if offset > 0 {
			binary.BigEndian.PutUint64(file[offset+16:], uint64(offset))
		}
	}
	if r := runWith(t, "", "verify", tempFile(t, string(file))).want(exitFailure); !strings.Contains(r.stdout, "points back") {
		t.Errorf("for HBase's comparator, got %s", r.stdout)
	}
	trailer := file[len(file)-4096+8 : len(file)-4]
	var m pb.Trailer
	_, err := pb.UnmarshalDelimited(trailer, &m)
	ht.Must(t, err)
	m.Comparator = []byte("org.apache.hudi.io.storage.HoodieHBaseKVComparator")
	clear(trailer)
	copy(trailer, pb.AppendDelimited(nil, &m))
	path := tempFile(t, string(file))
	succeed(t, "verify", path)
	succeed(t, "salvage", path, "-o", path+".saved")
}
