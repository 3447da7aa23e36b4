package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/splits"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/inspect"
	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/storage"
)

// Each attempt at a task writes JOB/ATTEMPT/FAMILY/FILE, where JOB lies beside the output. That is a level
// deeper than the bulk loader looks. The commit takes the files of the attempts that Spark has chosen.

// jobMarker is there from the start of a job to its end.
const jobMarker = "_running"

// An attemptFile is one that a task has written.
type attemptFile struct {
	Attempt, Name, Family string
	Region                int
	Cells, Size           int64
}

func (a *app) locateJob(ctx context.Context, r *sparkRequest) (out, job storage.Path, err error) {
	if !storage.IsPending(r.Job) || path.Base(r.Job) != r.Job {
		return out, job, fmt.Errorf("%+q is not the name of a job", r.Job)
	}
	if out, err = a.locate(ctx, r.Options["path"]); err != nil {
		return out, job, err
	}
	return out, out.Join("..", r.Job), nil
}

func adviseOverwrite(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf(`%s; nothing is ever added to earlier output, and the mode "overwrite" replaces it`, err.Error())
	}
	return err
}

func (a *app) sparkBegin(ctx context.Context, r *sparkRequest) (any, error) {
	plan, err := a.prepareWrite(ctx, r)
	if err != nil {
		return nil, err
	}
	if plan.Sample > 0 {
		return nil, errors.New("only hfile_spark.write() can take boundaries from a sample; or give split-algorithm, splits or splits-from")
	}
	r.Job = storage.PendingName()
	plan.Job = r.Job
	out, job, err := a.locateJob(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.Options["file-mode"] != "" {
		mode, _ := parseFileMode(r.Options["file-mode"]) // prepareWrite has checked it
		job, err = job.WithMode(mode)
	} else if _, statErr := out.Stat(ctx); !errors.Is(statErr, fs.ErrNotExist) { // the output keeps its mode, which may be any
		job = job.Private()
	}
	if err != nil {
		return nil, err
	}
	return plan, job.Join(jobMarker).WriteFile(ctx, false, func(io.Writer) error { return nil })
}

func (a *app) sparkWrite(ctx context.Context, r *sparkRequest) (_ any, err error) {
	o, err := a.parseSparkImport(ctx, r)
	if err != nil {
		return nil, err
	}
	_, job, err := a.locateJob(ctx, r)
	if err != nil {
		return nil, err
	}
	if _, err := job.Join(jobMarker).Stat(ctx); err != nil {
		return nil, fmt.Errorf("the job has ended, or this executor does not share the output's storage with the driver: %w", err)
	}
	defer func() { // a late attempt would bring the job's folder back
		ctx := context.WithoutCancel(ctx)
		if _, statErr := job.Join(jobMarker).Stat(ctx); errors.Is(statErr, fs.ErrNotExist) {
			err = errors.Join(errors.New("the job has ended"), job.RemoveAll(ctx))
		}
	}()
	target, err := a.sparkTarget(ctx, o)
	if err != nil {
		return nil, err
	}
	defer limitHeap(cmp.Or(o.bulk.job.Memory, bulkload.DefaultMemory))()
	attempt, files := rand.Text(), []attemptFile{}
	o.bulk.output.path = job.Join(attempt).String()
	summary, err := a.importStream(ctx, o, target)
	for _, f := range summary.Files {
		files = append(files, attemptFile{attempt, f.Name, f.Family, f.Region, f.Cells, f.Size})
	}
	return files, err
}

func (a *app) sparkAbort(ctx context.Context, r *sparkRequest) (_ any, err error) {
	_, job, err := a.locateJob(ctx, r)
	if err != nil {
		return nil, err
	}
	const tries = 5 // attempts that Spark is still ending may add to it
	for range tries {
		if err = cmp.Or(job.Join(jobMarker).RemoveAll(ctx), job.RemoveAll(ctx)); err == nil {
			break
		}
	}
	return nil, err
}

func (a *app) sparkCommit(ctx context.Context, r *sparkRequest) (any, error) {
	o, err := a.parseSparkImport(ctx, r)
	if err != nil {
		return nil, err
	}
	_, job, err := a.locateJob(ctx, r)
	if err != nil {
		return nil, err
	}
	out, err := a.locateBulkOutput(ctx, &o.bulk)
	if err != nil {
		return nil, err
	}
	sink, err := out.CreateDir(ctx, o.bulk.output.force)
	if err != nil {
		return nil, adviseOverwrite(err)
	}
	defer sink.Abort()
	if err := bulkload.CheckEarlierOutput(ctx, out, a.access.readerOptions()); err != nil {
		return nil, err
	}
	if err := a.gather(ctx, sink, job, r.Files, cmp.Or(o.bulk.job.MaxFileSize, bulkload.DefaultMaxFileSize)); err != nil {
		return nil, err
	}
	if err := a.saveBoundaries(ctx, o); err != nil {
		return nil, err
	}
	if err := sink.Commit(ctx); err != nil {
		return nil, adviseOverwrite(err)
	}
	if _, err := a.sparkAbort(ctx, r); err != nil {
		a.notef("warning: the output is complete, but %v could not be removed: %v", job, err)
	}
	return nil, nil
}

func (a *app) createSplitsFile(ctx context.Context, f *bulkFlags) (storage.PendingFile, error) {
	return a.createFile(ctx, f.saveSplits, plaintextOutput, f.output.force)
}

func (a *app) saveBoundaries(ctx context.Context, o *sparkImport) error {
	if o.bulk.saveSplits == "" {
		return nil
	}
	file, err := a.createSplitsFile(ctx, &o.bulk)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := splits.WriteText(file, o.boundaries); err != nil {
		return err
	}
	return file.Commit()
}

// gather moves the files into the sink. Without a shuffle, every task may have one for the same region and
// family, and they are merged where the loader would refuse so many.
func (a *app) gather(ctx context.Context, sink storage.Sink, job storage.Path, files []attemptFile, maxSize int64) error {
	const filesAtOnce, filesPerMerge = 8, 64
	type store struct {
		region int
		family string
	}
	stores := map[store][]attemptFile{}
	for _, f := range files {
		stores[store{f.Region, f.Family}] = append(stores[store{f.Region, f.Family}], f)
	}
	var groups [][]attemptFile
	for own := range maps.Values(stores) {
		parts := int64(len(own))
		if len(own) > inspect.DefaultMaxFiles && slices.ContainsFunc(own, func(f attemptFile) bool { return f.Attempt != own[0].Attempt }) {
			var size int64
			for _, f := range own {
				size += f.Size
			}
			parts = min(inspect.DefaultMaxFiles, 1+max(size/maxSize, parts/filesPerMerge))
		}
		groups = slices.AppendSeq(groups, slices.Chunk(own, (len(own)+int(parts)-1)/int(parts)))
	}
	return parallel.ForEach(ctx, filesAtOnce, groups, func(ctx context.Context, group []attemptFile) error {
		return a.gatherAsOne(ctx, sink, job, group)
	})
}

func (a *app) gatherAsOne(ctx context.Context, sink storage.Sink, job storage.Path, files []attemptFile) error {
	if len(files) == 1 {
		return sink.Adopt(ctx, job.Join(files[0].Attempt, files[0].Name).Name, files[0].Name)
	}
	var inputs []*hfile.Reader
	for _, f := range files {
		r, closer, err := a.openReader(ctx, job.Join(f.Attempt, f.Name).String(), nil)
		if err != nil {
			return err
		}
		defer closer.Close()
		inputs = append(inputs, r)
	}
	settings, err := hfile.RewriteOptions(inputs...)
	if err != nil {
		return err
	}
	merged, err := sink.Create(ctx, files[0].Name)
	if err != nil {
		return err
	}
	return cmp.Or(hfile.Rewrite(merged, settings, inputs...), merged.Close())
}
