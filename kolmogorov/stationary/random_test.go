package stationary

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

var campaignSize = flag.Int("campaign", 0, "the number of seeds in each test of random models; 0 means a few")

// forEachSeed runs a subtest, named after its seed, for each of defaultCount seeds or of those of the campaign.
func forEachSeed(t *testing.T, defaultCount int, test func(*testing.T, sampler)) {
	t.Helper()
	for seed := range max(*campaignSize, defaultCount) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, sampler{rand.New(rand.NewPCG(uint64(seed), 1)), seed}) })
	}
}

type sampler struct {
	*rand.Rand
	seed int
}

func (s sampler) sampleUniform(low, high float64) float64 { return low + (high-low)*s.Float64() }

func (s sampler) sampleLogUniform(low, high float64) float64 {
	return low * math.Pow(high/low, s.Float64())
}

func (s sampler) chooseValue[T any](choices ...T) T { return choices[s.IntN(len(choices))] }

func (s sampler) sampleWeights(typeCount int, strength float64) (rows [][]float64) {
	minWeight := s.chooseValue(0.0, -1)
	for range typeCount {
		row := make([]float64, typeCount)
		for j := range row {
			row[j] = strength * s.sampleUniform(minWeight, 1) / math.Sqrt(float64(typeCount))
		}
		rows = append(rows, row)
	}
	return rows
}

// A family is a random model with one free parameter, which is at from in the model itself.
type family struct {
	description, parameter string
	from, to               float64
	build                  func(value float64) Model
}

// sampleFamily returns in turn a model with α = 0, one with memory, and a Vlasov model.
func (s sampler) sampleFamily() family {
	if s.seed%3 == 2 {
		return s.sampleVlasov()
	}
	return s.sampleElephant(s.seed%3 == 1)
}

func scaleWeights(rows [][]float64, gain float64) *coupling.Graph {
	graph, _ := coupling.FromMatrix(rows)
	graph, _ = graph.Scale(gain)
	return graph
}

func (s sampler) sampleElephant(hasMemory bool) family {
	m := kolmogorov.Model{
		Gamma: s.chooseValue(0.0, 1, 1, 1, 1) * s.sampleLogUniform(0.05, 2), P: s.chooseValue(1, 0, s.Float64(), s.Float64(), s.Float64()),
		Eta: s.chooseValue(0.0, 1, 1) * s.sampleLogUniform(0.02, 2), Spontaneous: s.chooseValue(0.0, 0, 1) * s.sampleLogUniform(0.005, 0.5),
		Leak: s.chooseValue(kolmogorov.ResetLeak, kolmogorov.ResetLeak, kolmogorov.DecrementLeak),
	}
	typeCount, a, b := s.chooseValue(1, 1, 1, 2, 2, 3, 6), s.sampleLogUniform(0.3, 3), s.sampleUniform(1, 5)
	if hasMemory {
		m.Alpha, m.Forgetting, typeCount = kolmogorov.Ratio(s.chooseValue[int64](1, 2, 3, 4, 6), 4), a*s.sampleLogUniform(0.1, 2), s.chooseValue(1, 1, 1, 2)
	}
	phi := s.chooseValue(
		formula{"a", nil}, formula{"list", nil}, formula{"list", nil}, formula{"threshold", nil},
		s.chooseValue(
			formula{"a v/4", func(v float64) float64 { return a * v / 4 }},
			formula{"a v/(b + v)", func(v float64) float64 { return a * v / (b + v) }},
			formula{"a/(1 + exp(2(b - v)))", func(v float64) float64 { return a / (1 + math.Exp(2*(b-v))) }},
			formula{"a (v/b)^2/4", func(v float64) float64 { return a * v * v / (4 * b * b) }},
		))
	switch phi.text {
	case "a":
		m.Phi = []float64{a}
	case "list":
		m.Phi = []float64{a * s.sampleLogUniform(0.005, 1), a * s.sampleLogUniform(0.1, 1.5), a}
	case "threshold":
		m.Phi = append(make([]float64, int(b*b/3)), 3*a)
	default:
		m.PhiFunctions = []*kolmogorov.PhiFunction{{Formula: phi.evaluate}}
	}
	weights := s.sampleWeights(typeCount, s.sampleLogUniform(1, 14))
	f := s.chooseValue(
		family{parameter: "gain", from: 1, to: s.chooseValue(0, 0.3, 2, -1)}, family{parameter: "gain", from: 1, to: s.sampleUniform(0, 2)},
		family{parameter: "eta", from: m.Eta, to: s.chooseValue(0, 1.0)}, family{parameter: "gamma", from: m.Gamma, to: s.chooseValue(0, 3.0)},
		family{parameter: "p", from: m.P, to: s.chooseValue(0, 1.0)}, family{parameter: "spontaneous", from: m.Spontaneous, to: s.chooseValue(0, 0.5)},
	)
	if f.from == f.to {
		f.to = 0.6
	}
	f.description = fmt.Sprintf("alpha %v, gamma %.4g, p %.4g, eta %.4g, forgetting %.4g, spontaneous %.4g, leak %d, phi %s %.4g (a %.4g, b %.4g), weights %.4g",
		m.Alpha, m.Gamma, m.P, m.Eta, m.Forgetting, m.Spontaneous, m.Leak, phi.text, m.Phi, a, b, weights)
	f.build = func(value float64) Model {
		m, gain := m, 1.0
		*map[string]*float64{"gain": &gain, "eta": &m.Eta, "gamma": &m.Gamma, "p": &m.P, "spontaneous": &m.Spontaneous}[f.parameter] = value
		m.Network = scaleWeights(weights, gain)
		return m
	}
	return f
}

type formula struct {
	text     string
	evaluate func(float64) float64
}

func (s sampler) sampleVlasov() family {
	a, b, c, height := s.sampleUniform(-0.3, 1.5), s.sampleLogUniform(1, 10), s.sampleUniform(0.2, 1.5), s.sampleLogUniform(0.5, 60)
	leak := formula{"a - x", func(x float64) float64 { return a - x }}
	drift := s.chooseValue(leak, leak, leak,
		formula{"0.4 + a", func(float64) float64 { return 0.4 + a }},
		formula{"a/2 + x - x^3", func(x float64) float64 { return a/2 + x - x*x*x }},
		formula{"a - 2 tanh(x)", func(x float64) float64 { return a - 2*math.Tanh(x) }},
	)
	intensity := s.chooseValue(
		formula{"h/(1 + exp(3b(c - x)))", func(x float64) float64 { return height / (1 + math.Exp(3*b*(c-x))) }},
		formula{"b x^2", func(x float64) float64 { return b * x * x }},
		formula{"h max(0, x - c)", func(x float64) float64 { return height * max(0, x-c) }},
		formula{"b max(0, x)^2", func(x float64) float64 { return b * max(0, x) * max(0, x) }},
		formula{"exp(b(x - c))", func(x float64) float64 { return math.Exp(b * (x - c)) }},
		formula{"h [x > c]", func(x float64) float64 { return height * (1 + math.Copysign(1, x-c)) / 2 }},
	)
	m := vlasov.Model{
		Drift: drift.evaluate, Intensity: intensity.evaluate,
		Sigma: s.chooseValue(1, 1, 1, 1, 0.03) * s.sampleLogUniform(0.1, 1.5), Reset: s.chooseValue(0, s.sampleUniform(-1, 0.2)),
	}
	weights := s.sampleWeights(s.chooseValue(1, 1, 1, 1, 2, 2, 3), s.sampleLogUniform(0.3, 3))
	f := s.chooseValue(family{parameter: "gain", from: 1, to: s.sampleUniform(-1, 1.5)}, family{parameter: "sigma", from: m.Sigma, to: 0.5})
	f.description = fmt.Sprintf("drift %s, intensity %s (a %.4g, b %.4g, c %.4g, h %.4g), sigma %.4g, reset %.4g, weights %.4g",
		drift.text, intensity.text, a, b, c, height, m.Sigma, m.Reset, weights)
	f.build = func(value float64) Model {
		m, gain := m, 1.0
		*map[string]*float64{"gain": &gain, "sigma": &m.Sigma}[f.parameter] = value
		m.Network = scaleWeights(weights, gain)
		return m
	}
	return f
}

// requireResolved ends the test on an error. It skips a model that has a metastable law, since that error is the expected result.
func requireResolved(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, meanfield.ErrMetastableLaw) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

func checkState(t *testing.T, state *State) {
	t.Helper()
	if math.IsNaN(real(state.Eigenvalue)) {
		t.Errorf("the state %.6g has no eigenvalue", state.Beta)
	}
	for i, cv := range state.IntervalCV {
		if math.IsNaN(cv) && state.Beta[i] > 0 {
			t.Errorf("the state %.6g has no CV", state.Beta)
		}
	}
}

// Newton's method from random starts finds no state that FindStates lacks.
func TestRandomModelsHaveAllStates(t *testing.T) {
	forEachSeed(t, 12, func(t *testing.T, s sampler) {
		f := s.sampleFamily()
		t.Log(f.description)
		result, err := FindStates(t.Context(), f.build(f.from), Settings{Threads: 1})
		requireResolved(t, err)
		requireResolved(t, result.Search.Err)
		for _, state := range result.States {
			checkState(t, state)
		}
		p, _ := newProblem(t.Context(), f.build(f.from), Settings{})
		for range 4 * len(p.External) {
			beta := make([]float64, len(p.External))
			for i := range beta {
				beta[i] = min(result.Search.MaxBeta, 10) * math.Pow(s.Float64(), 3)
			}
			root, _ := p.solveFrom(beta, 1e-6, nil)
			if root != nil && !slices.ContainsFunc(result.States, func(state *State) bool {
				return floats.Distance(state.Beta, root.beta, math.Inf(1)) < 1e-4*max(1, slices.Max(root.beta))
			}) {
				t.Fatalf("the state %.6g is not among the %d found", root.beta, len(result.States))
			}
		}
	})
}

func TestRandomBranchesAreComplete(t *testing.T) {
	forEachSeed(t, 3, func(t *testing.T, s sampler) {
		f := s.sampleFamily()
		t.Logf("%s; %s from %.4g to %.4g", f.description, f.parameter, f.from, f.to)
		diagram, err := Continue(t.Context(), func(value float64) (Model, error) { return f.build(value), nil }, f.from, f.to, Settings{Threads: 1})
		requireResolved(t, err)
		requireResolved(t, cmp.Or(diagram.Searches[0].Err, diagram.Searches[1].Err))
		for _, branch := range diagram.Branches {
			if branch.Err != nil {
				t.Error(branch.Err)
			}
			for _, point := range branch.Points {
				if checkState(t, point.State); t.Failed() {
					t.Fatalf("at %g", point.Value)
				}
			}
		}
	})
}

// Every number is within its error bound of that at a hundredth of the tolerance.
func TestRandomModelsMeetTolerance(t *testing.T) {
	forEachSeed(t, 9, func(t *testing.T, s sampler) {
		f := s.sampleFamily()
		t.Log(f.description)
		var results [2]*Result
		tol := []float64{1e-8, 1e-8, 1e-6}[s.seed%3]
		for k, tol := range []float64{tol, tol / 100} {
			var err error
			results[k], err = FindStates(t.Context(), f.build(f.from), Settings{Tol: tol, Threads: 1})
			requireResolved(t, err)
			requireResolved(t, results[k].Search.Err)
		}
		if len(results[0].States) != len(results[1].States) {
			t.Fatalf("%d states, expected %d", len(results[0].States), len(results[1].States))
		}
		listNumbers := func(s *State) []float64 {
			return slices.Concat(append(slices.Clone(s.Means), s.IntervalCV, []float64{real(s.Eigenvalue), imag(s.Eigenvalue)})...)
		}
		for n, actual := range results[0].States {
			expected := results[1].States[n]
			if !areClose(actual.Beta, expected.Beta, tol) || !areClose(listNumbers(actual), listNumbers(expected), 100*tol) {
				t.Errorf("state %.10g with %.8g, expected %.10g with %.8g", actual.Beta, listNumbers(actual), expected.Beta, listNumbers(expected))
			}
		}
	})
}
