package kernel

import "gonum.org/v1/gonum/floats"

// The kernels of this file work on block-banded matrices, as spectral elements give them: dense element matrices along
// the diagonal, each sharing its last row and column with the first of the next, where the two add up.
// A matrix of m elements acts on vectors of 8m + 1 nodes.

// An ElementMatrix is one block of a block-banded matrix, stored by rows.
type ElementMatrix = [elementSize][elementSize]float64

const (
	elementSize   = 9
	elementStride = elementSize - 1
)

// Lanes is a number of vectors, from 1 to [Width], that are stored together: node j of lane l is at j·Lanes + l.
// Lanes never mix, so a result does not depend on the other lanes.
type Lanes int

// SelectLanes returns the number of lanes at which the block-banded kernels are fastest on this machine, for the given number of vectors.
func SelectLanes(vectorCount int) Lanes {
	if vectorCount == 1 {
		return 1
	}
	return selectFastestLanes()
}

// computeLength returns the length of the vectors on which a matrix of elementCount elements acts.
func (n Lanes) computeLength(elementCount int) int { return (elementCount*elementStride + 1) * int(n) }

// Factor writes to lu, which takes n element matrices for each of a, the factors of 1 − g (a + shift_l c) for each lane l.
// It does not pivot, so nothing fills in.
func (n Lanes) Factor(lu, a, c []ElementMatrix, g float64, shift *Vector) {
	lu, c = lu[:len(a)*int(n)], c[:len(a)]
	n.factor(lu, a, c, g, shift)
}

// Solve writes to y the solution for the right-hand side r, given the result of Factor. They may be the same slice.
func (n Lanes) Solve(y []float64, lu []ElementMatrix, r []float64) {
	size := n.computeLength(len(lu) / int(n))
	n.solve(y[:size], lu, r[:size])
}

// Apply writes dst = scale_l · a u in each lane l. dst and u must not overlap.
func (n Lanes) Apply(dst []float64, scale *Vector, a []ElementMatrix, u []float64) {
	size := n.computeLength(len(a))
	n.apply(dst[:size], scale, a, u[:size])
}

// Dot returns Σ_j w_j u_j for each lane of u.
func (n Lanes) Dot(w, u []float64) Vector {
	if n == 1 {
		return Vector{floats.Dot(w, u[:len(w)])}
	}
	return n.dot(w, u[:len(w)*int(n)])
}

// ComputeWassersteinNorm returns Σ_j spacings_j |u_0 + ... + u_j| for each lane of u.
func (n Lanes) ComputeWassersteinNorm(spacings, u []float64) Vector {
	return n.computeWassersteinNorm(spacings, u[:len(spacings)*int(n)])
}

// AddScaled adds scale_l · u to each lane l of dst. u holds whole nodes.
func (n Lanes) AddScaled(dst []float64, scale *Vector, u []float64) {
	if n == 1 {
		floats.AddScaled(dst[:len(u)], scale[0], u)
	} else {
		n.addScaled(dst[:len(u)], scale, u)
	}
}
