package prefetch_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/gohfile/go-hfile/internal/prefetch"
)

type file struct {
	content        []byte
	reads, fetched atomic.Int64
	badOffset      int64
}

var errBad = errors.New("bad sector")

func newFile(size int) *file {
	f := &file{content: make([]byte, size), badOffset: -1}
	_, _ = rand.NewChaCha8([32]byte{1}).Read(f.content)
	return f
}

func (f *file) read(b []byte, offset int64) error {
	f.reads.Add(1)
	f.fetched.Add(int64(len(b)))
	if offset <= f.badOffset && f.badOffset < offset+int64(len(b)) {
		return errBad
	}
	copy(b, f.content[offset:offset+int64(len(b))])
	return nil
}

func TestAnyReadsGiveTheFilesBytes(t *testing.T) {
	f, random := newFile(6<<20), rand.New(rand.NewPCG(1, 2))
	size := int64(len(f.content))
	for range 60 {
		start := random.Int64N(size / 2)
		o := prefetch.Options{
			Read: f.read, Start: start, End: start + random.Int64N(size/2), Backward: random.IntN(2) == 0,
			Depth: random.Int64N(1 << 20), MaxDepth: random.Int64N(2 << 20),
		}
		w, at := prefetch.New(o), o.Start
		if o.Backward {
			at = o.End
		}
		for range 40 {
			n, step := random.Int64N(1<<random.IntN(19)), []int64{0, 0, 0, 0, -5000, 70_000, 900_000}[random.IntN(7)]
			offset := at + step
			if o.Backward {
				offset = at - step - n
			}
			offset = min(max(offset, 0), size-n)
			got := make([]byte, n)
			if err := w.ReadAt(got, offset); err != nil || !bytes.Equal(got, f.content[offset:offset+n]) {
				t.Fatalf("%d bytes at %d differ, in %d to %d: %v", n, offset, o.Start, o.End, err)
			}
			if at = offset; !o.Backward {
				at += n
			}
		}
		w.Close()
	}
}

func TestPassFetchesEachByteOnceAndJumpsFetchLittle(t *testing.T) {
	const size, block = 32 << 20, 16 << 10
	for _, c := range []struct{ step, mostReads, mostBytes int64 }{{block, 40, size}, {4 << 20, 20, size / 10}} {
		f := newFile(size)
		w := prefetch.New(prefetch.Options{Read: f.read, End: size, MaxDepth: 16 << 20})
		for offset := int64(0); offset < size; offset += c.step {
			if err := w.ReadAt(make([]byte, block), offset); err != nil {
				t.Fatal(err)
			}
		}
		if w.Close(); f.reads.Load() > c.mostReads || f.fetched.Load() > c.mostBytes {
			t.Errorf("steps of %d took %d reads of %d bytes", c.step, f.reads.Load(), f.fetched.Load())
		}
	}
}

func TestFailureComesWithTheBytesThatItHits(t *testing.T) {
	f := newFile(1 << 20)
	f.badOffset = 900_000
	w := prefetch.New(prefetch.Options{Read: f.read, End: 1 << 20, Depth: 1 << 20, MaxDepth: 1 << 20})
	defer w.Close()
	if early, late := w.ReadAt(make([]byte, 1000), 0), w.ReadAt(make([]byte, 1000), 899_500); early != nil || !errors.Is(late, errBad) {
		t.Errorf("got %v and %v", early, late)
	}
}
