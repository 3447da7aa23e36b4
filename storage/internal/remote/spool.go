package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/gohfile/go-hfile/internal/tempfile"
)

// MaxUploads bounds the parts that one store sends at once.
const MaxUploads = 8

// A Spool is where a store's files gather their next part. It is on disk, so that open files take no
// memory, and a part can be sent again. Parts are encrypted there, since they may hold decrypted cells.
type Spool struct {
	dir   string
	slots chan struct{}
}

// NewSpool returns a Spool in a directory, or in the system's for temporary files.
func NewSpool(dir string) *Spool { return &Spool{dir, make(chan struct{}, MaxUploads)} }

// A Part is a stretch of a file. Only the first part of an empty file is empty.
type Part struct {
	Number       int // from 1
	Offset, Size int64
	After        <-chan struct{} // closed once the part before has been sent, or the context has been cancelled

	file *tempfile.File
}

// EmptyPart returns the first part of a file, before anything is written.
func EmptyPart() *Part {
	start := make(chan struct{})
	close(start)
	return &Part{Number: 1, After: start}
}

// From returns the part's content from a position within it.
func (p *Part) From(position int64) *io.SectionReader {
	return io.NewSectionReader(p.file, position, p.Size-position)
}

func (p *Part) release() {
	if p.file != nil {
		p.file.Discard()
	}
}

// An Upload takes the parts of one file. Send is called concurrently.
type Upload interface {
	PartSize(number int) int64
	Send(ctx context.Context, part *Part) error
}

// A partWriter cuts a file of a sink into parts, and sends them in the background.
type partWriter struct {
	ctx    context.Context
	sink   *Sink
	upload Upload

	mu   sync.Mutex // a PendingFile is closed by a cancelled context
	part *Part      // nil once closed
}

func newPartWriter(ctx context.Context, sink *Sink, upload Upload) *partWriter {
	return &partWriter{ctx: ctx, sink: sink, upload: upload, part: EmptyPart()}
}

func (w *partWriter) failure() error {
	if w.ctx.Err() != nil {
		return w.sink.fail(context.Cause(w.ctx))
	}
	return w.sink.failure()
}

func (w *partWriter) Write(b []byte) (written int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err = w.failure(); err == nil && w.part == nil {
		return 0, w.sink.describe(fs.ErrClosed)
	}
	for written < len(b) && err == nil {
		room := w.upload.PartSize(w.part.Number) - w.part.Size
		n := int(min(room, int64(len(b)-written)))
		if err := w.gather(b[written:][:n]); err != nil {
			// Not wrapped, lest a missing temporary directory be taken for a missing destination.
			return written, w.sink.fail(errors.New("keeping a part in a temporary file: " + err.Error()))
		}
		if written += n; int64(n) == room {
			w.send()
			err = w.failure()
		}
	}
	return written, err
}

func (w *partWriter) gather(b []byte) (err error) {
	p := w.part
	if p.file == nil {
		p.file, err = tempfile.CreateEncrypted(w.sink.spool.dir)
		if err != nil {
			return err
		}
	}
	n, err := p.file.WriteAt(b, p.Size)
	p.Size += int64(n)
	return err
}

// send waits for a slot, and starts the next part.
func (w *partWriter) send() {
	s, part, sent := w.sink, w.part, make(chan struct{})
	w.part = &Part{Number: part.Number + 1, Offset: part.Offset + part.Size, After: sent}
	select {
	case s.spool.slots <- struct{}{}:
		if s.begin() {
			go func() {
				if err := w.upload.Send(s.ctx, part); err != nil {
					s.cancel(fmt.Errorf("at byte %d of a file: %w", part.Offset, err))
				}
				close(sent)
				part.release()
				<-s.spool.slots
				s.tasks.Done()
			}()
			return
		}
		<-s.spool.slots
	case <-s.ctx.Done():
	case <-w.ctx.Done():
	}
	part.release()
}

// Close leaves the last part to another goroutine, whose failure Commit reports.
func (w *partWriter) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.part == nil {
		return nil
	}
	if w.failure() == nil && (w.part.Size > 0 || w.part.Number == 1) {
		w.send()
	}
	w.part.release()
	w.part = nil
	defer w.sink.open.Add(-1)
	return w.failure()
}
