package s3_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gohfile/go-hfile/storage/s3"
	"github.com/gohfile/go-hfile/table"
)

func Example() {
	ctx := context.Background()
	store, err := s3.New(ctx, "s3://backups/hbase", s3.Options{}) // or hdfs.New
	if err != nil {
		log.Panic(err)
	}
	defer store.Close()
	snapshot, err := table.NewRoot(store, table.Options{}).Snapshot(ctx, "nightly")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(len(snapshot.Regions), "regions")
}
