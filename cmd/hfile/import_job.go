package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/splits"
	"github.com/gohfile/go-hfile/internal/progress"
	"github.com/gohfile/go-hfile/internal/render"
	"github.com/gohfile/go-hfile/storage"
)

// bulkFlags are those of every verb that writes a directory of bulk-load files.
type bulkFlags struct {
	output                     *outputFlags
	layout                     *layoutFlags
	target                     targetFlags
	job                        bulkload.Options
	saveSplits, savePartitions string
	dryRun                     bool
	fileMode                   fs.FileMode // or 0
}

func (f *bulkFlags) register(flags *pflag.FlagSet, targetPrefix string) {
	f.target.register(flags, targetPrefix)
	flags.Func("max-file-size", "end a file with the row that takes its cells to this `SIZE` (default 10GiB)", parseInto(&f.job.MaxFileSize, parseSize))
	flags.Int64Var(&f.job.SequenceID, "sequence-id", 0, "record the sequence id `N` in the files")
	flags.BoolVar(&f.job.ExcludeFromMinorCompaction, "exclude-from-minor-compaction", false, "keep the loaded files out of minor compactions")
	flags.StringVar(&f.saveSplits, "save-splits", "", "write the boundaries to `FILE`, one row a line")
	flags.StringVar(&f.savePartitions, "save-partitions", "", "write the boundaries to `FILE`, as Hadoop's partition file")
	flags.Func("file-mode", "give the files the octal permissions `MODE`, such as 666 for a loader that runs as another user, and their directories the same and search", parseInto(&f.fileMode, parseFileMode))
	flags.BoolVar(&f.dryRun, "dry-run", false, "do all the work, but keep no bulk-load files")
}

func parseFileMode(text string) (fs.FileMode, error) {
	mode, err := strconv.ParseUint(text, 8, 9)
	if err != nil || mode&0o400 == 0 {
		return 0, errors.New("expected octal permissions from 400 to 777")
	}
	return fs.FileMode(mode), nil
}

// locateBulkOutput returns the output directory, in a view of its store that gives the files their mode.
func (a *app) locateBulkOutput(ctx context.Context, f *bulkFlags) (storage.Path, error) {
	dir, err := a.locateOutput(ctx, f.output.path, f.layout.getOutputKind())
	if err != nil || f.fileMode == 0 {
		return dir, err
	}
	if dir, err = dir.WithMode(f.fileMode); err != nil {
		return dir, usagef("--file-mode: %w", err)
	}
	return dir, nil
}

func (f *bulkFlags) check() error {
	if f.job.SequenceID < 0 {
		return usagef("--sequence-id must not be negative")
	}
	if !f.dryRun {
		return cmp.Or(f.output.require(), f.target.check())
	}
	return f.target.check()
}

// A bulkRun is a job, and the small files that are written beside its directory.
type bulkRun struct {
	*app
	ctx   context.Context
	flags *bulkFlags
	job   *bulkload.Job
	table *bulkload.Table
	start time.Time

	sideFiles []sideFile
}

// A sideFile is filled and committed just before the directory appears.
type sideFile struct {
	storage.PendingFile
	fill func(io.Writer, [][]byte) error // from the boundaries; may be nil
}

// startBulk must be followed by abort, even if it fails.
func (a *app) startBulk(ctx context.Context, f *bulkFlags, o bulkload.TableOptions) (r *bulkRun, err error) {
	r = &bulkRun{app: a, ctx: ctx, flags: f, start: time.Now()}
	if err := f.layout.applyToTable(&o, a.access, f.output.force); err != nil {
		return r, err
	}
	sink := storage.Discard
	if !f.dryRun {
		dir, err := a.locateBulkOutput(ctx, f)
		if err != nil {
			return r, err
		}
		if sink, err = dir.CreateDir(ctx, f.output.force); err != nil {
			return r, err
		}
		context.AfterFunc(ctx, func() { _ = sink.Abort() }) // even if the job is slow to stop
	}
	f.job.Warn = a.warn
	r.job = bulkload.Start(ctx, sink, f.job)
	if r.table, err = r.job.AddTable(o); err != nil {
		return r, err
	}
	if f.saveSplits != "" {
		_, err = r.addSideFile(f.saveSplits, splits.WriteText)
	}
	if f.savePartitions != "" && err == nil {
		_, err = r.addSideFile(f.savePartitions, splits.WritePartitionFile)
	}
	return r, err
}

func (r *bulkRun) addSideFile(path string, fill func(io.Writer, [][]byte) error) (io.Writer, error) {
	file, err := r.createFile(r.ctx, path, plaintextOutput, r.flags.output.force)
	if err != nil {
		return nil, err
	}
	r.sideFiles = append(r.sideFiles, sideFile{file, fill})
	return file, nil
}

func (r *bulkRun) abort() {
	if r.job != nil {
		_ = r.job.Abort() // the failure that led here matters more
	}
	for _, file := range r.sideFiles {
		_ = file.Abort()
	}
}

func (r *bulkRun) writingStatus() progress.Status {
	done, total := r.job.Progress()
	if total == 0 {
		return progress.Status{Text: "sorting"}
	}
	return progress.Status{Done: done, Total: total, Text: "writing"}
}

func (r *bulkRun) commit() (bulkload.Summary, error) {
	defer progress.Show(r.stderr, r.writingStatus)()
	summary, err := r.job.CommitAfter(func(bulkload.Summary) (err error) {
		for _, file := range r.sideFiles {
			if file.fill != nil && err == nil {
				err = file.fill(file, r.table.Boundaries())
			}
			if err == nil {
				err = file.Commit()
			}
		}
		return err
	})
	return summary, adviseTempDir(err)
}

func adviseTempDir(err error) error {
	if errors.Is(err, bulkload.ErrTempFile) {
		return fmt.Errorf("%w; --temp-dir puts it elsewhere", err)
	}
	return err
}

// report sums the run up. For a new table, it prints the statement that creates it.
func (r *bulkRun) report(s bulkload.Summary, isNewTable bool) error {
	f, name, verb := r.flags, cmp.Or(r.flags.target.existing.table, "TABLE"), "wrote"
	if f.dryRun {
		verb = "would write"
	}
	r.notef("%s %s in %s of %.1f MB for %s, in %.1f s", verb, render.Plural(s.Cells, "cell"), render.Plural(len(s.Files), "file"),
		float64(s.Size)/1e6, render.Plural(len(r.table.Boundaries())+1, "region"), time.Since(r.start).Seconds())
	if s.Duplicates > 0 {
		r.notef("%s gave way to later ones with the same row, column and timestamp", render.Plural(s.Duplicates, "cell"))
	}
	if s.Spills > 0 {
		r.notef("the input did not fit in --memory, and was sorted in %s", render.Plural(s.Spills, "run"))
	}
	if isNewTable {
		if err := r.printStatement(name); err != nil {
			return err
		}
	}
	if s.Cells == 0 {
		r.notef("warning: there is nothing to load")
	} else if !f.dryRun {
		r.adviseLoad(name)
	}
	return nil
}

func (r *bulkRun) printStatement(tableName string) error {
	statement, err := r.table.CreateStatement(tableName)
	if err != nil {
		return err
	}
	if len(statement.Omitted) > 0 {
		r.notef("warning: the statement leaves out %s, since keys and credentials are never printed", strings.Join(statement.Omitted, ", "))
	}
	r.notef("if the table does not exist yet, create it in HBase's shell:")
	_, err = fmt.Fprintln(r.stdout, statement.Text)
	return err
}

func (r *bulkRun) adviseLoad(tableName string) {
	url := hadoopURL(r.flags.output.path)
	if !strings.HasPrefix(url, "s3a://") {
		r.notef("the loader moves the files, so its user and HBase's need read and write permission on them and their directories; --file-mode sets that")
	}
	r.notef("load the files with:\n  hbase completebulkload %s %s", shellWord(url), shellWord(tableName))
}

var plainWord = regexp.MustCompile(`^[\w./:@%+=,-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
