package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/storage"
)

// shownBadLines is the number of skipped lines whose causes are shown.
const shownBadLines = 10

type rejectFlags struct {
	skip, showAll bool
	path          string
}

func (f *rejectFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.skip, "skip-bad-lines", false, "save bad lines in a file and go on, in place of stopping")
	flags.StringVar(&f.path, "rejects", "", "save bad lines in `FILE` (default DIR.rejects)")
	flags.BoolVar(&f.showAll, "log-bad-lines", false, fmt.Sprintf("show the cause of every skipped line, not only of the first %d", shownBadLines))
}

// rejects saves bad lines as they are, so that they can be mended and imported.
type rejects struct {
	rejectFlags
	run   *bulkRun
	out   *bufio.Writer
	count int64
}

// check refuses the flags that have no effect. ImportTsv takes them all.
func (f *rejectFlags) check(importTsv bool) error {
	switch {
	case !f.skip && f.path != "":
		return usagef("--rejects needs --skip-bad-lines")
	case !f.skip && f.showAll && !importTsv:
		return usagef("--log-bad-lines needs --skip-bad-lines")
	}
	return nil
}

// start returns nil if bad lines are not to be skipped.
func (f rejectFlags) start(run *bulkRun) (*rejects, error) {
	if !f.skip {
		return nil, nil
	}
	r := &rejects{rejectFlags: f, run: run}
	if f.path == "" {
		return r, nil
	}
	return r, r.open(f.path)
}

func (r *rejects) open(path string) error {
	file, err := r.run.addSideFile(path, nil)
	if err != nil {
		return err
	}
	r.path = path
	r.out = bufio.NewWriterSize(file, 64<<10)
	return nil
}

// openDefault takes a name that is free. It replaces DIR.rejects only along with earlier output in DIR, and
// never if that file is an input.
func (r *rejects) openDefault() error {
	dir := r.run.flags.output.path
	base := strings.TrimRightFunc(cmp.Or(dir, "import"), func(r rune) bool { return r == '/' || r == filepath.Separator }) + ".rejects"
	if r.run.flags.output.force && !r.run.flags.dryRun {
		hasEarlierOutput, err := r.run.exists(r.run.ctx, dir+"/"+storage.SuccessMarker)
		if err != nil {
			return err
		}
		if hasEarlierOutput {
			if err := r.open(base); !errors.Is(err, storage.ErrUnsafeOutput) {
				return err
			}
		}
	}
	for path, n := base, 1; ; path, n = fmt.Sprintf("%s.%d", base, n), n+1 {
		taken, err := r.run.exists(r.run.ctx, path)
		if err != nil {
			return err
		}
		if !taken {
			return r.open(path)
		}
	}
}

func (r *rejects) add(bad *ingest.LineError) error {
	if r.out == nil {
		if err := r.openDefault(); err != nil {
			return err
		}
	}
	if r.count++; r.count <= shownBadLines || r.showAll {
		advice := ""
		if bad.Fix.Separator != 0 || bad.Fix.SkipLines > 0 {
			advice = "; " + describeFix(bad.Fix)
		}
		r.run.notef("skipping %v%s", bad, advice)
	}
	_, err := r.out.Write(bad.Text)
	if !bytes.ContainsAny(bad.Text[len(bad.Text)-1:], "\r\n") && err == nil {
		err = r.out.WriteByte('\n')
	}
	return err
}

func (r *rejects) flush() error {
	if r.out == nil {
		return nil
	}
	return r.out.Flush()
}
