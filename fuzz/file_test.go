package fuzz

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

var sampleCells = ht.RandomCells(ht.Random(3), 8, true)

// sampleFile has every type of block but the intermediate index.
func sampleFile(t testing.TB, kind bloom.Type) []byte {
	return ht.Write(t, sampleCells, hfile.WriterOptions{
		Encoding: block.FastDiff, Tags: true, CompressTags: true, BlockSize: 150, IndexBlockSize: 100,
		Bloom: bloom.Options{Type: kind, PrefixLen: 2}, MetaBlocks: map[string][]byte{"name": {1}}, CreateTime: ht.CreateTime,
	})
}

// exercise uses all of a Reader, none of which may panic or hang. It returns what a full scan gives.
func exercise(t *testing.T, file []byte) ([]kv.Cell, error) {
	o := hfile.ReaderOptions{MasterKey: ht.MasterKey, Cache: hfile.NewCache(1 << 20)}
	r, err := hfile.NewReader(bytes.NewReader(file), int64(len(file)), o)
	if err != nil {
		return nil, err
	}
	cells, scanErr := ht.Read(r)
	if scanErr == nil && int64(len(cells)) != r.Trailer().Cells {
		t.Fatalf("a scan gave %d of %d cells, and no error", len(cells), r.Trailer().Cells)
	}
	it := r.NewIterator(hfile.IterOptions{})
	for it.Prev() { // moving is the test
	}
	_ = it.Close()
	for i := range sampleCells {
		c := &sampleCells[i]
		it := r.NewIterator(hfile.IterOptions{Stop: c.Value})
		_ = it.SeekGE(c.Key) && it.Next() && it.SeekLT(c.Key) && it.Prev()
		_ = it.Close()
		_, _ = r.MayContainColumn(c.Row, c.Qualifier)
		_, _ = r.MayContainFamilyDelete(c.Row)
	}
	_, _, _ = r.MidKey()
	r.FirstKey()
	r.Info().LastKey()
	r.Info().TimeRange()
	if settings, err := hfile.RewriteOptions(r, r); err == nil {
		_ = hfile.Rewrite(io.Discard, settings, r, r)
	}
	return cells, scanErr
}

// FuzzFile changes any bytes of a whole file, and then repairs the checksums.
func FuzzFile(f *testing.F) {
	for _, m := range ht.Matrix(f, "../testdata/files") {
		if file := ht.ReadFile(f, m.Path()); len(file) < 12_000 {
			f.Add(file)
		}
	}
	for seed := range 20 {
		f.Add(ht.Write(f, sampleCells, ht.RandomOptions(ht.Random(seed), true)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		_, _ = exercise(t, resealed(file))
	})
}

// resealed returns a copy of a file in which each block that can be reached has right checksums.
func resealed(file []byte) []byte {
	file = slices.Clone(file)
	for rest := file; ; {
		h, err := block.ParseHeader(rest, false)
		if err != nil || h.DiskSize > len(rest) {
			return file
		}
		if h.Checksum != block.NoChecksum {
			block.Seal(rest[:h.DiskSize], h.Previous)
		}
		rest = rest[h.DiskSize:]
	}
}

// FuzzPatchedBlock overwrites a few bytes of one block, which leaves all offsets as they were. Its files have
// what the other targets lack: a deep index, encryption, the meta ordering, and each encoding under each codec.
func FuzzPatchedBlock(f *testing.F) {
	settings := []hfile.WriterOptions{{MasterKey: ht.MasterKey}, {MasterKey: ht.MasterKey, Compression: block.Snappy}, {Order: kv.MetaOrder}}
	for _, encoding := range ht.Encodings {
		for _, compression := range ht.Compressions {
			settings = append(settings, hfile.WriterOptions{Encoding: encoding, Compression: compression})
		}
	}
	victims := []*ht.Victim{ht.NewVictim(f, deepFile(f), hfile.ReaderOptions{})}
	for i, o := range settings {
		victims = append(victims, ht.SmallVictim(f, i, o))
	}
	for number := range victims[0].Blocks {
		f.Add(byte(0), byte(number), uint16(block.HeaderSize+3), []byte{1})
	}
	for variant := range victims {
		f.Add(byte(variant), byte(1), uint16(block.HeaderSize+20), []byte{1})
	}
	f.Fuzz(func(t *testing.T, variant, number byte, at uint16, patch []byte) {
		v := victims[int(variant)%len(victims)]
		file, b := slices.Clone(v.File), v.Blocks[int(number)%len(v.Blocks)]
		copy(file[b.Start+int(at)%(b.End-b.Start):b.End], patch)
		file = resealed(file)
		_, _ = exercise(t, file)
		verifyAndSalvage(t, file, v.Options)
	})
}

func deepFile(t testing.TB) []byte {
	var cells []kv.Cell
	for i := range byte(40) {
		cells = append(cells, kv.Cell{Key: kv.Key{Row: []byte{i + 1}, Family: []byte("f"), Type: kv.Put}})
	}
	file := ht.Write(t, cells, hfile.WriterOptions{BlockSize: 1, IndexBlockSize: 40, CreateTime: ht.CreateTime})
	if levels := ht.Open(t, file, hfile.ReaderOptions{}).Trailer().IndexLevels; levels < 3 {
		t.Fatalf("the index has only %d levels", levels)
	}
	return file
}

// FuzzTrailer requires that no trailer can make a scan give other cells.
func FuzzTrailer(f *testing.F) {
	file := sampleFile(f, bloom.Row)
	blocks := file[:len(file)-4096]
	for _, version := range [][2]int{{2, 1}, {2, 3}, {3, 3}} {
		trailer := ht.ChangeTrailer(f, file, func(t *hfile.Trailer) { t.Major, t.Minor = version[0], version[1] })[len(blocks):]
		f.Add(trailer[8:208], byte(version[0]), byte(version[1]))
	}
	f.Fuzz(func(t *testing.T, body []byte, major, minor byte) {
		trailer := make([]byte, (&hfile.Trailer{Major: int(major)}).Size()-4)
		copy(trailer[copy(trailer, `TRABLK"$`):], body)
		if cells, err := exercise(t, slices.Concat(blocks, trailer, []byte{minor, 0, 0, major})); err == nil {
			ht.WantCells(t, cells, sampleCells)
		}
	})
}

// fuzzPayloads replaces the payload of one of the blocks that have these types.
func fuzzPayloads(f *testing.F, types ...block.Type) {
	var files [][]byte
	for variant, kind := range []bloom.Type{bloom.Row, bloom.RowCol, bloom.RowPrefix} {
		files = append(files, sampleFile(f, kind))
		var number byte
		ht.Rebuild(f, files[variant], ht.Edit{Payload: func(t block.Type, payload []byte) []byte {
			if number++; slices.Contains(types, t) {
				f.Add(byte(variant), number, payload)
			}
			return payload
		}})
	}
	f.Fuzz(func(t *testing.T, variant, number byte, replacement []byte) {
		_, _ = exercise(t, ht.Rebuild(t, files[int(variant)%len(files)], ht.Edit{Payload: func(t block.Type, payload []byte) []byte {
			if number--; number == 0 && slices.Contains(types, t) {
				return replacement
			}
			return payload
		}}))
	})
}

func FuzzIndex(f *testing.F) { fuzzPayloads(f, block.RootIndex, block.LeafIndex) }

func FuzzFileInfo(f *testing.F) { fuzzPayloads(f, block.FileInfo) }

// FuzzFileInfoValue sets one entry, in the Writable form that files before version 2.2 have.
func FuzzFileInfoValue(f *testing.F) {
	file := sampleFile(f, bloom.RowPrefix)
	own := ht.Open(f, file, hfile.ReaderOptions{}).Info()
	for _, key := range slices.Sorted(maps.Keys(own)) {
		f.Add(key, own[key])
	}
	f.Add(hfile.InfoCompactionEvent, []byte("PBUF\x0A\x02aa"))
	f.Add(hfile.InfoMOBFiles, []byte("t/aa,bb//n:u/cc"))
	f.Add(hfile.InfoIndexEncoding, []byte("NONE"))
	f.Add(hfile.InfoBulkLoadTime, wire.Int64(1))
	f.Add(hfile.InfoTimeRange, slices.Concat(wire.Int64(0), wire.Int64(9)))
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		info := maps.Clone(own)
		info[key] = value
		entries := wire.Int32(len(info))
		for _, key := range slices.Sorted(maps.Keys(info)) {
			entries = wire.AppendVBytes(append(wire.AppendVBytes(entries, []byte(key)), 0), info[key])
		}
		changed := ht.Rebuild(t, file, ht.Edit{Payload: func(t block.Type, payload []byte) []byte {
			if t == block.FileInfo {
				return entries
			}
			return payload
		}})
		_, _ = info.ReplacedFiles()
		_, _ = exercise(t, changed)
		verifyAndSalvage(t, changed, hfile.ReaderOptions{})
	})
}

func FuzzBloom(f *testing.F) {
	fuzzPayloads(f, block.BloomMeta, block.DeleteFamilyBloomMeta, block.BloomChunk)
}

func FuzzWrappedKey(f *testing.F) {
	cipher, err := block.NewCipher(ht.MasterKey, "SHA-384")
	ht.Must(f, err)
	f.Add(cipher.WrappedKey(), make([]byte, 20))
	f.Fuzz(func(t *testing.T, wrapped, stored []byte) {
		if c, err := block.OpenCipher(ht.MasterKey, wrapped); err == nil {
			if plain, _ := c.Decrypt(nil, stored); len(plain) > len(stored) {
				t.Fatalf("%d bytes decrypt to %d", len(stored), len(plain))
			}
		}
	})
}
