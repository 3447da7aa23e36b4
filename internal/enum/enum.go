// Package enum gives HBase's names to the values of small integer types.
package enum

import (
	"fmt"
	"strings"
)

// Names lists the names of a type's values, from 0 up.
type Names[T ~uint8] struct {
	Kind string // what the type is called in messages
	List []string
}

// Valid reports whether v has a name.
func (n Names[T]) Valid(v T) bool { return int(v) < len(n.List) }

// String returns the name of v.
func (n Names[T]) String(v T) string {
	if n.Valid(v) {
		return n.List[v]
	}
	return fmt.Sprintf("%s %d", n.Kind, v)
}

// Parse finds a value by its name, in any letter case and with "-" for "_".
func (n Names[T]) Parse(name string) (T, error) {
	for v, known := range n.List {
		if strings.EqualFold(strings.ReplaceAll(name, "-", "_"), known) {
			return T(v), nil
		}
	}
	return 0, fmt.Errorf("unknown %s %+q: want one of %s", n.Kind, name, strings.Join(n.List, ", "))
}
