package view

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/validate/fit"
)

// PlotFits shows the data with each of fits, which are sorted by AIC, above their residuals. The data are the mean
// of column over runCount runs, and a rate is drawn at the centre of its bin.
func PlotFits(fits []*fit.Result, column string, runCount int, log, logTime bool) figure.Figure {
	t, y, label := slices.Clone(fits[0].T), fits[0].Y, "data"
	floats.Add(t, fits[0].WindowStart)
	floats.Scale(0.5, t)
	if runCount > 1 {
		label = fmt.Sprintf("mean of %d runs", runCount)
	}
	layers := []figure.Layer{figure.Points{Label: label, X: t, Y: y, Color: figure.Grey, Open: true}}
	if len(t) > 150 { // markers would overlap
		layers[0] = figure.Curve{Label: label, X: t, Y: y, Color: figure.Grey}
	}
	residuals := []figure.Layer{figure.Rule{}}
	colors := map[string]color.Color{"exponential": figure.Vermilion, "power": figure.Blue, "model": figure.Green}
	for rank, result := range fits {
		label := result.Form
		if rank > 0 {
			label += fmt.Sprintf(" (AIC +%.1f)", result.AIC-fits[0].AIC)
		}
		layers = append(layers, figure.Curve{Label: label, X: t, Y: result.Fitted, Color: colors[result.Form], Dashed: rank > 0})
		residuals = append(residuals, figure.Curve{X: t, Y: subtractSeries(y, result.Fitted), Color: colors[result.Form], Thin: true})
	}
	quantity := map[string]string{"rate": "firing rate", "beta": "firing intensity β"}[column]
	return figure.Figure{Panels: []figure.Panel{
		{X: figure.Axis{Label: "time t", Log: logTime}, Y: figure.Axis{Label: quantity, Log: log}, Layers: layers},
		{X: figure.Axis{Label: "time t", Log: logTime}, Y: figure.Axis{Label: "data − fit"}, Layers: residuals},
	}}
}
