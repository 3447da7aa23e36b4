package main

import (
	"encoding/hex"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/testutil/fakeroot"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func TestRewriteSnapshotKeepsTagsEncryptionAndForm(t *testing.T) {
	const secretText, openText = "a\ts\tq\t2\tPut\tnew\t0\t70:01\nz\ts\tq\t1\tPut\tv\t0\t\n", "a\tp\tq\t1\tPut\tv\t0\t\n"
	root := t.TempDir()
	key, _ := hex.DecodeString(testKey)
	region := fakeroot.NewRegion(root, nil, nil)
	add := func(family, text string, o hfile.WriterOptions) {
		_, err := region.AddFile(family, o, fakeroot.Each(ht.ParseCells(t, []byte(text))))
		ht.Must(t, err)
	}
	add("s", secretText, hfile.WriterOptions{MasterKey: key, Tags: true})
	add("s", "a\ts\tq\t1\tPut\told\n", hfile.WriterOptions{MasterKey: key})
	add("p", openText, hfile.WriterOptions{Compression: block.Zstd, Codec: block.CodecOptions{ZstdFramed: true}})
	ht.Must(t, fakeroot.WriteSnapshot(root, "snap", fakeroot.Families{"s": {"ENCRYPTION": "AES", "VERSIONS": "1"}, "p": {}}, region))

	for _, decrypt := range []bool{false, true} {
		out := filepath.Join(t.TempDir(), "out")
		args := []string{"rewrite", root, "--snapshot=snap", "-o", out, "--compression=zstd", "--splits", tempFile(t, "m")}
		if decrypt {
			args = append(args, "--decrypt")
		}
		runWith(t, "", args...).want(exitFailure, "--key-file")
		statement := succeed(t, append(args, keyFlag(t))...)
		if strings.Contains(statement, "ENCRYPTION") == decrypt || !strings.Contains(statement, "VERSIONS => '1'}, SPLITS => ['m']") {
			t.Errorf("got %s", statement)
		}
		files := ht.ReadBulkDir(t, out, hfile.ReaderOptions{MasterKey: key})
		ht.WantCells(t, ht.BulkCells(files), ht.ParseCells(t, []byte(openText+secretText)))
		for i, f := range files {
			o, err := f.Reader.Settings()
			if err != nil || len(files) != 3 || !o.Codec.ZstdFramed || (o.MasterKey != nil) != (i > 0 && !decrypt) {
				t.Errorf("file %d of %d: got %v, framed %t, encrypted %t", i, len(files), err, o.Codec.ZstdFramed, o.MasterKey != nil)
			}
		}
	}
	runWith(t, "", "rewrite", "file", "-o", "x", "--regions=2").want(exitUsage, "--regions needs --snapshot")
}
