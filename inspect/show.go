package inspect

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/render"
	"github.com/gohfile/go-hfile/table"
)

// WriteText writes the description for people.
func (f *File) WriteText(w io.Writer) error {
	return (&render.Page{Title: f.Path, Sections: f.sections(true)}).WriteText(w)
}

// WriteHTML writes one self-contained page about some files, with pictures of their Blocks and Stats.
func WriteHTML(w io.Writer, files ...*File) error {
	p := render.Page{Title: render.Plural(len(files), "file")}
	for _, f := range files {
		sections := f.sections(false)
		if len(files) == 1 {
			p.Title = f.Path
		} else {
			sections[0].Title = f.Path
		}
		p.Sections = append(p.Sections, sections...)
	}
	return p.WriteHTML(w)
}

// WriteText writes the description for people.
func (t *Table) WriteText(w io.Writer) error { return t.page().WriteText(w) }

// WriteHTML writes one self-contained page, with pictures of the regions' sizes, and of any Blocks and Stats.
func (t *Table) WriteHTML(w io.Writer) error { return t.page().WriteHTML(w) }

func exactBytes(n int64) string {
	if n < 1024 {
		return render.Bytes(n)
	}
	return fmt.Sprintf("%s (%s bytes)", render.Bytes(n), render.Count(n))
}

func yesOrNo(b bool) string { return map[bool]string{true: "yes", false: "no"}[b] }

func (f *File) sections(listBlocks bool) []render.Section {
	sections := append([]render.Section{f.summary()}, damageSection(f.Damage)...)
	if f.Blocks != nil && !listBlocks {
		sections = append(sections, f.Blocks.section())
	}
	if f.Stats != nil && !listBlocks {
		sections = append(sections, f.Stats.sections("")...)
	}
	t := f.Trailer
	sections = append(sections, render.Section{Title: "Trailer", Fields: render.Fields(
		"offset", t.Offset, "first data block", t.FirstDataOffset, "last data block", t.LastDataOffset,
		"load-on-open section", t.LoadOnOpenOffset, "file info", t.FileInfoOffset,
		"uncompressed size", exactBytes(t.UncompressedSize), "comparator", t.Comparator,
	)}, f.indexSection(), f.filterSection(), f.infoSection())
	if f.Stats != nil && listBlocks {
		sections = append(sections, f.Stats.sections("")...)
	}
	if f.Blocks != nil && listBlocks {
		list := render.NewTable(">offset", "type", ">size", ">header", ">stored", ">checksums", ">unpacked")
		for _, b := range f.Blocks.List {
			list.Add(fmt.Sprint(b.Offset), b.Type, b.Size, b.Header, b.Stored, b.Checksums, b.Unpacked)
		}
		sections = append(sections, render.Section{Title: "Blocks", Table: list}, f.Blocks.section())
	}
	return sections
}

func (f *File) summary() render.Section {
	s := render.Section{Title: "Summary"}
	if p := f.Pointer; p != nil && p.Half == "whole" {
		s.Fields = render.Fields("link", p.Name)
	} else if p != nil {
		s.Fields = render.Fields("reference", p.Name, "stands for", fmt.Sprintf("the %s half, split at row %s", p.Half, p.SplitRow))
	}
	compression, checksum := strings.TrimSpace(f.Compression+" "+f.ZstdForm), f.Checksum
	if f.Compression != "NONE" {
		compression += fmt.Sprintf(", ratio %.2f", f.CompressionRatio)
	}
	if checksum != "NULL" {
		checksum += " for each " + render.Bytes(int64(f.BytesPerChecksum))
	}
	s.Fields = append(s.Fields, render.Fields(
		"size", exactBytes(f.Size), "cells", render.Count(f.Cells), "version", f.Version,
		"compression", compression, "encoding", f.Encoding, "block size", render.Bytes(int64(f.BlockSize))+", inferred",
		"checksums", checksum, "encrypted", yesOrNo(f.Encrypted), "tags", yesOrNo(f.Tags), "sequence ids", yesOrNo(f.SequenceIDs),
		"first key", f.FirstKey, "middle key", f.MidKey, "last key", f.LastKey,
	)...)
	if len(f.MetaBlocks) > 0 {
		s.Fields = append(s.Fields, render.Field{Name: "meta blocks", Value: strings.Join(f.MetaBlocks, ", ")})
	}
	return s
}

func damageSection(damage []string) []render.Section {
	if len(damage) == 0 {
		return nil
	}
	return []render.Section{{Title: "Damage", Notes: damage}}
}

func (f *File) indexSection() render.Section {
	s := render.Section{Title: "Index", Fields: render.Fields("levels", f.Trailer.IndexLevels, "uncompressed size", exactBytes(f.Trailer.DataIndexSize))}
	for i, entries := range f.IndexEntries {
		level, child := "intermediate level", "index block"
		if i == len(f.IndexEntries)-1 {
			level, child = "leaves", "data block"
		}
		if i == 0 {
			level = "root"
		}
		s.Fields = append(s.Fields, render.Field{Name: level, Value: render.Plural(entries, child)})
	}
	return s
}

func (f *File) filterSection() render.Section {
	s := render.Section{Title: "Bloom filters"}
	if len(f.Filters) == 0 {
		s.Notes = []string{"none"}
		return s
	}
	s.Table = render.NewTable("type", ">size", ">chunks", ">keys", ">room for", "hashes", ">expected errors")
	for _, b := range f.Filters {
		if b.PrefixLen > 0 {
			b.Type += fmt.Sprintf(" %d", b.PrefixLen)
		}
		s.Table.Add(b.Type, render.Bytes(b.Bytes), b.Chunks, b.Keys, b.MaxKeys, fmt.Sprintf("%d x %s", b.HashCount, b.Hash), fmt.Sprintf("%.2f%%", 100*b.ErrorRate))
	}
	return s
}

func (f *File) infoSection() render.Section {
	s := render.Section{Title: "File info"}
	for _, key := range slices.Sorted(maps.Keys(f.Info)) {
		value := fmt.Sprint(f.Info[key])
		if names, ok := f.Info[key].([]string); ok {
			value = cmp.Or(strings.Join(names, ", "), "no files")
		}
		s.Fields = append(s.Fields, render.Field{Name: key, Value: value})
	}
	return s
}

func (m *BlockMap) section() render.Section {
	s := render.Section{Title: "Bytes by type of block", Pictures: []render.Picture{m.picture()}}
	s.Table = render.NewTable("type", ">blocks", ">size", ">share", ">header", ">stored", ">checksums", ">unpacked")
	all := m.sum()
	for _, t := range append(slices.Clone(m.Totals), all) {
		s.Table.Add(t.Type, t.Count, t.Size, fmt.Sprintf("%.1f%%", 100*float64(t.Size)/float64(max(1, all.Size))), t.Header, t.Stored, t.Checksums, t.Unpacked)
	}
	return s
}

func (s *Stats) sections(of string) []render.Section {
	cells := render.Section{Title: "Cells" + of, Fields: render.Fields("rows", render.Count(s.Rows), "columns", render.Count(s.Columns), "cells", render.Count(s.Cells))}
	for _, kind := range cellTypes {
		cells.Fields = append(cells.Fields, render.Field{Name: kind.String(), Value: render.Count(s.Types[kind.String()])})
	}
	if cells.Fields = append(cells.Fields, render.Field{Name: "with tags", Value: render.Count(s.Tagged)}); s.Cells == 0 {
		return []render.Section{cells}
	}
	sizes := render.Section{Title: "Distributions" + of, Table: render.NewTable("", ">min", ">median", ">90%", ">99%", ">max", ">mean")}
	for _, d := range []struct {
		name string
		Distribution
	}{
		{"bytes in a key", s.KeyBytes}, {"bytes in a value", s.ValueBytes}, {"bytes in a row", s.RowBytes},
		{"cells in a row", s.RowCells}, {"versions of a column", s.Versions},
	} {
		sizes.Table.Add(d.name, d.Min, d.P50, d.P90, d.P99, d.Max, fmt.Sprintf("%.2f", d.Mean))
		sizes.Pictures = append(sizes.Pictures, d.picture(d.name))
	}
	largest := render.Section{Title: "Largest rows" + of, Table: render.NewTable(">bytes", ">cells", "row")}
	for _, row := range s.LargestRows {
		largest.Table.Add(row.Bytes, row.Cells, row.Row)
	}
	return []render.Section{cells, sizes, largest}
}

func (t *Table) page() *render.Page {
	p := &render.Page{Title: "table " + t.Name}
	if t.Snapshot != "" {
		p.Title = fmt.Sprintf("snapshot %s of %s", t.Snapshot, p.Title)
	}
	if t.SkipFlush {
		p.Title += ", which " + table.SkipFlushCaveat
	}
	families := render.NewTable("family", ">files", ">size", "compression", "encoding", "Bloom filter", ">block size", ">versions")
	for _, f := range t.Families {
		setting := func(key, usual string) string { return cmp.Or(f.Attributes[key], usual) }
		families.Add(f.Name, f.Files, render.Bytes(f.Size), setting("COMPRESSION", "NONE"), setting("DATA_BLOCK_ENCODING", "NONE"),
			setting("BLOOMFILTER", "ROW"), setting("BLOCKSIZE", "65536"), setting("VERSIONS", "1"))
	}
	regions := render.NewTable("region", ">files", ">cells", ">size", ">share", "first row")
	for _, r := range t.Regions {
		regions.Add(r.Name, len(r.Files), r.Cells, render.Bytes(r.Size), fmt.Sprintf("%.1f%%", 100*float64(r.Size)/float64(max(1, t.Size))), r.Start)
	}
	p.Sections = append(damageSection(t.Damage), render.Section{
		Title: "Summary", Fields: render.Fields("size", exactBytes(t.Size), "regions", len(t.Regions), "files", t.Files), Table: families,
	}, render.Section{
		Title: "Regions", Pictures: []render.Picture{t.picture()}, Table: regions,
		Fields: render.Fields(
			"smallest, median, largest", fmt.Sprintf("%s, %s, %s", render.Bytes(t.Skew.Smallest), render.Bytes(t.Skew.Median), render.Bytes(t.Skew.Largest)),
			"skew", fmt.Sprintf("the largest, %s, has %.2f times the mean size", t.Skew.LargestRegion, t.Skew.LargestOverMean),
			"without cells", t.Skew.EmptyRegions),
	})
	if t.Blocks != nil {
		p.Sections = append(p.Sections, t.Blocks.section())
	}
	for _, f := range t.Families {
		if f.Stats != nil {
			p.Sections = append(p.Sections, f.Stats.sections(" of family "+f.Name)...)
		}
	}
	return p
}
