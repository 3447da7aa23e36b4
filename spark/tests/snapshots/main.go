// Command snapshots writes two, each in a root of its name. The regions of "large" hold more than Spark's buffers
// do. The keys of "typed" are times, one for each second around the start of 1970.
package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/testutil/fakeroot"
	"github.com/gohfile/go-hfile/kv"
)

var typedValues = map[string]string{
	"boolean": "\xFF", "byte": "\xFE", "short": "\x01\x00", "int": "\xFF\xFF\xFF\xFD", "float": "\x3F\xC0\x00\x00",
	"double": "\xC0\x04\x00\x00\x00\x00\x00\x00", "decimal": "\x00\x00\x00\x01\x7B",
	"micros": "\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x0B\xB8", "nanos": "\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x01",
}

func main() {
	largeRow := func(region, i int) []byte { return fmt.Appendf(nil, "%c%06d", 'a'+region, i) }
	typedRow := func(region, i int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(1000*(i-5*region))) }
	if err := errors.Join(
		write(os.Args[1], "large", "b", 50_000, largeRow, map[string]string{"": string(make([]byte, 2000))}),
		write(os.Args[1], "typed", "\x80", 5, typedRow, typedValues),
	); err != nil {
		log.Fatal(err)
	}
}

// write gives each of two regions that many rows, which all have the same cells.
func write(dir, name, boundary string, rows int, row func(region, i int) []byte, values map[string]string) error {
	root := filepath.Join(dir, name)
	regions := []*fakeroot.Region{fakeroot.NewRegion(root, nil, []byte(boundary)), fakeroot.NewRegion(root, []byte(boundary), nil)}
	for n, region := range regions {
		_, err := region.AddFile("f", hfile.WriterOptions{Compression: block.Snappy}, func(yield func(*kv.Cell) bool) {
			for i := range rows {
				for _, qualifier := range slices.Sorted(maps.Keys(values)) {
					key := kv.Key{Row: row(n, i), Family: []byte("f"), Qualifier: []byte(qualifier), Timestamp: 1, Type: kv.Put}
					if !yield(&kv.Cell{Key: key, Value: []byte(values[qualifier])}) {
						return
					}
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return fakeroot.WriteSnapshot(root, name, fakeroot.Families{"f": nil}, regions...)
}
