package particle

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/statespace"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// A system is a model prepared for simulation. It is immutable, except for the histogram that all threads share.
// Neuron n has index n % size within type n / size.
type system struct {
	plan              *ensemble.Plan
	mixedMoments      bool
	size, neuronCount int
	neuronsPerSeries  int
	sizeReciprocal    uint64 // ⌈2⁶³ / size⌉, to divide by size

	parameters               []*neuronParameters
	maxAlpha                 kolmogorov.Rational
	groups                   []group
	routes, inhibitoryRoutes []routes // by type, for the positive and the negative weights
	external                 externalInputs
	histogram                *stateHistogram
}

// neuronParameters are the parameters of a type. Adjacent types with equal parameters share one value.
type neuronParameters struct {
	thresholdSlope
	drift         float64 // p − ½
	relativeAlpha float64 // α / maxAlpha: exactly 1 when types share α, which keeps sums exact
	gamma         float64
	// A particle with intensity λ fires at rate λ and, independently, sends a unit to a random particle of type i at
	// rate w_ij λ, so that each of those receives at rate w_ij β_j. It fires or sends at rate actionFactor × λ.
	actionFactor float64
}

func newSystem(model kolmogorov.Model, settings Settings, plan *ensemble.Plan, isGeneral bool) (*system, error) {
	external, err := newExternalInputs(model, settings, plan)
	if err != nil {
		return nil, err
	}
	sys := &system{
		plan: plan, mixedMoments: settings.MixedMoments, size: plan.Size, neuronCount: plan.NeuronCount(),
		neuronsPerSeries: plan.NeuronCount() / plan.SeriesCount, sizeReciprocal: (1<<63-1)/uint64(plan.Size) + 1,
		parameters: make([]*neuronParameters, model.TypeCount()), external: external, histogram: newStateHistogram(plan, model.TypeCount()),
	}
	buildRoutes := func(weights *coupling.Graph, prescribed Input) []routes {
		if prescribed != nil {
			return make([]routes, model.TypeCount())
		}
		return newRoutes(weights, plan.System, plan.Size)
	}
	if isGeneral {
		positive, negative := model.Network.SplitBySign()
		sys.routes, sys.inhibitoryRoutes = buildRoutes(positive, settings.NetworkInput), buildRoutes(negative, settings.InhibitoryInput)
	} else {
		sys.routes = buildRoutes(model.Network, settings.NetworkInput)
	}
	sys.setParameters(model)
	sys.setGroups(newInitialSamplers(model))
	return sys, nil
}

func (sys *system) setParameters(model kolmogorov.Model) {
	for i := range sys.parameters {
		if alpha := model.Type(i).Alpha; alpha.Float() > sys.maxAlpha.Float() {
			sys.maxAlpha = alpha
		}
	}
	for i := range sys.parameters {
		parameters, actionFactor := model.Type(i), 1+sys.routes[i].totalWeight
		if i > 0 && parameters == model.Type(i-1) && actionFactor == sys.parameters[i-1].actionFactor {
			sys.parameters[i] = sys.parameters[i-1]
			continue
		}
		sys.parameters[i] = &neuronParameters{
			thresholdSlope: newThresholdSlope(parameters.Alpha), drift: parameters.P - 0.5, gamma: parameters.Gamma, actionFactor: actionFactor,
		}
		if sys.maxAlpha.Float() > 0 {
			sys.parameters[i].relativeAlpha = parameters.Alpha.Float() / sys.maxAlpha.Float()
		}
	}
}

// A group is a range of adjacent types with the same parameters, series and initial law.
type group struct {
	sampler *initialSampler
	end     int // past its last neuron
}

func (sys *system) setGroups(samplers []*initialSampler) {
	for i, law := range samplers {
		if i == 0 || law != samplers[i-1] || sys.parameters[i] != sys.parameters[i-1] || sys.plan.SeriesCount > 1 {
			sys.groups = append(sys.groups, group{sampler: law})
		}
		sys.groups[len(sys.groups)-1].end = (i + 1) * sys.size
	}
}

func (sys *system) findType(neuron int) int {
	typeIndex, _ := bits.Mul64(2*uint64(neuron), sys.sizeReciprocal)
	return int(typeIndex)
}

// A thresholdSlope computes ⌊α s⁺⌋ exactly, without a division unless s is huge.
type thresholdSlope struct {
	integerPart, fractionalPart uint64 // α rounded up to a multiple of 2⁻⁶⁴
	// For s < fixedPointLimit, α s fits 31 bits and the rounding error is below 1/denominator, so the floor is exact.
	fixedPointLimit uint64
	alpha           kolmogorov.Rational
}

func newThresholdSlope(alpha kolmogorov.Rational) thresholdSlope {
	value := alpha.Rat()
	scaled := new(big.Int).Lsh(value.Num(), 64)
	scaled.Add(scaled, value.Denom()).Sub(scaled, big.NewInt(1)).Quo(scaled, value.Denom())
	if scaled.BitLen() > 64+30 || !value.Denom().IsUint64() {
		return thresholdSlope{alpha: alpha, fixedPointLimit: 1}
	}
	integerPart := new(big.Int).Rsh(scaled, 64)
	fraction := scaled.Sub(scaled, new(big.Int).Lsh(integerPart, 64))
	limit := min(math.MaxInt32/(integerPart.Uint64()+1), math.MaxUint64/value.Denom().Uint64())
	return thresholdSlope{integerPart.Uint64(), fraction.Uint64(), limit, alpha}
}

// computeThreshold returns ⌊α s⁺⌋, for any s.
func (a *thresholdSlope) computeThreshold(s int) int {
	if s >= int(a.fixedPointLimit) {
		return a.alpha.Threshold(s)
	}
	positiveS := uint64(max(s, 0))
	part, _ := bits.Mul64(positiveS, a.fractionalPart)
	return int(positiveS*a.integerPart + part)
}

// An initialSampler samples an initial law, normalized to mass 1.
type initialSampler struct {
	law     statespace.Law
	states  []statespace.State
	sampler random.Alias
}

func newInitialSamplers(model kolmogorov.Model) []*initialSampler {
	const cacheLength = 16 // types mostly share a few laws
	var recent []*initialSampler
	samplers := make([]*initialSampler, model.TypeCount())
	for i := range samplers {
		law := model.InitialLaw(i)
		if cacheIndex := slices.IndexFunc(recent, func(s *initialSampler) bool { return s.law.Equal(law) }); cacheIndex >= 0 {
			samplers[i] = recent[cacheIndex]
			continue
		}
		samplers[i] = &initialSampler{law: law}
		var weights []float64
		for x, p := range law.All() {
			samplers[i].states, weights = append(samplers[i].states, x), append(weights, p)
		}
		samplers[i].sampler = random.NewAlias(weights)
		recent = append(recent[max(0, len(recent)-cacheLength):], samplers[i])
	}
	return samplers
}
