package hdfs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	client "github.com/colinmarc/hdfs/v2"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func siteConfig(t *testing.T, properties ...string) config {
	text := "<configuration>"
	for _, property := range properties {
		name, value, _ := strings.Cut(property, "=")
		text += "<property><name>" + name + "</name><value>\n " + value + "\n</value></property>"
	}
	dir := t.TempDir()
	ht.Must(t, os.WriteFile(filepath.Join(dir, "hdfs-site.xml"), []byte(text+"</configuration>"), 0o666))
	t.Setenv("HADOOP_CONF_DIR", dir)
	c, err := loadConfig(Options{})
	ht.Must(t, err)
	return c
}

func TestChoosesTheNameService(t *testing.T) {
	t.Setenv("SITE", "west")
	c := siteConfig(t, "fs.defaultFS=hdfs://${home}", "home=${env.SITE}", "loop=${loop}${loop}", "dfs.nameservices=east, west,lone",
		"dfs.ha.namenodes.east=1,2", "dfs.namenode.rpc-address.east.1=e1:1", "dfs.namenode.rpc-address.east.2=e2:2",
		"dfs.ha.namenodes.west=a, b", "dfs.namenode.rpc-address.west.a=wa:3", "dfs.namenode.rpc-address.west.b=wb",
		"dfs.namenode.rpc-address.lone=l:5", "dfs.ha.namenodes.unlisted=1")
	for host, want := range map[string]string{
		"": "wa:3 wb:8020", "east": "e1:1 e2:2", "east:8020": "e1:1 e2:2", "lone": "l:5", "other": "other:8020", "other:9000": "other:9000",
	} {
		if got, err := c.nameNodes(host); strings.Join(got, " ") != want {
			t.Errorf("%q: got %q and %v, want %s", host, got, err, want)
		}
	}
	_, err := c.nameNodes("unlisted")
	ht.WantError(t, err, "dfs.nameservices")
	_, err = siteConfig(t, "fs.defaultFS=s3a://bucket").nameNodes("")
	ht.WantError(t, err, "fs.defaultFS")
}

func TestSettingsOfNewFiles(t *testing.T) {
	defaults := client.ServerDefaults{Replication: 3, BlockSize: 128 << 20}
	for property, want := range map[string]fileSettings{
		"unrelated=1":                   {3, 128 << 20, 0o644, 0o755},
		"dfs.replication=2":             {2, 128 << 20, 0o644, 0o755},
		"dfs.blocksize=256M":            {3, 256 << 20, 0o644, 0o755},
		"fs.permissions.umask-mode=027": {3, 128 << 20, 0o640, 0o750},
		"dfs.blocksize=0":               {},
		"dfs.blocksize=9999999999999g":  {},
		"dfs.replication=many":          {},
	} {
		if got, err := siteConfig(t, property).fileSettings(defaults); got != want || (err != nil) != (want == fileSettings{}) {
			t.Errorf("%s: got %v and %v, want %v", property, got, err, want)
		}
	}
}

func TestCanCallTheNameNodeOfThisLibraryVersion(t *testing.T) {
	_, err := callerOf(new(client.Client))
	ht.Must(t, err)
}
