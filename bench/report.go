package main

import (
	"fmt"
	"math"
	"strings"
)

// A comparison is one kind of work, timed on both sides for several cases.
type comparison struct {
	title string
	// perItem shows microseconds for each item in place of milliseconds in all.
	perItem bool
	// mean is the target for the geometric mean of the ratios, or 0.
	mean  float64
	cases []comparedCase
}

type comparedCase struct {
	name        string
	hbase, ours timing
	least       float64 // the target for this case's ratio, or 0
}

func (c *comparison) add(name string, hbase, ours timing, least float64) {
	if ours != (timing{}) {
		c.cases = append(c.cases, comparedCase{name, hbase, ours, least})
	}
}

// report prints a comparison in Markdown. It fails if the two sides did different amounts of work.
func (b *bench) report(c *comparison) error {
	if len(c.cases) == 0 {
		return nil
	}
	unit := "ms"
	if c.perItem {
		unit = "µs"
	}
	printHeader(c.title, "Case", "HBase, "+unit, "hfile, "+unit, "Ratio", "Target")
	var logSum float64
	for _, k := range c.cases {
		if k.hbase.items != k.ours.items {
			return fmt.Errorf("%s, %s: HBase handled %d items, and we %d", c.title, k.name, k.hbase.items, k.ours.items)
		}
		scale, ratio := 1e3, k.hbase.seconds/k.ours.seconds
		if c.perItem {
			scale = 1e6 / float64(k.ours.items)
		}
		logSum += math.Log(ratio)
		printRow(k.name, figure(scale*k.hbase.seconds), figure(scale*k.ours.seconds), figure(ratio)+"x", b.atLeast(ratio, k.least))
	}
	if mean := math.Exp(logSum / float64(len(c.cases))); c.mean > 0 {
		printRow("geometric mean", "", "", figure(mean)+"x", b.atLeast(mean, c.mean))
	}
	return nil
}

func (b *bench) atLeast(ratio, target float64) string {
	if target == 0 {
		return ""
	}
	return b.verdict(ratio >= target, fmt.Sprintf("%gx", target))
}

func (b *bench) verdict(met bool, target string) string {
	if met {
		return target + ", met"
	}
	b.missed++
	return target + ", MISSED"
}

// figure keeps three significant digits, and all whole ones.
func figure(v float64) string {
	return fmt.Sprintf("%.*f", min(2, max(0, 2-int(math.Floor(math.Log10(v))))), v)
}

func printHeader(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	printRow(columns...)
	fmt.Println("|---|" + strings.Repeat("--:|", len(columns)-1))
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
