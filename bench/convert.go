package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/arrow"
	"github.com/gohfile/go-hfile/internal/recordio/csv"
	"github.com/gohfile/go-hfile/internal/recordio/jsonl"
	"github.com/gohfile/go-hfile/internal/recordio/parquet"
)

// convertTSV writes the lines of a file as records, in the format that the extension of path names.
func convertTSV(source, path, columns string) error {
	text, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	var fields []record.Field
	for name := range strings.SplitSeq(strings.NewReplacer("HBASE_ROW_KEY", "id", "d:", "").Replace(columns), ",") {
		fields = append(fields, record.Field{Name: name, Type: record.Type{Kind: record.Text}})
	}
	newWriter := func(w io.Writer, fields []record.Field) (record.Writer, error) {
		return csv.NewWriter(w, fields, csv.WriterOptions{}), nil
	}
	switch filepath.Ext(path) {
	case ".arrow":
		newWriter = arrow.NewWriter
	case ".parquet":
		newWriter = parquet.NewWriter
	case ".jsonl":
		newWriter = jsonl.NewWriter
	}
	var out bytes.Buffer
	w, err := newWriter(&out, fields)
	if err != nil {
		return err
	}
	var batch record.Batch
	for section := w.NewSection(); len(text) > 0 && err == nil; {
		for batch.Reset(fields); len(text) > 0 && !batch.Full(); batch.Len++ {
			var line []byte
			line, text, _ = bytes.Cut(text, []byte("\n"))
			for i, field := range bytes.Split(line, []byte("\t")) {
				batch.Vectors[i].AppendBytes(field)
			}
		}
		if err = section.Add(&batch); err == nil && (section.Ready() || len(text) == 0) {
			err = section.Commit()
		}
	}
	return errors.Join(err, w.Close(), os.WriteFile(path, out.Bytes(), 0o666))
}
