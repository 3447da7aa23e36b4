package javatext

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"
)

func randomPattern(random *rand.Rand, depth int) string {
	atoms := []string{"a", "B", "(?i:b)", "(?i:k)", " ", `\n`, ".", "(?s:.)", "[^a]", `\d`, "é", `[^\x00-\x{10FFFF}]`, "", "^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`}
	if depth == 0 {
		return atoms[random.IntN(len(atoms))]
	}
	forms := []string{"XY", "XY", "XY", "(X|Y)", "(?:X)*Y", "X(?:Y)+?", "(?:X)?Y", "(?:X){2,3}"}
	return strings.NewReplacer("X", randomPattern(random, depth-1), "Y", randomPattern(random, random.IntN(depth))).Replace(forms[random.IntN(len(forms))])
}

func randomText(random *rand.Rand, letters string, length int) []byte {
	text := make([]byte, length)
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return text
}

func TestAutomatonAgreesWithPackageRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		pattern := randomPattern(random, random.IntN(5))
		tree, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		a, model := newAutomaton(tree), regexp.MustCompile(pattern)
		for range 50 {
			text := randomText(random, "aabBK1 \n\x00\x7f", random.IntN(8))
			if got, answered := a.search(text); !answered || got != model.Match(text) {
				t.Fatalf("%q in %q: got %v, answered %v", pattern, text, got, answered)
			}
		}
	}
}

func TestAPatternWithTooManyStatesIsStillFound(t *testing.T) {
	re, err := Compile("a[ab]{20}c", DotAll, "")
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		text := append(randomText(random, "ab", 1000), 'c')
		if got, err := re.In(text); err != nil || got != (text[len(text)-22] == 'a') {
			t.Fatalf("%q: got %v, %v", text, got, err)
		}
	}
	if re.automaton != nil {
		t.Error("the automaton has not been given up")
	}
}
