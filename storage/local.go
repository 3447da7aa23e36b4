package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Local returns the files under a directory of the local disk. It follows symbolic links.
func Local(dir string) Store {
	locate := func(name string) string { return filepath.Join(dir, filepath.FromSlash(name)) }
	if strings.Contains(dir, "..") { // cleaning the path would change its meaning after a symbolic link
		locate = localDir(dir).path
	}
	return &localStore{dir: localDir(dir), fsSource: fsSource{localDir(dir), locate}}
}

// LocalPath returns a file or a directory of the local disk, which need not exist.
func LocalPath(path string) Path {
	top := filepath.VolumeName(path)
	rest := filepath.ToSlash(path[len(top):])
	if strings.HasPrefix(rest, "/") {
		top += string(filepath.Separator)
	}
	var names []string
	for name := range strings.SplitSeq(rest, "/") {
		if name == ".." { // which only the system can follow, since the name before it may be a link
			top, names = localDir(top).path(strings.Join(append(names, name), "/")), nil
		} else if name != "" && name != "." {
			names = append(names, name)
		}
	}
	return Path{Local(top), "."}.Join(names...)
}

// A localDir is like os.DirFS, but also takes names that are not UTF-8.
type localDir string

func (d localDir) path(name string) string {
	if name == "." && d != "" {
		return string(d)
	}
	if d == "" || os.IsPathSeparator(d[len(d)-1]) {
		return string(d) + filepath.FromSlash(name)
	}
	return string(d) + string(filepath.Separator) + filepath.FromSlash(name)
}

func (d localDir) Open(name string) (fs.File, error)          { return os.Open(d.path(name)) }
func (d localDir) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(d.path(name)) }
func (d localDir) Stat(name string) (fs.FileInfo, error)      { return os.Stat(d.path(name)) }
func (d localDir) Lstat(name string) (fs.FileInfo, error)     { return os.Lstat(d.path(name)) }
func (d localDir) ReadLink(name string) (string, error)       { return os.Readlink(d.path(name)) }

type localStore struct {
	dir localDir
	fsSource
	mode fs.FileMode // of new files, or 0 for the umask's
}

func (s *localStore) WithMode(mode fs.FileMode) (Store, error) {
	view := *s
	view.mode = mode.Perm()
	return &view, nil
}

// dirMode is the mode of new directories, before the umask.
func (s *localStore) dirMode() fs.FileMode { return DirMode(cmp.Or(s.mode, 0o777)) }

// createExclusive creates a file with the Store's mode or, if it has none, with defaultMode less the umask.
func (s *localStore) createExclusive(path string, defaultMode fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, cmp.Or(s.mode, defaultMode))
	if err != nil || s.mode == 0 {
		return file, err
	}
	if err := file.Chmod(s.mode); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(path))
	}
	return file, nil
}

// resolveLocal returns the absolute form of path, which need not exist, with all symbolic links resolved.
func resolveLocal(path string) (string, error) {
	if !filepath.IsAbs(path) {
		working, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = localDir(working).path(path) // not filepath.Join, which would remove ".." after a link
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, nil
	}
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if name == "" {
		return path, nil
	}
	parent, err := resolveLocal(parent)
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, name)
	if resolved, err := filepath.EvalSymlinks(path); err == nil { // after "missing/.."
		return resolved, nil
	}
	return path, nil
}

// openStream also opens a pipe.
func (s *localStore) openStream(ctx context.Context, name string) (io.ReadCloser, error) {
	if err := s.admit(ctx, "open", name); err != nil {
		return nil, err
	}
	return s.dir.Open(name)
}

func (s *localStore) RemoveAll(ctx context.Context, name string) error {
	if err := s.admit(ctx, "remove", name); err != nil {
		return err
	}
	defer syncDir(parentOf(s.dir.path(name)))
	return os.RemoveAll(s.dir.path(name))
}

// parentOf, unlike filepath.Dir, leaves ".." for the system to follow.
func parentOf(path string) string {
	dir, _ := filepath.Split(path)
	return dir + "."
}

// syncDir makes the names in a directory last, where the system can. Windows and some network file
// systems cannot, so failure is not reported.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}
