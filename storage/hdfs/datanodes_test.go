package hdfs

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/storage/hdfs/internal/pb"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

var blockContent = []byte(storetest.Noise(5000))

// answerRead returns what a DataNode sends, with one chunk in each packet.
func answerRead(r *pb.ReadRequest) []byte {
	response, _ := proto.Marshal(&pb.ReadResponse{Stream: &pb.ReadResponse_Stream{Checksum: &pb.ReadResponse_Checksum{Type: new(int32(1)), ChunkSize: new(uint32(512))}}})
	out := protowire.AppendBytes(nil, response)
	for offset, last := r.GetOffset()/512*512, false; !last; offset += 512 {
		var body []byte
		if last = offset >= r.GetOffset()+r.GetLength(); !last {
			data := blockContent[offset:min(offset+512, int64(len(blockContent)))]
			body = append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...)
		}
		header, _ := proto.Marshal(&pb.PacketHeader{Offset: &offset, Last: &last, Length: new(int32(max(0, len(body)-4)))})
		out = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(out, uint32(4+len(body))), uint16(len(header)))
		out = slices.Concat(out, header, body)
	}
	return out
}

// startDataNode serves blockContent, and alters each answer first.
func startDataNode(t *testing.T, connections *atomic.Int32, alter func([]byte) []byte) *pb.Replica {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	ht.Must(t, err)
	t.Cleanup(func() { ht.Must(t, l.Close()) })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			connections.Add(1)
			for in := bufio.NewReader(conn); ; {
				var request pb.ReadRequest
				if _, _ = in.Discard(len(readOperation)); protodelim.UnmarshalFrom(in, &request) != nil {
					break
				}
				_, _ = conn.Write(alter(answerRead(&request)))
				_, _ = io.ReadFull(in, make([]byte, len(readSucceeded)))
			}
			_ = conn.Close()
		}
	}()
	return &pb.Replica{Node: &pb.Replica_Node{Ip: new("127.0.0.1"), Port: new(uint32(l.Addr().(*net.TCPAddr).Port))}}
}

func TestReadsPassOverBadReplicas(t *testing.T) {
	var bad, good atomic.Int32
	block := &pb.LocatedBlock{Replicas: []*pb.Replica{
		startDataNode(t, &bad, func(b []byte) []byte { b[1000] ^= 1; return b }),
		startDataNode(t, &bad, func(b []byte) []byte { return b[:1200] }), // and then silence
		startDataNode(t, &good, slices.Clone),
	}}
	nodes := newDataNodes(remote.Dialer{Timeout: time.Second}, false)
	defer nodes.close()
	for range 3 {
		got := make([]byte, 4800)
		_, err := nodes.read(t.Context(), block, got, 100)
		ht.Must(t, err)
		ht.WantBytes(t, got, blockContent[100:4900])
	}
	if bad.Load() != 2 || good.Load() != 1 {
		t.Errorf("got %d connections to the two bad replicas and %d to the good one, want one each", bad.Load(), good.Load())
	}
}

func TestDamagedAnswersGiveNoWrongBytes(t *testing.T) {
	const offset = 500
	got := make([]byte, 600)
	answer := answerRead(&pb.ReadRequest{Offset: new(int64(offset)), Length: new(int64(len(got)))})
	for i := range answer {
		damaged := slices.Clone(answer)
		damaged[i] ^= 0x81
		own, peer := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, peer) }()
		transfer := newTransfer(own)
		transfer.in.Reset(bytes.NewReader(damaged))
		n, err := transfer.read(&pb.LocatedBlock{}, got, offset)
		if transfer.close(); !bytes.Equal(got[:n], blockContent[offset:][:n]) || n < len(got) && err == nil {
			t.Errorf("damage at %d gave %d bytes and %v", i, n, err)
		}
	}
}
