package figure

import (
	"image"
	"image/color"
	"iter"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// pixelSize is the output resolution.
const pixelSize = vg.Inch / dpi

// A frame is the area inside a panel's axes.
type frame struct {
	draw.Canvas
	x, y                   *scale
	normalizeX, normalizeY func(float64) float64 // from values to fractions of the frame
}

func newFrame(c draw.Canvas, x, y *scale) frame {
	return frame{c, x, y, x.makeNormalizer(), y.makeNormalizer()}
}

func (f frame) canDisplay(x, y float64) bool { return f.x.canDisplay(x) && f.y.canDisplay(y) }

func (f frame) toPoint(x, y float64) vg.Point {
	return vg.Point{X: f.X(f.normalizeX(x)), Y: f.Y(f.normalizeY(y))}
}

// findRuns yields the bounds [from, to) of each maximal run of visible indices below n.
func findRuns(n int, isVisible func(int) bool) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < n; from++ {
			to := from
			for to < n && isVisible(to) {
				to++
			}
			if to > from && !yield(from, to) {
				return
			}
			from = to
		}
	}
}

// decimateLine converts a line to page coordinates. Of consecutive points in one pixel column it keeps the extremes,
// which preserves every peak.
func (f frame) decimateLine(x, y []float64, keep extremes) (line []vg.Point) {
	for _, i := range selectExtremes(y, y, keep, func(i int) int { return int(f.X(f.normalizeX(x[i])) / pixelSize) }) {
		line = append(line, f.toPoint(x[i], y[i]))
	}
	return line
}

// strokeLine draws the part of a line that lies within the frame.
func (f frame) strokeLine(style draw.LineStyle, line []vg.Point) {
	f.StrokeLines(style, f.ClipLinesXY(line)...)
}

// drawDisc draws a disc, if its centre is within the frame.
func (f frame) drawDisc(centre vg.Point, radius vg.Length, paint color.Color) {
	if !f.Contains(centre) {
		return
	}
	var outline [20]vg.Point
	for i := range outline {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(outline)))
		outline[i] = centre.Add(vg.Point{X: radius * vg.Length(cos), Y: radius * vg.Length(sin)})
	}
	f.FillPolygon(paint, outline[:])
}

// newBlankImage returns a white image of the frame's size.
func (f frame) newBlankImage() *image.NRGBA {
	size := f.Size()
	img := image.NewNRGBA(image.Rect(0, 0, max(1, int(size.X/pixelSize+0.5)), max(1, int(size.Y/pixelSize+0.5))))
	for i := range img.Pix {
		img.Pix[i] = 0xff
	}
	return img
}

// fillWithImage draws img over the frame and redraws the axis lines.
func (f frame) fillWithImage(img image.Image) {
	f.DrawImage(f.Rectangle, img)
	f.StrokeLines(axisLine, []vg.Point{{X: f.Min.X, Y: f.Max.Y}, f.Min, {X: f.Max.X, Y: f.Min.Y}})
}
