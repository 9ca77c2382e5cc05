package reproduce

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// addAlphaGamma adds section 6.4: the firings of the undriven ring against α and γ.
func (s *study) addAlphaGamma(ctx context.Context) error {
	alphas, gammas, settings := []float64{0.25, 0.5, 0.75, 1}, []float64{0.1, 0.2, 0.4, 0.8}, []string(nil)
	for _, alpha := range alphas {
		for _, gamma := range gammas {
			settings = append(settings, fmt.Sprintf("alpha=%g gamma=%g", alpha, gamma))
		}
	}
	results, err := s.sweepUndrivenRing(ctx, settings, func(runs ensemble.Summary) []float64 { return []float64{runs.Firings[1]} })
	if err != nil {
		return err
	}
	var values []comparedValue
	var median, meanField []float64
	for i, e := range results {
		estimate := e.estimates[0]
		if estimate.se > 0 { // a median of counts is discrete, at any number of runs
			estimate.se = math.Hypot(estimate.se, 0.5)
		}
		values = append(values, s.recordValue("6.4", quantity{"median_total_firings", "median total firings"}, e.setting, estimate, e.meanFieldTotal))
		median, meanField = append(median, estimate.value), append(meanField, e.meanFieldTotal)
		s.addRows("alpha-gamma", column{"alpha", alphas[i/len(gammas)]}, column{"gamma", gammas[i%len(gammas)]}, column{"median_total_firings", estimate.value},
			column{"median_total_firings_se", estimate.se}, column{"mean_total_firings", e.MeanFirings}, column{"censored", e.Censored}, column{"mean_field", e.meanFieldTotal})
	}

	maxResult := results[floats.MaxIdx(median)]
	s.AddHeading("6.4 Threshold and leak")
	s.addTextf("With p = 0.7, the median number of firings is highest at %s: it is %.0f, and %s of those runs are censored at t = 300. "+
		"At α = 1 nothing fires, since the initial potential equals the threshold and firing requires exceeding it.",
		formatSetting(maxResult.setting), maxResult.Firings[1], formatPercent(maxResult.Censored))
	lines := figure.Panel{X: figure.Axis{Label: "leak γ", Log: true, Ticks: gammas}, Y: figure.Axis{Label: "total firings", Log: true}}
	for i, a := range alphas {
		from, to, lineColor := i*len(gammas), (i+1)*len(gammas), figure.Color(i, len(alphas))
		if median[from] > 0 {
			lines.Layers = append(lines.Layers, figure.Curve{Label: "α = " + formatExact(a), X: gammas, Y: median[from:to], Color: lineColor},
				figure.Curve{X: gammas, Y: meanField[from:to], Color: lineColor, Dashed: true})
		}
	}
	points := newPaperPoints(slices.Repeat(gammas, len(alphas)), values)
	points.Color = figure.Black
	lines.Layers = append(lines.Layers, points)
	heat := figure.Panel{X: figure.Axis{Label: "threshold slope α", Ticks: alphas}, Y: lines.X, Layers: []figure.Layer{
		figure.Heat{X: alphas, Y: gammas, Z: median, Scale: figure.Axis{Label: "median total firings", Log: true, Min: 50, Max: 3000}},
	}}
	s.addLinkedFigure(figure.Figure{ColumnCount: 2, Panels: []figure.Panel{heat, lines}},
		"The ring’s median number of firings up to t = 300, as a heat map (left) and against the leak (right). "+
			"The column α = 1 is 0. Dashed lines are the mean field, for as many neurons.", "alpha-gamma")
	s.AddTable(newValueTable("The medians, of which the paper’s text quotes some. The mean field’s value is a mean.", values))
	return nil
}
