package table

import (
	"bytes"
	"context"
	"io"
	"iter"

	"github.com/gohfile/go-hfile/internal/cellpack"
	"github.com/gohfile/go-hfile/kv"
)

// LastRow returns the last row that Rows, Cells or Encode has delivered whole, or else the row after
// which the scan started. As ScanOptions.After, it resumes a scan that was cut short.
func (s *Scanner) LastRow() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastRow == nil {
		return s.options.After
	}
	return bytes.Clone(s.lastRow)
}

// delivered takes note of whole rows, the last of which is given.
func (s *Scanner) delivered(rows []rowEnd, last []byte) {
	if len(rows) == 0 {
		return
	}
	s.record(func(m *Metrics) {
		for _, row := range rows {
			m.Rows, m.Cells = m.Rows+1, m.Cells+row.cells
		}
		s.lastRow = append(s.lastRow[:0], last...)
	})
}

// Encode runs the whole scan and writes its rows in order, having encoded them on all cores. If it is
// cut short, the output ends with a whole row, unless it was within a row of more than 4 MiB.
func (s *Scanner) Encode(w io.Writer, newEncoder func() Encoder) error {
	var rows int64
	for c, err := range s.ordered(s.wantedRegions(), newEncoder) {
		if err == nil {
			_, err = w.Write(c.data)
		}
		if err != nil {
			return err
		}
		last := c.lastRow
		if rows += int64(len(c.rowEnds)); rows == s.limit { // the chunk was cut, and there is nothing to resume
			last = nil
		}
		s.delivered(c.rowEnds, last)
	}
	return nil
}

type packer struct{}

func (packer) AppendCells(dst []byte, cells []kv.Cell) []byte { return cellpack.Append(dst, cells) }
func (packer) AppendRowEnd(dst, _ []byte) []byte              { return dst }

// pieces runs the whole scan, and hands take the packed cells of each row, in several pieces for a huge
// row. take returns the row once it has delivered all of it, and whether to go on.
func (s *Scanner) pieces(take func(packed []byte, endsRow bool) (delivered []byte, more bool)) error {
	for c, err := range s.ordered(s.wantedRegions(), func() Encoder { return packer{} }) {
		if err != nil {
			return err
		}
		var last, row []byte
		done, start, more := 0, 0, true
		for done < len(c.rowEnds) && more && s.ctx.Err() == nil {
			end := c.rowEnds[done].offset
			if row, more = take(c.data[start:end], true); row != nil {
				last, done, start = row, done+1, end
			}
		}
		s.delivered(c.rowEnds[:done], last)
		if more && done == len(c.rowEnds) && start < len(c.data) {
			_, more = take(c.data[start:], false)
		}
		if !more {
			return nil
		}
		if done < len(c.rowEnds) {
			return context.Cause(s.ctx)
		}
	}
	return nil
}

// Rows runs the whole scan on all cores, and yields its rows in order, each on loan until the next. A
// failure is yielded last. For rows that are too large to hold, use Cells.
func (s *Scanner) Rows() iter.Seq2[[]kv.Cell, error] {
	return func(yield func([]kv.Cell, error) bool) {
		var row []kv.Cell
		err := s.pieces(func(packed []byte, endsRow bool) (delivered []byte, more bool) {
			if !endsRow {
				packed = bytes.Clone(packed) // its chunk will be gone
			}
			for len(packed) > 0 {
				row, packed = cellpack.Cut(row, packed)
			}
			if !endsRow {
				return nil, true
			}
			delivered, more = row[len(row)-1].Row, yield(row, nil)
			row = row[:0]
			return delivered, more
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Cells is like Rows, but yields one cell at a time, and so needs little memory for any row.
func (s *Scanner) Cells() iter.Seq2[*kv.Cell, error] {
	return func(yield func(*kv.Cell, error) bool) {
		var cells []kv.Cell
		err := s.pieces(func(packed []byte, _ bool) (delivered []byte, more bool) {
			for more = true; more && len(packed) > 0; {
				cells, packed = cellpack.Cut(cells[:0], packed)
				for i := range cells {
					if more = yield(&cells[i], nil); !more && i < len(cells)-1 {
						return nil, false
					}
				}
			}
			if len(packed) > 0 {
				return nil, false
			}
			return cells[0].Row, more
		})
		if err != nil {
			yield(nil, err)
		}
	}
}
