package main

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/arrow"
	"github.com/gohfile/go-hfile/internal/recordio/jsonl"
	"github.com/gohfile/go-hfile/internal/recordio/parquet"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
)

// writeOptionFixture fills dir with the inputs of the invocations. The variant gives them the trait that
// some option is for.
func writeOptionFixture(t *testing.T, dir, variant string, dictionary []byte) {
	files := map[string]string{
		"key": testKey, "dictionary": string(dictionary), "splits": "r10\n", "rows": "r07\n",
		"schema":       "key id text\ncolumn a f:a text\ncolumn b f:b text\n",
		"other.schema": "key id text\ncolumn a f:a text\n",
		"int.schema":   "key id text\ncolumn a f:a int\n",
	}
	addStoreFiles(t, files, variant, dictionary)
	addRecordFiles(t, files, variant)
	for name, content := range files {
		putFile(t, filepath.Join(dir, name), []byte(content))
	}
}

// addStoreFiles adds two files, and a root whose snapshot "s" has the first and whose table "t" has both.
func addStoreFiles(t *testing.T, files map[string]string, variant string, dictionary []byte) {
	var first strings.Builder
	for i := range 20 {
		fmt.Fprintf(&first, "r%02d\tf\ta\t20\tPut\t=new%d\nr%02[1]d\tf\ta\t10\tPut\told\nr%02[1]d\tf\tb\t10\tPut\tb\n", i, i)
		if i == 5 {
			first.WriteString("r05\tf\tb\t5\tDeleteColumn\t\n")
		}
	}
	const expiring, labelled, mobReference = "8:00000000000003e8", "2:00", "5:"
	first.WriteString("r20\tf\ta\t20\tPut\texpiring\t0\t" + expiring + "\n")
	second := "r00\tf\ta\t30\tPut\tx\nr01\tf\ta\t30\tPut\tx\nr02\tf\ta\t15\tPut\tx\nr03\tf\ta\t1\tDeleteColumn\t\nr04\tf\ta\t30\tPut\tx\t0\t" + expiring +
		"\nr15\tf\tb\t30\tPut\tx\nr21\tf\ta\t30\tPut\texpiring\t0\t" + expiring + "\n"
	options, settings := hfile.WriterOptions{BlockSize: 100, Tags: true, SequenceID: 1}, []string{"VERSIONS", "3"}
	switch variant {
	case "encrypted":
		options.MasterKey, _ = hex.DecodeString(testKey)
	case "dictionary":
		options.Compression = block.Zstd
		options.Codec.ZstdDictionary = dictionary
	case "labelled":
		first.WriteString("r22\tf\ta\t20\tPut\tv\t0\t" + labelled + "\n")
	case "mob":
		first.WriteString("r22\tf\ta\t20\tPut\tv\t0\t" + mobReference + "\n")
		settings = append(settings, "IS_MOB", "true")
	case "deleted":
		settings = append(settings, "NEW_VERSION_BEHAVIOR", "true", "KEEP_DELETED_CELLS", "TRUE")
	case "large":
		options.BlockSize = 0
		for i := range 300 {
			fmt.Fprintf(&first, "s%03d\tf\ta\t20\tPut\t%01000d\n", i, i)
		}
	case "cluster":
		files["root/hbase.id"] = "PBUF"
	}
	files["cells"] = first.String()
	if variant == "unsorted" {
		files["cells"] += second
	}
	files["first"] = string(ht.Write(t, ht.ParseCells(t, []byte(first.String())), options))
	options.SequenceID++
	files["second"] = string(ht.Write(t, ht.ParseCells(t, []byte(second)), options))
	for i := range 3 {
		files[fmt.Sprint("load/f/0", i)] = files["first"]
	}

	root, region := tt.NewRoot(), tt.Region("", "", 1)
	regionDir := root.AddRegion(region)
	root.Put(regionDir+"f/01", []byte(files["first"]))
	root.Put(regionDir+"f/02", []byte(files["second"]))
	schema := tt.Schema(settings...)
	if variant == "families" {
		schema.Families[0].Attributes = tt.Pairs("COMPRESSION", "GZ")
		schema.Families = append(schema.Families, &pb.FamilySchema{Name: []byte("g")})
	}
	root.Put(tt.SchemaFile, tt.Marked(schema))
	regions := [][]byte{pb.Append(nil, tt.Manifest(region, &pb.RegionManifest_File{Name: new("01")}))}
	root.Put(tt.SnapshotDir+"data.manifest", pb.Append(nil, &pb.SnapshotManifest{Schema: schema, Regions: regions}))
	root.Describe("t", 2)
	for name, file := range root.MapFS {
		files["root/"+name] = string(file.Data)
	}
}

// addRecordFiles adds rows.FORMAT and cells.FORMAT in each format of import.
func addRecordFiles(t *testing.T, files map[string]string, variant string) {
	rows := [][]string{{"id", "a", "b"}}
	cells := [][]string{{"row", "family", "qualifier", "timestamp", "type", "value"}}
	add := func(key, value, other string) {
		rows = append(rows, []string{key, value, other})
		cells = append(cells, []string{key, "f", "a", "7", "Put", value})
	}
	for i := range 20 {
		add(fmt.Sprintf("r%02d", i), []string{" spaced ", "", "NULL", "plain"}[i%4], "100")
	}
	switch variant {
	case "bad":
		for range shownBadLines + 1 {
			add("", "no key", "100")
		}
	case "apostrophe":
		add("r20", "'=1", "100")
	case "large":
		add("r20", strings.Repeat("x", 70_000), "100")
		add("r21", strings.Repeat("x", 70_000), "100")
	case "capitals":
		rows[0][1] = "A"
	case "extra":
		for i := range rows {
			rows[i] = append(rows[i], "extra")
			cells[i] = append(cells[i], "extra")
		}
	}
	for shape, records := range map[string][][]string{"rows": rows, "cells": cells} {
		files[shape+".csv"] = formatDelimited(records, ",", variant)
		files[shape+".tsv"] = formatDelimited(records, "\t", variant)
		files[shape+".jsonl"] = formatRecords(t, records, jsonl.NewWriter)
		files[shape+".arrow"] = formatRecords(t, records, arrow.NewWriter)
		files[shape+".parquet"] = formatRecords(t, records, parquet.NewWriter)
	}
	files["cells.cells"] = formatDelimited(cells[1:], "\t", variant)
}

func formatDelimited(records [][]string, separator, variant string) string {
	var lines []string
	for _, r := range records {
		line := strings.Join(r, separator)
		if separator == "," {
			line = strings.Replace(line+",", ",,", `,"",`, 1)
			line = line[:len(line)-1]
		}
		lines = append(lines, line)
	}
	last := records[len(records)-1]
	switch variant {
	case "short":
		lines = append(lines, strings.Join(last[:len(last)-1], separator))
	case "multiline":
		lines = append(lines, strings.Join(last[:len(last)-1], separator)+separator+"\"a\n"+lines[len(lines)-1]+"\nz\"")
	}
	return strings.Join(lines, "\n") + "\n"
}

// formatRecords writes a header and records of text.
func formatRecords(t *testing.T, records [][]string, newWriter func(io.Writer, []record.Field) (record.Writer, error)) string {
	var fields []record.Field
	for _, name := range records[0] {
		fields = append(fields, record.Field{Name: name, Type: record.Type{Kind: record.Text}})
	}
	var batch record.Batch
	batch.Reset(fields)
	for _, r := range records[1:] {
		for i, value := range r {
			batch.Vectors[i].AppendBytes([]byte(value))
		}
		batch.Len++
	}
	var out bytes.Buffer
	w, err := newWriter(&out, fields)
	ht.Must(t, err)
	section := w.NewSection()
	ht.Must(t, section.Add(&batch))
	ht.Must(t, section.Commit())
	ht.Must(t, w.Close())
	return out.String()
}

// optionFixtures makes each variant of the fixture once.
type optionFixtures struct {
	top        string
	dictionary []byte
}

func (f optionFixtures) enter(t *testing.T, variant string) {
	dir := filepath.Join(f.top, "variant-"+variant)
	if _, err := os.Stat(dir); err != nil {
		writeOptionFixture(t, dir, variant, f.dictionary)
	}
	t.Chdir(dir)
}
