package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage"
)

const (
	regionInfoFile = ".regioninfo"
	editsDir       = "recovered.edits"
	editFilesDir   = "recovered.hfiles"
)

// Table reads the layout of a table from its directory, without opening any HFile. The name is
// "namespace:name", or only the name in the default namespace.
//
// An unknown name gives a *NotFoundError. Gaps, overlaps, unreplayed edits and the like give a
// *LayoutError, which lists them all. Whether the files exist is left to Table.CheckFiles.
func (r *Root) Table(ctx context.Context, name string) (*Table, error) {
	name, valid := fullName(name)
	if !valid || r.lacksDir(ctx, tableDir(name)) {
		return nil, r.notFound(ctx, "table", name, r.Tables)
	}
	t, dir := r.newTable(name), tableDir(name)
	if err := t.readSchema(ctx, dir); err != nil {
		return nil, err
	}
	p := t.readLiveRegions(ctx, dir)
	var walErr error
	if !r.options.IgnoreWALs || r.options.Notify != nil {
		walErr = r.checkWALs(ctx)
	}
	ignoresWALs := r.options.IgnoreWALs && (errors.Is(walErr, ErrWALs) || errors.Is(walErr, fs.ErrPermission))
	if !ignoresWALs {
		p.add(walErr)
	}
	if _, err := t.finish(ctx, p); err != nil {
		return nil, err
	}
	if ignoresWALs {
		r.options.Notify.Sendf(scan.IgnoredWALs, "the write-ahead logs were not read, so %v lacks any writes and deletes that have not been flushed", t)
	}
	return t, nil
}

// lacksDir leaves other failures to whatever reads the directory next.
func (r *Root) lacksDir(ctx context.Context, dir string) bool {
	e, err := r.source.Stat(ctx, dir)
	return errors.Is(err, fs.ErrNotExist) || err == nil && !e.IsDir
}

// finish looks up the sizes that nothing has recorded. It leaves missing and empty files for CheckFiles to report.
func (t *Table) finish(ctx context.Context, p problems) (*Table, error) {
	p.addEach(ctx, len(t.Regions), func(i int, p *problems) {
		for _, store := range t.Regions[i].Stores {
			for j := range store.Files {
				if f := &store.Files[j]; f.Size == 0 {
					var err error
					if f.Size, err = t.root.statTarget(ctx, f); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errEmptyFile) {
						p.add(err)
					}
				}
			}
		}
	})
	if err := p.asError(ctx, t); err != nil {
		return nil, err
	}
	return t, nil
}

// readRegions reads the region infos of a table's directory, or of a version 1 snapshot.
func (t *Table) readRegions(ctx context.Context, dir string, p *problems) (rows, mob []Region) {
	names, err := t.root.subdirs(ctx, dir, isHex)
	p.add(err)
	regions, roles := make([]Region, len(names)), slices.Repeat([]regionRole{holdsNothing}, len(names))
	p.addEach(ctx, len(names), func(i int, p *problems) {
		if r, role, err := t.readRegion(ctx, path.Join(dir, names[i])); !p.add(err) {
			regions[i], roles[i] = r, role
		}
	})
	for i, role := range roles {
		switch role {
		case holdsRows:
			rows = append(rows, regions[i])
		case holdsMOBFiles:
			mob = append(mob, regions[i])
		case holdsNothing:
		}
	}
	return rows, mob
}

func (t *Table) readRegion(ctx context.Context, dir string) (r Region, role regionRole, err error) {
	r, err = readRecord(ctx, t.root, path.Join(dir, regionInfoFile), maxRecordSize, func(content []byte) (r Region, err error) {
		if len(content) == 0 {
			return r, errors.New("it is empty, as it also is while a split or merge writes it")
		}
		body, ok := bytes.CutPrefix(content, []byte(pb.Magic))
		if !ok {
			return r, errors.New("it does not start with " + pb.Magic)
		}
		var m pb.RegionInfo
		if _, err := pb.UnmarshalDelimited(body, &m); err != nil {
			return r, err
		}
		if r, role, err = newRegion(&m); err == nil && r.EncodedName != path.Base(dir) {
			err = fmt.Errorf("it describes %s, which is not the name of its directory", r.describe())
		}
		return r, err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return r, holdsNothing, t.checkAbandoned(ctx, dir)
	}
	return r, role, err
}

// checkAbandoned makes sure that a region directory without a region info holds no data.
func (t *Table) checkAbandoned(ctx context.Context, dir string) error {
	for _, family := range t.Families {
		found, err := t.root.findFile(ctx, path.Join(dir, family.Name), 0, anyFile)
		if err != nil {
			return err
		}
		if found != "" {
			return fmt.Errorf("%s has store files but no %s: a split is under way, or the file was lost", t.root.source.Locate(dir), regionInfoFile)
		}
	}
	return nil
}

// readStores finds the files of a region under dir, which is a table's or a version 1 snapshot's.
func (t *Table) readStores(ctx context.Context, dir string, r *Region, p *problems) {
	dir = path.Join(dir, r.EncodedName)
	p.add(t.root.checkReplayed(ctx, path.Join(dir, editsDir), func(e storage.Entry) bool {
		return e.Size > 0 && strings.Trim(e.Name, "0123456789") == ""
	}))
	list := t.root.listStable
	if t.Snapshot != "" {
		list = t.root.list
	}
	r.Stores = make([]Store, len(t.Families))
	for i, family := range t.Families {
		s := storeReader{
			root: t.root, problems: p, dir: path.Join(dir, family.Name),
			store: Target{Table: t.Name, Region: r.EncodedName, Family: family.Name},
		}
		entries, err := list(ctx, s.dir)
		if p.add(err) {
			continue
		}
		if hasDir(entries, editFilesDir) {
			p.add(t.root.checkReplayed(ctx, path.Join(s.dir, editFilesDir), anyFile))
		}
		if t.Snapshot != "" {
			s.addPlaceholders(ctx, entries)
		} else {
			s.addTracked(ctx, family, entries)
		}
		r.Stores[i].Files = s.sorted()
	}
}

func (r *Root) checkReplayed(ctx context.Context, dir string, holdsEdits func(storage.Entry) bool) error {
	found, err := r.findFile(ctx, dir, 0, holdsEdits)
	if found != "" {
		return fmt.Errorf("%s holds unreplayed edits, which the store files lack until HBase opens the region", r.source.Locate(found))
	}
	return err
}
