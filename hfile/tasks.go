package hfile

import "github.com/gohfile/go-hfile/internal/parallel"

// maxBatchesInFlight bounds the memory of a reader or a writer on any number of cores. One goroutine
// cannot decode or encode cells for more.
const maxBatchesInFlight = 8

// batchesInFlight returns how much work to keep on other goroutines, for a Threads option.
func batchesInFlight(threads int) int {
	threads = parallel.ResolveThreads(threads)
	if threads == 1 {
		return 0
	}
	return min(threads+3, maxBatchesInFlight)
}

// A taskQueue gives each task a goroutine, so none outlives its work, and starts the tasks in order.
// Go would run the newest goroutine first, and cores would then idle while the oldest task, which the
// caller waits for, runs alone.
type taskQueue struct{ waiting chan func() }

func (q *taskQueue) start(task func()) {
	if q.waiting == nil {
		q.waiting = make(chan func(), maxBatchesInFlight)
	}
	waiting := q.waiting
	waiting <- task
	go func() { (<-waiting)() }()
}
