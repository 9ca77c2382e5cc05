package validate_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/statespace"
	. "github.com/elephant-rmf/rmf/validate" //nolint:revive // the tables below are lists of its names
)

func TestCorrectSolutionsPass(t *testing.T) {
	t.Parallel()
	ring, subnormalized := undriven, driven
	ring.Network = must(coupling.Ring(5))
	subnormalized.Initial = []statespace.Law{must(statespace.NewLaw([]statespace.Atom{{State: statespace.State{V: 2, S: -3, K: 5000}, P: 0.99}}))}
	for name, tc := range map[string]struct {
		model          kolmogorov.Model
		until, tol     float64
		expectedChecks []string
	}{
		"driven":        {driven, 8, 0, []string{Homogeneity, IdentityConserved}},
		"loose":         {driven, 8, 1e-2, nil},
		"undriven ring": {ring, 50, 0, []string{Homogeneity, ExtinctLaws, TailError}},
		"per type":      {perType, 5, 0, []string{FixedPoint}},
		"missing mass":  {subnormalized, 3, 0, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := newQuickSettings(tc.until)
			settings.Tol = tc.tol
			report := must(Elephant(t.Context(), tc.model, kolmogorov.Solve, settings))
			expectAllPass(t, report)
			expectVerdict(t, report, Pass, tc.expectedChecks...)
		})
	}
}

// injectModelFault returns a solver that solves a mutated model.
func injectModelFault(mutate func(*kolmogorov.Model)) ElephantSolver {
	return func(ctx context.Context, model kolmogorov.Model, settings kolmogorov.Settings) (*kolmogorov.Solution, error) {
		mutate(&model)
		return kolmogorov.Solve(ctx, model, settings)
	}
}

// injectRowFault returns a solver that reports mutated rows.
func injectRowFault(mutate func(*kolmogorov.Row, kolmogorov.Settings)) ElephantSolver {
	return func(ctx context.Context, model kolmogorov.Model, settings kolmogorov.Settings) (*kolmogorov.Solution, error) {
		wrapped := settings
		wrapped.OnRow = func(row kolmogorov.Row) error {
			mutate(&row, settings)
			return settings.OnRow(row)
		}
		return kolmogorov.Solve(ctx, model, wrapped)
	}
}

func TestDetectsInjectedFaults(t *testing.T) {
	t.Parallel()
	type (
		model    = kolmogorov.Model
		row      = kolmogorov.Row
		settings = kolmogorov.Settings
	)
	for name, tc := range map[string]struct {
		model      model
		solver     ElephantSolver
		fail, pass []string
	}{
		"gamma off by 2%": {driven, injectModelFault(func(m *model) { m.Gamma *= 1.02 }),
			[]string{IdentityV, RateError, DirectError}, []string{IdentityK, IdentityS, IdentityConserved, Mass}},
		// q± = (1 ± (2p − 1) s/k)/2, so 1 − p exchanges them.
		"q+ and q- swapped": {driven, injectModelFault(func(m *model) { m.P = 1 - m.P }),
			[]string{IdentityS, IdentityConserved, ParticleMeans, ParticleMixed, ParticleDensity, ParticleMarginals, Interacting}, []string{IdentityV, IdentityK}},
		// For 0 < s < 1/ε, v > (α − ε) s is v >= α s. Where s <= 0, v = 0 still does not fire, which is the harder case to see.
		">= for >": {driven, injectModelFault(func(m *model) { m.Alpha = kolmogorov.Ratio(499_999, 1_000_000) }),
			[]string{IdentityK, CurveOfLaws, ParticleRates, ParticleDensity}, []string{IdentityConserved, Mass}},
		"transposed graph": {perType, injectModelFault(func(m *model) { m.Network = m.Network.Transpose() }),
			[]string{IdentityV, FixedPoint, ParticleRates, Interacting}, []string{IdentityK, IdentityS}},
		"pulse stepped over": {perType, injectModelFault(func(m *model) { m.Stimuli = m.Stimuli[1:] }),
			[]string{IdentityV, ParticleMeans}, []string{IdentityK, FixedPoint}},
		"tiny spurious input": {undriven, injectModelFault(func(m *model) { m.Eta = 1e-9 }),
			[]string{ExtinctLaws}, []string{ParticleRates}},
		"tolerance missed": {driven, injectRowFault(func(r *row, s settings) { r.Beta += 3 * s.Tol }),
			[]string{RateError}, []string{MeanError}},
		"mean drifts from the law": {driven, injectRowFault(func(r *row, _ settings) { r.MeanS += 1e-4 }),
			[]string{CurveOfLaws, MeanError}, []string{RateError, IdentityS}},
		"mass lost": {driven, injectRowFault(func(r *row, _ settings) { r.Lost += 1e-7 }),
			[]string{Mass}, []string{Positivity}},
		"negative rate": {driven, injectRowFault(func(r *row, _ settings) { r.Rate -= 1e-15 }),
			[]string{Positivity}, []string{Mass}},
		"not a number": {driven, injectRowFault(func(r *row, _ settings) { r.Threshold = math.NaN() }),
			[]string{MeanError}, []string{RateError}},
		"types drift apart": {driven, injectRowFault(func(r *row, _ settings) { r.Beta += 1e-6 * float64(r.Type) }),
			[]string{Homogeneity}, []string{FixedPoint}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := must(Elephant(t.Context(), tc.model, tc.solver, newQuickSettings(6)))
			expectVerdict(t, report, Fail, tc.fail...)
			expectVerdict(t, report, Pass, tc.pass...)
		})
	}
}

func TestDetectsRelativeErrorInTail(t *testing.T) {
	t.Parallel()
	floor := injectRowFault(func(r *kolmogorov.Row, s kolmogorov.Settings) { r.Beta += s.Tol / 100 })
	report := must(Elephant(t.Context(), undriven, floor, newQuickSettings(60)))
	expectVerdict(t, report, Fail, TailError)
	expectAllPass(t, report, TailError)
}

// At a level of 1e-3, two false alarms among these 45 verdicts have a probability of 1e-3.
func TestFalseAlarmsAreRare(t *testing.T) {
	t.Parallel()
	falseAlarmCount := 0
	for seed := range 45 {
		settings := Settings{Until: 3, Effort: 0.02, Seed: uint64(seed), Threads: 1}
		if must(Elephant(t.Context(), []kolmogorov.Model{driven, undriven, perType}[seed%3], kolmogorov.Solve, settings)).Failed() {
			falseAlarmCount++
		}
	}
	if falseAlarmCount > 1 {
		t.Errorf("%d false alarms", falseAlarmCount)
	}
}

// newPerturbedLaw returns an initial law in which only the given fraction of the neurons can fire.
func newPerturbedLaw(fraction float64) []statespace.Law {
	return []statespace.Law{must(statespace.Mixture(statespace.Atom{S: 1, K: 1, P: 1}, statespace.Atom{V: 1, S: 1, K: 1, P: fraction}))}
}

func TestUnresolvedChecksAreInconclusive(t *testing.T) {
	t.Parallel()
	perturbed := kolmogorov.Model{Gamma: 0.2, P: 0.7, Initial: newPerturbedLaw(1e-12)}
	amplified := must(Elephant(t.Context(), perturbed, kolmogorov.Solve, newQuickSettings(40)))
	expectVerdict(t, amplified, Inconclusive, Interacting)
	expectAllPass(t, amplified, Interacting)

	beforeGrowth := must(Elephant(t.Context(), perturbed, kolmogorov.Solve, newQuickSettings(5)))
	expectVerdict(t, beforeGrowth, Inconclusive, Interacting, ParticleRates, ParticleMixed, ParticleDensity)

	tightest := newQuickSettings(2)
	tightest.Tol = 1e-11
	expectVerdict(t, must(Elephant(t.Context(), undriven, kolmogorov.Solve, tightest)), Inconclusive, RateError, MeanError)
	inaccurate := injectRowFault(func(r *kolmogorov.Row, s kolmogorov.Settings) { r.Beta += 100 * s.Tol })
	expectVerdict(t, must(Elephant(t.Context(), undriven, inaccurate, tightest)), Fail, RateError)
}

func TestLawsBeyondBudgetCoverWindows(t *testing.T) {
	t.Parallel()
	pulseTrain := undriven
	pulseTrain.Stimuli = []kolmogorov.Stimulus{{Shape: kolmogorov.Pulse{Rate: 5, To: 0.01, Period: 0.1}}}
	report := must(Elephant(t.Context(), pulseTrain, kolmogorov.Solve, newQuickSettings(6)))
	expectAllPass(t, report)
	if c := report.Check(IdentityV); !c.Partial || c.Note == "" {
		t.Errorf("the check does not say that it covers only windows: %+v", c.Note)
	}
}

func TestReportIsIndependentOfThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	var reports []string
	for _, threadCount := range []int{1, 8} {
		settings := newQuickSettings(4)
		settings.Threads = threadCount
		solver := func(ctx context.Context, model kolmogorov.Model, request kolmogorov.Settings) (*kolmogorov.Solution, error) {
			if request.Threads != threadCount {
				t.Errorf("a solve has %d threads, expected %d", request.Threads, threadCount)
			}
			return kolmogorov.Solve(ctx, model, request)
		}
		reports = append(reports, fmt.Sprint(must(Elephant(t.Context(), perType, solver, settings))))
	}
	if reports[0] != reports[1] {
		t.Error("the reports for 1 and 8 threads differ")
	}
}

// The first model grows from 1e-12 within one time unit. The second is critical, where the bias of Q particles is far
// above 1/Q.
func TestInteractingParticlesAllowForAmplification(t *testing.T) {
	t.Parallel()
	fastGrowth := kolmogorov.Model{Alpha: oneHalf, Gamma: 0.2, P: 0.7, Network: must(coupling.Single(50)), Initial: newPerturbedLaw(1e-12)}
	critical := kolmogorov.Model{Gamma: 0.05, P: 0.7, Network: must(coupling.Single(1.05))}
	if report := must(Elephant(t.Context(), fastGrowth, kolmogorov.Solve, newQuickSettings(2))); report.Failed() {
		t.Errorf("failed: %q", report.Named(Fail))
	}
	expectAllPass(t, must(Elephant(t.Context(), critical, kolmogorov.Solve, Settings{Until: 200, Seed: 1, Threads: 1})))
}

// Types 0 and 2 are equivalent, and the pulse lies before the start, so it must have no effect.
func TestStartTimesAndClasses(t *testing.T) {
	t.Parallel()
	model := driven
	model.Network = must(coupling.FromMatrix([][]float64{{0, 1, 0}, {1.5, 0, 1.5}, {0, 1, 0}}))
	model.Stimuli = []kolmogorov.Stimulus{{Shape: kolmogorov.Pulse{Rate: 5, To: 3}}, {Shape: kolmogorov.Sine{Rate: 0.5, Period: 7}, Types: []int{1}}}
	settings := newQuickSettings(0)
	settings.Start, settings.Times = 100, []float64{100.1, 101, 105}
	report := must(Elephant(t.Context(), model, kolmogorov.Solve, settings))
	expectAllPass(t, report)
	expectVerdict(t, report, Pass, Homogeneity)
	if actual := report.Check(RateError).Series[0].X; !slices.Equal(actual, []float64{100, 100.1, 101, 105}) {
		t.Errorf("the curve was checked at %v", actual)
	}
}

// The solver returns rows from a closed form, and neither a trajectory nor laws: at α = 0 and γ = 2, β = 1/(3 eᵗ − 2).
func TestSolverWithRowsOnly(t *testing.T) {
	t.Parallel()
	model := kolmogorov.Model{Gamma: 2, P: 0.5}
	for offset, expected := range map[float64]Verdict{0: Pass, 1e-6: Fail} {
		solver := func(ctx context.Context, model kolmogorov.Model, request kolmogorov.Settings) (*kolmogorov.Solution, error) {
			rows := must(kolmogorov.Solve(ctx, model, kolmogorov.Settings{Options: request.Options})).Rows
			for n := range rows {
				rows[n].Beta = 1/(3*math.Exp(rows[n].T)-2) + offset
			}
			return &kolmogorov.Solution{Rows: rows}, nil
		}
		report := must(Elephant(t.Context(), model, solver, newQuickSettings(3)))
		expectVerdict(t, report, expected, RateError, DirectError)
		expectVerdict(t, report, Pass, Interacting, Mass)
		expectVerdict(t, report, Inconclusive, IdentityV, ParticleRates)
	}
	returnNothing := func(context.Context, kolmogorov.Model, kolmogorov.Settings) (*kolmogorov.Solution, error) {
		return nil, nil
	}
	if _, err := Elephant(t.Context(), model, returnNothing, newQuickSettings(3)); err == nil {
		t.Error("no error for a solver that returns no rows")
	}
}

// Without firing, E[V] = exp(−γ t) on both sides.
func TestMoments(t *testing.T) {
	t.Parallel()
	settings, last := newQuickSettings(20), Moment{}
	settings.OnMoment = func(m Moment) error {
		if expected := math.Exp(-0.2 * m.T); m.Quantity == "mean_v" && !(math.Abs(m.Left-expected) < 1e-7 && math.Abs(m.Right-expected) < 1e-7) || m.T < last.T {
			t.Errorf("%+v after %+v, expected %g", m, last, expected)
		}
		last = m
		return nil
	}
	extinct := kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 1), Gamma: 0.2, P: 0.7, Network: must(coupling.Ring(3))}
	expectVerdict(t, must(Elephant(t.Context(), extinct, kolmogorov.Solve, settings)), Pass, IdentityV)
	if last.T != 20 || last.Type != 2 {
		t.Errorf("the last moment is %+v", last)
	}
}

// Undriven at p = 0.7, the ring fires 3.20 times per neuron, 2, 10 and 100 replicas 2.63, 2.24 and 2.16 times.
func TestFiniteSize(t *testing.T) {
	t.Parallel()
	settings := newQuickSettings(100)
	settings.FiniteSize = true
	report := must(Elephant(t.Context(), undriven, kolmogorov.Solve, settings))
	for n, expected := range []float64{3.20, 2.63, 2.24, 2.16, 2.156} {
		if actual := report.Finite[n]; !(math.Abs(actual.Firings-expected) < 5*actual.FiringsSE+0.005) {
			t.Errorf("%s: %g ± %g firings, expected %g", actual.Name(), actual.Firings, actual.FiringsSE, expected)
		}
	}
	expectVerdict(t, report, Information, FiniteSize+"network of 100", FiniteSize+"10 replicas")
}

func TestRejectsInvalidSettings(t *testing.T) {
	t.Parallel()
	against := func(c Curve) Settings { return Settings{Until: 1, Against: []Curve{c}} }
	one := []float64{1}
	for _, tc := range []struct {
		field    string
		settings Settings
	}{
		{"until", Settings{}},
		{"tol", Settings{Until: 1, Tol: 1}},
		{"effort", Settings{Until: 1, Effort: math.NaN()}},
		{"against", against(Curve{T: one})},
		{"against", against(Curve{T: one, Beta: one, Type: 1})},
		{"against", against(Curve{T: []float64{-1}, Beta: one})},
		{"against", against(Curve{T: one, Beta: one, BetaSE: []float64{1, 1}})},
		{"against-runs", against(Curve{T: one, Beta: one, Runs: 1})},
	} {
		_, err := Elephant(t.Context(), undriven, kolmogorov.Solve, tc.settings)
		if input, ok := errors.AsType[*kolmogorov.InputError](err); !ok || input.Field != tc.field {
			t.Errorf("%+v: error %v, expected one about %s", tc.settings, err, tc.field)
		}
	}
}

func TestCancelInAnyStage(t *testing.T) {
	t.Parallel()
	for _, fraction := range []float64{0.05, 0.2, 0.3, 0.4, 0.5, 0.75} {
		ctx, cancel := context.WithCancel(t.Context())
		settings := newQuickSettings(3)
		settings.Progress = func(done float64) {
			if done > fraction {
				cancel()
			}
		}
		if _, err := Elephant(ctx, driven, kolmogorov.Solve, settings); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled at %g: error %v", fraction, err)
		}
		cancel()
	}
}
