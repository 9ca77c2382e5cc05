package finitesize_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/finitesize"
	"github.com/elephant-rmf/rmf/statespace"
	"github.com/elephant-rmf/rmf/validate/ensemble"
	"github.com/elephant-rmf/rmf/validate/particle"
)

var (
	modelCount = flag.Uint64("models", 5, "the number of random models in each property test")
	firstModel = flag.Uint64("first", 0, "the seed of the first")
	neuronRuns = flag.Int("neuron-runs", 10_000, "runs times neurons in each simulation")
)

// generateCase returns a random model of the family that the seed selects, and its settings.
func generateCase(seed uint64) (family string, model kolmogorov.Model, settings finitesize.Settings) {
	r := rand.New(rand.NewPCG(seed, 16))
	uniform := func(low, high float64) float64 { return low + (high-low)*r.Float64() }
	family = [...]string{"driven", "transient", "growth", "critical", "sustained"}[seed%5]
	model = kolmogorov.Model{Gamma: uniform(0, 0.6), P: uniform(0.2, 0.95), Initial: resting}
	settings = finitesize.Settings{Until: 30, Every: 2, Threads: 1, PerType: r.IntN(2) == 0, System: finitesize.System(r.IntN(2))}
	strength := (1 + model.Gamma) * uniform(1.2, 4)
	switch family {
	case "driven", "transient":
		model.Alpha, strength, settings.Until = kolmogorov.Ratio(int64(r.IntN(5)), 4), uniform(0.5, 3), 16
		model.Phi = [][]float64{nil, {uniform(0, 1), uniform(0, 2), uniform(0.5, 2)}}[r.IntN(2)]
		from := uniform(0, 6)
		shape := []kolmogorov.Shape{kolmogorov.Pulse{Rate: uniform(0, 2), From: from, To: from + 1, Period: 5}, kolmogorov.Sine{Rate: uniform(0, 0.5), Period: uniform(1, 8)}}
		if model.Initial = nil; family == "driven" {
			model.Eta, model.Stimuli = uniform(0, 0.5), []kolmogorov.Stimulus{{Shape: shape[r.IntN(2)], Types: []int{0}}}
			model.Initial = [][]statespace.Law{nil, resting}[r.IntN(2)]
		}
	case "growth":
		model.Initial = []statespace.Law{must(statespace.Mixture(statespace.Atom{K: 2, P: 1}, statespace.Atom{V: 1, K: 2, P: math.Pow(10, uniform(-3, -0.5))}))}
		model.Alpha, settings.Until, settings.Every = kolmogorov.Ratio(int64(r.IntN(2)), 4), 16, 1
	case "critical":
		model.Eta, strength = math.Pow(10, uniform(-2.5, -1)), (1+model.Gamma)*uniform(0.85, 1.15)
	case "sustained":
		model.Eta, model.Initial, settings.Until = float64(r.IntN(2))*math.Pow(10, uniform(-3, -1)), nil, 60
	}
	typeCount := []int{1, 1, 2, 3, 6}[r.IntN(5)]
	matrix := make([][]float64, typeCount)
	for i := range matrix {
		matrix[i] = make([]float64, typeCount)
		fraction := map[bool]float64{true: 0.5, false: r.Float64()}[typeCount == 6]
		matrix[i][(i+1)%typeCount] += strength * fraction
		matrix[i][(i+typeCount-1)%typeCount] += strength * (1 - fraction)
		if typeCount == 2 || typeCount == 3 {
			matrix[i][r.IntN(typeCount)] += uniform(0, 0.2) * strength
		}
	}
	if family == "transient" && typeCount > 1 && seed%2 == 0 { // a front from the first type
		model.Initial = append([]statespace.Law{activeLaw}, slices.Repeat(resting, typeCount-1)...)
	}
	model.Network = must(coupling.FromMatrix(matrix))
	return family, model, settings
}

func runRandomCases(t *testing.T, test func(*testing.T, uint64, kolmogorov.Model, finitesize.Settings)) {
	for seed := *firstModel; seed < *firstModel+*modelCount; seed++ {
		family, model, settings := generateCase(seed)
		t.Run(fmt.Sprint(family, seed), func(t *testing.T) { test(t, seed, model, settings) })
	}
}

func TestRandomModelsMeetTolerance(t *testing.T) {
	runRandomCases(t, func(t *testing.T, _ uint64, model kolmogorov.Model, settings finitesize.Settings) {
		actual := must(finitesize.Solve(t.Context(), model, settings))
		settings.Tol = 5e-5
		ratio := measureError(actual.Rows, must(finitesize.Solve(t.Context(), model, settings)).Rows) / finitesize.DefaultTol
		t.Logf("error %.3f tol", ratio)
		expectClose(t, "error/tol", ratio, 0, 3)
	})
}

// A prediction must not be further from the simulation than the mean field is, beyond sampling error.
func TestValidPredictionsImproveOnMeanField(t *testing.T) {
	runRandomCases(t, func(t *testing.T, seed uint64, model kolmogorov.Model, settings finitesize.Settings) {
		rows := must(finitesize.Solve(t.Context(), model, settings)).Rows
		last := rows[len(rows)-1]
		for _, size := range []int{10, max(int(last.Firings.MinSize)+1, 20), max(int(last.Beta.MinSize)+1, 40)} {
			runCount := *neuronRuns / (size * model.TypeCount())
			if runCount < 100 {
				continue
			}
			system := map[finitesize.System]ensemble.System{finitesize.Replicas: ensemble.Replicas, finitesize.Particles: ensemble.Particles}[settings.System]
			simulated := must(particle.Simulate(t.Context(), model, particle.Settings{Options: settings.Options, System: system, Size: size, Runs: runCount, Seed: seed}))
			var printedCount, resolvedCount, closerCount int
			for n, row := range rows {
				for name, expansion := range map[string]finitesize.Expansion{"beta": row.Beta, "firings": row.Firings} {
					predicted, deviation := expansion.Predict(size)
					if math.IsNaN(predicted) {
						continue
					}
					column := simulated.Column(name)
					noise := 4.5*max(column.SE[n], deviation/math.Sqrt(float64(runCount))) + 1e-9
					difference, residual := math.Abs(column.Mean[n]-expansion.Limit), math.Abs(column.Mean[n]-predicted)
					if printedCount++; difference > noise {
						if resolvedCount++; residual < difference {
							closerCount++
						}
					}
					if residual > difference+noise {
						t.Errorf("M = %d, t = %g: %s is %.5g ± %.2g, predicted %.5g from %+v", size, row.T, name, column.Mean[n], column.SE[n], predicted, expansion)
					}
				}
			}
			t.Logf("M = %d: %d of %d printed, %d resolved, %d closer", size, printedCount, 2*len(rows), resolvedCount, closerCount)
		}
	})
}
