package hfile

import (
	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/kv"
)

// A blockSource puts data blocks under an Iterator's cursor. A seek reads its one block, through
// the cache. Steps from block to block make a scan, which reads ahead and leaves the cache alone.
type blockSource struct {
	r       *Reader
	options IterOptions
	cursor  *block.Cursor
	stats   IterStats

	index  indexWalker
	at     position // of the block under the cursor; without a node if there is none
	sought bool     // whether a seek led to that block
	buf    blockBuffers
	recent recentBlocks
	ahead  readAhead
	own    *Prefetch // for a remote file whose options bring none
}

func (s *blockSource) open(r *Reader, o IterOptions, cursor *block.Cursor) {
	s.r, s.options, s.cursor, s.stats = r, o, cursor, IterStats{}
	s.index.reset(r)
	if s.buf.window = nil; o.Prefetch != nil {
		s.buf.window = o.Prefetch.window
	}
}

func (s *blockSource) close() {
	s.ahead.stop()
	s.stopPrefetch()
	s.recent.forget()
	s.at = position{}
	s.open(nil, IterOptions{}, nil)
}

// startScan makes p the first block of a scan.
func (s *blockSource) startScan(p position, d direction) (bool, error) {
	s.ahead.start(s, p, d)
	if s.own != nil && s.own.window.Backward != (d == backward) {
		s.stopPrefetch()
	}
	if s.buf.window == nil && !s.options.oneRow && s.r.Distant() {
		own, err := s.r.Prefetch(PrefetchOptions{Start: s.options.Start, Stop: s.options.Stop, Backward: d == backward, Size: maxPrefetch})
		if err != nil {
			return false, err
		}
		s.own, s.buf.window = own, own.window
	}
	return s.takeAhead()
}

func (s *blockSource) stopPrefetch() {
	if s.own != nil {
		s.own.Close()
		s.own, s.buf.window = nil, nil
	}
}

// damaged adds the current block's place to an error from the cursor.
func (s *blockSource) damaged(err error) error { return s.r.errorAt(s.at.extent().offset, err) }

// enterFile loads the block at which a scan in that direction starts.
func (s *blockSource) enterFile(d direction) error {
	p, err := s.index.enter(position{s.r.root, s.r.root.edge(-d)}, d)
	if err != nil {
		return err
	}
	if s.options.BackAndForth {
		return s.load(p)
	}
	_, err = s.startScan(p, d)
	return err
}

// seek loads the block that the index suggests for a key. If that is the current block, the cursor
// keeps its place.
func (s *blockSource) seek(target *kv.Key) error {
	p, err := s.index.seek(target)
	switch {
	case err != nil:
		return err
	case s.at.node != nil && s.at.extent() == p.extent():
		return nil
	case s.ahead.skipTo(p):
		_, err = s.takeAhead()
		return err
	}
	s.ahead.stop()
	s.sought = true
	return s.load(p)
}

// step loads the neighbouring block, and reports whether the range has one.
func (s *blockSource) step(d direction) (bool, error) {
	if s.ahead.direction == d {
		return s.takeAhead()
	}
	p, err := s.neighbour(s.at, d)
	if err != nil || p.node == nil {
		return false, err
	}
	if s.sought || s.options.BackAndForth { // a look-up often ends just across the border, so one step is not yet a scan
		s.sought = false
		err = s.load(p)
		return err == nil, err
	}
	return s.startScan(p, d)
}

// neighbour returns the block next to p, or no node if the index shows it to be outside the range.
func (s *blockSource) neighbour(p position, d direction) (position, error) {
	order := s.r.order
	if d == backward && len(s.options.Start) > 0 {
		if key, start := p.key(), kv.FirstOnRow(s.options.Start); order.Compare(&key, &start) <= 0 {
			return position{}, nil
		}
	}
	p, err := s.index.step(p, d)
	if err == nil && p.node != nil && d == forward && s.options.hasStop() && s.options.isPastStop(order, p.key().Row) {
		return position{}, nil
	}
	return p, err
}

func (s *blockSource) takeAhead() (bool, error) {
	s.sought = false
	p, payload, err := s.ahead.next(&s.buf.unpacked)
	if err != nil || p.node == nil {
		s.at = position{} // its memory has been given up
		return false, err
	}
	err = s.use(p, payload)
	return err == nil, err
}

func (s *blockSource) load(p position) error {
	r, at, cache := s.r, p.extent(), s.r.dataCache
	if s.options.BackAndForth {
		return s.loadRecent(p)
	} else if cache == nil {
		return s.read(p)
	}
	if hit := cache.get(r.id, at.offset); hit != nil && hit.isData {
		s.arrive(p)
		s.cursor.ResetIndexed(&hit.data)
		return nil
	}
	if !r.Distant() && !cache.admits(r.id, at.offset) {
		return s.read(p)
	}
	payload, err := r.readToKeep(at, r.layout.BlockType(), &s.buf)
	if err != nil {
		return err
	}
	if err := s.use(p, payload); err != nil {
		return err
	}
	entry := &cacheEntry{isData: true}
	if err := s.cursor.BuildIndex(&entry.data); err != nil {
		return s.damaged(err)
	}
	cache.put(r.id, at.offset, entry, cap(payload)+entry.data.MemorySize())
	return nil
}

func (s *blockSource) read(p position) error {
	payload, err := s.r.readBlock(p.extent(), s.r.layout.BlockType(), &s.buf)
	if err != nil {
		return err
	}
	return s.use(p, payload)
}

func (s *blockSource) use(p position, payload []byte) error {
	s.arrive(p)
	if err := s.cursor.Reset(s.r.layout, s.r.order, payload); err != nil {
		return s.damaged(err)
	}
	return nil
}

func (s *blockSource) arrive(p position) {
	s.at = p
	s.stats.Blocks++
	s.stats.Bytes += int64(p.extent().size)
}
