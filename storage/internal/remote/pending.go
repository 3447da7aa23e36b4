package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/gohfile/go-hfile/storage"
)

// CheckFileDestination applies the rules of storage.Store's CreateFile.
func CheckFileDestination(ctx context.Context, source storage.Source, name string, replace bool) error {
	switch old, err := source.Stat(ctx, name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case old.IsDir:
		return fmt.Errorf("%s exists, and is not a regular file", source.Locate(name))
	case !replace:
		return fmt.Errorf("%s: %w", source.Locate(name), fs.ErrExist)
	}
	return nil
}

// A PendingFile is a storage.PendingFile: the only file of a Stage, which knows it as ".".
type PendingFile struct {
	io.Writer
	ctx         context.Context
	file        io.Closer
	sink        *Sink
	stopWatcher func() bool
}

// NewPendingFile returns a PendingFile that is aborted when ctx ends.
func NewPendingFile(ctx context.Context, destination storage.Path, spool *Spool, stage Stage) *PendingFile {
	sink := NewSink(destination, spool, stage)
	sink.open.Add(1)
	file := newPartWriter(ctx, sink, stage.Start("."))
	p := &PendingFile{Writer: file, ctx: ctx, file: file, sink: sink}
	p.stopWatcher = context.AfterFunc(ctx, func() { _ = p.abort(context.Cause(ctx)) })
	return p
}

// Commit gives the file its name. If that fails, nothing is left or replaced.
func (p *PendingFile) Commit() error {
	defer p.Abort()
	if err := p.file.Close(); err != nil {
		return err
	}
	return p.sink.Commit(p.ctx)
}

// Abort removes the file. After Commit it does nothing.
func (p *PendingFile) Abort() error {
	p.stopWatcher()
	return p.abort(fs.ErrClosed)
}

func (p *PendingFile) abort(cause error) error {
	p.sink.cancel(cause)
	_ = p.file.Close() // which can only repeat the cause
	return p.sink.Abort()
}
