package arrow_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/arrow"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func countRecords(stream []byte) (records int, err error) {
	r, err := arrow.NewReader(bytes.NewReader(stream))
	for b := new(record.Batch); err == nil; records += b.Len {
		var readable []int
		for i, f := range r.Fields() {
			if f.Unreadable == "" {
				readable = append(readable, i)
			}
		}
		if err = r.Read(b, readable); errors.Is(err, io.EOF) {
			return records, nil
		}
	}
	return records, err
}

// Arrow has no checksums, so a changed byte can go unnoticed. But a huge count must not end the process.
func TestHugeCountsAreRefused(t *testing.T) {
	fields := []record.Field{{Name: "a", Type: record.Type{Kind: record.Text}}, {Name: "b", Type: record.Type{Kind: record.Int, Bits: 64}}}
	var file bytes.Buffer
	w, err := arrow.NewWriter(&file, fields)
	ht.Must(t, err)
	var b record.Batch
	b.Reset(fields)
	b.Len = 1
	b.Vectors[0].AppendBytes([]byte("x"))
	b.Vectors[1].AppendInt(7)
	section := w.NewSection()
	ht.Must(t, errors.Join(section.Add(&b), section.Commit(), w.Close()))
	if records, err := countRecords(file.Bytes()); records != 1 || err != nil {
		t.Fatalf("got %d records and %v", records, err)
	}
	for i := range file.Len() {
		damaged := bytes.Clone(file.Bytes())
		damaged[i] = 0x7F
		if records, err := countRecords(damaged); err == nil && records != 1 {
			t.Errorf("byte %d: got %d records and no error", i, records)
		}
	}
}
