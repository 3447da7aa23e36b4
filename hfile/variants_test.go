package hfile_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// These tests make files of other writers from ours, by the rules of docs/format.md. Real ones are in
// the public corpus that interop/ reads.

func TestVersion2(t *testing.T) {
	cells := ht.RandomCells(ht.Random(1), 60, false)
	file := ht.Write(t, cells, hfile.WriterOptions{Encoding: block.FastDiff, BlockSize: 500, Bloom: bloom.Options{Type: bloom.RowCol}})
	info := ht.Open(t, file, hfile.ReaderOptions{}).Info()
	writableInfo := wire.Int32(len(info))
	for key, value := range info {
		writableInfo = wire.AppendVBytes(append(wire.AppendVBytes(writableInfo, []byte(key)), 1), value)
	}
	for minor := range 4 {
		old := ht.Rebuild(t, file, ht.Edit{
			Trailer: func(t *hfile.Trailer) {
				t.Major, t.Minor, t.Comparator = 2, minor, "org.apache.hadoop.hbase.KeyValue$KeyComparator"
			},
			Payload: func(kind block.Type, payload []byte) []byte {
				if kind == block.FileInfo && minor < 2 {
					return writableInfo
				}
				return payload
			},
		})
		ht.CheckReader(t, ht.Open(t, old, hfile.ReaderOptions{}), cells, ht.Random(minor))
	}
}

func TestHudisEarlyWriter(t *testing.T) {
	var cells []kv.Cell
	for i := range 30 {
		cells = append(cells, kv.Cell{
			Key: kv.Key{Row: fmt.Appendf(nil, "%0150d", i), Timestamp: kv.LatestTimestamp, Type: kv.Put}, Value: []byte("v"),
		})
	}
	file := ht.Write(t, cells, hfile.WriterOptions{BlockSize: 1, Origin: hfile.Bare, Bloom: bloom.Options{Type: bloom.None}})
	bareKey := func(row []byte) []byte { return append(binary.BigEndian.AppendUint16(nil, uint16(len(row))), row...) }
	blocks := 0
	hudi := ht.Rebuild(t, file, ht.Edit{
		Trailer: func(t *hfile.Trailer) {
			t.Minor, t.Comparator = 0, "org.apache.hudi.io.storage.HoodieHBaseKVComparator"
		},
		Payload: func(kind block.Type, payload []byte) []byte {
			if kind != block.Data {
				return payload
			}
			key := bareKey(cells[blocks].Row)
			blocks++
			return slices.Concat(wire.Int32(len(key)), wire.Int32(1), key, []byte("v\x00"))
		},
		RootKey: func(i int) []byte {
			key := bareKey(cells[i].Row)
			return append(binary.AppendUvarint(nil, uint64(len(key))), key...)
		},
	})
	ht.CheckReader(t, ht.Open(t, hudi, hfile.ReaderOptions{}), cells, ht.Random(1))
}

func TestUnknownBloomFilterIsLeftAside(t *testing.T) {
	cells := ht.RandomCells(ht.Random(1), 20, false)
	file := ht.Rebuild(t, ht.Write(t, cells, hfile.WriterOptions{}), ht.Edit{Payload: func(kind block.Type, payload []byte) []byte {
		if kind == block.BloomMeta {
			return append(wire.Int32(101), "a ribbon filter"...)
		}
		return payload
	}})
	ht.CheckReader(t, ht.Open(t, file, hfile.ReaderOptions{}), cells, ht.Random(1))
}

// reversing stands in for a real codec.
type reversing struct{}

func (reversing) Compress(dst, src []byte) ([]byte, error) {
	dst = append(dst, src...)
	slices.Reverse(dst[len(dst)-len(src):])
	return dst, nil
}

func (reversing) Decompress(dst, src []byte) (int, error) {
	copy(dst, src)
	slices.Reverse(dst[:len(src)])
	return len(src), nil
}

func TestPluggedInCodec(t *testing.T) {
	cells := ht.RandomCells(ht.Random(1), 50, false)
	cells[0].Value = bytes.Repeat([]byte("several chunks "), 40_000)
	codecs := block.CodecOptions{Custom: map[block.Compression]block.Codec{block.Brotli: block.Framed(reversing{})}}
	file := ht.Write(t, cells, hfile.WriterOptions{Compression: block.Brotli, Codec: codecs})
	got, err := readAll(file, hfile.ReaderOptions{Codec: codecs})
	ht.Must(t, err)
	ht.WantCells(t, got, cells)
	if !bytes.Contains(file, []byte("sknuhc lareves")) {
		t.Error("the codec was not used")
	}
}
