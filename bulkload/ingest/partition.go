package ingest

import (
	"bytes"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/storage"
)

// A partition is a field that a directory named NAME=VALUE gives to all records below it, as in Hive.
type partition struct {
	name  string
	value []byte // nil for null
	// optional marks one that counts only if the Options name it.
	optional bool
}

const hiveNullPartition = "__HIVE_DEFAULT_PARTITION__"

var percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// unescapePathName decodes %HH. As in Hive, any other % is literal.
func unescapePathName(text string) string {
	return percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := url.PathUnescape(escape) // valid, by the pattern
		return decoded
	})
}

func parsePartition(dirName string) (_ partition, ok bool) {
	name, value, found := strings.Cut(dirName, "=")
	p := partition{name: unescapePathName(name)}
	if value != hiveNullPartition {
		p.value = append([]byte{}, unescapePathName(value)...)
	}
	return p, found && name != ""
}

// appendPartition returns a copy of outer with the field of the directory dirName, if it has one.
func appendPartition(outer []partition, dirName string) ([]partition, error) {
	p, ok := parsePartition(dirName)
	if !ok {
		return outer, nil
	}
	if slices.ContainsFunc(outer, func(other partition) bool { return other.name == p.name }) {
		return nil, fmt.Errorf("the path has two partition directories for the field %s", quote(p.name))
	}
	return append(slices.Clip(outer), p), nil
}

// parseEnclosingPartitions returns the optional fields of the partition directories with which the path dir ends.
func parseEnclosingPartitions(dir storage.Path) (partitions []partition, err error) {
	names := strings.Split(path.Clean(dir.Name), "/")
	first := len(names)
	for first > 0 && strings.Index(names[first-1], "=") > 0 {
		first--
	}
	for _, name := range names[first:] {
		if partitions, err = appendPartition(partitions, name); err != nil {
			return nil, fmt.Errorf("%v: %w", dir, err)
		}
		partitions[len(partitions)-1].optional = true
	}
	return partitions, nil
}

// requireVaryingPartitions keeps the fields by which the records of different inputs differ.
func requireVaryingPartitions(inputs []Input) {
	firstValues, required := map[string][]byte{}, map[string]bool{}
	for _, in := range inputs {
		for _, p := range in.partitions {
			if _, seen := firstValues[p.name]; !seen {
				firstValues[p.name] = p.value
			}
			required[p.name] = required[p.name] || !p.optional || !bytes.Equal(firstValues[p.name], p.value)
		}
	}
	for _, in := range inputs {
		for i := range in.partitions {
			in.partitions[i].optional = !required[in.partitions[i].name]
		}
	}
}

// selectPartitions returns the partition fields that count under the options. ImportTsv has none.
func (o *Options) selectPartitions(all []partition) (selected []partition) {
	if o.ImportTsv || len(all) == 0 {
		return nil
	}
	named := slices.Concat(o.Names.RowKey, o.Names.Ignored, []string{o.Names.Timestamp, o.Names.TTL})
	if o.Schema != nil {
		for _, f := range typed.Fields(o.Schema) {
			named = append(named, f.Name)
		}
	}
	for _, p := range all {
		if o.Null != nil && bytes.Equal(p.value, o.Null) {
			p.value = nil
		}
		if !p.optional || containsName(named, p.name) {
			selected = append(selected, p)
		}
	}
	return selected
}

func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return foldName(other) == foldName(name) })
}

// appendPartitionNames returns header with the source's partition fields. It first drops those that the file
// has too, as some writers keep them there.
func (s *source) appendPartitionNames(header []string) []string {
	s.partitions = slices.DeleteFunc(s.partitions, func(p partition) bool { return containsName(header, p.name) })
	for _, p := range s.partitions {
		header = append(header, p.name)
	}
	return header
}

func (p *partition) toValue() record.Value {
	if p.value == nil {
		return record.Value{}
	}
	return record.Value{Kind: record.Text, Bytes: p.value}
}
