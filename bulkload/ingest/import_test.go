package ingest_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/bulkload/ingest"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
)

func TestNothingIsAllocatedPerRow(t *testing.T) {
	ht.SkipIfShort(t)
	const rows = 50000
	var text strings.Builder
	text.WriteString("id,part,at,ttl,a,b\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,p,1700000000000,60000,\"x\"\"\",y\n", i%(rows*3/4))
	}
	input := ingest.Input{Dialect: ingest.Dialect{Separator: ',', Quoted: true}, Open: func() (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(text.String())), nil
	}}
	names := ingest.Names{RowKey: []string{"id", "part"}, Timestamp: "at", TTL: "ttl", Family: "f"}
	allocations := testing.AllocsPerRun(1, func() {
		job := bulkload.Start(t.Context(), storage.Discard, bulkload.Options{Memory: 2 << 20, TempDir: t.TempDir()})
		table, err := job.AddTable(bulkload.TableOptions{})
		ht.Must(t, err)
		_, err = ingest.Import(t.Context(), table, []ingest.Input{input}, ingest.Options{Names: names})
		ht.Must(t, err)
		_, err = job.Commit()
		ht.Must(t, err)
	})
	if allocations > rows/10 {
		t.Errorf("got %v allocations for %d rows", allocations, rows)
	}
}
