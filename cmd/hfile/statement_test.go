package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	tt "github.com/gohfile/go-hfile/internal/testutil/tabletest"
)

func TestCreateStatementReproducesTheTable(t *testing.T) {
	enterRoot(t, rowLines("a"))
	schema := tt.Schema("REPLICATION_SCOPE", "1", "VERSIONS", "5", "COMPRESSION", "GZ", "COMPRESS_TAGS", "false", "STORAGE_POLICY", "ONE_SSD", "ENCRYPTION_KEY", "wrapped")
	schema.Families[0].Configuration = tt.Pairs("hbase.hstore.blockingStoreFiles", "30")
	schema.Attributes = tt.Pairs("coprocessor$1", "|com.example.Observer|1|note='#{x}'", "SPLIT_POLICY", "com.example.Policy", "fs.s3a.secret.key", "hidden",
		"hbase.store.file-tracker.impl", "MIGRATION", "hbase.store.file-tracker.migration.src.impl", "DEFAULT", "hbase.store.file-tracker.migration.dst.impl", "FILE")
	putFile(t, "root/"+tt.SchemaFile, tt.Marked(schema))
	r := runLine(t, "rewrite root --table t -o out --compression lz4").want(exitOK, "leaves out ENCRYPTION_KEY, fs.s3a.secret.key")
	wantText(t, r.stdout, `create 'default:t', {NAME => 'f', COMPRESSION => 'LZ4', COMPRESS_TAGS => 'false', VERSIONS => '5', REPLICATION_SCOPE => '1', `+
		`METADATA => {'STORAGE_POLICY' => 'ONE_SSD'}, CONFIGURATION => {'hbase.hstore.blockingStoreFiles' => '30'}}, `+
		`METADATA => {'SPLIT_POLICY' => 'com.example.Policy', 'coprocessor$1' => "|com.example.Observer|1|note='\x23{x}'", 'hbase.store.file-tracker.impl' => 'FILE'}`+"\n")
}

func TestCreateStatementHasEnoughVersions(t *testing.T) {
	enterTempDir(t, map[string]string{"in.csv": "id,at,f:a,g:a\nk,1,x,\nk,2,x,\nk,3,x,y\nk,3,z,\nl,4,x,y\n"})
	r := runLine(t, "import in.csv -o out --row-key id --timestamp-column at --skip-empty").want(exitOK)
	wantText(t, r.stdout, "create 'TABLE', {NAME => 'f', VERSIONS => '3'}, {NAME => 'g'}\n")
}

func TestGuessedZstdFormIsAnnounced(t *testing.T) {
	enterRoot(t, rowLines("a"))
	putFile(t, "cells", []byte(rowLines("a")))
	saveRoot(t, "known", newRoot([]string{"COMPRESSION", "ZSTD"}, writeHFile(t, rowLines("a"), hfile.WriterOptions{Compression: block.Zstd})))
	for _, command := range []string{"write cells", "import cells", "rewrite root --snapshot s", "rewrite root/" + firstStoreFile} {
		runLine(t, command+" --compression zstd -o guessed").want(exitOK, "a guess", "--zstd plain or --zstd framed")
		ht.Must(t, os.RemoveAll("guessed"))
	}
	for i, command := range []string{"import cells --zstd plain", "import cells --splits-from known --table t", "rewrite known --snapshot s", "rewrite known/" + firstStoreFile} {
		if r := runLine(t, fmt.Sprint(command, " --compression zstd -o out", i)).want(exitOK); strings.Contains(r.stderr, "guess") {
			t.Errorf("%s: %s", command, r.stderr)
		}
	}
}

func TestRewriteRefusesToDropDeletedCells(t *testing.T) {
	enterRoot(t, rowLines("a"), "NEW_VERSION_BEHAVIOR", "true", "KEEP_DELETED_CELLS", "TRUE")
	runLine(t, "rewrite root --snapshot s -o out").want(exitFailure, "--drop-deleted-cells")
	runLine(t, "rewrite root --snapshot s -o out --drop-deleted-cells").want(exitOK)
}
