// Package table reads HBase's root directory as tables and snapshots, in place and read-only, and
// scans them on all cores with the answers that a live RegionServer would give.
//
// A [Root] finds a [Table], which lists its live regions and their files. [Table.Scan] gives a
// [Scanner], which delivers rows in order, or [Split] by split, or for single rows. [Diff] compares two.
package table
