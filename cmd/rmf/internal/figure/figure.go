// Package figure renders publication-quality plots as PNG, SVG or PDF.
//
// A [Figure] is a plain description: panels, each with two axes and some layers. Ranges, ticks
// and legends follow from the data.
//
//	fig := figure.Figure{Panels: []figure.Panel{{
//		X: figure.Axis{Label: "time t"},
//		Y: figure.Axis{Label: "firing intensity β", Log: true},
//		Layers: []figure.Layer{
//			figure.Band{Label: "simulation", X: t, Low: low, High: high, Color: figure.Orange},
//			figure.Curve{Label: "mean field", X: t, Y: beta},
//		},
//	}}}
//	err := fig.Write(w, "pdf")
//
// Text is plain Unicode, never markup: Greek letters and superscripts such as 10⁻³ work in every format. A value
// that an axis cannot display (NaN, an infinity, zero on a log axis) leaves a gap. Layers are decimated to the
// output resolution, so the file size is bounded.
package figure

import (
	"cmp"
	"io"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Formats are the extensions that [Figure.Write] can write.
var Formats = []string{"png", "svg", "pdf"}

// dpi is the resolution of PNG files, and of heat maps and dense rasters in every format.
const dpi = 200

// A Figure is a grid of panels.
type Figure struct {
	Title       string
	Panels      []Panel // row by row
	ColumnCount int     // of the grid; default 1
	// Width and Height are in inches. By default the width is 6.5, or more for three columns, and the height depends
	// on the number of rows.
	Width, Height float64
}

// A Panel is one pair of axes. Layers are drawn in order; those with a label appear in the legend, which is above
// the axes.
type Panel struct {
	Title  string
	X, Y   Axis
	Layers []Layer
}

// An Axis is a label and a scale.
type Axis struct {
	Label      string
	Log        bool
	Integer    bool      // restrict ticks to integers
	Zero       bool      // include 0 in a linear axis
	Min, Max   float64   // the range, if Min < Max; otherwise that of the data
	Ticks      []float64 // the values to label, instead of round ones
	TickLabels []string  // for Ticks; by default their values
}

// FixRange returns the axis with its range fixed to that of the values, so that panels can share it.
func (a Axis) FixRange(values ...[]float64) Axis {
	s := newScale(a)
	for _, list := range values {
		s.extendRange(list...)
	}
	s.finalizeRange()
	a.Min, a.Max = s.low, s.high
	return a
}

// Write draws the figure in one of [Formats].
func (f Figure) Write(w io.Writer, format string) error {
	width, height := f.computePageSize()
	switch format {
	case "png":
		canvas := &pngCanvas{scale: 1, Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))}
		f.draw(draw.New(canvas))
		return writePNG(w, canvas.Image())
	case "pdf":
		canvas := newPDFCanvas(width, height)
		f.draw(draw.NewCanvas(canvas, width, height))
		return canvas.doc.Output(w)
	}
	svg, err := f.SVG()
	_, writeErr := io.WriteString(w, svg)
	return cmp.Or(err, writeErr)
}

// computeGridSize returns the numbers of rows and columns.
func (f Figure) computeGridSize() (rowCount, columnCount int) {
	columnCount = max(1, min(f.ColumnCount, len(f.Panels)))
	return max(1, (len(f.Panels)+columnCount-1)/columnCount), columnCount
}

func (f Figure) computePageSize() (width, height vg.Length) {
	rowCount, columnCount := f.computeGridSize()
	defaultHeight := 0.5 + 2.2*float64(rowCount)
	if len(f.Panels) == 1 {
		defaultHeight = 3.8
	}
	return vg.Length(cmp.Or(f.Width, max(6.5, 2.9*float64(columnCount)))) * vg.Inch, vg.Length(cmp.Or(f.Height, defaultHeight)) * vg.Inch
}
