package inspect

import (
	"math"
	"math/big"
	"strconv"

	"github.com/gohfile/go-hfile/kv"
)

// printerStats gathers what -s shows. HBase takes all but the extremes and the count from a random
// sample of 1028 values; these are exact.
type printerStats struct {
	lastKeyLen, valueLen, rowSize, rowCells counter

	row, biggestRow             []byte
	keyLen, size, cells, record int64
}

// cellSize is a cell's size as HBase counts it in a row: unencoded, and without a sequence id.
func cellSize(c *kv.Cell) int64 {
	size := 8 + c.FlatLen() + len(c.Value)
	if len(c.Tags) > 0 {
		size += 2 + len(c.Tags)
	}
	return int64(size)
}

func (s *printerStats) add(c *kv.Cell) {
	if s.cells == 0 || string(c.Row) != string(s.row) {
		s.endRow()
		s.row = append(s.row[:0], c.Row...)
	}
	s.valueLen.add(int64(len(c.Value)))
	s.keyLen, s.size, s.cells = int64(c.FlatLen()), s.size+cellSize(c), s.cells+1
}

func (s *printerStats) endRow() {
	if s.cells == 0 {
		return
	}
	s.lastKeyLen.add(s.keyLen)
	s.rowSize.add(s.size)
	s.rowCells.add(s.cells)
	if s.size > s.record {
		s.record, s.biggestRow = s.size, append(s.biggestRow[:0], s.row...)
	}
	s.size, s.cells = 0, 0
}

func (p *Printer) printStats(s *printerStats) {
	p.printf("Stats:\n")
	if s.endRow(); s.record == 0 {
		p.printf("no data available for statistics\n")
		return
	}
	p.printHistogram("Key length", s.lastKeyLen.frequencies())
	p.printHistogram("Val length", s.valueLen.frequencies())
	p.printHistogram("Row size (bytes)", s.rowSize.frequencies())
	p.printHistogram("Row size (columns)", s.rowCells.frequencies())
	p.printf("\n\nKey of biggest row: %s\n", kv.Escape(s.biggestRow))
}

func (p *Printer) printHistogram(name string, fs frequencies) {
	count, sum := fs.totals()
	mean, squares := float64(sum)/float64(count), 0.0
	for _, f := range fs {
		squares += float64(f.count) * (float64(f.value) - mean) * (float64(f.value) - mean)
	}
	quantile := func(q float64) string {
		rank, part := math.Modf(q * float64(count+1))
		low, high := fs.nth(int64(rank)), fs.nth(int64(rank)+1)
		return javaFixed(float64(low) + float64(part*float64(high-low)))
	}
	p.printf("   %s:\n", name)
	for _, line := range [][2]any{
		{"min =", fs[0].value}, {"max =", fs[len(fs)-1].value},
		{"mean =", javaFixed(mean)}, {"stddev =", javaFixed(math.Sqrt(squares / float64(max(1, count-1))))}, {"median =", quantile(0.5)},
		{"75% <=", quantile(0.75)}, {"95% <=", quantile(0.95)}, {"98% <=", quantile(0.98)}, {"99% <=", quantile(0.99)},
		{"99.9% <=", quantile(0.999)}, {"count =", count},
	} {
		p.printf("%20s %v\n", line[0], line[1])
	}
	if p.Details {
		p.printRanges(fs)
	}
}

// javaFixed rounds to two places as Java does: the shortest decimal form, with halves going up.
func javaFixed(v float64) string {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(v, 'f', -1, 64))
	return exact.FloatString(2)
}

// printRanges leaves out the empty ranges, apart from the one before the first value.
func (p *Printer) printRanges(fs frequencies) {
	p.printf("           (range <= count):\n")
	var previous, seen int64
	for _, limit := range []int64{
		1, 3, 10, 50, 100, 500, 1e3, 5e3, 1e4, 5e4, 1e5, 5e5, 75e4, 1e6, 5e6, 1e7, 5e7, 1e8, math.MaxInt64,
	} {
		var count int64
		for ; len(fs) > 0 && fs[0].value <= limit; fs = fs[1:] {
			count += fs[0].count
		}
		if count > 0 && seen == 0 && previous > 0 {
			p.printf("%17d <= 0\n", previous)
		}
		if count > 0 && limit == math.MaxInt64 {
			p.printf("%17s <= %d\n", "inf", count)
		} else if count > 0 {
			p.printf("%17d <= %d\n", limit, count)
		}
		previous, seen = limit, seen+count
	}
}
