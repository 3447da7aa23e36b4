package export

import (
	"errors"
	"fmt"

	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
)

// ErrUnmappedColumn is a column that a strict schema neither maps nor ignores.
var ErrUnmappedColumn = errors.New("the schema is strict, and neither maps nor ignores it")

// An ignoredSet indexes a schema's Ignored.
type ignoredSet struct {
	families   map[string]bool
	qualifiers map[string]map[string]bool // by family
}

func newIgnoredSet(s *schema.Schema) ignoredSet {
	set := ignoredSet{families: map[string]bool{}, qualifiers: map[string]map[string]bool{}}
	for _, ignored := range s.Ignored {
		if ignored.WholeFamily {
			set.families[ignored.Family] = true
			continue
		}
		if set.qualifiers[ignored.Family] == nil {
			set.qualifiers[ignored.Family] = map[string]bool{}
		}
		set.qualifiers[ignored.Family][ignored.Qualifier] = true
	}
	return set
}

func (s ignoredSet) contains(c *kv.Cell) bool {
	return s.families[string(c.Family)] || s.qualifiers[string(c.Family)][string(c.Qualifier)]
}

// checkUnmapped refuses a cell that a strict schema does not map, unless it is ignored or is Phoenix's empty
// cell. That one shows that the row exists, in whichever family it lies.
func (b *rowBuilder) checkUnmapped(c *kv.Cell) (isEmptyCell bool, _ error) {
	if b.schema.Phoenix {
		if _, qualifier, _ := typed.EmptyCell(b.schema); qualifier == string(c.Qualifier) {
			return true, nil
		}
		if b.hasForeign {
			return false, fmt.Errorf("row %s: %w", kv.Quote(c.Row), errOtherQualifiers)
		}
	}
	if b.ignored.contains(c) {
		return false, nil
	}
	column := typed.FormatColumn(string(c.Family), string(c.Qualifier))
	return false, fmt.Errorf(`row %s has the column %s: %w; add a line "column NAME %[2]s TYPE" or "ignore %[2]s"`, kv.Quote(c.Row), column, ErrUnmappedColumn)
}
