package parallel_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/gohfile/go-hfile/internal/parallel"
)

func TestResolveThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for threads, expected := range map[int]int{-1: 4, 0: 4, 1: 1, 4: 4, 5: 4} {
		if got := parallel.ResolveThreads(threads); got != expected {
			t.Errorf("ResolveThreads(%d) = %d, expected %d", threads, got, expected)
		}
	}
}

func TestForEachIndexRunsEachIndexOnceWithinTheWorkerLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var startedCount atomic.Int64
		callCounts, release := make([]int, 10), make(chan struct{})
		var err error
		var loop sync.WaitGroup
		loop.Go(func() {
			err = parallel.ForEachIndex(t.Context(), 3, len(callCounts), func(_ context.Context, index int) error {
				startedCount.Add(1)
				<-release
				callCounts[index]++
				return nil
			})
		})
		synctest.Wait()
		if got := startedCount.Load(); got != 3 {
			t.Errorf("%d calls are running, expected 3", got)
		}
		close(release)
		loop.Wait()
		if err != nil || !slices.Equal(callCounts, slices.Repeat([]int{1}, 10)) {
			t.Errorf("got the call counts %v and %v", callCounts, err)
		}
	})
}

func TestForEachIndexReturnsTheFirstErrorAndCancelsTheRest(t *testing.T) {
	failure := errors.New("failure")
	var finishedCount atomic.Int64
	err := parallel.ForEachIndex(t.Context(), 2, 100, func(ctx context.Context, index int) error {
		defer finishedCount.Add(1)
		if index == 1 {
			return failure
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, failure) || finishedCount.Load() != 2 {
		t.Errorf("got %v after %d calls, expected %v after 2", err, finishedCount.Load(), failure)
	}
}

func TestForEachStartsNothingAfterCancellation(t *testing.T) {
	cause := errors.New("cause")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	err := parallel.ForEach(ctx, 2, []string{"item"}, func(context.Context, string) error {
		t.Error("work was called")
		return nil
	})
	if !errors.Is(err, cause) {
		t.Errorf("got %v, expected %v", err, cause)
	}
}
