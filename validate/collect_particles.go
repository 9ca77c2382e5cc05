package validate

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/validate/particle"
)

const (
	// drivenRunCount is the number of parts in which independent particles are simulated, for the threads to share.
	drivenRunCount = 32
	// maxCheckpointCount bounds the number of times at which particles are compared.
	maxCheckpointCount = 16
	// maxGrowthFactor is the growth of β by feedback at which interacting particles stop.
	maxGrowthFactor = 100
)

// A networkInput is the input Σ_j w_ij β_j(t) of each class, rebuilt from weights of one sign and the β of each type.
type networkInput struct {
	weights *coupling.Graph
	types   []int // that represent the classes
	beta    meanfield.Trajectory
}

func (n networkInput) At(class int, t float64) (rate float64) {
	sources, weights := n.weights.Inputs(class)
	for k, source := range sources {
		rate += weights[k] * n.beta.At(n.types[source], t)
	}
	return max(rate, 0)
}

func (n networkInput) Max(class int, from, to float64) (rate float64) {
	sources, weights := n.weights.Inputs(class)
	for k, source := range sources {
		rate += weights[k] * n.beta.Max(n.types[source], from, to)
	}
	return rate
}

// estimateEventCount returns the work of simulating one neuron of each class up to time t.
func (v *elephantValidation) estimateEventCount(t float64) (total float64) {
	const overhead = 12 // of initialising a neuron and reading it at the checkpoints
	firings := make([]float64, v.classCount)
	for class, i := range v.FirstType {
		firings[class] = v.reference.interpolateFirings(i, t)
	}
	for class := range firings {
		p := v.reducedModel.Type(class)
		total += overhead + firings[class] + p.Eta*(t-v.Start) + v.excitation.Input(class, firings) + v.inhibition.Input(class, firings)
		total += min(1, p.Forgetting*(t-v.Start)) * (firings[class] + v.reference.getRows(0)[v.FirstType[class]].values[meanKColumn])
	}
	for _, s := range v.Stimuli {
		for from, targetCount := v.Start, len(v.listTargets(s)); from < t; {
			piece := s.Shape.Piece(from)
			to := min(piece.End, t)
			total, from = total+float64(targetCount)*piece.Max(from, to)*(to-from), to
		}
	}
	return total
}

// drivenEvidence holds particles that receive the input of the reference solve. They are independent, so they are an
// unbiased sample of the law to which that input leads.
type drivenEvidence struct {
	checkpoints []checkpoint // one for each row of the result after the first
	result      *particle.Result
	reason      string // set if and only if result is nil
}

func (v *elephantValidation) collectDriven(ctx context.Context) (d *drivenEvidence, err error) {
	if v.laws.reason != "" {
		return &drivenEvidence{reason: v.laws.reason}, nil
	}
	d = new(drivenEvidence)
	var times []float64
	for n, c := range v.laws.checkpoints {
		if c.laws != nil || slices.Contains(sampleIndices(len(v.laws.checkpoints), maxCheckpointCount), n) {
			d.checkpoints, times = append(d.checkpoints, c), append(times, c.t)
		}
	}
	excitation, inhibition := networkInput{v.excitation, v.FirstType, v.reference.beta}, networkInput{v.inhibition, v.FirstType, v.reference.beta}
	meanInDegree := float64(v.Network.EdgeCount()) / float64(v.classCount)
	times, size := fitToBudget(times, max(1, 32/v.classCount), func(t float64) float64 {
		eventCount := v.estimateEventCount(t)
		for class := range v.classCount { // thinning rejects many candidates where the input falls steeply
			eventCount += (excitation.Max(class, v.Start, t) + inhibition.Max(class, v.Start, t)) * (t - v.Start) / 256
		}
		return v.scaleSampleWork(particleWork) / (drivenRunCount * eventCount * max(1, meanInDegree/8))
	})
	if d.checkpoints = d.checkpoints[:len(times)]; len(times) == 0 {
		return &drivenEvidence{reason: reasonBudgetExceeded}, nil
	}
	settings := particle.Settings{
		Settings:     v.newEnsemble(times, streamParticles, size, drivenRunCount),
		MixedMoments: true, NetworkInput: excitation, InhibitoryInput: inhibition,
	}
	for _, c := range d.checkpoints {
		if c.laws != nil {
			settings.DensityAt = append(settings.DensityAt, c.t)
		}
	}
	d.result, err = particle.Simulate(ctx, v.reducedModel, settings)
	d.reason, err = handleResourceLimit(err)
	return d, err
}

// interactingEvidence holds particles that are driven by their own firing, and so are independent of any solve.
type interactingEvidence struct {
	times           []float64
	growthFactors   []float64        // by time: see computeGrowthFactors
	intensityBounds [][]float64      // by time and class: see boundIntensities
	result          *particle.Result // nil if no time can be compared
	growthTime      float64          // the first time with a growth factor above maxGrowthFactor, or +Inf
	reason          string
}

func (v *elephantValidation) collectInteracting(ctx context.Context) (x *interactingEvidence, err error) {
	if math.IsInf(v.model.MaxPhi(), 1) && v.laws.reason != "" { // only the laws give the variance of an unbounded λ
		return &interactingEvidence{growthTime: math.Inf(1), reason: v.laws.reason}, nil
	}
	knots, factors := append(slices.Clip(v.reference.beta.Knots()), math.Inf(1)), v.computeGrowthFactors()
	x = &interactingEvidence{growthTime: knots[len(factors)]}
	times := subsample(slices.DeleteFunc(v.listComparisonTimes(), func(t float64) bool { return t >= x.growthTime }), maxCheckpointCount)
	if len(times) == 0 {
		return x, nil
	}
	times, size := fitToBudget(times, v.computeMinSize(), func(t float64) float64 {
		return v.scaleSampleWork(particleWork) / (interactingRunCount * v.estimateEventCount(t))
	})
	if x.times = times; len(times) == 0 {
		x.reason = reasonBudgetExceeded
		return x, nil
	}
	for _, t := range times {
		x.growthFactors = append(x.growthFactors, factors[min(sort.SearchFloat64s(knots, t), len(factors)-1)])
		x.intensityBounds = append(x.intensityBounds, v.boundIntensities(t))
	}
	x.result, err = particle.Simulate(ctx, v.reducedModel, particle.Settings{Settings: v.newEnsemble(times, streamInteracting, size, interactingRunCount)})
	x.reason, err = handleResourceLimit(err)
	return x, err
}

// computeMinSize returns the smallest useful number of interacting particles of each class.
func (v *validation) computeMinSize() int { return max(32, 256/v.classCount) }

// boundIntensities returns, for each class, a bound at time t on E[λ²]/E[λ]. That is the largest λ or, for a formula φ,
// the larger of its values at the checkpoints around t.
func (v *elephantValidation) boundIntensities(t float64) []float64 {
	checkpoints, bounds := v.laws.checkpoints, make([]float64, v.classCount)
	next := sort.Search(len(checkpoints), func(n int) bool { return checkpoints[n].t >= t })
	for class := range bounds {
		if phi := v.reducedModel.TypePhi(class); phi.Formula == nil {
			bounds[class] = v.reducedModel.Type(class).Spontaneous + phi.Max()
			continue
		}
		for _, c := range checkpoints[max(next-1, 0):min(next+1, len(checkpoints))] {
			if lambda := c.distributions[class][ofLambda]; lambda.mean > 0 {
				bounds[class] = max(bounds[class], lambda.mean+lambda.variance/lambda.mean)
			}
		}
	}
	return bounds
}

// computeGrowthFactors returns, for each knot of the reference, the largest factor so far by which the network has
// raised a β above both its earlier minimum and its external input with its spontaneous rate. It stops before the first
// above maxGrowthFactor. A class may first rise to the level that its sources supply, or that forgetting releases from
// its initial potentials, which is no amplification.
func (v *elephantValidation) computeGrowthFactors() (factors []float64) {
	const minResolvedBeta = 1e-4
	minima, supplies := make([]float64, v.classCount), make([]float64, v.classCount)
	factor, onsetEnd := 1.0, v.Start+2*v.computeFiringTime()
	for _, t := range v.reference.beta.Knots() {
		for class := range minima {
			p := v.reducedModel.Type(class)
			beta, external := v.evaluateReference(class, t), v.computeExternalInput(class, t, t)+p.Spontaneous
			if t <= onsetEnd {
				released := min(1, p.Forgetting) * min(1, v.reference.getRows(0)[v.FirstType[class]].values[meanVColumn])
				supplies[class] = max(supplies[class], external, released, v.evaluateReference(class, v.Start))
				sources, weights := v.Network.Inputs(class)
				for k, source := range sources {
					supplies[class] = max(supplies[class], min(1, weights[k])*supplies[source])
				}
				minima[class] = supplies[class]
			}
			if minima[class] = max(min(minima[class], beta), external); beta > minResolvedBeta {
				factor = max(factor, beta/minima[class])
			}
		}
		if factor > maxGrowthFactor {
			break
		}
		factors = append(factors, factor)
	}
	return factors
}
