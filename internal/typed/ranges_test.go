package typed_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/internal/record"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
)

func parseLines(t *testing.T, lines string) *schema.Schema {
	s, err := schema.Parse(strings.NewReader(strings.ReplaceAll(lines, ";", "\n")), lines)
	ht.Must(t, err)
	return s
}

// An operand is a value in the order of SQL: by its number, or else by its bytes.
type operand struct {
	number int64 // microseconds, for a time
	text   string
}

func (o operand) compare(other operand) int {
	return cmp.Or(cmp.Compare(o.number, other.number), strings.Compare(o.text, other.text))
}

func drawOperand(r *rand.Rand, kind record.Kind) (o operand, spelled []byte) {
	if kind == record.Int {
		o.number = []int64{0, 0, 0, 127, -128, 256, math.MaxInt64 - 1, math.MinInt64 + 1}[r.IntN(8)] + r.Int64N(3) - 1
		return o, fmt.Append(nil, o.number)
	}
	if kind == record.Time {
		o.number = 500 * (r.Int64N(12) - 6)
		return o, time.UnixMicro(o.number).UTC().AppendFormat(nil, time.RFC3339Nano)
	}
	letters := map[record.Kind][]string{record.Text: {"\x01", " ", "a", "|", "~", "é"}, record.Binary: {"\x00", "a", "|", "\xFE", "\xFF"}}[kind]
	for range r.IntN(4) {
		o.text += letters[r.IntN(len(letters))]
	}
	return o, []byte(o.text)
}

// drawRow returns a key, and what a reader sees in it. A null is missing.
func drawRow(t *testing.T, r *rand.Rand, s *schema.Schema) (key []byte, seen map[string]operand) {
	var codec typed.Codec
	values := make([]record.Value, len(s.Key))
	for i := range values {
		kind := typed.ValuesOf(&s.Key[i]).Kind
		_, values[i].Bytes = drawOperand(r, kind)
		values[i].Kind = max(kind, record.Text)
	}
	key, err := codec.EncodeKey(nil, s, values)
	if err != nil {
		return nil, nil
	}
	parts, err := typed.SplitKey(nil, s, key)
	ht.Must(t, err)
	var batch record.Batch
	batch.Reset(typed.Fields(s))
	seen = map[string]operand{}
	for i, part := range parts {
		v := &batch.Vectors[i]
		switch ht.Must(t, codec.Decode(v, &s.Key[i], part)); {
		case len(v.Nulls) > 0:
		case v.HasBytes():
			seen[s.Key[i].Name] = operand{text: string(v.Data)}
		case v.Kind == record.Time:
			seen[s.Key[i].Name] = operand{number: 1000 * v.Ints[0]}
		default:
			seen[s.Key[i].Name] = operand{number: v.Ints[0]}
		}
	}
	return key, seen
}

func meets(value operand, test typed.Test, operands []operand) bool {
	switch order := value.compare(operands[0]); test {
	case typed.In:
		return slices.Contains(operands, value)
	case typed.StartsWith:
		return strings.HasPrefix(value.text, operands[0].text)
	case typed.Above, typed.AtLeast:
		return order > 0 || order == 0 && test == typed.AtLeast
	default:
		return order < 0 || order == 0 && test == typed.AtMost
	}
}

func TestKeyRangesHoldEveryMatch(t *testing.T) {
	tests := []typed.Test{typed.In, typed.In, typed.In, typed.StartsWith, typed.Above, typed.AtLeast, typed.Below, typed.AtMost}
	for _, lines := range []string{
		"key a binary", "key a text desc", "key a text until=|;key b byte", "key a binary desc until=|;key b binary desc",
		"key a binary until=a|;key b text until=~", "key a binary(2);key b long desc", "key a long until=|;key b binary(1) desc;key c time",
		"salt 3;key a time desc;key b text", "phoenix;key a phoenix_varchar;key b phoenix_varchar desc;key c phoenix_varbinary",
		"phoenix;salt 4;key a phoenix_varchar desc;key b phoenix_tinyint desc", "phoenix;key a phoenix_char(2);key b phoenix_unsigned_int",
		"phoenix;key a phoenix_char(3) desc;key b phoenix_binary(2);key c phoenix_date", "phoenix;key a phoenix_unsigned_date desc;key b phoenix_varchar",
	} {
		s, r := parseLines(t, lines), rand.New(rand.NewPCG(1, 2))
		rows, matches, ruledOut := map[string]map[string]operand{}, 0, 0
		for range 1500 {
			if key, seen := drawRow(t, r, s); key != nil {
				rows[string(key)] = seen
			}
		}
		for range 600 {
			var conditions []typed.Condition
			var operands [][]operand
			for n := range 1 + r.IntN(3) {
				f := &s.Key[min(len(s.Key)-1, max(0, n-r.IntN(2)))]
				c, own := typed.Condition{Field: f.Name, Test: tests[r.IntN(len(tests))]}, []operand(nil)
				for len(own) == 0 || c.Test == typed.In && len(own) < 6 {
					o, spelled := drawOperand(r, typed.ValuesOf(f).Kind)
					c.Values, own = append(c.Values, spelled), append(own, o)
				}
				conditions, operands = append(conditions, c), append(operands, own)
			}
			ranges := typed.KeyRanges(s, conditions)
			for key, seen := range rows {
				wanted, holders := true, 0
				for i, c := range conditions {
					value, present := seen[c.Field]
					wanted = wanted && present && meets(value, c.Test, operands[i])
				}
				for _, rows := range ranges {
					if rows.Contains(kv.DefaultOrder, []byte(key)) {
						holders++
					}
				}
				if holders > 1 || wanted && holders == 0 {
					t.Fatalf("%s: under %q, the row %q is in %d of the ranges %q", lines, conditions, key, holders, ranges)
				} else if wanted {
					matches++
				} else if holders == 0 {
					ruledOut++
				}
			}
		}
		if matches == 0 || ruledOut < 600*len(rows)/4 {
			t.Errorf("%s: %d rows matched, and %d of %d were ruled out", lines, matches, ruledOut, 600*len(rows))
		}
	}
}

func TestKeyRangesAreNarrow(t *testing.T) {
	for _, c := range []struct{ schema, conditions, want string }{
		{"key a text", "a >= b;a < d", `b..d`},
		{"key a text", "a in x b", `b..b\x00 x..x\x00`},
		{"key a text", "a in x;a in y", ``},
		{"key a text until=|;key b byte", "a in s;b > 3", `s|\x04..s|\x80`},
		{"key a text until=|;key b byte", "b > 3", `..`},
		{"key a short", "a <= 1", `\x00\x00..\x00\x02 \x80\x00..`},
		{"salt 2;key a text", "a starts-with k", `\x00k..\x00l \x01k..\x01l`},
		{"phoenix;key a phoenix_tinyint desc", "a > -2", `\x00..\x81`},
		{"key a double", "a in 0", `..`},
	} {
		var conditions []typed.Condition
		for text := range strings.SplitSeq(c.conditions, ";") {
			words := strings.Fields(text)
			condition := typed.Condition{Field: words[0], Test: typed.Test(words[1])}
			for _, word := range words[2:] {
				condition.Values = append(condition.Values, []byte(word))
			}
			conditions = append(conditions, condition)
		}
		var got []string
		for _, r := range typed.Intersect(typed.KeyRanges(parseLines(t, c.schema), conditions), []scan.Rows{{}}) {
			got = append(got, kv.Escape(r.Low)+".."+kv.Escape(r.High))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s, where %s: got %s, want %s", c.schema, c.conditions, got, c.want)
		}
	}
}
