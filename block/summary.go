package block

import (
	"encoding/binary"
	"fmt"
)

// CheckSummary holds what an encoded payload says about its cells against what decoding it found:
// the cells' UnencodedSize in all, and under RowIndexV1 that sum before each cell that starts a row.
// A scan needs neither, but HBase's seeks use the rows' offsets.
func (l Layout) CheckSummary(payload []byte, unencodedSize int, rowStarts []int) error {
	const idSize = 2
	be := binary.BigEndian
	switch {
	case l.Encoding.IsDelta() && len(payload) >= idSize+4:
		if claimed := be.Uint32(payload[idSize:]); int64(claimed) != int64(unencodedSize) {
			return fmt.Errorf("the data block gives its unencoded size as %d, but its cells take %d bytes", claimed, unencodedSize)
		}
	case l.Encoding == RowIndexV1:
		if len(payload) != idSize+unencodedSize+4*len(rowStarts)+8 {
			return fmt.Errorf("the data block's table of rows does not list its %d rows", len(rowStarts))
		}
		table := payload[idSize+unencodedSize+4:]
		for i, start := range rowStarts {
			if claimed := be.Uint32(table[4*i:]); int64(claimed) != int64(start) {
				return fmt.Errorf("the data block's table of rows puts row %d at byte %d, but it is at %d", i, claimed, start)
			}
		}
	}
	return nil
}
