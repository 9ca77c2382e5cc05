package reproduce

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// The paper's number of particles, and the settings of section 6.5 as values.csv names them.
const (
	particleCount    = 1000
	ringSetting      = "ring N=100"
	particleSetting  = "particles Q=1000"
	bothSetting      = ringSetting + " vs " + particleSetting
	meanFieldSetting = "forward equations (Q infinite)"
)

// transientTimes are the row times of section 6.5, as overrides of undrivenRing.
const transientTimes = "until=100 every=2"

// addTransient adds section 6.5: the undriven ring against the particle approximation of the mean field.
func (s *study) addTransient(ctx context.Context) error {
	undriven, err := s.simulateAndSolve(ctx, undrivenRing, transientTimes, s.runCount, true)
	if err != nil {
		return err
	}
	system, err := s.simulate(ctx, undrivenRing, transientTimes+" types=1", ensemble.Settings{System: ensemble.Particles, Size: particleCount, Runs: s.runCount, KeepCurves: true})
	if err != nil {
		return err
	}

	// A run is the concatenation of one curve of each system. Row 0 ends no window and is omitted.
	runs, times, meanField := make([][]float64, s.runCount), undriven.ring.Times[1:], undriven.meanField["rate"][1:]
	for i, curve := range listRateCurves(system) {
		runs[i] = slices.Concat(undriven.rates[i][1:], curve[1:])
	}
	estimates, err := s.estimateOverAllRuns(ctx, runs, undrivenRunCount, func(runs [][]float64) []float64 {
		mean := averageRows(runs)
		ring, particles := mean[:len(times)], mean[len(times):]
		return []float64{floats.Max(ring), floats.Max(particles), system.Settings.Every * floats.Distance(ring, particles, 1)}
	})
	if err != nil {
		return err
	}
	peak, meanFieldPeak := quantity{"peak_rate", "peak rate"}, floats.Max(meanField)
	values := []comparedValue{
		s.recordValue("6.5", peak, ringSetting, estimates[0], meanFieldPeak),
		s.recordValue("6.5", peak, particleSetting, estimates[1], meanFieldPeak),
		s.recordValue("6.5", quantity{"integrated_abs_difference", "∫ |difference| dt"}, bothSetting, estimates[2], missingValue),
	}
	s.recordValue("6.5", peak, meanFieldSetting, estimate{value: meanFieldPeak}, missingValue)
	s.recordValue("6.5", quantity{name: "total_firings_per_neuron"}, meanFieldSetting, estimate{value: undriven.firings()}, missingValue)
	s.undriven = undriven

	s.AddHeading("6.5 The ring against the mean field")
	s.addTextf("The paper approximates the mean field by %d particles; the forward equations give it without sampling error. "+
		"With α = 0.5, γ = 0.2 and p = 0.7, a neuron fires %v times up to t = 100 in the ring, %v times among the particles, "+
		"and %.4f times in the mean field.", particleCount, estimateFirings(undriven.ring), estimateFirings(system), undriven.firings())
	ring, particles := undriven.ring.Column("rate"), system.Column("rate")
	s.addRows("ring-rmf", column{"t", times}, column{"ring", ring.Mean[1:]}, column{"ring_se", ring.SE[1:]},
		column{"particles", particles.Mean[1:]}, column{"particles_se", particles.SE[1:]}, column{"mean_field", meanField})
	layers := []figure.Layer{
		figure.Band{X: times, Low: ring.Q25[1:], High: ring.Q75[1:], Color: figure.Blue},
		figure.Curve{Label: "ring", X: times, Y: ring.Mean[1:], Color: figure.Blue},
		figure.Curve{Label: "particles", X: times, Y: particles.Mean[1:], Color: figure.Orange},
		newMeanFieldCurve(times, meanField),
	}
	s.addLinkedFigure(figure.Figure{ColumnCount: 2, Panels: []figure.Panel{
		{X: earlyTimeAxis, Y: rateAxis, Layers: layers}, {X: earlyTimeAxis, Y: logRateAxis, Layers: layers[1:]},
	}}, fmt.Sprintf("The firing rate in windows of 2, as a mean over %d runs: with the ring’s quartiles (left), and on a logarithmic axis (right).", s.runCount), "ring-rmf")
	s.AddTable(newValueTable("The peaks, and the area between the two simulated curves", values))
	return nil
}

// estimateFirings returns a simulation's firings per neuron at the final time.
func estimateFirings(result *ensemble.Result) estimate {
	firings := result.Column("firings")
	return estimate{value: getLast(firings.Mean), se: getLast(firings.SE)}
}

// The part of the undriven curves that figures show.
var (
	earlyTimeAxis = figure.Axis{Label: timeAxis.Label, Min: 0, Max: 50}
	logRateAxis   = figure.Axis{Label: rateAxis.Label, Log: true, Min: 1e-5, Max: 1}
)
