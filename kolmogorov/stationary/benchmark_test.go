package stationary_test

import (
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/stationary"
)

func BenchmarkMeanK100(b *testing.B) {
	model := kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 2), Gamma: 0.2, P: 0.7, Eta: 0.4, Forgetting: 0.0028}
	for b.Loop() {
		if _, err := stationary.FindStates(b.Context(), model, stationary.Settings{Threads: 1}); err != nil {
			b.Fatal(err)
		}
	}
}
