package particle

import (
	"math"

	"github.com/elephant-rmf/rmf/internal/random"
)

// A poissonTable samples Poisson variates, faster for means that are slightly above its own.
type poissonTable struct {
	mean     float64
	minCount int
	table    random.Alias // of count − minCount
}

// newPoissonTable returns the table of a mean. It omits counts whose probabilities sum to less than 2⁻⁶⁴.
func newPoissonTable(mean float64) poissonTable {
	if !(mean >= 10 && mean <= 2000) { // otherwise a variate is cheap, compared with its candidates
		return poissonTable{}
	}
	radius := 10*math.Sqrt(mean) + 20
	t, weights := poissonTable{mean: mean, minCount: int(max(0, mean-radius))}, []float64{1}
	for count := float64(t.minCount + 1); count < mean+radius; count++ {
		weights = append(weights, weights[len(weights)-1]*mean/count)
	}
	t.table = random.NewAlias(weights)
	return t
}

func (t *poissonTable) sample(source *random.Source, mean float64) int {
	if t.table == nil || mean < t.mean || mean > t.mean+1 {
		return source.Poisson(mean)
	}
	return t.minCount + t.table.PickIndex(source.Uint64()) + source.Poisson(mean-t.mean)
}
