package kolmogorov_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

// A pulse raises every neuron to a level that does not fire. β decays until the leak has made the network excitable
// again: to 1e-196 for the first γ, and below the smallest float for the second. The reference integrates ln β.
func TestActivityReturnsFromAnyDepth(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		gamma, tol      float64
		hasActiveTarget bool
	}{{1e-3, 1e-8, false}, {5e-4, 1e-5, true}} {
		m := model{P: 1, Gamma: tc.gamma, Phi: []float64{1, 0}, Network: must(coupling.Single(1.5)), Stimuli: stimulus(kolmogorov.Pulse{Rate: 20, To: 1})}
		if tc.hasActiveTarget { // a second type that stays active, and sends nothing back
			m.PerType, m.Network = []kolmogorov.Parameters{m.Parameters, {P: 1, Gamma: 0.5, Eta: 0.1}}, must(coupling.FromMatrix([][]float64{{1.5, 0}, {1, 0}}))
		}
		rows := solve(t, m, settings{Until: 3.2 / tc.gamma, Every: 10, Tol: tc.tol, PerType: true}).Rows
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.Type != 0 })
		ode := integrate.ODE{AbsTol: 1e-13, RelTol: 1e-15, Derivative: func(dy []float64, t float64, y []float64) {
			beta, pulse := math.Exp(y[1]), 20*indicator(t < 1)
			dy[0] = tc.gamma*(1-y[0]) - (pulse+1.5*beta)*y[0] + beta
			dy[1], dy[2] = (pulse/max(beta, 1e-300)+1.5)*y[0]-(pulse+1.5*beta+tc.gamma+1), beta
		}}
		var times []float64
		for _, r := range rows {
			times = append(times, r.T)
		}
		expected, _, err := integrate.Solve(t.Context(), ode, make([]float64, 3), times, []float64{1})
		if err != nil || expected[len(times)-1][2] < 1 {
			t.Fatalf("the reference ends at %v, error %v", expected[len(times)-1], err)
		}
		for i, r := range rows {
			assertNear(t, fmt.Sprintf("gamma = %g: beta at %g", tc.gamma, r.T), r.Beta, math.Exp(expected[i][1]), tc.tol)
			assertNear(t, "firings", r.Firings, expected[i][2], 100*tc.tol*max(1, r.Firings))
		}
	}
}

func TestGrowthFromBelowTheExtinctionThreshold(t *testing.T) {
	const initial = 1e-250
	m := model{Gamma: 0.2, P: 1, Network: must(coupling.Single(4)), Initial: mixture(atom(0, 1, 1, 1), atom(1, 1, 1, initial))}
	for _, actual := range solve(t, m, settings{Until: 215, Every: 0.5}).Rows {
		assertNear(t, fmt.Sprint("beta at ", actual.T), actual.Beta, riccati(0, 4, 0.2, initial, actual.T), tol)
	}
}

func TestErrorEstimateBoundsTheError(t *testing.T) {
	for _, name := range []string{"adaptation-p0.75", "undriven", "separatrix"} {
		ref := references()[name]
		solution := solve(t, ref.model, settings{Until: ref.until, Every: ref.every, Tol: 1e-6, PerType: true})
		if actual := 1e-6 * compare(ref.model, solution.Rows, readRows(name), 1e-6).ratio; !(actual <= solution.Error && solution.Error <= 1e-6) {
			t.Errorf("%s: the error is %.2g and its estimate %.2g", name, actual, solution.Error)
		}
		if isAmplified := name == "separatrix"; isAmplified != (solution.Stats.Passes > 1) {
			t.Errorf("%s took %d passes", name, solution.Stats.Passes)
		}
	}
}

// The initial law is within 1e-13 of an unstable equilibrium, so rounding changes the time at which β leaves it.
func TestAmplifiedRoundingIsAnError(t *testing.T) {
	t.Parallel()
	// With φ = (0, 1), γ = 1 and input a, the stationary law is (2(a + 1), 2a, a²)/(a² + 4a + 2); here a = ½ and β = 1/17.
	m := model{Gamma: 1, P: 1, Phi: []float64{0, 1}, Network: must(coupling.Single(8.5)), Initial: mixture(atom(0, 1, 1, 12), atom(1, 1, 1, 4), atom(2, 1, 1, 1+1e-12))}
	var lastRow row
	s := settings{Until: 65, Tol: 1e-8, OnRow: func(r row) error { lastRow = r; return nil }}
	_, err := kolmogorov.Solve(t.Context(), m, s)
	if failure, ok := errors.AsType[*kolmogorov.AccuracyError](err); !ok || !(failure.Estimate > 100*s.Tol) {
		t.Fatalf("got %v, expected an AccuracyError", err)
	}
	if lastRow.T < 20 || lastRow.T >= s.Until {
		t.Errorf("the rows end at t = %g, expected them to end where beta leaves the equilibrium", lastRow.T)
	}
}

func TestThresholdColumnIsExact(t *testing.T) {
	m := model{Alpha: kolmogorov.Ratio(58, 100), Initial: point(0, 50, 50)}
	for _, perType := range []bool{false, true} {
		assertNear(t, "threshold", solve(t, m, settings{Until: 1, PerType: perType}).Rows[0].Threshold, 29, 0)
	}
}
