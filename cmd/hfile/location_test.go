package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/storage/resolve"
)

// All of these are refused before any connection is made.
func TestCredentialsInURLsAreRefusedAndNotShown(t *testing.T) {
	for _, url := range []string{"s3a://KEY:SECRET@bucket/x", "s3://KEY:SEC/RET@bucket/x", "S3N://KEY:SECRET@bucket", "hdfs://KEY:SECRET@127.0.0.1:1/x"} {
		for _, args := range [][]string{
			{"cat", url}, {"ls", url}, {"scan", url}, {"verify", url}, {"inspect", url}, {"write", "-", "-o", url}, {"-v", "-m", "-f", url},
			{"import", url, "--dry-run", "--columns", "HBASE_ROW_KEY,f:a"}, {"import", "-", "-o", url, "--columns", "HBASE_ROW_KEY,f:a"},
		} {
			var out strings.Builder
			if status := run(t.Context(), args, strings.NewReader(""), &out, &out); status == exitOK || strings.Contains(out.String(), "KEY:") || strings.Contains(out.String(), "RET@") {
				t.Errorf("%q gives status %d and %q", args, status, &out)
			}
		}
	}
}

func TestOtherURLs(t *testing.T) {
	runWith(t, "", "cat", "gs://bucket/file").want(exitUsage, "gs://", "s3a://")
	url := resolve.AbsoluteURL(filepath.Join(t.TempDir(), "file"))
	runWith(t, rowLines("a"), "write", "-", "-o", url+"/").want(exitUsage, "names a directory")
	runWith(t, rowLines("a"), "write", "-", "-o", url).want(exitOK)
	runWith(t, "", "verify", url).want(exitOK)
}

func TestSplitAtRoot(t *testing.T) {
	root, name, ok := splitAtRoot("s3a://b/archive/data/default/t/r/f/x")
	if root != "s3a://b/" || name != "archive/data/default/t/r/f/x" || !ok {
		t.Errorf("got %q, %q, %v", root, name, ok)
	}
}
