package filter

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gohfile/go-hfile/filter/internal/javatext"
	"github.com/gohfile/go-hfile/kv"
)

const (
	testUsage         = "(op, 'comparator')"
	singleColumnUsage = "('family', 'qualifier', op, 'comparator'[, filterIfMissing, latestVersionOnly])"
)

// spellings has the filters of the language.
var spellings = map[string]struct {
	usage string
	read  func(arguments) Filter
}{
	"KeyOnlyFilter":        {"([lengthAsValue])", func(a arguments) Filter { return KeyOnly{a.more() && a.boolean()} }},
	"FirstKeyOnlyFilter":   {"()", func(arguments) Filter { return FirstKeyOnly{} }},
	"PrefixFilter":         {"('prefix')", func(a arguments) Filter { return Prefix(a.quoted()) }},
	"InclusiveStopFilter":  {"('row')", func(a arguments) Filter { return InclusiveStop(a.quoted()) }},
	"PageFilter":           {"(rows)", func(a arguments) Filter { return Page(a.number(64)) }},
	"ColumnPrefixFilter":   {"('prefix')", func(a arguments) Filter { return ColumnPrefix(a.quoted()) }},
	"ColumnCountGetFilter": {"(columns)", func(a arguments) Filter { return ColumnCountGet(a.number(32)) }},
	"RowFilter":            {testUsage, func(a arguments) Filter { return a.test() }},
	"FamilyFilter":         {testUsage, func(a arguments) Filter { return Family(a.test()) }},
	"QualifierFilter":      {testUsage, func(a arguments) Filter { return Qualifier(a.test()) }},
	"ValueFilter":          {testUsage, func(a arguments) Filter { return Value(a.test()) }},

	"SingleColumnValueFilter":        {singleColumnUsage, func(a arguments) Filter { return a.singleColumn(false) }},
	"SingleColumnValueExcludeFilter": {singleColumnUsage, func(a arguments) Filter { return a.singleColumn(true) }},
	"ColumnValueFilter": {"('family', 'qualifier', op, 'comparator')", func(a arguments) Filter {
		family, qualifier, t := a.quoted(), a.quoted(), a.test()
		return ColumnValue{family, qualifier, t.Op, t.Comparator}
	}},
	"DependentColumnFilter": {"('family', 'qualifier'[, drop[, op, 'comparator']])", func(a arguments) Filter {
		f := DependentColumn{Family: a.quoted(), Qualifier: a.quoted(), Drop: a.more() && a.boolean()}
		if a.more() {
			t := a.test()
			f.Op, f.Comparator = t.Op, t.Comparator
		}
		return f
	}},
	"MultipleColumnPrefixFilter": {"('prefix', ...)", func(a arguments) Filter {
		var f MultipleColumnPrefix
		for a.more() {
			f = append(f, a.quoted())
		}
		return f
	}},
	"ColumnRangeFilter": {"('min', inclusive, 'max', inclusive)", func(a arguments) Filter {
		return ColumnRange{Min: a.bound(), ExcludeMin: !a.boolean(), Max: a.bound(), IncludeMax: a.boolean()}
	}},
	"ColumnPaginationFilter": {"(limit, offset)", func(a arguments) Filter {
		return ColumnPagination{Limit: int(a.number(32)), Offset: int(a.number(32))}
	}},
	"TimestampsFilter": {"(time, ...)", func(a arguments) Filter {
		var f Timestamps
		for a.more() {
			f.Times = append(f.Times, a.number(64))
		}
		return f
	}},
}

func spelledNames() []string { return slices.Sorted(maps.Keys(spellings)) }

// arguments reads those of one call. Commas and spaces alike separate them.
type arguments struct {
	*parser
	usage string
}

func (a arguments) more() bool {
	a.skip(space + ",")
	return a.at < len(a.text) && a.text[a.at] != ')'
}

// plain reads an argument without quotes, if it is valid.
func (a arguments) plain(what string, valid func(word string) bool) {
	a.more()
	if word := a.word(); valid(word) {
		a.at += len(word)
	} else {
		a.expected(what + " in " + a.usage)
	}
}

func (a arguments) number(bits int) (n int64) {
	a.plain("an integer of "+strconv.Itoa(bits)+" bits", func(word string) bool {
		var err error
		n, err = strconv.ParseInt(word, 10, bits)
		return err == nil
	})
	return n
}

func (a arguments) boolean() (b bool) {
	a.plain("true or false", func(word string) bool {
		b = strings.EqualFold(word, "true")
		return b || strings.EqualFold(word, "false")
	})
	return b
}

// quoted reads text in single quotes, in which \xHH is a byte.
func (a arguments) quoted() []byte {
	a.more()
	start := a.at
	return a.unescape(start, a.quotedVerbatim())
}

// unescape decodes text, which is part of the argument at the position start.
func (a arguments) unescape(start int, text []byte) []byte {
	decoded, err := kv.AppendUnescaped([]byte{}, text)
	if err != nil {
		a.fail(start, "%w", err)
	}
	return decoded
}

// escapedUTF8 matches an escaped backslash, or the escapes of what may be one character in UTF-8.
var escapedUTF8 = regexp.MustCompile(`\\\\|\\x[C-Fc-f][[:xdigit:]](\\x[89ABab][[:xdigit:]])+`)

// unescapePattern decodes the escapes that together spell a character in UTF-8. It leaves the others to the
// regular expression, in which they match the same character but are never operators.
func unescapePattern(pattern []byte) string {
	return escapedUTF8.ReplaceAllStringFunc(string(pattern), func(escapes string) string {
		decoded, err := kv.Unescape(escapes)
		if err != nil || !utf8.Valid(decoded) {
			return escapes
		}
		return string(decoded)
	})
}

func (a arguments) quotedVerbatim() []byte {
	a.more()
	start, text := a.at, []byte{}
	for a.punctuation('\'') {
		part, _, closed := strings.Cut(a.text[a.at:], "'")
		if !closed {
			a.fail(start, "this quote is never closed")
			return nil
		}
		text = append(append(text, part...), '\'')
		a.at += len(part) + 1
	}
	if len(text) == 0 {
		a.expected("text in single quotes in " + a.usage)
		return nil
	}
	return text[:len(text)-1]
}

// bound reads the end of a range, which is open if it is empty.
func (a arguments) bound() []byte {
	if b := a.quoted(); len(b) > 0 {
		return b
	}
	return nil
}

var opSpellings = map[string]Op{"=": Equal, "!=": NotEqual, "<": Less, "<=": LessOrEqual, ">": Greater, ">=": GreaterOrEqual}

func (a arguments) test() (t Row) {
	a.plain("one of = != < <= > >=", func(word string) (ok bool) {
		t.Op, ok = opSpellings[word]
		return ok
	})
	a.more()
	start := a.at
	text := a.quotedVerbatim()
	kind, operand, hasColon := bytes.Cut(text, []byte(":"))
	ordered := false
	switch string(kind) {
	case "binary":
		t.Comparator, ordered = Binary(a.unescape(start, operand)), true
	case "binaryprefix":
		t.Comparator, ordered = BinaryPrefix(a.unescape(start, operand)), true
	case "regexstring":
		t.Comparator = Regex{Pattern: unescapePattern(operand)}
	case "regexstringnocase":
		t.Comparator = Regex{Pattern: unescapePattern(operand), IgnoreCase: true}
	case "substring":
		t.Comparator = Substring(javatext.Lower(a.unescape(start, operand)))
	}
	if t.Comparator == nil || !hasColon {
		a.fail(start, "the comparator %s must start with binary:, binaryprefix:, regexstring:, regexstringnocase: or substring:", kv.Quote(text))
	} else if !ordered && t.Op != Equal && t.Op != NotEqual {
		a.fail(start, "%s works only with = and !=", kind)
	}
	return t
}

func (a arguments) singleColumn(exclude bool) Filter {
	family, qualifier, t := a.quoted(), a.quoted(), a.test()
	f := SingleColumnValue{Family: family, Qualifier: qualifier, Op: t.Op, Comparator: t.Comparator, Exclude: exclude}
	if a.more() {
		f.FilterIfMissing, f.AnyVersion = a.boolean(), !a.boolean()
	}
	return f
}
