package hdfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"reflect"
	"sync/atomic"

	client "github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"

	"github.com/gohfile/go-hfile/storage/internal/remote"
)

// A session is one client of the library, which makes one call at a time and knows no contexts.
type session struct {
	*client.Client
	caller
	dialer  remote.Dialer
	alive   context.Context // whose end cuts all the session's connections
	cut     context.CancelFunc
	trouble atomic.Pointer[error] // the last failure of any connection
	readers map[*file]*client.FileReader
}

// A caller makes any call to the NameNode.
type caller interface {
	Execute(method string, request, response proto.Message) error
}

// callerOf borrows the library's authenticated connection. Its API has no way to learn where blocks
// are, to list in one call, or to rename without overwriting.
func callerOf(c *client.Client) (caller, error) {
	if field := reflect.ValueOf(c).Elem().FieldByName("namenode"); field.Kind() == reflect.Pointer {
		if found, ok := reflect.NewAt(field.Type().Elem(), field.UnsafePointer()).Interface().(caller); ok {
			return found, nil
		}
	}
	return nil, errors.New("the program was built with a version of github.com/colinmarc/hdfs that it cannot use")
}

func newSession(dialer remote.Dialer) *session {
	s := &session{dialer: dialer, readers: map[*file]*client.FileReader{}}
	s.alive, s.cut = context.WithCancel(context.Background())
	return s
}

func (s *session) connect(o client.ClientOptions) (err error) {
	if o.KerberosClient != nil {
		if o.KerberosClient, err = kerberosClient(); err != nil {
			return err
		}
	}
	o.NamenodeDialFunc, o.DatanodeDialFunc = s.dial, s.dial
	if s.Client, err = client.NewClient(o); err != nil {
		if trouble := s.trouble.Load(); trouble != nil { // of which the library keeps only the text
			return remote.Transient(fmt.Errorf("connecting to the NameNode: %w", *trouble))
		}
		return fmt.Errorf("connecting to the NameNode: %w", err)
	}
	s.caller, err = callerOf(s.Client)
	return err
}

func (s *session) close() {
	s.cut()
	if s.Client != nil {
		_ = s.Close() // its connection has been cut
	}
}

func (s *session) note(err error) error {
	if err != nil {
		s.trouble.Store(new(err))
	}
	return err
}

func (s *session) dial(_ context.Context, network, address string) (net.Conn, error) {
	conn, err := s.dialer.DialContext(s.alive, network, address)
	if err != nil {
		return nil, s.note(err)
	}
	return &sessionConn{Conn: conn, session: s, forget: context.AfterFunc(s.alive, func() { _ = conn.Close() })}, nil
}

var errWebPort = errors.New("that is the port of a web server; a NameNode's port for clients is usually 8020 or 9000")

type sessionConn struct {
	net.Conn
	session  *session
	forget   func() bool
	answered bool
}

func (c *sessionConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.answered && bytes.HasPrefix(p[:n], []byte("HTTP")) { // which the library would take for a length
		return 0, fatal{errWebPort}
	}
	c.answered = true
	return n, c.session.note(err)
}

func (c *sessionConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.session.note(err)
}

func (c *sessionConn) Close() error {
	c.forget()
	return c.Conn.Close()
}
