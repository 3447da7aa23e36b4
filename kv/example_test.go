package kv_test

import (
	"fmt"
	"slices"

	"github.com/gohfile/go-hfile/kv"
)

// Within a column the newest cell comes first, and a delete marker before the Put that it masks.
func ExampleOrder_Compare() {
	key := func(row string, timestamp int64, t kv.Type) *kv.Key {
		return &kv.Key{Row: []byte(row), Family: []byte("f"), Qualifier: []byte("q"), Timestamp: timestamp, Type: t}
	}
	keys := []*kv.Key{key("b", 1, kv.Put), key("a", 1, kv.Put), key("a", 2, kv.Put), key("a", 2, kv.Delete)}
	slices.SortFunc(keys, kv.DefaultOrder.Compare)
	for _, k := range keys {
		fmt.Println(k)
	}
	// Output:
	// a/f:q/2/Delete
	// a/f:q/2/Put
	// a/f:q/1/Put
	// b/f:q/1/Put
}
