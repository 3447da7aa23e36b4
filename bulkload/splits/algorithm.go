package splits

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/gohfile/go-hfile/kv"
)

// An Algorithm is one of RegionSplitter's ways to divide a range of rows evenly.
type Algorithm uint8

// The algorithms.
const (
	HexString     Algorithm = iota // rows that start with lower-case hex digits, 00000000 to ffffffff
	DecimalString                  // rows that start with decimal digits, 00000000 to 99999999
	Uniform                        // rows that start with random bytes
)

// String returns HBase's name for the algorithm.
func (a Algorithm) String() string {
	return [...]string{"HexStringSplit", "DecimalStringSplit", "UniformSplit"}[min(a, Uniform)]
}

// ParseAlgorithm takes HBase's name in any letter case, or hex, decimal or uniform.
func ParseAlgorithm(name string) (Algorithm, error) {
	for a, short := range []string{"hex", "decimal", "uniform"} {
		if strings.EqualFold(name, short) || strings.EqualFold(name, Algorithm(a).String()) {
			return Algorithm(a), nil
		}
	}
	return 0, fmt.Errorf("unknown split algorithm %q: want HexStringSplit, DecimalStringSplit or UniformSplit", name)
}

// Split returns the boundaries of that many regions between two rows, which are both included. An
// empty row stands for the algorithm's own end.
func (a Algorithm) Split(regions int, first, last []byte) ([][]byte, error) {
	if regions < 1 || regions > MaxRegions {
		return nil, fmt.Errorf("the number of regions must be from 1 to %d, not %d", MaxRegions, regions)
	}
	if len(last) == 0 {
		last = []byte([...]string{"ffffffff", "99999999", "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"}[min(a, Uniform)])
	}
	var low, high *big.Int
	var format func(*big.Int) []byte
	count := big.NewInt(int64(regions))
	if a >= Uniform {
		width := max(len(first), len(last))
		padded := func(row []byte) *big.Int { n := new(big.Int).SetBytes(row); return n.Lsh(n, uint(8*(width-len(row)))) }
		for low, high = padded(first), padded(last); low.Cmp(high) < 0 && span(low, high).Cmp(count) < 0; {
			width++
			low, high = padded(first), padded(last)
		}
		format = func(n *big.Int) []byte { return n.FillBytes(make([]byte, width)) }
	} else {
		base := [...]int{HexString: 16, DecimalString: 10}[a]
		low, _ = new(big.Int).SetString("0"+string(first), base)
		high, _ = new(big.Int).SetString("0"+string(last), base)
		if low == nil || high == nil {
			return nil, fmt.Errorf("%v needs rows of digits in base %d, not %s and %s", a, base, kv.Quote(first), kv.Quote(last))
		}
		format = func(n *big.Int) []byte { return fmt.Appendf(nil, "%0*s", len(last), n.Text(base)) }
	}
	step := new(big.Int).Div(span(low, high), count)
	if low.Cmp(high) >= 0 || step.Sign() == 0 {
		return nil, fmt.Errorf("there is no room for %d regions from %s to %s", regions, kv.Quote(first), kv.Quote(last))
	}
	boundaries := make([][]byte, regions-1)
	for i := range boundaries {
		boundaries[i] = format(low.Add(low, step))
	}
	return boundaries, nil
}

func span(low, high *big.Int) *big.Int {
	n := new(big.Int).Sub(high, low)
	return n.Add(n, big.NewInt(1))
}
