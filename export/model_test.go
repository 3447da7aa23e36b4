package export_test

import (
	"bytes"
	"encoding/binary"
	stdcsv "encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/arrow"
	"github.com/gohfile/go-hfile/internal/recordio/parquet"
	"github.com/gohfile/go-hfile/internal/testutil/fakeroot"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

var recordFormats = []export.Format{export.JSONL, export.CSV, export.Arrow, export.Parquet}

// null stands for a null among the texts of a record.
const null = "<null>"

func put(row, family, qualifier string, timestamp int64, value string) kv.Cell {
	key := kv.Key{Row: []byte(row), Family: []byte(family), Qualifier: []byte(qualifier), Timestamp: timestamp, Type: kv.Put}
	return kv.Cell{Key: key, Value: []byte(value)}
}

// parseSchema takes ; for a line break.
func parseSchema(t *testing.T, text string) *schema.Schema {
	s, err := schema.Parse(strings.NewReader(strings.ReplaceAll(text, ";", "\n")), "schema")
	ht.Must(t, err)
	return s
}

func openSnapshot(t *testing.T, root, name string) *table.Table {
	tab, err := table.NewRoot(storage.Local(root), table.Options{}).Snapshot(t.Context(), name)
	ht.Must(t, err)
	return tab
}

// newTable has the families a, b and c, and two regions that meet at the row "m".
func newTable(t *testing.T, cells []kv.Cell) *table.Table {
	root, families := t.TempDir(), fakeroot.Families{"a": nil, "b": nil, "c": nil}
	regions := []*fakeroot.Region{fakeroot.NewRegion(root, nil, []byte("m")), fakeroot.NewRegion(root, []byte("m"), nil)}
	for i, region := range regions {
		for _, family := range []string{"a", "b", "c"} {
			own := slices.DeleteFunc(slices.Clone(cells), func(c kv.Cell) bool { return string(c.Family) != family || string(c.Row) < "m" != (i == 0) })
			if ht.Sort(own); len(own) > 0 {
				_, err := region.AddFile(family, hfile.WriterOptions{BlockSize: 1024}, fakeroot.Each(own))
				ht.Must(t, err)
			}
		}
	}
	ht.Must(t, fakeroot.WriteSnapshot(root, "s", families, regions...))
	return openSnapshot(t, root, "s")
}

const peopleSchema = "key group text until=|;key id int;column blob c:blob binary;column n a:n long;column name a:name text;timestamp ts"

// people returns sorted cells, and the records that peopleSchema makes of them.
func people(seed, rows int) (cells []kv.Cell, records [][]string) {
	random := ht.Random(seed)
	for i := range rows {
		group := string(rune('a' + i*26/rows))
		row, latest := string(binary.BigEndian.AppendUint32([]byte(group+"|"), uint32(i))), int64(-1)
		column := func(family, qualifier, stored, shown string) string {
			if random.IntN(3) == 0 {
				return null
			}
			timestamp := random.Int64()
			cells, latest = append(cells, put(row, family, qualifier, timestamp, stored)), max(latest, timestamp)
			return shown
		}
		n := int64(random.Uint64())
		name := ht.Pick(random, "", "Zoë", "a,\"b\"\nc", "=1+1", "'-x", `\x41`, " ")
		blob := ht.Pick(random, "", "\xFF\x00", "@x", `\`, string(ht.RandomBytes(random, 40)))
		fields := []string{
			group, fmt.Sprint(i), column("c", "blob", blob, blob),
			column("a", "n", string(binary.BigEndian.AppendUint64(nil, uint64(n))), fmt.Sprint(n)), column("a", "name", name, name),
		}
		cells = append(cells, put(row, "a", "na", 1<<63-2, "\xFF"), put(row, "b", "name", 1<<63-2, "not in the schema"))
		if latest >= 0 {
			records = append(records, append(fields, fmt.Sprint(latest)))
		}
	}
	ht.Sort(cells)
	return cells, records
}

func write(t *testing.T, tab *table.Table, s scan.Scan, o export.Options) ([]byte, table.Metrics, error) {
	s, err := o.Prepare(s)
	if err != nil {
		return nil, table.Metrics{}, err
	}
	var out bytes.Buffer
	scanner := scantest.NewScanner(t, tab, s, table.ScanOptions{Threads: 3, SplitSize: 100 << 10})
	err = export.Write(&out, scanner, o)
	return out.Bytes(), scanner.Metrics(), err
}

// read returns the texts of a file's records. CSV and JSON go through the standard library.
func read(t *testing.T, format export.Format, fields []record.Field, file []byte) (records [][]string) {
	switch format {
	case export.JSONL:
		records = readJSON(t, fields, file)
	case export.CSV:
		records = readCSV(t, fields, file)
	case export.Arrow:
		r, err := arrow.NewReader(bytes.NewReader(file))
		ht.Must(t, err)
		return readBatches(t, r)
	default:
		r, err := parquet.NewReader(bytes.NewReader(file), int64(len(file)))
		ht.Must(t, err)
		return readBatches(t, r)
	}
	for _, texts := range records {
		for i, f := range fields {
			if f.Kind == record.Binary {
				b, err := kv.Unescape(texts[i])
				ht.Must(t, err)
				texts[i] = string(b)
			}
		}
	}
	return records
}

func readJSON(t *testing.T, fields []record.Field, file []byte) (records [][]string) {
	for line := range bytes.Lines(file) {
		var object map[string]any
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		ht.Must(t, decoder.Decode(&object))
		var texts []string
		for _, f := range fields {
			value, has := object[f.Name]
			if has && value == nil {
				value = null
			}
			texts = append(texts, fmt.Sprint(value))
		}
		records = append(records, texts)
	}
	return records
}

func readCSV(t *testing.T, fields []record.Field, file []byte) (records [][]string) {
	lines, r := bytes.Split(file, []byte("\n")), stdcsv.NewReader(bytes.NewReader(file))
	for {
		texts, err := r.Read()
		if errors.Is(err, io.EOF) {
			return records[1:]
		}
		ht.Must(t, err)
		for i, text := range texts {
			line, column := r.FieldPos(i)
			switch isFormula := strings.IndexAny(strings.TrimLeft(text, "'"), "=+-@") == 0; {
			case records == nil && text != fields[i].Name, fields[i].Kind >= record.Text && isFormula && text[0] != '\'':
				t.Fatalf("line %d has %q", line, text)
			case fields[i].Kind == record.Text && isFormula:
				texts[i] = text[1:]
			case text == "" && !bytes.HasPrefix(lines[line-1][column-1:], []byte(`""`)):
				texts[i] = null
			}
		}
		records = append(records, texts)
	}
}

func readBatches(t *testing.T, r record.Reader) (records [][]string) {
	var all []int
	for i := range r.Fields() {
		all = append(all, i)
	}
	for batch := new(record.Batch); ; {
		err := r.Read(batch, all)
		if errors.Is(err, io.EOF) {
			return records
		}
		ht.Must(t, err)
		for i := range batch.Len {
			var texts []string
			for _, v := range batch.Vectors {
				if _, isNull := slices.BinarySearch(v.Nulls, int32(i)); isNull {
					texts = append(texts, null)
				} else if v.HasBytes() {
					texts = append(texts, string(v.Bytes(i)))
				} else {
					texts = append(texts, fmt.Sprint(v.Ints[i]))
				}
			}
			records = append(records, texts)
		}
	}
}

func wantRecords(t *testing.T, got, want [][]string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !slices.Equal(got[i], want[i]) {
			t.Fatalf("record %d is %q, want %q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d records, want %d", len(got), len(want))
	}
}
