package rowsort

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"runtime"
	"slices"
)

// A Range holds the keys from From up to but not including To.
type Range struct{ From, To []byte }

// everything holds all keys, since none starts with 0xFF.
var everything = Range{To: []byte{0xFF}}

// A Cursor gives records in order, each on loan until the next call, and nil at the end. It also tells
// whether the next record repeats the key.
type Cursor interface {
	Next() (r Record, repeats bool, err error)
}

// A Sorter takes records on one goroutine at a time. After Finish, any number may read from it. No key
// may start with the byte 0xFF.
type Sorter struct {
	memory    int64
	threads   int
	blockSize int
	buffer    buffer

	file          spillFile
	runs          []run
	spills        int
	spilledShared []byte
}

// New returns a Sorter, which the caller must close.
func New(memory int64, threads int, tempDir string) *Sorter {
	const maxMemory = 64 << 30 // keeps the number of entries within 32 bits
	memory = min(max(memory, 64<<10), maxMemory)
	return &Sorter{
		memory: memory, threads: threads, file: spillFile{dir: tempDir},
		blockSize: int(min(max(memory/1024/int64(min(max(threads, 2), 8)), 4<<10), 256<<10)),
		buffer:    buffer{slabSize: int(min(memory/32, 4<<20))},
	}
}

// Close frees the memory and removes the temporary file.
func (s *Sorter) Close() {
	s.buffer = buffer{}
	s.file.close()
}

// EnableEncryption encrypts all later spills under a temporary key.
func (s *Sorter) EnableEncryption() { s.file.encrypts = true }

// Spills returns the number of times that memory was written out.
func (s *Sorter) Spills() int { return s.spills }

// Add copies records, which lie back to back.
func (s *Sorter) Add(ctx context.Context, records []byte) error {
	for b := &s.buffer; len(records) > 0; {
		if records = b.add(records); len(records) == 0 {
			break
		}
		size := b.slabSizeFor(records)
		if b.count > 0 && b.memory()+int64(size) > s.memory {
			if err := s.spill(ctx); err != nil {
				return err
			}
		}
		b.addSlab(size)
	}
	return nil
}

func (s *Sorter) spill(ctx context.Context) error {
	if err := s.file.open(); err != nil {
		return err
	}
	b := &s.buffer
	b.sort(s.threads)
	parts, errs := make([]run, s.threads), make([]error, s.threads)
	inParts(b.count, s.threads, func(part, first, end int) {
		c := memoryCursor{slabs: b.slabs, entries: b.entries[first:end]}
		parts[part], errs[part] = s.file.write(ctx, s.blockSize, func() (Record, error) { return c.next(), nil })
	})
	if s.spills++; s.spills == 1 {
		s.spilledShared = b.shared
	}
	s.runs, s.spilledShared = append(s.runs, slices.Concat(parts...)), sharedPrefix(s.spilledShared, b.shared)
	b.reset()
	return cmp.Or(errs...)
}

// Finish ends the input.
func (s *Sorter) Finish(ctx context.Context) error {
	if s.spills == 0 {
		s.buffer.sort(s.threads)
		s.buffer.spare = nil
		return nil
	}
	if err := s.spill(ctx); err != nil {
		return err
	}
	s.buffer = buffer{}
	runtime.GC() // or the merge would add its memory to that of the slabs

	// Each thread's cursor holds a block of every run.
	most := max(16, int(s.memory/2/int64(s.blockSize*s.threads)))
	for len(s.runs) > most {
		if err := s.mergeRuns(ctx, most); err != nil {
			return err
		}
	}
	return nil
}

// mergeRuns joins neighbouring runs, as far as is needed to get down to a number in one pass.
func (s *Sorter) mergeRuns(ctx context.Context, most int) error {
	var groups [][]run
	for rest := s.runs; len(rest) > 0; {
		n := min(most, len(rest), max(1, len(groups)+len(rest)-most+1))
		groups, rest = append(groups, rest[:n]), rest[n:]
	}
	merged, errs := make([]run, len(groups)), make([]error, s.threads)
	inParts(s.threads, s.threads, func(part, _, _ int) {
		for i := part; i < len(groups) && errs[part] == nil; i += s.threads {
			if merged[i] = groups[i][0]; len(groups[i]) > 1 {
				c := s.merge(groups[i], everything)
				merged[i], errs[part] = s.file.write(ctx, s.blockSize, func() (Record, error) {
					r, _, err := c.Next()
					return r, err
				})
			}
		}
	})
	s.runs = merged
	return cmp.Or(errs...)
}

// Read returns the records of a range.
func (s *Sorter) Read(keys Range) Cursor {
	if s.spills == 0 {
		return &memoryCursor{slabs: s.buffer.slabs, entries: s.buffer.within(keys)}
	}
	return s.merge(s.runs, keys)
}

// Size estimates the bytes of the records in a range. It can be 0 though there are some.
func (s *Sorter) Size(keys Range) (size int64) {
	if b := &s.buffer; s.spills == 0 {
		return int64(len(b.within(keys))) * (b.bytes / int64(max(1, b.count)))
	}
	for _, r := range s.runs {
		for _, b := range r[r.find(keys.From):r.find(keys.To)] {
			size += int64(b.size)
		}
	}
	return size
}

// Sample yields rising keys of a range, each with the bytes that it stands for: about count of the records
// that are in memory, or the first of each block of the runs.
func (s *Sorter) Sample(keys Range, count int) iter.Seq2[[]byte, int64] {
	if s.spills == 0 {
		return s.buffer.sample(keys, count)
	}
	var blocks []runBlock
	for _, r := range s.runs {
		blocks = append(blocks, r[r.find(keys.From):r.find(keys.To)]...)
	}
	slices.SortFunc(blocks, func(a, b runBlock) int { return bytes.Compare(a.firstKey, b.firstKey) })
	return func(yield func([]byte, int64) bool) {
		for i := 0; i < len(blocks) && yield(blocks[i].firstKey, int64(blocks[i].size)); {
			i++
		}
	}
}
