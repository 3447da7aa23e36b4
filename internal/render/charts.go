package render

import (
	"fmt"
	"math"
	"slices"
)

// A Picture is a drawing, with a legend.
type Picture struct {
	Title         string
	Width, Height float64
	Boxes         []Box
	Dots          []Dot
	Labels        []Label
	Legend        []Swatch
}

// A Color is a place in the palette, from 0 to 7, or one of those below.
type Color int

// The colors with a meaning.
const (
	Gray Color = 8 + iota
	Alarm
	Rule
)

// A Box is a rectangle. Its tip appears under the pointer.
type Box struct {
	X, Y, W, H float64
	Color      Color
	Tip        string
}

// A Dot is a circle. One that is a ring marks another.
type Dot struct {
	X, Y, R     float64
	Color       Color
	Faint, Ring bool
	Tip         string
}

// A Label is text, anchored at its start, middle or end.
type Label struct {
	X, Y         float64
	Anchor, Text string
	Strong       bool
}

// A Swatch explains a color.
type Swatch struct {
	Color Color
	Text  string
}

// The widths of pictures that share a line with none, and with another.
const (
	FullWidth = 1000
	HalfWidth = 488
)

func round(v float64) float64 { return math.Round(10*v) / 10 }

func (p *Picture) box(x, y, w, h float64, color Color, tip string) {
	p.Boxes = append(p.Boxes, Box{round(x), round(y), round(w), round(h), color, tip})
}

func (p *Picture) label(x, y float64, anchor, text string) {
	p.Labels = append(p.Labels, Label{X: round(x), Y: round(y), Anchor: anchor, Text: text})
}

// A Part is a stretch of a strip, or of a bar.
type Part struct {
	Size  int64
	Color Color
	Tip   string
}

// Strip lays parts end to end over several lines, to scale; but none is too narrow to see.
func Strip(title string, parts []Part, lines int) Picture {
	const lineHeight, gap, narrowest = 26, 4, 3
	p := Picture{Title: title, Width: FullWidth, Height: float64(lines*(lineHeight+gap) - gap)}
	var total float64
	for _, part := range parts {
		total += float64(part.Size)
	}
	length := float64(lines * FullWidth)
	least := min(narrowest, length/2/float64(len(parts)))
	scale, at := (length-least*float64(len(parts)))/max(1, total), 0.0
	for _, part := range parts {
		for end := min(length, at+least+scale*float64(part.Size)); end-at > 1e-6; {
			line := math.Floor(at/FullWidth + 1e-9)
			stop := min(end, (line+1)*FullWidth)
			p.box(at-line*FullWidth, line*(lineHeight+gap), max(stop-at-0.7, (stop-at)*0.8), lineHeight, part.Color, part.Tip)
			at = stop
		}
	}
	return p
}

// A Bar is a stack of parts.
type Bar struct {
	Label string
	Parts []Part
}

func (b Bar) size() (size int64) {
	for _, part := range b.Parts {
		size += part.Size
	}
	return size
}

// Bars draws upright bars. format writes the sizes on the axis.
func Bars(title string, width float64, bars []Bar, format func(int64) string) Picture {
	const left, top, height, labelWidth, widest = 76, 10, 150, 64, 110
	p := Picture{Title: title, Width: width, Height: top + height + 24}
	highest := int64(1)
	for _, b := range bars {
		highest = max(highest, b.size())
	}
	for _, tick := range slices.Compact([]int64{0, highest / 2, highest}) {
		y := top + height*(1-float64(tick)/float64(highest))
		p.box(left, y, width-left, 1, Rule, "")
		p.label(left-6, y+4, "end", format(tick))
	}
	step := min(widest, (width-left)/float64(max(1, len(bars))))
	for i, b := range bars {
		x, y := left+step*float64(i), float64(top+height)
		for _, part := range b.Parts {
			if h := max(1, height*float64(part.Size)/float64(highest)); part.Size > 0 {
				y -= h
				p.box(x+step*0.1, y, max(0.2, step*0.8), h, part.Color, part.Tip)
			}
		}
		if every := int(math.Ceil(labelWidth / step)); i%every == 0 && x+step/2+labelWidth/3 < width {
			p.label(x+step/2, top+height+16, "middle", clip(b.Label, int(step*float64(every)/7.5)))
		}
	}
	return p
}

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// A Point is one of a scatter plot. Its coordinates must be positive.
type Point struct {
	X, Y  float64
	Color Color
	Faint bool
	// Mark, if it is set, is written beside a ring around the point.
	Mark, Tip string
}

// An Axis is logarithmic.
type Axis struct {
	Title  string
	Format func(float64) string
	// Binary puts the ticks at powers of two, and not at 1, 2 and 5 times those of ten.
	Binary bool
}

// A scale is an axis fitted to some values.
type scale struct{ low, high float64 }

func fit(points []Point, of func(Point) float64) scale {
	low, high := math.Inf(1), math.Inf(-1)
	for _, point := range points {
		low, high = min(low, of(point)), max(high, of(point))
	}
	margin := 1.02 * math.Pow(high/low, 0.07)
	return scale{low / margin, high * margin}
}

func (s scale) share(v float64) float64 { return math.Log(v/s.low) / math.Log(s.high/s.low) }

// ticks returns round values if the scale has enough of them.
func (s scale) ticks(binary bool) (ticks []float64) {
	base, steps := 10.0, []float64{1, 2, 5}
	if binary {
		base, steps = 2, []float64{1}
	}
	for power := 1.0; power < s.high; power *= base {
		for _, step := range steps {
			if v := power * step; s.low <= v && v <= s.high {
				ticks = append(ticks, v)
			}
		}
	}
	if len(ticks) < 2 {
		return []float64{s.low, math.Sqrt(s.low * s.high), s.high}
	}
	const most = 8
	var kept []float64
	for some := range slices.Chunk(ticks, (len(ticks)+most-1)/most) {
		kept = append(kept, some[0])
	}
	return kept
}

// Scatter plots points.
func Scatter(title string, points []Point, x, y Axis) Picture {
	const left, top, height = 50, 26, 270
	const width = HalfWidth - left - 30
	p := Picture{Title: title, Width: HalfWidth, Height: top + height + 42}
	xs, ys := fit(points, func(point Point) float64 { return point.X }), fit(points, func(point Point) float64 { return point.Y })
	p.box(left, top, 1, height, Gray, "")
	p.box(left, top+height, width, 1, Gray, "")
	for _, tick := range xs.ticks(x.Binary) {
		p.box(left+width*xs.share(tick), top, 1, height, Rule, "")
		p.label(left+width*xs.share(tick), top+height+16, "middle", x.Format(tick))
	}
	for _, tick := range ys.ticks(y.Binary) {
		p.box(left, top+height*(1-ys.share(tick)), width, 1, Rule, "")
		p.label(left-6, top+height*(1-ys.share(tick))+4, "end", y.Format(tick))
	}
	p.label(left+width/2, top+height+36, "middle", x.Title)
	p.label(0, 12, "start", y.Title)
	offset := -13.0 // marks go above and below by turns, so that two near each other stay legible
	for _, point := range points {
		dot := Dot{X: round(left + width*xs.share(point.X)), Y: round(top + height*(1-ys.share(point.Y))), R: 4.5, Color: point.Color, Faint: point.Faint, Tip: point.Tip}
		if p.Dots = append(p.Dots, dot); point.Mark != "" {
			p.Dots = append(p.Dots, Dot{X: dot.X, Y: dot.Y, R: 8, Ring: true, Tip: point.Tip})
			anchor := [...]string{"start", "middle", "middle", "middle", "end"}[int(5*xs.share(point.X))]
			p.Labels = append(p.Labels, Label{dot.X, dot.Y + offset, anchor, point.Mark, true})
			offset = 9 - offset
		}
	}
	return p
}

// Short returns a number with three digits or so, and k or M for thousands or millions.
func Short(v float64) string {
	for _, unit := range []string{"", "k", "M"} {
		if v < 999.5 {
			return fmt.Sprintf("%.3g%s", v, unit)
		}
		v /= 1000
	}
	return fmt.Sprintf("%.3gG", v)
}
