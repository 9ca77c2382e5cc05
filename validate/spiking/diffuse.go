package spiking

import (
	"math"
	"math/bits"
)

const (
	// maxHalvings bounds the bisection depth of a step in a steep drift.
	maxHalvings = 200
	// runawayHazardLimit is the hazard at which a diverging neuron stops moving until the next jump phase.
	runawayHazardLimit = 2
)

// diffuseNeurons moves every neuron for a time h up to end, from the middle of the last jump phase. A neuron that fired in
// that phase moves from the time of its spike instead, which avoids a first-order error in the density at the reset point.
func (e *engine) diffuseNeurons(h, end float64) {
	for _, s := range e.segments {
		s.input = 0
		for _, k := range s.stimuli {
			s.input += e.pieces[k].RateAfter(e.startTime, end-h/2)
		}
	}
	if e.hasPeaks {
		e.diffuseThroughPeaks(h, end)
		return
	}
	for k := range e.resets {
		e.resets[k].x = e.potentials[e.resets[k].neuron]
	}
	for _, s := range e.segments {
		e.moveSegment(s, h)
	}
	for _, r := range e.resets { // the spikes of a neuron are in time order, so the last one takes effect
		e.potentials[r.neuron] = e.diffuseNeuron(e.findSegment(r.neuron), r.x, h-r.time)
	}
	e.resets = e.resets[:0]
}

// moveSegment takes Heun's step for each neuron, with z = σ √h N(0, 1) + h × stimulus:
//
//	X += z + h (μ(X) + μ(X + h μ(X) + z)) / 2.
func (e *engine) moveSegment(s *segment, h float64) {
	noiseScale, input := s.Sigma*math.Sqrt(h), float64(h*s.input)
	step := s.affineDrift.newStep(h, noiseScale, input)
	for first := s.first; first < s.end && e.addWork(min(s.end-first, batchSize)); first += batchSize {
		potentials := e.potentials[first:min(first+batchSize, s.end)]
		e.stream.Normals(e.noise[:len(potentials)])
		movedCount := takeAffineSteps(potentials, e.noise[:], step)
		potentials, increments := potentials[movedCount:], e.noise[movedCount:len(potentials)]
		for i, noise := range increments {
			increments[i] = float64(noiseScale*noise) + input
		}
		for mask := takeHeunSteps(potentials, increments, &e.slopes, s.drift, h); mask != 0; mask &= mask - 1 {
			i := bits.TrailingZeros64(mask)
			potentials[i] = e.moveNeuron(s.neuronModel, potentials[i], h, increments[i], 0, new(float64))
		}
	}
}

// predictStep returns the Euler increment. The conversions here and in correctStep prevent fused multiply-add, so
// that takeHeunSteps and moveNeuron are bit-identical.
func predictStep(slope, h, z float64) float64 { return float64(h*slope) + float64(z) }

// correctStep completes Heun's step, given the change of μ over the Euler increment. isStable means h |μ'| ≤ 1.
func correctStep(x, shift, change, h float64) (next float64, isStable bool) {
	change *= h
	return x + shift + float64(change/2), change*change <= shift*shift
}

// diffuseNeuron returns the potential after a time h from x.
func (e *engine) diffuseNeuron(s *segment, x, h float64) float64 {
	z := s.Sigma*math.Sqrt(h)*e.stream.Normal() + h*s.input
	step := s.affineDrift.newStep(h, 0, z)
	if next, isValid := step.apply(x, 0); isValid {
		return next
	}
	return e.moveNeuron(s.neuronModel, x, h, z, 0, new(float64))
}

// moveNeuron takes Heun's step from any x, with the increment z of the noise and the stimulus. It bisects an unstable
// step along a Brownian bridge. A drift such as x² can diverge within a step although the neuron almost surely fires
// first, so the neuron stops once hazard, which starts at 0, exceeds runawayHazardLimit.
func (e *engine) moveNeuron(m *neuronModel, x, h, z float64, halvingCount int, hazard *float64) float64 {
	slope := m.drift.evaluate(x)
	if math.IsNaN(slope) || !(math.Abs(x) < maxPotential) {
		e.failAtPotential(m, x)
		return 0
	}
	shift := predictStep(slope, h, z)
	change := m.drift.evaluate(x+shift) - slope
	next, isStable := correctStep(x, shift, change, h)
	switch {
	case isStable:
		if halvingCount > 0 && next*next > x*x {
			*hazard += h * e.computeIntensity(m, x)
		}
		return next
	case halvingCount == maxHalvings || math.IsNaN(change) && math.Abs(shift) < 1e-6*m.scale: // it has reached an invalid point
		e.failAtPotential(m, x+shift)
		return 0
	}
	first := (z + m.Sigma*math.Sqrt(h)*e.stream.Normal()) / 2
	if x = e.moveNeuron(m, x, h/2, first, halvingCount+1, hazard); *hazard > runawayHazardLimit || !e.addWork(16) {
		return x
	}
	return e.moveNeuron(m, x, h/2, z-first, halvingCount+1, hazard)
}
