package javatext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

func (t *translator) lineEnds() set {
	if t.has(unixLines) {
		return newline
	}
	return anyLineEnd
}

// anchor emits a test that takes no characters.
func (t *translator) anchor(linear, exact string) {
	t.emitEach("(?:"+linear+")", "(?:"+exact+")")
	t.assertions++
}

// notInCRLF keeps an anchor from between the two characters of one line end.
func (t *translator) notInCRLF() string {
	if t.has(unixLines) {
		return ""
	}
	return `(?!(?<=\r)\n)`
}

func (t *translator) lineStart() {
	if !t.has(multiline) {
		t.anchor(`\A`, `\A`)
		return
	}
	t.needs.oneLine = true
	t.anchor(`\A`, `(?!\z)(?:\A|(?<=`+t.lineEnds().String()+`)`+t.notInCRLF()+`)`)
}

func (t *translator) lineEnd(anyLine bool) {
	ahead := t.lineEnds().String()
	if anyLine {
		t.needs.oneLine = true
	} else {
		t.needs.noFinalLineEnd = true
		if ahead += `\z`; !t.has(unixLines) {
			ahead += `|\r\n\z`
		}
	}
	t.anchor(`\z`, `\z|(?=`+ahead+`)`+t.notInCRLF())
}

// wordBoundary follows Java 8 to 18, where letters and digits of any script make words, with their accents.
func (t *translator) wordBoundary(want bool) {
	const (
		afterBase = `(?<=[\p{L}\p{Nd}]\p{Mn}*)`
		left      = `(?:(?<=_)|` + afterBase + `)`
		right     = `(?:(?=[\p{L}\p{Nd}_])|(?=\p{Mn})` + afterBase + `)`
		boundary  = left + `(?!` + right + `)|(?!` + left + `)` + right
	)
	t.needs.ascii = true
	switch {
	case t.has(unicodeClasses) || t.peek() == '{' && t.at+1 < len(t.src) && t.src[t.at+1] == 'g':
		t.fail(`\b{g}, and \b with the flag U, are not supported`)
	case want:
		t.anchor(`\b`, boundary)
	default:
		t.anchor(`\B`, `(?!`+boundary+`)`)
	}
}

// escape emits what follows a backslash outside a class.
func (t *translator) escape() {
	switch r := t.raw(); r {
	case 'A', 'G':
		t.anchor(`\A`, `\A`)
	case 'z':
		t.anchor(`\z`, `\z`)
	case 'Z':
		t.lineEnd(false)
	case 'b', 'B':
		t.wordBoundary(r == 'b')
	case 'R':
		t.emit(`(?:\r\n|` + verticalSpace.String() + `)`)
		t.consumes = true
	case 'k':
		if !t.take('<') {
			t.fail(`\k needs a <name>`)
		}
		t.reference(t.names[t.until('>')])
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		group := int(r - '0')
		for d := t.peek(); digits.has(d) && group*10+int(d-'0') <= t.groups; d = t.peek() {
			group = group*10 + int(t.raw()-'0')
		}
		t.reference(group)
	default:
		if s, ok := t.escapedSet(r); ok {
			t.emitSet(s)
		} else {
			r = t.escapedRune(r)
			t.emitSet(t.folded(r, r))
		}
	}
}

func (t *translator) reference(group int) {
	if group == 0 || group > t.groups {
		t.fail("a back-reference names no group before it")
	}
	t.forwardOnly()
	t.assertions++
	if t.has(IgnoreCase) {
		t.needs.foldedReference = true
		t.emit(fmt.Sprintf(`(?i:\k<%d>)`, group))
	} else {
		t.emit(fmt.Sprintf(`\k<%d>`, group))
	}
}

// escapedSet reads an escape that stands for a set of characters, if r begins one.
func (t *translator) escapedSet(r rune) (s set, ok bool) {
	if !strings.ContainsRune("dDsSwWhHvVpP", r) {
		return nil, false
	}
	lower := unicode.ToLower(r)
	switch {
	case lower == 'p' && t.take('{'):
		s = t.property(t.until('}'))
	case lower == 'p':
		s = t.property(string(t.raw()))
	case t.has(unicodeClasses) && unicodeShorthands[lower] != nil:
		s = fromTables(unicodeShorthands[lower]...)
	default:
		s = shorthands[lower]
	}
	if r != lower {
		s = s.not()
	}
	return s, true
}

// escapedRune reads the rest of an escape for one character.
func (t *translator) escapedRune(r rune) rune {
	if i := strings.IndexRune("tnrfae", r); i >= 0 {
		return rune("\t\n\r\f\a\x1B"[i])
	}
	switch {
	case r == '0':
		value, count := rune(0), 0
		for ; count < 3 && value < 040 && t.peek() >= '0' && t.peek() <= '7'; count++ {
			value = value*8 + t.raw() - '0'
		}
		if count == 0 {
			t.fail(`\0 needs octal digits`)
		}
		return value
	case r == 'x' && t.take('{'):
		return t.hex(t.until('}'))
	case r == 'x':
		return t.hexDigits(2)
	case r == 'u':
		r = t.hexDigits(4)
		if utf16.IsSurrogate(r) && t.take('\\') && t.take('u') {
			if pair := utf16.DecodeRune(r, t.hexDigits(4)); pair != unicode.ReplacementChar {
				return pair
			}
		}
		return r
	case r == 'c' && t.peek() != end:
		return t.raw() ^ 0x40
	case r == end:
		t.fail("it ends in a backslash")
	case posix["Alnum"].has(r):
		t.fail(`\%c is not valid here, or not supported`, r)
	}
	return max(r, 0)
}

func (t *translator) hexDigits(count int) rune {
	text := make([]rune, count)
	for i := range text {
		text[i] = t.next()
	}
	return t.hex(string(text))
}

func (t *translator) hex(text string) rune {
	value, err := strconv.ParseUint(text, 16, 21)
	if err != nil || value > unicode.MaxRune {
		t.fail("an escape needs the hex digits of a character, not %+.20q", text)
		return 0
	}
	return rune(value)
}
