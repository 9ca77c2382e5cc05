package particle_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/statespace"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// simulateFromDefinition is an independent implementation of the three systems, which recomputes every rate at every
// event. It returns the states at time until, and the last time at which a potential became 0.
func simulateFromDefinition(rng *rand.Rand, m kolmogorov.Model, system ensemble.System, size int, until float64) (xs []statespace.State, lastReset float64) {
	for n := range m.TypeCount() * size {
		u := rng.Float64()
		for x, p := range m.InitialLaw(n / size).All() {
			if xs, u = append(xs[:n], x), u-p; u < 0 {
				break
			}
		}
	}
	const firing, leak, excitation, inhibition, forgetting, eventCount = 0, 1, 2, 3, 4, 5
	rates, beta, outputs := make([]float64, eventCount*len(xs)), make([]float64, m.TypeCount()), m.Network.Transpose()
	for t := 0.0; ; {
		clear(beta)
		clear(rates)
		for n, x := range xs {
			r, p := rates[eventCount*n:], m.Type(n/size)
			r[firing], r[leak], r[excitation] = computeIntensity(m, n/size, x), p.Gamma*float64(min(x.V, 1)), p.Eta
			if m.Leak == kolmogorov.DecrementLeak {
				r[leak] = p.Gamma * float64(x.V)
			}
			if x.K > 1 {
				r[forgetting] = p.Forgetting * float64(x.K)
			}
			beta[n/size] += r[firing] / float64(size)
		}
		for n := 0; system == ensemble.Particles && n < len(xs); n++ {
			sources, weights := m.Network.Inputs(n / size)
			for i, source := range sources {
				rates[eventCount*n+excitation] += max(weights[i], 0) * beta[source]
				rates[eventCount*n+inhibition] += max(-weights[i], 0) * beta[source]
			}
		}
		total := floats.Sum(rates)
		if t += rng.ExpFloat64() / total; t > until {
			return xs, lastReset
		}
		event := 0
		for u := rng.Float64()*total - rates[0]; u >= 0; u -= rates[event] {
			event++
		}
		setPotential := func(x *statespace.State, v int) {
			if x.V > 0 && v <= 0 {
				lastReset = t
			}
			x.V = max(v, 0)
		}
		x, typeIndex := &xs[event/eventCount], event/eventCount/size
		switch kind := event % eventCount; {
		case kind == excitation:
			x.V++
		case kind == inhibition, kind == leak && m.Leak == kolmogorov.DecrementLeak:
			setPotential(x, x.V-1)
		case kind == leak:
			setPotential(x, 0)
		case kind == forgetting:
			if rng.IntN(x.K) >= (x.K+x.S)/2 { // the forgotten step is −1
				x.S += 2
			}
			x.S, x.K = x.S-1, x.K-1
		default:
			if setPotential(x, 0); rng.Float64() < 0.5+(m.Type(typeIndex).P-0.5)*float64(x.S)/float64(x.K) {
				x.S += 2
			}
			x.S, x.K = x.S-1, x.K+1
			targets, weights := outputs.Inputs(typeIndex)
			for i := 0; system != ensemble.Particles && i < len(targets); i++ {
				for range int(math.Abs(weights[i]) + rng.Float64()) {
					target := &xs[int(targets[i])*size+rng.IntN(size)]
					setPotential(target, target.V+int(math.Copysign(1, weights[i])))
				}
			}
		}
	}
}

func computeIntensity(m kolmogorov.Model, typeIndex int, x statespace.State) float64 {
	p := m.Type(typeIndex)
	if x.V > p.Alpha.Threshold(x.S) {
		return p.Spontaneous + m.TypePhi(typeIndex).At(x.V)
	}
	return p.Spontaneous
}

// addExtensions gives a model a random selection of extensions, and at least one.
func addExtensions(rng *rand.Rand, m *kolmogorov.Model) {
	pick := func(values ...float64) float64 { return values[rng.IntN(len(values))] }
	m.Leak = kolmogorov.LeakKind(rng.IntN(2))
	matrix := make([][]float64, m.TypeCount())
	for i := range matrix {
		for range matrix {
			matrix[i] = append(matrix[i], pick(-2.5, -1, -0.4, 0, 0.3, 1, 2))
		}
		m.PerType[i].Forgetting, m.PerType[i].Spontaneous = pick(0, 0.3, 2), pick(0, 0, 0, 0.4)
		m.PhiFunctions = append(m.PhiFunctions, []*kolmogorov.PhiFunction{
			{}, {Values: []float64{0, 2, 0.3}}, {Formula: func(v float64) float64 { return 0.4 * v * v }},
		}[rng.IntN(3)])
		m.Initial[i] = must(statespace.Mixture(newAtom(2, 1, 1, 1), newAtom(0, -1, 3, pick(0, 1)), newAtom(3, 4, 6, pick(0, 2))))
	}
	m.Network = must(coupling.FromMatrix(matrix))
}

func generateModel(rng *rand.Rand, typeCount, k int) kolmogorov.Model {
	pick := func(values ...float64) float64 { return values[rng.IntN(len(values))] }
	parameters := func() kolmogorov.Parameters {
		return kolmogorov.Parameters{
			Alpha: kolmogorov.Ratio(int64(pick(0, 1, 2, 4)), 3), Gamma: pick(0, 0.2, 0.3, 1, 30), P: pick(0, 0.3, 0.8, 1), Eta: pick(0, 0, 0.5),
		}
	}
	shared, isHomogeneous := parameters(), rng.IntN(2) == 0
	m := kolmogorov.Model{Phi: [][]float64{nil, nil, {1.5}, {0, 2, 0.3}}[rng.IntN(4)]}
	matrix := make([][]float64, typeCount)
	for i := range matrix {
		for range typeCount {
			matrix[i] = append(matrix[i], pick(0, 0.3, 1, 1, 2, 2.5))
		}
		if m.PerType = append(m.PerType, shared); !isHomogeneous {
			m.PerType[i] = parameters()
		}
		m.Initial = append(m.Initial, must(statespace.Mixture(newAtom(2, 1, k, 1), newAtom(0, -1, 1, pick(0, 1)), newAtom(1, 3, 3, pick(0, 2)))))
	}
	m.Network = must(coupling.FromMatrix(matrix))
	return m
}

var (
	definitionModelCount = flag.Uint64("definition-models", 96, "the number of random models that are compared with their definition")
	definitionRunCount   = flag.Int("definition-runs", 2500, "the number of runs of each")
)

// Small systems show every finite-size effect, which the mean field cannot check.
func TestRandomSmallSystemsMatchTheirDefinition(t *testing.T) {
	t.Parallel()
	const until = 2.5
	runCount := *definitionRunCount
	for seed := range *definitionModelCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(seed, 0))
			system, typeCount, size := ensemble.System(seed%3), 1+rng.IntN(2), 1+rng.IntN(4)
			if system == ensemble.Network {
				typeCount, size = typeCount+1, 1
			}
			model := generateModel(rng, typeCount, []int{2, 2, 2, 2, 1 << 31}[seed%5]) // the last needs 64-bit states
			switch {
			case seed >= 84: // two unit weights and equal types, for which the assembly applies the firings
				model = generateModel(rng, 1, 2)
				if model.Phi, model.Network = nil, nil; system == ensemble.Network || rng.IntN(2) == 0 {
					model.Network, size = must(coupling.Ring(3+rng.IntN(6))), min(size, 2)
				} else {
					size *= 3
				}
				model.PerType = slices.Repeat(model.PerType, model.Network.TypeCount())
			case seed >= 42:
				addExtensions(rng, &model)
			}
			result := simulate(t, model, ensemble.Settings{System: system, Size: size, Runs: runCount, Seed: seed, Until: until, Every: until / float64(1+rng.IntN(3))})
			driven := slices.ContainsFunc(model.PerType, func(p kolmogorov.Parameters) bool { return p.Eta+p.Spontaneous > 0 })
			samples := map[string][]float64{}
			for range runCount {
				xs, extinction := simulateFromDefinition(rng, model, system, size, until)
				means := map[string]float64{}
				for n, x := range xs {
					means["beta"] += computeIntensity(model, n/size, x)
					means["mean_v"] += float64(x.V)
					means["mean_s"] += float64(x.S)
					means["mean_k"] += float64(x.K)
					means["threshold"] += model.Type(n/size).Alpha.Float() * float64(max(x.S, 0))
				}
				if driven || means["mean_v"] > 0 {
					extinction = until
				}
				for name, sum := range means {
					samples[name] = append(samples[name], sum/float64(len(xs)))
				}
				samples["extinction"] = append(samples["extinction"], extinction)
			}
			for name, sample := range samples {
				actual := result.Column(name)
				if name == "extinction" {
					actual = summarizeExtinctions(result.Outcomes)
				}
				last := len(actual.Mean) - 1
				expected, sd := stat.MeanStdDev(sample, nil)
				actual.SE[last] = math.Hypot(actual.SE[last], sd/math.Sqrt(float64(runCount)))
				checkMean(t, actual, last, expected, 1e-9)
			}
		})
	}
}

func summarizeExtinctions(outcomes []ensemble.Outcome) ensemble.Column {
	var times []float64
	for _, o := range outcomes {
		times = append(times, o.Extinction)
	}
	return summarizeValues("extinction", times)
}
