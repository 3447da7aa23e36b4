package arrow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// arrow-go allocates whatever a count in its input asks for, and running out of memory cannot be recovered
// from. So counts are checked here first.

const maxMetadataSize, maxNesting = 64 << 20, 100

// A boundedAllocator panics, for a record.Guard, once the buffers of one message add up to more than the limit.
type boundedAllocator struct {
	memory.GoAllocator
	room atomic.Int64
}

func (a *boundedAllocator) Allocate(size int) []byte {
	if size > MaxBatchSize || a.room.Add(-int64(size)) < 0 {
		panic(fmt.Sprintf("the buffers of a batch exceed the limit of %d bytes", MaxBatchSize))
	}
	return a.GoAllocator.Allocate(size)
}

func (a *boundedAllocator) Reallocate(size int, old []byte) []byte {
	b := a.Allocate(size)
	copy(b, old)
	return b
}

// A checkedStream passes on each message once its counts have been checked. It needs a Guard.
type checkedStream struct {
	source io.Reader
	head   bytes.Buffer
	body   io.LimitedReader
	memory boundedAllocator
}

func (s *checkedStream) Read(p []byte) (int, error) {
	if s.head.Len() == 0 && s.body.N > 0 {
		return s.body.Read(p)
	}
	if s.head.Len() == 0 {
		if err := s.nextMessage(); err != nil {
			s.head.Reset()
			return 0, err
		}
	}
	return s.head.Read(p)
}

// The numbers of fields in Arrow's Message.fbs and Schema.fbs.
const (
	messageKind, messageHeader, messageBodySize, messageMetadata = 1, 2, 3, 4
	schemaMessage, dictionaryMessage                             = 1, 2
	schemaFields, schemaMetadata, fieldChildren, fieldMetadata   = 1, 2, 5, 6
	dictionaryBatch, batchViewBuffers                            = 1, 4
)

func (s *checkedStream) nextMessage() error {
	var prefix [2]uint32
	if err := binary.Read(io.TeeReader(s.source, &s.head), binary.LittleEndian, &prefix); err != nil {
		return err
	}
	if prefix[0] != 0xFFFFFFFF {
		return errors.New("a message does not start as in Arrow 0.15 and later")
	}
	if prefix[1] > maxMetadataSize {
		return fmt.Errorf("a message claims %d bytes of metadata; the limit is %d", prefix[1], maxMetadataSize)
	}
	if _, err := io.CopyN(&s.head, s.source, int64(prefix[1])); err != nil || prefix[1] == 0 {
		return err
	}
	meta := s.head.Bytes()[8:]
	w, message := countWalk{budget: len(meta) / 4}, flatbuffers.Table{Bytes: meta, Pos: flatbuffers.GetUOffsetT(meta)}
	if at := slot(&message, messageBodySize); at != 0 {
		s.body = io.LimitedReader{R: s.source, N: message.GetInt64(message.Pos + at)}
	}
	w.count(&message, messageMetadata)
	switch header := child(&message, messageHeader); message.GetByte(message.Pos + slot(&message, messageKind)) {
	case schemaMessage:
		w.visit(header, schemaFields, schemaMetadata, 0)
	case dictionaryMessage:
		w.batch(child(header, dictionaryBatch))
	default:
		w.batch(header)
	}
	if w.budget < 0 {
		return fmt.Errorf("a message is damaged, or its schema is nested more than %d deep", maxNesting)
	}
	s.memory.room.Store(MaxBatchSize + min(s.body.N, MaxBatchSize)) // a compressed body, and what it unpacks to
	return s.proveBody()
}

// proveBody reads the start of a large body, so that a damaged size is not allocated for a short stream.
func (s *checkedStream) proveBody() error {
	const trusted, part = 16 << 20, 16
	if s.body.N <= trusted || s.body.N > MaxBatchSize {
		return nil
	}
	_, err := io.CopyN(&s.head, &s.body, s.body.N/part)
	return err
}

func child(t *flatbuffers.Table, number int) *flatbuffers.Table {
	return &flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Pos + slot(t, number))}
}

func slot(t *flatbuffers.Table, number int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*number)))
}

// A countWalk counts fields, metadata entries and buffers, each of which takes at least four bytes.
type countWalk struct{ budget int }

func (w *countWalk) count(t *flatbuffers.Table, number int) (at flatbuffers.UOffsetT, n int) {
	if at = slot(t, number); at != 0 {
		if n = t.VectorLen(at); n < 0 || n > w.budget {
			w.budget, n = -1, 0
		}
		w.budget -= n
	}
	return at, n
}

func (w *countWalk) batch(t *flatbuffers.Table) {
	at, n := w.count(t, batchViewBuffers)
	for i := 0; i < n && w.budget >= 0; i++ {
		w.budget -= int(min(t.GetUint64(t.Vector(at)+flatbuffers.UOffsetT(8*i)), maxMetadataSize))
	}
}

func (w *countWalk) visit(t *flatbuffers.Table, children, metadata, depth int) {
	if w.count(t, metadata); depth > maxNesting {
		w.budget = -1
	}
	at, n := w.count(t, children)
	for i := 0; i < n && w.budget >= 0; i++ {
		field := flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Vector(at) + flatbuffers.UOffsetT(4*i))}
		w.visit(&field, fieldChildren, fieldMetadata, depth+1)
	}
}
