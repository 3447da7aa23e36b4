package export_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	t, err := table.NewRoot(storage.Local("../testdata/tables/root"), table.Options{}).Snapshot(ctx, "plain-snap")
	check(err)
	columns, err := schema.Parse(strings.NewReader("key id text\ncolumn name a:a text\ncolumn n a:n long"), "example")
	check(err)

	options := export.Options{Format: export.JSONL, Schema: columns}
	s, err := options.Prepare(scan.Scan{Limit: 2})
	check(err)
	scanner, err := t.Scan(ctx, s, table.ScanOptions{})
	check(err)
	defer scanner.Close()
	check(export.Write(os.Stdout, scanner, options))
	// Output:
	// {"id":"row00","name":"CEDAR-772","n":null}
	// {"id":"row01","name":"it's-1320","n":873}
}
