package kolmogorov_test

import (
	"math/rand/v2"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

// newAsymmetricRing returns a ring on which types 4, 9, 16, ... start at v = 1 − base, so that no two are equivalent.
func newAsymmetricRing(m model, types, base int) model {
	var odd []int
	for root := 2; root*root <= types; root++ {
		odd = append(odd, root*root-1)
	}
	m.Network, m.Initial = must(coupling.Ring(types)), newRingLaws(types, base, odd...)
	return m
}

func newRandomGraph(typeCount, meanInDegree int) *coupling.Graph {
	rng, edges := rand.New(rand.NewPCG(1, 2)), make([]coupling.Edge, typeCount*meanInDegree)
	for i := range edges {
		edges[i] = coupling.Edge{Source: rng.IntN(typeCount), Target: rng.IntN(typeCount), Weight: 1}
	}
	return must(coupling.FromEdges(typeCount, edges))
}

func withRandomTable(m model, rowCount int, until float64) model {
	rng, table := rand.New(rand.NewPCG(3, 4)), kolmogorov.Table{}
	for i := range rowCount {
		table.Times, table.Rates = append(table.Times, until*float64(i)/float64(rowCount)), append(table.Rates, rng.Float64())
	}
	m.Stimuli = stimulus(table)
	return m
}

func BenchmarkSolve(b *testing.B) {
	undriven := model{Alpha: half, Gamma: 0.2, P: 0.7}
	for _, tc := range []struct {
		name string
		model
		settings
	}{
		{"bare", undriven, settings{Until: 100}},
		{"adaptation", adaptation(0.75), settings{Until: 300}},
		{"long", adaptation(0.75), settings{Until: 1000}},
		{"ring-driven", newAsymmetricRing(adaptation(0.75), 100, 0), settings{Until: 50}},
		{"ring-undriven", newAsymmetricRing(undriven, 100, 1), settings{Until: 30}},
		{"memoryless-graph", model{Gamma: 0.5, P: 0.7, Network: newRandomGraph(1000, 3)}, settings{Until: 20}},
		{"stimulus-table", withRandomTable(adaptation(0.75), 100_000, 300), settings{Until: 300}},
		{"law", adaptation(0.75), settings{Until: 300, LawsAt: []float64{300}}},
	} {
		b.Run(tc.name, func(b *testing.B) {
			for b.Loop() {
				stats := solve(b, tc.model, tc.settings).Stats
				b.ReportMetric(float64(stats.Evaluations), "evaluations")
				b.ReportMetric(float64(stats.Unknowns), "unknowns")
				b.ReportMetric(float64(stats.Passes), "passes")
			}
		})
	}
}
