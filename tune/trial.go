package tune

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A lab writes one sample under many settings, and times reading it. All is in memory and on one thread.
type lab struct {
	sample  *sample
	predict *predictor
	probes  []kv.Key
	file    bytes.Buffer
	sum     int // keeps the work on cells from being dropped
}

func newLab(s *sample) *lab {
	const probes = 96
	l := &lab{sample: s, predict: newPredictor(s)}
	random := rand.New(rand.NewPCG(1, 1))
	for range probes {
		l.probes = append(l.probes, s.cells[random.IntN(len(s.cells))].Key)
	}
	return l
}

// rate returns items a second. It repeats work that is too quick for a coarse clock.
func rate(items int, work func() error) (float64, error) {
	const least = time.Millisecond
	start := time.Now()
	for runs := 1; ; runs++ {
		if err := work(); err != nil {
			return 0, err
		}
		if elapsed := time.Since(start); elapsed >= least {
			return math.Round(float64(runs*items) / elapsed.Seconds()), nil
		}
	}
}

// write returns the sample as a file, which lasts until the next call, and the cells written a second.
func (l *lab) write(o hfile.WriterOptions) (*hfile.Reader, float64, error) {
	o.Threads = 1
	cells := l.sample.cells
	speed, err := rate(len(cells), func() error {
		l.file.Reset()
		w, err := hfile.NewWriter(&l.file, o)
		if err != nil {
			return err
		}
		for i := 0; i < len(cells) && err == nil; i++ {
			err = w.Append(&cells[i])
		}
		return w.Close() // which repeats the first error
	})
	if err != nil {
		return nil, 0, err
	}
	r, err := hfile.NewReader(bytes.NewReader(l.file.Bytes()), int64(l.file.Len()), hfile.ReaderOptions{Path: "the sample", MasterKey: o.MasterKey, Codec: o.Codec})
	return r, speed, err
}

// run measures a trial, or does so again and keeps the best speeds. filterSize is added to its size.
func (l *lab) run(t *Trial, filterSize int64) error {
	o := t.Options
	o.Bloom = bloom.Options{Type: bloom.None} // whose size does not scale as the blocks' does
	r, write, err := l.write(o)
	if err != nil {
		return err
	}
	scan, scanErr := rate(len(l.sample.cells), func() error {
		it := r.NewIterator(hfile.IterOptions{Threads: 1})
		for it.Next() {
			l.sum += len(it.Cell().Value)
		}
		return it.Close()
	})
	lookUps, lookUpErr := rate(len(l.probes), func() (err error) {
		for i := 0; i < len(l.probes) && err == nil; i++ {
			it := r.NewIterator(hfile.IterOptions{Threads: 1})
			if it.SeekGE(l.probes[i]) {
				l.sum += len(it.Cell().Value)
			}
			err = it.Close()
		}
		return err
	})
	size, sizeErr := l.predict.fileSize(r, o)
	t.Size = size + filterSize
	t.Write, t.Scan, t.LookUps = max(t.Write, write), max(t.Scan, scan), max(t.LookUps, lookUps)
	return errors.Join(scanErr, lookUpErr, sizeErr)
}

// runFilter measures a Bloom filter, in a file that otherwise has the settings given.
func (l *lab) runFilter(o hfile.WriterOptions) (f FilterTrial, err error) {
	f.Type = o.Bloom.Type.String()
	var r *hfile.Reader
	if r, f.Write, err = l.write(o); err != nil {
		return f, err
	}
	if h, _ := r.BloomHeaders(); h != nil {
		f.Size = l.predict.filterSize(h)
	}
	var rowErr, columnErr error
	f.AbsentRows, rowErr = l.lookUpAbsent(r, func(k *kv.Key, suffix []byte) (bool, error) {
		k.Row = append(k.Row[:len(k.Row):len(k.Row)], suffix...)
		return r.MayContainRow(k.Row)
	})
	f.AbsentColumns, columnErr = l.lookUpAbsent(r, func(k *kv.Key, suffix []byte) (bool, error) {
		k.Qualifier = append(k.Qualifier[:len(k.Qualifier):len(k.Qualifier)], suffix...)
		return r.MayContainColumn(k.Row, k.Qualifier)
	})
	return f, errors.Join(rowErr, columnErr)
}

// lookUpAbsent times keys that ask has made absent, and seeks those that it says may be there.
func (l *lab) lookUpAbsent(r *hfile.Reader, ask func(k *kv.Key, suffix []byte) (bool, error)) (float64, error) {
	if _, err := r.MayContainColumn(l.probes[0].Row, nil); err != nil { // loads a chunk
		return 0, err
	}
	suffix := []byte{0, 0xFF, 0}
	return rate(len(l.probes), func() error {
		suffix[2]++ // so that the false positives differ from run to run
		for _, k := range l.probes {
			if may, err := ask(&k, suffix); err != nil {
				return err
			} else if may {
				it := r.NewIterator(hfile.IterOptions{Threads: 1})
				it.SeekGE(k)
				if err := it.Close(); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
