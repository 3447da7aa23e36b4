package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/storage"
)

// workDir is in a directory of output only while that is being committed.
const workDir = "_incomplete"

var errBusy = errors.New("it holds " + workDir + "/, so another job is committing there, or was killed while it did")

// guardContent stops HBase's bulk loader, which pays no heed to _SUCCESS. The loader takes workDir for a family,
// and fails on a file that ends in the version of an HFile but has no trailer in the 4 KiB before.
var guardContent = "This directory is incomplete: a job is committing its output, or was killed while it did.\n" +
	"Earlier output that it had begun to replace is in the folder beside this file.\n" +
	strings.Repeat("\n", 4096) + "\x00\x00\x00\x03"

type dirStage struct{ stage }

// A commit changes a directory object by object, as S3 has no rename. While the directory is neither the
// earlier output nor the new one, it has a guard and no _SUCCESS, and the earlier output has a whole copy.
type commit struct {
	*dirStage
	bucket                        *bucket
	prefix, marker, guard, backup string
	earlier                       []string // keys
}

func (s *dirStage) Publish(ctx context.Context) error {
	prefix, id := s.store.prefix(s.name), rand.Text()
	c := &commit{
		dirStage: s, bucket: s.store.bucket, prefix: prefix, marker: prefix + storage.SuccessMarker,
		guard: prefix + workDir + "/commit-" + id, backup: prefix + workDir + "/earlier-" + id + "/",
	}
	if _, err := storage.CheckDestination(ctx, s.store, s.name, s.replace); err != nil {
		return err
	}
	// A request that is cancelled may still take effect, after it has been undone.
	steady := context.WithoutCancel(ctx)
	err := c.putGuard(steady)
	if err == nil {
		err = c.backUp(ctx)
	}
	if err != nil {
		return errors.Join(err, c.cleanUp(steady))
	}
	if err = c.exchange(ctx, steady); err == nil {
		_ = c.cleanUp(steady) // the output is whole, and readers pass over what may be left
		return nil
	}
	if undoErr := c.undo(steady); undoErr != nil {
		return fmt.Errorf("%w; undoing the commit failed too (%w), so any earlier output is in %s/ there", err, undoErr, workDir)
	}
	return errors.Join(err, c.cleanUp(steady))
}

func (c *commit) putGuard(ctx context.Context) error {
	return c.bucket.put(ctx, c.guard, guardContent, minio.PutObjectOptions{})
}

func (c *commit) backupOf(key string) string { return c.backup + strings.TrimPrefix(key, c.prefix) }

// backUp lists the directory after the guard is there, so that of two jobs at least one sees the other.
func (c *commit) backUp(ctx context.Context) error {
	sizes, err := c.bucket.list(ctx, minio.ListObjectsOptions{Prefix: c.prefix, Recursive: true})
	if err != nil {
		return err
	}
	var earlier []string
	for key := range sizes {
		switch {
		case key == c.guard || strings.HasSuffix(key, "/"):
		case strings.HasPrefix(key, c.prefix+workDir+"/"):
			return errBusy
		default:
			earlier = append(earlier, key)
		}
	}
	if len(earlier) > 0 && (!c.replace || !slices.Contains(earlier, c.marker)) {
		return fs.ErrExist
	}
	c.earlier = earlier
	return parallel.ForEach(ctx, maxRequests, earlier, func(ctx context.Context, key string) error { return c.bucket.copy(ctx, key, c.backupOf(key)) })
}

func (c *commit) exchange(ctx, steady context.Context) error {
	if len(c.earlier) > 0 {
		if err := c.removeOutput(steady, c.earlier); err != nil {
			return err
		}
	}
	if err := parallel.ForEach(ctx, maxRequests, c.uploads, func(ctx context.Context, u *upload) error { return u.complete(ctx, true) }); err != nil {
		return err
	}
	if err := c.bucket.remove(steady, c.guard); err != nil {
		return err
	}
	return c.bucket.put(steady, c.marker, "", minio.PutObjectOptions{})
}

func (c *commit) removeOutput(ctx context.Context, keys []string) error {
	if err := c.bucket.remove(ctx, c.marker); err != nil {
		return err
	}
	return c.bucket.remove(ctx, keys...)
}

func (c *commit) undo(ctx context.Context) error {
	var written []string
	for _, u := range c.uploads {
		written = append(written, u.key)
	}
	if err := c.putGuard(ctx); err != nil {
		return err
	}
	if err := c.removeOutput(ctx, written); err != nil {
		return err
	}
	restore := func(ctx context.Context, key string) error { return c.bucket.copy(ctx, c.backupOf(key), key) }
	files := slices.DeleteFunc(slices.Clone(c.earlier), func(key string) bool { return key == c.marker })
	if err := parallel.ForEach(ctx, maxRequests, files, restore); err != nil || len(c.earlier) == 0 {
		return err
	}
	return restore(ctx, c.marker)
}

func (c *commit) cleanUp(ctx context.Context) error {
	keys := []string{c.guard}
	for _, key := range c.earlier {
		keys = append(keys, c.backupOf(key))
	}
	return c.bucket.removeTree(ctx, c.prefix+workDir+"/", keys)
}
