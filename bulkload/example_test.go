package bulkload_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)

	sink, err := storage.LocalPath(filepath.Join(dir, "out")).CreateDir(context.Background(), false)
	check(err)
	job := bulkload.Start(context.Background(), sink, bulkload.Options{})
	defer job.Abort()
	table, err := job.AddTable(bulkload.TableOptions{Boundaries: [][]byte{[]byte("m")}})
	check(err)
	columns, err := table.NewColumns(bulkload.Column{Family: "f", Qualifier: "colour"})
	check(err)

	batch := table.NewBatch() // one for each goroutine
	for fruit, colour := range map[string]string{"pear": "green", "lemon": "yellow", "cherry": "red"} {
		check(batch.AddRow(columns, &bulkload.Row{Key: []byte(fruit), Timestamp: kv.LatestTimestamp, Values: [][]byte{[]byte(colour)}}))
	}
	check(batch.Flush())
	summary, err := job.Commit()
	check(err)
	for _, f := range summary.Files {
		fmt.Printf("region %d: %s to %s\n", f.Region, f.FirstRow, f.LastRow)
	}
	// Output:
	// region 0: cherry to lemon
	// region 1: pear to pear
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
