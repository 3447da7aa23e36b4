// Package oracle runs real HBase, through the harness in interop/, for tests and benchmarks.
package oracle

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Root returns the top of the source tree.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Command returns a command that runs a class of interop/src, or one of HBase by its full name.
func Command(ctx context.Context, class string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, filepath.Join(Root(), "interop", "oracle"), append([]string{class}, args...)...)
}

// Run runs a class, and returns what it printed even if it failed.
func Run(ctx context.Context, class string, args ...string) (string, error) {
	return Output(Command(ctx, class, args...))
}

// Output runs a command and returns its stdout. An error includes the end of its stderr.
func Output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		const shown = 4000
		tail := stderr.Bytes()[max(0, stderr.Len()-shown):]
		err = fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args[:min(2, len(cmd.Args))], " "), err, tail)
	}
	return string(out), err
}

// BuildCommand builds the hfile binary in dir, and returns its path.
func BuildCommand(ctx context.Context, dir string) (string, error) {
	path := filepath.Join(dir, "hfile")
	build := exec.CommandContext(ctx, "go", "build", "-o", path, "./cmd/hfile")
	build.Dir = Root()
	_, err := Output(build)
	return path, err
}
