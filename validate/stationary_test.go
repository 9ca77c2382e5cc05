package validate_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	. "github.com/elephant-rmf/rmf/validate" //nolint:revive // the tables below are lists of its names
)

var stationaryModelCount = flag.Uint64("stationary-models", 0, "the number of random models with stationary states to validate")

// generateNetwork returns weights from low to high over typeCount, which make all types distinct.
func generateNetwork(rng *rand.Rand, typeCount int, low, high float64) *coupling.Graph {
	matrix := make([][]float64, typeCount)
	for i := range matrix {
		for range matrix {
			matrix[i] = append(matrix[i], (low+(high-low)*rng.Float64())/float64(typeCount))
		}
	}
	return must(coupling.FromMatrix(matrix))
}

func TestDetectsElephantLeavingItsStationaryLaw(t *testing.T) {
	t.Parallel()
	model := kolmogorov.Model{Gamma: 0.2, P: 0.7, Eta: 0.4, Network: generateNetwork(rand.New(rand.NewPCG(1, 1)), 12, 0, 2)}
	settings := Settings{Until: 1, Effort: 0.02, Threads: 1}
	if c := must(Elephant(t.Context(), model, kolmogorov.Solve, settings)).Check(StationaryLaw); c.Verdict != Pass || c.Comparisons != 5*12 {
		t.Errorf("%+v, expected a pass at 5 times for 12 classes", c)
	}
	// The model has the default initial law, so only the solve from the stationary laws meets this fault.
	faulty := must(Elephant(t.Context(), model, injectModelFault(func(m *kolmogorov.Model) {
		if len(m.Initial) > 0 {
			m.Initial[11] = m.Initial[10]
		}
	}), settings))
	if c := faulty.Check(StationaryLaw); len(faulty.Named(Fail)) != 1 || c.Verdict != Fail || !strings.Contains(c.Where, "type 12") {
		t.Errorf("failed: %q, expected only %+v at type 12", faulty.Named(Fail), c)
	}
	// β is right at the start, and drifts.
	expectVerdict(t, must(Elephant(t.Context(), model, injectModelFault(func(m *kolmogorov.Model) { m.Gamma += 1e-6 }), settings)), Fail, StationaryLaw)
}

func TestDetectsVlasovLeavingItsStationaryLaw(t *testing.T) {
	t.Parallel()
	model := populations
	model.Network, model.Initial = generateNetwork(rand.New(rand.NewPCG(1, 1)), 3, -1, 1), model.Initial[:1]
	for offset, expected := range map[float64]Verdict{0: Pass, 1e-3: Fail} {
		solver := func(ctx context.Context, model vlasov.Model, settings vlasov.Settings) (*vlasov.Solution, error) {
			model.Sigma += offset
			return vlasov.Solve(ctx, model, settings)
		}
		expectVerdict(t, must(Vlasov(t.Context(), model, solver, Settings{Until: 0.2, Effort: 0.02, Threads: 1})), expected, StationaryLaw)
	}
}

func TestStationaryCheckNeedsStateAndBudget(t *testing.T) {
	t.Parallel()
	slowForgetting := driven
	slowForgetting.Forgetting = 0.01
	for name, tc := range map[string]struct {
		model    kolmogorov.Model
		expected Verdict
	}{
		"no stationary law": {driven, ""},
		"only extinction":   {kolmogorov.Model{Gamma: 2, P: 0.5}, ""},
		"above the budget":  {slowForgetting, Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			expectVerdict(t, must(Elephant(t.Context(), tc.model, kolmogorov.Solve, Settings{Until: 1, Effort: 0.001, Threads: 1})), tc.expected, StationaryLaw)
		})
	}
}

func TestRandomStationaryLawsRaiseNoFalseAlarm(t *testing.T) {
	for seed := range *stationaryModelCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng, settings := rand.New(rand.NewPCG(seed, 2)), Settings{Until: 4, Effort: 0.1, Seed: seed, Threads: 1}
			network := generateNetwork(rng, 3+rng.IntN(10), -3*float64(rng.IntN(2)), 1+5*rng.Float64())
			var report *Report
			if seed%4 == 0 {
				model := populations
				model.Network, model.Initial, model.Sigma = network, nil, 0.2+rng.Float64()
				report = must(Vlasov(t.Context(), model, vlasov.Solve, settings))
			} else {
				model := kolmogorov.Model{Gamma: rng.Float64(), P: rng.Float64(), Eta: float64(rng.IntN(2)) * rng.Float64(), Network: network}
				if model.Phi = [][]float64{nil, {0, 0.1, 3}}[rng.IntN(2)]; seed%4 == 1 {
					model.Alpha, model.Forgetting = oneHalf, 0.5+rng.Float64()
				}
				report = must(Elephant(t.Context(), model, kolmogorov.Solve, settings))
			}
			expectVerdict(t, report, Pass, report.Named(Fail)...)
			c := report.Check(StationaryLaw)
			t.Logf("%q: %.2g of the tolerance; %s", c.Verdict, c.Measured/c.Allowed, c.Note)
		})
	}
}
