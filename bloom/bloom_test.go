package bloom

import (
	"encoding/hex"
	"fmt"
	"testing"
)

// The expected values are those that HBase 2.6.4 computes.
func TestHashes(t *testing.T) {
	for key, want := range map[string]string{
		"726F7731":                           "09444512 A1BE7502 E9F826C6 39CC7275 BCDF3F8B 4E2A3031 ",
		"80":                                 "FDAB6E14 97CFE73A 88511ACC F6107CC2 0FEB9E1D E8896970 ",
		"726F77FF80":                         "6FB12397 96752C49 25D04ADB 503E4A45 C05416C9 2C1123A1 ",
		"726F7731FFFEFD":                     "FAFAF66F 4B32E98A AAF0ECAB FCB8035A DBE37247 D4D5830B ",
		"0004726F773100717FFFFFFFFFFFFFFFFF": "66538D88 A0822C2A E136009D 0081F1D4 73B0AF83 70334D51 ",
	} {
		b, _ := hex.DecodeString(key)
		got := ""
		for _, h := range []Hash{Murmur, Jenkins, Murmur3} {
			first, step := h.pair(b)
			got += fmt.Sprintf("%08X %08X ", first, step)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
}

func build(o Options, keys int) (Header, []Chunk) {
	b := NewBuilder(o)
	for i := range keys {
		b.Add(fmt.Appendf(nil, "%08d", i), nil)
	}
	b.Flush()
	return b.Header(), b.TakeReady()
}

func TestSizingAndFolding(t *testing.T) {
	for _, c := range []struct {
		kind Type
		keys int
		want Header
	}{
		{Row, 1, Header{Bytes: 2, HashCount: 7, Keys: 1, MaxKeys: 1, Chunks: 1}},
		{Row, 1000, Header{Bytes: 2048, HashCount: 7, Keys: 1000, MaxKeys: 1707, Chunks: 1}},
		{Row, 109307, Header{Bytes: 131074, HashCount: 7, Keys: 109307, MaxKeys: 109307, Chunks: 2}},
		{RowCol, 95069, Header{Bytes: 131072, HashCount: 8, Keys: 95069, MaxKeys: 95069, Chunks: 1, Comparator: rowColComparator}},
	} {
		if got, _ := build(Options{Type: c.kind}, c.keys); got != c.want {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
}

func TestErrorRateIsMetAndRecovered(t *testing.T) {
	for _, rate := range []float32{0.1, 0.01, 0.005, 0.001} {
		const keys, probes = 50_000, 200_000
		h, chunks := build(Options{ErrorRate: rate}, keys)
		passed := 0
		for i := range probes {
			if h.MayContain(chunks[0].Bits, fmt.Appendf(nil, "%08d", keys+i)) {
				passed++
			}
		}
		if float32(passed) > 1.2*rate*probes || h.ErrorRate(Row) != rate {
			t.Errorf("rate %g: %d absent keys passed, and the estimate is %g", rate, passed, h.ErrorRate(Row))
		}
	}
}

func ExampleBuilder() {
	b := NewBuilder(Options{})
	b.Add([]byte("apple"), nil)
	b.Flush()
	header, chunk := b.Header(), b.TakeReady()[0]
	fmt.Println(header.MayContain(chunk.Bits, []byte("apple")), header.MayContain(chunk.Bits, []byte("pear")))
	// Output: true false
}
