// Package tune tries storage settings on a sample of a file or a table, and recommends some.
//
// It measures every codec and encoding at several block sizes, and the types of Bloom filter. The
// speeds are those of this library, on one thread and in memory. They rank settings; they do not
// predict a RegionServer's.
package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/table"
)

// The defaults of Options.
const (
	DefaultBudget     = 15 * time.Second
	DefaultSampleSize = 8 << 20
)

// MaxSampleSize bounds Options.SampleSize, since a sample is held in memory several times over.
const MaxSampleSize = 1 << 30

// Options holds the settings of a run. The zero value aims at size.
type Options struct {
	Aim Aim
	// Budget is the time for everything. Settings that do not fit are left out, the rarest first.
	Budget time.Duration
	// SampleSize is the bytes of unencoded cells to take of each family.
	SampleSize int
	// BlockSizes are those to try. The default is 8, 16, 32, 64 and 128 KiB.
	BlockSizes []int
	// Codecs are those that the cluster has. The default is all that can be written.
	Codecs []block.Compression
	// Families limits a table to some of its families.
	Families []string
}

func (o Options) withDefaults() (Options, error) {
	o.Budget, o.SampleSize = cmp.Or(o.Budget, DefaultBudget), cmp.Or(o.SampleSize, DefaultSampleSize)
	if len(o.BlockSizes) == 0 {
		o.BlockSizes = []int{64 << 10, 16 << 10, 128 << 10, 32 << 10, 8 << 10}
	}
	if len(o.Codecs) == 0 {
		o.Codecs = []block.Compression{block.Zstd, block.Snappy, block.NoCompression, block.LZ4, block.Gzip}
	}
	return o, o.Validate()
}

// Validate reports the first option that is out of range.
func (o Options) Validate() error {
	switch {
	case !aimNames.Valid(o.Aim):
		return fmt.Errorf("unknown %v", o.Aim)
	case o.Budget < 0:
		return fmt.Errorf("the time budget must be positive, but is %v", o.Budget)
	case o.SampleSize < 0 || o.SampleSize > MaxSampleSize:
		return fmt.Errorf("the sample size must be from 1 to %d bytes, not %d", MaxSampleSize, o.SampleSize)
	}
	var errs []error
	for _, size := range o.BlockSizes {
		if !isFamilyBlockSize(size) {
			errs = append(errs, fmt.Errorf("a family's block size must be from 1 KiB to 16 MiB, not %d bytes", size))
		}
	}
	for _, codec := range o.Codecs {
		errs = append(errs, hfile.WriterOptions{Compression: codec}.Validate())
	}
	return cmp.Or(errs...)
}

// isFamilyBlockSize reports whether HBase lets a family have the size.
func isFamilyBlockSize(size int) bool { return 1<<10 <= size && size <= 16<<20 }

// A Report is the result for a file, or for the families of a table. Names are in the escapes of kv.Escape.
type Report struct {
	Source   string    `json:"source"`
	Aim      string    `json:"aim"`
	Families []*Family `json:"families"`
	// Caveat says what the speeds are.
	Caveat string `json:"caveat"`
}

// A Family is the result for one family. One without cells has no trials.
type Family struct {
	Name string `json:"family"`
	// Size is that of the files as they are.
	Size        int64 `json:"size"`
	SampleCells int64 `json:"sample_cells"`
	SampleBytes int64 `json:"sample_bytes"`
	// Trials is sorted by size. Untried counts the settings that the time did not allow.
	Trials  []*Trial `json:"trials"`
	Untried int      `json:"untried"`
	// Current is nil if this library cannot write the current codec.
	Current     *Trial        `json:"current"`
	Recommended *Trial        `json:"recommended"`
	Filters     []FilterTrial `json:"bloom_filters"`
	// Bloom is the recommended type of filter.
	Bloom string `json:"bloom"`
	// Alter is the statement for HBase's shell that sets what is recommended.
	Alter string   `json:"alter"`
	Notes []string `json:"notes"`
}

// A Trial is one choice of settings, with the current Bloom filter.
type Trial struct {
	Compression string `json:"compression"`
	Encoding    string `json:"encoding"`
	BlockSize   int    `json:"block_size"`
	// Options are all that it takes to write a file so.
	Options hfile.WriterOptions `json:"-"`

	// Size is predicted for a rewrite of all the data, with one file for each store.
	Size int64 `json:"size"`
	// Write and Scan are in cells a second. A look-up reads and decodes its block, as on a cache miss.
	Write   float64 `json:"write_cells_per_second"`
	Scan    float64 `json:"scan_cells_per_second"`
	LookUps float64 `json:"lookups_per_second"`
	// Unbeaten says that no other trial is as good in all four, and better in one.
	Unbeaten bool `json:"unbeaten"`
}

// A FilterTrial is one type of Bloom filter, with the current settings otherwise.
type FilterTrial struct {
	Type  string  `json:"type"`
	Size  int64   `json:"size"` // predicted, of the filters alone
	Write float64 `json:"write_cells_per_second"`
	// These look up rows that the file lacks, and columns that a row lacks.
	AbsentRows    float64 `json:"absent_rows_per_second"`
	AbsentColumns float64 `json:"absent_columns_per_second"`
}

const caveat = "The speeds are this library's, on one thread and in memory, and not a RegionServer's: use them to compare settings. " +
	"Where disk or network is the limit, the smaller files are the faster ones."

// File tunes one file. The statement that it recommends has TABLE for the table's name.
func File(ctx context.Context, r *hfile.Reader, o Options) (*Report, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	first, _ := r.FirstKey()
	j := job{Options: o, table: "TABLE", family: cmp.Or(string(first.Family), "FAMILY"), borrowed: true, stores: []store{{
		size: r.Size(), region: &table.Region{},
		open: func(context.Context) ([]*table.OpenFile, error) { return []*table.OpenFile{{Reader: r}}, nil },
	}}}
	f, err := j.run(ctx, o.Budget)
	if err != nil {
		return nil, err
	}
	return &Report{Source: r.Path(), Aim: o.Aim.String(), Families: []*Family{f}, Caveat: caveat}, nil
}

// Table tunes each family of a table or a snapshot. They share the budget.
func Table(ctx context.Context, t *table.Table, o Options) (*Report, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	for _, name := range o.Families {
		if _, err := t.FamilyIndex(name); err != nil {
			return nil, err
		}
	}
	var jobs []job
	for i := range t.Families {
		j := job{Options: o, table: t.Name, family: t.Families[i].Name, schema: &t.Families[i]}
		for r := range t.Regions {
			region := &t.Regions[r]
			j.stores = append(j.stores, store{region.Stores[i].Size(), region, func(ctx context.Context) ([]*table.OpenFile, error) {
				return t.OpenStore(ctx, region, i)
			}})
		}
		if len(o.Families) == 0 || slices.Contains(o.Families, j.family) {
			jobs = append(jobs, j)
		}
	}
	report, deadline := &Report{Source: t.String(), Aim: o.Aim.String(), Caveat: caveat}, time.Now().Add(o.Budget)
	for i, j := range jobs {
		f, err := j.run(ctx, time.Until(deadline)/time.Duration(len(jobs)-i))
		if err != nil {
			return nil, err
		}
		report.Families = append(report.Families, f)
	}
	return report, nil
}
