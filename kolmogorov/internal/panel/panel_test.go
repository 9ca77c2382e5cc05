package panel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The Galerkin shift moves the masses of an atom at x to those of an atom at x + 1 wherever a polynomial of degree 7
// can tell, and conserves mass together with the exit.
func TestShiftPreservesMoments(t *testing.T) {
	for _, width := range []float64{8, 9, 100, 1e6} {
		b := newBasis(width)
		for i := range nodeCount {
			if mass := sumElements(&b.shift[i]) + b.exit[i]; !(math.Abs(mass-1) <= 1e-13) {
				t.Errorf("width %g: node %d keeps the mass %.15g, expected 1", width, i, mass)
			}
		}
		masses := b.evaluateLagrange(math.Floor(width / 3))
		actual, expected := multiply(&b.closed.shift, &masses), b.evaluateLagrange(math.Floor(width/3)+1)
		assertClose(t, "the shifted atom", actual[:], expected[:])
	}
}

func assertClose(t *testing.T, name string, actual, expected []float64) {
	t.Helper()
	for i := range expected {
		if !(math.Abs(actual[i]-expected[i]) <= 1e-11*max(1, math.Abs(expected[i]))) {
			t.Fatalf("%s: element %d is %.15g, expected %.15g", name, i, actual[i], expected[i])
		}
	}
}

// solveRandomWindow applies the resolvent of one window to a random source, with the kernels in use.
func solveRandomWindow() (results []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	c := &class{Threshold: func(s int) int { return max(s, 0) / 2 }, Phi: []float64{0.5}, P: 0.8}
	c.Stepper, c.levelTables = &Stepper{FiringBound: 100}, map[int]*levelTable{}
	w := &window{panel: basisCache{}.makePanel(16, 16)}
	(&population{class: c}).resizeWindow(w, -5, 9)
	w.operator = w.basis
	for _, table := range c.levelTables {
		table.factorize(0.3, 0.7, 0.2)
	}
	x, y := w.vectors[firstStage], w.vectors[state]
	for i := range x {
		x[i], y[i] = random.Float64(), random.Float64()
	}
	for n := range w.rows {
		w.rows[n].carry = random.Float64()
	}
	var totals sums
	w.factorize()
	eliminateLevels(w.rows, x, y, &levelRates{input: 0.7, leak: 0.2, inputChange: 0.1})
	w.solve()
	substituteLevels(w.rows, x, y, 0.5, &totals)
	results = slices.Clone(x)
	for n := range w.rows {
		results = append(results, w.rows[n].exit)
	}
	for _, lanes := range [][4]float64{totals.firing, totals.top, totals.v, totals.s, totals.positiveS} {
		results = append(results, lanes[0]+lanes[1]+lanes[2]+lanes[3])
	}
	return results
}

func replace[T any](t *testing.T, variable *T, value T) {
	previous := *variable
	*variable = value
	t.Cleanup(func() { *variable = previous })
}

// This also checks the offsets that the generator of the assembly assumes.
func TestKernelsMatchTheReference(t *testing.T) {
	actual := solveRandomWindow()
	replace(t, &invert, invertGo)
	replace(t, &computeFeedback, computeFeedbackGo)
	replace(t, &eliminateLevels, eliminateLevelsGo)
	replace(t, &eliminateInward, eliminateInwardGo)
	replace(t, &substituteOutward, substituteOutwardGo)
	replace(t, &substituteLevels, substituteLevelsGo)
	assertClose(t, "the solution", actual, solveRandomWindow())
}
