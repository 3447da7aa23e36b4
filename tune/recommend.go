package tune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/enum"
	"github.com/gohfile/go-hfile/internal/ruby"
	"github.com/gohfile/go-hfile/kv"
)

// Aim is what a recommendation is for.
type Aim uint8

// The aims.
const (
	// Size takes the fastest scans among the settings within 2% of the smallest size.
	Size Aim = iota
	// Scans takes the smallest size among the settings within 15% of the fastest scans.
	Scans
	// LookUps takes the smallest size among the settings within 15% of the fastest look-ups.
	LookUps
)

var aimNames = enum.Names[Aim]{Kind: "aim", List: []string{"size", "scans", "lookups"}}

// String returns "size", "scans" or "lookups".
func (a Aim) String() string { return aimNames.String(a) }

// ParseAim returns the aim of that name, in any letter case.
func ParseAim(name string) (Aim, error) { return aimNames.Parse(strings.ReplaceAll(name, "-", "")) }

// merits says what an aim is after, how much of that it gives up, and for what. More is better.
func (a Aim) merits(t *Trial) (first, tolerance, second float64) {
	smallness := 1 / float64(t.Size)
	switch a {
	case Scans:
		return t.Scan, 0.15, smallness
	case LookUps:
		return t.LookUps, 0.15, smallness
	default:
		return smallness, 0.02, t.Scan
	}
}

func (t *Trial) beats(other *Trial) bool {
	return t.Size <= other.Size && t.Write >= other.Write && t.Scan >= other.Scan && t.LookUps >= other.LookUps &&
		(t.Size < other.Size || t.Write > other.Write || t.Scan > other.Scan || t.LookUps > other.LookUps)
}

// choose returns the best trial for an aim, which no other beats.
func choose(trials []*Trial, aim Aim) *Trial {
	var best float64
	for _, t := range trials {
		first, _, _ := aim.merits(t)
		best = max(best, first)
	}
	var chosen *Trial
	var record float64
	for _, t := range trials {
		if first, tolerance, second := aim.merits(t); first >= best*(1-tolerance) && (second > record || second == record && t.beats(chosen)) {
			chosen, record = t, second
		}
	}
	return chosen
}

func (j *job) recommend(f *Family, current hfile.WriterOptions, s *sample) {
	slices.SortStableFunc(f.Trials, func(a, b *Trial) int { return cmp.Compare(a.Size, b.Size) })
	for _, t := range f.Trials {
		t.Unbeaten = !slices.ContainsFunc(f.Trials, func(other *Trial) bool { return other.beats(t) })
	}
	// Only the current settings can be outside what was asked for, or among those that HBase mishandles.
	allowed := slices.DeleteFunc(slices.Clone(f.Trials), func(t *Trial) bool {
		return compressesTags(&t.Options) || !slices.Contains(j.Codecs, t.Options.Compression) || !isFamilyBlockSize(t.BlockSize)
	})
	f.Recommended = choose(allowed, j.Aim)
	chosen := f.Recommended.Options
	filter := j.chooseFilter(f, current)
	f.Bloom = filter.String()

	settings := []string{
		"NAME => " + ruby.String(j.family), "COMPRESSION => " + ruby.String(chosen.Compression.String()),
		"DATA_BLOCK_ENCODING => " + ruby.String(chosen.Encoding.String()), fmt.Sprintf("BLOCKSIZE => '%d'", chosen.BlockSize),
		"BLOOMFILTER => " + ruby.String(f.Bloom),
	}
	if filter == bloom.RowPrefix {
		settings = append(settings, fmt.Sprintf("CONFIGURATION => {'RowPrefixBloomFilter.prefix_length' => '%d'}", current.Bloom.PrefixLen))
	}
	if chosen.Encoding.IsDelta() && slices.ContainsFunc(s.cells, func(c kv.Cell) bool { return len(c.Tags) > 0 }) {
		settings = append(settings, "COMPRESS_TAGS => 'false'")
		f.Notes = append(f.Notes, "Tags are left uncompressed, since HBase can return the wrong ones after a step backwards.")
	}
	f.Alter = fmt.Sprintf("alter %s, {%s}", ruby.String(strings.TrimPrefix(j.table, "default:")), strings.Join(settings, ", "))
	j.addNotes(f, current, chosen)
}

// chooseFilter keeps the type unless there is a reason not to: which is best depends on the queries,
// and the data does not show those.
func (j *job) chooseFilter(f *Family, current hfile.WriterOptions) bloom.Type {
	switch kind := current.Bloom.Type; {
	case current.Order != kv.DefaultOrder:
		f.Notes = append(f.Notes, "In the ordering of hbase:meta, HBase misses cells under Bloom filters, PREFIX, DIFF and FAST_DIFF, so those were not tried.")
		return bloom.None
	case kind == bloom.RowCol && j.schema != nil && j.schema.NewVersionBehavior:
		f.Notes = append(f.Notes, "With NEW_VERSION_BEHAVIOR, a ROWCOL filter can make HBase's scans loop for ever, so ROW takes its place.")
		return bloom.Row
	case kind == bloom.None && j.Aim == LookUps:
		return bloom.Row
	default:
		return kind
	}
}

func (j *job) addNotes(f *Family, current, chosen hfile.WriterOptions) {
	note := func(when bool, text string) {
		if when {
			f.Notes = append(f.Notes, text)
		}
	}
	note(j.schema == nil, "Put the table's name in place of TABLE.")
	note(true, "Existing files change at their next compaction; major_compact rewrites them all.")
	note(chosen.Compression == block.Zstd && current.Compression != block.Zstd,
		"ZSTD needs Hadoop's native library or the hbase-compression-zstd module on every RegionServer.")
	note(f.Current == nil, fmt.Sprintf("The current settings, %v with %v, cannot be written here, and were not measured.", current.Compression, current.Encoding))
	note(j.schema != nil && j.schema.MOB, "The sizes are those of the family's own files, without its MOB files.")
	note(f.Untried > 0, fmt.Sprintf("The time ran out before %d of the settings were tried.", f.Untried))
}
