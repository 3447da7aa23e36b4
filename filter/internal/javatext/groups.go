package javatext

import (
	"strings"
	"unicode"
)

// group emits what follows a (, or reports that there were only flags.
func (t *translator) group() bool {
	outer, behind, looks, closing := t.flags, t.behind, false, ")"
	switch {
	case !t.take('?'):
		t.capture()
	case t.take('<'):
		if r := t.peek(); r == '=' || r == '!' {
			looks, t.behind = true, true
			t.emit("(?<" + string(t.raw()))
			break
		}
		name := t.until('>')
		if t.names[name] != 0 || !isGroupName(name) {
			t.fail("the group name %+.40q is repeated or not valid", name)
		}
		t.capture()
		t.names[name] = t.groups
	case t.take('>'):
		t.forwardOnly()
		t.emit(atomicStart)
		closing = atomicEnd
	case t.peek() == '=' || t.peek() == '!':
		looks, t.behind = true, false
		t.emit("(?" + string(t.raw()))
	default:
		if t.inlineFlags(); t.take(')') {
			return false
		}
		if !t.take(':') {
			t.fail("a group has an unknown flag")
		}
		t.emit("(?:")
	}
	t.nest()
	if t.alternatives(); !t.take(')') {
		t.fail("a ( is never closed")
	}
	t.emit(closing)
	t.depth--
	t.flags, t.behind = outer, behind
	if looks {
		t.needs.backtracking, t.consumes = true, false
		t.assertions++
	}
	return true
}

func isGroupName(name string) bool {
	return name != "" && name[0] > '9' && !strings.ContainsFunc(name, func(r rune) bool { return !posix["Alnum"].has(r) })
}

func (t *translator) capture() {
	t.groups++
	t.emitEach("(?:", "(")
}

func (t *translator) inlineFlags() {
	for on := true; ; t.raw() {
		r := t.peek()
		if on && r == '-' {
			on = false
			continue
		}
		bit := strings.IndexRune(flagLetters, r)
		if bit < 0 || !unicode.IsLetter(r) {
			return
		}
		flag := Flags(1) << bit
		if flag == unicodeClasses {
			flag |= unicodeCase
		}
		if t.flags &^= flag; on {
			t.flags |= flag
		}
	}
}
