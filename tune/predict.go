package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// largeValue is the length from which values may be too few, and too large a part of the whole, for
// a sample to have its due share of them.
const largeValue = 8 << 10

// A predictor turns sizes of the sample into those of the whole.
type predictor struct {
	stores float64
	bytes  float64 // of the sample, unencoded
	scale  float64
	// missed is the bytes of large values that the whole has beyond the sample's, once that is scaled.
	// It may be negative.
	missed     float64
	largeCells []kv.Cell
	ratios     map[block.Compression]float64 // of the large values
}

// newPredictor takes the whole's unencoded size from the files' averages, which fix it to within two
// bytes a cell. The sample settles the rest.
func newPredictor(s *sample) *predictor {
	p := &predictor{stores: float64(s.stores), scale: 1, ratios: map[block.Compression]float64{}}
	layout := block.Layout{Tags: s.settings.Tags, SequenceIDs: !s.settings.OmitSequenceIDs}
	var keyBytes, valueBytes, largeBytes float64
	for i := range s.cells {
		c := &s.cells[i]
		keyBytes, valueBytes = keyBytes+float64(c.FlatLen()), valueBytes+float64(len(c.Value))
		if p.bytes += float64(layout.UnencodedSize(c)); len(c.Value) >= largeValue {
			largeBytes, p.largeCells = largeBytes+float64(len(c.Value)), append(p.largeCells, *c)
		}
	}
	if s.whole {
		return p
	}
	byCells := s.totalCells / float64(len(s.cells))
	refine := func(roundedDown, inSample float64) float64 {
		return min(max(roundedDown, inSample*byCells), roundedDown+s.totalCells)
	}
	whole := refine(s.keyBytes, keyBytes) + refine(s.valueBytes, valueBytes) + (p.bytes-keyBytes-valueBytes)*byCells
	if p.scale = whole / p.bytes; largeBytes > 0 {
		// The rest goes with the number of cells, and large values make up the difference.
		p.scale = min(byCells, whole/(p.bytes-largeBytes))
		p.missed = whole - p.scale*p.bytes
		// What a sample misses is the largest values, which compress better than those just large.
		slices.SortFunc(p.largeCells, func(a, b kv.Cell) int { return len(b.Value) - len(a.Value) })
		for i, left := 0, largeBytes/4; i < len(p.largeCells); i++ {
			if left -= float64(len(p.largeCells[i].Value)); left <= 0 {
				p.largeCells = p.largeCells[:i+1]
			}
		}
	}
	return p
}

// fileSize takes the sample as written with o, and without a Bloom filter.
func (p *predictor) fileSize(r *hfile.Reader, o hfile.WriterOptions) (int64, error) {
	ratio, err := p.largeRatio(o)
	blocks := r.Trailer().FileInfoOffset
	return int64(max(0, float64(blocks)*p.scale+p.missed*ratio) + float64(r.Size()-blocks)*p.stores), err
}

// largeRatio returns what a byte of a large value takes under a codec.
func (p *predictor) largeRatio(o hfile.WriterOptions) (float64, error) {
	if ratio, known := p.ratios[o.Compression]; known || p.missed == 0 || o.Compression == block.NoCompression {
		return cmp.Or(ratio, 1), nil
	}
	codec, err := block.NewCodec(o.Compression, o.Codec)
	var before, after int
	var buf []byte
	for i := 0; i < len(p.largeCells) && err == nil; i++ {
		buf, err = codec.Compress(buf[:0], p.largeCells[i].Value)
		before, after = before+len(p.largeCells[i].Value), after+len(buf)
	}
	p.ratios[o.Compression] = float64(after) / float64(before)
	return p.ratios[o.Compression], err
}

// filterSize scales the sample's filter up. Each store's filter is whole chunks, and then one that
// is halved as long as its keys fit.
func (p *predictor) filterSize(h *bloom.Header) int64 {
	const chunkSize = 128 << 10
	needed := float64(h.Keys) * p.scale / p.stores * float64(h.Bytes) / float64(max(1, h.MaxKeys))
	whole := math.Floor(needed/chunkSize) * chunkSize
	return int64(p.stores * (whole + math.Exp2(math.Ceil(math.Log2(max(1, needed-whole))))))
}
