package exportstate

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"

	"github.com/gohfile/go-hfile/table"
)

// Digests identify a Job. Each is a SHA-256 in hex, and they are separate so that an error can say what has changed.
type Digests struct {
	Source string `json:"source"`
	Scan   string `json:"scan"`
	Output string `json:"output"`
}

// ComputeDigests returns the job's digests in the encoding of a state of that version.
func (j *Job) ComputeDigests(version int) Digests {
	source, scan, output := describeSource(j.Table), describeScan(&j.Scan), describeOutput(j)
	if version == 1 {
		return computeVersion1Digests(source, scan, output)
	}
	return Digests{Source: hash(appendValue(nil, source)), Scan: hash(appendValue(nil, scan)), Output: hash(appendValue(nil, output))}
}

// ComputeSourceDigest returns a digest of the regions, the files and the family settings of t.
func ComputeSourceDigest(t *table.Table) string { return hash(appendValue(nil, describeSource(t))) }

func hash(encoded []byte) string { return fmt.Sprintf("%x", sha256.Sum256(encoded)) }

// appendValue appends the version 2 encoding of a description:
//
//	object, map    {key:value,...}  without zero and empty members; a map's keys are strings, in ascending order
//	list, slice    [value,...]
//	variant        tag(value)
//	string, bytes  "HEX"
//	number         decimal digits; a float has the fewest that identify it
//	bool, nil      true, false, null
//
// Each member and element is followed by its comma.
func appendValue(out []byte, description any) []byte {
	switch d := description.(type) {
	case nil:
		return append(out, "null"...)
	case object:
		out = append(out, '{')
		for _, m := range d {
			if !isEmpty(m.value) {
				out = append(out, m.key+":"...)
				out = append(appendValue(out, m.value), ',')
			}
		}
		return append(out, '}')
	case variant:
		out = append(out, d.tag+"("...)
		return append(appendValue(out, d.value), ')')
	case customValue:
		return appendValue(out, variant{"custom", appendVersion1Value(nil, d)})
	case string, typeName, []byte, nullableBytes:
		return fmt.Appendf(out, `"%x"`, d)
	case map[string][][]byte:
		return appendMap(out, d)
	case map[string]object:
		return appendMap(out, d)
	case list, []string, [][]byte, []bool, []int64:
		out = append(out, '[')
		for _, element := range reflect.ValueOf(d).Seq2() {
			out = append(appendValue(out, element.Interface()), ',')
		}
		return append(out, ']')
	case bool, int, int32, int64, uint8, float32, *big.Int:
		return fmt.Append(out, d)
	default:
		panic(fmt.Sprintf("exportstate: a description has a leaf of the type %T", d))
	}
}

func appendMap[V any](out []byte, entries map[string]V) []byte {
	out = append(out, '{')
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		out = append(appendValue(out, key), ':')
		out = append(appendValue(out, entries[key]), ',')
	}
	return append(out, '}')
}

// isEmpty reports whether version 2 omits a member with this value.
func isEmpty(description any) bool {
	switch d := description.(type) {
	case nil:
		return true
	case nullableBytes:
		return d == nil
	}
	value := reflect.ValueOf(description)
	if value.Kind() == reflect.Slice || value.Kind() == reflect.Map {
		return value.Len() == 0
	}
	return value.IsZero()
}
