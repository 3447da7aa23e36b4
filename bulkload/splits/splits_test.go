package splits_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/bulkload/splits"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/trie"
)

const recorded = "../../testdata/import/"

func Example() {
	boundaries, _ := splits.HexString.Split(4, nil, nil)
	_ = splits.WriteText(os.Stdout, boundaries)
	// Output:
	// 40000000
	// 80000000
	// c0000000
}

func wantText(t *testing.T, rows [][]byte, want []byte) {
	t.Helper()
	var text bytes.Buffer
	ht.Must(t, splits.WriteText(&text, rows))
	ht.WantBytes(t, text.Bytes(), want)
}

func glob(t *testing.T, pattern string, count int) []string {
	paths, _ := filepath.Glob(recorded + pattern)
	if len(paths) != count {
		t.Fatalf("got %v", paths)
	}
	return paths
}

func TestRecordedSplitPoints(t *testing.T) {
	for _, path := range glob(t, "_split-points/*.txt", 9) {
		name, count, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".txt"), "-")
		algorithm, err := splits.ParseAlgorithm(name)
		ht.Must(t, err)
		regions, _ := strconv.Atoi(count)
		rows, err := algorithm.Split(regions, nil, nil)
		ht.Must(t, err)
		wantText(t, rows, ht.ReadFile(t, path))
	}
}

func TestOtherRanges(t *testing.T) {
	rows, err := splits.DecimalString.Split(2, []byte("10"), []byte("029"))
	ht.Must(t, err)
	wantText(t, rows, []byte("020\n"))
	rows, err = splits.Uniform.Split(4, []byte("a"), []byte("b"))
	ht.Must(t, err)
	wantText(t, rows, []byte("a@\na\\x80\na\\xC0\n"))
	_, err = splits.HexString.Split(17, nil, []byte("f"))
	ht.WantError(t, err, "no room")
	_, err = splits.HexString.Split(2, nil, []byte("z"))
	ht.WantError(t, err, "base 16")
}

func TestRecordedPartitionFiles(t *testing.T) {
	for _, path := range glob(t, "_partitions/*.seq", 5) {
		file := ht.ReadFile(t, path)
		rows, err := splits.Read(bytes.NewReader(file), path)
		ht.Must(t, err)
		wantText(t, rows, ht.ReadFile(t, strings.TrimSuffix(path, "seq")+"keys"))
		_, err = splits.Read(bytes.NewReader(file[:len(file)-1]), path)
		ht.WantError(t, err, path, "cut short")
		if !strings.Contains(path, "compression") {
			const syncAt = 137 // the marker is random
			var ours bytes.Buffer
			ht.Must(t, splits.WritePartitionFile(&ours, rows))
			ht.WantBytes(t, bytes.ReplaceAll(ours.Bytes(), ours.Bytes()[syncAt:syncAt+16], file[syncAt:syncAt+16]), file)
		}
	}
}

func TestRecordedPartitions(t *testing.T) {
	rows, err := splits.Read(bytes.NewReader(ht.ReadFile(t, recorded+"_partitions/awkward.keys")), "keys")
	ht.Must(t, err)
	tree, err := trie.New(rows)
	ht.Must(t, err)
	for line := range strings.Lines(string(ht.ReadFile(t, recorded+"_partitions/awkward-answers.tsv"))) {
		fields := strings.Split(line, "\t")
		row, err := kv.Unescape(fields[0])
		ht.Must(t, err)
		if got := fmt.Sprint(tree.Partition(row)); got != fields[1] {
			t.Errorf("got %s for %q", got, line)
		}
	}
}

func TestText(t *testing.T) {
	rows, err := splits.Read(strings.NewReader("\uFEFFm\r\n\r\n\\x00\r\nSEQ"), "f")
	ht.Must(t, err)
	wantText(t, rows, []byte("\\x00\nSEQ\nm\n"))
	for text, says := range map[string]string{"a\nb\na": "twice", "a\n\\xZ": "f:2:", "a\tb": `\x09`, "a\rb\r": `\x0D`} {
		_, err := splits.Read(strings.NewReader(text), "f")
		ht.WantError(t, err, says)
	}
}
