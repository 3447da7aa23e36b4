package main

import (
	"cmp"
	"encoding/hex"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

var byProcessor = flag.Bool("processor", false, "in the shapes and growth suites, take processor times, which a busy machine changes less")

// shapesKey is the master key in interop/src/BenchShapes.java.
const shapesKey = "000102030405060708090a0b0c0d0e0f"

// An oddCase is a line of the cases.tsv that BenchShapes.java leaves.
type oddCase struct{ work, name, input, argument string }

// An oddWork does the work of a case once, and returns the number of its cells.
type oddWork func(*digest) (int64, error)

// A digest reads each part of each cell, as BenchShapes.see does.
type digest struct{ cells, sum int64 }

func (d *digest) see(c *kv.Cell) {
	d.cells++
	d.sum += int64(int8(c.Row[len(c.Row)-1])) + int64(len(c.Qualifier)+len(c.Tags)) + c.Timestamp
	if n := len(c.Value); n > 0 {
		d.sum += int64(n) + int64(int8(c.Value[n-1]))
	}
}

func (d *digest) Cells(cells []kv.Cell) error {
	for i := range cells {
		d.see(&cells[i])
	}
	return nil
}

func (*digest) EndRow([]byte) error { return nil }

type oddResult struct {
	name            string
	hbase, one, all float64 // seconds
}

func (b *bench) peerShapes() (map[string]timing, error) {
	return b.peer("shapes", "BenchShapes", b.path("shapes"), fmt.Sprint(b.scale), strconv.Itoa(b.seed))
}

func shapesReaderOptions() hfile.ReaderOptions {
	key, _ := hex.DecodeString(shapesKey) // a constant
	return hfile.ReaderOptions{MasterKey: key}
}

// shapes times data and scans that are out of the ordinary.
func (b *bench) shapes() error {
	hbase, err := b.peerShapes()
	if err != nil {
		return err
	}
	text, err := os.ReadFile(b.path("shapes", "cases.tsv"))
	if err != nil {
		return err
	}
	var results []oddResult
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) != 4 {
			return fmt.Errorf("cases.tsv has the line %q", line)
		}
		if c := (oddCase{fields[0], fields[1], fields[2], fields[3]}); b.only.MatchString(c.name) {
			result, err := b.timeOddCase(c, hbase[c.name], hbase["processor/"+c.name])
			if err != nil {
				return err
			}
			results = append(results, result)
		}
	}
	b.reportShapes(results)
	return nil
}

// timeOddCase fails unless we see the cells that HBase saw. The items of its processor time are their digest.
func (b *bench) timeOddCase(c oddCase, wall, processor timing) (oddResult, error) {
	r := oddResult{name: c.name, hbase: wall.seconds}
	if *byProcessor {
		r.hbase = processor.seconds
	}
	err := b.withOddWork(c, func(work oddWork) error {
		for cores, seconds := range []*float64{&r.all, &r.one} {
			least := math.Inf(1)
			t, err := b.fastest(c.name, cores, func() (int64, error) {
				var d digest
				start := processorTime()
				cells, err := work(&d)
				least = min(least, (processorTime() - start).Seconds())
				if err == nil && (cells != wall.items || d.sum != processor.items) {
					err = fmt.Errorf("HBase saw %d cells with the digest %d, and we %d with %d", wall.items, processor.items, cells, d.sum)
				}
				return cells, err
			})
			if err != nil {
				return err
			}
			if *seconds = t.seconds; *byProcessor {
				*seconds = least
			}
		}
		return nil
	})
	return r, err
}

func (b *bench) reportShapes(results []oddResult) {
	if len(results) == 0 {
		return
	}
	title := "Odd shapes, worst first"
	if *byProcessor {
		title += ", by processor time"
	}
	slices.SortFunc(results, func(a, b oddResult) int { return cmp.Compare(a.hbase/a.one, b.hbase/b.one) })
	printHeader(title, "Case", "HBase, ms", "One thread, ms", "Ratio", "All cores, ms", "Ratio", "Target")
	var logOne, logAll float64
	for _, r := range results {
		one, all := r.hbase/r.one, r.hbase/r.all
		logOne, logAll = logOne+math.Log(one), logAll+math.Log(all)
		printRow(r.name, figure(1e3*r.hbase), figure(1e3*r.one), figure(one)+"x", figure(1e3*r.all), figure(all)+"x", b.atLeast(min(one, all), 1))
	}
	n := float64(len(results))
	printRow("geometric mean", "", "", figure(math.Exp(logOne/n))+"x", "", figure(math.Exp(logAll/n))+"x", "")
}
