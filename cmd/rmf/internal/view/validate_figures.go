package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/validate"
)

var validationTimeAxis = figure.Axis{Label: "time t"}

// seriesLabels are the axis labels of the series that have a shorter one than their name.
var seriesLabels = map[string]string{
	"beta": "β", "mean_v": "E[V]", "mean_s": "E[S]", "mean_k": "E[K]", "s_over_c": "E[S/c(K)]",
	"v_lambda": "E[V λ]", "lambda_s_over_k": "E[λ S/K]", "mean_x": "E[X]", "var_x": "Var X",
}

// newCoincidencePanels draws two curves that should coincide, and their distance on a log axis.
func newCoincidencePanels(solution, other string) func(string, validate.Series) []figure.Panel {
	return func(_ string, s validate.Series) []figure.Panel {
		differences := tabulateFunction(len(s.X), func(n int) float64 { return math.Abs(s.Other[n] - s.Solution[n]) })
		valueAxis := figure.Axis{Label: cmp.Or(seriesLabels[s.Name], s.Name)}
		if low, high := slices.Min(s.Solution), slices.Max(s.Solution); high-low < 1e-4*math.Abs(high) {
			valueAxis.Min, valueAxis.Max = low-math.Abs(low)/2, high+math.Abs(high)/2 // do not magnify the rounding errors of a constant
		}
		return []figure.Panel{{X: validationTimeAxis, Y: valueAxis, Layers: []figure.Layer{
			figure.Curve{Label: solution, X: s.X, Y: s.Solution, Color: figure.Blue},
			figure.Curve{Label: other, X: s.X, Y: s.Other, Color: figure.Orange, Dashed: true},
		}}, {X: validationTimeAxis, Y: figure.Axis{Label: "distance", Log: true, Min: slices.Min(s.Allowed) / 1e7, Max: 10 * max(slices.Max(s.Allowed), slices.Max(differences))}, Layers: []figure.Layer{
			figure.Curve{Label: "measured", X: s.X, Y: differences, Color: figure.Black, Thin: true},
			figure.Curve{Label: "allowed", X: s.X, Y: s.Allowed, Color: figure.Vermilion, Dashed: true},
		}}}
	}
}

// newSamplePanels draws a sample beside the solution, and their difference within the allowed band.
func newSamplePanels(check string, s validate.Series) []figure.Panel {
	sample := cmp.Or(map[string]string{validate.ExternalCurve: "your curve", validate.Interacting: check}[check], "particles")
	return newComparisonPanels(s, validationTimeAxis, cmp.Or(seriesLabels[s.Name], s.Name), sample, "allowed")
}

func newHistogramPanels(check string, s validate.Series) []figure.Panel {
	if s.Name == "x" {
		return newComparisonPanels(s, figure.Axis{Label: "potential x"}, "density", "particles", "allowed")
	}
	x := figure.Axis{Label: s.Name, Integer: true}
	if check == validate.ParticleDensity {
		x.Label = "most probable states (v, s, k), by rank"
	}
	return newComparisonPanels(s, x, "probability", "particles", "3 standard errors")
}

func newComparisonPanels(s validate.Series, x figure.Axis, y, sample, band string) []figure.Panel {
	newPoints := func(label string, y []float64) figure.Layer {
		if len(y) > 150 {
			return figure.Curve{Label: label, X: s.X, Y: y, Color: figure.Vermilion, Thin: true}
		}
		return figure.Points{Label: label, X: s.X, Y: y, Color: figure.Vermilion, Open: true}
	}
	differences := figure.Panel{X: x, Y: figure.Axis{Label: "difference"}}
	if slices.ContainsFunc(s.Allowed, func(allowed float64) bool { return !math.IsInf(allowed, 1) }) {
		low, high := figure.ComputeBounds(make([]float64, len(s.X)), s.Allowed, 1)
		differences.Layers = append(differences.Layers, figure.Band{Label: band, X: s.X, Low: low, High: high, Color: figure.Sky})
	}
	differences.Layers = append(differences.Layers, figure.Rule{}, newPoints(sample+" − solution", subtractSeries(s.Other, s.Solution)))
	return []figure.Panel{{X: x, Y: figure.Axis{Label: y}, Layers: []figure.Layer{
		figure.Curve{Label: "solution", X: s.X, Y: s.Solution, Color: figure.Blue}, newPoints(sample, s.Other),
	}}, differences}
}

func plotFiniteSystems(systems []validate.FiniteSystem) figure.Figure {
	limit := systems[len(systems)-1]
	rates, differences := figure.Panel{X: validationTimeAxis, Y: figure.Axis{Label: "rate"}}, figure.Panel{X: validationTimeAxis, Y: figure.Axis{Label: "rate − mean field"}}
	for n, system := range systems[:len(systems)-1] {
		color := figure.Color(n, len(systems))
		rates.Layers = append(rates.Layers, figure.Curve{Label: system.Name(), X: system.T, Y: system.Rate, Color: color})
		differences.Layers = append(differences.Layers, figure.Curve{X: system.T, Y: subtractSeries(system.Rate, limit.Rate), Color: color})
	}
	rates.Layers = append(rates.Layers, figure.Curve{Label: limit.Name(), X: limit.T, Y: limit.Rate, Color: figure.Black, Dashed: true})
	return figure.Figure{Panels: []figure.Panel{rates, differences}, Width: 8, Height: 5}
}

// plotSparseNetworks draws the networks that differ in size from the first, and those that differ in in-degree from the last.
func plotSparseNetworks(report *validate.Report) figure.Figure {
	networks := report.Sparse
	var sizes, degrees [3][]float64 // the abscissa and the two distances
	maxDistance := 0.0
	add := func(to *[3][]float64, x int, one, two float64) {
		to[0], to[1], to[2], maxDistance = append(to[0], float64(x)), append(to[1], one), append(to[2], two), max(maxDistance, one, two)
	}
	for _, n := range networks {
		if n.InDegree == networks[0].InDegree {
			add(&sizes, n.NeuronCount, n.One.Law(), n.Two.Law())
		}
		if n.NeuronCount == networks[len(networks)-1].NeuronCount {
			add(&degrees, n.InDegree, n.One.Law(), n.Two.Law())
		}
	}
	newPanel := func(label string, data [3][]float64) figure.Panel {
		return figure.Panel{X: figure.Axis{Label: label, Log: true}, Y: figure.Axis{Label: "distance", Max: 1.1 * maxDistance}, Layers: []figure.Layer{
			figure.Curve{X: data[0], Y: data[1], Color: figure.Blue}, figure.Points{Label: "one vertex", X: data[0], Y: data[1], Color: figure.Blue},
			figure.Curve{X: data[0], Y: data[2], Color: figure.Orange}, figure.Points{Label: "two vertices", X: data[0], Y: data[2], Color: figure.Orange},
		}}
	}
	return figure.Figure{ColumnCount: 2, Width: 8, Height: 3, Panels: []figure.Panel{
		newPanel(fmt.Sprintf("neurons, at in-degree %d", networks[0].InDegree), sizes),
		newPanel(fmt.Sprintf("in-degree, among %d neurons", networks[len(networks)-1].NeuronCount), degrees),
	}}
}
