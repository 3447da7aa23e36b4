package celltext_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/gohfile/go-hfile/format/celltext"
)

func ExampleReader() {
	r := celltext.NewReader(strings.NewReader("pear\tf\tcount\t1700000000000\tPut\t\\x00\\x07\n"), "fruit.tsv")
	for {
		cell, err := r.Read()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v has %d\n", cell.Key, cell.Value)
	}
	// Output: pear/f:count/1700000000000/Put has [0 7]
}
