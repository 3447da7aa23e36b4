package main

import (
	"errors"
	"io"
	"math"

	"github.com/gohfile/go-hfile/internal/tempfile"
	"github.com/gohfile/go-hfile/storage"
)

// A draft is output that can be read back before it is committed.
type draft interface {
	storage.PendingFile
	io.ReaderAt
}

// newDraft keeps what a remote store cannot read back in a temporary file.
func newDraft(file storage.PendingFile) (draft, error) {
	if d, ok := file.(draft); ok {
		return d, nil
	}
	spool, err := tempfile.Create("")
	if err != nil {
		return nil, errors.Join(err, file.Abort())
	}
	return &spooledDraft{File: spool, Writer: io.NewOffsetWriter(spool, 0), target: file}, nil
}

type spooledDraft struct {
	*tempfile.File
	io.Writer
	target storage.PendingFile
}

func (d *spooledDraft) Commit() error {
	defer d.Abort()
	if _, err := io.Copy(d.target, io.NewSectionReader(d.File, 0, math.MaxInt64)); err != nil {
		return err
	}
	return d.target.Commit()
}

func (d *spooledDraft) Abort() error {
	d.Discard()
	return d.target.Abort()
}
