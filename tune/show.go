package tune

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/render"
)

// WriteText writes the current settings, those that no other beats, and the recommendation.
func (r *Report) WriteText(w io.Writer) error { return r.page(false).WriteText(w) }

// WriteHTML writes the same as one self-contained page, with plots of size against speed.
func (r *Report) WriteHTML(w io.Writer) error { return r.page(true).WriteHTML(w) }

// page puts the answer where the eye falls: at the top in a browser, and at the bottom in a terminal.
func (r *Report) page(answerFirst bool) *render.Page {
	p := &render.Page{Title: "Storage settings for " + r.Source}
	for _, f := range r.Families {
		if f.Recommended == nil {
			p.Sections = append(p.Sections, render.Section{Title: "Family " + f.Name, Notes: f.Notes})
			continue
		}
		sections := []render.Section{f.trialSection()}
		if len(f.Filters) > 0 {
			sections = append(sections, f.filterSection())
		}
		if answerFirst {
			sections = slices.Insert(sections, 0, f.recommendation(r.Aim))
		} else {
			sections = append(sections, f.recommendation(r.Aim))
		}
		p.Sections = append(p.Sections, sections...)
	}
	p.Sections = append(p.Sections, render.Section{Title: "About the speeds", Notes: []string{r.Caveat}})
	return p
}

// String returns the codec, the encoding and the block size.
func (t *Trial) String() string {
	return fmt.Sprintf("%s, %s, blocks of %s", t.Compression, t.Encoding, render.Bytes(int64(t.BlockSize)))
}

func (f *Family) mark(t *Trial) string {
	var marks []string
	if t == f.Current {
		marks = append(marks, "current")
	}
	if t == f.Recommended {
		marks = append(marks, "recommended")
	}
	return strings.Join(marks, ", ")
}

func (f *Family) trialSection() render.Section {
	s := render.Section{
		Title: "Family " + f.Name + ": the settings that no other beats",
		Fields: render.Fields("size now", render.Bytes(f.Size), "sample", fmt.Sprintf("%s, %s unencoded", render.Plural(f.SampleCells, "cell"), render.Bytes(f.SampleBytes)),
			"settings tried", len(f.Trials)),
		Table: render.NewTable("codec", "encoding", ">block size", ">size", ">write, cells/s", ">scan, cells/s", ">look-ups/s", ""),
		Pictures: []render.Picture{
			f.plot("Size against scans", "cells a second", func(t *Trial) float64 { return t.Scan }),
			f.plot("Size against look-ups", "look-ups a second", func(t *Trial) float64 { return t.LookUps }),
		},
	}
	// Timings are noisy, so a setting must gain more than that over each smaller one to earn a line.
	const noise = 1.15
	var shown []*Trial
	folded := 0
	for _, t := range f.Trials {
		matched := slices.ContainsFunc(shown, func(smaller *Trial) bool {
			return noise*smaller.Write >= t.Write && noise*smaller.Scan >= t.Scan && noise*smaller.LookUps >= t.LookUps
		})
		if mark := f.mark(t); t.Unbeaten && !matched || mark != "" {
			shown = append(shown, t)
			s.Table.Add(t.Compression, t.Encoding, render.Bytes(int64(t.BlockSize)), render.Bytes(t.Size),
				render.Short(t.Write), render.Short(t.Scan), render.Short(t.LookUps), mark)
		} else if t.Unbeaten {
			folded++
		}
	}
	if folded > 0 {
		s.Notes = []string{fmt.Sprintf("Left out: %d more that are at most 15%% faster than a smaller one. The JSON has them all.", folded)}
	}
	return s
}

func (f *Family) plot(title, unit string, speed func(*Trial) float64) render.Picture {
	var points []render.Point
	var legend []render.Swatch
	for _, t := range f.Trials {
		color := render.Color(t.Options.Compression)
		points = append(points, render.Point{
			X: float64(t.Size), Y: max(1, speed(t)), Color: color, Faint: !t.Unbeaten && f.mark(t) == "", Mark: f.mark(t),
			Tip: fmt.Sprintf("%v: %s, %s %s", t, render.Bytes(t.Size), render.Short(speed(t)), unit),
		})
		if swatch := (render.Swatch{Color: color, Text: t.Compression}); !slices.Contains(legend, swatch) {
			legend = append(legend, swatch)
		}
	}
	p := render.Scatter(title, points,
		render.Axis{Title: "predicted size; faint settings are beaten", Binary: true, Format: func(v float64) string { return render.Bytes(int64(v)) }},
		render.Axis{Title: unit, Format: render.Short})
	p.Legend = legend
	return p
}

func (f *Family) filterSection() render.Section {
	t := render.NewTable("type", ">size", ">write, cells/s", ">absent rows/s", ">absent columns/s", "")
	for _, b := range f.Filters {
		t.Add(b.Type, render.Bytes(b.Size), render.Short(b.Write), render.Short(b.AbsentRows), render.Short(b.AbsentColumns),
			map[bool]string{true: "recommended"}[b.Type == f.Bloom])
	}
	return render.Section{Title: "Family " + f.Name + ": Bloom filters", Table: t}
}

func (f *Family) recommendation(aim string) render.Section {
	t := f.Recommended
	s := render.Section{Title: fmt.Sprintf("Family %s: recommended for %s", f.Name, aim), Fields: render.Fields("settings", t), Code: f.Alter, Notes: f.Notes}
	if c := f.Current; c == t {
		s.Fields[0].Value += ", as now"
	} else if c != nil {
		s.Fields = append(s.Fields, render.Fields("against the current", fmt.Sprintf("size x %.2f, writes x %.2f, scans x %.2f, look-ups x %.2f",
			float64(t.Size)/float64(c.Size), t.Write/c.Write, t.Scan/c.Scan, t.LookUps/c.LookUps))...)
	}
	return s
}
