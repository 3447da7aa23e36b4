// Package filter has HBase's filters and comparators: as Go values, in HBase's filter language, and in
// the serialized form that a Scan carries.
//
// A [Filter] is a description that never changes. Its [Matcher] holds the state of one pass over one
// region. A program adds a filter of its own by implementing both, with [Base] for what it does not need.
package filter

import (
	"errors"

	"github.com/gohfile/go-hfile/kv"
)

// MaxDepth is how deep [Parse] and [Unmarshal] let filters nest.
const MaxDepth = 100

var errNilFilter = errors.New("a filter is nil")

// A Filter decides which cells and rows a scan returns. It is safe to share.
type Filter interface {
	// NewMatcher starts a pass, over rows that descend if reverse is set.
	NewMatcher(reverse bool) Matcher
}

// A Verdict accepts or rejects a cell, and says where the scan of its family goes next.
type Verdict uint8

// The verdicts. "Next row" leaves only the cell's own family.
const (
	Accept Verdict = iota
	AcceptThenNextColumn
	AcceptThenNextRow
	Reject
	RejectThenNextColumn
	RejectThenNextRow
	RejectThenSeek // to the Matcher's Hint
)

// Accepts reports whether the cell passes.
func (v Verdict) Accepts() bool { return v < Reject }

// A Matcher is driven as a RegionServer drives a filter. For each row it gets RejectsRow; then Judge for
// each live cell, family by family, and Transform for those that pass; then Retains for each of those;
// then VetoesRow if any are left; then Reset. Cells are on loan for the time of a call.
type Matcher interface {
	// RejectsRow is shown the first stored cell of a row, and may rule the row out by its key. As in
	// HBase, Judge is shown the row's cells even then, so that it can seek.
	RejectsRow(first *kv.Cell) bool
	Judge(c *kv.Cell) Verdict
	// Hint follows RejectThenSeek. Without one, or with one that is not ahead, the scan goes to the next
	// cell. The key is on loan until the next call.
	Hint(c *kv.Cell) (target kv.Key, ok bool)
	// Transform may point the value and tags of c, the scan's own copy, at other bytes. Those are on loan
	// until the next call.
	Transform(c *kv.Cell)
	// Retains can still drop a cell, once the whole row has been judged.
	Retains(c *kv.Cell) bool
	VetoesRow() bool
	// Done ends the pass. It is asked before every cell, and after Reset.
	Done() bool
	Reset()
}

// Base is a Matcher that accepts everything, for embedding.
type Base struct{}

// RejectsRow returns false.
func (Base) RejectsRow(*kv.Cell) bool { return false }

// Judge returns Accept.
func (Base) Judge(*kv.Cell) Verdict { return Accept }

// Hint returns no hint.
func (Base) Hint(*kv.Cell) (target kv.Key, ok bool) { return target, false }

// Transform does nothing.
func (Base) Transform(*kv.Cell) {}

// Retains returns true.
func (Base) Retains(*kv.Cell) bool { return true }

// VetoesRow returns false.
func (Base) VetoesRow() bool { return false }

// Done returns false.
func (Base) Done() bool { return false }

// Reset does nothing.
func (Base) Reset() {}

// Traits tells a scan which short cuts a filter allows.
type Traits struct {
	// Stateful says that the answer for a row can depend on the rows before it in the region. Such a
	// scan must take each region whole, and can resume only at a region's start.
	Stateful bool
	// WholeRows says that Retains or VetoesRow can drop cells which Judge has accepted, so a row must be
	// held back until its end.
	WholeRows bool
	// CellsOnly says that the Matcher is Base in all but Judge, Hint, Transform and Reset.
	CellsOnly bool
	// HasWhile says that a While is shown the keys of rows.
	HasWhile bool
	// Err is why the filter cannot be used, such as a regular expression that does not compile.
	Err error

	// The rest lets a list work out whether it is stateful; see Or.traits.
	ends      bool // it can be Done because of a row's key
	vetoesKey bool // its veto repeats what RejectsRow found
	lateVeto  bool // its veto of the row that ends it can differ from that of later rows
	needsKeys bool // it cannot judge a cell without RejectsRow
}

// TraitsOf describes a filter. One from outside this package is taken to be stateful and to need whole rows.
func TraitsOf(f Filter) Traits {
	if f == nil {
		return Traits{Err: errNilFilter}
	}
	if known, ok := f.(interface{ traits() Traits }); ok {
		return known.traits()
	}
	return Traits{Stateful: true, WholeRows: true}
}

// A Failer is a Matcher that can meet a cell which it cannot judge, where HBase would throw. From then
// on it reports Done, and the scan fails with Err.
type Failer interface {
	Err() error
}

// failed is the Matcher of a filter that cannot be used.
type failed struct {
	Base
	err error
}

func (failed) Judge(*kv.Cell) Verdict { return RejectThenNextRow }
func (failed) Done() bool             { return true }
func (f failed) Err() error           { return f.err }

func matcherOf(f Filter, reverse bool) Matcher {
	if f == nil {
		return failed{err: errNilFilter}
	}
	return f.NewMatcher(reverse)
}

// hinting marks the Matchers that HBase calls hinting filters, which an And asks even after a rejection.
type hinting struct{ Base }

func (hinting) hints() {}

func verdictOf(accept bool, otherwise Verdict) Verdict {
	if accept {
		return Accept
	}
	return otherwise
}
