package scan

import (
	"math"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// seekAfter is the number of unwanted cells in a row after which a seek is tried in place of steps.
const seekAfter = 64

// A store is the scan of one family within a region.
type store struct {
	matcher
	pass   *pass
	merger *hfile.Merger
	// run holds the next cells, and is empty only at the end.
	run []kv.Cell

	// A column's first cell is returned without further ado if it is a Put that has no tags and a
	// timestamp in this range. That is the whole work of most scans.
	quickFrom, quickTo int64

	inColumn  bool
	qualifier []byte // of the current column, between runs
	skipped   int    // cells in a row that were dropped unseen
	changed   [1]kv.Cell
}

func newStore(p *pass, f *familyPlan, inputs []hfile.MergeInput) *store {
	s := &store{
		matcher: matcher{familyPlan: f, filter: p.filter, watchDone: p.watchesRows, history: history{maxVersions: f.Versions}},
		pass:    p, merger: hfile.NewMerger(inputs), quickFrom: math.MaxInt64, quickTo: math.MinInt64,
	}
	if p.filter == nil && f.versionsReturned == 1 && !f.raw && !f.NewVersionBehavior && f.offset == 0 && f.limit == math.MaxInt {
		s.quickFrom, s.quickTo = max(f.earliest, f.cutoff), min(f.latest, kv.LatestTimestamp-1)
	}
	return s
}

// refill takes the merger's next run.
func (s *store) refill() {
	if s.run = s.merger.NextRun(); len(s.run) == 0 {
		s.pass.fail(s.merger.Err())
	}
	if s.pass.countdown--; s.pass.countdown < 0 {
		s.pass.checkIn()
	}
}

// enterRowBefore goes on, in a reversed scan, with the highest row before the limit.
func (s *store) enterRowBefore(limit *kv.Key) {
	s.merger.EnterRowBefore(limit)
	s.refill()
}

func (s *store) isAt(row []byte) bool { return len(s.run) > 0 && string(s.run[0].Row) == string(row) }

// scanRow handles the cells of a row that the store is at, and moves on to its next row.
func (s *store) scanRow(row []byte) {
	s.startRow()
	s.inColumn, s.skipped = false, 0
	movedBack := false
	for more := true; more && s.pass.err == nil && !s.ended; {
		n := 1
		for n < len(s.run) && (kv.SameMemory(s.run[n].Row, s.run[n-1].Row) || string(s.run[n].Row) == string(row)) {
			n++
		}
		if s.leftRow {
			s.skipped += n
		} else if hint, ok := s.matchRun(s.run[:n]); ok {
			movedBack = s.followHint(hint)
			more = s.isAt(row)
			continue
		}
		if s.run = s.run[n:]; len(s.run) > 0 {
			break
		}
		if s.leftRow && (s.pass.reverse || s.pass.oneRow) {
			break
		}
		if s.skipped > seekAfter {
			s.seekPastUnwanted(row)
		}
		s.refill()
		more = s.isAt(row)
	}
	s.finishRow(row, movedBack)
}

func (s *store) finishRow(row []byte, movedBack bool) {
	switch {
	case s.err != nil:
		s.pass.fail(s.err)
	case s.ended || s.watchDone && !s.limited && s.filter.Done(): // which HBase asks at the next row's first cell
		s.run = nil
	case s.pass.reverse && !movedBack:
		limit := kv.FirstOnRow(row)
		s.enterRowBefore(&limit)
	}
}

// matchRun takes cells of the current row, and hands on those that pass. It stops early at the end of what
// the matcher wants of the row, or for a hint from the filter.
func (s *store) matchRun(cells []kv.Cell) (hint kv.Key, ok bool) {
	qualifier, pending := s.qualifier, 0 // cells[pending:i] have passed
	i := 0
	for ; i < len(cells); i++ {
		c := &cells[i]
		if len(c.Qualifier) != len(qualifier) || !s.inColumn || !sameBytes(c.Qualifier, qualifier) {
			qualifier, s.inColumn = c.Qualifier, true
			if c.Timestamp >= s.quickFrom && c.Timestamp <= s.quickTo && c.Type == kv.Put && len(c.Tags) == 0 && !s.hasMarkers {
				if s.leftColumn = true; s.qualifiers == nil {
					s.skipped = 0
					continue
				}
				if wanted := s.qualifiers[s.wanted]; len(wanted) > 0 && len(qualifier) > 0 && qualifier[0] < wanted[0] && pending == i {
					s.skipped, pending = s.skipped+1, i+1
					continue
				} else if string(qualifier) == string(wanted) {
					if s.skipped, s.wanted = 0, s.wanted+1; s.wanted < len(s.qualifiers) {
						continue
					}
					s.leftRow, i = true, i+1
					break
				}
			}
			s.startColumn(qualifier)
		}
		result := dropped
		if s.leftColumn && (s.raw || !c.Type.DeletesFamily()) {
			s.skipped++
		} else {
			result, s.skipped = s.match(c), 0
		}
		if result != kept || s.filter != nil {
			if pending < i {
				s.pass.emit(cells[pending:i])
			}
			pending = i + 1
			if result == kept {
				s.changed[0] = *c
				s.filter.Transform(&s.changed[0])
				s.pass.emit(s.changed[:])
			} else if result == droppedForHint {
				if hint, ok = s.usableHint(c); ok {
					break
				}
			}
		}
		if s.leftRow {
			i++
			break
		}
	}
	if pending < i {
		s.pass.emit(cells[pending:i])
	}
	if len(cells) == len(s.run) || ok { // the row may go on in another run
		s.qualifier = append(s.qualifier[:0], qualifier...)
	}
	return hint, ok
}

// sameBytes compares two qualifiers of one length. Neighbours mostly differ at one of their ends.
func sameBytes(a, b []byte) bool {
	return len(a) == 0 || a[0] == b[0] && a[len(a)-1] == b[len(a)-1] && string(a) == string(b)
}

// usableHint returns the filter's hint, if that lies ahead in the scan's direction.
func (s *store) usableHint(c *kv.Cell) (kv.Key, bool) {
	hint, ok := s.filter.Hint(c)
	if s.pass.reverse {
		return hint, ok && s.pass.order.CompareRows(hint.Row, c.Row) < 0
	}
	return hint, ok && s.pass.order.Compare(&hint, &c.Key) > 0
}

// followHint reports whether it has moved a reversed scan on to a lower row.
func (s *store) followHint(hint kv.Key) (movedBack bool) {
	if !s.pass.reverse {
		s.merger.SkipTo(hint)
		s.refill()
		return false
	}
	s.pass.hint.Set(&hint) // which may be on loan from a cell
	row := s.pass.hint.Row
	limit := kv.LastOnRow(row)
	if s.enterRowBefore(&limit); s.isAt(row) {
		s.merger.SkipTo(s.pass.hint)
		if s.refill(); !s.isAt(row) {
			limit = kv.FirstOnRow(row)
			s.enterRowBefore(&limit)
		}
	}
	return true
}

// seekPastUnwanted jumps over the rest of what the matcher has left.
func (s *store) seekPastUnwanted(row []byte) {
	family := []byte(s.Name)
	switch {
	case s.leftRow:
		s.merger.SkipTo(kv.LastOnRow(row))
	case len(s.qualifier) == 0: // there may be family markers ahead
		return
	case s.qualifiers != nil && string(s.qualifiers[s.wanted]) != string(s.qualifier):
		s.merger.SkipTo(kv.FirstOnColumn(row, family, s.qualifiers[s.wanted]))
	default:
		s.merger.SkipTo(kv.Key{Row: row, Family: family, Qualifier: s.qualifier, Timestamp: math.MinInt64, Type: kv.Minimum})
	}
	s.skipped = 0
}
