package hfile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

func wantSound(t *testing.T, file []byte, o hfile.ReaderOptions) hfile.Verdict {
	t.Helper()
	verdict, err := ht.Verify(t, file, o)
	if err != nil || len(verdict.Problems) > 0 {
		t.Fatalf("got %v and the problems %v", err, verdict.Problems)
	}
	return verdict
}

func TestVerifyPassesSoundFiles(t *testing.T) {
	for _, m := range ht.Matrix(t, "../testdata/files") {
		if verdict := wantSound(t, ht.ReadFile(t, m.Path()), m.ReaderOptions(t)); fmt.Sprint(verdict.Cells) != m.Fields["cells"] {
			t.Errorf("%s: counted %d cells, want %s", m.Name(), verdict.Cells, m.Fields["cells"])
		}
	}
	for seed := range 100 {
		random := ht.Random(seed)
		rows := 60
		if seed == 0 {
			rows = 8000 // for several batches
		}
		o := ht.RandomOptions(random, true)
		wantSound(t, ht.Write(t, ht.RandomCells(random, rows, true), o), hfile.ReaderOptions{MasterKey: o.MasterKey})
	}
}

func TestVerifyReportsEachDamagedBlockOnce(t *testing.T) {
	v := ht.SmallVictim(t, 1, hfile.WriterOptions{Compression: block.Gzip})
	for i, first := range v.Blocks {
		for _, second := range v.Blocks[min(i+2, len(v.Blocks)):] {
			file := slices.Clone(v.File)
			file[first.Start+i*3%40] ^= 4
			file[second.End-6] ^= 4
			verdict, err := ht.Verify(t, file, v.Options)
			ht.Must(t, err)
			if p := verdict.Problems; len(p) != 2 || p[0].Offset != int64(first.Start) || p[1].Offset != int64(second.Start) {
				t.Errorf("got %v, want problems at %d and %d", p, first.Start, second.Start)
			}
		}
	}
}

// forged changes the blocks of an uncompressed file in place, and makes their checksums right again.
func forged(t *testing.T, o hfile.WriterOptions, magic string, nth int, change func(b []byte)) []byte {
	var cells []kv.Cell
	for i := range 24 {
		c := kv.Cell{Key: kv.Key{Row: fmt.Appendf(nil, "row%02d", i/2*2), Family: []byte("F"), Qualifier: []byte{'p' + byte(i%2)}, Timestamp: 0x7172, Type: kv.Put}, SequenceID: 5}
		if i == 8 {
			c.Qualifier, c.Type = nil, kv.DeleteFamilyVersion
		}
		cells = append(cells, c)
	}
	o.BlockSize = 110
	v := ht.NewVictim(t, ht.Write(t, cells, o), hfile.ReaderOptions{})
	wantSound(t, v.File, v.Options)
	b := slices.DeleteFunc(v.Blocks, func(b ht.VictimBlock) bool { return !strings.HasPrefix(b.Magic, magic) })[nth]
	raw := v.File[b.Start:b.End]
	change(raw)
	block.Seal(raw, int64(binary.BigEndian.Uint64(raw[16:])))
	return v.File
}

func TestVerifyFindsWhatChecksumsCannot(t *testing.T) {
	replace := func(old, with string) func([]byte) {
		return func(b []byte) { copy(b, bytes.Replace(b, []byte(old), []byte(with+old[len(with):]), 1)) }
	}
	// info changes the last byte of a value, which has that length.
	info := func(key string, size int, to byte) func([]byte) {
		return func(b []byte) { b[bytes.Index(b, []byte(key))+len(key)+2+size-1] = to }
	}
	clearPayload := func(b []byte) { clear(b[block.HeaderSize : len(b)-4]) }
	var plain hfile.WriterOptions
	for _, c := range []struct {
		says    string
		options hfile.WriterOptions
		magic   string
		nth     int
		change  func([]byte)
	}{
		{"out of order: row00/F:q", plain, "DATA", 0, replace("Fp", "Fr")},
		{"out of order: row01", plain, "DATA", 1, replace("row04", "row01")},
		{"holds one family", plain, "DATA", 1, replace("Fp", "Ep")},
		{"points back at offset", plain, "DATA", 2, func(b []byte) { b[23]++ }},
		{"sorts after the block's first cell", plain, "IDXROOT", 0, replace("row03", "row05")},
		{"does not sort after the previous block's last", plain, "IDXROOT", 0, replace("row03", "row01")},
		{"the file's first key", plain, "IDXROOT", 0, replace("row00", "raw00")},
		{"but the index says", plain, "IDXROOT", 0, func(b []byte) { b[block.HeaderSize+11]-- }},
		{"the level above says", hfile.WriterOptions{IndexBlockSize: 70}, "IDXROOT", 0, replace("row07", "row08")},
		{"the Bloom filter rejects", plain, "BLMFBLK", 0, clearPayload},
		{"the Bloom filter rejects", hfile.WriterOptions{Bloom: bloom.Options{Type: bloom.RowCol}}, "DATA", 1, replace("Fq", "Fz")},
		{"the Bloom filter rejects", plain, "BLMFMET", 0, replace("row00", "row01")},
		{"delete-family Bloom filter rejects", plain, "BLMFBLK", 1, clearPayload},
		{"unencoded size", hfile.WriterOptions{Encoding: block.FastDiff}, "DATA", 0, func(b []byte) { b[block.HeaderSize+5]++ }},
		{"table of rows", hfile.WriterOptions{Encoding: block.RowIndexV1}, "DATA", 0, func(b []byte) { b[len(b)-9]++ }},
		{"hfile.LASTKEY in the file info is", plain, "FILEINF", 0, replace("row22\x01Fq", "row21")},
		{"takes the file for empty", plain, "FILEINF", 0, replace("hfile.LASTKEY", "hfile.LOSTKEY")},
		{"lacks hfile.AVG_KEY_LEN", plain, "FILEINF", 0, replace("AVG_KEY", "AVG_KAY")},
		{"LAST_BLOOM_KEY", plain, "FILEINF", 0, info(hfile.InfoLastBloomKey, 5, '1')},
		{"TIMERANGE", plain, "FILEINF", 0, info(hfile.InfoTimeRange, 8, 0x73)},
		{"TIMERANGE", plain, "FILEINF", 0, info(hfile.InfoTimeRange, 16, 0x71)},
		{"EARLIEST_PUT_TS", plain, "FILEINF", 0, info(hfile.InfoEarliestPut, 8, 0x73)},
		{"DELETE_FAMILY_COUNT", plain, "FILEINF", 0, info(hfile.InfoFamilyDeletes, 8, 0)},
		{"MAX_MEMSTORE_TS_KEY", plain, "FILEINF", 0, info(hfile.InfoMaxCellSequenceID, 8, 0)},
		{"MAX_SEQ_ID_KEY", plain, "FILEINF", 0, info(hfile.InfoSequenceID, 8, 4)},
		{"AVG_VALUE_LEN", plain, "FILEINF", 0, info(hfile.InfoAvgValueLen, 4, 9)},
	} {
		t.Run(c.says, func(t *testing.T) { wantProblem(t, forged(t, c.options, c.magic, c.nth, c.change), c.says) })
	}
	sound := forged(t, plain, "DATA", 0, func([]byte) {})
	wantProblem(t, ht.ChangeTrailer(t, sound, func(t *hfile.Trailer) { t.Cells++ }), "counts 25 cells, but the data blocks hold 24")
	wantProblem(t, ht.ChangeTrailer(t, sound, func(t *hfile.Trailer) { t.UncompressedSize++ }), "uncompressed sizes")
}

func wantProblem(t *testing.T, file []byte, says string) {
	t.Helper()
	verdict, err := ht.Verify(t, file, hfile.ReaderOptions{})
	if !slices.ContainsFunc(verdict.Problems, func(p *hfile.CorruptError) bool { return strings.Contains(p.Error(), says) }) {
		t.Errorf("got %v and the problems %v, want %q", err, verdict.Problems, says)
	}
}

// A failingAt source fails every read that includes an offset.
type failingAt struct {
	file   []byte
	offset int64
}

var errDisk = errors.New("the disk failed")

func (f failingAt) ReadAt(p []byte, offset int64) (int, error) {
	if offset <= f.offset && f.offset < offset+int64(len(p)) {
		return 0, errDisk
	}
	return bytes.NewReader(f.file).ReadAt(p, offset)
}

func TestVerifyTellsFailedReadsFromDamage(t *testing.T) {
	file := ht.Write(t, ht.RandomCells(ht.Random(1), 8000, false), hfile.WriterOptions{})
	for offset := 0; offset < len(file); offset += len(file) / 7 {
		_, err := hfile.Verify(t.Context(), failingAt{file, int64(offset)}, int64(len(file)), hfile.ReaderOptions{}, hfile.VerifyOptions{})
		if !errors.Is(err, errDisk) {
			t.Errorf("at %d, got %v", offset, err)
		}
	}
}

func TestVerifyAllocatesNothingForACell(t *testing.T) {
	ht.SkipIfShort(t)
	cells := ht.RandomCells(ht.Random(1), 8000, true)
	file := ht.Write(t, cells, hfile.WriterOptions{Tags: true, Bloom: bloom.Options{Type: bloom.RowCol}})
	if allocations := testing.AllocsPerRun(2, func() { wantSound(t, file, hfile.ReaderOptions{}) }); allocations > float64(len(cells))/20 {
		t.Errorf("got %g allocations for %d cells", allocations, len(cells))
	}
}
