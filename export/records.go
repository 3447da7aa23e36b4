package export

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/table"
)

// A builder turns cells into the records of one section.
type builder interface {
	scan.Visitor
	// awaitTurn holds the section back until that turn has come.
	awaitTurn(table.Turn)
	// finish commits what is left. The builder can then be used again.
	finish() error
}

func newBuilder(o *Options, section record.Section) builder {
	out := output{fields: o.fields(), section: section}
	out.batch.Reset(out.fields)
	for _, place := range o.places() {
		if out.vectors = append(out.vectors, nil); place >= 0 {
			out.vectors[len(out.vectors)-1] = &out.batch.Vectors[place]
		}
	}
	if o.Schema == nil {
		return &cellBuilder{output: out, meta: o.Meta}
	}
	return &rowBuilder{
		output: out, schema: o.Schema, columns: readColumns(o.Schema), onBadValue: o.BadValue, latest: math.MinInt64,
		report: o.report, ignored: newIgnoredSet(o.Schema),
		wantsKey: slices.ContainsFunc(out.vectors[:len(o.Schema.Key)], func(v *record.Vector) bool { return v != nil }),
	}
}

// An output moves records from a batch to a section, and on to the file.
type output struct {
	fields  []record.Field
	batch   record.Batch
	vectors []*record.Vector // in the batch, for each field of the shape; nil for one that is left out
	size    int              // roughly that of the batch
	section record.Section
	turn    *table.Turn
}

func (o *output) awaitTurn(turn table.Turn) { o.turn = &turn }

func (o *output) finish() error { return o.flush(true) }

func (o *output) added(records, size int) error {
	if o.batch.Len, o.size = o.batch.Len+records, o.size+size; o.batch.Len < record.BatchRecords && o.size < record.BatchBytes {
		return nil
	}
	return o.flush(false)
}

func (o *output) flush(all bool) error {
	if o.batch.Len > 0 {
		if err := o.batch.Check(); err != nil {
			return err
		}
		if err := o.section.Add(&o.batch); err != nil {
			return err
		}
		o.batch.Reset(o.fields)
		o.size = 0
	}
	if !all && !o.section.Full() && (!o.section.Ready() || o.turn != nil && !o.turn.HasCome()) {
		return nil
	}
	if o.turn != nil {
		if err := o.turn.Wait(); err != nil {
			return err
		}
	}
	return o.section.Commit()
}

type cellBuilder struct {
	output
	meta bool
}

func (b *cellBuilder) Cells(cells []kv.Cell) error {
	v, size := b.vectors, len(cells)*len(cells[0].Row)
	if v[record.CellRow] != nil {
		v[record.CellRow].AppendRepeated(cells[0].Row, len(cells))
	}
	if v[record.CellFamily] != nil {
		v[record.CellFamily].AppendRepeated(cells[0].Family, len(cells))
	}
	qualifiers, timestamps, types, values := v[record.CellQualifier], v[record.CellTimestamp], v[record.CellType], v[record.CellValue]
	for i := range cells {
		c := &cells[i]
		size += len(c.Qualifier) + len(c.Value) + len(c.Tags)
		if qualifiers != nil {
			qualifiers.AppendBytes(c.Qualifier)
		}
		if timestamps != nil {
			timestamps.AppendInt(c.Timestamp)
		}
		if types != nil {
			if c.Type == kv.Put {
				types.Data = append(types.Data, 'P', 'u', 't')
			} else {
				types.Data = append(types.Data, c.Type.String()...)
			}
			types.EndBytes()
		}
		if values != nil {
			values.AppendBytes(c.Value)
		}
		if b.meta {
			b.addMeta(c)
		}
	}
	return b.added(len(cells), size)
}

func (b *cellBuilder) addMeta(c *kv.Cell) {
	if ids := b.vectors[record.CellSequenceID]; ids != nil {
		ids.AppendInt(c.SequenceID)
	}
	if tags := b.vectors[record.CellTags]; tags != nil {
		tags.Data = celltext.AppendTags(tags.Data, c.Tags)
		tags.EndBytes()
	}
}

func (*cellBuilder) EndRow([]byte) error { return nil }

// A readColumn is one that a schema needs from the scan.
type readColumn struct {
	family, qualifier string
	field             *schema.Field // nil for Phoenix's own cells
	foreign           bool          // the empty cell of a table with the other kind of qualifiers
	occurred          bool          // in a row of this builder
	vector            int
	familyEnd         int // the index of the next family's first column
}

var errOtherQualifiers = errors.New(`the table has numbered qualifiers where the schema has names, or the reverse; "hfile schema" shows them`)

// readColumns returns them in the order of a row's cells.
func readColumns(s *schema.Schema) (columns []readColumn) {
	for i := range s.Columns {
		f := &s.Columns[i]
		columns = append(columns, readColumn{family: f.Family, qualifier: f.Qualifier, field: f, vector: len(s.Key) + i})
	}
	if s.Phoenix { // so that a row of nulls is seen, and a packed one is not taken for such a row
		family, qualifier, _ := typed.EmptyCell(s)
		columns = append(columns, readColumn{family: family, qualifier: qualifier})
		_, other, _ := typed.EmptyCell(&schema.Schema{QualifierBytes: 1 - min(s.QualifierBytes, 1)})
		columns = append(columns, readColumn{family: family, qualifier: other, foreign: true})
		for i := 0; i < len(s.Columns) && s.QualifierBytes > 0; i++ {
			columns = append(columns, readColumn{family: s.Columns[i].Family, qualifier: typed.PackedQualifier})
		}
	}
	order := func(a, b readColumn) int {
		return cmp.Or(strings.Compare(a.family, b.family), strings.Compare(a.qualifier, b.qualifier))
	}
	slices.SortStableFunc(columns, order)
	columns = slices.CompactFunc(columns, func(a, b readColumn) bool { return order(a, b) == 0 })
	for i := len(columns) - 1; i >= 0; i-- {
		if columns[i].familyEnd = i + 1; i+1 < len(columns) && columns[i+1].family == columns[i].family {
			columns[i].familyEnd = columns[i+1].familyEnd
		}
	}
	return columns
}

type rowBuilder struct {
	output
	schema     *schema.Schema
	columns    []readColumn
	onBadValue func(error)
	report     *report
	ignored    ignoredSet
	codec      typed.Codec
	wantsKey   bool
	parts      [][]byte

	// Within a row.
	next       int // in columns
	hasCell    bool
	hasForeign bool
	latest     int64
}

func (b *rowBuilder) Cells(cells []kv.Cell) error {
	for b.next < len(b.columns) && b.columns[b.next].family < string(cells[0].Family) {
		b.next = b.columns[b.next].familyEnd
	}
	end := b.next
	if end < len(b.columns) && b.columns[end].family == string(cells[0].Family) {
		end = b.columns[end].familyEnd
	}
	for i := range cells {
		c, wanted := &cells[i], len(b.schema.Columns) == 0
		isMapped := false
		for ; b.next < end && !wanted; b.next++ {
			column := &b.columns[b.next]
			if wanted = column.qualifier == string(c.Qualifier); wanted && column.foreign {
				wanted, b.hasForeign = false, true
			} else if wanted {
				isMapped = true
				if err := b.add(column, c); err != nil {
					return fmt.Errorf("row %s: %w", kv.Quote(c.Row), err)
				}
			} else if column.qualifier > string(c.Qualifier) {
				break
			}
		}
		if !isMapped && b.schema.Strict {
			isEmptyCell, err := b.checkUnmapped(c)
			if err != nil {
				return err
			}
			wanted = wanted || isEmptyCell
		}
		if wanted {
			b.hasCell, b.latest = true, max(b.latest, c.Timestamp)
		}
	}
	return nil
}

func (b *rowBuilder) add(column *readColumn, c *kv.Cell) error {
	if column.field == nil {
		if column.qualifier == typed.PackedQualifier {
			return typed.ErrPacked
		}
		return nil
	}
	if !column.occurred {
		column.occurred = true
		b.report.occurred[column.vector-len(b.schema.Key)].Store(true)
	}
	vector := b.vectors[column.vector]
	if vector == nil {
		return nil
	}
	b.size += len(c.Value)
	err := b.codec.Decode(vector, column.field, c.Value)
	if err != nil && b.onBadValue != nil {
		err = fmt.Errorf("row %s: %w", kv.Quote(c.Row), err)
		b.report.addBadValue(err)
		b.onBadValue(err)
		return nil
	}
	return err
}

func (b *rowBuilder) EndRow(row []byte) error {
	hasCell, latest := b.hasCell, b.latest
	if b.hasForeign && !hasCell {
		return fmt.Errorf("row %s: %w", kv.Quote(row), errOtherQualifiers)
	}
	if b.next, b.hasCell, b.hasForeign, b.latest = 0, false, false, math.MinInt64; !hasCell { // as if only the schema's columns had been read
		b.report.skippedRowCount.Add(1)
		return nil
	}
	if b.wantsKey {
		if err := b.addKey(row); err != nil {
			return fmt.Errorf("row %s: %w", kv.Quote(row), err)
		}
	}
	if last := b.vectors[len(b.vectors)-1]; b.schema.Timestamp != "" && last != nil {
		last.AppendInt(latest)
	}
	vectors := b.batch.Vectors
	for i := range vectors {
		if vectors[i].Len() == b.batch.Len {
			vectors[i].AppendNull()
		}
	}
	return b.added(1, len(row)+8*len(vectors))
}

func (b *rowBuilder) addKey(row []byte) (err error) {
	b.parts, err = typed.SplitKey(b.parts[:0], b.schema, row)
	for i := 0; i < len(b.parts) && err == nil; i++ {
		if b.vectors[i] != nil {
			err = b.codec.Decode(b.vectors[i], &b.schema.Key[i], b.parts[i])
		}
	}
	return err
}
