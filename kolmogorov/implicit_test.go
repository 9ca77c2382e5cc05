package kolmogorov_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

var (
	horizon        = flag.Float64("horizon", 100, "the time up to which the long-horizon references are checked; at most 1e6")
	implicitModels = flag.Uint64("implicit-models", 6, "the number of random models on which the two methods are compared")
)

func stiffModel() model {
	m := adaptation(0.8)
	m.Gamma, m.Eta = 1000, 1000
	return m
}

// forceMethod returns the settings with the given method.
func forceMethod(s settings, isImplicit bool) settings {
	s.ForceMethod(isImplicit)
	return s
}

func TestLongHorizonReferences(t *testing.T) {
	for name, m := range map[string]model{
		"adaptation-p060": adaptation(0.6), "adaptation-p075": adaptation(0.75), "adaptation-p090": adaptation(0.9), "stiff": stiffModel(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var expected []row
			s, unknown := settings{Threads: 1}, math.NaN()
			for _, r := range readTable("long-horizon/" + name) {
				if r[0] <= *horizon {
					expected = append(expected, row{T: r[0], Beta: r[1], Rate: unknown, Firings: r[2], MeanV: unknown, MeanS: r[3], MeanK: 1 + r[2], Threshold: r[4]})
					s.Times = append(s.Times, r[0])
				}
			}
			solution := solve(t, m, forceMethod(s, true))
			maxError := compare(m, solution.Rows[1:], expected, tol)
			t.Logf("%.3f of the error bound (estimated %.3f), %+v: %s", maxError.ratio, solution.Error/tol, solution.Stats, maxError.description)
			maxError.check(t)
		})
	}
}

// generateDrivenCase draws a model of any supported kind whose activity mostly persists, and its settings.
func (g caseGenerator) generateDrivenCase() (model, settings) {
	until := math.Pow(300, 0.3+0.7*g.Float64())
	m := g.model(until)
	for i := range m.PerType {
		p := &m.PerType[i]
		if p.Alpha.Float() > 3 {
			p.Alpha = kolmogorov.Ratio(1, 10)
		}
		p.Eta = max(p.Eta, oneOf(g, 0, 1.0, 1, 1)*g.Float64()*(1+p.Gamma))
	}
	until /= max(m.MaxPhi(), 1) * math.Sqrt(float64(m.TypeCount()))
	start := oneOf(g, 0, 0, until*g.Float64())
	s := settings{Start: start, Until: start + until, Every: until / 97, PerType: true, Tol: oneOf(g, 1e-3, 1e-5, 1e-6, 1e-8, 1e-8, 1e-9), Threads: 1}
	for range oneOf(g, 0, 0, m.TypeCount()) {
		m.PhiFunctions = append(m.PhiFunctions, &kolmogorov.PhiFunction{Values: []float64{g.Float64(), g.rate(1)}[:g.IntN(3)]})
	}
	return m, s
}

func TestMethodsAgreeOnRandomModels(t *testing.T) {
	for seed := *firstModel; seed < *firstModel+*implicitModels; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			m, s := caseGenerator{rand.New(rand.NewPCG(seed, 2028)), seed%2 == 1}.generateDrivenCase()
			tight := s
			tight.Tol = max(min(s.Tol/100, 1e-7), 1e-11)
			actual, expected := solve(t, m, forceMethod(s, true)), solve(t, m, forceMethod(tight, false))
			maxError := compare(m, actual.Rows, expected.Rows, s.Tol)
			t.Logf("%.3f of the error bound (estimated %.3f) at tol %g, implicit %t, %v: %s",
				maxError.ratio, actual.Error/s.Tol, s.Tol, actual.IsImplicit(), actual.Stats, maxError.description)
			maxError.check(t)
		})
	}
}

// An atom far below s = 0 starts in the tail, and one far from the others in m lies in a wide panel.
func TestMethodsAgreeOnDistantAtoms(t *testing.T) {
	m := adaptation(0.9)
	m.Initial = mixture(atom(0, 1, 1, 1), atom(7, -3000, 3500, 1), atom(1, 3, 1000, 1), atom(0, -3, 1100, 1))
	s := settings{Until: 20, Tol: 1e-7}
	actual := solve(t, m, forceMethod(s, true))
	compare(m, actual.Rows, solve(t, m, settings{Until: 20, Tol: 1e-10}).Rows, s.Tol).check(t)
	if !actual.IsImplicit() {
		t.Error("the solve fell back to the explicit method")
	}
}

func TestMethodSelection(t *testing.T) {
	veryStiff := model{Alpha: half, Gamma: 1e7, P: 0.8, Eta: 1e7, Initial: point(0, 1, 1)}
	for _, tc := range []struct {
		name       string
		model      model
		settings   settings
		isImplicit bool
	}{
		{"short", adaptation(0.75), settings{Until: 300}, false},
		{"long", adaptation(0.75), settings{Until: 1e4, Every: 1e3, Tol: 1e-3}, true},
		{"stiff", stiffModel(), settings{Until: 30, Tol: 1e-4}, true},
		{"beyond the explicit limit", veryStiff, settings{Until: 200, Tol: 1e-4}, true},
		{"joint law", stiffModel(), settings{Until: 3, LawsAt: []float64{3}, Tol: 1e-4}, false},
	} {
		if actual := solve(t, tc.model, tc.settings).IsImplicit(); actual != tc.isImplicit {
			t.Errorf("%s: implicit = %t, expected %t", tc.name, actual, tc.isImplicit)
		}
	}
}

// A β that becomes extinct, and a perturbation that grows, are far below any absolute tolerance.
func TestImplicitMethodKeepsSmallBetasAccurate(t *testing.T) {
	decaying := model{Alpha: half, Gamma: 1.5, P: 0.7}
	perturbed := model{Alpha: half, Gamma: 0.2, P: 0.7, Eta: 1e-30, Network: must(coupling.Single(6)), Initial: point(0, -1, 1)}
	for name, m := range map[string]model{"decaying": decaying, "perturbed": perturbed} {
		actual, expected := solve(t, m, forceMethod(settings{Until: 40, Tol: 1e-6}, true)), solve(t, m, settings{Until: 40})
		t.Logf("%s: %+v, ending at beta = %g", name, actual.Stats, actual.Final().Beta)
		compare(m, actual.Rows, expected.Rows, 1e-6).check(t)
		assertNear(t, name+": ratio of the last beta", actual.Final().Beta/expected.Final().Beta, 1, 1e-3)
	}
}

func TestImplicitResultsDoNotDependOnThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	s := settings{Until: 5000, Every: 500, Tol: 1e-3, Threads: 1}
	serial := solve(t, adaptation(0.75), forceMethod(s, true))
	s.Threads = 4
	if parallel := solve(t, adaptation(0.75), forceMethod(s, true)); !reflect.DeepEqual(parallel.Rows, serial.Rows) {
		t.Errorf("4 threads end at %+v, and 1 thread at %+v", parallel.Final(), serial.Final())
	}
}
