// Package javatext decodes and searches text with the results that Java gives.
package javatext

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"
)

const highBits = 0x8080808080808080

func isASCII(b []byte) bool {
	var all uint64
	for ; len(b) >= 8; b = b[8:] {
		all |= binary.LittleEndian.Uint64(b)
	}
	for _, c := range b {
		all |= uint64(c)
	}
	return all&highBits == 0
}

// A charset appends b to dst as valid UTF-8.
type charset func(dst, b []byte) []byte

func charsetNamed(name string) (charset, error) {
	switch strings.ToUpper(name) {
	case "", "UTF-8", "UTF8":
		return fromUTF8, nil
	case "ISO-8859-1", "ISO8859_1", "LATIN1":
		return singleByte(0xFF), nil
	case "US-ASCII", "ASCII":
		return singleByte(0x7F), nil
	}
	return nil, fmt.Errorf("the charset %+.40q is not supported: want UTF-8, ISO-8859-1 or US-ASCII", name)
}

func singleByte(highest byte) charset {
	return func(dst, b []byte) []byte {
		for _, c := range b {
			if c > highest {
				dst = utf8.AppendRune(dst, utf8.RuneError)
			} else {
				dst = utf8.AppendRune(dst, rune(c))
			}
		}
		return dst
	}
}

// fromUTF8 puts one U+FFFD for a sequence that is cut short or is a surrogate, where Go has one a byte.
func fromUTF8(dst, b []byte) []byte {
	if utf8.Valid(b) {
		return append(dst, b...)
	}
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		if r == utf8.RuneError && size == 1 {
			for size < min(len(b), 3) && !utf8.RuneStart(b[size]) && (b[0] == 0xED || !utf8.FullRune(b[:size+1])) {
				size++
			}
		}
		dst, b = utf8.AppendRune(dst, r), b[size:]
	}
	return dst
}

// A Finder looks for a substring after lowering the case of both sides. It belongs to one goroutine.
type Finder struct {
	needle []byte
	// byBytes says that the needle is ASCII; caseless, that it also has no letters.
	byBytes, caseless bool
	lower             transform.Transformer
	decoded, lowered  []byte
}

// NewFinder returns a Finder of needle.
func NewFinder(needle string) *Finder {
	f := &Finder{lower: cases.Lower(language.Und)}
	f.needle = bytes.Clone(f.lowerText([]byte(needle)))
	f.byBytes = isASCII(f.needle)
	f.caseless = f.byBytes && bytes.Equal(f.needle, bytes.ToUpper(f.needle))
	return f
}

// Lower returns UTF-8 text in lower case.
func Lower(text []byte) []byte { return NewFinder(string(text)).needle }

// In reports whether the UTF-8 text b has the substring.
func (f *Finder) In(b []byte) bool {
	if f.caseless {
		return bytes.Contains(b, f.needle)
	}
	// Beyond ASCII, only the dotted I and the Kelvin sign become ASCII letters.
	if f.lowerASCII(b) || f.byBytes && !bytes.Contains(b, []byte("\u0130")) && !bytes.Contains(b, []byte("\u212A")) {
		return bytes.Contains(f.lowered, f.needle)
	}
	return bytes.Contains(f.lowerText(b), f.needle)
}

// lowerASCII fills f.lowered, eight bytes at a time, and reports whether b is all ASCII.
func (f *Finder) lowerASCII(b []byte) bool {
	const each = 0x0101010101010101
	f.lowered = append(slices.Grow(f.lowered[:0], len(b)+8), b...)
	padded := append(f.lowered, 0, 0, 0, 0, 0, 0, 0)
	var all uint64
	for ; len(padded) >= 8; padded = padded[8:] {
		word := binary.LittleEndian.Uint64(padded)
		low := word &^ highBits
		capitals := (low + (0x80-'A')*each) &^ (low + (0x7F-'Z')*each) &^ word & highBits
		binary.LittleEndian.PutUint64(padded, word|capitals>>2)
		all |= word
	}
	return all&highBits == 0
}

func (f *Finder) lowerText(b []byte) []byte {
	f.decoded = fromUTF8(f.decoded[:0], b)
	// With room for the longest result, one call sees the whole text and cannot fail.
	f.lowered, _, _ = transform.Append(f.lower, slices.Grow(f.lowered[:0], 2*len(f.decoded)), f.decoded)
	return f.lowered
}
