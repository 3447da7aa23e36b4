package schema_test

import (
	"reflect"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/schema"
)

// parse takes ; for a line break.
func parse(t *testing.T, text string) *schema.Schema {
	t.Helper()
	s, err := tryParse(text)
	ht.Must(t, err)
	return s
}

func tryParse(text string) (*schema.Schema, error) {
	return schema.Parse(strings.NewReader(strings.ReplaceAll(text, ";", "\n")), "my.schema")
}

func typeOf(t *testing.T, name string) schema.Type {
	typ, err := schema.ParseType(name)
	ht.Must(t, err)
	return typ
}

func TestParse(t *testing.T) {
	want := &schema.Schema{
		Salt: schema.UnknownSalt, Timestamp: "ts",
		Key: []schema.Field{
			{Name: "a b", Type: typeOf(t, "text"), Until: []byte("#\x00")},
			{Name: "at", Type: typeOf(t, "time"), Descending: true, Dates: schema.DayFirst},
		},
		Columns: []schema.Field{
			{Name: "größe", Type: typeOf(t, "decimal(10,2)"), Family: "f", Qualifier: "a:b#c"},
			{Name: "bare", Type: typeOf(t, "long"), Family: "f"},
		},
	}
	clean := "salt\nkey a\\x20b text until=#\\x00\nkey at time desc dates=dmy\ncolumn größe f:a:b#c decimal(10,2)\ncolumn bare f: long\ntimestamp ts\n"
	for _, text := range []string{
		clean, "\uFEFF" + clean, strings.TrimSpace(clean), strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "  # why\n\n# more\n\t"), strings.ReplaceAll(clean, " ", "\t "), strings.ReplaceAll(clean, " ", "\u00A0"),
		strings.NewReplacer("key", "KEY", "long", "LONG", "desc", "DESC", "dmy", "DMY", "10,2", "10, 2").Replace(clean),
		strings.ReplaceAll(clean, "(10,2)", " ( 10 , 2 )"), strings.ReplaceAll(clean, "\n", " # why\r"),
	} {
		if got := parse(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for text, says := range map[string][]string{
		"":                                             {"no key"},
		"key k text;colum a f:a int":                   {"my.schema:2:", "colum a", "column NAME"},
		"key k text;;column a f:a integer":             {"my.schema:3:", `unknown type "integer"`, "int,"},
		"key k text;column a a int":                    {"my.schema:2:", "FAMILY:QUALIFIER"},
		"key k text;column a f:#11 int":                {"my.schema:2:", `"phoenix" line`},
		"key k text;column a f:\\xZ int":               {"my.schema:2:", "hex"},
		"key k text descending":                        {"my.schema:1:", "unknown option"},
		"key k time dates=ydm":                         {"my.schema:1:", "dmy"},
		"key k int(4)":                                 {"my.schema:1:", "no numbers"},
		"key k text(x)":                                {"my.schema:1:", "in place of a number"},
		"key k text(0)":                                {"my.schema:1:", "width"},
		"key k decimal(39,2)":                          {"my.schema:1:", "1 to 38"},
		"key k phoenix_char":                           {"my.schema:1:", "width"},
		"key k phoenix_timestamp(4)":                   {"my.schema:1:", "3, 6 or 9"},
		"salt 257":                                     {"my.schema:1:", "1 to 256"},
		"salt;salt":                                    {"my.schema:2:", "once"},
		"key k text;column a f:a int;phoenix":          {"my.schema:3:", "before the columns"},
		"phoenix 1;column a 0:#256 phoenix_date":       {"my.schema:2:", "does not fit"},
		"key k text;column K f:a int":                  {`"K"`, "no other has"},
		"key k text;column a f:a int;column b f:a int": {`column "b"`, "of its own"},
		"key a text;key b text":                        {`key part "a"`, "separator"},
		"phoenix;key a text":                           {`key part "a"`, "phoenix_ types"},
		"phoenix;key a phoenix_varbinary;key b phoenix_date":  {`key part "a"`, "only last"},
		"key k " + strings.Repeat("x", 1<<20):                 {"my.schema:1:", "limit"},
		strings.Repeat("key k int;", schema.MaxFields+10_000): {"limit of 16384"},
	} {
		_, err := tryParse(text)
		ht.WantError(t, err, append(says, "my.schema")...)
	}
}
