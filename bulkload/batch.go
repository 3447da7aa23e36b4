package bulkload

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/gohfile/go-hfile/bulkload/internal/rowsort"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// The key of a sorted record is the table's number and the row. Its body, with uvarints for all
// numbers but timestamps, is either of:
//
//	0        then for each cell: timestamp:i64 type:u8, and family, qualifier, tags and value, each after its length
//	columns  timestamp:i64 ttl, then for each column in sorted order: 0, or length+1 and the value
const looseCells = 0

// maxRecordSize bounds a Row, and the cells that are kept in one record.
const maxRecordSize = hfile.MaxCellSize

// A Column is a family and a qualifier.
type Column struct{ Family, Qualifier string }

// Columns is what many rows have in common. With it, a row is sorted as one record of bare values.
type Columns struct {
	table    *Table
	number   uint64
	places   []int // of the values in a Row, in sorted order
	families []columnFamily
	overhead int // the most that a cell adds to its row and value
}

type columnFamily struct {
	name       []byte
	qualifiers [][]byte
}

// NewColumns names the values of a Row. A value whose Column is the zero one is left out.
func (t *Table) NewColumns(columns ...Column) (*Columns, error) {
	c := &Columns{table: t}
	for place, column := range columns {
		if column != (Column{}) {
			c.places = append(c.places, place)
		}
	}
	slices.SortFunc(c.places, func(a, b int) int {
		return cmp.Or(cmp.Compare(columns[a].Family, columns[b].Family), cmp.Compare(columns[a].Qualifier, columns[b].Qualifier))
	})
	var last Column
	for i, place := range c.places {
		column := columns[place]
		if column == last {
			return nil, fmt.Errorf("the column %s is named twice", kv.Quote([]byte(column.Family+":"+column.Qualifier)))
		}
		if i == 0 || column.Family != last.Family {
			if err := t.CheckFamily(column.Family); err != nil {
				return nil, err
			}
			c.families = append(c.families, columnFamily{name: []byte(column.Family)})
		}
		f := &c.families[len(c.families)-1]
		f.qualifiers, last = append(f.qualifiers, []byte(column.Qualifier)), column
		c.overhead = max(c.overhead, len(column.Family)+len(column.Qualifier))
	}
	t.job.mu.Lock()
	defer t.job.mu.Unlock()
	t.job.columns = append(t.job.columns, c)
	c.number = uint64(len(t.job.columns))
	return c, nil
}

// A Row is one Put of several columns.
type Row struct {
	Key []byte
	// Timestamp may be kv.LatestTimestamp, for the job's time.
	Timestamp int64
	// TTL, if it is above 0, is the cells' time to live in milliseconds.
	TTL int64
	// Values has one entry for each column. A nil or missing one is no cell; an empty one is a cell.
	Values [][]byte
}

// A Batch gathers cells and rows on one goroutine, without locking. They count as added when Flush is
// called, which is best done every few hundred kilobytes. What a Batch refuses leaves it as it was.
type Batch struct {
	table    *Table
	records  []byte
	looseAt  int // the start of the last record, if that has loose cells; otherwise -1
	families map[string]bool
}

// NewBatch returns an empty Batch.
func (t *Table) NewBatch() *Batch { return &Batch{table: t, looseAt: -1, families: map[string]bool{}} }

// Size returns the number of bytes that wait for Flush.
func (b *Batch) Size() int { return len(b.records) }

// Flush hands the batch's content to the job, and empties it.
func (b *Batch) Flush() error {
	err := b.table.job.addRecords(b.records)
	b.empty()
	return err
}

func (b *Batch) empty() {
	if len(b.records) > 0 {
		b.table.job.unflushed.Add(-1)
	}
	b.records, b.looseAt = b.records[:0], -1
}

// keep takes the records with one more cell or row, whose record starts there.
func (b *Batch) keep(records []byte, start int) {
	if len(b.records) == 0 {
		b.table.job.unflushed.Add(1)
	}
	rowsort.Record(records[start:]).Seal()
	b.records = records
}

func (b *Batch) begin(row []byte, kind uint64) []byte {
	buf := binary.BigEndian.AppendUint16(rowsort.Begin(b.records, tableKeyLen+len(row)), b.table.number)
	return binary.AppendUvarint(append(buf, row...), kind)
}

// AddRow copies a row into the batch.
func (b *Batch) AddRow(columns *Columns, row *Row) error {
	timestamp, err := b.table.job.checkKey(row.Key, row.Timestamp)
	if err != nil {
		return err
	}
	if columns.table != b.table {
		return errors.New("the columns are those of another table")
	}
	size := len(row.Key) + columns.overhead
	for _, place := range columns.places {
		if place < len(row.Values) {
			size += len(row.Values[place])
		}
	}
	if size > maxRecordSize {
		return fmt.Errorf("the row %s has %d bytes; the limit is %d", kv.Quote(row.Key), size, maxRecordSize)
	}
	buf := binary.LittleEndian.AppendUint64(b.begin(row.Key, columns.number), uint64(timestamp))
	buf = binary.AppendUvarint(buf, uint64(max(0, row.TTL)))
	for _, place := range columns.places {
		if place >= len(row.Values) || row.Values[place] == nil {
			buf = append(buf, 0)
		} else {
			value := row.Values[place]
			buf = append(binary.AppendUvarint(buf, uint64(len(value)+1)), value...)
		}
	}
	b.keep(buf, len(b.records))
	b.looseAt = -1
	return nil
}

// AddCell copies a cell, which may be a delete marker, into the batch. Its sequence id is dropped, since
// the loader gives all cells the same one.
func (b *Batch) AddCell(c *kv.Cell) error {
	timestamp, err := b.table.job.checkKey(c.Row, c.Timestamp)
	if err = cmp.Or(err, c.Validate()); err != nil {
		return err
	}
	if c.DataLen() > hfile.MaxCellSize {
		return fmt.Errorf("cell %v has %d bytes; the limit is %d", c.Key, c.DataLen(), hfile.MaxCellSize)
	}
	if !b.families[string(c.Family)] {
		if err := b.table.CheckFamily(string(c.Family)); err != nil {
			return err
		}
		b.families[string(c.Family)] = true
	}
	const joinLimit = 4 << 10 // larger records would make the blocks of a merge larger
	buf := b.records
	if b.looseAt < 0 || len(buf)-b.looseAt > joinLimit || !bytes.Equal(rowsort.Record(buf[b.looseAt:]).Key()[tableKeyLen:], c.Row) {
		b.looseAt, buf = len(buf), b.begin(c.Row, looseCells)
	}
	buf = append(binary.LittleEndian.AppendUint64(buf, uint64(timestamp)), byte(c.Type))
	for _, part := range [...][]byte{c.Family, c.Qualifier, c.Tags, c.Value} {
		buf = append(binary.AppendUvarint(buf, uint64(len(part))), part...)
	}
	b.keep(buf, b.looseAt)
	return nil
}

// checkKey returns the timestamp to store.
func (j *Job) checkKey(row []byte, timestamp int64) (int64, error) {
	switch {
	case len(row) == 0:
		return 0, errors.New("the row key is empty")
	case len(row) > kv.MaxRowLen:
		return 0, fmt.Errorf("the row key has %d bytes; the limit is %d", len(row), kv.MaxRowLen)
	case timestamp < 0:
		return 0, fmt.Errorf("the timestamp %d is negative", timestamp)
	case timestamp == kv.LatestTimestamp: // no delete could mask it
		return j.options.Now.UnixMilli(), nil
	}
	return timestamp, nil
}
