package scan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/kv"
)

// ErrVisibility means that a scan without IgnoreVisibility met a cell that has visibility labels.
var ErrVisibility = errors.New("the table uses visibility labels, so what a scan returns depends on the cluster's labels and users")

// A matcher decides about the cells of one family, taking them in merge order. It follows the steps of
// section 3.3 in docs/table-format.md. Where HBase seeks, it only notes what it has left, and drops the
// cells that are in there; so it never misses a family marker among the cells of the empty column.
type matcher struct {
	*familyPlan
	filter     filter.Matcher // nil without one
	watchDone  bool
	markers    markers
	history    history
	expiredPut int64 // counts those that a TTL hid
	err        error

	// The state within a row.
	leftRow    bool
	wanted     int // the index in qualifiers of the current or next wanted column
	accepted   int
	hasMarkers bool // of the family
	// ended says that the filter is done, and limited that the row ended at the family's limit.
	ended, limited bool

	// The state within a column.
	leftColumn       bool
	judged, returned int
	last             stamp
	lastType         kv.Type
}

// An outcome is what becomes of a cell.
type outcome uint8

const (
	dropped outcome = iota
	kept
	droppedForHint
)

func (m *matcher) startRow() {
	m.leftRow, m.wanted, m.accepted, m.hasMarkers, m.limited = false, 0, 0, false, false
	if m.NewVersionBehavior {
		m.history.startRow()
	} else {
		m.markers.startRow()
	}
}

func (m *matcher) startColumn(qualifier []byte) {
	m.leftColumn, m.judged, m.returned, m.last, m.lastType = false, 0, 0, stamp{}, kv.Put
	if m.NewVersionBehavior {
		m.history.startColumn()
	} else {
		m.markers.startColumn()
	}
	if m.qualifiers == nil {
		return
	}
	for ; m.wanted < len(m.qualifiers); m.wanted++ {
		if c := bytes.Compare(qualifier, m.qualifiers[m.wanted]); c <= 0 {
			// HBase takes the highest timestamp of a named column for one that it has just seen.
			m.leftColumn, m.last = c < 0, stamp{!m.NewVersionBehavior, kv.LatestTimestamp}
			return
		}
	}
	m.leftColumn, m.leftRow = true, true
}

// match is shown each cell of a column that has not been left, and every family marker.
func (m *matcher) match(c *kv.Cell) outcome {
	timestamp := c.Timestamp
	expired := timestamp < m.cutoff
	if expired && m.MinVersions == 0 && !m.NewVersionBehavior || len(c.Tags) > 0 && m.hiddenByTags(c) {
		if c.Type == kv.Put && !m.markers.masksRest(timestamp) {
			m.expiredPut++
		}
		return dropped
	}
	if !m.raw && m.isMarkerOrMasked(c) {
		return dropped
	}
	if timestamp > m.latest || m.last == (stamp{true, timestamp}) && m.lastType == c.Type {
		return dropped
	}
	if c.Type == kv.Put {
		m.judged++
	}
	if timestamp < m.earliest || m.judged > m.versionsJudged {
		m.leftColumn = true
		return dropped
	}
	m.last, m.lastType = stamp{true, timestamp}, c.Type
	// For named columns, HBase also keeps the first expired version past MIN_VERSIONS.
	named := m.qualifiers != nil && !m.NewVersionBehavior
	if expired && m.judged > m.MinVersions && !named {
		m.expiredPut++
		return dropped
	}
	m.leftColumn = !m.raw && (m.judged == m.versionsJudged || expired && named && m.judged >= m.MinVersions)
	if m.filter != nil {
		if result := m.ask(c); result != kept {
			return result
		}
	}
	if m.accepted++; m.accepted <= m.offset {
		return dropped
	}
	if m.accepted-m.offset == m.limit {
		m.leftRow, m.limited = true, true
	}
	return kept
}

// hiddenByTags applies the cell's own TTL.
func (m *matcher) hiddenByTags(c *kv.Cell) bool {
	if _, labelled := c.Tags.Find(kv.TagVisibility); labelled && !m.ignoresVisibility {
		m.fail(fmt.Errorf("cell %v: %w", c.Key, ErrVisibility))
		return true
	}
	ttl, ok := c.Tags.Find(kv.TagTTL)
	if ok && len(ttl) != 8 {
		m.fail(fmt.Errorf("cell %v has a TTL tag of %d bytes, not 8", c.Key, len(ttl)))
		return true
	}
	return ok && c.Timestamp+int64(binary.BigEndian.Uint64(ttl)) < m.now
}

func (m *matcher) fail(err error) { m.err, m.leftRow, m.ended = err, true, true }

func (m *matcher) isMarkerOrMasked(c *kv.Cell) bool {
	switch {
	case c.Type != kv.Put:
		// A later marker hides the past too, unless the family keeps deleted cells.
		if c.Timestamp < m.earliest || c.Timestamp > m.latest && m.KeepDeleted != KeepDeletedFalse {
			return true
		}
		if m.hasMarkers = m.hasMarkers || c.Type.DeletesFamily(); m.NewVersionBehavior {
			m.history.add(c)
		} else {
			m.markers.add(c)
		}
		return true
	case m.NewVersionBehavior:
		return m.history.masks(c)
	case m.markers.masksRest(c.Timestamp):
		m.leftColumn = true
		return true
	}
	return m.markers.masksVersion(c.Timestamp)
}

// ask gets the filter's verdict.
func (m *matcher) ask(c *kv.Cell) outcome {
	if m.watchDone && m.filter.Done() {
		m.leftRow, m.ended = true, true
		return dropped
	}
	verdict := m.filter.Judge(c)
	switch verdict {
	case filter.AcceptThenNextColumn, filter.RejectThenNextColumn:
		m.leftColumn = true
	case filter.AcceptThenNextRow, filter.RejectThenNextRow:
		m.leftRow = true
	case filter.RejectThenSeek:
		return droppedForHint
	default:
	}
	if !verdict.Accepts() {
		return dropped
	}
	if m.returned++; m.returned > m.versionsReturned {
		m.leftColumn = true
		return dropped
	}
	return kept
}
