package kolmogorov

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A memoryQuadrature writes the effect of n firings on the mean of S/K as a sum of exponentials Σ_j c_j z_jⁿ.
//
// With b = 2p − 1, a firing from k multiplies that mean by (k + b)/(k + 1). From k = 2 the product of n such factors
// is E[Zⁿ], for Z with the law Beta(2 + b, 1 − b). So the z_j are nodes of a quadrature for that law, and their number
// grows only like log n. The last node is 0, and corrects the first firing from k = 1.
type memoryQuadrature struct {
	bias          float64
	gaps, weights []float64 // 1 − z_j, and the weights for k = 2

	lastK        int // of the last call of computeCoefficients, and its result
	coefficients []float64
}

// newMemoryQuadrature returns a quadrature with a relative error below tol for k + n <= maxK. Beyond that the error grows
// more slowly than a Poisson tail falls.
//
// It is a Gauss-Jacobi rule in x, where 1 − z = (e^(Lx) − 1)/(e^L − 1). Every zⁿ is bounded for |Im x| < π/2L,
// which gives the rate of convergence.
func newMemoryQuadrature(bias, maxK, tol float64) *memoryQuadrature {
	length := math.Log1p(maxK / 16)
	count := int(math.Ceil(-math.Log(tol)/(2*math.Asinh(math.Pi/length)) + min(1.3+3.5*length, 10)))
	jacobi := mat.NewSymBandDense(count, 1, nil) // of the weight x^(−b) (1 − x)^(1+b)
	for i := range count {
		n := float64(i)
		if jacobi.SetSymBand(i, i, 0.5-(0.5+bias)/((2*n+1)*(2*n+3))); i > 0 {
			jacobi.SetSymBand(i-1, i, math.Sqrt((n-bias)*(n+1+bias))/(2*(2*n+1)))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(jacobi, true) {
		panic("kolmogorov: the eigenvalues of a Jacobi matrix did not converge")
	}
	q := &memoryQuadrature{bias: bias}
	for j, x := range eigen.RawValues() {
		x, component := max(x, 1e-300), eigen.RawQ().At(0, j)
		gap := math.Expm1(length*x) / math.Expm1(length)
		density := math.Pow(gap/x, -bias) * math.Pow((1-gap)/(1-x), 1+bias) * math.Exp(length*x)
		q.gaps, q.weights = append(q.gaps, gap), append(q.weights, component*component*density)
	}
	q.gaps, q.weights = append(q.gaps, 1), append(q.weights, 0)
	return q
}

// computeCoefficients returns the c_j for a neuron that starts at k. They add up to 1.
func (q *memoryQuadrature) computeCoefficients(k int) []float64 {
	if k == q.lastK {
		return q.coefficients
	}
	c := make([]float64, len(q.gaps))
	q.lastK, q.coefficients = k, c
	positive := c[:len(c)-1]
	for j := range positive {
		c[j] = q.weights[j] * math.Exp(float64(max(k-2, 0))*math.Log1p(-q.gaps[j]))
	}
	if floats.Scale(1/floats.Sum(c), c); k == 1 {
		for j := range positive {
			c[j] *= (1 + q.bias) / (2 * (1 - q.gaps[j]))
		}
		c[len(positive)] = 1 - floats.Sum(positive)
	}
	return c
}
