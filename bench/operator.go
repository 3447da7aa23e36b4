package main

import (
	"cmp"
	"os"
	"os/exec"
	"strings"

	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

// eachFile calls use with the name of each file that HBase writes for the files suite.
func (b *bench) eachFile(use func(name string) error) error {
	for _, s := range []shape{eventFiles, docFiles} {
		for _, format := range s.formats {
			name := s.name + "-" + strings.ReplaceAll(format, ":", "-")
			if _, err := os.Stat(b.hbaseFile(name)); err != nil {
				if _, err := b.peerFiles(s); err != nil {
					return err
				}
			}
			if err := use(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// operator times whole processes: the flags of `hbase hfile`, and verify.
func (b *bench) operator() error {
	path, err := b.eventsFile("SNAPPY-FAST_DIFF")
	if err != nil {
		return err
	}
	c := comparison{title: "The flags of `hbase hfile`, on events-SNAPPY-FAST_DIFF"}
	for _, flag := range []struct {
		name  string
		least float64
	}{{"-m", 40}, {"-p", 20}} {
		hbase, hbaseErr := b.process("printer"+flag.name+"/hbase", func() *exec.Cmd { return oracle.Command(b.ctx, printerClass, flag.name, "-f", path) })
		ours, err := b.process("printer"+flag.name+"/ours", func() *exec.Cmd { return b.hfile(flag.name, "-f", path) })
		if err = cmp.Or(hbaseErr, err); err != nil {
			return err
		}
		c.add("`"+flag.name+"`", hbase, ours, flag.least)
	}
	if err := b.report(&c); err != nil {
		return err
	}
	printHeader("`verify` against `count`", "File", "count, ms", "verify, ms", "Ratio", "Target")
	return b.eachFile(func(name string) error {
		count, countErr := b.process("verify/"+name+"/count", func() *exec.Cmd { return b.hfile("count", b.hbaseFile(name)) })
		verify, err := b.process("verify/"+name+"/verify", func() *exec.Cmd { return b.hfile("verify", b.hbaseFile(name)) })
		if err = cmp.Or(countErr, err); err == nil && count.items > 0 && verify.items > 0 {
			ratio := verify.seconds / count.seconds
			printRow(name, figure(1e3*count.seconds), figure(1e3*verify.seconds), figure(ratio)+"x", b.verdict(ratio <= 2, "at most 2x"))
		}
		return err
	})
}
