package exportstate

import (
	"math/big"
	"reflect"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/table"
)

// setNonZero gives v a value that is not zero. In a struct, it sets the first field.
func setNonZero(v reflect.Value) {
	textType, _ := schema.ParseType("text")
	for _, value := range []any{filter.Page(1), filter.Long(1), big.NewInt(1), textType, "x", true} {
		if reflect.TypeOf(value).AssignableTo(v.Type()) {
			v.Set(reflect.ValueOf(value))
			return
		}
	}
	switch v.Kind() {
	case reflect.Struct:
		setNonZero(v.Field(0))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.Zero(v.Type().Key()), reflect.Zero(v.Type().Elem()))
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

// checkEachField requires each field of T, except the excluded ones, to change the encoded description.
func checkEachField[T, D any](t *testing.T, describe func(T) D, excluded ...string) {
	var zero T
	zeroEncoding := string(appendValue(nil, describe(zero)))
	for field := range reflect.TypeFor[T]().Fields() {
		if slices.Contains(excluded, field.Name) {
			continue
		}
		var value T
		setNonZero(reflect.ValueOf(&value).Elem().FieldByIndex(field.Index))
		if string(appendValue(nil, describe(value))) == zeroEncoding {
			t.Errorf("%T.%s is not described, so an export would resume after it has changed", zero, field.Name)
		}
	}
}

func checkFilterFields[T filter.Filter](t *testing.T) {
	checkEachField(t, func(f T) any { return describeFilter(f) })
}

func checkComparatorFields[T filter.Comparator](t *testing.T) {
	checkEachField(t, func(c T) any { return describeComparator(c) })
}

func TestDescriptionHasEveryField(t *testing.T) {
	checkEachField(t, func(f scan.Family) object { return describeFamily(table.Family{Family: f}) })
	checkEachField(t, describeRegion)
	checkEachField(t, describeFile)
	checkEachField(t, func(target table.Target) object { return describeFile(table.File{Target: target}) })
	checkEachField(t, func(s scan.Scan) object { return describeScan(&s) }, "Now")
	checkEachField(t, describeTimeRange)
	checkEachField(t, func(j Job) object { return describeOutput(&j) }, "Table", "Scan")
	checkEachField(t, func(s schema.Schema) any { return describeSchema(&s) })
	checkEachField(t, describeField)
	checkEachField(t, describeRowRange)
	for _, check := range []func(*testing.T){
		checkFilterFields[filter.Skip], checkFilterFields[filter.While], checkFilterFields[filter.Row], checkFilterFields[filter.Family],
		checkFilterFields[filter.Qualifier], checkFilterFields[filter.Value], checkFilterFields[filter.KeyOnly], checkFilterFields[filter.Timestamps],
		checkFilterFields[filter.ColumnRange], checkFilterFields[filter.ColumnPagination], checkFilterFields[filter.ColumnValue],
		checkFilterFields[filter.SingleColumnValue], checkFilterFields[filter.DependentColumn],
		checkComparatorFields[filter.BinaryComponent], checkComparatorFields[filter.BigDecimal], checkComparatorFields[filter.Bit],
		checkComparatorFields[filter.Regex],
	} {
		check(t)
	}
}

func TestAppendValueWritesVersion2(t *testing.T) {
	description := describeScan(&scan.Scan{
		Start: []byte("a"), Stop: []byte{}, Columns: map[string][][]byte{"g": nil, "f": {{0xFF}}}, TimeRange: &scan.TimeRange{To: 9},
		Filter: filter.Or{filter.RandomRow(0.1), filter.Value{Op: filter.Less, Comparator: filter.Long(-1)}},
	})
	const expected = `{start:"61",columns:{"66":["ff",],"67":[],},time_range:time_range({to:9,}),` +
		`filter:or([random_row(0.1),value({op:2,comparator:long(-1),}),]),}`
	if got := string(appendValue(nil, description)); got != expected {
		t.Errorf("got %s, expected %s", got, expected)
	}
}
