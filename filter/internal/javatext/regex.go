package javatext

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// Flags are those of java.util.regex.Pattern, with its numbers.
type Flags uint32

// The flags.
const (
	unixLines Flags = 1 << iota
	IgnoreCase
	comments
	multiline
	literal
	DotAll
	unicodeCase
	canonicalEquivalence
	unicodeClasses
)

// flagLetters has the letter of each flag, by its bit, or a space.
const flagLetters = "dixm su U"

// Inline returns a pattern that means with DotAll alone what the given one means with flags.
func Inline(pattern string, flags Flags) (string, error) {
	if flags&canonicalEquivalence != 0 || flags >= 2*unicodeClasses {
		return "", fmt.Errorf("the flags %#x of a regular expression are not supported: CANON_EQ, or not Java's", uint32(flags))
	}
	if flags&literal != 0 {
		pattern = `\Q` + strings.ReplaceAll(pattern, `\E`, `\E\\E\Q`) + `\E`
	}
	for bit, letter := range flagLetters {
		if flags&^(literal|DotAll)&(1<<bit) != 0 {
			pattern = "(?" + string(letter) + ")" + pattern
		}
	}
	if flags&DotAll == 0 {
		pattern = "(?-s)" + pattern
	}
	return pattern, nil
}

// Limits on a pattern, and on backtracking through one text.
const (
	maxPatternLen  = 1 << 20
	maxNesting     = 100
	maxTranslation = 16 << 20
	maxStack       = 4 << 20
)

var timeLimit = 5 * time.Second

// A Regex finds a Java pattern in text. It belongs to one goroutine.
//
// It uses the quickest way that is right for the pattern and the text: a search for bytes, an automaton,
// Go's regexp, or a backtracking engine.
type Regex struct {
	pattern string
	decode  charset
	needs   needs

	literal   []byte // the whole pattern, if it is only that
	linear    *regexp.Regexp
	automaton *automaton // of linear, unless it has grown too large
	backtrack *regexp2.Regexp

	decoded []byte
	runes   []rune
}

// Compile translates a pattern for texts in the named charset. What it cannot match as Java does is an error.
func Compile(pattern string, flags Flags, charsetName string) (*Regex, error) {
	decode, err := charsetNamed(charsetName)
	if err != nil {
		return nil, err
	}
	re := &Regex{pattern: pattern, decode: decode}
	if err := re.compile(flags); err != nil {
		return nil, re.describe(err)
	}
	return re, nil
}

func (re *Regex) describe(err error) error {
	return fmt.Errorf("the regular expression %+.80q: %w", re.pattern, err)
}

func (re *Regex) compile(flags Flags) error {
	if len(re.pattern) > maxPatternLen {
		return fmt.Errorf("it is longer than %d bytes", maxPatternLen)
	}
	t := translate(re.pattern, flags)
	if t.err != nil {
		return t.err
	}
	re.needs = t.needs
	if !t.needs.backtracking {
		// Go refuses counts above 1,000, which leaves those to the other engine.
		if tree, err := syntax.Parse(string(t.linear), syntax.Perl); err == nil {
			re.linear, _ = regexp.Compile(string(t.linear))
			if tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 && isASCII([]byte(string(tree.Rune))) {
				re.literal = []byte(string(tree.Rune))
			} else {
				re.automaton = newAutomaton(tree)
			}
		}
	}
	if re.linear != nil && t.needs == (needs{}) {
		return nil
	}
	var err error
	if re.backtrack, err = regexp2.Compile(string(t.exact), regexp2.OptionMaxBacktrackingStackSize(maxStack)); err != nil {
		return errors.New("it is not supported") // the library's message would quote the translation
	}
	re.backtrack.MatchTimeout = timeLimit
	return nil
}

// CanFail reports whether In can return an error.
func (re *Regex) CanFail() bool { return re.backtrack != nil }

// In reports whether the pattern occurs in b.
func (re *Regex) In(b []byte) (bool, error) {
	if re.literal != nil {
		return bytes.Contains(b, re.literal), nil
	}
	ascii := isASCII(b)
	if !ascii {
		re.decoded = re.decode(re.decoded[:0], b)
		b = re.decoded
	}
	if re.linear != nil && re.needs.metBy(b, ascii) {
		if ascii && re.automaton != nil {
			if matches, answered := re.automaton.search(b); answered {
				return matches, nil
			}
			re.automaton = nil
		}
		return re.linear.Match(b), nil
	}
	if re.needs.foldedReference && !ascii {
		return false, re.describe(errors.New("a back-reference that ignores case is supported only on ASCII text"))
	}
	re.runes = slices.Grow(re.runes[:0], len(b))
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		re.runes, b = append(re.runes, r), b[size:]
	}
	found, err := re.backtrack.MatchRunes(re.runes)
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		return false, re.describe(fmt.Errorf("it backtracks for more than %v", timeLimit))
	} else if err != nil {
		return false, re.describe(err)
	}
	return found, nil
}

// needs says when the linear form of a pattern is not exact.
type needs struct {
	backtracking    bool // always
	foldedReference bool
	ascii           bool // on text that is not ASCII
	oneLine         bool // on text that is empty or has a line end
	noFinalLineEnd  bool // on text that ends in one
}

const lineEnds = "\n\r\u0085\u2028\u2029"

func (n *needs) metBy(text []byte, ascii bool) bool {
	if n.ascii && !ascii || n.oneLine && (len(text) == 0 || bytes.ContainsAny(text, lineEnds)) {
		return false
	}
	if !n.noFinalLineEnd {
		return true
	}
	last, _ := utf8.DecodeLastRune(text)
	return !strings.ContainsRune(lineEnds, last)
}
