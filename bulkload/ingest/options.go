// Package ingest parses TSV, CSV, cells text, JSON Lines, Arrow and Parquet on all cores into the rows of a
// bulkload.Table. Rows are added in input order, so that among duplicates the last one wins.
package ingest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/internal/recordio/csv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
)

// A Role says what a field of a record is for.
type Role uint8

// The roles.
const (
	Value     Role = iota // a cell
	RowKey                // the row key, or a part of it
	Timestamp             // of the record's cells: milliseconds since 1970, or a date and time
	TTL                   // of the record's cells, in milliseconds; empty or 0 for none
	Ignored
	Attributes // ImportTsv's HBASE_ATTRIBUTES_KEY, which must be there but is not used
	unnamed    // has no name in the header, and so must be empty
)

// A Field describes one position in a record.
type Field struct {
	Role   Role
	Column bulkload.Column // of a Value
}

// Names picks fields by their names in a header. All others are cells.
type Names struct {
	RowKey         []string
	Timestamp, TTL string
	Ignored        []string
	// Family is that of all cells. If it is empty, their names must be FAMILY:QUALIFIER.
	Family string
	// LowerCase turns the header to lower case, and these names too, apart from Family.
	LowerCase bool
}

// A Header says what the first record of each input is.
type Header uint8

// The kinds of first record.
const (
	// CheckHeader takes it for data, but fails if it repeats the names of the columns.
	CheckHeader Header = iota
	HasHeader
	NoHeader
)

// Formulas says how CSV holds text that a spreadsheet would run as a formula.
type Formulas uint8

// The ways to hold such text.
const (
	// UnknownFormulas refuses an apostrophe before the start of a formula, except in the parts of an export,
	// whose state says what it means.
	UnknownFormulas Formulas = iota
	// EscapedFormulas have an apostrophe in front, which is dropped.
	EscapedFormulas
	// VerbatimFormulas have no escape, so that every apostrophe is data.
	VerbatimFormulas
)

// Options says how records become rows. Values are stored as text with Fields or Names.RowKey, and in
// their types with a Schema. With none of the three, each record is one cell, as package export writes it.
//
// An option that can have no effect on the inputs, and a name that matches none of their fields, are errors.
type Options struct {
	// Fields describes the records by position, with any partition fields last.
	Fields []Field
	Names  Names
	// Schema finds its fields by name, in any letter case. Any other field is an error, unless it is in
	// Names.Ignored or IgnoreOtherFields is set.
	Schema            *schema.Schema
	IgnoreOtherFields bool

	// Format is one of FormatNames. It replaces the Format and Dialect of every Input, and turns detection off.
	Format string
	// Separator, unless it is nil, is the one byte between the fields of CSV and TSV. Without a Format, a comma
	// or a semicolon implies quoting.
	Separator []byte
	// Header says whether CSV and TSV start with the fields' names. Without a header, the fields are those of
	// Fields, of the Schema, or of an exported cell, in that order.
	Header Header
	// SkipLines is the number of lines, such as a title, to pass over at the start of each input.
	SkipLines int64
	// Null, unless it is nil, is the unquoted text of a null in CSV and TSV, such as Hive's \N.
	Null     []byte
	Formulas Formulas
	// Multiline accepts quoted fields whose lines look like records. Otherwise they are taken for the work of a
	// stray quote, and stop the import.
	Multiline bool

	// KeySeparator joins the parts of a row key; nil means "|". It may not occur in any but the last. If it is
	// empty, only one part may vary in length.
	KeySeparator []byte
	// Timestamp is that of records without one. Both 0 and kv.LatestTimestamp mean the job's time; to store 0,
	// set ZeroTimestamp.
	Timestamp     int64
	ZeroTimestamp bool
	// Dates settles ambiguous timestamps, and the times of a Schema's fields that have no setting of their own.
	Dates schema.Dates
	// SkipEmpty makes no cell of an empty field. AllowShort makes none of fields missing at the end of
	// a record, which is otherwise a bad line.
	SkipEmpty, AllowShort bool
	// TrimSpaces drops the spaces around each field.
	TrimSpaces bool

	// ImportTsv parses as that tool does: short records are allowed, but one without a separator is bad,
	// even if it is empty; a timestamp can only be a number, and a negative one cannot be skipped; and a
	// TTL is 8 big-endian bytes.
	ImportTsv bool

	// BadLine, if it is set, is given the bad lines in input order, which are then left out. Otherwise the
	// first one ends the import.
	BadLine func(*LineError) error
	// Warn, if it is set, is told of an input whose first record suggests other options.
	Warn func(*LineError)
	// Notify is told of files that were skipped.
	Notify scan.NotifyFunc
	// Progress, if it is set, is called every few hundred kilobytes.
	Progress func(Stats)
	// Threads limits the cores that parse; 0 means all.
	Threads int
}

// ParseFields reads a list as in importtsv.columns, such as "HBASE_ROW_KEY,f:a,f:b". Beyond that, "-"
// is a field to ignore, and the row key may have several parts.
func ParseFields(spec string) (fields []Field, _ error) {
	roles := map[string]Role{
		"HBASE_ROW_KEY": RowKey, "HBASE_TS_KEY": Timestamp, "HBASE_CELL_TTL": TTL, "HBASE_ATTRIBUTES_KEY": Attributes, "-": Ignored,
	}
	for entry := range strings.SplitSeq(spec, ",") {
		entry = strings.TrimSpace(entry)
		family, qualifier, _ := strings.Cut(entry, ":")
		if role, special := roles[entry]; special {
			fields = append(fields, Field{Role: role})
		} else if entry == "HBASE_CELL_VISIBILITY" {
			return nil, errors.New("HBASE_CELL_VISIBILITY cannot be imported, since only the cluster can encode its labels")
		} else if family == "" {
			return nil, fmt.Errorf("the column %q has no family", entry)
		} else if strings.HasPrefix(strings.ToUpper(entry), "HBASE_") && family == entry {
			return nil, fmt.Errorf("unknown column %q: want HBASE_ROW_KEY, HBASE_TS_KEY, HBASE_CELL_TTL or FAMILY:QUALIFIER", entry)
		} else {
			fields = append(fields, Field{Column: bulkload.Column{Family: family, Qualifier: qualifier}})
		}
	}
	return fields, checkFields(fields)
}

// places returns the positions of the fields with a role.
func places(fields []Field, role Role) (found []int) {
	for i, f := range fields {
		if f.Role == role {
			found = append(found, i)
		}
	}
	return found
}

func checkFields(fields []Field) error {
	switch {
	case len(places(fields, RowKey)) == 0:
		return errors.New("no column is HBASE_ROW_KEY")
	case len(places(fields, Value)) == 0:
		return errors.New("there is no column for a cell, beside the row key")
	case len(places(fields, Timestamp)) > 1 || len(places(fields, TTL)) > 1 || len(places(fields, Attributes)) > 1:
		return errors.New("only one column each can be the timestamp, the TTL and the attributes")
	}
	return nil
}

// A LineError is a bad line, or another fault at a place in an input.
type LineError struct {
	Input string
	Line  int64
	// Columnar is set for Arrow and Parquet, where Line counts records, and Text is in JSON.
	Columnar bool
	// Text is the whole record with its line ending, if there is one. It is on loan to Options.BadLine.
	Text []byte
	Err  error
	Fix  Fix
	// Fatal marks a bad line that Options.BadLine cannot skip.
	Fatal bool
}

func (e *LineError) Error() string {
	if e.Columnar {
		return fmt.Sprintf("%s: record %d: %v", e.Input, e.Line, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.Input, e.Line, e.Err)
}

func (e *LineError) Unwrap() error { return e.Err }

// A Fix holds the changes to the options that would probably avoid an error.
type Fix struct {
	Separator                                         byte
	SkipLines                                         int64
	Quoted, Header, LowerCase, AllowShort, TrimSpaces bool
}

// Stats counts what has been read.
type Stats struct {
	// Bytes are counted as they are stored, before decompression.
	Bytes, Records, BadLines int64
}

// A Dialect says how the fields of CSV or TSV are set apart.
type Dialect struct {
	Separator byte
	// Quoted lets a field be in double quotes, within which separators and line breaks are data and a
	// quote is doubled, as in RFC 4180.
	Quoted bool
}

func (in *Input) dialect() csv.Dialect { return csv.Dialect(in.Dialect) }
