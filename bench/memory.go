package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/hfile"
)

// memory measures the commands' peak on a file of 5 GB.
func (b *bench) memory() error {
	large, rewritten := b.path("large.hfile"), b.path("rewritten.hfile")
	defer os.Remove(large)
	defer os.Remove(rewritten)
	if err := b.writeLargeFile(large, int64(b.scale*5e9)); err != nil {
		return err
	}
	printMemoryHeader("Peak memory, on a 5 GB file of events")
	return errors.Join(
		b.reportMemory("`count`", 100, "count", large),
		b.reportMemory("`rewrite`", 100, "rewrite", large, "-o", rewritten),
		b.reportMemory("`rewrite` to ZSTD", 100, "rewrite", large, "-o", rewritten, "--force", "--compression", "zstd"),
	)
}

func printMemoryHeader(title string) {
	printHeader(title, "Command", "Seconds", "Resident MB", "Target")
}

// reportMemory runs the binary under GNU time. A direct child would inherit this process's own peak.
func (b *bench) reportMemory(name string, limitMB float64, args ...string) error {
	if !b.only.MatchString("memory/" + name) {
		return nil
	}
	result, start := b.path("peak.txt"), time.Now()
	cmd := exec.CommandContext(b.ctx, "time", append([]string{"-f", "%M", "-o", result, b.binary}, args...)...)
	if err := runQuietly(cmd); err != nil {
		return err
	}
	seconds := time.Since(start).Seconds()
	text, err := os.ReadFile(result)
	if err != nil {
		return err
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	peakMB := kib * 1024 / 1e6
	printRow(name, figure(seconds), figure(peakMB), b.verdict(peakMB < limitMB, fmt.Sprintf("%g MB", limitMB)))
	return err
}

// writeLargeFile repeats the events under rising row prefixes.
func (b *bench) writeLargeFile(path string, size int64) error {
	source, err := b.eventsFile("NONE-NONE")
	if err != nil {
		return err
	}
	r, err := hfile.Open(source, hfile.ReaderOptions{})
	if err != nil {
		return err
	}
	defer r.Close()
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	w, err := hfile.NewWriter(f, hfile.WriterOptions{})
	if err != nil {
		return err
	}
	defer w.Abandon()
	for round := int64(0); round*r.Size() < size; round++ {
		prefix := fmt.Appendf(make([]byte, 0, 64), "%04d", round)
		for c, err := range r.Cells(hfile.IterOptions{}) {
			if err != nil {
				return err
			}
			moved := *c
			moved.Row = append(prefix, c.Row...) // reuses the room after the prefix
			if err := w.Append(&moved); err != nil {
				return err
			}
		}
	}
	return w.Close()
}
