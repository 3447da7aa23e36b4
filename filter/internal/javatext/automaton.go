package javatext

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// automatonBudget bounds the bytes that an automaton's states take, and with that the work to find them.
const automatonBudget = 1 << 20

// An automaton searches ASCII text at one look-up for each byte, where package regexp follows each
// way through the pattern in turn. It works out each move when some text first needs it.
type automaton struct {
	program  *syntax.Prog
	anchored bool
	start    *state
	states   map[string]*state
	size     int
	visited  []bool
}

// endOfText follows the last byte.
const endOfText = utf8.RuneSelf

// A state is all that matters of the text so far.
type state struct {
	next     [endOfText + 1]*state // nil until it is known
	places   []uint32              // in the program
	previous rune                  // stands for all bytes that anchors treat alike
}

// The states that end a search.
var matched, hopeless = new(state), new(state)

func newAutomaton(tree *syntax.Regexp) *automaton {
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil
	}
	return &automaton{
		program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0, start: &state{previous: -1},
		states: map[string]*state{}, visited: make([]bool, len(program.Inst)),
	}
}

// search has no answer once the pattern has outgrown the budget.
func (a *automaton) search(ascii []byte) (matches, answered bool) {
	s := a.start
	for i := 0; s != matched && s != hopeless; i++ {
		symbol := byte(endOfText)
		if i < len(ascii) {
			symbol = ascii[i]
		}
		if s.next[symbol] == nil {
			if a.size > automatonBudget {
				return false, false
			}
			s.next[symbol] = a.move(s, symbol)
		}
		s = s.next[symbol]
	}
	return s == matched, true
}

func (a *automaton) move(from *state, symbol byte) *state {
	r := rune(symbol)
	if symbol == endOfText {
		r = -1
	}
	var places []uint32
	anchors := syntax.EmptyOpContext(from.previous, r)
	clear(a.visited)
	for todo := append(slices.Clone(from.places), uint32(a.program.Start)); len(todo) > 0; {
		place := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; a.visited[place] {
			continue
		}
		a.visited[place] = true
		switch step := &a.program.Inst[place]; step.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, step.Out, step.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, step.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(step.Arg)&^anchors == 0 {
				todo = append(todo, step.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if step.MatchRune(r) {
				places = append(places, step.Out)
			}
		case syntax.InstFail:
		}
	}
	if r < 0 || a.anchored && len(places) == 0 {
		return hopeless
	}
	return a.stateOf(places, r)
}

func (a *automaton) stateOf(places []uint32, previous rune) *state {
	if syntax.IsWordChar(previous) {
		previous = 'a'
	} else if previous != '\n' {
		previous = ' '
	}
	slices.Sort(places)
	places = slices.Compact(places)
	key := []byte{byte(previous)}
	for _, place := range places {
		key = binary.LittleEndian.AppendUint32(key, place)
	}
	s := a.states[string(key)]
	if s == nil {
		s = &state{places: places, previous: previous}
		a.states[string(key)] = s
		a.size += 8*len(s.next) + 2*len(key)
	}
	return s
}
