// Package bulkload turns cells and rows into the files that HBase's bulk loader takes: DIR/FAMILY/FILE,
// sorted, and with no file crossing a region boundary. It stands in for a MapReduce job with
// TotalOrderPartitioner, the sort reducers and HFileOutputFormat2.
//
// A Job writes one directory, for one Table or several. Cells in any order go through Table.Add or a
// Batch, and are sorted within a memory limit. Cells that are already sorted go through a Writer.
// Jobs and Tables are safe to share; a Batch or a Writer belongs to one goroutine.
package bulkload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gohfile/go-hfile/bulkload/internal/rowsort"
	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/storage"
)

// Defaults of Options.
const (
	DefaultMemory      = 384 << 20
	DefaultMaxFileSize = 10 << 30
)

// loaderFileLimit is the most files for one region and family that the loader takes by default.
const loaderFileLimit = 32

// ErrTempFile marks a failure in Options.TempDir.
var ErrTempFile = rowsort.ErrTempFile

var errEnded = errors.New("the bulk load job has ended")

// Options holds the settings of a Job. The zero value is ready to use.
type Options struct {
	// Memory is the number of bytes that sorting may hold. Beyond it, sorted runs go to a file in
	// TempDir, which defaults to the parent of a local output, and otherwise to the system's. If a family is
	// encrypted, so is that file, under a temporary key.
	Memory  int64
	TempDir string
	// Threads limits the cores used; 0 means all. The cells are the same for any number, but from
	// four cores on, a region that holds much of a large input is written as up to 8 files at once.
	Threads int

	// MaxFileSize is hbase.hregion.max.filesize: a file ends with the row at which its cells reach that
	// many bytes, counted before encoding and compression.
	MaxFileSize int64
	// SequenceID, unless it is 0, is recorded in every file. The loader assigns its own all the same.
	SequenceID int64
	// ExcludeFromMinorCompaction keeps the loaded files out of minor compactions.
	ExcludeFromMinorCompaction bool
	// Now replaces kv.LatestTimestamp in cells. The default is the time at which the job starts.
	Now time.Time

	// Warn, if it is set, is told of what will make the load fail without a change to the cluster's
	// settings, of a form of ZSTD that is a guess, and of fewer regions than were asked for. Calls do not overlap.
	Warn func(message string)
}

// A File is one file of the output.
type File struct {
	// Name is the path within the output directory.
	Name, Table, Family string
	Region              int
	FirstRow, LastRow   []byte
	Cells, Size         int64
}

// A Summary says what a Job wrote.
type Summary struct {
	// Files is sorted by table, family and first row.
	Files       []File
	Cells, Size int64
	// Duplicates counts the cells that gave way to a later one with the same key.
	Duplicates int64
	// Spills counts the sorted runs that went to the temporary file.
	Spills int
}

// A Job writes one directory of files to load. Its first failure sticks.
type Job struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	sink    storage.Sink
	options Options
	guard   storage.Guard

	sortMu sync.Mutex
	sorter *rowsort.Sorter
	sealed bool

	mu      sync.Mutex
	tables  []*Table
	columns []*Columns // by their number, less one
	files   []File

	unflushed        atomic.Int64 // batches
	written, toWrite atomic.Int64
}

// Start begins a job, and takes over the sink. The caller must end it with Commit or Abort. A
// cancelled context makes all further calls fail.
func Start(ctx context.Context, sink storage.Sink, o Options) *Job {
	o.Threads = parallel.ResolveThreads(o.Threads)
	if o.Now.IsZero() {
		o.Now = time.Now()
	}
	o.MaxFileSize = cmp.Or(o.MaxFileSize, DefaultMaxFileSize)
	j := &Job{sink: sink, options: o, sorter: rowsort.New(cmp.Or(o.Memory, DefaultMemory), o.Threads, cmp.Or(o.TempDir, chooseTempDir(sink)))}
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	if destination := sink.Destination(); destination.Store != nil {
		_ = j.fail(j.guard.AddOutput(destination.String()))
	}
	return j
}

// chooseTempDir prefers the output's file system, since the system's temporary directory is often small, or in memory.
func chooseTempDir(sink storage.Sink) string {
	destination := sink.Destination()
	if destination.Store == nil || strings.Contains(destination.String(), "://") {
		return os.TempDir()
	}
	return filepath.Dir(destination.String())
}

// fail returns the job's first failure, which may be err.
func (j *Job) fail(err error) error {
	if err == nil {
		return nil
	}
	j.cancel(err)
	return context.Cause(j.ctx)
}

// warnf needs j.mu.
func (j *Job) warnf(format string, args ...any) {
	if j.options.Warn != nil {
		j.options.Warn(fmt.Sprintf(format, args...))
	}
}

func (j *Job) addRecords(records []byte) error {
	j.sortMu.Lock()
	defer j.sortMu.Unlock()
	if j.sealed || j.ctx.Err() != nil {
		return cmp.Or(context.Cause(j.ctx), errEnded)
	}
	return j.fail(j.sorter.Add(j.ctx, records))
}

// Progress tells how far Commit has got with writing. The total is 0 until the sorting is done.
func (j *Job) Progress() (done, total int64) { return j.written.Load(), j.toWrite.Load() }

// Commit sorts and writes all that was added, and makes the directory appear. All Batches must have
// been flushed, and all Writers closed. If it fails, nothing is left.
func (j *Job) Commit() (Summary, error) { return j.CommitAfter(nil) }

// CommitAfter is Commit with a last step, which runs when all files are written and all boundaries
// known. If that fails, the directory does not appear.
func (j *Job) CommitAfter(lastStep func(Summary) error) (Summary, error) {
	defer j.Abort()
	if err := j.fail(j.writeSorted()); err != nil {
		return Summary{}, err
	}
	s := Summary{Files: j.files, Spills: j.sorter.Spills()}
	for _, t := range j.tables {
		if err := t.finish(); err != nil {
			return Summary{}, err
		}
		s.Duplicates += t.duplicateCount.Load()
	}
	if err := j.checkEarlierOutput(); err != nil { // again, since the directory may have changed
		return Summary{}, err
	}
	slices.SortFunc(s.Files, func(a, b File) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Family, b.Family), slices.Compare(a.FirstRow, b.FirstRow))
	})
	for _, f := range s.Files {
		s.Cells, s.Size = s.Cells+f.Cells, s.Size+f.Size
	}
	if lastStep != nil {
		if err := lastStep(s); err != nil {
			return Summary{}, err
		}
	}
	if err := j.sink.Commit(j.ctx); err != nil {
		return Summary{}, err
	}
	return s, nil
}

// Abort removes all output and temporary files. After Commit it does nothing.
func (j *Job) Abort() error {
	j.cancel(errEnded)
	j.sortMu.Lock()
	defer j.sortMu.Unlock()
	j.sorter.Close()
	return j.sink.Abort()
}

// runTasks runs the tasks from 0 to taskCount-1 on the job's threads. The first error fails the job.
func (j *Job) runTasks(taskCount int, work func(task int) error) error {
	return parallel.ForEachIndex(j.ctx, j.options.Threads, taskCount, func(_ context.Context, task int) error { return j.fail(work(task)) })
}
