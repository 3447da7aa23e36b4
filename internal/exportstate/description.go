package exportstate

import (
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/table"
)

// A description is a tree of the values that determine the content of an export's parts. Its leaves are Go's
// basic types, and slices and maps of them. Its keys, tags and enum numbers are part of the stored format, and must
// never change. A member may be added, if its zero value means the earlier behaviour.
type (
	// An object is a sequence of members. Members with a zero value are not encoded.
	object []member
	member struct {
		key   string
		value any
	}
	// A list is a sequence of descriptions.
	list []any
	// A variant is a value of one of several types, or an optional value. An absent one is nil.
	variant struct {
		tag   string
		value any
	}
	// nullableBytes are bytes for which nil and empty have different meanings.
	nullableBytes []byte
	// A typeName is a schema type in the syntax of a schema file.
	typeName string
)

// A Job holds everything that determines the content of an export's parts, except the time for TTLs.
type Job struct {
	Table *table.Table
	Scan  scan.Scan

	Format           string
	Schema           *schema.Schema
	SelectedFields   []string
	SplitSize        int64
	Meta             bool
	BadValuesAsNull  bool
	Microseconds     bool
	VerbatimFormulas bool
}

// describeEach maps items to a list, which is nil if items is.
func describeEach[T, D any](items []T, describe func(T) D) list {
	if items == nil {
		return nil
	}
	descriptions := make(list, len(items))
	for i, item := range items {
		descriptions[i] = describe(item)
	}
	return descriptions
}

func describeSource(t *table.Table) object {
	return object{
		{"table", t.Name},
		{"snapshot", t.Snapshot},
		{"families", describeEach(t.Families, describeFamily)},
		{"regions", describeEach(t.Regions, describeRegion)},
	}
}

func describeFamily(f table.Family) object {
	return object{
		{"name", f.Name},
		{"versions", f.Versions},
		{"min_versions", f.MinVersions},
		{"ttl", f.TTL.Nanoseconds()},
		{"keep_deleted", uint8(f.KeepDeleted)},
		{"new_version_behavior", f.NewVersionBehavior},
		{"mob", f.MOB},
		{"skips_historical", f.SkipsHistorical},
	}
}

func describeRegion(r table.Region) object {
	describeStore := func(s table.Store) object { return object{{"files", describeEach(s.Files, describeFile)}} }
	return object{
		{"encoded_name", r.EncodedName},
		{"id", r.ID},
		{"start", r.Start},
		{"end", r.End},
		{"stores", describeEach(r.Stores, describeStore)},
	}
}

func describeFile(f table.File) object {
	target := object{{"table", f.Target.Table}, {"region", f.Target.Region}, {"family", f.Target.Family}, {"name", f.Target.Name}}
	return object{{"name", f.Name}, {"size", f.Size}, {"half", uint8(f.Half)}, {"split_row", f.SplitRow}, {"target", target}}
}

func describeScan(s *scan.Scan) object {
	var timeRange any
	if s.TimeRange != nil {
		timeRange = variant{"time_range", describeTimeRange(*s.TimeRange)}
	}
	var familyTimeRanges map[string]object
	if s.FamilyTimeRanges != nil {
		familyTimeRanges = map[string]object{}
	}
	for family, r := range s.FamilyTimeRanges {
		familyTimeRanges[family] = describeTimeRange(r)
	}
	return object{
		{"start", s.Start},
		{"stop", s.Stop},
		{"exclude_start", s.ExcludeStart},
		{"include_stop", s.IncludeStop},
		{"reverse", s.Reverse},
		{"columns", s.Columns},
		{"time_range", timeRange},
		{"family_time_ranges", familyTimeRanges},
		{"versions", s.Versions},
		{"raw", s.Raw},
		{"filter", describeFilter(s.Filter)},
		{"limit", s.Limit},
		{"family_offset", s.FamilyOffset},
		{"family_limit", s.FamilyLimit},
		{"raw_mob", s.RawMOB},
		{"empty_missing_mob", s.EmptyMissingMOB},
		{"ignore_visibility", s.IgnoreVisibility},
	}
}

func describeTimeRange(r scan.TimeRange) object { return object{{"from", r.From}, {"to", r.To}} }

func describeOutput(j *Job) object {
	return object{
		{"format", j.Format},
		{"schema", describeSchema(j.Schema)},
		{"meta", j.Meta},
		{"bad_values_as_null", j.BadValuesAsNull},
		{"split_size", j.SplitSize},
		{"selected_fields", j.SelectedFields},
		{"microseconds", j.Microseconds},
		{"verbatim_formulas", j.VerbatimFormulas},
	}
}

func describeSchema(s *schema.Schema) any {
	if s == nil {
		return nil
	}
	describeIgnored := func(i schema.Ignored) object {
		return object{{"family", i.Family}, {"qualifier", i.Qualifier}, {"whole_family", i.WholeFamily}}
	}
	return variant{"schema", object{
		{"salt", s.Salt},
		{"key", describeEach(s.Key, describeField)},
		{"columns", describeEach(s.Columns, describeField)},
		{"timestamp", s.Timestamp},
		{"phoenix", s.Phoenix},
		{"qualifier_bytes", s.QualifierBytes},
		{"strict", s.Strict},
		{"ignored", describeEach(s.Ignored, describeIgnored)},
	}}
}

func describeField(f schema.Field) object {
	return object{
		{"name", f.Name},
		{"type", typeName(f.Type.String())},
		{"family", f.Family},
		{"qualifier", f.Qualifier},
		{"descending", f.Descending},
		{"until", f.Until},
		{"dates", uint8(f.Dates)},
	}
}
