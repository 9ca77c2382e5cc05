package kolmogorov

import (
	"math"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/kernel"
)

// projectInitialLaws writes the columns of each block, and adds the lumped potential to the observables y.
func (s *marginalSpace) projectInitialLaws(sources [][][]float64, y []float64) {
	type key struct{ bias, maxK, tol float64 }
	quadratures := map[key]*memoryQuadrature{}
	for i, b := range s.blocks {
		size := 0
		for _, class := range b.classes {
			size = max(size, (1+min(s.findInitialPotential(class), b.topLevel))*kernel.RowWidth)
		}
		maxK, tol := s.planQuadrature(b.classes)
		b.maxK = maxK
		columns := [][]float64{make([]float64, size)}
		for lane, class := range b.classes {
			k := key{2*s.parameters[class].P - 1, b.maxK, tol}
			q, ok := quadratures[k]
			if !ok {
				q = newMemoryQuadrature(k.bias, k.maxK, k.tol)
				quadratures[k] = q
			}
			locate := func(node int) (column, nodeLane int) {
				return node / b.replicaCount(), lane + node%b.replicaCount()*len(b.classes)
			}
			for node, gap := range q.gaps {
				c, nodeLane := locate(node)
				if c == len(b.memory) {
					b.memory, columns = append(b.memory, memoryColumn{order: integrate.TaylorOrder / 2}), append(columns, make([]float64, size))
				}
				b.memory[c].nodes[nodeLane] = 1 - gap
			}
			for x, probability := range s.initial[class].All() {
				v := min(x.V, b.topLevel)
				getRow(columns[0], v)[lane] += probability
				s.column(y, lumpedExcess)[class] += float64(x.V-v) * probability
				for node, coefficient := range q.computeCoefficients(x.K) {
					c, nodeLane := locate(node)
					getRow(columns[1+c], v)[nodeLane] += coefficient * probability * float64(x.S) / float64(x.K)
				}
			}
		}
		sources[i] = columns
	}
}

// planQuadrature returns the range of k that the quadratures of some classes must cover, and their tolerance.
func (s *marginalSpace) planQuadrature(classes []int) (maxK, tol float64) {
	firingCount, hasNegative, hasPositive := 0.0, false, false
	for _, class := range classes {
		p, phi := s.parameters[class], s.model.TypePhi(class)
		switch {
		case phi.Formula == nil:
			firingCount = max(firingCount, (p.Spontaneous+phi.Max())*s.truncation.duration)
		case s.reference == nil: // no bound is known, and the pass reports nothing
			firingCount = max(firingCount, 10+(p.Spontaneous+phi.At(1))*s.truncation.duration)
		default:
			firingCount = max(firingCount, 10+4*s.reference.getValues(len(s.reference.points)-1, firings)[class])
		}
		for x := range s.initial[class].All() {
			maxK, hasNegative, hasPositive = max(maxK, float64(x.K)), hasNegative || x.S < 0, hasPositive || x.S > 0
		}
	}
	if tol = 20 * s.tol; hasNegative && hasPositive { // each sign adds up to firingCount to an E[S] that may be near 0
		tol /= 1 + firingCount
	}
	return maxK + firingCount + 2*math.Sqrt(firingCount) + 1, min(max(tol, 1e-14), 1e-3)
}
