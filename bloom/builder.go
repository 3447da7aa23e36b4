package bloom

import (
	"bytes"
	"cmp"
	"fmt"
	"math"

	"github.com/gohfile/go-hfile/kv"
)

// Options describes a filter to build. The zero value is HBase's default.
type Options struct {
	Type Type
	// PrefixLen is the number of row bytes that a RowPrefix filter holds. That type needs it.
	PrefixLen int
	// ErrorRate is the share of absent keys that may pass. The default is 0.01.
	ErrorRate float32
	// ChunkSize is the size of a chunk in bytes, from 1 to 16 MiB. The default is 128 KiB.
	ChunkSize int
	Hash      Hash
}

const (
	defaultErrorRate = 0.01
	minErrorRate     = 1e-7 // below this, the 32-bit arithmetic for RowCol gives a rate of 0
	defaultChunkSize = 128 << 10
	maxChunkSize     = 16 << 20
	// chunkAlignment lets a chunk be folded in half at least seven times.
	chunkAlignment = 1 << 7

	rowColComparator = "org.apache.hadoop.hbase.CellComparatorImpl"
)

// Validate reports the first setting that is out of range.
func (o Options) Validate() error {
	switch {
	case !typeNames.Valid(o.Type) || !hashNames.Valid(o.Hash):
		return fmt.Errorf("unknown Bloom filter settings: %v, %v", o.Type, o.Hash)
	case o.Type == RowPrefix && (o.PrefixLen < 1 || o.PrefixLen > kv.MaxRowLen):
		return fmt.Errorf("a %v Bloom filter needs a prefix length from 1 to %d, not %d", o.Type, kv.MaxRowLen, o.PrefixLen)
	case o.ErrorRate != 0 && !(o.ErrorRate >= minErrorRate && o.ErrorRate < 1):
		return fmt.Errorf("the Bloom error rate must be at least %g and below 1, not %g", minErrorRate, o.ErrorRate)
	case o.ChunkSize < 0 || o.ChunkSize > maxChunkSize:
		return fmt.Errorf("the Bloom chunk size must be from 1 to %d bytes, not %d", maxChunkSize, o.ChunkSize)
	}
	return nil
}

// sizing repeats HBase's arithmetic, including its roundings to 32-bit floats.
func (o Options) sizing() (chunkSize, hashCount int, maxKeys int64) {
	chunkSize = (cmp.Or(o.ChunkSize, defaultChunkSize) + chunkAlignment - 1) / chunkAlignment * chunkAlignment
	rate := cmp.Or(o.ErrorRate, defaultErrorRate)
	if o.Type == RowCol { // a look-up probes such a filter twice
		rate = float32(1 - math.Sqrt(float64(1-rate)))
	}
	m, logRate, ln2 := float64(8*chunkSize), math.Log(float64(rate)), math.Log(2)
	ideal := math.Floor(m * (ln2 * ln2 / -logRate))
	k := max(1, math.Ceil(ln2*math.Floor(m/ideal)))
	return chunkSize, int(k), int64(-m / k * math.Log(1-math.Exp(logRate/k)))
}

// ErrorRate estimates the rate that a filter of type t was built for, which is not stored. It
// returns the round number that gives the same hash count and the closest bits per key.
func (h *Header) ErrorRate(t Type) float32 {
	best, bestMiss := float32(defaultErrorRate), math.Inf(1)
	consider := func(rate float32) {
		size, hashCount, maxKeys := Options{Type: t, ErrorRate: rate}.sizing()
		// Folding rounds MaxKeys down, so a miss of less than one key means nothing.
		miss := math.Floor(math.Abs(float64(h.Bytes)*float64(maxKeys)/float64(size) - float64(h.MaxKeys)))
		if hashCount == h.HashCount && miss < bestMiss {
			best, bestMiss = rate, miss
		}
	}
	consider(defaultErrorRate)
	for digit := 1.0; digit < 10; digit++ {
		for exponent := -1; exponent >= -7; exponent-- {
			consider(float32(digit * math.Pow10(exponent)))
		}
	}
	return best
}

// A Chunk is a finished part of a filter.
type Chunk struct {
	FirstKey []byte
	Bits     []byte
}

// A Builder turns keys, given in file order, into chunks.
type Builder struct {
	options   Options
	header    Header
	chunkSize int
	maxKeys   int64 // in one chunk

	key, lastKey []byte
	open         Chunk
	openKeys     int64
	ready        []Chunk
}

// NewBuilder returns a Builder for valid options, whose type is not None.
func NewBuilder(o Options) *Builder {
	b := &Builder{options: o, header: Header{Hash: o.Hash}}
	b.chunkSize, b.header.HashCount, b.maxKeys = o.sizing()
	if o.Type == RowCol {
		b.header.Comparator = rowColComparator
	}
	return b
}

// Add enters a column, unless it has the same Bloom key as the one before.
func (b *Builder) Add(row, qualifier []byte) {
	b.key = b.options.Type.AppendKey(b.key[:0], row, qualifier, b.options.PrefixLen)
	if b.header.Keys > 0 && bytes.Equal(b.key, b.lastKey) {
		return
	}
	if b.openKeys == 0 {
		b.open = Chunk{FirstKey: bytes.Clone(b.key), Bits: make([]byte, b.chunkSize)}
	}
	b.header.add(b.open.Bits, b.key)
	b.key, b.lastKey = b.lastKey, b.key
	b.header.Keys++
	if b.openKeys++; b.openKeys >= b.maxKeys {
		b.Flush()
	}
}

// Flush finishes the open chunk, if there is one, and folds it down to the size that its keys need.
func (b *Builder) Flush() {
	if b.openKeys == 0 {
		return
	}
	chunk, maxKeys := b.open.Bits, b.maxKeys
	for len(chunk)%2 == 0 && maxKeys > 2*b.openKeys {
		half := len(chunk) / 2
		for i, c := range chunk[half:] {
			chunk[i] |= c
		}
		chunk, maxKeys = chunk[:half], maxKeys/2
	}
	b.ready = append(b.ready, Chunk{FirstKey: b.open.FirstKey, Bits: chunk})
	b.header.Bytes += int64(len(chunk))
	b.header.MaxKeys += maxKeys
	b.header.Chunks++
	b.open, b.openKeys = Chunk{}, 0
}

// TakeReady hands over the chunks finished since the last call.
func (b *Builder) TakeReady() []Chunk {
	ready := b.ready
	b.ready = nil
	return ready
}

// Header describes the filter. It is complete after Flush.
func (b *Builder) Header() Header { return b.header }

// LastKey returns the Bloom key that was added last.
func (b *Builder) LastKey() []byte { return b.lastKey }
