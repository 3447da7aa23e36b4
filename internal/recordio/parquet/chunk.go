package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gohfile/go-hfile/internal/record"
)

// A chunk is one column of a row group, with a page for each batch. parquet-go's own column writer takes
// values one by one and compares each with the bounds of its page, which halves the speed of an export.
type chunk struct {
	field *record.Field
	// bounded says that the lowest and highest bytes are recorded, as they always are for integers and times.
	bounded bool

	pages           []byte
	unpacked, nulls int64
	dictionary      dictionary
	hasBounds       bool
	lowest, highest int64
	least, greatest []byte
}

// pageScratch is shared by the chunks of a row group.
type pageScratch struct {
	body, packed, levels, runs []byte
	indexes                    []int32
}

func (c *chunk) add(v *record.Vector, s *pageScratch) (err error) {
	n, encoding := v.Len(), format.Plain
	if s.body = s.body[:0]; !c.field.Required {
		if err := s.appendLevels(v); err != nil {
			return err
		}
	}
	if c.field.Repeats && v.Kind >= record.Text && len(v.Nulls) == 0 && len(c.dictionary.entries.Data) < maxDictionarySize {
		s.indexes = c.dictionary.appendIndexes(s.indexes[:0], v)
		if s.runs, err = parquet.RLEDictionary.EncodeInt32(s.runs, s.indexes); err != nil {
			return err
		}
		s.body, encoding = append(s.body, s.runs...), format.RLEDictionary
	} else {
		s.body = appendPlain(s.body, v)
	}
	c.widenBounds(v)
	c.nulls += int64(len(v.Nulls))
	c.pages, err = c.appendPage(c.pages, s, &format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(n), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(len(v.Nulls))},
	})})
	return err
}

// appendLevels says which values are there.
func (s *pageScratch) appendLevels(v *record.Vector) (err error) {
	for len(s.levels) < v.Len() {
		s.levels = append(s.levels, 1)
	}
	for _, i := range v.Nulls {
		s.levels[i] = 0
	}
	s.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(s.runs, s.levels[:v.Len()])
	for _, i := range v.Nulls {
		s.levels[i] = 1
	}
	s.body = append(binary.LittleEndian.AppendUint32(s.body, uint32(len(s.runs))), s.runs...)
	return err
}

// appendPage compresses the scratch's body.
func (c *chunk) appendPage(dst []byte, s *pageScratch, header *format.PageHeader) ([]byte, error) {
	if len(s.body) > maxPageSize {
		return dst, errors.New("neighbouring values of one column exceed the limit of 1 GiB")
	}
	s.packed = s2.EncodeSnappy(s.packed[:cap(s.packed)], s.body)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(s.body)), int32(len(s.packed))
	header.CRC = int32(crc32.ChecksumIEEE(s.packed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), header)
	c.unpacked += int64(len(head) + len(s.body))
	return append(append(dst, head...), s.packed...), err
}

// appendPlain appends the values that are not null.
func appendPlain(dst []byte, v *record.Vector) []byte {
	order, nulls, bits := binary.LittleEndian, record.NullCursor(v.Nulls), 0
	if v.HasBytes() && v.Precision == 0 {
		return appendByteArrays(dst, v)
	}
	for i := range v.Len() {
		switch {
		case nulls.IsNull(i):
		case v.Kind == record.Decimal:
			high, low := record.Decimal128(v.Bytes(i))
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(high)), low)
		case v.Kind == record.Bool:
			if bits%8 == 0 {
				dst = append(dst, 0)
			}
			dst[len(dst)-1] |= byte(v.Ints[i]) << (bits % 8)
			bits++
		case v.Kind == record.Float && v.Bits == 32:
			dst = order.AppendUint32(dst, math.Float32bits(float32(math.Float64frombits(uint64(v.Ints[i])))))
		case v.Kind == record.Int && v.Bits < 64:
			dst = order.AppendUint32(dst, uint32(v.Ints[i]))
		default:
			dst = order.AppendUint64(dst, uint64(v.Ints[i]))
		}
	}
	return dst
}

func appendByteArrays(dst []byte, v *record.Vector) []byte {
	const short = 32 // copying this much without a call is quicker than copying the right amount
	at, nulls, start := len(dst), record.NullCursor(v.Nulls), 0
	dst = slices.Grow(dst, len(v.Data)+4*v.Len()+short)
	dst = dst[:cap(dst)]
	for i, offset := range v.Offsets[1:] {
		end := int(offset)
		if end == start && nulls.IsNull(i) {
			continue
		}
		binary.LittleEndian.PutUint32(dst[at:], uint32(end-start))
		if end-start <= short && start+short <= len(v.Data) {
			value := [short]byte(v.Data[start:])
			*(*[short]byte)(dst[at+4:]) = value
		} else {
			copy(dst[at+4:], v.Data[start:end])
		}
		at, start = at+4+end-start, end
	}
	return dst[:at]
}

func (c *chunk) widenBounds(v *record.Vector) {
	nulls := record.NullCursor(v.Nulls)
	switch {
	case v.Kind == record.Int || v.Kind == record.Time:
		for i, n := range v.Ints {
			if !nulls.IsNull(i) {
				if !c.hasBounds {
					c.lowest, c.highest, c.hasBounds = n, n, true
				}
				c.lowest, c.highest = min(c.lowest, n), max(c.highest, n)
			}
		}
	case v.Kind >= record.Text && c.bounded:
		least, greatest := c.least, c.greatest
		for i := range v.Len() {
			switch value := v.Bytes(i); {
			case nulls.IsNull(i):
			case !c.hasBounds:
				least, greatest, c.hasBounds = value, value, true
			case string(value) == string(greatest):
			case bytes.Compare(value, greatest) > 0:
				greatest = value
			case bytes.Compare(value, least) < 0:
				least = value
			}
		}
		c.least, c.greatest = append([]byte{}, least...), append([]byte{}, greatest...)
	}
}

func (c *chunk) statistics(physical format.Type) format.Statistics {
	const longest = 1 << 10 // since the footer keeps the bounds of every row group
	s := format.Statistics{NullCount: c.nulls}
	switch {
	case !c.hasBounds:
	case physical != format.ByteArray:
		size := map[format.Type]int{format.Int32: 4, format.Int64: 8}[physical]
		s.MinValue = binary.LittleEndian.AppendUint64(nil, uint64(c.lowest))[:size]
		s.MaxValue = binary.LittleEndian.AppendUint64(nil, uint64(c.highest))[:size]
	case len(c.least) <= longest && len(c.greatest) <= longest:
		s.MinValue, s.MaxValue = c.least, c.greatest
	}
	return s
}

// maxDictionarySize is that after which further pages hold their values themselves.
const maxDictionarySize = 256 << 10

// A dictionary numbers the different values of a chunk.
type dictionary struct {
	entries record.Vector
	indexes map[string]int32
	// followers has the entry that last came after each. Qualifiers come in cycles, so that is a good guess.
	followers []int32
	last      int32
}

func (d *dictionary) appendIndexes(dst []int32, v *record.Vector) []int32 {
	if d.indexes == nil {
		d.indexes, d.entries = map[string]int32{}, record.Vector{Type: v.Type, Offsets: []int32{0}}
		d.last = d.indexOf(v.Bytes(0))
	}
	if first := v.Bytes(0); isRepeated(v, len(first)) {
		d.last = d.indexOf(first)
		dst = slices.Grow(dst, v.Len())[:len(dst)+v.Len()]
		for i := len(dst) - v.Len(); i < len(dst); i++ {
			dst[i] = d.last
		}
		return dst
	}
	for i := range v.Len() {
		index := d.followers[d.last]
		if value := v.Bytes(i); string(value) != string(d.entries.Bytes(int(index))) {
			index = d.indexOf(value)
			d.followers[d.last] = index
		}
		dst, d.last = append(dst, index), index
	}
	return dst
}

// isRepeated reports whether all values equal the first, which has that size, as families and types usually do.
func isRepeated(v *record.Vector, size int) bool {
	for i, offset := range v.Offsets {
		if int(offset) != i*size {
			return false
		}
	}
	return bytes.Equal(v.Data[size:], v.Data[:len(v.Data)-size])
}

func (d *dictionary) indexOf(value []byte) int32 {
	index, known := d.indexes[string(value)]
	if !known {
		index = int32(len(d.followers))
		d.indexes[string(value)], d.followers = index, append(d.followers, index)
		d.entries.AppendBytes(value)
	}
	return index
}
