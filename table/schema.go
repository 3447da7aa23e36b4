package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/enum"
	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
)

// A Family is a column family's part of the schema.
type Family struct {
	scan.Family
	// Attributes holds all of its settings as text, such as COMPRESSION. An absent one has HBase's default.
	Attributes map[string]string
	// Configuration holds the overrides of the cluster's configuration. Attributes includes them too.
	Configuration map[string]string

	inherited map[string]string // the table's
}

// configured returns one of the cluster's settings, which a family or else its table may override.
func (f Family) configured(key string) string {
	if value, ok := f.Attributes[key]; ok {
		return value
	}
	return f.inherited[key]
}

// Encrypted reports whether HBase encrypts the family's files.
func (f Family) Encrypted() bool { return f.Attributes["ENCRYPTION"] != "" }

// MOBThreshold returns the length above which a MOB family keeps a value in a MOB file.
func (f Family) MOBThreshold() (bytes int64, err error) {
	bytes = 100 << 10
	err = f.parse("MOB_THRESHOLD", f.Attributes["MOB_THRESHOLD"], into(&bytes, func(text string) (int64, error) {
		return strconv.ParseInt(text, 10, 64)
	}))
	return bytes, err
}

// WriterOptions returns the options that lay a file out as HBase does for this family. If the family
// is Encrypted, the caller must add the MasterKey, which no schema holds. Whether there are Tags
// depends on the cells, and the form of ZSTD on the cluster.
func (f Family) WriterOptions() (o hfile.WriterOptions, err error) {
	const prefixLenKey = "RowPrefixBloomFilter.prefix_length"
	attribute := func(key string, set func(string) error) error { return f.parse(key, f.Attributes[key], set) }
	o.CompressTags = true
	err = errors.Join(
		attribute("COMPRESSION", into(&o.Compression, block.ParseCompression)),
		attribute("DATA_BLOCK_ENCODING", into(&o.Encoding, block.ParseEncoding)),
		attribute("BLOCKSIZE", into(&o.BlockSize, atLeast(1))),
		attribute("BLOOMFILTER", into(&o.Bloom.Type, bloom.ParseType)),
		attribute("COMPRESS_TAGS", into(&o.CompressTags, parseFlag)),
	)
	if err == nil && o.Bloom.Type == bloom.RowPrefix {
		err = f.parse(prefixLenKey, f.configured(prefixLenKey), into(&o.Bloom.PrefixLen, atLeast(1)))
	}
	return o, err
}

// parse hands a setting to set, unless it is absent.
func (f Family) parse(key, text string, set func(string) error) error {
	if text == "" {
		return nil
	}
	if err := set(text); err != nil {
		return fmt.Errorf("family %s has %s = %s: %w", quote(f.Name), key, quote(text), err)
	}
	return nil
}

func into[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
}

func atLeast(least int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || int(n) < least {
			return 0, fmt.Errorf("want a number from %d to %d", least, math.MaxInt32)
		}
		return int(n), nil
	}
}

// parseFlag is Java's, to which all but "true" is false.
func parseFlag(text string) (bool, error) { return strings.EqualFold(text, "true"), nil }

func parseTTL(text string) (time.Duration, error) {
	if text == "-1" || text == strconv.Itoa(math.MaxInt32) {
		return 0, nil
	}
	seconds, err := atLeast(1)(text)
	return time.Duration(seconds) * time.Second, err
}

var keepDeletedNames = enum.Names[scan.KeepDeleted]{Kind: "value", List: []string{"FALSE", "TRUE", "TTL"}}

func newFamily(m *pb.FamilySchema, inherited map[string]string) (Family, error) {
	const historicalKey = "hbase.enable.historical.compaction.files"
	f := Family{Attributes: settingsOf(m.GetConfiguration(), m.GetAttributes()), Configuration: settingsOf(m.GetConfiguration()), inherited: inherited}
	if f.Name, f.Versions = string(m.GetName()), 1; !isFamilyName(f.Name) {
		return f, fmt.Errorf("%s cannot be the name of a family", quote(f.Name))
	}
	attribute := func(key string, set func(string) error) error { return f.parse(key, f.Attributes[key], set) }
	err := errors.Join(
		attribute("VERSIONS", into(&f.Versions, atLeast(1))),
		attribute("MIN_VERSIONS", into(&f.MinVersions, atLeast(0))),
		attribute("TTL", into(&f.TTL, parseTTL)),
		attribute("KEEP_DELETED_CELLS", into(&f.KeepDeleted, keepDeletedNames.Parse)),
		attribute("NEW_VERSION_BEHAVIOR", into(&f.NewVersionBehavior, parseFlag)),
		attribute("IS_MOB", into(&f.MOB, parseFlag)),
		f.parse(historicalKey, strings.TrimSpace(f.configured(historicalKey)), into(&f.SkipsHistorical, parseFlag)),
	)
	return f, err
}

// settingsOf lets later pairs override earlier ones.
func settingsOf(lists ...[]*pb.Pair) map[string]string {
	settings := map[string]string{}
	for _, pair := range slices.Concat(lists...) {
		settings[string(pair.GetKey())] = string(pair.GetValue())
	}
	return settings
}

func (r *Root) newTable(name string) *Table {
	t := &Table{Name: name, root: r}
	if name == metaTable {
		t.Order = kv.MetaOrder
	}
	return t
}

func (t *Table) setSchema(m *pb.TableSchema) error {
	t.Attributes = settingsOf(m.GetAttributes(), m.GetConfiguration())
	for _, schema := range m.GetFamilies() {
		f, err := newFamily(schema, t.Attributes)
		if err != nil {
			return err
		}
		t.Families = append(t.Families, f)
	}
	slices.SortFunc(t.Families, func(a, b Family) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(t.Families); i++ {
		if name := t.Families[i].Name; name == t.Families[i-1].Name {
			return fmt.Errorf("the schema has the family %s twice", quote(name))
		}
	}
	return nil
}

const schemaDir = ".tabledesc"

// The group is the length of the content.
var schemaFilePattern = regexp.MustCompile(`^\.tableinfo(?:\.[0-9]{10}(?:\.([0-9]+))?)?$`)

// readSchema takes the newest complete schema under dir. HBase writes a new one in place before it
// deletes the old one, so a torn one is passed over.
func (t *Table) readSchema(ctx context.Context, dir string) error {
	dir = path.Join(dir, schemaDir)
	entries, err := t.root.list(ctx, dir)
	if err != nil {
		return err
	}
	var torn problems
	for _, e := range slices.Backward(entries) {
		match := schemaFilePattern.FindStringSubmatch(e.Name)
		if match == nil || e.IsDir {
			continue
		}
		name, parsed := path.Join(dir, e.Name), false
		m, err := readRecord(ctx, t.root, name, maxRecordSize, func(content []byte) (*pb.TableSchema, error) {
			parsed = true
			return parseSchema(content, match[1])
		})
		if err != nil && !parsed {
			return err
		}
		if torn.add(err) {
			continue
		}
		if err := t.setSchema(m); err != nil {
			return fmt.Errorf("%s: %w", t.root.source.Locate(name), err)
		}
		return nil
	}
	torn.addf("%v has no schema: there is no .tableinfo file in %s", t, t.root.source.Locate(dir))
	return torn[0]
}

func parseSchema(content []byte, length string) (*pb.TableSchema, error) {
	if want, err := strconv.Atoi(length); err == nil && len(content) != want {
		return nil, fmt.Errorf("it has %d bytes, but its name says %d", len(content), want)
	}
	m := new(pb.TableSchema)
	if err := pb.UnmarshalMarked(content, m); err != nil {
		return nil, err
	}
	if len(m.GetFamilies()) == 0 {
		return nil, errors.New("it has no families")
	}
	return m, nil
}

// secretAttributePattern matches a family's wrapped data key, and the settings that Hadoop keeps out of its logs.
var secretAttributePattern = regexp.MustCompile(`(?i)^ENCRYPTION_KEY$|secret|password|credential$|\.pass$|access\.key|account\.key|encryption\.key$|token$`)

// IsSecretAttribute reports whether the value of a table's or family's attribute must not be shown.
func IsSecretAttribute(key string) bool { return secretAttributePattern.MatchString(key) }
