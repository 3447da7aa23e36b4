package ingest

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/recordio/csv"
)

// sampleRecords is how far into an input a header is looked for.
const sampleRecords = 20

// findRecord returns the number of lines before the first record in text that matches.
func findRecord(text []byte, d csv.Dialect, matches func(names []string) bool) (lines int64, found bool) {
	var s csv.Scanner
	s.Reset(d, text)
	for range sampleRecords {
		r := s.Next()
		if r == nil {
			break
		}
		if !isEmpty(r) && matches(new(Names).normalize(r.Fields)) {
			return r.Line, true
		}
	}
	return 0, false
}

// namesColumns reports whether a record has the names of the columns for its values.
func namesColumns(names []string, fields []Field) bool {
	values := places(fields, Value)
	return len(names) == len(fields) && len(values) > 0 && !slices.ContainsFunc(values, func(i int) bool {
		return names[i] == "" || !fields[i].hasName(names[i])
	})
}

// couldStart reports whether a record could be the first that the options expect.
func (o *Options) couldStart(names []string) bool {
	if len(o.Fields) > 0 {
		return len(names) == len(o.Fields)
	}
	key := "row"
	if o.Schema != nil {
		key = o.Schema.Key[0].Name
	} else if len(o.Names.RowKey) > 0 {
		key = o.Names.RowKey[0]
	}
	return len(names) > 1 && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
}

// diagnose looks for the options under which text, which follows that many lines, would start well.
func (o *Options) diagnose(text []byte, before int64, d csv.Dialect) (fix Fix) {
	for _, separator := range []byte{d.Separator, ',', ';', '\t', '|'} {
		if lines, found := findRecord(text, csv.Dialect{Separator: separator, Quoted: true}, o.couldStart); found {
			if separator != d.Separator {
				fix.Separator = separator
			}
			if lines > 0 {
				fix.SkipLines = before + lines
			}
			break
		}
	}
	return fix
}

// suspect describes what is odd about the first record of text, though it can be imported.
func (o *Options) suspect(text []byte, d csv.Dialect) *LineError {
	var s csv.Scanner
	s.Reset(d, text)
	r := s.Next()
	switch readable := r != nil && r.Err == nil; {
	case !readable || o.ImportTsv:
	case !d.Quoted && slices.ContainsFunc(r.Fields, inQuotes):
		return &LineError{Err: errors.New("a field is in quotes, which TSV keeps as data"), Fix: Fix{Quoted: true}}
	case !o.TrimSpaces && len(r.Fields) > 1 && !slices.ContainsFunc(r.Fields[1:], func(f []byte) bool { return !bytes.HasPrefix(f, []byte(" ")) }):
		return &LineError{Err: errors.New("a space follows each separator, and is kept as data"), Fix: Fix{TrimSpaces: true}}
	}
	return nil
}

func inQuotes(field []byte) bool {
	return len(field) > 1 && field[0] == '"' && field[len(field)-1] == '"'
}
