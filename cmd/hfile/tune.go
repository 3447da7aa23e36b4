package main

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/progress"
	"github.com/gohfile/go-hfile/table"
	"github.com/gohfile/go-hfile/tune"
)

type tuneOptions struct {
	tune.Options
	source sourceFlags
	report reportFlags
}

// appendParsed returns a flag's function that takes a list with commas.
func appendParsed[T any](list *[]T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			value, err := parse(strings.TrimSpace(item))
			if err != nil {
				return err
			}
			*list = append(*list, value)
		}
		return nil
	}
}

func (a *app) newTune() *cobra.Command {
	var o tuneOptions
	cmd := &cobra.Command{
		Use:   "tune FILE | ROOT --snapshot NAME | ROOT --table NS:NAME",
		Short: "Measure storage settings on this data, and recommend some",
		Long: `Write a sample of the data under every codec, encoding and several block sizes, and with each type of
Bloom filter. Show the settings that no other beats in size, write, scan and look-up speed, recommend
one for the aim, and print the statement for HBase's shell. The speeds are this library's.`,
		Example: "  hfile tune /hbase --snapshot nightly --aim scans --html tune.html",
		Args:    wantArgs(1, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.tune(cmd.Context(), args[0], &o) },
	}
	flags := cmd.Flags()
	o.source.register(flags)
	o.report.register(flags, "print all measurements as JSON", "also write a page with plots of size against speed to `FILE`")
	flags.Func("aim", "recommend for this `AIM`: size (the default), scans or lookups", func(text string) (err error) {
		o.Aim, err = tune.ParseAim(text)
		return err
	})
	flags.DurationVar(&o.Budget, "budget", tune.DefaultBudget, "stop trying settings after this `TIME`")
	flags.Func("sample", "take this `SIZE` of each family, unencoded (default 8MiB)", func(text string) (err error) {
		o.SampleSize, err = parseIntSize(text)
		return err
	})
	flags.Func("codecs", "try only these `CODECS`, such as those that the cluster has", appendParsed(&o.Codecs, block.ParseCompression))
	flags.Func("block-sizes", "try these `SIZES` (default 8K,16K,32K,64K,128K)", appendParsed(&o.BlockSizes, parseIntSize))
	choices(flags, "aim", "size", "scans", "lookups")
	choices(flags, "codecs", writtenCodecs...)
	flags.StringSliceVar(&o.Families, "family", nil, "tune only these `FAMILIES` of a table")
	return cmd
}

func (a *app) tune(ctx context.Context, path string, o *tuneOptions) error {
	if err := o.Validate(); err != nil {
		return usageError{err}
	}
	if err := o.source.check(); err != nil {
		return err
	}
	if len(o.Families) > 0 && !o.source.given() {
		return usagef("--family needs --snapshot or --table")
	}
	return a.withPage(ctx, &o.report, []string{path}, func(ctx context.Context) (func(io.Writer) error, error) {
		report, err := a.runTrials(ctx, path, o)
		if err != nil {
			return nil, err
		}
		return report.WriteHTML, o.report.print(a.stdout, report)
	})
}

func (a *app) runTrials(ctx context.Context, path string, o *tuneOptions) (report *tune.Report, _ error) {
	start, budget := time.Now(), o.Budget
	defer progress.Show(a.stderr, func() progress.Status {
		return progress.Status{Done: int64(time.Since(start)), Total: int64(budget), Text: "trying settings"}
	})()
	if !o.source.given() {
		err := a.withStoreFile(ctx, path, func(f *table.OpenFile) (err error) {
			report, err = tune.File(ctx, f.Reader, o.Options)
			return err
		})
		return report, err
	}
	t, err := a.openTable(ctx, path, &o.source)
	if err != nil {
		return nil, err
	}
	o.Budget = max(budget-time.Since(start), budget/3) // reading the layout counts
	return tune.Table(ctx, t, o.Options)
}
