package finitesize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/kolmogorov/internal/packed"
)

// The truncation follows P. The tails of q and g are heavier by a polynomial factor, hence the small fractions of the
// local tolerance.
const (
	dropFraction    = 3e-5 // of the mass and of β, at each end of a row
	reindexFraction = 3e-4 // of β may cross the boundary before a new index is due
	rejectFraction  = 5e-3 // of β may cross it at the end of an accepted step
	stepsPerIndex   = 4    // the target lifetime of an index
	negligibleRate  = 1e-30
)

// computeTruncationTol returns the tolerance of the truncation, whose losses accumulate over a long run.
func (s *solver) computeTruncationTol() float64 {
	return s.Tol * min(1, 100/(s.model.MaxPhi()*(s.Until-s.Start)))
}

// checkBoundary reports whether the flux of law out of its index exceeds maxFlux. If so, and the index has had
// fewer than minStepCount steps, it widens the margin.
func (p *population) checkBoundary(law column, input, maxFlux float64, minStepCount int) (isExceeded bool) {
	firing, blocked := p.index.MeasureBoundaryFlux(law)
	byFiring, byInput := p.unit*floats.Sum(firing[:]) > maxFlux, input*floats.Sum(blocked[:]) > maxFlux
	if byFiring && p.indexAge < minStepCount {
		p.firingMargin++
	}
	if byInput && p.indexAge < minStepCount {
		p.inputMargin += 1 + p.inputMargin/2
	}
	return byFiring || byInput
}

// reindex moves the columns of a population to an index with a margin around its law.
func (s *solver) reindex(p *population, input float64) error {
	if p.indexAge > 2*stepsPerIndex {
		p.firingMargin = max(p.firingMargin-1, 2)
	}
	beta := s.findMaxBeta()
	options := packed.TruncationOptions{FiringMargin: func(int) int { return p.firingMargin }, InputMargin: p.inputMargin, MaxInputCount: math.MaxInt}
	for lane := range options.MaxDroppedMass {
		// Dropped mass may be all that is excitable, and then fires at up to the input rate.
		options.MaxDroppedMass[lane], options.MaxDroppedFiring[lane] = dropFraction*s.computeTruncationTol()*min(1, 10*beta/input), dropFraction*s.computeTruncationTol()*beta/p.unit
	}
	remapping := p.index.PlanReindex(p.law, options)
	p.index = remapping.To
	if err := s.checkMemory(); err != nil {
		return err
	}
	p.setIndex(remapping.To)
	p.state, p.indexAge = p.transform(func(old column) column {
		x := p.allocateColumn()
		for _, chunk := range p.index.Chunks {
			remapping.Apply(x, old, chunk)
		}
		copy(x[p.index.Len():], old[len(old)-trailerLength:])
		p.releaseColumns(old)
		return x
	}), 0
	p.normalizeLaw()
	return nil
}

// normalizeLaw restores the mass of P to 1. Otherwise u would not sum to 0, and g would integrate that defect over time.
func (p *population) normalizeLaw() {
	count := getCounter(p.law)
	floats.Scale(1/floats.Dot(p.isState, p.law[:len(p.isState)]), p.law)
	setCounter(p.law, count)
}

// findMaxBeta returns the largest β of any type, or negligibleRate.
func (s *solver) findMaxBeta() float64 {
	return max(slices.Max(collect(s.populations, func(p *population) float64 { return getRate(p.law) })), negligibleRate*s.model.MaxPhi(), 1e-200)
}
