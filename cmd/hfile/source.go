package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// sourceFlags choose a snapshot or a table in a root directory.
type sourceFlags struct {
	snapshot, table string
	ignoreWALs      bool
	maxManifestSize int64
	// silenced are the notices that do not concern a subcommand which reads no cells.
	silenced []scan.NoticeKind
}

func (f *sourceFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.snapshot, "snapshot", "", "read the snapshot `NAME` in the root directory")
	flags.StringVar(&f.table, "table", "", "read the table `NS:NAME` as its directory stands")
	f.registerIgnoreWALs(flags)
	f.registerLimit(flags)
}

func (f *sourceFlags) registerIgnoreWALs(flags *pflag.FlagSet) {
	flags.BoolVar(&f.ignoreWALs, "ignore-wals", false, "read a cluster's table without its write-ahead logs; unflushed writes are missed")
}

func (f *sourceFlags) registerLimit(flags *pflag.FlagSet) {
	flags.Func("max-manifest-size", "read snapshot manifests of up to this `SIZE` (default 64MiB)", func(text string) (err error) {
		f.maxManifestSize, err = parseSize(text)
		return err
	})
}

// given reports whether the argument is a root directory, and not a file.
func (f *sourceFlags) given() bool { return f.snapshot != "" || f.table != "" }

// check refuses the flags that have no effect on the source.
func (f *sourceFlags) check() error {
	switch {
	case f.snapshot != "" && f.table != "":
		return usagef("give --snapshot or --table, not both")
	case f.ignoreWALs && f.table == "" && f.snapshot == "": // a snapshot is read as the flag asks, without logs
		return usagef("--ignore-wals needs --table")
	case f.maxManifestSize != 0 && f.snapshot == "":
		return usagef("--max-manifest-size needs --snapshot")
	}
	return nil
}

func (a *app) openRoot(ctx context.Context, dir string, f *sourceFlags) (*table.Root, error) {
	p, err := a.locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	notify := func(notice scan.Notice) {
		if !slices.Contains(f.silenced, notice.Kind) {
			a.notify(notice)
		}
	}
	root := table.NewRoot(p.Source(), table.Options{
		Reader: a.access.readerOptions(), IgnoreWALs: f.ignoreWALs, MaxManifestSize: f.maxManifestSize, Notify: notify,
	})
	return root, a.guard.AddInputs(root.Locations()...)
}

// openTable reads the layout of the snapshot or table that the flags name.
func (a *app) openTable(ctx context.Context, dir string, f *sourceFlags) (*table.Table, error) {
	if !f.given() {
		return nil, usagef("name what to read with --snapshot or --table; \"hfile ls %s\" lists them", dir)
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	root, err := a.openRoot(ctx, dir, f)
	if err != nil {
		return nil, err
	}
	return f.readLayout(ctx, root)
}

func (f *sourceFlags) readLayout(ctx context.Context, root *table.Root) (t *table.Table, err error) {
	if f.snapshot != "" {
		t, err = root.Snapshot(ctx, f.snapshot)
	} else {
		t, err = root.Table(ctx, f.table)
	}
	return t, f.advise(err)
}

// advise names the flag that answers an error.
func (f *sourceFlags) advise(err error) error {
	switch {
	case errors.Is(err, table.ErrWALs):
		return fmt.Errorf("%w; read a snapshot, or give --ignore-wals if the table is flushed or disabled", err)
	case errors.Is(err, storage.ErrTooLarge) && f.table == "":
		return fmt.Errorf("%w; --max-manifest-size raises the limit for manifests", err)
	}
	return err
}
