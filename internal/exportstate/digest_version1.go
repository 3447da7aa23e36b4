package exportstate

// Version 1 hashed a reflective dump of Go values, with the type and field names that they had in its release. This
// file derives that dump from a description, so that the Go types are free to change. It must stay as it is.

import (
	"cmp"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A version1Interface is a value in an interface or behind a pointer.
type version1Interface struct {
	goType string
	value  any // nil for a nil pointer
}

func computeVersion1Digests(source, scan, output object) Digests {
	outputs := list{
		version1Interface{"string", output.get("format")},
		version1Interface{"*schema.Schema", output.get("schema")},
		version1Interface{"bool", output.get("meta")},
		version1Interface{"bool", output.get("bad_values_as_null")},
		version1Interface{"int64", output.get("split_size")},
	}
	if !isEmpty(output.get("selected_fields")) || !isEmpty(output.get("microseconds")) {
		outputs = append(outputs, version1Interface{"[]string", output.get("selected_fields")}, version1Interface{"bool", output.get("microseconds")})
	}
	sources := list{
		version1Interface{"string", source.get("table")},
		version1Interface{"string", source.get("snapshot")},
		version1Interface{"[]scan.Family", source.get("families")},
		version1Interface{"[]table.Region", source.get("regions")},
	}
	return Digests{
		Source: hashVersion1(sources, source.after("regions")),
		Scan:   hashVersion1(list{version1Interface{"scan.Scan", scan}}, nil),
		Output: hashVersion1(outputs, output.after("microseconds")),
	}
}

// hashVersion1 hashes values. laterMembers were unknown to version 1, so any that is set makes the digest differ.
func hashVersion1(values list, laterMembers object) string {
	if !isVersion1Zero(laterMembers) {
		values = append(values, laterMembers)
	}
	return hash(appendVersion1Value(nil, values))
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

func (o object) get(key string) any { return o[o.index(key)].value }

func (o object) after(key string) object { return o[o.index(key)+1:] }

func appendVersion1Value(out []byte, description any) []byte {
	switch d := description.(type) {
	case nil:
		return fmt.Appendln(out, true)
	case version1Interface:
		out = fmt.Appendf(out, "false\n%s\n", d.goType)
		return appendVersion1Value(out, d.value)
	case variant:
		return appendVersion1Value(out, version1Interface{toVersion1Type(d.tag), d.value})
	case object:
		return appendVersion1Struct(out, d, toVersion1Name)
	case unexportedFields:
		return appendVersion1Struct(out, object(d), strings.ToLower)
	case list:
		out = fmt.Appendln(out, len(d))
		for _, element := range d {
			out = appendVersion1Value(out, element)
		}
		return out
	case map[string]object:
		var entries []string
		for key, value := range d {
			entries = append(entries, string(appendVersion1Value(appendVersion1Value(nil, key), value)))
		}
		return appendMapEntries(out, entries)
	case typeName:
		return appendVersion1Value(out, expandVersion1Type(string(d)))
	case *big.Int:
		return appendVersion1Value(out, version1Interface{"big.Int", unexportedFields{{"neg", d.Sign() < 0}, {"abs", d.Bits()}}})
	case customValue:
		return appendReflected(out, reflect.ValueOf(&d.value).Elem(), 0)
	default:
		return appendReflected(out, reflect.ValueOf(d), 0)
	}
}

func appendVersion1Struct(out []byte, fields object, toName func(key string) string) []byte {
	for _, field := range fields {
		if !isVersion1Zero(field.value) {
			out = fmt.Appendln(out, toName(field.key))
			out = appendVersion1Value(out, field.value)
		}
	}
	return fmt.Appendln(out, "end")
}

// isVersion1Zero is reflect.Value.IsZero, by which an empty slice is not zero.
func isVersion1Zero(description any) bool {
	switch d := description.(type) {
	case nil:
		return true
	case object:
		return !slices.ContainsFunc(d, func(m member) bool { return !isVersion1Zero(m.value) })
	default:
		return reflect.ValueOf(d).IsZero()
	}
}

// toVersion1Name turns a key such as "raw_mob" into "RawMOB".
func toVersion1Name(key string) string {
	var name strings.Builder
	for word := range strings.SplitSeq(key, "_") {
		if word == "id" || word == "ttl" || word == "mob" {
			word = strings.ToUpper(word)
		}
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

func toVersion1Type(tag string) string {
	switch tag {
	case "time_range":
		return "scan.TimeRange"
	case "schema":
		return "schema.Schema"
	default:
		return "filter." + toVersion1Name(tag)
	}
}

// unexportedFields are a struct whose field names were in lower case.
type unexportedFields object

// expandVersion1Type returns the fields that version 1 had for a valid schema type.
func expandVersion1Type(text string) unexportedFields {
	const (
		boolean, integer, float, decimal, instant, characters, binary uint8 = 1, 2, 3, 4, 5, 6, 7 // kinds
		plain, ordered, unsigned, padded                              uint8 = 0, 1, 2, 3          // encodings
	)
	name, arguments, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	name, isPhoenix := strings.CutPrefix(name, "phoenix_")
	name, isUnsigned := strings.CutPrefix(name, "unsigned_")
	base := map[string]struct {
		kind  uint8
		width int
	}{
		"boolean": {boolean, 1}, "float": {float, 4}, "double": {float, 8}, "decimal": {decimal, 0},
		"byte": {integer, 1}, "short": {integer, 2}, "int": {integer, 4}, "long": {integer, 8},
		"tinyint": {integer, 1}, "smallint": {integer, 2}, "integer": {integer, 4}, "bigint": {integer, 8},
		"date": {instant, 8}, "time": {instant, 8}, "timestamp": {instant, 12},
		"text": {characters, 0}, "char": {characters, 0}, "varchar": {characters, 0}, "binary": {binary, 0}, "varbinary": {binary, 0},
	}[name]
	firstText, secondText, _ := strings.Cut(arguments, ",")
	first, _ := strconv.Atoi(firstText) // an absent argument is 0
	second, _ := strconv.Atoi(secondText)

	encoding := plain
	switch {
	case isUnsigned:
		encoding = unsigned
	case isPhoenix && (name == "char" || name == "binary"):
		encoding = padded
	case isPhoenix && base.kind < characters:
		encoding = ordered
	}
	var bits, precision, scale int
	switch {
	case base.kind == integer || base.kind == float:
		bits = 8 * base.width
	case base.kind == decimal:
		precision, scale = first, second
	case name == "timestamp":
		scale = cmp.Or(first, 9)
	case base.kind == instant:
		scale = 3
	case encoding == padded || base.kind >= characters && !isPhoenix:
		base.width = first
	}
	values := object{{"kind", base.kind}, {"bits", bits}, {"precision", precision}, {"scale", scale}}
	return unexportedFields{{"name", text}, {"values", values}, {"way", encoding}, {"width", base.width}, {"phoenix", isPhoenix}}
}
