package bloom

import (
	"encoding/binary"
	"math/bits"

	"github.com/gohfile/go-hfile/internal/enum"
)

// Hash is the hash function of a filter.
type Hash uint8

// The hash functions. Murmur is HBase's default.
const (
	Murmur Hash = iota
	Jenkins
	Murmur3
)

var (
	hashNames = enum.Names[Hash]{Kind: "Bloom hash", List: []string{"MURMUR", "JENKINS", "MURMUR3"}}
	// hashByID lists the functions by the number that a filter stores.
	hashByID = []Hash{Jenkins, Murmur, Murmur3}
)

// String returns HBase's name for the function.
func (h Hash) String() string { return hashNames.String(h) }

// ParseHash returns the function of that name, in any letter case.
func ParseHash(name string) (Hash, error) { return hashNames.Parse(name) }

// pair returns the two hashes from which all bit positions of a key follow.
func (h Hash) pair(key []byte) (first, step uint32) {
	first = h.sum(key, 0)
	return first, h.sum(key, first)
}

func (h Hash) sum(key []byte, seed uint32) uint32 {
	switch h {
	case Jenkins:
		return jenkins(key, seed)
	case Murmur3:
		return murmur3(key, seed)
	default:
		return murmur2(key, seed)
	}
}

// murmur2 is MurmurHash2 as HBase has it, where the last one to three bytes are sign-extended.
func murmur2(key []byte, seed uint32) uint32 {
	const m = 0x5BD1E995
	h := seed ^ uint32(len(key))
	for ; len(key) >= 4; key = key[4:] {
		k := binary.LittleEndian.Uint32(key) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(key) > 0 {
		for i, c := range key {
			h ^= uint32(int8(c)) << (8 * uint(i))
		}
		h *= m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}

// murmur3 is MurmurHash3 in its 32-bit x86 form.
func murmur3(key []byte, seed uint32) uint32 {
	scramble := func(k uint32) uint32 { return bits.RotateLeft32(k*0xCC9E2D51, 15) * 0x1B873593 }
	h, length := seed, uint32(len(key))
	for ; len(key) >= 4; key = key[4:] {
		h = bits.RotateLeft32(h^scramble(binary.LittleEndian.Uint32(key)), 13)*5 + 0xE6546B64
	}
	var tail [4]byte
	copy(tail[:], key)
	h ^= scramble(binary.LittleEndian.Uint32(tail[:])) ^ length
	h = (h ^ h>>16) * 0x85EBCA6B
	h = (h ^ h>>13) * 0xC2B2AE35
	return h ^ h>>16
}

// jenkins is lookup3's hashlittle. Its two mixing rounds each apply one step to the three words
// of the state in rotation.
func jenkins(key []byte, seed uint32) uint32 {
	a := 0xDEADBEEF + uint32(len(key)) + seed
	b, c := a, a
	for len(key) > 0 {
		var words [12]byte
		key = key[copy(words[:], key):]
		a += binary.LittleEndian.Uint32(words[0:])
		b += binary.LittleEndian.Uint32(words[4:])
		c += binary.LittleEndian.Uint32(words[8:])
		if len(key) == 0 {
			for _, r := range [...]int{14, 11, 25, 16, 4, 14, 24} {
				a, b, c = b, (c^b)-bits.RotateLeft32(b, r), a
			}
			return b
		}
		for _, r := range [...]int{4, 6, 8, 16, 19, 4} {
			a, b, c = b, c+b, (a-c)^bits.RotateLeft32(c, r)
		}
	}
	return c
}
