package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/bulkload/splits"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/trie"
)

// A sparkImport is the options of a write.
type sparkImport struct {
	importOptions
	boundaries [][]byte
	// settled says that the boundaries are given, and replace those that a live table has by now.
	settled bool
}

func (a *app) parseSparkImport(ctx context.Context, r *sparkRequest) (*sparkImport, error) {
	o := new(sparkImport)
	o.bulk = bulkFlags{output: new(outputFlags), layout: new(layoutFlags)}
	flags := a.newSparkFlags(&o.bulk.output.path, &o.text.schema)
	o.text.register(flags)
	o.bulk.register(flags, "")
	o.bulk.layout.register(flags)
	flags.BoolVar(&o.bulk.output.force, "force", false, "")
	flags.Func("memory", "", parseInto(&o.bulk.job.Memory, parseSize))
	flags.StringVar(&o.bulk.job.TempDir, "temp-dir", r.TempDir, "")
	flags.Func("now", "", parseInto(&o.bulk.job.Now, parseTime))
	flags.Func("boundaries", "", func(text string) (err error) {
		o.settled = true
		o.boundaries, err = splits.Read(strings.NewReader(text), "boundaries")
		return err
	})
	err := r.Options.apply(flags, "field", "columns", "format", "separator", "header", "skip-lines", "trim-spaces", "allow-short-lines",
		"null", "csv-formulas", "multiline", "dry-run", "save-partitions")
	if t := &o.bulk.target; err == nil && o.settled && (t.splitsFile != "" || t.regions != 0) {
		err = errors.New("give only one of boundaries, splits and regions")
	}
	if err != nil {
		return nil, err
	}
	return o, cmp.Or(a.loadAccess(), o.bulk.check(), a.completeText(ctx, &o.text))
}

func (a *app) sparkTarget(ctx context.Context, o *sparkImport) (bulkload.TableOptions, error) {
	target, err := a.importTarget(ctx, &o.importOptions)
	if o.settled {
		target.Boundaries = o.boundaries
	}
	return target, err
}

// importStream writes the records of stdin to the output that the options name.
func (a *app) importStream(ctx context.Context, o *sparkImport, target bulkload.TableOptions) (bulkload.Summary, error) {
	bulk := o.bulk
	bulk.saveSplits = "" // which the commit writes
	run, err := a.startBulk(ctx, &bulk, target)
	defer run.abort()
	if err != nil {
		return bulkload.Summary{}, err
	}
	input := ingest.Input{Name: "the DataFrame", Format: ingest.Arrow, Open: func() (io.ReadCloser, error) { return io.NopCloser(a.stdin), nil }}
	if _, err := run.read([]ingest.Input{input}, o.text.options); errors.Is(err, ingest.ErrNoShape) {
		return bulkload.Summary{}, usagef("%v; give the option schema or fields, or row-key and family", err)
	} else if err != nil {
		if bad, isRecord := errors.AsType[*ingest.LineError](err); isRecord {
			bad.Fatal = true // Spark has no option to skip it
		}
		return bulkload.Summary{}, adviseTempDir(o.text.advise(err))
	}
	return run.commit()
}

// A writePlan has options on which all tasks agree.
type writePlan struct {
	Options sparkOptions `json:"options"`
	// Key has the places of the row key's fields in the header.
	Key     []int `json:"key"`
	Regions int   `json:"regions"`
	// Sample is the number of keys that the step "sample" needs for the boundaries, or 0 if they are known.
	Sample int    `json:"sample"`
	Job    string `json:"job"`
}

func (p *writePlan) settle(boundaries [][]byte) {
	var text strings.Builder
	_ = splits.WriteText(&text, boundaries) // which cannot fail
	p.Options["boundaries"], p.Regions = text.String(), len(boundaries)+1
	for _, name := range []string{"splits", "regions", "split-algorithm", "first-row", "last-row"} {
		delete(p.Options, name)
	}
}

// sparkPrepare tries the options on a stream without records, so that a mistake shows before the job starts.
func (a *app) sparkPrepare(ctx context.Context, r *sparkRequest) (any, error) {
	return a.prepareWrite(ctx, r)
}

func (a *app) prepareWrite(ctx context.Context, r *sparkRequest) (*writePlan, error) {
	const keysPerRegion, mostKeys = 1000, 2 * splits.MaxRegions
	o, err := a.parseSparkImport(ctx, r)
	if err != nil {
		return nil, err
	}
	target, err := a.sparkTarget(ctx, o)
	if err != nil {
		return nil, err
	}
	plan := &writePlan{Options: r.Options}
	if target.Regions > 1 {
		plan.Sample, target.Regions = min(keysPerRegion*target.Regions, mostKeys), 0
	} else {
		plan.settle(target.Boundaries)
	}
	if o.bulk.job.Now.IsZero() {
		r.Options["now"] = strconv.FormatInt(time.Now().UnixMilli(), 10)
	}
	o.bulk.dryRun = true
	if _, err := a.importStream(ctx, o, target); err != nil {
		return nil, err
	}
	if plan.Key, err = ingest.KeyFields(r.Header, o.text.options); err != nil {
		return nil, err
	}
	return plan, cmp.Or(a.checkSparkOutput(ctx, &o.bulk), a.makePortable(ctx, r.Options))
}

func (a *app) checkSparkOutput(ctx context.Context, f *bulkFlags) error {
	out, err := a.locateBulkOutput(ctx, f)
	if err == nil {
		err = storage.CheckOutsideRoot(ctx, out)
	}
	if err == nil {
		_, err = storage.CheckDestination(ctx, out.Store, out.Name, f.output.force)
	}
	if err == nil {
		err = bulkload.CheckEarlierOutput(ctx, out, a.access.readerOptions())
	}
	if err == nil && f.saveSplits != "" {
		var file storage.PendingFile
		if file, err = a.createSplitsFile(ctx, f); err == nil {
			err = file.Abort()
		}
	}
	return adviseOverwrite(err)
}

// sparkSample chooses boundaries from random keys.
func (a *app) sparkSample(ctx context.Context, r *sparkRequest) (any, error) {
	o, err := a.parseSparkImport(ctx, r)
	if err != nil {
		return nil, err
	}
	var sample, boundaries [][]byte
	err = ingest.RowKeys(a.stdin, o.text.options, func(keys [][]byte) error {
		for _, key := range keys {
			sample = append(sample, bytes.Clone(key))
		}
		return nil
	})
	slices.SortFunc(sample, bytes.Compare)
	regions := o.bulk.target.regions
	for i := 1; i < regions && len(sample) > 0; i++ {
		if key := sample[int64(i)*int64(len(sample))/int64(regions)]; !bytes.Equal(key, sample[0]) {
			boundaries = append(boundaries, key)
		}
	}
	plan := writePlan{Options: r.Options}
	if plan.settle(slices.CompactFunc(boundaries, bytes.Equal)); plan.Regions < regions && err == nil {
		a.notef("warning: the data has too few distinct rows for %d regions; using %d", regions, plan.Regions)
	}
	return plan, err
}

// sparkRoute answers each key with the number of its region, in 32 bits of this machine's order.
func (a *app) sparkRoute(ctx context.Context, r *sparkRequest) (any, error) {
	o, err := a.parseSparkImport(ctx, r)
	if err != nil {
		return nil, err
	}
	regions, err := trie.New(o.boundaries)
	if err != nil {
		return nil, err
	}
	var numbers []byte
	return nil, ingest.RowKeys(a.stdin, o.text.options, func(keys [][]byte) error {
		numbers = numbers[:0]
		for _, key := range keys {
			numbers = binary.NativeEndian.AppendUint32(numbers, uint32(regions.Partition(key)))
		}
		_, err := a.stdout.Write(numbers)
		return err
	})
}
