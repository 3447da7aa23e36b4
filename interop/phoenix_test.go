//go:build interop

package interop

import (
	"bytes"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/export"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/phoenixtest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/table"
)

func TestPhoenixVectors(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "phoenix/record", dir, strconv.Itoa(*seed), "500").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	phoenixtest.CheckValues(t, dir)
	phoenixtest.CheckRows(t, dir)
}

// The expected values are those of Phoenix's CREATE TABLE for its catalog, with the numbers of java.sql.Types.
func TestPublicPhoenixCatalog(t *testing.T) {
	const name = "SYSTEM.CATALOG_SNAPSHOT"
	tab, err := publicSnapshot(t, "phoenix/system-4.7/"+name, name)
	ht.Must(t, err)
	proposed, err := export.ProposeSchema(t.Context(), tab, scan.Scan{}, 1000)
	ht.Must(t, err)
	edited := "phoenix\n"
	for _, part := range []string{"tenant", "schema", "table", "column", "family"} {
		edited += "key " + part + " phoenix_varchar\n"
	}
	edited += "column type 0:DATA_TYPE phoenix_integer\ncolumn key_seq 0:KEY_SEQ phoenix_smallint\n"

	for text, wanted := range map[string][]string{
		proposed: {`"DATA_TYPE":12,`, `"TABLE_TYPE":"s",`, `"IMMUTABLE_ROWS":false,`},
		edited: {
			`{"tenant":null,"schema":"SYSTEM","table":"CATALOG","column":null,"family":null,"type":null,"key_seq":null}`,
			`{"tenant":null,"schema":"SYSTEM","table":"CATALOG","column":"TABLE_NAME","family":null,"type":12,"key_seq":3}`,
			`{"tenant":null,"schema":"SYSTEM","table":"CATALOG","column":"TABLE_SEQ_NUM","family":"0","type":-5,"key_seq":null}`,
		},
	} {
		o := export.Options{Format: export.JSONL}
		o.Schema, err = schema.Parse(strings.NewReader(text), "schema")
		ht.Must(t, err)
		s, err := o.Prepare(scan.Scan{})
		ht.Must(t, err)
		var out bytes.Buffer
		ht.Must(t, export.Write(&out, scantest.NewScanner(t, tab, s, table.ScanOptions{}), o))
		for _, want := range wanted {
			if got := out.String(); strings.Count(got, "\n") != 88 || !strings.Contains(got, want) {
				t.Errorf("want 88 rows and %s, got\n%s", want, got)
			}
		}
	}
}
