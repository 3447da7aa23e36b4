package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"
	"time"

	client "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

// Options override the environment.
type Options struct {
	ConfDir    string            // holds core-site.xml and hdfs-site.xml; by default HADOOP_CONF_DIR, or under HADOOP_HOME
	Properties map[string]string // override those of the files
	User       string            // without Kerberos; by default HADOOP_USER_NAME, or the system's user

	Timeout  time.Duration // after which a silent connection is given up; 30 seconds by default
	RetryFor time.Duration // how long a failing request is repeated; a minute by default
	TempDir  string        // where each file being written keeps its next block
}

type config hadoopconf.HadoopConf

func loadConfig(o Options) (config, error) {
	load := hadoopconf.LoadFromEnvironment
	if o.ConfDir != "" {
		load = func() (hadoopconf.HadoopConf, error) { return hadoopconf.Load(o.ConfDir) }
	}
	raw, err := load()
	if err != nil {
		return nil, fmt.Errorf("reading Hadoop's configuration: %w", err)
	}
	if raw == nil && o.ConfDir != "" {
		return nil, fmt.Errorf("%s has no core-site.xml or hdfs-site.xml", o.ConfDir)
	}
	c := config{}
	for name, value := range raw {
		c[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	maps.Copy(c, o.Properties)
	expanded := config{}
	for name, value := range c {
		expanded[name] = c.expand(value)
	}
	return expanded, nil
}

var variable = regexp.MustCompile(`\$\{[^${} ]+\}`)

// expand replaces ${property} and ${env.VARIABLE}, and leaves those that are not set.
func (c config) expand(value string) string {
	const maxDepth, maxLength = 20, 1 << 12
	for depth := 0; depth < maxDepth && len(value) < maxLength; depth++ {
		value = variable.ReplaceAllStringFunc(value, func(use string) string {
			name := use[2 : len(use)-1]
			if name, ok := strings.CutPrefix(name, "env."); ok {
				name, fallback, _ := strings.Cut(name, ":-")
				return cmp.Or(os.Getenv(name), fallback, use)
			}
			return cmp.Or(c[name], use)
		})
	}
	return value
}

// nameNodes returns the addresses for the host of a URL: a name service, a NameNode, or nothing for fs.defaultFS.
func (c config) nameNodes(host string) ([]string, error) {
	if host == "" {
		u, err := url.Parse(cmp.Or(c["fs.defaultFS"], c["fs.default.name"]))
		if err != nil || u.Scheme != "hdfs" || u.Host == "" {
			return nil, errors.New("the URL names no NameNode, and fs.defaultFS is not an hdfs:// URL; set HADOOP_CONF_DIR, or use hdfs://HOST:PORT")
		}
		host = u.Host
	}
	service := strings.TrimSuffix(host, ":8020") // as some tools add to a name service
	addresses := hadoopconf.HadoopConf(c).NamenodesForNameservice(service)
	if addresses == nil {
		if c["dfs.ha.namenodes."+service] != "" {
			return nil, fmt.Errorf("the name service %s is not in dfs.nameservices, or has no dfs.namenode.rpc-address", service)
		}
		addresses = []string{host}
	}
	for i, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			addresses[i] += ":8020"
		}
	}
	return addresses, nil
}

func (c config) clientOptions(host, userName string) (o client.ClientOptions, err error) {
	o = client.ClientOptionsFromConf(hadoopconf.HadoopConf(c))
	if o.Addresses, err = c.nameNodes(host); err != nil {
		return o, err
	}
	if o.User = cmp.Or(userName, os.Getenv("HADOOP_USER_NAME")); o.User == "" && o.KerberosClient == nil {
		current, err := user.Current()
		if err != nil {
			return o, fmt.Errorf("set HADOOP_USER_NAME, since the system's user is not known: %w", err)
		}
		o.User = current.Username
	}
	return o, nil
}

// fileSettings are what the client, not the cluster, chooses for new files.
type fileSettings struct {
	replication       int
	blockSize         int64
	fileMode, dirMode fs.FileMode
}

func (c config) fileSettings(defaults client.ServerDefaults) (fileSettings, error) {
	replication, err := strconv.ParseUint(cmp.Or(c["dfs.replication"], strconv.Itoa(defaults.Replication)), 10, 15)
	if err != nil {
		return fileSettings{}, fmt.Errorf("dfs.replication: %w", err)
	}
	umask, err := strconv.ParseUint(cmp.Or(c["fs.permissions.umask-mode"], "022"), 8, 9)
	if err != nil {
		return fileSettings{}, fmt.Errorf("fs.permissions.umask-mode must be octal: %w", err)
	}
	size := strings.ToLower(cmp.Or(c["dfs.blocksize"], strconv.FormatInt(defaults.BlockSize, 10)))
	shift := 10 * (1 + strings.IndexByte("kmg", size[len(size)-1]))
	blockSize, err := strconv.ParseUint(strings.TrimRight(size, "kmg"), 10, 63-shift)
	if err != nil || blockSize == 0 {
		return fileSettings{}, fmt.Errorf("dfs.blocksize: %q is not a size", size)
	}
	return fileSettings{int(replication), int64(blockSize) << shift, 0o666 &^ fs.FileMode(umask), 0o777 &^ fs.FileMode(umask)}, nil
}
