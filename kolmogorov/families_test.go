package kolmogorov_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

var climbSteps = flag.Int("climb", 0, "the number of hill-climbing steps from the worst model of each family")

// families generate models in which local errors are amplified, or reach β late.
var families = map[string]func(caseGenerator) (model, float64){
	"separatrix":  caseGenerator.generateNearSeparatrix,
	"fold":        caseGenerator.generateNearFold,
	"oscillating": caseGenerator.generateOscillating,
	"phi":         caseGenerator.generateGradedPhi,
	"coupling":    caseGenerator.generateStrongCoupling,
	"stimulus":    caseGenerator.generateSlowStimulus,
	"tail":        caseGenerator.generateTailAfterPulse,
	"weak-leak":   caseGenerator.generateWeakLeak,
	"moderate":    caseGenerator.generateModerate,
	"memoryless":  caseGenerator.generateMemoryless,
	"table":       caseGenerator.generateDenseTable,
	"bistable":    caseGenerator.generateMemorylessBistable,
}

func (g caseGenerator) drawLogUniform(low, high float64) float64 {
	return low * math.Pow(high/low, g.Float64())
}

func (g caseGenerator) drawAlpha(low, high float64) kolmogorov.Rational {
	return kolmogorov.Ratio(int64(1000*g.drawLogUniform(low, high)), 1000)
}

// findGrowthThreshold returns the value in [low, high] above which the model fires half a time per neuron by the time until.
func findGrowthThreshold(build func(float64) model, low, high, until float64, iterationCount int) float64 {
	for range iterationCount {
		middle := math.Sqrt(low * high)
		_, err := kolmogorov.Solve(context.Background(), build(middle), settings{Until: until, Tol: 1e-3, Threads: 1, OnRow: func(r row) error {
			if r.Firings > 0.5 {
				return errors.New("the activity has grown")
			}
			return nil
		}})
		if err != nil {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

func (g caseGenerator) generateNearSeparatrix() (model, float64) {
	k, until := 2+g.IntN(8), g.drawLogUniform(8, 30)
	m := model{Alpha: g.drawAlpha(0.5, 1), Gamma: g.drawLogUniform(0.03, 1), P: g.Float64(), Initial: point(0, k, k), Network: must(coupling.Single(g.drawLogUniform(15, 80)))}
	duration := g.drawLogUniform(0.2, 2)
	build := func(rate float64) model {
		m.Stimuli = stimulus(kolmogorov.Pulse{Rate: rate, To: duration})
		return m
	}
	return build(findGrowthThreshold(build, 1e-3, 30, until, 6+g.IntN(10))), until
}

func (g caseGenerator) generateNearFold() (model, float64) {
	until := g.drawLogUniform(20, 150)
	m := model{Gamma: g.drawLogUniform(0.1, 1), P: 1, Phi: append(make([]float64, 1+g.IntN(3)), 1), Initial: point(0, 1, 1), Network: must(coupling.Single(g.drawLogUniform(8, 25)))}
	build := func(eta float64) model {
		m.Eta = eta
		return m
	}
	return build(findGrowthThreshold(build, 1e-4, 1, 0.9*until, 5+g.IntN(6))), until
}

func (g caseGenerator) generateOscillating() (model, float64) {
	threshold := 4 + g.IntN(30)
	m := model{
		Alpha: kolmogorov.Ratio(int64(threshold), 1e6), P: 1, Gamma: g.drawLogUniform(1e-3, 0.3), Eta: g.drawLogUniform(0.5, 6), Phi: []float64{g.drawLogUniform(0.3, 10)},
		Initial: point(g.IntN(threshold), 1e6, 1e6), Network: must(coupling.Single(float64(threshold) * g.drawLogUniform(0.05, 1.5))),
	}
	return m, g.drawLogUniform(10, 60)
}

func (g caseGenerator) generateGradedPhi() (model, float64) {
	m := model{Alpha: oneOf(g, kolmogorov.Ratio(0, 1), g.drawAlpha(0.05, 1)), P: g.Float64(), Gamma: g.drawLogUniform(1e-3, 1), Eta: oneOf(g, 0, 1.0, 1) * g.drawLogUniform(0.01, 3)}
	for range 2 + g.IntN(3) {
		m.Phi = append(m.Phi, slices.Repeat([]float64{oneOf(g, 0, 1.0, 1, 1) * g.drawLogUniform(1e-4, 20)}, oneOf(g, 1, 1, 1+g.IntN(12)))...)
	}
	m.Network = must(coupling.Single(g.drawLogUniform(0.3, 30)))
	return m, g.drawLogUniform(3, 30) / max(1, m.MaxPhi()/4)
}

func (g caseGenerator) generateStrongCoupling() (model, float64) {
	typeCount := oneOf(g, 1, 1, 2, 3)
	weights, strength := make([][]float64, typeCount), g.drawLogUniform(5, 150)
	m := model{Initial: mixture(atom(0, 1, 1, 1), atom(1, 1, 1, g.drawLogUniform(1e-14, 1)))}
	for i := range weights {
		for range typeCount {
			weights[i] = append(weights[i], strength*g.Float64()*g.Float64())
		}
		m.PerType = append(m.PerType, kolmogorov.Parameters{Alpha: g.drawAlpha(0.2, 4), P: g.Float64(), Gamma: g.drawLogUniform(0.05, 5), Eta: oneOf(g, 0, 1.0) * g.drawLogUniform(1e-3, 0.3)})
	}
	m.Network = must(coupling.FromMatrix(weights))
	return m, g.drawLogUniform(2, 10)
}

func (g caseGenerator) generateSlowStimulus() (model, float64) {
	m, until := g.generateModerate()
	for range 1 + g.IntN(3) {
		rate, period := g.drawLogUniform(1e-4, 5), g.drawLogUniform(2, 60)
		m.Stimuli = append(m.Stimuli, kolmogorov.Stimulus{Shape: oneOf[kolmogorov.Shape](g,
			kolmogorov.Sine{Rate: rate, Period: period}, kolmogorov.Pulse{Rate: rate, From: period / 3, To: period / 2, Period: period},
			kolmogorov.Table{Times: []float64{period / 2, period, 2 * period}, Rates: []float64{0, rate, 0}})})
	}
	return m, min(until, 50)
}

func (g caseGenerator) generateTailAfterPulse() (model, float64) {
	k := 1 + g.IntN(12)
	m := model{
		PerType: []kolmogorov.Parameters{{Gamma: g.drawLogUniform(0.3, 3), P: 1}, {Alpha: g.drawAlpha(0.3, 2), Gamma: g.drawLogUniform(0.3, 3), P: g.Float64()}},
		Network: must(coupling.FromMatrix([][]float64{{g.Float64(), 0}, {1, 2 * g.Float64()}})), Initial: append(point(1, 1, 1), point(0, k, k)...),
		Stimuli: []kolmogorov.Stimulus{{Shape: kolmogorov.Pulse{Rate: g.drawLogUniform(1, 15), To: g.drawLogUniform(1, 10)}, Types: []int{1}}},
	}
	return m, g.drawLogUniform(20, 60)
}

// generateModerate draws models near those of the paper, whose errors the first pass can usually bound.
func (g caseGenerator) generateModerate() (model, float64) {
	k := oneOf(g, 1, 1, 1+g.IntN(40))
	m := model{
		Alpha: g.drawAlpha(0.02, 1.5), Gamma: g.drawLogUniform(0.02, 4), P: g.Float64(), Eta: oneOf(g, 0, 1.0, 1, 1) * g.drawLogUniform(0.02, 4),
		Phi: []float64{oneOf(g, 1, g.drawLogUniform(0.1, 4))}, Network: must(coupling.Single(g.drawLogUniform(0.3, 5))),
		Initial: mixture(atom(g.IntN(3), g.IntN(2*k+1)-k, k, 1), atom(1, 1, 1, g.drawLogUniform(1e-3, 1))),
	}
	return m, g.drawLogUniform(5, 200) / max(1, m.MaxPhi())
}

// generateWeakLeak draws models in which part of the mass moves through high thresholds while the rest dominates β.
func (g caseGenerator) generateWeakLeak() (model, float64) {
	m, until := g.generateModerate()
	m.Alpha, m.Gamma, m.Eta, m.P = g.drawAlpha(0.02, 5), g.drawLogUniform(0.003, 0.1), g.drawLogUniform(0.3, 6), oneOf(g, 1, 1-g.Float64()/5, g.Float64())
	return m, min(until, 60)
}

// generateDenseTable draws a recorded signal whose rows, and not the accuracy, set the steps.
func (g caseGenerator) generateDenseTable() (model, float64) {
	m, _ := oneOf(g, caseGenerator.generateModerate, caseGenerator.generateWeakLeak, caseGenerator.generateGradedPhi)(g)
	spacing, jitter := g.drawLogUniform(1e-3, 5e-2)/max(1, m.MaxPhi()), oneOf(g, 0, 0.9)
	level, roughness, rng := g.drawLogUniform(1e-3, 5), g.drawLogUniform(1e-3, 1), rand.New(rand.NewPCG(uint64(g.IntN(1000)), 1))
	table := kolmogorov.Table{Times: make([]float64, 1500), Rates: make([]float64, 1500)}
	for i := 1; i < len(table.Times); i++ {
		table.Times[i] = spacing * (float64(i) + jitter*rng.Float64())
		table.Rates[i] = math.Abs((1-roughness*roughness)*table.Rates[i-1] + level*roughness*rng.NormFloat64())
	}
	m.Stimuli = stimulus(table)
	return m, min(1500*spacing, 20)
}

// generateMemoryless draws models for the marginal space, from near criticality to long runs.
func (g caseGenerator) generateMemoryless() (model, float64) {
	m, until := oneOf(g, caseGenerator.generateModerate, caseGenerator.generateSlowStimulus)(g)
	m.Alpha, m.P, m.Initial = kolmogorov.Ratio(0, 1), oneOf(g, 0, 1, m.P, m.P, m.P), oneOf(g, m.Initial, mixture(atom(0, 1, 1, 1), atom(1, 1, 1, 1e-9)))
	switch g.IntN(6) {
	case 0:
		m.Eta, m.Network = 0, must(coupling.Single((1+m.Gamma/m.Phi[0])*(0.9+0.2*g.Float64())))
	case 1:
		m.Network = newRandomGraph(2+g.IntN(40), 1+g.IntN(4))
	case 2:
		m.Spontaneous, m.Leak = oneOf(g, 0, g.Float64()), oneOf(g, kolmogorov.ResetLeak, kolmogorov.DecrementLeak)
		m.Network, until = must(coupling.Single(6*g.Float64()-3)), min(until, 30)
	case 3:
		until *= 10
	}
	return m, until
}

// generateMemorylessBistable draws a pulse near the separatrix of a network whose neurons need several inputs to fire.
func (g caseGenerator) generateMemorylessBistable() (model, float64) {
	until, duration := g.drawLogUniform(8, 30), g.drawLogUniform(0.2, 2)
	m := model{
		Gamma: g.drawLogUniform(0.03, 1), P: g.Float64(), Phi: append(make([]float64, 1+g.IntN(20)), 1), Initial: point(0, 1, 1),
		Network: must(coupling.Single(g.drawLogUniform(15, 80))), Leak: oneOf(g, kolmogorov.ResetLeak, kolmogorov.ResetLeak, kolmogorov.DecrementLeak),
	}
	build := func(rate float64) model {
		m.Stimuli = stimulus(kolmogorov.Pulse{Rate: rate, To: duration})
		return m
	}
	return build(findGrowthThreshold(build, 1e-3, 30, until, 6+g.IntN(10))), until
}

// A replaySource returns a list of words, which a hill climb can perturb.
type replaySource []uint64

func (s *replaySource) Uint64() (word uint64) {
	word, *s = (*s)[0], (*s)[1:]
	return word
}

func TestModelFamiliesMeetTolerance(t *testing.T) {
	for name, generate := range families {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			measure := func(label string, words replaySource) (ratio float64) {
				t.Run(label, func(t *testing.T) {
					result := measureAgainstTighterSolve(t, func() (model, settings) {
						g := caseGenerator{Rand: rand.New(&words)}
						tol := oneOf(g, 1e-8, 1e-8, 1e-6, 1e-4)
						m, until := generate(g)
						return m, settings{Until: until, Every: until / 197, Tol: tol, PerType: true, Threads: 1}
					})
					result.check(t)
					ratio = result.ratio
				})
				return ratio
			}
			var worstWords replaySource
			maxRatio := -1.0
			try := func(label string, words replaySource) {
				if ratio := measure(label, words); ratio > maxRatio {
					worstWords, maxRatio = words, ratio
				}
			}
			var rng *rand.Rand
			for seed := *firstModel; seed < *firstModel+(*models+7)/8; seed++ {
				words := make(replaySource, 128)
				rng = rand.New(rand.NewPCG(seed, uint64(len(name))))
				for i := range words {
					words[i] = rng.Uint64()
				}
				try(fmt.Sprint(seed), words)
			}
			for step := range *climbSteps {
				words, scale := slices.Clone(worstWords), math.Pow(10, -1-2*rng.Float64())
				for i := range words { // Float64 reads the low 53 bits of a word, and IntN mostly the high ones
					const mask = 1<<53 - 1
					low := min(max(float64(words[i]&mask)+scale*rng.NormFloat64()*mask, 0), mask)
					words[i] = words[i]&^mask | uint64(low)&^0xff | words[i]&0xff
				}
				try(fmt.Sprint("climb", step), words)
			}
			t.Logf("the largest error is %.3f of its bound", maxRatio)
		})
	}
}
