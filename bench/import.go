package main

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The columns of interop/src/BenchRows.java.
const (
	eventColumns = "HBASE_ROW_KEY,d:action,d:amount,d:city,d:country,d:device,d:page,d:price,d:referrer,d:session,d:user"
	docColumns   = "HBASE_ROW_KEY,d:field0,d:field1,d:field2,d:field3,d:field4,d:field5,d:field6,d:field7,d:field8,d:field9"
)

var writtenCells = regexp.MustCompile(`wrote ([\d,]+) cells`)

func (b *bench) importArgs(input, columns, format string, more ...string) []string {
	codec, encoding, _ := strings.Cut(format, ":")
	if columns != "" {
		more = append(more, "--columns", columns)
	}
	return append([]string{"import", input, "-o", b.path("imported"), "--timestamp", "1700000000000",
		"--compression", codec, "--encoding", encoding}, more...)
}

// timeImport times the whole process, sync included, but not the removal of the last run's output.
func (b *bench) timeImport(name string, runs int, args []string) (timing, error) {
	if !b.only.MatchString(name) {
		return timing{}, nil
	}
	best := timing{seconds: math.Inf(1)}
	for range runs {
		start := time.Now()
		out, err := b.hfile(args...).CombinedOutput()
		best.seconds = min(best.seconds, time.Since(start).Seconds())
		count := writtenCells.FindSubmatch(out)
		if err = errors.Join(err, os.RemoveAll(b.path("imported"))); err != nil || count == nil {
			return best, errors.Join(err, fmt.Errorf("%s: %s", name, out))
		}
		best.items, _ = strconv.ParseInt(strings.ReplaceAll(string(count[1]), ",", ""), 10, 64)
	}
	return best, nil
}

func (b *bench) importTsv() error {
	c := comparison{title: "Unsorted text to bulk-load files for 4 regions: `import` against ImportTsv"}
	for _, t := range benchTables {
		if !b.only.MatchString("import/" + t.name()) {
			continue
		}
		dir, hbase, err := b.peerTable(&t)
		if err != nil {
			return err
		}
		args := b.importArgs(dir+"/input.tsv", t.columns, t.format, "--splits", dir+"/splits.txt")
		if strings.HasPrefix(t.format, "ZSTD") {
			args = append(args, "--zstd", "framed")
		}
		ours, err := b.timeImport("import/"+t.name(), b.runs, args)
		if err != nil {
			return err
		}
		c.add(t.name(), hbase["importtsv/"+t.name()], ours, t.importing)
	}
	return b.report(&c)
}

// An eventShape is a way to spread the keys of generated events. They start with 8 hex digits, after the prefix.
type eventShape struct {
	name, prefix string
	regions      int
	place        func(random *rand.Rand, share float64) float64
}

func anywhere(random *rand.Rand, _ float64) float64 { return random.Float64() }

var shuffledEvents = eventShape{"shuffled", "", 4, anywhere}

// eventLineSize is about that of a line of writeEvents.
const eventLineSize = 107

// writeEvents returns the arguments that import what it has written.
func (b *bench) writeEvents(path string, rows int, s eventShape) ([]string, error) {
	var boundaries string
	for i := 1; i < s.regions; i++ {
		boundaries += fmt.Sprintf("%s%x\n", s.prefix, 16*i/s.regions)
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	out, r := bufio.NewWriterSize(f, 1<<20), rand.New(rand.NewPCG(uint64(b.seed), 0))
	words := strings.Fields("view click add_to_cart purchase search logout lisbon oslo nairobi lima osaka cairo home basket help")
	word := func() string { return words[r.IntN(len(words))] }
	for i := range rows {
		_, _ = fmt.Fprintf(out, "%s%08x-%010d\t%s\t%d\t%s\t%.2s\tdev-%d\t/%s/%s\t%d.%d\t%s.example\t%x\tu%d\n", // Flush reports a failure
			s.prefix, uint32(s.place(r, float64(i)/float64(rows))*math.MaxUint32), i, word(), r.IntN(100), word(), word(), r.IntN(300),
			word(), word(), r.IntN(1000), 10+r.IntN(90), word(), r.Uint64(), r.IntN(5_000_000))
	}
	return b.importArgs(path, eventColumns, "SNAPPY:FAST_DIFF", "--splits", b.path("event-splits.txt")),
		errors.Join(out.Flush(), f.Sync(), f.Close(), os.WriteFile(b.path("event-splits.txt"), []byte(boundaries), 0o666))
}

func (b *bench) timeEvents(s eventShape) (timing, error) {
	path := b.path("events.tsv")
	defer os.Remove(path)
	args, err := b.writeEvents(path, b.scaled(1_000_000), s)
	if err != nil {
		return timing{}, err
	}
	return b.timeImport("import-shapes/"+s.name, b.runs, args)
}

func (b *bench) importShapes() error {
	printHeader("`import` of a million events, by the order and shape of their keys", "Keys", "ms", "Against shuffled", "Target")
	var shuffled timing
	for i, s := range []eventShape{
		shuffledEvents,
		{"sorted", "", 4, func(_ *rand.Rand, share float64) float64 { return share }},
		{"reversed", "", 4, func(_ *rand.Rand, share float64) float64 { return 1 - share }},
		{"one region", "", 1, anywhere},
		{"shared prefix of 64 bytes", strings.Repeat("com.example.www/", 4), 4, anywhere},
	} {
		t, err := b.timeEvents(s)
		if err != nil {
			return err
		}
		if i == 0 {
			shuffled = t
		}
		if t.items > 0 && shuffled.items > 0 {
			ratio := t.seconds / shuffled.seconds
			printRow(s.name, figure(1e3*t.seconds), figure(ratio)+"x", b.verdict(ratio <= 2, "at most 2x"))
		}
	}
	return nil
}

func (b *bench) importMemory() error {
	small, err := b.timeEvents(shuffledEvents)
	if err != nil {
		return err
	}
	path := b.path("large.tsv")
	defer os.Remove(path)
	args, err := b.writeEvents(path, b.scaled(5_000_000_000/eventLineSize), shuffledEvents)
	if err != nil {
		return err
	}
	args = append(args, "--memory", "256MiB")
	large, err := b.timeImport("import-memory/speed", 1, args)
	if err != nil {
		return err
	}
	if small.items > 0 && large.items > 0 {
		inMemory, onDisk := float64(small.items)/small.seconds/1e6, float64(large.items)/large.seconds/1e6
		printHeader("`import` of shuffled events, in million cells a second", "107 MB in memory", "5 GB in 256 MiB", "Ratio", "Target")
		printRow(figure(inMemory), figure(onDisk), figure(onDisk/inMemory)+"x", b.atLeast(onDisk/inMemory, 0.5))
	}
	defer os.RemoveAll(b.path("imported"))
	printMemoryHeader("Peak memory, on 5 GB of shuffled events")
	return b.reportMemory("`import --memory 256MiB`", 400, args...)
}
