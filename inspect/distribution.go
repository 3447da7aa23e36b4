package inspect

import (
	"maps"
	"math"
	"math/bits"
	"slices"
)

// A counter counts how often each value occurs, so that its quantiles are exact. Sizes that add up
// to n have fewer than √(2n) distinct values, which bounds its memory.
type counter struct {
	small [1024]int64
	large map[int64]int64
}

func (c *counter) add(v int64) {
	if uint64(v) < uint64(len(c.small)) {
		c.small[v]++
	} else {
		c.addMany(v, 1)
	}
}

func (c *counter) addMany(v, n int64) {
	if uint64(v) < uint64(len(c.small)) {
		c.small[v] += n
		return
	}
	if c.large == nil {
		c.large = map[int64]int64{}
	}
	c.large[v] += n
}

func (c *counter) merge(other *counter) {
	for _, f := range other.frequencies() {
		c.addMany(f.value, f.count)
	}
}

type frequency struct{ value, count int64 }

// frequencies is sorted by value.
type frequencies []frequency

func (c *counter) frequencies() (fs frequencies) {
	for v, n := range c.small {
		if n > 0 {
			fs = append(fs, frequency{int64(v), n})
		}
	}
	for _, v := range slices.Sorted(maps.Keys(c.large)) {
		fs = append(fs, frequency{v, c.large[v]})
	}
	return fs
}

func (fs frequencies) totals() (count, sum int64) {
	for _, f := range fs {
		count, sum = count+f.count, sum+f.count*f.value
	}
	return count, sum
}

// nth returns the value of that rank, counting from 1; a rank outside the values gives the nearest.
func (fs frequencies) nth(rank int64) int64 {
	for _, f := range fs {
		if rank -= f.count; rank <= 0 {
			return f.value
		}
	}
	return fs[len(fs)-1].value
}

// A Distribution describes some sizes or counts exactly. A percentile is the least value that so many
// percent do not exceed.
type Distribution struct {
	Count int64   `json:"count"`
	Sum   int64   `json:"sum"`
	Mean  float64 `json:"mean"`
	Min   int64   `json:"min"`
	P50   int64   `json:"p50"`
	P90   int64   `json:"p90"`
	P99   int64   `json:"p99"`
	Max   int64   `json:"max"`
	// Buckets go by powers of two, from the one of Min to the one of Max.
	Buckets []Bucket `json:"buckets"`
}

// A Bucket counts the values in a range. Both ends are included.
type Bucket struct {
	From  int64 `json:"from"`
	To    int64 `json:"to"`
	Count int64 `json:"count"`
}

func (c *counter) distribution() Distribution {
	fs, d := c.frequencies(), Distribution{Buckets: []Bucket{}}
	if d.Count, d.Sum = fs.totals(); d.Count == 0 {
		return d
	}
	percentile := func(p int64) int64 { return fs.nth((d.Count*p + 99) / 100) }
	d.Mean = math.Round(100*float64(d.Sum)/float64(d.Count)) / 100
	d.Min, d.P50, d.P90, d.P99, d.Max = fs[0].value, percentile(50), percentile(90), percentile(99), percentile(100)
	lowest := bits.Len64(uint64(d.Min))
	for i := lowest; i <= bits.Len64(uint64(d.Max)); i++ {
		d.Buckets = append(d.Buckets, Bucket{From: 1 << i >> 1, To: 1<<i - 1})
	}
	for _, f := range fs {
		d.Buckets[bits.Len64(uint64(f.value))-lowest].Count += f.count
	}
	return d
}
