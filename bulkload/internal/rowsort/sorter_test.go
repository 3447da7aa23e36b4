package rowsort_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/gohfile/go-hfile/bulkload/internal/rowsort"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

var allKeys = rowsort.Range{To: []byte{0xFF}}

// generateRecords returns records with shared prefixes and duplicate keys. Each body starts with its record's index.
func generateRecords(count int) (records []rowsort.Record) {
	random := ht.Random(count)
	for i := range count {
		key := fmt.Appendf(nil, "%s%x", ht.Pick(random, "", "k", "a long shared prefix of many bytes\x00"), random.IntN(count/4))
		record := rowsort.Record(append(rowsort.Begin(nil, len(key)), key...))
		record = strconv.AppendInt(record, int64(i), 10)
		record = append(record, ht.RandomBytes(random, random.IntN(40))...)
		record.Seal()
		records = append(records, record)
	}
	return records
}

func checkRange(t *testing.T, sorter *rowsort.Sorter, keys rowsort.Range, sorted []rowsort.Record) {
	cursor := sorter.Read(keys)
	for i, expected := range sorted {
		if bytes.Compare(expected.Key(), keys.From) < 0 || bytes.Compare(expected.Key(), keys.To) >= 0 {
			continue
		}
		expectedRepeats := i+1 < len(sorted) && bytes.Equal(sorted[i+1].Key(), expected.Key())
		got, repeats, err := cursor.Next()
		if err != nil || got == nil || !bytes.Equal(got.Key(), expected.Key()) || !bytes.Equal(got.Body(), expected.Body()) || repeats != expectedRepeats {
			t.Fatalf("record %d: got %.80q, %v and %v; expected %q and %v", i, got, repeats, err, expected, expectedRepeats)
		}
	}
	if got, _, err := cursor.Next(); got != nil || err != nil {
		t.Errorf("got %.80q and %v after the end of %q", got, err, keys)
	}
}

func TestSorterMatchesStableSort(t *testing.T) {
	records := generateRecords(30_000)
	sorted := slices.SortedStableFunc(slices.Values(records), func(a, b rowsort.Record) int { return bytes.Compare(a.Key(), b.Key()) })
	for name, c := range map[string]struct {
		memory                 int64
		threads, minSpillCount int
		isEncrypted            bool
	}{
		"in memory":        {memory: 64 << 20, threads: 3},
		"one merge pass":   {memory: 1 << 20, threads: 2, minSpillCount: 2},
		"two merge passes": {memory: 64 << 10, threads: 1, minSpillCount: 17},
		"encrypted":        {memory: 64 << 10, threads: 3, minSpillCount: 17, isEncrypted: true},
	} {
		t.Run(name, func(t *testing.T) {
			tempDir := t.TempDir()
			sorter := rowsort.New(c.memory, c.threads, tempDir)
			if c.isEncrypted {
				sorter.EnableEncryption()
			}
			for batch := range slices.Chunk(records, 100) {
				ht.Must(t, sorter.Add(t.Context(), slices.Concat(batch...)))
			}
			ht.Must(t, sorter.Finish(t.Context()))
			if got := sorter.Spills(); got < c.minSpillCount || c.minSpillCount == 0 && got > 0 {
				t.Errorf("got %d spills, expected %d or, unless that is 0, more", got, c.minSpillCount)
			}
			for _, keys := range []rowsort.Range{allKeys, {From: sorted[1000].Key(), To: sorted[20_000].Key()}, {From: []byte("b"), To: []byte("b")}} {
				checkRange(t, sorter, keys, sorted)
			}
			sorter.Close()
			if entries, err := os.ReadDir(tempDir); err != nil || len(entries) > 0 {
				t.Errorf("Close left %v in the temporary directory: %v", entries, err)
			}
		})
	}
}

func BenchmarkSorter(b *testing.B) {
	input := slices.Concat(generateRecords(500_000)...)
	for name, memory := range map[string]int64{"memory": 256 << 20, "spill": 8 << 20} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(input)))
			for b.Loop() {
				sorter := rowsort.New(memory, 2, b.TempDir())
				ht.Must(b, sorter.Add(b.Context(), input))
				err := sorter.Finish(b.Context())
				for cursor, record := sorter.Read(allKeys), input; record != nil && err == nil; {
					record, _, err = cursor.Next()
				}
				ht.Must(b, err)
				sorter.Close()
			}
		})
	}
}
