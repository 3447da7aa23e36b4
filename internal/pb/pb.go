// Package pb holds the protobuf messages of HBase's files. To change one, edit its .proto file
// and run go generate, which needs protoc and protoc-gen-go.
package pb

import (
	"bytes"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/gohfile/go-hfile/internal/wire"
)

// The import path keeps these files apart from a user's own in protobuf's global registry.
//go:generate sh -c "protoc -I ../.. --go_out=../.. --go_opt=paths=source_relative ../../internal/pb/*.proto"

// Magic marks protobuf content in places where older releases of HBase stored something else.
const Magic = "PBUF"

// Append appends m. It panics if a required field is unset, which no input can cause.
func Append(dst []byte, m proto.Message) []byte {
	dst, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend(dst, m)
	if err != nil {
		panic(err)
	}
	return dst
}

// AppendDelimited appends m after its length.
func AppendDelimited(dst []byte, m proto.Message) []byte {
	return Append(protowire.AppendVarint(dst, uint64(proto.Size(m))), m)
}

// UnmarshalDelimited decodes a message after its length, and returns what follows it.
func UnmarshalDelimited(b []byte, m proto.Message) (rest []byte, err error) {
	r := wire.NewReader(b)
	body := r.Delimited()
	if r.Failed() {
		return nil, errors.New("the message is longer than the space for it")
	}
	return r.Rest(), proto.Unmarshal(body, m)
}

// UnmarshalMarked decodes a message that follows Magic and runs to the end of b.
func UnmarshalMarked(b []byte, m proto.Message) error {
	body, ok := bytes.CutPrefix(b, []byte(Magic))
	if !ok {
		return errors.New("it does not start with " + Magic)
	}
	return proto.Unmarshal(body, m)
}
