// Package inspect describes and verifies HFiles, bulk-load directories, tables and snapshots, and
// prints files as `hbase hfile` does. To save the cells of a damaged file, see hfile.Salvager.
//
// The descriptions are plain data, fit for encoding/json. All bytes that come from a file are in
// the escapes of kv.Escape.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/table"
)

// Options asks for the parts of a description that take reading all the data.
type Options struct {
	Blocks, Stats bool
	// Progress, if it is set, is told of each further number of bytes dealt with, from any goroutine.
	Progress func(bytes int64)
}

// A File describes one HFile.
type File struct {
	Path string `json:"path"`
	// Pointer is set if the file was reached through a link or a reference.
	Pointer *Pointer `json:"pointer,omitempty"`
	Size    int64    `json:"size"`
	Version string   `json:"version"`
	Cells   int64    `json:"cells"`

	Compression string `json:"compression"`
	ZstdForm    string `json:"zstd_form,omitempty"`
	// CompressionRatio is the size of the blocks before compression, over their size as stored.
	CompressionRatio float64 `json:"compression_ratio"`
	Encoding         string  `json:"encoding"`
	// BlockSize is inferred from the first blocks, since a file does not record it.
	BlockSize        int    `json:"block_size"`
	Checksum         string `json:"checksum"`
	BytesPerChecksum int    `json:"bytes_per_checksum"`
	Encrypted        bool   `json:"encrypted"`
	Tags             bool   `json:"tags"`
	SequenceIDs      bool   `json:"sequence_ids"`

	FirstKey *Key `json:"first_key"`
	MidKey   *Key `json:"mid_key"` // an index key, and not always a cell's
	LastKey  *Key `json:"last_key"`

	Trailer Trailer `json:"trailer"`
	// IndexEntries has a count for each level from the root down. The last is that of the data blocks.
	IndexEntries []int    `json:"index_entries"`
	Filters      []Filter `json:"bloom_filters"`
	// Info is the file info, with each value that is known as a number, a flag, a Key, a TimeRange or
	// a list of names.
	Info       map[string]any `json:"file_info"`
	MetaBlocks []string       `json:"meta_blocks"`

	Blocks *BlockMap `json:"blocks,omitempty"`
	Stats  *Stats    `json:"stats,omitempty"`
	// Damage is what was met on the way. Only verifying looks for it.
	Damage []string `json:"damage,omitempty"`
}

// A Pointer is a link, or a reference to half a file. Stats cover that half; all else, the whole file.
type Pointer struct {
	Name     string `json:"name"`
	Half     string `json:"half"` // whole, top or bottom
	SplitRow string `json:"split_row"`
}

// A Key is that of a cell.
type Key struct {
	Row       string `json:"row"`
	Family    string `json:"family"`
	Qualifier string `json:"qualifier"`
	Timestamp int64  `json:"timestamp"`
	Type      string `json:"type"`
}

func newKey(k kv.Key, ok bool) *Key {
	if !ok {
		return nil
	}
	return &Key{kv.Escape(k.Row), kv.Escape(k.Family), kv.Escape(k.Qualifier), k.Timestamp, k.Type.String()}
}

// String returns row/family:qualifier/timestamp/type.
func (k *Key) String() string {
	if k == nil {
		return "none"
	}
	timestamp := fmt.Sprint(k.Timestamp)
	if k.Timestamp == kv.LatestTimestamp {
		timestamp = "LATEST"
	}
	return fmt.Sprintf("%s/%s:%s/%s/%s", k.Row, k.Family, k.Qualifier, timestamp, k.Type)
}

// A Trailer holds the fields of hfile.Trailer that File lacks.
type Trailer struct {
	Offset           int64  `json:"offset"`
	FirstDataOffset  int64  `json:"first_data_offset"`
	LastDataOffset   int64  `json:"last_data_offset"`
	LoadOnOpenOffset int64  `json:"load_on_open_offset"`
	FileInfoOffset   int64  `json:"file_info_offset"`
	IndexLevels      int    `json:"index_levels"`
	DataIndexSize    int64  `json:"data_index_size"`
	UncompressedSize int64  `json:"uncompressed_size"`
	Comparator       string `json:"comparator"`
}

// A Filter describes a Bloom filter.
type Filter struct {
	Type      string `json:"type"` // the general filter's, or DELETE_FAMILY
	PrefixLen int    `json:"prefix_length,omitempty"`
	Bytes     int64  `json:"bytes"`
	Chunks    int    `json:"chunks"`
	Keys      int64  `json:"keys"`
	MaxKeys   int64  `json:"max_keys"`
	Hash      string `json:"hash"`
	HashCount int    `json:"hash_count"`
	// ErrorRate is the share of absent keys expected to pass, at its present filling.
	ErrorRate float64 `json:"expected_error_rate"`
}

func newFilter(kind string, prefixLen int, h *bloom.Header) Filter {
	k := float64(h.HashCount)
	rate := math.Pow(1-math.Exp(-k*float64(max(0, h.Keys))/(8*float64(max(1, h.Bytes)))), k)
	return Filter{kind, prefixLen, h.Bytes, h.Chunks, h.Keys, h.MaxKeys, h.Hash.String(), h.HashCount, rate}
}

// DescribeFile describes a file. Without options it reads only the index and the first few blocks.
func DescribeFile(ctx context.Context, r *hfile.Reader, o Options) (*File, error) {
	return DescribeStoreFile(ctx, &table.OpenFile{Reader: r}, o)
}

// DescribeStoreFile is like DescribeFile, for what may be a link or a reference.
func DescribeStoreFile(ctx context.Context, file *table.OpenFile, o Options) (*File, error) {
	r := file.Reader
	f, err := describeMetadata(r)
	if err != nil {
		return nil, err
	}
	if file.Name != file.Target.Name {
		f.Pointer = &Pointer{escape(file.Name), file.Half.String(), kv.Escape(file.SplitRow)}
	}
	if o.Blocks {
		f.Blocks = &BlockMap{}
		if f.Damage, err = f.Blocks.read(ctx, r, true, o.Progress); err != nil {
			return nil, err
		}
	}
	if o.Stats {
		var totals sharedStats
		if _, err = totals.read(ctx, []hfile.MergeInput{mergeInput(file, &table.Region{})}); err == nil {
			f.Stats = totals.stats()
		}
	}
	return f, f.note(err)
}

// note keeps damage, and returns any other failure.
func (f *File) note(errs ...error) error {
	for _, err := range errs {
		if _, damaged := errors.AsType[*hfile.CorruptError](err); !damaged && err != nil {
			return err
		} else if damaged && !slices.Contains(f.Damage, err.Error()) {
			f.Damage = append(f.Damage, err.Error())
		}
	}
	return nil
}

func describeMetadata(r *hfile.Reader) (*File, error) {
	t, l := r.Trailer(), r.Layout()
	settings, settingsErr := r.Settings()
	mid, hasMid, midErr := r.MidKey()
	shape, shapeErr := r.IndexShape()
	f := &File{
		Path: r.Path(), Size: r.Size(), Version: fmt.Sprintf("%d.%d", t.Major, t.Minor), Cells: t.Cells,
		Compression: t.Compression.String(), CompressionRatio: compressionRatio(r), Encoding: l.Encoding.String(),
		BlockSize: settings.BlockSize, Checksum: settings.Checksum.String(), BytesPerChecksum: settings.BytesPerChecksum,
		Encrypted: t.WrappedKey != nil, Tags: l.Tags, SequenceIDs: l.SequenceIDs,
		FirstKey: newKey(r.FirstKey()), MidKey: newKey(mid, hasMid), LastKey: newKey(r.Info().LastKey()),
		Trailer: Trailer{
			r.Size() - t.Size(), t.FirstDataOffset, t.LastDataOffset, t.LoadOnOpenOffset, t.FileInfoOffset,
			t.IndexLevels, t.DataIndexSize, t.UncompressedSize, t.Comparator,
		},
		IndexEntries: shape, Filters: []Filter{}, Info: decodeInfo(r.Info()), MetaBlocks: []string{},
	}
	if f.BytesPerChecksum == 0 {
		f.Checksum = block.NoChecksum.String()
	}
	if t.Compression == block.Zstd {
		f.ZstdForm = map[bool]string{false: "plain", true: "framed"}[settings.Codec.ZstdFramed]
	}
	general, familyDeletes := r.BloomHeaders()
	if general != nil {
		f.Filters = append(f.Filters, newFilter(settings.Bloom.Type.String(), settings.Bloom.PrefixLen, general))
	}
	if familyDeletes != nil {
		f.Filters = append(f.Filters, newFilter("DELETE_FAMILY", 0, familyDeletes))
	}
	for _, name := range r.MetaBlockNames() {
		f.MetaBlocks = append(f.MetaBlocks, escape(name))
	}
	return f, f.note(settingsErr, midErr, shapeErr)
}

// compressionRatio leaves out the trailer, which is never compressed.
func compressionRatio(r *hfile.Reader) float64 {
	t := r.Trailer()
	if t.Compression == block.NoCompression || t.UncompressedSize <= t.Size() {
		return 1
	}
	return math.Round(100*float64(t.UncompressedSize-t.Size())/float64(r.Size()-t.Size())) / 100
}

func escape(name string) string { return kv.Escape([]byte(name)) }

func mergeInput(f *table.OpenFile, region *table.Region) hfile.MergeInput {
	return hfile.MergeInput{Iterator: f.Reader.NewIterator(f.RowsIn(region)), Standing: f.Standing}
}
