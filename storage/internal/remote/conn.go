package remote

import (
	"cmp"
	"context"
	"net"
	"time"
)

// A Dialer makes connections that fail once nothing has moved on them, either way, for Timeout.
type Dialer struct {
	Timeout time.Duration // 0 is 30 seconds
}

// Limit returns the timeout in force.
func (d Dialer) Limit() time.Duration { return cmp.Or(d.Timeout, 30*time.Second) }

// DialContext is like that of net.Dialer.
func (d Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: min(d.Limit(), 10*time.Second)}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &watchedConn{conn, d.Limit()}, nil
}

type watchedConn struct {
	net.Conn
	timeout time.Duration
}

// extend also covers a read that is already waiting for the answer to what is being written.
func (c *watchedConn) extend() {
	_ = c.Conn.SetDeadline(time.Now().Add(c.timeout)) // fails only once closed, as the read or write then will
}

func (c *watchedConn) Read(p []byte) (int, error) {
	c.extend()
	return c.Conn.Read(p)
}

func (c *watchedConn) Write(p []byte) (int, error) {
	c.extend()
	return c.Conn.Write(p)
}

// SetDeadline does nothing, so that a client library cannot lift the timeout.
func (c *watchedConn) SetDeadline(time.Time) error { return nil }
