// Package export writes the result of a scan as CSV, JSON Lines, Arrow, Parquet or cells text: to one
// file, or to a folder of parts.
//
// Without a schema there is one record for each cell. With one there is one for each row.
package export

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/enum"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/table"
)

// Format is a format of output.
type Format uint8

// The formats.
const (
	Cells Format = iota
	JSONL
	CSV
	Arrow // an IPC stream
	Parquet
)

var formatNames = enum.Names[Format]{Kind: "format", List: []string{"cells", "jsonl", "csv", "arrow", "parquet"}}

var formats = [...]struct {
	extensions []string
	splitSize  int64 // uncompressed; a split's output waits in memory for its turn
}{
	Cells:   {extensions: []string{".cells", ".tsv", ".txt"}},
	JSONL:   {[]string{".jsonl", ".ndjson", ".json"}, 2 << 20},
	CSV:     {[]string{".csv"}, 2 << 20},
	Arrow:   {[]string{".arrow", ".arrows"}, 2 << 20},
	Parquet: {[]string{".parquet", ".parq", ".pq"}, 12 << 20}, // each becomes a row group
}

// String returns the name that ParseFormat reads.
func (f Format) String() string { return formatNames.String(f) }

// ParseFormat returns the format of that name, in any letter case.
func ParseFormat(name string) (Format, error) { return formatNames.Parse(name) }

// FormatOf returns the format that the extension of path stands for, or Cells if it has none. An extension of
// digits, as in a date, is none. Any other is an error.
func FormatOf(path string) (Format, error) {
	extension := strings.ToLower(filepath.Ext(path))
	if strings.Trim(extension, ".0123456789") == "" {
		return Cells, nil
	}
	for f := range formats {
		if slices.Contains(formats[f].extensions, extension) {
			return Format(f), nil
		}
	}
	return Cells, fmt.Errorf("cannot write a %s file; the formats are cells, jsonl, csv, arrow and parquet", kv.Escape([]byte(extension)))
}

// Options says what to write. The zero value is cells text.
type Options struct {
	Format Format
	// Schema asks for one record a row. A scan that Prepare has returned reads only the columns that it needs.
	Schema *schema.Schema
	// Meta adds the sequence id and the tags to the record of a cell.
	Meta bool
	// Select, unless it is empty, names the fields to write, in this order and all as nullable. The records
	// are the same ones, but values that are left out are not decoded.
	Select []string
	// Microseconds gives all times that unit, which is the only one in Spark.
	Microseconds bool
	// VerbatimFormulas writes CSV without escaping the text that a spreadsheet would run as a formula.
	VerbatimFormulas bool
	// BadValue, if it is set, lets a value that does not fit its type become null, and is told why. It may
	// be called from several goroutines at once. A row key that does not fit is always an error.
	BadValue func(error)
	// Notify is told what a successful export left out or changed. The default is that of the table's Root.
	Notify scan.NotifyFunc

	report *report
}

// Validate reports options that do not go together.
func (o *Options) Validate() error {
	switch {
	case !formatNames.Valid(o.Format):
		return fmt.Errorf("unknown %v", o.Format)
	case o.Format == Cells && (o.Schema != nil || len(o.Select) > 0):
		return errors.New("cells text has no types; a schema needs jsonl, csv, arrow or parquet")
	case o.VerbatimFormulas && o.Format != CSV:
		return fmt.Errorf("only CSV escapes formulas, but the format is %v", o.Format)
	case o.Schema == nil:
		return o.checkSelection()
	case o.Meta:
		return errors.New("sequence ids and tags belong to cells, so they cannot be had with a schema")
	}
	return cmp.Or(o.Schema.Validate(), o.checkSelection())
}

// Prepare narrows a scan to what the options need, or says why they cannot show its result.
func (o *Options) Prepare(s scan.Scan) (scan.Scan, error) {
	if err := o.Validate(); err != nil || o.Schema == nil {
		return s, err
	}
	if s.Raw || s.Versions > 1 {
		return s, errors.New("a record for each row has no room for delete markers or for several versions; leave out the schema")
	}
	wanted := map[string][][]byte{}
	for _, c := range readColumns(o.Schema) {
		qualifiers, hasFamily := s.Columns[c.family]
		if c.field != nil && len(s.Columns) > 0 &&
			(!hasFamily || len(qualifiers) > 0 && !slices.ContainsFunc(qualifiers, func(q []byte) bool { return string(q) == c.qualifier })) {
			return s, fmt.Errorf("the schema has the %v, which the scan's columns leave out", c.field)
		}
		wanted[c.family] = append(wanted[c.family], []byte(c.qualifier))
	}
	switch {
	case len(o.Schema.Columns) == 0: // any cell shows that a row exists
	case s.Filter == nil && !o.Schema.Strict:
		s.Columns = wanted
	default: // a filter and a strict schema must see other columns too
		s.Columns = maps.Clone(s.Columns)
		for family, qualifiers := range wanted {
			if len(s.Columns[family]) > 0 { // Phoenix's own cells may be missing
				s.Columns[family] = slices.Concat(s.Columns[family], qualifiers)
			}
		}
	}
	return s, nil
}

// PrepareFor is Prepare for a scan of t. It also refuses a schema with a family that t lacks, and leaves out the
// families that a strict schema ignores.
func (o *Options) PrepareFor(t *table.Table, s scan.Scan) (scan.Scan, error) {
	s, err := o.Prepare(s)
	if err != nil || o.Schema == nil {
		return s, err
	}
	for i := range o.Schema.Columns {
		if _, err := t.FamilyIndex(o.Schema.Columns[i].Family); err != nil {
			return s, fmt.Errorf("%v: %w", &o.Schema.Columns[i], err)
		}
	}
	for _, ignored := range o.Schema.Ignored {
		if _, err := t.FamilyIndex(ignored.Family); err != nil {
			return s, fmt.Errorf("the schema's ignore line: %w", err)
		}
	}
	if o.Schema.Strict && len(o.Schema.Columns) > 0 && len(s.Columns) == 0 && s.Filter == nil {
		s.Columns = selectStrictColumns(t, o.Schema)
	}
	return s, nil
}

// selectStrictColumns returns all of each family, but only the mapped columns of one whose others are ignored.
func selectStrictColumns(t *table.Table, s *schema.Schema) map[string][][]byte {
	columns, ignored := map[string][][]byte{}, newIgnoredSet(s)
	for _, family := range t.Families {
		if !ignored.families[family.Name] {
			columns[family.Name] = nil
		}
	}
	for _, c := range readColumns(s) {
		if ignored.families[c.family] {
			columns[c.family] = append(columns[c.family], []byte(c.qualifier))
		}
	}
	return columns
}
