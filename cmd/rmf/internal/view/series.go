package view

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
)

// The maximum size of a heat map, which is close to its size in pixels.
const heatColumnCount, heatRowCount = 600, 500

// bins divide span consecutive integers into ranges of equal width.
type bins struct{ first, span, width int }

func newBins(first, span, maxCount int) bins {
	return bins{first, span, (span + maxCount - 1) / maxCount}
}

func (b bins) count() int { return (b.span + b.width - 1) / b.width }

// locate returns the bin of a value, and the value's weight in the mean of that bin.
func (b bins) locate(value int) (index int, weight float64) {
	index = (value - b.first) / b.width
	return index, 1 / float64(min(b.width, b.span-index*b.width))
}

func (b bins) contains(value int) bool { return value >= b.first && value-b.first < b.count()*b.width }

func (b bins) listCentres() []float64 {
	return tabulateFunction(b.count(), func(i int) float64 { return float64(b.first+i*b.width) + float64(b.width-1)/2 })
}

// A timeSeries collects one quantity by time and bin of type numbers, in bounded memory: as curves for at most
// maxTypeCurves bins, and otherwise as a heat map. That merges samples that are closer than the width of a column
// into their mean. With keepMax there is always a heat map, and it shows their maximum.
type timeSeries struct {
	options   Options
	bins      bins
	curves    []figure.Envelope
	heat      figure.Heat
	keepMax   bool
	cellIndex int // of the quantity in a row

	binValues   []float64 // at the current time
	rowCount    int
	start       float64 // the time of the first sample
	column      int     // of the latest sample
	sampleCount float64 // in that column
}

func (o Options) newTimeSeries(typeCount, maxBinCount int) *timeSeries {
	b := newBins(1, typeCount, maxBinCount)
	s := &timeSeries{options: o, bins: b, heat: figure.Heat{Y: b.listCentres()}, binValues: make([]float64, b.count())}
	if b.count() <= maxTypeCurves {
		s.curves = slices.Repeat([]figure.Envelope{o.newEnvelope()}, b.count())
	}
	return s
}

// newColumnSeries returns a series for the named column of the rows.
func (o Options) newColumnSeries(name string, maxBinCount int) *timeSeries {
	s := o.newTimeSeries(o.countSeries(), maxBinCount)
	s.cellIndex = output.Index(o.Columns, name)
	return s
}

func (s *timeSeries) addRow(row []float64) { s.addValue(row[0], row[s.cellIndex]) }

// addValue appends the value of the next row. Rows are ordered by time and then by type.
func (s *timeSeries) addValue(t, value float64) {
	bin, weight := s.bins.locate(1 + s.rowCount%s.bins.span)
	s.binValues[bin] += weight * value
	if s.rowCount++; s.rowCount%s.bins.span == 0 {
		s.flushBins(t)
	}
}

// flushBins appends and clears binValues. t must increase between calls.
func (s *timeSeries) flushBins(t float64) {
	defer clear(s.binValues)
	for i := range s.curves {
		s.curves[i].Add(t, s.binValues[i])
	}
	h, column := &s.heat, 0
	switch {
	case s.curves != nil && !s.keepMax, s.options.LogTime && t <= 0:
		return
	case len(h.X) == 0:
		s.start = t
	case s.options.LogTime:
		column = int(heatColumnCount * math.Log(t/s.start) / math.Log(s.options.Until/s.start))
	default:
		column = int(heatColumnCount * (t - s.start) / (s.options.Until - s.start))
	}
	if len(h.X) == 0 || column != s.column {
		h.X, h.Z, s.column, s.sampleCount = append(h.X, t), append(h.Z, s.binValues...), column, 1
		return
	}
	s.sampleCount++
	h.X[len(h.X)-1] += (t - h.X[len(h.X)-1]) / s.sampleCount
	cells := h.Z[len(h.Z)-len(s.binValues):]
	for i, value := range s.binValues {
		if s.keepMax {
			cells[i] = max(cells[i], value)
		} else {
			cells[i] += (value - cells[i]) / s.sampleCount
		}
	}
}

// newHeatPanel returns the heat map with the given colour scale.
func (s *timeSeries) newHeatPanel(title string, scale figure.Axis) figure.Panel {
	s.heat.Scale = scale
	return figure.Panel{Title: title, Y: s.options.newTypeAxis(), Layers: []figure.Layer{s.heat}}
}
