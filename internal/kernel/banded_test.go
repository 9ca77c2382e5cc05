package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func sampleVector(r *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = 2*r.Float64() - 1
	}
	return values
}

func sampleMatrix(r *rand.Rand, elementCount int) []ElementMatrix {
	matrix := make([]ElementMatrix, elementCount)
	for e := range matrix {
		for i := range elementSize {
			copy(matrix[e][i][:], sampleVector(r, elementSize))
		}
	}
	return matrix
}

// multiplyBanded is the definition of a block-banded matrix, for one lane.
func multiplyBanded(a []ElementMatrix, u []float64, lane, lanes int) []float64 {
	product := make([]float64, len(a)*elementStride+1)
	for e := range a {
		for i := range elementSize {
			for j := range elementSize {
				product[e*elementStride+i] += a[e][i][j] * u[(e*elementStride+j)*lanes+lane]
			}
		}
	}
	return product
}

// Every number of lanes is tested: the first and the last run the assembly where there is any, and the others the Go code.
func TestBandedKernels(t *testing.T) {
	const g, sentinel = 0.05, 77.0
	r := rand.New(rand.NewPCG(1, 2))
	for lanes := Lanes(1); lanes <= Width; lanes++ {
		for elementCount := 1; elementCount <= 5; elementCount++ {
			n, size, nodeCount := int(lanes), lanes.computeLength(elementCount), elementCount*elementStride+1
			a, c, scale := sampleMatrix(r, elementCount), sampleMatrix(r, elementCount), Vector(sampleVector(r, Width))
			u, w, lu := sampleVector(r, size), sampleVector(r, nodeCount), make([]ElementMatrix, elementCount*n)
			copyWithSentinel := func() []float64 { return append(slices.Clone(u), sentinel) }
			applied, solved, added := copyWithSentinel(), copyWithSentinel(), copyWithSentinel()
			lanes.Apply(applied, &scale, a, u)
			lanes.Factor(lu, a, c, g, &scale)
			lanes.Solve(solved, lu, solved)
			lanes.AddScaled(added, &scale, u)

			check := func(name string, actual, expected float64) {
				if !(math.Abs(actual-expected) <= 1e-12) {
					t.Fatalf("%s with %d lanes and %d elements: actual %g, expected %g", name, lanes, elementCount, actual, expected)
				}
			}
			check("sentinel", applied[size]+solved[size]+added[size], 3*sentinel)
			for l := range n {
				au, ay, cy := multiplyBanded(a, u, l, n), multiplyBanded(a, solved, l, n), multiplyBanded(c, solved, l, n)
				var dot, cumulative, norm float64
				for j := range nodeCount {
					index := j*n + l
					check("Apply", applied[index], scale[l]*au[j])
					check("Solve", solved[index]-g*(ay[j]+scale[l]*cy[j]), u[index])
					check("AddScaled", added[index], (1+scale[l])*u[index])
					dot, cumulative = dot+w[j]*u[index], cumulative+u[index]
					norm += w[j] * math.Abs(cumulative)
				}
				check("Dot", lanes.Dot(w, u)[l], dot)
				check("ComputeWassersteinNorm", lanes.ComputeWassersteinNorm(w, u)[l], norm)
			}
		}
	}
}
