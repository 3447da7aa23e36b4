package csv

import "bytes"

// startsFormula has the first bytes of text that a spreadsheet would run.
var startsFormula = [256]bool{'=': true, '+': true, '-': true, '@': true, '\t': true, '\r': true}

// needsEscape reports whether text must get an apostrophe in front: if a spreadsheet would run it, or if it
// would otherwise be taken for escaped text.
func needsEscape(text []byte) bool {
	return len(text) > 0 && startsFormula[text[0]] && !isSignedNumber(text) || LooksEscaped(text)
}

// LooksEscaped reports whether text is one or more apostrophes before the start of a formula. Dropping the
// first reverses the writer's escape.
func LooksEscaped(text []byte) bool {
	if len(text) == 0 || text[0] != '\'' {
		return false
	}
	text = bytes.TrimLeft(text, "'")
	return len(text) > 0 && startsFormula[text[0]]
}

// isSignedNumber reports whether text is a sign, digits with at most one point, and perhaps an exponent.
func isSignedNumber(text []byte) bool {
	rest, signed := cutSign(text)
	rest, digitCount := cutDigits(rest)
	if fraction, hasPoint := bytes.CutPrefix(rest, []byte(".")); hasPoint {
		var fractionCount int
		rest, fractionCount = cutDigits(fraction)
		digitCount += fractionCount
	}
	if !signed || digitCount == 0 {
		return false
	}
	if len(rest) > 0 && (rest[0] == 'e' || rest[0] == 'E') {
		rest, _ = cutSign(rest[1:])
		rest, digitCount = cutDigits(rest)
	}
	return digitCount > 0 && len(rest) == 0
}

func cutSign(text []byte) (rest []byte, found bool) {
	if len(text) > 0 && (text[0] == '+' || text[0] == '-') {
		return text[1:], true
	}
	return text, false
}

func cutDigits(text []byte) (rest []byte, count int) {
	for count < len(text) && text[count]-'0' <= 9 {
		count++
	}
	return text[count:], count
}
