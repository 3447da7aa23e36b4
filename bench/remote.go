package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gohfile/go-hfile/internal/testutil/servers"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/hdfs"
	"github.com/gohfile/go-hfile/storage/s3"
	"github.com/gohfile/go-hfile/table"
)

const addedLatency = 30 * time.Millisecond

type remoteStore interface {
	storage.Store
	io.Closer
}

// A remoteRoot is the events snapshot on a server, behind a proxy.
type remoteRoot struct {
	name  string
	store remoteStore
	proxy *servers.Proxy
	env   []string // for the command
}

// remote scans the events snapshot on HDFS and on S3. The servers share the cores with the scan.
func (b *bench) remote() error {
	dir, _, err := b.peerTable(&benchTables[0])
	if err != nil {
		return err
	}
	var rows [][]string
	for _, on := range []func(root, serverDir string) ([][]string, error){b.onHDFS, b.onS3} {
		serverDir, err := os.MkdirTemp("", "server") // a longer path may not do for a socket
		if err != nil {
			return err
		}
		more, err := on(dir, serverDir)
		if err := errors.Join(err, os.RemoveAll(serverDir)); err != nil {
			return err
		}
		rows = append(rows, more...)
	}
	printHeader(fmt.Sprintf("The events snapshot, with %d ms added to each request", addedLatency.Milliseconds()),
		"Case", "Without, ms", "With, ms", "Speed kept", "Target", "Requests", "MB")
	for _, row := range rows {
		printRow(row...)
	}
	return nil
}

func (b *bench) onHDFS(dir, serverDir string) ([][]string, error) {
	server, err := servers.StartHDFS(b.ctx, serverDir)
	if err != nil {
		return nil, err
	}
	defer server.Stop()
	if err := server.Upload(b.ctx, dir+"/root", "root"); err != nil {
		return nil, err
	}
	direct, err := hdfs.New(b.ctx, server.URL, hdfs.Options{ConfDir: server.ConfDir})
	if err != nil {
		return nil, err
	}
	defer direct.Close()
	// Both sides meet a warm DataNode.
	if _, err := b.fastest("", 0, func() (int64, error) { return b.scanStore(direct, scan.Scan{}, unordered) }); err != nil {
		return nil, err
	}
	hbase, err := b.peer("hdfs", "BenchSnapshot", server.URL+"/root", server.URL+"/restore")
	if err != nil {
		return nil, err
	}
	ours, err := b.fastest("hdfs", 0, func() (int64, error) { return b.scanStore(direct, scan.Scan{}, unordered) })
	if err != nil {
		return nil, err
	}
	c := comparison{title: "Scan the events snapshot on HDFS"}
	c.add("against the snapshot scanner", hbase["snapshot"], ours, 2)
	if err := b.report(&c); err != nil {
		return nil, err
	}
	store, err := hdfs.New(b.ctx, server.Proxy.URL, hdfs.Options{ConfDir: server.ConfDir})
	if err != nil {
		return nil, err
	}
	return b.withLatency(remoteRoot{"HDFS", store, server.Proxy, []string{"HADOOP_CONF_DIR=" + server.ConfDir}})
}

func (b *bench) onS3(dir, serverDir string) ([][]string, error) {
	server, err := servers.StartS3(b.ctx, serverDir)
	if err != nil {
		return nil, err
	}
	defer server.Stop()
	if err := server.Upload(b.ctx, dir+"/root", "root"); err != nil {
		return nil, err
	}
	store, err := s3.New(b.ctx, server.URL, s3.Options{
		Endpoint: server.ProxyEndpoint, Region: "us-east-1", AccessKeyID: servers.AccessKeyID, SecretAccessKey: servers.SecretAccessKey,
	})
	if err != nil {
		return nil, err
	}
	return b.withLatency(remoteRoot{"S3", store, server.Proxy, server.Env(server.ProxyEndpoint)})
}

func (b *bench) scanStore(store storage.Store, s scan.Scan, run func(*table.Scanner) (int64, error)) (int64, error) {
	return b.withScanner(table.NewRoot(storage.Path{Store: store, Name: "root"}.Source(), table.Options{}), "bench", s, run)
}

func (b *bench) withLatency(r remoteRoot) (rows [][]string, _ error) {
	defer r.store.Close()
	command := func(args ...string) func() (int64, error) {
		return func() (int64, error) {
			cmd := b.hfile(append(args, r.proxy.URL+"/root", "--snapshot", "bench")...)
			cmd.Env = append(os.Environ(), r.env...)
			return 1, runQuietly(cmd)
		}
	}
	for _, c := range []struct {
		name  string
		least float64
		work  func() (int64, error)
	}{
		{"scan", 0.5, func() (int64, error) { return b.scanStore(r.store, scan.Scan{}, unordered) }},
		{"rows in order", 0.5, func() (int64, error) { return b.scanStore(r.store, scan.Scan{}, ordered) }},
		{"printed by `scan`", 0.5, command("scan")},
		{"`verify`", 0, command("verify")},
		{"a thousandth of the rows", 0, func() (int64, error) {
			return b.scanStore(r.store, scan.Scan{Start: []byte("500"), Stop: []byte("504")}, ordered)
		}},
	} {
		var times [2]timing
		for i, latency := range []time.Duration{0, addedLatency} {
			var err error
			if times[i], err = b.fastest(r.name+"/"+c.name, 0, func() (int64, error) {
				r.proxy.Set(servers.Faults{Latency: latency})
				return c.work()
			}); err != nil {
				return nil, err
			}
		}
		if kept, counts := times[0].seconds/times[1].seconds, r.proxy.Counts(); times[0] != (timing{}) {
			rows = append(rows, []string{
				r.name + ", " + c.name, figure(1e3 * times[0].seconds), figure(1e3 * times[1].seconds), figure(kept) + "x",
				b.atLeast(kept, c.least), fmt.Sprint(counts.Requests), figure(float64(counts.Bytes) / 1e6),
			})
		}
	}
	return rows, nil
}
