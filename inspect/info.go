package inspect

import (
	"fmt"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A TimeRange includes both its ends.
type TimeRange struct {
	Min Timestamp `json:"min"`
	Max Timestamp `json:"max"`
}

func (r TimeRange) String() string {
	if r.Min > r.Max {
		return "empty"
	}
	return fmt.Sprintf("%v to %v", r.Min, r.Max)
}

// A Timestamp is by custom a number of milliseconds since 1970.
type Timestamp int64

// String adds the date to a number that looks like one.
func (t Timestamp) String() string {
	if date := time.UnixMilli(int64(t)).UTC(); t > 0 && t < 1<<43 && date.Year() >= 2000 {
		return fmt.Sprintf("%d (%s)", int64(t), date.Format(time.RFC3339))
	}
	return fmt.Sprint(int64(t))
}

func decodeInfo(info hfile.FileInfo) map[string]any {
	values := map[string]any{}
	for key, raw := range info {
		value, ok := decodeInfoValue(info, key)
		if !ok {
			value = kv.Escape(raw)
		}
		values[escape(key)] = value
	}
	return values
}

func decodeInfoValue(info hfile.FileInfo, key string) (value any, ok bool) {
	raw := info[key]
	switch key {
	case hfile.InfoAvgKeyLen, hfile.InfoAvgValueLen, hfile.InfoMaxTagsLen, hfile.InfoBiggestCellLen, hfile.InfoKeyValueVersion,
		hfile.InfoMaxCellSequenceID, hfile.InfoSequenceID, hfile.InfoFamilyDeletes, hfile.InfoBloomPrefixLen, hfile.InfoMOBCells:
		return info.Int(key)
	case hfile.InfoCreateTime, hfile.InfoBulkLoadTime, hfile.InfoEarliestPut:
		ms, ok := info.Int(key)
		return Timestamp(ms), ok
	case hfile.InfoTagsCompressed, hfile.InfoMajorCompacted, hfile.InfoExcludeMinorCompaction, hfile.InfoKeepCellSequenceIDs, hfile.InfoHistorical:
		return info.Bool(key), len(raw) == 1
	case hfile.InfoTimeRange, "CUSTOM_TIERING_TIME_RANGE":
		low, high, ok := hfile.FileInfo{hfile.InfoTimeRange: raw}.TimeRange()
		return TimeRange{Timestamp(low), Timestamp(high)}, ok
	case hfile.InfoLastKey, hfile.InfoBiggestCellKey, hfile.InfoLastBloomKey:
		k, ok := hfile.FileInfo{hfile.InfoLastKey: raw}.LastKey()
		return newKey(k, ok), ok && (key != hfile.InfoLastBloomKey || string(info[hfile.InfoBloomType]) == bloom.RowCol.String())
	case hfile.InfoCompactionEvent:
		names, err := info.ReplacedFiles()
		return escapeAll(names), err == nil
	case hfile.InfoMOBFiles:
		var names []string
		for group := range strings.SplitSeq(string(raw), "//") {
			table, files, found := strings.Cut(group, "/")
			for name := range strings.SplitSeq(files, ",") {
				if found {
					names = append(names, table+"/"+name)
				}
			}
		}
		return escapeAll(names), len(names) > 0 || string(raw) == "\x00"
	}
	return nil, false
}

func escapeAll(names []string) []string {
	escaped := make([]string, len(names))
	for i, name := range names {
		escaped[i] = escape(name)
	}
	return escaped
}
