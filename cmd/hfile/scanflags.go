package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

// scanFlags describe a Scan. Single flags are edits, on top of --scan or of TableInputFormat's settings.
type scanFlags struct {
	serialized *scan.Scan
	settings   map[string]string
	edits      []func(*scan.Scan)
	texts      map[string]string // the value of each flag that is an edit, by its name
	prefix     []byte
	options    table.ScanOptions
	metrics    bool
}

func scanSetting[T any](f *scanFlags, flags *pflag.FlagSet, name, usage string, parse func(string) (T, error), field func(*scan.Scan) *T) {
	editFlag(&f.edits, flags, name, usage, func(text string) (value T, _ error) {
		if err := f.record(name, text); err != nil {
			return value, err
		}
		return parse(text)
	}, field)
}

// record keeps a flag's text. Most flags can be overridden by a repetition, but users would expect some to add up.
func (f *scanFlags) record(name, text string) error {
	if earlier, repeated := f.texts[name]; repeated && earlier != text && slices.Contains([]string{"columns", "filter", "prefix"}, name) {
		return fmt.Errorf("it would replace the earlier --%s; give the flag once", name)
	}
	if f.texts == nil {
		f.texts = map[string]string{}
	}
	f.texts[name] = text
	return nil
}

func (f *scanFlags) registerSwitch(flags *pflag.FlagSet, name, usage string, field func(*scan.Scan) *bool) {
	flags.BoolFunc(name, usage, func(text string) error {
		value, err := strconv.ParseBool(text)
		f.edits = append(f.edits, func(s *scan.Scan) { *field(s) = value })
		return cmp.Or(err, f.record(name, strconv.FormatBool(value)))
	})
}

// registerRows defines the flags that choose rows.
func (f *scanFlags) registerRows(flags *pflag.FlagSet) {
	type Scan = scan.Scan
	scanSetting(f, flags, "start", "begin at this `ROW`", kv.Unescape, func(s *Scan) *[]byte { return &s.Start })
	scanSetting(f, flags, "stop", "end before this `ROW`", kv.Unescape, func(s *Scan) *[]byte { return &s.Stop })
	f.registerSwitch(flags, "exclude-start", "leave out the start row", func(s *Scan) *bool { return &s.ExcludeStart })
	f.registerSwitch(flags, "include-stop", "include the stop row", func(s *Scan) *bool { return &s.IncludeStop })
	flags.Func("prefix", "only rows that start with these `BYTES`", func(text string) (err error) {
		f.prefix, err = kv.Unescape(text)
		return cmp.Or(err, f.record("prefix", text))
	})
	f.registerSwitch(flags, "reverse", "highest row first; --start is then the highest row", func(s *Scan) *bool { return &s.Reverse })
	scanSetting(f, flags, "limit", "stop after `N` rows", parseCount, func(s *Scan) *int64 { return &s.Limit })
	flags.Func("split-size", "divide regions into splits of about this stored `SIZE`", func(text string) (err error) {
		f.options.SplitSize, err = parseSize(text)
		return err
	})
}

const nowUsage = "judge TTLs by this `TIME`: milliseconds since 1970, or a date (default: the clock)"

// registerCells defines the other flags.
func (f *scanFlags) registerCells(flags *pflag.FlagSet) {
	type Scan = scan.Scan
	scanSetting(f, flags, "columns", "only these families and columns, as `F,F:Q`", parseColumns,
		func(s *Scan) *map[string][][]byte { return &s.Columns })
	scanSetting(f, flags, "time-range", "only timestamps from FROM up to TO, as `FROM,TO`; either may be empty", parseTimeRange,
		func(s *Scan) **scan.TimeRange { return &s.TimeRange })
	scanSetting(f, flags, "versions", "up to `N` versions of each column, or all (default 1)", parseVersions,
		func(s *Scan) *int { return &s.Versions })
	f.registerSwitch(flags, "raw", "also delete markers, and the cells that they mask", func(s *Scan) *bool { return &s.Raw })
	scanSetting(f, flags, "filter", "a filter, as `TEXT` in HBase's filter language", parseFilter,
		func(s *Scan) *filter.Filter { return &s.Filter })
	scanSetting(f, flags, "now", nowUsage, parseTime,
		func(s *Scan) *time.Time { return &s.Now })
	f.registerSwitch(flags, "raw-mob", "pointers into MOB files, in place of the values", func(s *Scan) *bool { return &s.RawMOB })
	f.registerSwitch(flags, "ignore-visibility", "read cells that have visibility labels as if they had none",
		func(s *Scan) *bool { return &s.IgnoreVisibility })
	flags.Func("scan", "start from a serialized Scan, in `BASE64`", func(text string) error {
		s, err := scan.ParseBase64(text)
		f.serialized = &s
		return cmp.Or(err, f.record("scan", text))
	})
	flags.FuncP("define", "D", "start from TableInputFormat's settings, each as `KEY=VALUE`", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("want KEY=VALUE")
		}
		if f.settings == nil {
			f.settings = map[string]string{}
		}
		f.settings[key] = value
		return nil
	})
}

func (f *scanFlags) register(flags *pflag.FlagSet) {
	f.registerRows(flags)
	f.registerCells(flags)
}

func (f *scanFlags) registerMetrics(flags *pflag.FlagSet) {
	flags.BoolVar(&f.metrics, "metrics", false, "report the rows, cells, bytes, blocks and files on stderr")
}

// given reports whether any flag describes a Scan.
func (f *scanFlags) given() bool {
	return f.serialized != nil || f.settings != nil || f.edits != nil || f.prefix != nil || f.metrics || f.options.SplitSize != 0
}

// buildScan returns the Scan for a table that has this order.
func (a *app) buildScan(f *scanFlags, order kv.Order) (scan.Scan, error) {
	s, err := scan.FromSettings(f.settings)
	if err != nil {
		return s, usageError{err}
	}
	for _, key := range slices.Sorted(maps.Keys(f.settings)) {
		if !scan.IsSetting(key) && !slices.Contains(sourceSettings, key) {
			if err := a.skipSetting(key); err != nil {
				return s, err
			}
		}
	}
	if f.serialized != nil {
		for key := range f.settings {
			if strings.HasPrefix(key, "hbase.mapreduce.scan") {
				return s, usagef("--scan and -D%s both describe the Scan; give one of them", key)
			}
		}
		s = *f.serialized
	}
	for _, edit := range f.edits {
		edit(&s)
	}
	switch {
	case f.texts["exclude-start"] == "true" && len(s.Start) == 0:
		return s, usagef("--exclude-start needs --start")
	case f.texts["include-stop"] == "true" && len(s.Stop) == 0:
		return s, usagef("--include-stop needs --stop")
	}
	if len(f.prefix) > 0 {
		if order != kv.DefaultOrder {
			return s, usagef("rows that share a prefix need not be neighbours in the %v ordering; use a RowFilter for --prefix", order)
		}
		s.SetRows(s.Rows(order).Intersect(order, scan.Prefix(f.prefix)))
	}
	a.noteEmptyRange(&s, order, f.prefix)
	return s, nil
}

func parseFilter(text string) (filter.Filter, error) {
	if text == "" {
		return nil, nil
	}
	return filter.Parse(text)
}

func parseCount(text string) (int64, error) {
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, errors.New("want a whole number that is not negative")
	}
	return int64(n), nil
}

func parseVersions(text string) (int, error) {
	if strings.EqualFold(text, "all") {
		return scan.AllVersions, nil
	}
	n, err := parseCount(text)
	if err != nil || n == 0 {
		return 0, errors.New("want a number from 1 up, or all")
	}
	return int(min(n, scan.AllVersions)), nil
}

// parseTimeRange tries each comma as the separator, since a date such as "Jan 31, 2024" has one too.
func parseTimeRange(text string) (*scan.TimeRange, error) {
	parts := strings.Split(strings.ReplaceAll(text, "..", ","), ",")
	err := errors.New("it has no comma")
	for i := 1; i < len(parts); i++ {
		from, fromErr := parseTimeBound(strings.Join(parts[:i], ","), 0)
		to, toErr := parseTimeBound(strings.Join(parts[i:], ","), kv.LatestTimestamp)
		if err = cmp.Or(fromErr, toErr); err != nil {
			continue
		}
		if from >= 0 && from <= to {
			return &scan.TimeRange{From: from, To: to}, nil
		}
		err = errors.New("FROM is before 1970, or after TO")
	}
	return nil, fmt.Errorf("want FROM,TO: %w", err)
}

func parseTimeBound(text string, ifEmpty int64) (int64, error) {
	if strings.TrimSpace(text) == "" {
		return ifEmpty, nil
	}
	return typed.ParseTimestampOption(text)
}

// parseColumns lets a whole family stand for any of its columns that are named too.
func parseColumns(text string) (map[string][][]byte, error) {
	columns := map[string][][]byte{}
	for item := range strings.SplitSeq(text, ",") {
		familyText, qualifierText, named := strings.Cut(item, ":")
		family, familyErr := kv.Unescape(strings.TrimSpace(familyText))
		qualifier, qualifierErr := kv.Unescape(qualifierText)
		if err := errors.Join(familyErr, qualifierErr); err != nil {
			return nil, err
		}
		if len(family) == 0 {
			return nil, fmt.Errorf("%+q names no family", item)
		}
		if known, listed := columns[string(family)]; !named {
			columns[string(family)] = nil
		} else if !listed || known != nil {
			columns[string(family)] = append(known, qualifier)
		}
	}
	return columns, nil
}
