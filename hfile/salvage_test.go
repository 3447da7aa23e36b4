package hfile_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

// The checks against HBase do this at every offset.
func TestVerifyAndSalvageFlipsAndCuts(t *testing.T) {
	ht.SkipIfShort(t)
	const stride = 41
	for i, compression := range ht.Compressions {
		for j, encoding := range ht.Encodings {
			t.Run(fmt.Sprint(compression, "-", encoding), func(t *testing.T) {
				t.Parallel()
				seed := i*len(ht.Encodings) + j
				v := ht.SmallVictim(t, seed, hfile.WriterOptions{Compression: compression, Encoding: encoding})
				v.CheckFlipsAndCuts(t, seed, stride, func(saved []byte, _ []kv.Cell) { wantSound(t, saved, v.Options) })
			})
		}
	}
}

func wantSalvaged(t *testing.T, file []byte, o hfile.ReaderOptions, want []kv.Cell) (*hfile.Reader, hfile.Salvage) {
	t.Helper()
	saved, result, err := ht.Salvage(t, file, o)
	ht.Must(t, err)
	r := ht.Open(t, saved, o)
	cells, err := ht.Read(r)
	ht.Must(t, err)
	ht.WantCells(t, cells, want)
	wantSound(t, saved, o)
	return r, result
}

func TestSalvageWorksOutTheLayoutOfHBasesFiles(t *testing.T) {
	ht.SkipIfShort(t)
	for _, m := range ht.Matrix(t, "../testdata/files") {
		t.Run(m.Name(), func(t *testing.T) {
			t.Parallel()
			v := ht.NewVictim(t, ht.ReadFile(t, m.Path()), m.ReaderOptions(t))
			old := ht.Open(t, v.File, v.Options)
			trailer := old.Trailer()
			withoutTrailer := v.File[:v.Blocks[len(v.Blocks)-1].End]
			if trailer.WrappedKey != nil {
				if _, _, err := ht.Salvage(t, withoutTrailer, v.Options); !errors.Is(err, hfile.ErrKeyLost) {
					t.Errorf("got %v, want ErrKeyLost", err)
				}
				return
			}
			r, result := wantSalvaged(t, withoutTrailer, v.Options, v.Cells)
			if !result.Complete() || !slices.Equal(r.MetaBlockNames(), old.MetaBlockNames()) || r.Layout().Encoding != old.Layout().Encoding || r.Standing().SequenceID != old.Standing().SequenceID {
				t.Errorf("without the trailer, got %+v in a file of %+v and %+v", result, r.Layout(), r.Standing())
			}
			if len(v.Cells) > 0 {
				_, result = wantSalvaged(t, v.File[:trailer.LoadOnOpenOffset], v.Options, v.Cells)
				if len(result.Gaps) != 1 || result.Gaps[0].Before != nil || len(result.LostMetadata) == 0 {
					t.Errorf("with the data alone, got %+v, want an open end and no file info", result)
				}
			}
		})
	}
}

func TestSalvageRandomDamage(t *testing.T) {
	ht.SkipIfShort(t)
	for seed := range 150 {
		random := ht.Random(seed)
		o := ht.RandomOptions(random, true)
		o.Checksum, o.BlockSize, o.MasterKey = block.CRC32C, 300, nil
		v := ht.NewVictim(t, ht.Write(t, ht.RandomCells(random, 40, true), o), hfile.ReaderOptions{})
		start := 1 + v.Blocks[0].End + random.IntN(len(v.File)-4096-v.Blocks[0].End)
		end := min(len(v.File), start+1+random.IntN(1000))
		overwritten := slices.Clone(v.File)
		for i := start; i < end; i++ {
			overwritten[i] ^= byte(1 + random.IntN(255))
		}
		for name, file := range map[string][]byte{"overwritten": overwritten, "taken out": slices.Concat(v.File[:start], v.File[end:])} {
			if name == "taken out" && (v.File[start] == v.File[end] || v.File[start-1] == v.File[end-1]) {
				continue // a block at the edge may still be whole
			}
			t.Run(fmt.Sprint(seed, " ", name), func(t *testing.T) {
				want := v.Outside(start, end)
				if _, result := wantSalvaged(t, file, v.Options, want); len(want) < len(v.Cells) && len(result.Gaps) != 1 {
					t.Errorf("got the gaps %v, want one", result.Gaps)
				}
			})
		}
	}
}

func TestSalvageIgnoresAFileWithinAValue(t *testing.T) {
	cell := func(row string, value []byte) kv.Cell {
		return kv.Cell{Key: kv.Key{Row: []byte(row), Family: []byte("f"), Type: kv.Put}, Value: value}
	}
	o := hfile.WriterOptions{BlockSize: 1}
	inner := ht.Write(t, []kv.Cell{cell("b1", nil), cell("b2", nil), cell("b3", nil)}, o)
	v := ht.NewVictim(t, ht.Write(t, []kv.Cell{cell("a", nil), cell("b", inner), cell("c", nil)}, o), hfile.ReaderOptions{})
	for at := v.Blocks[1].Start; at < v.Blocks[1].Start+60; at++ {
		file := slices.Clone(v.File)
		file[at] ^= 0x10
		wantSalvaged(t, file, v.Options, v.Outside(at, at+1))
	}
}

func TestSalvageKeepsEncryption(t *testing.T) {
	v := ht.SmallVictim(t, 1, hfile.WriterOptions{Compression: block.Snappy, MasterKey: ht.MasterKey})
	for _, b := range v.Blocks {
		file := slices.Clone(v.File)
		file[b.End-1] ^= 1
		r, _ := wantSalvaged(t, file, v.Options, v.Outside(b.Start, b.End))
		if r.Trailer().WrappedKey == nil {
			t.Fatal("the new file is not encrypted")
		}
		if _, _, err := ht.Salvage(t, file, hfile.ReaderOptions{}); !errors.Is(err, block.ErrKeyMissing) {
			t.Fatalf("without the key, got %v", err)
		}
	}
	wantSalvaged(t, v.File[:len(v.File)-100], v.Options, v.Cells) // the trailer's start has the key
}

func TestSalvageVersion2WithoutChecksums(t *testing.T) {
	v := ht.SmallVictim(t, 2, hfile.WriterOptions{})
	old := ht.Rebuild(t, v.File, ht.Edit{Trailer: func(t *hfile.Trailer) { t.Major, t.Minor = 2, 0 }})
	if _, result := wantSalvaged(t, old[:len(old)-212], v.Options, v.Cells); result.Unguarded != result.Blocks {
		t.Errorf("got %+v, want every block counted as without checksums", result)
	}
}
