package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gohfile/go-hfile/trie"
)

func (b *bench) trie() error {
	printHeader("A row to its partition, in ns", "Boundaries", "Binary search", "Trie", "Ratio", "Target")
	random := rand.New(rand.NewPCG(uint64(b.seed), 0))
	newRows := func(count int) [][]byte {
		rows := make([][]byte, count)
		for i := range rows {
			rows[i] = fmt.Appendf(nil, "%08x-%010d", random.Uint32(), i)
		}
		return rows
	}
	rows := newRows(b.scaled(1_000_000))
	for _, count := range []int{16, 100, 1000, 10_000, 100_000} {
		boundaries := newRows(count)
		slices.SortFunc(boundaries, bytes.Compare)
		tree, err := trie.New(boundaries)
		if err != nil {
			return err
		}
		var times [2]timing
		for i, partition := range []func([]byte) int{func(row []byte) int { return searchPartition(boundaries, row) }, tree.Partition} {
			times[i], _ = b.fastest(fmt.Sprint("trie/", count), 1, func() (sum int64, _ error) {
				for _, row := range rows {
					sum += int64(partition(row))
				}
				return sum, nil
			})
		}
		if times[0].items != times[1].items {
			return fmt.Errorf("the trie and the search disagree on %d boundaries", count)
		}
		if ratio, scale := times[0].seconds/times[1].seconds, 1e9/float64(len(rows)); times[0] != (timing{}) {
			printRow(fmt.Sprint(count), figure(scale*times[0].seconds), figure(scale*times[1].seconds), figure(ratio)+"x", b.atLeast(ratio, 1))
		}
	}
	return nil
}

func searchPartition(boundaries [][]byte, row []byte) int {
	low, high := 0, len(boundaries)
	for low < high {
		if middle := int(uint(low+high) >> 1); bytes.Compare(boundaries[middle], row) <= 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}
