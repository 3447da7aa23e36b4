package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/splits"
	"github.com/gohfile/go-hfile/scan"
)

// targetFlags describe the table that bulk-load files are for.
type targetFlags struct {
	splitsFile        string
	root              string
	existing          sourceFlags // in root; without one, its table is only a name
	regions           int
	algorithm         string
	firstRow, lastRow []byte
}

// register puts a prefix on the flags that name an existing table, for verbs that also read one.
func (f *targetFlags) register(flags *pflag.FlagSet, prefix string) {
	flags.StringVar(&f.splitsFile, "splits", "", "take the boundaries from `FILE`: one row a line, or Hadoop's partition file")
	flags.StringVar(&f.root, "splits-from", "", "take boundaries and settings from a table or snapshot in the directory `ROOT`")
	flags.StringVar(&f.existing.table, prefix+"table", "", "the table `NS:NAME` that the files are for")
	flags.StringVar(&f.existing.snapshot, prefix+"snapshot", "", "with --splits-from, the snapshot `NAME` of that table")
	flags.IntVar(&f.regions, "regions", 0, "choose boundaries for `N` regions; of even size, unless --split-algorithm is given")
	flags.StringVar(&f.algorithm, "split-algorithm", "", "with --regions, RegionSplitter's `NAME`: HexStringSplit, DecimalStringSplit or UniformSplit")
	choices(flags, "split-algorithm", "HexStringSplit", "DecimalStringSplit", "UniformSplit")
	rowFlag(flags, &f.firstRow, "first-row", "the lowest `ROW` for --split-algorithm")
	rowFlag(flags, &f.lastRow, "last-row", "the highest `ROW` for --split-algorithm")
}

func (f *targetFlags) given() bool { return f.splitsFile != "" || f.root != "" || f.regions != 0 }

func (f *targetFlags) check() error {
	switch {
	case f.splitsFile != "" && f.root != "" || f.regions != 0 && (f.splitsFile != "" || f.root != ""):
		return usagef("give only one of --splits, --splits-from and --regions")
	case f.regions < 0 || f.regions > splits.MaxRegions:
		return usagef("--regions must be from 1 to %d", splits.MaxRegions)
	case f.algorithm != "" && f.regions == 0:
		return usagef("--split-algorithm needs --regions")
	case f.algorithm == "" && len(f.firstRow)+len(f.lastRow) > 0:
		return usagef("--first-row and --last-row need --split-algorithm")
	case f.root == "" && f.existing.snapshot != "":
		return usagef("name the directory that holds the snapshot %s with --splits-from", f.existing.snapshot)
	case f.root != "" && !f.existing.given():
		return usagef("--splits-from needs the name of a table or a snapshot; \"hfile ls %s\" lists them", f.root)
	}
	return nil
}

// resolveTarget changes o as the flags say. It also learns the name of an existing table.
func (a *app) resolveTarget(ctx context.Context, f *targetFlags, o *bulkload.TableOptions) (err error) {
	switch {
	case f.root != "":
		source := f.existing
		source.ignoreWALs = true // no cell is read
		source.silenced = []scan.NoticeKind{scan.IgnoredWALs, scan.SkipFlushSnapshot}
		if source.snapshot != "" {
			source.table = ""
		}
		t, err := a.openTable(ctx, f.root, &source)
		if err != nil {
			return err
		}
		if f.existing.table == "" {
			f.existing.table = t.Name
		}
		*o, err = bulkload.TableOptionsOf(ctx, t, a.access.key)
		return err
	case f.splitsFile != "":
		var file io.ReadCloser
		var name string
		if file, name, err = a.openInput(ctx, f.splitsFile); err == nil {
			defer file.Close()
			o.Boundaries, err = splits.Read(file, name)
		}
	case f.algorithm != "":
		algorithm, err := splits.ParseAlgorithm(f.algorithm)
		if err == nil {
			o.Boundaries, err = algorithm.Split(f.regions, f.firstRow, f.lastRow)
		}
		if err != nil {
			return usageError{err}
		}
	case f.regions > 0:
		o.Boundaries, o.Regions = nil, f.regions
	}
	return err
}

// applyToTable changes the settings of all families. A key encrypts those that are encrypted, or all if
// none is. replaces says whether there may be earlier output to open.
func (l *layoutFlags) applyToTable(o *bulkload.TableOptions, access accessFlags, replaces bool) error {
	hasEncrypted := false
	for _, settings := range o.Families {
		hasEncrypted = hasEncrypted || settings.MasterKey != nil
	}
	errs := []error{l.apply(&o.Default, &access)}
	for name, settings := range o.Families {
		own := access
		if hasEncrypted && settings.MasterKey == nil {
			own.key = nil
		}
		if err := l.apply(&settings, &own); err != nil {
			errs = append(errs, fmt.Errorf("the family %q: %w", name, err))
		}
		o.Families[name] = settings
	}
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	o.ZstdFormKnown = o.ZstdFormKnown || l.flags.Changed("zstd")
	results := slices.Collect(maps.Values(o.Families))
	if !o.OnlyFamilies {
		results = append(results, o.Default)
	}
	return l.checkEffects(&access, o.Template != nil || replaces, results...)
}
