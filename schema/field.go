package schema

import (
	"fmt"

	"github.com/gohfile/go-hfile/internal/coding"
	"github.com/gohfile/go-hfile/internal/enum"
	"github.com/gohfile/go-hfile/kv"
)

// A Field is a part of the row key, or a column.
type Field struct {
	Name string
	Type Type
	// Family and Qualifier locate a column. A part of the key has no family.
	Family, Qualifier string
	// Descending inverts the bytes, so that they sort the other way.
	Descending bool
	// Until is the separator after a part of the key. One of varying width needs it, unless it is the last.
	Until []byte
	Dates Dates
}

// String names the field in messages.
func (f *Field) String() string {
	if f.Family == "" {
		return fmt.Sprintf("key part %+q", f.Name)
	}
	return fmt.Sprintf("column %+q (%s:%s)", f.Name, kv.Escape([]byte(f.Family)), kv.Escape([]byte(f.Qualifier)))
}

// A Type is a way to hold values as bytes.
type Type coding.Type

// ParseType reads a type's name, such as long or decimal(10,2), in any letter case.
func ParseType(text string) (Type, error) {
	t, err := coding.Parse(text)
	return Type(t), err
}

// String returns the name that ParseType reads.
func (t Type) String() string { return (*coding.Type)(&t).String() }

// Dates settles the spellings of a time that do not explain themselves.
type Dates uint8

// The ways to read them.
const (
	UnambiguousDates Dates = iota
	DayFirst               // 01/02/2024 is in February
	MonthFirst             // 01/02/2024 is in January
	Milliseconds           // a whole number counts them since 1970
	Seconds
	YearFirst // 20240131 is a date, also as a cell's timestamp
)

var datesNames = enum.Names[Dates]{Kind: "dates option", List: []string{"auto", "dmy", "mdy", "ms", "s", "ymd"}}

// ParseDates reads dmy, mdy, ymd, ms or s, in any letter case.
func ParseDates(name string) (Dates, error) { return datesNames.Parse(name) }

// A ValueError is a value that does not fit its type.
type ValueError struct {
	Field *Field
	Value []byte // as it is stored, or as the input has it
	Err   error
}

func (e *ValueError) Error() string {
	return fmt.Sprintf("%v: %s does not fit the type %v: %v", e.Field, kv.Quote(e.Value), e.Field.Type, e.Err)
}

// Unwrap returns the cause.
func (e *ValueError) Unwrap() error { return e.Err }
