package view

import (
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/kolmogorov/finitesize"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// addCorrection adds the predicted means of the expansion that get selects to a panel, for the mean
// over types or for each type. A single series also gets the predicted standard deviation between runs.
func (o Options) addCorrection(panel *figure.Panel, r *ensemble.Result, rows []finitesize.Row, get func(finitesize.Row) finitesize.Expansion) {
	for series := range r.SeriesCount {
		means, spread := o.newEnvelope(), o.newEnvelope()
		for n := series; n < len(rows) && float64(r.Settings.Size) >= get(rows[n]).MinSize; n += r.SeriesCount {
			mean, deviation := get(rows[n]).Predict(r.Settings.Size)
			means.Add(rows[n].T, mean)
			spread.AddRange(rows[n].T, max(mean-deviation, 0), mean+deviation)
		}
		curve, band := means.Curve(), spread.Band()
		curve.Color, band.Color, curve.Thin = figure.Color(1, 2), figure.Color(1, 2), true
		if series == 0 {
			curve.Label, band.Label = "1/M correction", "predicted standard deviation"
		}
		if r.SeriesCount > 1 {
			curve.Color = figure.Black
		} else if !panel.Y.Log {
			panel.Layers = append([]figure.Layer{band}, panel.Layers...)
		}
		panel.Layers = append(panel.Layers, curve)
	}
}

// MaxCorrectedSeries is the largest number of series that [PlotCorrection] shows.
const MaxCorrectedSeries = maxTypeCurves

// PlotCorrection shows the simulated intensity and firings with the mean field and its 1/M correction, which ends
// where the expansion fails. rows has the times and series of the simulation.
func PlotCorrection(o Options, r *ensemble.Result, rows []finitesize.Row) figure.Figure {
	newPanel := func(axis figure.Axis, name string, get func(finitesize.Row) finitesize.Expansion) figure.Panel {
		limit := o.newTimeSeries(r.SeriesCount, heatRowCount)
		for _, row := range rows {
			limit.addValue(row.T, get(row).Limit)
		}
		panel := o.newBandPanel(r, axis, r.Column(name), limit)
		o.addCorrection(&panel, r, rows, get)
		return panel
	}
	return o.stackSimulationPanels(r,
		newPanel(o.newRateAxis("firing intensity β"), "beta", func(row finitesize.Row) finitesize.Expansion { return row.Beta }),
		newPanel(figure.Axis{Label: "firings per neuron", Zero: true}, "firings", func(row finitesize.Row) finitesize.Expansion { return row.Firings }))
}
