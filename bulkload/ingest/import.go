package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/csv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
)

// chunkSize keeps a chunk and its batch within a core's cache.
const chunkSize = 256 << 10

// A chunk goes from the reader to a parser, and then in input order to the table.
type chunk struct {
	source  *source
	buf     []byte
	text    []byte
	columns record.Batch // in place of text
	parsed  chan struct{}

	encoder
	scanner csv.Scanner
	json    jsonParser
	lines   int64
	records int64
	bad     []LineError // numbered from the start of the chunk
	failure error       // of the reader; it follows the text
}

// A source is an input that is being read.
type source struct {
	Input
	// signature describes the binary format that the input starts like, although Options.Format says that it is text.
	signature string
	addLine   lineAdder // for text, once its header has been read
	layout    fileLayout
	columnar  *columnar
	isBlank   func(*csv.Record) bool
	lines     int64 // the reader's until the first chunk is sent, then the collector's
	collected bool  // any chunk
}

// A lineAdder adds a record of text to the chunk's batch.
type lineAdder func(*chunk, *csv.Record) error

type importer struct {
	options       *Options
	inputs        []Input  // with the formats that have been detected so far
	optionalNames []string // see listOptionalNames
	usage         usage
	headers       headers
	fixed         *mapping // for inputs without a header
	shape         *shape   // for a schema or for cells, and otherwise nil
	bytes         atomic.Int64
	warned        bool

	free, toParse, inOrder chan *chunk
}

// Import adds the records of all inputs to a table. After a failure it has added only some, and the
// job should be aborted.
func Import(ctx context.Context, table *bulkload.Table, inputs []Input, o Options) (stats Stats, err error) {
	im, err := newImporter(table, inputs, &o)
	if err != nil {
		return stats, err
	}
	window := min(4*o.Threads, 32)
	im.free, im.toParse, im.inOrder = make(chan *chunk, window), make(chan *chunk, window), make(chan *chunk, window)
	for range window {
		im.free <- &chunk{encoder: encoder{batch: table.NewBatch()}, parsed: make(chan struct{}, 1)}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go im.readAll(ctx) // not waited for, since a read from a pipe can block for ever
	for range o.Threads {
		go func() {
			for c := range im.toParse {
				c.parse(&o)
				c.parsed <- struct{}{}
			}
		}()
	}
	for {
		select {
		case <-ctx.Done():
			return stats, context.Cause(ctx)
		case c := <-im.inOrder:
			if c == nil && ctx.Err() != nil {
				return stats, context.Cause(ctx)
			}
			if c == nil {
				return stats, im.checkUsage(stats)
			}
			if err := im.collect(c, &stats); err != nil {
				return stats, err
			}
		}
	}
}

// newImporter checks the options against the inputs and the table, and fills in their defaults.
func newImporter(table *bulkload.Table, inputs []Input, o *Options) (_ *importer, err error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	im := &importer{options: o, optionalNames: o.listOptionalNames(), headers: headers{table: table, options: o, known: map[string]*mapping{}, spellings: map[string][]string{}}}
	for _, in := range inputs {
		im.inputs = append(im.inputs, o.resolveInput(in))
	}
	if err := cmp.Or(o.checkFormats(im.inputs), table.AddInputs(ListLocations(inputs)...)); err != nil {
		return nil, err
	}
	for _, l := range collectListings(inputs) {
		if len(l.skipped) > 0 {
			o.Notify.Sendf(scan.SkippedFiles, "%d files whose names start with _ or . were not read, such as %s", len(l.skipped), l.skipped[0])
		}
	}
	o.Threads = parallel.ResolveThreads(o.Threads)
	if o.restampsCells() {
		table.RefuseDuplicates(errRestamped)
	}
	switch {
	case len(o.Fields) > 0:
		im.fixed, err = im.headers.newMapping(o.Fields)
	case o.Schema != nil:
		im.shape, err = schemaShape(table, o)
	case o.readsCells():
		im.shape = cellShape(o, &im.usage)
	}
	return im, err
}

func (c *chunk) parse(o *Options) {
	s := c.source
	c.records = 0
	c.bad = c.bad[:0]
	c.dates = o.Dates
	if o.Dates == schema.UnambiguousDates && (o.readsCells() || s.export != nil) {
		c.dates = schema.Milliseconds
	}
	if s.columnar != nil {
		c.parseColumns()
		return
	}
	c.scanner.Reset(s.dialect(), c.text)
	needsPreparing := s.needsPreparing(c.text, o)
	for r := c.scanner.Next(); r != nil; r = c.scanner.Next() {
		if s.isBlank(r) {
			continue
		}
		err := r.Err
		if err == nil && needsPreparing {
			err = s.prepareFields(r, o)
		}
		if err == nil {
			err = s.addLine(c, r)
		}
		if c.scanner.Lines() > r.Line+1 {
			err = cmp.Or(s.checkStrayQuote(r, err, o), err)
		}
		if err == nil {
			c.records++
		} else {
			c.bad = append(c.bad, LineError{Line: r.Line + 1, Text: r.Text, Err: err})
		}
	}
	c.lines = c.scanner.Lines()
}

func (im *importer) collect(c *chunk, stats *Stats) error {
	s, o := c.source, im.options
	if c.failure != nil {
		return s.addSignature(s.locate(c.failure))
	}
	<-c.parsed
	if o.Warn != nil && !im.warned && !s.collected && s.Format == Delimited {
		if odd := o.suspect(c.text, s.dialect()); odd != nil {
			odd.Input, odd.Line, im.warned = s.Name, s.lines+1, true
			o.Warn(odd)
		}
	}
	for i := range c.bad {
		bad := &c.bad[i]
		if count, ok := errors.AsType[countError](bad.Err); ok {
			if !s.collected && len(o.Fields) > 0 && o.Header != HasHeader && bad.Line == 1 {
				bad.Fix = o.diagnose(c.text, s.lines, s.dialect())
			}
			bad.Fix.AllowShort = count.got > 1 && count.got < count.want && bad.Fix == Fix{}
			bad.Fix.Quoted = !s.Dialect.Quoted && bytes.Contains(bad.Text, []byte{s.Dialect.Separator, '"'})
		}
		bad.Input, bad.Line, bad.Columnar = s.Name, s.lines+bad.Line, s.columnar != nil
		bad.Fatal = o.isFatal(bad.Err)
		bad.Fix.LowerCase = errors.Is(bad.Err, errLetterCase)
		if s.signature != "" && !s.collected {
			bad.Fatal = true
			return s.addSignature(bad)
		}
		if o.BadLine == nil || bad.Fatal {
			return bad
		}
		if err := o.BadLine(bad); err != nil {
			return err
		}
	}
	s.lines, s.collected = s.lines+c.lines, true
	*stats = Stats{im.bytes.Load(), stats.Records + c.records, stats.BadLines + int64(len(c.bad))}
	if o.Progress != nil {
		o.Progress(*stats)
	}
	if err := c.batch.Flush(); err != nil {
		return err
	}
	if cap(c.buf) > 16*chunkSize { // one long record should not leave every chunk large
		*c = chunk{encoder: encoder{batch: im.headers.table.NewBatch()}, parsed: c.parsed}
	}
	im.free <- c
	return nil
}

// locate describes a failure of the reader, once all earlier chunks have been counted.
func (s *source) locate(err error) error {
	if _, ok := errors.AsType[*LineError](err); ok {
		return err
	}
	if s.Format.isColumnar() && s.lines == 0 {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) && !s.Format.isColumnar() {
		err = fmt.Errorf("the compressed file is cut short: %w", err)
	}
	return &LineError{Input: s.Name, Line: s.lines + 1, Columnar: s.columnar != nil, Err: err}
}

// isFatal reports whether a bad line stops the import even with BadLine: if it may hide good lines, or only
// needs an option.
func (o *Options) isFatal(err error) bool {
	fatal := []error{csv.ErrUnclosedQuote, ErrStrayQuote, ErrAmbiguousApostrophe, ErrAmbiguousTimestamp, ErrAmbiguousDate, errLetterCase, errKeysCouldMerge}
	return slices.ContainsFunc(fatal, func(target error) bool { return errors.Is(err, target) }) || o.ImportTsv && errors.Is(err, errNegativeTimestamp)
}

// addSignature adds to an error what else than text the input may be.
func (s *source) addSignature(err error) error {
	if s.signature == "" {
		return err
	}
	return fmt.Errorf("%w; by its name or its first bytes, the file is %s", err, s.signature)
}
