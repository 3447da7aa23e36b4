package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"syscall"

	"github.com/gohfile/go-hfile/internal/parallel"
)

// tableMarker is the subdirectory by which a table's directory is recognised.
const tableMarker = ".tabledesc"

// rootMarkers are the names that show a directory to be HBase's: the root of a cluster or of an exported
// snapshot, or a table's directory.
var rootMarkers = []string{"hbase.version", "hbase.id", ".hbase-snapshot", tableMarker}

// CheckOutsideRoot returns an error that matches ErrUnsafeOutput if output is an HBase root directory or lies
// inside one, also through symbolic links. On remote storage it looks no higher than the top of the Store.
func CheckOutsideRoot(ctx context.Context, output Path) error {
	l := &location{text: output.String()}
	if err := l.resolve(); err != nil {
		return err
	}
	starts := []Path{output}
	if l.scheme == "" {
		starts = nil
		for _, resolved := range l.paths {
			starts = append(starts, LocalPath(resolved))
		}
	}
	var dirs []Path
	for _, start := range starts {
		dirs = append(dirs, listAncestors(start)...)
	}
	return parallel.ForEach(ctx, len(dirs), dirs, func(ctx context.Context, dir Path) error {
		isRoot, err := IsRoot(ctx, dir)
		if isRoot {
			return fmt.Errorf("%w: %v lies inside %v, which is a directory of HBase; choose a path outside it", ErrUnsafeOutput, output, dir)
		}
		return err
	})
}

// listAncestors returns p and the directories above it.
func listAncestors(p Path) []Path {
	ancestors := []Path{p}
	for p.Name != path.Dir(p.Name) {
		p.Name = path.Dir(p.Name)
		ancestors = append(ancestors, p)
	}
	return ancestors
}

// IsRoot reports whether dir is an HBase root directory or a table's directory. What the user may not read
// counts as absent.
func IsRoot(ctx context.Context, dir Path) (bool, error) {
	for _, marker := range rootMarkers {
		if found, err := isVisible(ctx, dir.Join(marker)); found || err != nil {
			return found, err
		}
	}
	return hasDefaultTable(ctx, dir)
}

// hasDefaultTable recognises a copy of some tables, which has no marker at its top. "data" alone is too common
// a name to go by.
func hasDefaultTable(ctx context.Context, dir Path) (bool, error) {
	const maxTries = 3 // the directory may be a large tree of something else
	namespace := dir.Join("data", "default")
	entries, err := namespace.List(ctx)
	if err != nil {
		return false, ignoreInvisible(ctx, namespace, err)
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !e.IsDir })
	for _, e := range entries[:min(maxTries, len(entries))] {
		if found, err := isVisible(ctx, namespace.Join(e.Name, tableMarker)); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

func isVisible(ctx context.Context, p Path) (bool, error) {
	_, err := p.Stat(ctx)
	return err == nil, ignoreInvisible(ctx, p, err)
}

// ignoreInvisible returns nil if err only says that p is missing, hidden from the user, or a file or below one.
func ignoreInvisible(ctx context.Context, p Path, err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil
	}
	// Each store has its own error for a path that leads through a file.
	for _, ancestor := range listAncestors(p) {
		if entry, statErr := ancestor.Stat(ctx); statErr == nil {
			if entry.IsDir {
				break
			}
			return nil
		}
	}
	return err
}
