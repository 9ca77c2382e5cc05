package spiking

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// maxZ is the tolerance in standard errors. With at least 30 runs, a correct value fails with probability below
// 1e-4.
const maxZ = 4.5

func checkNear(t *testing.T, name string, actual, se, expected float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= maxZ*se+1e-9) {
		t.Errorf("%s = %.6g ± %.2g, expected %.6g", name, actual, se, expected)
	}
}

// checkRowNear checks one row of a column; a negative row counts from the end.
func checkRowNear(t *testing.T, r *Result, column string, row int, expected float64) {
	t.Helper()
	c := r.Column(column)
	row = (row + len(c.Mean)) % len(c.Mean)
	checkNear(t, column, c.Mean[row], c.SE[row], expected)
}

func square(x float64) float64 { return x * x }

// computeLinearMoments returns the stationary mean and variance of a neuron with drift 1 − x, σ = 0.5 and
// intensity 2, whose weights have the given sum and sum of squares. They are exact at any N.
func computeLinearMoments(sum, squares float64) (mean, variance float64) {
	drive := 1 + 2*sum
	mean = drive / 3
	return mean, (2*drive*mean+0.25+2*squares)/4 - mean*mean
}

func TestConstantIntensity(t *testing.T) {
	t.Parallel()
	model := newOneTypeModel(newLeak(1), newConstant(2), 0.5, 0.5, 0.2, 0.2)
	r := must(Simulate(t.Context(), model, Settings{Settings: ensemble.Settings{Size: 4000, Runs: 30, Until: 4}}))
	for column, expected := range map[string]float64{"beta": 2, "rate": 2, "firings": 8, "mean_x": 0.6666637994, "var_x": 0.2847147131} {
		checkRowNear(t, r, column, -1, expected)
	}
}

func TestFiniteNetworkIsExact(t *testing.T) {
	t.Parallel()
	var ring []coupling.Edge
	for j := range 8 {
		ring = append(ring, coupling.Edge{Source: j, Target: (j + 1) % 8, Weight: 0.25}, coupling.Edge{Source: j, Target: (j + 3) % 8, Weight: 0.25})
	}
	mean := 2.0 / 3
	model := vlasov.Model{Drift: newLeak(1), Intensity: newConstant(2), Sigma: 0.5, Network: must(coupling.FromEdges(8, ring))}
	r := must(Simulate(t.Context(), model, Settings{Settings: ensemble.Settings{System: ensemble.Network, Runs: 8000, Times: []float64{4}}}))
	checkRowNear(t, r, "mean_x", -1, mean)
	checkRowNear(t, r, "var_x", -1, 19.0/24-mean*mean)
}

// Rows are targets, and no neuron is its own input: each system has its own sums of weights and of their squares.
func TestRowsAreTargets(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{Drift: newLeak(1), Intensity: newConstant(2), Sigma: 0.5, Network: newGraph([]float64{0.5, -1.5}, []float64{0.25, 0})}
	for _, tc := range []struct {
		system         ensemble.System
		size, inDegree int
		sums, squares  [2]float64
	}{
		{ensemble.Network, 1, 0, [2]float64{-1.5, 0.25}, [2]float64{2.25, 0.0625}},
		{ensemble.Particles, 3, 0, [2]float64{-1, 0.25}, [2]float64{0.25/2 + 2.25/3, 0.0625 / 3}},
		{ensemble.Replicas, 10, 4, [2]float64{-1, 0.25}, [2]float64{4.0 / 4, 0.0625 / 4}},
	} {
		t.Run(tc.system.String(), func(t *testing.T) {
			t.Parallel()
			r := must(Simulate(t.Context(), model, Settings{InDegree: tc.inDegree, Settings: ensemble.Settings{
				System: tc.system, Size: tc.size, Runs: 10_000 / tc.size, Times: []float64{4}, PerType: true,
			}}))
			for c := range 2 {
				mean, variance := computeLinearMoments(tc.sums[c], tc.squares[c])
				checkRowNear(t, r, "mean_x", c-2, mean)
				checkRowNear(t, r, "var_x", c-2, variance)
			}
		})
	}
}

func TestStationaryDensity(t *testing.T) {
	t.Parallel()
	// With ν = l and a total drift c it is (l/r) exp((c x − r |x|)/σ²), where r² = c² + 2σ²l.
	const l, c, sigma2 = 2, 0.5, 0.25
	r := math.Sqrt(c*c + 2*sigma2*l)
	below := func(x float64) float64 {
		return l / r * sigma2 * (math.Exp((c+r)*min(x, 0)/sigma2)/(c+r) + math.Expm1((c-r)*max(x, 0)/sigma2)/(c-r))
	}
	for name, edges := range map[string][]float64{"chosen": nil, "given": {-0.5, -0.05, 0, 0.02, 1}} {
		result := must(Simulate(t.Context(), newOneTypeModel(newConstant(0.1), newConstant(l), 0.5, 0.2, 0, 0), Settings{
			Edges: edges, Settings: ensemble.Settings{Size: 2000, Runs: 40, Until: 6, DensityAt: []float64{5.5}},
		}))
		s := result.Snapshots[0]
		h, total := s.Histograms[0], 0.0
		check := func(actual, expected float64) {
			checkNear(t, name+" bin", actual, math.Sqrt((expected+1.0/80_000)/80_000), expected)
			total += actual
		}
		check(h.Below, below(s.Edges[0]))
		check(h.Above, 1-below(s.Edges[len(h.Density)]))
		for k, density := range h.Density {
			check(density*(s.Edges[k+1]-s.Edges[k]), below(s.Edges[k+1])-below(s.Edges[k]))
		}
		checkNear(t, name+" mass", total, 0, 1)
		if edges == nil && (len(h.Density) < 30 || h.Below+h.Above > 1e-3) {
			t.Errorf("%d default bins exclude a mass of %g", len(h.Density), h.Below+h.Above)
		}
	}
}

func TestUnboundedIntensity(t *testing.T) {
	t.Parallel()
	model := newOneTypeModel(newConstant(0.3), func(x float64) float64 { return 2 * x * x }, 0.8, 0.6, 0.2, 0.2)
	r := must(Simulate(t.Context(), model, Settings{Settings: ensemble.Settings{Size: 1000, Runs: 30, Times: []float64{8, 16}}}))
	checkRowNear(t, r, "beta", -1, 0.830522248935)
	checkRowNear(t, r, "rate", -1, 0.830522248935)
}

// The drift and the intensity are constant except at a narrow threshold, which long pilot steps could skip.
func TestPilotResolvesDistantThreshold(t *testing.T) {
	t.Parallel()
	model := newOneTypeModel(newConstant(1), func(x float64) float64 { return min(max(20*(x-3), 0), 5) }, 0.3, 0.3, 0, 0.05)
	expected := must(vlasov.Solve(t.Context(), model, vlasov.Settings{Until: 60, Every: 60, Tol: 1e-4})).Final()
	r := must(Simulate(t.Context(), model, Settings{Settings: ensemble.Settings{Size: 200, Runs: 30, Until: 60, Every: 60}}))
	checkRowNear(t, r, "firings", -1, expected.Firings)
	checkRowNear(t, r, "var_x", -1, expected.VarX)
}

// Without drift or noise, any step must give the exact law. Neuron 1 fires once, at rate 1, and raises the rate of
// neuron 2 from 0 to 9, so thinning must increase its bound.
func TestJumpsAreExactWithinOneStep(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{
		Drift: newConstant(0), Intensity: square, Sigma: 1e-9,
		Network: newGraph([]float64{0, 0}, []float64{3, 0}), Initial: []vlasov.Gaussian{{Mean: 1}, {}},
	}
	r := must(Simulate(t.Context(), model, Settings{Step: 100, Settings: ensemble.Settings{
		System: ensemble.Network, Runs: 40_000, Times: []float64{0.5, 1}, PerType: true,
	}}))
	checkRowNear(t, r, "firings", 2, 1-math.Exp(-0.5))
	checkRowNear(t, r, "firings", 3, 1-(9*math.Exp(-0.5)-math.Exp(-4.5))/8)
}

// Input groups and single neurons use different thinning code. Replicas with every possible input are coupled all to
// all, so the two must agree, also when the inputs of one step exceed the margins.
func TestSharedInputMatchesSynapses(t *testing.T) {
	t.Parallel()
	for _, w := range []float64{1.5, -2.5} {
		model := newOneTypeModel(newLeak(1), func(x float64) float64 { return math.Exp(2 * x) }, 0.5, w, 0.2, 0.2)
		settings := Settings{Step: 0.5, Settings: ensemble.Settings{Size: 4, Runs: 3000, Until: 1}}
		pooled := must(Simulate(t.Context(), model, settings))
		settings.System, settings.Seed = ensemble.Replicas, 1
		single := must(Simulate(t.Context(), model, settings))
		for _, name := range []string{"firings", "mean_x", "var_x"} {
			a, b := pooled.Column(name), single.Column(name)
			checkNear(t, name, a.Mean[1], math.Hypot(a.SE[1], b.SE[1]), b.Mean[1])
		}
	}
}

// The margin of sparse inputs is common to all types, whose tables have different cells here. Steep intensities also
// make neurons lose their margin. With every possible input, replicas must still agree with input groups.
func TestSparseMarginSuitsEveryType(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{
		PerType: []vlasov.Parameters{
			{Drift: newLeak(1), Intensity: newSigmoid(300, 200, 0.5), Sigma: 0.5},
			{Drift: newLeak(20), Intensity: newSigmoid(10, 0.5, 10), Sigma: 10},
		},
		Network: newGraph([]float64{0.19, -0.2}, []float64{4, 3.8}),
	}
	settings := Settings{Step: 0.25, Size: 20, Runs: 200, Until: 4, Every: 4, PerType: true}
	pooled := must(Simulate(t.Context(), model, settings))
	settings.System, settings.Seed = ensemble.Replicas, 1
	single := must(Simulate(t.Context(), model, settings))
	for _, name := range []string{"firings", "mean_x", "var_x"} {
		for a, b, row := pooled.Column(name), single.Column(name), 2; row < 4; row++ {
			checkNear(t, name, a.Mean[row], math.Hypot(a.SE[row], b.SE[row]), b.Mean[row])
		}
	}
}

func TestWeakOrderTwo(t *testing.T) {
	t.Parallel()
	const at = 1
	feedback := newOneTypeModel(newLeak(2), square, 0.3, -2, -1, 0.1)
	limit := must(vlasov.Solve(t.Context(), feedback, vlasov.Settings{Until: at})).Final()
	for _, tc := range []struct {
		name, column              string
		model                     vlasov.Model
		size                      int
		step, expected, tolerance float64
	}{
		{"linear drift", "mean_x", newOneTypeModel(newLeak(0), newConstant(0), 0.5, 0, 1e5, 0), 1000, 0.05, 1e5 * math.Exp(-at), 0.1},
		{"cubic drift", "mean_x", newOneTypeModel(func(x float64) float64 { return -x * x * x / 8 }, newConstant(0), 1e-9, 0, 1, 0), 2, 0.05, 1 / math.Sqrt(1+at/4.0), 0.1},
		// This case needs long steps for the bias to exceed the sampling error, so higher orders contribute.
		{"jumps and feedback", "firings", feedback, 500_000, 0.5, limit.Firings, 0.3},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			computeError := func(step float64) float64 {
				// Steps decrease towards the last time, so the error is measured at an earlier one.
				settings := Settings{Step: step, Settings: ensemble.Settings{Size: tc.size, Runs: 1, Times: []float64{at, at + 0.001}}}
				return must(Simulate(t.Context(), tc.model, settings)).Column(tc.column).Mean[1] - tc.expected
			}
			coarse, fine := computeError(tc.step), computeError(tc.step/2)
			if order := math.Log2(coarse / fine); !(math.Abs(order-2) <= tc.tolerance) {
				t.Errorf("errors %.3g and %.3g show order %.2f, expected 2 ± %g", coarse, fine, order, tc.tolerance)
			}
		})
	}
}

func TestReferenceCurves(t *testing.T) {
	t.Parallel()
	const runs, falsePositiveRate = 30, 1e-3 // of each of the three checks, over all models
	columns := []string{"beta", "mean_x", "var_x"}
	significance := falsePositiveRate / float64(len(referenceModels)*len(columns))
	bound := func(comparisons int) float64 {
		return distuv.StudentsT{Sigma: 1, Nu: runs - 1}.Quantile(1 - significance/float64(2*comparisons))
	}
	// Rows are correlated: their mean square varies no more than that of 8 independent ones.
	const independent = 8
	squares := distuv.ChiSquared{K: independent}
	minValue, maxValue := squares.Quantile(significance/2)/independent, squares.Quantile(1-significance/2)/independent
	for name, model := range referenceModels {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expected := readReferenceCurves(t, name)
			r := must(Simulate(t.Context(), model, Settings{Settings: ensemble.Settings{
				Size: max(1000/model.TypeCount(), 50), Runs: runs, Until: 4, Every: 0.1, PerType: true, KeepCurves: true,
			}}))
			for _, column := range columns {
				c := r.Column(column)
				z := floats.SubTo(make([]float64, len(c.Mean)), c.Mean, expected[column])
				floats.Div(z, c.SE)
				maxAbsZ, meanSquare := floats.Norm(z, math.Inf(1)), floats.Dot(z, z)/float64(len(z))
				if !(maxAbsZ < bound(len(z)) && meanSquare > minValue && meanSquare < maxValue) {
					t.Errorf("%s deviates by %.2f standard errors in root mean square, and %.2f at most", column, math.Sqrt(meanSquare), maxAbsZ)
				}
				// A bias too small for any one row shows in the average over rows, whose error the runs give exactly.
				// A run's own variance is about its own mean, and so is no unbiased estimate.
				if column == "var_x" {
					continue
				}
				var averages []float64
				for _, curves := range r.Curves {
					averages = append(averages, stat.Mean(curves.Column(column), nil))
				}
				mean, sd := stat.MeanStdDev(averages, nil)
				if bias := (mean - stat.Mean(expected[column], nil)) / stat.StdErr(sd, runs); !(math.Abs(bias) < bound(1)) {
					t.Errorf("the average of %s over all rows deviates by %.2f standard errors", column, bias)
				}
			}
		})
	}
}

// A peak of small area leaves the law Gaussian, so the firing rate is its area times the density there.
func TestNarrowPeakFires(t *testing.T) {
	t.Parallel()
	const at, width, area = 0.7137, 3e-4, 0.01
	model := newOneTypeModel(newLeak(0), newGaussianPeak(at, width, area/(width*math.SqrtPi)), math.Sqrt2, 0, 0, 1)
	r := must(Simulate(t.Context(), model, Settings{Step: 0.004, Settings: ensemble.Settings{Size: 2000, Runs: 30, Times: []float64{1}}}))
	checkRowNear(t, r, "firings", -1, area*math.Exp(-at*at/2)/math.Sqrt(2*math.Pi))
}
