//go:build interop

package interop

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

var liveSteps = flag.Int("live-steps", 8, "count a live table until HBase has flushed, compacted, split and merged it `N` times each")

// A stepLog holds what the class BusyTable has printed.
type stepLog struct {
	mu     sync.Mutex
	counts map[string]int
	ended  bool
}

func (l *stepLog) readFrom(stdout io.Reader, firstFlush chan<- struct{}) {
	signalFlush := sync.OnceFunc(func() { close(firstFlush) })
	defer signalFlush()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		step, _, _ := strings.Cut(lines.Text(), " ")
		l.mu.Lock()
		l.counts[step]++
		l.mu.Unlock()
		if step == "flush" {
			signalFlush()
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
}

// getProgress returns the number of flushed batches, and whether the test has seen enough steps.
func (l *stepLog) getProgress() (batchCount int, isDone bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts["flush"], l.ended || min(l.counts["compact"], l.counts["split"], l.counts["merge"]) >= *liveSteps
}

// Each count is limited to the batches that were flushed before it started, so it has one correct result.
func TestCountOfLiveTableIsCorrectOrFails(t *testing.T) {
	const rowsPerBatch = 200
	program, dir := binary(t), t.TempDir()
	server := oracle.Command(t.Context(), "BusyTable", dir, strconv.Itoa(*seed), strconv.Itoa(rowsPerBatch))
	var serverErrors strings.Builder
	server.Stderr = &serverErrors
	stdin, err := server.StdinPipe()
	ht.Must(t, err)
	stdout, err := server.StdoutPipe()
	ht.Must(t, err)
	ht.Must(t, server.Start())
	steps, firstFlush := &stepLog{counts: map[string]int{}}, make(chan struct{})
	var reader sync.WaitGroup
	reader.Go(func() { steps.readFrom(stdout, firstFlush) })
	<-firstFlush

	var successCount, failureCount int
	for batchCount, isDone := steps.getProgress(); !isDone; batchCount, isDone = steps.getProgress() {
		got, err := exec.CommandContext(t.Context(), program, "count", filepath.Join(dir, "root"), "--table=busy", "--ignore-wals",
			fmt.Sprint("--time-range=,", batchCount+1)).Output()
		expected := fmt.Sprintf("%d\t%d\n", batchCount*rowsPerBatch, 2*batchCount*rowsPerBatch)
		switch exit, failed := errors.AsType[*exec.ExitError](err); {
		case failed && exit.ExitCode() == 1 && len(got) == 0:
			failureCount++
			t.Logf("%s", exit.Stderr)
		case err == nil && string(got) == expected:
			successCount++
		default:
			t.Errorf("got %q and %v, expected %q or exit status 1", got, err, expected)
		}
	}

	ht.Must(t, stdin.Close())
	reader.Wait()
	if err := server.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &serverErrors)
	}
	t.Logf("%d correct counts and %d failures during %v", successCount, failureCount, steps.counts)
	if successCount <= failureCount {
		t.Errorf("only %d of %d counts succeeded", successCount, successCount+failureCount)
	}
}
