package table

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/scan"
)

// Bounds on what is fetched from remote files before it is needed.
const (
	prefetchPerTask = 16 << 20
	prefetchWaiting = 32 << 20 // for all tasks that have not started
	maxTasksWaiting = 64
)

// prefetch starts to fetch some rows from the remote ones among a region's files. The result is for
// one run, and then for endPrefetch.
func (s *Scanner) prefetch(shared [][]scan.File, rows scan.Rows) (files [][]scan.File, _ error) {
	if !s.distant.Load() {
		return shared, nil
	}
	var total float64
	for _, file := range slices.Concat(shared...) {
		total += float64(file.Reader.Size())
	}
	for family, store := range shared {
		files = append(files, slices.Clone(store))
		for i, file := range store {
			relevance, err := s.plan.Relevance(family, file, rows)
			if part := rows.Intersect(s.order, file.Rows); err == nil && relevance == scan.Needed {
				files[family][i].Prefetch, err = file.Reader.Prefetch(hfile.PrefetchOptions{
					Start: part.Low, Stop: part.High, Backward: s.reverse,
					Size: int64(prefetchPerTask * float64(file.Reader.Size()) / total), Eager: s.limit == 0 && !s.sparse.Load(),
				})
			}
			if err != nil {
				endPrefetch(files)
				return nil, err
			}
		}
	}
	return files, nil
}

func endPrefetch(files [][]scan.File) {
	for _, store := range files {
		for _, file := range store {
			if file.Prefetch != nil {
				file.Prefetch.Close()
			}
		}
	}
}

// prepareAhead stands between plan and start, and has the tasks that wait there fetch their first bytes.
func (s *Scanner) prepareAhead(ctx context.Context, plan func(start func(*task) bool) error, start func(*task) bool) error {
	planning, refuse := context.WithCancel(ctx)
	defer refuse()
	room, waiting := semaphore.NewWeighted(prefetchWaiting), make(chan *task, maxTasksWaiting)
	weight := func(t *task) int64 { return min(max(t.split.Size, prefetchWaiting/maxTasksWaiting), prefetchPerTask) }
	var err error
	var work sync.WaitGroup
	work.Go(func() {
		defer close(waiting)
		err = plan(func(t *task) bool {
			if room.Acquire(planning, weight(t)) != nil {
				return false
			}
			work.Go(func() { s.prepare(t) })
			waiting <- t
			return true
		})
	})
	for t := range waiting {
		if planning.Err() != nil || !start(t) {
			refuse()
			s.finish(t)
		}
		room.Release(weight(t))
	}
	if work.Wait(); ctx.Err() != nil { // tasks may have been dropped
		return context.Cause(ctx)
	}
	return err
}
