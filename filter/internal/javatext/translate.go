package javatext

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A translator rewrites a Java pattern for two engines at once. It spells out every set of characters and
// every anchor, so that no flag or default of either engine has a say.
type translator struct {
	src       []rune
	at, depth int
	flags     Flags
	groups    int
	names     map[string]int

	behind     bool // in a look-behind
	assertions int  // the anchors, look-arounds and back-references so far
	consumes   bool // whatever matches the last atom has a character

	linear, exact []byte // for Go's regexp, and for regexp2
	needs         needs
	err           error // the first; after it, the pattern is at its end
}

const end rune = -1

// regexp2 would turn (?>a+){2} into a{2,}. A test that always holds keeps the two loops apart.
const atomicStart, atomicEnd = `(?:(?>`, `)(?!\z.))`

func translate(pattern string, flags Flags) *translator {
	t := &translator{src: unquote(string(fromUTF8(nil, []byte(pattern)))), flags: flags, names: map[string]int{}}
	if t.alternatives(); t.peek() != end {
		t.fail("a ) closes nothing")
	}
	return t
}

// unquote turns what stands between \Q and \E into escapes.
func unquote(pattern string) (out []rune) {
	quoted := false
	for src := []rune(pattern); len(src) > 0; src = src[1:] {
		escape := src[0] == '\\' && len(src) > 1
		switch {
		case escape && (quoted && src[1] == 'E' || !quoted && src[1] == 'Q'):
			quoted, src = !quoted, src[1:]
		case quoted:
			out = append(out, []rune(fmt.Sprintf(`\x{%X}`, src[0]))...)
		case escape:
			out, src = append(out, src[:2]...), src[1:]
		default:
			out = append(out, src[0])
		}
	}
	return out
}

func (t *translator) fail(format string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
	t.at = len(t.src)
}

func (t *translator) has(f Flags) bool { return t.flags&f != 0 }

// raw takes the next character, even if it is white space.
func (t *translator) raw() rune {
	if t.at == len(t.src) {
		return end
	}
	t.at++
	return t.src[t.at-1]
}

func (t *translator) peek() rune {
	for inComment := false; t.at < len(t.src); t.at++ {
		r := t.src[t.at]
		inComment = r == '#' || inComment && !t.lineEnds().has(r)
		if !t.has(comments) || !inComment && !asciiSpace.has(r) {
			return r
		}
	}
	return end
}

func (t *translator) next() rune {
	t.peek()
	return t.raw()
}

func (t *translator) take(r rune) bool { return t.peek() == r && t.raw() == r }

// until takes the text up to a closing character, and that too.
func (t *translator) until(closing rune) string {
	length := slices.Index(t.src[t.at:], closing)
	if length < 0 {
		t.fail("a %c is missing", closing)
		return ""
	}
	t.at += length + 1
	return string(t.src[t.at-length-1 : t.at-1])
}

func (t *translator) emit(both string) { t.emitEach(both, both) }

func (t *translator) emitEach(linear, exact string) {
	t.linear, t.exact = append(t.linear, linear...), append(t.exact, exact...)
	if len(t.exact) > maxTranslation {
		t.fail("it is too large: with its classes spelt out, it has more than %d bytes", maxTranslation)
	}
}

func (t *translator) emitSet(s set) {
	t.emit(s.String())
	t.consumes = true
}

// forwardOnly marks what needs backtracking, and means something else in a look-behind, which Java matches
// forwards and regexp2 backwards.
func (t *translator) forwardOnly() {
	if t.needs.backtracking = true; t.behind {
		t.fail("possessive quantifiers, atomic groups and back-references are not supported in a look-behind")
	}
}

func (t *translator) nest() {
	if t.depth++; t.depth > maxNesting {
		t.fail("it is nested more than %d deep", maxNesting)
	}
}

func (t *translator) alternatives() {
	earlierConsume, consumes := true, false
	for r := t.peek(); r != end && r != ')'; r = t.peek() {
		if t.take('|') {
			t.emit("|")
			earlierConsume, consumes = earlierConsume && consumes, false
			continue
		}
		t.consumes = false
		if start, assertions := len(t.exact), t.assertions; t.atom() {
			times := t.quantifier(start)
			// Java ends a loop at its first empty round, however many are still due.
			if times > 1 && !t.consumes && t.assertions > assertions {
				t.fail("a count above 1 is not supported on what can match just an anchor or a look-around")
			}
			consumes = consumes || t.consumes && times > 0
		}
	}
	t.consumes = earlierConsume && consumes
}

// atom emits one unit that a quantifier can follow, or reports that there were only flags.
func (t *translator) atom() bool {
	switch r := t.next(); r {
	case '(':
		return t.group()
	case '[':
		t.emitSet(t.class())
	case '.':
		if t.has(DotAll) {
			t.emitSet(set{}.not())
		} else {
			t.emitSet(t.lineEnds().not())
		}
	case '^':
		t.lineStart()
	case '$':
		t.lineEnd(t.has(multiline))
	case '\\':
		t.escape()
	case '*', '+', '?', '{':
		t.fail("a %c has nothing to repeat", r)
	default:
		t.emitSet(t.folded(r, r))
	}
	return true
}

// quantifier returns the least number of times that the atom must match.
func (t *translator) quantifier(start int) (least uint64) {
	var endless bool
	switch r := t.peek(); r {
	case '*', '?', '+':
		t.emit(string(t.raw()))
		if endless = r != '?'; r == '+' {
			least = 1
		}
	case '{':
		t.raw()
		text := t.until('}')
		low, high, isRange := strings.Cut(text, ",")
		var err error
		least, err = strconv.ParseUint(low, 10, 31)
		most, counts := least, fmt.Sprint(least)
		if isRange {
			counts += ","
		}
		if err == nil && high != "" {
			most, err = strconv.ParseUint(high, 10, 31)
			counts += fmt.Sprint(most)
		}
		if err != nil || most < least {
			t.fail("%+.20q is not a number of repetitions", text)
		}
		t.emit("{" + counts + "}")
		endless = isRange && high == ""
	default:
		return 1
	}
	if endless && t.behind { // Java refuses some of these, and overflows on others
		t.fail("a look-behind of unlimited length is not supported")
	}
	if t.take('?') {
		t.emit("?")
	} else if t.take('+') {
		t.forwardOnly()
		t.exact = append(slices.Insert(t.exact, start, []byte(atomicStart)...), atomicEnd...)
	}
	return least
}
