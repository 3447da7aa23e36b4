package block_test

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"testing"

	"github.com/gohfile/go-hfile/block"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

// encodePayload appends the payload of one data block to buf.
func encodePayload(buf []byte, encoder *block.Encoder, cells []kv.Cell) []byte {
	encoder.Start(buf)
	for i := range cells {
		shared := block.NewRow
		if i > 0 && bytes.Equal(cells[i-1].Row, cells[i].Row) {
			shared = kv.SharedPrefix(cells[i-1].Qualifier, cells[i].Qualifier)
		}
		encoder.Add(&cells[i], shared)
	}
	return encoder.Finish()
}

// readBatches returns copies of the batches that move returns, up to the first empty one.
func readBatches(t *testing.T, move func() ([]kv.Cell, error)) (batches [][]kv.Cell) {
	for {
		batch, err := move()
		ht.Must(t, err)
		if len(batch) == 0 {
			return batches
		}
		var copies []kv.Cell
		for i := range batch {
			copies = append(copies, batch[i].Clone())
		}
		batches = append(batches, copies)
	}
}

// forEachLayout runs test on random cells in every encoding, with and without tags and sequence IDs.
func forEachLayout(t *testing.T, test func(t *testing.T, cursor *block.Cursor, cells []kv.Cell)) {
	for i, encoding := range ht.Encodings {
		for variant := range 8 {
			layout := block.Layout{Encoding: encoding, Tags: variant&1 != 0, SequenceIDs: variant&2 != 0, CompressedTags: variant&4 != 0}
			t.Run(fmt.Sprintf("%+v", layout), func(t *testing.T) {
				cells := ht.RandomCells(ht.Random(8*i+variant), 60, layout.Tags)
				for j := range cells {
					if !layout.SequenceIDs {
						cells[j].SequenceID = 0
					}
				}
				cursor := new(block.Cursor)
				ht.Must(t, cursor.Reset(layout, kv.DefaultOrder, encodePayload(nil, block.NewEncoder(layout), cells)))
				test(t, cursor, cells)
			})
		}
	}
}

func TestCursorNextReturnsEncodedCells(t *testing.T) {
	forEachLayout(t, func(t *testing.T, cursor *block.Cursor, cells []kv.Cell) {
		ht.WantCells(t, slices.Concat(readBatches(t, cursor.Next)...), cells)
	})
}

func TestCursorPrevReturnsEarlierBatches(t *testing.T) {
	forEachLayout(t, func(t *testing.T, cursor *block.Cursor, cells []kv.Cell) {
		last, err := cursor.Last()
		ht.Must(t, err)
		earlierCount := len(cells) - len(last)
		ht.WantCells(t, last, cells[earlierCount:])
		batches := readBatches(t, cursor.Prev)
		slices.Reverse(batches)
		ht.WantCells(t, slices.Concat(batches...), cells[:earlierCount])
	})
}

func TestCursorSeekMatchesBinarySearch(t *testing.T) {
	forEachLayout(t, func(t *testing.T, cursor *block.Cursor, cells []kv.Cell) {
		random := ht.Random(len(cells))
		for seekCount := range 200 {
			if seekCount == 100 {
				ht.Must(t, cursor.BuildIndex(new(block.SeekIndex)))
			}
			target := ht.Pick(random, cells...).Key
			if random.IntN(2) == 0 {
				target.Row = append(slices.Clone(target.Row), 0)
			}
			expectedIndex := sort.Search(len(cells), func(i int) bool { return ht.CompareKeys(kv.DefaultOrder, &cells[i].Key, &target) >= 0 })
			batch, index, err := cursor.Seek(&target)
			ht.Must(t, err)
			ht.WantCells(t, batch[index:min(index+1, len(batch))], cells[expectedIndex:min(expectedIndex+1, len(cells))])
		}
	})
}

// blockCells fill about one block of the default size.
var blockCells = ht.GenerateEvents(100)

func BenchmarkCursorNext(b *testing.B) {
	for _, encoding := range ht.Encodings {
		b.Run(encoding.String(), func(b *testing.B) {
			layout := block.Layout{Encoding: encoding, SequenceIDs: true}
			payload := encodePayload(nil, block.NewEncoder(layout), blockCells)
			var cursor block.Cursor
			for b.Loop() {
				err := cursor.Reset(layout, kv.DefaultOrder, payload)
				for batch := blockCells; len(batch) > 0 && err == nil; {
					batch, err = cursor.Next()
				}
				ht.Must(b, err)
			}
			ht.ReportTimePerCell(b, len(blockCells))
		})
	}
}

func BenchmarkEncoderAdd(b *testing.B) {
	for _, encoding := range ht.Encodings {
		b.Run(encoding.String(), func(b *testing.B) {
			encoder := block.NewEncoder(block.Layout{Encoding: encoding, SequenceIDs: true})
			var payload []byte
			for b.Loop() {
				payload = encodePayload(payload[:0], encoder, blockCells)
			}
			ht.ReportTimePerCell(b, len(blockCells))
		})
	}
}
