package table_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

func ExampleTable_Scan() {
	ctx := context.Background()
	snapshot, err := table.NewRoot(storage.Local("../testdata/tables/root"), table.Options{}).Snapshot(ctx, "plain-snap")
	if err != nil {
		log.Fatal(err)
	}
	scanner, err := snapshot.Scan(ctx, scan.Scan{Start: []byte("row50"), Limit: 2}, table.ScanOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer scanner.Close()
	for row, err := range scanner.Rows() {
		if err != nil {
			log.Print(err)
			return
		}
		fmt.Printf("%s has %d cells\n", row[0].Row, len(row))
	}
	// Output:
	// row50 has 15 cells
	// row51 has 13 cells
}
