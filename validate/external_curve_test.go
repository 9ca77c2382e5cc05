package validate_test

import (
	"math"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/validate"
	"github.com/elephant-rmf/rmf/validate/ensemble"
	"github.com/elephant-rmf/rmf/validate/particle"
)

// simulateLargeSystem returns the curve of 20 runs of 1000 particles of each type.
func simulateLargeSystem(t *testing.T, model kolmogorov.Model, until float64) validate.Curve {
	return simulateCurve(t, model, ensemble.Settings{Size: 1000, Until: until})
}

// simulateCurve returns the curve of a simulation, without its number of runs.
func simulateCurve(t *testing.T, model kolmogorov.Model, settings ensemble.Settings) validate.Curve {
	settings.Threads = 1
	result := must(particle.Simulate(t.Context(), model, particle.Settings{Settings: settings}))
	beta, rate, firings := result.Column("beta"), result.Column("rate"), result.Column("firings")
	return validate.Curve{
		Type: kolmogorov.AllTypes, T: result.Times, Beta: beta.Mean, Rate: rate.Mean, Firings: firings.Mean,
		BetaSE: beta.SE, RateSE: rate.SE, FiringsSE: firings.SE,
	}
}

// The number of runs is not given, and the larger samples resolve the bias of 500 particles.
// Three runs can be estimated as two, which resolve nothing, so only most samples of three must pass.
func TestAgainstAnyNumberOfRuns(t *testing.T) {
	t.Parallel()
	for _, runs := range []int{2, 3, 5, 30, 1000} {
		passCount := 0
		for seed := range min(10, 1000/runs) {
			curve := simulateCurve(t, undriven, ensemble.Settings{Size: 500, Runs: runs, Until: 20, Every: 0.25, Seed: uint64(seed)})
			if c := validateAgainst(t, undriven, curve).Check(validate.ExternalCurve); c.Verdict == validate.Fail || runs > 3 && c.Verdict != validate.Pass {
				t.Errorf("%d runs, seed %d: %s at %s; %s", runs, seed, c.Verdict, c.Where, c.Note)
			} else if c.Verdict == validate.Pass {
				passCount++
			}
		}
		if runs == 3 && passCount <= 5 {
			t.Errorf("%d of 10 samples of 3 runs pass, expected most", passCount)
		}
	}
}

// A leak that is off by 5% lowers the curve by 1%, which only the standard error of the firings shows here.
func TestAgainstDetectsConstantOffset(t *testing.T) {
	t.Parallel()
	leakier := driven
	leakier.Gamma = 0.21
	curve := simulateCurve(t, leakier, ensemble.Settings{Size: 5000, Runs: 40, Until: 40, Every: 0.5})
	curve.Runs = 40
	if c := validateAgainst(t, driven, curve).Check(validate.ExternalCurve); c.Verdict != validate.Fail || !strings.HasPrefix(c.Where, "firings") {
		t.Errorf("%s at %s, expected the firings to fail", c.Verdict, c.Where)
	}
}

// Errors may be the same in every row, so an offset of three of them proves nothing, however many rows show it.
func TestAgainstAllowsAnyCorrelation(t *testing.T) {
	t.Parallel()
	rows := must(kolmogorov.Solve(t.Context(), driven, kolmogorov.Settings{Until: 10, Every: 0.01})).Rows
	for offset, expected := range map[float64]validate.Verdict{3: validate.Pass, -4: validate.Fail} {
		var curve validate.Curve
		for _, row := range rows[100:] {
			curve.T, curve.Beta, curve.BetaSE = append(curve.T, row.T), append(curve.Beta, row.Beta+offset*1e-3), append(curve.BetaSE, 1e-3)
		}
		expectVerdict(t, validateAgainst(t, driven, curve), expected, validate.ExternalCurve)
	}
}

// With this many runs Student's law is normal, and one row that is 20 standard errors off must fail.
func TestAgainstManyRuns(t *testing.T) {
	t.Parallel()
	curve := validate.Curve{Runs: 100_000}
	for _, row := range must(kolmogorov.Solve(t.Context(), driven, kolmogorov.Settings{Until: 20, Every: 0.1})).Rows[1:] {
		curve.T, curve.Beta, curve.BetaSE = append(curve.T, row.T), append(curve.Beta, row.Beta), append(curve.BetaSE, 1e-6)
	}
	expectVerdict(t, validateAgainst(t, driven, curve), validate.Pass, validate.ExternalCurve)
	curve.Beta[100] += 20e-6
	expectVerdict(t, validateAgainst(t, driven, curve), validate.Fail, validate.ExternalCurve)
}

// At α = 0 and γ = 2 the firings up to t are log(3 − 2 e⁻ᵗ) / 2. The bins have a gap and a missing value.
func TestAgainstBins(t *testing.T) {
	t.Parallel()
	model := kolmogorov.Model{Gamma: 2, P: 0.5}
	curve := validate.Curve{T: []float64{0, 0.25, 1.5, 2.5, 3.5}, BinStart: []float64{-1, 0, 1, 2, 3}, BinEnd: []float64{0, 0.5, 2, 3, 4}, Tol: 1e-8}
	for n, from := range curve.BinStart {
		curve.Rate = append(curve.Rate, math.Log((3-2*math.Exp(-curve.BinEnd[n]))/(3-2*math.Exp(-from)))/2/(curve.BinEnd[n]-from))
	}
	curve.Rate[0], curve.Rate[3] = 7, math.NaN()
	expectVerdict(t, validateAgainst(t, model, curve), validate.Pass, validate.ExternalCurve)
	curve.Rate[1] += 1e-7
	expectVerdict(t, validateAgainst(t, model, curve), validate.Fail, validate.ExternalCurve)
}

func validateAgainst(t *testing.T, model kolmogorov.Model, curves ...validate.Curve) *validate.Report {
	return must(validate.Elephant(t.Context(), model, kolmogorov.Solve, validate.Settings{Until: 1, Effort: 0.001, Against: curves}))
}

func TestAgainst(t *testing.T) {
	t.Parallel()
	leakier := driven
	leakier.Gamma = 0.3
	times, zeros := []float64{0.5, 1, 3}, []float64{0, 0, 0}
	// Without memory and at γ = 2, β = 1/(3 eᵗ − 2).
	riccati, exact := kolmogorov.Model{Gamma: 2, P: 0.5}, make([]float64, 3)
	for n, t := range times {
		exact[n] = 1 / (3*math.Exp(t) - 2)
	}
	exact[1] += 0.01
	for name, tc := range map[string]struct {
		model    kolmogorov.Model
		curves   []validate.Curve
		expected validate.Verdict
	}{
		"driven":           {driven, []validate.Curve{simulateLargeSystem(t, driven, 15)}, validate.Pass},
		"decay to zeros":   {undriven, []validate.Curve{simulateLargeSystem(t, undriven, 80)}, validate.Pass},
		"mean over types":  {perType, []validate.Curve{simulateLargeSystem(t, perType, 4), {Type: 1, T: times, Rate: zeros}}, validate.Pass},
		"another gamma":    {driven, []validate.Curve{simulateLargeSystem(t, leakier, 15)}, validate.Fail},
		"early extinction": {driven, []validate.Curve{simulateLargeSystem(t, undriven, 40)}, validate.Fail},
		"no noise":         {driven, []validate.Curve{{T: times, Beta: zeros, BetaSE: zeros}}, validate.Inconclusive},
		"no errors":        {riccati, []validate.Curve{{T: times, Beta: exact}}, validate.Information},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := validateAgainst(t, tc.model, tc.curves...)
			expectVerdict(t, report, tc.expected, validate.ExternalCurve)
			if actual := report.Check(validate.ExternalCurve).Measured; tc.expected == validate.Information && !(math.Abs(actual-0.01) < 1e-7) {
				t.Errorf("distance %g, expected 0.01", actual)
			}
		})
	}
}
