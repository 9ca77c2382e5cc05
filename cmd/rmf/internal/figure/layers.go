package figure

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Layer is a [Curve], [Band], [Points], [Rule], [Raster] or [Heat]. A nil Color is Blue.
type Layer interface {
	extendRange(x, y *scale)
	draw(f frame)
}

// A Curve joins the points (X[i], Y[i]).
type Curve struct {
	Label  string
	X, Y   []float64
	Color  color.Color
	Dashed bool
	Thin   bool
}

// ColorCurves returns the curves as layers, coloured in order.
func ColorCurves(curves []Curve) []Layer {
	layers := make([]Layer, len(curves))
	for i, curve := range curves {
		curve.Color = Color(i, len(curves))
		layers[i] = curve
	}
	return layers
}

func (c Curve) extendRange(x, y *scale) {
	x.extendRange(c.X...)
	y.extendRange(c.Y...)
	y.hasMargin = true
}

func (c Curve) newLineStyle() draw.LineStyle {
	style := draw.LineStyle{Color: cmp.Or(c.Color, Blue), Width: 1.4}
	if c.Thin {
		style.Width = 0.7
	}
	if c.Dashed {
		style.Dashes = []vg.Length{4.5, 2.5}
	}
	return style
}

func (c Curve) draw(f frame) {
	for from, to := range findRuns(len(c.X), func(i int) bool { return f.canDisplay(c.X[i], c.Y[i]) }) {
		line, style := f.decimateLine(c.X[from:to], c.Y[from:to], keepMin|keepMax), c.newLineStyle()
		if to-from == 1 {
			f.drawDisc(line[0], style.Width, style.Color)
		} else {
			f.strokeLine(style, line)
		}
	}
}

func (c Curve) newLegendEntry() legendEntry {
	return legendEntry{label: c.Label, drawSwatch: func(f frame) { f.StrokeLine2(c.newLineStyle(), f.Min.X, f.Center().Y, f.Max.X, f.Center().Y) }}
}

// A Band shades the area between Low and High. On a log axis, a Low of 0 or less reaches the bottom.
type Band struct {
	Label        string
	X, Low, High []float64
	Color        color.Color
}

// computeFillColor returns a translucent colour, which keeps overlapping layers visible.
func (b Band) computeFillColor() color.Color {
	paint, _ := color.NRGBAModel.Convert(cmp.Or(b.Color, Blue)).(color.NRGBA)
	paint.A = 71
	return paint
}

func (b Band) newLegendEntry() legendEntry {
	return legendEntry{label: b.Label, drawSwatch: func(f frame) {
		f.SetColor(b.computeFillColor())
		f.Fill(f.Path())
	}}
}

func (b Band) extendRange(x, y *scale) {
	Curve{X: b.X, Y: b.High}.extendRange(x, y)
	y.extendRange(b.Low...)
}

func (b Band) draw(f frame) {
	isVisible := func(i int) bool { return f.canDisplay(b.X[i], b.High[i]) && !math.IsNaN(b.Low[i]) }
	for from, to := range findRuns(len(b.X), isVisible) {
		lower := f.decimateLine(b.X[from:to], b.Low[from:to], keepMin)
		slices.Reverse(lower)
		outline := append(f.decimateLine(b.X[from:to], b.High[from:to], keepMax), lower...)
		f.FillPolygon(b.computeFillColor(), f.ClipPolygonXY(outline))
	}
}

// Points marks each (X[i], Y[i]), with a bar from Low[i] to High[i] if those are given.
type Points struct {
	Label     string
	X, Y      []float64
	Low, High []float64
	Color     color.Color
	Open      bool // rings in place of discs
}

const markerRadius vg.Length = 2.3

// ComputeBounds returns y − k·spread and y + k·spread, the Low and High of a [Band] or of [Points].
func ComputeBounds(y, spread []float64, k float64) (low, high []float64) {
	low, high = make([]float64, len(y)), make([]float64, len(y))
	for i := range y {
		low[i], high[i] = y[i]-k*spread[i], y[i]+k*spread[i]
	}
	return low, high
}

func (p Points) extendRange(x, y *scale) {
	Curve{X: p.X, Y: p.Y}.extendRange(x, y)
	y.extendRange(p.Low...)
	y.extendRange(p.High...)
	x.hasMargin = true
}

func (p Points) draw(f frame) {
	radius := markerRadius
	if len(p.X) > 60 {
		radius = 1.3
	}
	occupied := map[[2]int]bool{} // overlapping markers are skipped
	for i, x := range p.X {
		if !f.canDisplay(x, p.Y[i]) {
			continue
		}
		centre := f.toPoint(x, p.Y[i])
		cell := [2]int{int(centre.X / radius), int(centre.Y / radius)}
		if !f.Contains(centre) || occupied[cell] {
			continue
		}
		occupied[cell] = true
		if p.Low != nil && !math.IsNaN(p.Low[i]+p.High[i]) {
			f.strokeLine(draw.LineStyle{Color: cmp.Or(p.Color, Blue), Width: 0.8}, []vg.Point{f.toPoint(x, p.Low[i]), f.toPoint(x, p.High[i])})
		}
		p.drawMarker(f, centre, radius)
	}
}

func (p Points) drawMarker(f frame, centre vg.Point, radius vg.Length) {
	f.drawDisc(centre, radius, cmp.Or(p.Color, Blue))
	if p.Open {
		f.drawDisc(centre, 0.62*radius, color.White)
	}
}

func (p Points) newLegendEntry() legendEntry {
	return legendEntry{label: p.Label, drawSwatch: func(f frame) { p.drawMarker(f, f.Center(), markerRadius) }}
}

// A Rule is a grey dashed line across the panel at y = At.
type Rule struct{ At float64 }

func (r Rule) extendRange(x, y *scale) { Curve{Y: []float64{r.At}}.extendRange(x, y) }

func (r Rule) draw(f frame) {
	Curve{X: []float64{f.x.low, f.x.high}, Y: []float64{r.At, r.At}, Color: Grey, Dashed: true, Thin: true}.draw(f)
}
