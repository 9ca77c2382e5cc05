package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// MaxRasterNeurons is about the number of neurons that a raster can resolve.
const MaxRasterNeurons = 200

// A MeanField collects the rows of a solve for [PlotSimulation], in bounded memory.
type MeanField struct{ rate, secondary *timeSeries }

// NewMeanField returns an empty MeanField. The options describe the solve, not the simulation.
func NewMeanField(o Options) *MeanField {
	return &MeanField{o.newColumnSeries("rate", heatRowCount), o.newColumnSeries(o.Secondary, heatRowCount)}
}

// Add appends a row. It never fails.
func (m *MeanField) Add(row []float64) error {
	m.rate.addRow(row)
	m.secondary.addRow(row)
	return nil
}

// PlotSimulation shows a simulation together with the mean field, which may be nil. With rows for more than
// maxTypeCurves types it shows two heat maps.
func PlotSimulation(o Options, r *ensemble.Result, meanField *MeanField) figure.Figure {
	meanField = cmp.Or(meanField, new(MeanField))
	axis := o.newRateAxis("firing rate")
	if r.SeriesCount > maxTypeCurves {
		return o.stackSimulationPanels(r, o.newHeatPanels(r, axis, meanField.rate)...)
	}
	return o.stackSimulationPanels(r,
		o.newBandPanel(r, axis, r.Column("rate"), meanField.rate),
		o.newBandPanel(r, secondaryAxes[o.Secondary], r.Column(o.Secondary), meanField.secondary))
}

func (o Options) stackSimulationPanels(r *ensemble.Result, panels ...figure.Panel) figure.Figure {
	fig := o.stackPanels(o.findStart(r.Times), panels...)
	fig.Title = o.describeSystem(r.Settings) + ", " + formatCount(r.Settings.Runs, "run")
	return fig
}

func (o Options) describeSystem(s ensemble.Settings) string {
	if s.System == ensemble.Network {
		return "Network of " + formatCount(o.TypeCount, "neuron")
	}
	text := formatCount(s.Size, strings.TrimSuffix(s.System.String(), "s"))
	if o.TypeCount > 1 {
		text += fmt.Sprintf(" of each of %d types", o.TypeCount)
	}
	return text
}

func formatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// newBandPanel shows the mean of a column with its standard errors and quartiles, and solved unless that is nil.
func (o Options) newBandPanel(r *ensemble.Result, axis figure.Axis, column ensemble.Column, solved *timeSeries) figure.Panel {
	panel := figure.Panel{Y: axis}
	addLayer := func(layer figure.Layer) { panel.Layers = append(panel.Layers, layer) }
	// The quartiles of a decaying rate are 0, which a log axis cannot display.
	if r.SeriesCount == 1 && r.Settings.Runs > 1 && column.Q25 != nil && !axis.Log {
		quartiles := o.newEnvelope()
		for n, t := range r.Times {
			quartiles.AddRange(t, column.Q25[n], column.Q75[n])
		}
		band := quartiles.Band()
		band.Label, band.Color = "quartiles of runs", figure.Grey
		addLayer(band)
	}
	for series := range r.SeriesCount {
		means, intervals := o.newEnvelope(), o.newEnvelope()
		for n, t := range r.Times {
			mean, se := column.Mean[n*r.SeriesCount+series], column.SE[n*r.SeriesCount+series]
			means.Add(t, mean)
			intervals.AddRange(t, mean-2*se, mean+2*se)
		}
		curve, band := means.Curve(), intervals.Band()
		curve.Color, band.Color = figure.Color(series, r.SeriesCount), figure.Color(series, r.SeriesCount)
		curve.Label, band.Label = "simulation", "± 2 standard errors"
		if r.SeriesCount > 1 {
			curve.Label, band.Label = o.formatType(series), ""
		}
		if r.Settings.Runs > 1 {
			addLayer(band)
		}
		addLayer(curve)
	}
	for series := 0; solved != nil && series < r.SeriesCount; series++ {
		curve := solved.curves[series].Curve()
		curve.Color, curve.Dashed, curve.Thin = figure.Black, true, true
		if series == 0 {
			curve.Label = "mean field"
		}
		addLayer(curve)
	}
	return panel
}

// newHeatPanels shows the simulated rates and, unless solved is nil, the solved rates on the same colour scale.
func (o Options) newHeatPanels(r *ensemble.Result, scale figure.Axis, solved *timeSeries) []figure.Panel {
	simulated := o.newTimeSeries(o.countSeries(), heatRowCount)
	for row, rate := range r.Column("rate").Mean {
		simulated.addValue(r.Times[row/r.SeriesCount], rate)
	}
	if solved == nil {
		return []figure.Panel{simulated.newHeatPanel("Simulation", scale)}
	}
	scale = scale.FixRange(simulated.heat.Z, solved.heat.Z)
	return []figure.Panel{simulated.newHeatPanel("Simulation", scale), solved.newHeatPanel("Mean field", scale)}
}

// PlotRaster shows the spikes of the first run. Of a large population it shows the first neurons of each type.
func PlotRaster(o Options, r *ensemble.Result) figure.Figure {
	size := r.Settings.Size
	shownCount := min(size, max(1, MaxRasterNeurons/o.TypeCount))
	raster := figure.Raster{Spikes: func(yield func(t, neuron float64) bool) {
		for _, s := range r.Spikes {
			if s.Run > 0 || int(s.Neuron) < shownCount && !yield(s.T, float64(int(s.Type)*shownCount+int(s.Neuron)+1)) {
				return
			}
		}
	}}
	neurons := figure.Axis{Label: "neuron", Integer: true, Min: 0.5, Max: float64(o.TypeCount*shownCount) + 0.5}
	if size > 1 && o.TypeCount > 1 {
		neurons.Label = "neuron, in order of type"
	}
	title := o.describeSystem(r.Settings) + ": spikes of run 1"
	if shownCount < size {
		title += fmt.Sprintf(", %d of each %d shown", shownCount, size)
	}
	return o.stackPanels(o.findStart(r.Times), figure.Panel{Title: title, Y: neurons, Layers: []figure.Layer{raster}})
}
