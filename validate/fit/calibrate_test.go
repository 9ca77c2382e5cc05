package fit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/validate/ensemble"
	"github.com/elephant-rmf/rmf/validate/fit"
	"github.com/elephant-rmf/rmf/validate/particle"
)

func newElephantModel(alphaPercent int64, p, gamma, eta float64) kolmogorov.Model {
	return kolmogorov.Model{Alpha: kolmogorov.Ratio(alphaPercent, 100), P: p, Gamma: gamma, Eta: eta}
}

// solveCurve returns the model's rate, or its beta if windows is false.
func solveCurve(t testing.TB, model kolmogorov.Model, windows bool) fit.Curve {
	t.Helper()
	solution, err := kolmogorov.Solve(t.Context(), model, kolmogorov.Settings{Until: 25, Tol: 1e-10})
	if err != nil {
		t.Fatal(err)
	}
	curve := fit.Curve{Windows: windows}
	for _, row := range solution.Rows {
		y := row.Beta
		if windows {
			y = row.Rate
		}
		curve.T, curve.Y = append(curve.T, row.T), append(curve.Y, y)
	}
	return curve
}

func calibrate(t testing.TB, curve fit.Curve, start kolmogorov.Model, free string, settings fit.Settings) *fit.Result {
	t.Helper()
	family, err := fit.ElephantFamily(start, strings.Split(free, ",")...)
	if err != nil {
		t.Fatal(err)
	}
	r, err := fit.Calibrate(t.Context(), curve, family, settings)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCalibrationRecoversTheModelFromAPoorStart(t *testing.T) {
	t.Parallel()
	for i, tc := range []struct {
		free             string
		reference, start kolmogorov.Model
	}{
		{"p", newElephantModel(50, 0.75, 0.2, 0.4), newElephantModel(50, 0, 0.2, 0.4)},
		{"p", newElephantModel(50, 1, 0.2, 0), newElephantModel(50, 0.1, 0.2, 0)},
		{"p", newElephantModel(50, 0, 0.2, 0), newElephantModel(50, 1, 0.2, 0)},
		{"p", newElephantModel(6, 0.6, 0.06, 0.2), newElephantModel(6, 0.1, 0.06, 0.2)}, // the curve is flat in p at the start
		{"alpha", newElephantModel(58, 0.7, 0.2, 0.4), newElephantModel(0, 0.7, 0.2, 0.4)},
		{"p,alpha", newElephantModel(50, 0.75, 0.2, 0.4), newElephantModel(190, 0.1, 0.2, 0.4)},
		{"alpha,p", newElephantModel(37, 0.6, 0.2, 0), newElephantModel(100, 0.9, 0.2, 0)}, // the start never fires
		{"p,alpha", newElephantModel(12, 0.85, 0.77, 0), newElephantModel(70, 0.2, 0.77, 0)},
		{"p,alpha", newElephantModel(6, 0.95, 0.43, 0.1), newElephantModel(80, 0.2, 0.43, 0.1)}, // a small p has no effect
		{"p,alpha", newElephantModel(250, 0.3, 0.1, 1), newElephantModel(50, 0.7, 0.1, 1)},
		{"eta", newElephantModel(50, 0.7, 1, 9), newElephantModel(50, 0.7, 1, 0)}, // beyond the initial search bound
		{"p,gamma,eta", newElephantModel(77, 0.4, 0.19, 0), newElephantModel(77, 0.9, 5, 2)},
		{"p,alpha,gamma,eta", newElephantModel(35, 0.4, 0.28, 0), newElephantModel(120, 0.8, 2, 0)},
	} {
		t.Run(tc.free, func(t *testing.T) {
			t.Parallel()
			reference := map[string]float64{"p": tc.reference.P, "gamma": tc.reference.Gamma, "eta": tc.reference.Eta}
			for _, p := range calibrate(t, solveCurve(t, tc.reference, i%2 == 0), tc.start, tc.free, fit.Settings{From: float64(i % 3)}).Parameters {
				ok := math.Abs(p.Value-reference[p.Name]) < 1e-5 && math.IsNaN(p.Low) && math.IsNaN(p.High)
				if alpha := tc.reference.Alpha.Float(); p.Name == "alpha" {
					ok = p.Low <= alpha && alpha < p.High && p.High < 1.3*alpha && p.Low > 0.8*alpha
				}
				if !ok || p.Unidentifiable != "" {
					t.Errorf("%+v, expected that of %+v", p, tc.reference.Type(0))
				}
			}
		})
	}
}

func TestSlopeIntervalIsOneStep(t *testing.T) {
	t.Parallel()
	reference := newElephantModel(34, 0.75, 0.2, 0)
	curve := solveCurve(t, reference, true)
	r := calibrate(t, curve, newElephantModel(90, 0.75, 0.2, 0), "alpha", fit.Settings{Threads: 1})
	alpha := r.Parameter("alpha")
	if alpha.Low != 1.0/3 || alpha.High != 3.0/8 || alpha.Value != 0.34 {
		t.Errorf("%+v, expected 0.34 in [1/3, 3/8)", alpha)
	}
	if parallel := calibrate(t, curve, newElephantModel(90, 0.75, 0.2, 0), "alpha", fit.Settings{}); fmt.Sprint(parallel) != fmt.Sprint(r) {
		t.Error("the result depends on the threads")
	}
	extinct := calibrate(t, solveCurve(t, newElephantModel(100, 0.7, 0.2, 0), true), reference, "alpha", fit.Settings{}).Parameter("alpha")
	if extinct.Low != 1 || !math.IsInf(extinct.High, 1) {
		t.Errorf("%+v, but every slope from 1 on gives an extinct curve", extinct)
	}
}

func TestUnidentifiableParameters(t *testing.T) {
	t.Parallel()
	noMemory := newElephantModel(0, 0.7, 0.2, 0.4)
	r := calibrate(t, solveCurve(t, noMemory, true), newElephantModel(0, 0.3, 0.9, 0.4), "p,gamma", fit.Settings{})
	if p := r.Parameter("p"); p.Unidentifiable == "" || p.Low != 0 || p.High != 1 {
		t.Errorf("%+v, but without a threshold p has no effect", p)
	}
	if gamma := r.Parameter("gamma"); gamma.Unidentifiable != "" || !(math.Abs(gamma.Value-0.2) < 1e-6) {
		t.Errorf("%+v, expected 0.2", gamma)
	}

	etaFamily, _ := fit.ElephantFamily(noMemory, "eta")
	sum := fit.Family{
		Free: []fit.Free{{Name: "a", Max: math.Inf(1)}, {Name: "b", Start: kolmogorov.Ratio(1, 1), Max: math.Inf(1)}},
		Solve: func(ctx context.Context, values []kolmogorov.Rational, options meanfield.Options) ([]float64, []float64, error) {
			eta := new(big.Rat).Add(values[0].Rat(), values[1].Rat())
			return etaFamily.Solve(ctx, []kolmogorov.Rational{kolmogorov.FromRat(eta)}, options)
		},
	}
	r, err := fit.Calibrate(t.Context(), solveCurve(t, noMemory, true), sum, fit.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	if a, b := r.Parameters[0], r.Parameters[1]; a.Unidentifiable == "" || b.Unidentifiable == "" || !(math.Abs(a.Value+b.Value-0.4) < 1e-6) {
		t.Errorf("%+v, but the curve tells only that their sum is 0.4", r.Parameters)
	}
}

// Of 200 intervals that each cover with probability 0.95, fewer than 180 or more than 198 do so with probability 0.002.
func TestIntervalCoverageOnParticleRuns(t *testing.T) {
	t.Parallel()
	reference, covered := newElephantModel(50, 0.75, 0.2, 0.4), 0
	for seed := range uint64(200) {
		simulated, err := particle.Simulate(t.Context(), reference, particle.Settings{
			Settings: ensemble.Settings{Size: 500, Runs: 8, Seed: seed, Until: 10, KeepCurves: true, Threads: 1},
		})
		if err != nil {
			t.Fatal(err)
		}
		curve := fit.Curve{T: simulated.Times, Windows: true}
		for _, run := range simulated.Curves {
			curve.Runs = append(curve.Runs, run.Column("rate"))
		}
		p := calibrate(t, curve, newElephantModel(50, 0.5, 0.2, 0.4), "p", fit.Settings{Seed: seed, Resamples: 399, Threads: 1}).Parameter("p")
		if p.Low <= reference.P && reference.P <= p.High {
			covered++
		}
	}
	if covered < 180 || covered > 198 {
		t.Errorf("%d of 200 intervals cover the true p, expected about 190", covered)
	}
}

func TestCalibrationToWindowsWithGapsAndOverlaps(t *testing.T) {
	t.Parallel()
	rates := solveCurve(t, newElephantModel(50, 0.82, 0.2, 0.4), true).Y
	var curve fit.Curve
	for _, start := range []int{1, 2, 3, 9, 10, 20} {
		curve.WindowStart, curve.T = append(curve.WindowStart, float64(start+5)), append(curve.T, float64(start+7))
		curve.Y = append(curve.Y, (rates[start+1]+rates[start+2])/2)
	}
	family, _ := fit.ElephantFamily(newElephantModel(50, 0.3, 0.2, 0.4), "p")
	r, err := fit.Calibrate(t.Context(), curve, fit.Family{
		Free: family.Free,
		Solve: func(ctx context.Context, values []kolmogorov.Rational, options meanfield.Options) ([]float64, []float64, error) {
			elapsed := slices.Clone(options.Times)
			floats.AddConst(-options.Start, elapsed)
			return family.Solve(ctx, values, meanfield.Options{Times: elapsed})
		},
	}, fit.Settings{Start: 5})
	if err != nil {
		t.Fatal(err)
	}
	if p := r.Parameter("p"); !(math.Abs(p.Value-0.82) < 1e-6) {
		t.Errorf("%+v, expected 0.82", p)
	}
}

func TestFreeScales(t *testing.T) {
	t.Parallel()
	for _, expected := range [][2]float64{{20, 50}, {1e-3, 7}} {
		curve := solveCurve(t, newElephantModel(50, 0.82, 0.2, 0.4), true)
		floats.Scale(expected[0], curve.T)
		floats.Scale(expected[1], curve.Y)
		family, _ := fit.ElephantFamily(newElephantModel(50, 0.6, 0.2, 0.4), "p")
		family.FreeTimeScale, family.FreeRateScale = true, true
		r, err := fit.Calibrate(t.Context(), curve, family, fit.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		for i, value := range []float64{0.82, expected[0], expected[1]} {
			if p := r.Parameters[i]; !(math.Abs(p.Value/value-1) < 1e-5) || p.Unidentifiable != "" {
				t.Errorf("%+v, expected %g", p, value)
			}
		}
	}
}

func TestDataOutOfReach(t *testing.T) {
	t.Parallel()
	model := newElephantModel(50, 0.82, 0.2, 0.4)
	family, _ := fit.ElephantFamily(model, "p")
	for _, factor := range []float64{1e-3, 0.2, 3, 50} {
		curve := solveCurve(t, model, true)
		floats.Scale(factor, curve.Y)
		r, err := fit.Calibrate(t.Context(), curve, family, fit.Settings{})
		if misfit, ok := errors.AsType[*fit.MisfitError](err); !ok || r != nil || (misfit.DataMax > misfit.ModelMax) != (factor > 1) {
			t.Errorf("data times %g: actual %+v, %v; expected a MisfitError", factor, r, err)
		}
	}
}

// Sparse counts are far from the true curve, but by noise alone.
func TestNoiseIsNoMisfit(t *testing.T) {
	t.Parallel()
	model := newElephantModel(50, 0.82, 0.2, 0.4)
	exact := solveCurve(t, model, true)
	for seed := range uint64(20) {
		curve, source, neuronCount := exact, rand.NewPCG(seed, 0), float64(1+seed%2*4)
		curve.Y = nil
		for _, rate := range exact.Y {
			curve.Y = append(curve.Y, distuv.Poisson{Lambda: neuronCount * rate, Src: source}.Rand()/neuronCount)
		}
		calibrate(t, curve, model, "p", fit.Settings{})
	}
}

func TestInvalidFamilies(t *testing.T) {
	t.Parallel()
	model := newElephantModel(50, 0.7, 0.2, 0)
	curve := solveCurve(t, model, true)
	for _, names := range [][]string{{}, {"q"}, {"p", "p"}} {
		family, err := fit.ElephantFamily(model, names...)
		if err == nil {
			_, err = fit.Calibrate(t.Context(), curve, family, fit.Settings{})
		}
		if inputError, ok := errors.AsType[*kolmogorov.InputError](err); !ok || inputError.Field != "free" {
			t.Errorf("%q: actual %v", names, err)
		}
	}

	// Cancelling in mid-search must not pass for a point at which the model fails.
	family, _ := fit.ElephantFamily(newElephantModel(90, 0.1, 0.2, 0), "p", "alpha")
	for _, after := range []int{1, 3, 20} {
		ctx, cancel := context.WithCancel(t.Context())
		cancelling := family
		cancelling.Solve = func(ctx context.Context, values []kolmogorov.Rational, options meanfield.Options) ([]float64, []float64, error) {
			if after--; after < 0 {
				cancel()
			}
			return family.Solve(ctx, values, options)
		}
		if _, err := fit.Calibrate(ctx, curve, cancelling, fit.Settings{Threads: 1}); !errors.Is(err, context.Canceled) {
			t.Errorf("actual %v after cancelling", err)
		}
		cancel()
	}
}

func BenchmarkCalibrate(b *testing.B) {
	curve := solveCurve(b, newElephantModel(50, 0.75, 0.2, 0.4), true)
	for b.Loop() {
		calibrate(b, curve, newElephantModel(90, 0.2, 0.2, 0.4), "p,alpha", fit.Settings{})
	}
}
