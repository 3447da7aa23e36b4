package bulkload

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/storage"
)

// sourceTask is the BULKLOAD_SOURCE_TASK of every file that a Job writes. HBase's jobs put a task attempt there.
const sourceTask = "hfile"

// ErrForeignFile means that an output directory holds a file that no Job wrote, and so is not replaced.
var ErrForeignFile = errors.New("only earlier bulk-load output of hfile is replaced")

// CheckEarlierOutput returns an error that matches ErrForeignFile unless every file below dir is an empty
// _SUCCESS or an HFile that a Job wrote. It needs the access with which those open. A Job calls it by itself.
func CheckEarlierOutput(ctx context.Context, dir storage.Path, access hfile.ReaderOptions) error {
	const filesInFlight = 16
	const maxDepth = 3 // NAMESPACE/TABLE/FAMILY
	var files []storage.Path
	err := walkFiles(ctx, dir, maxDepth, func(file storage.Path, size int64) {
		if size > 0 || file.Name != dir.Join(storage.SuccessMarker).Name {
			files = append(files, file)
		}
	})
	if err != nil {
		return err
	}
	return parallel.ForEach(ctx, filesInFlight, files, func(ctx context.Context, file storage.Path) error { return checkOwnFile(ctx, file, access) })
}

func walkFiles(ctx context.Context, dir storage.Path, maxDepth int, visit func(file storage.Path, size int64)) error {
	entries, err := dir.List(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		switch e := entries[i]; {
		case !e.IsDir:
			visit(dir.Join(e.Name), e.Size)
		case maxDepth == 0:
			err = fmt.Errorf("%v lies deeper than a family's directory: %w", dir.Join(e.Name), ErrForeignFile)
		default:
			err = walkFiles(ctx, dir.Join(e.Name), maxDepth-1, visit)
		}
	}
	return err
}

func checkOwnFile(ctx context.Context, file storage.Path, access hfile.ReaderOptions) error {
	f, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer f.Close()
	access.Path = file.String()
	r, err := hfile.NewReader(f, f.Size(), access)
	if err != nil {
		return fmt.Errorf("%w, and this file cannot be recognised as such: %w", ErrForeignFile, err)
	}
	if string(r.Info()[hfile.InfoBulkLoadTask]) != sourceTask {
		return fmt.Errorf("%v was written by another program: %w", file, ErrForeignFile)
	}
	return nil
}

// checkEarlierOutput opens the files with the master key and the dictionary of the job's tables.
func (j *Job) checkEarlierOutput() error {
	destination := j.sink.Destination()
	if destination.Store == nil {
		return nil
	}
	var access hfile.ReaderOptions
	j.mu.Lock()
	for _, t := range j.tables {
		for _, o := range t.options.listWriterOptions() {
			if o.MasterKey != nil {
				access.MasterKey = o.MasterKey
			}
			if o.Codec.ZstdDictionary != nil || o.Codec.Custom != nil {
				access.Codec = o.Codec
			}
		}
	}
	j.mu.Unlock()
	return j.fail(CheckEarlierOutput(j.ctx, destination, access))
}

// AddInputs refuses local paths or URLs that overlap the job's output; see storage.Guard. Table.Rewrite and
// package ingest call it for what they read.
func (t *Table) AddInputs(locations ...string) error {
	return t.job.fail(t.job.guard.AddInputs(locations...))
}
