//go:build linux

package main

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bulkload/splits"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// A limitCase is input just past a limit of docs/limits.md.
type limitCase struct {
	name    string
	command string   // which runs beside the inputs of limitInputs
	more    []string // arguments with spaces
	stdin   io.Reader
	says    string
}

// cycle repeats a text without end.
type cycle struct {
	text []byte
	at   int
}

func (c *cycle) Read(b []byte) (int, error) {
	n := copy(b, c.text[c.at:])
	c.at = (c.at + n) % len(c.text)
	return n, nil
}

// long gives a text count times between two others, without holding it.
func long(before, text string, count int, after string) io.Reader {
	middle := io.LimitReader(&cycle{text: bytes.Repeat([]byte(text), 1+32*kib/len(text))}, int64(count*len(text)))
	return io.MultiReader(strings.NewReader(before), middle, strings.NewReader(after))
}

// numbered fills a format with each number below count.
func numbered(before, format string, count int) *bytes.Buffer {
	text := bytes.NewBufferString(before)
	for i := range count {
		fmt.Fprintf(text, format, i)
	}
	return text
}

func limitCases() []limitCase {
	const (
		write   = "write - -o out"
		named   = "import - -o out --format csv --row-key id --family f"
		typed   = "import - -o out --format csv --schema "
		schema  = "cat file --format csv --schema -"
		filter  = "scan root --snapshot s --filter"
		partial = "import empty -o out --columns HBASE_ROW_KEY,f:a --splits "
	)
	regex := func(pattern string) []string { return []string{"ValueFilter(=, 'regexstring:" + pattern + "')"} }
	largeCell := func() io.Reader { return long("r\tf\t\t1\tPut\t", "v", 32*mib, "\n") }
	paddedHeader := func(columns int) string { return numbered("id", ",c%d", columns).String() + "\nr" }
	var equalKeys []io.Reader
	for range 9 {
		equalKeys = append(equalKeys, largeCell())
	}
	return []limitCase{
		{"row", write, nil, long("", "r", 32768, "\tf\t\t1\tPut\t\n"), "32767"},
		{"row to import", named, nil, long("id,a\n", "r", 32768, ",v\n"), "32767"},
		{"row of many parts", typed + "parts.schema", nil, long(paddedHeader(1000), ",v", 1000, "\n"), "limit is 32767"},
		{"row to look up", "get file --rows-from -", nil, long("", "r", mib, "\n"), "longer than the limit"},
		{"family", write, nil, long("r\t", "f", 128, "\t\t1\tPut\t\n"), "limit is 127"},
		{"tags", write, nil, long("r\tf\t\t1\tPut\t\t0\t70:", "00", 32765, "\n"), "limit is 32767"},
		{"cell", write, nil, long("r\tf\t\t1\tPut\t", "v", 128*mib, "\n"), "limit is 134217728"},
		{"block size setting", write + " --block-size 67108865", nil, nil, "67108864"},
		{"block", "cat block", nil, nil, "limit is 268435456"},
		{"cells with equal keys", write, nil, io.MultiReader(equalKeys...), "limit of 268435456"},
		{"keys of a block", "cat keys --reverse", nil, nil, "limit of 33554432"},
		{"root index and metadata", "cat metadata", nil, nil, "limit is 268435456"},
		{"index levels", "cat levels", nil, nil, "from 1 to 16"},
		{"Bloom hashes", "get hashes r", nil, nil, "1024"},
		{"line of cells text", write, nil, long("", "r", 256*mib+1, "\n"), "limit of 268435456"},
		{"ZSTD dictionary", "cat file --zstd-dictionary huge", nil, nil, "limit of 16777216"},
		{"key file", "cat file --key-file huge", nil, nil, "limit of 4096"},

		{"manifest", "scan manifest --snapshot s", nil, nil, "limit is 67108864"},
		{"snapshot description", "scan description --snapshot s", nil, nil, "limit is 4194304"},
		{"table schema", "scan schema --table t", nil, nil, "limit is 4194304"},
		{"region info", "scan region --table t", nil, nil, "limit is 4194304"},
		{"reference", "scan reference --table t", nil, nil, "limit is 4194304"},
		{"file list", "scan tracker --table t", nil, nil, "limit is 16777224"},
		{"nesting of filters", filter, []string{strings.Repeat("(", 101) + "KeyOnlyFilter()" + strings.Repeat(")", 101)}, nil, "more than 100 deep"},
		{"nesting in a Scan", "scan root --snapshot s --scan " + nestedScan(101), nil, nil, "more than 100 deep"},
		{"nesting of a regular expression", filter, regex(strings.Repeat("(", 101) + strings.Repeat(")", 101)), nil, "more than 100 deep"},
		{"translated regular expression", filter, regex(strings.Repeat(`\pL`, 10_000)), nil, "16777216"},
		{"state of an export", "scan root --snapshot s -o parts/ --resume", nil, nil, "limit is 1073741824"},

		{"CSV record", named, nil, long("id,a\nr,", "v", 64*mib, "\n"), "limit of 67108864"},
		{"open quote", named, nil, long("id,a\nr,\"", "v\n", 33*mib, ""), "limit of 67108864"},
		{"JSON line", "import - -o out --format jsonl", nil, long(`{"row":"`, "v", 64*mib, "\"}\n"), "limit of 67108864"},
		{"imported row", typed + "padded128", nil, long(paddedHeader(128), ",v", 128, "\n"), "limit is 134217728"},
		{"much larger row", typed + "padded1000", nil, long(paddedHeader(1000), ",v", 1000, "\n"), "limit is 134217728"},
		{"CSV fields", named, nil, numbered("id", ",c%d", 65535), "limit of 65535"},
		{"many CSV fields", named, nil, long("id", ",", 60*mib, "a\n"), "limit of 65535"},
		{"schema fields", schema, nil, numbered("key k text\n", "column c%d f:%[1]d text\n", 16384), "limit of 16384"},
		{"line of a schema", schema, nil, long("#", "-", 256*kib, "\n"), "limit of 262144"},
		{"width", schema, nil, strings.NewReader("key k text(1048577)"), "1048576"},
		{"precision", schema, nil, strings.NewReader("key k decimal(39)"), "from 1 to 38"},
		{"salt buckets", schema, nil, strings.NewReader("salt 257"), "from 1 to 256"},
		{"digits", typed + "decimals", nil, long("id,a,b\nr,", "1", 1001, ",1\n"), "1000"},
		{"exponent", typed + "decimals", nil, strings.NewReader("id,a,b\nr,1e999999999,1\n"), "1000"},
		{"digits for Phoenix", typed + "decimals", nil, long("id,a,b\nr,1,", "1", 39, "\n"), "38"},
		{"Arrow metadata", "import - -o out", nil, bytes.NewReader(binary.LittleEndian.AppendUint32([]byte("\xFF\xFF\xFF\xFF"), 64*mib+1)), "67108864"},
		{"Arrow batch", "import - -o out", nil, arrowMessage(0, 1024*mib+1), "1073741824"},
		{"Arrow batch that is not there", "import - -o out", nil, arrowMessage(0, 1024*mib), "not valid Arrow"},
		{"nesting of an Arrow schema", "import - -o out", nil, arrowMessage(101, 0), "more than 100 deep"},
		{"Parquet page", "import page.parquet -o out", nil, nil, "limit is 1073741824"},
		{"list in a Parquet footer", "import footer.parquet -o out", nil, nil, "footer of the Parquet file is damaged"},
		{"zstd window", named, nil, strings.NewReader("\x28\xB5\x2F\xFD\x00\x89\x09\x00\x00a"), "134217728"},
		{"regions", named + " --regions 1048577", nil, nil, "1048576"},
		{"boundaries", partial + "-", nil, numbered("", "%d\n", mib), "limit of 1048576"},
		{"partition file", partial + "partitions", nil, nil, "limit of 67108864"},
		{"unpacked partition file", partial + "-", nil, partitionBomb(), "limit of 67108864"},
		{"block size to tune", "tune file --block-sizes 16777217", nil, nil, "16 MiB"},
		{"sample to tune", "tune file --sample 1073741825", nil, nil, "1073741824"},
	}
}

// nestedScan has SkipFilters around a KeyOnlyFilter.
func nestedScan(depth int) string {
	field := func(n protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, n, protowire.BytesType), content)
	}
	class := func(name string, payload []byte) []byte {
		return append(field(1, []byte("org.apache.hadoop.hbase.filter."+name)), field(2, payload)...)
	}
	filter := class("KeyOnlyFilter", []byte{8, 0})
	for range depth {
		filter = class("SkipFilter", field(1, filter))
	}
	return base64.StdEncoding.EncodeToString(field(5, filter))
}

// arrowMessage is a schema of fields that are nested so deep, and claims a body of that size.
func arrowMessage(depth int, bodySize int64) io.Reader {
	b := flatbuffers.NewBuilder(0)
	b.StartVector(4, 0, 4)
	fields := b.EndVector(0)
	for range depth {
		b.StartObject(6)
		b.PrependUOffsetTSlot(5, fields, 0)
		fields = b.CreateVectorOfTables([]flatbuffers.UOffsetT{b.EndObject()})
	}
	b.StartObject(2)
	b.PrependUOffsetTSlot(1, fields, 0)
	schema := b.EndObject()
	b.StartObject(4)
	b.PrependByteSlot(1, 1, 0)
	b.PrependUOffsetTSlot(2, schema, 0)
	b.PrependInt64Slot(3, bodySize, 0)
	b.Finish(b.EndObject())
	return bytes.NewReader(append(binary.LittleEndian.AppendUint32([]byte("\xFF\xFF\xFF\xFF"), uint32(len(b.FinishedBytes()))), b.FinishedBytes()...))
}

// partitionBomb has one block, of 65 MiB of zeros.
func partitionBomb() io.Reader {
	var header, packed bytes.Buffer
	_ = splits.WritePartitionFile(&header, nil)
	z := zlib.NewWriter(&packed)
	writeMiB := func() []byte {
		start := packed.Len()
		_, _ = z.Write(make([]byte, mib))
		_ = z.Flush()
		return bytes.Clone(packed.Bytes()[start:])
	}
	keys := append(writeMiB(), bytes.Repeat(writeMiB(), 64)...)
	inBlocks := bytes.Replace(header.Bytes(), []byte("Writable\x01\x00"), []byte("Writable\x01\x01"), 1)
	return bytes.NewReader(slices.Concat(inBlocks, wire.Int32(-1), inBlocks[len(inBlocks)-16:], []byte{1, 0}, wire.AppendVBytes(nil, keys), []byte{0, 0}))
}

// expandingKeys has a small block in which each cell repeats a long key from the one before it.
func expandingKeys(t *testing.T) []byte {
	cell := kv.Cell{Key: kv.Key{Row: []byte("r"), Family: []byte("f"), Qualifier: make([]byte, 64*kib), Type: kv.Put}}
	o := hfile.WriterOptions{Encoding: block.Prefix}
	first, err := block.ParseHeader(ht.Write(t, []kv.Cell{cell}, o), false)
	ht.Must(t, err)
	return ht.Rebuild(t, ht.Write(t, []kv.Cell{cell, cell}, o), ht.Edit{Payload: func(t block.Type, payload []byte) []byte {
		if t == block.EncodedData {
			return append(payload, bytes.Repeat(payload[first.Size:], 200_000)...)
		}
		return payload
	}})
}

// limitInputs fills a directory. Its large files are holes.
func limitInputs(t *testing.T) (dir string) {
	dir = t.TempDir()
	put := func(name string, start []byte, size int64, end []byte) {
		ht.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		f, err := os.Create(filepath.Join(dir, name))
		ht.Must(t, err)
		_, startErr := f.Write(start)
		_, endErr := f.WriteAt(end, size-int64(len(end)))
		ht.Must(t, errors.Join(startErr, endErr, f.Truncate(max(size, int64(len(start)))), f.Close()))
	}
	file := tt.HFile(t, hfile.WriterOptions{Compression: block.Snappy})
	largeBlock := slices.Clone(file)
	binary.BigEndian.PutUint32(largeBlock[12:], 256*mib+1)
	for name, content := range map[string][]byte{
		"file": file, "block": largeBlock, "empty": nil, "keys": expandingKeys(t),
		"levels":   ht.ChangeTrailer(t, file, func(t *hfile.Trailer) { t.IndexLevels = 17 }),
		"decimals": []byte("key id text\ncolumn a f:a decimal\ncolumn b f:b phoenix_decimal\n"),
		"hashes": ht.Rebuild(t, tt.HFile(t, hfile.WriterOptions{}), ht.Edit{Payload: func(t block.Type, payload []byte) []byte {
			if t == block.BloomMeta {
				binary.BigEndian.PutUint32(payload[12:], 1025)
			}
			return payload
		}}),
	} {
		put(name, content, 0, nil)
	}
	for _, columns := range []int{128, 1000} {
		put(fmt.Sprint("padded", columns), numbered("key id text\n", "column c%d f:%[1]d phoenix_char(1048576)\n", columns).Bytes(), 0, nil)
	}
	put("parts.schema", numbered("column id f:a text\n", "key c%d phoenix_char(1048576)\n", 1000).Bytes(), 0, nil)
	// The sizes are Thrift's: the second field of the first page's header, and that of a list of row groups.
	page := []byte(succeed(t, "cat", filepath.Join(dir, "file"), "--format=parquet"))
	binary.PutVarint(page[len("PAR1\x15\x00\x15"):], 1024*mib+1)
	copy(page[len("PAR1\x15\x00\x15")+binary.MaxVarintLen32:], "\x15\x00\x00")
	put("page.parquet", page, 0, nil)
	put("footer.parquet", []byte("PAR1\x15\x49\xFC\xFF\xFF\xFF\xFF\x07\x07\x00\x00\x00PAR1"), 0, nil)
	put("metadata", file, int64(len(file))+256*mib, file[len(file)-4096:])
	put("huge", nil, 2048*mib, nil)
	put("parts/_export", nil, 1024*mib+1, nil)
	put("partitions", []byte("SEQ\x06"), 64*mib+1, nil)

	region := tt.Region("", "", 1)
	regionDir := tt.TableDir + tt.EncodedName(region) + "/"
	for root, large := range map[string]string{
		"root": "other", "manifest": tt.SnapshotDir + "data.manifest", "description": tt.SnapshotDir + ".snapshotinfo", "schema": tt.SchemaFile,
		"region": regionDir + ".regioninfo", "reference": regionDir + "f/aa.bb", "tracker": regionDir + "f/.filelist/f1.1",
	} {
		r := tt.NewRoot()
		if root == "tracker" {
			r = tt.NewRoot("hbase.store.file-tracker.impl", "FILE")
		}
		r.AddRegion(region)
		r.AddSnapshot(tt.Manifest(region))
		ht.Must(t, os.CopyFS(filepath.Join(dir, root), r.MapFS))
		put(root+"/"+large, nil, 64*mib+1, nil)
	}
	return dir
}

// TestLimits has the real program refuse input past each limit, within 1 GB of memory.
func TestLimits(t *testing.T) {
	ht.SkipIfShort(t)
	dir, program := limitInputs(t), filepath.Join(t.TempDir(), "hfile")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	// The cap is on data, since the runtime reserves far more address space than it uses.
	capped := func(bytes int, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -d "$0" && exec "$@"`, fmt.Sprint(bytes / kib), program}, args...)...)
		cmd.Dir = dir
		return cmd
	}
	if capped(1e9, "count", "file").Run() != nil || capped(4*mib, "count", "file").Run() == nil {
		t.Fatal("the cap does not work")
	}
	for _, c := range limitCases() {
		t.Run(c.name, func(t *testing.T) {
			var stdout, stderr bytes.Buffer
			cmd := capped(1e9, append(strings.Fields(c.command), c.more...)...)
			cmd.Stdin, cmd.Stdout, cmd.Stderr = c.stdin, &stdout, &stderr
			err := cmd.Run()
			message := stderr.String()
			if err == nil || !strings.HasPrefix(message, "hfile: ") || !strings.Contains(message, c.says) || stdout.Len() > 0 {
				t.Fatalf("got %v, %.1000q and the output %.100q; want a message with %q", err, message, &stdout, c.says)
			}
			if _, err := os.Stat(filepath.Join(dir, "out")); err == nil {
				t.Error("there is output")
			}
			state := cmd.ProcessState
			t.Logf("%v, %d MiB: %s", state.UserTime()+state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss/kib, message)
		})
	}
}
