package filter_test

import (
	"fmt"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/kv"
)

func ExampleParse() {
	f, _ := filter.Parse("PrefixFilter('user') AND ValueFilter(=, 'substring:oslo')")
	fmt.Printf("%T, stateful: %v\n", f, filter.TraitsOf(f).Stateful)

	_, err := filter.Parse("PrefixFilter('user') AND PageFilter(ten)")
	fmt.Println(err)
	// Output:
	// filter.And, stateful: false
	// filter, at position 37: expected an integer of 64 bits in PageFilter(rows), found "ten"
}

// rowBudget passes the cells of each row until their values add up to more than that many bytes.
type rowBudget int

func (b rowBudget) NewMatcher(bool) filter.Matcher { return &budgetMatcher{budget: int(b)} }

type budgetMatcher struct {
	filter.Base
	budget, spent int
}

func (m *budgetMatcher) Judge(c *kv.Cell) filter.Verdict {
	if m.spent += len(c.Value); m.spent > m.budget {
		return filter.RejectThenNextRow
	}
	return filter.Accept
}

func (m *budgetMatcher) Reset() { m.spent = 0 }

// A filter of one's own goes wherever HBase's do: into a list, or into the Filter of a scan.Scan.
func Example_ownFilter() {
	f := filter.And{filter.Value{Op: filter.NotEqual, Comparator: filter.Binary("unknown")}, rowBudget(10)}

	m := f.NewMatcher(false)
	for _, value := range []string{"Oslo", "unknown", "Bergen", "Bodø"} {
		fmt.Println(value, m.Judge(&kv.Cell{Value: []byte(value)}).Accepts())
	}
	// Output:
	// Oslo true
	// unknown false
	// Bergen true
	// Bodø false
}
