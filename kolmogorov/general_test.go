package kolmogorov_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/mathext"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/statespace"
)

var marginalHorizon = flag.Float64("marginal-horizon", 4, "the longest run that compares the marginal and the general space")

func newFormulaPhi(formula func(v float64) float64) []*kolmogorov.PhiFunction {
	return []*kolmogorov.PhiFunction{{Formula: formula}}
}

// listExtensionReferences returns the Elephant model files of testdata/extensions, whose curves come from an independent solver.
func listExtensionReferences() map[string]reference {
	ratio, atRest := kolmogorov.Ratio, point(0, 1, 1)
	return map[string]reference{
		"counting": {until: 15, every: 0.5, model: model{P: 0.7, Spontaneous: 0.4, Initial: atRest, Network: must(coupling.Single(3)),
			PhiFunctions: newFormulaPhi(func(v float64) float64 { return 0.5 * v })}},
		"decrement": {until: 20, every: 0.5, model: model{Alpha: half, P: 0.7, Gamma: 0.3, Eta: 0.4, Leak: kolmogorov.DecrementLeak,
			Initial: mixture(atom(1, 1, 1, 1), atom(12, 6, 8, 1))}},
		"excitatory-inhibitory": {until: 12, every: 0.5, model: model{Phi: []float64{0.5, 1.5}, Initial: append(point(1, 1, 1), atRest...),
			PerType: []kolmogorov.Parameters{{Alpha: half, Gamma: 0.2, P: 0.7, Eta: 0.6}, {Alpha: ratio(1, 4), Gamma: 0.4, P: 0.7}},
			Network: must(coupling.FromMatrix([][]float64{{2, -3}, {2, -0.5}}))}},
		"forgetting": {until: 60, every: 2, model: model{Alpha: half, Gamma: 0.2, P: 0.7, Eta: 0.4, Forgetting: 0.1}},
		"forgetting-moving-threshold": {until: 10, every: 0.25, model: model{Alpha: ratio(2, 1), Gamma: 0.05, P: 0.7, Phi: []float64{0.3}, Forgetting: 0.4,
			Network: must(coupling.Single(1)), Initial: mixture(atom(3, 0, 20, 1), atom(5, 8, 8, 1), atom(9, -2, 12, 1))}},
		"forgetting-recovery": {until: 90, model: model{Alpha: ratio(1, 1), P: 0.95, Gamma: 0.5, Forgetting: 0.05, Network: must(coupling.Single(0.8)), Initial: atRest,
			Stimuli: []kolmogorov.Stimulus{{Shape: kolmogorov.Pulse{Rate: 3, To: 12}}, {Shape: kolmogorov.Pulse{Rate: 2, From: 20, To: 21, Period: 30}}}}},
		"inhibition": {until: 15, every: 0.5, model: model{Alpha: half, Gamma: 0.2, P: 0.7, Eta: 1.5, Network: must(coupling.Single(-2)), Initial: point(6, 3, 3)}},
		"phi-formula": {until: 16, every: 0.5, model: model{Alpha: half, Gamma: 0.2, P: 0.7, Eta: 0.5, Initial: mixture(atom(0, 1, 1, 3), atom(8, 4, 6, 1)),
			PhiFunctions: newFormulaPhi(func(v float64) float64 { return 0.2 + 0.1*v*v })}},
		"spontaneous": {until: 16, every: 0.5, model: model{Alpha: half, Gamma: 0.2, P: 0.9, Spontaneous: 0.15, Initial: atRest}},
	}
}

func TestExtensionReferences(t *testing.T) {
	for name, ref := range listExtensionReferences() {
		for _, tol := range []float64{1e-3, 1e-8} {
			t.Run(fmt.Sprint(name, "/", tol), func(t *testing.T) {
				t.Parallel()
				solution := solve(t, ref.model, settings{Until: ref.until, Every: ref.every, Tol: tol, PerType: true})
				maxError := compare(ref.model, solution.Rows, readRowsFrom("extensions/"+name), tol)
				t.Logf("%.3f of the error bound, %+v: %s", maxError.ratio, solution.Stats, maxError.description)
				maxError.check(t)
			})
		}
	}
}

func TestStationaryClosedForms(t *testing.T) {
	t.Parallel()
	const eta, b, mu, gamma = 1.3, 0.4, 0.5, 0.2
	counting := model{P: 0.7, Eta: eta, Spontaneous: b, Network: must(coupling.Single(0)), PhiFunctions: newFormulaPhi(func(v float64) float64 { return mu * v })}
	c, h := eta/mu, (eta+b)/mu
	expected := mu * math.Pow(c, h) * math.Exp(-c) / (mathext.GammaIncReg(h, c) * math.Gamma(h))
	assertNear(t, "beta of the counting model", solve(t, counting, settings{Until: 25}).Final().Beta, expected, tol)

	beta := solve(t, model{P: 0.7, Eta: eta, Gamma: gamma, Network: must(coupling.Single(-2))}, settings{Until: 40}).Final().Beta
	assertNear(t, "the residual under inhibition", 2*beta*beta*beta-(eta+2*beta+gamma+1)*beta+eta, 0, 4*tol)

	const d = 0.25 // K is Poisson(b/d), conditioned on K >= 1
	walk := model{Alpha: half, P: 0.7, Spontaneous: b, Forgetting: d, Phi: []float64{0}, Network: must(coupling.Single(0))}
	assertNear(t, "mean_k", solve(t, walk, settings{Until: 90}).Final().MeanK, b/d/-math.Expm1(-b/d), 100*tol)
}

func TestGeneralSpaceEqualsPackedSpace(t *testing.T) {
	forRandomModels(t, false, func(t *testing.T, g caseGenerator) {
		until := 1 + 6*g.Float64()
		m, s := g.model(until), settings{Until: until, Every: until / 16, PerType: true, LawsAt: oneOf(g, nil, []float64{until})}
		expected := solve(t, m, s)
		s.UseGeneralSpace()
		actual := solve(t, m, s)
		compare(m, actual.Rows, expected.Rows, tol).check(t)
		for n, snapshot := range actual.Snapshots {
			for i, law := range snapshot.Laws {
				assertNear(t, "the distance of the laws", law.Distance(expected.Snapshots[n].Laws[i]), 0, 10*tol)
			}
		}
	})
}

// Requesting a law selects the packed space.
func TestMarginalSpaceEqualsPackedSpace(t *testing.T) {
	forRandomModels(t, false, func(t *testing.T, g caseGenerator) {
		until := g.drawLogUniform(1, 40)
		m, s := g.model(until), settings{Until: until, Every: until / 37, PerType: true}
		for i := range m.PerType {
			m.PerType[i].Alpha = kolmogorov.Ratio(0, 1)
		}
		actual := solve(t, m, s)
		s.LawsAt, s.Tol = []float64{0}, tol/10
		ratio := compare(m, actual.Rows, solve(t, m, s).Rows, tol)
		t.Logf("%.3f of the error bound, %v: %s", ratio.ratio, actual.Stats, ratio.description)
		ratio.check(t)
	})
}

func TestMarginalSpaceEqualsGeneralSpace(t *testing.T) {
	forRandomModels(t, false, func(t *testing.T, g caseGenerator) {
		until := g.drawLogUniform(0.5, *marginalHorizon)
		m := g.addExtensions(g.model(until))
		s := settings{Until: until, Every: until / 37, PerType: true, Tol: oneOf(g, 1e-3, 1e-6, tol), Threads: 1}
		for i := range m.PerType {
			m.PerType[i].Alpha, m.PerType[i].Forgetting = kolmogorov.Ratio(0, 1), 0
		}
		actual, tight := solve(t, m, s), s
		tight.UseGeneralSpace()
		tight.Tol /= 20
		ratio := compare(m, actual.Rows, solve(t, m, tight).Rows, s.Tol)
		t.Logf("%.3f of the error bound, %v: %s", ratio.ratio, actual.Stats, ratio.description)
		ratio.check(t)
	})
}

// addExtensions adds random extensions to a model.
func (g caseGenerator) addExtensions(m model) model {
	m.Leak = oneOf(g, kolmogorov.ResetLeak, kolmogorov.ResetLeak, kolmogorov.DecrementLeak)
	hasInhibition, phiCount := g.IntN(3) == 0, oneOf(g, 0, 0, 1, m.TypeCount())
	var edges []coupling.Edge
	for i := range m.TypeCount() {
		m.PerType[i].Forgetting, m.PerType[i].Spontaneous = oneOf(g, 0, g.Float64()/2), oneOf(g, 0, 0, g.Float64())
		var atoms []statespace.Atom
		for x, p := range m.Initial[i].All() {
			k := min(x.K, 12)
			s := min(max(x.S, -k), k)
			atoms = append(atoms, atom(x.V, s, k+(s+k)&1, p))
		}
		m.Initial[i] = mixture(atoms...)[0]
		sources, weights := m.Network.Inputs(i)
		for n, source := range sources {
			edges = append(edges, coupling.Edge{Source: int(source), Target: i, Weight: weights[n] * oneOf(g, 1, 1-2*indicator(hasInhibition))})
		}
		if scale, power := g.Float64(), 1.3*g.Float64(); i < phiCount {
			formula := func(v float64) float64 { return scale * math.Pow(v, power) }
			m.PhiFunctions = append(m.PhiFunctions, oneOf(g, &kolmogorov.PhiFunction{Formula: formula}, &kolmogorov.PhiFunction{Values: []float64{scale, power}}))
		}
	}
	m.Network = must(coupling.FromEdges(m.TypeCount(), edges))
	return m
}

func TestRandomExtendedModelsMatchTheTranscription(t *testing.T) {
	forRandomModels(t, false, func(t *testing.T, g caseGenerator) {
		until := 0.1 + 0.4*g.Float64()
		checkAgainstTranscription(t, g, g.addExtensions(g.model(until)), until)
	})
}

func TestRandomExtendedModelsMeetTolerance(t *testing.T) {
	forRandomModels(t, false, func(t *testing.T, g caseGenerator) {
		checkAgainstTighterSolve(t, func() (model, settings) {
			until := g.drawLogUniform(1, 12)
			return g.addExtensions(g.model(until)), settings{Until: until, Every: until / 97, PerType: true, Tol: oneOf(g, 1e-3, 1e-4, 1e-6), Threads: 1}
		})
	})
}

func TestOppositeWeightsAreNotMerged(t *testing.T) {
	m := model{Alpha: half, Gamma: 0.2, P: 0.7, Eta: 1, Network: must(coupling.FromMatrix([][]float64{{3, -3}, {-3, 3}}))}
	actual, expected := solve(t, m, settings{Until: 3}), solve(t, m, settings{Until: 3, KeepTypesApart: true})
	compare(m, actual.Rows, expected.Rows, tol).check(t)
}

// After the pulse β decays below the smallest float, until forgetting has lowered enough thresholds to 0.
func TestForgettingRestoresActivityFromAnyDepth(t *testing.T) {
	t.Parallel()
	// With p = 1, s = k. Only k = 1 has the threshold 0, and P(K = 1) = 1 − e^(−2dt) while nothing fires.
	const gamma, d, w, initial = 9, 0.002, 20, 1e-3
	m := model{Alpha: half, P: 1, Gamma: gamma, Forgetting: d, Network: must(coupling.Single(w)), Initial: mixture(atom(0, 2, 2, 1), atom(2, 2, 2, initial))}
	// ln β ≈ (w − γ − 1) t − w (1 − e^(−2dt))/2d has its minimum −767 at t = 173, and returns to 0 at t = 398.
	solution := solve(t, m, settings{Until: 420, Tol: 1e-3})
	if before, after := solution.Rows[380].Beta, solution.Final().Firings; !(before < 1e-20 && after > 0.1) {
		t.Errorf("beta is %g at t = 380, and the firings end at %g; expected a return of activity near t = 400", before, after)
	}
}

// β falls by 400 orders of magnitude, so the state is rescaled many times.
func TestMeansWithoutMemoryStayConstantInALongDecay(t *testing.T) {
	m := model{Gamma: 0.2, P: 0.7, Leak: kolmogorov.DecrementLeak, Network: must(coupling.Single(0.5))}
	rows := solve(t, m, settings{Until: 2000, Every: 100}).Rows
	assertNear(t, "the final mean_s", rows[len(rows)-1].MeanS, rows[1].MeanS, tol)
}

func TestGeneralSpaceIsIndependentOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	m := newAsymmetricRing(listExtensionReferences()["inhibition"].model, 17, 0)
	m.Leak = kolmogorov.DecrementLeak
	one, many := solve(t, m, settings{Until: 6, Tol: 1e-5, Threads: 1}), solve(t, m, settings{Until: 6, Tol: 1e-5, Threads: 8})
	if !reflect.DeepEqual(one, many) || one.Stats.Unknowns < 14000 {
		t.Errorf("8 threads end with %+v, one with %+v after %+v", many.Final(), one.Final(), one.Stats)
	}
}

func TestInvalidExtensionsNameTheirKey(t *testing.T) {
	for field, models := range map[string][]model{
		"initial":    {{Forgetting: 0.1, Initial: point(0, 1, 2)}},
		"leak":       {{Leak: 2}},
		"forgetting": {{Forgetting: -1}, {Forgetting: 1, Initial: point(0, 0, 1e12)}},
		"phi": {
			{Eta: 5, PhiFunctions: newFormulaPhi(func(v float64) float64 { return 5 - v })},
			{PhiFunctions: newFormulaPhi(math.Exp), Initial: point(100, 1, 1)},
			{PhiFunctions: append(newFormulaPhi(math.Sqrt), newFormulaPhi(math.Sqrt)...)},
		},
	} {
		for _, m := range models {
			_, err := kolmogorov.Solve(t.Context(), m, settings{Until: 10})
			if invalid, ok := errors.AsType[*kolmogorov.InputError](err); !ok || invalid.Field != field {
				t.Errorf("got %v, expected an error in %s", err, field)
			}
		}
	}
	_, err := kolmogorov.Solve(t.Context(), model{Network: must(coupling.Single(-1)), Initial: point(1e14, 1, 1)}, settings{Until: 1})
	if _, ok := errors.AsType[*kolmogorov.MemoryError](err); !ok {
		t.Errorf("1e14 distinct levels: got %v, expected a MemoryError", err)
	}
}

func BenchmarkSolveExtensions(b *testing.B) {
	for name, ref := range listExtensionReferences() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				stats := solve(b, ref.model, settings{Until: ref.until, Every: ref.every, Threads: 1}).Stats
				b.ReportMetric(float64(stats.Evaluations), "evaluations")
				b.ReportMetric(float64(stats.Unknowns), "unknowns")
			}
		})
	}
}
