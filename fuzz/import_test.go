package fuzz

import (
	"bytes"
	"compress/zlib"
	stdcsv "encoding/csv"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/ingest"
	"github.com/gohfile/go-hfile/bulkload/splits"
	"github.com/gohfile/go-hfile/internal/recordio/csv"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/storage"
)

// FuzzCSV holds any size of chunks against one chunk, and that against Go's reader where it agrees to read.
func FuzzCSV(f *testing.F) {
	f.Add([]byte("a,\"b\"\"\n\",\r\n\"c\"d,e\"\r\"open"), uint8(5))
	f.Add([]byte("a,\"b\"\"\n\",\n\n\"\",d"), uint8(1))
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		dialect := csv.Dialect{Separator: ',', Quoted: true}
		read := func(size int) (records []string) {
			var s csv.Scanner
			chunks := csv.NewChunker(bytes.NewReader(text), dialect, size)
			for chunk, err := chunks.Next(nil); err == nil; chunk, err = chunks.Next(chunk) {
				s.Reset(dialect, chunk)
				for r := s.Next(); r != nil; r = s.Next() {
					if string(r.Text) != "\n" {
						records = append(records, fmt.Sprintf("%q %v", r.Fields, r.Err))
					}
				}
			}
			return records
		}
		whole := read(len(text) + 1)
		if got := read(int(size)); !slices.Equal(got, whole) {
			t.Fatalf("got %q, but %q in one chunk", got, whole)
		}
		standard := stdcsv.NewReader(bytes.NewReader(text))
		standard.FieldsPerRecord = -1
		records, err := standard.ReadAll()
		if err != nil || len(text) == 0 || len(text) > csv.MaxFields || text[0] >= 0x80 || bytes.Contains(text, []byte("\r")) {
			return
		}
		if !slices.EqualFunc(whole, records, func(got string, want []string) bool { return got == fmt.Sprintf("%q <nil>", want) }) {
			t.Fatalf("got %q, want %q", whole, records)
		}
	})
}

func FuzzSplits(f *testing.F) {
	f.Add([]byte("a\r\n\\xFF\n"))
	for _, name := range []string{"awkward", "compression-block", "compression-none"} {
		f.Add(ht.ReadFile(f, "../testdata/import/_partitions/"+name+".seq"))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		rows, err := splits.Read(bytes.NewReader(file), "file")
		if err != nil {
			return
		}
		for _, write := range []func(io.Writer, [][]byte) error{splits.WriteText, splits.WritePartitionFile} {
			var written bytes.Buffer
			ht.Must(t, write(&written, rows))
			if again, err := splits.Read(&written, "written"); err != nil || !slices.EqualFunc(again, rows, bytes.Equal) {
				t.Fatalf("got %q and %v, want %q", again, err, rows)
			}
		}
	})
}

// FuzzPartitionBlock compresses the keys after their mutation, so that zlib's checksum is right.
func FuzzPartitionBlock(f *testing.F) {
	const syncLen = 16
	var empty bytes.Buffer
	ht.Must(f, splits.WritePartitionFile(&empty, nil))
	header := bytes.Replace(empty.Bytes(), []byte("Writable\x01\x00"), []byte("Writable\x01\x01"), 1) // compressed in blocks
	read := func(count int64, keys []byte) ([][]byte, error) {
		var packed bytes.Buffer
		z, _ := zlib.NewWriterLevel(&packed, zlib.NoCompression)
		_, _ = z.Write(keys)
		_ = z.Close()
		file := wire.AppendVLong(slices.Concat(header, wire.Int32(-1), header[len(header)-syncLen:]), count)
		return splits.Read(bytes.NewReader(append(wire.AppendVBytes(append(file, 0), packed.Bytes()), 0, 0)), "file")
	}
	seed := []byte("\x00\x00\x00\x01a\x00\x00\x00\x02bc")
	_, err := read(2, seed)
	ht.Must(f, err)
	f.Add(int64(2), seed)
	f.Fuzz(func(t *testing.T, count int64, keys []byte) {
		if rows, err := read(count, keys); err == nil && int64(len(rows)) != count {
			t.Fatalf("got %d rows from a block of %d", len(rows), count)
		}
	})
}

// FuzzImport requires that whatever the parser lets through can be written.
func FuzzImport(f *testing.F) {
	f.Add([]byte("id,part,at,ttl,f:a,g:\nk,1,5,,x,y\nk,1,2024-01-31T12:00:00Z,9,\"x\n\"\n"), "")
	f.Add([]byte("k,5,12345678,v\n\n"), "HBASE_ROW_KEY,HBASE_TS_KEY,HBASE_CELL_TTL,f:a")
	f.Fuzz(func(t *testing.T, text []byte, spec string) {
		o := ingest.Options{KeySeparator: []byte("|"), AllowShort: true, BadLine: func(*ingest.LineError) error { return nil }}
		var err error
		if o.Fields, err = ingest.ParseFields(spec); err != nil {
			o.Fields, o.Names = nil, ingest.Names{RowKey: []string{"part", "id"}, Timestamp: "at", TTL: "ttl"}
		}
		o.ImportTsv = err == nil && len(text)%2 == 0
		job := bulkload.Start(t.Context(), storage.Discard, bulkload.Options{Memory: 1 << 20})
		defer job.Abort()
		table, err := job.AddTable(bulkload.TableOptions{Regions: 2})
		ht.Must(t, err)
		input := ingest.Input{Dialect: ingest.Dialect{Separator: ',', Quoted: true}, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }}
		if _, err := ingest.Import(t.Context(), table, []ingest.Input{input}, o); err == nil {
			_, err = job.Commit()
			ht.Must(t, err)
		}
	})
}
