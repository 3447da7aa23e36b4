package bulkload

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

// TableOptionsOf returns the boundaries and the families' settings of an existing table or snapshot. The
// master key is needed if it is encrypted, and is given only to the families that are.
func TableOptionsOf(ctx context.Context, t *table.Table, key block.MasterKey) (TableOptions, error) {
	o := TableOptions{Families: map[string]hfile.WriterOptions{}, OnlyFamilies: true, Template: t}
	if t.Order != kv.DefaultOrder {
		return o, fmt.Errorf("%v has the %v ordering, and cannot be bulk-loaded", t, t.Order)
	}
	for _, region := range t.Regions[1:] {
		o.Boundaries = append(o.Boundaries, region.Start)
	}
	var cluster hfile.WriterOptions // what the files show of settings that no schema holds
	for i, family := range t.Families {
		settings, err := family.WriterOptions()
		if err != nil {
			return o, err
		}
		sample, err := sampleSettings(ctx, t, i)
		if err != nil {
			return o, err
		}
		if family.Encrypted() || sample.MasterKey != nil {
			if settings.MasterKey = key; key == nil {
				return o, fmt.Errorf("the family %q of %v: %w", family.Name, t, block.ErrKeyMissing)
			}
		}
		cluster.Codec.ZstdFramed = cluster.Codec.ZstdFramed || sample.Codec.ZstdFramed
		o.ZstdFormKnown = o.ZstdFormKnown || sample.Compression == block.Zstd
		cluster.KeyHash = cmp.Or(cluster.KeyHash, sample.KeyHash)
		settings.Codec.ZstdDictionary = sample.Codec.ZstdDictionary
		o.Families[family.Name] = settings
	}
	for name, settings := range o.Families {
		settings.Codec.ZstdFramed, settings.KeyHash = cluster.Codec.ZstdFramed, cluster.KeyHash
		o.Families[name] = settings
	}
	o.Default = cluster
	return o, nil
}

// sampleSettings looks at a few of a family's files for their encryption and their form of ZSTD.
func sampleSettings(ctx context.Context, t *table.Table, family int) (found hfile.WriterOptions, _ error) {
	left := 8
	for i := 0; i < len(t.Regions) && left > 0; i++ {
		files := t.Regions[i].Stores[family].Files
		for _, file := range files[:min(left, len(files))] {
			f, err := t.OpenFile(ctx, &t.Regions[i], family, file)
			if err != nil {
				return found, err
			}
			settings, err := f.Reader.Settings()
			if err = errors.Join(err, f.Close()); err != nil {
				return found, err
			}
			if left--; settings.Compression == block.Zstd && !found.Codec.ZstdFramed {
				found.Compression = block.Zstd
				found.Codec = settings.Codec
			}
			if settings.MasterKey != nil {
				found.MasterKey, found.KeyHash = settings.MasterKey, settings.KeyHash
			}
		}
	}
	return found, nil
}

// Rewrite writes what a major compaction keeps of a table or snapshot; see scan.Plan.Compact. With
// TableOptions.Regions, it takes the boundaries from the source's indexes. It returns the work done, and
// Job.Progress follows it.
func (t *Table) Rewrite(source *table.Table, o table.CompactOptions) (_ scan.Stats, err error) {
	job := t.job
	defer func() { err = job.fail(err) }()
	if err := t.AddInputs(source.Root().Locations()...); err != nil {
		return scan.Stats{}, err
	}
	var size int64
	for i := range source.Families {
		if err := t.checkRewrite(source, i, o); err != nil {
			return scan.Stats{}, err
		}
		for _, region := range source.Regions {
			size += region.Stores[i].Size()
		}
	}
	if t.regions == nil {
		if err := t.divide(source, size); err != nil {
			return scan.Stats{}, err
		}
	}
	if o.Now.IsZero() {
		o.Now = job.options.Now
	}
	compactor, err := source.Compact(job.ctx, o)
	if err != nil {
		return scan.Stats{}, err
	}
	defer compactor.Close()
	job.toWrite.Store(size)
	families := len(source.Families)
	stores := (len(t.Boundaries()) + 1) * families
	err = job.runTasks(stores, func(task int) error {
		threads := 1
		if stores-task <= job.options.Threads { // the last ones use the cores that the others leave idle
			threads = job.options.Threads
		}
		out, keys := rewriter{t.newWriter(threads), compactor}, t.keys(task/families, task/families+1)
		err := job.fail(compactor.Run(task%families, scan.Rows{Low: keys.From[tableKeyLen:], High: keys.To[tableKeyLen:]}, threads, out))
		return cmp.Or(err, out.Close())
	})
	return compactor.Stats(), err
}

// Errors of Rewrite, each with the member of table.CompactOptions that accepts the loss.
var (
	// ErrWouldDecrypt needs Decrypt.
	ErrWouldDecrypt = errors.New("it is encrypted, but its new files would not be")
	// ErrWouldDropDeletedCells needs DropDeletedCells.
	ErrWouldDropDeletedCells = errors.New("it keeps deleted cells under NEW_VERSION_BEHAVIOR, which goes by an order of writes that a bulk load cannot keep")
)

// checkRewrite refuses a family of source that the table cannot take without loss.
func (t *Table) checkRewrite(source *table.Table, familyIndex int, o table.CompactOptions) error {
	family := source.Families[familyIndex]
	if err := t.CheckFamily(family.Name); err != nil {
		return err
	}
	if family.NewVersionBehavior && family.KeepDeleted != scan.KeepDeletedFalse && !o.DropDeletedCells {
		return fmt.Errorf("the family %q of %v: %w", family.Name, source, ErrWouldDropDeletedCells)
	}
	settings, err := t.writerOptions(family.Name)
	if err != nil || settings.MasterKey != nil || o.Decrypt || source.Root().Options().Reader.MasterKey == nil {
		return err
	}
	sample, err := sampleSettings(t.job.ctx, source, familyIndex)
	if err == nil && (family.Encrypted() || sample.MasterKey != nil) {
		return fmt.Errorf("the family %q of %v: %w", family.Name, source, ErrWouldDecrypt)
	}
	return err
}

// divide chooses boundaries that cut the source's stored bytes evenly.
func (t *Table) divide(source *table.Table, size int64) error {
	const splitsPerRegion = 32
	scanner, err := source.Scan(t.job.ctx, scan.Scan{Raw: true}, table.ScanOptions{SplitSize: max(1, size/int64(splitsPerRegion*t.options.Regions))})
	if err != nil {
		return err
	}
	defer scanner.Close()
	pieces, err := scanner.Splits()
	if err != nil {
		return err
	}
	return t.setChosenBoundaries(evenCuts(func(yield func([]byte, int64) bool) {
		for i := 0; i < len(pieces) && yield(pieces[i].Start, pieces[i].Size); {
			i++
		}
	}, t.options.Regions))
}

// A rewriter takes compacted cells, and keeps their timestamps as they are.
type rewriter struct {
	*Writer
	compactor *table.Compactor
}

func (r rewriter) Cells(cells []kv.Cell) error {
	for i := range cells {
		r.cell = cells[i]
		r.cell.SequenceID = 0
		if err := r.append(&r.cell); err != nil {
			return err
		}
	}
	return nil
}

func (r rewriter) EndRow([]byte) error {
	if r.rows%1024 == 1 {
		r.table.job.written.Store(r.compactor.Stats().BytesRead)
	}
	return nil
}
