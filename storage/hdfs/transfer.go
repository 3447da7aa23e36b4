package hdfs

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/gohfile/go-hfile/storage/hdfs/internal/pb"
)

const maxPacketSize = 16 << 20 // as in Hadoop

var (
	readOperation  = []byte{0, 28, 81} // the protocol's version, and READ_BLOCK
	readSucceeded  = []byte{2, 8, 6}   // a delimited message with the status CHECKSUM_OK
	checksumTables = map[int32]*crc32.Table{0: nil, 1: crc32.IEEETable, 2: crc32.MakeTable(crc32.Castagnoli)}

	errBadPacket = errors.New("it sent a malformed packet")
)

// A transfer is a connection to a DataNode, for one read after another. The library's own reader always
// asks for the rest of a block, so it fetches more than is needed and cannot use a connection twice.
//
// The answer to a read is a message and then packets, the last of them empty. They cover whole chunks, so
// they may reach past the range at both ends. A packet is:
//
//	uint32  length of this field, the checksums and the data
//	uint16  length of the header
//	        header, a uint32 checksum for each chunk, data
type transfer struct {
	conn   net.Conn
	in     *bufio.Reader // small, so that data goes straight to the caller's buffer
	expiry *time.Timer

	table         *crc32.Table
	chunkSize     int
	header        pb.PacketHeader
	prelude, edge []byte
}

func newTransfer(conn net.Conn) *transfer {
	return &transfer{conn: conn, in: bufio.NewReaderSize(conn, 2<<10)}
}

func (t *transfer) close() { _ = t.conn.Close() } // nothing was written that matters

// read fills p from an offset in a block, and returns how many bytes were verified.
func (t *transfer) read(b *pb.LocatedBlock, p []byte, offset int64) (done int, err error) {
	if err := t.request(b, offset, int64(len(p))); err != nil {
		return 0, err
	}
	for {
		checksums, err := t.nextPacket()
		if err != nil {
			return done, err
		}
		length, skip := int(t.header.GetLength()), offset+int64(done)-t.header.GetOffset()
		if length == 0 && done == len(p) && t.header.GetLast() {
			_, err := t.conn.Write(readSucceeded)
			return done, err
		}
		if skip != (offset+int64(done))%int64(t.chunkSize) || skip >= int64(length) || done == len(p) {
			return done, errBadPacket
		}
		data, inPlace := p[done:], skip == 0 && length <= len(p)-done
		if !inPlace {
			t.edge = slices.Grow(t.edge[:0], length)
			data = t.edge
		}
		if err := t.readData(data[:length], checksums); err != nil {
			return done, err
		}
		if !inPlace {
			length = copy(p[done:], data[skip:length])
		}
		done += length
	}
}

func (t *transfer) request(b *pb.LocatedBlock, offset, length int64) error {
	request, err := proto.Marshal(&pb.ReadRequest{
		Header: &pb.ReadRequest_Header{Base: &pb.ReadRequest_Header_Base{Block: b.Block, Token: b.Token}, Client: new("hfile")},
		Offset: &offset, Length: &length,
	})
	if err != nil {
		return err
	}
	if _, err := t.conn.Write(protowire.AppendBytes(slices.Clone(readOperation), request)); err != nil {
		return err
	}
	var response pb.ReadResponse
	if err := protodelim.UnmarshalFrom(t.in, &response); err != nil {
		return fmt.Errorf("no answer (does it need dfs.data.transfer.protection?): %w", err)
	}
	if response.GetStatus() != 0 {
		return fmt.Errorf("it answered with status %d: %.300q", response.GetStatus(), response.GetMessage())
	}
	checksum := response.GetStream().GetChecksum()
	table, known := checksumTables[checksum.GetType()]
	if !known || checksum.GetChunkSize() == 0 || checksum.GetChunkSize() > maxPacketSize {
		return fmt.Errorf("it uses checksums of type %d for each %d bytes, which cannot be verified", checksum.GetType(), checksum.GetChunkSize())
	}
	t.table, t.chunkSize = table, int(checksum.GetChunkSize())
	return nil
}

// nextPacket reads up to a packet's data.
func (t *transfer) nextPacket() (checksums []byte, err error) {
	lengths, err := t.readPrelude(6)
	if err != nil {
		return nil, err
	}
	total := int64(binary.BigEndian.Uint32(lengths))
	header, err := t.readPrelude(int(binary.BigEndian.Uint16(lengths[4:])))
	if err != nil {
		return nil, err
	}
	if proto.Unmarshal(header, &t.header) != nil || t.header.GetLength() < 0 || t.header.GetLength() > maxPacketSize {
		return nil, errBadPacket
	}
	length, checksumsLength := int(t.header.GetLength()), 0
	if t.table != nil {
		checksumsLength = 4 * ((length + t.chunkSize - 1) / t.chunkSize)
	}
	if total != int64(4+checksumsLength+length) {
		return nil, errBadPacket
	}
	return t.readPrelude(checksumsLength)
}

func (t *transfer) readPrelude(length int) ([]byte, error) {
	t.prelude = slices.Grow(t.prelude[:0], length)[:length]
	_, err := io.ReadFull(t.in, t.prelude)
	return t.prelude, err
}

func (t *transfer) readData(data, checksums []byte) error {
	if _, err := io.ReadFull(t.in, data); err != nil {
		return err
	}
	for start := 0; len(checksums) > 0; start, checksums = start+t.chunkSize, checksums[4:] {
		if crc32.Checksum(data[start:min(start+t.chunkSize, len(data))], t.table) != binary.BigEndian.Uint32(checksums) {
			return fmt.Errorf("its copy has a wrong checksum at byte %d", t.header.GetOffset()+int64(start))
		}
	}
	return nil
}
