//go:build interop

package interop

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/inspect"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/oracle"
	"github.com/gohfile/go-hfile/kv"
)

// markup leaves any element that it is put in, and adds one of its own.
const markup = `</title></svg></pre>"'><b id=escaped>x</b><script>document.title='ran'</script>`

// browse returns the document as Chromium has parsed it. There, markup is text only if it has &lt; for <.
func browse(t *testing.T, path string) string {
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 { // where Chromium does not start otherwise
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	document, err := oracle.Output(exec.CommandContext(ctx, "chromium", append(args, (&url.URL{Scheme: "file", Path: path}).String())...))
	ht.Must(t, err)
	return document
}

func TestMarkupStaysTextInChromium(t *testing.T) {
	command, dir := binary(t), t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	cell := kv.Cell{Key: kv.Key{Row: []byte(markup), Family: []byte(markup), Qualifier: []byte(markup), Type: kv.Put}}
	ht.Must(t, os.WriteFile(path("file"), ht.Write(t, []kv.Cell{cell}, hfile.WriterOptions{}), 0o600))
	for _, args := range [][]string{{"inspect"}, {"tune", "--codecs=none,lz4", "--block-sizes=64K"}} {
		_, err := oracle.Output(exec.CommandContext(t.Context(), command, append(args, path("file"), "--html", path(args[0]+".html"))...))
		ht.Must(t, err)
	}
	// HBase allows no table such a name, but a page must not depend on that.
	var page strings.Builder
	ht.Must(t, (&inspect.Table{
		Name: markup, Snapshot: markup, Size: 1, Families: []inspect.Family{{Name: markup}},
		Regions: []inspect.Region{{Name: markup, Start: markup, Size: 1, FamilySizes: []int64{1}}},
	}).WriteHTML(&page))
	ht.Must(t, os.WriteFile(path("table.html"), []byte(page.String()), 0o600))
	ht.Must(t, os.WriteFile(path("control.html"), []byte("<svg><rect/></svg><p>"+markup), 0o600))

	for name, wantText := range map[string]bool{"inspect.html": true, "tune.html": true, "table.html": true, "control.html": false} {
		document := browse(t, path(name))
		isText := strings.Contains(document, "&lt;b id=escaped&gt;x&lt;/b&gt;&lt;script&gt;") &&
			!strings.Contains(document, `<b id="escaped">`) && !strings.Contains(document, "<script")
		if isText != wantText || !strings.Contains(document, "<rect") {
			t.Errorf("%s: got %s", name, document)
		}
	}
}
