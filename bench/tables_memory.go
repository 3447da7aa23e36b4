package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/testutil/fakeroot"
	"github.com/gohfile/go-hfile/kv"
)

// tableMemory measures the commands' peak on three extreme snapshots.
func (b *bench) tableMemory() error {
	printMemoryHeader("Peak memory of scans")
	for _, c := range []struct {
		name                   string
		regions, rows, columns int
	}{
		{"100 million cells", 4, b.scaled(2_500_000), 10},
		{"10,000 regions", b.scaled(10_000), 30, 10},
		{"rows of a million cells", 1, 12, b.scaled(1_000_000)},
	} {
		root := b.path("extreme")
		if err := writeSnapshot(root, c.regions, c.rows, c.columns); err != nil {
			return err
		}
		source := []string{root, "--snapshot", "s"}
		measure := func(title, verb string, flags ...string) error {
			return b.reportMemory(c.name+": "+title, 256, append(append([]string{verb}, source...), flags...)...)
		}
		if err := errors.Join(
			measure("`count`", "count"), measure("`scan`", "scan"), measure("`scan --reverse`", "scan", "--reverse"),
			measure("`scan`, with a filter on whole rows", "scan", "--filter", "SingleColumnValueFilter('d', 'q0000003', !=, 'binary:')"),
			os.RemoveAll(root),
		); err != nil {
			return err
		}
	}
	return nil
}

// writeSnapshot deals the rows of each region out to three files.
func writeSnapshot(root string, regionCount, rows, columns int) error {
	const files = 3
	qualifiers := make([][]byte, columns)
	for i := range qualifiers {
		qualifiers[i] = fmt.Appendf(nil, "q%07d", i)
	}
	border := func(region int) []byte {
		if region%regionCount == 0 {
			return nil
		}
		return fmt.Appendf(nil, "%08x", region)
	}
	var regions []*fakeroot.Region
	for i := range regionCount {
		regions = append(regions, fakeroot.NewRegion(root, border(i), border(i+1)))
		for file := range files {
			o := hfile.WriterOptions{Compression: block.Snappy, Encoding: block.FastDiff}
			_, err := regions[i].AddFile("d", o, func(yield func(*kv.Cell) bool) {
				c := kv.Cell{Key: kv.Key{Family: []byte("d"), Timestamp: 1_700_000_000_000, Type: kv.Put}}
				for row := file; row < rows; row += files {
					c.Row = fmt.Appendf(c.Row[:0], "%08x-%010d", i, row)
					for n, qualifier := range qualifiers {
						if c.Qualifier, c.Value = qualifier, c.Row[n%10:]; !yield(&c) {
							return
						}
					}
				}
			})
			if err != nil {
				return err
			}
		}
	}
	return fakeroot.WriteSnapshot(root, "s", fakeroot.Families{"d": nil}, regions...)
}
