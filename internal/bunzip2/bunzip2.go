// Package bunzip2 decompresses bzip2.
//
// It exists for randomised blocks. The format deprecated them, and Go's bzip2 readers refuse them,
// but Hadoop's Java compressor still writes them for repetitive data.
package bunzip2

import (
	"errors"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"
)

const (
	streamMagic = 'B'<<16 | 'Z'<<8 | 'h'
	blockMagic  = 0x314159265359
	endMagic    = 0x177245385090
	// blockUnit times the digit after the stream's magic bounds a block, before its runs are expanded.
	blockUnit = 100_000
)

var (
	errMalformed = errors.New("bzip2: malformed stream")
	errChecksum  = errors.New("bzip2: wrong checksum")
	errTooLong   = errors.New("bzip2: more output than expected")
)

type decoder struct {
	in bitReader
	// Entry i has the byte of row i in its low 8 bits, and above them the row that comes next.
	rows []uint32
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decompress puts the content of one stream at the start of dst, and returns its length.
func Decompress(dst, src []byte) (int, error) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.in = bitReader{src: src}
	maxRows, err := d.readStreamHeader()
	if err != nil {
		return 0, err
	}
	var streamSum uint32
	for done := 0; ; {
		magic, wantSum := d.readBlockHeader()
		switch {
		case d.in.overran() || magic != blockMagic && (magic != endMagic || !d.in.inLastByte()):
			return 0, errMalformed
		case magic == endMagic && wantSum != streamSum:
			return 0, errChecksum
		case magic == endMagic:
			return done, nil
		}
		n, err := d.decodeBlock(dst[done:], maxRows)
		if err != nil {
			return 0, err
		}
		if checksum(dst[done:done+n]) != wantSum {
			return 0, errChecksum
		}
		done, streamSum = done+n, bits.RotateLeft32(streamSum, 1)^wantSum
	}
}

// readStreamHeader returns the limit on the rows of the stream's blocks.
func (d *decoder) readStreamHeader() (maxRows int, _ error) {
	magic, digit := d.in.take(24), d.in.take(8)
	if magic != streamMagic || digit < '1' || digit > '9' {
		return 0, errMalformed
	}
	return int(digit-'0') * blockUnit, nil
}

// readBlockHeader also reads the trailer of a stream, which has the same form.
func (d *decoder) readBlockHeader() (magic uint64, checksum uint32) {
	magic = uint64(d.in.take(24))<<24 | uint64(d.in.take(24))
	return magic, d.in.take(32)
}

func (d *decoder) decodeBlock(dst []byte, maxRows int) (int, error) {
	randomised, firstRow := d.in.take(1) == 1, d.in.take(24)
	var counts [256]uint32
	if !d.readRows(maxRows, &counts) || int(firstRow) >= len(d.rows) {
		return 0, errMalformed
	}
	// Undo the Burrows-Wheeler transform, by linking each row to its successor.
	var start uint32
	for c, count := range counts {
		counts[c], start = start, start+count
	}
	for i, row := range d.rows {
		d.rows[counts[byte(row)]] |= uint32(i) << 8
		counts[byte(row)]++
	}

	n, next := 0, d.rows[firstRow]>>8
	var last byte
	var repeats, gap, gapsUsed int
	for range d.rows {
		c := byte(d.rows[next])
		next = d.rows[next] >> 8
		if randomised {
			if gap == 0 {
				gap, gapsUsed = int(randomGaps[gapsUsed%len(randomGaps)]), gapsUsed+1
			}
			if gap--; gap == 1 {
				c ^= 1
			}
		}
		copies := 1
		switch {
		case repeats == 4: // after four equal bytes comes the number of further ones
			copies, repeats = int(c), 0
		case c == last:
			repeats++
		default:
			last, repeats = c, 1
		}
		if copies > len(dst)-n {
			return 0, errTooLong
		}
		for end := n + copies; n < end; n++ {
			dst[n] = last
		}
	}
	return n, nil
}

// readRows undoes the Huffman coding, the coding of runs, and the move-to-front transform.
func (d *decoder) readRows(maxRows int, counts *[256]uint32) bool {
	const groupLen = 50
	recent := d.readAlphabet()
	selectors, tables := d.readTables(len(recent) + 2)
	if len(recent) == 0 {
		return false
	}
	d.rows = d.rows[:0]
	run, weight := 0, 1
	for _, selector := range selectors {
		for range groupLen {
			symbol := tables[selector].decode(&d.in)
			if symbol < 0 || d.in.overran() || len(d.rows)+run > maxRows {
				return false
			}
			if symbol < 2 { // a digit of the length of a run, in bijective base 2
				run, weight = run+weight<<symbol, weight*2
				continue
			}
			counts[recent[0]] += uint32(run)
			for ; run > 0; run-- {
				d.rows = append(d.rows, uint32(recent[0]))
			}
			if weight = 1; symbol > len(recent) {
				return true
			}
			c := moveToFront(recent, symbol-1)
			d.rows = append(d.rows, uint32(c))
			counts[c]++
		}
	}
	return false
}

func moveToFront(list []byte, i int) byte {
	c := list[i]
	copy(list[1:], list[:i])
	list[0] = c
	return c
}

// readAlphabet returns the byte values that the block uses.
func (d *decoder) readAlphabet() (used []byte) {
	for high, ranges := 0, d.in.take(16); high < 16; high++ {
		if ranges&(0x8000>>high) == 0 {
			continue
		}
		for low, members := 0, d.in.take(16); low < 16; low++ {
			if members&(0x8000>>low) != 0 {
				used = append(used, byte(high<<4|low))
			}
		}
	}
	return used
}

// readTables returns the Huffman tables, and which of them each group of symbols uses. If they are
// malformed it returns no groups.
func (d *decoder) readTables(symbols int) (selectors []byte, tables []huffman) {
	tables, selectors = make([]huffman, d.in.take(3)), make([]byte, d.in.take(15))
	recent := []byte{0, 1, 2, 3, 4, 5, 6}
	for i := range selectors {
		rank := 0
		for rank < len(tables) && d.in.take(1) == 1 {
			rank++
		}
		if rank == len(tables) {
			return nil, nil
		}
		selectors[i] = moveToFront(recent, rank)
	}
	lengths := make([]int, symbols)
	for t := range tables {
		length := int(d.in.take(5))
		for i := range lengths {
			for d.in.take(1) == 1 {
				length += 1 - 2*int(d.in.take(1))
			}
			if lengths[i] = length; length < 1 || length > maxCodeLen {
				return nil, nil
			}
		}
		tables[t].build(lengths)
	}
	return selectors, tables
}

// checksum is CRC-32 with the bits of every byte, and of the result, in reverse.
func checksum(data []byte) (sum uint32) {
	var reversed [4096]byte
	for piece := range slices.Chunk(data, len(reversed)) {
		for i, c := range piece {
			reversed[i] = bits.Reverse8(c)
		}
		sum = crc32.Update(sum, crc32.IEEETable, reversed[:len(piece)])
	}
	return bits.Reverse32(sum)
}
