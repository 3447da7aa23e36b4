// This program of another module prints the first cell of a snapshot.
package main

import (
	"context"
	"log"
	"os"

	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

func main() {
	ctx := context.Background()
	snapshot, err := table.NewRoot(storage.Local(os.Args[1]), table.Options{}).Snapshot(ctx, os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	scanner, err := snapshot.Scan(ctx, scan.Scan{Limit: 1}, table.ScanOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer scanner.Close()
	for row, err := range scanner.Rows() {
		if err == nil {
			_, err = os.Stdout.Write(new(celltext.Formatter).Append(nil, &row[0]))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
