package typed_test

import (
	"fmt"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
)

func TestPropose(t *testing.T) {
	columns := []struct{ family, qualifier, value, want string }{
		{"a", "", "\xFF", "value boolean"},
		{"a", "#1 x,y", "\x01\x02\x03", "1_x_y binary"},
		{"a", "age", "\x00\x00\x00\x2A", "age int"},
		{"a", "name", "Zoë\n", "name text"},
		{"a", "price", "\x00\x00\x00\x02\x04\xD2", "price decimal"},
		{"a", "row", "\x40\x09\x1E\xB8\x51\xEB\x85\x1F", "a_row double"},
		{"b", "Age", "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFB", "b_Age long"},
		{"b", "f", "\x3F\xC0\x00\x00", "f float"},
		{"b", "s", "\x00\x07", "s short"},
	}
	var sample typed.Sample
	for _, c := range columns {
		ht.Must(t, sample.Cells([]kv.Cell{{Key: kv.Key{Family: []byte(c.family), Qualifier: []byte(c.qualifier)}, Value: []byte(c.value)}}))
	}
	ht.Must(t, sample.EndRow([]byte("user1")))
	text, err := sample.Propose()
	ht.Must(t, err)
	s := parse(t, text)
	if len(s.Columns) != len(columns) || s.Phoenix || s.Key[0].Type.String() != "text" {
		t.Fatalf("got\n%s", text)
	}
	for i, c := range columns {
		if f := s.Columns[i]; f.Family != c.family || f.Qualifier != c.qualifier || f.Name+" "+f.Type.String() != c.want {
			t.Errorf("got %v as %v, want %s", &f, f.Type, c.want)
		}
	}
}

func TestProposeForWideAndEmptyTables(t *testing.T) {
	for columns, want := range map[int]int{0: 0, 5000: 1000} {
		var sample typed.Sample
		for i := range columns {
			ht.Must(t, sample.Cells([]kv.Cell{{Key: kv.Key{Family: []byte("f"), Qualifier: fmt.Append(nil, i)}}}))
		}
		text, err := sample.Propose()
		ht.Must(t, err)
		if got := len(parse(t, text).Columns); got != want || strings.Contains(text, "Only the first") != (columns > want) {
			t.Errorf("got %d of %d columns", got, columns)
		}
	}
}
