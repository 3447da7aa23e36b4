// Package schema gives names and types to the parts of a row key and to columns, whose bytes are as
// HBase's Bytes class holds values, or as Apache Phoenix does.
//
// With a Schema, package export writes one typed record for each row, and package bulkload/ingest turns
// such records back into cells.
package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gohfile/go-hfile/internal/coding"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/kv"
)

// MaxFields is the limit on the key parts and columns of a schema.
const MaxFields = 16 << 10

// A Schema describes the rows of a table as records: the parts of the key, then the columns, then a
// timestamp if it has one.
type Schema struct {
	// Salt is the number of buckets of Phoenix's salt byte, which leads the key. UnknownSalt is a byte of any
	// other origin.
	Salt    int
	Key     []Field
	Columns []Field
	// Timestamp, unless it is empty, names a field for the highest timestamp of a row's cells.
	Timestamp string

	// Phoenix separates the parts of the key as Phoenix does, and knows the empty cell that it keeps in each row.
	Phoenix bool
	// QualifierBytes is Phoenix's COLUMN_ENCODED_BYTES: the size of a numbered qualifier, or 0 if they are names.
	QualifierBytes int

	// Strict makes an export fail on a column that is neither in Columns nor in Ignored. Without it, an export
	// reads only Columns.
	Strict  bool
	Ignored []Ignored
}

// Ignored names columns that a Strict schema leaves out on purpose.
type Ignored struct {
	Family, Qualifier string
	// WholeFamily stands for all of the family's columns that are not in Schema.Columns.
	WholeFamily bool
}

// UnknownSalt is the Schema.Salt for a byte that is passed over when reading, and cannot be written.
const UnknownSalt = -1

// Validate reports the first thing that is wrong with the schema.
func (s *Schema) Validate() error {
	switch {
	case len(s.Key) == 0:
		return errors.New(`the schema has no key; the simplest is the line "key row text"`)
	case len(s.Key)+len(s.Columns) > MaxFields || len(s.Ignored) > MaxFields:
		return errTooManyFields
	case s.Salt < UnknownSalt || s.Salt > 256 || s.QualifierBytes < 0 || s.QualifierBytes > 4:
		return errors.New("a salt has from 1 to 256 buckets, and a numbered qualifier from 1 to 4 bytes")
	}
	names := map[string]bool{}
	fields := slices.Concat(s.Key, s.Columns)
	if s.Timestamp != "" {
		long, _ := ParseType("long")
		fields = append(fields, Field{Name: s.Timestamp, Type: long})
	}
	for _, f := range fields {
		folded := strings.ToLower(f.Name) // as most query engines see it
		if names[folded] || f.Name == "" || !utf8.ValidString(f.Name) || f.Type == (Type{}) {
			return fmt.Errorf("the field %+q needs a type, and a name in UTF-8 that no other has in any letter case", f.Name)
		}
		names[folded] = true
	}
	for i := range s.Key {
		if err := s.checkKeyPart(&s.Key[i], i == len(s.Key)-1); err != nil {
			return fmt.Errorf("%v %w", &s.Key[i], err)
		}
	}
	places := map[[2]string]bool{}
	for i, f := range s.Columns {
		place := [2]string{f.Family, f.Qualifier}
		if places[place] || f.Family == "" || f.Until != nil {
			return fmt.Errorf("%v needs a family and qualifier of its own, and takes no separator", &s.Columns[i])
		}
		places[place] = true
	}
	for _, ignored := range s.Ignored {
		if !ignored.WholeFamily && places[[2]string{ignored.Family, ignored.Qualifier}] {
			return fmt.Errorf("the column %s is both mapped and ignored", kv.Quote([]byte(ignored.Family+":"+ignored.Qualifier)))
		}
	}
	return nil
}

var errTooManyFields = fmt.Errorf("the schema has more than the limit of %d fields", MaxFields)

func (s *Schema) checkKeyPart(f *Field, last bool) error {
	t := (*coding.Type)(&f.Type)
	switch varies := t.Width() == 0; {
	case f.Family != "":
		return errors.New("is in the key, and so has no family")
	case s.Phoenix && (f.Until != nil || !t.Phoenix()):
		return errors.New("needs one of the phoenix_ types, and gets its separator from Phoenix")
	case s.Phoenix && varies && t.Kind() == record.Binary && (!last || f.Descending):
		return errors.New("is a VARBINARY, which Phoenix allows only last and ascending")
	case !s.Phoenix && varies && !last && len(f.Until) == 0:
		return errors.New("has no fixed width, so it needs a separator, such as until=|, or a width, such as text(8)")
	}
	return nil
}
