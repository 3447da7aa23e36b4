package typed

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gohfile/go-hfile/internal/coding"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
)

// maxProposed is the most columns of a proposal. A table with more keeps data in its qualifiers.
const maxProposed = 1000

// A Sample looks at cells, and proposes a schema that fits them all. It is a scan.Visitor. The zero Sample
// is ready to use.
type Sample struct {
	rows    int64
	key     evidence
	columns map[[2]string]*evidence
	leftOut bool
}

// A guess is a type, and a test of whether some bytes look like it.
type guess struct {
	name      string
	inPhoenix bool
	fits      func(b []byte) bool
}

// Eight bytes could be anything, so a number must be of a size that people use.
func usualInteger(width int, c coding.Way) func([]byte) bool {
	return func(b []byte) bool {
		return len(b) == width && (width == 2 || max(signed(b, c), ^signed(b, c)) < 1<<(8*width-6))
	}
}

func usualFloat(width int, c coding.Way) func([]byte) bool {
	return func(b []byte) bool {
		if len(b) != width {
			return false
		}
		v := decodeFloat(b, c)
		return v.Float() == 0 || math.Abs(v.Float()) > 1e-12 && math.Abs(v.Float()) < 1e15
	}
}

func isText(b []byte) bool {
	return utf8.Valid(b) && !bytes.ContainsFunc(b, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
}

func decodes(typeName string) func([]byte) bool {
	t, _ := coding.Parse(typeName)
	return func(b []byte) bool {
		if len(b) == 0 || t.Width() != 0 && len(b) != t.Width() {
			return false
		}
		v, err := new(Codec).decodeNumber(&t, b)
		return err == nil && len(v.Bytes) < 45
	}
}

func anything([]byte) bool { return true }

// guesses are in order of preference.
var guesses = []guess{
	{"text", false, isText},
	{"boolean", false, func(b []byte) bool { return string(b) == "\x00" || string(b) == "\xFF" }},
	{"long", false, usualInteger(8, coding.Plain)}, {"double", false, usualFloat(8, coding.Plain)},
	{"int", false, usualInteger(4, coding.Plain)}, {"float", false, usualFloat(4, coding.Plain)}, {"short", false, usualInteger(2, coding.Plain)},
	{"decimal", false, decodes("decimal")}, {"binary", false, anything},

	{"phoenix_varchar", true, isText}, {"phoenix_boolean", true, decodes("phoenix_boolean")},
	{"phoenix_bigint", true, usualInteger(8, coding.Ordered)}, {"phoenix_double", true, usualFloat(8, coding.Ordered)},
	{"phoenix_unsigned_long", true, usualInteger(8, coding.Plain)}, {"phoenix_timestamp", true, decodes("phoenix_timestamp")},
	{"phoenix_integer", true, usualInteger(4, coding.Ordered)}, {"phoenix_float", true, usualFloat(4, coding.Ordered)},
	{"phoenix_decimal", true, decodes("phoenix_decimal")}, {"phoenix_smallint", true, usualInteger(2, coding.Ordered)},
	{"phoenix_varbinary", true, anything},
}

type evidence struct {
	count   int64
	refuted uint32 // a bit for each guess
	example []byte
}

func (e *evidence) add(b []byte) {
	if e.count++; len(e.example) == 0 {
		e.example = bytes.Clone(b[:min(len(b), 24)])
	}
	for i, g := range guesses {
		if e.refuted&(1<<i) == 0 && (len(b) > 0 || !g.inPhoenix) && !g.fits(b) {
			e.refuted |= 1 << i
		}
	}
}

func (e *evidence) best(inPhoenix bool) string {
	for i, g := range guesses {
		if e.refuted&(1<<i) == 0 && g.inPhoenix == inPhoenix {
			return g.name
		}
	}
	return "binary"
}

// Cells takes cells of the current row.
func (s *Sample) Cells(cells []kv.Cell) error {
	if s.columns == nil {
		s.columns = map[[2]string]*evidence{}
	}
	for i := range cells {
		place := [2]string{string(cells[i].Family), string(cells[i].Qualifier)}
		if s.columns[place] == nil {
			if s.leftOut = s.leftOut || len(s.columns) == maxProposed; s.leftOut {
				continue
			}
			s.columns[place] = new(evidence)
		}
		s.columns[place].add(cells[i].Value)
	}
	return nil
}

// EndRow takes the key of the current row.
func (s *Sample) EndRow(row []byte) error {
	s.rows++
	s.key.add(row)
	return nil
}

// HasColumn reports whether the sample has a cell of that column.
func (s *Sample) HasColumn(family, qualifier []byte) bool {
	return s.columns[[2]string{string(family), string(qualifier)}] != nil
}

// RowCount returns the number of rows so far.
func (s *Sample) RowCount() int64 { return s.rows }

// findPhoenix looks for Phoenix's empty cell, takes it out of places, and puts its family first.
func (s *Sample) findPhoenix(places [][2]string) (_ [][2]string, found *schema.Schema) {
	for _, candidate := range []*schema.Schema{{Phoenix: true}, {Phoenix: true, QualifierBytes: 2}} {
		_, qualifier, value := EmptyCell(candidate)
		i := slices.IndexFunc(places, func(p [2]string) bool {
			return p[1] == qualifier && (string(s.columns[p].example) == value || len(s.columns[p].example) == 0)
		})
		if i < 0 {
			continue
		}
		family := places[i][0]
		places = slices.Delete(places, i, i+1)
		inFamily := slices.DeleteFunc(slices.Clone(places), func(p [2]string) bool { return p[0] != family })
		places = append(inFamily, slices.DeleteFunc(places, func(p [2]string) bool { return p[0] == family })...)
		if candidate.QualifierBytes > 0 && len(places) > 0 {
			candidate.QualifierBytes = min(max(len(places[0][1]), 1), 4)
		}
		return places, candidate
	}
	return places, nil
}

// Propose returns a strict schema file for the cells so far, with comments for whoever edits it. It ignores the
// other columns of ignoredFamilies.
func (s *Sample) Propose(ignoredFamilies ...string) (string, error) {
	places := slices.SortedFunc(maps.Keys(s.columns), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	places, phoenix := s.findPhoenix(places)
	var text strings.Builder
	fmt.Fprintf(&text, "# Proposed from %d rows. The types are guesses from the bytes: check them.\n", s.rows)
	if s.leftOut {
		fmt.Fprintf(&text, "# Only the first %d columns are here. For so many, export cells, without a schema.\n", maxProposed)
	}
	keyType := s.key.best(phoenix != nil)
	if phoenix != nil {
		fmt.Fprintf(&text, "# Take the names, the key's parts and any salt from the table's CREATE TABLE.\nphoenix %d\n", phoenix.QualifierBytes)
	}
	fmt.Fprintf(&text, "key row %s  # such as %s\n", keyType, kv.Quote(s.key.example))
	taken := map[string]bool{"row": true}
	for _, place := range places {
		e, qualifier := s.columns[place], escapeWord(place[1])
		name := plainName(place[1])
		if phoenix != nil && phoenix.QualifierBytes > 0 {
			if place[1] == PackedQualifier && (phoenix.QualifierBytes > 1 || len(places) == 1 || places[0][1] == PackedQualifier) {
				return "", ErrPacked
			}
			if number, ok := coding.QualifierNumber(place[1], phoenix.QualifierBytes); ok {
				name, qualifier = fmt.Sprint("c", number), fmt.Sprint("#", number)
			}
		}
		fmt.Fprintf(&text, "column %s %s:%s %s  # in %d rows, such as %s\n",
			uniqueName(taken, name, place[0]), escapeWord(place[0]), qualifier, e.best(phoenix != nil), e.count, kv.Quote(e.example))
	}
	text.WriteString("strict  # an export fails on any other column, unless a line \"ignore FAMILY:QUALIFIER\" names it\n")
	for _, family := range ignoredFamilies {
		fmt.Fprintf(&text, "ignore %s  # its columns that were not selected\n", escapeWord(family))
	}
	return text.String(), nil
}

var unusualInName = regexp.MustCompile(`[^\pL\pN_]+`)

func plainName(text string) string {
	return cmp.Or(strings.Trim(unusualInName.ReplaceAllString(text, "_"), "_"), "value")
}

func uniqueName(taken map[string]bool, name, family string) string {
	candidate := name
	for n := 1; taken[strings.ToLower(candidate)]; n++ {
		if candidate = plainName(family) + "_" + name; n > 1 {
			candidate += fmt.Sprint("_", n)
		}
	}
	taken[strings.ToLower(candidate)] = true
	return candidate
}

var wordEscapes = strings.NewReplacer(" ", `\x20`, "#", `\x23`, ":", `\x3A`, ",", `\x2C`)

func escapeWord(text string) string { return wordEscapes.Replace(kv.Escape([]byte(text))) }

// FormatColumn returns FAMILY:QUALIFIER as a schema file spells it.
func FormatColumn(family, qualifier string) string {
	return escapeWord(family) + ":" + escapeWord(qualifier)
}
