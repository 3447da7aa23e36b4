package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// The rows of the tiny input and of the usual one. The large one has ten times the usual.
const tinyRows, usualRows = 12, 60_000

// mostGrowth is the target for the time on ten times the input. It leaves room for a sort, and for noise.
const mostGrowth = 15

// A cost is the least time of some work, and its peak memory.
type cost struct{ seconds, megabytes float64 }

// A growthInput is a folder with the same cells in each form that commands take.
type growthInput struct {
	dir      string
	file     string   // an HFile
	source   []string // names a snapshot or a table, in the root that it starts with
	settings []string // for every command
}

// growth shows how time and memory follow the size and the shape of the input.
func (b *bench) growth() error {
	defer os.RemoveAll(b.path("growth", "out"))
	var inputs []growthInput
	for _, rows := range []int{tinyRows, b.scaled(usualRows), 10 * b.scaled(usualRows)} {
		in, err := b.prepareSize(rows)
		if err != nil {
			return err
		}
		inputs = append(inputs, in)
	}
	printGrowthHeader("Growth of the commands", "Command", "resident")
	for _, c := range growthCommands {
		if err := b.reportGrowth("command/", c.name, inputs, func(in growthInput) (cost, error) { return b.commandCost(in, c.line, b.growthRuns()) }); err != nil {
			return err
		}
	}
	printGrowthHeader("Growth of the library's calls", "Call", "heap")
	for _, c := range growthCalls {
		if err := b.reportGrowth("call/", c.name, inputs, func(in growthInput) (cost, error) { return b.callCost(in, c.call) }); err != nil {
			return err
		}
	}
	return b.commandsOnShapes()
}

// growthRuns is small, since the suite looks for factors and not for percents.
func (b *bench) growthRuns() int { return min(b.runs, 2) }

func printGrowthHeader(title, what, memory string) {
	printHeader(fmt.Sprintf("%s, with peak %s memory", title, memory), what,
		"Tiny, ms", "Usual, ms", "Tenfold, ms", "Growth", "Tiny, MB", "Usual, MB", "Tenfold, MB", "Growth", "Target")
}

func (b *bench) reportGrowth(kind, name string, inputs []growthInput, measure func(growthInput) (cost, error)) error {
	if !b.only.MatchString(kind + name) {
		return nil
	}
	var times, sizes []string
	costs := make([]cost, len(inputs))
	for i, in := range inputs {
		var err error
		if costs[i], err = measure(in); err != nil {
			return fmt.Errorf("%s on %s: %w", name, in.dir, err)
		}
		times, sizes = append(times, figure(1e3*costs[i].seconds)), append(sizes, figure(costs[i].megabytes))
	}
	slower, larger := costs[2].seconds/costs[1].seconds, costs[2].megabytes/costs[1].megabytes
	row := append(append([]string{"`" + name + "`"}, times...), figure(slower)+"x")
	row = append(append(row, sizes...), figure(larger)+"x")
	printRow(append(row, b.verdict(max(slower, larger) <= mostGrowth, fmt.Sprintf("at most %dx", mostGrowth)))...)
	return nil
}

// commandCost runs the binary under GNU time, for the reason that reportMemory gives.
func (b *bench) commandCost(in growthInput, line string, runs int) (cost, error) {
	least, result := cost{seconds: math.Inf(1)}, b.path("growth", "peak.txt")
	for range runs {
		if err := os.RemoveAll(b.path("growth", "out")); err != nil {
			return least, err
		}
		cmd := exec.CommandContext(b.ctx, "time", append([]string{"-f", "%M", "-o", result, b.binary}, b.expand(in, line)...)...)
		start := time.Now()
		if err := runQuietly(cmd); err != nil {
			return least, err
		}
		took := time.Since(start)
		if *byProcessor {
			took = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
		text, readErr := os.ReadFile(result)
		kib, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
		if err := errors.Join(readErr, err); err != nil {
			return least, err
		}
		least = cost{min(least.seconds, took.Seconds()), max(least.megabytes, kib*1024/1e6)}
	}
	return least, nil
}
