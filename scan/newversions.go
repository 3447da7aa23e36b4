package scan

import (
	"cmp"
	"math"
	"slices"

	"github.com/gohfile/go-hfile/kv"
)

// history decides which Puts are gone under NEW_VERSION_BEHAVIOR, where a marker masks only what was
// written before it, and a version that newer ones pushed out stays gone. HBase departs from a true
// replay of the writes, so this follows its bookkeeping: see section 3.4 of docs/table-format.md.
// It takes cells in merge order.
type history struct {
	maxVersions int
	row, column epochs
	// The column's last timestamp that had a Put, and the sequence id of the first Put there.
	lastPut stamp
	firstID int64
}

// An epoch holds the writes up to a DeleteFamily or DeleteColumn marker, or up to the present.
type epoch struct {
	id          int64 // the marker's sequence id
	masks       stamp // its timestamp
	versions    []versionMarker
	checkpoints []checkpoint // by rising id
}

type versionMarker struct{ timestamp, id int64 }

// A checkpoint holds the sequence ids, rising, of the Puts that filled the column just before a version marker.
type checkpoint struct {
	id   int64
	puts []int64
}

// epochs are sorted by id. The memory past their length is reused, since every column starts with a copy.
type epochs []epoch

const present = math.MaxInt64

func (h *history) startRow() {
	h.row = h.row[:0]
	h.row.start(present, stamp{})
}

func (h *history) startColumn() {
	h.lastPut.set = false
	h.column = resized(h.column, len(h.row))
	for i := range h.row {
		from, to := &h.row[i], &h.column[i]
		to.id, to.masks, to.versions = from.id, from.masks, append(to.versions[:0], from.versions...)
		to.checkpoints = resized(to.checkpoints, len(from.checkpoints))
		for j, c := range from.checkpoints { // which have no Puts yet
			to.checkpoints[j] = checkpoint{c.id, to.checkpoints[j].puts[:0]}
		}
	}
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:cap(s)], max(0, n-cap(s)))[:n] }

// makeRoom moves an unused element, with the memory that it holds, to index i.
func makeRoom[T any](s []T, i int) []T {
	s = resized(s, len(s)+1)
	spare := s[len(s)-1]
	copy(s[i+1:], s[i:])
	s[i] = spare
	return s
}

func (es epochs) search(id int64) (i int, found bool) {
	for i < len(es) && es[i].id < id {
		i++
	}
	return i, i < len(es) && es[i].id == id
}

func (e *epoch) search(id int64) (i int, found bool) {
	return slices.BinarySearchFunc(e.checkpoints, id, func(c checkpoint, id int64) int { return cmp.Compare(c.id, id) })
}

func (es *epochs) start(id int64, masks stamp) {
	i, found := es.search(id)
	if !found {
		*es = makeRoom(*es, i)
	}
	e := &(*es)[i]
	e.id, e.masks, e.versions, e.checkpoints = id, masks, e.versions[:0], resized(e.checkpoints, 1)
	e.checkpoints[0] = checkpoint{present, e.checkpoints[0].puts[:0]}
}

func (es *epochs) add(c *kv.Cell) {
	id := c.SequenceID
	if c.Type == kv.DeleteFamily || c.Type == kv.DeleteColumn {
		es.start(id, stamp{true, c.Timestamp})
		return
	}
	i, _ := es.search(id)
	e := &(*es)[i]
	e.versions = append(e.versions, versionMarker{c.Timestamp, id})
	j, found := e.search(id)
	puts := e.checkpoints[j].puts
	if !found {
		e.checkpoints = makeRoom(e.checkpoints, j)
	}
	earlier, _ := slices.BinarySearch(puts, id)
	e.checkpoints[j] = checkpoint{id, append(e.checkpoints[j].puts[:0], puts[:earlier]...)}
}

func (h *history) add(marker *kv.Cell) {
	if marker.Type.DeletesFamily() {
		h.row.add(marker)
	}
	h.column.add(marker) // for a family marker, that is the empty column
}

// masks must be shown every Put of the column, even those outside the time range.
func (h *history) masks(put *kv.Cell) bool {
	id, overwrittenAt := put.SequenceID, int64(present)
	if h.lastPut == (stamp{true, put.Timestamp}) {
		overwrittenAt = h.firstID
	} else {
		h.lastPut, h.firstID = stamp{true, put.Timestamp}, id
	}
	first, _ := h.column.search(id)
	for i := first; i < len(h.column); i++ {
		e, deletedAt := &h.column[i], int64(present)
		for _, marker := range e.versions {
			if marker.timestamp == put.Timestamp && marker.id >= id {
				deletedAt = min(deletedAt, marker.id)
			}
		}
		for j, _ := e.search(id); j < len(e.checkpoints) && e.checkpoints[j].id <= min(overwrittenAt, deletedAt); j++ {
			c := &e.checkpoints[j]
			if len(c.puts) >= h.maxVersions {
				return true
			}
			if at, found := slices.BinarySearch(c.puts, id); !found && h.maxVersions < AllVersions {
				c.puts = slices.Insert(c.puts, at, id)
			}
		}
		if deletedAt < present || e.masks.set && put.Timestamp <= e.masks.at {
			return true
		}
	}
	return overwrittenAt < present
}
