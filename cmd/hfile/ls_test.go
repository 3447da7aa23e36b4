package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

const listedRoot = "../../testdata/tables/root"

func copyOfListedRoot(t *testing.T) string {
	root := t.TempDir()
	ht.Must(t, os.CopyFS(root, os.DirFS(listedRoot)))
	return root
}

func wantListed(t *testing.T, out string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !regexp.MustCompile("(?m)^" + strings.ReplaceAll(line, " ", " +") + "$").MatchString(out) {
			t.Errorf("no line matches %q in:\n%s", line, out)
		}
	}
}

func TestLs(t *testing.T) {
	wantListed(t, succeed(t, "ls", listedRoot),
		`KIND NAME TABLE TAKEN REGIONS FILES SIZE FAMILIES`,
		`table default:plain - - 4 60 3\d\d\.\dKiB a,b,c`,
		`table default:split - - 5 34 \S+ a,b`,
		`snapshot plain-snap default:plain 20\S+Z 4 48 \S+ a,b,c`)
}

func TestLsAsJSON(t *testing.T) {
	var got struct {
		Kind, Name string
		Files      int
		Bytes      int64
	}
	ht.Must(t, json.NewDecoder(strings.NewReader(succeed(t, "ls", listedRoot, "--json"))).Decode(&got))
	files, err := filepath.Glob(listedRoot + "/data/default/plain/*/[abc]/*")
	ht.Must(t, err)
	var size int64
	for _, name := range files {
		size += int64(len(ht.ReadFile(t, name)))
	}
	if got.Kind != "table" || got.Name != "default:plain" || got.Files != len(files) || got.Bytes != size {
		t.Errorf("got %+v, want the table plain with %d files and %d bytes", got, len(files), size)
	}
}

func TestLsGoesOnPastWhatIsBroken(t *testing.T) {
	root := copyOfListedRoot(t)
	ht.Must(t, os.RemoveAll(filepath.Join(root, "data/default/plain/.tabledesc")))
	ht.Must(t, os.RemoveAll(filepath.Join(root, "archive/data/default/ttl")))
	r := runWith(t, "", "ls", root).want(exitFailure, "table default:plain has no schema", "snapshot ttl-snap: ", "is missing")
	wantListed(t, r.stdout, `table default:plain .* \(broken\)`, `snapshot ttl-snap .* \(broken\)`, `table default:split .* a,b`)
	r = runWith(t, "", "ls", root, "--json").want(exitFailure)
	wantListed(t, r.stdout, `\{"kind":"snapshot","name":"ttl-snap","error":".*missing.*"\}`)

	runWith(t, "", "ls", filepath.Join(root, "data")).want(exitFailure, "is not an HBase root directory")
	runWith(t, "", "ls", listedRoot, "--max-manifest-size=1K").want(exitFailure, "the limit is 1024; --max-manifest-size raises")
}

func TestSourceFlags(t *testing.T) {
	root := copyOfListedRoot(t)
	ht.Must(t, os.MkdirAll(filepath.Join(root, "WALs/server"), 0o700))
	ht.Must(t, os.WriteFile(filepath.Join(root, "WALs/server/log.1"), nil, 0o600))
	runWith(t, "", "count", root, "--table=plain").want(exitFailure, "log.1", "--ignore-wals")
	succeed(t, "count", root, "--table=plain", "--ignore-wals")
	succeed(t, "count", root, "--snapshot=plain-snap")
	succeed(t, "ls", root)
	runWith(t, "", "count", root, "--table=plain", "--snapshot=plain-snap").want(exitUsage, "not both")
	runWith(t, "", "count", root, "--snapshot=plain").want(exitFailure, `no snapshot "plain"`, "plain-snap, split-snap")
}
