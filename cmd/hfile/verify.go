package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/bulkload/splits"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/inspect"
	"github.com/gohfile/go-hfile/internal/render"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

type verifyOptions struct {
	source        sourceFlags
	load          inspect.LoadOptions
	splitsFile    string
	json          bool
	maxFilesGiven bool
}

func (a *app) newVerify() *cobra.Command {
	var o verifyOptions
	cmd := &cobra.Command{
		Use:   "verify FILE... | DIR [--splits FILE] | ROOT --snapshot NAME | ROOT --table NS:NAME",
		Short: "Check files, a bulk-load directory or a table",
		Long: `Check every checksum, the order of the cells, the index, the Bloom filters and the metadata. In a
bulk-load directory, also find what the loader would refuse, split or pass over. In a table, also check
that regions tile, that files are there and inside their regions, and that MOB pointers resolve.
Each problem is a line with file, offset and cause. If there is any, the exit status is 1.`,
		Example: "  hfile verify FILE\n  hfile verify load/ --splits splits.txt --family info\n  hfile verify /hbase --snapshot nightly",
		Args:    wantArgs(1, -1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			o.maxFilesGiven = cmd.Flags().Changed("max-files")
			return a.verify(cmd.Context(), paths, &o)
		},
	}
	flags := cmd.Flags()
	o.source.register(flags)
	flags.StringVar(&o.splitsFile, "splits", "", "read the target table's region boundaries from `FILE`")
	flags.StringSliceVar(&o.load.Families, "family", nil, "the target table's `FAMILIES`, separated by commas (default: any)")
	flags.IntVar(&o.load.MaxFiles, "max-files", inspect.DefaultMaxFiles, "the loader takes `N` files for a region and family")
	flags.BoolVar(&o.json, "json", false, "print the report as JSON")
	return cmd
}

// anyIsDir returns the first failure if none of the paths is known to be a directory.
func (a *app) anyIsDir(ctx context.Context, paths ...string) (_ bool, failure error) {
	for _, path := range paths {
		e, err := a.stat(ctx, path)
		if err == nil && e.IsDir {
			return true, nil
		}
		failure = cmp.Or(failure, err)
	}
	return false, failure
}

// isRoot only serves to give better advice, and so takes a failure for no.
func (a *app) isRoot(ctx context.Context, path string) bool {
	dir, err := a.locate(ctx, path)
	if err != nil {
		return false
	}
	found, _ := storage.IsRoot(ctx, dir)
	return found
}

func (a *app) verify(ctx context.Context, paths []string, o *verifyOptions) error {
	if err := o.source.check(); err != nil {
		return err
	}
	forLoad := o.splitsFile != "" || len(o.load.Families) > 0 || o.maxFilesGiven
	var hasDir bool
	if forLoad {
		var err error
		if hasDir, err = a.anyIsDir(ctx, paths...); err != nil {
			return err
		}
	}
	switch {
	case o.source.given() && len(paths) > 1:
		return usagef("give one root directory, not %d", len(paths))
	case forLoad && (o.source.given() || !hasDir):
		return usagef("--splits, --family and --max-files are for a bulk-load directory")
	case o.load.MaxFiles < 1:
		return usagef("--max-files must be positive, but is %d", o.load.MaxFiles)
	}
	if o.splitsFile != "" {
		in, name, err := a.openInput(ctx, o.splitsFile)
		if err != nil {
			return err
		}
		defer in.Close()
		boundaries, err := splits.Read(in, name)
		if err != nil {
			return err
		}
		o.load.Boundaries = append([][]byte{}, boundaries...)
	}
	report := &inspect.Report{Problems: []inspect.Problem{}}
	for _, path := range paths {
		part, err := a.verifyPath(ctx, path, o)
		if err != nil {
			return err
		}
		report.Add(part)
	}
	if err := a.printVerdict(report, o.json); err != nil || len(report.Problems) == 0 {
		return err
	}
	return exitStatus(exitFailure)
}

func (a *app) verifyPath(ctx context.Context, path string, o *verifyOptions) (*inspect.Report, error) {
	if o.source.given() {
		t, err := a.openTable(ctx, path, &o.source)
		var total int64
		if t != nil {
			total = tableSize(t)
		}
		add, stop := a.showBytes(total)
		defer stop()
		return inspect.VerifyTable(ctx, t, err, hfile.VerifyOptions{Progress: add})
	}
	isDir, err := a.anyIsDir(ctx, path)
	if isDir {
		if a.isRoot(ctx, path) {
			return nil, usagef("%s is a root directory: name what to verify with --snapshot or --table", path)
		}
		dir, err := a.locate(ctx, path)
		if err != nil {
			return nil, err
		}
		add, stop := a.showBytes(0)
		defer stop()
		o.load.Reader, o.load.Verify.Progress = a.access.readerOptions(), add
		return inspect.VerifyLoad(ctx, dir.Source(), o.load)
	}
	var report *inspect.Report
	if err == nil {
		report, err = a.verifyFile(ctx, path)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return nil, err
	}
	if report == nil { // which does not keep the other files from being checked
		report = &inspect.Report{Files: 1}
		report.AddError(err)
		return report, nil
	}
	return report, err
}

func (a *app) verifyFile(ctx context.Context, path string) (report *inspect.Report, _ error) {
	if isPointer(path) {
		err := a.withStoreFile(ctx, path, func(f *table.OpenFile) (err error) {
			report, err = inspect.VerifyReader(ctx, f.Reader, hfile.VerifyOptions{})
			return err
		})
		return report, err
	}
	f, o, err := a.openUnchecked(ctx, path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	add, stop := a.showBytes(f.Size())
	defer stop()
	return inspect.VerifyFile(ctx, f, f.Size(), o, hfile.VerifyOptions{Progress: add})
}

func (a *app) printVerdict(r *inspect.Report, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(a.stdout).Encode(r)
	}
	out := bufio.NewWriter(a.stdout) // whose error sticks
	for _, p := range r.Problems {
		_, _ = fmt.Fprintf(out, "%v%s\n", p, hint(errors.Unwrap(p)))
	}
	verdict := "ok"
	if len(r.Problems) > 0 {
		verdict = render.Plural(len(r.Problems), "problem")
	}
	_, _ = fmt.Fprintf(out, "%s: checked %s, %s, %s\n", verdict, render.Plural(r.Files, "file"), render.Plural(r.Blocks, "block"), render.Plural(r.Cells, "cell"))
	if r.Unguarded > 0 {
		defer a.notef("%s had no checksums, so a change in a value would go unnoticed there", render.Plural(r.Unguarded, "block"))
	}
	return out.Flush()
}
