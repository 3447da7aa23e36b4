package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/internal/recordio/csv"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/storage"
)

// textFlags say how text becomes rows.
type textFlags struct {
	options             ingest.Options
	schema              schemaFlags
	header, headerGiven bool
}

func (f *textFlags) register(flags *pflag.FlagSet) {
	o := &f.options
	flags.Func("columns", "the fields by position, as in ImportTsv, with - for one to ignore: a `LIST` such as HBASE_ROW_KEY,f:a,f:b", f.setColumns)
	flags.StringSliceVar(&o.Names.RowKey, "row-key", nil, "the `NAME` in the header of the row key, or of its parts, with commas between")
	flags.StringVar(&o.Names.Family, "family", "", "the `FAMILY` of the other columns; without it, their names must be FAMILY:QUALIFIER")
	flags.StringVar(&o.Names.Timestamp, "timestamp-column", "", "the `NAME` of a column of timestamps: milliseconds since 1970, or dates")
	flags.StringVar(&o.Names.TTL, "ttl-column", "", "the `NAME` of a column of times to live, in milliseconds")
	flags.StringSliceVar(&o.Names.Ignored, "ignore-columns", nil, "the `NAMES` of columns to leave out")
	f.schema.register(flags)
	flags.BoolVar(&o.IgnoreOtherFields, "ignore-other-columns", false, "leave out the columns that are not in the schema")
	flags.BoolVar(&o.Names.LowerCase, "lowercase-header", false, "turn the names in the header to lower case")
	rowFlag(flags, &o.KeySeparator, "key-separator", "the `BYTES` between the parts of a row key (default |)")
	flags.Func("timestamp", "the `TIME` of cells without a timestamp of their own: milliseconds since 1970, or a date (default: now)", f.setTimestamp)
	flags.Func("dates", "the `FORM` of ambiguous timestamps and times: ms, s, ymd, dmy or mdy", parseInto(&o.Dates, schema.ParseDates))
	choices(flags, "dates", "ms", "s", "ymd", "dmy", "mdy")
	flags.StringVar(&o.Format, "format", "", "`FORMAT`: tsv, csv, cells, jsonl, arrow or parquet (default: by the extension and the content; csv for commas and semicolons)")
	choices(flags, "format", ingest.FormatNames...)
	flags.Func("separator", "the `BYTE` between fields, such as ';' or tab", f.setSeparator)
	flags.BoolVar(&f.header, "header", false, "whether CSV or TSV starts with a header; without one, the fields are in the order of --columns or the schema")
	rowFlag(flags, &o.Null, "null", "the `TEXT` of a null in CSV or TSV, such as '\\N'")
	formulasFlag(flags, &o.Formulas, "refuse such a ', except in an export's folder")
	flags.BoolVar(&o.Multiline, "multiline", false, "accept quoted fields whose lines look like records")
	flags.Int64Var(&o.SkipLines, "skip-lines", 0, "pass over `N` lines, such as a title, at the start of each input")
	flags.BoolVar(&o.SkipEmpty, "skip-empty", false, "make no cell of an empty field")
	flags.BoolVar(&o.TrimSpaces, "trim-spaces", false, "drop the spaces around each field")
	flags.BoolVar(&o.AllowShort, "allow-short-lines", false, "make no cell of a field that is missing at the end of a line")
}

func (f *textFlags) setColumns(spec string) (err error) {
	f.options.Fields, err = ingest.ParseFields(spec)
	return err
}

func (f *textFlags) setTimestamp(text string) error {
	millis, err := typed.ParseTimestampOption(text)
	f.options.Timestamp = millis
	f.options.ZeroTimestamp = millis == 0
	return err
}

// setMilliseconds takes the timestamp as ImportTsv does.
func (f *textFlags) setMilliseconds(text string) error {
	if _, err := strconv.ParseInt(text, 10, 64); err != nil {
		return errors.New("want a whole number of milliseconds since 1970")
	}
	return f.setTimestamp(text + "ms")
}

func (f *textFlags) setSeparator(text string) (err error) {
	if strings.EqualFold(text, "tab") || text == `\t` {
		text = "\t"
	}
	f.options.Separator, err = kv.Unescape(text)
	if err != nil || len(f.options.Separator) != 1 || bytes.ContainsAny(f.options.Separator, "\r\n\"") {
		return errors.New(`want one byte, such as ';', tab or \x01, that is no quote or line break`)
	}
	return nil
}

// completeText checks the flags together.
func (a *app) completeText(ctx context.Context, f *textFlags) (err error) {
	o := &f.options
	if f.headerGiven {
		o.Header = map[bool]ingest.Header{true: ingest.HasHeader, false: ingest.NoHeader}[f.header]
	}
	if o.Schema, err = a.loadSchema(ctx, &f.schema); err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return usageError{nameFlag(err)}
	}
	return nil
}

// optionFlags has the flag for each member of ingest.Options that can be without effect.
var optionFlags = map[string]string{
	"Timestamp": "timestamp", "Dates": "dates", "KeySeparator": "key-separator", "LowerCase": "lowercase-header", "SkipLines": "skip-lines",
	"Separator": "separator", "Header": "header", "AllowShort": "allow-short-lines", "Null": "null", "Formulas": "csv-formulas", "Multiline": "multiline",
}

// nameFlag turns the refusal of an option into that of its flag.
func nameFlag(err error) error {
	refusal, ok := errors.AsType[*ingest.NoEffectError](err)
	if !ok {
		return err
	}
	advice := ""
	if refusal.Option == "Timestamp" {
		advice = ", with --ignore-columns"
	}
	return usagef("--%s has no effect: %s%s", optionFlags[refusal.Option], refusal.Reason, advice)
}

// listInputs lists all files together, so that partition directories that differ between them become fields.
func (a *app) listInputs(ctx context.Context, texts []string) ([]ingest.Input, error) {
	if i := slices.Index(texts, "-"); i >= 0 {
		before, beforeErr := a.listInputs(ctx, texts[:i])
		after, afterErr := a.listInputs(ctx, texts[i+1:])
		stdin := ingest.Input{Name: "stdin", Open: func() (io.ReadCloser, error) { return io.NopCloser(a.stdin), nil }}
		return slices.Concat(before, []ingest.Input{stdin}, after), cmp.Or(beforeErr, afterErr, a.declareStdin())
	}
	paths := make([]storage.Path, len(texts))
	for i, text := range texts {
		var err error
		if paths[i], err = a.locate(ctx, text); err != nil {
			return nil, err
		}
	}
	inputs, err := ingest.Files(ctx, paths...)
	if err != nil {
		return nil, err
	}
	return inputs, a.guard.AddInputs(ingest.ListLocations(inputs)...)
}

// advise names the flags that answer an error.
func (f *textFlags) advise(err error) error {
	err = nameFlag(err)
	bad, ok := errors.AsType[*ingest.LineError](err)
	switch {
	case f.options.ImportTsv:
		return err
	case errors.Is(err, ingest.ErrAmbiguousApostrophe):
		return fmt.Errorf("%w; --csv-formulas escaped drops it, as for CSV that hfile wrote, and --csv-formulas verbatim keeps it", err)
	case errors.Is(err, ingest.ErrAmbiguousTimestamp):
		return fmt.Errorf("%w; give --dates s, --dates ms or --dates ymd", err)
	case errors.Is(err, ingest.ErrAmbiguousDate):
		return fmt.Errorf("%w; for all fields, give --dates dmy or --dates mdy", err)
	case errors.Is(err, ingest.ErrStrayQuote) && !errors.Is(err, csv.ErrAfterQuote):
		return fmt.Errorf("%w; mend the line, or give --multiline if the field is meant so", err)
	case ok && bad.Fix != ingest.Fix{}:
		return fmt.Errorf("%w; %s", err, describeFix(bad.Fix))
	case errors.Is(err, ingest.ErrNoShape):
		return usagef("%v; name the fields with --columns, with --row-key and --family, or with --schema", err)
	case errors.Is(err, ingest.ErrUnknownField):
		return fmt.Errorf("%w; add it, or give --ignore-columns or --ignore-other-columns", err)
	case errors.Is(err, ingest.ErrNoFamily):
		return fmt.Errorf("%w; give --family", err)
	case ok && bad.Text != nil && f.options.BadLine == nil && !bad.Fatal:
		return fmt.Errorf("%w; --skip-bad-lines sets such lines aside", err)
	}
	return err
}

func describeFix(fix ingest.Fix) string {
	var advice []string
	add := func(applies bool, text string) {
		if applies {
			advice = append(advice, text)
		}
	}
	separator := strings.ReplaceAll(fmt.Sprintf("'%c'", fix.Separator), "'\t'", "tab")
	add(fix.Separator != 0, "the fields seem to have another separator: give --separator "+separator)
	add(fix.SkipLines > 0, fmt.Sprintf("there seems to be a title above the table: give --skip-lines %d", fix.SkipLines))
	add(fix.Header, "give --header, or --header=false if it is data")
	add(fix.LowerCase, "give the name as it is in the header, or --lowercase-header")
	add(fix.Quoted, "if fields are in quotes, give --format csv along with the --separator")
	add(fix.TrimSpaces, "--trim-spaces drops it")
	add(fix.AllowShort, "--allow-short-lines takes such lines, and --skip-bad-lines sets them aside")
	return strings.Join(advice, "; ")
}
