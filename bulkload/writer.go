package bulkload

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A Writer takes cells that are already sorted, and writes them straight to files, which it ends at
// region boundaries and at the job's MaxFileSize. Several may work at once, on different rows or
// families. Its failure is the job's.
type Writer struct {
	table    *Table
	threads  int
	families map[string]*familyWriter
	last     *familyWriter
	cell     kv.Cell

	row    []byte
	rows   int64 // the number of the current one
	region int
}

// A familyWriter is the open file of one family, if there is one.
type familyWriter struct {
	name   string
	file   File
	out    io.WriteCloser
	writer *hfile.Writer
	size   int64 // as MaxFileSize counts it
	row    int64 // the number of its last row

	// The Puts of the last column that appendCounted saw, and the most of any column.
	qualifier                 []byte
	versionRow                int64
	versionCount, maxVersions int
}

func (f *familyWriter) Write(b []byte) (int, error) {
	f.file.Size += int64(len(b))
	return f.out.Write(b)
}

// NewWriter returns a Writer, which the caller must close. The table must have its boundaries.
func (t *Table) NewWriter() (*Writer, error) {
	if t.regions == nil {
		return nil, errors.New("sorted cells need a table with boundaries, not with a number of regions")
	}
	return t.newWriter(t.job.options.Threads), nil
}

func (t *Table) newWriter(threads int) *Writer {
	return &Writer{table: t, threads: threads, families: map[string]*familyWriter{}}
}

// Append copies a cell into the file of its family. Rows must rise, and each family's cells must be in
// HBase's order; of equal keys both are stored, and HBase serves the first. The sequence id is dropped.
func (w *Writer) Append(c *kv.Cell) (err error) {
	job := w.table.job
	w.cell, w.cell.SequenceID = *c, 0
	if w.cell.Timestamp, err = job.checkKey(c.Row, c.Timestamp); err != nil {
		return job.fail(err)
	}
	return job.fail(w.appendCounted(&w.cell))
}

// appendCounted is append for cells that may be several versions of one column.
func (w *Writer) appendCounted(c *kv.Cell) error {
	if err := w.append(c); err != nil || c.Type != kv.Put {
		return err
	}
	f := w.last
	if f.versionRow != w.rows || !bytes.Equal(f.qualifier, c.Qualifier) {
		f.versionRow = w.rows
		f.qualifier = append(f.qualifier[:0], c.Qualifier...)
		f.versionCount = 0
	}
	f.versionCount++
	f.maxVersions = max(f.maxVersions, f.versionCount)
	return nil
}

func (w *Writer) append(c *kv.Cell) error {
	if order := bytes.Compare(c.Row, w.row); order < 0 {
		return fmt.Errorf("%w: the row %s sorts before %s, which came first", hfile.ErrOutOfOrder, kv.Quote(c.Row), kv.Quote(w.row))
	} else if order > 0 {
		if err := w.startRow(c.Row); err != nil {
			return err
		}
	}
	f := w.family(c.Family)
	if f.row != w.rows {
		if err := w.enterRow(f, c); err != nil {
			return err
		}
	}
	f.size += rollingSize(c)
	return f.writer.Append(c)
}

// rollingSize is the size of a cell as HFileOutputFormat2 counts it.
func rollingSize(c *kv.Cell) int64 {
	size := 8 + kv.FlatOverhead + c.DataLen()
	if len(c.Tags) > 0 {
		size += 2
	}
	return int64(size)
}

func (w *Writer) startRow(row []byte) error {
	if ends := w.table.Boundaries(); w.region < len(ends) && bytes.Compare(row, ends[w.region]) >= 0 {
		if err := w.Roll(); err != nil {
			return err
		}
		w.region = w.table.regions.Partition(row)
	}
	w.row, w.rows = append(w.row[:0], row...), w.rows+1
	return nil
}

func (w *Writer) family(name []byte) *familyWriter {
	if w.last == nil || w.last.name != string(name) {
		if w.last = w.families[string(name)]; w.last == nil {
			w.last = &familyWriter{name: string(name)}
			w.families[w.last.name] = w.last
		}
	}
	return w.last
}

// enterRow sees that a family has a file for the current row, whose first cell there is c.
func (w *Writer) enterRow(f *familyWriter, c *kv.Cell) error {
	if f.writer != nil && f.size+rollingSize(c) >= w.table.job.options.MaxFileSize {
		if err := w.closeFile(f); err != nil {
			return err
		}
	}
	if f.writer == nil {
		if err := w.openFile(f); err != nil {
			return err
		}
	}
	f.row, f.file.LastRow = w.rows, append(f.file.LastRow[:0], w.row...)
	return nil
}

func (w *Writer) openFile(f *familyWriter) error {
	t := w.table
	settings, err := t.writerOptions(f.name)
	if err != nil {
		return err
	}
	settings.Threads = w.threads
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	f.file = File{
		Name:  t.dir + f.name + "/" + hex.EncodeToString(id[:]),
		Table: t.options.Name, Family: f.name, Region: w.region, FirstRow: bytes.Clone(w.row),
	}
	t.countFile(store{w.region, f.name})
	if f.out, err = t.job.sink.Create(t.job.ctx, f.file.Name); err != nil {
		return err
	}
	if f.writer, err = hfile.NewWriter(f, settings); err != nil {
		_ = f.out.Close() // err came first
	}
	return err
}

func (w *Writer) closeFile(f *familyWriter) error {
	job := w.table.job
	if job.ctx.Err() != nil {
		f.writer.Abandon()
	}
	err := cmp.Or(job.fail(f.writer.Close()), job.fail(f.out.Close()))
	f.file.Cells = f.writer.Cells()
	job.mu.Lock()
	defer job.mu.Unlock()
	job.files = append(job.files, f.file)
	w.table.maxVersions[f.name] = max(w.table.maxVersions[f.name], f.maxVersions)
	*f = familyWriter{name: f.name, qualifier: f.qualifier, versionRow: f.versionRow, versionCount: f.versionCount}
	return err
}

// Roll ends the open files, so that further cells start new ones. It is best called between rows: the
// loader may serve either of two equal keys that are in different files.
func (w *Writer) Roll() error {
	for _, f := range w.families {
		if f.writer != nil {
			_ = w.closeFile(f) // the job keeps the failure
		}
	}
	return context.Cause(w.table.job.ctx)
}

// Close ends the open files. It must be called even after a failure.
func (w *Writer) Close() error { return w.Roll() }
