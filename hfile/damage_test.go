package hfile_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

func readAll(file []byte, o hfile.ReaderOptions) ([]kv.Cell, error) {
	r, err := hfile.NewReader(bytes.NewReader(file), int64(len(file)), o)
	if err != nil {
		return nil, err
	}
	return ht.Read(r)
}

func TestEveryFlipAndCutGivesAnErrorOrTheRightCells(t *testing.T) {
	ht.SkipIfShort(t)
	for i, compression := range ht.Compressions {
		t.Run(compression.String(), func(t *testing.T) {
			t.Parallel()
			cells := ht.RandomCells(ht.Random(i), 12, true)
			o := hfile.WriterOptions{Compression: compression, Encoding: ht.Encodings[i], Tags: true, BlockSize: 200, IndexBlockSize: 1 + 1000*(i%2)}
			if compression == block.LZ4 {
				o.MasterKey = ht.MasterKey
			}
			file, access := ht.Write(t, cells, o), hfile.ReaderOptions{Path: "the/path", MasterKey: ht.MasterKey}
			trailer := len(file) - 4096
			for at := range file {
				masks := []byte{1 << (at % 8), 0x02}
				if at >= trailer && at < trailer+200 || at >= len(file)-4 { // where no checksum helps
					masks = []byte{1, 2, 4, 8, 16, 32, 64, 128, 255}
				}
				for _, mask := range masks {
					file[at] ^= mask
					got, err := readAll(file, access)
					file[at] ^= mask
					if err == nil {
						ht.WantCells(t, got, cells)
						continue
					}
					ht.WantCells(t, got, cells[:len(got)])
					damage, ok := errors.AsType[*hfile.CorruptError](err)
					if !strings.HasPrefix(err.Error(), "the/path: ") || at < trailer && (!ok || damage.Offset > int64(at)) {
						t.Fatalf("flipping %#x at %d gives %v", mask, at, err)
					}
				}
				if _, err := readAll(file[:at], access); err == nil || at >= 8 && !strings.Contains(err.Error(), "truncated") {
					t.Fatalf("cutting at %d gives %v", at, err)
				}
			}
		})
	}
}

func TestDamageFarIntoAScanComesAfterTheGoodCells(t *testing.T) {
	file := ht.Write(t, largeCells(), hfile.WriterOptions{Compression: block.Snappy})
	file[len(file)*3/4] ^= 1
	got, err := readAll(file, hfile.ReaderOptions{})
	ht.WantError(t, err, "wrong checksum in the DATA block")
	if share := float64(len(got)) / float64(len(largeCells())); share < 0.73 || share > 0.77 {
		t.Errorf("got %.2f of the cells before the error", share)
	}
}

func TestTrailerIsHeldAgainstTheRest(t *testing.T) {
	cells := ht.RandomCells(ht.Random(1), 50, false)
	for _, indexBlockSize := range []int{0, 100} {
		file := ht.Write(t, cells, hfile.WriterOptions{BlockSize: 200, IndexBlockSize: indexBlockSize, MetaBlocks: map[string][]byte{"m": nil}})
		for name, change := range map[string]func(*hfile.Trailer, int){
			"cells":        func(t *hfile.Trailer, by int) { t.Cells += int64(by) },
			"levels":       func(t *hfile.Trailer, by int) { t.IndexLevels += by },
			"root entries": func(t *hfile.Trailer, by int) { t.RootIndexCount += by },
			"meta entries": func(t *hfile.Trailer, by int) { t.MetaIndexCount += by },
			"first block":  func(t *hfile.Trailer, by int) { t.FirstDataOffset += int64(by) },
			"last block":   func(t *hfile.Trailer, by int) { t.LastDataOffset += int64(by) },
			"file info":    func(t *hfile.Trailer, by int) { t.FileInfoOffset += int64(by) },
			"root index":   func(t *hfile.Trailer, by int) { t.LoadOnOpenOffset += int64(by) },
		} {
			for _, by := range []int{-1, 1, 1 << 30} {
				_, err := readAll(ht.ChangeTrailer(t, file, func(t *hfile.Trailer) { change(t, by) }), hfile.ReaderOptions{})
				if _, ok := errors.AsType[*hfile.CorruptError](err); !ok {
					t.Errorf("%s changed by %d: got %v", name, by, err)
				}
			}
		}
	}
}

func TestNullChecksumsMustBeZero(t *testing.T) {
	file := ht.Write(t, ht.RandomCells(ht.Random(1), 5, false), hfile.WriterOptions{})
	file[24] = 0
	_, err := readAll(file, hfile.ReaderOptions{})
	ht.WantError(t, err, "offset 0", "type NULL")
}

func TestHugeLengthsAreRefusedBeforeAllocating(t *testing.T) {
	file := ht.Write(t, ht.RandomCells(ht.Random(1), 5, false), hfile.WriterOptions{Compression: block.Zstd, Checksum: block.NoChecksum})
	file[12] = 0x7F
	_, err := readAll(file, hfile.ReaderOptions{})
	ht.WantError(t, err, "the limit is 268435456")
}

func TestFilesThatCannotBeReadSayWhy(t *testing.T) {
	cells := ht.RandomCells(ht.Random(1), 5, false)
	plain := ht.Write(t, cells, hfile.WriterOptions{Encoding: block.RowIndexV1})
	encrypted := ht.Write(t, cells, hfile.WriterOptions{MasterKey: ht.MasterKey})
	changed := func(change func(*hfile.Trailer)) []byte { return ht.ChangeTrailer(t, plain, change) }
	for _, c := range []struct {
		file []byte
		key  block.MasterKey
		is   error
		says string
	}{
		{nil, nil, hfile.ErrNotHFile, "empty"},
		{[]byte("row\tf\tq\t1\tPut\tv\n"), nil, hfile.ErrNotHFile, "not an HFile"},
		{make([]byte, 100_000), nil, hfile.ErrNotHFile, "not an HFile"},
		{slices.Concat([]byte(`TRABLK"$`), make([]byte, 51), []byte{1}), nil, errors.ErrUnsupported, "version 1"},
		{changed(func(t *hfile.Trailer) { t.Major = 4 }), nil, errors.ErrUnsupported, "version 4"},
		{changed(func(t *hfile.Trailer) { t.Compression = block.Brotli }), nil, errors.ErrUnsupported, "BROTLI"},
		{changed(func(t *hfile.Trailer) { t.Compression = block.LZMA }), nil, errors.ErrUnsupported, "LZMA"},
		{changed(func(t *hfile.Trailer) { t.Comparator = "my.Order" }), nil, errors.ErrUnsupported, `"my.Order"`},
		{
			ht.Rebuild(t, plain, ht.Edit{Payload: func(_ block.Type, payload []byte) []byte {
				return bytes.Replace(payload, []byte("\x0CROW_INDEX_V1"), []byte("\x8B\x00PREFIX_TREE"), 1)
			}}), nil, errors.ErrUnsupported, "PREFIX_TREE",
		},
		{encrypted, nil, block.ErrKeyMissing, "no master key"},
		{encrypted, make([]byte, 16), block.ErrKeyWrong, "not the one"},
		{ht.ReadFile(t, hbaseFiles+"/zstd-dictionary.hfile"), nil, block.ErrDictionary, "dictionary"},
	} {
		_, err := readAll(c.file, hfile.ReaderOptions{Path: "p", MasterKey: c.key})
		ht.WantError(t, err, "p: ", c.says)
		if _, damage := errors.AsType[*hfile.CorruptError](err); damage || !errors.Is(err, c.is) {
			t.Errorf("got %v, want only %v", err, c.is)
		}
	}
}
