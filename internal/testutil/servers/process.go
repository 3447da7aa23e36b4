// Package servers runs HDFS and an S3 service on loopback for tests and benchmarks, each with a Proxy
// that adds latency and faults.
package servers

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A process is a server whose messages go to a file.
type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

func start(cmd *exec.Cmd, dir string) (*process, error) {
	log, err := os.Create(filepath.Join(dir, filepath.Base(cmd.Path)+".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if cmd.Stderr = log; cmd.Stdout == nil {
		cmd.Stdout = log
	}
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd, log.Name(), make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // it ends by being killed
	}()
	return p, nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// explain adds the end of the log to an error.
func (p *process) explain(err error) error {
	text, _ := os.ReadFile(p.log)
	return fmt.Errorf("%s: %w\n%s", filepath.Base(p.cmd.Path), err, text[max(0, len(text)-4000):])
}

// await calls ready until it succeeds.
func (p *process) await(ctx context.Context, ready func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for err := ready(); err != nil; err = ready() {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-ctx.Done():
		case <-p.exited:
		}
		return p.explain(err)
	}
	return nil
}

func listen() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

func portOf(l net.Listener) int { return l.Addr().(*net.TCPAddr).Port }

func freePorts(count int) (ports []int, _ error) {
	for range count {
		l, err := listen()
		if err != nil {
			return nil, err
		}
		defer l.Close()
		ports = append(ports, portOf(l))
	}
	return ports, nil
}
