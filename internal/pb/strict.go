package pb

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// UnmarshalStrict decodes a message that a user supplied. One of its fields with the wrong wire type, which
// protobuf passes over, is an error: it is the sign of another kind of message.
func UnmarshalStrict(b []byte, m proto.Message) error {
	if err := proto.Unmarshal(b, m); err != nil {
		return err
	}
	fields := m.ProtoReflect().Descriptor().Fields()
	for rest := m.ProtoReflect().GetUnknown(); len(rest) > 0; {
		number, _, length := protowire.ConsumeField(rest)
		if length < 0 {
			return protowire.ParseError(length)
		}
		if fields.ByNumber(number) != nil {
			return fmt.Errorf("field %d has the wrong type", number)
		}
		rest = rest[length:]
	}
	return nil
}
