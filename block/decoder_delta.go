package block

import (
	"encoding/binary"

	"github.com/gohfile/go-hfile/kv"
)

func (d *decoder) decodePrefix(cells []kv.Cell) (n int, err error) {
	data := d.data
	for ; n < len(cells) && !d.done() && (n == 0 || len(d.scratch) < scratchLimit); n++ {
		c := &cells[n]
		keyRest, p := uvarint(data, d.pos)
		valueLen, p := uvarint(data, p)
		common, p := uvarint(data, p)
		if p < 0 || keyRest+valueLen > len(data)-p {
			return 0, errCellCut
		}
		if common > len(d.lastFlat) {
			return 0, errKeyShared
		}
		start, valueAt := len(d.scratch), p+keyRest
		d.scratch = append(append(d.scratch, d.lastFlat[:common]...), data[p:valueAt]...)
		if d.lastFlat = d.built(start); !c.ParseFlat(d.lastFlat) {
			return 0, errKeyParts
		}
		if !c.Type.Valid() {
			return 0, errCellType
		}
		p = valueAt + valueLen
		c.Value = data[valueAt:p:p]
		if p, err = d.decodeTail(c, p); err != nil {
			return 0, err
		}
		d.pos = p
	}
	return n, nil
}

// decodeDiff reads DIFF and FAST_DIFF.
func (d *decoder) decodeDiff(cells []kv.Cell) (n int, err error) {
	data, p, last := d.data, d.pos, &d.last
	fast := d.layout.Encoding == FastDiff
	onlySequenceID := d.layout.SequenceIDs && !d.layout.Tags
	for ; n < len(cells) && p < len(data) && (n == 0 || len(d.scratch) < scratchLimit); n++ {
		c := &cells[n]
		d.pos = p
		flags := data[p]
		same := flags
		if fast {
			same >>= fastDiffFlagShift
		}
		p++

		// Lengths nearly always fit one byte.
		headLen := 3 + len(last.Row) + len(last.Family)
		keyLen, valueLen, common := headLen+len(last.Qualifier)+9, int(d.lastValue.end-d.lastValue.start), 0
		if p+2 < len(data) && data[p]|data[p+1]|data[p+2] < 0x80 {
			if same&diffSameKeyLen == 0 {
				keyLen, p = int(data[p]), p+1
			}
			if same&diffSameValueLen == 0 {
				valueLen, p = int(data[p]), p+1
			}
			common, p = int(data[p]), p+1
		} else {
			if same&diffSameKeyLen == 0 {
				keyLen, p = uvarint(data, p)
			}
			if same&diffSameValueLen == 0 {
				valueLen, p = uvarint(data, p)
			}
			if common, p = uvarint(data, p); p < 0 {
				return 0, errCellCut
			}
		}

		shared, qualifierLen := common-headLen, keyLen-headLen-9
		if shared >= 0 && d.pos > 0 {
			c.Row, c.Family = last.Row, last.Family
		} else {
			if p, err = d.decodeRow(c, last, flags, common, p); err != nil {
				return 0, err
			}
			shared, qualifierLen = 0, keyLen-kv.FlatOverhead-len(c.Row)-len(c.Family)
		}
		end := p + qualifierLen - shared
		if end < p || end > len(data) {
			return 0, errKeyParts
		}
		if shared == 0 {
			c.Qualifier = data[p:end:end]
		} else if c.Qualifier = d.buildQualifier(last, shared, data[p:end]); c.Qualifier == nil {
			return 0, errKeyShared
		}
		p = end

		if fast && flags&fastDiffSharedTimestamp == 7 && p < len(data) {
			c.Timestamp, p = last.Timestamp&^0xFF|int64(data[p]), p+1
		} else if c.Timestamp, p = decodeTimestamp(data, p, flags, fast, last.Timestamp); p < 0 {
			return 0, errCellCut
		}
		if c.Type = last.Type; same&diffSameType == 0 {
			if p >= len(data) || !kv.Type(data[p]).Valid() {
				return 0, errCellType
			}
			c.Type, p = kv.Type(data[p]), p+1
		}

		if fast && flags&fastDiffSameValue != 0 {
			c.Value = d.lastValue.of(data)
		} else {
			if end = p + valueLen; end > len(data) {
				return 0, errCellCut
			}
			c.Value, d.lastValue, p = data[p:end:end], span{uint32(p), uint32(end)}, end
		}
		if onlySequenceID && p < len(data) && data[p] < 0x80 {
			c.Tags, c.SequenceID = nil, int64(data[p])
			p++
		} else if p, err = d.decodeTail(c, p); err != nil {
			return 0, err
		}
		last = &c.Key
	}
	d.pos, d.last = p, *last
	return n, nil
}

// decodeRow reads what a cell that starts a row has before its qualifier.
func (d *decoder) decodeRow(c *kv.Cell, last *kv.Key, flags byte, common, p int) (int, error) {
	data, first, fast := d.data, d.pos == 0, d.layout.Encoding == FastDiff
	const diffNeedsLast = diffSameKeyLen | diffSameValueLen | diffSameType | diffTimestampDelta
	if common >= 2+len(last.Row) || first && (common > 0 || flags&diffNeedsLast != 0 || fast && flags != 0) {
		return 0, errKeyShared
	}
	rowLen := len(last.Row)
	if common < 2 { // the row's length has changed, in one byte or in both
		if p += 2 - common; p > len(data) {
			return 0, errCellCut
		}
		if rowLen = rowLen&0xFF00 | int(data[p-1]); common == 0 {
			rowLen = int(binary.BigEndian.Uint16(data[p-2:]))
		}
	}
	shared := max(0, common-2)
	end := p + rowLen - shared
	if end > len(data) {
		return 0, errCellCut
	}
	if c.Row, c.Family = data[p:end:end], last.Family; shared > 0 {
		start := len(d.scratch)
		d.scratch = append(append(d.scratch, last.Row[:shared]...), c.Row...)
		c.Row = d.built(start)
	}
	if first && fast {
		if end >= len(data) || int(data[end]) >= len(data)-end {
			return 0, errCellCut
		}
		p, end = end+1, end+1+int(data[end])
		c.Family = data[p:end:end]
	}
	return end, nil
}

// buildQualifier joins bytes of the last key to new ones. It returns nil if that key has too few.
func (d *decoder) buildQualifier(last *kv.Key, shared int, rest []byte) []byte {
	start := len(d.scratch)
	if shared <= len(last.Qualifier) {
		d.scratch = append(d.scratch, last.Qualifier[:shared]...)
	} else if shared <= len(last.Qualifier)+9 {
		// Early releases compared flat keys, and so could go on into the last key's timestamp.
		flat := binary.BigEndian.AppendUint64(append(d.scratch, last.Qualifier...), uint64(last.Timestamp))
		d.scratch = append(flat, byte(last.Type))[:start+shared]
	} else {
		return nil
	}
	d.scratch = append(d.scratch, rest...)
	return d.built(start)
}

// decodeTimestamp returns the timestamp at data[p] and the position after it, or -1.
func decodeTimestamp(data []byte, p int, flags byte, fast bool, last int64) (int64, int) {
	size := int(flags>>diffTimestampShift&7) + 1
	if fast {
		size = 8 - int(flags&fastDiffSharedTimestamp)
	}
	if size > len(data)-p {
		return 0, -1
	}
	var word [8]byte
	if stored := data[p:]; len(stored) >= 8 {
		word = [8]byte(stored)
	} else {
		copy(word[:], stored)
	}
	unused := 64 - 8*uint(size)
	mask := ^uint64(0) >> unused
	if fast {
		return int64(uint64(last)&^mask | binary.BigEndian.Uint64(word[:])>>unused), p + size
	}
	v := int64(binary.LittleEndian.Uint64(word[:]) & mask)
	if flags&diffTimestampSign != 0 {
		v = -v
	}
	if flags&diffTimestampDelta != 0 {
		v = last - v
	}
	return v, p + size
}
