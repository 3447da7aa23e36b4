package main

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/internal/testutil/oracle"
	"github.com/gohfile/go-hfile/kv"
)

// A timing is the fastest run of some work. The zero timing is work that was left out.
type timing struct {
	items   int64
	seconds float64
}

// fastest times work as interop/src/Timer.java does, on that many cores; 0 is all.
func (b *bench) fastest(name string, cores int, work func() (items int64, err error)) (timing, error) {
	if !b.only.MatchString(name) {
		return timing{}, nil
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	runtime.GC()
	best := timing{seconds: math.Inf(1)}
	for range b.runs {
		start := time.Now()
		items, err := work()
		if err != nil {
			return best, fmt.Errorf("%s: %w", name, err)
		}
		best = timing{items, min(best.seconds, time.Since(start).Seconds())}
	}
	return best, nil
}

// process times a whole command, whose output goes to the null device.
func (b *bench) process(name string, command func() *exec.Cmd) (timing, error) {
	return b.fastest(name, 0, func() (int64, error) { return 1, runQuietly(command()) })
}

func runQuietly(cmd *exec.Cmd) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%w\n%s", err, &stderr)
	}
	return nil
}

func (b *bench) hfile(args ...string) *exec.Cmd { return exec.CommandContext(b.ctx, b.binary, args...) }

// sink keeps the compiler from dropping the work on cells.
var sink int64 //nolint:unused // written on purpose, and never read

// weight reads each part of a cell, as Timer.weight does for HBase.
func weight(c *kv.Cell) int64 {
	return int64(c.Row[0]) + int64(len(c.Qualifier)) + c.Timestamp + int64(c.Value[len(c.Value)-1])
}

// peer runs one of HBase's benchmarks, and returns its timings by name. The label names the results.
func (b *bench) peer(label, class string, args ...string) (map[string]timing, error) {
	saved := b.path(label + ".hbase.tsv")
	text, err := os.ReadFile(saved)
	if err != nil || !b.reuse {
		log.Printf("timing HBase: %s", label)
		cmd := oracle.Command(b.ctx, class, args...)
		cmd.Env = append(os.Environ(), fmt.Sprintf("ORACLE_JAVA_OPTS=-Xms10g -Xmx10g -XX:+UseParallelGC -Druns=%d", b.runs))
		out, err := oracle.Output(cmd)
		if err != nil {
			return nil, err
		}
		text = []byte(out)
		if err := os.WriteFile(saved, text, 0o666); err != nil {
			return nil, err
		}
	}
	timings := map[string]timing{}
	for line := range strings.Lines(string(text)) {
		var name string
		var t timing
		if _, err := fmt.Sscan(line, &name, &t.items, &t.seconds); err == nil {
			timings[name] = t
		}
	}
	return timings, nil
}
