package storage

import (
	"context"
	"io"
)

// Discard is a Sink that keeps nothing.
var Discard Sink = discard{}

type discard struct{}

func (d discard) Create(context.Context, string) (io.WriteCloser, error) { return d, nil }
func (discard) Write(b []byte) (int, error)                              { return len(b), nil }
func (discard) Adopt(context.Context, string, string) error              { return nil }
func (discard) Close() error                                             { return nil }
func (discard) Commit(ctx context.Context) error                         { return context.Cause(ctx) }
func (discard) Destination() Path                                        { return Path{} }
func (discard) Abort() error                                             { return nil }
