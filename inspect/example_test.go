package inspect_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/inspect"
	"github.com/gohfile/go-hfile/storage"
)

func ExampleDescribeFile() {
	r, err := hfile.Open("../testdata/printer/cf/packed", hfile.ReaderOptions{})
	if err != nil {
		log.Fatal(err)
	}
	f, err := inspect.DescribeFile(context.Background(), r, inspect.Options{Stats: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Compression, f.Encoding, f.Stats.Rows, f.Stats.LargestRows[0].Row)
	fmt.Println(r.Close())
	// Output:
	// GZ FAST_DIFF 25 row07
	// <nil>
}

func ExampleVerifyLoad() {
	regions := inspect.LoadOptions{Boundaries: [][]byte{[]byte("m")}}
	report, err := inspect.VerifyLoad(context.Background(), storage.Local("../testdata/loader/misaligned"), regions)
	if err != nil {
		log.Fatal(err)
	}
	for _, problem := range report.Problems {
		fmt.Println(problem.Cause)
	}
	// Output:
	// its rows "a" to "m" cross the region boundary "m", so the loader would have to rewrite it
}
