package kv

import (
	"encoding/binary"
	"fmt"
)

// A Key is the address of a cell. In a file it is stored flat:
//
//	rowLen:u16  row  familyLen:u8  family  qualifier  timestamp:i64  type:u8
type Key struct {
	Row, Family, Qualifier []byte
	Timestamp              int64 // usually milliseconds since 1970
	Type                   Type
}

// FlatOverhead is the size of a flat key apart from its row, family and qualifier.
const FlatOverhead = 12

// FirstOnRow returns a key that sorts before every cell of the row, and after all earlier rows.
func FirstOnRow(row []byte) Key { return FirstOnColumn(row, nil, nil) }

// FirstOnColumn returns a key that sorts just before every cell of the column.
func FirstOnColumn(row, family, qualifier []byte) Key {
	return Key{Row: row, Family: family, Qualifier: qualifier, Timestamp: LatestTimestamp, Type: Maximum}
}

// LastOnRow returns a key that sorts after every cell of the row, and before all later rows.
func LastOnRow(row []byte) Key { return Key{Row: row, Timestamp: -1 << 63, Type: Minimum} }

func (k *Key) isLastOnRow() bool {
	return k.Type == Minimum && len(k.Family)+len(k.Qualifier) == 0
}

// Set makes k a copy of src, reusing the memory of k.
func (k *Key) Set(src *Key) {
	k.Row = append(k.Row[:0], src.Row...)
	k.Family = append(k.Family[:0], src.Family...)
	k.Qualifier = append(k.Qualifier[:0], src.Qualifier...)
	k.Timestamp, k.Type = src.Timestamp, src.Type
}

// FlatLen returns the length of the flat form of k.
func (k *Key) FlatLen() int { return FlatOverhead + len(k.Row) + len(k.Family) + len(k.Qualifier) }

// AppendFlat appends the flat form of k, whose row and family must be within their limits.
func (k *Key) AppendFlat(dst []byte) []byte {
	dst = append(binary.BigEndian.AppendUint16(dst, uint16(len(k.Row))), k.Row...)
	dst = append(append(dst, byte(len(k.Family))), k.Family...)
	dst = append(dst, k.Qualifier...)
	return append(binary.BigEndian.AppendUint64(dst, uint64(k.Timestamp)), byte(k.Type))
}

// ParseFlat points k at the parts of a flat key, and reports whether its lengths add up.
func (k *Key) ParseFlat(flat []byte) bool {
	if len(flat) < FlatOverhead {
		return false
	}
	rowEnd, qualifierEnd := 2+int(binary.BigEndian.Uint16(flat)), len(flat)-9
	if rowEnd >= qualifierEnd {
		return false
	}
	familyEnd := rowEnd + 1 + int(flat[rowEnd])
	if familyEnd > qualifierEnd {
		return false
	}
	k.Row = flat[2:rowEnd:rowEnd]
	k.Family = flat[rowEnd+1 : familyEnd : familyEnd]
	k.Qualifier = flat[familyEnd:qualifierEnd:qualifierEnd]
	k.Timestamp = int64(binary.BigEndian.Uint64(flat[qualifierEnd:]))
	k.Type = Type(flat[len(flat)-1])
	return true
}

// String returns row/family:qualifier/timestamp/type for messages, with long parts cut short.
func (k Key) String() string {
	return fmt.Sprintf("%s/%s:%s/%d/%v", clip(k.Row), clip(k.Family), clip(k.Qualifier), k.Timestamp, k.Type)
}
