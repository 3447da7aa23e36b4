package fuzz

import (
	"bytes"
	"io"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/inspect"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

// FuzzVerifyAndSalvage takes any bytes, as they are and with their checksums repaired.
func FuzzVerifyAndSalvage(f *testing.F) {
	for i, encoding := range ht.Encodings {
		v := ht.SmallVictim(f, i, hfile.WriterOptions{Encoding: encoding, Compression: ht.Compressions[i%2*2]})
		f.Add(v.File, i%2 == 0)
		f.Add(v.File[:v.Blocks[3].End], true)
	}
	f.Fuzz(func(t *testing.T, file []byte, repair bool) {
		if repair {
			file = resealed(file)
		}
		verifyAndSalvage(t, file, hfile.ReaderOptions{})
	})
}

// verifyAndSalvage requires that a file which verifies can be scanned, and that whatever is salvaged verifies.
func verifyAndSalvage(t *testing.T, file []byte, o hfile.ReaderOptions) {
	verdict, verifyErr := ht.Verify(t, file, o)
	if r, err := hfile.NewReader(bytes.NewReader(file), int64(len(file)), o); err == nil {
		cells, err := ht.Read(r)
		if verifyErr == nil && len(verdict.Problems) == 0 && (err != nil || int64(len(cells)) != verdict.Cells) {
			t.Fatalf("verifying passed %d cells, but a scan gave %d and %v", verdict.Cells, len(cells), err)
		}
		showAll(t, r)
	}
	if saved, result, err := ht.Salvage(t, file, o); err == nil {
		if verdict, err := ht.Verify(t, saved, o); err != nil || len(verdict.Problems) > 0 || verdict.Cells != result.Cells {
			t.Fatalf("salvaged %d cells into a file with %d, %v and %v", result.Cells, verdict.Cells, verdict.Problems, err)
		}
	}
}

func showAll(t *testing.T, r *hfile.Reader) {
	p := inspect.Printer{Out: io.Discard, Warnings: io.Discard, Values: true, Meta: true, Index: true, Headers: true, Details: true, CheckRows: true, CheckFamily: true}
	_ = p.Print(r) // not panicking is the test
	if d, err := inspect.DescribeFile(t.Context(), r, inspect.Options{Blocks: true, Stats: true}); err == nil {
		ht.Must(t, d.WriteText(io.Discard))
	}
}
