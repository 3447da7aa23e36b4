package javatext

import (
	"cmp"
	"fmt"
	"slices"
	"unicode"
)

// A set of characters is made of spans that ascend and do not touch.
type set []span

type span struct{ low, high rune }

// spans makes a set from pairs of a first and a last character.
func spans(pairs string) (s set) {
	for pair := range slices.Chunk([]rune(pairs), 2) {
		s = append(s, span{pair[0], pair[1]})
	}
	return s
}

func fromTables(tables ...*unicode.RangeTable) (s set) {
	add := func(low, high, stride rune) {
		if stride == 1 {
			s = append(s, span{low, high})
			return
		}
		for r := low; r <= high; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s.sorted()
}

// sorted makes a set of any spans, in place.
func (s set) sorted() set {
	slices.SortFunc(s, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	out := s[:0]
	for _, next := range s {
		if last := len(out) - 1; last >= 0 && next.low <= out[last].high+1 {
			out[last].high = max(out[last].high, next.high)
		} else {
			out = append(out, next)
		}
	}
	return out
}

func (s set) has(r rune) bool {
	return slices.ContainsFunc(s, func(in span) bool { return in.low <= r && r <= in.high })
}

func (s set) not() (out set) {
	var from rune
	for _, in := range s {
		if from < in.low {
			out = append(out, span{from, in.low - 1})
		}
		from = in.high + 1
	}
	if from <= unicode.MaxRune {
		out = append(out, span{from, unicode.MaxRune})
	}
	return out
}

func (s set) and(other set) set { return append(s.not(), other.not()...).sorted().not() }

// String returns a class that both engines read.
func (s set) String() string {
	if len(s) == 0 {
		return `[^\x{0}-\x{10FFFF}]`
	}
	text := []byte{'['}
	for _, in := range s {
		if text = fmt.Appendf(text, `\x{%X}`, in.low); in.high > in.low {
			text = fmt.Appendf(text, `-\x{%X}`, in.high)
		}
	}
	return string(append(text, ']'))
}
