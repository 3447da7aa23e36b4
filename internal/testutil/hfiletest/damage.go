package hfiletest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A Victim is a sound file to damage, and knows which cells each of its blocks holds.
type Victim struct {
	File    []byte
	Options hfile.ReaderOptions
	Cells   []kv.Cell
	Blocks  []VictimBlock
}

// A VictimBlock is the bytes from Start up to End. Only a data block has cells.
type VictimBlock struct {
	Start, End int
	Magic      string
	Cells      []kv.Cell
}

// NewVictim takes a file of version 3.
func NewVictim(t testing.TB, file []byte, o hfile.ReaderOptions) *Victim {
	v := &Victim{File: file, Options: o}
	var inBlock [][]kv.Cell
	it := Open(t, file, o).NewIterator(hfile.IterOptions{Threads: 1})
	for it.Next() {
		if int(it.Stats().Blocks) > len(inBlock) {
			inBlock = append(inBlock, nil)
		}
		v.Cells = append(v.Cells, it.Cell().Clone())
		inBlock[len(inBlock)-1] = append(inBlock[len(inBlock)-1], v.Cells[len(v.Cells)-1])
	}
	Must(t, it.Close())
	for at := 0; string(file[at:at+6]) != "TRABLK"; {
		b := VictimBlock{Start: at, End: at + block.HeaderSize + int(binary.BigEndian.Uint32(file[at+8:])), Magic: string(file[at : at+8])}
		if b.Magic[:7] == "DATABLK" {
			b.Cells, inBlock = inBlock[0], inBlock[1:]
		}
		v.Blocks, at = append(v.Blocks, b), b.End
	}
	return v
}

// SmallVictim returns a file of a few small blocks of every type but the intermediate index.
func SmallVictim(t testing.TB, seed int, o hfile.WriterOptions) *Victim {
	random := Random(seed)
	o.Tags, o.CompressTags, o.OmitSequenceIDs = random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(3) == 0
	o.BlockSize, o.IndexBlockSize, o.CreateTime, o.Threads = 90, 80, CreateTime, 1
	var cells []kv.Cell
	for i := range 14 {
		c := kv.Cell{
			Key:   kv.Key{Row: fmt.Appendf(nil, "row%d", i/2), Family: []byte("f"), Qualifier: []byte{'a' + byte(i%2)}, Timestamp: random.Int64N(1000), Type: kv.Put},
			Value: RandomBytes(random, random.IntN(6)), SequenceID: random.Int64N(300),
		}
		if i == 6 {
			c.Qualifier, c.Type, c.Value = nil, kv.DeleteFamily, nil
		}
		if o.Tags && i%5 == 4 {
			c.Tags, _ = c.Tags.Append(70, []byte("tag"))
		}
		cells = append(cells, c)
	}
	return NewVictim(t, Write(t, cells, o), hfile.ReaderOptions{MasterKey: o.MasterKey})
}

// Outside returns the cells of the blocks that have no byte from start up to end.
func (v *Victim) Outside(start, end int) (cells []kv.Cell) {
	for _, b := range v.Blocks {
		if b.End <= start || b.Start >= end {
			cells = append(cells, b.Cells...)
		}
	}
	return cells
}

// Verify verifies a file in memory.
func Verify(t testing.TB, file []byte, o hfile.ReaderOptions) (hfile.Verdict, error) {
	return hfile.Verify(t.Context(), bytes.NewReader(file), int64(len(file)), o, hfile.VerifyOptions{})
}

// Salvage salvages a file in memory, with its own settings.
func Salvage(t testing.TB, file []byte, o hfile.ReaderOptions) (saved []byte, result hfile.Salvage, err error) {
	s, err := hfile.NewSalvager(t.Context(), bytes.NewReader(file), int64(len(file)), o)
	if err != nil {
		return nil, result, err
	}
	var out bytes.Buffer
	settings := s.Options()
	settings.CreateTime, settings.Threads = CreateTime, 1
	settings.Bloom.ChunkSize = 1024 // which is quicker to fill and fold
	result, err = s.Salvage(t.Context(), &out, settings, nil)
	return out.Bytes(), result, err
}

// CheckFlipsAndCuts damages the file at every stride-th offset from the first, by flipping a bit
// there and by cutting it there. It hands each file that is salvaged to keep, with the cells that it holds.
func (v *Victim) CheckFlipsAndCuts(t *testing.T, first, stride int, keep func(saved []byte, cells []kv.Cell)) {
	trailerAt := v.Blocks[len(v.Blocks)-1].End
	for at := first; at < len(v.File); at += stride {
		flipped := slices.Clone(v.File)
		flipped[at] ^= 1 << (at % 8)
		v.check(t, fmt.Sprint("a flip at ", at), flipped, at, at+1, at < trailerAt, keep)
		v.check(t, fmt.Sprint("a cut at ", at), v.File[:at], at, len(v.File), true, keep)
	}
}

func (v *Victim) check(t *testing.T, what string, file []byte, start, end int, mustShow bool, keep func([]byte, []kv.Cell)) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Fatalf("that was after %s", what)
		}
	}()
	if r, err := hfile.NewReader(bytes.NewReader(file), int64(len(file)), v.Options); err == nil {
		if cells, err := Read(r); err == nil {
			WantCells(t, cells, v.Cells)
		}
	}
	if verdict, err := Verify(t, file, v.Options); mustShow && err == nil && len(verdict.Problems) == 0 {
		t.Fatal("verifying found nothing")
	}
	want := v.Outside(start, end)
	saved, result, err := Salvage(t, file, v.Options)
	if err != nil && len(want) == 0 {
		return
	}
	Must(t, err)
	cells, err := Read(Open(t, saved, v.Options))
	Must(t, err)
	WantCells(t, cells, want)
	Must(t, v.checkGaps(result.Gaps, want, end < len(v.File)))
	keep(saved, want)
}

// checkGaps wants each missing cell in a gap. If exact is set, there must be none without one.
func (v *Victim) checkGaps(gaps []hfile.Gap, saved []kv.Cell, exact bool) error {
	if exact && len(saved) == len(v.Cells) && len(gaps) > 0 {
		return errors.New("a gap is reported, but every cell was saved")
	}
	for i := range v.Cells {
		c := &v.Cells[i]
		if !slices.ContainsFunc(saved, func(s kv.Cell) bool { return Equal(&s, c) }) && !slices.ContainsFunc(gaps, func(g hfile.Gap) bool {
			return (g.After == nil || CompareKeys(kv.DefaultOrder, g.After, &c.Key) < 0) && (g.Before == nil || CompareKeys(kv.DefaultOrder, &c.Key, g.Before) < 0)
		}) {
			return fmt.Errorf("cell %v is missing, but in none of the gaps %v", c.Key, gaps)
		}
	}
	return nil
}
