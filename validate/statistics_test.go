package validate

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/statespace"
)

// The bound must hold for the exact binomial law, for rare events too, and be sharp for common ones.
func TestBoundAgainstBinomial(t *testing.T) {
	const n, level = 10_000, 1e-5
	for _, p := range []float64{1e-9, 1e-5, 1e-3, 0.3} {
		d := n * distribution{variance: p * (1 - p), maxDeviation: 1 - p}.computeBound(n, level)
		law := distuv.Binomial{N: n, P: p}
		if outside := law.CDF(math.Ceil(n*p-d)-1) + law.Survival(n*p+d); !(outside <= level) || p == 0.3 && outside < level/20 {
			t.Errorf("p = %g: the bound is passed with probability %g", p, outside)
		}
	}
}

func TestQuantiles(t *testing.T) {
	for _, tc := range []struct{ actual, expected float64 }{
		{computeStudentQuantile(0.001, 20), 3.8834}, {computeChiSquaredQuantile(0.001, 10), 29.5883}, {computeChiSquaredQuantile(1e-9, 2), 2 * math.Log(1e9)},
	} {
		if !(math.Abs(tc.actual-tc.expected) < 1e-4) {
			t.Errorf("actual %g, expected %g", tc.actual, tc.expected)
		}
	}
}

// integrateTail returns the integral of exp(logDensity) from x to infinity, over intervals of log x that double in width.
func integrateTail(logDensity func(x float64) float64, x float64) (mass float64) {
	for from, to := 0.0, 1e-3; to < 100; from, to = to, 2*to {
		mass += quad.Fixed(func(u float64) float64 { return x * math.Exp(u+logDensity(x*math.Exp(u))) }, from, to, 24, nil, 0)
	}
	return mass
}

// The levels and degrees of freedom span those of any report: up to 1e9 runs, 1e8 rows and 1e6 types.
func TestQuantilesMatchTheirDensities(t *testing.T) {
	logGamma := func(x float64) float64 { y, _ := math.Lgamma(x); return y }
	for level := 1e-3; level > 1e-15; level /= 10 {
		for _, runCount := range []int{2, 3, 4, 6, 12, 32, 100, 300, 1000, 1001, 3000, 1e4, 1e5, 1e6, 1e9} {
			nu := float64(runCount - 1)
			actual := 2 * integrateTail(func(x float64) float64 {
				return logGamma((nu+1)/2) - logGamma(nu/2) - math.Log(nu*math.Pi)/2 - (nu+1)/2*math.Log1p(x*x/nu)
			}, computeStudentQuantile(level, runCount))
			if !(math.Abs(actual/level-1) < 1e-4) {
				t.Errorf("Student, %d runs: level %g, expected %g", runCount, actual, level)
			}
		}
		for degreesOfFreedom := 1; degreesOfFreedom <= maxCellCount+1; degreesOfFreedom += 1 + degreesOfFreedom/20 {
			shape := float64(degreesOfFreedom) / 2
			actual := integrateTail(func(x float64) float64 {
				return (shape-1)*math.Log(x/2) - x/2 - logGamma(shape) - math.Ln2
			}, computeChiSquaredQuantile(level, degreesOfFreedom))
			if !(math.Abs(actual/level-1) < 1e-4) {
				t.Errorf("χ², %d degrees of freedom: level %g, expected %g", degreesOfFreedom, actual, level)
			}
		}
	}
}

func TestPearsonPoolsSmallCells(t *testing.T) {
	statistic, degreesOfFreedom := computePearsonStatistic([]cell{{4, 2}, {6, 10}, {0, 1}, {17, 14}, {3, 3}}, 10)
	if expected := 4.0/10 + 4.0/20; degreesOfFreedom != 1 || !(math.Abs(statistic-expected) < 1e-15) {
		t.Errorf("χ² = %g with %d degrees of freedom, expected %g with 1", statistic, degreesOfFreedom, expected)
	}
}

func TestPanelIntegrals(t *testing.T) {
	p := panel{1, 2.5}
	var values nodalValues
	for j := range values {
		values[j] = math.Exp(-2 * p.listNodes()[j])
	}
	for j, actual := range p.integrate(&values) {
		if expected := (math.Exp(-2) - values[j]) / 2; !(math.Abs(actual-expected) <= 1.5*estimateInterpolationError(&values)) || estimateInterpolationError(&values) > 1e-9 {
			t.Errorf("node %d: %g, expected %g ± %g", j, actual, expected, estimateInterpolationError(&values))
		}
	}
}

func TestNormalizerFollowsItsRecurrence(t *testing.T) {
	for _, p := range []float64{1e-6, 0.3, 0.5, 1} {
		for _, k := range []int{1, 2, 1000, 1001, 1e12} {
			law, err := statespace.Point(0, 1, k)
			if err != nil {
				t.Fatal(err)
			}
			model := kolmogorov.Model{P: p, Initial: []statespace.Law{law}}
			if actual, expected := newNormalizer(&model, 0)(k+1), float64(k)/(float64(k-1)+2*p); !(math.Abs(actual/expected-1) < 1e-11) {
				t.Errorf("p = %g: c_%d / c_%d = %g, expected %g", p, k, k+1, actual, expected)
			}
		}
	}
}
