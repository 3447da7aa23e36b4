package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	client "github.com/colinmarc/hdfs/v2"

	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/hdfs/internal/pb"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

var (
	errErasureCoded = errors.New("erasure-coded files can be neither read nor written; use a directory that replicates, as hdfs ec -setPolicy -replicate makes")
	errUnfinished   = errors.New("it is still open for writing, so its length is not known")
)

type file struct {
	store  *Store
	path   string
	layout atomic.Pointer[pb.Layout]
}

func locate(c *session, path string) (*pb.Layout, error) {
	var response pb.LocateResponse
	request := &pb.LocateRequest{Path: &path, Offset: new(uint64(0)), Length: new(uint64(math.MaxInt64))}
	err := c.Execute("getBlockLocations", request, &response)
	if err == nil && response.Layout == nil {
		err = fatal{errors.New("the NameNode did not say where its blocks are")}
	}
	return response.Layout, err
}

func (s *Store) layout(ctx context.Context, op, name string) (layout *pb.Layout, err error) {
	if err := remote.CheckName(op, name); err != nil {
		return nil, err
	}
	err = s.nameNode.do(ctx, func(c *session) (err error) {
		layout, err = locate(c, s.path(name))
		return err
	})
	return layout, s.baseURL.Describe(op, name, err)
}

// Hosts returns the DataNodes that hold a file, those with the most bytes first.
func (s *Store) Hosts(ctx context.Context, name string) ([]string, error) {
	layout, err := s.layout(ctx, "locate", name)
	if err != nil {
		return nil, err
	}
	held := map[string]int64{}
	for _, b := range layout.Blocks {
		for _, replica := range b.Replicas {
			held[replica.GetNode().GetHost()] += b.GetBlock().GetLength()
		}
	}
	return slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) }), nil
}

// Open takes one call to the NameNode. Reads then go to the DataNodes alone, unless they fail.
func (s *Store) Open(ctx context.Context, name string) (storage.File, error) {
	layout, err := s.layout(ctx, "open", name)
	switch {
	case err != nil:
		return nil, err
	case layout.ErasureCoding != nil:
		return nil, s.baseURL.Describe("open", name, errErasureCoded)
	case layout.GetUnderConstruction():
		return nil, s.baseURL.Describe("open", name, errUnfinished)
	}
	f := &file{store: s, path: s.path(name)}
	f.layout.Store(layout)
	fetch := f.fetch
	if layout.Encryption != nil || s.defaults.EncryptDataTransfer || s.nameNode.options.DataTransferProtection != "" {
		fetch = f.fetchProtected
	}
	return remote.NewFile(s.reading, s.Locate(name), layout.GetLength(), nil, &s.nameNode.retrier, fetch), nil
}

func (f *file) fetch(ctx context.Context, p []byte, offset int64) (done int, err error) {
	blocks := f.layout.Load().Blocks
	for done < len(p) && err == nil {
		at := offset + int64(done)
		i, found := slices.BinarySearchFunc(blocks, at, func(b *pb.LocatedBlock, at int64) int {
			if b.GetOffset()+b.GetBlock().GetLength() <= at {
				return -1
			}
			return cmp.Compare(max(at, b.GetOffset()), at)
		})
		if !found {
			return done, fmt.Errorf("the NameNode lists no block for byte %d", at)
		}
		within := at - blocks[i].GetOffset()
		var n int
		n, err = f.store.dataNodes.read(ctx, blocks[i], p[done:][:min(int64(len(p)-done), blocks[i].GetBlock().GetLength()-within)], within)
		done += n
	}
	if err != nil {
		err = f.explain(ctx, remote.Transient(err))
	}
	return done, err
}

// explain follows a failed read: the file may have gone, its blocks moved, or their tokens expired.
func (f *file) explain(ctx context.Context, err error) error {
	return cmp.Or(f.store.nameNode.try(ctx, f.relocate), err)
}

// relocate asks again where the blocks are, which must be the same ones.
func (f *file) relocate(c *session) error {
	fresh, err := locate(c, f.path)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(fresh.Blocks, f.layout.Load().Blocks, func(a, b *pb.LocatedBlock) bool {
		return a.GetBlock().GetId() == b.GetBlock().GetId() && a.GetBlock().GetLength() == b.GetBlock().GetLength()
	}) {
		return fatal{remote.ErrChanged}
	}
	f.layout.Store(fresh)
	return nil
}

// fetchProtected reads through the library, which knows SASL and encryption zones. It takes a new connection
// for each read, and has the DataNode send on until that is closed.
func (f *file) fetchProtected(ctx context.Context, p []byte, offset int64) (n int, err error) {
	// The library reconnects without end to a DataNode that keeps hanging up.
	limited, cancel := context.WithTimeout(ctx, 10*f.store.nameNode.dialer.Limit())
	defer cancel()
	err = f.store.nameNode.try(limited, func(c *session) error {
		reader, err := f.readerIn(c)
		if err != nil {
			return err
		}
		if _, err = reader.ReadAt(p, offset); err != nil { // what it did read has not all been verified
			return err
		}
		n = len(p)
		_, err = reader.Seek(0, io.SeekStart) // drops the connection
		return err
	})
	if err != nil {
		err = f.explain(ctx, err)
	}
	return n, err
}

// readerIn keeps a reader in each session, to spare the NameNode and the key server.
func (f *file) readerIn(c *session) (*client.FileReader, error) {
	const maxKept = 64
	if reader := c.readers[f]; reader != nil {
		return reader, nil
	}
	reader, err := c.Open(f.path)
	if err != nil {
		return nil, err
	}
	if _, err := reader.Read(nil); err != nil { // has it fetch its blocks, before they are compared
		return nil, err
	}
	if err := f.relocate(c); err != nil {
		return nil, err
	}
	if len(c.readers) == maxKept {
		clear(c.readers)
	}
	c.readers[f] = reader
	return reader, nil
}
