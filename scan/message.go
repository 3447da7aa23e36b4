package scan

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/kv"
)

// ParseBase64 reads a Scan as TableMapReduceUtil.convertScanToString writes it; see [Unmarshal].
func ParseBase64(text string) (Scan, error) {
	text = strings.TrimRight(strings.TrimSpace(text), "=")
	if text == "" {
		return Scan{}, errors.New("the serialized Scan is empty")
	}
	message, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		return Scan{}, fmt.Errorf("the serialized Scan is not Base64: %w", err)
	}
	return Unmarshal(message)
}

// Unmarshal reads HBase's Scan message. The fields that only tune RPCs, batch among them, have no effect,
// nor have attributes meant for coprocessors. The message cannot carry a row limit.
func Unmarshal(message []byte) (Scan, error) {
	var m pb.Scan
	if err := pb.UnmarshalStrict(message, &m); err != nil {
		return Scan{}, fmt.Errorf("the serialized Scan is damaged, or is not a Scan: %w", err)
	}
	s, err := scanOfMessage(&m)
	if err != nil {
		return Scan{}, fmt.Errorf("the serialized Scan: %w", err)
	}
	return s, nil
}

func scanOfMessage(m *pb.Scan) (s Scan, err error) {
	s = Scan{
		Start: m.StartRow, Stop: m.StopRow, ExcludeStart: !m.GetIncludeStartRow(), IncludeStop: m.GetIncludeStopRow(),
		Reverse: m.GetReversed(), Versions: int(m.GetMaxVersions()),
		FamilyOffset: int(m.GetStoreOffset()), FamilyLimit: int(max(m.GetStoreLimit(), 0)),
	}
	switch {
	case s.Versions < 1:
		return s, fmt.Errorf("it asks for %d versions", s.Versions)
	case s.FamilyOffset < 0:
		return s, fmt.Errorf("its offset in each family is %d", s.FamilyOffset)
	case m.GetReadPoint() > 0:
		return s, errors.New("it has the read point of a scan in progress, which is not supported")
	case m.GetStoreLimit() == 0: // no cells at all, which FamilyLimit cannot say
		s.FamilyOffset = math.MaxInt32
	}
	if m.IncludeStopRow == nil {
		s.IncludeStop = s.startsAtStop()
	}
	for _, column := range m.Columns {
		s.chooseColumns(string(column.Family), column.Qualifiers...)
	}
	s.sortQualifiers()
	if m.Times != nil {
		if s.TimeRange, err = checkedTimeRange(m.Times.GetFrom(), m.Times.GetTo()); err != nil {
			return s, err
		}
	}
	for _, family := range m.FamilyTimes {
		times, err := checkedTimeRange(family.Times.GetFrom(), family.Times.GetTo())
		if err != nil {
			return s, fmt.Errorf("family %s: %w", kv.Quote(family.Family), err)
		}
		if s.FamilyTimeRanges == nil {
			s.FamilyTimeRanges = map[string]TimeRange{}
		}
		s.FamilyTimeRanges[string(family.Family)] = *times
	}
	for _, attribute := range m.Attributes {
		if err := s.setAttribute(attribute.GetName(), attribute.Value); err != nil {
			return s, err
		}
	}
	if m.Filter != nil {
		s.Filter, err = filter.Unmarshal(m.Filter)
	}
	return s, err
}

func (s *Scan) setAttribute(name string, value []byte) error {
	on := len(value) == 1 && value[0] != 0
	switch name {
	case "_raw_":
		if len(value) != 1 {
			return fmt.Errorf("the attribute %s has %d bytes, not 1", name, len(value))
		}
		s.Raw = on
	case "hbase.mob.scan.raw":
		s.RawMOB = on
	case "empty.value.on.mobcell.miss":
		s.EmptyMissingMOB = on
	case "hbase.mob.scan.ref.only":
		if on {
			return fmt.Errorf("the attribute %s is not supported", name)
		}
	}
	return nil
}

// startsAtStop reports what older clients and setters take for a read of one row.
func (s *Scan) startsAtStop() bool { return len(s.Start) > 0 && bytes.Equal(s.Start, s.Stop) }

// chooseColumns is HBase's addColumn or, with no qualifiers, its addFamily. Each cancels the other.
func (s *Scan) chooseColumns(family string, qualifiers ...[]byte) {
	if s.Columns == nil {
		s.Columns = map[string][][]byte{}
	}
	if len(qualifiers) == 0 {
		s.Columns[family] = nil
	} else {
		s.Columns[family] = append(s.Columns[family], qualifiers...)
	}
}

func (s *Scan) sortQualifiers() {
	for family, qualifiers := range s.Columns {
		slices.SortFunc(qualifiers, bytes.Compare)
		s.Columns[family] = slices.CompactFunc(qualifiers, bytes.Equal)
	}
}

func checkedTimeRange(from, to int64) (*TimeRange, error) {
	if from < 0 || to < from {
		return nil, fmt.Errorf("the time range from %d to %d is negative or runs backwards", from, to)
	}
	return &TimeRange{From: from, To: to}, nil
}
