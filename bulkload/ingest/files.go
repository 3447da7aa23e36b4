package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/decompress"
	"github.com/gohfile/go-hfile/internal/exportstate"
	"github.com/gohfile/go-hfile/storage"
)

// ErrIncomplete means that an input directory is the output of a job that has not finished.
var ErrIncomplete = errors.New("the directory is incomplete")

// A listing is the result of one call of Files.
type listing struct {
	inputs    []Input
	locations []string                      // the files and directories that were read
	skipped   []string                      // hidden files that look like data
	exports   map[string]*exportstate.State // by the directory's location; nil for one that holds no export
}

// Files returns, for each path, a file or all files below a directory in the order of their names. As in Hadoop,
// names in a directory that start with "_" or "." are skipped, and a path may be a pattern.
//
// A directory named NAME=VALUE gives the records below it that field. One that is a part of the paths themselves
// does so only if it differs between them, or if the Options name the field.
//
// An unfinished export or Hadoop job is refused, as is a table of Delta Lake or Hudi, whose files include stale ones.
func Files(ctx context.Context, paths ...storage.Path) ([]Input, error) {
	l := &listing{exports: map[string]*exportstate.State{}}
	for _, p := range paths {
		if err := l.addPath(ctx, p); err != nil {
			return nil, err
		}
	}
	requireVaryingPartitions(l.inputs)
	return l.inputs, nil
}

// ListLocations returns the local paths and URLs of the files and directories behind the inputs of Files, for
// a storage.Guard.
func ListLocations(inputs []Input) (locations []string) {
	for _, l := range collectListings(inputs) {
		locations = append(locations, l.locations...)
	}
	return locations
}

func collectListings(inputs []Input) (listings []*listing) {
	seen := map[*listing]bool{nil: true}
	for _, in := range inputs {
		if !seen[in.listing] {
			seen[in.listing] = true
			listings = append(listings, in.listing)
		}
	}
	return listings
}

func (l *listing) addPath(ctx context.Context, p storage.Path) error {
	inputCount := len(l.inputs)
	entry, err := p.Stat(ctx)
	var patterns []string
	top := p
	if errors.Is(err, fs.ErrNotExist) && isPattern(p.Name) {
		names := strings.Split(p.Name, "/")
		plainCount := slices.IndexFunc(names, isPattern)
		top = storage.Path{Store: p.Store, Name: "."}.Join(names[:plainCount]...)
		patterns = names[plainCount:]
		entry = storage.Entry{IsDir: true}
	} else if err != nil {
		return err
	}
	dir := top
	if !entry.IsDir {
		dir = top.Join("..")
	}
	partitions, err := parseEnclosingPartitions(dir)
	if err != nil {
		return err
	}
	if err := l.add(ctx, top, entry, patterns, partitions); err != nil {
		return err
	}
	if len(l.inputs) == inputCount {
		return fmt.Errorf("%s holds no files", p)
	}
	return nil
}

func isPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// add takes only what matches the patterns, one for each level below p.
func (l *listing) add(ctx context.Context, p storage.Path, e storage.Entry, patterns []string, partitions []partition) error {
	switch {
	case e.IsDir:
		return l.addDir(ctx, p, patterns, partitions)
	case len(patterns) > 0:
		return nil
	}
	export, err := l.findExport(ctx, p)
	if err != nil {
		return err
	}
	format, dialect := FormatOf(p.Name)
	l.locations = append(l.locations, p.String())
	l.inputs = append(l.inputs, Input{
		Name: p.String(), Size: e.Size, Format: format, Dialect: dialect, Open: func() (io.ReadCloser, error) { return p.OpenStream(ctx) },
		listing: l, partitions: partitions, export: export,
	})
	return nil
}

func (l *listing) addDir(ctx context.Context, dir storage.Path, patterns []string, partitions []partition) error {
	entries, err := dir.List(ctx) // a link to a directory above ends in the system's error
	if err != nil {
		return err
	}
	pattern := "*"
	if len(patterns) > 0 {
		pattern = patterns[0]
		patterns = patterns[1:]
	} else {
		l.locations = append(l.locations, dir.String())
	}
	if err := l.checkDir(ctx, dir, entries); err != nil {
		return err
	}
	for _, e := range entries {
		matches, err := path.Match(pattern, e.Name)
		if err != nil {
			return fmt.Errorf("%s: %w", dir.Join(pattern), err)
		}
		if !matches {
			continue
		}
		if isHidden(e) && e.Name != pattern {
			if !e.IsDir && e.Size > 0 && hasDataExtension(e.Name) {
				l.skipped = append(l.skipped, dir.Join(e.Name).String())
			}
			continue
		}
		inner := partitions
		if e.IsDir {
			if inner, err = appendPartition(partitions, e.Name); err != nil {
				return fmt.Errorf("%v: %w", dir.Join(e.Name), err)
			}
		}
		if err := l.add(ctx, dir.Join(e.Name), e, patterns, inner); err != nil {
			return err
		}
	}
	return nil
}

// isHidden follows Spark, for which a partition's name may start with an underscore.
func isHidden(e storage.Entry) bool {
	return e.Name[0] == '.' || e.Name[0] == '_' && (!e.IsDir || !strings.Contains(e.Name, "="))
}

func hasDataExtension(name string) bool {
	_, dialect := FormatOf(name)
	return dialect != tabSeparated || slices.Contains([]string{".tsv", ".cells"}, path.Ext(decompress.TrimExtension(name)))
}

// checkDir refuses a directory whose visible files are not the whole of its data.
func (l *listing) checkDir(ctx context.Context, dir storage.Path, entries []storage.Entry) error {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e storage.Entry) bool { return e.Name == name })
	}
	switch {
	case has("_delta_log"), has(".hoodie"):
		return fmt.Errorf("%v is a table of Delta Lake or Hudi, in which only the log tells the current files from stale ones; write it out as plain Parquet", dir)
	case has("_temporary") && !has(storage.SuccessMarker):
		return fmt.Errorf("%v: %w: it has _temporary but no %s, so the job that writes it is running or has failed", dir, ErrIncomplete, storage.SuccessMarker)
	case !has(exportstate.FileName):
		l.exports[dir.String()] = nil
		return nil
	}
	export, err := l.readExport(ctx, dir)
	if err != nil || export == nil {
		return err
	}
	found := map[int]bool{}
	for _, e := range entries {
		if index, isPart := export.FindPart(e.Name); isPart {
			found[index] = true
		}
	}
	if len(found) < len(export.Splits) {
		return fmt.Errorf("%v: %w: it has %d of the export's %d parts; resume the export", dir, ErrIncomplete, len(found), len(export.Splits))
	}
	return nil
}

// findExport returns the export that file is a part of, or nil.
func (l *listing) findExport(ctx context.Context, file storage.Path) (*exportstate.State, error) {
	name, dir := path.Base(file.Name), file.Join("..")
	if !exportstate.LooksLikePart(name) {
		return nil, nil
	}
	export, known := l.exports[dir.String()]
	if !known {
		var err error
		if export, err = l.readExport(ctx, dir); err != nil {
			return nil, err
		}
	}
	if export == nil {
		return nil, nil
	}
	if _, isPart := export.FindPart(name); !isPart {
		return nil, nil
	}
	return export, nil
}

// readExport returns nil if dir holds no export, and an error if it holds an unfinished one.
func (l *listing) readExport(ctx context.Context, dir storage.Path) (*exportstate.State, error) {
	state, err := exportstate.Read(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		l.exports[dir.String()] = nil
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	_, err = dir.Join(storage.SuccessMarker).Stat(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%v: %w: it holds an export without %s; resume the export", dir, ErrIncomplete, storage.SuccessMarker)
	}
	if err != nil {
		return nil, err
	}
	l.exports[dir.String()] = state
	return state, nil
}
