package table

import (
	"slices"
	"sync"
)

// A pool keeps the number of open files within bounds. Each entry is a set of files that is opened
// when first needed, and stays open for a while after its last use.
type pool[K comparable, V any] struct {
	open  func(K) (V, []*OpenFile, error)
	limit int // on all files, except that one entry may exceed it alone
	spare int // on those that are not in use

	mu         sync.Mutex
	freed      sync.Cond
	entries    map[K]*poolEntry[K, V]
	idle       []*poolEntry[K, V] // the longest unused first
	used, kept int                // files of entries that are in use, and of idle ones
	closeErr   error
}

type poolEntry[K comparable, V any] struct {
	key   K
	size  int
	users int

	once  sync.Once
	value V
	files []*OpenFile
	err   error
}

func newPool[K comparable, V any](limit, spare int, open func(K) (V, []*OpenFile, error)) *pool[K, V] {
	p := &pool[K, V]{open: open, limit: limit, spare: spare, entries: map[K]*poolEntry[K, V]{}}
	p.freed.L = &p.mu
	return p
}

// reserve waits until there is room for an entry of that many files. It must be followed by release.
func (p *pool[K, V]) reserve(key K, size int) *poolEntry[K, V] {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.entries[key] == nil && p.used > 0 && p.used+size > p.limit {
		p.freed.Wait()
	}
	e := p.entries[key]
	if e == nil {
		e = &poolEntry[K, V]{key: key, size: max(1, size)}
		p.entries[key] = e
	} else if i := slices.Index(p.idle, e); i >= 0 {
		p.idle, p.kept = slices.Delete(p.idle, i, i+1), p.kept-e.size
	}
	if e.users++; e.users == 1 {
		p.used += e.size
	}
	return e
}

// get opens a reserved entry, unless it is open.
func (p *pool[K, V]) get(e *poolEntry[K, V]) (V, error) {
	e.once.Do(func() { e.value, e.files, e.err = p.open(e.key) })
	return e.value, e.err
}

// release ends a reservation. Without keep, an entry that nobody else uses is closed at once.
func (p *pool[K, V]) release(e *poolEntry[K, V], keep bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.users--; e.users > 0 {
		return
	}
	p.used -= e.size
	p.freed.Broadcast()
	if !keep || e.err != nil {
		p.drop(e)
		return
	}
	p.idle, p.kept = append(p.idle, e), p.kept+e.size
	for p.kept > p.spare && len(p.idle) > 1 {
		p.dropOldest()
	}
}

// with lends an entry to use, and keeps it for later.
func (p *pool[K, V]) with(key K, size int, use func(V) error) error {
	e := p.reserve(key, size)
	defer p.release(e, true)
	value, err := p.get(e)
	if err != nil {
		return err
	}
	return use(value)
}

func (p *pool[K, V]) dropOldest() {
	e := p.idle[0]
	p.idle, p.kept = slices.Delete(p.idle, 0, 1), p.kept-e.size
	p.drop(e)
}

func (p *pool[K, V]) drop(e *poolEntry[K, V]) {
	delete(p.entries, e.key)
	if err := CloseFiles(e.files); p.closeErr == nil {
		p.closeErr = err
	}
}

// close closes what is not in use.
func (p *pool[K, V]) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		p.dropOldest()
	}
	return p.closeErr
}
