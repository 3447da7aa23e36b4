package servers

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

// HDFS is a NameNode and a DataNode in one JVM.
type HDFS struct {
	URL     string // without the proxy
	ConfDir string // for HADOOP_CONF_DIR
	Proxy   *Proxy // nil with --ha

	process   *process
	stopProxy context.CancelFunc

	mu       sync.Mutex
	commands io.Writer
	answers  *bufio.Scanner
}

// StartHDFS keeps its data in an existing directory. The options are those of interop/src/Hdfs.java.
func StartHDFS(ctx context.Context, dir string, options ...string) (_ *HDFS, err error) {
	ports, err := freePorts(1)
	if err != nil {
		return nil, err
	}
	h := &HDFS{ConfDir: filepath.Join(dir, "conf")}
	cmd := oracle.Command(ctx, "Hdfs", append([]string{dir, fmt.Sprint("dfs.datanode.address=127.0.0.1:", ports[0])}, options...)...)
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	if h.commands, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if h.process, err = start(cmd, dir); err != nil {
		return nil, err
	}
	ctx, h.stopProxy = context.WithCancel(ctx)
	if h.answers = bufio.NewScanner(answers); !h.answers.Scan() {
		err = h.process.explain(errors.New("HDFS did not start"))
	} else {
		h.URL = h.answers.Text()
		err = h.startProxy(ctx, ports[0])
	}
	if err != nil {
		h.Stop()
		return nil, err
	}
	return h, nil
}

func (h *HDFS) startProxy(ctx context.Context, dataPort int) error {
	u, err := url.Parse(h.URL)
	if err != nil || u.Port() == "" {
		return err
	}
	namePort, _ := strconv.Atoi(u.Port()) // Parse has checked it
	names, err := listen()
	if err != nil {
		return err
	}
	data, err := listen()
	if err != nil {
		return errors.Join(err, names.Close())
	}
	h.Proxy = &Proxy{URL: "hdfs://" + names.Addr().String()}
	p := &hdfsProxy{h.Proxy, portField(dataPort), portField(portOf(data))}
	go relay(ctx, names, namePort, p.toNameNode, p.fromNameNode)
	go relay(ctx, data, dataPort, p.toDataNode, p.fromDataNode)
	if len(p.realPort) != len(p.ownPort) {
		return errors.New("the proxy needs a system whose free ports are all above 16383")
	}
	return nil
}

// Run runs one of Hadoop's own tools: "dfs ARG...", "ec ARG..." or "failover".
func (h *HDFS) Run(words ...string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, err := fmt.Fprintln(h.commands, strings.Join(words, "\t")); err != nil || !h.answers.Scan() || h.answers.Text() != "0" {
		return h.process.explain(fmt.Errorf("%q failed", words))
	}
	return nil
}

// Upload copies a local file or folder to a new name, such as "data/root", with Hadoop's client.
func (h *HDFS) Upload(_ context.Context, local, name string) error {
	return h.Run("upload", local, "/"+name)
}

// Stop ends the server and its proxy.
func (h *HDFS) Stop() {
	h.stopProxy()
	h.process.stop()
}
