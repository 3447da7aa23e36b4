package filter

import (
	"cmp"
	"errors"

	"github.com/gohfile/go-hfile/kv"
)

// Skip is SkipFilter: it drops a row if Filter gives any of its cells a verdict other than Accept.
// Filter is not asked about the row's key, or for its veto.
type Skip struct{ Filter Filter }

// While is WhileMatchFilter: it ends the scan of a region at the first key, cell or row that Filter does
// not plainly accept.
type While struct{ Filter Filter }

func (f Skip) traits() Traits {
	t := TraitsOf(f.Filter)
	if t.needsKeys {
		t.Err = cmp.Or(t.Err, errors.New("a MultiRowRangeFilter cannot work under SKIP, which hides row keys from it"))
	}
	return Traits{Stateful: t.Stateful, WholeRows: true, Err: t.Err}
}

func (f While) traits() Traits {
	t := TraitsOf(f.Filter)
	return Traits{Stateful: true, WholeRows: true, HasWhile: true, Err: t.Err, needsKeys: t.needsKeys}
}

// A wrapper passes on verdicts and transforms. As in HBase, it passes on no hint, no edit of a whole row,
// and not the direction of the scan.
type wrapper struct {
	Base
	inner   Matcher
	failer  Failer
	tripped bool
}

func wrap(f Filter) wrapper {
	w := wrapper{inner: matcherOf(f, false)}
	w.failer, _ = w.inner.(Failer)
	return w
}

func (w *wrapper) trip(now bool) bool {
	w.tripped = w.tripped || now
	return now
}

func (w *wrapper) Judge(c *kv.Cell) Verdict {
	v := w.inner.Judge(c)
	w.trip(v != Accept)
	return v
}

func (w *wrapper) Transform(c *kv.Cell) { w.inner.Transform(c) }

func (w *wrapper) Err() error {
	if w.failer == nil {
		return nil
	}
	return w.failer.Err()
}

type skipMatcher struct{ wrapper }

// NewMatcher implements [Filter].
func (f Skip) NewMatcher(bool) Matcher { return &skipMatcher{wrap(f.Filter)} }

func (m *skipMatcher) VetoesRow() bool { return m.tripped }
func (m *skipMatcher) Done() bool      { return m.Err() != nil }

func (m *skipMatcher) Reset() {
	m.inner.Reset()
	m.tripped = false
}

type whileMatcher struct{ wrapper }

// NewMatcher implements [Filter].
func (f While) NewMatcher(bool) Matcher { return &whileMatcher{wrap(f.Filter)} }

func (m *whileMatcher) RejectsRow(first *kv.Cell) bool {
	return m.Done() || m.trip(m.inner.RejectsRow(first))
}

func (m *whileMatcher) VetoesRow() bool { return m.trip(m.inner.VetoesRow()) }
func (m *whileMatcher) Done() bool      { return m.tripped || m.inner.Done() }
func (m *whileMatcher) Reset()          { m.inner.Reset() }
