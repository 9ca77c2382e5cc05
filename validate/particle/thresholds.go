package particle

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov"
)

// eventThresholds select the event of a candidate from a uniform 64-bit point:
//
//	[0, spikeOrSend)      the neuron fires or sends a unit, if v > threshold
//	[spikeOrSend, leak)   it leaks
//	[leak, input)         it receives an input
//
// The length of each interval is proportional to the rate of its event. A point from input on is rejected.
type eventThresholds struct{ spikeOrSend, leak, input uint64 }

// rateSafetyFactor raises the candidate rate so that the last threshold can be rounded up to 32 bits.
const rateSafetyFactor = 1 + 0x1p-30

// uniformizationRates are the constants of uniformization for one system.
type uniformizationRates struct {
	rate       float64           // of candidates on one neuron; with isMeanField, without the inputs from other particles
	thresholds []eventThresholds // by type, or one for all
	// isMeanField is set for one type of particles with a constant φ. Each neuron above its threshold then gives every
	// neuron inputs at the rate ratePerSender.
	isMeanField   bool
	ratePerSender float64
	// isGraded is set if λ can be below maxPhi above the threshold, which requires thinning.
	isGraded bool

	rowRate         float64      // rows per unit time
	candidateCounts poissonTable // for the window between two rows
	maxPhi          float64
	gamma, eta      float64 // means over types
	actionFactor    float64
	actionRate      float64 // the rate at which a neuron of the first type fires or sends
}

func newUniformizationRates(sys *system, model kolmogorov.Model, isPhiConstant bool) uniformizationRates {
	phi, typeCount := model.MaxPhi(), float64(len(sys.parameters))
	s := uniformizationRates{maxPhi: phi, isGraded: !isPhiConstant, isMeanField: isPhiConstant && canUseMeanField(sys, model)}
	s.thresholds = make([]eventThresholds, len(sys.parameters))
	actionRate := func(i int) float64 { return sys.parameters[i].actionFactor * phi }
	if s.isMeanField {
		s.ratePerSender = sys.routes[0].totalWeight * phi / float64(sys.size)
		actionRate = func(int) float64 { return phi }
	}
	for i, k := range sys.parameters {
		s.rate = max(s.rate, actionRate(i)+k.gamma+model.Type(i).Eta)
		s.gamma, s.eta, s.actionFactor = s.gamma+k.gamma/typeCount, s.eta+model.Type(i).Eta/typeCount, s.actionFactor+k.actionFactor/typeCount
	}
	s.actionRate = actionRate(0)
	s.rowRate = float64(sys.plan.Len()-1) / sys.plan.Duration()
	s.candidateCounts = newPoissonTable(s.rate * float64(sys.neuronCount) / s.rowRate)
	for i, k := range sys.parameters {
		s.thresholds[i] = newEventThresholds(actionRate(i), k.gamma, model.Type(i).Eta, s.rate*rateSafetyFactor)
	}
	if !slices.ContainsFunc(s.thresholds, func(d eventThresholds) bool { return d != s.thresholds[0] }) {
		s.thresholds = s.thresholds[:1]
	}
	return s
}

// canUseMeanField reports whether there is one type of particles, coupled strongly enough for its slots to fit 32 bits.
func canUseMeanField(sys *system, model kolmogorov.Model) bool {
	otherRates := model.MaxPhi() + model.Type(0).Gamma + model.Type(0).Eta + sumStimulusPeaks(model)
	return len(sys.parameters) == 1 && sys.routes[0].totalWeight*model.MaxPhi() > 1e-9*float64(sys.size)*otherRates
}

func newEventThresholds(spikeOrSend, leak, input, total float64) eventThresholds {
	return eventThresholds{scaleToUint64(spikeOrSend / total), scaleToUint64((spikeOrSend + leak) / total), scaleToUint64((spikeOrSend + leak + input) / total)}
}

// scaleToUint64 returns fraction × 2⁶⁴, saturated.
func scaleToUint64(fraction float64) uint64 {
	if fraction < 1 {
		return uint64(fraction * 0x1p64)
	}
	return math.MaxUint64
}
