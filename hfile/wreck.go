package hfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/kv"
)

// ErrKeyLost means that an encrypted file has lost the data key that its trailer held.
var ErrKeyLost = errors.New("the file is encrypted, and cannot be saved without its trailer, which held the only copy of its data key")

// A wreck is a file that does not open. What the trailer would say, it works out from the blocks.
type wreck struct {
	r *Reader // with neither index nor filters
	// understood says that the reader's codec and layout are known; hasInfo, that they are not a guess.
	understood, hasInfo bool
	obstacle            error // why they are not, if the cause is known

	ciphers     []*block.Cipher // to try
	orderKnown  bool
	last        kv.Cell
	dataBlocks  int
	firstSize   int // of the first data block, unencoded
	examiner    examiner
	findings    findings
	unpacked    []byte
	lastDataAt  int64 // by the trailer, or -1
	metaOffsets []int64
}

func newWreck(source io.ReaderAt, size int64, o ReaderOptions) *wreck {
	r := &Reader{source: source, size: size, path: cmp.Or(o.Path, "(unnamed HFile)"), options: o, info: FileInfo{}}
	return &wreck{r: r, ciphers: []*block.Cipher{nil}, lastDataAt: -1}
}

// survey reads the whole file, since the file info is at its end. It fails only if reading does.
func (w *wreck) survey(ctx context.Context) error {
	if err := w.readTrailer(); err != nil {
		return err
	}
	for _, legacy := range []bool{false, true} {
		w.r.unpacker.Legacy = legacy
		sound := false
		for b, err := range w.r.Blocks() {
			if err = cmp.Or(err, context.Cause(ctx)); err != nil {
				return err
			}
			if b.Damage == nil {
				sound = true
				w.study(b)
			}
		}
		if w.understood || sound && !legacy {
			return nil
		}
	}
	w.r.unpacker.Legacy = false
	return nil
}

// readTrailer takes what only a trailer can tell from whatever is left of it.
func (w *wreck) readTrailer() error {
	r := w.r
	tail := make([]byte, min(r.size, trailerSizeV3))
	if err := r.readAt(tail, r.size-int64(len(tail))); err != nil {
		return err
	}
	at := bytes.LastIndex(tail, []byte(trailerMagic))
	const paddingSeen = 64
	switch endOfV3 := append(make([]byte, paddingSeen), 3, 0, 0, 3); {
	case at >= 0 && len(tail)-at == trailerSizeV2:
		r.trailer.Major = 2
	case len(tail) == trailerSizeV3 && (at == 0 || at < 0 && bytes.HasSuffix(tail, endOfV3)):
		r.trailer.Major, at = 3, 0
	}
	var m pb.Trailer
	if at < 0 {
		return nil
	}
	if _, err := pb.UnmarshalDelimited(tail[at+len(trailerMagic):], &m); err != nil {
		return nil //nolint:nilerr // the blocks may do without it
	}
	r.trailer.Comparator = string(m.GetComparator())
	if order, err := r.trailer.order(); err == nil && r.trailer.Comparator != "" {
		r.order, w.orderKnown = order, true
	}
	if m.LastDataOffset != nil {
		w.lastDataAt = int64(m.GetLastDataOffset())
	}
	if m.WrappedKey != nil {
		if c, err := block.OpenCipher(r.options.MasterKey, m.WrappedKey); err == nil {
			w.ciphers = append(w.ciphers, c)
		} else if errors.Is(err, block.ErrKeyMissing) || errors.Is(err, block.ErrKeyWrong) {
			w.obstacle = err
		}
	}
	return nil
}

func (w *wreck) study(b *Block) {
	switch {
	case b.is(block.Meta):
		w.metaOffsets = append(w.metaOffsets, b.Offset)
	case b.is(block.RootIndex) && w.understood && len(w.metaOffsets) > 0:
		w.tryMetaIndex(b)
	case b.is(block.FileInfo) && !w.hasInfo:
		w.tryUnpackers(b, w.takeInfo)
	case b.isData() && !w.understood:
		w.tryUnpackers(b, func(payload []byte) bool { return w.guessLayout(b, payload) })
	case b.isData() && !w.orderKnown:
		if payload, err := b.unpack(&w.r.unpacker, &w.unpacked); err == nil {
			w.guessOrder(payload)
		}
	}
	if b.isData() {
		w.dataBlocks++
	}
}

// tryMetaIndex takes the names of the meta blocks from the root index that lists just those.
func (w *wreck) tryMetaIndex(b *Block) {
	r := *w.r
	r.trailer.LoadOnOpenOffset, r.trailer.MetaIndexCount = b.Offset, len(w.metaOffsets)
	if payload, err := b.unpack(&r.unpacker, &w.unpacked); err != nil || r.loadMetaIndex(payload) != nil {
		return
	}
	for _, at := range r.metaBlocks {
		if _, found := slices.BinarySearch(w.metaOffsets, at.offset); !found {
			return
		}
	}
	w.r.metaBlocks = r.metaBlocks
}

// tryUnpackers keeps the first cipher and codec that give a payload which proves to be one.
func (w *wreck) tryUnpackers(b *Block, proves func(payload []byte) bool) {
	r := w.r
	for _, cipher := range w.ciphers {
		for compression := block.NoCompression; compression <= block.Brotli; compression++ {
			codec, err := block.NewCodec(compression, r.options.Codec)
			if err != nil || w.understood && (compression != r.trailer.Compression || cipher != r.unpacker.Cipher) {
				continue
			}
			u := block.Unpacker{Codec: codec, Cipher: cipher, Legacy: r.unpacker.Legacy}
			payload, err := b.unpack(&u, &w.unpacked)
			if errors.Is(err, block.ErrDictionary) {
				w.obstacle = block.ErrDictionary
			}
			if err == nil && proves(payload) {
				r.unpacker, r.trailer.Compression, w.understood = u, compression, true
				r.notePacking(b.Header, b.raw[b.Header.StoredStart:b.Header.StoredEnd])
				return
			}
		}
	}
	// Ciphertext starts with the length of its IV, as no codec's output and no cell does.
	const ivLen = 16
	if stored := b.raw[b.Header.StoredStart:b.Header.StoredEnd]; len(stored) > ivLen && stored[0] == ivLen && len(w.ciphers) == 1 {
		w.obstacle = cmp.Or(w.obstacle, ErrKeyLost)
	}
}

func (w *wreck) takeInfo(payload []byte) bool {
	r := *w.r
	if err := r.loadInfo(payload); err != nil {
		if errors.Is(err, errors.ErrUnsupported) {
			w.obstacle = err
		}
		return false
	}
	w.r.info, w.r.layout, w.hasInfo = r.info, r.layout, true
	return true
}

// guessLayout looks for the layout under which a payload is exactly a list of cells, of the size
// that it claims. The fields that end a cell shift all that follows, so only one can fit.
func (w *wreck) guessLayout(b *Block, payload []byte) bool {
	for encoding := block.NoEncoding; encoding <= block.RowIndexV1; encoding++ {
		for _, l := range []block.Layout{
			{SequenceIDs: true}, {SequenceIDs: true, Tags: true}, {}, {Tags: true},
			{SequenceIDs: true, Tags: true, CompressedTags: true}, {Tags: true, CompressedTags: true},
		} {
			if l.Encoding = encoding; !b.is(l.BlockType()) {
				break
			}
			w.examiner.layout = l
			if w.examiner.examine(payload, &w.findings); w.findings.unreadable == nil && w.findings.badSummary == nil {
				w.r.layout, w.firstSize = l, w.findings.unencodedSize
				w.guessOrder(payload)
				return true
			}
		}
	}
	return false
}

// guessOrder settles on that of hbase:meta if the rows look like its, and fit only that.
func (w *wreck) guessOrder(payload []byte) {
	if w.orderKnown {
		return
	}
	f := &w.findings
	fits := func(order kv.Order) bool {
		w.examiner.order = order
		w.examine(&w.examiner, payload, f)
		return f.unreadable == nil && f.disorder == nil && (w.last.Row == nil || order.CompareCells(&w.last, &f.first) <= 0)
	}
	if !fits(kv.DefaultOrder) && fits(kv.MetaOrder) {
		w.r.order, w.orderKnown = kv.MetaOrder, true
	} else if f.unreadable == nil {
		w.orderKnown = !slices.Contains(f.first.Row, ',') && !slices.Contains(f.last.Row, ',')
		keepKey(&w.last, &f.last)
	}
}

// examine is examiner.examine for a layout that may be a guess: the block that it was guessed from
// need not have had any tags, to show whether they are compressed.
func (w *wreck) examine(e *examiner, payload []byte, f *findings) {
	if e.examine(payload, f); f.unreadable != nil && !w.hasInfo && e.layout.Tags && e.layout.Encoding.IsDelta() {
		e.layout.CompressedTags = !e.layout.CompressedTags
		e.examine(payload, f)
	}
}

// explain says why no block could be understood. openErr is why the file did not open.
func (w *wreck) explain(openErr error) error {
	if w.obstacle != nil {
		return fmt.Errorf("%s: %w", w.r.path, w.obstacle)
	}
	if _, damaged := errors.AsType[*CorruptError](openErr); damaged {
		return fmt.Errorf("%w; and no data block is whole, so nothing can be saved", openErr)
	}
	return openErr
}
