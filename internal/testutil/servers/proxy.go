package servers

import (
	"math/rand/v2"
	"sync"
	"time"
)

// Faults are what a Proxy does to requests.
type Faults struct {
	Latency time.Duration // added to each request
	Rate    float64       // the share of requests that meet a 503, a cut connection, a lost answer or a short body

	// Deny has the S3 proxy answer 403. It is called concurrently, before the request is passed on.
	Deny func(method, uri string) bool
}

// Counts are what has passed a Proxy. HDFS's renewals of leases, which come by the clock, are left out.
type Counts struct {
	Requests, Faults int64
	Bytes            int64 // of answers
}

type fault int

const (
	noFault fault = iota
	refuse        // with a 503, where the protocol has one
	cutRequest
	loseAnswer
	shortenAnswer
)

// A Proxy stands before a server. At first it only counts.
type Proxy struct {
	URL string // of the store, through the proxy

	mu     sync.Mutex
	faults Faults
	counts Counts
}

// Set changes the faults, and sets the counts to zero.
func (p *Proxy) Set(f Faults) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults, p.counts = f, Counts{}
}

// Counts returns the totals since Set.
func (p *Proxy) Counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts
}

// admit counts a request and draws its fate.
func (p *Proxy) admit() (Faults, fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.counts.Requests++; rand.Float64() >= p.faults.Rate {
		return p.faults, noFault
	}
	p.counts.Faults++
	return p.faults, refuse + fault(p.counts.Faults%4)
}

func (p *Proxy) countBytes(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts.Bytes += int64(n)
}
