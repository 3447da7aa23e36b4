package export

import (
	"context"
	"fmt"
	"slices"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
)

// AddFile gives a Writer that was made with these options the cells that a file stores in a range of rows.
// With reverse, the last cell comes first. With a schema it gives the rows that a scan of that file alone
// returns: the newest versions, less what its delete markers mask.
func AddFile(ctx context.Context, out Writer, r *hfile.Reader, rows scan.Rows, reverse bool, o Options) error {
	if o.Schema != nil {
		return scanFile(ctx, out, r, rows, reverse, &o)
	}
	it := r.NewIterator(hfile.IterOptions{Start: rows.Low, Stop: rows.High})
	defer it.Close()
	var one [1]kv.Cell
	var err error
	for reverse && err == nil && it.Prev() {
		one[0] = *it.Cell()
		err = out.Cells(one[:])
	}
	for !reverse && err == nil && it.Next() {
		err = out.Cells(it.TakeNeighbours())
	}
	if err != nil {
		return err
	}
	return it.Err()
}

func scanFile(ctx context.Context, out Writer, r *hfile.Reader, rows scan.Rows, reverse bool, o *Options) error {
	s := o.Schema
	first, hasCells := r.FirstKey()
	if !hasCells {
		return nil
	}
	if len(s.Columns) > 0 && !slices.ContainsFunc(s.Columns, func(f schema.Field) bool { return f.Family == string(first.Family) }) {
		return fmt.Errorf("%s holds the family %s, of which the schema has no column", r.Path(), kv.Quote(first.Family))
	}
	plan, err := scan.NewPlan(scan.Scan{Reverse: reverse}, []scan.Family{{Name: string(first.Family), MOB: true}}, r.Order())
	if err != nil {
		return err
	}
	var stats scan.Stats
	region := scan.Region{Rows: rows, Files: [][]scan.File{{{Reader: r, Standing: r.Standing()}}}, Report: stats.Add}
	if err := plan.Run(ctx, region, out); err != nil {
		return err
	}
	o.Notify.SendExpired(r.Path(), stats.Expired, 0, 0)
	return nil
}
