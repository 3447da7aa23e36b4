package scan

import (
	"cmp"
	"slices"

	"github.com/gohfile/go-hfile/kv"
)

// markers remembers the delete markers of one row and family, by HBase's default rule: a marker masks
// Puts by their timestamps alone, whenever they were written. It takes cells in merge order.
type markers struct {
	family, column, version stamp
	familyVersions          []int64 // falling
}

type stamp struct {
	set bool
	at  int64
}

func (s *stamp) raise(timestamp int64) {
	if !s.set || timestamp > s.at {
		*s = stamp{true, timestamp}
	}
}

func (m *markers) startRow() { m.family.set, m.familyVersions = false, m.familyVersions[:0] }

func (m *markers) startColumn() { m.column.set, m.version.set = false, false }

func (m *markers) add(c *kv.Cell) {
	switch c.Type {
	case kv.DeleteFamily:
		m.family.raise(c.Timestamp)
	case kv.DeleteFamilyVersion:
		m.familyVersions = append(m.familyVersions, c.Timestamp)
	case kv.DeleteColumn:
		m.column.raise(c.Timestamp)
	default:
		m.version = stamp{true, c.Timestamp}
	}
}

// masksRest reports whether a Put and all older ones of its column are masked.
func (m *markers) masksRest(timestamp int64) bool {
	return m.family.set && timestamp <= m.family.at || m.column.set && timestamp <= m.column.at
}

func (m *markers) masksVersion(timestamp int64) bool {
	return m.version == stamp{true, timestamp} || len(m.familyVersions) > 0 && m.hasFamilyVersion(timestamp)
}

func (m *markers) hasFamilyVersion(timestamp int64) bool {
	_, found := slices.BinarySearchFunc(m.familyVersions, timestamp, func(a, b int64) int { return cmp.Compare(b, a) })
	return found
}
