package tune_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/tune"
)

func ExampleFile() {
	r, err := hfile.Open("../testdata/files/codec-none-prefix.hfile", hfile.ReaderOptions{})
	if err != nil {
		log.Fatal(err)
	}
	o := tune.Options{Aim: tune.Size, Codecs: []block.Compression{block.NoCompression, block.Gzip}, BlockSizes: []int{64 << 10}}
	report, err := tune.File(context.Background(), r, o)
	if err != nil {
		log.Fatal(err)
	}
	family := report.Families[0]
	fmt.Println(family.Current.Compression, "to", family.Recommended.Compression)
	fmt.Println(r.Close())
	// Output:
	// NONE to GZ
	// <nil>
}
