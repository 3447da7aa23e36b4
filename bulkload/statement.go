package bulkload

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/ruby"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/table"
)

// A Statement is a line for HBase's shell that creates a table.
type Statement struct {
	Text string
	// Omitted names the attributes that Text leaves out because their values are keys or credentials.
	Omitted []string
}

// shellAttributes are the attributes of a family that the shell of every HBase 2 takes by name, in the order in
// which they are printed. It ignores other names, so those go into METADATA.
var shellAttributes = []string{
	"COMPRESSION", "DATA_BLOCK_ENCODING", "BLOCKSIZE", "BLOOMFILTER", "ENCRYPTION", "COMPRESS_TAGS",
	"VERSIONS", "MIN_VERSIONS", "TTL", "KEEP_DELETED_CELLS", "NEW_VERSION_BEHAVIOR", "IS_MOB", "MOB_THRESHOLD", "IN_MEMORY", "BLOCKCACHE",
	"REPLICATION_SCOPE",
}

// MaxVersions returns the most versions of one column that were added to any family. It is known after Commit.
func (t *Table) MaxVersions() int {
	t.job.mu.Lock()
	defer t.job.mu.Unlock()
	return slices.Max(append(slices.Collect(maps.Values(t.maxVersions)), 1))
}

// CreateStatement returns the statement that creates a table which fits the files. It has the attributes of
// TableOptions.Template, the layout of the files, and VERSIONS high enough for their cells. Call it after Commit.
func (t *Table) CreateStatement(name string) (Statement, error) {
	t.job.mu.Lock()
	defer t.job.mu.Unlock()
	families := map[string]table.Family{}
	for family := range t.maxVersions {
		families[family] = table.Family{}
	}
	var tableAttributes map[string]string
	if template := t.options.Template; template != nil {
		tableAttributes = finishMigration(template.Attributes)
		for _, family := range template.Families {
			families[family.Name] = family
		}
	}
	var s Statement
	arguments := []string{ruby.String(name)}
	for _, family := range slices.Sorted(maps.Keys(families)) {
		attributes, configuration, err := t.describeFamily(family, families[family])
		if err != nil {
			return Statement{}, err
		}
		arguments = append(arguments, s.formatFamily(family, attributes, configuration))
	}
	arguments = s.appendHash(arguments, "METADATA", tableAttributes)
	var splitKeys []string
	for _, row := range t.Boundaries() { // the shell itself undoes these escapes
		splitKeys = append(splitKeys, "'"+strings.ReplaceAll(kv.Escape(row), "'", `\x27`)+"'")
	}
	if splitKeys != nil {
		arguments = append(arguments, "SPLITS => ["+strings.Join(splitKeys, ", ")+"]")
	}
	s.Text = "create " + strings.Join(arguments, ", ")
	return s, nil
}

// describeFamily returns the settings of template, changed to fit the family's files.
func (t *Table) describeFamily(name string, template table.Family) (attributes, configuration map[string]string, _ error) {
	o, err := t.writerOptions(name)
	if err != nil {
		return nil, nil, err
	}
	attributes, configuration = finishMigration(template.Attributes), finishMigration(template.Configuration)
	maps.DeleteFunc(attributes, func(key, value string) bool { return configuration[key] == value })
	set := func(key string, value any, isDefault bool) {
		delete(attributes, key)
		if !isDefault {
			attributes[key] = fmt.Sprint(value)
		}
	}
	var defaults hfile.WriterOptions
	set("COMPRESSION", o.Compression, o.Compression == defaults.Compression)
	set("DATA_BLOCK_ENCODING", o.Encoding, o.Encoding == defaults.Encoding)
	set("BLOCKSIZE", min(max(o.BlockSize, 1<<10), 16<<20), o.BlockSize == 0 || o.BlockSize == 64<<10) // HBase creates no others, but loads them
	set("BLOOMFILTER", o.Bloom.Type, o.Bloom.Type == defaults.Bloom.Type)
	set("ENCRYPTION", "AES", o.MasterKey == nil)
	if template.Name != "" {
		set("COMPRESS_TAGS", o.CompressTags, o.CompressTags)
	}
	if o.Bloom.Type == bloom.RowPrefix {
		const prefixLengthKey = "RowPrefixBloomFilter.prefix_length"
		delete(attributes, prefixLengthKey)
		configuration[prefixLengthKey] = strconv.Itoa(o.Bloom.PrefixLen)
	}
	if written := t.maxVersions[name]; written > max(1, template.Versions) {
		attributes["VERSIONS"] = strconv.Itoa(written)
	}
	return attributes, configuration, nil
}

// finishMigration copies settings. HBase creates no table with the MIGRATION store file tracker, so the copy has
// the migration's target in its place.
func finishMigration(settings map[string]string) map[string]string {
	const prefix = "hbase.store.file-tracker."
	finished := map[string]string{}
	maps.Copy(finished, settings)
	if target := settings[prefix+"migration.dst.impl"]; target != "" && strings.Contains(strings.ToUpper(settings[prefix+"impl"]), "MIGRATION") {
		finished[prefix+"impl"] = target
		delete(finished, prefix+"migration.src.impl")
		delete(finished, prefix+"migration.dst.impl")
	}
	return finished
}

func (s *Statement) formatFamily(name string, attributes, configuration map[string]string) string {
	entries := []string{"NAME => " + ruby.String(name)}
	for _, key := range shellAttributes {
		if value, ok := attributes[key]; ok {
			entries = append(entries, key+" => "+ruby.String(value))
			delete(attributes, key)
		}
	}
	entries = s.appendHash(entries, "METADATA", attributes)
	entries = s.appendHash(entries, "CONFIGURATION", configuration)
	return "{" + strings.Join(entries, ", ") + "}"
}

// appendHash appends "name => {...}", unless that would be empty.
func (s *Statement) appendHash(entries []string, name string, settings map[string]string) []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if table.IsSecretAttribute(key) {
			s.Omitted = append(s.Omitted, kv.Escape([]byte(key)))
		} else {
			pairs = append(pairs, ruby.String(key)+" => "+ruby.String(settings[key]))
		}
	}
	if pairs == nil {
		return entries
	}
	return append(entries, name+" => {"+strings.Join(pairs, ", ")+"}")
}
