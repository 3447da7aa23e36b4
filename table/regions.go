package table

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/google/btree"

	"github.com/gohfile/go-hfile/internal/pb"
)

const (
	firstMetaRegion = "1588230740" // older than names made with MD5
	mobStartKey     = ".mob"
)

// A regionRole says whether a region's own record rules it out.
type regionRole uint8

const (
	holdsRows regionRole = iota
	holdsMOBFiles
	holdsNothing // a split parent or a replica
)

func newRegion(m *pb.RegionInfo) (Region, regionRole, error) {
	r := Region{ID: int64(m.GetId()), Start: m.GetStart(), End: m.GetEnd()}
	table := string(m.GetTable().GetNamespace()) + ":" + string(m.GetTable().GetQualifier())
	r.EncodedName = encodeRegionName(table, r.Start, r.ID)
	switch {
	case m.GetSplit() || m.GetReplica() != 0:
		return r, holdsNothing, nil
	case r.ID == 0 && string(r.Start) == mobStartKey:
		return r, holdsMOBFiles, nil
	case !startsBefore(r.Start, r.End):
		return r, holdsNothing, fmt.Errorf("%s does not end after its start", r.describe())
	}
	return r, holdsRows, nil
}

func encodeRegionName(table string, start []byte, id int64) string {
	if table == metaTable && id == 1 && len(start) == 0 {
		return firstMetaRegion
	}
	sum := md5.Sum(fmt.Appendf(nil, "%s,%s,%d", strings.TrimPrefix(table, defaultNamespace+":"), start, id))
	return hex.EncodeToString(sum[:])
}

// startsBefore compares a start key with an end key, which is above all rows if it is empty.
func startsBefore(start, end []byte) bool { return len(end) == 0 || bytes.Compare(start, end) < 0 }

func laterEnd(a, b []byte) []byte {
	if len(a) > 0 && startsBefore(a, b) {
		return b
	}
	return a
}

// A coverage is a set of rows, kept as ranges that do not overlap.
type coverage struct{ ranges *btree.BTreeG[keyRange] }

type keyRange struct{ start, end []byte }

func newCoverage() coverage {
	return coverage{btree.NewG(16, func(a, b keyRange) bool { return bytes.Compare(a.start, b.start) < 0 })}
}

// overlap returns a range that shares rows with k. Only its two neighbours need be asked.
func (c coverage) overlap(k keyRange) (found keyRange, ok bool) {
	try := func(other keyRange) bool {
		if startsBefore(other.start, k.end) && startsBefore(k.start, other.end) {
			found, ok = other, true
		}
		return false
	}
	c.ranges.DescendLessOrEqual(k, try)
	c.ranges.AscendGreaterOrEqual(k, try)
	return found, ok
}

func (c coverage) add(k keyRange) {
	for other, ok := c.overlap(k); ok; other, ok = c.overlap(k) {
		c.ranges.Delete(other)
		if k.end = laterEnd(k.end, other.end); bytes.Compare(other.start, k.start) < 0 {
			k.start = other.start
		}
	}
	c.ranges.ReplaceOrInsert(k)
}

// separateParents sets apart each region that overlaps one with a greater id. The parents of a split or a
// merge stay on disk and look live, but ids rise along the history of every row. Both results are in
// descending order of id.
func separateParents(regions []Region) (newest, parents []Region) {
	slices.SortFunc(regions, func(a, b Region) int { return cmp.Compare(b.ID, a.ID) })
	newer, added := newCoverage(), 0
	for _, r := range regions {
		for ; regions[added].ID > r.ID; added++ {
			newer.add(keyRange{regions[added].Start, regions[added].End})
		}
		if _, replaced := newer.overlap(keyRange{r.Start, r.End}); replaced {
			parents = append(parents, r)
		} else {
			newest = append(newest, r)
		}
	}
	return newest, parents
}

func compareStarts(a, b Region) int {
	return cmp.Or(bytes.Compare(a.Start, b.Start), strings.Compare(a.EncodedName, b.EncodedName))
}

// setRegions sorts the live regions, and reports every gap and overlap.
func (t *Table) setRegions(regions []Region, p *problems) {
	slices.SortFunc(regions, compareStarts)
	t.Regions = regions
	gap := func(start, end []byte) {
		p.addf("there is a gap among the regions: none holds the rows %s", describeRows(start, end))
	}
	var furthest *Region // of those so far, the one that ends last
	var covered []byte
	for i := range regions {
		r := &regions[i]
		if furthest != nil && startsBefore(r.Start, covered) {
			p.addf("%s overlaps %s", furthest.describe(), r.describe())
		} else if !bytes.Equal(r.Start, covered) {
			gap(covered, r.Start)
		}
		if furthest == nil || !bytes.Equal(laterEnd(covered, r.End), covered) {
			furthest, covered = r, r.End
		}
	}
	if furthest == nil || len(covered) > 0 {
		gap(covered, nil)
	}
}
