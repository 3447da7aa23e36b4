package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"time"
)

// ErrLocked means that another job is writing to the same directory.
var ErrLocked = errors.New("another job is writing to this directory")

// A Lock is the exclusive use of an output directory. The lock of a killed process does not last.
type Lock interface {
	// Check returns an error if the lock has been lost. Call it before each step that publishes output.
	Check(ctx context.Context) error
	// Release ends the lock. It must be called once.
	Release() error
}

// LeaseDir is the subdirectory in which AcquireLease keeps the lease of a directory.
const LeaseDir = "_lock"

// DefaultLeaseTimeout is the time after which a lease that is not renewed has expired.
const DefaultLeaseTimeout = 15 * time.Second

// renewalsPerTimeout lets a lease survive several slow or failed renewals.
const renewalsPerTimeout = 10

// A lease is a file in LeaseDir whose content its holder keeps changing. Expiry is judged by watching
// the content, so the clocks of different machines need not agree.
type lease struct {
	dir, file    Path
	stopRenewing context.CancelFunc
	stopped      chan struct{}
}

// AcquireLease implements Store.Lock for stores without file locks. It needs listings that show all committed
// files. If dir has the lease of a killed job, it waits for timeout and then takes the lease over.
func AcquireLease(ctx context.Context, dir Path, timeout time.Duration) (Lock, error) {
	l := &lease{dir: dir, file: dir.Join(LeaseDir, rand.Text()), stopped: make(chan struct{})}
	if err := l.waitForExpiry(ctx, timeout); err != nil {
		return nil, err
	}
	if err := l.write(ctx); err != nil {
		return nil, err
	}
	// Of two jobs that write their leases at the same time, at least one sees the other here.
	others, err := l.readOtherLeases(ctx)
	if err == nil && len(others) > 0 {
		err = fmt.Errorf("%v: %w", dir, ErrLocked)
	}
	if err != nil {
		return nil, errors.Join(err, l.file.RemoveAll(context.WithoutCancel(ctx)))
	}
	ctx, l.stopRenewing = context.WithCancel(ctx)
	go l.renew(ctx, timeout/renewalsPerTimeout)
	return l, nil
}

// readOtherLeases maps the names of the other jobs' leases to their content.
func (l *lease) readOtherLeases(ctx context.Context) (map[string]string, error) {
	const maxLeaseSize = 64
	leaseDir := l.dir.Join(LeaseDir)
	entries, err := leaseDir.List(ctx)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	leases := map[string]string{}
	for _, e := range entries {
		if e.IsDir || IsPending(e.Name) || leaseDir.Join(e.Name).Name == l.file.Name {
			continue
		}
		content, err := ReadFile(ctx, leaseDir.Source(), e.Name, maxLeaseSize)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil { // as when the holder replaces the file during the read
			return nil, fmt.Errorf("%v: %w, or its lease cannot be read: %w", l.dir, ErrLocked, err)
		}
		leases[e.Name] = string(content)
	}
	return leases, nil
}

// waitForExpiry returns once no other lease exists, or ErrLocked as soon as one is renewed.
func (l *lease) waitForExpiry(ctx context.Context, timeout time.Duration) error {
	initial, err := l.readOtherLeases(ctx)
	if err != nil || len(initial) == 0 {
		return err
	}
	for range renewalsPerTimeout {
		if err := sleep(ctx, timeout/renewalsPerTimeout); err != nil {
			return err
		}
		current, err := l.readOtherLeases(ctx)
		if err != nil || len(current) == 0 {
			return err
		}
		if !maps.Equal(current, initial) {
			return fmt.Errorf("%v: %w", l.dir, ErrLocked)
		}
	}
	for name := range initial {
		if err := l.dir.Join(LeaseDir, name).RemoveAll(ctx); err != nil {
			return err
		}
	}
	return nil
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *lease) write(ctx context.Context) error {
	return l.file.WriteFile(ctx, true, func(w io.Writer) error {
		_, err := io.WriteString(w, rand.Text())
		return err
	})
}

func (l *lease) renew(ctx context.Context, interval time.Duration) {
	defer close(l.stopped)
	for sleep(ctx, interval) == nil {
		if l.Check(ctx) == nil {
			// A cancelled request could still take effect after Release. A failed one is repeated at the next interval.
			_ = l.write(context.WithoutCancel(ctx))
		}
	}
}

func (l *lease) Check(ctx context.Context) error {
	_, err := l.file.Stat(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%v: this job's lease has expired, and %w", l.dir, ErrLocked)
	}
	return err
}

func (l *lease) Release() error {
	l.stopRenewing()
	<-l.stopped
	ctx := context.Background()
	if err := l.Check(ctx); err != nil {
		return err
	}
	return l.dir.Join(LeaseDir).RemoveAll(ctx)
}
