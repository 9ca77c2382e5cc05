package view

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
)

const (
	potentialSampleCount = 800 // for each density curve
	maxMarginalCount     = 100 // of the times whose marginals are drawn, besides the last
)

// Densities collects laws for their figure, in memory that is bounded in the number of times: the marginals of the
// mixture over types at evenly spaced times, and a heat map at the last.
type Densities struct {
	Options   Options
	TimeCount int // the number of calls of Add

	addedCount int
	marginals  [3][]figure.Curve // by variable, then by time
	heat       figure.Heat       // at the latest time
	plot       func() figure.Figure
}

// Add appends the laws at the next time. It does not retain the snapshot.
func (d *Densities) Add(snapshot Snapshot) {
	addLaws := d.addLaws
	if snapshot.Table != nil {
		addLaws = d.addDensities
	}
	stride := 1 << bits.Len(uint(max(d.TimeCount-2, 0)/maxMarginalCount))
	for variable, curve := range addLaws(snapshot) {
		if d.addedCount%stride == 0 || d.addedCount == d.TimeCount-1 {
			curve.Label = fmt.Sprintf("t = %g", snapshot.T)
			d.marginals[variable] = append(d.marginals[variable], curve)
		}
	}
	d.addedCount++
}

// Figure draws the collected laws.
func (d *Densities) Figure() figure.Figure { return d.plot() }

func (d *Densities) formatLastTime() string { return d.marginals[0][len(d.marginals[0])-1].Label }

// selectTailCutoff returns the fraction of the maximum below which tails are omitted.
func (d *Densities) selectTailCutoff() float64 {
	if d.Options.Log {
		return 1e-7
	}
	return 1e-3
}

// addDensities returns the mixture of the densities of a continuous variable. The heat map spans the support of all times so far.
func (d *Densities) addDensities(snapshot Snapshot) []figure.Curve {
	first, last := math.Inf(1), math.Inf(-1)
	for i := range snapshot.TypeCount {
		x, density := snapshot.Table(i)
		from, to := trimTails(density, d.selectTailCutoff())
		first, last = min(first, x[max(from-1, 0)]), max(last, x[min(to, len(x)-1)])
	}
	mixture := figure.Curve{X: sampleLinear(first, last, potentialSampleCount), Y: make([]float64, potentialSampleCount)}
	if d.heat.X != nil {
		first, last = min(first, d.heat.X[0]), max(last, d.heat.X[potentialSampleCount-1])
	}
	bins := newBins(1, snapshot.TypeCount, heatRowCount)
	d.heat.X, d.heat.Y = sampleLinear(first, last, potentialSampleCount), bins.listCentres()
	d.heat.Z = append(d.heat.Z[:0], make([]float64, potentialSampleCount*len(d.heat.Y))...)
	for i := range snapshot.TypeCount {
		x, density := snapshot.Table(i)
		bin, weight := bins.locate(i + 1)
		interpolateLinear(x, density, mixture.X, func(n int, y float64) { mixture.Y[n] += y / float64(snapshot.TypeCount) })
		interpolateLinear(x, density, d.heat.X, func(n int, y float64) { d.heat.Z[n*len(d.heat.Y)+bin] += weight * y })
	}
	d.plot = d.plotDensities
	return []figure.Curve{mixture}
}

func (d *Densities) plotDensities() figure.Figure {
	potential, density := figure.Axis{Label: "potential x"}.FixRange(d.heat.X), d.Options.newRateAxis("density")
	curves := figure.Panel{X: potential, Y: d.limitLogAxis(density, d.marginals[0]...), Layers: figure.ColorCurves(d.marginals[0])}
	if len(d.heat.Y) == 1 {
		return figure.Figure{Panels: []figure.Panel{curves}}
	}
	d.heat.Scale = d.limitLogAxis(density, figure.Curve{Y: d.heat.Z})
	curves.Title = "All types together"
	return figure.Figure{Panels: []figure.Panel{
		curves, {Title: "Each type at " + d.formatLastTime(), X: potential, Y: d.Options.newTypeAxis(), Layers: []figure.Layer{d.heat}},
	}}
}

// limitLogAxis ends a log axis at the tail cutoff of the curves.
func (d *Densities) limitLogAxis(axis figure.Axis, curves ...figure.Curve) figure.Axis {
	if axis.Log {
		for _, curve := range curves {
			axis.Max = max(axis.Max, 1.5*slices.Max(curve.Y))
		}
		axis.Min = axis.Max * d.selectTailCutoff()
	}
	return axis
}

// trimTails returns the smallest range [from, to) that contains every value of at least cutoff times the maximum.
func trimTails(values []float64, cutoff float64) (from, to int) {
	floor := cutoff * slices.Max(values)
	to = len(values)
	for values[to-1] < floor {
		to--
	}
	return slices.IndexFunc(values, func(value float64) bool { return value >= floor }), to
}

// interpolateLinear calls visit with the interpolant of (x, y) at each of the increasing points that is within x.
func interpolateLinear(x, y, points []float64, visit func(pointIndex int, y float64)) {
	right := 1
	for n, point := range points {
		for right < len(x) && x[right] < point {
			right++
		}
		if right < len(x) && point >= x[0] {
			weight := (point - x[right-1]) / (x[right] - x[right-1])
			visit(n, (1-weight)*y[right-1]+weight*y[right])
		}
	}
}
