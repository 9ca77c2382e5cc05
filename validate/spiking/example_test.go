package spiking_test

import (
	"context"
	"fmt"
	"log"

	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/validate/ensemble"
	"github.com/elephant-rmf/rmf/validate/spiking"
)

// A sparse network with a constant intensity, whose mean potential tends to (1 + 2 × 0.5)/3.
// The observable of an edge, with x at both ends, tends to 0.5 × (2/3)².
func Example() {
	graph, err := coupling.Single(0.5)
	if err != nil {
		log.Fatal(err)
	}
	model := vlasov.Model{
		Drift:     func(x float64) float64 { return 1 - x },
		Intensity: func(float64) float64 { return 2 },
		Sigma:     0.5,
		Network:   graph,
	}
	result, err := spiking.Simulate(context.Background(), model, spiking.Settings{
		Settings:     ensemble.Settings{System: ensemble.Replicas, Size: 5000, Runs: 4, Until: 3},
		InDegree:     20,
		PotentialsAt: []float64{3},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean potential %.1f\n", result.Column("mean_x").Mean[3])

	identity := func(x float64) float64 { return x }
	edge := spiking.Tree{{Test: identity}, {Parent: 0, Test: identity}}
	value, _, err := edge.InNetwork(result.Network, result.Potentials[0][0])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("edge %.1f\n", value)
	// Output:
	// mean potential 0.7
	// edge 0.2
}
