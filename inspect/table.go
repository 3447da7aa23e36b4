package inspect

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/table"
)

// A Table describes a table or a snapshot. Only its live files count.
type Table struct {
	Name     string `json:"table"`
	Snapshot string `json:"snapshot,omitempty"`
	// SkipFlush marks a snapshot that lacks the writes which had not been flushed when it was taken.
	SkipFlush bool     `json:"skip_flush,omitempty"`
	Size      int64    `json:"size"`
	Files     int      `json:"files"`
	Families  []Family `json:"families"`
	Regions   []Region `json:"regions"`
	Skew      Skew     `json:"skew"`
	// Blocks counts each HFile once and whole, however many references lead to it.
	Blocks *BlockMap `json:"blocks,omitempty"`
	Damage []string  `json:"damage,omitempty"`
}

// A Family is one family's part of a table.
type Family struct {
	Name       string            `json:"name"`
	Attributes map[string]string `json:"attributes"`
	Size       int64             `json:"size"`
	Files      int               `json:"files"`
	Stats      *Stats            `json:"stats,omitempty"`
}

// A Region holds the rows from Start up to End. An empty one is no limit.
type Region struct {
	Name  string `json:"name"`
	Start string `json:"start"`
	End   string `json:"end"`
	// Size counts a reference as half its target. So does Cells, which is exact with Options.Stats.
	Size  int64 `json:"size"`
	Cells int64 `json:"cells"`
	// FamilySizes divides Size among Table.Families.
	FamilySizes []int64     `json:"family_sizes"`
	Files       []StoreFile `json:"files"`
}

// A StoreFile is one of a region's files. Its size and cells are those of the whole target.
type StoreFile struct {
	Family      string `json:"family"`
	Name        string `json:"name"`
	Path        string `json:"path"` // of the target
	Half        string `json:"half"`
	Size        int64  `json:"size"`
	Cells       int64  `json:"cells"`
	Compression string `json:"compression"`
	Encoding    string `json:"encoding"`
}

// Skew says how evenly the regions share the bytes.
type Skew struct {
	Smallest int64 `json:"smallest"`
	Median   int64 `json:"median"`
	Largest  int64 `json:"largest"`
	// LargestOverMean is 1 if all regions are of one size.
	LargestOverMean float64 `json:"largest_over_mean"`
	LargestRegion   string  `json:"largest_region"`
	EmptyRegions    int     `json:"empty_regions"`
}

// A tableReader fills in a description from several goroutines.
type tableReader struct {
	source  *table.Table
	options Options
	stats   []sharedStats // for each family
	mapped  sync.Map      // the targets whose blocks have been counted

	mu sync.Mutex
	d  *Table
}

// DescribeTable describes a table or a snapshot. Without options it reads each file's metadata.
func DescribeTable(ctx context.Context, t *table.Table, o Options) (*Table, error) {
	d := &Table{Name: escape(t.Name), Snapshot: escape(t.Snapshot), SkipFlush: t.SkipFlush, Regions: make([]Region, len(t.Regions))}
	for _, f := range t.Families {
		attributes := map[string]string{}
		for key, value := range f.Attributes {
			if !table.IsSecretAttribute(key) {
				attributes[escape(key)] = escape(value)
			}
		}
		d.Families = append(d.Families, Family{Name: escape(f.Name), Attributes: attributes})
	}
	if o.Blocks {
		d.Blocks = &BlockMap{Totals: []BlockTotal{}}
	}
	r := &tableReader{source: t, options: o, stats: make([]sharedStats, len(t.Families)), d: d}
	if err := parallel.ForEachIndex(ctx, parallel.ResolveThreads(0), len(t.Regions), r.readRegion); err != nil {
		return nil, err
	}
	for i := range d.Families {
		f := &d.Families[i]
		if d.Size, d.Files = d.Size+f.Size, d.Files+f.Files; o.Stats {
			f.Stats = r.stats[i].stats()
		}
	}
	slices.Sort(d.Damage)
	d.measureSkew()
	return d, nil
}

func (r *tableReader) readRegion(ctx context.Context, i int) error {
	region, d := &r.source.Regions[i], &r.d.Regions[i]
	*d = Region{Name: escape(region.EncodedName), Start: kv.Escape(region.Start), End: kv.Escape(region.End), Files: []StoreFile{}}
	for family := range region.Stores {
		files, err := r.source.OpenStore(ctx, region, family)
		if err != nil {
			return err
		}
		if err := errors.Join(r.readStore(ctx, region, family, files, d), table.CloseFiles(files)); err != nil {
			return err
		}
	}
	return nil
}

func (r *tableReader) readStore(ctx context.Context, region *table.Region, family int, files []*table.OpenFile, d *Region) (err error) {
	var size, cells int64
	for _, f := range files {
		t, share := f.Reader.Trailer(), table.Store{Files: []table.File{f.File}}.Size()
		size, cells = size+share, cells+int64(math.Round(float64(t.Cells)*float64(share)/float64(f.Size)))
		d.Files = append(d.Files, StoreFile{
			r.d.Families[family].Name, escape(f.Name), f.Reader.Path(), f.Half.String(), f.Size, t.Cells,
			t.Compression.String(), f.Reader.Layout().Encoding.String(),
		})
		if err := r.mapBlocks(ctx, f); err != nil {
			return err
		}
	}
	if r.options.Stats && len(files) > 0 {
		inputs := make([]hfile.MergeInput, len(files))
		for i, f := range files {
			inputs[i] = mergeInput(f, region)
		}
		if cells, err = r.stats[family].read(ctx, inputs); err != nil {
			return err
		}
	}
	if r.options.Progress != nil {
		r.options.Progress(size)
	}
	d.Size, d.Cells, d.FamilySizes = d.Size+size, d.Cells+cells, append(d.FamilySizes, size)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.d.Families[family].Size += size
	r.d.Families[family].Files += len(files)
	return nil
}

func (r *tableReader) mapBlocks(ctx context.Context, f *table.OpenFile) error {
	if !r.options.Blocks {
		return nil
	}
	if _, done := r.mapped.LoadOrStore(f.Target, true); done {
		return nil
	}
	var m BlockMap
	damage, err := m.read(ctx, f.Reader, false, nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.d.Damage = append(r.d.Damage, damage...)
	for _, total := range m.Totals {
		r.d.Blocks.addTotal(total)
	}
	return err
}

func (d *Table) measureSkew() {
	sizes := make([]int64, len(d.Regions))
	for i, r := range d.Regions {
		if sizes[i] = r.Size; r.Size > d.Skew.Largest || i == 0 {
			d.Skew.Largest, d.Skew.LargestRegion = r.Size, r.Name
		}
		if r.Cells == 0 {
			d.Skew.EmptyRegions++
		}
	}
	if d.Skew.LargestOverMean = 1; d.Size > 0 {
		slices.Sort(sizes)
		d.Skew.Smallest, d.Skew.Median = sizes[0], (sizes[(len(sizes)-1)/2]+sizes[len(sizes)/2])/2
		d.Skew.LargestOverMean = math.Round(100*float64(d.Skew.Largest)*float64(len(sizes))/float64(d.Size)) / 100
	}
}
