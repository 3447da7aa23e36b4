package bulkload

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bulkload/internal/rowsort"
	"github.com/gohfile/go-hfile/bulkload/splits"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
	"github.com/gohfile/go-hfile/trie"
)

// maxTables keeps the first byte of a sort key below 0xFF.
const maxTables = 1 << 15

// TableOptions describes the table that files are for. The zero value is a table of one region, which
// takes any family and has HBase's default settings.
type TableOptions struct {
	// Name is empty for a job's only table, whose families lie right in the directory. Otherwise it is
	// TABLE or NAMESPACE:TABLE, and they lie in TABLE/ or NAMESPACE/TABLE/.
	Name string

	// Boundaries are the start rows of all regions but the first. Package splits has ways to get them.
	Boundaries [][]byte
	// Regions, in place of Boundaries, asks for that many regions of even size. Their boundaries are
	// known after Commit.
	Regions int

	// Families holds the settings of the table's families. Any other family gets Default or, with
	// OnlyFamilies, is refused.
	Families     map[string]hfile.WriterOptions
	Default      hfile.WriterOptions
	OnlyFamilies bool

	// ZstdFormKnown says that the ZstdFramed of these settings is known to fit the cluster, even where it is false.
	ZstdFormKnown bool
	// Template, if it is set, is the table whose attributes CreateStatement reproduces.
	Template *table.Table
}

// listWriterOptions returns Default, and the settings of all families.
func (o *TableOptions) listWriterOptions() []hfile.WriterOptions {
	return append(slices.Collect(maps.Values(o.Families)), o.Default)
}

// Encrypts reports whether the files of any family are encrypted.
func (o *TableOptions) Encrypts() bool {
	return slices.ContainsFunc(o.listWriterOptions(), func(o hfile.WriterOptions) bool { return o.MasterKey != nil })
}

// A Table takes the cells for one table of a Job.
type Table struct {
	job     *Job
	options TableOptions
	number  uint16
	dir     string
	regions *trie.Trie // nil while the boundaries are unknown
	batches sync.Pool

	duplicateCount atomic.Int64

	// These are guarded by job.mu.
	fileCounts map[store]int
	warned     bool
	// maxVersions has the families that were written, each with the most Puts of any one column.
	maxVersions  map[string]int
	duplicateErr error
}

type store struct {
	region int
	family string
}

var tableName = regexp.MustCompile(`^(?:([\p{L}\p{N}_]+):)?([\p{L}\p{N}_][\p{L}\p{N}_.-]*)$`)

// AddTable adds a table to the job.
func (j *Job) AddTable(o TableOptions) (*Table, error) {
	t, err := j.addTable(o)
	if err != nil {
		return nil, err
	}
	if o.Encrypts() {
		j.sortMu.Lock()
		j.sorter.EnableEncryption()
		j.sortMu.Unlock()
	}
	if t.number == 0 { // before any work is done
		if err := j.checkEarlierOutput(); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (j *Job) addTable(o TableOptions) (*Table, error) {
	t := &Table{job: j, options: o, fileCounts: map[store]int{}, maxVersions: map[string]int{}}
	if o.Name != "" {
		parts := tableName.FindStringSubmatch(o.Name)
		if parts == nil {
			return nil, fmt.Errorf("%q is not a valid name for a table", o.Name)
		}
		if t.dir = parts[2] + "/"; parts[1] != "" && parts[1] != "default" {
			t.dir = parts[1] + "/" + t.dir
		}
	}
	if o.Regions < 0 || o.Regions > splits.MaxRegions || o.Regions > 0 && len(o.Boundaries) > 0 {
		return nil, fmt.Errorf("a table takes either boundaries, or a number of regions up to %d", splits.MaxRegions)
	}
	if o.Regions <= 1 {
		if err := t.setBoundaries(o.Boundaries); err != nil {
			return nil, err
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, other := range j.tables {
		if strings.HasPrefix(t.dir, other.dir) || strings.HasPrefix(other.dir, t.dir) {
			return nil, fmt.Errorf("the tables %q and %q would share a directory", other.options.Name, o.Name)
		}
	}
	if len(j.tables) == maxTables {
		return nil, fmt.Errorf("a job takes at most %d tables", maxTables)
	}
	t.number, j.tables = uint16(len(j.tables)), append(j.tables, t)
	return t, nil
}

func (t *Table) setBoundaries(boundaries [][]byte) (err error) {
	if err := splits.Validate(boundaries); err != nil {
		return err
	}
	t.options.Boundaries = boundaries
	t.regions, err = trie.New(boundaries)
	return err
}

// Boundaries returns the start rows of all regions but the first.
func (t *Table) Boundaries() [][]byte { return t.options.Boundaries }

// tableKeyLen is the length of the table's number, which precedes the row in a sort key.
const tableKeyLen = 2

// keys returns the sort keys of the regions from first up to end.
func (t *Table) keys(first, end int) rowsort.Range {
	be := binary.BigEndian
	keys := rowsort.Range{From: be.AppendUint16(nil, t.number), To: be.AppendUint16(nil, t.number+1)}
	if first > 0 {
		keys.From = append(keys.From, t.Boundaries()[first-1]...)
	}
	if end <= len(t.Boundaries()) {
		keys.To = append(be.AppendUint16(nil, t.number), t.Boundaries()[end-1]...)
	}
	return keys
}

// writerOptions returns the options of a family's files, or the reason why it cannot have any.
func (t *Table) writerOptions(family string) (hfile.WriterOptions, error) {
	o, known := t.options.Families[family]
	if !known {
		if o = t.options.Default; t.options.OnlyFamilies {
			return o, fmt.Errorf("the table has no family %q, only %q", family, slices.Sorted(maps.Keys(t.options.Families)))
		}
	}
	illegal := func(r rune) bool { return r < ' ' || r == 0x7F || strings.ContainsRune(`:\/`, r) }
	if family == "" || len(family) > kv.MaxFamilyLen || family[0] == '.' || strings.ContainsFunc(family, illegal) ||
		family == "recovered.edits" || family == storage.SuccessMarker {
		return o, fmt.Errorf("%s is not a valid name for a family", kv.Quote([]byte(family)))
	}
	if o.Order != kv.DefaultOrder {
		return o, errors.New("bulk-load files can only have the default order of rows")
	}
	job := &t.job.options
	o.Origin, o.MajorCompacted, o.Tags, o.SequenceID = hfile.BulkLoad, true, true, job.SequenceID
	info := hfile.FileInfo{
		hfile.InfoBulkLoadTask:           []byte(sourceTask),
		hfile.InfoExcludeMinorCompaction: wire.Bool(job.ExcludeFromMinorCompaction),
	}
	if !o.CreateTime.IsZero() {
		info[hfile.InfoBulkLoadTime] = wire.Int64(o.CreateTime.UnixMilli())
	}
	maps.Copy(info, o.Info)
	o.Info = info
	return o, nil
}

// CheckFamily reports whether the table can take cells of a family. Adding a cell checks this too, since
// it would otherwise fail only after the sorting.
func (t *Table) CheckFamily(family string) error {
	o, err := t.writerOptions(family)
	if err != nil {
		return err
	}
	return o.Validate()
}

// Add copies cells, of any rows and in any order, into the job. Of cells with equal keys the one added
// last wins. If one is refused, none is added. A Batch is faster for many.
func (t *Table) Add(cells ...kv.Cell) error {
	b, _ := t.batches.Get().(*Batch)
	if b == nil {
		b = t.NewBatch()
	}
	defer t.batches.Put(b)
	for i := range cells {
		if err := b.AddCell(&cells[i]); err != nil {
			b.empty()
			return err
		}
	}
	return b.Flush()
}

// countFile is called before a file is created.
func (t *Table) countFile(s store) {
	t.job.mu.Lock()
	defer t.job.mu.Unlock()
	if t.fileCounts[s]++; t.fileCounts[s] > loaderFileLimit && !t.warned {
		t.warned = true
		t.job.warnf("the family %q of region %d of %s is getting more than %d files, which the loader refuses; use more regions "+
			"or larger files, or raise hbase.mapreduce.bulkload.max.hfiles.perRegion.perFamily",
			s.family, s.region+1, cmp.Or(t.options.Name, "the table"), loaderFileLimit)
	}
}

// RefuseDuplicates makes Commit fail with cause if several cells have the same key, in place of keeping the last.
func (t *Table) RefuseDuplicates(cause error) {
	t.job.mu.Lock()
	defer t.job.mu.Unlock()
	t.duplicateErr = cause
}

// ZstdFormWarning is the warning about ZSTD files whose form was not chosen.
const ZstdFormWarning = "the files have the plain form of ZSTD, which is a guess: Hadoop's native codec, HBase's default, reads only " +
	"the plain form, and hbase-compression-zstd only the framed form"

// finish checks what was written.
func (t *Table) finish() error {
	t.job.mu.Lock()
	defer t.job.mu.Unlock()
	if count := t.duplicateCount.Load(); count > 0 && t.duplicateErr != nil {
		return fmt.Errorf("%d cells have the same row, column and timestamp as others: %w", count, t.duplicateErr)
	}
	for family := range t.maxVersions {
		o, _ := t.writerOptions(family) // valid, since files were written
		if o.Compression == block.Zstd && !t.options.ZstdFormKnown && !o.Codec.ZstdFramed && o.Codec.ZstdDictionary == nil {
			t.job.warnf(ZstdFormWarning)
			break
		}
	}
	return nil
}
