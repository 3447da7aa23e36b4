package hfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

const (
	trailerMagic  = `TRABLK"$`
	trailerSizeV1 = 60
	trailerSizeV2 = 212
	trailerSizeV3 = 4096

	// maxIndexLevels is the depth at which HBase stops adding levels to an index.
	maxIndexLevels = 16
)

// A Trailer is the record at the end of a file. It alone has no checksum.
type Trailer struct {
	Major, Minor int // the format's version

	// LoadOnOpenOffset is where the blocks that opening reads begin, with the root of the index.
	LoadOnOpenOffset int64
	FileInfoOffset   int64
	// FirstDataOffset and LastDataOffset are where those data blocks start, if there are any.
	FirstDataOffset, LastDataOffset int64

	Cells          int64
	IndexLevels    int
	RootIndexCount int // entries in the root of the data index
	MetaIndexCount int // meta blocks

	DataIndexSize    int64 // uncompressed
	UncompressedSize int64 // of the whole file, less the upper levels of the index

	Compression block.Compression
	// Comparator names the Java class that orders the keys.
	Comparator string
	// WrappedKey is the encrypted data key, or nil if the file is not encrypted.
	WrappedKey []byte
}

// Size returns the bytes that the trailer takes.
func (t *Trailer) Size() int64 {
	switch t.Major {
	case 1:
		return trailerSizeV1
	case 2:
		return trailerSizeV2
	}
	return trailerSizeV3
}

var errNoTrailer = errors.New("the file starts like an HFile but has no trailer: it is truncated, unfinished, or damaged at its end")

// parseTrailer decodes the trailer that tail ends with.
func parseTrailer(tail []byte) (t Trailer, err error) {
	if len(tail) < 4 {
		return t, errNoTrailer
	}
	version := tail[len(tail)-4:]
	t.Minor, t.Major = int(version[0]), int(version[1])<<16|int(version[2])<<8|int(version[3])
	if int64(len(tail)) < t.Size() || t.Major == 0 {
		return t, errNoTrailer
	}
	body, ok := bytes.CutPrefix(tail[int64(len(tail))-t.Size():len(tail)-4], []byte(trailerMagic))
	switch {
	case !ok:
		return t, errNoTrailer
	case t.Major == 1:
		return t, unsupportedf("HFile version 1, of HBase 0.90 and earlier, is not supported")
	case t.Major > 3:
		return t, unsupportedf("HFile version %d is not supported, only versions 2 and 3", t.Major)
	}
	var ordinal int
	if t.Major == 2 && t.Minor < 2 {
		ordinal = t.parseWritable(body)
	} else if ordinal, err = t.parseProtobuf(body); err != nil {
		return t, fmt.Errorf("the trailer is malformed: %w", err)
	}
	if t.Compression, ok = block.CompressionByOrdinal(ordinal); !ok {
		return t, fmt.Errorf("the trailer names the unknown compression %d", ordinal)
	}
	return t, nil
}

func (t *Trailer) parseWritable(body []byte) (compression int) {
	r := wire.NewReader(body)
	t.FileInfoOffset, t.LoadOnOpenOffset = r.Int64(), r.Int64()
	t.RootIndexCount, t.DataIndexSize, t.MetaIndexCount = r.Int32(), r.Int64(), r.Int32()
	t.UncompressedSize, t.Cells = r.Int64(), r.Int64()
	compression, t.IndexLevels = r.Int32(), r.Int32()
	t.FirstDataOffset, t.LastDataOffset = r.Int64(), r.Int64()
	t.Comparator = string(bytes.TrimRight(r.Rest(), "\x00"))
	return compression
}

func (t *Trailer) parseProtobuf(body []byte) (compression int, err error) {
	var m pb.Trailer
	padding, err := pb.UnmarshalDelimited(body, &m)
	if err != nil {
		return 0, err
	}
	// A damaged length could otherwise drop the last fields unnoticed.
	if bytes.Count(padding, []byte{0}) < len(padding) {
		return 0, errors.New("its padding is not zero")
	}
	count := func(n uint32) int { return int(min(n, math.MaxInt32)) }
	t.FileInfoOffset, t.LoadOnOpenOffset = int64(m.GetFileInfoOffset()), int64(m.GetLoadOnOpenOffset())
	t.FirstDataOffset, t.LastDataOffset = int64(m.GetFirstDataOffset()), int64(m.GetLastDataOffset())
	t.Cells, t.IndexLevels = int64(m.GetCellCount()), count(m.GetIndexLevels())
	t.RootIndexCount, t.MetaIndexCount = count(m.GetRootIndexCount()), count(m.GetMetaIndexCount())
	t.DataIndexSize, t.UncompressedSize = int64(m.GetDataIndexSize()), int64(m.GetUncompressedSize())
	t.Comparator, t.WrappedKey = string(m.GetComparator()), m.GetWrappedKey()
	return count(m.GetCompression()), nil
}

// check tests the trailer's numbers against each other and the trailer's own offset. Opening the
// file and scanning it test them against the blocks.
func (t *Trailer) check(offset int64) error {
	switch {
	case t.LoadOnOpenOffset < 0 || t.LoadOnOpenOffset >= t.FileInfoOffset || t.FileInfoOffset >= offset:
		return fmt.Errorf("the trailer puts the index at offset %d and the file info at %d, which cannot be", t.LoadOnOpenOffset, t.FileInfoOffset)
	case offset-t.LoadOnOpenOffset > block.MaxSize:
		return fmt.Errorf("the trailer claims %d bytes of root index and metadata; the limit is %d", offset-t.LoadOnOpenOffset, block.MaxSize)
	case t.IndexLevels < 1 || t.IndexLevels > maxIndexLevels:
		return fmt.Errorf("the trailer claims %d index levels; there must be from 1 to %d", t.IndexLevels, maxIndexLevels)
	case t.RootIndexCount < 0 || t.MetaIndexCount < 0 || t.Cells < int64(t.RootIndexCount) || t.Cells > 0 && t.RootIndexCount == 0:
		return fmt.Errorf("the trailer claims %d cells under %d index entries, and %d meta blocks", t.Cells, t.RootIndexCount, t.MetaIndexCount)
	}
	return nil
}

// marshal returns the trailer in version 3.3.
func (t *Trailer) marshal() []byte {
	u64 := func(n int64) *uint64 { return proto.Uint64(uint64(n)) }
	u32 := func(n int) *uint32 { return proto.Uint32(uint32(n)) }
	b := pb.AppendDelimited(append(make([]byte, 0, trailerSizeV3), trailerMagic...), &pb.Trailer{
		FileInfoOffset: u64(t.FileInfoOffset), LoadOnOpenOffset: u64(t.LoadOnOpenOffset),
		DataIndexSize: u64(t.DataIndexSize), UncompressedSize: u64(t.UncompressedSize),
		RootIndexCount: u32(t.RootIndexCount), MetaIndexCount: u32(t.MetaIndexCount),
		CellCount: u64(t.Cells), IndexLevels: u32(t.IndexLevels),
		FirstDataOffset: u64(t.FirstDataOffset), LastDataOffset: u64(t.LastDataOffset),
		Comparator: []byte(t.Comparator), Compression: u32(t.Compression.Ordinal()), WrappedKey: t.WrappedKey,
	})
	return append(b[:trailerSizeV3-4], 3, 0, 0, 3)
}

const (
	hbasePackage = "org.apache.hadoop.hbase."
	hudiPackage  = "org.apache.hudi."
)

// writtenComparators are the only names that HBase 1, 2 and 3 all accept.
var writtenComparators = map[kv.Order]string{
	kv.DefaultOrder: hbasePackage + "KeyValue$KVComparator",
	kv.MetaOrder:    hbasePackage + "KeyValue$MetaComparator",
}

func (t *Trailer) order() (kv.Order, error) {
	switch t.Comparator {
	case "",
		writtenComparators[kv.DefaultOrder],
		hbasePackage + "KeyValue$KeyComparator",
		hbasePackage + "CellComparator",
		hbasePackage + "CellComparatorImpl",
		hbasePackage + "InnerStoreCellComparator",
		hudiPackage + "io.storage.HoodieHBaseKVComparator",
		hudiPackage + "common.bootstrap.index.HFileBootstrapIndex$HoodieKVComparator":
		return kv.DefaultOrder, nil
	case writtenComparators[kv.MetaOrder],
		hbasePackage + "KeyValue$MetaKeyComparator",
		hbasePackage + "CellComparator$MetaCellComparator",
		hbasePackage + "CellComparatorImpl$MetaCellComparator",
		hbasePackage + "MetaCellComparator":
		return kv.MetaOrder, nil
	case hbasePackage + "KeyValue$RootKeyComparator":
		return kv.RootOrder, nil
	}
	return 0, unsupportedf("unknown ordering: the keys are sorted by the comparator %s, which is not supported", kv.Quote([]byte(t.Comparator)))
}

func (t *Trailer) isHudi() bool { return strings.HasPrefix(t.Comparator, hudiPackage) }
