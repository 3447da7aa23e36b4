package main

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// isClosedStdout reports whether a failure is only that the reader of stdout has gone, as head does. A
// broken connection to a server is not.
func isClosedStdout(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // of Windows
	failure, ok := errors.AsType[*fs.PathError](err)
	if !ok || failure.Path != os.Stdout.Name() {
		return false
	}
	if runtime.GOOS == "windows" {
		return errors.Is(failure, brokenPipe) || errors.Is(failure, noData)
	}
	return errors.Is(failure, syscall.EPIPE)
}
