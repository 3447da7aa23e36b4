package table

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// IsPointerName reports whether HBase takes a file of that name for a link or a reference.
func IsPointerName(name string) bool {
	if !strings.ContainsAny(name, ".=") {
		return false
	}
	_, kind, err := parseFileName(Target{}, name)
	return err == nil && kind != plainFile
}

// OpenStoreFile opens an HFile, a link or a reference by its path in the root, which ends in
// NAMESPACE/TABLE/REGION/FAMILY/NAME.
func (r *Root) OpenStoreFile(ctx context.Context, name string) (*OpenFile, error) {
	const depth = 5
	parts := strings.Split(name, "/")
	if len(parts) < depth {
		return nil, fmt.Errorf("%s is not in a family's directory", r.source.Locate(name))
	}
	parts = parts[len(parts)-depth:]
	entry, err := r.source.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	t := &Table{Name: parts[0] + ":" + parts[1], root: r}
	if t.Name == metaTable {
		t.Order = kv.MetaOrder
	}
	s := storeReader{root: r, problems: new(problems), store: Target{Table: t.Name, Region: parts[2], Family: parts[3]}, dir: path.Dir(name)}
	if s.addFromDir(ctx, parts[4], entry.Size); len(s.files) == 0 {
		return nil, errors.Join(*s.problems...)
	}
	return t.open(ctx, s.files[0])
}

// HasMOBFile reports whether the file that a MOB pointer names is there, live or in the archive.
func (r *Root) HasMOBFile(ctx context.Context, writingTable, family, name string) (bool, error) {
	table, ok := fullName(writingTable)
	if !ok || !isFamilyName(family) || !hfilePattern.MatchString(name) {
		return false, nil
	}
	_, err := r.statTarget(ctx, &File{Target: Target{table, mobRegion(table), family, name}})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// RowsIn returns the range of the target's rows that the file gives a region.
func (f *OpenFile) RowsIn(region *Region) hfile.IterOptions {
	rows, order := hfile.IterOptions{Start: region.Start, Stop: region.End}, f.Reader.Order()
	if f.Half == Top && order.CompareRows(f.SplitRow, rows.Start) > 0 {
		rows.Start = f.SplitRow
	}
	if f.Half == Bottom && (len(rows.Stop) == 0 || order.CompareRows(f.SplitRow, rows.Stop) < 0) {
		rows.Stop = f.SplitRow
	}
	return rows
}
