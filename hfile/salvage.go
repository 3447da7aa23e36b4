package hfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/kv"
)

// A Salvager saves the cells of a damaged file. It needs neither the index nor, unless the file is
// encrypted, the trailer.
type Salvager struct {
	*wreck
	opened       bool
	options      WriterOptions
	lostMetadata []string
}

// A Salvage is the result of saving a file.
type Salvage struct {
	Blocks, Cells int64 // that were saved
	// Unguarded counts the saved blocks that had no checksums: they decode, but may have been changed.
	Unguarded int64
	// Gaps are where cells are, or may be, missing.
	Gaps []Gap
	// LostMetadata names what else could not be saved.
	LostMetadata []string
}

// Complete reports whether nothing was lost.
func (s *Salvage) Complete() bool { return len(s.Gaps)+len(s.LostMetadata) == 0 }

// A Gap is a range of keys whose cells were lost. Delete markers among them no longer mask the older
// cells of other files, nor those that follow the gap in its last row.
type Gap struct {
	// After and Before are the nearest cells that were saved; nil stands for an end of the file.
	After, Before *kv.Key
	// From and To are the offsets of the bytes that held the cells.
	From, To int64
	Cause    error // of the first loss in the range
}

// NewSalvager finds out how a file stores its cells. If the file does not open, that takes reading
// all of it.
func NewSalvager(ctx context.Context, source io.ReaderAt, size int64, o ReaderOptions) (*Salvager, error) {
	s := &Salvager{wreck: newWreck(source, size, o)}
	r, openErr := NewReader(source, size, o)
	if s.opened = openErr == nil; s.opened {
		s.r, s.understood, s.hasInfo, s.lastDataAt = r, true, true, r.trailer.LastDataOffset
	} else if isReadError(openErr) {
		return nil, openErr
	} else if err := s.survey(ctx); err != nil {
		return nil, err
	} else if !s.understood {
		return nil, s.explain(openErr)
	}
	return s, s.chooseOptions()
}

// Options returns the settings of the damaged file, as far as they are known and can be written.
func (s *Salvager) Options() WriterOptions { return s.options }

func (s *Salvager) chooseOptions() (err error) {
	r, o := s.r, &s.options
	hollow := *r // so that RewriteOptions reads no block
	hollow.trailer.Cells, hollow.metaBlocks = 0, nil
	if *o, err = RewriteOptions(&hollow); err != nil {
		return err
	}
	switch {
	case s.opened:
		settings, err := r.Settings() // after damage, the block size comes from the blocks before it
		if isReadError(err) {
			return err
		}
		o.BlockSize, o.Bloom = settings.BlockSize, settings.Bloom
	case s.dataBlocks > 1 && s.firstSize > 0:
		o.BlockSize = min(roundestSize(s.firstSize/2, s.firstSize), MaxBlockSize)
	}
	if !s.hasInfo {
		o.Origin = Flushed
		s.lostMetadata = append(s.lostMetadata, "the file info: the new file's sequence id is the highest of its cells, and it names no replaced files and no MOB files")
	} else if !s.opened {
		prefixLen, _ := r.info.Int(InfoBloomPrefixLen)
		o.Bloom.PrefixLen = int(prefixLen)
		if o.Bloom.Type, err = bloom.ParseType(string(r.info[InfoBloomType])); err != nil || o.Bloom.Validate() != nil {
			o.Bloom = bloom.Options{Type: bloom.None}
		}
	}
	if _, err := o.Info.ReplacedFiles(); err != nil {
		delete(o.Info, InfoCompactionEvent)
		s.lostMetadata = append(s.lostMetadata, "the names of the files that this one replaced in a compaction")
	}
	if (WriterOptions{Compression: o.Compression, Codec: o.Codec}).Validate() != nil {
		o.Compression = block.Gzip // which every cluster has
	}
	if o.Order == kv.MetaOrder && o.Encoding.IsDelta() {
		o.Encoding = block.NoEncoding
	}
	return s.saveMetaBlocks()
}

func (s *Salvager) saveMetaBlocks() error {
	if len(s.metaOffsets) > len(s.r.metaBlocks) {
		s.lostMetadata = append(s.lostMetadata, "the meta blocks, whose names were in the index")
	}
	for _, name := range s.r.MetaBlockNames() {
		content, err := s.r.MetaBlock(name)
		if _, damaged := errors.AsType[*CorruptError](err); damaged {
			s.lostMetadata = append(s.lostMetadata, "the meta block "+kv.Quote([]byte(name)))
		} else if err != nil {
			return err
		} else {
			s.options.MetaBlocks[name] = content
		}
	}
	return nil
}

// A salvageRun copies good blocks, and keeps track of what lies between them.
type salvageRun struct {
	*Salvager
	writer   *Writer
	standing Standing
	result   Salvage

	last        kv.Cell
	lastAt, end int64 // of the last block that was saved
	cause       error // of the first damage since then
	// shift is how far back-pointers are ahead of offsets, where bytes are missing before them.
	shift      int64
	shiftKnown bool
	pastData   bool // whether undamaged blocks led from the last saved one to the file's closing blocks
}

// Salvage writes a new file with every cell of every data block that has the right checksums,
// decodes, and keeps to the order and family of those before it. Start from Options. progress may be
// nil, and is told of each further number of bytes read.
func (s *Salvager) Salvage(ctx context.Context, dst io.Writer, o WriterOptions, progress func(bytes int64)) (Salvage, error) {
	w, err := NewWriter(dst, o)
	if err != nil {
		return Salvage{}, err
	}
	defer w.Abandon()
	run := salvageRun{Salvager: s, writer: w, standing: rewriteStanding(s.r, []*Reader{s.r}), lastAt: -1, shiftKnown: true}
	run.result.LostMetadata = s.lostMetadata
	s.examiner.layout, s.examiner.order = s.r.layout, s.r.order
	for b, err := range s.r.Blocks() {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return Salvage{}, err
		}
		if err := run.take(b); err != nil {
			return Salvage{}, err
		}
		if progress != nil {
			progress(b.Length)
		}
	}
	run.finish()
	return run.result, w.Close()
}

func (s *salvageRun) take(b *Block) error {
	if b.Damage != nil || !b.isData() {
		s.cause = cmp.Or(s.cause, b.Damage)
		s.pastData = s.pastData || s.cause == nil && b.is(block.RootIndex)
		return nil
	}
	payload, fault := s.prove(b)
	if errors.Is(fault, block.ErrDictionary) {
		return s.r.errorAt(b.Offset, fault)
	}
	if fault != nil {
		s.cause = cmp.Or(s.cause, fault)
		return nil
	}
	// The back-pointer tells whether a data block is missing, or damage hit only blocks of other types.
	switch previous := b.Header.Previous; {
	case previous == s.lastAt || s.shiftKnown && previous == s.lastAt+s.shift:
		s.shift, s.shiftKnown = previous-s.lastAt, true
	case s.cause == nil && previous == b.Offset && b.Header.Checksum == block.NoChecksum: // as Hudi 1.1 writes it
	case s.cause == nil && !s.shiftKnown:
		s.shift, s.shiftKnown = previous-s.lastAt, true
	default:
		s.addGap(b.Offset, &s.findings.first.Key, fmt.Errorf("the data block at offset %d points back at one that is not there", b.Offset))
		s.shiftKnown = false
	}
	keepKey(&s.last, &s.findings.last)
	s.lastAt, s.end, s.cause, s.pastData = b.Offset, b.end(), nil, false
	if s.result.Blocks++; b.Header.Checksum == block.NoChecksum {
		s.result.Unguarded++
	}
	return s.copyCells(payload)
}

// prove returns the payload of a data block, or why its cells cannot be saved.
func (s *salvageRun) prove(b *Block) (payload []byte, fault error) {
	if payload, fault = b.unpack(&s.r.unpacker, &s.unpacked); fault != nil {
		return nil, fault
	}
	f := &s.findings
	if s.examine(&s.examiner, payload, f); f.fault() != nil || s.result.Cells == 0 {
		return payload, f.fault()
	}
	return payload, cmp.Or(checkSequence(s.r.order, &s.last, &f.first, true, true))
}

func (s *salvageRun) copyCells(payload []byte) error {
	cursor := &s.examiner.cursor
	if err := cursor.Reset(s.examiner.layout, s.r.order, payload); err != nil {
		return err
	}
	for {
		run, err := cursor.Next()
		if len(run) == 0 {
			return err
		}
		for i := range run {
			c := run[i]
			if s.standing.StampsCells {
				c.SequenceID = s.standing.SequenceID
			}
			c.SequenceID = max(c.SequenceID, 0)
			if err := s.writer.Append(&c); err != nil {
				return err
			}
		}
		s.result.Cells += int64(len(run))
	}
}

func (s *salvageRun) addGap(to int64, before *kv.Key, fallback error) {
	gap := Gap{From: s.end, To: to, Cause: cmp.Or(s.cause, fallback)}
	if s.result.Cells > 0 {
		gap.After = new(kv.Key)
		gap.After.Set(&s.last.Key)
	}
	if before != nil {
		gap.Before = new(kv.Key)
		gap.Before.Set(before)
	}
	s.result.Gaps = append(s.result.Gaps, gap)
}

// finish looks for proof that the last block saved was the file's last.
func (s *salvageRun) finish() {
	lastKey, hasLastKey := s.r.info.LastKey()
	switch {
	case s.opened && s.result.Cells == s.r.trailer.Cells:
		s.result.Gaps = nil // then it was a back-pointer that was wrong
	case s.result.Cells == 0 && s.hasInfo && !hasLastKey && s.dataBlocks == 0 && !s.opened:
	case s.result.Cells > 0 && s.lastAt == s.lastDataAt:
	case s.result.Cells > 0 && hasLastKey && s.r.order.Compare(&lastKey, &s.last.Key) == 0:
	case s.pastData && !hasLastKey:
	default:
		to := s.r.size
		if s.opened {
			to = s.r.trailer.LoadOnOpenOffset
		}
		s.addGap(to, nil, errors.New("the file ends early, and nothing shows that no cells followed"))
	}
}
