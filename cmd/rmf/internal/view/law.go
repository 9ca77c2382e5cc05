package view

import (
	"maps"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/statespace"
)

// maxCells is the maximum number of cells along a side of the heat map of (k, s).
const maxCells = 400

// visitMixture visits the atoms of the equally weighted mixture of laws. A state may occur more than once.
func visitMixture(laws []statespace.Law, visit func(x statespace.State, p float64)) {
	for _, law := range laws {
		for x, p := range law.All() {
			visit(x, p/float64(len(laws)))
		}
	}
}

// computeMarginals returns the laws of v, s and k, without the tails below cutoff times the maximum.
func computeMarginals(laws []statespace.Law, cutoff float64) []figure.Curve {
	marginals := [3]map[float64]float64{{}, {}, {}}
	visitMixture(laws, func(x statespace.State, p float64) {
		for i, value := range [3]int{x.V, x.S, x.K} {
			marginals[i][float64(value)] += p
		}
	})
	curves := make([]figure.Curve, len(marginals))
	for i, marginal := range marginals {
		x := slices.Sorted(maps.Keys(marginal))
		p := tabulateFunction(len(x), func(n int) float64 { return marginal[x[n]] })
		from, to := trimTails(p, cutoff)
		curves[i] = figure.Curve{X: x[from:to], Y: p[from:to]}
	}
	return curves
}

// addLaws returns the marginals of discrete laws, and sets the heat map to their joint law of (k, s).
func (d *Densities) addLaws(snapshot Snapshot) []figure.Curve {
	marginals := computeMarginals(snapshot.Laws, d.selectTailCutoff())
	d.heat, d.plot = computeJointLaw(snapshot.Laws, newCells(marginals[2].X), newCells(marginals[1].X)), d.plotLaws
	return marginals
}

// maxMarkedValues is the width of a support up to which each value of a discrete law has a marker.
const maxMarkedValues = 40

// plotLaws shows the joint law of (k, s) at the last time, and the three marginals at every time.
func (d *Densities) plotLaws() figure.Figure {
	axes := [3]figure.Axis{
		{Label: "potential v", Integer: true}, {Label: "position s of the walk", Integer: true}, {Label: "steps k of the walk", Integer: true},
	}
	// The joint law has a sharp peak and a wide shoulder, so its scale is always logarithmic.
	heat := d.heat
	heat.Scale = figure.Axis{Label: "probability", Log: true}
	floor := d.selectTailCutoff() * slices.Max(heat.Z)
	for i, p := range heat.Z {
		if p < floor {
			heat.Z[i] = math.NaN()
		}
	}
	panels := []figure.Panel{{Title: "Joint law at " + d.formatLastTime(), X: axes[2], Y: axes[1], Layers: []figure.Layer{heat}}}
	for _, variable := range []int{1, 2, 0} {
		curves := d.marginals[variable]
		panel := figure.Panel{X: axes[variable], Y: d.Options.newRateAxis("probability"), Layers: figure.ColorCurves(curves)}
		first, last := math.Inf(1), math.Inf(-1)
		for _, curve := range curves {
			first, last = min(first, curve.X[0]), max(last, curve.X[len(curve.X)-1])
		}
		for n := 0; n < len(curves) && last-first <= maxMarkedValues; n++ {
			panel.Layers = append(panel.Layers, figure.Points{X: curves[n].X, Y: curves[n].Y, Color: figure.Color(n, len(curves))})
		}
		panels = append(panels, panel)
	}
	return figure.Figure{Panels: panels, ColumnCount: 2, Width: 7.5, Height: 5.6}
}

// newCells spans increasing integer values. A width above 1 is even, because k + s keeps its parity and an odd width
// would alias with it.
func newCells(values []float64) bins {
	b := newBins(int(values[0]), int(values[len(values)-1]-values[0])+1, maxCells)
	if b.width > 1 {
		b.width += b.width % 2
	}
	return b
}

// computeJointLaw returns the probability of each cell of (k, s).
func computeJointLaw(laws []statespace.Law, k, s bins) figure.Heat {
	heat := figure.Heat{X: k.listCentres(), Y: s.listCentres(), Z: make([]float64, k.count()*s.count())}
	var parities [2]bool
	visitMixture(laws, func(x statespace.State, p float64) {
		parities[(x.K+x.S)%2] = true
		if k.contains(x.K) && s.contains(x.S) {
			heat.Z[(x.K-k.first)/k.width*len(heat.Y)+(x.S-s.first)/s.width] += p
		}
	})
	if k.width == 1 && s.width == 1 && parities[0] != parities[1] {
		return fillParityGaps(heat)
	}
	return heat
}

// fillParityGaps doubles the height of each cell of a law on one parity of k + s, whose other cells are empty.
func fillParityGaps(heat figure.Heat) figure.Heat {
	rowCount := len(heat.Y)
	filled := figure.Heat{X: heat.X, Y: sampleLinear(heat.Y[0]-0.5, heat.Y[rowCount-1]+0.5, rowCount+1), Z: make([]float64, len(heat.X)*(rowCount+1))}
	for cell, p := range heat.Z {
		below := cell + cell/rowCount
		filled.Z[below] += p
		filled.Z[below+1] += p
	}
	return filled
}
