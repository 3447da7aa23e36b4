package main

import (
	"os"
	"os/exec"

	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

const printerClass = "org.apache.hadoop.hbase.io.hfile.HFilePrettyPrinter"

// eventsFile returns one of the files that HBase writes for the files suite.
func (b *bench) eventsFile(format string) (string, error) {
	path := b.hbaseFile("events-" + format)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, err := b.peerFiles(eventFiles)
	return path, err
}

// commands times whole processes.
func (b *bench) commands() error {
	path, err := b.eventsFile("SNAPPY-FAST_DIFF")
	if err != nil {
		return err
	}
	hbase, err := b.process("cat/hbase", func() *exec.Cmd { return oracle.Command(b.ctx, printerClass, "-p", "-f", path) })
	if err != nil {
		return err
	}
	ours, err := b.process("cat/ours", func() *exec.Cmd { return b.hfile("cat", path) })
	if err != nil {
		return err
	}
	c := comparison{title: "Whole commands, on events-SNAPPY-FAST_DIFF"}
	c.add("`cat` against `hbase hfile -p`", hbase, ours, 20)
	return b.report(&c)
}
