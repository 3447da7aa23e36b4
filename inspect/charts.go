package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/render"
)

func blockColor(kind string) render.Color {
	switch kind {
	case TypeTrailer:
		return render.Gray
	case TypeDamaged:
		return render.Alarm
	}
	colors := [block.TypeCount]render.Color{
		block.LeafIndex: 1, block.BloomChunk: 2, block.RootIndex: 3, block.FileInfo: 4,
		block.BloomMeta: 5, block.DeleteFamilyBloomMeta: 5, block.IntermediateIndex: 6, block.Meta: 7,
	}
	for t, color := range colors {
		if block.Type(t).String() == kind {
			return color
		}
	}
	return render.Gray
}

// picture draws each block of a small file. In a large one, neighbours of one type share a box.
func (m *BlockMap) picture() render.Picture {
	const boxes, boxesOnALine, mostLines = 1200, 40, 8
	var parts []render.Part
	most := len(m.List)/boxes + 1
	for list := m.List; len(list) > 0; {
		first, n, size := list[0], 0, int64(0)
		for ; n < min(most, len(list)) && list[n].Type == first.Type; n++ {
			size += list[n].Size
		}
		parts = append(parts, render.Part{Size: size, Color: blockColor(first.Type),
			Tip: fmt.Sprintf("%s at offset %d: %s, %s", first.Type, first.Offset, render.Plural(n, "block"), render.Bytes(size))})
		list = list[n:]
	}
	title := "The file from its first byte to its last"
	var legend []render.Swatch
	for _, t := range m.Totals {
		if legend = append(legend, render.Swatch{Color: blockColor(t.Type), Text: t.Type}); len(m.List) == 0 {
			title = "All files together"
			parts = append(parts, render.Part{Size: t.Size, Color: blockColor(t.Type), Tip: t.Type + ": " + render.Bytes(t.Size)})
		}
	}
	p := render.Strip(title, parts, min(mostLines, 1+len(parts)/boxesOnALine))
	p.Legend = legend
	return p
}

func (d *Distribution) picture(title string) render.Picture {
	var bars []render.Bar
	for _, b := range d.Buckets {
		label := fmt.Sprint(b.From)
		if b.From >= 1024 {
			label = strings.TrimSuffix(strings.ReplaceAll(render.Bytes(b.From), " ", ""), "B") + "+"
		} else if b.To > b.From {
			label = fmt.Sprintf("%d–%d", b.From, b.To)
		}
		bars = append(bars, render.Bar{Label: label, Parts: []render.Part{{Size: b.Count, Tip: fmt.Sprintf("%d to %d: %s", b.From, b.To, render.Count(b.Count))}}})
	}
	return render.Bars(title, render.HalfWidth, bars, render.Count)
}

func (t *Table) picture() render.Picture {
	const colors = 8
	bars := make([]render.Bar, len(t.Regions))
	for i, r := range t.Regions {
		bars[i].Label = cmp.Or(r.Start, "(start)")
		for j, f := range t.Families {
			size := r.FamilySizes[j]
			bars[i].Parts = append(bars[i].Parts, render.Part{Size: size, Color: render.Color(j % colors),
				Tip: fmt.Sprintf("family %s of region %s, from row %s: %s", f.Name, r.Name, bars[i].Label, render.Bytes(size))})
		}
	}
	p := render.Bars("Size of each region, in the order of their rows", render.FullWidth, bars, render.Bytes)
	for i, f := range t.Families {
		p.Legend = append(p.Legend, render.Swatch{Color: render.Color(i % colors), Text: f.Name})
	}
	return p
}
