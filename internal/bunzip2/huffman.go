package bunzip2

// A bitReader reads the high bits of each byte first. Past the end of its input it reads zeros.
type bitReader struct {
	src  []byte
	next int
	bits uint64 // at the top
	have uint
}

func (r *bitReader) peek(n uint) uint32 {
	for ; r.have < n; r.next, r.have = r.next+1, r.have+8 {
		if r.next < len(r.src) {
			r.bits |= uint64(r.src[r.next]) << (56 - r.have)
		}
	}
	return uint32(r.bits >> (64 - n))
}

func (r *bitReader) take(n uint) uint32 {
	v := r.peek(n)
	r.bits, r.have = r.bits<<n, r.have-n
	return v
}

func (r *bitReader) bytesTouched() int { return r.next - int(r.have/8) }
func (r *bitReader) overran() bool     { return r.bytesTouched() > len(r.src) }
func (r *bitReader) inLastByte() bool  { return r.bytesTouched() == len(r.src) }

const maxCodeLen = 20

// A huffman is a canonical code: shorter codes are lower, and those of one length follow their symbols.
type huffman struct {
	symbols []int // in the order of their codes
	// The codes of each length are those from first up to end, and start at that index of symbols.
	lengths [maxCodeLen + 1]struct{ first, end, index uint32 }
}

func (h *huffman) build(lengths []int) {
	var code uint32
	for n := 1; n <= maxCodeLen; n++ {
		l := &h.lengths[n]
		l.first, l.index = code, uint32(len(h.symbols))
		for symbol, length := range lengths {
			if length == n {
				h.symbols = append(h.symbols, symbol)
				code++
			}
		}
		l.end, code = code, code<<1
	}
}

// decode returns the next symbol, or -1.
func (h *huffman) decode(in *bitReader) int {
	ahead := in.peek(maxCodeLen)
	for n := uint(1); n <= maxCodeLen; n++ {
		if code, l := ahead>>(maxCodeLen-n), &h.lengths[n]; code < l.end {
			in.take(n)
			return h.symbols[l.index+code-l.first]
		}
	}
	return -1
}
