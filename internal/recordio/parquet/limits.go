package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// parquet-go allocates whatever a size in the footer or in a page's header asks for, and running out of memory
// cannot be recovered from. Neither has a checksum, so their sizes are checked here first.

const maxPageSize, maxPageHeaderSize = 1 << 30, 16 << 20

// decodeThrift returns the number of bytes that it took. It allocates nothing for the fields that v lacks.
func decodeThrift(b []byte, v any) (int, error) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(b)
	err := thrift.NewDecoder(r).Decode(v)
	return r.BytesRead(), err
}

func readPart(source io.ReaderAt, offset, size int64) ([]byte, error) {
	b := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(source, offset, size), b)
	return b, err
}

// checkFooter makes sure that each list has the elements that it claims.
func checkFooter(source io.ReaderAt, offset, size int64) error {
	footer, err := readPart(source, offset, size)
	if err != nil {
		return err
	}
	if _, err := decodeThrift(footer, new(struct{})); err != nil {
		return fmt.Errorf("the footer of the Parquet file is damaged: %w", err)
	}
	return nil
}

// A checkedChunk checks the header of each page as the library's reads pass over it.
type checkedChunk struct {
	*parquet.FileColumnChunk
	source    io.ReaderAt
	next, end int64 // the offsets of the first header that has not been checked, and of the chunk's end
}

func newCheckedChunk(chunk parquet.ColumnChunk, m *format.ColumnMetaData, source io.ReaderAt, size int64) *checkedChunk {
	start := m.DataPageOffset
	if m.DictionaryPageOffset != 0 {
		start = m.DictionaryPageOffset
	}
	return &checkedChunk{chunk.(*parquet.FileColumnChunk), source, start, min(size, start+m.TotalCompressedSize)}
}

func (c *checkedChunk) Pages() parquet.Pages { return c.PagesFrom(c) }

func (c *checkedChunk) ReadAt(b []byte, offset int64) (int, error) {
	n, err := c.source.ReadAt(b, offset)
	for c.next >= offset && c.next < offset+int64(n) {
		if err := c.checkPage(b[c.next-offset : n]); err != nil {
			return 0, fmt.Errorf("the page at offset %d: %w", c.next, err)
		}
	}
	return n, err
}

// checkPage takes at least the first byte of the next header.
func (c *checkedChunk) checkPage(start []byte) error {
	var h format.PageHeader
	n, err := decodeThrift(start, &h)
	for most := min(c.end-c.next, maxPageHeaderSize); err != nil && int64(len(start)) < most; n, err = decodeThrift(start, &h) {
		if start, err = readPart(c.source, c.next, min(most, 16*int64(len(start)+256))); err != nil {
			return err
		}
	}
	end := c.next + int64(n) + int64(h.CompressedPageSize)
	switch {
	case err != nil:
		return fmt.Errorf("its header is damaged: %v", err) //nolint:errorlint // io.EOF would pass for the end of the column
	case h.CompressedPageSize < 0 || end > c.end:
		return errors.New("it runs past the end of its column")
	case h.UncompressedPageSize > maxPageSize:
		return fmt.Errorf("it claims %d bytes; the limit is %d", h.UncompressedPageSize, maxPageSize)
	case int64(max(h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues)) > c.NumValues(),
		h.DictionaryPageHeader.V.NumValues > max(h.UncompressedPageSize, 2): // booleans take less than a byte
		return errors.New("it claims more values than there can be")
	}
	c.next = end
	return nil
}
