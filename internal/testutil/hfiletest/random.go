package hfiletest

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// MasterKey is the key of all encrypted test files.
var MasterKey = block.MasterKey{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// CreateTime is that of all files from Matrix.
var CreateTime = time.UnixMilli(1_700_000_000_000)

// Everything that can be written.
var (
	Compressions = []block.Compression{block.NoCompression, block.Gzip, block.Snappy, block.LZ4, block.Zstd}
	Encodings    = []block.Encoding{block.NoEncoding, block.Prefix, block.Diff, block.FastDiff, block.RowIndexV1}
	BloomTypes   = []bloom.Type{bloom.None, bloom.Row, bloom.RowCol, bloom.RowPrefix}
)

// Random returns a generator for a seed.
func Random(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// Pick returns one of the choices.
func Pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// RandomBytes draws from few values, so that strings share prefixes and repeat.
func RandomBytes(random *rand.Rand, length int) []byte {
	b := make([]byte, length)
	for i := range b {
		b[i] = Pick[byte](random, 0, 'a', 'b', '\\', 0x7F, 0x80, 0xFF)
	}
	return b
}

// RandomCells returns sorted cells of one family, with every type, long and empty parts, repeated keys
// and, if asked for, tags.
func RandomCells(random *rand.Rand, rows int, tags bool) []kv.Cell {
	length := func(usual int) int {
		if random.IntN(25) == 0 {
			return 100 + random.IntN(300)
		}
		return random.IntN(usual)
	}
	var cells []kv.Cell
	family, prefix := []byte(Pick(random, "f", "family", "")), RandomBytes(random, Pick(random, 0, 0, 3, 40))
	for range rows {
		c := kv.Cell{Key: kv.Key{Row: append(prefix[:len(prefix):len(prefix)], RandomBytes(random, 1+length(8))...), Family: family}}
		for range 1 + random.IntN(1<<random.IntN(5)) {
			if random.IntN(4) > 0 {
				c.Qualifier = RandomBytes(random, length(4))
			}
			if random.IntN(3) == 0 {
				c.Timestamp = Pick(random, 0, 1_700_000_000_000+random.Int64N(1<<random.IntN(30)), random.Int64(), math.MaxInt64)
				c.SequenceID = random.Int64N(1 << random.IntN(40))
			}
			if random.IntN(4) > 0 {
				c.Value = RandomBytes(random, length(12))
			}
			c.Type, c.Tags = kv.Put, nil
			if random.IntN(6) == 0 {
				c.Type = Pick(random, kv.Delete, kv.DeleteColumn, kv.DeleteFamily, kv.DeleteFamilyVersion)
			}
			if c.Type.DeletesFamily() {
				c.Qualifier = nil
			}
			for tags && random.IntN(3) == 0 {
				c.Tags, _ = c.Tags.Append(kv.TagType(64+random.IntN(3)), RandomBytes(random, length(4)))
			}
			cells = append(cells, c)
		}
	}
	Sort(cells)
	return cells
}

// RandomOptions returns settings that keep all parts of RandomCells, and make small files deep.
func RandomOptions(random *rand.Rand, tags bool) hfile.WriterOptions {
	coin := func() bool { return random.IntN(2) == 0 }
	o := hfile.WriterOptions{
		Compression: Pick(random, Compressions...), Codec: block.CodecOptions{ZstdFramed: coin()},
		Encoding: Pick(random, Encodings...), BlockSize: Pick(random, 1, 100, 1000, 8192, 0),
		Bloom: bloom.Options{
			Type: Pick(random, BloomTypes...), PrefixLen: 3 + random.IntN(4), ChunkSize: Pick(random, 0, 128, 300),
			Hash: Pick(random, bloom.Murmur, bloom.Murmur3, bloom.Jenkins), ErrorRate: Pick[float32](random, 0, 0.001),
		},
		Tags: tags || coin(), CompressTags: coin(), CreateTime: CreateTime, Threads: random.IntN(3),
		Checksum: Pick(random, block.CRC32C, block.CRC32, block.NoChecksum), BytesPerChecksum: Pick(random, 0, 33, 500),
		IndexBlockSize: Pick(random, 0, 100, 1000), IndexMinEntries: Pick(random, 0, 2, 3),
		EncodedBlockRatio: Pick[float32](random, 0, 0, 0.5),
	}
	if random.IntN(4) == 0 {
		o.MasterKey = MasterKey
	}
	return o
}
