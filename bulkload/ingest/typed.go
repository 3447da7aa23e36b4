package ingest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
)

// A shape takes records of typed values, with one value for each of its names.
type shape struct {
	names    []string
	required int // of the names, counted from the first
	add      func(e *encoder, values []record.Value) error
	// places has the names, folded if they match in any letter case, and -1 for those that are ignored.
	places map[string]int
	fold   func(string) string
	// seen tells which names have come up, since JSON Lines has no header.
	seen []atomic.Bool
}

// An encoder is what one goroutine needs to add records to a batch.
type encoder struct {
	batch  *bulkload.Batch
	codec  typed.Codec
	dates  schema.Dates // of timestamps
	values []record.Value
	row    bulkload.Row
	cell   kv.Cell
	key    []byte
	bytes  []byte
	fields [][]byte
}

// Errors that other options would avoid.
var (
	ErrUnknownField = errors.New("is not in the schema")
	ErrNoShape      = errors.New("the records are not cells, which have the fields row, family, qualifier, timestamp, type and value")
	// ErrAmbiguousTimestamp and ErrAmbiguousDate need Options.Dates.
	ErrAmbiguousTimestamp = typed.ErrAmbiguousTimestamp
	ErrAmbiguousDate      = typed.ErrAmbiguousDate
)

func foldName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func newShape(names, ignored []string, fold func(string) string) *shape {
	s := &shape{names: names, required: len(names), places: map[string]int{}, fold: fold, seen: make([]atomic.Bool, len(names))}
	for i, name := range names {
		s.places[fold(name)] = i
	}
	for _, name := range ignored {
		s.places[fold(name)] = -1
	}
	return s
}

// isRequired reports whether the input must have the name with that index.
func (s *shape) isRequired(index int) bool {
	return index < s.required && s.places[s.fold(s.names[index])] >= 0
}

// trimValues drops the spaces around text.
func trimValues(values []record.Value) {
	for i := range values {
		if values[i].Kind == record.Text || values[i].Kind == record.Literal {
			values[i].Bytes = trimSpaces(values[i].Bytes)
		}
	}
}

// place returns -1 for a field that is left out.
func (s *shape) place(name string, o *Options) (int, error) {
	switch i, known := s.places[s.fold(name)]; {
	case known && i >= 0:
		s.seen[i].Store(true)
		return i, nil
	case known || o.IgnoreOtherFields:
		return -1, nil
	case o.Schema == nil:
		return -1, fmt.Errorf("%w; there is a field %s", ErrNoShape, quote(name))
	}
	return -1, fmt.Errorf("the field %s %w", quote(name), ErrUnknownField)
}

// bind returns the place of each field in a header.
func (s *shape) bind(header []string, o *Options) (places []int, err error) {
	has := map[string]int{}
	for _, name := range header {
		has[s.fold(name)]++
	}
	for i, name := range s.names {
		switch count := has[s.fold(name)]; {
		case count > 1:
			return nil, fmt.Errorf("the header has %s twice, in some letter case", quote(name))
		case count == 0 && s.isRequired(i) && o.Schema == nil:
			return nil, ErrNoShape
		case count == 0 && s.isRequired(i):
			return nil, fmt.Errorf("the schema has a field %s, but the input has only %s", quote(name), quote(strings.Join(header, ", ")))
		}
	}
	places = make([]int, len(header))
	for i := 0; i < len(header) && err == nil; i++ {
		if places[i] = unnamedPlace; s.fold(header[i]) != "" || o.IgnoreOtherFields {
			places[i], err = s.place(header[i], o)
		}
	}
	return places, err
}

// unnamedPlace is that of a field without a name, which must be empty.
const unnamedPlace = -2

func (s *shape) checkAllSeen() error {
	for i, name := range s.names {
		if s.isRequired(i) && !s.seen[i].Load() {
			return fmt.Errorf("no record has the field %s", quote(name))
		}
	}
	return nil
}

// schemaShape makes a row of each record.
func schemaShape(table *bulkload.Table, o *Options) (*shape, error) {
	s, hasTimestamp, defaultTimestamp := applyDates(o.Schema, o.Dates), o.hasTimestampField(), o.getDefaultTimestamp()
	var names []string
	for _, f := range typed.Fields(s) {
		names = append(names, f.Name)
	}
	var columns []bulkload.Column
	for _, f := range s.Columns {
		columns = append(columns, bulkload.Column{Family: f.Family, Qualifier: f.Qualifier})
	}
	var marker [][]byte
	if family, qualifier, value := typed.EmptyCell(s); s.Phoenix {
		columns, marker = append(columns, bulkload.Column{Family: family, Qualifier: qualifier}), [][]byte{[]byte(value)}
	}
	if len(columns) == 0 {
		return nil, errors.New("the schema has no column for a cell, beside the row key")
	}
	target, err := table.NewColumns(columns...)
	rows := newShape(names, o.Names.Ignored, foldName)
	rows.add = func(e *encoder, values []record.Value) (err error) {
		if o.TrimSpaces {
			trimValues(values)
		}
		if e.key, err = e.codec.EncodeKey(e.key[:0], s, values); err != nil {
			return err
		}
		e.row = bulkload.Row{Key: e.key, Timestamp: defaultTimestamp}
		if err = e.encodeColumns(s.Columns, values[len(s.Key):], o.SkipEmpty); err == nil && hasTimestamp {
			e.row.Timestamp, err = e.codec.Timestamp(&values[len(values)-1], e.dates)
		}
		if err != nil {
			return fmt.Errorf("row %s: %w", kv.Quote(e.key), err)
		}
		e.fields = append(e.fields, marker...)
		e.row.Values = e.fields
		return e.batch.AddRow(target, &e.row)
	}
	return rows, err
}

func (e *encoder) reset() { e.fields, e.bytes = e.fields[:0], slices.Grow(e.bytes[:0], 1) } // so that an empty value is not nil

func (e *encoder) encodeColumns(columns []schema.Field, values []record.Value, skipEmpty bool) (err error) {
	const bufferSize = 4 << 20
	e.reset()
	size := 0 // in earlier buffers
	for i := range columns {
		if len(e.bytes) > bufferSize { // the fields would keep each copy of a growing buffer alive
			if size += len(e.bytes); size > hfile.MaxCellSize {
				return fmt.Errorf("it has over %d bytes; the limit is %d", size, hfile.MaxCellSize)
			}
			e.bytes = make([]byte, 0, 2*bufferSize)
		}
		start, present := len(e.bytes), false
		if e.bytes, present, err = e.codec.Encode(e.bytes, &columns[i], &values[i]); err != nil {
			return err
		}
		if e.fields = append(e.fields, nil); present && (!skipEmpty || len(e.bytes) > start) {
			e.fields[i] = e.bytes[start:]
		}
	}
	return nil
}

// The places in the shape of a cell. The type and what follows it are optional.
const (
	cellValue = iota + record.CellTimestamp
	cellTimestamp
	cellType
	cellTags
)

// cellFieldNames are in the order of those places.
var cellFieldNames = func() (names []string) {
	fields := record.CellFields(true)
	for _, i := range []int{record.CellRow, record.CellFamily, record.CellQualifier, record.CellValue, record.CellTimestamp, record.CellType, record.CellTags} {
		names = append(names, fields[i].Name)
	}
	return names
}()

// cellShape takes what an export without a schema has written. The loader replaces the sequence id.
func cellShape(o *Options, used *usage) *shape {
	names, defaultTimestamp := cellFieldNames, o.getDefaultTimestamp()
	cells := newShape(names, append([]string{record.CellFields(true)[record.CellSequenceID].Name}, o.Names.Ignored...), foldName)
	cells.required = cellTimestamp
	cells.add = func(e *encoder, values []record.Value) (err error) {
		if o.TrimSpaces {
			trimValues(values)
		}
		c := &e.cell
		e.reset()
		for i, part := range [...]*[]byte{&c.Row, &c.Family, &c.Qualifier, &c.Value} {
			if *part, err = e.unescape(&values[i]); err != nil {
				return fmt.Errorf("in the %s, %w", names[i], err)
			}
		}
		c.Timestamp, c.Type = defaultTimestamp, kv.Put
		if v := &values[cellTimestamp]; v.Kind == record.Null {
			setOnce(&used.defaultTimestamp)
		} else if c.Timestamp, err = e.codec.Timestamp(v, e.dates); err != nil {
			return err
		}
		if v := &values[cellType]; v.Kind != record.Null && string(v.Bytes) != "Put" {
			if c.Type, err = kv.ParseType(string(v.AppendText(nil))); err != nil {
				return err
			}
		}
		if c.Tags, err = celltext.ParseTags(c.Tags[:0], e.text(&values[cellTags])); err != nil {
			return err
		}
		if c.Type != kv.Put {
			setOnce(&used.deleteMarker)
			return e.batch.AddCell(c)
		}
		setOnce(&used.put)
		if o.SkipEmpty && len(c.Value) == 0 {
			return nil
		}
		return e.batch.AddCell(c)
	}
	return cells
}

// text returns a value as text, or as the bytes that it is. A null is nil.
func (e *encoder) text(v *record.Value) []byte {
	switch {
	case v.Kind == record.Null:
		return nil
	case v.Kind >= record.Text && len(v.Bytes) > 0:
		return v.Bytes
	}
	start := len(e.bytes)
	e.bytes = v.AppendText(e.bytes)
	return e.bytes[start:]
}

func (e *encoder) unescape(v *record.Value) (_ []byte, err error) {
	if v.Kind != record.Literal {
		return e.text(v), nil
	}
	start := len(e.bytes)
	e.bytes, err = kv.AppendUnescaped(e.bytes, v.Bytes)
	return e.bytes[start:], err
}

// textShape stores values as text, just as if they had come in CSV with that header.
func (h *headers) textShape(header []string) (*shape, error) {
	m, err := h.mapping(header)
	rows := newShape(header, nil, h.options.Names.normal)
	rows.add = func(e *encoder, values []record.Value) error {
		e.reset()
		for i := range values {
			e.fields = append(e.fields, e.text(&values[i]))
		}
		if err := m.fill(e, e.fields); err != nil {
			return err
		}
		return e.batch.AddRow(m.columns, &e.row)
	}
	return rows, err
}
