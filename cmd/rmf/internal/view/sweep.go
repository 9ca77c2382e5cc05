package view

import (
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/sweep"
	"github.com/elephant-rmf/rmf/internal/fault"
)

// maxSweepCurves is the maximum number of curves in a family. Of more points, an evenly spaced subset is drawn.
const maxSweepCurves = 10

// maxMarkedPoints is the number of values of a parameter up to which each has a marker.
const maxMarkedPoints = 50

// A parameter name of more than maxRepeatedNameLength bytes appears only in the first entry of a legend.
const maxRepeatedNameLength = 6

// A Sweep collects the records of a sweep for its figure: a family of curves if one parameter varies, and heat maps
// if two do. Each type has its own row of panels; more than maxTypeCurves types form an axis of the heat maps.
type Sweep struct {
	options        Options
	sweep          sweep.Sweep
	summaryColumns []output.Column
	axes           []int       // indices of the axes that have several values
	levels         [][]float64 // their distinct values, increasing
	quantities     []sweepQuantity
	curves         [][]figure.Curve // by series: each type, or the mean over types
}

// NewSweep returns an empty Sweep that draws the named summary columns. The default is the firings, and for two
// parameters also the final rate. Call SetTypeCount before Add.
func NewSweep(options Options, s sweep.Sweep, summaryColumns []output.Column, quantityNames []string) (p *Sweep, err error) {
	p = &Sweep{options: options, sweep: s, summaryColumns: summaryColumns}
	for n, axis := range s.Grid {
		if axis.Len() > 1 || n == len(s.Grid)-1 && len(p.axes) == 0 {
			levels := tabulateFunction(axis.Len(), func(i int) float64 { x, _ := axis.At(i).Float64(); return x })
			slices.Sort(levels)
			p.axes, p.levels = append(p.axes, n), append(p.levels, slices.Compact(levels))
		}
	}
	if len(p.axes) > 2 {
		return nil, &fault.Input{Field: "--plot", Expected: fmt.Sprintf("one or two parameters that vary, not %d", len(p.axes))}
	}
	if len(quantityNames) == 0 {
		quantityNames = []string{"firings", "final_rate"}[:len(p.axes)]
	}
	p.quantities, err = options.findQuantities(summaryColumns, quantityNames)
	return p, err
}

// SetTypeCount sets the largest number of types of any point.
func (p *Sweep) SetTypeCount(typeCount int) error {
	p.options.TypeCount = max(typeCount, 1)
	p.curves = make([][]figure.Curve, p.options.countSeries())
	if len(p.axes) == 2 && len(p.curves) > maxTypeCurves {
		return &fault.Input{Field: "--plot", Expected: fmt.Sprintf("at most %d types with --per-type and two parameters, not %d", maxTypeCurves, typeCount)}
	}
	valueCount := len(p.curves)
	for _, levels := range p.levels {
		valueCount *= len(levels)
	}
	for q := range p.quantities {
		p.quantities[q].values = slices.Repeat([]float64{math.NaN()}, valueCount)
	}
	return nil
}

// NeedsRows reports whether the figure can show more than the summaries.
func (p *Sweep) NeedsRows() bool { return len(p.axes) == 1 }

// Add inserts the record of one point.
func (p *Sweep) Add(point sweep.Point, record sweep.Record) {
	cell, values := 0, point.Values()
	for i, n := range p.axes {
		level, _ := slices.BinarySearch(p.levels[i], values[n])
		cell = cell*len(p.levels[i]) + level
	}
	// A curve is drawn where the bucket of the point's rank in the shard changes, which includes the first and the last.
	findBucket := func(rank int) int { return rank * (maxSweepCurves - 1) / max(p.sweep.Len()-1, 1) }
	rank := point.Index / max(p.sweep.Shard.Count, 1)
	hasCurve := p.NeedsRows() && len(p.curves) <= maxTypeCurves && (rank == 0 || findBucket(rank) > findBucket(rank-1))
	columnCount, rate := len(p.options.Columns), output.Index(p.options.Columns, "rate")
	seriesCount := len(record.Summary) / len(p.summaryColumns)
	for i := range seriesCount {
		for _, quantity := range p.quantities {
			quantity.values[cell*len(p.curves)+i] = record.Summary[i*len(p.summaryColumns)+quantity.columnIndex]
		}
		if hasCurve {
			envelope := p.options.newEnvelope()
			for offset := i * columnCount; offset < len(record.Rows); offset += seriesCount * columnCount {
				envelope.Add(record.Rows[offset], record.Rows[offset+rate])
			}
			curve := envelope.Curve()
			curve.Label = fmt.Sprintf("%.4g", values[p.axes[0]])
			if name := p.newParameterAxis(0).Label; len(p.curves[i]) == 0 || len(name) <= maxRepeatedNameLength {
				curve.Label = name + " = " + curve.Label
			}
			p.curves[i] = append(p.curves[i], curve)
		}
	}
}

func (p *Sweep) newParameterAxis(i int) figure.Axis {
	return figure.Axis{Label: p.options.formatParameter(p.sweep.Grid[p.axes[i]].Name)}
}

// Figure draws the collected records. Each series has a heat map of each quantity for two parameters. For one, it has
// the family of rate curves and a curve of each quantity.
func (p *Sweep) Figure() (fig figure.Figure) {
	o, seriesCount, x := p.options, len(p.curves), p.newParameterAxis(0)
	if seriesCount > maxTypeCurves {
		for _, q := range p.quantities {
			heat := figure.Heat{X: p.levels[0], Y: sampleLinear(1, float64(seriesCount), seriesCount), Z: q.values, Scale: q.axis}
			fig.Panels = append(fig.Panels, figure.Panel{X: x, Y: o.newTypeAxis(), Layers: []figure.Layer{heat}})
		}
		fig.ColumnCount = 2
		return fig
	}
	for i, curves := range p.curves {
		addPanel := func(x, y figure.Axis, layers ...figure.Layer) {
			fig.Panels = append(fig.Panels, figure.Panel{X: x, Y: y, Layers: layers})
			if o.PerType {
				fig.Panels[len(fig.Panels)-1].Title = o.formatType(i)
			}
		}
		if p.NeedsRows() {
			addPanel(figure.Axis{Label: "time t", Log: o.LogTime}, o.newRateAxis("firing rate"), figure.ColorCurves(curves)...)
		}
		for _, q := range p.quantities {
			values := tabulateFunction(len(q.values)/seriesCount, func(cell int) float64 { return q.values[cell*seriesCount+i] })
			switch curve := (figure.Curve{X: p.levels[0], Y: values, Color: figure.Black}); {
			case len(p.axes) == 2:
				addPanel(x, p.newParameterAxis(1), figure.Heat{X: p.levels[0], Y: p.levels[1], Z: values, Scale: q.axis})
			case len(values) <= maxMarkedPoints || p.sweep.Shard.Count > 1:
				addPanel(x, q.axis, curve, figure.Points{X: curve.X, Y: values, Color: figure.Black})
			default:
				addPanel(x, q.axis, curve)
			}
		}
	}
	if fig.ColumnCount = len(p.axes); o.PerType {
		fig.ColumnCount = len(fig.Panels) / seriesCount
	}
	return fig
}
