package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

func (a *app) newSplits() *cobra.Command {
	r := scanRequest{quiet: true}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "splits ROOT --snapshot NAME | --table NS:NAME",
		Short: "List the pieces that a scan divides into",
		Long: `List the pieces that a scan divides into, in its order: one for each region, or finer with
--split-size. A line has the region, the lowest row, the first row past the split and the stored
bytes. "scan --split" runs a line of the JSON form, on any machine, with the scan flags that it carries.`,
		Example: "  hfile splits /hbase --snapshot nightly --split-size 256MiB --json",
		Args:    wantArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options := r.getSplitOptions()
			if err := checkSplitOptions(options, asJSON, r.options.SplitSize); err != nil {
				return err
			}
			return a.withScanner(cmd.Context(), args, &r, func(scanner *table.Scanner) error { return a.printSplits(scanner, options, asJSON) })
		},
	}
	r.register(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object for each split, one a line")
	return cmd
}

func (a *app) printSplits(scanner *table.Scanner, options map[string]string, asJSON bool) error {
	splits, err := scanner.Splits()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(a.stdout)
	for _, split := range splits {
		if asJSON {
			split.Options = options
			err = json.NewEncoder(out).Encode(split)
		} else {
			_, err = fmt.Fprintf(out, "%s\t%s\t%s\t%d\n", split.Region, kv.Escape(split.Start), kv.Escape(split.Stop), split.Size)
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

// splitOptionNames are the flags of a scan that a split's row range does not express.
var splitOptionNames = []string{"scan", "reverse", "limit", "columns", "time-range", "versions", "raw", "filter", "now", "raw-mob", "ignore-visibility"}

func (f *scanFlags) getSplitOptions() map[string]string {
	options := map[string]string{}
	maps.Copy(options, f.texts)
	maps.Copy(options, f.settings)
	maps.DeleteFunc(options, func(name, _ string) bool { return !slices.Contains(splitOptionNames, name) && !scan.IsSetting(name) })
	return options
}

// checkSplitOptions refuses the flags that neither change the splits nor travel with them.
func checkSplitOptions(options map[string]string, asJSON bool, splitSize int64) error {
	names := []string{"limit", "versions", "raw-mob", "ignore-visibility"}
	if splitSize == 0 { // no file is opened
		names = append(names, "time-range", "raw", "filter", "now")
	}
	for _, name := range names {
		if _, given := options[name]; given && !asJSON {
			return usagef("--%s does not change these splits; with --json, they pass it on to \"scan --split\"", name)
		}
	}
	return nil
}

// applySplitOptions sets the flags that a split was planned with.
func (f *scanFlags) applySplitOptions(flags *pflag.FlagSet, options map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		flag, value, given := name, options[name], f.texts
		if scan.IsSetting(name) {
			flag, value, given = "define", name+"="+value, f.settings
		} else if !slices.Contains(splitOptionNames, name) {
			return usagef("the split has the unknown option %s", kv.Quote([]byte(name)))
		}
		if text, isGiven := given[name]; isGiven && text != options[name] {
			return usagef("the split was planned with %s as its %s, not with %s", kv.Quote([]byte(options[name])), kv.Escape([]byte(name)), kv.Quote([]byte(text)))
		}
		if err := flags.Set(flag, value); err != nil {
			return usageError{err}
		}
	}
	return nil
}
