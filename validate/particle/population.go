package particle

import (
	"math"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/statespace"
)

const (
	// baseNeuronBytes is the memory of a neuronState32 and its entries in the buckets.
	baseNeuronBytes = 4*4 + 9
	// maxBaseCoordinate is the largest result of boundCoordinates for which 32-bit states suffice.
	maxBaseCoordinate = 1 << 30
)

// A neuronState32 is the state of a neuron, with threshold = ⌊α s⁺⌋ and margin = threshold − v. It can fire when the
// margin is negative.
type neuronState32 struct{ margin, threshold, s, k int32 }

func (x *neuronState32) getPotential() int { return int(x.threshold - x.margin) }

// A baseSystem holds the constants of the methods that are specialized for the base model.
type baseSystem struct {
	phi           []float64 // by v, from φ(0) = 0; the last entry applies to all larger v
	targetCache   targetCache
	bucketBounds  []float64 // of the active set
	hasTwoBuckets bool
	rates         uniformizationRates
}

func newBaseSystem(sys *system, model kolmogorov.Model) *baseSystem {
	b := &baseSystem{phi: []float64{0}, targetCache: newTargetCache(sys.routes, sys.size)}
	for v := range max(1, len(model.Phi)) {
		b.phi = append(b.phi, model.PhiAt(v+1))
	}
	for n := len(b.phi); n > 2 && b.phi[n-1] == b.phi[n-2]; n-- {
		b.phi = b.phi[:n-1]
	}
	var set activeSet
	b.hasTwoBuckets = len(b.phi) == 2 && b.phi[1] > 0
	for i, k := range sys.parameters {
		if i == 0 || k.gamma != sys.parameters[i-1].gamma || k.actionFactor != sys.parameters[i-1].actionFactor {
			b.hasTwoBuckets = b.hasTwoBuckets && i == 0
			for _, lambda := range b.phi {
				set.includeRate(k.computeEventRate(lambda))
			}
		}
	}
	b.bucketBounds, b.rates = set.bounds, newUniformizationRates(sys, model, len(b.phi) == 2)
	return b
}

// computeEventRate returns the rate at which a neuron with v > 0 and intensity lambda leaks, fires or sends.
func (k *neuronParameters) computeEventRate(lambda float64) float64 {
	return k.gamma + float64(k.actionFactor*lambda)
}

// computeIntensity returns λ.
func (b *baseSystem) computeIntensity(x *neuronState32) float64 {
	return b.phi[min(x.getPotential(), len(b.phi)-1)&int(x.margin>>31)]
}

// A population is one run of the base model, on which either specialized method operates.
type population struct {
	runState
	baseSystem
	states32 []neuronState32

	// The number of active neurons (v > 0) and Σ λ, initially and after each interval of uniformization.
	activeCount  int
	intensitySum float64
}

func (p *population) getState(neuron int) statespace.State {
	x := &p.states32[neuron]
	return statespace.State{V: x.getPotential(), S: int(x.s), K: int(x.k)}
}

func (p *population) getIntensity(neuron int) float64 { return p.computeIntensity(&p.states32[neuron]) }

func (k *neuronParameters) computeThreshold32(s int) int32 {
	return int32(min(k.computeThreshold(s), math.MaxInt32))
}

// setInitialStates sets the neurons in [from, to) to x, and adds their potentials to the totals.
func (p *population) setInitialStates(from, to int, x statespace.State) {
	typeIndex := p.findType(from)
	states, threshold := p.states32[from:to], p.parameters[typeIndex].computeThreshold32(x.S)
	for i := range states {
		states[i] = neuronState32{threshold - int32(x.V), threshold, int32(x.S), int32(x.K)}
	}
	sums, count, lambda := p.getTotals(typeIndex), float64(to-from), p.getIntensity(from)
	sums.v += count * float64(x.V)
	sums.intensity += count * lambda
	sums.aboveThresholdCount += (to - from) * toIndicator(lambda > 0)
	p.activeCount += (to - from) * toIndicator(x.V > 0)
	p.intensitySum += count * lambda
}

// stepWalk counts a firing, advances the neuron's random walk and resets v. The recalled step is +1 with probability
// (k + s)/2k and is repeated with probability p, so s increases with probability ½ + (p − ½) s/k. The point must be
// uniform in [−span/2, span/2).
func (p *population) stepWalk(neuron, typeIndex int, point, span float64) {
	x, k, sums := &p.states32[neuron], p.parameters[typeIndex], p.getTotals(typeIndex)
	s := int(x.s) + 1 - 2*toIndicator(k.drift*span*float64(x.s) < point*float64(x.k))
	sums.firingCount++
	sums.recordMemoryStep(k, int(x.s), s, 1)
	threshold := k.computeThreshold32(s)
	*x = neuronState32{threshold, threshold, int32(s), x.k + 1}
}

// toIndicator compiles to a flag instruction, without a branch.
func toIndicator(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
