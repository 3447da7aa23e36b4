package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"time"
)

const (
	defaultRetryFor = time.Minute
	minAttempts     = 4
	firstPause      = 20 * time.Millisecond
	longestPause    = 4 * time.Second
)

type transient struct {
	error
	advanced bool
}

func (t transient) Unwrap() error { return t.error }

// Transient marks an error as one that another attempt may not meet.
func Transient(err error) error { return transient{error: err} }

// Advanced notes that the attempt that met err got part of its work done, so that a Retrier counts afresh.
func Advanced(err error) error {
	if t, ok := errors.AsType[transient](err); ok {
		return transient{t.error, true}
	}
	return err
}

// A Retrier repeats operations on one server, with pauses that grow.
type Retrier struct {
	For time.Duration // how long to go on after a failure; 0 is a minute

	reached atomic.Bool
}

// Do calls attempt until it returns anything but a Transient error, or time is up.
func (r *Retrier) Do(ctx context.Context, attempt func() error) error {
	var failingSince time.Time
	for failures, pause := 0, firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		err := attempt()
		if dial, ok := errors.AsType[*net.OpError](err); !ok || dial.Op != "dial" {
			r.reached.Store(true)
		}
		if err != nil && ctx.Err() != nil {
			break
		}
		failure, ok := errors.AsType[transient](err)
		if !ok {
			return err
		}
		if failures == 0 || failure.advanced {
			failures, pause, failingSince = 0, firstPause, time.Now()
		}
		// An address that has never accepted a connection is more likely wrong than restarting.
		if failures++; failures >= minAttempts && (!r.reached.Load() || time.Since(failingSince) >= cmp.Or(r.For, defaultRetryFor)) {
			return fmt.Errorf("%w (tried %d times)", failure.error, failures)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
