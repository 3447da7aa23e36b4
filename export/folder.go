package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/internal/exportstate"
	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// DefaultPartSize is the stored bytes of the split behind a part, unless the scan has a SplitSize.
const DefaultPartSize = 64 << 20

// ErrChanged means that a folder holds parts of another export than the one that is to resume.
var ErrChanged = errors.New("cannot resume")

// FolderOptions says how a folder is written.
type FolderOptions struct {
	Options
	Scan table.ScanOptions
	// Resume writes only the parts that an earlier run has not finished, and keeps its clock for TTLs.
	Resume bool
	// Replace removes what an earlier export has left in the folder. With Resume, it does so only if that export
	// cannot be resumed.
	Replace bool
}

// A Folder is an export to a folder: a part for each split, and _SUCCESS once all are there. A part
// gets its name only when it is complete, so a run that is killed can be resumed.
type Folder struct {
	// Scanner is for its Metrics.
	Scanner *table.Scanner

	ctx     context.Context
	dir     storage.Path
	lock    storage.Lock
	options FolderOptions
	job     *exportstate.Job
	state   *exportstate.State
	missing []int
}

// OpenFolder locks dir, and plans an export or finds what is left of one. It refuses a dir that overlaps the
// table's root or lies in another. If the table's Root has a master key, only the owner can read the output.
// The caller must close the Folder.
func OpenFolder(ctx context.Context, dir storage.Path, t *table.Table, s scan.Scan, o FolderOptions) (_ *Folder, err error) {
	if s, err = o.PrepareFor(t, s); err != nil {
		return nil, err
	}
	if s.Limit > 0 || len(o.Scan.After) > 0 {
		return nil, errors.New("the parts of a folder are written independently, so it takes no row limit and no row to resume after")
	}
	if o.Scan.SplitSize == 0 {
		o.Scan.SplitSize = DefaultPartSize
	}
	if t.Root().Options().Reader.MasterKey != nil {
		dir = dir.Private()
	}
	o.startReport(t)
	job := &exportstate.Job{
		Table: t, Scan: s, Format: o.Format.String(), Schema: o.Schema, SelectedFields: o.Select, SplitSize: o.Scan.SplitSize,
		Meta: o.Meta, BadValuesAsNull: o.BadValue != nil, Microseconds: o.Microseconds, VerbatimFormulas: o.VerbatimFormulas,
	}
	f := &Folder{ctx: ctx, dir: dir, options: o, job: job, state: exportstate.New(job)}
	if err := f.checkBeforeLocking(t, s); err != nil {
		return nil, err
	}
	if f.lock, err = dir.Lock(ctx); err != nil {
		return nil, err
	}
	if err := f.plan(t, s); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// checkBeforeLocking finds most refusals while nothing has been created.
func (f *Folder) checkBeforeLocking(t *table.Table, s scan.Scan) error {
	scanner, err := t.Scan(f.ctx, s, f.options.Scan)
	if err != nil {
		return err
	}
	var guard storage.Guard
	if err := errors.Join(scanner.Close(), guard.AddInputs(t.Root().Locations()...), guard.AddOutput(f.dir.String())); err != nil {
		return err
	}
	if err := storage.CheckOutsideRoot(f.ctx, f.dir); err != nil {
		return err
	}
	_, _, err = f.findEarlierExport()
	return err
}

// Close closes the table's files, and releases the folder's lock.
func (f *Folder) Close() (err error) {
	if f.Scanner != nil {
		err = f.Scanner.Close()
	}
	if f.lock != nil {
		err = errors.Join(err, f.lock.Release())
		f.lock = nil
	}
	return err
}

// Parts returns the number of all parts, and the number and the stored size of those that Run is to write.
func (f *Folder) Parts() (all, missing int, size int64) {
	for _, i := range f.missing {
		size += f.state.Splits[i].Size
	}
	return len(f.state.Splits), len(f.missing), size
}

// findEarlierExport returns what the folder holds, and the state of the export in it, or nil if it is empty.
func (f *Folder) findEarlierExport() ([]storage.Entry, *exportstate.State, error) {
	entries, err := f.dir.List(f.ctx)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if !slices.ContainsFunc(entries, func(e storage.Entry) bool { return !storage.IsPending(e.Name) && e.Name != storage.LeaseDir }) {
		return entries, nil, nil
	}
	earlier, err := exportstate.Read(f.ctx, f.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, fmt.Errorf("%s is not empty, and does not hold an export", f.dir)
	case errors.Is(err, exportstate.ErrLaterVersion) && f.options.Resume:
		return nil, nil, fmt.Errorf("%w %w", ErrChanged, err)
	case err != nil:
		return nil, nil, err
	case !f.options.Resume && !f.options.Replace:
		return nil, nil, fmt.Errorf("%s holds an export, which can be resumed: %w", f.dir, fs.ErrExist)
	}
	for _, e := range entries {
		if _, isPart := earlier.FindPart(e.Name); strings.HasPrefix(e.Name, "part-") && (!isPart || e.IsDir) {
			return nil, nil, fmt.Errorf("%v is not a part of the export in that directory, but readers would take it for one; move it away", f.dir.Join(e.Name))
		}
	}
	return entries, earlier, nil
}

// adopt continues with the state of an earlier run, if that made the same export.
func (f *Folder) adopt(earlier *exportstate.State, clockGiven bool) error {
	digests := f.job.ComputeDigests(earlier.Version)
	var changed string
	switch {
	case earlier.Source != digests.Source:
		changed = "the source has changed: it has other regions, files or settings"
	case earlier.Scan != digests.Scan || clockGiven && earlier.Now != f.state.Now:
		changed = "the scan has changed"
	case earlier.Output != digests.Output:
		changed = "the format, the schema, the split size or the handling of bad values or formulas has changed"
	default:
		f.state = earlier
		return nil
	}
	return fmt.Errorf("%w the export in %s: %s", ErrChanged, f.dir, changed)
}

func (f *Folder) plan(t *table.Table, s scan.Scan) error {
	entries, earlier, err := f.findEarlierExport()
	if err != nil {
		return err
	}
	f.state.Now = s.Now.UnixMilli()
	if s.Now.IsZero() {
		f.state.Now = time.Now().UnixMilli()
	}
	resuming := earlier != nil && f.options.Resume
	if resuming {
		err := f.adopt(earlier, !s.Now.IsZero())
		if err != nil && !f.options.Replace {
			return err
		}
		resuming = err == nil
	}
	s.Now = time.UnixMilli(f.state.Now)
	if f.Scanner, err = t.Scan(f.ctx, s, f.options.Scan); err != nil {
		return err
	}
	if !resuming {
		if err := f.planSplits(t); err != nil {
			return err
		}
	}
	kept, err := f.removeLeftovers(entries, resuming)
	if err != nil {
		return err
	}
	for i := range f.state.Splits {
		if !kept[f.formatPartName(i)] {
			f.missing = append(f.missing, i)
		}
	}
	if resuming {
		return nil
	}
	return f.writeFile(exportstate.FileName, func(w io.Writer) error { return json.NewEncoder(w).Encode(f.state) })
}

func (f *Folder) planSplits(t *table.Table) (err error) {
	if f.state.Splits, err = f.Scanner.Splits(); err != nil {
		return err
	}
	if len(f.state.Splits) == 0 { // an empty range still gets a part, which shows the fields
		first := &t.Regions[0]
		f.state.Splits = []table.Split{{Region: first.EncodedName, Stop: first.End}}
	}
	f.state.Checksum = f.state.ComputeChecksum()
	return nil
}

// removeLeftovers takes the mark of completion away first, and leaves the state to be replaced.
func (f *Folder) removeLeftovers(entries []storage.Entry, keepParts bool) (kept map[string]bool, _ error) {
	kept = map[string]bool{}
	for _, e := range entries { // sorted, and so with _SUCCESS before the parts
		isLeftover := e.Name == storage.SuccessMarker || storage.IsPending(e.Name) || !keepParts && exportstate.LooksLikePart(e.Name)
		if !isLeftover {
			kept[e.Name] = true
		} else if err := f.dir.Join(e.Name).RemoveAll(f.ctx); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

func (f *Folder) formatPartName(index int) string {
	return f.state.FormatPartName(index, f.options.Format.String())
}

func (f *Folder) writeFile(name string, write func(io.Writer) error) error {
	return f.dir.Join(name).WriteFile(f.ctx, true, func(w io.Writer) error {
		if err := write(w); err != nil {
			return err
		}
		return f.lock.Check(f.ctx)
	})
}

// Run writes the missing parts on all cores, and then marks the folder as complete.
func (f *Folder) Run() error {
	const maxWorkers = 32                                                             // each holds a row group in memory
	workerCount := min(parallel.ResolveThreads(f.options.Scan.Threads)+1, maxWorkers) // one may be waiting for the disk
	err := parallel.ForEach(f.ctx, workerCount, f.missing, func(_ context.Context, part int) error {
		return f.writeFile(f.formatPartName(part), func(w io.Writer) error {
			return writeSplits(w, f.Scanner, f.state.Splits[part:part+1], &f.options.Options)
		})
	})
	if err != nil {
		return err
	}
	if err := f.writeFile(storage.SuccessMarker, func(io.Writer) error { return nil }); err != nil {
		return err
	}
	f.options.report.sendCounts()
	if len(f.missing) == len(f.state.Splits) { // earlier parts may have any column
		f.options.report.sendAbsentColumns()
	}
	return nil
}
