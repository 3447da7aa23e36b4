package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	client "github.com/colinmarc/hdfs/v2"

	"github.com/gohfile/go-hfile/storage/internal/remote"
)

// An upload writes a file a block at a time, and closes it after each. So a file holds no connection while
// its next block is gathered, and a block that fails can be sent again, to other DataNodes.
type upload struct {
	store *Store
	path  string
	fileSettings
}

func (u *upload) PartSize(int) int64 { return u.blockSize }

func (u *upload) Send(ctx context.Context, part *remote.Part) error {
	select {
	case <-part.After:
	case <-ctx.Done():
	}
	again := false
	return u.store.nameNode.do(ctx, func(c *session) error {
		defer func() { again = true }()
		if part.Offset == 0 {
			return u.create(ctx, c, part, again)
		}
		return u.append(ctx, c, part, again)
	})
}

func (u *upload) create(ctx context.Context, c *session, part *remote.Part, again bool) error {
	if again {
		if err := c.RemoveAll(u.path); err != nil {
			return err
		}
	}
	if err := c.MkdirAll(path.Dir(u.path), u.dirMode); err != nil {
		return err
	}
	w, err := c.CreateFile(u.path, u.replication, u.blockSize, u.fileMode)
	if err != nil {
		return err
	}
	return u.write(ctx, w, part.From(0))
}

func (u *upload) append(ctx context.Context, c *session, part *remote.Part, again bool) error {
	var sent int64
	if again { // the failed attempt may have left the file open, with any amount of the part
		if err := u.await(ctx, "the NameNode has not yet closed the file", func() (bool, error) { return c.RecoverLease(u.path) }); err != nil {
			return err
		}
		info, err := c.Stat(u.path)
		if err != nil {
			return err
		}
		if sent = info.Size() - part.Offset; sent < 0 || sent > part.Size {
			return fatal{fmt.Errorf("after a failure, the file has %d bytes", info.Size())}
		}
		if sent == part.Size {
			return nil
		}
	}
	w, err := c.Append(u.path)
	if err != nil {
		return err
	}
	return u.write(ctx, w, part.From(sent))
}

func (u *upload) write(ctx context.Context, w *client.FileWriter, content io.Reader) error {
	_, err := io.CopyBuffer(w, content, make([]byte, 64<<10))
	if err == nil {
		err = u.await(ctx, client.ErrReplicating.Error(), func() (bool, error) {
			if err := w.Close(); !client.IsErrReplicating(err) {
				return true, err
			}
			return false, nil
		})
	}
	if err != nil {
		_ = w.Abandon() // stops its goroutines; the next attempt finds out what is left
	}
	return err
}

// await polls until done.
func (u *upload) await(ctx context.Context, state string, done func() (bool, error)) error {
	start := time.Now()
	for pause := 2 * time.Millisecond; time.Since(start) < 2*u.store.nameNode.dialer.Limit(); pause = min(2*pause, 500*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return errors.New(state)
}
