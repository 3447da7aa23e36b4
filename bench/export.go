package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

var recordFormats = []string{"arrow", "parquet", "csv", "jsonl"}

// textSchema returns the flags for a schema in which these columns are text.
func textSchema(columns string) []string {
	flags := []string{"--field=key id text"}
	for _, column := range strings.Split(columns, ",")[1:] {
		flags = append(flags, fmt.Sprintf("--field=column %s %s text", column[2:], column))
	}
	return flags
}

func exportArgs(root, snapshot, format string, more ...string) []string {
	return append([]string{"scan", root, "--snapshot", snapshot, "--format", format}, more...)
}

// export times whole processes. HBase only reads, so the disk's speed is left out of our side too.
func (b *bench) export() error {
	dir, hbase, err := b.peerTable(&benchTables[0])
	if err != nil {
		return err
	}
	reading := timing{1, hbase["snapshot/"+benchTables[0].name()].seconds}
	c := comparison{title: "Export events to the null device, against the snapshot scanner merely reading"}
	for _, format := range recordFormats {
		target := 1.5
		if format == "arrow" {
			target = 2
		}
		for i, schema := range [][]string{textSchema(eventColumns), nil} {
			name := format + ", " + []string{"rows", "cells"}[i]
			ours, err := b.process("export/"+name, func() *exec.Cmd { return b.hfile(exportArgs(dir+"/root", "bench", format, schema...)...) })
			if err != nil {
				return err
			}
			c.add(name, reading, ours, target)
		}
	}
	return b.report(&c)
}

// importFormats takes the same events, in the same random order, from each format.
func (b *bench) importFormats() error {
	events := &benchTables[0]
	dir, _, err := b.peerTable(events)
	if err != nil {
		return err
	}
	target := []string{"--splits", dir + "/splits.txt"}
	tsv, err := b.timeImport("import-formats/tsv", b.runs, b.importArgs(dir+"/input.tsv", events.columns, events.format, target...))
	if err != nil {
		return err
	}
	printHeader("`import` of a million events with a schema, by format", "Format", "ms", "Speed against TSV", "Target")
	for _, format := range recordFormats {
		input := b.path("events." + format)
		if err := convertTSV(dir+"/input.tsv", input, events.columns); err != nil {
			return err
		}
		t, err := b.timeImport("import-formats/"+format, b.runs, b.importArgs(input, "", events.format, append(textSchema(events.columns), target...)...))
		if err = errors.Join(err, os.Remove(input)); err != nil {
			return err
		}
		if t.items > 0 && tsv.items > 0 {
			if t.items != tsv.items {
				return fmt.Errorf("%s gave %d cells, and TSV %d", format, t.items, tsv.items)
			}
			printRow(format, figure(1e3*t.seconds), figure(tsv.seconds/t.seconds)+"x", b.atLeast(tsv.seconds/t.seconds, 0.5))
		}
	}
	return nil
}

func (b *bench) exportMemory() error {
	root, columns := b.path("extreme"), "key"
	defer os.RemoveAll(root)
	if err := writeSnapshot(root, 4, b.scaled(2_500_000), 10); err != nil {
		return err
	}
	for i := range 10 {
		columns += fmt.Sprintf(",d:q%07d", i)
	}
	printMemoryHeader("Peak memory, on 100 million cells")
	for _, format := range recordFormats {
		file, schema := root+"/rows."+format, textSchema(columns)
		if err := errors.Join(
			b.reportMemory("`scan` to "+format+", rows", 512, exportArgs(root, "s", format, append(schema, "-o", file)...)...),
			b.reportMemory("`scan` to "+format+", cells", 512, exportArgs(root, "s", format)...),
			b.reportMemory("`import` of "+format, 512, b.importArgs(file, "", "SNAPPY:FAST_DIFF", schema...)...),
			os.Remove(file), os.RemoveAll(b.path("imported")),
		); err != nil {
			return err
		}
	}
	return nil
}
