package scan

import "github.com/gohfile/go-hfile/kv"

// Rows are those from Low up to but not including High, whichever way a scan goes. An empty bound is
// no limit.
type Rows struct{ Low, High []byte }

// OneRow returns the range of a single row.
func OneRow(order kv.Order, row []byte) Rows { return Rows{row, order.Successor(row)} }

// Rows returns the range that a scan covers.
func (s *Scan) Rows(order kv.Order) Rows {
	rows, excludeLow, includeHigh := Rows{s.Start, s.Stop}, s.ExcludeStart, s.IncludeStop
	if s.Reverse {
		rows, excludeLow, includeHigh = Rows{s.Stop, s.Start}, !s.IncludeStop, !s.ExcludeStart
	}
	if excludeLow && len(rows.Low) > 0 {
		rows.Low = order.Successor(rows.Low)
	}
	if includeHigh && len(rows.High) > 0 {
		rows.High = order.Successor(rows.High)
	}
	return rows
}

// SetRows makes a scan cover a range, in the direction that it has.
func (s *Scan) SetRows(rows Rows) {
	if s.Start, s.Stop, s.ExcludeStart, s.IncludeStop = rows.Low, rows.High, s.Reverse, s.Reverse; s.Reverse {
		s.Start, s.Stop = s.Stop, s.Start
	}
}

// Prefix returns the range of the rows that start with a prefix, in the default order.
func Prefix(prefix []byte) Rows {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xFF {
			return Rows{prefix, append(prefix[:i:i], prefix[i]+1)}
		}
	}
	return Rows{Low: prefix}
}

// Intersect returns the rows that are in both ranges.
func (r Rows) Intersect(order kv.Order, other Rows) Rows {
	if order.CompareRows(other.Low, r.Low) > 0 {
		r.Low = other.Low
	}
	if len(other.High) > 0 && !r.endsBy(order, other.High) {
		r.High = other.High
	}
	return r
}

// endsBy reports whether the row and all later ones are past the range.
func (r Rows) endsBy(order kv.Order, row []byte) bool {
	return len(r.High) > 0 && order.CompareRows(row, r.High) >= 0
}

// Empty reports whether the range has no rows.
func (r Rows) Empty(order kv.Order) bool { return r.endsBy(order, r.Low) }

// Contains reports whether a row is in the range.
func (r Rows) Contains(order kv.Order, row []byte) bool {
	return order.CompareRows(row, r.Low) >= 0 && !r.endsBy(order, row)
}

func (r Rows) isOneRow() bool {
	n := len(r.Low)
	return n > 0 && len(r.High) == n+1 && r.High[n] == 0 && string(r.High[:n]) == string(r.Low)
}
