package ingest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/csv"
	"github.com/gohfile/go-hfile/kv"
)

// A mapping turns the records of one input into rows.
type mapping struct {
	options    *Options
	columns    *bulkload.Columns
	fields     []Field
	keyLengths *keyLengths

	key, unnamed   []int
	timestamp, ttl []int // at most one each
	least, most    int   // fields
}

func (h *headers) newMapping(fields []Field) (_ *mapping, err error) {
	o := h.options
	m := &mapping{
		options: o, fields: fields, keyLengths: &h.keyLengths, most: len(fields), key: places(fields, RowKey), unnamed: places(fields, unnamed),
		timestamp: places(fields, Timestamp), ttl: places(fields, TTL),
	}
	if len(fields) >= csv.MaxFields {
		return nil, fmt.Errorf("there are more columns than the limit of %d", csv.MaxFields-1)
	}
	columns := make([]bulkload.Column, len(fields))
	for i, f := range fields {
		if f.Role == Value {
			columns[i] = f.Column
		}
		if optional := f.Role == Value || f.Role == Ignored; f.Role != unnamed && (!optional || !o.AllowShort && !o.ImportTsv) {
			m.least = i + 1
		}
	}
	if o.ImportTsv {
		m.least = max(m.least, 2)
	}
	m.columns, err = h.table.NewColumns(columns...)
	return m, err
}

func (m *mapping) isIgnored(fieldIndex int) bool { return m.fields[fieldIndex].Role == Ignored }

// A countError is a record with too few or too many fields.
type countError struct {
	got, want int
	endsEmpty bool
}

func (e countError) Error() string {
	if e.got == e.want+1 && e.endsEmpty {
		return fmt.Sprintf("the line ends in a separator, and so has %d fields, but should have %d", e.got, e.want)
	}
	if e.got == 1 {
		return fmt.Sprintf("the line has no separator, but should have %d fields", e.want)
	}
	return fmt.Sprintf("the line has %d fields, but should have %d", e.got, e.want)
}

var (
	errNegativeTimestamp = errors.New("the timestamp is negative")
	errRepeatedHeader    = errors.New("the line repeats the header")
)

func unnamedError(place int, field []byte) error {
	return fmt.Errorf("field %d holds %s, but has no name in the header", place+1, kv.Quote(field))
}

// isEmpty reports whether a record is an empty line, or an empty row of a spreadsheet.
func isEmpty(r *csv.Record) bool {
	for _, field := range r.Fields {
		if len(field) > 0 && (field[0] > ' ' || len(bytes.Trim(field, " \t")) > 0) {
			return false
		}
	}
	return r.Err == nil
}

func (m *mapping) addLine(c *chunk, r *csv.Record) error {
	if err := m.fill(&c.encoder, r.Fields); err != nil {
		return err
	}
	return c.batch.AddRow(m.columns, &c.row)
}

// fill makes e.row of a record, in which a nil field is a null.
func (m *mapping) fill(e *encoder, fields [][]byte) (err error) {
	o, row := m.options, &e.row
	if len(fields) < m.least || len(fields) > m.most {
		return countError{len(fields), m.most, len(fields[len(fields)-1]) == 0}
	}
	for i := 0; o.TrimSpaces && i < len(fields); i++ {
		fields[i] = trimSpaces(fields[i])
	}
	row.Key = fields[m.key[0]]
	if len(m.key) > 1 {
		if e.key, err = m.appendKey(e.key[:0], fields); err != nil {
			return err
		}
		row.Key = e.key
	}
	for _, i := range m.unnamed {
		if i < len(fields) && len(fields[i]) > 0 {
			return unnamedError(i, fields[i])
		}
	}
	row.Timestamp, row.TTL, row.Values = o.getDefaultTimestamp(), 0, fields
	if m.timestamp != nil {
		row.Timestamp, err = m.parseTimestamp(e, fields[m.timestamp[0]])
	}
	if m.ttl != nil && err == nil {
		row.TTL, err = m.parseTTL(fields[m.ttl[0]])
	}
	if o.SkipEmpty {
		for i := range fields {
			if len(fields[i]) == 0 {
				fields[i] = nil
			}
		}
	}
	return err
}

func (m *mapping) parseTimestamp(e *encoder, field []byte) (millis int64, err error) {
	if m.options.ImportTsv {
		if millis, err = strconv.ParseInt(string(field), 10, 64); err != nil {
			return 0, fmt.Errorf("the timestamp %s is not a whole number of milliseconds", kv.Quote(field))
		}
	} else if millis, err = e.codec.Timestamp(&record.Value{Kind: record.Text, Bytes: field}, e.dates); err != nil {
		return 0, err
	}
	if millis < 0 {
		return 0, fmt.Errorf("%w: %s", errNegativeTimestamp, kv.Quote(field))
	}
	return millis, nil
}

func (m *mapping) parseTTL(field []byte) (int64, error) {
	if m.options.ImportTsv {
		if len(field) != 8 {
			return 0, fmt.Errorf("the TTL has %d bytes, but ImportTsv takes 8 raw ones", len(field))
		}
		return int64(binary.BigEndian.Uint64(field)), nil
	}
	if len(field) == 0 {
		return 0, nil
	}
	ttl, err := strconv.ParseUint(string(field), 10, 62) // HBase adds it to the timestamp
	if err != nil {
		return 0, fmt.Errorf("the TTL %s is not a whole number of milliseconds", kv.Quote(field))
	}
	return int64(ttl), nil
}
