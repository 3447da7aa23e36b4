// Package render writes a report as one self-contained HTML page, or as plain text.
//
// A report is a list of sections of plain strings and numbers. Only this package writes markup, through
// html/template, so no string can become any.
package render

import (
	"bufio"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Page is a whole report.
type Page struct {
	Title    string
	Sections []Section
}

// A Section has a title, and any of the other parts, which appear in this order.
type Section struct {
	Title string
	// Pictures appear only in HTML.
	Pictures []Picture
	Fields   []Field
	Table    *Table
	Code     string
	Notes    []string
}

// A Field is a named value.
type Field struct{ Name, Value string }

// Fields takes names and values by turns.
func Fields(pairs ...any) (fields []Field) {
	for i := 0; i+1 < len(pairs); i += 2 {
		fields = append(fields, Field{fmt.Sprint(pairs[i]), fmt.Sprint(pairs[i+1])})
	}
	return fields
}

// A Table has rows of as many cells as it has columns.
type Table struct {
	Columns []Column
	Rows    [][]string
}

// A Column is aligned to the left, unless it holds numbers.
type Column struct {
	Title  string
	Number bool
}

// NewTable takes the titles of the columns. Those of numbers start with '>'.
func NewTable(titles ...string) *Table {
	t := new(Table)
	for _, title := range titles {
		title, number := strings.CutPrefix(title, ">")
		t.Columns = append(t.Columns, Column{title, number})
	}
	return t
}

// Add appends a row. Whole numbers get separators.
func (t *Table) Add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		switch n := cell.(type) {
		case int64:
			row[i] = Count(n)
		case int:
			row[i] = Count(int64(n))
		default:
			row[i] = fmt.Sprint(cell)
		}
	}
	t.Rows = append(t.Rows, row)
}

// Count returns a number with commas between its thousands.
func Count(n int64) string {
	text := fmt.Sprint(n)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Plural returns a count with its noun.
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(int64(n)) + " " + noun
}

// Bytes returns a size with three digits or so, and a binary unit.
func Bytes(n int64) string {
	size, units := float64(n), []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for ; size >= 1024 && len(units) > 1; units = units[1:] {
		size /= 1024
	}
	if size >= 100 {
		return fmt.Sprintf("%.0f %s", size, units[0])
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}

//go:embed page.html
var layout string

var htmlTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(layout)) })

// WriteHTML writes a page that has no script, and loads nothing.
func (p *Page) WriteHTML(w io.Writer) error {
	out := bufio.NewWriter(w)
	if err := htmlTemplate().Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

// WriteText writes all but the pictures.
func (p *Page) WriteText(w io.Writer) error {
	var out strings.Builder
	out.WriteString(p.Title + "\n")
	for _, s := range p.Sections {
		if len(s.Fields) == 0 && s.Table == nil && s.Code == "" && len(s.Notes) == 0 {
			continue
		}
		out.WriteString("\n" + s.Title + "\n")
		fields := &Table{Columns: make([]Column, 2)}
		for _, f := range s.Fields {
			fields.Add(f.Name, f.Value)
		}
		writeRows(&out, fields.Columns, fields.Rows)
		if s.Table != nil {
			titles := make([]string, len(s.Table.Columns))
			for i, c := range s.Table.Columns {
				titles[i] = c.Title
			}
			if len(s.Fields) > 0 {
				out.WriteString("\n")
			}
			writeRows(&out, s.Table.Columns, append([][]string{titles}, s.Table.Rows...))
		}
		if s.Code != "" {
			out.WriteString("\n  " + s.Code + "\n\n")
		}
		for _, note := range s.Notes {
			out.WriteString("  " + note + "\n")
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func writeRows(out *strings.Builder, columns []Column, rows [][]string) {
	const widest = 60 // so that one long key does not pad every line
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = min(widest, max(widths[i], utf8.RuneCountInString(cell)))
		}
	}
	for _, row := range rows {
		for len(row) > 0 && row[len(row)-1] == "" {
			row = row[:len(row)-1]
		}
		for i, cell := range row {
			padding := strings.Repeat(" ", max(0, widths[i]-utf8.RuneCountInString(cell)))
			if columns[i].Number {
				cell = padding + cell
			} else if i < len(row)-1 {
				cell += padding
			}
			out.WriteString("  " + cell)
		}
		out.WriteString("\n")
	}
}
