package integrate

import (
	"math"
	"slices"
	"testing"
)

// spiral is nonlinear and depends on time: y′ = (cos t − |y|²) y + (−y₂, y₁).
func spiral(dy []float64, t float64, y []float64) {
	gain := math.Cos(t) - y[0]*y[0] - y[1]*y[1]
	dy[0], dy[1] = gain*y[0]-y[1], gain*y[1]+y[0]
}

// lorentzian is y′ = −2t y², whose solution is 1/(1 + t²).
func lorentzian(dy []float64, t float64, y []float64) { dy[0] = -2 * t * y[0] * y[0] }

// takeFixedSteps takes n equal steps of one method from 0 to end, and leaves the last one uncommitted.
func takeFixedSteps(m method, f func([]float64, float64, []float64), y []float64, end float64, n int) *Stepper {
	s := NewStepper(ODE{Derivative: f}, 0, y, 1)
	if s.method = m; m == ketcheson {
		s.OutputCount = len(y)
		for i := range historyPointCount {
			s.history.times[i], s.history.values[i], s.history.derivatives[i] = float64(i-historyPointCount), make([]float64, len(y)), make([]float64, len(y))
		}
	}
	for i := range n {
		s.CommitStep()
		t := end * float64(i+1) / float64(n)
		s.computeStep(t, t)
		s.end = t
	}
	return s
}

var orders = map[method]int{tsitouras: 5, ketcheson: 4}

func TestConvergenceOrder(t *testing.T) {
	for m, order := range orders {
		computeError := func(n int) float64 { return takeFixedSteps(m, lorentzian, []float64{1}, 2, n).TrialState()[0] - 0.2 }
		if actual := math.Log2(computeError(128) / computeError(256)); !(math.Abs(actual-float64(order)) <= 0.15) {
			t.Errorf("method %d: observed order %.2f, expected %d ± 0.15", m, actual, order)
		}
	}
}

// With a component for each rooted tree, whose derivative is the product of its subtrees' components, y(1) = 1/γ(tree).
// One step gets that right exactly if the method meets the tree's order condition.
func TestOrderConditions(t *testing.T) {
	type tree struct {
		subtrees       []int
		order, density int
	}
	trees := []tree{{nil, 1, 1}}
	for order := 2; order <= 6; order++ {
		for _, trunk := range trees {
			for i, branch := range trees {
				if trunk.order+branch.order == order && (trunk.subtrees == nil || i >= slices.Max(trunk.subtrees)) {
					trees = append(trees, tree{append(slices.Clone(trunk.subtrees), i), order, trunk.density / trunk.order * branch.density * order})
				}
			}
		}
	}
	products := func(dy []float64, _ float64, y []float64) {
		for i, tree := range trees {
			dy[i] = 1
			for _, subtree := range tree.subtrees {
				dy[i] *= y[subtree]
			}
		}
	}
	for m, order := range orders {
		var maxError [7]float64
		for i, y := range takeFixedSteps(m, products, make([]float64, len(trees)), 1, 1).TrialState() {
			maxError[trees[i].order] = max(maxError[trees[i].order], math.Abs(y-1/float64(trees[i].density)))
		}
		if len(trees) != 37 || slices.Max(maxError[:order+1]) > 1e-13 || maxError[order+1] < 1e-5 {
			t.Errorf("method %d violates the conditions of %d trees by %.1g, by order", m, len(trees), maxError[1:])
		}
	}
}

func TestDenseOutputHasOrderFour(t *testing.T) {
	computeError := func(h float64) float64 {
		s := NewStepper(ODE{Derivative: lorentzian, AbsTol: 1}, 0.7, []float64{1 / 1.49}, 1)
		if _, err := s.TryStep(t.Context(), 0.7+h); err != nil {
			t.Fatal(err)
		}
		interpolant, at := s.Interpolate(0), 0.7+0.3*h
		return interpolant.At(at) - 1/(1+at*at)
	}
	if actual := math.Log2(computeError(0.02) / computeError(0.01)); !(math.Abs(actual-5) <= 0.15) {
		t.Errorf("the local error falls as h^%.2f, expected h^5", actual)
	}
}

func TestInterpolantIntegratesAndBounds(t *testing.T) {
	for _, m := range []method{tsitouras, ketcheson} {
		interpolant := takeFixedSteps(m, lorentzian, []float64{1}, 1, 100).Interpolate(0)
		for _, width := range []float64{0.01, 1e-13} {
			from := 1 - width
			expected := math.Atan((1 - from) / (1 + from)) // atan 1 − atan from
			if actual := interpolant.Integral(from, 1); !(math.Abs(actual/expected-1) < 1e-9) {
				t.Errorf("method %d: the integral over the last %g is %.15g, expected %.15g", m, width, actual, expected)
			}
		}
		if bound := interpolant.Max(); bound < interpolant.At(0.99) || bound > 0.51 {
			t.Errorf("method %d: the bound is %g, and the interpolant starts at %g", m, bound, interpolant.At(0.99))
		}
	}
}

// In y′ = −100 (y − x²), x′ = −x/1000 the step is set by stability alone, and y = x²/(1 − 2e-5) on the slow manifold.
func TestLowStorageIsSelectedWhereStabilityLimits(t *testing.T) {
	const onManifold = 1 / (1 - 2e-5)
	f := func(dy []float64, _ float64, y []float64) { dy[0], dy[1] = -100*(y[0]-y[1]*y[1]), -y[1]/1000 }
	evaluations := map[ErrorControl]int{}
	for _, control := range []ErrorControl{RelaxedControl, OutputOnlyControl} {
		s := NewStepper(ODE{Derivative: f, AbsTol: 1e-7}, 0, []float64{onManifold, 1}, 1e-3)
		s.SpectralDiscRadius, s.OutputCount, s.StateControl = 50, 2, control
		for s.Time() < 50 {
			if _, err := s.TryStep(t.Context(), 50); err != nil {
				t.Fatal(err)
			}
			interpolant := s.Interpolate(0)
			if at := interpolant.From + 0.4*interpolant.Width; !(math.Abs(interpolant.At(at)-onManifold*math.Exp(-at/500)) < 1e-7) {
				t.Fatalf("y(%g) = %.10g, expected %.10g", at, interpolant.At(at), onManifold*math.Exp(-at/500))
			}
			s.CommitStep()
		}
		evaluations[control] = s.Stats.Evaluations
	}
	if 10*evaluations[OutputOnlyControl] > 6*evaluations[RelaxedControl] {
		t.Errorf("%d evaluations with the low-storage method, %d without", evaluations[OutputOnlyControl], evaluations[RelaxedControl])
	}
}

// A Poisson process, on a vector that grows ahead of it.
func TestStateMayGrowAndStepsMayBeDiscarded(t *testing.T) {
	f := func(dy []float64, _ float64, y []float64) {
		for i, below := 0, 0.0; i < len(y); i, below = i+1, y[i] {
			dy[i] = below - y[i]
		}
	}
	s := NewStepper(ODE{Derivative: f, AbsTol: 1e-11}, 0, []float64{1}, 0.1)
	for s.Time() < 20 {
		if _, err := s.TryStep(t.Context(), 20); err != nil {
			t.Fatal(err)
		}
		if y := s.TrialState(); y[len(y)-1] > 1e-14 {
			s.Resize(len(y)+3, func(dst, src []float64) { clear(dst[copy(dst, src):]) })
		}
		s.CommitStep()
	}
	expected := math.Exp(-20)
	for n, actual := range s.State() {
		if !(math.Abs(actual-expected) < 1e-10) {
			t.Errorf("P(%d) = %g, expected %g", n, actual, expected)
		}
		expected *= 20 / float64(n+1)
	}
	if n := len(s.State()); n < 55 || n > 70 {
		t.Errorf("the state has %d components, expected about 64", n)
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	for _, outputCount := range []int{0, 2} {
		s := NewStepper(ODE{Derivative: spiral, AbsTol: 1e-3}, 0, []float64{1, 0}, 0.1)
		s.SpectralDiscRadius, s.OutputCount, s.StateControl = 100, outputCount, OutputOnlyControl
		ctx := t.Context()
		steps := func() {
			for range 50 {
				if _, err := s.TryStep(ctx, 1e9); err != nil {
					t.Fatal(err)
				}
				s.Interpolate(1)
				s.CommitStep()
			}
		}
		if allocations := testing.AllocsPerRun(3, steps); allocations > 0 {
			t.Errorf("%d outputs: 50 steps allocate %g times", outputCount, allocations)
		}
	}
}

// The steps alternate between two sizes, so that the stage that they share must be rescaled.
func TestClassicalStepsHaveOrderFour(t *testing.T) {
	computeErrors := func(n int) (atEnd, dense float64) {
		s := NewStepper(ODE{Derivative: lorentzian, AbsTol: 1}, 0, []float64{1}, 10)
		s.OutputCount, s.MaxClassicalStep = 1, 1
		for i := 1; i <= n; i++ {
			from, stop := s.Time(), 2*(float64(i)+float64(i%2)/3)/float64(n)
			if end, err := s.TryStep(t.Context(), stop); err != nil || end != stop || !s.isClassical {
				t.Fatalf("step %d ended at %g with the error %v; expected a classical step to %g", i, end, err, stop)
			}
			interpolant, middle := s.Interpolate(0), (from+stop)/2
			dense = max(dense, math.Abs(interpolant.At(middle)-1/(1+middle*middle)))
			s.CommitStep()
			s.RestartAtKink(stop)
		}
		if s.Stats.Evaluations != 4*n+1 {
			t.Errorf("%d evaluations in %d steps, expected %d", s.Stats.Evaluations, n, 4*n+1)
		}
		return s.State()[0] - 0.2, dense
	}
	coarse, coarseDense := computeErrors(128)
	fine, fineDense := computeErrors(256)
	for _, actual := range []float64{math.Log2(coarse / fine), math.Log2(coarseDense / fineDense)} {
		if !(math.Abs(actual-4) <= 0.15) {
			t.Errorf("observed order %.2f, expected 4 ± 0.15", actual)
		}
	}
}

func TestInterpolantOfHighDegree(t *testing.T) {
	coefficients := []float64{1}
	for n := 1.0; n <= TaylorOrder; n++ {
		coefficients = append(coefficients, coefficients[len(coefficients)-1]/n)
	}
	exponential := NewInterpolant(3, 2, coefficients) // of (t − 3)/2
	for name, difference := range map[string]float64{
		"At":       exponential.At(4.8) - math.Exp(0.9),
		"Integral": exponential.Integral(3.5, 5) - 2*(math.E-math.Exp(0.25)),
		"Max":      exponential.Max() - math.E,
	} {
		if !(math.Abs(difference) <= 1e-14) {
			t.Errorf("%s has the error %g, expected at most 1e-14", name, difference)
		}
	}
}
