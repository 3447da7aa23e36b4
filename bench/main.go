// Command bench runs HBase and this project side by side on the same data, and prints the ratios
// of their times. It needs Java 17, Maven and an idle machine.
//
//	go run ./bench [FLAG...] [SUITE...]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

type suite struct {
	name string
	run  func(*bench) error
}

var suites = []suite{
	{"files", (*bench).files},
	{"commands", (*bench).commands},
	{"memory", (*bench).memory},
	{"tables", (*bench).tables},
	{"scans", (*bench).scans},
	{"remote", (*bench).remote},
	{"table-memory", (*bench).tableMemory},
	{"import", (*bench).importTsv},
	{"import-shapes", (*bench).importShapes},
	{"import-memory", (*bench).importMemory},
	{"trie", (*bench).trie},
	{"operator", (*bench).operator},
	{"tune", (*bench).tune},
	{"export", (*bench).export},
	{"import-formats", (*bench).importFormats},
	{"export-memory", (*bench).exportMemory},
	{"shapes", (*bench).shapes},
	{"growth", (*bench).growth},
	{"spark", (*bench).spark},
}

// A bench is one run of the benchmarks.
type bench struct {
	ctx   context.Context
	dir   string
	seed  int
	scale float64
	runs  int
	reuse bool
	only  *regexp.Regexp

	binary string
	missed int // targets
}

func main() {
	log.SetFlags(0)
	b := &bench{ctx: context.Background()}
	flag.StringVar(&b.dir, "dir", "", "keep data and HBase's results in this `folder` (default: a temporary one)")
	flag.IntVar(&b.seed, "seed", 1, "seed of the data")
	flag.Float64Var(&b.scale, "scale", 1, "multiply the number of rows")
	flag.IntVar(&b.runs, "runs", 5, "take the fastest of this many runs, on both sides")
	flag.BoolVar(&b.reuse, "reuse", false, "while tuning, reuse HBase's results in -dir")
	only := flag.String("only", "", "time only our cases whose names match this `pattern`")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.Parse()
	b.only = regexp.MustCompile(*only)
	if err := b.run(flag.Args(), *profile); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(names []string, profile string) (err error) {
	var known []string
	for _, s := range suites {
		known = append(known, s.name)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(known, name) }); i >= 0 {
		return fmt.Errorf("unknown suite %q: want %s", names[i], strings.Join(known, ", "))
	}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "hfile-bench"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	if b.binary, err = oracle.BuildCommand(b.ctx, b.dir); err != nil {
		return err
	}
	if profile != "" {
		f, err := os.Create(profile)
		if err != nil {
			return err
		}
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	for _, s := range suites {
		if len(names) == 0 || slices.Contains(names, s.name) {
			if err := s.run(b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	if b.missed > 0 {
		return fmt.Errorf("%d targets missed", b.missed)
	}
	return nil
}

func (b *bench) path(elem ...string) string {
	return filepath.Join(append([]string{b.dir}, elem...)...)
}

func (b *bench) scaled(rows int) int { return max(1, int(float64(rows)*b.scale)) }
