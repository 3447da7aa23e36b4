package parquet

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func TestLogicalTypeOnAnotherPhysicalTypeIsUnreadable(t *testing.T) {
	var file bytes.Buffer
	ht.Must(t, parquet.Write(&file, []struct{ Value [12]byte }{{}}))
	opened, err := parquet.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
	ht.Must(t, err)
	for _, logical := range []format.LogicalTypeValue{
		&format.TimestampType{Unit: parquet.Nanosecond.TimeUnit()}, &format.DateType{}, &format.IntType{BitWidth: 64}, &format.Float16Type{},
	} {
		metadata := opened.Metadata()
		metadata.Schema[1].LogicalType.Value = logical
		footer, err := thrift.Marshal(new(thrift.CompactProtocol), metadata)
		ht.Must(t, err)
		content := append(bytes.Clone(file.Bytes()), footer...)
		content = append(binary.LittleEndian.AppendUint32(content, uint32(len(footer))), magic...)
		r, err := NewReader(bytes.NewReader(content), int64(len(content)))
		ht.Must(t, err)
		if reason := r.Fields()[0].Unreadable; !strings.Contains(reason, "on the physical type FIXED_LEN_BYTE_ARRAY") {
			t.Errorf("%v: got the reason %q", logical, reason)
		}
	}
}
