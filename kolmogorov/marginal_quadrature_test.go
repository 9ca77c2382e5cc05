package kolmogorov

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestMemoryQuadratureMatchesTheProduct(t *testing.T) {
	for _, bias := range []float64{-1, -0.999999, -0.4, 0, 0.5, 0.97, 1} {
		for _, firingCount := range []float64{1e-3, 1, 20, 300, 1e5} {
			for _, tol := range []float64{1e-3, 1e-7, 1e-10} {
				for _, k := range []int{1, 2, 7, 1e9} {
					q := newMemoryQuadrature(bias, float64(k)+firingCount+2*math.Sqrt(firingCount)+1, tol)
					coefficients, expected, nextCheck := q.computeCoefficients(k), 1.0, 0.0
					for n := 0.0; n < firingCount+10*math.Sqrt(firingCount)+10; n++ {
						if n >= nextCheck {
							actual := 0.0
							for j, c := range coefficients {
								if actual += c * indicator(n == 0); n > 0 {
									actual += c * math.Exp(n*math.Log1p(-q.gaps[j]))
								}
							}
							probability := distuv.Poisson{Lambda: firingCount}.Survival(n)
							if !(math.Abs(actual-expected)*probability <= tol*expected+1e-15) {
								t.Fatalf("bias %g, tol %g, %g of %g firings from k = %d: actual %.15g, expected %.15g", bias, tol, n, firingCount, k, actual, expected)
							}
							nextCheck = 1.2 * n
						}
						expected *= (float64(k) + n + bias) / (float64(k) + n + 1)
					}
				}
			}
		}
	}
}
