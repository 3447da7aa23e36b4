// Package parallel has the parallel loop and the default thread count that all packages share.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// ResolveThreads returns the number of workers for a Threads option: threads, but at most GOMAXPROCS, which is also
// the default for 0.
func ResolveThreads(threads int) int {
	limit := runtime.GOMAXPROCS(0)
	if threads <= 0 {
		return limit
	}
	return min(threads, limit)
}

// ForEachIndex calls work for the indexes from 0 to count-1, which it starts in ascending order on at most
// workerCount goroutines. The first error cancels the context that work receives, and no further call starts.
// ForEachIndex waits for all running calls, and returns that error or the cause of ctx's cancellation.
func ForEachIndex(ctx context.Context, workerCount, count int, work func(ctx context.Context, index int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var startedCount atomic.Int64
	var workers sync.WaitGroup
	for range min(max(workerCount, 1), count) {
		workers.Go(func() {
			for ctx.Err() == nil {
				index := startedCount.Add(1) - 1
				if index >= int64(count) {
					return
				}
				if err := work(ctx, int(index)); err != nil {
					cancel(err)
				}
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

// ForEach is ForEachIndex for the elements of items.
func ForEach[T any](ctx context.Context, workerCount int, items []T, work func(ctx context.Context, item T) error) error {
	return ForEachIndex(ctx, workerCount, len(items), func(ctx context.Context, index int) error { return work(ctx, items[index]) })
}
