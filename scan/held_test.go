package scan

import (
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

func TestHeldRowsComeBackWhole(t *testing.T) {
	random, h := ht.Random(1), new(heldRow)
	for _, count := range []int{1, 30000, 5, 60000} {
		h.reset()
		var want, got []kv.Cell
		for i := range count {
			c := kv.Cell{Key: kv.Key{Row: []byte("row"), Family: []byte{'a' + byte(i/7000)}, Timestamp: int64(i), Type: kv.Put}}
			c.Qualifier, c.Value = ht.RandomBytes(random, 3), ht.RandomBytes(random, random.IntN(9)+i%9999/9998*heldPieceSize)
			want = append(want, c)
			h.add(want[i:])
		}
		for cells := range h.groups() {
			got = append(got, cells...)
		}
		ht.WantCells(t, got, want)
	}
}
