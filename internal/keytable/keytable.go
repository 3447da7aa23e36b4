// Package keytable searches a sorted list of keys while touching little memory.
package keytable

import (
	"bytes"

	"github.com/gohfile/go-hfile/kv"
)

// A Table holds keys in their flat form. Beside them it keeps eight bytes of each row, taken from
// where the rows start to differ, and most searches look at nothing else.
type Table struct {
	order  kv.Order
	prefix []byte   // shared by all rows
	briefs []uint64 // all zero unless rows sort as bytes
	ends   []int
	flat   []byte
}

// Reset empties the table, and keeps its memory.
func (t *Table) Reset(order kv.Order) {
	*t = Table{order: order, briefs: t.briefs[:0], ends: t.ends[:0], flat: t.flat[:0]}
}

// Append adds a copy of a key, which should not sort before the last one.
func (t *Table) Append(k *kv.Key) {
	t.flat = k.AppendFlat(t.flat)
	t.ends = append(t.ends, len(t.flat))
}

// Finish prepares the table for Rank. After it, the table is safe for concurrent use.
func (t *Table) Finish() {
	t.briefs = append(t.briefs, make([]uint64, t.Len())...)
	if t.order != kv.DefaultOrder || t.Len() == 0 {
		return
	}
	t.prefix = t.row(0)
	for i := range t.ends {
		t.prefix = t.prefix[:kv.SharedPrefix(t.prefix, t.row(i))]
	}
	for i := range t.ends {
		t.briefs[i] = kv.Abbreviate(t.row(i)[len(t.prefix):])
	}
}

// Len returns the number of keys.
func (t *Table) Len() int { return len(t.ends) }

// MemorySize returns the bytes that the table occupies.
func (t *Table) MemorySize() int { return cap(t.flat) + 8*(cap(t.ends)+cap(t.briefs)) }

// Flat returns key i in its flat form.
func (t *Table) Flat(i int) []byte {
	if i == 0 {
		return t.flat[:t.ends[0]]
	}
	return t.flat[t.ends[i-1]:t.ends[i]]
}

func (t *Table) row(i int) []byte {
	flat := t.Flat(i)
	return flat[2 : 2+int(flat[0])<<8+int(flat[1])]
}

// Key returns key i.
func (t *Table) Key(i int) (k kv.Key) {
	k.ParseFlat(t.Flat(i))
	return k
}

// Rank returns the number of keys that sort before target, and with orEqual also those equal to it.
func (t *Table) Rank(target *kv.Key, orEqual bool) int {
	var brief uint64
	if t.order == kv.DefaultOrder {
		switch c := bytes.Compare(target.Row[:min(len(target.Row), len(t.prefix))], t.prefix); {
		case c < 0:
			return 0
		case c > 0:
			return t.Len()
		}
		brief = kv.Abbreviate(target.Row[len(t.prefix):])
	}
	var k kv.Key
	low, high := 0, len(t.briefs)
	for low < high {
		mid := int(uint(low+high) / 2)
		before := t.briefs[mid] < brief
		if t.briefs[mid] == brief {
			k.ParseFlat(t.Flat(mid))
			c := t.order.Compare(&k, target)
			before = c < 0 || c == 0 && orEqual
		}
		if before {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}
