package ingest_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/storage"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	sink, err := storage.LocalPath(filepath.Join(dir, "out")).CreateDir(ctx, false)
	if err != nil {
		log.Panic(err)
	}
	job := bulkload.Start(ctx, sink, bulkload.Options{})
	defer job.Abort()
	table, err := job.AddTable(bulkload.TableOptions{})
	if err != nil {
		log.Panic(err)
	}

	format, dialect := ingest.FormatOf("people.csv")
	input := ingest.Input{Name: "people.csv", Format: format, Dialect: dialect, Open: func() (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("id,name,city\n2,Bo,Oslo\n3,Cy\n1,Al,Rome\n")), nil
	}}
	stats, err := ingest.Import(ctx, table, []ingest.Input{input}, ingest.Options{
		Names:   ingest.Names{RowKey: []string{"id"}, Family: "f"},
		BadLine: func(bad *ingest.LineError) error { fmt.Println(bad); return nil },
	})
	if err != nil {
		log.Panic(err)
	}
	summary, err := job.Commit()
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(stats.Records, "records,", summary.Cells, "cells")
	// Output:
	// people.csv:3: the line has 2 fields, but should have 3
	// 2 records, 4 cells
}
