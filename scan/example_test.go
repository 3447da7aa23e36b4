package scan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// A Scan only describes what is wanted. Package table runs it.
func ExampleScan() {
	s := scan.Scan{Filter: filter.And{
		filter.Prefix("row1"),
		filter.SingleColumnValue{
			Family: []byte("a"), Qualifier: []byte("n"),
			Op: filter.Greater, Comparator: filter.Long(100), FilterIfMissing: true,
		},
	}}
	s.Columns = map[string][][]byte{"a": {[]byte("n")}}

	ctx := context.Background()
	snapshot, err := table.NewRoot(storage.Local("../testdata/tables/root"), table.Options{}).Snapshot(ctx, "plain-snap")
	if err != nil {
		log.Fatal(err)
	}
	scanner, err := snapshot.Scan(ctx, s, table.ScanOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer scanner.Close()
	fmt.Println(scanner.Count())
	// Output: 4 4 <nil>
}

func ExampleFromSettings() {
	s, err := scan.FromSettings(map[string]string{"hbase.mapreduce.scan.row.start": "user1", "hbase.mapreduce.scan.maxversions": "3"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d versions, from %s\n", s.Versions, s.Start)
	// Output: 3 versions, from user1
}
