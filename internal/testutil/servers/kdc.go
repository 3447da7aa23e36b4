package servers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

// Realm is that of every KDC.
const Realm = "HFILE.TEST"

const kerberosConfig = `[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_lookup_realm = false
  rdns = false
  udp_preference_limit = 1
[realms]
  %[1]s = {
    kdc = 127.0.0.1:%[2]d
    kdc_listen = 127.0.0.1:%[2]d
    kdc_tcp_listen = 127.0.0.1:%[2]d
    database_name = %[3]s/principals
    key_stash_file = %[3]s/stash
  }
`

// A KDC is MIT Kerberos, from Debian's krb5-kdc, krb5-admin-server and krb5-user.
type KDC struct {
	Config string // for KRB5_CONFIG
	Keytab string // of all principals

	process *process
}

// StartKDC makes a realm with at least one principal, in an existing directory.
func StartKDC(ctx context.Context, dir string, principals ...string) (*KDC, error) {
	ports, err := freePorts(1)
	if err != nil {
		return nil, err
	}
	k := &KDC{Config: filepath.Join(dir, "krb5.conf"), Keytab: filepath.Join(dir, "keytab")}
	if err := os.WriteFile(k.Config, fmt.Appendf(nil, kerberosConfig, Realm, ports[0], dir), 0o600); err != nil {
		return nil, err
	}
	steps := [][]string{{"kdb5_util", "create", "-s", "-P", "test"}}
	for _, name := range principals {
		steps = append(steps, []string{"kadmin.local", "addprinc", "-randkey", name}, []string{"kadmin.local", "ktadd", "-k", k.Keytab, name})
	}
	for _, step := range steps {
		if _, err := oracle.Output(k.command(ctx, step...)); err != nil {
			return nil, err
		}
	}
	if k.process, err = start(k.command(ctx, "krb5kdc", "-n"), dir); err != nil {
		return nil, err
	}
	if err := k.process.await(ctx, func() error { return k.Login(ctx, principals[0], filepath.Join(dir, "probe")) }); err != nil {
		k.Stop()
		return nil, err
	}
	return k, nil
}

func (k *KDC) command(ctx context.Context, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.Config, "KRB5_KDC_PROFILE="+k.Config)
	return cmd
}

// Login puts a ticket in a cache file.
func (k *KDC) Login(ctx context.Context, principal, cache string) error {
	_, err := oracle.Output(k.command(ctx, "kinit", "-k", "-t", k.Keytab, "-c", "FILE:"+cache, principal))
	return err
}

// Stop ends the server.
func (k *KDC) Stop() { k.process.stop() }
