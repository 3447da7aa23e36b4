//go:build interop

package interop

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

// A checker gathers files for CheckFile, which takes one set of options for each run.
type checker struct {
	t      *testing.T
	dir    string
	count  int
	groups map[string][]string
}

func newChecker(t *testing.T) *checker {
	return &checker{t: t, dir: t.TempDir(), groups: map[string][]string{}}
}

func (c *checker) save(name string, content []byte) string {
	path := filepath.Join(c.dir, name)
	ht.Must(c.t, os.WriteFile(path, content, 0o600))
	return path
}

func (c *checker) add(name string, file, expected []byte, o hfile.WriterOptions) {
	options := "--zstd\tplain\t--key\t" + hex.EncodeToString(ht.MasterKey)
	if o.Codec.ZstdFramed {
		options = strings.Replace(options, "plain", "framed", 1)
	}
	if o.Codec.ZstdDictionary != nil {
		options += "\t--zstd-dictionary\t" + c.save("dictionary", o.Codec.ZstdDictionary)
	}
	if o.KeyHash != "" {
		options += "\t--key-hash\t" + o.KeyHash
	}
	c.groups[options] = append(c.groups[options], "--expect", c.save(name+".cells", expected), c.save(name, file))
	c.count++
}

func (c *checker) run() {
	accepted := 0
	for options, files := range c.groups {
		out, err := oracle.Run(c.t.Context(), "CheckFile", append(strings.Split(options, "\t"), files...)...)
		for line := range strings.Lines(out) {
			if strings.HasPrefix(line, "ok\t") {
				accepted++
			} else {
				c.t.Error(line)
			}
		}
		if err != nil {
			c.t.Error(err)
		}
	}
	if accepted != c.count || accepted == 0 {
		c.t.Errorf("HBase accepted %d of %d files", accepted, c.count)
	}
}

func TestMatrix(t *testing.T) {
	dir := generate(t, "Matrix")
	files, check := ht.Matrix(t, dir), newChecker(t)
	t.Run("verify", func(t *testing.T) { verifyMatrix(t, dir) })
	t.Run("read", func(t *testing.T) {
		for _, m := range files {
			t.Run(m.Name(), func(t *testing.T) {
				t.Parallel()
				m.CheckRead(t)
			})
		}
	})
	for _, m := range slices.DeleteFunc(files, func(m ht.MatrixFile) bool { return !m.Writable() }) {
		t.Run("write/"+m.Name(), func(t *testing.T) {
			if file, o := m.CheckWrite(t), m.WriterOptions(t); o.Compression != block.NoCompression || o.MasterKey != nil {
				check.add(m.Name(), file, m.Expected(t), o) // the others are HBase's own bytes
			}
		})
	}
	check.run()
}

func TestHBaseAcceptsEveryLayout(t *testing.T) {
	check, random := newChecker(t), ht.Random(*seed)
	for _, compression := range append(slices.Clone(ht.Compressions), block.Zstd) {
		framed := check.count >= len(ht.Compressions)*len(ht.Encodings)*len(ht.BloomTypes)
		for _, encoding := range ht.Encodings {
			for _, kind := range ht.BloomTypes {
				tags := random.IntN(2) == 0
				cells, o := ht.RandomCells(random, 150, tags), ht.RandomOptions(random, tags)
				o.Compression, o.Encoding, o.Bloom.Type, o.Codec.ZstdFramed = compression, encoding, kind, framed
				if kind == bloom.RowPrefix { // CheckFile's absent rows must differ within the prefix
					o.Bloom.PrefixLen += len(cells[0].Row)
				}
				check.add(fmt.Sprint(compression, "-", encoding, "-", kind, "-", check.count), ht.Write(t, cells, o), ht.FormatCells(cells), o)
			}
		}
	}
	check.run()
}

func TestHBaseAcceptsAMerge(t *testing.T) {
	const files = "../testdata/files/"
	check, merged := newChecker(t), filepath.Join(t.TempDir(), "merged")
	names := []string{"codec-gz-none", "tags-compressed-prefix", "deletes", "codec-lzo-fast-diff", "duplicates-none"}
	args := []string{"rewrite", "-o", merged, "--compression", "lz4"}
	var dump []string
	for _, name := range names {
		args, dump = append(args, files+name+".hfile"), append(dump, files+name+".hfile")
	}
	_, err := oracle.Output(exec.CommandContext(t.Context(), binary(t), args...))
	ht.Must(t, err)
	// Only the two codec files share keys and sequence ids, and they share their values too.
	cells := ht.ParseCells(t, []byte(hbase(t, "Dump", dump...)))
	ht.Sort(cells)
	check.add("merged", ht.ReadFile(t, merged), ht.FormatCells(cells), hfile.WriterOptions{})
	check.run()
}

func TestCheckFileCanFail(t *testing.T) {
	file := ht.Write(t, ht.RandomCells(ht.Random(1), 10, false), hfile.WriterOptions{})
	file[50] ^= 1
	out, err := oracle.Run(t.Context(), "CheckFile", newChecker(t).save("damaged", file))
	if err == nil || !strings.Contains(out, "wrong checksum") {
		t.Errorf("got %q and %v", out, err)
	}
}

func TestPublicFiles(t *testing.T) {
	if *publicDir == "" {
		t.Skip("-public names no folder")
	}
	for _, want := range ht.ReadTable(t, filepath.Join(*publicDir, "expected.tsv")) {
		t.Run(want["path"], func(t *testing.T) {
			r, err := hfile.Open(filepath.Join(*publicDir, want["path"]), hfile.ReaderOptions{Cache: hfile.NewCache(64 << 20)})
			if want["error"] == "version 1" {
				if ht.WantError(t, err, "version 1"); !errors.Is(err, errors.ErrUnsupported) {
					t.Error(err)
				}
				return
			}
			ht.Must(t, err)
			defer r.Close()
			cells, err := ht.Read(r) // which holds their number against the trailer
			ht.Must(t, err)
			if got := fmt.Sprintf("%x", sha256.Sum256(ht.FormatCells(cells))); want["sha256"] != "-" && got != want["sha256"] {
				t.Errorf("got %d cells with the digest %s, want %s with %s", len(cells), got, want["cells"], want["sha256"])
			}
			ht.CheckReader(t, r, cells, ht.Random(*seed))
		})
	}
}
