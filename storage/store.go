package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// A Store is a Source that can be written too. Directories above new output are made as needed.
type Store interface {
	Source
	// CreateFile starts a file. Unless replace is set, an existing one is an error that matches fs.ErrExist.
	// A cancelled context aborts the file.
	CreateFile(ctx context.Context, name string, replace bool) (PendingFile, error)
	// CreateDir starts a directory, which may exist if it is empty. With replace it may also hold earlier
	// output, which stays whole until Commit; otherwise that is an error that matches fs.ErrExist. A
	// directory that has files but no SuccessMarker is never replaced. Package bulkload also checks the
	// content of each file in it.
	CreateDir(ctx context.Context, name string, replace bool) (Sink, error)
	// RemoveAll removes a file, or a directory with all that it holds. A missing one is no error.
	RemoveAll(ctx context.Context, name string) error
	// Lock gives the caller exclusive use of the directory dir, which it creates if necessary. If another job
	// holds the lock, the error matches ErrLocked.
	Lock(ctx context.Context, dir string) (Lock, error)
	// WithMode returns a view of the Store whose new files get the permission bits of mode, regardless of the
	// umask, and whose new directories get DirMode(mode). If the Store has no permission bits, the error matches
	// errors.ErrUnsupported.
	WithMode(mode fs.FileMode) (Store, error)
}

// PrivateMode is the mode of files that only their owner may read.
const PrivateMode fs.FileMode = 0o600

// DirMode returns the mode of a directory that holds files of fileMode: searchable by everyone who may read
// them, and fully accessible to the owner.
func DirMode(fileMode fs.FileMode) fs.FileMode { return fileMode | fileMode&0o444>>2 | 0o700 }

// A PendingFile is output that gets its name only when it is complete and durable. The caller must end
// it with Commit or Abort.
type PendingFile interface {
	io.Writer
	// Commit gives the file its name. If that fails, nothing is left or replaced.
	Commit() error
	// Abort removes the file. After Commit it does nothing.
	Abort() error
}

// A Sink is a directory of output, whose files appear all together or not at all. It is safe to
// share. The caller must end it with Commit or Abort.
type Sink interface {
	// Create starts a file. Its name is a path of io/fs, whose directories are made as needed. The
	// file must be closed, even after a failure.
	Create(ctx context.Context, name string) (io.WriteCloser, error)
	// Adopt takes in a finished file, by its name in the Sink's Store. The file may vanish from there.
	Adopt(ctx context.Context, from, name string) error
	// Commit adds SuccessMarker, and makes all files durable and visible. If it fails, none is.
	Commit(ctx context.Context) error
	// Abort removes all files. After Commit it does nothing.
	Abort() error
	// Destination returns the directory that Commit creates or replaces. Its Store is nil for Discard.
	Destination() Path
}

// SuccessMarker is the empty file by which Hadoop's tools know a complete directory of output.
const SuccessMarker = "_SUCCESS"

const pendingPrefix = "_partial-"

// PendingName returns a new name for unfinished output, which HBase and its bulk loader pass over.
func PendingName() string { return pendingPrefix + rand.Text() }

// IsPending reports whether a name is that of unfinished output, such as a killed process leaves.
func IsPending(name string) bool { return strings.HasPrefix(name, pendingPrefix) }

// CheckDestination applies the rules of Store.CreateDir, and reports whether there is a directory to replace.
func CheckDestination(ctx context.Context, source Source, name string, replace bool) (exists bool, _ error) {
	old, err := source.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if !old.IsDir {
		return false, fmt.Errorf("%s exists, and is not a directory", source.Locate(name))
	}
	entries, err := source.List(ctx, name)
	switch {
	case err != nil || len(entries) == 0:
		return err == nil, err
	case !slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == SuccessMarker }):
		return false, fmt.Errorf("%s exists and is not empty, nor earlier output, which has a %s file", source.Locate(name), SuccessMarker)
	case !replace:
		return false, fmt.Errorf("%s: %w", source.Locate(name), fs.ErrExist)
	}
	return true, nil
}
