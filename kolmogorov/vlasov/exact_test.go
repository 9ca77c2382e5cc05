package vlasov_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

func assertNear(t *testing.T, name string, actual, expected, tol float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tol*max(1, math.Abs(expected))) {
		t.Errorf("%s = %.12g, expected %.12g ± %g", name, actual, expected, tol)
	}
}

// computeLinearMoments solves m′ = A − (1 + l) m and q′ = 2 A m − (2 + l) q + σ², which hold for μ + I = A − x and ν = l.
func computeLinearMoments(a, l, sigma float64, law vlasov.Gaussian, t float64) (mean, variance float64) {
	equilibrium := a / (1 + l)
	steady, transient := (2*a*equilibrium+sigma*sigma)/(2+l), 2*a*(law.Mean-equilibrium)
	mean = equilibrium + (law.Mean-equilibrium)*math.Exp(-(1+l)*t)
	square := steady + transient*math.Exp(-(1+l)*t) + (law.Mean*law.Mean+law.SD*law.SD-steady-transient)*math.Exp(-(2+l)*t)
	return mean, square - mean*mean
}

func TestLinearModel(t *testing.T) {
	t.Parallel()
	const rate, sigma = 2.0, 0.5
	laws := []vlasov.Gaussian{{Mean: 0.2, SD: 0.2}, {Mean: -3}, {}}
	inputs := []float64{0.5, -1, 0.25} // the sums of the rows, not of the columns
	model := vlasov.Model{
		Drift: newLeak(1), Intensity: newConstant(rate), Sigma: sigma, Initial: laws,
		Network: newMatrixNetwork([]float64{0.1, 0.4, 0}, []float64{-1, 0, 0}, []float64{0.5, 0, -0.25}),
	}
	settings := vlasov.Settings{Until: 4, Every: 0.05, PerType: true}
	solution := mustSolve(t, model, settings)
	for _, row := range solution.Rows {
		mean, variance := computeLinearMoments(1+rate*inputs[row.Type], rate, sigma, laws[row.Type], row.T)
		assertNear(t, "beta", row.Beta, rate, 1e-6)
		assertNear(t, "rate", row.Rate, rate, 1e-6)
		assertNear(t, "firings", row.Firings, rate*row.T, 1e-6)
		assertNear(t, "mean", row.MeanX, mean, 1e-6)
		assertNear(t, "variance", row.VarX, variance, 1e-5)
	}
	last := solution.Rows[len(solution.Rows)-3:]
	assertNear(t, "first mean at 4", last[0].MeanX, 0.6666637994, 1e-6)
	assertNear(t, "first variance at 4", last[0].VarX, 0.2847147131, 1e-6)

	var mean, square float64
	for _, row := range last {
		mean, square = mean+row.MeanX/3, square+(row.VarX+row.MeanX*row.MeanX)/3
	}
	assertNear(t, "variance of the mixture", solution.Final().VarX, square-mean*mean, 1e-14)
}

// With constant drift c and intensity l, the density tends to (l/r) exp((c x − r |x|)/σ²), r² = c² + 2σ²l.
func TestStationaryDensity(t *testing.T) {
	t.Parallel()
	const rate, sigma = 2.0, 0.5
	for _, c := range []float64{0, 0.8} {
		model := vlasov.Model{Drift: newConstant(c), Intensity: newConstant(rate), Sigma: sigma, Network: newSingleType(0)}
		density := mustSolve(t, model, vlasov.Settings{Until: 15, DensitiesAt: []float64{15}}).Snapshots[0].Densities[0]
		r := math.Sqrt(c*c + 2*sigma*sigma*rate)
		for x := -2.0; x <= 4; x += 0.125 {
			assertNear(t, fmt.Sprint("density at ", x), density.At(x), rate/r*math.Exp((c*x-r*math.Abs(x))/(sigma*sigma)), 1e-4)
		}
		assertNear(t, "mass", density.Mass(density.Support()), 1, 1e-6)
		assertNear(t, "mean", density.Expect(func(x float64) float64 { return x }), c/rate, 1e-6)
	}
}

// For ν = k x² the stationary rate solves 1/β = ∫ cosh(o t)^(−1/2) exp(−c² (t − tanh(o t)/o) / (2σ²)) dt,
// with o = σ √(2k) and c = μ + w β.
func TestQuadraticIntensityWithFeedback(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{
		Drift: newConstant(0.3), Intensity: func(x float64) float64 { return 2 * x * x },
		Sigma: 0.8, Network: newSingleType(0.6), Initial: newInitialLaw(0.2, 0.2),
	}
	for _, tc := range []struct{ until, tol float64 }{{40, 1e-9}, {1e5, 1e-6}} {
		final := mustSolve(t, model, vlasov.Settings{Until: tc.until, Every: tc.until / 7, Tol: tc.tol}).Final()
		assertNear(t, "beta", final.Beta, 0.830522248935, tc.tol)
	}
}

// From a point on the kink of ν = s |x|, β = s σ √(2t/π) while hardly any neuron has fired.
func TestPointOnAKink(t *testing.T) {
	t.Parallel()
	const slope, sigma = 0.1, 0.5
	for _, kink := range []float64{0, 0.3} {
		model := vlasov.Model{
			Drift: newConstant(0), Intensity: func(x float64) float64 { return slope * math.Abs(x-kink) },
			Sigma: sigma, Network: newSingleType(0), Initial: newInitialLaw(kink, 0),
		}
		for _, row := range mustSolve(t, model, vlasov.Settings{Until: 1, Every: 1e-4}).Rows[:20] {
			assertNear(t, fmt.Sprint("beta at ", row.T), row.Beta, slope*sigma*math.Sqrt(2*row.T/math.Pi), 1e-6)
		}
	}
}

// Half of a point mass on a step of ν is on each side at once, and without drift it stays so until many have fired.
func TestPointOnAStep(t *testing.T) {
	t.Parallel()
	const height = 1e-3
	model := vlasov.Model{Drift: newConstant(0), Intensity: newRamp(height, 0, 1e-300), Sigma: 0.5, Network: newSingleType(0)}
	assertNear(t, "beta", mustSolve(t, model, vlasov.Settings{Until: 1, Continuous: true}).Final().Beta, height/2, 1e-6)
}

// A peak of small area leaves the law Gaussian, so that β is the peak's area times the density there.
func TestNarrowPeakIsFound(t *testing.T) {
	t.Parallel()
	const area = 1e-4
	for _, width := range []float64{1e-2, 1e-3, 1e-4} {
		for _, at := range []float64{-1.234, 0.05, 0.7137, 1.9} {
			peak := func(x float64) float64 { return area * math.Exp(-(x-at)*(x-at)/(width*width)) / (width * math.SqrtPi) }
			model := vlasov.Model{Drift: newLeak(0), Intensity: peak, Sigma: math.Sqrt2, Network: newSingleType(0), Initial: newInitialLaw(0, 1)}
			solution := mustSolve(t, model, vlasov.Settings{Until: 2, DensitiesAt: []float64{0}})
			where, expected := fmt.Sprintf(" for width %g at %g", width, at), area*math.Exp(-at*at/2)/math.Sqrt(2*math.Pi)
			assertNear(t, "beta"+where, solution.Final().Beta, expected, 1e-6)
			assertNear(t, "mean over the initial density"+where, solution.Snapshots[0].Densities[0].Expect(peak), expected, 1e-6)
		}
	}
}

// A narrow peak of area a in the drift multiplies the stationary density beyond it by exp(a / D).
func TestNarrowPeakOfDrift(t *testing.T) {
	t.Parallel()
	const at, width, area = 0.7137, 1e-4, 0.1
	drift := func(x float64) float64 { return area*math.Exp(-(x-at)*(x-at)/(width*width))/(width*math.SqrtPi) - x }
	model := vlasov.Model{Drift: drift, Intensity: newConstant(0), Sigma: math.Sqrt2, Network: newSingleType(0), Initial: newInitialLaw(0, 1)}
	gain := math.Expm1(area)
	expected := gain * math.Exp(-at*at/2) / math.Sqrt(2*math.Pi) / (1 + gain*math.Erfc(at/math.Sqrt2)/2)
	assertNear(t, "mean", mustSolve(t, model, vlasov.Settings{Until: 20}).Final().MeanX, expected, 1e-6)
}

func TestExponentialGrowthIsNoBlowUp(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{Drift: func(x float64) float64 { return x }, Intensity: newConstant(0), Sigma: 0.5, Network: newSingleType(0), Initial: newInitialLaw(0.2, 0.2)}
	final := mustSolve(t, model, vlasov.Settings{Until: 35, Tol: 1e-5}).Final()
	assertNear(t, "mean", final.MeanX, 0.2*math.Exp(35), 1e-5)
	assertNear(t, "variance", final.VarX, 0.165*math.Exp(70), 1e-4)
}

func TestEarlyDensityFromAPoint(t *testing.T) {
	t.Parallel()
	const at, sigma = 1e-7, 0.05
	model := vlasov.Model{Drift: newConstant(0), Intensity: newConstant(0), Sigma: sigma, Network: newSingleType(0), Initial: newInitialLaw(0.2, 0)}
	density := mustSolve(t, model, vlasov.Settings{Until: 1, DensitiesAt: []float64{at}}).Snapshots[0].Densities[0]
	sd := sigma * math.Sqrt(at)
	assertNear(t, "mass within one sd", density.Mass(0.2-sd, 0.2+sd), math.Erf(1/math.Sqrt2), 1e-5)
}

// The reference is an independent solve, accurate to about 1e-3 relative. The variance comes from a mass below 1e-12.
func TestHeavyTailCarriesTheVariance(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{Drift: func(x float64) float64 { return -x + 5*max(x-1, 0) }, Intensity: newConstant(1), Sigma: 0.22, Network: newSingleType(0)}
	rows := mustSolve(t, model, vlasov.Settings{Until: 6, Every: 0.25, PerType: true}).Rows
	if difference := measureRowError(rows, readReference(t, "heavy-tail")); !(difference <= vlasov.DefaultTol) {
		t.Errorf("the rows differ from the reference by %.2g", difference)
	}
	assertNear(t, "variance at 8", mustSolve(t, model, vlasov.Settings{Until: 8, Tol: 1e-4}).Final().VarX, 39013, 1e-3)
}

// Beyond x = 1 a potential reaches infinity in finite time. From the three smaller means it gets there with a
// probability of 1e-25 at most, which leaves the variance near that of the stable state.
func TestImprobableDivergenceCountsAsLost(t *testing.T) {
	t.Parallel()
	for _, mean := range []float64{0, 0.2, 0.4, 0.8, 3} {
		model := vlasov.Model{Drift: func(x float64) float64 { return x*x - 1 }, Intensity: newConstant(1), Sigma: 0.05, Network: newSingleType(0), Initial: newInitialLaw(mean, 0.05)}
		solution, err := vlasov.Solve(t.Context(), model, vlasov.Settings{Until: 5, Every: 5})
		if _, isBlowUp := errors.AsType[*vlasov.BlowUpError](err); isBlowUp != (mean > 0.5) || !isBlowUp && err != nil {
			t.Errorf("mean %g: error %v, expected a blow-up only for a mean above 0.5", mean, err)
		} else if err == nil {
			assertNear(t, "mean", solution.Final().MeanX, 1-math.Pi/2, 1e-2) // of −tanh(age), for an exponential age
			assertNear(t, "lost", solution.Final().Lost, 0, vlasov.DefaultTol)
		}
	}
}

// The barrier is 250 e-folds high. The tail behind it would overflow the variance, and is not followed.
func TestTailBelowTheFloorIsNotFollowed(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{Drift: func(x float64) float64 { return -x + 5*max(x-1, 0) }, Intensity: newConstant(1), Sigma: 0.07, Network: newSingleType(0)}
	assertNear(t, "variance", mustSolve(t, model, vlasov.Settings{Until: 100, Every: 100}).Final().VarX, 0.07*0.07/3, 1e-5)
}

func TestSteepRampActsAsAStep(t *testing.T) {
	t.Parallel()
	for _, slope := range []float64{1e8, 1e10, 1e12, 1e15} {
		intensity := func(x float64) float64 { return 1e5 * min(1, max(0, slope*(x-1))) }
		model := vlasov.Model{Drift: newLeak(0.8), Intensity: intensity, Sigma: 0.3, Network: newSingleType(0)}
		solution := mustSolve(t, model, vlasov.Settings{Until: 40, Every: 20})
		assertNear(t, fmt.Sprint("beta for slope ", slope), solution.Final().Beta, 0.25597935, 1e-6)
		if solution.Stats.Accepted > 1000 {
			t.Errorf("slope %g takes %d steps, expected about 200", slope, solution.Stats.Accepted)
		}
	}
}

// β is smooth in the width of a peak, so two widths that the samples resolve predict it for those between the samples.
func TestBoundsFindAPeakBetweenSamples(t *testing.T) {
	t.Parallel()
	computeBeta := func(width float64, hasBounds bool) float64 {
		model := vlasov.Model{Drift: newLeak(0), Sigma: 0.5, Network: newSingleType(0)}
		if model.Intensity, model.IntensityBounds = newPeak(0, math.SqrtPi, 0.3, width); !hasBounds {
			model.IntensityBounds = nil
		}
		return mustSolve(t, model, vlasov.Settings{Until: 4}).Final().Beta
	}
	wide, narrow := computeBeta(2e-4, false), computeBeta(1e-4, false)
	for _, width := range []float64{1e-5, 1e-6, 1e-7, 1e-9} {
		assertNear(t, fmt.Sprint("beta for width ", width), computeBeta(width, true), narrow+(wide-narrow)*(width/1e-4-1), 1e-6)
	}
}

// The spacing of floating-point numbers leaves the area of this peak uncertain by about 3e-7.
func TestRoundingLimitsTheTolerance(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{Drift: newLeak(0), Sigma: 0.5, Network: newSingleType(0)}
	model.Intensity, model.IntensityBounds = newPeak(0, math.SqrtPi, 0.3, 1e-10)
	if estimate := mustSolve(t, model, vlasov.Settings{Until: 1, Tol: 1e-7}).Error; !(estimate > 1e-7 && estimate < 1e-5) {
		t.Errorf("estimate %.2g, expected from 1 to 100 times tol = 1e-7", estimate)
	}
	_, err := vlasov.Solve(t.Context(), model, vlasov.Settings{Until: 1, Tol: 1e-9})
	failure, ok := errors.AsType[*vlasov.AccuracyError](err)
	if !ok {
		t.Fatalf("error %v, expected an AccuracyError", err)
	}
	mustSolve(t, model, vlasov.Settings{Until: 1, Tol: failure.Estimate})
}

// A solve that returns a density resolves the whole law, and so is a reference for one that has a far field.
func TestFarFieldSavesSteps(t *testing.T) {
	t.Parallel()
	outward, inward, returning := references["homogeneous"], references["homogeneous"], references["homogeneous"]
	outward.Network, inward.Initial = newSingleType(20), newInitialLaw(-100, 0.2)
	returning.Drift, returning.Stimuli = newConstant(0), []stimulus.Stimulus{{Shape: stimulus.Table{Times: []float64{0.5, 0.5, 1, 1}, Rates: []float64{-40, 40, 40, 0}}}}
	for _, tc := range []struct {
		name                string
		model               vlasov.Model
		until, maxStepRatio float64
	}{{"outward", outward, 1, 0.5}, {"inward", inward, 7, 0.25}, {"returning", returning, 1.2, 1.5}} {
		settings := vlasov.Settings{Until: tc.until, Every: tc.until / 50, Tol: 1e-4}
		actual := mustSolve(t, tc.model, settings)
		settings.DensitiesAt = []float64{tc.until}
		expected := mustSolve(t, tc.model, settings)
		if difference := measureRowError(actual.Rows, expected.Rows); !(difference <= settings.Tol) ||
			float64(actual.Stats.Accepted) > tc.maxStepRatio*float64(expected.Stats.Accepted) {
			t.Errorf("%s: the rows differ by %.2g, after %d steps against %d", tc.name, difference, actual.Stats.Accepted, expected.Stats.Accepted)
		}
	}
}

// The tail of the initial law fires at rates up to 1e60, at once, and so has no later effect.
func TestSteepIntensityUnderAGaussianTail(t *testing.T) {
	t.Parallel()
	computeFinalRow := func(maxExponent float64) vlasov.Row {
		intensity := func(x float64) float64 { return math.Exp(min(50*(x-1), maxExponent)) }
		model := vlasov.Model{Drift: newLeak(1.2), Intensity: intensity, Sigma: 0.3, Network: newSingleType(0.5), Initial: newInitialLaw(0.2, 0.2)}
		return mustSolve(t, model, vlasov.Settings{Until: 1, Every: 1}).Final()
	}
	assertNear(t, "beta", computeFinalRow(math.Inf(1)).Beta, computeFinalRow(25).Beta, 2*vlasov.DefaultTol)
}

// A law that straddles a step of ν makes β start like √t, which no polynomial follows within the first step.
func TestCurveStartsLikeASquareRoot(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{
		Drift: func(x float64) float64 { return 0.348 - 0.235*math.Tanh(4*(x-0.215)) }, Intensity: newRamp(14.53, 1.156, 1e-300),
		Sigma: 0.2993, Network: newSingleType(0.513), Initial: newInitialLaw(0.3235, 0.639),
	}
	actual := mustSolve(t, model, vlasov.Settings{Until: 11.45, Every: 11.45 / 14, Tol: 1e-5, Continuous: true}).Beta
	for _, row := range mustSolve(t, model, vlasov.Settings{Until: 2e-3, Every: 1e-4, Tol: 1e-7}).Rows {
		assertNear(t, fmt.Sprint("beta at ", row.T), actual.At(0, row.T), row.Beta, 1e-5)
	}
}

// Just past a fold, the time of the escape is sensitive to every error, and no row lies near it.
func TestCurveNearAFold(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{Drift: newLeak(0.31786), Intensity: newSigmoid(3.881, 8, 1), Sigma: 0.252, Network: newSingleType(1.757)}
	actual := mustSolve(t, model, vlasov.Settings{Until: 182.6, Every: 91.3, Continuous: true}).Beta
	for _, row := range mustSolve(t, model, vlasov.Settings{Until: 182.6, Every: 0.1, Tol: 1e-7}).Rows {
		assertNear(t, fmt.Sprint("beta at ", row.T), actual.At(0, row.T), row.Beta, vlasov.DefaultTol)
	}
}

// From a point near a high step of ν, β rises long before the first row, while the passes for the rows leave the law unresolved.
func TestCurveFromAPointNearAStep(t *testing.T) {
	t.Parallel()
	ramp := newRamp(7.279e5, 0.1, 4.249e-11)
	model := vlasov.Model{Drift: newConstant(0), Intensity: func(x float64) float64 { return 0.4823 + ramp(x) }, Sigma: 0.4656, Network: newSingleType(0)}
	actual := mustSolve(t, model, vlasov.Settings{Until: 51.84, Every: 17.28, Continuous: true}).Beta
	for _, row := range mustSolve(t, model, vlasov.Settings{Until: 0.02, Every: 1e-4, Tol: 1e-7}).Rows {
		assertNear(t, fmt.Sprint("beta at ", row.T), actual.At(0, row.T), row.Beta, vlasov.DefaultTol)
	}
}
