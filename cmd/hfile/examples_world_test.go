package main

import (
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/internal/pb"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

// An exampleWorld has what the examples speak of: the root directory /hbase, and some files.
type exampleWorld struct{ root, files string }

const (
	ordersSchema  = "key id text\ncolumn name info:name text\ncolumn total info:total long\n"
	metricsSchema = "phoenix\nsalt 8\nkey host phoenix_varchar\nkey at phoenix_date desc\ncolumn load 0:#11 phoenix_double\ncolumn cost 0:#12 phoenix_decimal(10,2)\n"
)

func newExampleWorld(t *testing.T) *exampleWorld {
	w := &exampleWorld{root: t.TempDir(), files: t.TempDir()}
	t.Chdir(w.files)
	var records, lines strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&records, "user%03d,name%d,%d\n", i, i%7, i*i)
		fmt.Fprintf(&lines, "user%03d\tname%d\t%d\n", i, i%7, i*i)
	}
	for name, content := range map[string]string{
		"events.csv": "id,name,total\n" + records.String(), "input.tsv": lines.String(), "logs/1.tsv": lines.String(),
		"orders.schema": ordersSchema, "splits.txt": "user500\n", "rows.txt": "user100\nuser200\n",
	} {
		putFile(t, name, []byte(content))
	}

	orders := importedFile(t, ordersSchema, "id,name,total\n"+records.String())
	w.addTable(t, "orders", "info", orders, "nightly", "monday")
	w.addTable(t, "orders", "info", importedFile(t, ordersSchema, "id,name,total\nuser001,new,1\n"), "tuesday")
	w.addTable(t, "metrics", "0", importedFile(t, metricsSchema, "host,at,load,cost\nweb1,2024-01-31,0.5,9.99\n"), "metrics-snapshot")

	putFile(t, "cells.tsv", []byte(succeed(t, "scan", w.root, "--snapshot=nightly")))
	succeed(t, "scan", w.root, "--snapshot=nightly", "--schema=orders.schema", "-o=new-orders.parquet")
	succeed(t, "write", "cells.tsv", "-o=FILE", "--block-size=4K")
	file := ht.ReadFile(t, "FILE")
	putFile(t, "FILE1", file)
	putFile(t, "FILE2", importedFile(t, ordersSchema, "id,name,total\nuser001,new,1\n"))
	file[5000]++
	putFile(t, "DAMAGED", file)
	succeed(t, "import", "events.csv", "-o=load", "--row-key=id", "--family=info", "--splits=splits.txt")
	return w
}

func putFile(t *testing.T, path string, content []byte) {
	ht.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	ht.Must(t, os.WriteFile(path, content, 0o600))
}

func importedFile(t *testing.T, schema, csv string) []byte {
	out := t.TempDir()
	runWith(t, csv, "import", "-", "--format=csv", "-o", out, "--schema", tempFile(t, schema), "--timestamp=1700000000000").want(exitOK)
	files, err := filepath.Glob(filepath.Join(out, "*", "*"))
	ht.Must(t, err)
	return ht.ReadFile(t, files[0])
}

// addTable adds a file to a table of one region, and snapshots that hold only that file.
func (w *exampleWorld) addTable(t *testing.T, name, family string, file []byte, snapshots ...string) {
	schema := &pb.TableSchema{Families: []*pb.FamilySchema{{Name: []byte(family)}}}
	info := &pb.RegionInfo{Id: new(uint64(1)), Table: &pb.TableName{Namespace: []byte("default"), Qualifier: []byte(name)}}
	dir := filepath.Join(w.root, "data", "default", name)
	region, fileName := filepath.Join(dir, fmt.Sprintf("%x", md5.Sum([]byte(name+",,1")))), fmt.Sprintf("%x", md5.Sum(file))
	putFile(t, filepath.Join(dir, ".tabledesc", ".tableinfo.0000000001"), pb.Append([]byte(pb.Magic), schema))
	putFile(t, filepath.Join(region, ".regioninfo"), pb.AppendDelimited([]byte(pb.Magic), info))
	putFile(t, filepath.Join(region, family, fileName), file)

	store := &pb.RegionManifest_Family{Name: []byte(family), Files: []*pb.RegionManifest_File{{Name: &fileName}}}
	regions := [][]byte{pb.Append(nil, &pb.RegionManifest{Info: info, Families: []*pb.RegionManifest_Family{store}})}
	for _, snapshot := range snapshots {
		dir := filepath.Join(w.root, ".hbase-snapshot", snapshot)
		putFile(t, filepath.Join(dir, ".snapshotinfo"), pb.Append(nil, &pb.SnapshotDescription{Name: &snapshot, Table: &name, Version: new(int32(2))}))
		putFile(t, filepath.Join(dir, "data.manifest"), pb.Append(nil, &pb.SnapshotManifest{Schema: schema, Regions: regions}))
	}
}
