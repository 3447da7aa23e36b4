package typed_test

import (
	"errors"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/phoenixtest"
	"github.com/gohfile/go-hfile/internal/typed"
)

const vectors = "../../testdata/phoenix"

func TestValuesOfPhoenixAndBytes(t *testing.T) { phoenixtest.CheckValues(t, vectors) }
func TestRowsOfPhoenix(t *testing.T)           { phoenixtest.CheckRows(t, vectors) }

func TestProposeFindsPhoenix(t *testing.T) {
	for _, tab := range phoenixtest.Tables(t, vectors) {
		var sample typed.Sample
		for _, row := range tab.Rows {
			ht.Must(t, sample.Cells(row.Cells))
			ht.Must(t, sample.EndRow(row.Cells[0].Row))
		}
		text, err := sample.Propose()
		if tab.Packed() {
			if !errors.Is(err, typed.ErrPacked) || !strings.Contains(err.Error(), "SINGLE_CELL_ARRAY_WITH_OFFSETS") {
				t.Errorf("%s: got %v", tab.Name, err)
			}
			continue
		}
		ht.Must(t, err)
		got := parse(t, text)
		if !got.Phoenix || got.QualifierBytes != tab.Schema.QualifierBytes || len(got.Columns) != len(tab.Schema.Columns) {
			t.Fatalf("%s: got\n%s", tab.Name, text)
		}
		types := map[string]string{}
		for _, f := range got.Columns {
			types[f.Family+":"+f.Qualifier] = f.Type.String()
		}
		for _, want := range tab.Schema.Columns { // the bytes do not tell widths
			if name := types[want.Family+":"+want.Qualifier]; name == "" || name != want.Type.String() && !strings.Contains(want.Type.String(), "(") {
				t.Errorf("%s: want %v as %v, got\n%s", tab.Name, &want, want.Type, text)
			}
		}
	}
}

func TestSizeOfPhoenixQualifiers(t *testing.T) {
	for text, want := range map[string]string{
		"phoenix;key k phoenix_integer;column a 0:#11 phoenix_date": "\x00\x00\x00\x00",
		"phoenix;key k phoenix_integer;column a 0:A phoenix_date":   "_0",
		"phoenix 2;key k phoenix_integer;column a 0:A phoenix_date": "\x00\x00\x00\x00",
	} {
		if _, got, _ := typed.EmptyCell(parse(t, text)); got != want {
			t.Errorf("%s: the empty cell is %q", text, got)
		}
	}
}
