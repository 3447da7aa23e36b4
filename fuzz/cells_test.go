package fuzz

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/format/celltext"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

func layoutOf(bits byte) block.Layout {
	return block.Layout{
		Encoding: ht.Encodings[int(bits>>3)%len(ht.Encodings)], Tags: bits&1 != 0, SequenceIDs: bits&2 != 0, CompressedTags: bits&4 != 0,
	}
}

func addPayloads(f *testing.F, layouts int) {
	for bits := range byte(layouts) {
		e, cells := block.NewEncoder(layoutOf(bits)), ht.RandomCells(ht.Random(int(bits)), 8, bits&1 != 0)
		e.Start(nil)
		for i := range cells {
			shared := block.NewRow
			if i > 0 && bytes.Equal(cells[i].Row, cells[i-1].Row) {
				shared = kv.SharedPrefix(cells[i].Qualifier, cells[i-1].Qualifier)
			}
			e.Add(&cells[i], shared)
		}
		f.Add(bits, e.Finish())
	}
}

func decodeAll(c *block.Cursor, l block.Layout, payload []byte) (cells []kv.Cell, err error) {
	err = c.Reset(l, kv.DefaultOrder, slices.Clip(slices.Clone(payload)))
	for err == nil {
		var run []kv.Cell
		if run, err = c.Next(); len(run) == 0 {
			break
		}
		for i := range run {
			cells = append(cells, run[i].Clone())
		}
	}
	return cells, err
}

// FuzzCells requires a block of any encoding to give the same cells in both directions, or an error.
func FuzzCells(f *testing.F) {
	addPayloads(f, 8*len(ht.Encodings))
	f.Fuzz(func(t *testing.T, bits byte, payload []byte) {
		var c block.Cursor
		cells, err := decodeAll(&c, layoutOf(bits), payload)
		if err != nil {
			return
		}
		left := cells
		for run, err := c.Last(); len(left) > 0; run, err = c.Prev() {
			if err != nil || len(run) == 0 {
				t.Fatalf("going back stops with %d cells left: %v", len(left), err)
			}
			ht.WantCells(t, run, left[len(left)-len(run):])
			left = left[:len(left)-len(run)]
		}
		_, _, err = c.Seek(&cells[len(cells)/2].Key)
		ht.Must(t, err)
	})
}

// FuzzPlainCells holds the decoder of unencoded cells to the plainest reading of the format.
func FuzzPlainCells(f *testing.F) {
	addPayloads(f, 4)
	f.Fuzz(func(t *testing.T, bits byte, payload []byte) {
		l := layoutOf(bits % 4)
		got, err := decodeAll(new(block.Cursor), l, payload)
		want, ok := plainCells(l, payload)
		if ok != (err == nil) {
			t.Fatalf("got the error %v, but the model accepts the block: %v", err, ok)
		}
		if ok {
			ht.WantCells(t, got, want)
		}
	})
}

func plainCells(l block.Layout, payload []byte) (cells []kv.Cell, ok bool) {
	counted := func(r *wire.Reader, lengthBytes int64) []byte {
		var n int64
		for _, c := range r.Bytes(lengthBytes) {
			n = n<<8 | int64(c)
		}
		return r.Bytes(n)
	}
	for r := wire.NewReader(payload); len(r.Rest()) > 0; {
		var c kv.Cell
		keyLen, valueLen := r.Int32(), r.Int32()
		key := wire.NewReader(r.Bytes(int64(keyLen)))
		c.Row, c.Family = counted(key, 2), counted(key, 1)
		c.Qualifier, c.Timestamp = key.Bytes(int64(len(key.Rest())-9)), key.Int64()
		if c.Value = r.Bytes(int64(valueLen)); l.Tags {
			c.Tags = counted(r, 2)
		}
		if l.SequenceIDs {
			c.SequenceID = r.VLong()
		}
		if r.Failed() || key.Failed() || !c.Tags.Valid() || !slices.Contains([]byte{4, 8, 10, 12, 14}, key.Rest()[0]) {
			return nil, false
		}
		c.Type = kv.Type(key.Rest()[0])
		cells = append(cells, c)
	}
	return cells, len(cells) > 0
}

// FuzzCellText requires that whatever is parsed prints as text that gives the same cells.
func FuzzCellText(f *testing.F) {
	f.Add(ht.FormatCells(sampleCells[:5]))
	f.Add([]byte("\uFEFFr\\x0a\\\tf\t\t-1\tdelete\t\r\n\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var cells []kv.Cell
		in := celltext.NewReader(bytes.NewReader(text), "text")
		c, err := in.Read()
		for ; err == nil; c, err = in.Read() {
			cells = append(cells, c.Clone())
		}
		if !errors.Is(err, io.EOF) {
			ht.WantError(t, err, "text:")
		}
		ht.WantCells(t, ht.ParseCells(t, ht.FormatCells(cells)), cells)
	})
}
