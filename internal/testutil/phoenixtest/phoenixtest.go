// Package phoenixtest holds the packages schema and export against what interop/phoenix/record wrote.
package phoenixtest

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/internal/record"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
)

func readLines(t *testing.T, dir, name string) (lines [][]string) {
	for line := range strings.Lines(string(ht.ReadFile(t, filepath.Join(dir, name)))) {
		lines = append(lines, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return lines
}

func unhex(t *testing.T, text string) []byte {
	b, err := hex.DecodeString(text)
	ht.Must(t, err)
	return b
}

// input turns Java's text into what an import would hand to a Codec.
func input(t *testing.T, f *schema.Field, text string) record.Value {
	switch {
	case text == "NULL":
		return record.Value{}
	case typed.ValuesOf(f).Kind == record.Binary:
		return record.Value{Kind: record.Binary, Bytes: unhex(t, text)}
	}
	return record.Value{Kind: record.Text, Bytes: []byte(text)}
}

// same reports whether value i of a vector is the one of which Java printed that text.
func same(t *testing.T, v *record.Vector, i int, text string) bool {
	if isNull := slices.Contains(v.Nulls, int32(i)); isNull || text == "NULL" {
		return isNull && text == "NULL"
	}
	switch got := v.Value(i); v.Kind {
	case record.Float:
		want, err := strconv.ParseFloat(text, v.Bits)
		return err == nil && (math.Float64bits(got.Float()) == math.Float64bits(want) || math.IsNaN(want) && math.IsNaN(got.Float()))
	case record.Decimal:
		a, okA := new(big.Rat).SetString(string(got.Bytes))
		b, okB := new(big.Rat).SetString(text)
		return okA && okB && a.Cmp(b) == 0
	case record.Time:
		want, err := time.Parse(time.RFC3339, text)
		return err == nil && want.Equal(time.Unix(got.Int, int64(got.Nanos)))
	case record.Binary: // BINARY(n) keeps its padding
		padding, ok := bytes.CutPrefix(got.Bytes, unhex(t, text))
		return ok && len(bytes.Trim(padding, "\x00")) == 0
	default:
		return string(got.AppendText(nil)) == text
	}
}

// CheckValues encodes and decodes each line of values.tsv.
func CheckValues(t *testing.T, dir string) {
	lines := readLines(t, dir, "values.tsv")
	if len(lines) < 500 {
		t.Fatalf("got only %d values", len(lines))
	}
	for _, line := range lines {
		typ, err := schema.ParseType(line[0])
		ht.Must(t, err)
		for i, stored := range line[2:] {
			if stored != "" {
				checkValue(t, &schema.Field{Name: "v", Type: typ, Descending: i == 1}, line[1], stored)
			}
		}
	}
}

func checkValue(t *testing.T, f *schema.Field, text, stored string) {
	var c typed.Codec
	name := fmt.Sprintf("%v %s (descending: %v)", f.Type, text, f.Descending)
	v := input(t, f, text)
	encoded, _, err := c.Encode(nil, f, &v)
	switch {
	case stored == "refused":
		if err == nil {
			t.Errorf("%s: got %x for what Phoenix refuses", name, encoded)
		}
		return
	case f.Descending && typed.ValuesOf(f).Kind == record.Bool: // UPSERT writes other bytes, which rows.tsv has
	case err != nil || hex.EncodeToString(encoded) != stored:
		t.Errorf("%s: got %x and %v, want %s", name, encoded, err, stored)
	}
	var batch record.Batch
	batch.Reset([]record.Field{{Type: typed.ValuesOf(f)}})
	err = c.Decode(&batch.Vectors[0], f, unhex(t, stored))
	if strings.HasSuffix(f.Type.String(), "timestamp") && (text < "1677" || text > "2263") {
		ht.WantError(t, err, "64 bits")
	} else if err != nil || !same(t, &batch.Vectors[0], 0, text) {
		t.Errorf("%s: %s gives %+v and %v", name, stored, batch.Vectors[0], err)
	}
}

// A Table is what Phoenix made of some UPSERT statements.
type Table struct {
	Name   string
	Schema *schema.Schema
	Rows   []Row
}

// A Row holds Java's text for each field, and the sorted cells.
type Row struct {
	Values []string
	Cells  []kv.Cell
}

// Packed reports whether the table holds all columns of a row in one cell.
func (tab *Table) Packed() bool { return strings.HasPrefix(tab.Name, "PACKED") }

// Tables reads rows.tsv.
func Tables(t *testing.T, dir string) (tables []*Table) {
	var tab *Table
	for _, line := range readLines(t, dir, "rows.tsv") {
		switch line[0] {
		case "table":
			s, err := schema.Parse(strings.NewReader(strings.ReplaceAll(line[3], ";", "\n")), line[1])
			ht.Must(t, err)
			tab = &Table{Name: line[1], Schema: s}
			tables = append(tables, tab)
		case "values":
			tab.Rows = append(tab.Rows, Row{Values: line[1:]})
		default:
			row := &tab.Rows[len(tab.Rows)-1]
			key := kv.Key{Row: unhex(t, line[1]), Family: []byte(line[2]), Qualifier: unhex(t, line[3]), Timestamp: 1, Type: kv.Put}
			row.Cells = append(row.Cells, kv.Cell{Key: key, Value: unhex(t, line[4])})
			ht.Sort(row.Cells)
		}
	}
	if len(tables) < 20 {
		t.Fatalf("got only %d tables", len(tables))
	}
	return tables
}

// CheckRows makes the cells of each row from its values, and the values from an export of its cells.
func CheckRows(t *testing.T, dir string) {
	for _, tab := range Tables(t, dir) {
		t.Run(tab.Name, func(t *testing.T) {
			for _, row := range tab.Rows {
				batch, err := exportRow(t, tab.Schema, row.Cells)
				if tab.Packed() {
					if !errors.Is(err, typed.ErrPacked) {
						t.Errorf("got %v for a packed row", err)
					}
					continue
				}
				ht.Must(t, err)
				for i, text := range row.Values {
					if batch.Len != 1 || !same(t, &batch.Vectors[i], 0, text) {
						t.Errorf("%q: field %d is %+v", row.Values, i, batch.Vectors[i])
					}
				}
				ht.WantCells(t, encodeRow(t, tab.Schema, row.Values), row.Cells)
			}
		})
	}
}
