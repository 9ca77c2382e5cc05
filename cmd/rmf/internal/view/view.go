// Package view converts results to figures: the solver's curves, a simulation's bands and raster, and the laws.
// It depends on the columns of a result and not on the kind of model.
package view

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
)

// Options describe the result that a figure shows. The time axis starts at the first row.
type Options struct {
	Columns      []output.Column // of the rows
	Secondary    string          // the column to draw below the rate
	Until        float64         // the time of the last row
	TypeCount    int
	TypeLabels   []string // nil if the types are numbered
	IsTransposed bool     // the rows of the network's matrix are sources, not targets
	PerType      bool     // there is a row for each time and type
	Log          bool     // use log axes for rates and probabilities
	LogTime      bool     // use a log axis for time, which leaves out t <= 0
	Stimuli      []stimulus.Stimulus
}

// maxTypeCurves is the maximum number of types that are drawn as separate curves.
const maxTypeCurves = 6

// secondaryAxes holds the columns that can be drawn below the rate.
var secondaryAxes = map[string]figure.Axis{
	"threshold": {Label: "threshold α E[S⁺]", Zero: true},
	"mean_v":    {Label: "mean potential E[V]", Zero: true},
	"mean_x":    {Label: "mean potential E[X]"},
}

// countSeries returns the number of rows at each time.
func (o Options) countSeries() int {
	if o.PerType {
		return o.TypeCount
	}
	return 1
}

func (o Options) newRateAxis(label string) figure.Axis {
	return figure.Axis{Label: label, Log: o.Log, Zero: true}
}

// maxTypeTicks is the maximum number of type labels on an axis.
const maxTypeTicks = 12

// newTypeAxis returns an axis of type numbers, which shows the labels instead if they fit.
func (o Options) newTypeAxis() figure.Axis {
	axis := figure.Axis{Label: "type", Integer: true}
	if len(o.TypeLabels) == o.TypeCount && o.TypeCount <= maxTypeTicks {
		axis.Ticks = sampleLinear(1, float64(o.TypeCount), o.TypeCount)
		axis.TickLabels = o.TypeLabels
	}
	return axis
}

func (o Options) formatType(typeIndex int) string {
	if typeIndex < len(o.TypeLabels) {
		return o.TypeLabels[typeIndex]
	}
	return fmt.Sprint("type ", typeIndex+1)
}

// newEnvelope returns an empty curve over time.
func (o Options) newEnvelope() figure.Envelope { return figure.Envelope{LogX: o.LogTime} }

// findStart returns the first of the increasing times that the time axis can show, or else Until.
func (o Options) findStart(times []float64) float64 {
	if first := slices.IndexFunc(times, func(t float64) bool { return t > 0 || !o.LogTime }); first >= 0 {
		return times[first]
	}
	return o.Until
}

// stackPanels returns a column of panels that share the time axis [start, Until], labelled on the last panel.
// That is the stimulus, if there is one.
func (o Options) stackPanels(start float64, panels ...figure.Panel) figure.Figure {
	if len(o.Stimuli) > 0 && start < o.Until {
		panels = append(panels, o.newStimulusPanel(start))
	}
	for i := range panels {
		panels[i].X.Min, panels[i].X.Max, panels[i].X.Log = start, o.Until, o.LogTime
	}
	panels[len(panels)-1].X.Label = "time t"
	return figure.Figure{Panels: panels}
}

// tabulateFunction returns f at 0, 1, ..., n−1.
func tabulateFunction(n int, f func(i int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

// sampleLinear returns n equally spaced values from first to last.
func sampleLinear(first, last float64, n int) []float64 {
	return tabulateFunction(n, func(i int) float64 { return min(first+(last-first)*float64(i)/float64(max(n-1, 1)), last) })
}

// subtractSeries returns a − b.
func subtractSeries(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }
