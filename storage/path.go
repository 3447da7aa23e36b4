package storage

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
)

// A Path is a file or a directory in a Store. Its methods are those of the Store, without the name.
type Path struct {
	Store Store
	Name  string
}

// String returns the path or URL by which a user knows it.
func (p Path) String() string { return p.Store.Locate(p.Name) }

// Join returns a Path below this one, or beside it by way of "..".
func (p Path) Join(names ...string) Path {
	return Path{p.Store, path.Join(append([]string{p.Name}, names...)...)}
}

// Stat describes what is there.
func (p Path) Stat(ctx context.Context) (Entry, error) { return p.Store.Stat(ctx, p.Name) }

// List returns what the directory holds, sorted by name.
func (p Path) List(ctx context.Context) ([]Entry, error) { return p.Store.List(ctx, p.Name) }

// Open opens the file.
func (p Path) Open(ctx context.Context) (File, error) { return p.Store.Open(ctx, p.Name) }

// CreateFile starts a file there.
func (p Path) CreateFile(ctx context.Context, replace bool) (PendingFile, error) {
	return p.Store.CreateFile(ctx, p.Name, replace)
}

// CreateDir starts a directory there, unless CheckOutsideRoot refuses the path.
func (p Path) CreateDir(ctx context.Context, replace bool) (Sink, error) {
	if err := CheckOutsideRoot(ctx, p); err != nil {
		return nil, err
	}
	return p.Store.CreateDir(ctx, p.Name, replace)
}

// Lock takes the directory's lock.
func (p Path) Lock(ctx context.Context) (Lock, error) { return p.Store.Lock(ctx, p.Name) }

// WithMode returns the same path in Store.WithMode(mode).
func (p Path) WithMode(mode fs.FileMode) (Path, error) {
	store, err := p.Store.WithMode(mode)
	if err != nil {
		return p, fmt.Errorf("%v: %w", p, err)
	}
	return Path{store, p.Name}, nil
}

// Private is WithMode(PrivateMode). It returns p unchanged if the Store has no permission bits.
func (p Path) Private() Path {
	private, _ := p.WithMode(PrivateMode)
	return private
}

// RemoveAll removes what is there.
func (p Path) RemoveAll(ctx context.Context) error { return p.Store.RemoveAll(ctx, p.Name) }

// WriteFile has write fill a PendingFile, and commits that unless write fails.
func (p Path) WriteFile(ctx context.Context, replace bool, write func(io.Writer) error) error {
	file, err := p.CreateFile(ctx, replace)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := write(file); err != nil {
		return err
	}
	return file.Commit()
}

// Source returns the files below the directory.
func (p Path) Source() Source { return subSource{p} }

type subSource struct{ top Path }

// name keeps an invalid name invalid, for the Store to refuse.
func (s subSource) name(name string) string {
	switch {
	case name == ".":
		return s.top.Name
	case s.top.Name == ".":
		return name
	}
	return s.top.Name + "/" + name
}

func (s subSource) Locate(name string) string { return s.top.Store.Locate(s.name(name)) }

func (s subSource) List(ctx context.Context, dir string) ([]Entry, error) {
	return s.top.Store.List(ctx, s.name(dir))
}

func (s subSource) Stat(ctx context.Context, name string) (Entry, error) {
	return s.top.Store.Stat(ctx, s.name(name))
}

func (s subSource) Open(ctx context.Context, name string) (File, error) {
	return s.top.Store.Open(ctx, s.name(name))
}

func (s subSource) Hosts(ctx context.Context, name string) ([]string, error) {
	if finder, ok := s.top.Store.(HostFinder); ok {
		return finder.Hosts(ctx, s.name(name))
	}
	return nil, nil
}
