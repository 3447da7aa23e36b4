package main

import (
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

const asProgram = "HFILE_TEST_AS_PROGRAM"

// TestMain lets the test binary stand in for the program, where a test needs a process.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	m.Run()
}

func TestClosedPipe(t *testing.T) {
	dir, file, root := t.TempDir(), hbaseFiles+"deletes.hfile", "../../testdata/tables/root"
	for _, args := range [][]string{
		{"cat", file}, {"count", file}, {"verify", file}, {"-p", "-f", file}, {"-v", "-m", file}, {"ls", root}, {"--version"},
		{"inspect", file, "--html", filepath.Join(dir, "page.html")},
		{"scan", root, "--table=plain"}, {"scan", root, "--table=plain", "--format=arrow"}, {"scan", root, "--table=plain", "--format=parquet"},
		{"get", root, "--table=plain", "row00"}, {"splits", root, "--table=plain"}, {"schema", root, "--table=plain"},
		{"diff", root, "--table=plain", "--snapshot=plain-snap"}, {"completion", "bash"},
	} {
		r, w, err := os.Pipe()
		ht.Must(t, err)
		ht.Must(t, r.Close())
		var stderr strings.Builder
		program := exec.Command(os.Args[0], args...)
		program.Env, program.Stdout, program.Stderr = append(os.Environ(), asProgram+"=1"), w, &stderr
		if err := program.Run(); program.ProcessState.ExitCode() != exitClosedPipe || stderr.Len() > 0 {
			t.Errorf("%s: got %v and %q", args, err, &stderr)
		}
		ht.Must(t, w.Close())
		wantFiles(t, dir, 0)
	}
}

func TestOtherBrokenPipesAreFailures(t *testing.T) {
	for _, err := range []error{&net.OpError{Op: "write", Err: syscall.EPIPE}, &fs.PathError{Op: "write", Path: "s3://b/k", Err: syscall.EPIPE}} {
		if isClosedStdout(err) {
			t.Errorf("%v would go unreported", err)
		}
	}
}
