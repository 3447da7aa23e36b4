package filter

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/gohfile/go-hfile/filter/internal/javatext"
)

// Binary is BinaryComparator: it compares bytes, unsigned.
type Binary []byte

func (c Binary) comparison() (comparison, error) {
	return comparison{compare: func(b []byte) (int, error) { return bytes.Compare(b, c), nil }}, nil
}

// BinaryPrefix is BinaryPrefixComparator: like Binary, after cutting the cell's bytes to its own length.
type BinaryPrefix []byte

func (c BinaryPrefix) comparison() (comparison, error) {
	return comparison{compare: func(b []byte) (int, error) { return bytes.Compare(cut(b, len(c)), c), nil }}, nil
}

// BinaryComponent is BinaryComponentComparator: it compares Value with as many bytes from Offset on. A cell
// that has too few fails the scan.
type BinaryComponent struct {
	Value  []byte
	Offset int
}

func (c BinaryComponent) comparison() (comparison, error) {
	return comparison{canFail: true, compare: func(b []byte) (int, error) {
		if len(b)-len(c.Value) < c.Offset {
			return 0, fmt.Errorf("a BinaryComponentComparator needs %d bytes at offset %d, but there are %d in all", len(c.Value), c.Offset, len(b))
		}
		return bytes.Compare(b[c.Offset:][:len(c.Value)], c.Value), nil
	}}, notNegative("the offset of a BinaryComponentComparator", c.Offset)
}

// Long is LongComparator: it compares signed big-endian numbers. A cell that does not have eight bytes fails
// the scan.
type Long int64

func parseLong(b []byte) (Long, error) {
	if len(b) != 8 {
		return 0, fmt.Errorf("a LongComparator needs 8 bytes, not %d", len(b))
	}
	return Long(binary.BigEndian.Uint64(b)), nil
}

func (c Long) comparison() (comparison, error) {
	return comparison{canFail: true, compare: func(b []byte) (int, error) {
		n, err := parseLong(b)
		return cmp.Compare(n, c), err
	}}, nil
}

// BigDecimal is BigDecimalComparator, for the number Unscaled / 10^Scale. A cell holds a scale of four bytes
// and then a two's-complement integer; a shorter one fails the scan.
type BigDecimal struct {
	Unscaled *big.Int
	Scale    int32
}

// parse sets d, reusing its memory.
func (d *BigDecimal) parse(b []byte, scratch *big.Int) error {
	if len(b) < 5 {
		return fmt.Errorf("a BigDecimalComparator needs at least 5 bytes, not %d", len(b))
	}
	d.Scale = int32(binary.BigEndian.Uint32(b))
	d.Unscaled.SetBytes(b[4:])
	if b[4] >= 0x80 {
		d.Unscaled.Sub(d.Unscaled, scratch.Lsh(scratch.SetInt64(1), 8*uint(len(b)-4)))
	}
	return nil
}

// log2 is at most 1 above the binary logarithm of the number's size.
func (d BigDecimal) log2() float64 {
	return float64(d.Unscaled.BitLen()) - float64(d.Scale)*(math.Ln10/math.Ln2)
}

func (d BigDecimal) comparison() (comparison, error) {
	if d.Unscaled == nil {
		return comparison{}, errors.New("a BigDecimalComparator has no number")
	}
	cell := BigDecimal{Unscaled: new(big.Int)}
	scratch, power, ten := new(big.Int), big.NewInt(1), big.NewInt(10)
	var exponent int64 // of power
	return comparison{canFail: true, compare: func(b []byte) (int, error) {
		if err := cell.parse(b, scratch); err != nil {
			return 0, err
		}
		sign := cell.Unscaled.Sign()
		if sign == 0 || sign != d.Unscaled.Sign() {
			return cmp.Compare(sign, d.Unscaled.Sign()), nil
		}
		// Sizes settle it first, so that a wild scale never becomes a power of ten.
		if gap := cell.log2() - d.log2(); math.Abs(gap) > 2 {
			return sign * cmp.Compare(gap, 0), nil
		}
		shift := int64(cell.Scale) - int64(d.Scale)
		if size := max(shift, -shift); size != exponent {
			exponent = size
			power.Exp(ten, scratch.SetInt64(size), nil)
		}
		if shift > 0 {
			return cell.Unscaled.Cmp(scratch.Mul(d.Unscaled, power)), nil
		}
		return scratch.Mul(cell.Unscaled, power).Cmp(d.Unscaled), nil
	}}, nil
}

// equalIf is the result of the comparators that only match or not. To HBase, what does not is less.
func equalIf(match bool) int {
	if match {
		return 0
	}
	return -1
}

// Null is NullComparator. No stored value is null, so nothing is equal to it.
type Null struct{}

func (Null) comparison() (comparison, error) {
	return comparison{compare: func([]byte) (int, error) { return equalIf(false), nil }}, nil
}

// A BitOp combines two bytes.
type BitOp uint8

// The operators of a Bit.
const (
	BitAnd BitOp = iota
	BitOr
	BitXor
)

// Bit is BitComparator: bytes are equal to it if they are as many as Value, and Op leaves some bit set.
type Bit struct {
	Value []byte
	Op    BitOp
}

func (c Bit) matches(b []byte) bool {
	if len(b) != len(c.Value) {
		return false
	}
	for i, v := range c.Value {
		if c.Op == BitAnd && v&b[i] != 0 || c.Op == BitOr && v|b[i] != 0 || c.Op == BitXor && v != b[i] {
			return true
		}
	}
	return false
}

func (c Bit) comparison() (comparison, error) {
	if c.Op > BitXor {
		return comparison{}, fmt.Errorf("a BitComparator has the unknown operator %d", c.Op)
	}
	return comparison{compare: func(b []byte) (int, error) { return equalIf(c.matches(b)), nil }}, nil
}

// Substring is SubstringComparator: UTF-8 text that contains it, in any letter case, is equal to it.
type Substring string

func (c Substring) comparison() (comparison, error) {
	finder := javatext.NewFinder(string(c))
	return comparison{compare: func(b []byte) (int, error) { return equalIf(finder.In(b)), nil }}, nil
}

// Regex is RegexStringComparator: text in which Pattern is found is equal to it.
type Regex struct {
	// Pattern is in Java's syntax, and is not anchored. A dot matches line ends too; (?-s) turns that off,
	// and Java's other flags are set in the same way.
	Pattern string
	// IgnoreCase ignores the case of ASCII letters.
	IgnoreCase bool
	// Charset is that of the cells: UTF-8 (the default), ISO-8859-1 or US-ASCII.
	Charset string
}

func (c Regex) comparison() (comparison, error) {
	flags := javatext.DotAll
	if c.IgnoreCase {
		flags |= javatext.IgnoreCase
	}
	re, err := javatext.Compile(c.Pattern, flags, c.Charset)
	if err != nil {
		return comparison{}, err
	}
	return comparison{canFail: re.CanFail(), compare: func(b []byte) (int, error) {
		found, err := re.In(b)
		return equalIf(found), err
	}}, nil
}
