package exportstate

import "github.com/gohfile/go-hfile/filter"

// A customValue is a filter of a type that the calling program defines. Only reflection can describe it, so its
// digest depends on that program's identifiers.
type customValue struct{ value any }

func describeFilter(f filter.Filter) any {
	switch f := f.(type) {
	case nil:
		return nil
	case filter.And:
		return variant{"and", describeEach(f, describeFilter)}
	case filter.Or:
		return variant{"or", describeEach(f, describeFilter)}
	case filter.Skip:
		return variant{"skip", object{{"filter", describeFilter(f.Filter)}}}
	case filter.While:
		return variant{"while", object{{"filter", describeFilter(f.Filter)}}}

	case filter.Row:
		return variant{"row", describeComparison(f.Op, f.Comparator)}
	case filter.Prefix:
		return variant{"prefix", []byte(f)}
	case filter.InclusiveStop:
		return variant{"inclusive_stop", []byte(f)}
	case filter.Page:
		return variant{"page", int64(f)}
	case filter.RandomRow:
		return variant{"random_row", float32(f)}
	case filter.MultiRowRange:
		return variant{"multi_row_range", describeEach(f, describeRowRange)}
	case filter.FuzzyRow:
		describePattern := func(p filter.FuzzyPattern) object { return object{{"key", p.Key}, {"wildcard", p.Wildcard}} }
		return variant{"fuzzy_row", describeEach(f, describePattern)}

	case filter.Family:
		return variant{"family", describeComparison(f.Op, f.Comparator)}
	case filter.Qualifier:
		return variant{"qualifier", describeComparison(f.Op, f.Comparator)}
	case filter.Value:
		return variant{"value", describeComparison(f.Op, f.Comparator)}
	case filter.KeyOnly:
		return variant{"key_only", object{{"length_as_value", f.LengthAsValue}}}
	case filter.Timestamps:
		return variant{"timestamps", object{{"times", f.Times}, {"seek", f.Seek}}}

	case filter.ColumnPrefix:
		return variant{"column_prefix", []byte(f)}
	case filter.MultipleColumnPrefix:
		return variant{"multiple_column_prefix", [][]byte(f)}
	case filter.ColumnRange:
		return variant{"column_range", object{{"min", f.Min}, {"max", f.Max}, {"exclude_min", f.ExcludeMin}, {"include_max", f.IncludeMax}}}
	case filter.ColumnPagination:
		return variant{"column_pagination", object{{"limit", f.Limit}, {"offset", f.Offset}, {"from", nullableBytes(f.From)}}}
	case filter.ColumnCountGet:
		return variant{"column_count_get", int(f)}
	case filter.FirstKeyOnly:
		return variant{"first_key_only", object{}}
	case filter.FirstKeyValueMatchingQualifiers:
		return variant{"first_key_value_matching_qualifiers", [][]byte(f)}

	case filter.ColumnValue:
		return variant{"column_value", object{
			{"family", f.Family}, {"qualifier", f.Qualifier}, {"op", uint8(f.Op)}, {"comparator", describeComparator(f.Comparator)},
		}}
	case filter.SingleColumnValue:
		return variant{"single_column_value", object{
			{"family", f.Family}, {"qualifier", f.Qualifier}, {"op", uint8(f.Op)}, {"comparator", describeComparator(f.Comparator)},
			{"filter_if_missing", f.FilterIfMissing}, {"any_version", f.AnyVersion}, {"exclude", f.Exclude},
		}}
	case filter.DependentColumn:
		return variant{"dependent_column", object{
			{"family", f.Family}, {"qualifier", f.Qualifier}, {"drop", f.Drop}, {"op", uint8(f.Op)}, {"comparator", describeComparator(f.Comparator)},
		}}
	default:
		return customValue{f}
	}
}

func describeRowRange(r filter.RowRange) object {
	return object{{"start", r.Start}, {"stop", r.Stop}, {"exclude_start", r.ExcludeStart}, {"include_stop", r.IncludeStop}}
}

func describeComparison(op filter.Op, c filter.Comparator) object {
	return object{{"op", uint8(op)}, {"comparator", describeComparator(c)}}
}

func describeComparator(c filter.Comparator) any {
	switch c := c.(type) {
	case nil:
		return nil
	case filter.Binary:
		return variant{"binary", []byte(c)}
	case filter.BinaryPrefix:
		return variant{"binary_prefix", []byte(c)}
	case filter.BinaryComponent:
		return variant{"binary_component", object{{"value", c.Value}, {"offset", c.Offset}}}
	case filter.Long:
		return variant{"long", int64(c)}
	case filter.BigDecimal:
		return variant{"big_decimal", object{{"unscaled", c.Unscaled}, {"scale", c.Scale}}}
	case filter.Bit:
		return variant{"bit", object{{"value", c.Value}, {"op", uint8(c.Op)}}}
	case filter.Null:
		return variant{"null", object{}}
	case filter.Substring:
		return variant{"substring", string(c)}
	case filter.Regex:
		return variant{"regex", object{{"pattern", c.Pattern}, {"ignore_case", c.IgnoreCase}, {"charset", c.Charset}}}
	default:
		return customValue{c}
	}
}
