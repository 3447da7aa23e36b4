package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/internal/progress"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/table"
)

type scanOptions struct {
	scanRequest
	export exportFlags
	split  *table.Split
	resume bool
}

func (a *app) newScan() *cobra.Command {
	var o scanOptions
	cmd := &cobra.Command{
		Use:   "scan ROOT --snapshot NAME | --table NS:NAME",
		Short: "Print what a live Scan returns, straight from the files",
		Long: `Print what a Scan of a snapshot or a table returns on a live HBase. ROOT is HBase's root
directory or an exported snapshot, and is only read. Rows come in order, from all cores.

Output is cells text, or JSON Lines, CSV, Arrow or Parquet with one record a cell or, given a
schema, one a row. An output that ends in / is a folder, with one part for each split.`,
		Example: `  hfile scan /hbase --snapshot nightly --prefix user1 --columns info:name
  hfile scan /hbase --snapshot nightly --schema orders.schema -o orders.parquet
  hfile scan /hbase --snapshot nightly --format parquet -o orders/ --resume
  hfile scan /hbase --snapshot nightly --filter "ValueFilter(=, 'substring:error')"`,
		Args: wantArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.split != nil {
				if err := o.applySplitOptions(cmd.Flags(), o.split.Options); err != nil {
					return err
				}
			}
			return a.scan(cmd.Context(), args, &o)
		},
	}
	flags := cmd.Flags()
	o.register(flags)
	o.registerMetrics(flags)
	o.export.register(flags, "write to the file or folder `PATH`, not to stdout")
	flags.BoolVar(&o.resume, "resume", false, "write only the parts that the output folder lacks")
	rowFlag(flags, &o.options.After, "resume-after", "go on after this `ROW`, where an earlier run ended")
	flags.Func("split", "scan only this split, a line of `JSON` from \"splits --json\"", func(text string) error {
		o.split = new(table.Split)
		return json.Unmarshal([]byte(text), o.split)
	})
	return cmd
}

func (a *app) scan(ctx context.Context, args []string, o *scanOptions) error {
	if err := a.resolveExport(ctx, &o.export); err != nil {
		return err
	}
	if err := a.chooseFolder(ctx, o); err != nil {
		return err
	}
	if o.resume && o.export.toStdout() || o.split != nil && o.export.toFolder {
		return usagef("--resume needs a folder as -o, and --split writes one file")
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	o.quiet = o.export.toStdout() && progress.IsTerminal(a.stdout)
	t, s, err := a.openScan(ctx, args, &o.scanRequest)
	if err != nil {
		return err
	}
	if o.export.toFolder {
		return o.export.advise(a.scanToFolder(ctx, t, s, o))
	}
	return o.export.advise(a.scanToFile(ctx, t, s, o))
}

// chooseFolder also takes a new name without an extension for a folder, if a format is given.
func (a *app) chooseFolder(ctx context.Context, o *scanOptions) error {
	path := o.export.output.path
	if o.export.toStdout() {
		return nil
	}
	old, err := a.stat(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		old.IsDir, err = namesDir(path) || o.export.formatGiven && o.split == nil && filepath.Ext(path) == "", nil
	}
	if format, _ := export.FormatOf(path); err == nil && o.resume && !old.IsDir && format != export.Cells {
		return usagef("--resume needs a folder, but %s is named like one file; end it with / for a folder", path)
	}
	o.export.toFolder = old.IsDir || o.resume
	return err
}

func (a *app) scanToFolder(ctx context.Context, t *table.Table, s scan.Scan, o *scanOptions) error {
	dir, err := a.locateOutput(ctx, o.export.output.path, plaintextOutput)
	if err != nil {
		return err
	}
	folder, err := export.OpenFolder(ctx, dir, t, s, export.FolderOptions{
		Options: o.export.Options, Scan: o.options, Resume: o.resume, Replace: o.export.output.force,
	})
	if err != nil {
		return err
	}
	all, missing, size := folder.Parts()
	if o.totalBytes = size; missing < all {
		a.notef("%d of %d parts are already there", all-missing, all)
	}
	err = a.watch(folder.Scanner, &o.scanRequest, folder.Run)
	closeErr := folder.Close()
	if err == nil {
		return closeErr
	}
	if _, bad := errors.AsType[*schema.ValueError](err); bad || errors.Is(err, export.ErrUnmappedColumn) { // which would come up again
		return err
	}
	return fmt.Errorf("%w\nThe folder is incomplete. The same command with --resume writes the parts that it lacks", err)
}

func (a *app) scanToFile(ctx context.Context, t *table.Table, s scan.Scan, o *scanOptions) error {
	if _, err := o.export.Prepare(s); err != nil {
		return usageError{err}
	}
	s, err := o.export.PrepareFor(t, s)
	if err != nil {
		return err
	}
	if s.Now.IsZero() {
		s.Now = time.Now()
	}
	scanner, err := t.Scan(ctx, s, o.options)
	if err != nil {
		return err
	}
	err = a.watch(scanner, &o.scanRequest, func() error {
		return a.withOutput(ctx, &o.export, func(w io.Writer) error {
			if o.split != nil {
				return export.WriteSplits(w, scanner, []table.Split{*o.split}, o.export.Options)
			}
			return export.Write(w, scanner, o.export.Options)
		})
	})
	if o.export.toStdout() && o.export.Format == export.Cells && o.split == nil {
		return withResumeAdvice(err, scanner, &s)
	}
	return err
}

// withResumeAdvice adds to a failure the flags that would deliver the rest.
func withResumeAdvice(err error, scanner *table.Scanner, s *scan.Scan) error {
	row := scanner.LastRow()
	if err == nil || len(row) == 0 {
		return err
	}
	// With these escaped too, the row needs only single quotes in any shell.
	quoted := strings.NewReplacer("'", `\x27`, "!", `\x21`).Replace(kv.Escape(row))
	advice := fmt.Sprintf("--resume-after='%s' --now=%s", quoted, typed.FormatTimestampOption(s.Now.UnixMilli()))
	if s.Limit > 0 {
		advice += fmt.Sprintf(" --limit=%d", s.Limit-scanner.Metrics().Rows)
	}
	return fmt.Errorf("%w\nThe output is incomplete. For the rest, add: %s", err, advice)
}
