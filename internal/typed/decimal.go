package typed

import (
	"fmt"

	"bytes"

	"github.com/gohfile/go-hfile/internal/coding"
	"github.com/gohfile/go-hfile/internal/record"
)

// Phoenix holds a decimal as an exponent and digits of base 100. Zero is the one byte 80.
//
//	positive: 0x80 | 65+exponent,  1+digit...
//	negative: 0x7F - (65+exponent),  101-digit...,  102 if there is room
const (
	phoenixZero         = 0x80
	phoenixExponentBias = 65
	phoenixNegativeEnd  = 102
	phoenixDecimalSize  = 21
)

func decodePhoenixDecimal(n *record.Number, b []byte) bool {
	*n = record.Number{Negative: b[0] < 0x80, Digits: n.Digits[:0]}
	exponent, digits := int(b[0]&0x7F), b[1:]
	if n.Negative {
		exponent, digits = 0x7F-exponent, bytes.TrimSuffix(digits, []byte{phoenixNegativeEnd})
	}
	if len(digits) == 0 || len(b) > phoenixDecimalSize {
		return len(b) == 1 && b[0] == phoenixZero
	}
	for i, c := range digits {
		digit := c - 1
		if n.Negative {
			digit = 101 - c
		}
		if digit > 99 || digit == 0 && i == 0 {
			return false
		}
		if i > 0 || digit > 9 {
			n.Digits = append(n.Digits, '0'+digit/10)
		}
		n.Digits = append(n.Digits, '0'+digit%10)
	}
	n.Scale = 2 * (len(digits) - 1 - exponent + phoenixExponentBias)
	n.Trim()
	return n.Rescale(record.MaxDigits, max(0, n.Scale))
}

// appendPhoenixDecimal refuses what Phoenix would round.
func appendPhoenixDecimal(dst []byte, n *record.Number) ([]byte, error) {
	if n.Trim(); len(n.Digits) == 0 {
		return append(dst, phoenixZero), nil
	}
	if len(n.Digits) > coding.MaxPrecision {
		return dst, fmt.Errorf("%w; the limit is %d", errDigits, coding.MaxPrecision)
	}
	n.Rescale(record.MaxDigits, n.Scale+n.Scale&1)
	count := (len(n.Digits) + 1) / 2
	exponent := count - 1 - n.Scale/2 + phoenixExponentBias
	if exponent < 1 || exponent > 0x7E { // the outermost would look like zero, or like a separator in a key
		return dst, errRange
	}
	first, base, step := 0x80|exponent, 1, 1
	if n.Negative {
		first, base, step = 0x7F-exponent, 101, -1
	}
	dst = append(dst, byte(first))
	for i := -(len(n.Digits) % 2); i < len(n.Digits); i += 2 {
		digit := int(n.Digits[i+1] - '0')
		if i >= 0 {
			digit += 10 * int(n.Digits[i]-'0')
		}
		dst = append(dst, byte(base+step*digit))
	}
	if n.Negative && count+2 <= phoenixDecimalSize {
		dst = append(dst, phoenixNegativeEnd)
	}
	return dst, nil
}
