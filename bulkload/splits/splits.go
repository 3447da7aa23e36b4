// Package splits reads, writes and computes the boundaries between a table's regions: the start
// rows of all regions but the first, in rising order.
package splits

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gohfile/go-hfile/internal/lines"
	"github.com/gohfile/go-hfile/kv"
)

// MaxRegions is the most regions that a table may have here.
const MaxRegions = 1 << 20

var errTooMany = fmt.Errorf("there are more than the limit of %d regions", MaxRegions)

// Read reads Hadoop's partition file, or text with one row a line in the escapes of cells text. As in
// HBase's shell, the lines may be in any order. Errors use the name.
func Read(r io.Reader, name string) ([][]byte, error) {
	buffered := bufio.NewReader(r)
	if start, err := buffered.Peek(len(sequenceMagic)); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if string(start) != sequenceMagic {
		return readText(buffered, name)
	}
	rows, err := readPartitionFile(buffered)
	if err == nil {
		err = Validate(rows)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return rows, nil
}

func readText(r io.Reader, name string) (rows [][]byte, _ error) {
	in := lines.NewReader(r, name, 4*kv.MaxRowLen+8)
	for {
		line, err := in.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		row, err := parseLine(line)
		if len(rows) >= MaxRegions-1 {
			err = errTooMany
		}
		if err != nil {
			return nil, in.Locate(err)
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, bytes.Compare)
	if err := Validate(rows); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return rows, nil
}

// parseLine refuses bytes that cannot be seen, since they would move a boundary unnoticed.
func parseLine(line []byte) ([]byte, error) {
	if i := slices.IndexFunc(line, func(c byte) bool { return c < ' ' }); i >= 0 {
		return nil, fmt.Errorf("a line must hold one row, but this has a tab or control character; if that is part of the row, write it as %s",
			kv.Escape(line[i:i+1]))
	}
	return kv.AppendUnescaped(nil, line)
}

// WriteText writes boundaries as Read takes them, and as SPLITS_FILE in HBase's shell does.
func WriteText(w io.Writer, boundaries [][]byte) error {
	var text []byte
	for _, row := range boundaries {
		text = append(kv.AppendEscaped(text, row), '\n')
	}
	_, err := w.Write(text)
	return err
}

// Validate reports why HBase could not create a table with these boundaries, or returns nil.
func Validate(boundaries [][]byte) error {
	if len(boundaries) >= MaxRegions {
		return errTooMany
	}
	var last []byte
	for _, row := range boundaries {
		switch order := bytes.Compare(row, last); {
		case len(row) == 0 || len(row) > kv.MaxRowLen:
			return fmt.Errorf("a boundary must have from 1 to %d bytes, not %d", kv.MaxRowLen, len(row))
		case order == 0:
			return fmt.Errorf("the boundary %s is there twice", kv.Quote(row))
		case order < 0:
			return fmt.Errorf("boundaries must rise, but %s follows %s", kv.Quote(row), kv.Quote(last))
		}
		last = row
	}
	return nil
}
