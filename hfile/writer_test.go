package hfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

func put(row, qualifier string, timestamp int64) kv.Cell {
	return kv.Cell{Key: kv.Key{Row: []byte(row), Family: []byte("f"), Qualifier: []byte(qualifier), Timestamp: timestamp, Type: kv.Put}}
}

func TestRefusedCells(t *testing.T) {
	const first = "m/f:q/5/Put"
	for _, c := range []struct {
		change func(*kv.Cell)
		says   []string
	}{
		{func(c *kv.Cell) { c.Row = []byte("a") }, []string{"out of order", "a/f:r/5/Put", first}},
		{func(c *kv.Cell) { c.Qualifier = nil }, []string{"out of order", "m/f:/5/Put", first}},
		{func(c *kv.Cell) { c.Qualifier, c.Timestamp = []byte("q"), 6 }, []string{"out of order", "m/f:q/6/Put", first}},
		{func(c *kv.Cell) { c.Qualifier, c.Type = []byte("q"), kv.Delete }, []string{"out of order", "m/f:q/5/Delete", first}},
		{func(c *kv.Cell) { c.Qualifier, c.SequenceID = []byte("q"), 9 }, []string{"out of order", "sequence id 9", first}},
		{func(c *kv.Cell) { c.Family = []byte("g") }, []string{"second family", "m/g:r/5/Put", first}},
		{func(c *kv.Cell) { c.Row, c.Family = []byte("z"), nil }, []string{"second family", first}},
		{func(c *kv.Cell) { c.Row = bytes.Repeat([]byte("z"), 32768) }, []string{"row of 32768", "limit is 32767"}},
		{func(c *kv.Cell) { c.Family = make([]byte, 128) }, []string{"family of 128", "limit is 127"}},
		{func(c *kv.Cell) { c.Tags = make([]byte, 32768) }, []string{"32768 bytes of tags", "limit is 32767"}},
		{func(c *kv.Cell) { c.Tags = kv.Tags{0, 9, 1} }, []string{"malformed tags"}},
		{func(c *kv.Cell) { c.Tags = kv.Tags{0, 1, 1} }, []string{"without the Tags option"}},
		{func(c *kv.Cell) { c.Type = kv.Maximum }, []string{"neither a Put"}},
		{func(c *kv.Cell) { c.SequenceID = -1 }, []string{"negative sequence id"}},
		{func(c *kv.Cell) { c.Value = make([]byte, hfile.MaxCellSize) }, []string{"limit is 134217728"}},
	} {
		var file bytes.Buffer
		w, err := hfile.NewWriter(&file, hfile.WriterOptions{})
		good, bad, later := put("m", "q", 5), put("m", "r", 5), put("m", "s", 5)
		ht.Must(t, errors.Join(err, w.Append(&good)))
		c.change(&bad)
		for _, err := range []error{w.Append(&bad), w.Append(&later), w.Close()} {
			ht.WantError(t, err, c.says...)
		}
		if file.Len() > 0 {
			t.Errorf("%q: the file was completed", c.says)
		}
	}
}

func TestRefusedOptions(t *testing.T) {
	for says, o := range map[string]hfile.WriterOptions{
		"LZO can be read but not written":   {Compression: block.LZO},
		"BZIP2 can be read but not written": {Compression: block.Bzip2},
		"BROTLI is not built in":            {Compression: block.Brotli},
		"unknown encoding":                  {Encoding: 9},
		"unknown checksum":                  {Checksum: 9},
		"block size":                        {BlockSize: hfile.MaxBlockSize + 1},
		"prefix length":                     {Bloom: bloom.Options{Type: bloom.RowPrefix}},
		"error rate":                        {Bloom: bloom.Options{ErrorRate: 1}},
		"root ordering":                     {Order: kv.RootOrder},
		"misses cells":                      {Order: kv.MetaOrder, Encoding: block.Prefix},
		"16, 24 or 32":                      {MasterKey: []byte{}},
		"dictionary is not valid":           {Compression: block.Zstd, Codec: block.CodecOptions{ZstdDictionary: []byte("text")}},
		"computed by the writer":            {Info: hfile.FileInfo{hfile.InfoTimeRange: nil}},
		"must cover":                        {BytesPerChecksum: 32},
	} {
		_, err := hfile.NewWriter(io.Discard, o)
		ht.WantError(t, err, says)
	}
}

func TestFileSequenceIDCoversItsCells(t *testing.T) {
	cell := put("r", "q", 1)
	cell.SequenceID = 40
	if id, _ := ht.Open(t, ht.Write(t, []kv.Cell{cell}, hfile.WriterOptions{}), hfile.ReaderOptions{}).Info().Int(hfile.InfoSequenceID); id != 40 {
		t.Errorf("got the sequence id %d, want the cell's", id)
	}
	w, err := hfile.NewWriter(io.Discard, hfile.WriterOptions{SequenceID: 39})
	ht.Must(t, errors.Join(err, w.Append(&cell)))
	ht.WantError(t, w.Close(), "39", "40")
}

func TestEncryptionShowsNoCellAndNoKey(t *testing.T) {
	o := hfile.WriterOptions{MasterKey: []byte("sixteen byte key")}
	file := ht.Write(t, []kv.Cell{put("secret row", "secret column", 1)}, o)
	if text := fmt.Sprintf("%s %v %+v %#v", file, o, o, o); strings.Contains(text, "secret") || strings.Contains(text, "sixteen") ||
		strings.Contains(text, "115 105 120") || strings.Contains(text, "0x73, 0x69") {
		t.Errorf("found a secret in %q", text)
	}
}

func TestWriterStreams(t *testing.T) {
	liveBytes := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	before := liveBytes()
	w, err := hfile.NewWriter(io.Discard, hfile.WriterOptions{})
	ht.Must(t, err)
	cell := put("", "q", 1)
	cell.Value = make([]byte, 1000)
	for i := range 400_000 {
		cell.Row = fmt.Appendf(cell.Row[:0], "%09d", i)
		ht.Must(t, w.Append(&cell))
	}
	if held := liveBytes() - before; held > 16<<20 {
		t.Errorf("after 400 MB the writer holds %d bytes", held)
	}
	ht.Must(t, w.Close())
}
