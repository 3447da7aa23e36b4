package filter

import (
	"fmt"
	"math/big"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/gohfile/go-hfile/filter/internal/javatext"
	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/kv"
)

var errTooDeep = fmt.Errorf("filters are nested more than %d deep", MaxDepth)

// Unmarshal reads HBase's Filter message: the name of a Java class, and its serialized fields. A class that
// is not HBase's own is an error.
func Unmarshal(message []byte) (Filter, error) {
	var d decoder
	f := d.filter(decode[pb.FilterClass](&d, "filter", message), 1)
	if d.err == nil {
		d.err = TraitsOf(f).Err
	}
	if d.err != nil {
		return nil, d.err
	}
	return f, nil
}

// A decoder keeps its first error.
type decoder struct{ err error }

func (d *decoder) check(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) fail(format string, args ...any) { d.check(fmt.Errorf(format, args...)) }

func decode[T any, M interface {
	*T
	proto.Message
}](d *decoder, what string, payload []byte) M {
	m := M(new(T))
	if err := pb.UnmarshalStrict(payload, m); err != nil {
		d.fail("the serialized %s is damaged: %w", what, err)
		proto.Reset(m)
	}
	return m
}

// shortName returns the name of a class in HBase's filter package, or nothing.
func shortName(class *pb.FilterClass) string {
	if name, ok := strings.CutPrefix(class.GetName(), "org.apache.hadoop.hbase.filter."); ok {
		return name
	}
	return ""
}

func (d *decoder) filter(class *pb.FilterClass, depth int) Filter {
	if depth > MaxDepth {
		d.check(errTooDeep)
	}
	if d.err != nil {
		return nil
	}
	name, payload := shortName(class), class.GetPayload()
	inner := func() Filter { return d.filter(decode[pb.FilterWrapper](d, name, payload).Filter, depth+1) }
	switch name {
	case "SkipFilter":
		return Skip{inner()}
	case "WhileMatchFilter":
		return While{inner()}
	case "FilterList":
		m := decode[pb.FilterList](d, name, payload)
		class.Payload = nil // or each level would hold a copy of all below it
		members := make([]Filter, len(m.Filters))
		for i, member := range m.Filters {
			members[i] = d.filter(member, depth+1)
		}
		switch m.GetOperator() {
		case 1:
			return And(members)
		case 2:
			return Or(members)
		}
		d.fail("a FilterList has the unknown operator %d", m.GetOperator())
		return nil
	}
	f := d.leaf(name, payload)
	if f == nil {
		d.fail("unknown filter class %+.200q: only HBase's own filters can run without Java", class.GetName())
	}
	return f
}

func (d *decoder) leaf(name string, payload []byte) Filter {
	value := func() []byte { return decode[pb.FilterBytes](d, name, payload).Value }
	values := func() [][]byte { return decode[pb.FilterBytesList](d, name, payload).Values }
	number := func() int64 { return decode[pb.FilterNumber](d, name, payload).GetValue() }
	test := func() Row { return d.test(decode[pb.FilterCompare](d, name, payload).Test) }
	switch name {
	case "FirstKeyOnlyFilter":
		return FirstKeyOnly{}
	case "KeyOnlyFilter":
		return KeyOnly{number() != 0}
	case "PageFilter":
		return Page(number())
	case "ColumnCountGetFilter":
		return ColumnCountGet(int32(number()))
	case "PrefixFilter":
		return Prefix(value())
	case "InclusiveStopFilter":
		return InclusiveStop(value())
	case "ColumnPrefixFilter":
		return ColumnPrefix(value())
	case "MultipleColumnPrefixFilter":
		return MultipleColumnPrefix(values())
	case "FirstKeyValueMatchingQualifiersFilter":
		return FirstKeyValueMatchingQualifiers(values())
	case "RowFilter":
		return test()
	case "FamilyFilter":
		return Family(test())
	case "QualifierFilter":
		return Qualifier(test())
	case "ValueFilter":
		return Value(test())
	case "RandomRowFilter":
		return RandomRow(decode[pb.FilterChance](d, name, payload).GetChance())
	case "SingleColumnValueFilter":
		return d.singleColumn(name, payload, false)
	case "SingleColumnValueExcludeFilter":
		return d.singleColumn(name, value(), true)
	case "ColumnValueFilter":
		f := d.singleColumn(name, payload, false)
		return ColumnValue{f.Family, f.Qualifier, f.Op, f.Comparator}
	case "DependentColumnFilter":
		m := decode[pb.FilterDependentColumn](d, name, payload)
		f := DependentColumn{Family: m.Family, Qualifier: m.Qualifier, Drop: m.GetDrop()}
		if t := d.test(m.Test); t.Comparator != nil {
			f.Op, f.Comparator = t.Op, t.Comparator
		}
		return f
	case "ColumnRangeFilter":
		m := decode[pb.FilterRange](d, name, payload)
		return ColumnRange{Min: m.Low, ExcludeMin: !m.GetIncludeLow(), Max: m.High, IncludeMax: m.GetIncludeHigh()}
	case "ColumnPaginationFilter":
		m := decode[pb.FilterPagination](d, name, payload)
		if m.ColumnOffset != nil {
			m.Offset = nil
		}
		return ColumnPagination{Limit: int(m.GetLimit()), Offset: int(m.GetOffset()), From: m.ColumnOffset}
	case "TimestampsFilter":
		m := decode[pb.FilterTimestamps](d, name, payload)
		return Timestamps{Times: m.Timestamps, Seek: m.GetCanHint()}
	case "MultiRowRangeFilter":
		var f MultiRowRange
		for _, r := range decode[pb.FilterRowRanges](d, name, payload).Ranges {
			f = append(f, RowRange{Start: r.Low, ExcludeStart: !r.GetIncludeLow(), Stop: r.High, IncludeStop: r.GetIncludeHigh()})
		}
		return f
	case "FuzzyRowFilter":
		m := decode[pb.FilterFuzzyRow](d, name, payload)
		var f FuzzyRow
		for _, p := range m.Patterns {
			f = append(f, FuzzyPattern{Key: p.Key, Wildcard: d.wildcards(p.Mask, m.GetIsMaskV2())})
		}
		return f
	}
	return nil
}

// wildcards reads a mask in the user's form, 0 for fixed and 1 for any, or in the form that HBase's client
// turns that into: FF for fixed, and for any 2 or, in older releases, 0.
func (d *decoder) wildcards(mask []byte, v2 bool) []bool {
	var wild byte
	if v2 {
		wild = 2
	}
	usersForm := false
	for _, b := range mask {
		usersForm = usersForm || b != 0xFF && b != wild
	}
	wildcards := make([]bool, len(mask))
	for i, b := range mask {
		if b > 1 && b != wild && b != 0xFF {
			d.fail("a FuzzyRowFilter has the mask %s, which is not made of 0 and 1", kv.Quote(mask))
			break
		}
		wildcards[i] = b == 1 || b == 2 || b == 0 && !usersForm
	}
	return wildcards
}

func (d *decoder) singleColumn(name string, payload []byte, exclude bool) SingleColumnValue {
	m := decode[pb.FilterColumnValue](d, name, payload)
	t := d.test(&pb.FilterTest{Op: m.Op, Comparator: m.Comparator})
	return SingleColumnValue{
		Family: m.Family, Qualifier: m.Qualifier, Op: t.Op, Comparator: t.Comparator,
		FilterIfMissing: m.GetFilterIfMissing(), AnyVersion: !m.GetLatestVersionOnly(), Exclude: exclude,
	}
}

func (d *decoder) test(m *pb.FilterTest) (t Row) {
	ops := [...]Op{Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater, NoOp}
	if op := m.GetOp(); op >= 0 && int(op) < len(ops) {
		t.Op = ops[op]
	} else {
		d.fail("a filter has the unknown operator %d", op)
	}
	if class := m.GetComparator(); class != nil {
		t.Comparator = d.comparator(class)
	}
	return t
}

func (d *decoder) comparator(class *pb.FilterClass) Comparator {
	name, payload := shortName(class), class.GetPayload()
	operand := func() []byte { return decode[pb.ComparatorOperand](d, name, payload).Operand.GetValue() }
	switch name {
	case "NullComparator":
		return Null{}
	case "BinaryComparator":
		return Binary(operand())
	case "BinaryPrefixComparator":
		return BinaryPrefix(operand())
	case "SubstringComparator":
		return Substring(decode[pb.FilterBytes](d, name, payload).Value)
	case "LongComparator":
		n, err := parseLong(operand())
		d.check(err)
		return n
	case "BigDecimalComparator":
		n := BigDecimal{Unscaled: new(big.Int)}
		d.check(n.parse(operand(), new(big.Int)))
		return n
	case "BitComparator":
		op := decode[pb.ComparatorOperand](d, name, payload).GetBitOp()
		if op < 1 || op > 3 {
			d.fail("a BitComparator has the unknown operator %d", op)
		}
		return Bit{Value: operand(), Op: BitOp(op - 1)}
	case "BinaryComponentComparator":
		m := decode[pb.ComparatorComponent](d, name, payload)
		return BinaryComponent{Value: m.Value, Offset: int(m.GetOffset())}
	case "RegexStringComparator":
		return d.regex(decode[pb.ComparatorRegex](d, name, payload))
	}
	d.fail("unknown comparator class %+.200q: only HBase's own comparators can run without Java", class.GetName())
	return nil
}

func (d *decoder) regex(m *pb.ComparatorRegex) Regex {
	if m.Engine != nil && m.GetEngine() != "JAVA" {
		d.fail("a RegexStringComparator has the engine %+.20q, and only JAVA is supported", m.GetEngine())
	}
	flags := javatext.Flags(m.GetFlags())
	pattern, err := javatext.Inline(m.GetPattern(), flags&^javatext.IgnoreCase)
	d.check(err)
	c := Regex{Pattern: pattern, IgnoreCase: flags&javatext.IgnoreCase != 0}
	if m.GetCharset() != "UTF-8" {
		c.Charset = m.GetCharset()
	}
	return c
}
