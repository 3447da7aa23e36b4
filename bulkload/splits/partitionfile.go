package splits

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"

	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// A partition file is a Hadoop SequenceFile of rows without values; see docs/bulkload-format.md.
const (
	sequenceMagic = "SEQ\x06"
	keyClass      = "org.apache.hadoop.hbase.io.ImmutableBytesWritable"
	valueClass    = "org.apache.hadoop.io.NullWritable"
	zlibCodec     = "org.apache.hadoop.io.compress.DefaultCodec"
	emptyValue    = "\x78\x9C\x03\x00\x00\x00\x00\x01" // as zlib compresses it
	syncLen       = 16
	syncEscape    = -1
	syncInterval  = 100 << 10

	maxPartitionFile = 64 << 20 // bytes, as stored and as decompressed
)

var (
	errDamaged  = errors.New("the partition file is damaged or cut short")
	errTooLarge = fmt.Errorf("the partition file is larger than the limit of %d bytes", maxPartitionFile)
)

// WritePartitionFile writes boundaries as HFileOutputFormat2 does for TotalOrderPartitioner.
func WritePartitionFile(w io.Writer, boundaries [][]byte) error {
	sync := make([]byte, syncLen)
	_, _ = rand.Read(sync) // it never fails
	file := wire.AppendVBytes(wire.AppendVBytes([]byte(sequenceMagic), []byte(keyClass)), []byte(valueClass))
	file = wire.AppendVBytes(append(file, 1, 0), []byte(zlibCodec))
	file = append(append(file, wire.Int32(0)...), sync...)
	lastSync := 0
	for _, row := range boundaries {
		if len(file) >= lastSync+syncInterval {
			file = append(append(file, wire.Int32(syncEscape)...), sync...)
			lastSync = len(file)
		}
		for _, length := range []int{4 + len(row) + len(emptyValue), 4 + len(row), len(row)} {
			file = binary.BigEndian.AppendUint32(file, uint32(length))
		}
		file = append(append(file, row...), emptyValue...)
	}
	_, err := w.Write(file)
	return err
}

type partitionReader struct {
	*wire.Reader
	inBlocks bool
	sync     []byte
	room     int64 // for decompressed keys
	rows     [][]byte
}

func readPartitionFile(r io.Reader) ([][]byte, error) {
	file, err := readAtMost(r, maxPartitionFile)
	if err != nil {
		return nil, err
	}
	p := &partitionReader{Reader: wire.NewReader(file), room: maxPartitionFile}
	for err = p.readHeader(); err == nil && !p.Failed() && len(p.Rest()) > 0; {
		if length := p.Int32(); length != syncEscape && !p.inBlocks {
			keyLen := p.Int32()
			err = p.addKeys(p.Bytes(int64(keyLen)), 1)
			p.Bytes(int64(length) - int64(keyLen))
		} else if length != syncEscape || !bytes.Equal(p.Bytes(syncLen), p.sync) {
			err = errDamaged
		} else if p.inBlocks {
			err = p.readBlock()
		}
	}
	if p.Failed() {
		return nil, errDamaged
	}
	return p.rows, err
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(content)) > limit {
		return nil, errTooLarge
	}
	return content, err
}

func (p *partitionReader) readHeader() error {
	p.Bytes(int64(len(sequenceMagic)))
	if class := p.VBytes(); string(class) != keyClass && string(class) != "org.apache.hadoop.io.BytesWritable" {
		return fmt.Errorf("the keys of the sequence file are of the class %s, not %s", kv.Quote(class), keyClass)
	}
	p.VBytes()
	if flags := p.Bytes(2); len(flags) == 2 && flags[0] != 0 {
		p.inBlocks = flags[1] != 0
		if codec := p.VBytes(); p.inBlocks && string(codec) != zlibCodec {
			return fmt.Errorf("the partition file is compressed with %s; only %s can be read", kv.Quote(codec), zlibCodec)
		}
	}
	for pairs := p.Int32(); pairs > 0 && !p.Failed(); pairs-- {
		p.VBytes()
		p.VBytes()
	}
	p.sync = p.Bytes(syncLen)
	return nil
}

func (p *partitionReader) readBlock() error {
	count := p.VLong()
	_, packedKeys, _, _ := p.VBytes(), p.VBytes(), p.VBytes(), p.VBytes() // each after its lengths, keys and values
	z, err := zlib.NewReader(bytes.NewReader(packedKeys))
	if err != nil {
		return errDamaged
	}
	keys, err := readAtMost(z, p.room)
	if err != nil {
		return fmt.Errorf("a block of the partition file: %w", err)
	}
	p.room -= int64(len(keys))
	return p.addKeys(keys, count)
}

func (p *partitionReader) addKeys(keys []byte, count int64) error {
	if count < 0 {
		return errDamaged
	}
	if count >= int64(MaxRegions-len(p.rows)) {
		return errTooMany
	}
	r := wire.NewReader(keys)
	for ; count > 0 && !r.Failed(); count-- {
		p.rows = append(p.rows, r.Bytes(int64(r.Int32())))
	}
	if r.Failed() || len(r.Rest()) > 0 {
		return errDamaged
	}
	return nil
}
