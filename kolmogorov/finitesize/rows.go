package finitesize

import (
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// interpolationDegree is that of the polynomial through equally spaced steps that gives dense rows. Within the span
// of one proposed step, its error is below that of the step.
const interpolationDegree = 4

// countSeries returns the number of rows at each time.
func (s *solver) countSeries() int {
	if s.PerType {
		return s.model.TypeCount() * s.copyCount
	}
	return 1
}

// measureExpansions returns the expansions of a functional of the columns, by type and for the mean over types.
// computeVariance gives its variance for one neuron.
func (s *solver) measureExpansions(get func(column) float64, computeVariance func(*population) float64) (types []Expansion, mean Expansion) {
	readouts := collect(s.populations, func(p *population) []float64 { return collect(p.basis, get) })
	count := float64(len(s.populations))
	for i, p := range s.populations {
		e := Expansion{Limit: get(p.law), Coefficient: get(p.correction), Variance: computeVariance(p)}
		mean.Limit, mean.Coefficient, mean.Variance = mean.Limit+e.Limit/count, mean.Coefficient+e.Coefficient/count, mean.Variance+e.Variance
		for j, readout := range readouts {
			mean.Variance += s.core.evaluateForm(0, i, j, readouts[i], readout)
		}
		for m, mode := range s.modes {
			e.Variance += mode.weight * s.core.evaluateForm(m, i, i, readouts[i], readouts[i])
		}
		types = append(types, e)
	}
	mean.Variance /= count * count * float64(s.copyCount)
	return types, mean
}

func (s *solver) measureBeta() (types []Expansion, mean Expansion) {
	return s.measureExpansions(getRate, func(p *population) float64 {
		product := p.multiplyByRate(p.law, 1)
		defer p.releaseColumns(product)
		return getRate(product) - getRate(p.law)*getRate(p.law)
	})
}

// measureRows returns the rows at the current time.
func (s *solver) measureRows() (rows []Row) {
	betas, meanBeta := s.measureBeta()
	firings, meanFirings := s.measureExpansions(getCounter, (*population).computeCountVariance)
	for i := range s.countSeries() {
		row, history := Row{T: s.t, Type: meanfield.AllTypes, Beta: meanBeta, Firings: meanFirings}, s.history
		if s.PerType {
			row.Type, row.Beta, row.Firings = i, betas[i/s.copyCount], firings[i/s.copyCount]
			history.merge(s.populations[i/s.copyCount].history)
		}
		row.Beta.Validity, row.Firings.Validity = history.beta, history.firings
		rows = append(rows, row)
	}
	return rows
}

// interpolateRows appends the rows at the grid's times from first up to end, which lie within one smooth step.
func (s *solver) interpolateRows(first, end int) error {
	start, stop := s.t, s.grid.At(end-1)
	samples := [][]Row{s.measureRows()}
	for n := interpolationDegree - 1; n >= 0; n-- {
		if err := s.advanceTo(stop - (stop-start)*float64(n)/interpolationDegree); err != nil {
			return err
		}
		samples = append(samples, s.measureRows())
	}
	for index := first; index < end; index++ {
		t := s.grid.At(index)
		position, weights := (t-start)/(stop-start)*interpolationDegree, slices.Repeat([]float64{1}, len(samples))
		for n := range weights {
			for other := range weights {
				if other != n {
					weights[n] *= (position - float64(other)) / float64(n-other)
				}
			}
		}
		for series, later := range samples[min(int(position)+1, interpolationDegree)] {
			row := Row{T: t, Type: later.Type, Beta: Expansion{Validity: later.Beta.Validity}, Firings: Expansion{Validity: later.Firings.Validity}}
			for n, weight := range weights {
				row.Beta.addScaled(weight, samples[n][series].Beta)
				row.Firings.addScaled(weight, samples[n][series].Firings)
			}
			s.Rows = append(s.Rows, row)
		}
	}
	return nil
}
