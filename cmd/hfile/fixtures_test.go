package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
)

// enterTempDir makes a new directory with these files the working directory.
func enterTempDir(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		putFile(t, name, []byte(content))
	}
}

// runLine runs a command line whose arguments have no spaces.
func runLine(t *testing.T, line string, more ...string) result {
	return runWith(t, "", append(strings.Fields(line), more...)...)
}

func writeHFile(t *testing.T, cellsText string, o hfile.WriterOptions) []byte {
	o.Tags = true
	return ht.Write(t, ht.ParseCells(t, []byte(cellsText)), o)
}

// newRoot returns a root whose table "t" and snapshot "s" have one region with the files. The settings, as keys
// and values in turn, are those of the family "f".
func newRoot(settings []string, files ...[]byte) tt.Root {
	root, region := tt.NewRoot(settings...), tt.Region("", "", 1)
	dir := root.AddRegion(region)
	var entries []*pb.RegionManifest_File
	for i, file := range files {
		name := fmt.Sprintf("%02x", i)
		root.Put(dir+"f/"+name, file)
		entries = append(entries, &pb.RegionManifest_File{Name: &name, Size: new(uint64(len(file)))})
	}
	regions := [][]byte{pb.Append(nil, tt.Manifest(region, entries...))}
	root.Put(tt.SnapshotDir+"data.manifest", pb.Append(nil, &pb.SnapshotManifest{Schema: tt.Schema(settings...), Regions: regions}))
	root.Describe("t", 2)
	return root
}

// firstStoreFile is the path in such a root of its first file.
var firstStoreFile = tt.TableDir + tt.EncodedName(tt.Region("", "", 1)) + "/f/00"

func saveRoot(t *testing.T, dir string, root tt.Root) {
	for name, file := range root.MapFS {
		putFile(t, filepath.Join(dir, name), file.Data)
	}
}

// enterRoot is enterTempDir with the directory "root", which holds the cells.
func enterRoot(t *testing.T, cellsText string, settings ...string) {
	enterTempDir(t, nil)
	saveRoot(t, "root", newRoot(settings, writeHFile(t, cellsText, hfile.WriterOptions{BlockSize: 1024})))
}

// readTree returns the files below the working directory, and its directories with empty content.
func readTree(t *testing.T) map[string]string {
	tree := map[string]string{}
	ht.Must(t, filepath.WalkDir(".", func(path string, e fs.DirEntry, err error) error {
		if tree[path] = ""; err == nil && e.Type().IsRegular() {
			tree[path] = string(ht.ReadFile(t, path))
		}
		return err
	}))
	return tree
}
