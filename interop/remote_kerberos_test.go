//go:build interop

package interop

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/servers"
	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/hdfs"
)

func TestHDFSWithKerberos(t *testing.T) {
	kdc, err := servers.StartKDC(context.WithoutCancel(t.Context()), t.TempDir(), "hdfs/127.0.0.1", "hdfs/localhost", "alice")
	ht.Must(t, err)
	t.Cleanup(kdc.Stop)
	t.Setenv("KRB5_CONFIG", kdc.Config)
	t.Setenv("ORACLE_JAVA_OPTS", "-Djava.security.krb5.conf="+kdc.Config)

	// With authentication alone the library reads the DataNode's plain stream; with privacy it decrypts.
	for _, protection := range []string{"authentication", "privacy"} {
		t.Run(protection, func(t *testing.T) {
			principal := "hdfs/127.0.0.1@" + servers.Realm
			server := startHDFS(t, "hadoop.security.authentication=kerberos", "dfs.block.access.token.enable=true",
				"hadoop.rpc.protection="+protection, "dfs.data.transfer.protection="+protection, "ignore.secure.ports.for.testing=true",
				"dfs.encrypt.data.transfer.cipher.suites=AES/CTR/NoPadding",
				"dfs.namenode.kerberos.principal="+principal, "dfs.namenode.keytab.file="+kdc.Keytab,
				"dfs.datanode.kerberos.principal="+principal, "dfs.datanode.keytab.file="+kdc.Keytab)
			ht.Must(t, server.Run("dfs", "-mkdir", "/alice", "/private"))
			ht.Must(t, server.Run("dfs", "-chown", "alice", "/alice"))
			ht.Must(t, server.Run("dfs", "-touchz", "/private/file"))
			ht.Must(t, server.Run("dfs", "-chmod", "700", "/private"))
			checkKerberos(t, kdc, server)
		})
	}
}

func checkKerberos(t *testing.T, kdc *servers.KDC, server *servers.HDFS) {
	cache, o := filepath.Join(t.TempDir(), "tickets"), hdfs.Options{ConfDir: server.ConfDir}
	t.Setenv("KRB5CCNAME", "FILE:"+cache)
	for _, prepare := range []func(){func() {}, func() { ht.Must(t, os.WriteFile(cache, []byte{5, 4, 0}, 0o600)) }} {
		prepare()
		_, err := hdfs.New(t.Context(), server.URL, o)
		ht.WantError(t, err, "kinit", cache)
	}
	ht.Must(t, os.Remove(cache))
	ht.Must(t, kdc.Login(t.Context(), "alice", cache))
	_, err := hdfs.New(t.Context(), server.URL, hdfs.Options{ConfDir: server.ConfDir, Properties: map[string]string{"hadoop.security.authentication": "simple"}})
	ht.WantError(t, err, "if it needs Kerberos")

	top := connectHDFS(t, server.URL, o)
	t.Run("contract", func(t *testing.T) { storetest.Check(t, top.Join("alice")) })
	wantDenied(t, top.Join("private/file"))
	checkChanged(t, top.Join("alice/changed"))
	storetest.WantIs(t, readAfter(t, top.Join("alice/gone"), func(p storage.Path) { ht.Must(t, p.RemoveAll(t.Context())) }), fs.ErrNotExist)
}
