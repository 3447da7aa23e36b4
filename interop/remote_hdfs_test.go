//go:build interop

package interop

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	client "github.com/colinmarc/hdfs/v2"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/servers"
	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/hdfs"
)

// smallHDFS has files take several blocks and listings several pages, and deletes replicas soon.
var smallHDFS = []string{"dfs.blocksize=4m", "dfs.ls.limit=7", "dfs.heartbeat.interval=1", "dfs.namenode.redundancy.interval.seconds=1"}

func startHDFS(t *testing.T, options ...string) *servers.HDFS {
	server, err := servers.StartHDFS(context.WithoutCancel(t.Context()), t.TempDir(), append(options, smallHDFS...)...)
	ht.Must(t, err)
	t.Cleanup(server.Stop)
	return server
}

func connectHDFS(t *testing.T, url string, o hdfs.Options) storage.Path {
	store, err := hdfs.New(t.Context(), url, o)
	ht.Must(t, err)
	return topOf(t, store)
}

func hdfsRemote(t *testing.T, server *servers.HDFS) remote {
	t.Setenv("HADOOP_CONF_DIR", server.ConfDir)
	t.Setenv("HADOOP_USER_NAME", "")
	return remote{connectHDFS(t, server.Proxy.URL, hdfs.Options{}), server.Proxy, server.Upload}
}

func TestHDFS(t *testing.T) {
	server := startHDFS(t)
	r := hdfsRemote(t, server)
	r.check(t)
	r.withAndWithoutFaults(t, "blocks", 0.1, func(t *testing.T, dir storage.Path) { checkHadoopReads(t, server, dir) })

	t.Run("hosts", func(t *testing.T) {
		storetest.Put(t, r.top, storetest.Files{"hosted": "1"})
		hosts, err := r.top.Store.(storage.HostFinder).Hosts(t.Context(), "hosted")
		if ht.Must(t, err); !slices.Equal(hosts, []string{"127.0.0.1"}) && !slices.Equal(hosts, []string{"localhost"}) {
			t.Errorf("got the hosts %q", hosts)
		}
	})
	t.Run("denied", func(t *testing.T) {
		o := hdfs.Options{ConfDir: server.ConfDir, Properties: map[string]string{"fs.permissions.umask-mode": "077"}}
		storetest.Put(t, connectHDFS(t, "hdfs:///private", o), storetest.Files{"file": "1"})
		t.Setenv("HADOOP_USER_NAME", "stranger")
		wantDenied(t, connectHDFS(t, "hdfs:///private", o).Join("file"))
	})
	t.Run("mode", func(t *testing.T) { checkExplicitMode(t, server) })
	t.Run("erasure coding", func(t *testing.T) {
		ht.Must(t, server.Run("dfs", "-mkdir", "/coded"))
		ht.Must(t, server.Run("ec", "-setPolicy", "-path", "/coded", "-policy", "RS-6-3-1024k"))
		ht.Must(t, server.Run("dfs", "-touchz", "/coded/file"))
		_, err := r.top.Join("coded/file").Open(t.Context())
		ht.WantError(t, err, "erasure-coded")
		_, err = r.top.Join("coded/out").CreateDir(t.Context(), false)
		ht.WantError(t, err, "erasure-coded")
		ht.Must(t, server.Run("ec", "-setPolicy", "-path", "/coded", "-replicate"))
		storetest.Put(t, r.top, storetest.Files{"coded/plain": "1"})
	})
	t.Run("damaged replica", func(t *testing.T) { checkDamagedReplica(t, server) })
}

// checkHadoopReads has Hadoop's own client read a file of many blocks, and checks the permissions of a replacement.
func checkHadoopReads(t *testing.T, server *servers.HDFS, dir storage.Path) {
	o := hdfs.Options{ConfDir: server.ConfDir, Properties: map[string]string{"dfs.blocksize": "1m"}}
	files, local := storetest.Files{"many": storetest.Noise(5<<20 + 1), "even": storetest.Noise(2 << 20), "_SUCCESS": ""}, t.TempDir()
	ht.Must(t, server.Run("dfs", "-mkdir", "/"+dir.Name))
	ht.Must(t, server.Run("dfs", "-chmod", "710", "/"+dir.Name))
	sink := storetest.Fill(t, connectHDFS(t, server.Proxy.URL, o).Join(dir.Name), storetest.Files{"many": files["many"], "even": files["even"]}, false)
	ht.Must(t, sink.Commit(t.Context()))
	ht.Must(t, server.Run("dfs", "-get", "/"+dir.Name, local))
	storetest.Want(t, storage.LocalPath(local).Join(dir.Name), files)
	peer, err := client.NewClient(client.ClientOptions{Addresses: []string{strings.TrimPrefix(server.URL, "hdfs://")}, User: "anyone"})
	ht.Must(t, err)
	defer peer.Close()
	if info, err := peer.Stat("/" + dir.Name); err != nil || info.Mode().Perm() != 0o710 {
		t.Errorf("got %v and %v, want the mode of the directory that was replaced", info, err)
	}
}

// checkExplicitMode requires Path.WithMode to override the umask, in both directions.
func checkExplicitMode(t *testing.T, server *servers.HDFS) {
	peer, err := client.NewClient(client.ClientOptions{Addresses: []string{strings.TrimPrefix(server.URL, "hdfs://")}, User: "anyone"})
	ht.Must(t, err)
	defer peer.Close()
	top := connectHDFS(t, server.URL, hdfs.Options{ConfDir: server.ConfDir})
	for fileMode, directoryMode := range map[fs.FileMode]fs.FileMode{0o666: 0o777, 0o604: 0o705} {
		name := fmt.Sprintf("mode-%o", fileMode)
		output, err := top.Join(name).WithMode(fileMode)
		ht.Must(t, err)
		ht.Must(t, storetest.Fill(t, output, storetest.Files{"f/file": "1"}, false).Commit(t.Context()))
		for path, expected := range map[string]fs.FileMode{name: directoryMode, name + "/f": directoryMode, name + "/f/file": fileMode} {
			if info, err := peer.Stat("/" + path); err != nil || info.Mode().Perm() != expected {
				t.Errorf("%s: got %v and %v, expected the mode %o", path, info, err, expected)
			}
		}
	}
}

func checkDamagedReplica(t *testing.T, server *servers.HDFS) {
	const size = 123_457
	top := connectHDFS(t, server.URL, hdfs.Options{ConfDir: server.ConfDir, RetryFor: time.Millisecond})
	storetest.Put(t, top, storetest.Files{"damaged": storetest.Noise(size)})
	ht.Must(t, filepath.WalkDir(filepath.Join(server.ConfDir, "../dfs/data"), func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil && info.Size() == size && !strings.HasSuffix(path, ".meta") {
			content := ht.ReadFile(t, path)
			content[100_000] ^= 1
			return os.WriteFile(path, content, 0o666)
		}
		return nil
	}))
	_, err := storage.ReadFile(t.Context(), top.Store, "damaged", size)
	ht.WantError(t, err, top.Join("damaged").String(), fmt.Sprint("wrong checksum at byte ", 100_000/512*512))
}

func TestHDFSFailover(t *testing.T) {
	// The DataNode reports blocks late, so that closing a file meets "replication in progress".
	server := startHDFS(t, "--ha", "dfs.blockreport.incremental.intervalMsec=500")
	t.Setenv("HADOOP_CONF_DIR", server.ConfDir)
	byName, byDefault := connectHDFS(t, server.URL, hdfs.Options{}), connectHDFS(t, "hdfs:///", hdfs.Options{})
	for round := range 2 {
		content, out := storetest.Noise(9<<20+round), byName.Join("out")
		sink := storetest.Fill(t, out, storetest.Files{"f/a": content}, true)
		ht.Must(t, server.Run("failover"))
		ht.Must(t, sink.Commit(t.Context()))
		storetest.Want(t, byDefault, storetest.Files{"out/f/a": content, "out/_SUCCESS": ""})
	}
}
