package hfile

import (
	"errors"
	"fmt"

	"github.com/gohfile/go-hfile/block"
)

var (
	// ErrNotHFile means that a file neither starts nor ends as an HFile does.
	ErrNotHFile = errors.New("not an HFile")
	// ErrOutOfOrder means that a Writer was given a cell that sorts before the previous one.
	ErrOutOfOrder = errors.New("cells are out of order")
	// ErrTagsOff means that a Writer without the Tags option was given a cell with tags.
	ErrTagsOff = errors.New("the file was started without the Tags option")
	// ErrClosed means that an Iterator or a Writer was used after it was closed.
	ErrClosed = errors.New("already closed")
)

// A CorruptError reports a damaged or truncated file.
type CorruptError struct {
	Path   string
	Offset int64 // of the block or trailer that is damaged
	Err    error // the cause
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("%s: damaged at offset %d: %v", e.Path, e.Offset, e.Err)
}

// Unwrap returns the cause.
func (e *CorruptError) Unwrap() error { return e.Err }

// A readError is a failure of the storage, which says nothing about the file.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

func isReadError(err error) bool { return errors.As(err, new(readError)) }

// errorAt adds the place to a failure to make sense of the file's bytes. That is damage, unless the
// cause says that the file is beyond this package or needs something more from the caller.
func (r *Reader) errorAt(offset int64, cause error) error {
	for _, notDamage := range []error{errors.ErrUnsupported, ErrNotHFile, block.ErrKeyMissing, block.ErrKeyWrong} {
		if errors.Is(cause, notDamage) {
			return fmt.Errorf("%s: %w", r.path, cause)
		}
	}
	if errors.Is(cause, block.ErrDictionary) {
		return fmt.Errorf("%s: %w", r.path, block.ErrDictionary)
	}
	return &CorruptError{Path: r.path, Offset: offset, Err: cause}
}

func (r *Reader) corruptf(offset int64, format string, args ...any) error {
	return r.errorAt(offset, fmt.Errorf(format, args...))
}

func unsupportedf(format string, args ...any) error {
	return block.Unsupported(fmt.Sprintf(format, args...))
}
