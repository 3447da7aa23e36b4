package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/internal/decompress"
	"github.com/gohfile/go-hfile/internal/progress"
	"github.com/gohfile/go-hfile/schema"
)

// schemaFlags give a schema, for either direction.
type schemaFlags struct {
	file  string
	lines []string
}

func (f *schemaFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.file, "schema", "", "one record a row, with the names and types in `FILE`; \"hfile schema\" proposes one")
	flags.StringArrayVar(&f.lines, "field", nil, "a `LINE` of a schema, in place of a file, such as 'column age f:age int'")
}

// loadSchema returns nil if there is none.
func (a *app) loadSchema(ctx context.Context, f *schemaFlags) (*schema.Schema, error) {
	switch {
	case f.file != "" && f.lines != nil:
		return nil, usagef("give --schema or --field, not both")
	case f.lines != nil:
		s, err := schema.Parse(strings.NewReader(strings.Join(f.lines, "\n")), "--field")
		if err != nil {
			return nil, usageError{err}
		}
		return s, nil
	case f.file == "":
		return nil, nil
	}
	file, name, err := a.openInput(ctx, f.file)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return schema.Parse(file, name)
}

// exportFlags say where cells go, and in what form.
type exportFlags struct {
	export.Options
	output      outputFlags
	schema      schemaFlags
	formatGiven bool
	lenient     bool
	toFolder    bool
	formulas    ingest.Formulas
}

func (f *exportFlags) register(flags *pflag.FlagSet, outputUsage string) {
	f.output.register(flags, outputUsage)
	f.schema.register(flags)
	metaFlag(flags, &f.Meta)
	flags.Func("format", "`FORMAT`: cells, jsonl, csv, arrow or parquet (default: by the extension of -o, or cells)", func(name string) (err error) {
		f.Format, err = export.ParseFormat(name)
		f.formatGiven = true
		return err
	})
	choices(flags, "format", "cells", "jsonl", "csv", "arrow", "parquet")
	flags.BoolVar(&f.lenient, "bad-values-as-null", false, "write null for a value that does not fit its type, and count those")
	formulasFlag(flags, &f.formulas, "escaped")
}

func (f *exportFlags) toStdout() bool { return f.output.path == "" || f.output.path == "-" }

// chooseFormat goes by the output's extension, unless --format is given. No output is compressed as a whole.
func (f *exportFlags) chooseFormat() (err error) {
	name := filepath.Base(f.output.path)
	if decompress.TrimExtension(name) != strings.ToLower(name) {
		return usagef("cannot write a %s file; text can be piped to a compressor", filepath.Ext(name))
	}
	if f.formatGiven {
		return nil
	}
	if f.Format, err = export.FormatOf(name); err != nil {
		return usagef("%v; --format names one for any file name", err)
	}
	return nil
}

// resolveExport completes the options.
func (a *app) resolveExport(ctx context.Context, f *exportFlags) (err error) {
	if err := f.chooseFormat(); err != nil {
		return err
	}
	switch {
	case f.output.force && f.toStdout():
		return usagef("--force needs a file or a folder as -o")
	case f.formulas != ingest.UnknownFormulas && f.Format != export.CSV:
		return usagef("--csv-formulas has no effect on the format %v", f.Format)
	}
	f.VerbatimFormulas = f.formulas == ingest.VerbatimFormulas
	f.Notify = a.notify
	if f.Schema, err = a.loadSchema(ctx, &f.schema); err != nil {
		return err
	}
	if f.lenient && f.Schema == nil {
		return usagef("--bad-values-as-null needs a schema")
	} else if f.lenient {
		f.BadValue = func(error) {} // the notice counts them
	}
	if f.Format >= export.Arrow && f.toStdout() && progress.IsTerminal(a.stdout) {
		return usagef("%v is not for a terminal; name a file with -o, or use a pipe", f.Format)
	}
	if err := f.Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

// advise names the flags that answer an error.
func (f *exportFlags) advise(err error) error {
	if bad, ok := errors.AsType[*schema.ValueError](err); ok && bad.Field.Family != "" {
		advice := "Change the type, or give --bad-values-as-null"
		if f.toFolder {
			advice += "; either starts the folder anew, and so needs --force"
		}
		return fmt.Errorf("%w\n%s", err, advice)
	}
	if errors.Is(err, export.ErrUnmappedColumn) && f.toFolder {
		return fmt.Errorf("%w\nA changed schema starts the folder anew, and so needs --force", err)
	}
	return err
}

// withOutput hands write stdout, or a file that appears only if write succeeds.
func (a *app) withOutput(ctx context.Context, f *exportFlags, write func(io.Writer) error) error {
	if f.toStdout() {
		return write(a.stdout)
	}
	p, err := a.locateOutputFile(ctx, f.output.path, plaintextOutput)
	if err != nil {
		return err
	}
	return p.WriteFile(ctx, f.output.force, write)
}
