package view

import (
	"fmt"
	"image/color"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/kolmogorov/stationary"
)

// The most states that have their own colour, and the most types that have their own panel.
const maxLabelledStateCount, maxTypePanelCount = 6, 4

func describeStability(isStable bool) string {
	if isStable {
		return "stable"
	}
	return "unstable"
}

// stateMarkers collects discs for stable states, and rings for unstable ones.
type stateMarkers [2]figure.Points

func (m *stateMarkers) add(state *stationary.State, x, y float64) {
	points := &m[min(state.UnstableCount, 1)]
	points.X, points.Y = append(points.X, x), append(points.Y, y)
}

func (m *stateMarkers) listLayers(c color.Color, getLabel func(isStable bool) string) (layers []figure.Layer) {
	for k, points := range m {
		if points.Color, points.Open = c, k == 1; len(points.X) > 0 {
			points.Label = getLabel(k == 0)
			layers = append(layers, points)
		}
	}
	return layers
}

// newStabilityLabeler returns each label once, so that the legend does not repeat it.
func newStabilityLabeler() func(isStable bool) string {
	labels := map[bool]string{true: describeStability(true), false: describeStability(false)}
	return func(isStable bool) (label string) {
		label, labels[isStable] = labels[isStable], ""
		return label
	}
}

// PlotStates draws the states of one type as the crossings of the curve F(β) with the diagonal, and those of
// several types as β against the type.
func PlotStates(o Options, states []*stationary.State, rates figure.Curve) figure.Figure {
	panel := figure.Panel{X: o.newTypeAxis(), Y: figure.Axis{Label: "stationary rate β", Log: o.Log, Zero: true}}
	if o.TypeCount == 1 {
		var markers stateMarkers
		for _, state := range states {
			markers.add(state, state.Beta[0], state.Beta[0])
		}
		panel.X, panel.Y.Label = figure.Axis{Label: "presynaptic rate β", Log: o.Log}, "stationary rate F(β)"
		rates.Label, rates.Color = "F(β)", figure.Blue
		panel.Layers = append([]figure.Layer{figure.Curve{Label: "F = β", X: rates.X, Y: rates.X, Color: figure.Grey, Thin: true}, rates}, markers.listLayers(figure.Black, describeStability)...)
		return figure.Figure{Panels: []figure.Panel{panel}}
	}
	getLabel := newStabilityLabeler()
	for n, state := range states {
		var markers stateMarkers
		curve := figure.Curve{Y: state.Beta, Color: figure.Color(n, len(states)), Dashed: !state.IsStable()}
		if curve.Label = fmt.Sprintf("state %d, %s", n+1, describeStability(state.IsStable())); len(states) > maxLabelledStateCount {
			curve.Label, curve.Color, curve.Thin = getLabel(state.IsStable()), map[bool]color.Color{true: figure.Blue, false: figure.Grey}[state.IsStable()], true
		}
		for i, beta := range state.Beta {
			if curve.X = append(curve.X, float64(i+1)); o.TypeCount <= 30 {
				markers.add(state, float64(i+1), beta)
			}
		}
		panel.Layers = append(append(panel.Layers, curve), markers.listLayers(curve.Color, func(bool) string { return "" })...)
	}
	return figure.Figure{Panels: []figure.Panel{panel}}
}

// PlotBranches draws β against the parameter: stable branches solid, unstable ones dashed, and the bifurcations marked.
// A few types have a panel each, since the mean over types hides a broken symmetry.
func PlotBranches(o Options, parameter string, diagram *stationary.Diagram) (f figure.Figure) {
	addPanel := func(label string, getRate func(beta []float64, mean float64) float64) {
		getLabel := newStabilityLabeler()
		if len(f.Panels) > 0 {
			getLabel, f.Panels[len(f.Panels)-1].X.Label = func(bool) string { return "" }, ""
		}
		f.Panels = append(f.Panels, figure.Panel{
			X: figure.Axis{Label: o.formatParameter(parameter)}, Y: figure.Axis{Label: label, Log: o.Log, Zero: true},
			Layers: slices.Concat(listBranchLayers(diagram, getRate, getLabel), listBifurcationLayers(diagram, getRate, len(f.Panels) == 0)),
		})
	}
	hasOtherTypeCount := slices.ContainsFunc(diagram.Branches, func(b stationary.Branch) bool {
		return slices.ContainsFunc(b.Points, func(p stationary.Point) bool { return len(p.Beta) != o.TypeCount })
	})
	switch getMean := func(_ []float64, mean float64) float64 { return mean }; {
	case o.TypeCount > maxTypePanelCount || hasOtherTypeCount:
		addPanel("stationary rate β, mean over types", getMean)
	case o.TypeCount == 1:
		addPanel("stationary rate β", getMean)
	default:
		for i := range o.TypeCount {
			addPanel("β of "+o.formatType(i), func(beta []float64, _ float64) float64 { return beta[i] })
		}
	}
	return f
}

// listBranchLayers splits each branch where its stability changes. It marks the states that are joined to no other.
func listBranchLayers(diagram *stationary.Diagram, getRate func([]float64, float64) float64, getLabel func(isStable bool) string) (layers []figure.Layer) {
	var markers stateMarkers
	for n, branch := range diagram.Branches {
		var curve figure.Curve
		addPoint := func(x, y float64) { curve.X, curve.Y = append(curve.X, x), append(curve.Y, y) }
		endCurve := func(isStable bool) {
			curve.Label, curve.Dashed, curve.Color = getLabel(isStable), !isStable, figure.Black
			last := len(curve.X) - 1
			layers, curve = append(layers, curve), figure.Curve{X: []float64{curve.X[last]}, Y: []float64{curve.Y[last]}}
		}
		for i, point := range branch.Points {
			if diagram.IsDiscrete || len(branch.Points) == 1 {
				markers.add(point.State, point.Value, getRate(point.Beta, point.MeanBeta()))
				continue
			}
			if k := slices.IndexFunc(diagram.Bifurcations, func(b stationary.Bifurcation) bool { return b.Branch == n && b.Point == i }); k >= 0 {
				b := diagram.Bifurcations[k]
				addPoint(b.Value, getRate(b.Beta, b.MeanBeta))
			}
			if i > 0 && point.IsStable() != branch.Points[i-1].IsStable() {
				endCurve(!point.IsStable())
			}
			if addPoint(point.Value, getRate(point.Beta, point.MeanBeta())); i == len(branch.Points)-1 {
				endCurve(point.IsStable())
			}
		}
	}
	return append(layers, markers.listLayers(figure.Black, getLabel)...)
}

func listBifurcationLayers(diagram *stationary.Diagram, getRate func([]float64, float64) float64, hasLabels bool) (layers []figure.Layer) {
	kinds := []stationary.BifurcationKind{stationary.Fold, stationary.Hopf, stationary.BranchPoint}
	for k, points := range []figure.Points{{Label: "fold", Color: figure.Blue}, {Label: "Hopf point", Color: figure.Vermilion}, {Label: "branch point", Color: figure.Green}} {
		for _, b := range diagram.Bifurcations {
			if b.Kind == kinds[k] {
				points.X, points.Y = append(points.X, b.Value), append(points.Y, getRate(b.Beta, b.MeanBeta))
			}
		}
		if !hasLabels {
			points.Label = ""
		}
		if len(points.X) > 0 {
			layers = append(layers, points)
		}
	}
	return layers
}
