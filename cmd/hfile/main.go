// Command hfile reads and writes HBase's files without HBase. Run "hfile --help" for its verbs.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
)

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // the heap is mostly buffers without pointers, so collecting sooner costs little
	}
	signal.Ignore(syscall.SIGPIPE) // so that a verb can remove its unfinished files
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
