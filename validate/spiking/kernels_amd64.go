//go:build !purego

package spiking

import "golang.org/x/sys/cpu"

func canVectorize(potentials []float64) bool {
	return cpu.X86.HasAVX2 && len(potentials) > 0 && len(potentials)%4 == 0
}

func deliverUntilOverflow(pending []float32, targets []int32, weights []float32, margin float32) int {
	if cpu.X86.HasAVX2 {
		return deliverAVX2(pending, targets, weights, margin)
	}
	return deliverUntilOverflowGo(pending, targets, weights, margin)
}

func consumeHazards(hazards *[batchSize]float64, states []thinningState, potentials []float64, grid lattice, bounds []float32, version uint32, duration float64) uint64 {
	if canVectorize(potentials) && len(bounds) > 0 {
		return consumeHazardsAVX2(hazards, states, potentials, grid, bounds, version, duration)
	}
	return consumeHazardsGo(hazards, states, potentials, grid, bounds, version, duration)
}

// takeHeunSteps may also fail in the last cell of the lattice.
func takeHeunSteps(potentials, increments []float64, slopes *[2][batchSize]float64, drift *table, h float64) uint64 {
	if canVectorize(potentials) && len(drift.cubics) > 0 {
		return takeHeunStepsAVX2(potentials, increments, slopes, drift.lattice, drift.cubics, h)
	}
	return takeHeunStepsGo(potentials, increments, slopes, drift, h)
}

func takeAffineSteps(potentials, noise []float64, step affineStep) (movedCount int) {
	if canVectorize(potentials) {
		movedCount = takeAffineStepsAVX2(potentials, noise, step)
	}
	return movedCount + takeAffineStepsGo(potentials[movedCount:], noise[movedCount:], step)
}
