package javatext

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

var (
	newline       = spans("\n\n")
	anyLineEnd    = spans("\n\n\r\r\u0085\u0085\u2028\u2029")
	digits        = spans("09")
	asciiSpace    = spans("\t\r  ")
	verticalSpace = spans("\n\r\u0085\u0085\u2028\u2029")

	shorthands = map[rune]set{
		'd': digits, 's': asciiSpace, 'w': spans("09AZ__az"), 'v': verticalSpace,
		'h': spans("\t\t  \u00A0\u00A0\u1680\u1680\u180E\u180E\u2000\u200A\u202F\u202F\u205F\u205F\u3000\u3000"),
	}
	posix = map[string]set{
		"Lower": spans("az"), "Upper": spans("AZ"), "ASCII": spans("\x00\x7F"), "Alpha": spans("AZaz"),
		"Digit": digits, "Alnum": spans("09AZaz"), "Punct": spans("!/:@[`{~"), "Graph": spans("!~"),
		"Print": spans(" ~"), "Blank": spans("\t\t  "), "Cntrl": spans("\x00\x1F\x7F\x7F"),
		"XDigit": spans("09AFaf"), "Space": asciiSpace,
	}

	alphabetic        = []*unicode.RangeTable{unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase}
	unicodeShorthands = map[rune][]*unicode.RangeTable{
		'd': {unicode.Nd}, 's': {unicode.White_Space},
		'w': append([]*unicode.RangeTable{unicode.M, unicode.Nd, unicode.Pc, unicode.Join_Control}, alphabetic...),
	}
	binaryProperties = map[string][]*unicode.RangeTable{
		"IsAlphabetic": alphabetic, "IsLetter": {unicode.L}, "IsDigit": {unicode.Nd}, "IsPunctuation": {unicode.P},
		"IsControl": {unicode.Cc}, "IsWhite_Space": {unicode.White_Space}, "IsIdeographic": {unicode.Ideographic},
	}
)

// property returns the set of \p{name}.
func (t *translator) property(name string) set {
	if s, ok := posix[name]; ok && !t.has(unicodeClasses) {
		if t.has(IgnoreCase) && (name == "Lower" || name == "Upper") {
			return posix["Alpha"]
		}
		return s
	}
	if tables, ok := binaryProperties[name]; ok {
		return fromTables(tables...)
	}
	for _, prefix := range []string{"", "Is", "gc=", "general_category="} {
		if category, ok := strings.CutPrefix(name, prefix); ok && unicode.Categories[category] != nil {
			if t.has(IgnoreCase) && (category == "Lu" || category == "Ll" || category == "Lt") {
				category = "LC"
			}
			return fromTables(unicode.Categories[category])
		}
	}
	for _, prefix := range []string{"Is", "sc=", "script="} {
		if wanted, ok := strings.CutPrefix(name, prefix); ok {
			for script, table := range unicode.Scripts {
				if strings.EqualFold(script, wanted) {
					return fromTables(table)
				}
			}
		}
	}
	t.fail("the property %+.40q is unknown or not supported", name)
	return nil
}

// casesOfI are one letter to Java, but not to Unicode's folding.
const casesOfI = "Ii\u0130\u0131"

// folded returns a range of characters, in both cases if the flags say so.
func (t *translator) folded(low, high rune) set {
	s := set{{low, high}}
	if low == high && utf16.IsSurrogate(low) {
		t.fail("half of a surrogate pair is not supported")
	}
	if !t.has(IgnoreCase) {
		return s
	}
	if !t.has(unicodeCase) {
		for upper := 'A'; upper <= 'Z'; upper++ {
			if lower := unicode.ToLower(upper); low <= upper && upper <= high || low <= lower && lower <= high {
				s = append(s, span{upper, upper}, span{lower, lower})
			}
		}
		return s.sorted()
	}
	if low == high {
		if strings.ContainsRune(casesOfI, low) {
			return spans("IIii\u0130\u0131")
		}
		for r := unicode.SimpleFold(low); r != low; r = unicode.SimpleFold(r) {
			s = append(s, span{r, r})
		}
		return s.sorted()
	}
	for _, cased := range unicode.CaseRanges {
		for r := rune(cased.Lo); r <= rune(cased.Hi); r++ {
			upper := unicode.ToUpper(r)
			if lower := unicode.ToLower(upper); low <= upper && upper <= high || low <= lower && lower <= high {
				s = append(s, span{r, r})
			}
		}
	}
	return s.sorted()
}

// class reads what follows a [. A ^ negates all of it, as from Java 9 on.
func (t *translator) class() set {
	t.nest()
	negated := t.at < len(t.src) && t.src[t.at] == '^' && t.raw() == '^'
	all := t.classMembers()
	for t.atIntersection() {
		t.at += 2
		if r := t.peek(); r == ']' || r == '&' {
			t.fail("an && has nothing on one side")
		}
		all = all.and(t.classMembers())
	}
	if !t.take(']') {
		t.fail("a [ is never closed")
	}
	t.depth--
	if negated {
		return all.not()
	}
	return all
}

func (t *translator) atIntersection() bool {
	return t.peek() == '&' && t.at+1 < len(t.src) && t.src[t.at+1] == '&'
}

func (t *translator) classMembers() (s set) {
	if t.atIntersection() {
		t.fail("an && has nothing on one side")
	}
	compactAt := 1024
	for first := true; t.peek() != end && (first || t.peek() != ']') && !t.atIntersection(); first = false {
		if s = append(s, t.classMember()...); len(s) > compactAt {
			s = s.sorted()
			compactAt += 2 * len(s)
		}
	}
	return s.sorted()
}

func (t *translator) classMember() set {
	low := t.next()
	switch low {
	case '[':
		return t.class()
	case '\\':
		low = t.raw()
		if s, ok := t.escapedSet(low); ok {
			return s
		}
		low = t.escapedRune(low)
	}
	high := low
	if t.peek() == '-' && t.at+1 < len(t.src) && t.src[t.at+1] != ']' && t.src[t.at+1] != '[' {
		t.raw()
		if high = t.next(); high == '\\' {
			high = t.escapedRune(t.raw())
		}
		if high < low {
			t.fail("a range of characters runs backwards")
			return nil
		}
	}
	return t.folded(low, high)
}
