package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/internal/progress"
	"github.com/gohfile/go-hfile/internal/render"
)

type importOptions struct {
	bulk         bulkFlags
	text         textFlags
	rejects      rejectFlags
	definitions  []string
	anyFamily    bool
	defaultCodec block.Compression // hfile.compression
}

func (a *app) newImport() *cobra.Command {
	o := importOptions{bulk: bulkFlags{output: new(outputFlags), layout: new(layoutFlags)}}
	cmd := &cobra.Command{
		Use:   "import INPUT... -o DIR",
		Short: "Turn unsorted CSV, TSV, JSON Lines, Arrow or Parquet into bulk-load files",
		Long: `Turn records, in any order, into the files that HBase's bulk loader takes. An INPUT is a file, a
folder or - for stdin, and may be compressed with gzip, zstd, bzip2 or Hadoop's Snappy, LZ4 or deflate.
Directories named NAME=VALUE are fields. Among duplicates the last one wins.

To store values as text, name the fields by position with --columns, or by the header with --row-key
and --family. To store numbers, dates and keys as HBase's or Phoenix's types, give a --schema. With none
of these, each record is one cell, as scan and cat write it in any format.

The regions' boundaries come from --splits, --splits-from or --regions; without any, the files are
for one region. DIR appears only when it is complete.

With -Dimporttsv.* options, the arguments are TABLE INPUT, and lines are parsed as ImportTsv does.`,
		Example: `  hfile import events.csv -o out --row-key id --family d --regions 16 --compression zstd
  hfile import new-orders.parquet -o out --schema orders.schema --splits-from /hbase --table orders
  hfile import logs/ -o out --columns HBASE_ROW_KEY,info:name,info:total --splits-from /hbase --table orders
  hfile import -Dimporttsv.columns=HBASE_ROW_KEY,f:a,f:b -Dimporttsv.bulk.output=out --splits splits.txt logs input.tsv`,
		Args: wantArgs(1, -1),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			o.text.headerGiven = cmd.Flags().Changed("header")
			if paths, err = a.applyDefinitions(&o, paths); err != nil {
				return err
			}
			return a.importText(cmd.Context(), paths, &o)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	o.bulk.output.register(flags, "write to the directory `DIR`")
	o.text.register(flags)
	o.rejects.register(flags)
	o.bulk.register(flags, "")
	flags.Func("memory", "sort within this `SIZE`, and on disk beyond it (default 384MiB)", parseInto(&o.bulk.job.Memory, parseSize))
	flags.StringVar(&o.bulk.job.TempDir, "temp-dir", "", "sort on disk in `DIR` (default: beside the output)")
	o.bulk.layout.register(flags)
	flags.StringArrayVarP(&o.definitions, "define", "D", nil, "an option of ImportTsv, as `KEY=VALUE`")
	return cmd
}

func (a *app) importText(ctx context.Context, paths []string, o *importOptions) error {
	if err := cmp.Or(o.bulk.check(), o.rejects.check(o.text.options.ImportTsv), a.completeText(ctx, &o.text)); err != nil {
		return err
	}
	stdinCount := 0
	for _, path := range append([]string{o.bulk.target.splitsFile, o.text.schema.file}, paths...) {
		if path == "-" {
			stdinCount++
		}
	}
	if stdinCount > 1 {
		return usagef("stdin can be read only once")
	}
	inputs, err := a.listInputs(ctx, paths)
	if err != nil {
		return err
	}
	target, err := a.importTarget(ctx, o)
	if err != nil {
		return err
	}
	defer limitHeap(cmp.Or(o.bulk.job.Memory, bulkload.DefaultMemory))()
	ctx, stop := interruptible(ctx)
	defer stop()
	run, err := a.startBulk(ctx, &o.bulk, target)
	defer run.abort()
	if err != nil {
		return err
	}
	rejects, err := o.rejects.start(run)
	if err != nil {
		return err
	}
	if rejects != nil {
		o.text.options.BadLine = rejects.add
	}
	stats, err := run.read(inputs, o.text.options)
	if err != nil {
		return adviseTempDir(o.text.advise(err))
	}
	if rejects != nil {
		if err := rejects.flush(); err != nil {
			return err
		}
	}
	summary, err := run.commit()
	if err != nil {
		return err
	}
	a.notef("read %s from %s", render.Plural(stats.Records, "record"), render.Plural(len(inputs), "input"))
	if stats.BadLines > 0 {
		a.notef("skipped %s, saved in %s", render.Plural(stats.BadLines, "bad line"), rejects.path)
	}
	// Without a statement the loader creates the table, with one version.
	isNewTable := o.bulk.target.root == "" && (o.bulk.target.given() || run.table.MaxVersions() > 1)
	return run.report(summary, isNewTable && summary.Cells > 0)
}

func (a *app) importTarget(ctx context.Context, o *importOptions) (target bulkload.TableOptions, _ error) {
	if err := a.resolveTarget(ctx, &o.bulk.target, &target); err != nil {
		return target, err
	}
	target.OnlyFamilies = target.OnlyFamilies && !o.anyFamily
	target.Default.Compression = o.defaultCodec
	return target, nil
}

func (r *bulkRun) read(inputs []ingest.Input, o ingest.Options) (ingest.Stats, error) {
	var size int64
	for _, input := range inputs {
		size += input.Size
	}
	o.Warn = func(odd *ingest.LineError) { r.notef("warning: %v; %s", odd, describeFix(odd.Fix)) }
	o.Notify = r.notify
	var bytes, records atomic.Int64
	o.Progress = func(s ingest.Stats) {
		bytes.Store(s.Bytes)
		records.Store(s.Records)
	}
	defer progress.Show(r.stderr, func() progress.Status {
		return progress.Status{Done: bytes.Load(), Total: size, Text: fmt.Sprintf("reading, %d records", records.Load())}
	})()
	return ingest.Import(r.ctx, r.table, inputs, o)
}

// limitHeap keeps garbage from doubling the memory of a sort, unless the user has set Go's own limit.
func limitHeap(memory int64) (restore func()) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	const base, perThread = 24 << 20, 16 << 20
	old := debug.SetMemoryLimit(min(memory, math.MaxInt64/2) + base + perThread*int64(runtime.GOMAXPROCS(0)))
	return func() { debug.SetMemoryLimit(old) }
}
