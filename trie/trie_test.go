package trie_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/trie"
)

func Example() {
	t, _ := trie.New([][]byte{[]byte("g"), []byte("p")})
	fmt.Println(t.Partition([]byte("apple")), t.Partition([]byte("g")), t.Partition([]byte("zebra")))
	// Output: 0 1 2
}

func TestAgreesWithCounting(t *testing.T) {
	for seed := range 300 {
		random := ht.Random(seed)
		prefix := bytes.Repeat([]byte{0xFF}, ht.Pick(random, 0, 1, 9, 250))
		row := func() []byte {
			row := slices.Clone(prefix[:ht.Pick(random, len(prefix), len(prefix), random.IntN(len(prefix)+1))])
			for range random.IntN(12) {
				row = append(row, ht.Pick[byte](random, 0, 0, 1, 'a', 0xFE, 0xFF, 0xFF))
			}
			return row
		}
		var boundaries [][]byte
		for range ht.Pick(random, 0, 1, 5, 40, 300) {
			boundaries = append(boundaries, row())
		}
		slices.SortFunc(boundaries, bytes.Compare)
		boundaries = slices.CompactFunc(boundaries, bytes.Equal)
		tree, err := trie.NewWithDepth(boundaries, ht.Pick(random, 0, 1, 3, trie.DefaultDepth, 1000))
		ht.Must(t, err)
		rows := slices.Clone(boundaries)
		for range 200 {
			rows = append(rows, row())
		}
		for _, row := range rows {
			want := 0
			for want < len(boundaries) && string(boundaries[want]) <= string(row) {
				want++
			}
			if got := tree.Partition(row); got != want {
				t.Fatalf("seed %d: %q is in %d, want %d", seed, row, got, want)
			}
		}
	}
}

func TestBoundariesMustRise(t *testing.T) {
	_, err := trie.New([][]byte{[]byte("a"), []byte("a")})
	ht.WantError(t, err, "must rise")
}
