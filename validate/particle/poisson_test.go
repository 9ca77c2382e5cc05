package particle

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/elephant-rmf/rmf/internal/random"
)

// The bound on the Kolmogorov–Smirnov distance has a false alarm probability below 1e-5.
func TestPoissonTableSamplesPoissonLaw(t *testing.T) {
	t.Parallel()
	const sampleCount = 200_000
	for i, c := range []struct{ tableMean, mean float64 }{{10, 10}, {10, 10.9}, {240, 240.001}, {2000, 2000}, {240, 239}, {240, 300}, {3, 3}} {
		table, source, counts := newPoissonTable(c.tableMean), random.New(1, i), make([]float64, 3000)
		for range sampleCount {
			counts[table.sample(&source, c.mean)]++
		}
		cumulative, distance := 0.0, 0.0
		for value, count := range counts {
			cumulative += count / sampleCount
			distance = max(distance, math.Abs(cumulative-distuv.Poisson{Lambda: c.mean}.CDF(float64(value))))
		}
		if bound := 2.5 / math.Sqrt(sampleCount); !(distance <= bound) {
			t.Errorf("%+v: distance %g, expected at most %g", c, distance, bound)
		}
	}
}
