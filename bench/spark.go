package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

// spark times whole queries, with their planning, in a warm session of two executors. HBase's client only
// receives the cells.
func (b *bench) spark() error {
	events := &benchTables[0]
	dir, hbase, err := b.peerTable(events)
	if err != nil {
		return err
	}
	ours, err := b.timeSpark(dir+"/root", events.columns)
	if err != nil {
		return err
	}
	rpc := hbase["rpc/"+events.name()]
	c := comparison{title: "Aggregate events in Spark, against an RPC scan merely delivering all cells"}
	c.add("ten columns", rpc, ours["ten"], 1)
	c.add("two columns", timing{rpc.items / 5, rpc.seconds}, ours["two"], 2)
	if err := b.report(&c); err != nil {
		return err
	}
	if ours["row"].items != 1 {
		return fmt.Errorf("one key gave %d rows", ours["row"].items)
	}
	printHeader("Other work in Spark", "Case", "ms")
	printRow("one row, by its key", figure(1e3*ours["row"].seconds))
	printRow("read events, shuffle them and write bulk-load files", figure(1e3*ours["write"].seconds))
	return nil
}

func (b *bench) timeSpark(root, columns string) (map[string]timing, error) {
	work, err := os.MkdirTemp(b.dir, "spark")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	source, venv := filepath.Join(oracle.Root(), "spark"), work+"/venv"
	if err := runQuietly(exec.CommandContext(b.ctx, source+"/install", venv)); err != nil {
		return nil, err
	}
	script := exec.CommandContext(b.ctx, venv+"/bin/python", source+"/bench.py", root, columns, strconv.Itoa(b.runs), work+"/out")
	script.Env = append(os.Environ(), "PYTHONPYCACHEPREFIX="+work+"/pycache")
	out, err := oracle.Output(script)
	if err != nil {
		return nil, err
	}
	var printed map[string]struct {
		Items   int64
		Seconds float64
	}
	err = json.Unmarshal([]byte(out), &printed)
	timings := map[string]timing{}
	for name, t := range printed {
		timings[name] = timing{t.Items, t.Seconds}
	}
	return timings, err
}
