package table

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
)

// The directories at the top of a root.
const (
	dataDir     = "data"
	archiveDir  = "archive"
	mobDir      = "mobdir"
	tempDir     = ".tmp"
	snapshotDir = ".hbase-snapshot"
	walDir      = "WALs"
)

// Limits on the files that are read whole, in bytes.
const (
	// DefaultMaxManifestSize is the default of HBase's snapshot.manifest.size.limit.
	DefaultMaxManifestSize = 64 << 20
	// maxRecordSize bounds schemas, region infos, snapshot descriptions and references.
	maxRecordSize = 4 << 20
)

// Options holds the settings of a Root. The zero value is safe.
type Options struct {
	// Reader is used for every HFile, apart from its Path.
	Reader hfile.ReaderOptions
	// IgnoreWALs reads tables although the root has write-ahead logs, or is that of a cluster which keeps them
	// elsewhere. Writes that have not been flushed are then missed. Snapshots never need it.
	IgnoreWALs bool
	// MaxManifestSize replaces DefaultMaxManifestSize.
	MaxManifestSize int64
	// Notify is told what a table or snapshot lacks when it is opened, and what a scan or an export of it has
	// left out or changed when that ends.
	Notify scan.NotifyFunc
}

// A Root is HBase's root directory, or one that ExportSnapshot wrote. It is only ever read, and is
// safe for concurrent use.
type Root struct {
	source  storage.Source
	options Options
}

// NewRoot returns the root at the top of source. It reads nothing yet.
func NewRoot(source storage.Source, o Options) *Root { return &Root{source, o} }

// Tables returns the names of the tables, as "namespace:name" and sorted.
func (r *Root) Tables(ctx context.Context) ([]string, error) {
	if err := r.checkLayout(ctx); err != nil {
		return nil, err
	}
	namespaces, err := r.subdirs(ctx, dataDir, namespacePattern.MatchString)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, namespace := range namespaces {
		tables, err := r.subdirs(ctx, path.Join(dataDir, namespace), qualifierPattern.MatchString)
		if err != nil {
			return nil, err
		}
		for _, name := range tables {
			names = append(names, namespace+":"+name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Snapshots returns the names of the finished snapshots, sorted.
func (r *Root) Snapshots(ctx context.Context) ([]string, error) {
	if err := r.checkLayout(ctx); err != nil {
		return nil, err
	}
	return r.subdirs(ctx, snapshotDir, qualifierPattern.MatchString)
}

// checkLayout makes sure that this is a root, of HBase 0.96 or later.
func (r *Root) checkLayout(ctx context.Context) error {
	entries, err := r.source.List(ctx, ".")
	if err != nil {
		return err
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(entries, func(e storage.Entry) bool { return slices.Contains(names, e.Name) })
	}
	switch current := has(dataDir, snapshotDir); {
	case has("-ROOT-"), !current && has(".META.", ".archive"):
		return fmt.Errorf("%s: %w", r.source.Locate("."), block.Unsupported(
			"the directory layout of HBase 0.94 and older is not supported, though its HFiles can be read one by one"))
	case !current && !has("hbase.version"):
		return fmt.Errorf("%s is not an HBase root directory: it holds neither %s nor %s", r.source.Locate("."), dataDir, snapshotDir)
	}
	return nil
}

// notFound explains why there is nothing of that name.
func (r *Root) notFound(ctx context.Context, kind, name string, list func(context.Context) ([]string, error)) error {
	existing, err := list(ctx)
	if err != nil {
		return err
	}
	return &NotFoundError{Kind: kind, Name: name, In: r.source.Locate("."), Existing: existing}
}

// list takes a missing directory for an empty one, since copies and object stores drop those.
func (r *Root) list(ctx context.Context, dir string) ([]storage.Entry, error) {
	entries, err := r.source.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func (r *Root) subdirs(ctx context.Context, dir string, wanted func(name string) bool) (names []string, _ error) {
	entries, err := r.list(ctx, dir)
	for _, e := range entries {
		if e.IsDir && wanted(e.Name) {
			names = append(names, e.Name)
		}
	}
	return names, err
}

// isHidden is true of what is no data, such as Hadoop's .crc files.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func hasDir(entries []storage.Entry, name string) bool {
	return slices.ContainsFunc(entries, func(e storage.Entry) bool { return e.IsDir && e.Name == name })
}

// findFile returns the first wanted file at most depth directories below dir, or "".
func (r *Root) findFile(ctx context.Context, dir string, depth int, wanted func(storage.Entry) bool) (string, error) {
	entries, err := r.list(ctx, dir)
	for _, e := range entries {
		switch name := path.Join(dir, e.Name); {
		case isHidden(e.Name):
		case !e.IsDir && wanted(e):
			return name, nil
		case e.IsDir && depth > 0:
			if found, err := r.findFile(ctx, name, depth-1, wanted); found != "" || err != nil {
				return found, err
			}
		}
	}
	return "", err
}

func anyFile(storage.Entry) bool { return true }

// clusterMarkers are at the top of a cluster's own root, and not of an exported snapshot or a copy of tables.
var clusterMarkers = []string{"hbase.id", "MasterData"}

// checkWALs returns an error that matches ErrWALs unless the root shows that all writes have been flushed. It
// counts empty logs too, since HDFS gives that size to one that is being written.
func (r *Root) checkWALs(ctx context.Context) error {
	entries, err := r.source.List(ctx, ".")
	if err != nil {
		return err
	}
	if !hasDir(entries, walDir) {
		if i := slices.IndexFunc(entries, func(e storage.Entry) bool { return slices.Contains(clusterMarkers, e.Name) }); i >= 0 {
			return fmt.Errorf("%s has %s but no %s directory, so the cluster keeps its logs elsewhere (hbase.wal.dir): %w",
				r.source.Locate("."), entries[i].Name, walDir, ErrWALs)
		}
		return nil
	}
	log, err := r.findFile(ctx, walDir, 1, anyFile)
	if log != "" {
		return fmt.Errorf("%s: %w", r.source.Locate(log), ErrWALs)
	}
	return err
}

// listStable repeats a listing until two in a row have the same names. A listing of several pages is not
// atomic, and can miss both the inputs and the output of a compaction that ends meanwhile.
func (r *Root) listStable(ctx context.Context, dir string) ([]storage.Entry, error) {
	previous, err := r.list(ctx, dir)
	if err != nil {
		return nil, err
	}
	for range maxAttempts {
		entries, err := r.list(ctx, dir)
		if err != nil {
			return nil, err
		}
		if slices.EqualFunc(entries, previous, func(a, b storage.Entry) bool { return a.Name == b.Name }) {
			return entries, nil
		}
		previous = entries
	}
	return nil, fmt.Errorf("%s changed between each of %d listings; read a snapshot", r.source.Locate(dir), maxAttempts+1)
}

// Locations returns the paths or URLs of all that the Root reads, for a storage.Guard. The directories at its
// top are listed too, since each may be a symbolic link.
func (r *Root) Locations() (locations []string) {
	for _, dir := range []string{".", dataDir, archiveDir, mobDir, tempDir, snapshotDir, walDir} {
		locations = append(locations, r.source.Locate(dir))
	}
	return locations
}

// Options returns the Root's settings.
func (r *Root) Options() Options { return r.options }

// readRecord reads a small file whole, and parses it.
func readRecord[T any](ctx context.Context, r *Root, name string, limit int64, parse func([]byte) (T, error)) (record T, _ error) {
	content, err := storage.ReadFile(ctx, r.source, name, limit)
	if err != nil {
		return record, err
	}
	if record, err = parse(content); err != nil {
		return record, r.damaged(name, err)
	}
	return record, nil
}

func (r *Root) damaged(name string, cause error) error {
	if errors.Is(cause, errors.ErrUnsupported) {
		return fmt.Errorf("%s: %w", r.source.Locate(name), cause)
	}
	return fmt.Errorf("%s is damaged: %w", r.source.Locate(name), cause)
}
