package record

import (
	"bytes"
	"math/big"
	"strconv"
)

// A Number is an exact decimal: Digits, of which Scale follow the point. A negative Scale stands for zeros
// that follow the digits.
type Number struct {
	Negative bool
	Digits   []byte // ASCII, without leading zeros, and so empty for 0
	Scale    int
}

// MaxDigits bounds the digits of a Number, and its scale in both directions.
const MaxDigits = 1000

// Parse reads a sign, digits with or without a point, and an exponent. It reuses the memory of Digits.
func (n *Number) Parse(text []byte) (ok bool) {
	n.Digits, n.Scale = n.Digits[:0], 0
	if n.Negative = len(text) > 0 && text[0] == '-'; n.Negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	afterPoint := false
	for i, c := range text {
		switch {
		case c >= '0' && c <= '9':
			if ok = true; c != '0' || len(n.Digits) > 0 {
				n.Digits = append(n.Digits, c)
			}
			if afterPoint {
				n.Scale++
			}
		case c == '.' && !afterPoint:
			afterPoint = true
		case c == 'e' || c == 'E':
			exponent, err := strconv.ParseInt(string(text[i+1:]), 10, 16)
			n.Scale -= int(exponent)
			return ok && err == nil && n.finish()
		default:
			return false
		}
	}
	return ok && n.finish()
}

func (n *Number) finish() bool {
	n.Negative = n.Negative && len(n.Digits) > 0
	return !n.TooLong()
}

// TooLong reports whether the number is past MaxDigits, which is one reason for Parse to fail.
func (n *Number) TooLong() bool {
	return len(n.Digits) > MaxDigits || n.Scale > MaxDigits || n.Scale < -MaxDigits
}

// SetBytes takes the digits from a big-endian integer in two's complement, and reports whether the result
// is within MaxDigits.
func (n *Number) SetBytes(b []byte, scale int) bool {
	n.Negative, n.Scale = len(b) > 0 && b[0] >= 0x80, scale
	switch {
	case len(b) > MaxDigits:
		return false
	case len(b) <= 8:
		var v int64
		if n.Negative {
			v = -1
		}
		for _, c := range b {
			v = v<<8 | int64(c)
		}
		n.Digits = strconv.AppendUint(n.Digits[:0], uint64((v^v>>63)-v>>63), 10)
	default:
		v := new(big.Int).SetBytes(b)
		if n.Negative {
			v.Sub(new(big.Int).Lsh(big.NewInt(1), 8*uint(len(b))), v)
		}
		n.Digits = v.Append(n.Digits[:0], 10)
	}
	if string(n.Digits) == "0" {
		n.Digits = n.Digits[:0]
	}
	return n.finish()
}

// AppendBytes reverses SetBytes, with the fewest bytes.
func (n *Number) AppendBytes(dst []byte) []byte {
	v, _ := new(big.Int).SetString("0"+string(n.Digits), 10)
	if n.Negative {
		v.Sub(v, big.NewInt(1))
	}
	b := v.FillBytes(make([]byte, v.BitLen()/8+1))
	for i := 0; n.Negative && i < len(b); i++ {
		b[i] = ^b[i]
	}
	return append(dst, b...)
}

// Trim drops the zeros at the end of the digits.
func (n *Number) Trim() {
	trimmed := bytes.TrimRight(n.Digits, "0")
	if n.Digits, n.Scale = trimmed, n.Scale-len(n.Digits)+len(trimmed); len(trimmed) == 0 {
		n.Scale = 0
	}
}

// Rescale gives the number that scale, and reports whether it is still the same and has at most that many digits.
func (n *Number) Rescale(precision, scale int) bool {
	if n.Trim(); n.Scale > scale {
		return false
	}
	for ; n.Scale < scale && len(n.Digits) > 0; n.Scale++ {
		n.Digits = append(n.Digits, '0')
	}
	n.Scale = scale
	return len(n.Digits) <= precision
}

// AppendText appends text from which Parse gets the same digits and scale.
func (n *Number) AppendText(dst []byte) []byte {
	if n.Negative {
		dst = append(dst, '-')
	}
	whole := min(len(n.Digits)-n.Scale, len(n.Digits))
	if whole > 0 {
		dst = append(dst, n.Digits[:whole]...)
	} else {
		dst = append(dst, '0')
	}
	if n.Scale < 0 {
		return strconv.AppendInt(append(dst, "E+"...), int64(-n.Scale), 10)
	}
	if n.Scale > 0 {
		dst = append(dst, '.')
	}
	for ; whole < 0 && n.Scale > 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, n.Digits[max(0, whole):]...)
}
