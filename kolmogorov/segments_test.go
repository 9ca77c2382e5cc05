package kolmogorov_test

import (
	"math"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
)

// The rows i·0.001 and i/1000 of two tables are equal or one rounding error apart, and so are some steps.
func TestNearlyCoincidentBreakpointsKeepTheErrorBound(t *testing.T) {
	var first, second kolmogorov.Table
	for i := range 500 {
		rate := 1 + math.Sin(float64(i)/50)
		first.Times, second.Times = append(first.Times, float64(i)*0.001), append(second.Times, float64(i)/1000)
		first.Rates, second.Rates = append(first.Rates, rate), append(second.Rates, rate)
	}
	coincident, offset := adaptation(0.7), adaptation(0.7)
	coincident.Stimuli = []kolmogorov.Stimulus{{Shape: first}, {Shape: first}}
	offset.Stimuli = []kolmogorov.Stimulus{{Shape: first}, {Shape: second}}
	s := settings{Until: 0.5, Every: 0.05, LawsAt: []float64{0.5}}
	solution := solve(t, offset, s)
	compare(offset, solution.Rows, solve(t, coincident, s).Rows, tol).check(t)
	assertNear(t, "the mass of the law", solution.Snapshots[0].Laws[0].Mass(), 1, tol)
}

// A table of zeros adds breakpoints and nothing else.
func TestCloseBreakpointsKeepTheErrorBoundUnderASine(t *testing.T) {
	zeros := kolmogorov.Table{Rates: make([]float64, 200)}
	for i := range zeros.Rates {
		zeros.Times = append(zeros.Times, (float64(i)+0.49*math.Sin(float64(i*i)))/1000)
	}
	for _, sine := range []kolmogorov.Sine{{Rate: 0.01, Period: 0.005}, {Rate: 0.1, Period: 0.02}, {Rate: 0.4, Period: 0.036}, {Rate: 0.8, Period: 0.002}} {
		m, s := adaptation(0.7), settings{Until: 0.2, Every: 0.00037}
		m.Eta, m.Initial, m.Stimuli = 1.6, point(0, 1, 1), stimulus(sine)
		expected := solve(t, m, settings{Until: s.Until, Every: s.Every, Tol: 1e-11}).Rows
		m.Stimuli = append(m.Stimuli, stimulus(zeros)...)
		compare(m, solve(t, m, s).Rows, expected, tol).check(t)
	}
}

func TestSteepTableRowsKeepTheErrorBoundBetweenThem(t *testing.T) {
	for _, tc := range []struct{ phi, rate, spacing float64 }{{6, 8, 6e-5}, {15, 63, 1.7e-5}, {24, 4, 1.5e-4}, {24, 8, 1.5e-4}} {
		var sawtooth kolmogorov.Table
		for i := range 200 {
			sawtooth.Times = append(sawtooth.Times, float64(i)*tc.spacing)
			sawtooth.Rates = append(sawtooth.Rates, 2*tc.rate*float64(i%2))
		}
		m := model{Alpha: half, Gamma: 0.2, P: 0.7, Phi: []float64{tc.phi}, Initial: point(0, 1, 3), Stimuli: stimulus(sawtooth)}
		s := settings{Until: 200 * tc.spacing, Every: 0.77 * tc.spacing}
		compare(m, solve(t, m, s).Rows, solve(t, m, settings{Until: s.Until, Every: s.Every, Tol: 1e-11}).Rows, tol).check(t)
	}
}
