package figure

import (
	"math"
	"slices"
	"sort"
)

// A Heat is a heat map with a colour bar. Cells extend halfway to their neighbours. A pixel that covers several
// cells shows their mean. A NaN cell is white.
type Heat struct {
	X, Y []float64 // the centres of the cells, increasing
	Z    []float64 // Z[i*len(Y)+j] is the value at (X[i], Y[j])
	// Scale is the colour bar. Values beyond its range, such as 0 if it is Log, take the colour of its end.
	Scale Axis
}

// computeCellEdges returns the bounds of the cells that have the given centres.
func computeCellEdges(centres []float64, s *scale) []float64 {
	n := len(centres)
	switch n {
	case 0:
		return nil
	case 1:
		return []float64{s.invertTransform(s.transform(centres[0]) - 0.5), s.invertTransform(s.transform(centres[0]) + 0.5)}
	}
	bounds := make([]float64, n+1)
	for i := 1; i < n; i++ {
		bounds[i] = s.invertTransform((s.transform(centres[i-1]) + s.transform(centres[i])) / 2)
	}
	bounds[0] = s.invertTransform(2*s.transform(centres[0]) - s.transform(bounds[1]))
	bounds[n] = s.invertTransform(2*s.transform(centres[n-1]) - s.transform(bounds[n-1]))
	return bounds
}

func (h Heat) extendRange(x, y *scale) {
	x.extendRange(computeCellEdges(h.X, x)...)
	y.extendRange(computeCellEdges(h.Y, y)...)
}

func (h Heat) newColorScale() *scale {
	s := newScale(h.Scale)
	s.extendRange(h.Z...)
	if s.Log && s.low < s.high && s.Min >= s.Max {
		limit := computeOutlierLimit(h.Z, s)
		s.low, s.isClipped = max(s.low, limit), s.low < limit
	}
	s.finalizeRange()
	return s
}

// computeOutlierLimit returns the lower limit of a log colour scale. It extends below the lower quartile by as
// many decades as the maximum is above it, and at least two, so that a few tiny values cannot flatten the rest.
func computeOutlierLimit(values []float64, s *scale) float64 {
	values = slices.DeleteFunc(slices.Clone(values), func(z float64) bool { return !s.canDisplay(z) })
	slices.Sort(values)
	quartile := values[len(values)/4]
	return quartile * min(quartile/s.high, 0.01)
}

// mapPixelsToCells returns, for each of n pixels along an axis, the range of cells that it shows.
func mapPixelsToCells(centres []float64, s *scale, n int) [][2]int {
	bounds, fraction := computeCellEdges(centres, s), s.makeNormalizer()
	for i, bound := range bounds {
		bounds[i] = fraction(bound) * float64(n)
	}
	cells := make([][2]int, n)
	for p := range cells {
		// From the cell under the pixel's centre, up to the one under the next pixel's.
		from := sort.SearchFloat64s(bounds, float64(p)+0.5) - 1
		to := sort.SearchFloat64s(bounds, float64(p)+1.5) - 1
		if from < 0 || from >= len(centres) {
			continue
		}
		cells[p] = [2]int{from, max(to, from+1)}
		if p == 0 && bounds[0] > -0.5 {
			cells[p][0] = 0
		}
	}
	return cells
}

func (h Heat) draw(f frame) {
	img, fraction := f.newBlankImage(), h.newColorScale().makeNormalizer()
	size := img.Rect.Size()
	rows := mapPixelsToCells(h.Y, f.y, size.Y)
	columns := mapPixelsToCells(h.X, f.x, size.X)
	for px, column := range columns {
		for py, row := range rows {
			y := size.Y - 1 - py
			if px > 0 && column == columns[px-1] {
				img.SetNRGBA(px, y, img.NRGBAAt(px-1, y))
			} else if z := h.computeBlockMean(column, row); !math.IsNaN(z) {
				img.SetNRGBA(px, y, sampleColorMap(fraction(z)))
			}
		}
	}
	f.fillWithImage(img)
}

// computeBlockMean averages the cells of a block that are not NaN. It returns NaN if there are none.
func (h Heat) computeBlockMean(columns, rows [2]int) float64 {
	var sum, count float64
	for i := columns[0]; i < columns[1]; i++ {
		for _, z := range h.Z[i*len(h.Y):][rows[0]:rows[1]] {
			if !math.IsNaN(z) {
				sum, count = sum+z, count+1
			}
		}
	}
	return sum / count
}

// drawColorMap fills a frame with the colour map, from bottom to top.
func drawColorMap(f frame) {
	img := f.newBlankImage()
	size := img.Rect.Size()
	for y := range size.Y {
		for x := range size.X {
			img.SetNRGBA(x, y, sampleColorMap(1-(float64(y)+0.5)/float64(size.Y)))
		}
	}
	f.DrawImage(f.Rectangle, img)
}
