package bloom_test

import (
	"fmt"

	"github.com/gohfile/go-hfile/bloom"
)

func Example() {
	b := bloom.NewBuilder(bloom.Options{Type: bloom.Row})
	for _, row := range []string{"apple", "cherry", "pear"} {
		b.Add([]byte(row), nil)
	}
	b.Flush()
	header, chunk := b.Header(), b.TakeReady()[0]
	fmt.Println(header.MayContain(chunk.Bits, []byte("cherry")), header.MayContain(chunk.Bits, []byte("lemon")))
	// Output: true false
}
