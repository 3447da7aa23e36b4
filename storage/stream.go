package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/gohfile/go-hfile/internal/prefetch"
)

// streamDepth is how far a stream reads ahead.
const streamDepth = 16 << 20

// OpenStream opens a file to be read from its start to its end. A remote file is read ahead, and a
// local one may be a pipe. The result is also an io.ReaderAt.
func (p Path) OpenStream(ctx context.Context) (io.ReadCloser, error) {
	if local, ok := p.Store.(*localStore); ok {
		return local.openStream(ctx, p.Name)
	}
	f, err := p.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &stream{File: f, path: p}, nil
}

type stream struct {
	File
	path   Path
	window *prefetch.Window // from the first Read on, which a caller of ReadAt never comes to
	offset int64
}

func (s *stream) Read(b []byte) (int, error) {
	if s.offset == s.Size() {
		return 0, io.EOF
	}
	if s.window == nil {
		read := func(b []byte, offset int64) error { return readFull(s.File, b, offset, s.path.String()) }
		s.window = prefetch.New(prefetch.Options{Read: read, End: s.Size(), Depth: streamDepth, MaxDepth: streamDepth})
	}
	b = b[:min(int64(len(b)), s.Size()-s.offset, streamDepth)]
	if err := s.window.ReadAt(b, s.offset); err != nil {
		return 0, err
	}
	s.offset += int64(len(b))
	return len(b), nil
}

func (s *stream) Close() error {
	if s.window != nil {
		s.window.Close()
	}
	return s.File.Close()
}

// readFull never returns io.EOF, which a caller could take for the end of a whole file.
func readFull(f File, b []byte, offset int64, name string) error {
	_, err := io.ReadFull(io.NewSectionReader(f, offset, int64(len(b))), b)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file has become shorter")
	}
	if _, named := errors.AsType[*fs.PathError](err); err == nil || named {
		return err
	}
	return &fs.PathError{Op: "read", Path: name, Err: err}
}
