package spiking

import (
	"fmt"
	"math"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

func BenchmarkSimulate(b *testing.B) {
	homogeneous := referenceModels["homogeneous"]
	unbounded := newOneTypeModel(func(x float64) float64 { return x - x*x*x }, math.Exp, 0.8, 0.6, 0.2, 0.2)
	for _, bc := range []struct {
		name                 string
		model                vlasov.Model
		system               ensemble.System
		size, inDegree, runs int
	}{
		{"tiny", homogeneous, ensemble.Particles, 100, 0, 2},
		{"particles", homogeneous, ensemble.Particles, 10_000, 0, 20},
		{"particles-large", homogeneous, ensemble.Particles, 1_000_000, 0, 1},
		{"particles-unbounded", unbounded, ensemble.Particles, 10_000, 0, 20},
		{"particles-ring", referenceModels["ring"], ensemble.Particles, 200, 0, 10},
		{"replicas", homogeneous, ensemble.Replicas, 5000, 100, 10},
		{"replicas-large", homogeneous, ensemble.Replicas, 100_000, 100, 2},
		{"replicas-sparse", homogeneous, ensemble.Replicas, 20_000, 4, 5},
		{"replicas-dense", homogeneous, ensemble.Replicas, 4000, 2000, 2},
		{"replicas-steep", referenceModels["steep"], ensemble.Replicas, 5000, 100, 4},
		{"replicas-unbounded", unbounded, ensemble.Replicas, 5000, 100, 10},
		{"replicas-two-types", referenceModels["excitatory-inhibitory"], ensemble.Replicas, 5000, 100, 4},
		{"replicas-ring", referenceModels["ring"], ensemble.Replicas, 200, 100, 4},
		{"network-large", newRingModel(500), ensemble.Network, 1, 0, 50},
		{"network", newRingModel(8), ensemble.Network, 1, 0, 10_000},
	} {
		b.Run(bc.name, func(b *testing.B) {
			settings := Settings{InDegree: bc.inDegree, Settings: ensemble.Settings{
				System: bc.system, Size: bc.size, Runs: bc.runs, Until: 4, Every: 0.1, Threads: 1,
			}}
			steps := 0.0
			for b.Loop() {
				result := must(Simulate(b.Context(), bc.model, settings))
				steps += 40 * math.Ceil(0.1/result.Step) * float64(result.Network.NeuronCount()*bc.runs)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/steps, "ns/neuron-step")
		})
	}
}

// BenchmarkPeerCase is the case that bench/ compares with Brian2. Each step includes the construction of the network.
func BenchmarkPeerCase(b *testing.B) {
	b.Run("construction", func(b *testing.B) {
		for b.Loop() {
			must(sampleNetwork(b.Context(), referenceModels["homogeneous"].Network, 20_000, 100, newNetworkStream(0, 0)))
		}
	})
	for _, step := range []float64{0.2, 0.125, 0.0625} {
		b.Run(fmt.Sprint(step), func(b *testing.B) {
			for b.Loop() {
				must(Simulate(b.Context(), referenceModels["homogeneous"], Settings{
					System: ensemble.Replicas, Size: 20_000, InDegree: 100, Runs: 1, Until: 20, Step: step, Threads: 1,
				}))
			}
		})
	}
}

func BenchmarkFiniteSize(b *testing.B) {
	for b.Loop() {
		must(FiniteSize(b.Context(), referenceModels["ring"], FiniteSizeSettings{Until: 4, Threads: 1}))
	}
}
