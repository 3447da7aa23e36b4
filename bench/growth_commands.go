package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// growthCommands has the command lines, for expand. Those marked odd also run on the odd shapes.
var growthCommands = []struct {
	name, line string
	odd        bool
}{
	{"cat", "cat FILE", true},
	{"cat --reverse", "cat FILE --reverse", true},
	{"write", "write DIR/cells.tsv -o OUT --compression snappy --encoding fast_diff", true},
	{"write --sort", "write DIR/cells.tsv -o OUT --sort", false},
	{"rewrite FILE", "rewrite FILE FILE -o OUT", true},
	{"rewrite TABLE", "rewrite SOURCE -o OUT", true},
	{"count FILE", "count FILE", false},
	{"count TABLE", "count SOURCE", true},
	{"get FILE", "get FILE --rows-from DIR/rows.txt", false},
	{"get TABLE", "get SOURCE --rows-from DIR/rows.txt", false},
	{"ls", "ls DIR/root", false},
	{"scan", "scan SOURCE", true},
	{"scan --reverse", "scan SOURCE --reverse", true},
	{"scan --format csv", "scan SOURCE --format csv", false},
	{"scan --format jsonl", "scan SOURCE --format jsonl", true},
	{"scan --format arrow", "scan SOURCE --format arrow", true},
	{"scan --format parquet", "scan SOURCE --format parquet", true},
	{"scan --schema", "scan SOURCE --format parquet --schema DIR/schema.txt", false},
	{"splits", "splits SOURCE --split-size 256KiB", true},
	{"diff FILE", "diff FILE DIR/copy.hfile", true},
	{"diff TABLE", "diff DIR/root DIR/wider --snapshot s --filter ColumnPaginationFilter(10,0)", false},
	{"schema", "schema SOURCE", true},
	{"import", "import DIR/rows.csv -o OUT --schema DIR/schema.txt --regions 4", false},
	{"import CELLS", "import DIR/cells.csv -o OUT --csv-formulas escaped", true},
	{"inspect FILE", "inspect FILE", false},
	{"inspect FILE --stats --blocks", "inspect FILE --stats --blocks", true},
	{"inspect TABLE --stats", "inspect SOURCE --stats", true},
	{"verify FILE", "verify FILE", true},
	{"verify TABLE", "verify SOURCE", true},
	{"salvage", "salvage FILE -o OUT", true},
	{"tune", "tune FILE --codecs snappy --block-sizes 64K --sample 2MiB", false},
	{"-m -b", "-m -b -f FILE", false},
	{"-h", "-h -f FILE", false},
	{"-p", "-p -f FILE", true},
	{"-s -k", "-s -k -f FILE", true},
	{"-a", "-a -f FILE", false},
}

// expand turns a line into arguments, with the input's paths in place of the capitals.
func (b *bench) expand(in growthInput, line string) (args []string) {
	for word := range strings.FieldsSeq(line) {
		switch name, inDir := strings.CutPrefix(word, "DIR/"); {
		case inDir:
			args = append(args, filepath.Join(in.dir, name))
		case word == "FILE":
			args = append(args, in.file)
		case word == "SOURCE":
			args = append(args, in.source...)
		case word == "OUT":
			args = append(args, b.path("growth", "out"))
		default:
			args = append(args, word)
		}
	}
	return append(args, in.settings...)
}

// prepare fills an input's folder, unless -reuse finds it complete. The lines are commands to run after first.
func (b *bench) prepare(in growthInput, first func() error, lines ...string) error {
	complete := filepath.Join(in.dir, "complete")
	if _, err := os.Stat(complete); err == nil && b.reuse {
		return nil
	}
	if err := os.RemoveAll(in.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(in.dir, 0o777); err != nil {
		return err
	}
	if err := first(); err != nil {
		return err
	}
	for _, line := range lines {
		if err := runQuietly(b.hfile(b.expand(in, line)...)); err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
	}
	return os.WriteFile(complete, nil, 0o666)
}

// prepareSize makes a snapshot of 4 regions with 3 files each, and the other forms from that. The file's
// name has the family in it, as -a wants, and the wider snapshot shares no file with the first.
func (b *bench) prepareSize(rows int) (growthInput, error) {
	const regions, columns = 4, 10
	dir := b.path("growth", fmt.Sprint(rows))
	in := growthInput{dir: dir, file: dir + "/d.hfile", source: []string{dir + "/root", "--snapshot", "s"}}
	return in, b.prepare(in, func() error {
		schema := "key id text\n"
		for i := range columns {
			schema += fmt.Sprintf("column q%d d:q%07d text\n", i, i)
		}
		var wanted []byte
		for i := 0; i < rows; i += 10 {
			row := i * 7919 % rows
			wanted = fmt.Appendf(wanted, "%08x-%010d\n", row%regions, row/regions)
		}
		return errors.Join(
			writeSnapshot(dir+"/root", regions, rows/regions, columns), writeSnapshot(dir+"/wider", regions, rows/regions, columns+1),
			os.WriteFile(dir+"/schema.txt", []byte(schema), 0o666), os.WriteFile(dir+"/rows.txt", wanted, 0o666),
		)
	},
		"scan SOURCE -o DIR/cells.tsv --format cells", "scan SOURCE -o DIR/cells.csv", "scan SOURCE --schema DIR/schema.txt -o DIR/rows.csv",
		"write DIR/cells.tsv --compression snappy --encoding fast_diff -o FILE", "rewrite FILE --encoding diff -o DIR/copy.hfile",
	)
}

// oddShapes are those of interop/src/OddShape.java. The first is the measure for the others.
var oddShapes = []string{
	"usual", "long-keys", "long-prefixes", "large-values", "wide-rows", "versions", "tags", "encrypted", "small-blocks", "large-blocks", "small-files",
}

// prepareShape uses what HBase has written for the shapes suite.
func (b *bench) prepareShape(shape string) (growthInput, error) {
	in := growthInput{
		dir: b.path("growth", shape), file: b.path("shapes", "files", shape+"-SNAPPY-FAST_DIFF.hfile"),
		source: []string{b.path("shapes", "root"), "--table", shape},
	}
	if _, err := os.Stat(b.path("shapes.hbase.tsv")); err != nil {
		if _, err := b.peerShapes(); err != nil {
			return in, err
		}
	}
	first := func() error { return nil }
	switch shape {
	case "encrypted":
		in.settings = []string{"--key-file", in.dir + "/key.txt"}
		first = func() error { return os.WriteFile(in.settings[1], []byte(shapesKey), 0o666) }
	case "small-files":
		in.file = in.dir + "/file.hfile"
		first = func() error {
			files, err := filepath.Glob(b.path("shapes", "root", "data", "default", shape, "*", "d", "*"))
			return errors.Join(err, runQuietly(b.hfile(append([]string{"rewrite", "-o", in.file}, files...)...)))
		}
	}
	return in, b.prepare(in, first, "cat FILE -o DIR/cells.tsv --format cells", "cat FILE -o DIR/cells.csv", "rewrite FILE --encoding diff -o DIR/copy.hfile")
}

// commandsOnShapes divides each time by the size of the cells as text.
func (b *bench) commandsOnShapes() error {
	columns, rows := []string{"Command"}, make([][]string, len(growthCommands))
	for _, shape := range oddShapes {
		var in growthInput
		for i, c := range growthCommands {
			if !c.odd || !b.only.MatchString("odd/"+shape+"/"+c.name) {
				continue
			}
			var err error
			if in.dir == "" {
				if in, err = b.prepareShape(shape); err != nil {
					return err
				}
				columns = append(columns, shape)
			}
			text, statErr := os.Stat(in.dir + "/cells.tsv")
			spent, err := b.commandCost(in, c.line, 1)
			if err := errors.Join(statErr, err); err != nil {
				return fmt.Errorf("%s on %s: %w", c.name, shape, err)
			}
			rows[i] = append(rows[i], fmt.Sprintf("%s (%.0f)", figure(1e9*spent.seconds/float64(text.Size())), spent.megabytes))
		}
	}
	if slices.ContainsFunc(rows, func(row []string) bool { return row != nil }) {
		printHeader("The commands on odd shapes: ms for each MB of cells text (and peak MB)", columns...)
	}
	for i, row := range rows {
		if row != nil {
			printRow(append([]string{"`" + growthCommands[i].name + "`"}, row...)...)
		}
	}
	return nil
}
