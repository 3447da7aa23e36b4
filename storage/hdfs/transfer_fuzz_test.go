package hdfs

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/gohfile/go-hfile/storage/hdfs/internal/pb"
)

// A recordedAnswer is a connection that gives some bytes, whatever it is asked.
type recordedAnswer struct {
	net.Conn
	answer io.Reader
}

func (c recordedAnswer) Read(b []byte) (int, error) { return c.answer.Read(b) }
func (recordedAnswer) Write(b []byte) (int, error)  { return len(b), nil }

// answerWith sends a block from its start, in packets of one chunk.
func answerWith(block string, checksummed bool) []byte {
	const chunkSize = 4
	be, checksum := binary.BigEndian, &pb.ReadResponse_Checksum{ChunkSize: new(uint32(chunkSize))}
	if checksummed {
		checksum.Type = new(int32(1))
	}
	response, _ := proto.Marshal(&pb.ReadResponse{Stream: &pb.ReadResponse_Stream{Checksum: checksum}})
	answer := protowire.AppendBytes(nil, response)
	for at := 0; at <= len(block); at += chunkSize {
		data := []byte(block[at:min(len(block), at+chunkSize)])
		header, _ := proto.Marshal(&pb.PacketHeader{Offset: new(int64(at)), Length: new(int32(len(data))), Last: new(len(data) == 0)})
		if checksummed && len(data) > 0 {
			data = append(be.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...)
		}
		answer = append(append(be.AppendUint16(be.AppendUint32(answer, uint32(4+len(data))), uint16(len(header))), header...), data...)
	}
	return answer
}

// FuzzPackets requires any answer of a DataNode to give all the bytes that were asked for, or an error.
// The seed without checksums lets the fuzzer past them.
func FuzzPackets(f *testing.F) {
	read := func(answer []byte, offset, length uint8) ([]byte, error) {
		p := make([]byte, length)
		n, err := newTransfer(recordedAnswer{answer: bytes.NewReader(answer)}).read(new(pb.LocatedBlock), p, int64(offset))
		return p[:n], err
	}
	for _, checksummed := range []bool{false, true} {
		answer := answerWith("abcdefghijkl", checksummed)
		if got, err := read(answer, 1, 10); string(got) != "bcdefghijk" || err != nil {
			f.Fatalf("got %q and %v", got, err)
		}
		f.Add(answer, uint8(1), uint8(10))
	}
	f.Fuzz(func(t *testing.T, answer []byte, offset, length uint8) {
		if got, err := read(answer, offset, length); err == nil && len(got) != int(length) {
			t.Fatalf("got %d of %d bytes, and no error", len(got), length)
		}
	})
}
