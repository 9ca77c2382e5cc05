package reproduce

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/validate/ensemble"
	"github.com/elephant-rmf/rmf/validate/particle"
)

// potentialCap is the M of Theorem 2.2, which then needs γ > 5.
const potentialCap = 3

// addContraction compares the coupled process of Theorem 2.2 with its bound.
func (s *study) addContraction(ctx context.Context) error {
	gammas, maxBoundFraction := []float64{6, 9}, 0.0
	var panels []figure.Panel
	var deltas []float64
	var decayRates []estimate
	for _, gamma := range gammas {
		process := particle.Coupled{
			Alpha: kolmogorov.Ratio(1, 2), Gamma: gamma, Cap: potentialCap,
			First: slices.Repeat([]int{potentialCap}, ringSize), Second: slices.Repeat([]int{1}, ringSize),
			History: func(int, float64) int { return 2 },
		}
		result, err := process.Simulate(ctx, s.completeSettings(ensemble.Settings{Runs: s.runCount, Until: 0.6, Every: 0.04}))
		if err != nil {
			return err
		}
		s.addToTotals(result)
		t, bound, mean, se := result.Times, mapSlice(result.Times, process.Bound), result.Column("distance").Mean, result.Column("distance").SE
		deltas = append(deltas, process.Delta())
		decayRates = append(decayRates, estimate{value: math.Log(mean[0]/getLast(mean)) / getLast(t), se: getLast(se) / getLast(mean) / getLast(t)})
		maxBoundFraction = max(maxBoundFraction, floats.Max(floats.DivTo(make([]float64, len(mean)-1), mean[1:], bound[1:])))
		low, high := figure.ComputeBounds(mean, se, 2)
		panels = append(panels, figure.Panel{
			Title: fmt.Sprintf("γ = %g, δ = %g", gamma, process.Delta()), X: timeAxis, Y: figure.Axis{Label: "mean distance d", Log: true, Min: 0.5, Max: 300},
			Layers: []figure.Layer{
				figure.Points{Label: "coupled rings", X: t, Y: mean, Low: low, High: high},
				figure.Curve{Label: "bound", X: t, Y: bound, Color: figure.Black},
			},
		})
		s.addRows("contraction", column{"gamma", gamma}, column{"delta", process.Delta()}, column{"t", t},
			column{"distance", mean}, column{"distance_se", se}, column{"bound", bound})
	}

	s.AddHeading("Theorem 2.2: contraction")
	s.addTextf("Two rings share their clocks and their reinforcement history, and potentials are capped at M. The theorem bounds the mean " +
		"of their distance d = Σ |V − V′| by d(0) exp(−δt), where δ = γ − (M + 2) must be positive. This requires a much larger leak rate than those of section 6.")
	s.addTextf("Here M = %d, and the threshold is held at 1. One ring starts at the cap and the other at 1, so only the first can fire. "+
		"For %s the distance decays at mean rates of %s, where the theorem guarantees at least %s. After t = 0 it is at most %s of the bound.", potentialCap,
		formatList(gammas, func(gamma float64) string { return "γ = " + formatExact(gamma) }),
		formatList(decayRates, estimate.String), formatList(deltas, formatExact), formatPercent(maxBoundFraction))
	s.addLinkedFigure(figure.Figure{ColumnCount: len(panels), Panels: panels},
		fmt.Sprintf("The distance between two coupled rings of %d neurons, over %d runs, and the theorem’s bound.", ringSize, s.runCount), "contraction")
	return nil
}
