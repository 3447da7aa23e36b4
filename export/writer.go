package export

import (
	"io"
	"sync"

	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/arrow"
	"github.com/gohfile/go-hfile/internal/recordio/csv"
	"github.com/gohfile/go-hfile/internal/recordio/jsonl"
	"github.com/gohfile/go-hfile/internal/recordio/parquet"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

// A Writer is a scan.Visitor that writes one file, on the caller's goroutine.
type Writer interface {
	scan.Visitor
	// Close completes the file, and leaves its destination open.
	Close() error
}

// NewWriter starts a file. Its Close sends the notices.
func NewWriter(w io.Writer, o Options) (Writer, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	o.startReport(nil)
	out, err := newWriter(w, &o)
	if err != nil {
		return nil, err
	}
	return reportingWriter{out, o.report}, nil
}

func newWriter(w io.Writer, o *Options) (Writer, error) {
	if o.Format == Cells {
		return textWriter{celltext.NewWriter(w, o.Meta)}, nil
	}
	file, err := newRecordWriter(w, o)
	if err != nil {
		return nil, err
	}
	return recordWriter{newBuilder(o, file.NewSection()), file}, nil
}

func newRecordWriter(w io.Writer, o *Options) (record.Writer, error) {
	switch o.Format {
	case CSV:
		return csv.NewWriter(w, o.fields(), csv.WriterOptions{Verbatim: o.VerbatimFormulas, EscapedCount: &o.report.escapedCount}), nil
	case Arrow:
		return arrow.NewWriter(w, o.fields())
	case Parquet:
		return parquet.NewWriter(w, o.fields())
	default:
		return jsonl.NewWriter(w, o.fields())
	}
}

type reportingWriter struct {
	Writer
	report *report
}

func (w reportingWriter) Close() error {
	if err := w.Writer.Close(); err != nil {
		return err
	}
	w.report.send()
	return nil
}

type textWriter struct{ *celltext.Writer }

func (w textWriter) Close() error { return w.Flush() }

type recordWriter struct {
	builder
	file record.Writer
}

func (w recordWriter) Close() error {
	if err := w.finish(); err != nil {
		return err
	}
	return w.file.Close()
}

// exportScan checks the options against a scan, calls write, and sends the notices if that succeeds.
func (o *Options) exportScan(scanner *table.Scanner, write func() error) error {
	if _, err := o.PrepareFor(scanner.Table(), scanner.Request()); err != nil {
		return err
	}
	o.startReport(scanner.Table())
	if err := write(); err != nil {
		return err
	}
	o.report.send()
	return nil
}

// WriteSplits writes some splits of a scan as a whole file, on the caller's goroutine.
func WriteSplits(w io.Writer, scanner *table.Scanner, splits []table.Split, o Options) error {
	return o.exportScan(scanner, func() error { return writeSplits(w, scanner, splits, &o) })
}

func writeSplits(w io.Writer, scanner *table.Scanner, splits []table.Split, o *Options) error {
	out, err := newWriter(w, o)
	if err != nil {
		return err
	}
	for _, split := range splits {
		if err := scanner.ScanSplit(split, out); err != nil {
			return err
		}
	}
	return out.Close()
}

// Write runs a whole scan on all cores, and writes one file with its rows in order. After a failure, an
// Arrow stream has no end mark and a Parquet file no footer.
func Write(w io.Writer, scanner *table.Scanner, o Options) error {
	return o.exportScan(scanner, func() error { return writeAll(w, scanner, &o) })
}

func writeAll(w io.Writer, scanner *table.Scanner, o *Options) error {
	if o.Format == Cells {
		return scanner.Encode(w, func() table.Encoder { return &celltext.Formatter{Meta: o.Meta} })
	}
	file, err := newRecordWriter(w, o)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	var idle []builder // with their memory
	err = scanner.InTurns(formats[o.Format].splitSize, func(run func(scan.Visitor) error, turn table.Turn) error {
		mu.Lock()
		if len(idle) == 0 {
			idle = append(idle, newBuilder(o, file.NewSection()))
		}
		b := idle[len(idle)-1]
		idle = idle[:len(idle)-1]
		mu.Unlock()

		b.awaitTurn(turn)
		if err := run(b); err != nil {
			return err
		}
		if err := b.finish(); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		idle = append(idle, b)
		return nil
	})
	if err != nil {
		return err
	}
	return file.Close()
}
