package export_test

import (
	"io"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/export"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/table"
)

func BenchmarkWrite(b *testing.B) {
	snapshot := scantest.CreateEventSnapshot(b)
	rowSchema, err := schema.Parse(strings.NewReader(ht.FormatEventSchema()), "events")
	ht.Must(b, err)
	for _, format := range []export.Format{export.CSV, export.JSONL, export.Arrow, export.Parquet} {
		for shape, s := range map[string]*schema.Schema{"cells": nil, "rows": rowSchema} {
			b.Run(format.String()+"/"+shape, func(b *testing.B) {
				options := export.Options{Format: format, Schema: s}
				request, err := options.Prepare(scan.Scan{})
				ht.Must(b, err)
				for b.Loop() {
					scanner, err := snapshot.Scan(b.Context(), request, table.ScanOptions{})
					ht.Must(b, err)
					ht.Must(b, export.Write(io.Discard, scanner, options))
					ht.Must(b, scanner.Close())
				}
				ht.ReportTimePerCell(b, scantest.EventCellCount)
			})
		}
	}
}
