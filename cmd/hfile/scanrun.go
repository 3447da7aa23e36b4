package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/internal/progress"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

// A scanRequest is a SOURCE and a SCAN, as the command line gives them.
type scanRequest struct {
	source sourceFlags
	scanFlags
	// quiet hides the progress bar, which would mix with data on the same terminal.
	quiet bool
	// totalBytes is the end of the bar, where the scanner cannot know it.
	totalBytes int64
}

func (r *scanRequest) register(flags *pflag.FlagSet) {
	r.source.register(flags)
	r.scanFlags.register(flags)
}

// The settings by which a MapReduce job names its input.
const (
	rootSetting     = "hbase.rootdir"
	tableSetting    = "hbase.mapreduce.inputtable"
	snapshotSetting = "hbase.TableSnapshotInputFormat.snapshot.name"
)

var sourceSettings = []string{rootSetting, tableSetting, snapshotSetting}

// namesSource reports whether the flags name a table or a snapshot.
func (r *scanRequest) namesSource() bool {
	if !r.source.given() {
		if r.source.snapshot = r.settings[snapshotSetting]; r.source.snapshot == "" {
			r.source.table = r.settings[tableSetting]
		}
	}
	return r.source.given()
}

// requireFile is for verbs that take a FILE too.
func (r *scanRequest) requireFile() error {
	if r.given() {
		return usagef("the flags of a scan need --snapshot or --table; a single file gives the cells that it stores")
	}
	return r.source.check()
}

// openScan opens the source, whose root is the only argument or else a setting.
func (a *app) openScan(ctx context.Context, args []string, r *scanRequest) (t *table.Table, s scan.Scan, err error) {
	root := r.settings[rootSetting]
	if len(args) > 0 {
		root = args[0]
	}
	if !r.namesSource() || root == "" {
		return nil, s, usagef("name the root directory, and --snapshot or --table; \"hfile ls ROOT\" lists them")
	}
	// A snapshot's job may also name its table.
	for key, used := range map[string]string{rootSetting: root, snapshotSetting: r.source.snapshot, tableSetting: cmp.Or(r.source.table, r.settings[tableSetting])} {
		if value, given := r.settings[key]; given && value != used {
			return nil, s, usagef("-D%s contradicts the other arguments; name the source once", key)
		}
	}
	if t, err = a.openTable(ctx, root, &r.source); err != nil {
		return nil, s, err
	}
	s, err = a.buildScan(&r.scanFlags, t.Order)
	return t, s, err
}

// withScanner opens the source, and watches whatever use does with it.
func (a *app) withScanner(ctx context.Context, args []string, r *scanRequest, use func(*table.Scanner) error) error {
	t, s, err := a.openScan(ctx, args, r)
	if err != nil {
		return err
	}
	scanner, err := t.Scan(ctx, s, r.options)
	if err != nil {
		return err
	}
	return a.watch(scanner, r, func() error { return use(scanner) })
}

// watch shows the progress of some work with a scanner, reports on it, and closes the scanner.
func (a *app) watch(scanner *table.Scanner, r *scanRequest, work func() error) error {
	stopBar := func() {}
	if !r.quiet {
		stopBar = progress.Show(a.stderr, func() progress.Status {
			m := scanner.Metrics()
			return progress.Status{Done: m.BytesRead, Total: cmp.Or(r.totalBytes, m.BytesToRead), Text: fmt.Sprintf("%d rows", m.Rows)}
		})
	}
	err := work()
	stopBar()
	if r.metrics {
		a.printMetrics(scanner.Metrics())
	}
	return cmp.Or(err, scanner.Close())
}

func (a *app) noteEmptyRange(s *scan.Scan, order kv.Order, prefix []byte) {
	if c := order.CompareRows(s.Start, s.Stop); len(prefix) == 0 && len(s.Start) > 0 && len(s.Stop) > 0 && c != 0 && c < 0 == s.Reverse {
		a.notef("the range is empty: going %s, the stop row %s comes before the start row %s",
			map[bool]string{false: "forwards", true: "backwards"}[s.Reverse], kv.Quote(s.Stop), kv.Quote(s.Start))
	}
}

func (a *app) printMetrics(m table.Metrics) {
	a.notef("rows=%d cells=%d rows_visited=%d bytes_read=%d blocks_read=%d blocks_skipped=%d files_read=%d files_skipped=%d",
		m.Rows, m.Cells, m.RowsVisited, m.BytesRead, m.BlocksRead, m.BlocksSkipped, m.FilesRead, m.FilesSkipped)
}
