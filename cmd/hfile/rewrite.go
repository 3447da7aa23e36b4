package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/hfile"
)

type rewriteOptions struct {
	output outputFlags
	layout layoutFlags
	table  tableRewriteFlags
}

func (a *app) newRewrite() *cobra.Command {
	var o rewriteOptions
	cmd := &cobra.Command{
		Use:   "rewrite FILE... -o FILE | rewrite ROOT --snapshot NAME -o DIR",
		Short: "Merge files into one, or turn a table into bulk-load files",
		Long: `Merge files of one family into one, keeping every cell. Of equal keys, the same one wins as in
HBase. Settings, tags and encryption stay as they are unless a flag says otherwise; where the
inputs' settings differ, those of the newest are taken.

With --snapshot or --table, write what a major compaction would keep of it as bulk-load files, with
MOB values in place. Its boundaries and settings stay too, unless flags give new ones.`,
		Example: `  hfile rewrite FILE1 FILE2 -o MERGED --compression zstd
  hfile rewrite /hbase --snapshot monday -o out --regions 32 --encoding fast_diff`,
		Args: wantArgs(1, -1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if o.table.source.given() {
				return a.rewriteTable(cmd.Context(), paths, &o.table)
			}
			return a.rewriteFiles(cmd.Context(), paths, &o)
		},
	}
	o.output.register(cmd.Flags(), "write to `FILE`, or for a table to that directory")
	o.layout.register(cmd.Flags())
	o.layout.registerDecrypt(cmd.Flags())
	o.table.register(cmd.Flags(), &o.output, &o.layout)
	return cmd
}

func (a *app) rewriteFiles(ctx context.Context, paths []string, o *rewriteOptions) error {
	if err := cmp.Or(o.output.require(), o.table.requireUnused()); err != nil {
		return err
	}
	inputs := make([]*hfile.Reader, len(paths))
	for i, path := range paths {
		r, f, err := a.openReader(ctx, path, nil)
		if err != nil {
			return err
		}
		defer f.Close()
		inputs[i] = r
	}
	settings, err := hfile.RewriteOptions(inputs...)
	if err != nil {
		return err
	}
	destination, err := a.planFile(ctx, &settings, &o.layout, &o.output, true)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	out, err := destination.CreateFile(ctx, o.output.force)
	if err != nil {
		return err
	}
	defer out.Abort()
	if err := hfile.Rewrite(out, settings, inputs...); err != nil {
		return err
	}
	return out.Commit()
}
