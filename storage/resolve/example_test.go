package resolve_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gohfile/go-hfile/storage/resolve"
	"github.com/gohfile/go-hfile/table"
)

func Example() {
	ctx := context.Background()
	var resolver resolve.Resolver
	defer resolver.Close()
	root, err := resolver.Resolve(ctx, "../../testdata/tables/root") // or hdfs://..., s3://...
	if err != nil {
		log.Panic(err)
	}
	snapshot, err := table.NewRoot(root.Source(), table.Options{}).Snapshot(ctx, "plain-snap")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(snapshot.Name, len(snapshot.Regions))
	// Output: default:plain 4
}
