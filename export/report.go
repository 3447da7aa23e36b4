package export

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/table"
)

// A report collects what one export left out or changed. It is safe for concurrent use.
type report struct {
	notify scan.NotifyFunc
	schema *schema.Schema

	escapedCount, skippedRowCount, badValueCount atomic.Int64
	occurred                                     []atomic.Bool // for each of schema.Columns

	firstBadOnce sync.Once
	firstBad     error
}

// startReport begins a new report on an export of t, which may be nil.
func (o *Options) startReport(t *table.Table) {
	o.report = &report{notify: o.Notify, schema: o.Schema}
	if o.Notify == nil && t != nil {
		o.report.notify = t.Root().Options().Notify
	}
	if o.Schema != nil {
		o.report.occurred = make([]atomic.Bool, len(o.Schema.Columns))
	}
}

func (r *report) addBadValue(err error) {
	r.badValueCount.Add(1)
	r.firstBadOnce.Do(func() { r.firstBad = err })
}

func (r *report) send() {
	r.sendCounts()
	r.sendAbsentColumns()
}

func (r *report) sendCounts() {
	if count := r.badValueCount.Load(); count > 0 {
		r.notify.Sendf(scan.BadValues, "%d values did not fit their types, and became null; such as %v", count, r.firstBad)
	}
	if count := r.escapedCount.Load(); count > 0 {
		r.notify.Sendf(scan.EscapedFormulas, "%d values that a spreadsheet would run as formulas were escaped", count)
	}
	if count := r.skippedRowCount.Load(); count > 0 {
		r.notify.Sendf(scan.SkippedRows, "%d rows have none of the schema's columns, and gave no record", count)
	}
}

func (r *report) sendAbsentColumns() {
	const maxListed = 20
	var absent []string
	for i := range r.occurred {
		if !r.occurred[i].Load() {
			absent = append(absent, r.schema.Columns[i].String())
		}
	}
	if len(absent) > maxListed {
		absent = append(absent[:maxListed], fmt.Sprintf("and %d more", len(absent)-maxListed))
	}
	if absent != nil {
		r.notify.Sendf(scan.AbsentColumns, "no exported row has the schema's %s", strings.Join(absent, ", "))
	}
}
