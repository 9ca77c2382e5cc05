package kolmogorov_test

import (
	"context"
	"fmt"
	"log"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/statespace"
)

// Under sustained input the thresholds drift up, and the firing rate adapts.
func ExampleSolve() {
	rest, err := statespace.Point(0, 1, 1)
	if err != nil {
		log.Fatal(err)
	}
	model := kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 2), Gamma: 0.2, P: 0.75, Eta: 0.4, Initial: []statespace.Law{rest}}
	solution, err := kolmogorov.Solve(context.Background(), model, kolmogorov.Settings{Times: []float64{5, 50, 300}})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range solution.Rows {
		fmt.Printf("t = %3g: beta %.6f, threshold %.4f\n", row.T, row.Beta, row.Threshold)
	}
	// Output:
	// t =   0: beta 0.000000, threshold 0.5000
	// t =   5: beta 0.356583, threshold 0.8985
	// t =  50: beta 0.199103, threshold 2.1504
	// t = 300: beta 0.130994, threshold 3.7742
}

// The joint law answers questions that the rows do not.
func ExampleSolve_law() {
	model := kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 2), Gamma: 0.2, P: 0.7}
	solution, err := kolmogorov.Solve(context.Background(), model, kolmogorov.Settings{Until: 100, LawsAt: []float64{100}})
	if err != nil {
		log.Fatal(err)
	}
	steps, probability := solution.Snapshots[0].Laws[0].Marginal(func(x statespace.State) int { return x.K })
	for i, k := range steps[:3] {
		fmt.Printf("P(%d firings) = %.5f\n", k-1, probability[i])
	}
	// Output:
	// P(0 firings) = 0.01407
	// P(1 firings) = 0.32137
	// P(2 firings) = 0.32087
}
