package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/scan"
)

const (
	descriptionFile = ".snapshotinfo"
	manifestFile    = "data.manifest"
)

// Snapshot reads the layout of a snapshot, without opening any HFile. Its errors are those of Table.
func (r *Root) Snapshot(ctx context.Context, name string) (*Table, error) {
	dir := path.Join(snapshotDir, name)
	if !qualifierPattern.MatchString(name) {
		return nil, r.notFound(ctx, "snapshot", name, r.Snapshots)
	}
	description, err := readRecord(ctx, r, path.Join(dir, descriptionFile), maxRecordSize, parseDescription)
	if err != nil && r.lacksDir(ctx, dir) {
		return nil, r.notFound(ctx, "snapshot", name, r.Snapshots)
	} else if err != nil {
		return nil, err
	}
	t := r.newTable(description.GetTable())
	t.Snapshot, t.Taken = name, time.UnixMilli(description.GetCreationTime())
	t.SkipFlush = description.GetType() == skipFlushType
	read := t.readManifest
	if description.GetVersion() == 0 {
		read = t.readVersion1
	}
	var p problems
	if err := read(ctx, dir, &p); err != nil {
		return nil, err
	}
	if _, err := t.finish(ctx, p); err != nil {
		return nil, err
	}
	if t.SkipFlush {
		r.options.Notify.Sendf(scan.SkipFlushSnapshot, "%v %s", t, SkipFlushCaveat)
	}
	return t, nil
}

// skipFlushType is SnapshotDescription.Type.SKIPFLUSH.
const skipFlushType = 2

// SkipFlushCaveat says what a snapshot with Table.SkipFlush lacks.
const SkipFlushCaveat = "was taken with SKIPFLUSH, so it lacks the writes and deletes that had not been flushed by then"

// parseDescription leaves the table's name in its full form.
func parseDescription(content []byte) (*pb.SnapshotDescription, error) {
	m := new(pb.SnapshotDescription)
	if err := proto.Unmarshal(content, m); err != nil {
		return nil, err
	}
	if v := m.GetVersion(); v != 0 && v != 2 { // the first version is recorded as 0
		return nil, block.Unsupported(fmt.Sprintf("snapshots of version %d are not supported", v))
	}
	table, ok := fullName(m.GetTable())
	if !ok {
		return nil, fmt.Errorf("%s cannot be the name of a table", quote(m.GetTable()))
	}
	m.Table = &table
	return m, nil
}

// readVersion1 reads a snapshot that has the shape of a table's directory.
func (t *Table) readVersion1(ctx context.Context, dir string, p *problems) error {
	if err := t.readSchema(ctx, dir); err != nil {
		return err
	}
	regions, mob := t.readRegions(ctx, dir, p)
	t.setRegions(regions, p)
	p.addEach(ctx, len(t.Regions), func(i int, p *problems) { t.readStores(ctx, dir, &t.Regions[i], p) })
	for i := range mob {
		t.readStores(ctx, dir, &mob[i], p)
		t.addMOBFiles(&mob[i])
	}
	return nil
}

func (t *Table) addMOBFiles(r *Region) {
	for _, store := range r.Stores {
		t.MOBFiles = append(t.MOBFiles, store.Files...)
	}
}

func (t *Table) readManifest(ctx context.Context, dir string, p *problems) error {
	name, limit := path.Join(dir, manifestFile), cmp.Or(t.root.options.MaxManifestSize, DefaultMaxManifestSize)
	encoded, err := readRecord(ctx, t.root, name, limit, func(content []byte) ([][]byte, error) {
		var m pb.SnapshotManifest
		if err := proto.Unmarshal(content, &m); err != nil {
			return nil, err
		}
		return m.GetRegions(), t.setSchema(m.GetSchema())
	})
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%v is unfinished, or was not copied whole: %w", t, err)
	} else if err != nil {
		return err
	}
	var regions []Region
	for i := range encoded {
		var m pb.RegionManifest
		if err := proto.Unmarshal(encoded[i], &m); err != nil {
			return t.root.damaged(name, fmt.Errorf("region %d of %d: %w", i+1, len(encoded), err))
		}
		encoded[i] = nil
		r, role, err := newRegion(m.GetInfo())
		if err != nil {
			p.add(t.root.damaged(name, err))
		}
		if role == holdsNothing {
			continue
		}
		if t.setStores(ctx, name, &r, &m, p); role == holdsMOBFiles {
			t.addMOBFiles(&r)
		} else {
			regions = append(regions, r)
		}
	}
	t.setRegions(regions, p)
	return nil
}

func (t *Table) setStores(ctx context.Context, manifest string, r *Region, m *pb.RegionManifest, p *problems) {
	r.Stores = make([]Store, len(t.Families))
	for _, family := range m.GetFamilies() {
		if len(family.GetFiles()) == 0 {
			continue
		}
		s := storeReader{root: t.root, problems: p, dir: manifest, files: make([]File, 0, len(family.GetFiles()))}
		i, err := t.FamilyIndex(string(family.GetName()))
		if err != nil || r.Stores[i].Files != nil {
			s.fail(fmt.Errorf("%s lists the family %s twice, or the schema lacks it", r.describe(), quote(string(family.GetName()))))
			continue
		}
		s.store = Target{Table: t.Name, Region: r.EncodedName, Family: t.Families[i].Name}
		for _, entry := range family.GetFiles() {
			if err := s.addFromManifest(ctx, entry); err != nil {
				s.fail(fmt.Errorf("region %s, family %s: %w", r.EncodedName, quote(s.store.Family), err))
			}
		}
		r.Stores[i].Files = s.sorted()
	}
}

func (s *storeReader) addFromManifest(ctx context.Context, entry *pb.RegionManifest_File) error {
	f, kind, err := parseFileName(s.store, entry.GetName())
	if err != nil {
		return err
	}
	switch f.Size = int64(entry.GetSize()); {
	case kind == referenceFile && entry.Reference != nil:
		err = f.setHalf(entry.GetReference())
	case kind == referenceFile:
		own := s.store
		own.Name = f.Name
		err = s.root.tryPlaces(own, func(name string) error { return s.root.readReference(ctx, name, &f) })
	case entry.Reference != nil:
		err = errors.New("it has a split key, but not the name of a reference")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	s.files = append(s.files, f)
	return nil
}
