package vlasov_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

func Example() {
	network, err := coupling.FromMatrix([][]float64{{0.5}})
	if err != nil {
		panic(err)
	}
	model := vlasov.Model{
		Drift:     func(x float64) float64 { return 1 - x },
		Intensity: func(x float64) float64 { return 10 / (1 + math.Exp(-5*(x-1))) },
		Sigma:     0.5,
		Network:   network,
		Initial:   []vlasov.Gaussian{{Mean: 0.2, SD: 0.2}},
	}
	solution, err := vlasov.Solve(context.Background(), model, vlasov.Settings{Until: 4, Every: 0.1, DensitiesAt: []float64{4}})
	if err != nil {
		panic(err)
	}
	density := solution.Snapshots[0].Densities[0]
	fmt.Printf("beta %.4f, mean %.4f, from the density %.4f\n", solution.Final().Beta, solution.Final().MeanX, density.Expect(model.Intensity))
	// Output: beta 1.4263, mean 0.4745, from the density 1.4263
}

func TestResultIsIndependentOfThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for _, model := range []vlasov.Model{references["excitatory-inhibitory"], newRingModel(34)} {
		settings := vlasov.Settings{Until: 1, Every: 0.1, Tol: 1e-5, PerType: true, DensitiesAt: []float64{0, 0.5}, Threads: 1}
		serial := mustSolve(t, model, settings)
		if settings.Threads = 8; !reflect.DeepEqual(serial, mustSolve(t, model, settings)) {
			t.Errorf("%d types: the solutions on 1 and 8 threads differ", model.TypeCount())
		}
	}
}

func TestRowsForceNoSteps(t *testing.T) {
	t.Parallel()
	model := references["homogeneous"]
	few := mustSolve(t, model, vlasov.Settings{Until: 4, Every: 1})
	many := mustSolve(t, model, vlasov.Settings{Until: 4, Every: 0.001, Continuous: true})
	if many.Stats.Accepted > 2*few.Stats.Accepted { // the rate of short rows may need one more pass
		t.Errorf("the work is %+v with 5 rows and %+v with 4001", few.Stats, many.Stats)
	}
	for i, row := range few.Rows {
		assertNear(t, "beta among many rows", many.Rows[1000*i].Beta, row.Beta, vlasov.DefaultTol)
	}
	for _, row := range many.Rows {
		assertNear(t, "continuous beta", many.Beta.At(0, row.T), row.Beta, vlasov.DefaultTol)
	}
	for i, row := range many.Rows[1:] {
		assertNear(t, "rate", row.Rate, (row.Beta+many.Rows[i].Beta)/2, 1e-5)
	}
}

// With rows this sparse, the curve between them needs more passes than they do.
func TestContinuousChangesNoRow(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{Drift: newLeak(1), Intensity: func(x float64) float64 { return 5 * max(x, 0) }, Sigma: 0.5, Network: newSingleType(0.1)}
	plain := mustSolve(t, model, vlasov.Settings{Until: 10, Every: 5, Tol: 1e-5})
	continuous := mustSolve(t, model, vlasov.Settings{Until: 10, Every: 5, Tol: 1e-5, Continuous: true})
	if !slices.Equal(continuous.Rows, plain.Rows) || continuous.Stats.Passes <= plain.Stats.Passes {
		t.Errorf("rows %v after %d passes, expected %v after more than %d", continuous.Rows, continuous.Stats.Passes, plain.Rows, plain.Stats.Passes)
	}
}

func TestStartShiftsTheClock(t *testing.T) {
	t.Parallel()
	const start = 1 << 30
	model := references["excitatory-inhibitory"]
	expected := mustSolve(t, model, vlasov.Settings{Until: 2, Every: 0.25, DensitiesAt: []float64{0, 1}, Continuous: true})
	actual := mustSolve(t, model, vlasov.Settings{Start: start, Until: start + 2, Every: 0.25, DensitiesAt: []float64{start, start + 1}, Continuous: true})
	for i := range expected.Rows {
		expected.Rows[i].T += start
	}
	for i := range expected.Snapshots {
		expected.Snapshots[i].T += start
	}
	if !slices.Equal(actual.Rows, expected.Rows) || !reflect.DeepEqual(actual.Snapshots, expected.Snapshots) {
		t.Errorf("rows = %v, expected %v, or the densities differ", actual.Rows, expected.Rows)
	}
	assertNear(t, "continuous beta", actual.Beta.At(1, start+0.375), expected.Beta.At(1, 0.375), 0)
	if knots := actual.Beta.Knots(); knots[0] != start || knots[len(knots)-1] != start+2 {
		t.Errorf("knots = %v, expected them to span [start, until]", knots)
	}
}

func TestTrajectoryMaxIsATightBound(t *testing.T) {
	t.Parallel()
	beta := mustSolve(t, references["weak-noise"], vlasov.Settings{Start: 1, Until: 5, Continuous: true}).Beta
	for _, width := range []float64{0, 0.003, 0.1, 1.5} {
		for from := 1.0; from+width <= 5; from += 0.0625 {
			var sampled float64
			for i := range 201 {
				sampled = max(sampled, beta.At(0, from+width*float64(i)/200))
			}
			if bound := beta.Max(0, from, from+width); !(bound >= sampled && bound <= 1.2*sampled) {
				t.Errorf("Max over [%g, %g] = %g, expected at least, and near, %g", from, from+width, bound, sampled)
			}
		}
	}
}

func TestEquivalentTypesAreMerged(t *testing.T) {
	t.Parallel()
	model := references["homogeneous"]
	model.Network, model.Initial = must(coupling.Ring(6)), slices.Repeat([]vlasov.Gaussian{{Mean: 0.2, SD: 0.2}, {SD: 0.3}}, 3)
	settings := vlasov.Settings{Until: 0.5, Every: 0.1, PerType: true}
	merged := mustSolve(t, model, settings)
	settings.KeepTypesApart = true
	apart := mustSolve(t, model, settings)
	if difference := measureRowError(merged.Rows, apart.Rows); !(difference <= 1e-6) || 2*merged.Stats.Unknowns > apart.Stats.Unknowns {
		t.Errorf("merging changes the rows by %g and the unknowns from %d to %d", difference, apart.Stats.Unknowns, merged.Stats.Unknowns)
	}
}

func TestObserversAndProgress(t *testing.T) {
	t.Parallel()
	var (
		times, progress []float64
		full            = errors.New("full")
	)
	_, err := vlasov.Solve(t.Context(), references["weak-noise"], vlasov.Settings{
		Until: 0.3, Every: 0.1, DensitiesAt: []float64{0.2},
		OnRow:       func(row vlasov.Row) error { times = append(times, row.T); return nil },
		OnDensities: func(vlasov.Snapshot) error { return full },
		Progress:    func(done float64) { progress = append(progress, done) },
	})
	if !errors.Is(err, full) || !slices.Equal(times, []float64{0, 0.1, 0.2, 0.3}) || !slices.IsSorted(progress) || slices.Max(progress) != 1 {
		t.Errorf("error %v, rows at %v and progress %v", err, times, progress)
	}
}

func TestZeroDuration(t *testing.T) {
	t.Parallel()
	solution := mustSolve(t, references["homogeneous"], vlasov.Settings{Times: []float64{0}, DensitiesAt: []float64{0}})
	assertNear(t, "beta", solution.Final().Beta, 0.281039843018, 1e-6)
	assertNear(t, "density", solution.Snapshots[0].Densities[0].At(0.2), 1/(0.2*math.Sqrt(2*math.Pi)), 1e-6)
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	type request = struct {
		vlasov.Model
		vlasov.Settings
	}
	for _, tc := range []struct {
		text   string
		mutate func(*request)
	}{
		{"sigma = 0", func(b *request) { b.Sigma = 0 }},
		{"sigma = NaN", func(b *request) { b.Sigma = math.NaN() }},
		{"drift: expected a function", func(b *request) { b.Drift = nil }},
		{"network = { neighbours = 0 }", func(b *request) { b.Network = nil }},
		{"initial.sd = -1", func(b *request) { b.Initial = newInitialLaw(0, -1) }},
		{"initial: expected one law", func(b *request) { b.Initial = make([]vlasov.Gaussian, 2) }},
		{"reset = NaN", func(b *request) { b.Reset = math.NaN() }},
		{"sets of parameters, 2", func(b *request) { b.PerType = []vlasov.Parameters{b.Parameters, b.Parameters} }},
		{"a density of integral 0", func(b *request) { b.InitialDensities = make([]vlasov.Density, 1) }},
		{"a finite rate", func(b *request) { b.Stimuli = []stimulus.Stimulus{{Shape: stimulus.Sine{Rate: math.NaN(), Period: 1}}} }},
		{"at most 1e6 cycles", func(b *request) { b.Stimuli = []stimulus.Stimulus{{Shape: stimulus.Sine{Rate: -1, Period: 1e-7}}} }},
		{"tol = 1e-10", func(b *request) { b.Tol = 1e-10 }},
		{"density-at", func(b *request) { b.DensitiesAt = []float64{5} }},
		{"intensity: expected a finite value of at least 0", func(b *request) { b.Intensity = newLeak(2) }},
		{"NaN at x = -", func(b *request) { b.Intensity = math.Sqrt }},
		{"drift: expected a finite value", func(b *request) { b.Drift = func(x float64) float64 { return 1 / (x - 1) } }},
		{"no finite limit at x = 1", func(b *request) { b.Intensity = func(x float64) float64 { return math.Abs(math.Log(math.Abs(x - 1))) } }},
		{"(fastest rate x duration)", func(b *request) { b.Intensity = newConstant(1e12) }},
	} {
		b := request{references["homogeneous"], vlasov.Settings{Until: 4}}
		tc.mutate(&b)
		_, err := vlasov.Solve(t.Context(), b.Model, b.Settings)
		if _, ok := errors.AsType[*fault.Input](err); !ok || !strings.Contains(err.Error(), tc.text) {
			t.Errorf("error %v, expected an input error with %q", err, tc.text)
		}
	}
}

func TestBlowUpGivesTheTime(t *testing.T) {
	t.Parallel()
	// Without noise, x′ = x² from 1 is infinite at t = 1. The tail of the law gets there sooner.
	model := vlasov.Model{Drift: func(x float64) float64 { return x * x }, Intensity: newConstant(1), Sigma: 0.1, Initial: newInitialLaw(1, 0.02), Network: newSingleType(0)}
	_, err := vlasov.Solve(t.Context(), model, vlasov.Settings{Until: 10})
	if blowUp, ok := errors.AsType[*vlasov.BlowUpError](err); !ok || blowUp.T < 0.4 || blowUp.T > 1 {
		t.Errorf("error %v, expected a blow-up shortly before t = 1", err)
	}
}

// The mean stays 0 while the spread grows as exp(t), so rounding soon outweighs the tolerance of the mean.
func TestRoundingEndsTheSolve(t *testing.T) {
	t.Parallel()
	model := vlasov.Model{Drift: func(x float64) float64 { return x }, Intensity: newConstant(0), Sigma: 0.5, Network: newSingleType(0)}
	_, err := vlasov.Solve(t.Context(), model, vlasov.Settings{Until: 60, Tol: 1e-4})
	if _, ok := errors.AsType[*vlasov.RoundingError](err); !ok || !strings.HasPrefix(err.Error(), "the rounding error exceeds tol = 0.0001 at t = ") {
		t.Errorf("error %v, expected an error that names rounding first", err)
	}
}

func TestMemoryLimit(t *testing.T) {
	t.Parallel()
	_, err := vlasov.Solve(t.Context(), references["ring"], vlasov.Settings{Until: 4, MaxMemory: 1 << 16})
	if _, ok := errors.AsType[*fault.Memory](err); !ok {
		t.Errorf("error %v, expected a memory error", err)
	}
}

func TestCancellation(t *testing.T) {
	t.Parallel()
	for _, model := range []vlasov.Model{references["steep"], newSparseModel(300, 3)} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := vlasov.Solve(ctx, model, vlasov.Settings{Until: 4, Progress: func(float64) { cancel() }})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("%d types: error %v, expected the context's error", model.TypeCount(), err)
		}
	}
}
