//go:build !purego

package particle

import (
	"reflect"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

func TestAssemblyMatchesReferenceImplementation(t *testing.T) {
	t.Parallel()
	ring, err := coupling.Ring(30)
	if err != nil {
		t.Fatal(err)
	}
	large, err := coupling.Ring(maxCachedNeurons + 1)
	if err != nil {
		t.Fatal(err)
	}
	systems := []struct {
		network *coupling.Graph
		ensemble.Settings
	}{
		{ring, ensemble.Settings{System: ensemble.Network, Runs: 50, Until: 30}},
		{ring, ensemble.Settings{System: ensemble.Replicas, Size: 7, Runs: 5, Until: 30, SpikeRuns: 2}},
		{ring, ensemble.Settings{Size: 5, Runs: 5, Until: 30, SpikeRuns: 2}},
		{nil, ensemble.Settings{System: ensemble.Replicas, Size: 3, Runs: 50, Until: 30}}, // a neuron often excites itself
		{nil, ensemble.Settings{Size: 200, Runs: 10, Until: 30, SpikeRuns: 2}},
		{nil, ensemble.Settings{Size: maxCachedNeurons + 1, Runs: 1, Until: 3}},
		{nil, ensemble.Settings{System: ensemble.Replicas, Size: maxCachedNeurons + 1, Runs: 1, Until: 3}},
		{ring, ensemble.Settings{Size: maxCachedNeurons / 29, Runs: 1, Until: 2}},
		{large, ensemble.Settings{System: ensemble.Network, Runs: 1, Until: 2}},
	}
	models := []kolmogorov.Model{
		{Alpha: kolmogorov.Ratio(1, 3), Gamma: 0.2, P: 0.75, Eta: 0.4},
		{Gamma: 1.1, P: 1},
		{Alpha: kolmogorov.Ratio(3, 2), Gamma: 0.2, P: 0.4, Stimuli: []kolmogorov.Stimulus{{Shape: kolmogorov.Pulse{Rate: 2, To: 1.5}}}},
		{Gamma: 0.3, P: 0.4, Eta: 1, Phi: []float64{0.5, 2}},
		{Alpha: kolmogorov.Ratio(1<<60-1, 1<<62), Gamma: 0.2, P: 0.9, Eta: 2}, // s soon exceeds fixedPointLimit
	}
	for _, c := range systems {
		for _, model := range append(models, buildPerTypeModel(c.network)) {
			model.Network = c.network
			with, without := simulateWithKernels(t, model, c.Settings, true), simulateWithKernels(t, model, c.Settings, false)
			same := reflect.DeepEqual(with.Outcomes, without.Outcomes) && reflect.DeepEqual(with.Spikes, without.Spikes)
			for i, column := range with.Columns {
				same = same && reflect.DeepEqual(column.Mean, without.Columns[i].Mean)
			}
			if !same {
				t.Errorf("%v of size %d, alpha = %v: the results differ", c.System, c.Size, model.Alpha)
			}
		}
	}
}

// buildPerTypeModel returns a model whose types have different event thresholds.
func buildPerTypeModel(network *coupling.Graph) kolmogorov.Model {
	model := kolmogorov.Model{Network: network}
	for i := range model.TypeCount() {
		model.PerType = append(model.PerType, kolmogorov.Parameters{Alpha: kolmogorov.Ratio(1, 2), Gamma: float64(i%3) / 4, P: 0.7, Eta: 0.3 + float64(i)/20})
	}
	return model
}

func simulateWithKernels(t *testing.T, model kolmogorov.Model, common ensemble.Settings, assembly bool) *ensemble.Result {
	settings := Settings{Settings: common}
	plan, _, err := settings.buildPlan(model)
	if err != nil {
		t.Fatal(err)
	}
	sys, err := newSystem(model, settings, plan, false)
	if err != nil {
		t.Fatal(err)
	}
	result, err := plan.Run(t.Context(), func() ensemble.Simulator {
		r := newBaseSampler(sys, newBaseSystem(sys, model))
		if !assembly {
			r.uniformization.kernels = portableKernels
		}
		return r.simulateRun
	})
	if err != nil {
		t.Fatal(err)
	}
	return result
}
