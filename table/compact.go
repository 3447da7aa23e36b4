package table

import (
	"context"
	"time"

	"github.com/gohfile/go-hfile/scan"
)

// CompactOptions holds what a compaction takes from outside the table. See scan.Scan.
type CompactOptions struct {
	Now              time.Time
	IgnoreVisibility bool
	// Decrypt lets a bulk load write an encrypted family to files that are not encrypted.
	Decrypt bool
	// DropDeletedCells lets a bulk load drop the deleted cells of a family that has both NEW_VERSION_BEHAVIOR
	// and KEEP_DELETED_CELLS.
	DropDeletedCells bool
}

// A Compactor gives the cells that a major compaction of a table keeps; see scan.Plan.Compact. It
// changes nothing in the table, and is safe to share.
type Compactor struct{ scanner *Scanner }

// Compact reads nothing yet. The context bounds all that the Compactor does, and the caller must close it.
func (t *Table) Compact(ctx context.Context, o CompactOptions) (*Compactor, error) {
	scanner, err := t.Scan(ctx, scan.Scan{Now: o.Now, IgnoreVisibility: o.IgnoreVisibility}, ScanOptions{})
	if err != nil {
		return nil, err
	}
	return &Compactor{scanner}, nil
}

// Run hands out one family's cells in a range of rows, which may span regions. The number of threads
// is passed on to the files' iterators.
func (c *Compactor) Run(family int, rows scan.Rows, threads int, out scan.Visitor) error {
	s := c.scanner
	for region := s.regionOf(rows.Low); region < len(s.table.Regions); region++ {
		part := rows.Intersect(s.order, s.regionRows(region))
		if part.Empty(s.order) {
			break
		}
		err := s.withRegion(region, func(files [][]scan.File) error {
			if err := s.countExpiredFiles(family, files[family], part); err != nil {
				return err
			}
			return s.plan.Compact(s.ctx, family, scan.Region{Rows: part, Files: files, MOB: s.lendMOB, Threads: threads, Report: s.report}, out)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Stats returns the work done so far.
func (c *Compactor) Stats() scan.Stats { return c.scanner.Metrics().Stats }

// Close closes the files that the Compactor has kept open.
func (c *Compactor) Close() error { return c.scanner.Close() }
