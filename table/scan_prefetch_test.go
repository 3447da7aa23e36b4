package table_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

func TestCasesFromDistantFiles(t *testing.T) {
	scantest.CheckSample(t, *corpus, &watchedSource{Source: storage.Local(filepath.Join(*corpus, "root")), distant: true}, 5)
}

func TestDistantScansFetchWhatTheyNeed(t *testing.T) {
	tab, source := newFake(t, 2, 300_000).snapshot("s", oneFamily)
	source.distant = true
	size := tab.Regions[0].Stores[0].Size() + tab.Regions[1].Stores[0].Size()
	for name, c := range map[string]struct {
		scan.Scan
		rows, mostCalls, percent int64
	}{
		"all":      {scan.Scan{}, 600_000, 80, 105},
		"reversed": {scan.Scan{Reverse: true}, 600_000, 120, 105},
		"narrow":   {scan.Scan{Start: numberedRow(100_000), Stop: numberedRow(101_000)}, 1000, 8, 2},
		"limited":  {scan.Scan{Limit: 3}, 3, 20, 8},
	} {
		source.calls.Store(0)
		source.bytes.Store(0)
		scanner := scantest.NewScanner(t, tab, c.Scan, table.ScanOptions{Threads: 2})
		ht.Must(t, scanner.Encode(io.Discard, scantest.NewFormatter))
		if rows := scanner.Metrics().Rows; rows != c.rows || source.calls.Load() > c.mostCalls || source.bytes.Load() > size*c.percent/100 {
			t.Errorf("%s: %d rows took %d calls for %d of %d bytes", name, rows, source.calls.Load(), source.bytes.Load(), size)
		}
	}
}

// hostedSource has the files of the archive on some hosts, by their sizes.
type hostedSource struct{ storage.Source }

func (s hostedSource) Hosts(ctx context.Context, name string) ([]string, error) {
	e, err := s.Stat(ctx, name)
	if err != nil {
		return nil, err
	} else if e.Size > 20_000 {
		return []string{"large", "both"}, nil
	}
	return []string{"small", "both", "tiny"}, nil
}

func TestSplitsNameTheHostsWithMostOfTheirRegion(t *testing.T) {
	f := newFake(t, 1, 1000)
	f.add(0, numberedCell(1, 2000, "newer"))
	f.snapshot("s", oneFamily)
	splits, err := scantest.NewScanner(t, openFake(t, hostedSource{storage.Local(f.root)}, "s"), scan.Scan{}, table.ScanOptions{SplitSize: 10_000}).Splits()
	ht.Must(t, err)
	text, err := json.Marshal(splits)
	ht.Must(t, err)
	if len(splits) < 2 || bytes.Count(text, []byte(`"hosts":["both","large","small"]`)) != len(splits) {
		t.Errorf("got %s", text)
	}
}
