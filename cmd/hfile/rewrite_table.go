package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/internal/progress"
	"github.com/gohfile/go-hfile/table"
)

// tableRewriteFlags are those that rewrite takes only for a table or snapshot.
type tableRewriteFlags struct {
	own     *pflag.FlagSet
	source  sourceFlags
	bulk    bulkFlags
	compact table.CompactOptions
}

func (f *tableRewriteFlags) register(flags *pflag.FlagSet, output *outputFlags, layout *layoutFlags) {
	f.own, f.bulk.output, f.bulk.layout = new(pflag.FlagSet), output, layout
	f.source.register(f.own)
	f.bulk.register(f.own, "target-")
	f.own.Func("now", nowUsage, parseInto(&f.compact.Now, parseTime))
	f.own.BoolVar(&f.compact.IgnoreVisibility, "ignore-visibility", false, "keep visibility labels, but compact as if there were none")
	f.own.BoolVar(&f.compact.DropDeletedCells, "drop-deleted-cells", false, "drop the deleted cells of families with both NEW_VERSION_BEHAVIOR and KEEP_DELETED_CELLS")
	flags.AddFlagSet(f.own)
}

func (f *tableRewriteFlags) requireUnused() (err error) {
	f.own.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			err = usagef("--%s needs --snapshot or --table", flag.Name)
		}
	})
	return err
}

func (a *app) rewriteTable(ctx context.Context, roots []string, f *tableRewriteFlags) error {
	if err := f.bulk.check(); err != nil {
		return err
	}
	if len(roots) != 1 {
		return usagef("give one root directory, not %d", len(roots))
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	source, err := a.openTable(ctx, roots[0], &f.source)
	if err != nil {
		return err
	}
	target, err := a.rewriteTarget(ctx, source, &f.bulk)
	if err != nil {
		return err
	}
	run, err := a.startBulk(ctx, &f.bulk, target)
	defer run.abort()
	if err != nil {
		return err
	}
	hide := progress.Show(a.stderr, run.writingStatus)
	f.compact.Decrypt = f.bulk.layout.decrypt
	_, err = run.table.Rewrite(source, f.compact)
	if hide(); err != nil {
		return err
	}
	summary, err := run.commit()
	if err != nil {
		return err
	}
	return run.report(summary, f.bulk.target.root == "")
}

func (a *app) rewriteTarget(ctx context.Context, source *table.Table, f *bulkFlags) (bulkload.TableOptions, error) {
	kept, err := bulkload.TableOptionsOf(ctx, source, a.access.key)
	if err != nil {
		return kept, err
	}
	target := kept
	if err := a.resolveTarget(ctx, &f.target, &target); err != nil {
		return target, err
	}
	for name, settings := range target.Families { // only --decrypt decrypts, whatever an existing table says
		if key := kept.Families[name].MasterKey; key != nil {
			settings.MasterKey = key
			target.Families[name] = settings
		}
	}
	if f.target.existing.table == "" {
		f.target.existing.table = source.Name
	}
	return target, nil
}
