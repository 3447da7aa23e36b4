package schema_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/gohfile/go-hfile/schema"
)

func Example() {
	const text = `
key shop text until=|
key number int
column total info:total decimal(10,2)`
	s, err := schema.Parse(strings.NewReader(text), "orders.schema")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range append(s.Key, s.Columns...) {
		fmt.Println(&f, "is", f.Type)
	}
	// Output:
	// key part "shop" is text
	// key part "number" is int
	// column "total" (info:total) is decimal(10,2)
}
