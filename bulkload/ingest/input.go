package ingest

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gohfile/go-hfile/internal/decompress"
	"github.com/gohfile/go-hfile/internal/exportstate"
	"github.com/gohfile/go-hfile/internal/recordio/arrow"
	"github.com/gohfile/go-hfile/internal/recordio/parquet"
	"github.com/gohfile/go-hfile/kv"
)

// A Format is a kind of input.
type Format uint8

// The formats. Unless Options.Format is set, the last three are also recognised in an input that is said to be Delimited.
const (
	Delimited Format = iota // CSV or TSV
	JSONL
	Arrow // an IPC stream or file
	Parquet
	CellsText // as package celltext writes it
)

func (f Format) isColumnar() bool { return f == Arrow || f == Parquet }

// FormatNames are the values of Options.Format.
var FormatNames = []string{"tsv", "csv", "cells", "jsonl", "arrow", "parquet"}

// An Input is one file or stream. Unless it is Parquet, it may be compressed with gzip, zstd, bzip2, or Hadoop's
// Snappy, LZ4 or deflate codec. Those of Hadoop are known by the extension of Name.
type Input struct {
	Name string // for messages
	Size int64  // or 0 if it is not known
	// Format and Dialect are by default those of FormatOf(Name).
	Format  Format
	Dialect Dialect
	// Open must return an io.ReaderAt for Parquet, which also needs the Size.
	Open func() (io.ReadCloser, error)

	// The other fields are set by Files.
	listing    *listing
	partitions []partition
	export     *exportstate.State // if the input is a part of an export
}

// FormatOf returns what the extension of a name stands for, past that of a compressor. An unknown one is TSV.
func FormatOf(name string) (Format, Dialect) {
	switch path.Ext(decompress.TrimExtension(name)) {
	case ".csv":
		return Delimited, Dialect{Separator: ',', Quoted: true}
	case ".cells":
		return CellsText, tabSeparated
	case ".jsonl", ".ndjson", ".json":
		return JSONL, wholeLines
	case ".arrow", ".arrows", ".feather":
		return Arrow, wholeLines
	case ".parquet", ".parq", ".pq":
		return Parquet, wholeLines
	}
	return Delimited, tabSeparated
}

var tabSeparated = Dialect{Separator: '\t'}

// resolveInput returns in with the format, dialect and partition fields that the options give it.
func (o *Options) resolveInput(in Input) Input {
	switch {
	case o.Format != "":
		in.Format, in.Dialect = FormatOf("." + o.Format)
	case o.ImportTsv && (in.listing != nil || in.Dialect == Dialect{}): // that tool pays no heed to extensions
		in.Format, in.Dialect = Delimited, tabSeparated
	case in.Format == Delimited && in.Dialect == Dialect{}:
		in.Format, in.Dialect = FormatOf(in.Name)
	}
	switch {
	case in.Format == JSONL:
		in.Dialect = wholeLines
	case in.Format == CellsText:
		in.Dialect = tabSeparated
	case in.Format == Delimited && o.Separator != nil:
		in.Dialect.Separator = o.Separator[0]
		in.Dialect.Quoted = in.Dialect.Quoted || o.Format == "" && !o.ImportTsv && bytes.ContainsAny(o.Separator, ",;")
	}
	in.partitions = o.selectPartitions(in.partitions)
	return in
}

// signatureLength is how much of an input's content detectFormat needs.
const signatureLength = 512

// An otherFormat is a binary format that would otherwise be taken for text.
type otherFormat struct {
	name       string
	magics     []string
	extensions []string
}

var otherFormats = []otherFormat{
	{"ORC", []string{"ORC"}, []string{".orc"}},
	{"Avro", []string{"Obj\x01"}, []string{".avro"}},
	{"a sequence file", []string{"SEQ\x04", "SEQ\x05", "SEQ\x06"}, nil},
	{"an RCFile", []string{"RCF\x01"}, nil},
	{"an HFile", []string{"DATABLK*", "DATABLKE"}, []string{".hfile"}},
	{"an HBase write-ahead log", []string{"PWAL"}, nil},
	{"encrypted Parquet", []string{"PARE"}, nil},
	{"an SQLite database", []string{"SQLite format 3\x00"}, nil},
	{"a ZIP archive or a workbook", []string{"PK\x03\x04"}, []string{".zip", ".xlsx"}},
	{"a workbook", []string{"\xD0\xCF\x11\xE0"}, nil},
	{"a 7-Zip archive", []string{"7z\xBC\xAF\x27\x1C"}, nil},
	{"a tar archive", nil, []string{".tar", ".tgz"}},
	{"compressed with xz", []string{"\xFD7zXZ\x00"}, nil},
	{"compressed with LZO", []string{"\x89LZO\x00"}, []string{".lzo", ".lzo_deflate"}},
	{"compressed with Brotli", nil, []string{".br"}},
}

// detectFormat returns the format that the start of an input's content shows, or Delimited. For a format that
// cannot be read, it returns a description.
func detectFormat(name string, start []byte) (_ Format, unsupported string) {
	switch {
	case parquet.HasMagic(start):
		return Parquet, ""
	case arrow.HasMagic(start):
		return Arrow, ""
	}
	// Text may start with a word such as "ORCHID". Hive separates fields with the bytes 1 to 3.
	isBinary := slices.ContainsFunc(start, func(c byte) bool { return c == 0 || c > 3 && c < '\t' || c > '\r' && c < ' ' })
	for _, f := range otherFormats {
		hasMagic := slices.ContainsFunc(f.magics, func(magic string) bool {
			return bytes.HasPrefix(start, []byte(magic)) && (isBinary || !kv.IsPlain([]byte(magic)))
		})
		if hasMagic || slices.Contains(f.extensions, path.Ext(decompress.TrimExtension(name))) {
			return Delimited, f.name
		}
	}
	return Delimited, ""
}

func newUnsupportedFormatError(description string) error {
	return fmt.Errorf("the file is %s; the formats are %s, and the codecs gzip, zstd, bzip2, Snappy, LZ4 and deflate",
		description, strings.Join(FormatNames, ", "))
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(b []byte) (int, error) {
	n, err := r.Reader.Read(b)
	r.count.Add(int64(n))
	return n, err
}
