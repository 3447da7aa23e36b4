package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gohfile/go-hfile/internal/decompress"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/arrow"
	"github.com/gohfile/go-hfile/internal/recordio/csv"
	"github.com/gohfile/go-hfile/internal/recordio/jsonl"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
)

func (im *importer) readAll(ctx context.Context) {
	defer close(im.toParse)
	defer close(im.inOrder)
	for i := range im.inputs {
		s := &source{Input: im.inputs[i], isBlank: im.blankTest()}
		if err := im.read(ctx, s); err != nil {
			select {
			case im.inOrder <- &chunk{source: s, failure: err}:
			case <-ctx.Done():
			}
			return
		}
		im.inputs[i].Format = s.Format
	}
}

func (im *importer) blankTest() func(*csv.Record) bool {
	switch {
	case im.options.ImportTsv:
		return func(*csv.Record) bool { return false }
	case im.shape != nil: // where an export has spaces, they are data
		return func(r *csv.Record) bool {
			return isEmpty(r) && (len(r.Fields) == 1 || !bytes.ContainsAny(bytes.Join(r.Fields, nil), " \t"))
		}
	}
	return isEmpty
}

func (im *importer) read(ctx context.Context, s *source) error {
	stored, err := s.Open()
	if err != nil {
		return err
	}
	defer stored.Close()
	content, err := decompress.NewReader(countingReader{stored, &im.bytes}, s.Name)
	if err != nil {
		return err
	}
	defer content.Close()
	text := bufio.NewReaderSize(content, signatureLength)
	if err := im.detect(s, text); err != nil {
		return err
	}
	var columns record.Reader
	switch s.Format {
	case Arrow:
		columns, err = arrow.NewReader(text)
	case Parquet:
		columns, err = im.openParquet(s, stored)
	default:
		return im.readText(ctx, s, text)
	}
	if err != nil {
		return err
	}
	return im.readColumns(ctx, s, columns)
}

// detect corrects the format of a source that is said to be text, unless the options give the format.
func (im *importer) detect(s *source, content *bufio.Reader) error {
	if s.Format.isColumnar() {
		return nil
	}
	start, err := content.Peek(signatureLength)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	format, unsupported := detectFormat(s.Name, start)
	switch o := im.options; {
	case o.Format != "" || s.Format != Delimited && unsupported == "":
		s.signature = cmp.Or(unsupported, map[Format]string{Arrow: "Arrow", Parquet: "Parquet"}[format])
	case unsupported != "":
		return newUnsupportedFormatError(unsupported)
	case format != Arrow || !o.ImportTsv: // a binary row key can start like Arrow
		s.Format = format
	}
	return nil
}

func (im *importer) freeChunk(ctx context.Context, s *source) (*chunk, error) {
	select {
	case c := <-im.free:
		c.source = s
		return c, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (im *importer) send(c *chunk) {
	im.inOrder <- c
	im.toParse <- c
}

func (im *importer) readText(ctx context.Context, s *source, text io.Reader) error {
	for chunker := csv.NewChunker(text, s.dialect(), chunkSize); ; {
		c, err := im.freeChunk(ctx, s)
		if err != nil {
			return err
		}
		if c.buf, err = chunker.Next(c.buf); errors.Is(err, io.EOF) {
			im.free <- c
			return nil
		} else if err != nil {
			return err
		}
		if c.text = c.buf; s.addLine == nil {
			if c.text, err = im.start(s, c.text); err != nil {
				return err
			}
		}
		if s.addLine == nil {
			im.free <- c
		} else {
			im.send(c)
		}
	}
}

// start passes over what precedes the data, and gives the source its lineAdder if it gets that far.
func (im *importer) start(s *source, text []byte) (rest []byte, err error) {
	o := im.options
	var scanner csv.Scanner
	scanner.Reset(s.dialect(), text)
	before := s.lines
	r := scanner.Next()
	for r != nil && r.Err == nil && (s.lines < o.SkipLines || !o.ImportTsv && isEmpty(r)) {
		if s.lines < o.SkipLines && before+scanner.Lines() > o.SkipLines {
			err := fmt.Errorf("%w: the field ends on line %d, after the lines to skip", ErrStrayQuote, before+scanner.Lines())
			return nil, &LineError{Input: s.Name, Line: s.lines + 1, Err: err}
		}
		s.lines, text = before+scanner.Lines(), scanner.Rest()
		r = scanner.Next()
	}
	if r == nil {
		return nil, nil
	}
	if o.Format == "" && o.readsCells() && o.Header == CheckHeader && s.Dialect == tabSeparated && isCellsText(r) {
		s.Format = CellsText
	}
	locate := func(err error, fix Fix) error {
		return &LineError{Input: s.Name, Line: s.lines + 1, Err: err, Fix: fix}
	}
	switch {
	case s.Format == JSONL:
		if s.addLine, err = im.jsonLines(s, text); err != nil {
			syntax := new(jsonl.Scanner).Scan(r.Fields[0], func([]byte, record.Value) error { return nil })
			return nil, locate(cmp.Or(syntax, err), Fix{LowerCase: errors.Is(err, errLetterCase)})
		}
		return text, nil
	case s.Format == CellsText && !o.readsCells():
		return nil, locate(errors.New("cells text has one cell on each line, and so takes no columns, row key or schema"), Fix{})
	case s.Format == CellsText, o.Header == NoHeader && im.shape != nil:
		if s.addLine, err = im.typedLines(s, im.listImpliedHeader(s, r), nil); err != nil {
			return nil, locate(err, Fix{})
		}
		return text, nil
	case len(o.Fields) == 0 || o.Header == HasHeader:
		if s.addLine, err = im.linesAfter(s, r); err != nil {
			fix := o.diagnose(text, s.lines, s.dialect())
			fix.LowerCase = errors.Is(err, errLetterCase)
			fix.Quoted = !s.Dialect.Quoted && slices.ContainsFunc(r.Fields, inQuotes)
			return nil, locate(err, fix)
		}
		s.lines = before + scanner.Lines()
		return scanner.Rest(), nil
	case o.Header == CheckHeader && !o.ImportTsv:
		isHeader := func(names []string) bool {
			return namesColumns(names, o.Fields[:max(0, len(o.Fields)-len(s.partitions))])
		}
		if lines, found := findRecord(text, s.dialect(), isHeader); found {
			fix := o.diagnose(text, s.lines, s.dialect())
			fix.Header = true
			return nil, &LineError{Input: s.Name, Line: s.lines + lines + 1, Err: errors.New("the line looks like a header"), Fix: fix}
		}
	}
	s.layout = newFileLayout(s, len(o.Fields), nil, im.fixed.isIgnored)
	s.addLine = im.fixed.addLine
	return text, nil
}

// isCellsText reports whether the first record of a file is a cell, and so no header.
func isCellsText(r *csv.Record) bool {
	if count := len(r.Fields); count != len(record.CellFields(false)) && count != len(record.CellFields(true)) {
		return false
	}
	_, err := kv.ParseType(string(r.Fields[record.CellType]))
	return err == nil
}

// listImpliedHeader returns the fields of typed records without a header, of which first is the first.
func (im *importer) listImpliedHeader(s *source, first *csv.Record) (header []string) {
	hasMeta := len(first.Fields) == len(record.CellFields(true))
	for _, f := range typed.Shape(im.options.Schema, hasMeta) {
		if !slices.ContainsFunc(s.partitions, func(p partition) bool { return foldName(p.name) == foldName(f.Name) }) {
			header = append(header, f.Name)
		}
	}
	return header
}

// linesAfter returns what adds the lines that follow a header.
func (im *importer) linesAfter(s *source, header *csv.Record) (lineAdder, error) {
	if header.Err != nil {
		return nil, header.Err
	}
	names, err := s.readHeader(header, im.options)
	if err != nil {
		return nil, err
	}
	if im.shape != nil {
		return im.typedLines(s, names, header)
	}
	names = s.appendPartitionNames(names)
	im.noteNames(names...)
	m, err := im.headers.mapping(names)
	if err != nil {
		return nil, err
	}
	s.layout = newFileLayout(s, len(names), header, m.isIgnored)
	return func(c *chunk, r *csv.Record) error {
		if s.layout.isHeader(r, m.key[0]) {
			return errRepeatedHeader
		}
		return m.addLine(c, r)
	}, nil
}
