package finitesize_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/finitesize"
	"github.com/elephant-rmf/rmf/statespace"
)

func ExampleSolve() {
	ring, _ := coupling.Ring(100)
	model := kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 2), Gamma: 0.2, P: 0.7, Network: ring}
	solution, err := finitesize.Solve(context.Background(), model, finitesize.Settings{Times: []float64{40}})
	if err != nil {
		panic(err)
	}
	firings := solution.Rows[1].Firings
	mean, deviation := firings.Predict(10)
	fmt.Printf("mean field %.2f, 10 replicas %.2f ± %.2f\n", firings.Limit, mean, deviation)
	// Output: mean field 2.16, 10 replicas 2.24 ± 0.12
}

// buildTorus returns a periodic lattice with unequal weights along its axes.
func buildTorus(width, height int) *coupling.Graph {
	var edges []coupling.Edge
	for i := range width * height {
		for other, weight := range map[int]float64{i - i%width + (i+1)%width: 0.4, (i + width) % (width * height): 0.75} {
			edges = append(edges, coupling.Edge{Source: i, Target: other, Weight: weight}, coupling.Edge{Source: other, Target: i, Weight: weight})
		}
	}
	return must(coupling.FromEdges(width*height, edges))
}

func TestModesMatchGraph(t *testing.T) {
	directed := must(coupling.FromMatrix([][]float64{{0, 2, 0}, {0, 0, 2}, {2, 0, 0}}))
	for name, network := range map[string]*coupling.Graph{"torus": buildTorus(4, 3), "pair": must(coupling.FromMatrix([][]float64{{0.5, 1.5}, {1.5, 0.5}})), "directed": directed} {
		uniform := kolmogorov.Model{Gamma: 0.2, Eta: 0.3, Network: network}
		distinct := uniform
		for i := range network.TypeCount() { // p has no effect at α = 0
			distinct.PerType = append(distinct.PerType, kolmogorov.Parameters{Gamma: 0.2, Eta: 0.3, P: 1 / float64(i+1)})
		}
		for _, perType := range []bool{false, true} {
			settings := finitesize.Settings{Until: 3, PerType: perType, Tol: 1e-5}
			actual, expected := must(finitesize.Solve(t.Context(), uniform, settings)), must(finitesize.Solve(t.Context(), distinct, settings))
			expectClose(t, name+" error", measureError(actual.Rows, expected.Rows), 0, 3e-5)
		}
	}
}

func TestDenseRowsAreInterpolated(t *testing.T) {
	model := kolmogorov.Model{Alpha: half, Gamma: 0.2, P: 0.7, Stimuli: []kolmogorov.Stimulus{{Shape: kolmogorov.Pulse{Rate: 1, From: 1.0005, To: 2}}}}
	dense := must(finitesize.Solve(t.Context(), model, finitesize.Settings{Until: 4, Every: 0.001}))
	expected := must(finitesize.Solve(t.Context(), model, finitesize.Settings{Until: 4, Every: 0.125, Tol: 1e-5})).Rows
	var actual []finitesize.Row
	for n := range expected {
		actual = append(actual, dense.Rows[125*n])
	}
	expectClose(t, "error", measureError(actual, expected), 0, 3e-3)
	if dense.Stats.Accepted > 200 {
		t.Errorf("%d steps for 4000 rows, expected at most 200", dense.Stats.Accepted)
	}
}

func TestResultIsIndependentOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	model := kolmogorov.Model{Alpha: half, P: 0.7, Network: must(coupling.FromMatrix([][]float64{{0, 2}, {1, 0.5}}))}
	serial := must(finitesize.Solve(t.Context(), model, finitesize.Settings{Until: 1, Threads: 1}))
	if parallel := must(finitesize.Solve(t.Context(), model, finitesize.Settings{Until: 1, Threads: 3})); !reflect.DeepEqual(serial, parallel) {
		t.Error("the results of 1 and 3 threads differ")
	}
}

func TestExtinctNetworkHasZeroCoefficients(t *testing.T) {
	for _, model := range []kolmogorov.Model{{Alpha: half, Initial: resting}, {Alpha: half, Phi: []float64{0}, Eta: 1}, {Phi: []float64{0}}} {
		row := must(finitesize.Solve(t.Context(), model, finitesize.Settings{Times: []float64{5}})).Rows[1]
		if listCoefficients(row) != [4]float64{} {
			t.Errorf("%+v, expected coefficients of 0", row)
		}
	}
}

func TestPredictRejectsInvalidExpansions(t *testing.T) {
	perturbed := must(statespace.Mixture(statespace.Atom{K: 2, P: 1}, statespace.Atom{V: 1, K: 2, P: 1e-3}))
	for _, tc := range []struct {
		name                   string
		model                  kolmogorov.Model
		invalidSize, validSize int
		cause                  finitesize.Cause
	}{
		{"exponential growth", kolmogorov.Model{Gamma: 0.2, Initial: []statespace.Law{perturbed}}, 1000, 100_000, finitesize.Extinction},
		{"criticality", kolmogorov.Model{Gamma: 1, Eta: 0.002, Initial: resting}, 100, 10_000, finitesize.LargeCorrection},
		{"extinction", kolmogorov.Model{Gamma: 0.1}, 20, 200, finitesize.Extinction},
	} {
		beta := must(finitesize.Solve(t.Context(), tc.model, finitesize.Settings{Times: []float64{50}})).Rows[1].Beta
		invalid, _ := beta.Predict(tc.invalidSize)
		if valid, _ := beta.Predict(tc.validSize); !math.IsNaN(invalid) || math.IsNaN(valid) || beta.Cause != tc.cause {
			t.Errorf("%s: %+v, expected a MinSize between %d and %d because %v", tc.name, beta.Validity, tc.invalidSize, tc.validSize, tc.cause)
		}
	}
}

func TestSolveRejectsUnsupportedInput(t *testing.T) {
	large := kolmogorov.Model{Network: buildTorus(15, 15)}
	if err := (finitesize.Settings{Until: 1}).Check(large); err != nil {
		t.Errorf("a uniform lattice is rejected: %v", err)
	}
	large.Stimuli = []kolmogorov.Stimulus{{Shape: kolmogorov.Pulse{Rate: 1, To: 1}, Types: []int{0}}}
	for field, tc := range map[string]struct {
		model kolmogorov.Model
		tol   float64
	}{"network": {model: large}, "forgetting": {model: kolmogorov.Model{Forgetting: 1}}, "until": {model: kolmogorov.Model{Eta: 1e8}}, "correction-tol": {tol: 1e-9}} {
		_, err := finitesize.Solve(t.Context(), tc.model, finitesize.Settings{Until: 1, Tol: tc.tol})
		if input, ok := errors.AsType[*kolmogorov.InputError](err); !ok || input.Field != field {
			t.Errorf("error %v, expected an InputError for %s", err, field)
		}
	}
	_, err := finitesize.Solve(t.Context(), kolmogorov.Model{Alpha: half, Eta: 1}, finitesize.Settings{Until: 100, MaxMemory: 1 << 20})
	if _, ok := errors.AsType[*kolmogorov.MemoryError](err); !ok {
		t.Errorf("error %v, expected a MemoryError", err)
	}
}

func TestShortSegmentsKeepTheStepSize(t *testing.T) {
	var table kolmogorov.Table
	for i := range 20 {
		start := float64(i+1) / 100
		table.Times, table.Rates = append(table.Times, start, math.Nextafter(start, 1)), append(table.Rates, 0.4, 0.4)
	}
	model := kolmogorov.Model{Alpha: half, Gamma: 0.2, P: 0.7, Stimuli: []kolmogorov.Stimulus{{Shape: table}}}
	if stats := must(finitesize.Solve(t.Context(), model, finitesize.Settings{Until: 0.21})).Stats; stats.Accepted > 120 {
		t.Errorf("%d steps for 41 segments, expected at most 120", stats.Accepted)
	}
}
