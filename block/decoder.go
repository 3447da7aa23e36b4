package block

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// A source is a payload without the encoding's own header and trailer.
type source struct {
	layout Layout
	data   []byte // the cells
	family []byte // for Diff
}

// A decoder turns a payload into cells, a run at a time: one tight loop for each run costs much
// less than a call for each cell. Cells point into the payload where they can, and otherwise into
// scratch, where they last until the next run.
type decoder struct {
	source
	pos int // of the next cell in data

	// What the delta encodings build on.
	last      kv.Key
	lastFlat  []byte // for Prefix
	lastValue span
	tags      *tagDictionary

	scratch, spareScratch []byte
}

// scratchLimit ends a run early, so that huge keys cannot multiply in memory.
const scratchLimit = 1 << 20

// What can be wrong with a cell.
var (
	errCellCut   = errors.New("it runs past the end of the block")
	errKeyParts  = errors.New("the lengths within its key do not add up")
	errKeyShared = errors.New("it takes more from the previous key than that has")
	errCellType  = errors.New("its type is unknown")
	errCellTags  = errors.New("its tags are malformed")
)

func (d *decoder) reset(l Layout, payload []byte) error {
	s := source{layout: l}
	r := wire.NewReader(payload)
	if l.Encoding != NoEncoding {
		if id := r.Bytes(2); id == nil || binary.BigEndian.Uint16(id) != encodingIDs[l.Encoding] {
			return fmt.Errorf("the data block is not encoded as %v, as the file info says", l.Encoding)
		}
	}
	if l.Encoding.IsDelta() {
		r.Int32() // the unencoded size, which HBase's scanners ignore too
	}
	if l.Encoding == Diff {
		if n := r.Bytes(1); n != nil {
			s.family = r.Bytes(int64(n[0]))
		}
	}
	s.data = r.Rest()
	if l.Encoding == RowIndexV1 {
		s.data = cutRowTable(s.data)
	}
	if len(s.data) == 0 {
		return errors.New("the data block has no cells, or its sizes do not add up")
	}
	d.use(s)
	return nil
}

func (d *decoder) use(s source) {
	if d.source = s; s.layout.hasTagDictionary() && d.tags == nil {
		d.tags = new(tagDictionary)
	}
	d.rewind()
}

// cutRowTable returns the cells before the row table, or nil if the table does not fit exactly.
func cutRowTable(data []byte) []byte {
	if len(data) < 8 {
		return nil
	}
	r := wire.NewReader(data[:len(data)-4])
	cells := r.Bytes(int64(binary.BigEndian.Uint32(data[len(data)-4:])))
	if r.Bytes(4 * int64(r.Int32())); r.Failed() || len(r.Rest()) > 0 {
		return nil
	}
	return cells
}

func (d *decoder) rewind() {
	d.pos, d.last, d.lastFlat, d.lastValue = 0, kv.Key{Family: d.family}, nil, span{}
	if d.tags != nil {
		d.tags.reset()
	}
}

func (d *decoder) done() bool { return d.pos >= len(d.data) }

// decode fills the start of cells, with at least one cell unless the decoder is done.
func (d *decoder) decode(cells []kv.Cell) (n int, err error) {
	switch d.layout.Encoding {
	case Prefix:
		d.scratch, d.spareScratch = d.spareScratch[:0], d.scratch
		n, err = d.decodePrefix(cells)
	case Diff, FastDiff:
		// The cells of one row share its bytes, so they must move along with the scratch space.
		d.scratch, d.spareScratch = append(d.spareScratch[:0], d.last.Row...), d.scratch
		d.last.Row = d.scratch[:len(d.scratch):len(d.scratch)]
		n, err = d.decodeDiff(cells)
	default:
		n, err = d.decodePlain(cells)
	}
	if err != nil {
		return 0, fmt.Errorf("bad cell at byte %d of the data block's cells: %w", d.pos, err)
	}
	return n, nil
}

func (d *decoder) decodePlain(cells []kv.Cell) (n int, err error) {
	for {
		n += d.decodeUnencodedFast(cells[n:])
		if n == len(cells) || d.done() {
			return n, nil
		}
		if err := d.decodeUnencodedSlow(&cells[n]); err != nil {
			return 0, err
		}
		n++
	}
}

func (d *decoder) decodeUnencodedSlow(c *kv.Cell) error {
	r := wire.NewReader(d.data[d.pos:])
	keyLen, valueLen := r.Int32(), r.Int32()
	key := r.Bytes(int64(keyLen))
	c.Value = r.Bytes(int64(valueLen))
	switch {
	case r.Failed():
		return errCellCut
	case !c.ParseFlat(key) && !d.parseBareRow(c, key):
		return errKeyParts
	case !c.Type.Valid():
		return errCellType
	}
	p, err := d.decodeTail(c, len(d.data)-len(r.Rest()))
	if err == nil {
		d.pos = p
	}
	return err
}

func (d *decoder) parseBareRow(c *kv.Cell, key []byte) bool {
	row, ok := BareRow(key)
	c.Key = kv.Key{Row: row, Timestamp: kv.LatestTimestamp, Type: kv.Put}
	return ok && d.layout.BareRows
}

// BareRow returns the row of a flat key that ends after it, as keys in Apache Hudi's files can.
func BareRow(key []byte) (row []byte, ok bool) {
	if len(key) < 2 || int(binary.BigEndian.Uint16(key)) != len(key)-2 {
		return nil, false
	}
	return key[2:len(key):len(key)], true
}

// decodeTail reads the tags and the sequence id that start at p, and returns the position after them.
func (d *decoder) decodeTail(c *kv.Cell, p int) (int, error) {
	data := d.data
	c.Tags, c.SequenceID = nil, 0
	if d.layout.Tags {
		var size int
		if d.layout.Encoding.IsDelta() {
			size, p = uvarint(data, p)
		} else if p += 2; p <= len(data) {
			size = int(binary.BigEndian.Uint16(data[p-2:]))
		}
		if p < 0 || p > len(data) {
			return 0, errCellCut
		}
		if size > 0 {
			if c.Tags, p = d.decodeTags(p, size); p < 0 || !c.Tags.Valid() {
				return 0, errCellTags
			}
		}
	}
	if d.layout.SequenceIDs {
		id, n := wire.VLong(data[p:])
		if n == 0 {
			return 0, errCellCut
		}
		c.SequenceID, p = id, p+n
	}
	return p, nil
}

func (d *decoder) decodeTags(p, size int) (kv.Tags, int) {
	switch {
	case size > math.MaxUint16:
		return nil, -1
	case d.layout.hasTagDictionary():
		start := len(d.scratch)
		d.scratch, p = d.tags.expand(d.scratch, d.data, p, size)
		return d.built(start), p
	case size > len(d.data)-p:
		return nil, -1
	}
	return d.data[p : p+size : p+size], p + size
}

// built returns what has been appended to the scratch space since it had that length.
func (d *decoder) built(start int) []byte { return d.scratch[start:len(d.scratch):len(d.scratch)] }

// uvarint returns the length that starts at data[p], and the position after it. That position is
// negative if p was, or if the length is cut short or above MaxSize.
func uvarint(data []byte, p int) (n, next int) {
	for shift := 0; uint(p) < uint(len(data)) && shift < 32; shift += 7 {
		c := data[p]
		p++
		if c < 0x80 {
			if n |= int(c) << shift; uint(n) > MaxSize {
				break
			}
			return n, p
		}
		n |= int(c&0x7F) << shift
	}
	return 0, -1
}
