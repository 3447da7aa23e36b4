package ingest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/kv"
)

// headers makes the mapping of each input from its first record.
type headers struct {
	table      *bulkload.Table
	options    *Options
	known      map[string]*mapping // by the text of the header
	spellings  map[string][]string // of the names in the first header, by their lower case
	keyLengths keyLengths
}

var errLetterCase = errors.New("they differ in letter case, which qualifiers keep")

func (h *headers) mapping(header []string) (_ *mapping, err error) {
	names := make([]string, len(header))
	for i, name := range header {
		names[i] = h.options.Names.normal(name)
	}
	id := fmt.Sprintf("%q", header)
	if m := h.known[id]; m != nil {
		return m, nil
	}
	fields, key := h.options.Fields, []int(nil)
	if len(fields) > 0 {
		err = checkHeader(names, fields)
	} else if fields, key, err = h.options.Names.fields(names); err == nil {
		err = h.checkSpelling(names)
	}
	if err != nil {
		return nil, err
	}
	m, err := h.newMapping(fields)
	if err != nil {
		return nil, err
	}
	if key != nil {
		m.key = key // in the order of their names
	}
	h.known[id] = m
	return m, nil
}

// checkSpelling keeps two inputs from filling different columns by accident.
func (h *headers) checkSpelling(names []string) error {
	first := len(h.known) == 0
	for _, name := range names {
		lower := strings.ToLower(name)
		if earlier := h.spellings[lower]; first {
			h.spellings[lower] = append(earlier, name)
		} else if earlier != nil && !slices.Contains(earlier, name) {
			return fmt.Errorf("the header has %s, but an earlier input has %s: %w", quote(name), quote(earlier[0]), errLetterCase)
		}
	}
	return nil
}

func quote(name string) string { return kv.Quote([]byte(name)) }

func (n *Names) normalize(fields [][]byte) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = n.normal(string(field))
	}
	return names
}

func (n *Names) normal(name string) string {
	if n.LowerCase {
		name = strings.ToLower(name)
	}
	return strings.TrimSpace(name)
}

// fields also returns the places of the row key's parts, in their order.
func (n *Names) fields(header []string) (fields []Field, key []int, err error) {
	fields = make([]Field, len(header))
	placeOf := map[string]int{}
	for i, name := range header {
		if _, twice := placeOf[name]; name == "" {
			fields[i].Role = unnamed
		} else if placeOf[name] = i; twice {
			return nil, nil, fmt.Errorf("the header has %s twice", quote(name))
		}
	}
	for role, names := range [][]string{RowKey: n.RowKey, Timestamp: {n.Timestamp}, TTL: {n.TTL}, Ignored: n.Ignored} {
		for _, name := range names {
			i, found := placeOf[n.normal(name)]
			switch {
			case name == "":
				continue
			case !found:
				return nil, nil, missingName(header, n.normal(name))
			case Role(role) == RowKey:
				key = append(key, i)
			case fields[i].Role != Value && (fields[i].Role != RowKey || Role(role) == Ignored):
				return nil, nil, fmt.Errorf("the column %s is given two uses", quote(name))
			}
			fields[i].Role = Role(role) // a part of the key can be the timestamp too
		}
	}
	for _, i := range places(fields, Value) {
		if fields[i].Column, err = n.column(header[i]); err != nil {
			return nil, nil, err
		}
	}
	if len(places(fields, Value)) == 0 {
		return nil, nil, errors.New("the header has no column for a cell, beside the row key")
	}
	return fields, key, nil
}

func (n *Names) column(name string) (bulkload.Column, error) {
	if n.Family != "" {
		return bulkload.Column{Family: n.Family, Qualifier: name}, nil
	}
	family, qualifier, found := strings.Cut(name, ":")
	if !found || family == "" {
		return bulkload.Column{}, fmt.Errorf("the column %s: %w", quote(name), ErrNoFamily)
	}
	return bulkload.Column{Family: family, Qualifier: qualifier}, nil
}

// ignores reports whether the field at that place in a header is left out.
func (o *Options) ignores(place int, name string) bool {
	n := &o.Names
	return place < len(o.Fields) && o.Fields[place].Role == Ignored ||
		slices.ContainsFunc(n.Ignored, func(other string) bool { return n.normal(other) == n.normal(name) })
}

// ErrNoFamily is a name in a header that needs Names.Family.
var ErrNoFamily = errors.New("its name is not FAMILY:QUALIFIER, and no family was given")

func missingName(header []string, name string) error {
	if i := slices.IndexFunc(header, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 {
		return fmt.Errorf("the header has %s, not %s: %w", quote(header[i]), quote(name), errLetterCase)
	}
	return fmt.Errorf("the header has no column %s, only %s", quote(name), quote(strings.Join(header, ", ")))
}

// checkHeader compares a header with fields that are given by position.
func checkHeader(names []string, fields []Field) error {
	if len(names) != len(fields) {
		return countError{len(names), len(fields), names[len(names)-1] == ""}
	}
	displaced := map[string]int{}
	for _, i := range places(fields, Value) {
		if !fields[i].hasName(names[i]) {
			displaced[strings.ToLower(fields[i].Column.Qualifier)] = i
		}
	}
	for i, name := range names {
		if place, found := displaced[strings.ToLower(name)]; found && name != "" && !fields[i].hasName(name) {
			return fmt.Errorf("the header has %s as field %d, but the columns have it as field %d", quote(name), i+1, place+1)
		}
	}
	return nil
}

func (f Field) hasName(name string) bool {
	return f.Role == Value && (strings.EqualFold(name, f.Column.Qualifier) || strings.EqualFold(name, f.Column.Family+":"+f.Column.Qualifier))
}
