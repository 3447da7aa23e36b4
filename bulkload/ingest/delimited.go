package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gohfile/go-hfile/internal/recordio/csv"
	"github.com/gohfile/go-hfile/kv"
)

// Ambiguities of CSV, each with the member of Options that settles it.
var (
	// ErrAmbiguousApostrophe needs Formulas.
	ErrAmbiguousApostrophe = errors.New("its apostrophe could be data, or an escape that keeps a spreadsheet from running it")
	// ErrStrayQuote needs Multiline, unless the record is malformed.
	ErrStrayQuote = errors.New("a stray quote seems to join several lines into one field")
)

// A fileLayout describes the records of one CSV or TSV file, without its partition fields.
type fileLayout struct {
	fieldCount int
	header     [][]byte // or nil
	headerLine string
	isIgnored  func(fieldIndex int) bool
}

// newFileLayout takes the number of all fields, partition fields included. header may be nil.
func newFileLayout(s *source, fieldCount int, header *csv.Record, isIgnored func(int) bool) fileLayout {
	l := fileLayout{fieldCount: fieldCount - len(s.partitions), isIgnored: isIgnored}
	if header != nil {
		l.headerLine = string(bytes.TrimRight(header.Text, "\r\n"))
		for _, field := range header.Fields {
			l.header = append(l.header, bytes.Clone(field))
		}
	}
	return l
}

// isHeader reports whether r has the fields of the header. It compares the field with the index first first.
func (l *fileLayout) isHeader(r *csv.Record, first int) bool {
	if len(r.Fields) < len(l.header) || first < len(l.header) && !bytes.Equal(r.Fields[first], l.header[first]) {
		return false
	}
	return slices.EqualFunc(r.Fields[:len(l.header)], l.header, bytes.Equal)
}

// isHeaderLine is isHeader byte for byte, since an export quotes a record that has the header's fields.
func (l *fileLayout) isHeaderLine(r *csv.Record) bool {
	return l.header != nil && len(r.Text) <= len(l.headerLine)+2 && string(bytes.TrimRight(r.Text, "\r\n")) == l.headerLine
}

// readHeader returns the names in a header.
func (s *source) readHeader(header *csv.Record, o *Options) (names []string, err error) {
	s.layout.fieldCount = len(header.Fields)
	if err := s.checkStrayQuote(header, nil, o); err != nil {
		return nil, err
	}
	for _, field := range header.Fields {
		if field, err = s.unescapeFormula(field, o); err != nil {
			return nil, err
		}
		names = append(names, string(field))
	}
	return names, nil
}

// getFormulas returns how the source holds formulas. Only CSV has escapes.
func (s *source) getFormulas(o *Options) Formulas {
	switch {
	case !s.Dialect.Quoted:
		return VerbatimFormulas
	case o.Formulas != UnknownFormulas || s.export == nil:
		return o.Formulas
	case s.export.VerbatimFormulas:
		return VerbatimFormulas
	}
	return EscapedFormulas
}

func (s *source) unescapeFormula(field []byte, o *Options) ([]byte, error) {
	if !csv.LooksEscaped(field) {
		return field, nil
	}
	switch s.getFormulas(o) {
	case EscapedFormulas:
		return field[1:], nil
	case VerbatimFormulas:
		return field, nil
	default:
		return nil, fmt.Errorf("the field %s: %w", kv.Quote(field), ErrAmbiguousApostrophe)
	}
}

// needsPreparing reports whether prepareFields could change or refuse a record of text.
func (s *source) needsPreparing(text []byte, o *Options) bool {
	if s.Format == JSONL {
		return false
	}
	return len(s.partitions) > 0 || o.Null != nil || s.getFormulas(o) != VerbatimFormulas && bytes.IndexByte(text, '\'') >= 0
}

// prepareFields makes the nulls of a record nil, removes the escapes of formulas, and appends the partition fields.
func (s *source) prepareFields(r *csv.Record, o *Options) (err error) {
	for i, field := range r.Fields {
		if o.TrimSpaces {
			field = trimSpaces(field)
		}
		switch {
		case o.Null != nil && s.Format == Delimited && bytes.Equal(field, o.Null) && !r.IsQuoted(i):
			r.Fields[i] = nil
		case len(field) > 0 && field[0] == '\'' && i < s.layout.fieldCount && !s.layout.isIgnored(i):
			if r.Fields[i], err = s.unescapeFormula(field, o); err != nil {
				return err
			}
		}
	}
	if len(s.partitions) == 0 {
		return nil
	}
	if count := len(r.Fields); count > s.layout.fieldCount || count < s.layout.fieldCount && !o.AllowShort {
		return fmt.Errorf("%w, besides %d from its partition directories", countError{count, s.layout.fieldCount, len(r.Fields[count-1]) == 0}, len(s.partitions))
	}
	for len(r.Fields) < s.layout.fieldCount {
		r.Fields = append(r.Fields, nil)
	}
	for _, p := range s.partitions {
		r.Fields = append(r.Fields, p.value)
	}
	return nil
}

// trimSpaces keeps nil, which is a null, apart from an empty field.
func trimSpaces(field []byte) []byte {
	if trimmed := bytes.Trim(field, " "); trimmed != nil || field == nil {
		return trimmed
	}
	return field[:0]
}

// checkStrayQuote refuses a record of several lines that may have swallowed good records. cause is the record's
// own error, if it has one.
func (s *source) checkStrayQuote(r *csv.Record, cause error, o *Options) error {
	if errors.Is(cause, csv.ErrUnclosedQuote) {
		return nil
	}
	var lineCount, recordCount int // recordCount is of the inner lines
	var firstFieldCount, fieldCount int
	for text := r.Text; len(text) > 0; {
		end := bytes.IndexAny(text, "\r\n")
		if end < 0 {
			end = len(text)
		}
		if end > 0 {
			if lineCount > 1 && fieldCount == s.layout.fieldCount { // that of the line before
				recordCount++
			}
			fieldCount = bytes.Count(text[:end], []byte{s.Dialect.Separator}) + 1
			firstFieldCount = cmp.Or(firstFieldCount, fieldCount)
			lineCount++
		}
		text = text[min(end+1, len(text)):]
	}
	if errors.Is(cause, csv.ErrAfterQuote) && lineCount > 1 {
		return fmt.Errorf("%w, over %d lines: %w", ErrStrayQuote, lineCount, cause)
	}
	if o.Multiline || s.export != nil || recordCount == 0 {
		return nil
	}
	// In a sound record, a line of prose may well have as many separators as a record, but hardly most lines.
	looksLikeRecords := 2*recordCount > lineCount-2 && firstFieldCount >= s.layout.fieldCount && s.layout.fieldCount > 1
	if looksLikeRecords || cause != nil {
		return fmt.Errorf("%w: of its %d lines, %d inner ones have the %d fields of a record", ErrStrayQuote, lineCount, recordCount, s.layout.fieldCount)
	}
	return nil
}
