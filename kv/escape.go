package kv

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

// AppendEscaped appends b as HBase's Bytes.toStringBinary prints it: printable ASCII stands for
// itself, and a backslash or any other byte becomes \xHH.
func AppendEscaped(dst, b []byte) []byte {
	if IsPlain(b) {
		return append(dst, b...)
	}
	const digits = "0123456789ABCDEF"
	for _, c := range b {
		if isPlainByte(c) {
			dst = append(dst, c)
		} else {
			dst = append(dst, '\\', 'x', digits[c>>4], digits[c&15])
		}
	}
	return dst
}

func isPlainByte(c byte) bool { return c-' ' <= '~'-' ' && c != '\\' }

// IsPlain reports whether b needs no escapes. It tests eight bytes at a time.
func IsPlain(b []byte) bool {
	le := binary.LittleEndian
	switch n := len(b); {
	case n >= 8:
		for i := 0; i+8 < n; i += 8 {
			if !isPlainWord(le.Uint64(b[i:])) {
				return false
			}
		}
		return isPlainWord(le.Uint64(b[n-8:]))
	case n >= 4:
		return isPlainWord(uint64(le.Uint32(b))<<32 | uint64(le.Uint32(b[n-4:])))
	default:
		return n == 0 || isPlainByte(b[0]) && isPlainByte(b[n/2]) && isPlainByte(b[n-1])
	}
}

func isPlainWord(w uint64) bool {
	const ones = 0x0101010101010101
	// A top bit is set here by a byte above '~', by one below ' ', or by a backslash.
	return (w|(w+ones)|(w-ones*' ')|((w^ones*'\\')-ones))&(ones*0x80) == 0
}

// Escape returns b as AppendEscaped prints it.
func Escape(b []byte) string { return string(AppendEscaped(nil, b)) }

// Quote returns b for use in a message: escaped, in quotes, and cut short if it is long.
func Quote(b []byte) string { return `"` + clip(b) + `"` }

// clip keeps both ends, since long keys tend to differ near one of them.
func clip(b []byte) string {
	const keep = 100
	if len(b) <= 2*keep {
		return Escape(b)
	}
	return Escape(b[:keep]) + "..." + Escape(b[len(b)-keep:])
}

// AppendUnescaped reverses AppendEscaped. Hex digits may be in either case. Everything but \x
// stands for itself, so UTF-8 text needs no escapes.
func AppendUnescaped(dst, text []byte) ([]byte, error) {
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 {
			return append(dst, text...), nil
		}
		dst, text = append(dst, text[:i]...), text[i:]
		if len(text) < 2 || text[1] != 'x' {
			dst, text = append(dst, '\\'), text[1:]
			continue
		}
		var c [1]byte
		digits := text[2:min(4, len(text))]
		if n, _ := hex.Decode(c[:], digits); n != 1 {
			return dst, fmt.Errorf(`\x is followed by %s, not by two hex digits; write a backslash as \x5C`, Quote(digits))
		}
		dst, text = append(dst, c[0]), text[4:]
	}
}

// Unescape reverses Escape; see AppendUnescaped.
func Unescape(text string) ([]byte, error) {
	return AppendUnescaped(make([]byte, 0, len(text)), []byte(text))
}
