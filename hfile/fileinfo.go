package hfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

// FileInfo is a file's metadata. Numbers are big-endian, and a flag is one byte.
type FileInfo map[string][]byte

// The keys of FileInfo that a Writer computes from its cells and options.
const (
	InfoLastKey           = "hfile.LASTKEY"
	InfoAvgKeyLen         = "hfile.AVG_KEY_LEN"
	InfoAvgValueLen       = "hfile.AVG_VALUE_LEN"
	InfoCreateTime        = "hfile.CREATE_TIME_TS"
	InfoMaxTagsLen        = "hfile.MAX_TAGS_LEN"
	InfoTagsCompressed    = "hfile.TAGS_COMPRESSED"
	InfoBiggestCellKey    = "hfile.KEY_OF_BIGGEST_CELL"
	InfoBiggestCellLen    = "hfile.LEN_OF_BIGGEST_CELL"
	InfoKeyValueVersion   = "KEY_VALUE_VERSION"
	InfoMaxCellSequenceID = "MAX_MEMSTORE_TS_KEY"
	InfoEncoding          = "DATA_BLOCK_ENCODING"
	InfoIndexEncoding     = "INDEX_BLOCK_ENCODING"
	InfoSequenceID        = "MAX_SEQ_ID_KEY"
	InfoMajorCompacted    = "MAJOR_COMPACTION_KEY"
	InfoTimeRange         = "TIMERANGE"
	InfoEarliestPut       = "EARLIEST_PUT_TS"
	InfoFamilyDeletes     = "DELETE_FAMILY_COUNT"
	InfoBloomType         = "BLOOM_FILTER_TYPE"
	InfoBloomPrefixLen    = "BLOOM_FILTER_PARAM"
	InfoLastBloomKey      = "LAST_BLOOM_KEY"
)

// Keys of FileInfo that HBase knows, and that WriterOptions.Info can set.
const (
	InfoBulkLoadTime           = "BULKLOAD_TIMESTAMP"
	InfoBulkLoadTask           = "BULKLOAD_SOURCE_TASK"
	InfoExcludeMinorCompaction = "EXCLUDE_FROM_MINOR_COMPACTION"
	InfoKeepCellSequenceIDs    = "SKIP_RESET_SEQ_ID"
	InfoCompactionEvent        = "COMPACTION_EVENT_KEY"
	InfoHistorical             = "HISTORICAL"
	InfoMOBCells               = "MOB_CELLS_COUNT"
	InfoMOBFiles               = "MOB_FILE_REFS"
)

func isComputedInfo(key string) bool {
	switch key {
	case InfoKeyValueVersion, InfoMaxCellSequenceID, InfoEncoding, InfoIndexEncoding, InfoSequenceID, InfoMajorCompacted,
		InfoTimeRange, InfoEarliestPut, InfoFamilyDeletes, InfoBloomType, InfoBloomPrefixLen, InfoLastBloomKey:
		return true
	}
	return bytes.HasPrefix([]byte(key), []byte("hfile."))
}

// Int returns a number of 4 or 8 bytes, and whether there is one under that key.
func (f FileInfo) Int(key string) (n int64, ok bool) {
	switch v := f[key]; len(v) {
	case 4:
		return int64(int32(binary.BigEndian.Uint32(v))), true
	case 8:
		return int64(binary.BigEndian.Uint64(v)), true
	}
	return 0, false
}

// Bool returns a flag. One that is absent is false.
func (f FileInfo) Bool(key string) bool { return len(f[key]) == 1 && f[key][0] != 0 }

// Has reports whether the key is present, whatever its value.
func (f FileInfo) Has(key string) bool {
	_, ok := f[key]
	return ok
}

// TimeRange returns the lowest and highest timestamps in the file, if it records them. A
// DeleteColumn or DeleteFamily marker pulls the lowest down to 0.
func (f FileInfo) TimeRange() (lowest, highest int64, ok bool) {
	v := f[InfoTimeRange]
	if m := new(pb.TimeRange); pb.UnmarshalMarked(v, m) == nil {
		return int64(m.GetFrom()), int64(m.GetTo()), m.To != nil
	}
	r := wire.NewReader(v)
	return r.Int64(), r.Int64(), len(v) >= 16 // HBase 1 and earlier add padding
}

// LastKey returns the key of the file's last cell, if it records one.
func (f FileInfo) LastKey() (k kv.Key, ok bool) {
	if row, bare := block.BareRow(f[InfoLastKey]); bare {
		return kv.Key{Row: row, Timestamp: kv.LatestTimestamp, Type: kv.Put}, true
	}
	ok = k.ParseFlat(f[InfoLastKey])
	return k, ok
}

// ReplacedFiles returns the names of the files that a compaction replaced with this one.
func (f FileInfo) ReplacedFiles() ([]string, error) {
	if !f.Has(InfoCompactionEvent) {
		return nil, nil
	}
	var m pb.CompactionEvent
	if err := pb.UnmarshalMarked(f[InfoCompactionEvent], &m); err != nil {
		return nil, fmt.Errorf("%s in the file info is malformed: %w", InfoCompactionEvent, err)
	}
	names := make([]string, len(m.GetReplacedFiles()))
	for i, name := range m.GetReplacedFiles() {
		names[i] = string(name)
	}
	return names, nil
}

func compactionEvent(replaced []string) []byte {
	var m pb.CompactionEvent
	for _, name := range replaced {
		m.ReplacedFiles = append(m.ReplacedFiles, []byte(name))
	}
	return pb.Append([]byte(pb.Magic), &m)
}

// parseFileInfo returns copies, which do not keep the payload alive.
func parseFileInfo(payload []byte) (FileInfo, error) {
	info := FileInfo{}
	if body, ok := bytes.CutPrefix(payload, []byte(pb.Magic)); ok {
		var m pb.FileInfo
		if _, err := pb.UnmarshalDelimited(body, &m); err != nil {
			return nil, fmt.Errorf("the file info is malformed: %w", err)
		}
		for _, entry := range m.GetEntries() {
			info[string(entry.GetKey())] = entry.GetValue()
		}
		return info, nil
	}
	r := wire.NewReader(payload)
	for n := r.Int32(); n > 0 && !r.Failed(); n-- {
		key := r.VBytes()
		r.Bytes(1) // the code of the value's Java class
		info[string(key)] = bytes.Clone(r.VBytes())
	}
	if r.Failed() || len(r.Rest()) > 0 {
		return nil, errors.New("the file info is malformed: its lengths do not add up")
	}
	return info, nil
}

func (f FileInfo) marshal() []byte {
	var m pb.FileInfo
	for _, key := range slices.Sorted(maps.Keys(f)) {
		m.Entries = append(m.Entries, &pb.Pair{Key: append([]byte{}, key...), Value: append([]byte{}, f[key]...)})
	}
	return pb.AppendDelimited([]byte(pb.Magic), &m)
}

// check refuses values whose misreading would change which cells a scan returns.
func (f FileInfo) check() error {
	for _, want := range []struct {
		key  string
		size int
	}{
		{InfoKeyValueVersion, 4}, {InfoBloomPrefixLen, 4}, {InfoSequenceID, 8}, {InfoBulkLoadTime, 8},
		{InfoFamilyDeletes, 8}, {InfoTagsCompressed, 1}, {InfoKeepCellSequenceIDs, 1},
	} {
		if v, ok := f[want.key]; ok && len(v) != want.size {
			return fmt.Errorf("%s in the file info has %d bytes, not %d", want.key, len(v), want.size)
		}
	}
	return nil
}

func (f FileInfo) layout(t *Trailer) (l block.Layout, err error) {
	if name, ok := f[InfoIndexEncoding]; ok && string(name) != "NONE" {
		return l, unsupportedf("the index block encoding %s is not supported", kv.Quote(name))
	}
	if name, ok := f[InfoEncoding]; ok {
		if l.Encoding, err = block.ParseEncoding(string(name)); err != nil {
			return l, block.Unsupported(err.Error())
		}
	}
	version, _ := f.Int(InfoKeyValueVersion)
	l.SequenceIDs = version == 1
	l.Tags = f.Has(InfoMaxTagsLen)
	l.CompressedTags = l.Tags && f.Bool(InfoTagsCompressed)
	l.BareRows = t.isHudi()
	return l, nil
}
