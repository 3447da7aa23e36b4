package scan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A MOBSource lends the open MOB file of that name, which that table wrote for that family, to use. If
// the file is missing, its error matches fs.ErrNotExist.
type MOBSource func(table, family, name string, use func(*hfile.Reader) error) error

// A mobResolver is a Visitor that puts values in the place of pointers into MOB files.
type mobResolver struct {
	Visitor
	source       MOBSource
	families     []string
	emptyMissing bool
	resolved     [1]kv.Cell
}

func (p *Plan) newMOBResolver(source MOBSource, out Visitor) *mobResolver {
	var families []string
	for _, f := range p.families {
		if f != nil && f.MOB {
			families = append(families, f.Name)
		}
	}
	if families == nil || p.scan.RawMOB {
		return nil
	}
	return &mobResolver{Visitor: out, source: source, families: families, emptyMissing: p.scan.EmptyMissingMOB}
}

func isMOBPointer(c kv.Cell) bool {
	_, ok := c.Tags.Find(kv.TagMOBReference)
	return ok
}

func (m *mobResolver) Cells(cells []kv.Cell) error {
	if !slices.Contains(m.families, string(cells[0].Family)) {
		return m.Visitor.Cells(cells)
	}
	for i := range cells {
		cell := cells[i : i+1]
		if isMOBPointer(cells[i]) {
			if err := m.resolve(&cells[i]); err != nil {
				return fmt.Errorf("the MOB value of cell %v: %w", cells[i].Key, err)
			}
			cell = m.resolved[:]
		}
		if err := m.Visitor.Cells(cell); err != nil {
			return err
		}
	}
	return nil
}

func (m *mobResolver) resolve(pointer *kv.Cell) (err error) {
	c := &m.resolved[0]
	c.Key, c.SequenceID, c.Value, c.Tags = pointer.Key, pointer.SequenceID, c.Value[:0], c.Tags[:0]
	for tagType, value := range pointer.Tags.All() {
		if tagType != kv.TagMOBReference && tagType != kv.TagMOBTable && err == nil {
			c.Tags, err = c.Tags.Append(tagType, value)
		}
	}
	table, hasTable := pointer.Tags.Find(kv.TagMOBTable)
	switch {
	case err != nil:
		return err
	case m.source == nil:
		return errors.New("the scan was given no source of MOB files")
	case hasTable && len(pointer.Value) > 4:
		size, name := binary.BigEndian.Uint32(pointer.Value), pointer.Value[4:]
		err = m.source(string(table), string(c.Family), string(name), func(r *hfile.Reader) error { return fetchMOB(r, c, size) })
	case !m.emptyMissing:
		return errors.New("the pointer to it is malformed")
	}
	if _, damaged := errors.AsType[*hfile.CorruptError](err); m.emptyMissing && (damaged || errors.Is(err, fs.ErrNotExist)) {
		return nil
	}
	return err
}

// fetchMOB, unlike HBase, checks that the cell which it finds is the one that was meant.
func fetchMOB(r *hfile.Reader, c *kv.Cell, size uint32) error {
	it := r.NewIterator(hfile.IterOptions{Threads: 1})
	defer it.Close()
	for ok := it.SeekGE(c.Key); ok && r.Order().Compare(&it.Cell().Key, &c.Key) == 0; ok = it.Next() {
		if value := it.Cell().Value; uint32(len(value)) == size {
			c.Value = append(c.Value, value...)
			return nil
		}
	}
	if err := it.Err(); err != nil {
		return err
	}
	return fmt.Errorf("%s has no such cell of %d bytes", r.Path(), size)
}
