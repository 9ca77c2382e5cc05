package spiking

import "math"

// batchSize is the number of neurons that a kernel handles at a time, and the number of bits in its mask.
const batchSize = 64

// deliverUntilOverflowGo adds weights to the pending inputs of targets, up to the first sum that would not be within
// the margin. It returns the number of synapses applied.
//
//go:noinline
func deliverUntilOverflowGo(pending []float32, targets []int32, weights []float32, margin float32) int {
	limit, weights := math.Float32bits(margin)<<1, weights[:len(targets)]
	for k, target := range targets {
		sum := pending[target] + weights[k]
		if math.Float32bits(sum)<<1 > limit { // |sum| > margin, or NaN
			return k
		}
		pending[target] = sum
	}
	return len(targets)
}

// consumeHazardsGo writes the states of up to batchSize potentials, and subtracts bound × duration from the entry of
// hazards with the same index. Where that entry is smaller, or the bound is unknown, it sets a bit of expiredMask.
func consumeHazardsGo(hazards *[batchSize]float64, states []thinningState, potentials []float64, grid lattice, bounds []float32, version uint32, duration float64) (expiredMask uint64) {
	for i, x := range potentials {
		states[i] = thinningState{grid.lookUpBound(bounds, x), version}
		if hazard := float64(float64(states[i].bound) * duration); hazard <= hazards[i] {
			hazards[i] -= hazard
		} else {
			expiredMask |= 1 << i
		}
	}
	return expiredMask
}

// takeHeunStepsGo takes Heun's step for up to batchSize potentials. Where the step is unstable or the lattice has no
// drift, it sets a bit of failedMask instead. Each stage has a short loop, so that the processor overlaps many neurons.
func takeHeunStepsGo(potentials, increments []float64, slopes *[2][batchSize]float64, drift *table, h float64) (failedMask uint64) {
	for i, x := range potentials {
		slopes[0][i] = drift.lookUp(x)
	}
	for i, x := range potentials {
		slopes[1][i] = drift.lookUp(x + predictStep(slopes[0][i], h, increments[i]))
	}
	for i, x := range potentials {
		if next, isStable := correctStep(x, predictStep(slopes[0][i], h, increments[i]), slopes[1][i]-slopes[0][i], h); isStable {
			potentials[i] = next
		} else {
			failedMask |= 1 << i
		}
	}
	return failedMask
}

// takeAffineStepsGo applies step up to the first potential for which it is invalid, and returns the number moved.
func takeAffineStepsGo(potentials, noise []float64, step affineStep) int {
	for i, x := range potentials {
		next, isValid := step.apply(x, noise[i])
		if !isValid {
			return i
		}
		potentials[i] = next
	}
	return len(potentials)
}
