package tabletest

import (
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"testing"
	"testing/fstest"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// The places in a Root of its table "t", and of its snapshot "s".
const (
	TableDir    = "data/default/t/"
	SchemaFile  = TableDir + ".tabledesc/.tableinfo.0000000001"
	SnapshotDir = ".hbase-snapshot/s/"
)

// A Root is a root directory in memory, for states that HBase cannot be caught in.
type Root struct{ fstest.MapFS }

// NewRoot returns a root with the table "t", which has no regions yet. The settings, as keys and values
// in turn, are those of its one family, "f".
func NewRoot(settings ...string) Root {
	r := Root{fstest.MapFS{}}
	r.Put(SchemaFile, Marked(Schema(settings...)))
	return r
}

// Put adds or replaces a file.
func (r Root) Put(name string, content []byte) { r.MapFS[name] = &fstest.MapFile{Data: content} }

// Move renames a file.
func (r Root) Move(from, to string) {
	r.MapFS[to] = r.MapFS[from]
	delete(r.MapFS, from)
}

// Reader returns the root as package table sees it, under the label "root".
func (r Root) Reader(o table.Options) *table.Root {
	return table.NewRoot(storage.FromFS(r.MapFS, "root"), o)
}

// AddRegion adds a region to the table, and returns its directory with a slash.
func (r Root) AddRegion(info *pb.RegionInfo) (dir string) {
	dir = TableDir + EncodedName(info) + "/"
	r.Put(dir+".regioninfo", pb.AppendDelimited([]byte(pb.Magic), info))
	return dir
}

// AddSnapshot adds the snapshot "s" of the table.
func (r Root) AddSnapshot(regions ...*pb.RegionManifest) {
	m := &pb.SnapshotManifest{Schema: Schema()}
	for _, region := range regions {
		m.Regions = append(m.Regions, pb.Append(nil, region))
	}
	r.Put(SnapshotDir+"data.manifest", pb.Append(nil, m))
	r.Describe("t", 2)
}

// Describe writes the description of the snapshot "s".
func (r Root) Describe(table string, version int32) {
	r.Put(SnapshotDir+".snapshotinfo", pb.Append(nil, &pb.SnapshotDescription{Name: new("s"), Table: &table, Version: &version}))
}

// Pairs takes keys and values in turn.
func Pairs(settings ...string) (pairs []*pb.Pair) {
	for i := 0; i < len(settings); i += 2 {
		pairs = append(pairs, &pb.Pair{Key: []byte(settings[i]), Value: []byte(settings[i+1])})
	}
	return pairs
}

// Schema returns a schema whose family "f" has those settings.
func Schema(settings ...string) *pb.TableSchema {
	return &pb.TableSchema{Families: []*pb.FamilySchema{{Name: []byte("f"), Attributes: Pairs(settings...)}}}
}

// Marked returns the content of a schema file.
func Marked(m *pb.TableSchema) []byte { return pb.Append([]byte(pb.Magic), m) }

// Region describes a region of the table "t".
func Region(start, end string, id uint64) *pb.RegionInfo {
	name := &pb.TableName{Namespace: []byte("default"), Qualifier: []byte("t")}
	return &pb.RegionInfo{Id: &id, Table: name, Start: []byte(start), End: []byte(end)}
}

// EncodedName returns the name of the directory of a region of "t".
func EncodedName(info *pb.RegionInfo) string {
	return fmt.Sprintf("%x", md5.Sum(fmt.Appendf(nil, "t,%s,%d", info.GetStart(), info.GetId())))
}

// Manifest lists files in the family "f" of a region.
func Manifest(info *pb.RegionInfo, files ...*pb.RegionManifest_File) *pb.RegionManifest {
	return &pb.RegionManifest{Info: info, Families: []*pb.RegionManifest_Family{{Name: []byte("f"), Files: files}}}
}

// Reference refers to the top (0) or bottom (1) half at a row.
func Reference(row string, half int32) *pb.Reference {
	key := append(binary.BigEndian.AppendUint16(nil, uint16(len(row))), row+"\x00\x7F\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"...)
	return &pb.Reference{SplitKey: key, Range: &half}
}

// ReferenceFile returns the content of a file with a Reference.
func ReferenceFile(row string, half int32) []byte {
	return pb.Append([]byte(pb.Magic), Reference(row, half))
}

// FileList returns a list of the FILE tracker.
func FileList(timestamp, version uint64, names ...string) []byte {
	m := &pb.StoreFileList{Timestamp: &timestamp, Version: &version}
	for _, name := range names {
		m.Files = append(m.Files, &pb.StoreFileList_Entry{Name: &name, Size: new(uint64(0))})
	}
	return FrameFileList(pb.Append(nil, m))
}

// FrameFileList puts a message between its length and its checksum.
func FrameFileList(message []byte) []byte {
	content := append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...)
	return binary.BigEndian.AppendUint32(content, crc32.ChecksumIEEE(message))
}

// HFile returns a file with one cell, in the row "r".
func HFile(t testing.TB, o hfile.WriterOptions) []byte {
	return ht.Write(t, []kv.Cell{{Key: kv.Key{Row: []byte("r"), Family: []byte("f"), Type: kv.Put}, Value: []byte("v")}}, o)
}
