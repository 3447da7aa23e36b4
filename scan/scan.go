// Package scan says what an HBase Scan means: it merges the files of a region, and applies delete
// markers, versions, time to live and filters as a RegionServer does.
//
// A program fills in a [Scan], and gives it to package table, which finds the files in a root directory and
// runs a [Plan] over them on all cores.
package scan

import (
	"math"
	"time"

	"github.com/gohfile/go-hfile/filter"
)

// A Scan selects cells, as HBase's Scan does. The zero value is the newest version of every column of
// every row.
type Scan struct {
	// Start is the first row and Stop the row at which the scan ends, so with Reverse, Start is the
	// higher one. An empty one is no limit.
	Start, Stop               []byte
	ExcludeStart, IncludeStop bool
	// Reverse flips the order of the rows, but not that of the cells within a row.
	Reverse bool

	// Columns maps each wanted family to its wanted qualifiers, or to none for all of them. An empty map
	// means all families.
	Columns map[string][][]byte
	// TimeRange limits the timestamps. One in FamilyTimeRanges replaces it for that family.
	TimeRange        *TimeRange
	FamilyTimeRanges map[string]TimeRange
	// Versions is the most to return of one column. 0 means 1.
	Versions int
	// Raw also returns delete markers and what they mask. It cannot be combined with qualifiers.
	Raw bool

	Filter filter.Filter
	// Limit is the most rows to return, or 0 for all.
	Limit int64
	// FamilyOffset passes over that many cells of each family in each row, and FamilyLimit, unless it is
	// 0, is the most to return after them.
	FamilyOffset, FamilyLimit int

	// Now is the clock for times to live. The default is the time at which the scan starts.
	Now time.Time
	// RawMOB returns the pointers into MOB files in place of the values.
	RawMOB bool
	// EmptyMissingMOB returns an empty value where a MOB file is missing, in place of an error.
	EmptyMissingMOB bool
	// IgnoreVisibility reads cells that have visibility labels as if they had none. Without it they are
	// an error, since the live answer depends on the cluster's labels and users.
	IgnoreVisibility bool
}

// AllVersions is the Scan.Versions that returns every version that the family keeps.
const AllVersions = math.MaxInt32

// A TimeRange holds the timestamps from From up to but not including To. The range from 0 to
// kv.LatestTimestamp holds all, as in HBase.
type TimeRange struct{ From, To int64 }

// KeepDeleted is a family's KEEP_DELETED_CELLS.
type KeepDeleted uint8

// The values of KEEP_DELETED_CELLS. To a scan the last two are alike.
const (
	KeepDeletedFalse KeepDeleted = iota
	KeepDeletedTrue
	KeepDeletedTTL
)

// A Family holds the settings of a column family that decide what a scan returns.
type Family struct {
	Name string
	// Versions is VERSIONS, at least 1, and MinVersions is MIN_VERSIONS.
	Versions, MinVersions int
	// TTL is the time to live, or 0 for ever.
	TTL                time.Duration
	KeepDeleted        KeepDeleted
	NewVersionBehavior bool
	// MOB says that cells may point into MOB files.
	MOB bool
	// SkipsHistorical is hbase.enable.historical.compaction.files.
	SkipsHistorical bool
}
