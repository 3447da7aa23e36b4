package bulkload

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/gohfile/go-hfile/bulkload/internal/rowsort"
	"github.com/gohfile/go-hfile/kv"
)

// A recordWriter turns sorted records into cells.
type recordWriter struct {
	*Writer
	columns []*Columns
	merged  mergedRow
	tags    kv.Tags
}

func (w *recordWriter) copy(records rowsort.Cursor) error {
	const reportStep = 1 << 20
	job, unreported := w.table.job, 0
	for {
		r, repeats, err := records.Next()
		if r == nil || unreported > reportStep {
			job.written.Add(int64(unreported))
			if unreported, err = 0, cmp.Or(err, context.Cause(job.ctx)); r == nil || err != nil {
				return err
			}
		}
		unreported += len(r)
		if err := w.write(r.Key()[tableKeyLen:], r.Body(), repeats); err != nil {
			return err
		}
	}
}

func (w *recordWriter) write(row, body []byte, repeats bool) error {
	m := &w.merged
	if kind, values := cutUvarint(body); kind != looseCells && !repeats && len(m.cells) == 0 {
		return w.writeColumns(row, w.columns[kind-1], values)
	}
	if w.gather(m.keep(body)); repeats {
		m.trim()
		return nil
	}
	for _, c := range m.winners() {
		c.Row, c.SequenceID = row, 0
		if err := w.appendCounted(c); err != nil {
			return err
		}
	}
	m.reset()
	return nil
}

func cutUvarint(b []byte) (v uint64, rest []byte) {
	for shift := 0; ; shift += 7 {
		c := b[0]
		if v, b = v|uint64(c&0x7F)<<(shift&63), b[1:]; c < 0x80 {
			return v, b
		}
	}
}

// startPut sets what the cells of a Row have in common, and returns its values.
func (w *recordWriter) startPut(c *kv.Cell, body []byte) (values []byte) {
	ttl, values := cutUvarint(body[8:])
	c.Timestamp, c.Type, c.Tags = int64(binary.LittleEndian.Uint64(body)), kv.Put, nil
	if ttl > 0 {
		var millis [8]byte
		binary.BigEndian.PutUint64(millis[:], ttl)
		w.tags, _ = w.tags[:0].Append(kv.TagTTL, millis[:]) // far below the limit
		c.Tags = w.tags
	}
	return values
}

// writeColumns is the usual way: a row that is one record, whose values are in order.
func (w *recordWriter) writeColumns(row []byte, columns *Columns, body []byte) error {
	if err := w.startRow(row); err != nil {
		return err
	}
	c := kv.Cell{Key: kv.Key{Row: row}}
	values := w.startPut(&c, body)
	for i := range columns.families {
		c.Family = columns.families[i].name
		f := w.family(c.Family)
		for _, qualifier := range columns.families[i].qualifiers {
			var length uint64
			if length, values = cutUvarint(values); length == 0 {
				continue
			}
			c.Qualifier, c.Value, values = qualifier, values[:length-1], values[length-1:]
			if f.row != w.rows {
				if err := w.enterRow(f, &c); err != nil {
					return err
				}
			}
			f.size += rollingSize(&c)
			if err := f.writer.Append(&c); err != nil {
				return err
			}
		}
	}
	return nil
}

// gather adds the cells of a record to the merged row.
func (w *recordWriter) gather(body []byte) {
	var c kv.Cell
	var length uint64
	kind, body := cutUvarint(body)
	if kind == looseCells {
		for len(body) > 0 {
			c.Timestamp, c.Type, body = int64(binary.LittleEndian.Uint64(body)), kv.Type(body[8]), body[9:]
			for _, part := range [...]*[]byte{&c.Family, &c.Qualifier, (*[]byte)(&c.Tags), &c.Value} {
				length, body = cutUvarint(body)
				*part, body = body[:length], body[length:]
			}
			w.merged.add(&c)
		}
		return
	}
	body = w.startPut(&c, body)
	c.Tags = w.merged.keep(c.Tags)
	for _, family := range w.columns[kind-1].families {
		for _, qualifier := range family.qualifiers {
			if length, body = cutUvarint(body); length > 0 {
				c.Family, c.Qualifier, c.Value, body = family.name, qualifier, body[:length-1], body[length-1:]
				w.merged.add(&c)
			}
		}
	}
}

// A mergedRow gathers the cells of a row that has several records. Their sequence ids tell the order
// in which they came.
type mergedRow struct {
	cells    []kv.Cell
	order    []*kv.Cell
	bytes    []byte
	arrivals int64

	trimmedCells, trimmedBytes int // what the last trim left
	duplicates                 int64
}

func (m *mergedRow) keep(b []byte) []byte {
	m.bytes = append(m.bytes, b...)
	return m.bytes[len(m.bytes)-len(b):]
}

func (m *mergedRow) add(c *kv.Cell) {
	m.arrivals++
	c.SequenceID = m.arrivals
	if len(m.cells) == cap(m.cells) { // append would copy a wide row many times, in small steps
		m.cells = slices.Grow(m.cells, len(m.cells))
	}
	m.cells = append(m.cells, *c)
}

// winners returns the cells in order, with only the last of each key.
func (m *mergedRow) winners() []*kv.Cell {
	m.order = m.order[:0]
	for i := range m.cells {
		m.order = append(m.order, &m.cells[i])
	}
	compare := func(a, b *kv.Cell) int {
		if order := bytes.Compare(a.Family, b.Family); order != 0 {
			return order
		}
		return kv.CompareInFamily(&a.Key, &b.Key)
	}
	slices.SortFunc(m.order, func(a, b *kv.Cell) int { return cmp.Or(compare(a, b), cmp.Compare(b.SequenceID, a.SequenceID)) })
	m.order = slices.CompactFunc(m.order, func(a, b *kv.Cell) bool { return compare(a, b) == 0 })
	m.duplicates += int64(len(m.cells) - len(m.order))
	return m.order
}

// trim drops duplicates whenever the row has doubled, so that its memory is that of its distinct cells.
func (m *mergedRow) trim() {
	const leastCells, leastBytes = 4 << 10, 1 << 20
	if len(m.cells) < 2*m.trimmedCells+leastCells && len(m.bytes) < 2*m.trimmedBytes+leastBytes {
		return
	}
	if winners := m.winners(); len(winners) < len(m.cells) {
		m.cells, m.bytes = make([]kv.Cell, len(winners)), nil
		for i, c := range winners {
			m.cells[i], m.bytes = c.CloneInto(m.bytes)
		}
	}
	clear(m.order)
	m.trimmedCells, m.trimmedBytes = len(m.cells), len(m.bytes)
}

func (m *mergedRow) reset() {
	m.cells, m.bytes, m.trimmedCells, m.trimmedBytes = m.cells[:0], m.bytes[:0], 0, 0
}
