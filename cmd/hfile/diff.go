package main

import (
	"bufio"
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

type diffOptions struct {
	scanFlags
	sources []sourceFlags // in the order given
	both    sourceFlags
}

func (a *app) newDiff() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff FILE FILE | ROOT [ROOT] --snapshot NAME | --table NS:NAME ...",
		Short: "List the rows that differ between two snapshots, tables or files",
		Long: `List the rows that were added, removed or changed from the first side to the second. Snapshots and
tables are compared by what a scan returns, and files by the cells that they store; both with tags.
Within one root, regions that have the same files on both sides are not read. A root or a name that
is given once serves both sides.

The exit status is 0 if the sides are equal, 1 if they differ, and 2 for any failure.`,
		Example: `  hfile diff /hbase --snapshot monday --snapshot tuesday  # exits with 1 if rows differ
  hfile diff /hbase /backup --snapshot monday
  hfile diff FILE1 FILE2  # exits with 1 if rows differ`,
		Args: wantArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error { return a.diff(cmd.Context(), args, &o) },
	}
	flags := cmd.Flags()
	registerExcept(flags, o.register, "limit")
	flags.Func("snapshot", "a side is the snapshot of this `NAME`", func(name string) error {
		o.sources = append(o.sources, sourceFlags{snapshot: name})
		return nil
	})
	flags.Func("table", "a side is the table `NS:NAME`", func(name string) error {
		o.sources = append(o.sources, sourceFlags{table: name})
		return nil
	})
	o.both.registerIgnoreWALs(flags)
	o.both.registerLimit(flags)
	return cmd
}

func (a *app) diff(ctx context.Context, paths []string, o *diffOptions) error {
	switch {
	case len(o.sources) == 0 && len(paths) == 2 && !o.given():
		if err := o.both.check(); err != nil {
			return err
		}
		return a.withFile(ctx, paths[0], nil, func(before *hfile.Reader) error {
			return a.withFile(ctx, paths[1], nil, func(after *hfile.Reader) error { return a.printChanges(table.DiffFiles(before, after)) })
		})
	case len(o.sources) == 0 || len(o.sources) > 2 || len(o.sources)+len(paths) < 3:
		return usagef("name two sides: two files without the flags of a scan, or roots with two of --snapshot and --table")
	}
	for _, key := range sourceSettings {
		if _, given := o.settings[key]; given {
			return usagef("-D%s has no effect; name the sides with ROOT, --snapshot and --table", key)
		}
	}
	sides, err := a.openSides(ctx, paths, o)
	if err != nil {
		return err
	}
	s, err := a.buildScan(&o.scanFlags, sides[0].Order)
	if err != nil {
		return err
	}
	return a.printChanges(table.Diff(ctx, sides[0], sides[1], s, o.options))
}

// openSides reads both sides from one table.Root if their roots are the same directory.
func (a *app) openSides(ctx context.Context, paths []string, o *diffOptions) (sides [2]*table.Table, err error) {
	if o.both.maxManifestSize != 0 && !slices.ContainsFunc(o.sources, func(f sourceFlags) bool { return f.snapshot != "" }) {
		return sides, usagef("--max-manifest-size needs --snapshot")
	}
	var root *table.Root
	for i := range sides {
		own, err := a.openRoot(ctx, paths[min(i, len(paths)-1)], &o.both)
		if err != nil {
			return sides, err
		}
		if root == nil || !storage.SameLocation(root.Locations()[0], own.Locations()[0]) {
			root = own
		}
		if sides[i], err = o.sources[min(i, len(o.sources)-1)].readLayout(ctx, root); err != nil {
			return sides, err
		}
	}
	return sides, nil
}

func (a *app) printChanges(changes iter.Seq2[table.Change, error]) error {
	out := bufio.NewWriter(a.stdout)
	var result error
	for change, err := range changes {
		if err == nil {
			line := append(append(out.AvailableBuffer(), change.Kind.String()...), '\t')
			_, err = out.Write(append(kv.AppendEscaped(line, change.Row), '\n'))
		}
		if err != nil {
			return cmp.Or(err, out.Flush())
		}
		result = exitStatus(exitFailure)
	}
	return cmp.Or(out.Flush(), result)
}
