package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/gohfile/go-hfile/storage"
)

// A Stage holds output where readers do not see it. Start and Adopt are called concurrently.
type Stage interface {
	// Start does no I/O.
	Start(name string) Upload
	Adopt(ctx context.Context, from, name string) error
	// Publish makes all files visible, or none.
	Publish(ctx context.Context) error
	// Discard removes whatever was not published.
	Discard(ctx context.Context) error
}

// A Sink is a storage.Sink on a Stage. Its first failure ends all its uploads.
type Sink struct {
	destination storage.Path
	spool       *Spool
	stage       Stage
	ctx         context.Context
	cancel      context.CancelCauseFunc
	open        atomic.Int64
	names       sync.Map

	mu     sync.Mutex
	sealed bool // no task may begin
	tasks  sync.WaitGroup

	ending sync.Mutex // held throughout Commit and Abort
	ended  bool
}

// NewSink returns a Sink that publishes stage at destination.
func NewSink(destination storage.Path, spool *Spool, stage Stage) *Sink {
	s := &Sink{destination: destination, spool: spool, stage: stage}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	return s
}

// Destination returns the path that Commit creates or replaces.
func (s *Sink) Destination() storage.Path { return s.destination }

func (s *Sink) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing %v: %w", s.destination, err)
}

func (s *Sink) failure() error { return s.describe(context.Cause(s.ctx)) }

func (s *Sink) fail(err error) error {
	s.cancel(err)
	return s.failure()
}

// begin adds a task, or fails the sink if it is too late for that.
func (s *Sink) begin() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sealed {
		s.cancel(fs.ErrClosed)
	} else {
		s.tasks.Add(1)
	}
	return !s.sealed
}

func (s *Sink) finishTasks() {
	s.mu.Lock()
	s.sealed = true
	s.mu.Unlock()
	s.tasks.Wait()
}

func (s *Sink) claim(ctx context.Context, name string) error {
	if !fs.ValidPath(name) || name == "." {
		return s.describe(fmt.Errorf("%q is not a valid name for a file", name))
	}
	if err := errors.Join(s.failure(), s.describe(context.Cause(ctx))); err != nil {
		return err
	}
	if _, taken := s.names.LoadOrStore(name, true); taken {
		return s.describe(fmt.Errorf("%s: %w", name, fs.ErrExist))
	}
	return nil
}

// Create starts a file.
func (s *Sink) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	if err := s.claim(ctx, name); err != nil {
		return nil, err
	}
	s.open.Add(1)
	return newPartWriter(ctx, s, s.stage.Start(name)), nil
}

// Adopt takes in a finished file of the same store.
func (s *Sink) Adopt(ctx context.Context, from, name string) error {
	if err := CheckName("move", from); err != nil {
		return err
	}
	if err := s.claim(ctx, name); err != nil {
		return err
	}
	if !s.begin() {
		return s.failure()
	}
	defer s.tasks.Done()
	defer s.follow(ctx)()
	if err := s.stage.Adopt(s.ctx, from, name); err != nil {
		return s.fail(err)
	}
	return nil
}

// follow makes the sink fail if ctx ends before stop is called.
func (s *Sink) follow(ctx context.Context) (stop func() bool) {
	if ctx.Err() != nil {
		s.cancel(context.Cause(ctx))
	}
	return context.AfterFunc(ctx, func() { s.cancel(context.Cause(ctx)) })
}

// Commit waits for all parts, and publishes the files.
func (s *Sink) Commit(ctx context.Context) error {
	defer s.Abort()
	s.ending.Lock()
	defer s.ending.Unlock()
	defer s.follow(ctx)()
	if n := s.open.Load(); n > 0 {
		s.cancel(fmt.Errorf("%d files have not been closed", n))
	}
	if s.finishTasks(); s.ctx.Err() != nil {
		return s.failure()
	}
	defer s.cancel(fs.ErrClosed)
	return s.describe(s.stage.Publish(s.ctx))
}

// Abort removes what has not been published.
func (s *Sink) Abort() error {
	s.cancel(fs.ErrClosed)
	s.ending.Lock()
	defer s.ending.Unlock()
	if s.ended {
		return nil
	}
	s.ended = true
	s.finishTasks()
	return s.describe(s.stage.Discard(context.Background()))
}
