package hfiletest

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// ReadFile returns the content of a file, decompressed if its name ends in .gz.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	if strings.HasSuffix(path, ".gz") {
		r, err := gzip.NewReader(bytes.NewReader(content))
		Must(t, err)
		content, err = io.ReadAll(r)
		Must(t, err)
	}
	return content
}

// ReadTable returns the lines of a tab-separated file, each by the names in its first line.
func ReadTable(t testing.TB, path string) (records []map[string]string) {
	t.Helper()
	lines := strings.Split(strings.TrimSuffix(string(ReadFile(t, path)), "\n"), "\n")
	names := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		record := map[string]string{}
		for i, field := range strings.Split(line, "\t") {
			record[names[i]] = field
		}
		records = append(records, record)
	}
	if len(records) == 0 {
		t.Fatalf("%s has no records", path)
	}
	return records
}

// ParseCells parses cells text.
func ParseCells(t testing.TB, text []byte) (cells []kv.Cell) {
	t.Helper()
	for in := celltext.NewReader(bytes.NewReader(text), "cells"); ; {
		c, err := in.Read()
		if errors.Is(err, io.EOF) {
			return cells
		}
		Must(t, err)
		cells = append(cells, c.Clone())
	}
}

// FormatCells returns cells text of eight fields.
func FormatCells(cells []kv.Cell) (text []byte) {
	f := celltext.Formatter{Meta: true}
	for i := range cells {
		text = f.Append(text, &cells[i])
	}
	return text
}

// A MatrixFile is a file that interop/src/Matrix.java had HBase write, and its line of index.tsv.
type MatrixFile struct {
	Dir    string
	Fields map[string]string
}

// Matrix lists the files in a folder that Matrix.java wrote.
func Matrix(t testing.TB, dir string) (files []MatrixFile) {
	t.Helper()
	for _, fields := range ReadTable(t, filepath.Join(dir, "index.tsv")) {
		files = append(files, MatrixFile{dir, fields})
	}
	return files
}

// Name returns the file's name.
func (m MatrixFile) Name() string { return m.Fields["file"] }

// Path returns the file's path.
func (m MatrixFile) Path() string { return filepath.Join(m.Dir, m.Name()) }

// Expected returns HBase's dump of the file.
func (m MatrixFile) Expected(t testing.TB) []byte {
	return ReadFile(t, filepath.Join(m.Dir, m.Fields["expected"]))
}

// ReaderOptions returns what it takes to open the file.
func (m MatrixFile) ReaderOptions(t testing.TB) (o hfile.ReaderOptions) {
	if m.Fields["key"] != "-" {
		o.MasterKey = MasterKey
	}
	if name := m.Fields["dictionary"]; name != "-" {
		o.Codec.ZstdDictionary = ReadFile(t, filepath.Join(m.Dir, name))
	}
	return o
}

func parsed[T any](t testing.TB, text string, parse func(string) (T, error)) (value T) {
	t.Helper()
	if text != "-" {
		var err error
		value, err = parse(text)
		Must(t, err)
	}
	return value
}

// WriterOptions returns the settings that HBase wrote the file with.
func (m MatrixFile) WriterOptions(t testing.TB) hfile.WriterOptions {
	f, access := m.Fields, m.ReaderOptions(t)
	number := func(name string) int { return parsed(t, f[name], strconv.Atoi) }
	fraction := func(name string) float32 {
		return float32(parsed(t, f[name], func(s string) (float64, error) { return strconv.ParseFloat(s, 32) }))
	}
	o := hfile.WriterOptions{
		Compression: parsed(t, f["codec"], block.ParseCompression), Encoding: parsed(t, f["encoding"], block.ParseEncoding),
		Codec:     block.CodecOptions{ZstdFramed: f["zstd"] == "framed", ZstdDictionary: access.Codec.ZstdDictionary},
		MasterKey: access.MasterKey, KeyHash: strings.TrimPrefix(f["key_hash"], "-"),
		Tags: f["tags"] != "no", CompressTags: f["tags"] == "compressed", OmitSequenceIDs: f["sequence_ids"] == "no",
		BlockSize: number("block_size"), EncodedBlockRatio: fraction("encoded_ratio"),
		IndexBlockSize: number("index_block_size"), IndexMinEntries: number("index_min_entries"),
		Checksum: parsed(t, f["checksum"], block.ParseChecksum), BytesPerChecksum: number("bytes_per_checksum"),
		Bloom: bloom.Options{
			Type: parsed(t, f["bloom"], bloom.ParseType), Hash: parsed(t, f["bloom_hash"], bloom.ParseHash),
			PrefixLen: number("bloom_prefix"), ChunkSize: number("bloom_block_size"), ErrorRate: fraction("bloom_error_rate"),
		},
		SequenceID: parsed(t, f["max_seq_id"], func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) }),
		CreateTime: CreateTime, MajorCompacted: f["origin"] == "major" || f["origin"] == "bulkload",
	}
	if f["comparator"] == "meta" {
		o.Order = kv.MetaOrder
	}
	switch f["origin"] {
	case "bulkload":
		o.Origin = hfile.BulkLoad
		o.Info = hfile.FileInfo{hfile.InfoBulkLoadTime: wire.Int64(CreateTime.UnixMilli()), hfile.InfoBulkLoadTask: []byte("matrix")}
	case "bare":
		o.Origin = hfile.Bare
		o.MetaBlocks = map[string][]byte{"first": []byte("\x0Bfirst block"), "second": []byte("\x0Csecond block")}
	}
	return o
}

// Writable reports whether this project can write a file with these settings.
func (m MatrixFile) Writable() bool {
	return m.Fields["codec"] != "LZO" && m.Fields["codec"] != "BZIP2"
}

// CheckRead holds every way of reading the file against HBase's dump.
func (m MatrixFile) CheckRead(t *testing.T) {
	text, want := m.Expected(t), m.WriterOptions(t)
	cells := ParseCells(t, text)
	// So the parsed cells are HBase's too, whatever the parser does.
	if !bytes.Equal(FormatCells(cells), text) {
		t.Fatal("parsing and printing changes the expected cells")
	}
	o := m.ReaderOptions(t)
	caches := []*hfile.Cache{hfile.NewCache(64 << 20), nil}
	if !m.Writable() { // those codecs are too slow to unpack a block for every seek
		caches = caches[:1]
	}
	for seed, cache := range caches {
		o.Cache = cache
		r, err := hfile.Open(m.Path(), o)
		Must(t, err)
		CheckReader(t, r, cells, Random(seed))
		m.checkMetadata(t, r, want)
		Must(t, r.Close())
	}
}

func (m MatrixFile) checkMetadata(t *testing.T, r *hfile.Reader, want hfile.WriterOptions) {
	if got := strconv.Itoa(r.Trailer().IndexLevels); got != m.Fields["index_levels"] {
		t.Errorf("got %s index levels, want %s", got, m.Fields["index_levels"])
	}
	mid, _, err := r.MidKey()
	Must(t, err)
	if row := m.Fields["mid_row"]; row != "-" && row != hex.EncodeToString(mid.Row) {
		t.Errorf("got the mid row %x, want %s", mid.Row, row)
	}
	for name, content := range want.MetaBlocks {
		if got, err := r.MetaBlock(name); err != nil || !bytes.Equal(got, content) {
			t.Errorf("meta block %s: got %q, %v, want %q", name, got, err, content)
		}
	}
}

// CheckWrite writes the file's cells with its settings, and returns the result. That must be HBase's
// bytes if they can be repeated at all, and must otherwise have HBase's cells, blocks and file info.
func (m MatrixFile) CheckWrite(t *testing.T) []byte {
	cells, o := ParseCells(t, m.Expected(t)), m.WriterOptions(t)
	ours, theirs := Write(t, cells, o), ReadFile(t, m.Path())
	if o.Compression == block.NoCompression && o.MasterKey == nil {
		WantBytes(t, ours, theirs)
		return ours
	}
	r, reference := Open(t, ours, m.ReaderOptions(t)), Open(t, theirs, m.ReaderOptions(t))
	got, err := Read(r)
	Must(t, err)
	WantCells(t, got, cells)
	if a, b := r.Trailer(), reference.Trailer(); a.UncompressedSize != b.UncompressedSize || a.DataIndexSize != b.DataIndexSize {
		t.Errorf("got the trailer %+v, want the uncompressed sizes of %+v", a, b)
	}
	for key, want := range reference.Info() {
		if !bytes.Equal(r.Info()[key], want) {
			t.Errorf("%s is %x, want %x", key, r.Info()[key], want)
		}
	}
	return ours
}

// WantBytes requires two files to be the same.
func WantBytes(t testing.TB, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, want) {
		i := kv.SharedPrefix(got, want)
		t.Fatalf("got %d bytes, want %d; from offset %d they are %.60q, want %.60q", len(got), len(want), i, got[i:], want[i:])
	}
}
