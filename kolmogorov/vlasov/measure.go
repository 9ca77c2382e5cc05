package vlasov

import (
	"math"

	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// sumBoundaryMass returns the mass at the two ends in one lane.
func (s *system) sumBoundaryMass(y []float64, l int) float64 {
	return y[l] + s.selectNode(y, s.nodeCount()-1)[l]
}

// evaluateObservables writes to f the derivative of the state y, whose β is stored, and summarizes both in s.start.
func (s *system) evaluateObservables(b *block, y, f, scratch []float64) {
	b.input = s.computeInputs(b, s.getElapsedTime(), s.beta[0])
	s.lanes.Apply(f, &allOnes, s.baseOperator, y)
	s.lanes.Apply(scratch, &b.input, s.advectionOperator, y)
	s.lanes.AddScaled(f, &allOnes, scratch[:s.nodeCount()*int(s.lanes)])
	firings := s.selectNode(f, s.nodeCount())
	clear(firings)
	for l, i := range b.types {
		firings[l] = s.beta[0][i]
		s.selectNode(f, s.resetNode)[l] += firings[l]
	}
	if s.hasNarrowElements() && b.step > 0 {
		s.filterDerivative(b, f, scratch)
	}

	dot := s.lanes.Dot
	mass, first, second := dot(s.one, y), dot(s.x, y), dot(s.xx, y)
	dBeta, dMass, dFirst, dSecond := dot(s.intensity, f), dot(s.one, f), dot(s.x, f), dot(s.xx, f)
	for l, i := range b.types {
		mean, square := first[l]/mass[l], second[l]/mass[l]
		dMean, dSquare := (dFirst[l]-mean*dMass[l])/mass[l], (dSecond[l]-square*dMass[l])/mass[l]
		unaccounted := max(0, math.Abs(1-mass[l]-b.lostMass[l])-rounding)
		s.start[i] = point{
			value: summary{firings[l], s.selectNode(y, s.nodeCount())[l], s.Reset + mean, square - mean*mean, b.lostMass[l] + unaccounted},
			slope: summary{dBeta[l], firings[l], dMean, dSquare - 2*mean*dMean, s.sumBoundaryMass(f, l)},
		}
	}
}

// measureStepError measures the error e of a step by its effect on the reported values now,
// and by its Wasserstein norm, which bounds its later effect.
func (s *system) measureStepError(b *block, e []float64) (worst float64) {
	dot := s.lanes.Dot
	beta, mass, first, second, wasserstein := dot(s.intensity, e), dot(s.one, e), dot(s.x, e), dot(s.xx, e), s.lanes.ComputeWassersteinNorm(s.spacings, e)
	for l, i := range b.types {
		now := &s.start[i].value
		mean := now[colMean] + b.step*s.start[i].slope[colMean] - s.Reset // at the end of the step
		var tailMoment float64
		for j, weight := range b.tails[l].nodal {
			tailMoment += weight * e[j*int(s.lanes)+l]
		}
		if b.tails[l].isActive() || s.maxDrift+math.Abs(b.input[l]) > s.minFarFieldSpeed {
			wasserstein[l] = s.computeOutwardWassersteinNorm(e[l:], b.input[l])
		}
		worst = max(worst,
			math.Abs(tailMoment),
			math.Abs(beta[l])/now.scale(colBeta),
			math.Abs(first[l]-mean*mass[l])/now.scale(colMean),
			math.Abs(second[l]-mean*(2*first[l]-mean*mass[l]))/now.scale(colVariance),
			wasserstein[l]/max(s.tolerances.lengthScale/2, math.Sqrt(math.Abs(now[colVariance]))))
	}
	if s.tolerances.density > 0 {
		masses := e[:s.nodeCount()*int(s.lanes)]
		for j, mass := range masses {
			masses[j] = math.Abs(mass)
		}
		for _, total := range dot(s.one, masses) {
			worst = max(worst, total*s.tolerances.density)
		}
	}
	return worst
}

// computeOutwardWassersteinNorm returns the Wasserstein norm of the first lane of e, discounted in the far field. It accumulates
// the masses from each end to the reset, since the width of a heavy tail would amplify the rounding errors of the bulk.
func (s *system) computeOutwardWassersteinNorm(e []float64, input float64) (norm float64) {
	for _, sweep := range [2]struct{ first, direction int }{{0, 1}, {s.nodeCount() - 1, -1}} {
		var mass float64
		for j := sweep.first; j != s.resetNode; {
			discount, sum := s.computeFarFieldDiscount(s.elements[(j+sweep.direction)/mesh.Degree], input), 0.0
			for range mesh.Degree {
				mass += e[j*int(s.lanes)]
				sum += s.spacings[min(j, j+sweep.direction)] * math.Abs(mass)
				j += sweep.direction
			}
			norm += discount * sum
		}
	}
	return norm
}

// extractDensity returns the density of one lane of y.
func (s *system) extractDensity(y []float64, l int) mesh.Density {
	masses := make([]float64, s.nodeCount())
	for j := 1; j < len(masses)-1; j++ {
		masses[j] = s.selectNode(y, j)[l]
	}
	return s.mesh.Density(masses)
}
