package main

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
)

// rowFlag defines a flag that takes bytes in the escapes of cells text.
func rowFlag(flags *pflag.FlagSet, row *[]byte, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*row, err = kv.Unescape(text)
		return err
	})
}

// editFlag defines a flag that, if it is given, adds an edit of one field of some settings.
func editFlag[S, T any](edits *[]func(*S), flags *pflag.FlagSet, name, usage string, parse func(string) (T, error), field func(*S) *T) {
	flags.Func(name, usage, func(text string) error {
		value, err := parse(text)
		*edits = append(*edits, func(s *S) { *field(s) = value })
		return err
	})
}

func metaFlag(flags *pflag.FlagSet, meta *bool) {
	flags.BoolVar(meta, "meta", false, "also print each cell's sequence id and tags")
}

// parseSize reads a positive number of bytes. As in HBase's shell, all units are powers of 1024.
func parseSize(text string) (int64, error) {
	digits := strings.TrimRight(text, " BGIKMTbgikmt")
	shift, known := map[string]int{
		"": 0, "B": 0, "K": 10, "KB": 10, "KIB": 10, "M": 20, "MB": 20, "MIB": 20,
		"G": 30, "GB": 30, "GIB": 30, "T": 40, "TB": 40, "TIB": 40,
	}[strings.ToUpper(strings.TrimSpace(text[len(digits):]))]
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || !known || n <= 0 || n > math.MaxInt64>>shift {
		return 0, errors.New("want a positive size, such as 65536, 64KiB or 1GiB")
	}
	return n << shift, nil
}

// parseIntSize is parseSize for settings that are far below 2 GiB.
func parseIntSize(text string) (int, error) {
	n, err := parseSize(text)
	return int(min(n, math.MaxInt32)), err
}

// registerExcept defines the flags that register would, apart from those that are withheld.
func registerExcept(flags *pflag.FlagSet, register func(*pflag.FlagSet), withheld ...string) {
	all := new(pflag.FlagSet)
	register(all)
	all.VisitAll(func(f *pflag.Flag) {
		if !slices.Contains(withheld, f.Name) {
			flags.AddFlag(f)
		}
	})
}

// parseTime reads the value of any flag that takes a time.
func parseTime(text string) (time.Time, error) {
	millis, err := typed.ParseTimestampOption(text)
	return time.UnixMilli(millis), err
}

// formulasFlag defines --csv-formulas, for either direction.
func formulasFlag(flags *pflag.FlagSet, formulas *ingest.Formulas, defaultText string) {
	usage := "the `FORM` in CSV of text that a spreadsheet would run: escaped (with ' in front), or verbatim (default: " + defaultText + ")"
	flags.Func("csv-formulas", usage, func(text string) error {
		*formulas = map[string]ingest.Formulas{"escaped": ingest.EscapedFormulas, "verbatim": ingest.VerbatimFormulas}[strings.ToLower(text)]
		if *formulas == ingest.UnknownFormulas {
			return errors.New("expected escaped or verbatim")
		}
		return nil
	})
	choices(flags, "csv-formulas", "escaped", "verbatim")
}

// clusterSettingPrefixes start the settings that tune a cluster's job or its connections, and cannot change its result.
var clusterSettingPrefixes = []string{
	"mapreduce.job.", "mapreduce.map.", "mapreduce.reduce.", "mapreduce.task.", "mapreduce.framework.", "mapreduce.input.fileinputformat.split.",
	"mapred.job.", "mapred.map.", "mapred.reduce.", "mapred.child.", "mapred.task.", "mapred.min.", "mapred.max.", "yarn.", "zookeeper.",
	"hbase.client.", "hbase.rpc.", "hbase.zookeeper.", "hbase.fs.tmp.dir", "create.table",
	"hbase.mapreduce.tif.", "hbase.mapreduce.tableinput.mappers.", "hbase.mapreduce.splits.per.region", "hbase.mapreduce.split.algorithm",
	"hbase.mapreduce.splittable", "hbase.mapreduce.inputtable.shufflemaps", "hbase.bulkload.locality.",
}

// skipSetting refuses a -D setting that nothing here reads, unless it only tunes a cluster. It does not show the
// value, which may be a secret.
func (a *app) skipSetting(key string) error {
	if !slices.ContainsFunc(clusterSettingPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
		return usagef("-D%s is not a setting of this subcommand", kv.Escape([]byte(key)))
	}
	a.notef("-D%s has no effect here", kv.Escape([]byte(key)))
	return nil
}
