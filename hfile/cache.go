package hfile

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/gohfile/go-hfile/block"
)

// A Cache keeps verified, decompressed blocks for any number of Readers. Seeks and look-ups fill
// it; scans do not, so they push nothing out. It is safe for concurrent use.
type Cache struct {
	shards []cacheShard
}

// CacheStats describes a Cache.
type CacheStats struct {
	Bytes        int64 // never above the cache's capacity
	Blocks       int
	Hits, Misses int64
}

type cacheKey struct {
	reader uint64
	offset int64
}

// A cacheEntry holds a data block, an index block or a Bloom chunk. That content is never changed or
// reused, so an iterator can go on using it after its eviction.
type cacheEntry struct {
	used   bool // since the entry was last passed over for eviction
	isData bool
	data   block.SeekIndex
	node   *indexNode
	chunk  []byte

	key  cacheKey
	size int64
	next *cacheEntry
}

// A cacheShard evicts in arrival order, but gives an entry that has been used a second chance.
type cacheShard struct {
	mu             sync.Mutex
	entries        map[cacheKey]*cacheEntry
	oldest, newest *cacheEntry
	capacity       int64
	full           bool // once it has had to evict
	stats          CacheStats
}

const (
	maxCacheShards     = 16
	minCacheShardSize  = 8 << 20
	cacheEntryOverhead = 512
)

// NewCache returns a Cache that holds at most that many bytes.
func NewCache(capacity int64) *Cache {
	c := &Cache{shards: make([]cacheShard, min(max(1, capacity/minCacheShardSize), maxCacheShards))}
	for i := range c.shards {
		c.shards[i].capacity = capacity / int64(len(c.shards))
	}
	return c
}

// Stats returns the current contents and the look-ups so far.
func (c *Cache) Stats() (total CacheStats) {
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		total.Bytes += s.stats.Bytes
		total.Blocks += len(s.entries)
		total.Hits += s.stats.Hits
		total.Misses += s.stats.Misses
		s.mu.Unlock()
	}
	return total
}

func (c *Cache) shard(key cacheKey) *cacheShard {
	var b [16]byte
	binary.LittleEndian.PutUint64(b[:], key.reader)
	binary.LittleEndian.PutUint64(b[8:], uint64(key.offset))
	return &c.shards[xxhash.Sum64(b[:])>>32*uint64(len(c.shards))>>32]
}

func (c *Cache) get(reader uint64, offset int64) *cacheEntry {
	key := cacheKey{reader, offset}
	s := c.shard(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil {
		s.stats.Misses++
		return nil
	}
	s.stats.Hits++
	if !e.used { // a store would make the unlock wait for memory
		e.used = true
	}
	return e
}

// admits reports whether to keep a local data block that was missed. Keeping one costs more than reading
// it, so a full cache takes only some. A block that is often wanted soon gets in.
func (c *Cache) admits(reader uint64, offset int64) bool {
	const odds = 8
	s := c.shard(cacheKey{reader, offset})
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.full || rand.IntN(odds) == 0
}

func (c *Cache) put(reader uint64, offset int64, e *cacheEntry, size int) {
	e.key, e.size = cacheKey{reader, offset}, int64(size)+cacheEntryOverhead
	s := c.shard(e.key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.size > s.capacity || s.entries[e.key] != nil {
		return
	}
	for s.stats.Bytes+e.size > s.capacity {
		victim := s.oldest
		s.full = true
		s.oldest, victim.next = victim.next, nil
		if victim.used {
			victim.used = false
			s.enqueue(victim)
		} else {
			delete(s.entries, victim.key)
			s.stats.Bytes -= victim.size
		}
	}
	if s.entries == nil {
		s.entries = map[cacheKey]*cacheEntry{}
	}
	s.entries[e.key] = e
	s.stats.Bytes += e.size
	s.enqueue(e)
}

func (s *cacheShard) enqueue(e *cacheEntry) {
	if s.oldest == nil {
		s.oldest = e
	} else {
		s.newest.next = e
	}
	s.newest = e
}
