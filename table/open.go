package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/storage"
)

// An OpenFile is a File with its target open. If the target moves to the archive, it is read there.
type OpenFile struct {
	File
	// Reader reads the whole target, whatever Half says.
	Reader *hfile.Reader
	// Standing is the file's standing in the store that lists it.
	Standing hfile.Standing

	closer io.Closer
}

// Close closes the file. Close its iterators first.
func (f *OpenFile) Close() error { return f.closer.Close() }

// OpenFile opens one of the files of region.Stores[family]. The file may outlive the context. If it
// is missing, the error matches fs.ErrNotExist.
func (t *Table) OpenFile(ctx context.Context, region *Region, family int, file File) (*OpenFile, error) {
	f, err := t.open(ctx, file)
	if err != nil {
		return nil, t.inStore(region, family, &file, err)
	}
	return f, nil
}

// inStore says who needs a file, where its own path does not.
func (t *Table) inStore(region *Region, family int, f *File, err error) error {
	if f.Name == f.Target.Name {
		return err
	}
	return fmt.Errorf("the target of %s/%s/%s: %w", region.EncodedName, t.Families[family].Name, f.Name, err)
}

func (t *Table) open(ctx context.Context, file File) (*OpenFile, error) {
	first, name, err := t.root.openTarget(ctx, file.Target, file.Size)
	if err != nil {
		return nil, err
	}
	file.Size, ctx = first.Size(), context.WithoutCancel(ctx)
	source := newMovingFile(first, func() (storage.File, error) {
		f, _, err := t.root.openTarget(ctx, file.Target, file.Size)
		return f, err
	})
	o := t.root.options.Reader
	o.Path = t.root.source.Locate(name)
	r, err := hfile.NewReader(source, file.Size, o)
	if err == nil && r.Order() != t.Order && r.Trailer().Cells > 0 {
		err = fmt.Errorf("%s has its rows in the %v order, but %v has the %v order", o.Path, r.Order(), t, t.Order)
	}
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	// As in HBase, a link or reference ranks by its own name and by the length of its whole target.
	standing := r.StandingAs(file.Name)
	if file.Half == Top && (r.Info().Has(hfile.InfoSequenceID) || strings.Contains(file.Name, "_SeqId_")) {
		standing.SequenceID++
	}
	return &OpenFile{File: file, Reader: r, Standing: standing, closer: source}, nil
}

// OpenStore opens the live files of region.Stores[family]. The caller closes them.
func (t *Table) OpenStore(ctx context.Context, region *Region, family int) ([]*OpenFile, error) {
	listed := region.Stores[family].Files
	files := make([]*OpenFile, len(listed))
	var p problems
	p.addEach(ctx, len(listed), func(i int, p *problems) {
		var err error
		files[i], err = t.OpenFile(ctx, region, family, listed[i])
		p.add(err)
	})
	if files = slices.DeleteFunc(files, func(f *OpenFile) bool { return f == nil }); len(files) < len(listed) {
		p.add(context.Cause(ctx))
		return nil, errors.Join(p[0], CloseFiles(files))
	}
	live, replaced, err := DropReplaced(files)
	if err == nil {
		err = CloseFiles(replaced)
	}
	if err != nil {
		return nil, errors.Join(err, CloseFiles(files))
	}
	return live, nil
}

// CloseFiles closes all of the files, even if some fail.
func CloseFiles(files []*OpenFile) (err error) {
	for _, f := range files {
		err = errors.Join(err, f.Close())
	}
	return err
}

// DropReplaced divides all the files of one store into the live ones and those that a compaction has
// replaced, which stay beside its output until HBase archives them. It closes none, and keeps their order.
func DropReplaced(files []*OpenFile) (live, replaced []*OpenFile, err error) {
	inputs := map[string]bool{}
	for _, f := range files {
		names, err := f.Reader.Info().ReplacedFiles()
		if err != nil {
			return nil, nil, &hfile.CorruptError{Path: f.Reader.Path(), Offset: f.Reader.Trailer().FileInfoOffset, Err: err}
		}
		for _, name := range names {
			inputs[name] = true
		}
	}
	for _, f := range files {
		if inputs[f.Name] {
			replaced = append(replaced, f)
		} else {
			live = append(live, f)
		}
	}
	return live, replaced, nil
}

// OpenMOB opens the MOB file that a cell points to. The cell's kv.TagMOBTable names the table that
// wrote it; an empty name means this one. If the file is missing, the error matches fs.ErrNotExist.
func (t *Table) OpenMOB(ctx context.Context, writingTable, family, name string) (*OpenFile, error) {
	if _, err := t.FamilyIndex(family); err != nil {
		return nil, err
	}
	table, ok := fullName(cmp.Or(writingTable, t.Name))
	if !ok || !hfilePattern.MatchString(name) {
		return nil, fmt.Errorf("%v: a cell points to %s of table %s, which cannot be the name of a MOB file", t, quote(name), quote(table))
	}
	return t.open(ctx, File{Name: name, Target: Target{table, mobRegion(table), family, name}})
}

// CheckFiles makes sure that all files of the regions exist and have their recorded sizes, without
// opening any. A *LayoutError lists those that do not.
func (t *Table) CheckFiles(ctx context.Context, regions []Region) error {
	var p problems
	p.addEach(ctx, len(regions), func(i int, p *problems) {
		for family, store := range regions[i].Stores {
			for j := range store.Files {
				if _, err := t.root.statTarget(ctx, &store.Files[j]); err != nil {
					p.add(t.inStore(&regions[i], family, &store.Files[j], err))
				}
			}
		}
	})
	return p.asError(ctx, t)
}

// CheckMOBFiles is like CheckFiles, for MOBFiles.
func (t *Table) CheckMOBFiles(ctx context.Context) error {
	var p problems
	p.addEach(ctx, len(t.MOBFiles), func(i int, p *problems) {
		_, err := t.root.statTarget(ctx, &t.MOBFiles[i])
		p.add(err)
	})
	return p.asError(ctx, t)
}
