package kolmogorov

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/statespace"
)

// An observable is a number for each class that the state carries before the laws. Each obeys an equation whose terms
// the kernel sums anyway, so a stage needs one pass and one barrier, and rows interpolate no law.
type observable int

const (
	beta      observable = iota
	meanV                // E[V]
	meanS                // E[S]
	positiveS            // E[S⁺]
	meanK                // E[K]
	firings              // ∫β
	lost
	lumpedExcess // X: the part of E[V] above the lumped levels; no row reports it
	observableCount
)

// observableNames are the output columns of the observables whose error is estimated.
var observableNames = [lost]string{"beta", "mean_v", "mean_s", "threshold", "mean_k", "firings"}

// outputCount returns the number of components before the laws.
func (c *classes) outputCount() int { return int(observableCount) * c.paddedClassCount }

// column returns an observable of all classes.
func (c *classes) column(y []float64, q observable) []float64 {
	return y[int(q)*c.paddedClassCount:][:c.classCount()]
}

func (c *classes) computeInitialObservables() []float64 {
	y := make([]float64, c.outputCount())
	for class, law := range c.initial {
		c.column(y, beta)[class] = law.Expect(func(x statespace.State) float64 { return c.model.FiringRate(class, x) })
		c.column(y, meanV)[class] = law.Expect(func(x statespace.State) float64 { return float64(x.V) })
		c.column(y, meanS)[class] = law.Expect(func(x statespace.State) float64 { return float64(x.S) })
		c.column(y, positiveS)[class] = law.Expect(func(x statespace.State) float64 { return float64(max(x.S, 0)) })
		c.column(y, meanK)[class] = law.Expect(func(x statespace.State) float64 { return float64(x.K) })
		c.column(y, lost)[class] = max(1-law.Mass(), 0)
	}
	return y
}

// An instant is the time origin + clock, without the rounding of that sum.
type instant struct{ origin, clock float64 }

// since returns the instant on a clock that reads 0 at origin.
func (i instant) since(origin float64) float64 { return i.origin - origin + i.clock }

// An interval runs from origin + from to origin + end, within a segment that ends at the time stop.
type interval struct{ origin, from, end, stop float64 }

func (i interval) endTime() float64 {
	if i.end == i.stop-i.origin {
		return i.stop
	}
	return min(i.origin+i.end, i.stop)
}

// A denseOutput gives the observables over an interval, on that interval's clock.
type denseOutput interface {
	// interpolate returns q of a class or, with weights and class 0, Σ_j weights[j] q_j. It is valid near the time clock.
	interpolate(q observable, class int, weights []float64, clock float64) integrate.Interpolant
	// isPolynomial reports whether one interpolant is valid over the whole interval.
	isPolynomial() bool
}

// A stepOutput is the dense output of a trial step.
type stepOutput struct {
	stepper *integrate.Stepper
	stride  int
}

func (o stepOutput) isPolynomial() bool { return true }

func (o stepOutput) interpolate(q observable, class int, weights []float64, _ float64) integrate.Interpolant {
	return o.stepper.InterpolateSum(int(q)*o.stride+class, weights)
}

// A closedFormOutput is the closed form without inputs or firings, from the state y at clock 0: only E[V] changes.
type closedFormOutput struct {
	*classes
	y []float64
}

func (o closedFormOutput) isPolynomial() bool { return false }

func (o closedFormOutput) interpolate(q observable, class int, weights []float64, clock float64) integrate.Interpolant {
	if weights == nil {
		weights = []float64{1}
	}
	values := o.column(o.y, q)[class:][:len(weights)]
	if q != meanV {
		return integrate.NewConstant(floats.Dot(weights, values))
	}
	sum := 0.0
	for j, value := range values {
		sum += weights[j] * value * math.Exp(-o.parameters[class+j].Gamma*clock)
	}
	return integrate.NewConstant(sum)
}
