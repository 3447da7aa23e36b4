package hfile

import "github.com/gohfile/go-hfile/kv"

// A Stretch is a run of neighbouring data blocks.
type Stretch struct {
	// Row is that of the first block's index key. It need not be the row of any cell, and a row's cells
	// can lie in several stretches.
	Row    []byte
	Blocks int64
	Bytes  int64 // as stored
}

// Stretches divides the data blocks that can hold rows from start up to stop into stretches of about
// that many bytes. It reads only the index. An empty row is no limit.
func (r *Reader) Stretches(start, stop []byte, size int64) (stretches []Stretch, err error) {
	if r.trailer.Cells == 0 {
		return nil, nil
	}
	var s blockSource
	s.open(r, IterOptions{Start: start, Stop: stop}, nil)
	first := kv.FirstOnRow(start)
	p, err := s.index.seek(&first)
	for ; err == nil && p.node != nil; p, err = s.neighbour(p, forward) {
		if len(stretches) == 0 || stretches[len(stretches)-1].Bytes >= size {
			stretches = append(stretches, Stretch{Row: append([]byte{}, p.key().Row...)})
		}
		last := &stretches[len(stretches)-1]
		last.Blocks, last.Bytes = last.Blocks+1, last.Bytes+int64(p.extent().size)
	}
	return stretches, err
}
