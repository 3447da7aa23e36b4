package filter_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func TestParse(t *testing.T) {
	a, b, c := filter.Page(1), filter.Page(2), filter.Page(3)
	letters := strings.NewReplacer("@a", "PageFilter(1)", "@b", "PageFilter(2)", "@c", "PageFilter (3)")
	for text, want := range map[string]filter.Filter{
		"@a AND @b AND @c":                                             filter.And{a, b, c},
		"(@a AND @b)AND(@c)":                                           filter.And{filter.And{a, b}, c},
		"\t(@a OR @b AND SKIP WHILE @c)\r\n":                           filter.Or{a, filter.And{b, filter.Skip{filter.While{c}}}},
		"SKIP @a AND @b OR @c":                                         filter.Or{filter.And{filter.Skip{a}, b}, c},
		`PrefixFilter('''it''s) \x00''')`:                              filter.Prefix("'it's) \x00'"),
		`PrefixFilter('\xfF\x27\x5Cx\n')`:                              filter.Prefix("\xFF'\\x\\n"),
		`RowFilter(=, 'binary:\x3A\x80')`:                              filter.Row{Op: filter.Equal, Comparator: filter.Binary(":\x80")},
		`RowFilter(=, 'regexstring:\xC3\xA9\x2E[\x80-\xFF]\\xC3\xA9')`: filter.Row{Op: filter.Equal, Comparator: filter.Regex{Pattern: `é\x2E[\x80-\xFF]\\xC3\xA9`}},
		"PrefixFilter('')":                                             filter.Prefix{},
		"KeyOnlyFilter(TRUE)":                                          filter.KeyOnly{LengthAsValue: true},
		"ValueFilter(>= 'binary:a:b')":                                 filter.Value{filter.GreaterOrEqual, filter.Binary("a:b")},
		"ColumnRangeFilter('', false, 'b', true)":                      filter.ColumnRange{ExcludeMin: true, Max: []byte("b"), IncludeMax: true},
		"DependentColumnFilter('f','q')":                               filter.DependentColumn{Family: []byte("f"), Qualifier: []byte("q")},
		strings.Repeat("(", filter.MaxDepth-1) + "@a" + strings.Repeat(")", filter.MaxDepth-1): a,
	} {
		if got, err := filter.Parse(letters.Replace(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %#v and the error %v, want %#v", text, got, err, want)
		}
	}
}

func TestSyntaxErrorsGiveTheirPosition(t *testing.T) {
	// The mark ¦ stands before the place.
	for marked, want := range map[string]string{
		"¦":                                                      "expected a filter, found the end",
		"PrefixFilter('é') ¦and PageFilter(1)":                   "expected AND, OR or the end",
		"PageFilter(1) AND ¦OR PageFilter(1)":                    "expected a filter",
		"(PageFilter(1)¦":                                        "expected AND, OR or )",
		"PageFilter(1)¦)":                                        "or the end",
		"¦prefixFilter('a')":                                     "PrefixFilter",
		"PageFilter ¦1":                                          "( after PageFilter",
		"PrefixFilter(¦'a)":                                      "never closed",
		`PrefixFilter(¦"a")`:                                     "single quotes",
		"PrefixFilter('a', ¦'b')":                                "the ) of PrefixFilter('prefix')",
		"ColumnCountGetFilter(¦2147483648)":                      "32 bits",
		"¦PageFilter(-1)":                                        "negative",
		"¦TimestampsFilter(1, -1)":                               "negative",
		"¦ColumnPaginationFilter(2147483647, 1)":                 "add up to",
		"¦MultipleColumnPrefixFilter('a', 'a')":                  "twice",
		"ValueFilter(¦==, 'binary:a')":                           "one of =",
		"ValueFilter(=, ¦'binary')":                              "must start with binary:",
		"ValueFilter(<, ¦'substring:a')":                         "only with = and !=",
		"SKIP ¦ValueFilter(=, 'regexstring:(')":                  "never closed",
		"SingleColumnValueFilter('f', 'q', =, 'binary:', true¦)": "true or false",
		strings.Repeat("(", filter.MaxDepth) + "¦" + strings.Repeat("SKIP ", 1<<20): "nested more than 100",
	} {
		before, after, _ := strings.Cut(marked, "¦")
		_, err := filter.Parse(before + after)
		ht.WantError(t, err, want)
		if syntax, ok := errors.AsType[*filter.SyntaxError](err); !ok || syntax.Position != len([]rune(before))+1 {
			t.Errorf("%.60s: got %v", marked, err)
		}
	}
}

func class(name string, payload proto.Message) *pb.FilterClass {
	if !strings.Contains(name, ".") {
		name = "org.apache.hadoop.hbase.filter." + name
	}
	return &pb.FilterClass{Name: &name, Payload: pb.Append(nil, payload)}
}

func unmarshal(c *pb.FilterClass) (filter.Filter, error) { return filter.Unmarshal(pb.Append(nil, c)) }

func TestUnmarshalRefuses(t *testing.T) {
	empty := &pb.FilterBytesList{}
	compare := func(op int32, comparator *pb.FilterClass) *pb.FilterClass {
		return class("ValueFilter", &pb.FilterCompare{Test: &pb.FilterTest{Op: &op, Comparator: comparator}})
	}
	regex := func(flags int32, engine string) *pb.FilterClass {
		return compare(2, class("RegexStringComparator", &pb.ComparatorRegex{Pattern: new("a"), Flags: &flags, Charset: new("UTF-8"), Engine: &engine}))
	}
	deep := class("FirstKeyOnlyFilter", empty)
	for range filter.MaxDepth {
		_, err := unmarshal(deep)
		ht.Must(t, err)
		deep = class("FilterList", &pb.FilterList{Operator: new(int32(1)), Filters: []*pb.FilterClass{deep}})
	}
	for want, c := range map[string]*pb.FilterClass{
		`filter class "com.example.PageFilter"`: class("SkipFilter", &pb.FilterWrapper{Filter: class("com.example.PageFilter", empty)}),
		`comparator class "com.example.Near"`:   compare(2, class("com.example.Near", empty)),
		"nested more than 100":                  deep,
		"PrefixFilter is damaged":               class("PrefixFilter", empty),
		"wrong type":                            class("MultipleColumnPrefixFilter", &pb.FilterNumber{Value: new(int64(1))}),
		"unknown operator 7":                    compare(7, class("NullComparator", empty)),
		"unknown operator 3":                    class("FilterList", &pb.FilterList{Operator: new(int32(3))}),
		"no comparator":                         compare(2, nil),
		"JONI":                                  regex(32, "JONI"),
		"CANON_EQ":                              regex(128, "JAVA"),
	} {
		_, err := unmarshal(c)
		ht.WantError(t, err, want)
	}
}

func TestFuzzyMasksOfEveryRelease(t *testing.T) {
	for _, c := range []struct {
		mask string
		v2   bool
		want []bool
	}{
		{"\xff\x02", true, []bool{false, true}}, {"\xff\x00", false, []bool{false, true}}, {"\x00\x01", false, []bool{false, true}},
		{"\x00\x00", true, []bool{false, false}}, {"\x00\x00", false, []bool{true, true}}, {"\x00\x07", true, nil},
	} {
		patterns := []*pb.FilterFuzzyRow_Pattern{{Key: []byte("ab"), Mask: []byte(c.mask)}}
		f, err := unmarshal(class("FuzzyRowFilter", &pb.FilterFuzzyRow{Patterns: patterns, IsMaskV2: &c.v2}))
		if c.want == nil {
			ht.WantError(t, err, "mask")
		} else if err != nil || !slices.Equal(f.(filter.FuzzyRow)[0].Wildcard, c.want) {
			t.Errorf("%+v: got %v and the error %v", c, f, err)
		}
	}
}
