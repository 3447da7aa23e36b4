package scan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A Plan is a Scan that has been checked against the families of a table. It is safe to share.
type Plan struct {
	scan     Scan
	order    kv.Order
	traits   filter.Traits
	families []*familyPlan // as the table has them; nil where the scan does not want one
}

// A familyPlan holds a scan's rules for one family, in the form that is quickest to apply.
type familyPlan struct {
	Family
	qualifiers [][]byte // sorted; nil for all
	raw        bool
	times      TimeRange
	// Timestamps from earliest to latest, both included, are in the time range.
	earliest, latest int64
	now              int64
	cutoff           int64 // older cells have outlived the family's TTL
	// Of each column, versionsJudged are shown to the filter, and versionsReturned may pass it.
	versionsJudged, versionsReturned int
	offset, limit                    int
	leavesHistory                    bool
	ignoresVisibility                bool
}

var allTimes = TimeRange{0, kv.LatestTimestamp}

// NewPlan checks a scan against a table that has these families and this order.
func NewPlan(s Scan, families []Family, order kv.Order) (*Plan, error) {
	if s.Now.IsZero() {
		s.Now = time.Now()
	}
	p := &Plan{scan: s, order: order, families: make([]*familyPlan, len(families))}
	if s.Filter != nil {
		p.traits = filter.TraitsOf(s.Filter)
	}
	if err := errors.Join(p.traits.Err, s.checkNumbers(), s.checkFamilies(families)); err != nil {
		return nil, err
	}
	for i, family := range families {
		if _, wanted := s.Columns[family.Name]; wanted || len(s.Columns) == 0 {
			p.families[i] = s.planFamily(family)
		}
	}
	return p, nil
}

func (s *Scan) checkNumbers() error {
	if s.Versions < 0 || s.Limit < 0 || s.FamilyOffset < 0 || s.FamilyLimit < 0 {
		return errors.New("a scan's versions, limits and offset must not be negative")
	}
	ranges := slices.Collect(maps.Values(s.FamilyTimeRanges))
	for _, times := range append(ranges, *cmp.Or(s.TimeRange, &allTimes)) {
		if times.From < 0 || times.To < times.From {
			return fmt.Errorf("a time range must not be negative or run backwards, but is from %d to %d", times.From, times.To)
		}
	}
	return nil
}

func (s *Scan) checkFamilies(families []Family) error {
	var names []string
	for _, family := range families {
		names = append(names, kv.Escape([]byte(family.Name)))
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(s.Columns)), slices.Sorted(maps.Keys(s.FamilyTimeRanges))) {
		if !slices.ContainsFunc(families, func(f Family) bool { return f.Name == name }) {
			return fmt.Errorf("there is no family %s; the table has %s", kv.Quote([]byte(name)), strings.Join(names, ", "))
		}
		if s.Raw && len(s.Columns[name]) > 0 {
			return errors.New("a raw scan can name families, but not columns")
		}
	}
	return nil
}

func (s *Scan) planFamily(family Family) *familyPlan {
	f := &familyPlan{
		Family: family, raw: s.Raw, times: *cmp.Or(s.TimeRange, &allTimes), now: s.Now.UnixMilli(), cutoff: math.MinInt64,
		offset: s.FamilyOffset, limit: cmp.Or(s.FamilyLimit, math.MaxInt), ignoresVisibility: s.IgnoreVisibility,
	}
	// HBase looks at the scan's own time range here, even where the family has another.
	f.leavesHistory = family.SkipsHistorical && !s.Raw && f.times.To == kv.LatestTimestamp
	if own, ok := s.FamilyTimeRanges[family.Name]; ok {
		f.times = own
	}
	if f.earliest, f.latest = f.times.From, f.times.To-1; f.times == allTimes {
		f.earliest, f.latest = math.MinInt64, math.MaxInt64
	}
	if qualifiers := s.Columns[family.Name]; len(qualifiers) > 0 {
		f.qualifiers = slices.CompactFunc(slices.SortedFunc(slices.Values(qualifiers), bytes.Compare), bytes.Equal)
	}
	f.Versions = max(1, f.Versions)
	if s.Raw {
		f.Versions, f.NewVersionBehavior, f.cutoff = math.MaxInt, false, 0
	} else if family.TTL > 0 {
		f.cutoff = f.now - family.TTL.Milliseconds()
	}
	f.versionsReturned = min(max(1, s.Versions), f.Versions)
	if f.versionsJudged = f.versionsReturned; s.Filter != nil && !f.NewVersionBehavior {
		f.versionsJudged = f.Versions
	}
	return f
}

// Stateful reports whether the scan's filter needs each region to be scanned in one piece.
func (p *Plan) Stateful() bool { return p.traits.Stateful }

// WantsFamily reports whether the scan reads the table's family with that index.
func (p *Plan) WantsFamily(family int) bool { return p.families[family] != nil }

// A File is an open store file.
type File struct {
	Reader   *hfile.Reader
	Standing hfile.Standing
	// Rows is the part of the file that belongs to the store: all of it, or the half of a reference.
	Rows Rows
	// Prefetch has started to fetch the rows of one Run. It may be nil.
	Prefetch *hfile.Prefetch
}

// Relevance says whether a scan must read a file.
type Relevance uint8

// The kinds of relevance.
const (
	Needed     Relevance = iota
	Irrelevant           // by its rows, its times or its Bloom filter
	Expired              // as a whole, by the family's TTL
)

// Relevance judges a file of a wanted family for a range of rows. It leaves out exactly the files that
// HBase does, since under NEW_VERSION_BEHAVIOR even a file outside the time range changes the answer.
func (p *Plan) Relevance(family int, file File, rows Rows) (Relevance, error) {
	f := p.families[family]
	rows = rows.Intersect(p.order, file.Rows)
	first, hasCells := file.Reader.FirstKey()
	last, hasLast := file.Reader.LastKey()
	if !hasCells || rows.Empty(p.order) || rows.endsBy(p.order, first.Row) || hasLast && p.order.CompareRows(last.Row, rows.Low) < 0 ||
		f.leavesHistory && file.Reader.Info().Bool(hfile.InfoHistorical) {
		return Irrelevant, nil
	}
	lowest, highest, hasTimes := file.Reader.TimeRange()
	hasTimes = hasTimes && lowest >= 0 && lowest <= highest // HBase cannot use any other
	if hasTimes && (lowest >= f.times.To || highest < f.times.From) {
		return Irrelevant, nil
	}
	if rows.isOneRow() {
		if may, err := f.mayHaveRow(file.Reader, rows.Low); !may {
			return Irrelevant, err
		}
	}
	if hasTimes && f.MinVersions == 0 && highest < f.cutoff {
		return Expired, nil
	}
	return Needed, nil
}

func (f *familyPlan) mayHaveRow(r *hfile.Reader, row []byte) (bool, error) {
	if may, err := r.MayContainRow(row); !may || f.qualifiers == nil || string(r.Info()[hfile.InfoBloomType]) != bloom.RowCol.String() {
		return may, err
	}
	for _, qualifier := range f.qualifiers {
		if may, err := r.MayContainColumn(row, qualifier); may || err != nil {
			return may, err
		}
	}
	return r.MayContainColumn(row, nil) // for family markers
}
