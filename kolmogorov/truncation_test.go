package kolmogorov_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

// The leak rate of the initial level is 100, so an index that kept it would need over 5,000 steps in each pass.
func TestVacatedLevelsDoNotLimitTheStepSize(t *testing.T) {
	m := model{Gamma: 1, P: 0.7, Leak: kolmogorov.DecrementLeak, Network: must(coupling.Single(0)), Initial: point(100, 0, 2)}
	solution := solve(t, m, settings{Until: 200, Every: 10})
	assertNear(t, "the firings", solution.Final().Firings, 1-1.0/101, 100*tol) // one spike, unless all 100 units leak first
	if stats := solution.Stats; stats.Accepted > 1000*stats.Passes {
		t.Errorf("%d steps in %d passes, expected at most 1000 in each", stats.Accepted, stats.Passes)
	}
}

// The first type reaches levels at which the φ of the second is negative, or too large for an explicit step.
func TestPhiIsUsedOnlyAtTheLevelsOfItsOwnType(t *testing.T) {
	for name, phi := range map[string]func(float64) float64{
		"negative": func(v float64) float64 { return (21 - v) / 20 },
		"large":    func(v float64) float64 { return math.Exp(max(v-20, 0)) },
	} {
		m := model{
			PerType: []kolmogorov.Parameters{{Eta: 10, P: 0.7}, {Gamma: 0.5, P: 0.7}}, Network: must(coupling.FromMatrix([][]float64{{0, 0}, {0, 0}})),
			PhiFunctions: []*kolmogorov.PhiFunction{{Formula: func(float64) float64 { return 0 }}, {Formula: phi}},
		}
		for _, actual := range solve(t, m, settings{Until: 2, PerType: true}).Rows {
			expected := [...]float64{1 + 10*actual.T, math.Exp(-1.5 * actual.T)}[actual.Type]
			assertNear(t, fmt.Sprintf("%s: E[V] of type %d at %g", name, actual.Type, actual.T), actual.MeanV, expected, 100*tol*max(1, expected))
		}
	}
}

// A neuron must forget k − 1 steps before it can fire. For some k only the error estimate of a step reaches that state.
func TestOnsetAfterManyJumpsWithoutInput(t *testing.T) {
	for k := 4; k <= 16; k++ {
		m := model{Alpha: kolmogorov.Ratio(1, 1), P: 1, Forgetting: 1, Network: must(coupling.Single(0)), Initial: point(2, k, k)}
		// A neuron has at most one spike, at the rate 1 once K = 1. So β + firings = P(K has reached 1).
		for _, actual := range solve(t, m, settings{Until: 3}).Rows {
			survival := math.Exp(-actual.T)
			expected := math.Pow(1-survival, float64(k-1)) * (1 + float64(k-1)*survival)
			assertNear(t, fmt.Sprintf("k = %d: beta + firings at %g", k, actual.T), actual.Beta+actual.Firings, expected, 100*tol)
		}
	}
}
