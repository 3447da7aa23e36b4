// Package fakeroot writes exported snapshots for tests and benchmarks that need shapes or sizes which
// would take HBase too long to make. It shares no code with package table.
package fakeroot

import (
	"crypto/md5"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A Region is a range of rows of the table "t", with the manifest entries of its files.
type Region struct {
	root       string
	start, end []byte
	files      map[string][]byte // by family
	count      int
}

// NewRegion returns a region without files.
func NewRegion(root string, start, end []byte) *Region {
	return &Region{root: root, start: start, end: end, files: map[string][]byte{}}
}

const regionID = 1

// AddFile writes a store file, and returns its path.
func (r *Region) AddFile(family string, o hfile.WriterOptions, cells iter.Seq[*kv.Cell]) (path string, err error) {
	r.count++
	name := fmt.Sprintf("%032x", r.count)
	path = filepath.Join(r.root, "archive/data/default/t", fmt.Sprintf("%x", md5.Sum(fmt.Appendf(nil, "t,%s,%d", r.start, regionID))), family, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	f, err := os.Create(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	w, err := hfile.NewWriter(f, o)
	if err != nil {
		return "", err
	}
	for c := range cells {
		if w.Append(c) != nil {
			break
		}
	}
	if err := w.Close(); err != nil {
		return "", err
	}
	stat, err := f.Stat()
	if err == nil {
		r.files[family] = append(r.files[family], field(2, field(1, []byte(name)), number(3, stat.Size()))...)
	}
	return path, err
}

// Families maps the name of each family to its attributes.
type Families map[string]map[string]string

// WriteSnapshot writes the description and the manifest of a snapshot of the regions as they are now.
func WriteSnapshot(root, name string, families Families, regions ...*Region) error {
	tableName := slices.Concat(field(1, []byte("default")), field(2, []byte("t")))
	schema := field(1, tableName)
	for family, attributes := range families {
		settings := field(1, []byte(family))
		for key, value := range attributes {
			settings = append(settings, field(2, field(1, []byte(key)), field(2, []byte(value)))...)
		}
		schema = append(schema, field(3, settings)...)
	}
	manifest := field(1, schema)
	for _, r := range regions {
		entry := field(2, number(1, regionID), field(2, tableName), field(3, r.start), field(4, r.end))
		for family, files := range r.files {
			entry = append(entry, field(3, field(1, []byte(family)), files)...)
		}
		manifest = append(manifest, field(2, entry)...)
	}
	dir := filepath.Join(root, ".hbase-snapshot", name)
	return errors.Join(
		os.MkdirAll(dir, 0o777),
		os.WriteFile(filepath.Join(dir, ".snapshotinfo"), slices.Concat(field(1, []byte(name)), field(2, []byte("t")), number(5, 2)), 0o666),
		os.WriteFile(filepath.Join(dir, "data.manifest"), manifest, 0o666),
	)
}

func field(n protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, n, protowire.BytesType), slices.Concat(parts...))
}

func number(n protowire.Number, value int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, n, protowire.VarintType), uint64(value))
}

// Each yields the cells of a slice.
func Each(cells []kv.Cell) iter.Seq[*kv.Cell] {
	return func(yield func(*kv.Cell) bool) {
		for i := 0; i < len(cells) && yield(&cells[i]); {
			i++
		}
	}
}
