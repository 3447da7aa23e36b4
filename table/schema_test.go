package table_test

import (
	"crypto/md5"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

func familyWith(t *testing.T, settings ...string) table.Family {
	r, _ := oneFileRoot(t, settings...)
	return readTable(t, r).Families[0]
}

func TestFamilySettings(t *testing.T) {
	type settings struct {
		scan      scan.Family
		writer    hfile.WriterOptions
		threshold int64
		encrypted bool
	}
	defaults := settings{scan.Family{Name: "f", Versions: 1}, hfile.WriterOptions{CompressTags: true}, 102400, false}
	for _, c := range []struct {
		family table.Family
		want   settings
	}{
		{familyWith(t), defaults},
		{familyWith(t, "TTL", "-1"), defaults},
		{familyWith(t, "TTL", "2147483647", "IS_MOB", "false"), defaults},
		{familyWith(t, "VERSIONS", "3", "MIN_VERSIONS", "2", "TTL", "60", "KEEP_DELETED_CELLS", "ttl", "NEW_VERSION_BEHAVIOR", "TRUE",
			"IS_MOB", "true", "MOB_THRESHOLD", "10", "hbase.enable.historical.compaction.files", "true", "ENCRYPTION", "AES",
			"COMPRESSION", "lz4", "DATA_BLOCK_ENCODING", "DIFF", "BLOCKSIZE", "512", "COMPRESS_TAGS", "false",
			"BLOOMFILTER", "ROWPREFIX_FIXED_LENGTH", "RowPrefixBloomFilter.prefix_length", "4"), settings{
			scan.Family{
				Name: "f", Versions: 3, MinVersions: 2, TTL: time.Minute, KeepDeleted: scan.KeepDeletedTTL,
				NewVersionBehavior: true, MOB: true, SkipsHistorical: true,
			},
			hfile.WriterOptions{Compression: block.LZ4, Encoding: block.Diff, BlockSize: 512, Bloom: bloom.Options{Type: bloom.RowPrefix, PrefixLen: 4}},
			10, true,
		}},
	} {
		writer, err := c.family.WriterOptions()
		ht.Must(t, err)
		threshold, err := c.family.MOBThreshold()
		ht.Must(t, err)
		if got := (settings{c.family.Family, writer, threshold, c.family.Encrypted()}); !reflect.DeepEqual(got, c.want) {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
	_, err := familyWith(t, "COMPRESSION", "RAR").WriterOptions()
	ht.WantError(t, err, `family "f" has COMPRESSION = "RAR"`)
}

func TestWriterOptionsAreThoseOfHBasesFiles(t *testing.T) {
	root := table.NewRoot(storage.Local("../testdata/tables/root"), table.Options{})
	for _, name := range []string{"plain-snap", "deletes-snap", "ttl-snap"} {
		tb, err := root.Snapshot(t.Context(), name)
		ht.Must(t, err)
		for i, family := range tb.Families {
			got, err := family.WriterOptions()
			ht.Must(t, err)
			f, err := tb.OpenFile(t.Context(), &tb.Regions[0], i, tb.Regions[0].Stores[i].Files[0])
			ht.Must(t, err)
			want, err := f.Reader.Settings()
			ht.Must(t, err)
			ht.Must(t, f.Close())
			if got.Compression != want.Compression || got.Encoding != want.Encoding || got.Bloom.Type != want.Bloom.Type || got.Bloom.PrefixLen != want.Bloom.PrefixLen {
				t.Errorf("%s, %s: got %+v, want %+v", name, family.Name, got, want)
			}
		}
	}
}

func TestRegionNamesOfOtherNamespaces(t *testing.T) {
	for _, c := range []struct {
		namespace, table, encoded string
		order, otherOrder         kv.Order
	}{
		{"hbase", "meta", "1588230740", kv.MetaOrder, kv.DefaultOrder},
		{"ns", "größe", fmt.Sprintf("%x", md5.Sum([]byte("ns:größe,,1"))), kv.DefaultOrder, kv.MetaOrder},
	} {
		r, info, dir := tt.NewRoot(), tt.Region("", "", 1), "data/"+c.namespace+"/"+c.table+"/"
		info.Table = &pb.TableName{Namespace: []byte(c.namespace), Qualifier: []byte(c.table)}
		r.Move(tt.SchemaFile, dir+".tabledesc/.tableinfo")
		r.Move(r.AddRegion(info)+".regioninfo", dir+c.encoded+"/.regioninfo")
		r.Put(dir+c.encoded+"/f/aa", tt.HFile(t, hfile.WriterOptions{Order: c.order}))
		tb, err := r.Reader(table.Options{}).Table(t.Context(), c.namespace+":"+c.table)
		ht.Must(t, err)
		if tt.LiveFiles(t, tb); tb.Order != c.order {
			t.Errorf("%v has the %v order", tb, tb.Order)
		}
		r.Put(dir+c.encoded+"/f/bb", tt.HFile(t, hfile.WriterOptions{Order: c.otherOrder}))
		tb, err = r.Reader(table.Options{}).Table(t.Context(), tb.Name)
		ht.Must(t, err)
		_, err = tb.OpenStore(t.Context(), &tb.Regions[0], 0)
		ht.WantError(t, err, fmt.Sprintf("bb has its rows in the %v order", c.otherOrder))
	}
}
