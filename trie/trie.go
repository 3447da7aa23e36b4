// Package trie maps a row to its partition: the number of boundaries that are not above it.
//
// It walks a byte trie of bounded depth, and searches among the few boundaries below that. Unlike
// Hadoop's TotalOrderPartitioner, it is right for boundaries that hold the byte 0xFF.
package trie

import (
	"bytes"
	"fmt"

	"github.com/gohfile/go-hfile/kv"
)

// DefaultDepth is the number of leading bytes that the trie looks at, as in Hadoop.
const DefaultDepth = 200

// leafSize is the number of boundaries that are quicker to search than to branch on.
const leafSize = 3

// A Trie is safe to share. Its memory is linear in the number of boundaries.
type Trie struct {
	boundaries [][]byte
	briefs     []uint64 // of each boundary, from the depth of its leaf
	nodes      []node
	edges      []edge
}

// A node stands for the boundaries that start with the bytes on the way to it.
type node struct {
	shared     []byte // what they all have next
	edges      int32  // where the node's edges start
	low, count int32  // they are for the bytes from low, and one more ends the last
	first      int32  // the node's first boundary
}

// An edge leads to the boundaries from first up to the next edge's first.
type edge struct {
	first int32
	node  int32 // or 0 for a leaf
}

// New returns a Trie of the default depth. The boundaries must rise strictly, and must not be
// changed afterwards.
func New(boundaries [][]byte) (*Trie, error) { return NewWithDepth(boundaries, DefaultDepth) }

// NewWithDepth is like New, but branches only on the first depth bytes of a row.
func NewWithDepth(boundaries [][]byte, depth int) (*Trie, error) {
	for i := 1; i < len(boundaries); i++ {
		if bytes.Compare(boundaries[i-1], boundaries[i]) >= 0 {
			return nil, fmt.Errorf("boundaries must rise, but %s follows %s", kv.Quote(boundaries[i]), kv.Quote(boundaries[i-1]))
		}
	}
	t := &Trie{boundaries: boundaries, briefs: make([]uint64, len(boundaries)), nodes: make([]node, 1)}
	t.edges = []edge{{}, {first: int32(len(boundaries))}}
	root := t.build(0, len(boundaries), 0, depth)
	t.edges[0].node = root
	return t, nil
}

// build returns the node for some boundaries that agree in their first depth bytes.
func (t *Trie) build(first, end, depth, maxDepth int) int32 {
	if end-first <= leafSize || depth >= maxDepth {
		for i := first; i < end; i++ {
			t.briefs[i] = kv.Abbreviate(t.boundaries[i][depth:])
		}
		return 0
	}
	lowest, highest := t.boundaries[first][depth:], t.boundaries[end-1][depth:]
	n := node{shared: lowest[:min(kv.SharedPrefix(lowest, highest), maxDepth-depth-1)], edges: int32(len(t.edges)), first: int32(first)}
	if depth += len(n.shared); len(t.boundaries[first]) == depth {
		first++ // it ends here, so no row that gets this far is below it
	}
	n.low = int32(t.boundaries[first][depth])
	n.count = int32(t.boundaries[end-1][depth]) - n.low + 1
	id := int32(len(t.nodes))
	t.nodes, t.edges = append(t.nodes, n), append(t.edges, make([]edge, n.count+1)...)
	for i := range n.count {
		next := first
		for next < end && int32(t.boundaries[next][depth]) == n.low+i {
			next++
		}
		child := t.build(first, next, depth+1, maxDepth)
		t.edges[n.edges+i], first = edge{int32(first), child}, next
	}
	t.edges[n.edges+n.count].first = int32(end)
	return id
}

// Partition returns a number from 0 to that of the boundaries. A row that equals a boundary belongs
// to the partition above it.
func (t *Trie) Partition(row []byte) int {
	at, rest := int32(0), row
	for t.edges[at].node != 0 {
		n := &t.nodes[t.edges[at].node]
		if len(n.shared) > 0 {
			switch bytes.Compare(rest[:min(len(rest), len(n.shared))], n.shared) {
			case -1:
				return int(n.first)
			case 1:
				return int(t.edges[n.edges+n.count].first)
			}
			rest = rest[len(n.shared):]
		}
		if len(rest) == 0 || int32(rest[0]) < n.low {
			return int(t.edges[n.edges].first)
		}
		i := int32(rest[0]) - n.low
		if i >= n.count {
			return int(t.edges[n.edges+n.count].first)
		}
		at, rest = n.edges+i, rest[1:]
	}
	low, high := int(t.edges[at].first), int(t.edges[at+1].first)
	for brief := kv.Abbreviate(rest); low < high; {
		middle := int(uint(low+high) >> 1)
		if b := t.briefs[middle]; b < brief || b == brief && bytes.Compare(t.boundaries[middle], row) <= 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}
