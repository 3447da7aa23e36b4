package servers

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"time"
)

// An hdfsProxy stands before a NameNode and its one DataNode, and knows their protocols without SASL.
type hdfsProxy struct {
	*Proxy
	realPort, ownPort []byte // of the DataNode, as they are in the NameNode's answers
}

// portField returns a DatanodeID's port, with the tag of the field after it.
func portField(port int) []byte {
	return append(binary.AppendUvarint([]byte{4 << 3}, uint64(port)), 5<<3)
}

// A link is one client's connection, and the proxy's own to the server.
type link struct {
	client, server net.Conn
	fromClient     *bufio.Reader
	fate           atomic.Int64 // of the latest request
}

// relay runs up and down for each connection, until either returns.
func relay(ctx context.Context, l net.Listener, port int, up, down func(*link)) {
	context.AfterFunc(ctx, func() { _ = l.Close() })
	for {
		client, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			server, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
			if err != nil {
				return
			}
			defer server.Close()
			k, ended := &link{client: client, server: server, fromClient: bufio.NewReader(client)}, make(chan bool, 2)
			go func() { up(k); ended <- true }()
			go func() { down(k); ended <- true }()
			<-ended
		}()
	}
}

// pass delays a request, and reports whether it may go on.
func (p *hdfsProxy) pass(k *link) bool {
	faults, fate := p.admit()
	time.Sleep(faults.Latency)
	k.fate.Store(int64(fate))
	return fate != refuse && fate != cutRequest
}

func readFrame(r io.Reader) ([]byte, error) {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, err
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	_, err := io.ReadFull(r, frame[4:])
	return frame, err
}

func (p *hdfsProxy) toNameNode(k *link) {
	const greeting = 7
	_, err := io.CopyN(k.server, k.fromClient, greeting)
	for isContext := true; err == nil; isContext = false {
		var frame []byte
		if frame, err = readFrame(k.fromClient); err != nil || !isContext && !bytes.Contains(frame, []byte("renewLease")) && !p.pass(k) {
			return
		}
		_, err = k.server.Write(frame)
	}
}

func (p *hdfsProxy) fromNameNode(k *link) {
	for {
		frame, err := readFrame(k.server)
		fate := fault(k.fate.Load())
		if err != nil || fate == loseAnswer {
			return
		}
		if frame = bytes.ReplaceAll(frame, p.realPort, p.ownPort); fate == shortenAnswer {
			frame = frame[:len(frame)/2]
		}
		if _, err := p.counting(k.client).Write(frame); err != nil || fate == shortenAnswer {
			return
		}
	}
}

func copyDelimited(k *link, prefix []byte) error {
	length, err := binary.ReadUvarint(k.fromClient)
	if err != nil {
		return err
	}
	message := bytes.NewBuffer(binary.AppendUvarint(prefix, length))
	if _, err := io.CopyN(message, k.fromClient, int64(length)); err != nil {
		return err
	}
	_, err = message.WriteTo(k.server)
	return err
}

func (p *hdfsProxy) toDataNode(k *link) {
	const readBlock = 81
	for {
		operation := make([]byte, 3)
		if _, err := io.ReadFull(k.fromClient, operation); err != nil || !p.pass(k) || copyDelimited(k, operation) != nil {
			return
		}
		if operation[2] != readBlock {
			_, _ = io.Copy(k.server, k.fromClient)
			return
		}
		if copyDelimited(k, nil) != nil { // the status with which a read ends
			return
		}
	}
}

func (p *hdfsProxy) fromDataNode(k *link) {
	out, buf := p.counting(k.client), make([]byte, 256<<10)
	for {
		n, err := k.server.Read(buf)
		fate := fault(k.fate.Load())
		if err != nil || fate == loseAnswer {
			return
		}
		last := fate == shortenAnswer && rand.N(3) == 0
		if last {
			n /= 2
		}
		if _, err := out.Write(buf[:n]); err != nil || last {
			return
		}
	}
}
