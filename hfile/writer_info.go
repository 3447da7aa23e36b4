package hfile

import (
	"maps"
	"math"
	"time"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// A tally gathers what the file info says about the cells.
type tally struct {
	cells, keyBytes, valueBytes   int64
	familyDeletes                 int64
	earliestPut, earliestMarker   int64
	latest, lastTimestamp         int64
	maxSequenceID, lastSequenceID int64
	maxTagsLen                    int
	biggestLen                    int
	biggestKey                    []byte
}

func newTally() tally {
	return tally{earliestPut: math.MaxInt64, earliestMarker: math.MaxInt64, latest: -1}
}

// count is called for every cell, and returns its size as HBase measures the biggest, less its tags.
func (t *tally) count(c *kv.Cell) int {
	keyLen := c.FlatLen()
	t.cells++
	t.keyBytes += int64(keyLen)
	t.valueBytes += int64(len(c.Value))
	return cellOverhead + keyLen + len(c.Value)
}

const cellOverhead = 12

// note is called for every cell that could set a record.
func (t *tally) note(c *kv.Cell) {
	t.latest, t.lastTimestamp = max(t.latest, c.Timestamp), c.Timestamp
	t.maxSequenceID, t.lastSequenceID = max(t.maxSequenceID, c.SequenceID), c.SequenceID
	if c.Type == kv.Put {
		t.earliestPut = min(t.earliestPut, c.Timestamp)
	} else {
		t.addMarker(c)
	}
	size := cellOverhead + c.FlatLen() + len(c.Value)
	if len(c.Tags) > 0 {
		size += 2 + len(c.Tags)
		t.maxTagsLen = max(t.maxTagsLen, len(c.Tags))
	}
	if size > t.biggestLen {
		t.biggestLen, t.biggestKey = size, c.AppendFlat(t.biggestKey[:0])
	}
}

func (t *tally) addMarker(c *kv.Cell) {
	t.earliestMarker = min(t.earliestMarker, c.Timestamp)
	// These mask all older cells, so no scan of an older time range may skip the file.
	if c.Type == kv.DeleteColumn || c.Type == kv.DeleteFamily {
		t.earliestMarker, t.latest = min(t.earliestMarker, 0), max(t.latest, 0)
	}
	if c.Type.DeletesFamily() {
		t.familyDeletes++
	}
}

func (w *Writer) fileInfo() FileInfo {
	o, t := &w.options, &w.tally
	info := w.originInfo()
	maps.Copy(info, o.Info)
	info[InfoAvgKeyLen] = wire.Int32(int(t.keyBytes / max(1, t.cells)))
	info[InfoAvgValueLen] = wire.Int32(int(t.valueBytes / max(1, t.cells)))
	info[InfoCreateTime] = wire.Int64(o.CreateTime.UnixMilli())
	info[InfoTimeRange] = append(wire.Int64(min(t.earliestPut, t.earliestMarker)), wire.Int64(t.latest)...)
	info[InfoEarliestPut] = wire.Int64(t.earliestPut)
	if t.cells > 0 {
		info[InfoLastKey] = w.encoder.Last().AppendFlat(nil)
		info[InfoBiggestCellKey], info[InfoBiggestCellLen] = t.biggestKey, wire.Int64(int64(t.biggestLen))
	}
	if o.Tags {
		info[InfoMaxTagsLen], info[InfoTagsCompressed] = wire.Int32(t.maxTagsLen), wire.Bool(o.layout().CompressedTags)
	}
	if !o.OmitSequenceIDs {
		info[InfoKeyValueVersion], info[InfoMaxCellSequenceID] = wire.Int32(1), wire.Int64(t.maxSequenceID)
	}
	if o.Encoding != block.NoEncoding {
		info[InfoEncoding] = []byte(o.Encoding.String())
	}
	if w.filter != nil && t.cells > 0 {
		info[InfoBloomType], info[InfoLastBloomKey] = []byte(o.Bloom.Type.String()), w.filter.LastKey()
		if o.Bloom.Type == bloom.RowPrefix {
			info[InfoBloomPrefixLen] = wire.Int32(o.Bloom.PrefixLen)
		}
	}
	return info
}

// originInfo returns the entries in which HBase's writers differ.
func (w *Writer) originInfo() FileInfo {
	o, info := &w.options, FileInfo{}
	if o.SequenceID > 0 {
		info[InfoSequenceID] = wire.Int64(o.SequenceID)
	} else if o.Origin == Flushed {
		info[InfoSequenceID] = wire.Int64(w.tally.maxSequenceID)
	}
	if o.Origin != Bare || o.MajorCompacted {
		info[InfoMajorCompacted] = wire.Bool(o.MajorCompacted)
	}
	if o.Origin != Bare {
		info[InfoFamilyDeletes], info[InfoHistorical] = wire.Int64(w.tally.familyDeletes), wire.Bool(false)
	}
	switch o.Origin {
	case Flushed:
		info[InfoCompactionEvent] = compactionEvent(nil)
	case BulkLoad:
		info[InfoBulkLoadTime], info[InfoExcludeMinorCompaction] = wire.Int64(time.Now().UnixMilli()), wire.Bool(false)
	case Bare:
	}
	return info
}
