package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/table"
)

// A job tunes one family.
type job struct {
	Options
	table, family string
	schema        *table.Family // nil for a file
	stores        []store
	borrowed      bool // whether the files are the caller's to close
}

func (j *job) run(ctx context.Context, budget time.Duration) (*Family, error) {
	start := time.Now()
	f := &Family{Name: kv.Escape([]byte(j.family)), Trials: []*Trial{}, Filters: []FilterTrial{}, Notes: []string{}}
	for _, s := range j.stores {
		f.Size += s.size
	}
	// One of many families has less time, and then a smaller sample allows for more settings.
	size := int(float64(j.SampleSize) * min(1, max(0.25, 2*budget.Seconds()/j.Budget.Seconds())))
	s, err := j.takeSample(ctx, size, start.Add(budget/3))
	if err != nil {
		return nil, err
	}
	if len(s.cells) == 0 {
		f.Notes = append(f.Notes, "There are no cells to measure.")
		return f, nil
	}
	current, err := j.currentSettings(s)
	if err != nil {
		return nil, err
	}
	l := newLab(s)
	f.SampleCells, f.SampleBytes = int64(len(s.cells)), int64(l.predict.bytes)
	if err := j.measure(ctx, l, f, current, start.Add(budget)); err != nil {
		return nil, err
	}
	j.recommend(f, current, s)
	return f, nil
}

// currentSettings takes what a schema decides from there, and the rest from the files.
func (j *job) currentSettings(s *sample) (hfile.WriterOptions, error) {
	o := s.settings
	if o.Order == kv.RootOrder {
		return o, block.Unsupported("the -ROOT- table, which HBase no longer has, cannot be tuned")
	}
	if j.schema == nil {
		return o, nil
	}
	schema, err := j.schema.WriterOptions()
	o.Compression, o.Encoding, o.CompressTags = schema.Compression, schema.Encoding, schema.CompressTags
	o.BlockSize, o.Bloom.Type, o.Bloom.PrefixLen = cmp.Or(schema.BlockSize, 64<<10), schema.Bloom.Type, schema.Bloom.PrefixLen
	return o, err
}

func newTrial(o hfile.WriterOptions) *Trial {
	return &Trial{Compression: o.Compression.String(), Encoding: o.Encoding.String(), BlockSize: o.BlockSize, Options: o}
}

// plan lists the trials, the likeliest first. It leaves out what HBase mishandles: compressed tags,
// which a step backwards garbles, and all that the Writer refuses.
func (j *job) plan(f *Family, current hfile.WriterOptions) (trials []*Trial) {
	if current.Validate() == nil {
		f.Current = newTrial(current)
		trials = append(trials, f.Current)
	}
	for _, size := range j.BlockSizes {
		for _, encoding := range []block.Encoding{block.FastDiff, block.NoEncoding, block.RowIndexV1, block.Diff, block.Prefix} {
			for _, codec := range j.Codecs {
				o := current
				o.Compression, o.Encoding, o.BlockSize, o.CompressTags = codec, encoding, size, false
				known := slices.ContainsFunc(trials, func(t *Trial) bool {
					return t.Options.Compression == codec && t.Options.Encoding == encoding && t.BlockSize == size && !compressesTags(&t.Options)
				})
				if !known && o.Validate() == nil {
					trials = append(trials, newTrial(o))
				}
			}
		}
	}
	return trials
}

func compressesTags(o *hfile.WriterOptions) bool {
	return o.Tags && o.CompressTags && o.Encoding.IsDelta()
}

func (j *job) measure(ctx context.Context, l *lab, f *Family, current hfile.WriterOptions, deadline time.Time) error {
	const fewestTrials, mostRounds = 3, 3
	trials := j.plan(f, current)
	if len(trials) == 0 {
		return errors.New("none of the settings asked for can be written")
	}
	filterSize, err := j.measureFilters(l, f, trials[0].Options)
	if err != nil {
		return err
	}
	start := time.Now()
	for i, t := range trials {
		if i >= fewestTrials && time.Until(deadline) < 0 {
			break
		}
		if err := cmp.Or(context.Cause(ctx), l.run(t, filterSize)); err != nil {
			return err
		}
		f.Trials = append(f.Trials, t)
	}
	f.Untried = len(trials) - len(f.Trials)
	// Further rounds take out the noise of a busy machine, if there is time for whole ones.
	for round, took := 1, time.Since(start); round < mostRounds && time.Until(deadline) > took+took/4; round++ {
		for i := 0; i < len(f.Trials) && time.Until(deadline) > 0; i++ {
			if err := cmp.Or(context.Cause(ctx), l.run(f.Trials[i], filterSize)); err != nil {
				return err
			}
		}
	}
	return nil
}

// measureFilters returns the size of the current filter.
func (j *job) measureFilters(l *lab, f *Family, o hfile.WriterOptions) (size int64, _ error) {
	current := o.Bloom.Type
	if o.Order != kv.DefaultOrder { // where HBase's filters mislead
		return 0, nil
	}
	if _, _, err := l.write(o); err != nil { // so that the first is not timed with cold buffers
		return 0, err
	}
	for _, kind := range []bloom.Type{bloom.None, bloom.Row, bloom.RowCol, bloom.RowPrefix} {
		if o.Bloom.Type = kind; kind == bloom.RowPrefix && current != kind { // only the user knows a fit prefix
			continue
		}
		trial, err := l.runFilter(o)
		if err != nil {
			return 0, err
		}
		if f.Filters = append(f.Filters, trial); kind == current {
			size = trial.Size
		}
	}
	return size, nil
}
