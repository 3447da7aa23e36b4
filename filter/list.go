package filter

import (
	"bytes"
	"cmp"

	"github.com/gohfile/go-hfile/kv"
)

// And is a FilterList with MUST_PASS_ALL. Members are asked in order up to the first that rejects a cell,
// so order matters to those that count cells or rows.
type And []Filter

// Or is a FilterList with MUST_PASS_ONE. Only the members that accept a cell transform it. An empty Or
// accepts everything, as in HBase.
type Or []Filter

// listTraits combines the traits of members. The result has lateVeto as an And would.
func listTraits(filters []Filter) (all Traits, anyLateVeto bool) {
	all.CellsOnly = true
	for _, f := range filters {
		t := TraitsOf(f)
		all.Stateful = all.Stateful || t.Stateful
		all.WholeRows = all.WholeRows || t.WholeRows
		all.CellsOnly = all.CellsOnly && t.CellsOnly
		all.HasWhile = all.HasWhile || t.HasWhile
		all.Err = cmp.Or(all.Err, t.Err)
		anyLateVeto = anyLateVeto || t.lateVeto
		// Once one member has ended an And, the others are no longer shown keys, but can still veto.
		all.lateVeto = all.lateVeto || t.lateVeto || t.ends && all.vetoesKey || t.vetoesKey && all.ends
		all.ends = all.ends || t.ends
		all.needsKeys = all.needsKeys || t.needsKeys
		all.vetoesKey = all.vetoesKey || t.vetoesKey
	}
	return all, anyLateVeto
}

func (f And) traits() Traits {
	t, _ := listTraits(f)
	return t
}

// An Or outlives a member that is done, and still asks for its veto. Where that veto counts, and is
// different for the first row past the member's end, it matters at which row the pass began.
func (f Or) traits() Traits {
	t, lateVeto := listTraits(f)
	t.lateVeto = lateVeto
	t.Stateful = t.Stateful || lateVeto && t.WholeRows
	return t
}

// A move is the part of a verdict that says how far to go: to the next cell, column or row.
func (v Verdict) move() Verdict {
	if v == RejectThenSeek {
		return 0
	}
	return v % Reject
}

type member struct {
	Matcher
	hinting bool
	last    Verdict
	lastAt  kv.Cell // in an Or, the key of the cell that last is about, if it has a move or a hint
}

type list struct {
	members []member
	failers []Failer
	reverse bool
}

func newList(filters []Filter, reverse bool) list {
	l := list{members: make([]member, len(filters)), reverse: reverse}
	for i, f := range filters {
		m := matcherOf(f, reverse)
		l.members[i].Matcher = m
		_, l.members[i].hinting = m.(interface{ hints() })
		if failer, ok := m.(Failer); ok {
			l.failers = append(l.failers, failer)
		}
	}
	return l
}

// further reports whether the hint a goes further than b.
func (l *list) further(a, b *kv.Key) bool {
	if l.reverse {
		a, b = b, a
	}
	return kv.DefaultOrder.Compare(a, b) > 0
}

func (l *list) Transform(c *kv.Cell) {
	for i := range l.members {
		if m := &l.members[i]; m.last.Accepts() {
			m.Transform(c)
		}
	}
}

func (l *list) Retains(c *kv.Cell) bool {
	for i := range l.members {
		if !l.members[i].Retains(c) {
			return false
		}
	}
	return true
}

func (l *list) Reset() {
	for i := range l.members {
		l.members[i].Reset()
		l.members[i].last = Accept
	}
}

func (l *list) Err() error {
	for _, f := range l.failers {
		if err := f.Err(); err != nil {
			return err
		}
	}
	return nil
}

type andMatcher struct{ list }

// NewMatcher implements [Filter].
func (f And) NewMatcher(reverse bool) Matcher { return &andMatcher{newList(f, reverse)} }

func (l *andMatcher) RejectsRow(first *kv.Cell) bool {
	var rejected, mayHint bool
	for i := range l.members {
		switch m := &l.members[i]; {
		case m.Done():
			return true
		case m.RejectsRow(first):
			rejected = true
		case m.hinting:
			mayHint = true
		}
	}
	return rejected && !mayHint
}

func (l *andMatcher) Judge(c *kv.Cell) Verdict {
	var outcome, move Verdict
	var seek bool
	for i := range l.members {
		m := &l.members[i]
		switch {
		case outcome == Accept && m.Done():
			m.last = RejectThenNextRow
		case outcome == Accept || m.hinting:
			m.last = m.Judge(c)
		default:
			m.last = Reject
		}
		seek = seek || m.last == RejectThenSeek
		if outcome == Accept {
			move = max(move, m.last.move())
			outcome = verdictOf(m.last.Accepts(), Reject)
		}
	}
	if seek {
		return RejectThenSeek
	}
	return outcome + move
}

func (l *andMatcher) Hint(c *kv.Cell) (furthest kv.Key, found bool) {
	for i := range l.members {
		if m := &l.members[i]; m.last == RejectThenSeek && !m.Done() {
			if hint, ok := m.Hint(c); ok && (!found || l.further(&hint, &furthest)) {
				furthest, found = hint, true
			}
		}
	}
	return furthest, found
}

func (l *andMatcher) VetoesRow() bool {
	for i := range l.members {
		if l.members[i].VetoesRow() {
			return true
		}
	}
	return false
}

func (l *andMatcher) Done() bool {
	for i := range l.members {
		if l.members[i].Done() {
			return true
		}
	}
	return false
}

type orMatcher struct{ list }

// NewMatcher implements [Filter].
func (f Or) NewMatcher(reverse bool) Matcher {
	if len(f) == 0 {
		return Base{}
	}
	return &orMatcher{newList(f, reverse)}
}

func (l *orMatcher) RejectsRow(first *kv.Cell) bool {
	rejected := true
	for i := range l.members {
		if m := &l.members[i]; !m.Done() && !m.RejectsRow(first) {
			rejected = false
		}
	}
	return rejected
}

func (l *orMatcher) Judge(c *kv.Cell) Verdict {
	outcome, move := Reject, RejectThenNextRow.move()
	asked, seeks := 0, 0
	for i := range l.members {
		m := &l.members[i]
		if m.Done() {
			m.last = Reject
			continue
		}
		asked++
		if !l.passesOver(m, c) {
			m.last = m.Judge(c)
		} else if m.last.Accepts() {
			m.last += Reject
		}
		if m.last != Accept && m.last != Reject {
			m.lastAt.Set(&c.Key)
		}
		if m.last.Accepts() {
			outcome = Accept
		} else if m.last == RejectThenSeek {
			seeks++
		}
		move = min(move, m.last.move())
	}
	switch asked {
	case 0:
		return Reject
	case seeks:
		return RejectThenSeek
	}
	return outcome + move
}

// passesOver reports whether the last move of a member, which the scan did not make, goes past c.
func (l *orMatcher) passesOver(m *member, c *kv.Cell) bool {
	switch m.last {
	case AcceptThenNextColumn, RejectThenNextColumn:
		return inColumn(c, m.lastAt.Family, m.lastAt.Qualifier)
	case AcceptThenNextRow, RejectThenNextRow:
		return bytes.Equal(c.Family, m.lastAt.Family)
	case RejectThenSeek:
		hint, ok := m.Hint(&m.lastAt)
		if ok && bytes.Equal(hint.Row, c.Row) {
			// Cells ascend within a row in both directions. HBase forgets that, and loses some.
			return kv.CompareInRow(&c.Key, &hint) < 0
		}
		return ok && l.further(&hint, &c.Key)
	default:
		return false
	}
}

func (l *orMatcher) Hint(c *kv.Cell) (nearest kv.Key, found bool) {
	for i := range l.members {
		m := &l.members[i]
		if m.Done() {
			continue
		}
		hint, ok := m.Hint(c)
		if !ok {
			return kv.Key{}, false
		}
		if !found || l.further(&nearest, &hint) {
			nearest, found = hint, true
		}
	}
	return nearest, found
}

func (l *orMatcher) VetoesRow() bool {
	for i := range l.members {
		if !l.members[i].VetoesRow() {
			return false
		}
	}
	return true
}

func (l *orMatcher) Done() bool {
	for i := range l.members {
		if !l.members[i].Done() {
			return l.Err() != nil
		}
	}
	return true
}
