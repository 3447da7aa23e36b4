package table

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
)

// A Split is a part of a scan that can be run by itself, also in another process: it marshals to JSON.
type Split struct {
	// Region is the encoded name of the region that the split lies in.
	Region string
	// Start is the lowest row and Stop the first row past the split, also in a reversed scan. An empty
	// one is no limit.
	Start, Stop []byte
	// Size estimates the stored bytes.
	Size int64
	// Hosts are the machines that hold most of the region, if the storage tells. Only Splits sets them.
	Hosts []string
	// Options travel with the split to the process that runs it. This package does not use them.
	Options map[string]string
}

type splitJSON struct {
	Region  string            `json:"region"`
	Start   string            `json:"start"`
	Stop    string            `json:"stop"`
	Size    int64             `json:"size"`
	Hosts   []string          `json:"hosts,omitempty"`
	Options map[string]string `json:"options,omitempty"`
}

// MarshalJSON writes the rows in the escapes of cells text.
func (s Split) MarshalJSON() ([]byte, error) {
	return json.Marshal(splitJSON{s.Region, kv.Escape(s.Start), kv.Escape(s.Stop), s.Size, s.Hosts, s.Options})
}

// UnmarshalJSON reverses MarshalJSON.
func (s *Split) UnmarshalJSON(data []byte) error {
	var j splitJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	if j.Region == "" {
		return errors.New("the split names no region")
	}
	start, startErr := kv.Unescape(j.Start)
	stop, stopErr := kv.Unescape(j.Stop)
	*s = Split{j.Region, start, stop, j.Size, j.Hosts, j.Options}
	return errors.Join(startErr, stopErr)
}

func (s *Split) rows() scan.Rows { return scan.Rows{Low: s.Start, High: s.Stop} }

// Splits divides the scan, in its order: into its regions, clipped to its range, and with a SplitSize
// further, by index keys. A filter that keeps state between rows keeps each region whole.
func (s *Scanner) Splits() ([]Split, error) {
	regions := s.wantedRegions()
	splits := make([][]Split, len(regions))
	err := parallel.ForEachIndex(s.ctx, requestsInFlight, len(regions), func(ctx context.Context, i int) (err error) {
		splits[i], err = s.splitRegion(regions[i])
		hosts := s.hostsOf(ctx, regions[i])
		for j := range splits[i] {
			splits[i][j].Hosts = hosts
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(splits...), nil
}

func (s *Scanner) splitRegion(region int) (splits []Split, err error) {
	if _, size := s.listed(region); s.options.SplitSize == 0 || s.plan.Stateful() {
		return []Split{s.wholeSplit(region, size)}, nil
	}
	err = s.withRegion(region, func(files [][]scan.File) error {
		found, err := s.survey(region, files, s.rows, splitAim{stored: s.options.SplitSize})
		splits = found.splits
		return err
	})
	return splits, err
}

// hostsOf is only a hint for a scheduler, so it passes over a file that it cannot find.
func (s *Scanner) hostsOf(ctx context.Context, region int) []string {
	const most = 3 // HDFS's usual number of replicas
	finder, ok := s.table.root.source.(storage.HostFinder)
	held := map[string]int64{}
	for family, store := range s.table.Regions[region].Stores {
		for i := 0; ok && s.plan.WantsFamily(family) && i < len(store.Files); i++ {
			_ = s.table.root.tryPlaces(store.Files[i].Target, func(name string) error {
				hosts, err := finder.Hosts(ctx, name)
				for _, host := range hosts[:min(most, len(hosts))] {
					held[host] += store.Files[i].Size
				}
				return err
			})
		}
	}
	hosts := slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) })
	return hosts[:min(most, len(hosts))]
}

func (s *Scanner) wholeSplit(region int, size int64) Split {
	rows := s.rows.Intersect(s.order, s.regionRows(region))
	return Split{Region: s.table.Regions[region].EncodedName, Start: rows.Low, Stop: rows.High, Size: size}
}

// ScanSplit runs one split of this scan, on the caller's goroutine. The scan's limit then holds for
// the split alone.
func (s *Scanner) ScanSplit(split Split, out scan.Visitor) error {
	region := s.regionOf(split.Start)
	whole, rows := s.wholeSplit(region, 0), split.rows()
	if split.Region != whole.Region || !sameRows(rows, rows.Intersect(s.order, s.regionRows(region))) {
		return fmt.Errorf("the split of region %s from row %s does not fit the regions of %v; it is of another table, or of an earlier state",
			kv.Quote([]byte(split.Region)), kv.Quote(split.Start), s.table)
	}
	if rows = rows.Intersect(s.order, s.rows); s.plan.Stateful() && !rows.Empty(s.order) && !sameRows(rows, whole.rows()) {
		return fmt.Errorf("the scan's filter keeps state between rows, so it cannot take a part of region %s", split.Region)
	}
	return s.withRegion(region, func(files [][]scan.File) error {
		found, err := s.survey(region, files, rows, splitAim{})
		if err != nil {
			return err
		}
		s.recordSurvey(&found, 0)
		if files, err = s.prefetch(files, rows); err != nil {
			return err
		}
		defer endPrefetch(files)
		return s.scanRows(s.ctx, scan.Region{Rows: rows, Files: files, Threads: 1, Report: s.report}, s.limit, out)
	})
}

func sameRows(a, b scan.Rows) bool {
	return string(a.Low) == string(b.Low) && string(a.High) == string(b.High)
}

// A splitAim is a size for splits, in stored or else in uncompressed bytes. Without either, there is one split.
type splitAim struct{ stored, unpacked int64 }

// blocksPerFile is the least that an automatic split takes from an average file, since a block at its
// border is read twice.
const blocksPerFile = 24

// A regionSurvey is what the indexes say about a scan's part of one region.
type regionSurvey struct {
	splits          []Split
	needed, skipped int64 // files
	blocks, bytes   int64 // blocks of all files, and bytes of the needed ones
}

func (s *Scanner) survey(region int, files [][]scan.File, rows scan.Rows, aim splitAim) (found regionSurvey, err error) {
	rows = rows.Intersect(s.order, s.regionRows(region))
	size, count := aim.size(files)
	var stretches []hfile.Stretch
	for family, store := range files {
		for _, file := range store {
			needed, err := s.judgeFile(family, file, rows)
			if err != nil {
				return found, err
			}
			var own []hfile.Stretch
			if part := rows.Intersect(s.order, file.Rows); !part.Empty(s.order) {
				if own, err = file.Reader.Stretches(part.Low, part.High, size/(8*count)); err != nil {
					return found, err
				}
			}
			for _, stretch := range own {
				found.blocks += stretch.Blocks
			}
			if found.skipped++; needed {
				found.needed, found.skipped, stretches = found.needed+1, found.skipped-1, append(stretches, own...)
			}
		}
	}
	if aim.unpacked > 0 && found.blocks > 0 {
		var bytes int64
		for _, stretch := range stretches {
			bytes += stretch.Bytes
		}
		size = max(size, bytes/found.blocks*blocksPerFile*found.needed)
	}
	found.splits, found.bytes = s.cut(Split{Region: s.table.Regions[region].EncodedName, Start: rows.Low, Stop: rows.High}, stretches, size)
	return found, nil
}

// size returns the aim in stored bytes, and the number of files, or 1 if there are none.
func (a splitAim) size(files [][]scan.File) (size, count int64) {
	var stored, unpacked float64
	for _, file := range slices.Concat(files...) {
		count++
		stored += float64(file.Reader.Size())
		unpacked += float64(max(file.Reader.Size(), file.Reader.Trailer().UncompressedSize))
	}
	switch {
	case a.stored > 0:
		return a.stored, max(1, count)
	case a.unpacked > 0 && count > 0:
		return int64(float64(a.unpacked) * stored / unpacked), count
	}
	return math.MaxInt64, 1
}

// cut divides a split at the rows where stretches begin.
func (s *Scanner) cut(whole Split, stretches []hfile.Stretch, size int64) (splits []Split, total int64) {
	slices.SortFunc(stretches, func(a, b hfile.Stretch) int { return s.order.CompareRows(a.Row, b.Row) })
	open := whole
	for _, stretch := range stretches {
		if open.Size >= size && s.order.CompareRows(stretch.Row, open.Start) > 0 && open.rows().Contains(s.order, stretch.Row) {
			splits = append(splits, Split{Region: open.Region, Start: open.Start, Stop: stretch.Row, Size: open.Size})
			open.Start, open.Size = stretch.Row, 0
		}
		open.Size, total = open.Size+stretch.Bytes, total+stretch.Bytes
	}
	if splits = append(splits, open); s.reverse {
		slices.Reverse(splits)
	}
	return splits, total
}

// recordSurvey replaces what had been estimated for a region.
func (s *Scanner) recordSurvey(found *regionSurvey, estimate int64) {
	s.record(func(m *Metrics) {
		m.FilesRead, m.FilesSkipped = m.FilesRead+found.needed, m.FilesSkipped+found.skipped
		m.BytesToRead, s.blocksInPlan = m.BytesToRead+found.bytes-estimate, s.blocksInPlan+found.blocks
	})
}
