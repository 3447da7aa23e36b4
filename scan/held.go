package scan

import (
	"iter"
	"sync"

	"github.com/gohfile/go-hfile/internal/cellpack"
	"github.com/gohfile/go-hfile/kv"
)

// A held row grows in pieces, so that a very wide one is not copied again and again.
const heldPieceSize, heldGroupSize = 256 << 10, 2 << 10

// A heldRow keeps the cells of a row until the filter has seen them all.
type heldRow struct {
	pieces  [][]byte
	groupAt int // in the last piece
	family  []byte
	cells   []kv.Cell
}

var heldRows = sync.Pool{New: func() any { return new(heldRow) }}

func (h *heldRow) reset()        { h.pieces = h.pieces[:0] }
func (h *heldRow) isEmpty() bool { return len(h.pieces) == 0 }

func (h *heldRow) add(cells []kv.Cell) {
	n := len(h.pieces)
	if n == 0 || len(h.pieces[n-1]) > heldPieceSize {
		if n == cap(h.pieces) {
			h.pieces = append(h.pieces, nil)
		}
		if h.pieces = h.pieces[:n+1]; n > 0 && h.pieces[n] == nil {
			h.pieces[n] = make([]byte, 0, heldPieceSize+heldGroupSize)
		}
		h.pieces[n] = h.pieces[n][:0]
	}
	piece := &h.pieces[len(h.pieces)-1]
	if size := len(*piece); size > 0 && size-h.groupAt < heldGroupSize && string(cells[0].Family) == string(h.family) {
		*piece = cellpack.Extend(*piece, h.groupAt, cells)
		return
	}
	h.groupAt, h.family = len(*piece), append(h.family[:0], cells[0].Family...)
	*piece = cellpack.Append(*piece, cells)
}

// groups yields the cells, in runs of one family.
func (h *heldRow) groups() iter.Seq[[]kv.Cell] {
	return func(yield func([]kv.Cell) bool) {
		for _, rest := range h.pieces {
			for len(rest) > 0 {
				if h.cells, rest = cellpack.Cut(h.cells[:0], rest); !yield(h.cells) {
					return
				}
			}
		}
	}
}
