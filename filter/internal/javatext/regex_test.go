package javatext

import (
	"strings"
	"testing"
	"time"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

// Package filter compares random patterns with Java. These are the constructs that it does not draw.
func TestRareConstructs(t *testing.T) {
	for _, c := range []struct{ pattern, found, notFound string }{
		{`^a{1001}$`, strings.Repeat("a", 1001), strings.Repeat("a", 1000)},
		{`(a)(b)\21`, "abb1", "aba"},
		{`(?i)(a)\1`, "aA", "ab"},
		{`a\Rb`, "a\r\nb", "a\n\rb"},
		{`(?U)^\w\d$`, "é٣", "-٣"},
		{`\uD83D\uDE00`, "😀", "😁"},
		{`[]a]`, "]", "["},
		{`\p{sc=greek}`, "α", "a"},
		{`(\bx.){2}`, "x x ", "xxx "},
		{`^(?>a+b?){2}`, "aba", "aa"},
		{`(?:a++){2}|(?>b+){2}|c`, "c", "aabb"},
		{`[a&&b]|c`, "c", "ab"},
	} {
		re, err := Compile(c.pattern, DotAll, "")
		ht.Must(t, err)
		for text, want := range map[string]bool{c.found: true, c.notFound: false} {
			if got, err := re.In([]byte(text)); got != want || err != nil {
				t.Errorf("%s in %.20q: got %v and the error %v", c.pattern, text, got, err)
			}
		}
	}
}

func TestRefusedPatterns(t *testing.T) {
	for want, patterns := range map[string][]string{
		"not supported":     {`\X`, `\N{DASH}`, `\p{InGreek}`, `\p{javaLowerCase}`, `(?U)\b`, `(?<=a?+)b`, `(?<=a+)b`, `(^|a){2}`, `\uD83D`},
		"nothing to repeat": {`*`, `a**`, `a|?`},
		"never closed":      {`(`, `[a`, `[]`},
		"closes nothing":    {`a)`},
		"repetitions":       {`a{2,1}`, `a{,1}`, `a{x}`},
		"no group":          {`\1`, `\k<a>`},
		"backwards":         {`[b-a]`},
		"backslash":         {`a\`},
		"nested":            {strings.Repeat("(", 1000), strings.Repeat("[", 1000)},
		"longer than":       {strings.Repeat("a", maxPatternLen+1)},
	} {
		for _, pattern := range patterns {
			_, err := Compile(pattern, DotAll, "")
			ht.WantError(t, err, want)
		}
	}
}

func TestMatchesThatFail(t *testing.T) {
	defer func(limit time.Duration) { timeLimit = limit }(timeLimit)
	timeLimit = time.Millisecond
	for _, c := range []struct{ pattern, text, want string }{
		{`^(a|aa|b?a)+\1[cd]$`, strings.Repeat("a", 200) + "ec", "backtracks for more than"},
		{`(?i)(.)\1`, "éÉ", "only on ASCII text"},
	} {
		re, err := Compile(c.pattern, DotAll, "")
		ht.Must(t, err)
		_, err = re.In([]byte(c.text))
		if ht.WantError(t, err, c.want); !re.CanFail() {
			t.Errorf("%s says that it cannot fail", c.pattern)
		}
	}
}

func TestAFinalSigmaIsLoweredAsInJava(t *testing.T) {
	if text := []byte("ΟΔΟΣ"); !NewFinder("ος").In(text) || NewFinder("οσ").In(text) {
		t.Error("the last letter must become ς")
	}
}
