package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/jsonl"
	"github.com/gohfile/go-hfile/internal/recordio/parquet"
)

// A columnar source is Arrow or Parquet.
type columnar struct {
	shape     *shape
	fields    []int          // those that are read
	constants []record.Value // of the partition fields that are used
	// names and places are those of fields, and then of constants.
	names  []string
	places []int
}

type countingReaderAt struct {
	io.ReaderAt
	count *atomic.Int64
}

func (r countingReaderAt) ReadAt(b []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(b, offset)
	r.count.Add(int64(n))
	return n, err
}

func (im *importer) openParquet(s *source, stored io.Reader) (record.Reader, error) {
	file, ok := stored.(io.ReaderAt)
	var start [8]byte
	if ok && s.Size > 0 {
		if _, err := file.ReadAt(start[:], 0); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	if !parquet.HasMagic(start[:]) {
		return nil, errors.New("want a Parquet file; since its index is at the end, it cannot come through a pipe or a compressor")
	}
	return parquet.NewReader(countingReaderAt{file, &im.bytes}, s.Size)
}

func (im *importer) bindColumns(s *source, fields []record.Field) (_ *columnar, err error) {
	header, o := make([]string, len(fields)), im.options
	for i, f := range fields {
		header[i] = f.Name
	}
	header = s.appendPartitionNames(header)
	in := &columnar{shape: im.shape}
	var places []int
	if in.shape != nil {
		places, err = im.bindShape(header)
	} else {
		im.noteNames(header...)
		in.shape, err = im.headers.textShape(header)
		for i, name := range header {
			if places = append(places, i); o.ignores(i, name) {
				places[i] = -1
			}
		}
	}
	if err != nil {
		return nil, err
	}
	for i, place := range places {
		switch {
		case place == unnamedPlace:
			return nil, fmt.Errorf("column %d has no name, and so %w", i+1, ErrUnknownField)
		case place < 0:
			continue
		case i >= len(fields):
			in.constants = append(in.constants, s.partitions[i-len(fields)].toValue())
		case fields[i].Unreadable != "":
			return nil, fmt.Errorf("the column %s cannot be imported: %s", quote(header[i]), fields[i].Unreadable)
		default:
			in.fields = append(in.fields, i)
		}
		in.names = append(in.names, header[i])
		in.places = append(in.places, place)
	}
	return in, nil
}

func (im *importer) readColumns(ctx context.Context, s *source, r record.Reader) (err error) {
	if s.columnar, err = im.bindColumns(s, r.Fields()); err != nil {
		return err
	}
	for {
		c, err := im.freeChunk(ctx, s)
		if err != nil {
			return err
		}
		if err := r.Read(&c.columns, s.columnar.fields); errors.Is(err, io.EOF) {
			im.free <- c
			return nil
		} else if err != nil {
			return err
		}
		im.send(c)
	}
}

func (c *chunk) parseColumns() {
	in, vectors := c.source.columnar, c.columns.Vectors
	values := c.nulls(len(in.shape.names))
	nulls := make([]record.NullCursor, len(vectors))
	for f := range vectors {
		nulls[f] = vectors[f].Nulls
	}
	for i := range c.columns.Len {
		for f, constant := range in.constants {
			values[in.places[len(vectors)+f]] = constant
		}
		for f, place := range in.places[:len(vectors)] {
			if nulls[f].IsNull(i) {
				values[place] = record.Value{}
			} else {
				values[place] = vectors[f].Value(i)
			}
		}
		if err := in.shape.add(&c.encoder, values); err != nil {
			c.bad = append(c.bad, LineError{Line: int64(i + 1), Text: in.asJSON(values), Err: err})
		} else {
			c.records++
		}
	}
	c.lines = int64(c.columns.Len)
}

// asJSON gives a bad record a form in which it can be saved and mended.
func (in *columnar) asJSON(values []record.Value) []byte {
	ordered := make([]record.Value, len(in.places))
	for f, place := range in.places {
		ordered[f] = values[place]
	}
	return jsonl.AppendLine(nil, in.names, ordered)
}
