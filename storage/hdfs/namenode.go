package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"syscall"

	client "github.com/colinmarc/hdfs/v2"

	"github.com/gohfile/go-hfile/storage/internal/remote"
)

// maxSessions leaves room for other calls while uploads hold theirs.
const maxSessions = 16 + remote.MaxUploads

// A nameNode lends sessions, so that calls run concurrently. It makes them as they are needed.
type nameNode struct {
	options client.ClientOptions
	dialer  remote.Dialer
	retrier remote.Retrier
	slots   chan struct{}

	mu     sync.Mutex
	idle   []*session
	closed bool
}

func (n *nameNode) take() *session {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.idle) == 0 {
		return newSession(n.dialer)
	}
	s := n.idle[len(n.idle)-1]
	n.idle = n.idle[:len(n.idle)-1]
	return s
}

func (n *nameNode) keep(s *session) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.closed {
		n.idle = append(n.idle, s)
	}
	return !n.closed
}

func (n *nameNode) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, s := range n.idle {
		s.close()
	}
	n.idle, n.closed = nil, true
}

// try makes one attempt. A session that fails is dropped, since it would shun its NameNode for seconds.
func (n *nameNode) try(ctx context.Context, use func(*session) error) (err error) {
	select {
	case n.slots <- struct{}{}:
		defer func() { <-n.slots }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	s, sound := n.take(), false
	stop := context.AfterFunc(ctx, s.cut)
	if s.Client == nil {
		err = s.connect(n.options)
	}
	if err == nil {
		sound, err = classify(use(s))
	}
	if !stop() || !sound || !n.keep(s) {
		s.close()
	}
	return err
}

func (n *nameNode) do(ctx context.Context, use func(*session) error) error {
	return n.retrier.Do(ctx, func() error { return n.try(ctx, use) })
}

// A fatal error is a verdict on what a call found, which another attempt would reach again.
type fatal struct{ error }

// An exception is an error that the NameNode answered with.
type exception struct{ class, message string }

func (e exception) Error() string {
	return fmt.Sprintf("the NameNode answered %s: %.400q", e.class, e.message)
}

func (e exception) Is(target error) bool {
	return target == map[string]error{
		"FileNotFoundException": fs.ErrNotExist, "AccessControlException": fs.ErrPermission, "FileAlreadyExistsException": fs.ErrExist,
	}[e.class]
}

var (
	errDirectory      = errors.New("it is a directory")
	passingExceptions = []string{
		"RetriableException", "StandbyException", "ObserverRetryOnActiveException", "SafeModeException",
		"NotReplicatedYetException", "RecoveryInProgressException", "AlreadyBeingCreatedException",
	}
)

// classify marks the errors that may pass, and reports whether the session can be used again.
func classify(err error) (sound bool, _ error) {
	if f, ok := errors.AsType[fatal](err); ok || err == nil {
		return !errors.Is(f.error, errWebPort), f.error
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	if answer := client.Error(nil); errors.As(err, &answer) {
		message, _, _ := strings.Cut(answer.Message(), "\n")
		e := exception{answer.Exception()[strings.LastIndexByte(answer.Exception(), '.')+1:], message}
		switch {
		case slices.Contains(passingExceptions, e.class):
			return false, remote.Transient(e)
		case strings.HasPrefix(message, "Path is not a file"): // which comes as a FileNotFoundException
			return true, errDirectory
		}
		return !strings.HasPrefix(answer.Desc(), "FATAL"), e
	}
	if slices.Contains([]error{fs.ErrNotExist, fs.ErrPermission, fs.ErrExist, fs.ErrInvalid, syscall.ENOTEMPTY}, err) {
		return true, err
	}
	if err.Error() == "unexpected sequence number" { // all that the library makes of a refused handshake
		return false, errors.New("the NameNode refused the connection; if it needs Kerberos, set HADOOP_CONF_DIR to the cluster's configuration")
	}
	return false, remote.Transient(err)
}
