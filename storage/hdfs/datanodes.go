package hdfs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gohfile/go-hfile/storage/hdfs/internal/pb"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

// idleLimit is under the four seconds for which a DataNode keeps a connection.
const idleLimit = 3 * time.Second

// dataNodes reads from a block's replicas, over connections that it keeps.
type dataNodes struct {
	dialer      remote.Dialer
	useHostname bool

	mu       sync.Mutex
	idle     map[string][]*transfer // by address; nil once closed
	failedAt map[string]time.Time
}

func newDataNodes(dialer remote.Dialer, useHostname bool) *dataNodes {
	return &dataNodes{dialer: dialer, useHostname: useHostname, idle: map[string][]*transfer{}, failedAt: map[string]time.Time{}}
}

// addresses keeps the NameNode's order, which is nearest first, but puts last those that have failed.
func (d *dataNodes) addresses(b *pb.LocatedBlock) (addresses []string) {
	for _, replica := range b.Replicas {
		host := replica.GetNode().GetIp()
		if d.useHostname {
			host = replica.GetNode().GetHost()
		}
		addresses = append(addresses, net.JoinHostPort(host, strconv.Itoa(int(replica.GetNode().GetPort()))))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	slices.SortStableFunc(addresses, func(a, b string) int { return d.failedAt[a].Compare(d.failedAt[b]) })
	return addresses
}

// read fills p from an offset in a block. Each replica goes on from where the one before failed.
func (d *dataNodes) read(ctx context.Context, b *pb.LocatedBlock, p []byte, offset int64) (done int, err error) {
	err = errors.New("no DataNode has it")
	for _, address := range d.addresses(b) {
		n, failure := d.readFrom(ctx, address, b, p[done:], offset+int64(done))
		if done += n; done == len(p) || ctx.Err() != nil {
			return done, failure
		}
		err = fmt.Errorf("the DataNode %s: %w", address, failure)
		d.mu.Lock()
		d.failedAt[address] = time.Now()
		d.mu.Unlock()
	}
	return done, fmt.Errorf("block blk_%d: %w", b.GetBlock().GetId(), err)
}

func (d *dataNodes) readFrom(ctx context.Context, address string, b *pb.LocatedBlock, p []byte, offset int64) (int, error) {
	use := func(t *transfer) (int, error) {
		stop := context.AfterFunc(ctx, t.close)
		n, err := t.read(b, p, offset)
		if !stop() || err != nil || !d.keep(address, t) {
			t.close()
		}
		return n, err
	}
	if t := d.take(address); t != nil {
		// A failure at the very start may mean only that the DataNode had dropped the connection.
		if n, err := use(t); n > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	conn, err := d.dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return 0, err
	}
	return use(newTransfer(conn))
}

func (d *dataNodes) take(address string) *transfer {
	d.mu.Lock()
	defer d.mu.Unlock()
	idle := d.idle[address]
	if len(idle) == 0 {
		return nil
	}
	t := idle[len(idle)-1]
	d.idle[address] = idle[:len(idle)-1]
	t.expiry.Stop()
	return t
}

func (d *dataNodes) keep(address string, t *transfer) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.idle == nil {
		return false
	}
	d.idle[address] = append(d.idle[address], t)
	t.expiry = time.AfterFunc(idleLimit, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if i := slices.Index(d.idle[address], t); i >= 0 {
			d.idle[address] = slices.Delete(d.idle[address], i, i+1)
			t.close()
		}
	})
	return true
}

func (d *dataNodes) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, idle := range d.idle {
		for _, t := range idle {
			t.close()
		}
	}
	d.idle = nil
}
