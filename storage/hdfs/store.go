// Package hdfs is a storage.Store on Hadoop's distributed file system. It needs no Java.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	client "github.com/colinmarc/hdfs/v2"

	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/hdfs/internal/pb"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

// A Store is the files under an hdfs:// URL. It is safe for concurrent use.
type Store struct {
	baseURL   remote.BaseURL
	config    config
	defaults  client.ServerDefaults
	nameNode  *nameNode
	dataNodes *dataNodes
	spool     *remote.Spool
	mode      fs.FileMode // of new files, or 0 for the configured umask's

	reading     context.Context // of open files
	stopReading context.CancelCauseFunc
}

var (
	_ storage.Store      = (*Store)(nil)
	_ storage.HostFinder = (*Store)(nil)
)

// New connects to hdfs://HOST[:PORT], hdfs://NAMESERVICE, or hdfs:// for fs.defaultFS. A path may follow.
func New(ctx context.Context, url string, o Options) (_ *Store, err error) {
	s := &Store{spool: remote.NewSpool(o.TempDir)}
	if s.baseURL, err = remote.ParseURL(url, "hdfs"); err != nil {
		return nil, err
	}
	if s.config, err = loadConfig(o); err != nil {
		return nil, err
	}
	options, err := s.config.clientOptions(s.baseURL.Authority, o.User)
	if err != nil {
		return nil, err
	}
	dialer := remote.Dialer{Timeout: o.Timeout}
	s.nameNode = &nameNode{options: options, dialer: dialer, retrier: remote.Retrier{For: o.RetryFor}, slots: make(chan struct{}, maxSessions)}
	s.dataNodes = newDataNodes(dialer, options.UseDatanodeHostname)
	s.reading, s.stopReading = context.WithCancelCause(context.WithoutCancel(ctx))
	if err := s.nameNode.do(ctx, func(c *session) (err error) {
		s.defaults, err = c.ServerDefaults()
		return err
	}); err != nil {
		return nil, errors.Join(s.baseURL.Describe("open", ".", err), s.Close())
	}
	return s, nil
}

// Close ends the reads of all open files, and drops idle connections. Output can still be aborted.
func (s *Store) Close() error {
	s.stopReading(fs.ErrClosed)
	s.nameNode.close()
	s.dataNodes.close()
	return nil
}

// Locate returns the URL of a name.
func (s *Store) Locate(name string) string { return s.baseURL.Locate(name) }

func (s *Store) path(name string) string { return "/" + s.baseURL.Join(name) }

// List returns what a directory holds, sorted by name.
func (s *Store) List(ctx context.Context, dir string) (entries []storage.Entry, _ error) {
	if err := remote.CheckName("list", dir); err != nil {
		return nil, err
	}
	const directory = 1
	request := &pb.ListRequest{Path: new(s.path(dir)), After: []byte{}, WithLocations: new(false)}
	for {
		var response pb.ListResponse
		err := s.nameNode.do(ctx, func(c *session) error { return c.Execute("getListing", request, &response) })
		if err == nil && response.Page == nil {
			err = fs.ErrNotExist
		}
		if err != nil {
			return nil, s.baseURL.Describe("list", dir, err)
		}
		for _, e := range response.Page.Entries {
			if request.After = e.Name; len(e.Name) == 0 {
				return nil, s.baseURL.Describe("list", dir, errors.New("it is not a directory"))
			}
			entries = append(entries, storage.Entry{Name: string(e.Name), Size: e.GetLength(), IsDir: e.GetType() == directory})
		}
		if response.Page.GetRemaining() == 0 || len(response.Page.Entries) == 0 {
			// The NameNode compares bytes as signed numbers.
			slices.SortFunc(entries, func(a, b storage.Entry) int { return cmp.Compare(a.Name, b.Name) })
			return entries, nil
		}
	}
}

func (s *Store) stat(ctx context.Context, path string) (info fs.FileInfo, err error) {
	err = s.nameNode.do(ctx, func(c *session) (err error) {
		info, err = c.Stat(path)
		return err
	})
	return info, err
}

func statusOf(info fs.FileInfo) *client.FileStatus { return info.Sys().(*client.FileStatus) }

// Stat describes a file or a directory.
func (s *Store) Stat(ctx context.Context, name string) (storage.Entry, error) {
	if err := remote.CheckName("stat", name); err != nil {
		return storage.Entry{}, err
	}
	info, err := s.stat(ctx, s.path(name))
	if err != nil {
		return storage.Entry{}, s.baseURL.Describe("stat", name, err)
	}
	return storage.Entry{Name: path.Base(name), Size: info.Size(), IsDir: info.IsDir()}, nil
}

// RemoveAll removes a file, or a directory with all that it holds, without the trash. It is no error if there is neither.
func (s *Store) RemoveAll(ctx context.Context, name string) error {
	if err := remote.CheckName("remove", name); err != nil {
		return err
	}
	if s.path(name) == "/" {
		return s.baseURL.Describe("remove", name, remote.ErrRoot)
	}
	return s.baseURL.Describe("remove", name, s.remove(ctx, s.path(name)))
}

func (s *Store) remove(ctx context.Context, path string) error {
	return s.nameNode.do(ctx, func(c *session) error { return c.RemoveAll(path) })
}
