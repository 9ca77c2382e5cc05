package validate

import (
	"math"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/statespace"
)

// The functions of an Elephant neuron's state whose means are examined.
const (
	ofLambda = iota
	ofV
	ofS
	ofK
	ofVLambda
	ofLambdaSOverK
	observableCount
)

// observableColumns names them in the results of the particles.
var observableColumns = [observableCount]string{"beta", "mean_v", "mean_s", "mean_k", "v_lambda", "lambda_s_over_k"}

// newIntensity returns λ for one type. It caches the threshold, since a law is ordered by s.
func newIntensity(model *kolmogorov.Model, typeIndex int) func(statespace.State) float64 {
	p, phi, s, threshold := model.Type(typeIndex), model.TypePhi(typeIndex), 0, 0
	return func(x statespace.State) float64 {
		if x.S != s {
			s, threshold = x.S, p.Alpha.Threshold(x.S)
		}
		if x.V <= threshold {
			return p.Spontaneous
		}
		return p.Spontaneous + phi.At(x.V)
	}
}

// moments are sums over one law.
type moments struct {
	mass, activeMass           float64 // 1 − lost, and P(V > 0)
	forgettableS, forgettableK float64 // E[S 1{K > 1}] and E[K 1{K > 1}]
	mean                       [observableCount]float64
	// conserved is E[S / c_K], and conservedMagnitude is E[|S| / c_K]. Both are times c_k at a fixed k, to keep them near 1.
	conserved, conservedMagnitude float64
}

// computeMoments sums over a law one column (s, k) at a time.
func computeMoments(model *kolmogorov.Model, typeIndex int, law statespace.Law, normalizer func(k int) float64) (m moments) {
	intensity := newIntensity(model, typeIndex)
	var column statespace.State
	var mass, lambda float64
	flush := func() {
		if mass == 0 {
			return
		}
		s, k := float64(column.S), float64(column.K)
		conserved := mass * s * normalizer(column.K)
		m.mass, m.conserved, m.conservedMagnitude = m.mass+mass, m.conserved+conserved, m.conservedMagnitude+math.Abs(conserved)
		m.mean[ofS] += mass * s
		m.mean[ofK] += mass * k
		if k > 1 {
			m.forgettableS, m.forgettableK = m.forgettableS+mass*s, m.forgettableK+mass*k
		}
		m.mean[ofLambda] += lambda
		m.mean[ofLambdaSOverK] += lambda * s / k
	}
	for x, p := range law.All() {
		if x.S != column.S || x.K != column.K {
			flush()
			column, mass, lambda = x, 0, 0
		}
		firingFlux := p * intensity(x)
		mass, lambda = mass+p, lambda+firingFlux
		m.activeMass += p * float64(min(x.V, 1))
		m.mean[ofV] += p * float64(x.V)
		m.mean[ofVLambda] += firingFlux * float64(x.V)
	}
	flush()
	return m
}

// newNormalizer returns 1/c_k for a type with p > 0, scaled to 1 at the smallest k of its initial law.
// With c_k = Γ(k + 2p − 1) / (Γ(k) Γ(2p)), S / c_K is a martingale.
func newNormalizer(model *kolmogorov.Model, typeIndex int) func(k int) float64 {
	p, minK, cache := model.Type(typeIndex).P, math.MaxInt, map[int]float64{}
	for x := range model.InitialLaw(typeIndex).All() {
		minK = min(minK, x.K)
	}
	return func(k int) float64 {
		value, ok := cache[k]
		if !ok {
			value = math.Exp(computeLogNormalizer(p, minK) - computeLogNormalizer(p, k))
			cache[k] = value
		}
		return value
	}
}

// computeLogNormalizer returns log c_k, up to a constant. For large k, where the two Γ would cancel, it uses Stirling's series.
func computeLogNormalizer(p float64, k int) float64 {
	x, a := float64(k), 2*p-1
	if k > 1000 {
		return a*math.Log(x) + (x+a-0.5)*math.Log1p(a/x) - a - a/(12*x*(x+a))
	}
	logNumerator, _ := math.Lgamma(x - 1 + 2*p)
	logDenominator, _ := math.Lgamma(x)
	return logNumerator - logDenominator
}

// computeDistributions returns the distribution of each observable, given the law's moments.
func computeDistributions(model *kolmogorov.Model, typeIndex int, law statespace.Law, m moments) (distributions [observableCount]distribution) {
	intensity := newIntensity(model, typeIndex)
	for n := range distributions {
		distributions[n].mean = m.mean[n] / m.mass
	}
	for x, p := range law.All() {
		lambda, v, s, k := intensity(x), float64(x.V), float64(x.S), float64(x.K)
		p /= m.mass
		for n, value := range [observableCount]float64{lambda, v, s, k, v * lambda, lambda * s / k} {
			d := &distributions[n]
			deviation := math.Abs(value - d.mean)
			d.absMean += p * math.Abs(value)
			if d.variance += p * deviation * deviation; deviation > d.maxDeviation {
				d.maxDeviation = deviation
			}
		}
	}
	return distributions
}
